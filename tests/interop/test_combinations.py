"""Seeded combinations of features give GROMACS's energy file, and each engine continues the other's half of the run.

    WAVEMD=build/wavemd GMX=gmx python3 tests/interop/test_combinations.py

SEEDS=FIRST:END chooses other draws. Without GROMACS the tests are skipped; tests/md/step/combinations_test.cpp has
the properties that need no second engine. A new feature joins the draw in both.
"""

import itertools
import math
import os
import random
import shutil
import struct
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SYSTEMS = ROOT / "data" / "systems"
GMX = [os.environ.get("GMX", "gmx"), "-quiet", "-nobackup"]
WAVEMD = str(Path(os.environ.get("WAVEMD", ROOT / "build" / "wavemd")).resolve())
MDRUN = {
    "gromacs": [*GMX, "mdrun", "-nt", "1", "-notunepme"],
    "wavemd": [WAVEMD, "mdrun", "-nt", "1", "-backend", os.environ.get("BACKEND", "cpu")],
}
SEEDS = range(*map(int, os.environ.get("SEEDS", "0:12").split(":")))
STEPS = 24

# Forces in single precision agree to 2e-4, and these few steps do not amplify that. Each term is a sum of parts of
# either sign, so the bound is relative to the largest term with its unit, or to the virial's share of the pressure.
TOLERANCE = 2e-4
BAR_NM3_PER_KJ_PER_MOL = 2 * 16.6054


@dataclass
class Frame:
    step: int
    steps: int
    samples: int
    values: dict[str, float]


def read_edr(path):
    """The units by the terms' names, and the frames."""
    data, position = path.read_bytes(), 0

    def take(layout):
        nonlocal position
        position += struct.calcsize(layout)
        return struct.unpack_from(layout, data, position - struct.calcsize(layout))

    def text():
        (length,) = take(">i")
        return take(f">{(length + 3) // 4 * 4}s")[0][:length].decode()

    units = dict((text(), text()) for _ in range(take(">3i")[2]))
    frames = []
    while position < len(data):
        step, samples, steps = take(">20xqiq32x")
        width = 3 if samples else 1
        frames.append(
            Frame(step, steps, samples, dict(zip(units, take(f">{len(units) * width}f")[::width], strict=True)))
        )
    return units, frames


def draw_coupling(dice, settings, system):
    """Thermostats and barostats without random numbers, since those differ between the engines."""
    settings |= {"tc-grps": "System", "ref-t": "320", "tau-t": "1e9" if settings["integrator"] == "sd" else "0.5"}
    thermostat = "no" if settings["integrator"] == "sd" else dice.choice(["no", "berendsen", "nose-hoover"])
    settings |= {"tcoupl": thermostat, "nsttcouple": dice.choice([1, 3, 4]), "nh-chain-length": 3}
    barostats = ["no", "berendsen", "parrinello-rahman"]
    if settings["integrator"] == "md-vv":  # GROMACS refuses or ignores the others
        barostats = ["no"] if thermostat == "nose-hoover" else barostats[: 2 if system == "tip4p" else 3]
    barostat = dice.choice(barostats)
    if barostat != "no":
        geometry, values = dice.choice([("isotropic", 1), ("semiisotropic", 2)])
        settings |= {"pcoupl": barostat, "pcoupltype": geometry, "nstpcouple": dice.choice([1, 3, 4]), "tau-p": 4}
        settings |= {"ref-p": "1 " * values, "compressibility": "4.5e-5 " * values}
    elif dice.random() < 0.5:
        settings |= {"freezegrps": "Frozen", "freezedim": dice.choice(["N N Y", "Y Y N"]), "comm-mode": "none"}


