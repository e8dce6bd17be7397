"""Polymer terms, NMR restraints, mts, driven flows and the minimisers, beside GROMACS.

WAVEMD=build/wavemd python3 tests/interop/test_more_physics.py
"""

import math
import os
import re
import subprocess
import unittest

from beside_gromacs import GMX, MDRUN, BesideGromacs

# Otherwise GROMACS wraps whole waters, which changes the dipole, and the virial under deform.
os.environ["GMX_DD_SINGLE_RANK"] = "0"

BEADS = 24
COMMON = {"integrator": "md", "init-step": 0, "nstlist": 4, "nstcalcenergy": 4, "nstenergy": 4, "nstcomm": 4}
COUPLED = {"tcoupl": "berendsen", "nsttcouple": 4, "tc-grps": "System", "tau-t": 0.1, "ref-t": 330}
BAROSTAT = {"pcoupl": "berendsen", "nstpcouple": 4, "ref-p": 1, "compressibility": 4.5e-5}
WATER = COMMON | {"coulombtype": "PME"}
CHAIN = COMMON | {"gen-vel": "yes", "gen-seed": 3, "gen-temp": 200}
POLYMER_TERMS = {
    "bonds": ["7 0.6 60", "4 0.3 900 2", "8 0 1.5 0 2.5", "9 3 0.5"],
    "angles": ["9 0.4 50 0.4 20", "3 0.3 0.35 400", "4 0.3 0.32 0.55 300", "6 120 1 2 40 -5 9", "8 0 2 0 1"],
    "dihedrals": ["8 0 3 0 4"],
}
TABLES = {
    "b0": (0, 2, lambda r: 500 * (r - 0.3) ** 2 + math.cos(9 * r), True),
    "b3": (0, 2, lambda r: 900 * max(1.5 - r, 0) ** 3, False),
    "a0": (0, 180, lambda degrees: (degrees - 110) ** 2 / 200 + 1, False),
    "d0": (-180, 180, lambda degrees: math.cos(math.radians(2 * degrees - 20)), True),
}


def write_chain(work, terms, extra="", copies=1):
    """A helix that crosses the boundary. Its bonds, angles and dihedrals take the given forms in turn."""
    lines = ["[ defaults ]\n1 2\n[ atomtypes ]\nB 30 0 A 0.25 0.3\n[ moleculetype ]\nchain 2\n[ atoms ]"]
    lines += [f"{i} B 1 CH B 1 0 {20 + i}" for i in range(1, BEADS + 1)]
    for size, (section, forms) in enumerate(terms.items(), 2):
        lines.append(f"[ {section} ]")
        for i in range(1, BEADS - size + 2):
            lines.append(" ".join(str(i + k) for k in range(size)) + " " + forms[i % len(forms)])
    lines.append(f"{extra}\n[ system ]\nchain\n[ molecules ]\nchain {copies}\n")
    (work / "topol.top").write_text("\n".join(lines))
    atoms = [
        f"    1CH       B{i + 1:5}{0.2 * math.cos(1.5 * i) + copy:8.3f}{0.25 * math.sin(1.5 * i):8.3f}{0.13 * i:8.3f}"
        for copy in range(copies)
        for i in range(BEADS)
    ]
    (work / "start.gro").write_text("\n".join(["chain", str(len(atoms)), *atoms, "4 4 4.2\n"]))


def distance_restraints():
    """Restraints of one to three pairs and of both types: some too short, some too long, and some far too long."""
    lines = ["[ distance_restraints ]"]
    for label in range(12):
        low, high, linear = [(0.1, 0.3, 0.6), (0.7, 0.8, 0.9), (0.1, 0.2, 0.25), (0.1, 1.5, 2)][label % 4]
        for pair in range(1 + label % 3):
            kind = 2 if label == 9 else 1
            lines.append(f"{label + 1} {label + 4 + pair} 1 {label} {kind} {low} {high} {linear} {1 + label / 10}")
    return "\n".join(lines) + "\n"


