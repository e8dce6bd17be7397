"""Runs an input with both engines, and compares their energy files. BACKEND and RANKS say where wavemd runs."""

import math
import os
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
RANKS = int(os.environ.get("RANKS", "1"))


def wavemd_on(ranks, threads=1):
    launcher = [ROOT / "scripts" / "on-ranks", str(ranks)] if ranks > 1 else []
    return [*launcher, WAVEMD, "mdrun", "-nt", str(threads), "-nobackup", "-backend", os.environ.get("BACKEND", "cpu")]


MDRUN = {"gromacs": [*GMX, "mdrun", "-nt", "1", "-notunepme"], "wavemd": wavemd_on(RANKS)}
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
    blocks: list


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
        step, samples, steps, terms, blocks = take(">20xqiq8xi4xi")
        layouts = [(kind, [take(">2i") for _ in range(parts)]) for kind, parts in (take(">2i") for _ in range(blocks))]
        width = 3 if samples else 1
        values = dict(zip(units, take(f">12x{terms * width}f")[::width], strict=terms > 0))
        data_of = [(kind, [take(f">{count}{'ifdq'[form]}") for form, count in parts]) for kind, parts in layouts]
        frames.append(Frame(step, steps, samples if terms else 0, values, data_of))
    return units, frames


@unittest.skipUnless(shutil.which(GMX[0]), "GROMACS is not installed")
class BesideGromacs(unittest.TestCase):
    flags = ""

    def setUp(self):
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def call(self, program, arguments):
        command = [*program, *arguments.split()]
        result = subprocess.run(command, cwd=self.work, text=True, errors="replace", capture_output=True, check=False)
        self.assertEqual(result.returncode, 0, f"{command}\n{result.stderr}")
        return result.stdout

    def atom_count(self):
        return int((self.work / "start.gro").read_text().splitlines()[1])

    def prepare(self, settings, system=None):
        if system:
            shutil.copy(SYSTEMS / f"{system}.top", self.work / "topol.top")
            shutil.copy(SYSTEMS / f"{system}.gro", self.work / "start.gro")
        atoms = self.atom_count()
        groups = {"System": range(atoms), "Frozen": range(max(atoms - 48, 0), atoms), "First": [0], "Second": [12]}
        index = (f"[ {name} ]\n" + "".join(f"{atom + 1}\n" for atom in group) for name, group in groups.items())
        (self.work / "index.ndx").write_text("".join(index))
        common = {"dt": 0.002, "nsteps": STEPS, "rcoulomb": 0.7, "rvdw": 0.7, "epsilon-rf": 0}
        exact = {"verlet-buffer-tolerance": -1, "rlist": 0.8, "lincs-order": 10, "lincs-iter": 3}
        lines = (f"{key} = {value}\n" for key, value in (common | exact | settings).items())
        (self.work / "grompp.mdp").write_text("".join(lines))
        self.call(GMX, "grompp -c start.gro -n index.ndx -maxwarn 9")

    def simulate(self, engine, name, flags=""):
        flags += self.flags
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
        other_virial |= "free-energy" in settings  # that of its perturbed pairs depends on the number of threads
        compared = [term for term in units if not (other_virial and term.startswith(("Vir-", "Pres", "#Surf")))]
        compared = [term for term in compared if not term.startswith("Mu-")]  # of wrapped atoms in GROMACS
        for frame, expected in zip(frames, their_frames, strict=True):
            self.assertEqual(frame.values.keys(), expected.values.keys())
            if not expected.values:
                continue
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

        # After a restart, GROMACS does not always repeat its own unbroken run.
        outcomes = {"wavemd": expected, "gromacs": split("gromacs", "gromacs")}
        for first, second in (("gromacs", "wavemd"), ("wavemd", "gromacs"), ("wavemd", "wavemd")):
            with self.subTest(first=first, second=second):
                self.assert_same_energies(split(first, second), outcomes[second], settings, first_step + half)