def draw(seed):
    """The name of a system and its settings."""
    dice = random.Random(seed)
    system = dice.choice(["water", "tip4p", "peptide"])
    interval = dice.choice([1, 3, 4])
    settings = {
        "integrator": dice.choice(["md", "md-vv", "sd"]),
        "init-step": dice.choice([0, 5, 1001]),
        "nstcalcenergy": interval,
        "nstenergy": interval * dice.choice([1, 2, 5]),
        "nstlog": dice.choice([0, 7]),
        "nstcomm": interval * dice.choice([1, 2]),
        "nstlist": dice.choice([1, 4]),
        "coulombtype": dice.choice(["PME", "reaction-field"]),
        "DispCorr": dice.choice(["no", "EnerPres"]),
        "constraints": dice.choice(["h-bonds", "all-bonds"]),
    }
    draw_coupling(dice, settings, system)
    if potential := dice.choice(["", "umbrella", "constant-force"]):
        settings |= {"pull": "yes", "pull-ngroups": 2, "pull-ncoords": 1, "pull-coord1-groups": "1 2"}
        settings |= {"pull-group1-name": "First", "pull-group2-name": "Second", "pull-coord1-type": potential}
        settings |= {"pull-coord1-k": 300, "pull-coord1-start": "yes" if potential == "umbrella" else "no"}
    return system, settings


def hinged_molecules(work, function):
    """Pairs of constrained triangles that share a side, with the lengths and masses of a coarse-grained sterol."""
    shape = [(0, 0, 0), (0.49, 0, 0), (0.19, 0.19, 0), (0.33, -0.24, 0.06)]
    links = [(0, 1), (0, 2), (1, 2), (0, 3), (1, 3)]
    sections = [
        "[ defaults ]\n1 2\n[ atomtypes ]\nB 72 0 A 0.4 2\n[ moleculetype ]\nHinge 1\n[ atoms ]",
        *(f"{atom} B 1 H B{atom} {atom} 0 {mass}" for atom, mass in enumerate((77, 39, 159, 100), 1)),
        "[ constraints ]",
        *(f"{i + 1} {j + 1} {function} {math.dist(shape[i], shape[j]):.4f}" for i, j in links),
        "[ dihedrals ]\n3 1 2 4 2 180 200",  # LINCS diverges on a hinge that folds shut
        "[ exclusions ]\n1 2 3 4\n2 3 4\n3 4\n[ system ]\nHinges\n[ molecules ]\nHinge 64\n",
    ]
    (work / "topol.top").write_text("\n".join(sections))
    atoms = [
        f"{molecule:5}H    {f'B{atom}':>5}{atom:5}" + "".join(f"{a + b:8.3f}" for a, b in zip(cell, x, strict=True))
        for molecule, cell in enumerate(itertools.product(range(4), repeat=3), 1)
        for atom, x in enumerate(shape, 1)
    ]
    (work / "start.gro").write_text("\n".join(["Hinges", str(len(atoms)), *atoms, "4 4 4\n"]))