def orientation_restraints():
    lines = (
        f"{i + 1} {i + 2} 1 {1 + i % 2} {i + 1} {3 * (i % 2)} 0.5 {math.sin(i):.3f} {1 + i % 3}" for i in range(20)
    )
    return "[ orientation_restraints ]\n" + "\n".join(lines) + "\n"


class Compared(BesideGromacs):
    def compare(self, settings, system=None, continues=True):
        self.prepare(settings, system)
        ours, theirs = self.simulate("wavemd", "ours"), self.simulate("gromacs", "theirs")
        self.assert_same_energies(ours, theirs, settings)
        if continues:
            self.assert_each_continues_the_other(settings, theirs)
        return ours[1], theirs[1]


class PolymerTerms(Compared):
    flags = " -tableb " + " ".join(f"table_{name}.xvg" for name in TABLES)

    def setUp(self):
        super().setUp()
        write_chain(self.work, POLYMER_TERMS)
        for name, (first, last, potential, has_forces) in TABLES.items():
            places = [first + (last - first) * k / 400 for k in range(401)]
            forces = [has_forces * (potential(x - 1e-6) - potential(x + 1e-6)) / 2e-6 for x in places]
            rows = (f"{x:.6f} {potential(x):.10g} {f:.10g}\n" for x, f in zip(places, forces, strict=True))
            (self.work / f"table_{name}.xvg").write_text("".join(rows))

    def test_energies(self):
        self.compare(CHAIN, continues=False)

    def test_slow_angles_and_dihedrals(self):
        self.compare(CHAIN | {"mts": "yes", "mts-level2-forces": "angle dihedral nonbonded"}, continues=False)

    def test_free_energy(self):
        lambdas = {"free-energy": "yes", "bonded-lambdas": "0 0.3 1", "init-lambda-state": 1, "nstdhdl": 4}
        self.compare(CHAIN | lambdas, continues=False)
        ours, theirs = (
            [float(word) for line in path.read_text().splitlines() if line[0] not in "#@" for word in line.split()]
            for path in (self.work / "ours.xvg", self.work / "theirs.xvg")
        )
        for found, expected in zip(ours, theirs, strict=True):
            self.assertAlmostEqual(found, expected, delta=0.02)


class NmrRestraints(Compared):
    def compare_blocks(self, settings, restraints, copies=1, continues=True):
        write_chain(self.work, {"bonds": ["1 0.33 5000"], "angles": ["1 110 50"]}, restraints, copies)
        ours, theirs = self.compare(CHAIN | {"nstdisreout": 6, "nstorireout": 8} | settings, continues=continues)
        self.assertTrue(any(frame.blocks for frame in theirs))
        for frame, expected in zip(ours, theirs, strict=True):
            for (kind, parts), (their_kind, their_parts) in zip(frame.blocks, expected.blocks, strict=True):
                self.assertTrue(kind == their_kind or their_parts == [()])
                for part, their_part in zip(parts, their_parts, strict=True):
                    for found, value in zip(part, their_part, strict=True):
                        self.assertAlmostEqual(found, value, delta=1e-3 * max(map(abs, their_part)), msg=kind)

    def test_distances(self):
        for weighting in ("conservative", "equal"):
            for averaging in ({}, {"disre-tau": 0.02}, {"disre-tau": 0.02, "disre-mixed": "yes"}):
                with self.subTest(weighting=weighting, **averaging):
                    settings = {"disre": "simple", "disre-weighting": weighting} | averaging
                    self.compare_blocks(settings, distance_restraints(), continues=len(averaging) == 2)

    def test_copies_share_their_restraints(self):
        self.compare_blocks({"disre": "ensemble"}, distance_restraints(), copies=2, continues=False)

    def test_orientations(self):
        for time in (0, 0.02):
            with self.subTest(time=time):
                settings = {"orire": "yes", "orire-fc": 2, "orire-tau": time, "orire-fitgrp": "System"}
                self.compare_blocks(settings, orientation_restraints(), continues=False)

    def test_gmx_nmr_reads_them(self):
        settings = {"disre": "simple", "orire": "yes", "orire-fc": 2, "orire-fitgrp": "System"}
        settings |= {"nstdisreout": 4, "nstorireout": 4}  # gmx nmr needs the blocks in every frame
        self.compare_blocks(settings, distance_restraints() + orientation_restraints(), continues=False)
        for flags, answer in (("-viol viol.xvg -pairs pairs.xvg", "1\n0\n"), ("-ora ora.xvg -oten ten.xvg", "-1\n")):
            command = [*GMX, "nmr", "-f", "ours.edr", "-s", "topol.tpr", *flags.split()]
            subprocess.run(command, cwd=self.work, input=answer, text=True, capture_output=True, check=True)
            rows = (self.work / flags.split()[1]).read_text().splitlines()
            self.assertTrue([row for row in rows if row[0] not in "#@"])


