"""Seeded combinations of features give GROMACS's energy file, and each engine continues the other's half of the run.

    WAVEMD=build/wavemd GMX=gmx python3 tests/interop/test_combinations.py

SEEDS=FIRST:END chooses other draws. Without GROMACS the tests are skipped; tests/md/step/combinations_test.cpp has
the properties that need no second engine. A new feature joins the draw in both.
"""

import itertools
import math
import os
import random
import unittest

from beside_gromacs import MDRUN, STEPS, BesideGromacs

SEEDS = range(*map(int, os.environ.get("SEEDS", "0:12").split(":")))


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
    if system == "peptide" and "pcoupl" not in settings:
        settings |= {"free-energy": "yes", "couple-moltype": "Protein", "couple-intramol": "yes", "sc-alpha": 0.5}
        settings |= {"couple-lambda0": "vdw-q", "couple-lambda1": "none", "init-lambda": 0.05, "nstdhdl": interval}
    if "freezegrps" not in settings and settings["integrator"] == "md":
        cosine = {"cos-acceleration": 20, "nstcalcenergy": 1}  # GROMACS also fits the flow at steps that it logs
        settings |= dice.choice([{}, {"acc-grps": "First", "accelerate": "3 0 -2"}, cosine])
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


class Combinations(BesideGromacs):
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

    def test_gromacs_continues_md_vv_with_waters_that_the_box_cuts(self):
        pull = {"pull": "yes", "pull-ngroups": 2, "pull-group1-name": "First", "pull-group2-name": "Second"}
        settings = pull | {"pull-coord1-groups": "1 2", "integrator": "md-vv", "init-step": 0, "nstlist": 4}
        settings |= {"constraints": "h-bonds", "coulombtype": "PME", "nstcalcenergy": 4, "nstenergy": 4}
        self.prepare(settings, "peptide")
        self.assert_each_continues_the_other(settings, self.simulate("gromacs", "gromacs"))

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