@unittest.skipUnless(shutil.which(GMX[0]), "GROMACS is not installed")
class BesideGromacs(unittest.TestCase):
    def setUp(self):
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def call(self, program, arguments):
        command = [*program, *arguments.split()]
        result = subprocess.run(command, cwd=self.work, text=True, errors="replace", capture_output=True, check=False)
        self.assertEqual(result.returncode, 0, f"{command}\n{result.stderr}")

    def prepare(self, settings, system=None):
        if system:
            shutil.copy(SYSTEMS / f"{system}.top", self.work / "topol.top")
            shutil.copy(SYSTEMS / f"{system}.gro", self.work / "start.gro")
        atoms = int((self.work / "start.gro").read_text().splitlines()[1])
        groups = {"System": range(atoms), "Frozen": range(atoms - 48, atoms), "First": [0], "Second": [12]}
        index = (f"[ {name} ]\n" + "".join(f"{atom + 1}\n" for atom in group) for name, group in groups.items())
        (self.work / "index.ndx").write_text("".join(index))
        common = {"dt": 0.002, "nsteps": STEPS, "rcoulomb": 0.7, "rvdw": 0.7, "epsilon-rf": 0}
        exact = {"verlet-buffer-tolerance": -1, "rlist": 0.8, "lincs-order": 10, "lincs-iter": 3}
        lines = (f"{key} = {value}\n" for key, value in (common | exact | settings).items())
        (self.work / "grompp.mdp").write_text("".join(lines))
        self.call(GMX, "grompp -c start.gro -n index.ndx -maxwarn 9")

    def simulate(self, engine, name, flags=""):
        self.call(MDRUN[engine], f"-s topol.tpr -deffnm {name} -px {name}-x.xvg -pf {name}-f.xvg {flags}")
        return read_edr(self.work / f"{name}.edr")

    def assert_same_energies(self, ours, theirs, settings, ignored_step=None):
        (units, frames), (their_units, their_frames) = ours, theirs
        self.assertEqual(list(units.items()), list(their_units.items()))
        counts = [[(frame.step, frame.steps, frame.samples) for frame in each] for each in (frames, their_frames)]
        self.assertEqual(*counts)
        *_, box = (self.work / "start.gro").read_text().splitlines()
        lengths = [float(length) for length in box.split()[:3]]
        # GROMACS takes this virial from the velocities and wavemd from the positions: see docs/from-gromacs.md.
        other_virial = settings["integrator"] == "md-vv" and "freezedim" in settings
        compared = [term for term in units if not (other_virial and term.startswith(("Vir-", "Pres", "#Surf")))]
        for frame, expected in zip(frames, their_frames, strict=True):
            energy = max(abs(value) for term, value in expected.values.items() if units[term] == "kJ/mol")
            pressure = energy * BAR_NM3_PER_KJ_PER_MOL / math.prod(lengths)
            scales = {"kJ/mol": energy, "bar": pressure, "bar nm": pressure * lengths[2]}
            for term in compared if frame.step != ignored_step else ():
                value = expected.values[term]
                bound = TOLERANCE * scales.get(units[term], max(abs(value), 0.1))
                self.assertAlmostEqual(frame.values[term], value, delta=bound, msg=f"{term} at step {frame.step}")

    def assert_each_continues_the_other(self, settings, expected):
        first_step = settings["init-step"]
        half = STEPS // 2 - first_step % 4  # ends at a search

        def split(first, second):
            name = f"{first}-{second}"
            self.simulate(first, name, f"-nsteps {half}")
            return self.simulate(second, name, f"-cpi {name}.cpt -append")

        for first, second in (("gromacs", "wavemd"), ("wavemd", "gromacs"), ("wavemd", "wavemd")):
            with self.subTest(first=first, second=second):
                self.assert_same_energies(split(first, second), expected, settings, first_step + half)

    def test_drawn_combinations(self):
        for seed in SEEDS:
            system, settings = draw(seed)
            with self.subTest(seed=seed, system=system, **settings):
                self.prepare(settings, system)
                expected = self.simulate("gromacs", "gromacs")
                self.assert_same_energies(self.simulate("wavemd", "wavemd"), expected, settings)
                self.assert_each_continues_the_other(settings, expected)

    def test_constraints_without_exclusions_have_no_rmsd_term(self):
        hinged_molecules(self.work, function=2)
        self.prepare({"nstcalcenergy": 4, "nstenergy": 4})
        for first, second in itertools.permutations(MDRUN):
            self.assertNotIn("Constr. rmsd", self.simulate(first, first, "-nsteps 10")[0])
            self.simulate(second, first, f"-cpi {first}.cpt -append")

    def test_gromacs_continues_md_vv_with_a_barostat_that_it_ignores(self):
        thermostat = {"integrator": "md-vv", "tcoupl": "nose-hoover", "tc-grps": "System", "ref-t": 300, "tau-t": 1}
        self.prepare(thermostat | {"pcoupl": "parrinello-rahman", "ref-p": 1, "compressibility": 4.5e-5}, "water")
        self.simulate("wavemd", "md", "-nsteps 10")
        self.assertEqual(self.simulate("gromacs", "md", "-cpi md.cpt -append")[1][-1].step, STEPS)

    def test_coupled_triangles_are_at_least_as_accurate(self):
        hinged_molecules(self.work, function=1)
        for order, iterations in ((4, 1), (8, 2)):
            start = {"dt": 0.02, "nsteps": 200, "nstcalcenergy": 10, "nstenergy": 10, "gen-vel": "yes", "gen-seed": 1}
            self.prepare(start | {"lincs-order": order, "lincs-iter": iterations})
            ours, theirs = (
                sum(frame.values["Constr. rmsd"] for frame in self.simulate(engine, engine)[1])
                for engine in ("wavemd", "gromacs")
            )
            self.assertLess(ours, theirs)


if __name__ == "__main__":
    unittest.main()