class Water(Compared):
    def test_multiple_steps(self):
        pull = {"pull": "yes", "pull-ngroups": 2, "pull-group1-name": "First", "pull-group2-name": "Second"}
        pull |= {"pull-coord1-groups": "1 2", "pull-coord1-k": 5000, "pull-coord1-dim": "N N Y", "pull-nstxout": 4}
        for name, settings in {
            "barostat": COUPLED | BAROSTAT,
            "factor 4": {"mts-level2-factor": 4, "dt": 0.001, "ewald-geometry": "3dc"},
            "pull": pull | {"pull-nstfout": 4, "mts-level2-forces": "longrange-nonbonded pull", "dt": 0.001},
        }.items():
            with self.subTest(name):
                self.compare(WATER | {"mts": "yes"} | settings, "water", continues=name == "barostat")

    def test_accelerations(self):
        for integrator in ("md", "md-vv"):
            with self.subTest(integrator):
                settings = {"integrator": integrator, "acc-grps": "Frozen", "accelerate": "40 -20 9"}
                self.compare(WATER | COUPLED | settings, "water", continues=integrator == "md-vv")

    def test_cosine_acceleration(self):
        self.compare(WATER | COUPLED | {"cos-acceleration": 20}, "water", continues=False)

    def test_deformation(self):
        for name, settings in {
            "shear": {"deform": "0 0 0 0.2 0.1 -0.15"},
            "stretch": {"deform": "0.1 0 -0.1 0 0 0", "tcoupl": "nose-hoover", "nh-chain-length": 1, "tau-t": 1},
        }.items():
            with self.subTest(name):
                flow = {"deform-init-flow": "yes", "comm-mode": "none"}
                self.compare(WATER | COUPLED | flow | settings, "water")

    def test_pme_switch(self):
        self.compare(WATER | {"coulombtype": "PME-Switch", "rcoulomb-switch": 0.68}, "water", continues=False)


class Minimisers(BesideGromacs):
    def minimise(self, engine, flags=""):
        self.call(MDRUN[engine], f"-s topol.tpr -deffnm {engine} {flags}")
        log = (self.work / f"{engine}.log").read_text()
        energy = float(re.findall(r"Potential Energy  = *(\S+)", log)[0])
        return log, energy, int(re.findall(r"Performed (\d+) energy", log)[0])

    def test_they_get_as_low_with_as_few_evaluations(self):
        for integrator, name in (("cg", "Polak-Ribiere Conjugate Gradients"), ("l-bfgs", "Low-Memory BFGS Minimizer")):
            with self.subTest(integrator):
                settings = {"integrator": integrator, "coulombtype": "PME", "nsteps": 60, "emtol": 1}
                self.prepare(settings | {"define": "-DFLEXIBLE"}, "peptide")
                _, their_energy, their_evaluations = self.minimise("gromacs")
                log, energy, evaluations = self.minimise("wavemd")
                self.assertIn(f"{name} did not converge to Fmax < 1 in 60 steps", log)
                if evaluations > their_evaluations:
                    _, energy, evaluations = self.minimise("wavemd", f"-nsteps {54 * their_evaluations // evaluations}")
                self.assertLessEqual(evaluations, their_evaluations)
                self.assertLessEqual(energy, their_energy)


if __name__ == "__main__":
    unittest.main()
