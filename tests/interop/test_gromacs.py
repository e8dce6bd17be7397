"""GROMACS's tools and MDAnalysis read what wavemd writes, and each engine continues the other's runs.

Run it with a Python that has MDAnalysis:

    WAVEMD=build/wavemd GMX=gmx python3 tests/interop/test_gromacs.py
"""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
import warnings
from pathlib import Path

import numpy as np
from beside_gromacs import GMX, MDRUN, ROOT
from MDAnalysis import Universe
from MDAnalysis.lib.distances import minimize_vectors

DATA = ROOT / "data"

# Forces in single precision agree to 2e-4, so a hydrogen's 300 kJ/mol/nm differ by 0.06 nm/ps^2. Over 0.08 ps that is
# 5e-3 nm/ps and 2e-4 nm. MDAnalysis works in angstroms. A missed half step of 1 fs would be 0.3 nm/ps.
VELOCITY_TOLERANCE = 5e-2
POSITION_TOLERANCE = 2e-3
TEXT_RESOLUTION = 1e-2  # of .gro and .xtc files
# Energies agree to 1e-4 of the largest term. Virials and pressures are differences of parts of about that size.
ENERGY_TOLERANCE = 1e-4
BAR_PER_KJ_PER_MOL = 2 * 16.6 / 6.5  # pressure from virial, in the box of 216 waters


class Interoperation(unittest.TestCase):
    def setUp(self):
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory()))
        warnings.simplefilter("ignore")  # MDAnalysis announces what it guesses

    def call(self, program, arguments, answers="", **environment):
        command = [*program, *arguments.split()]
        result = subprocess.run(
            command,
            cwd=self.work,
            input=answers,
            text=True,
            errors="replace",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | environment,
            check=False,
        )
        self.assertEqual(result.returncode, 0, f"{command}\n{result.stdout}")
        return result.stdout

    def simulate(self, engine, name, output, flags="", **environment):
        shutil.copy(DATA / f"{name}.tpr", self.work / f"{output}.tpr")
        pull_files = f"-px {output}_pullx.xvg -pf {output}_pullf.xvg"
        self.call(MDRUN[engine], f"-deffnm {output} {pull_files} {flags}", **environment)

    def frames(self, name):
        return [frame.copy() for frame in Universe(str(self.work / name), to_guess=()).trajectory]

    def assert_same_frames(self, ours, theirs, rounding=0.0):
        for our, their in zip(self.frames(ours), self.frames(theirs), strict=True):
            self.assertAlmostEqual(our.time, their.time, places=5)
            np.testing.assert_allclose(our.dimensions, their.dimensions, atol=POSITION_TOLERANCE + rounding)
            apart = minimize_vectors(our.positions - their.positions, their.dimensions)
            self.assertLess(np.abs(apart).max(), POSITION_TOLERANCE + rounding)
            self.assertEqual((our.has_velocities, our.has_forces), (their.has_velocities, their.has_forces))
            if their.has_velocities:
                self.assertLess(np.abs(our.velocities - their.velocities).max(), VELOCITY_TOLERANCE)

    def statistics(self, name):
        """The line that says what `gmx energy` averaged over, and each term's average and RMS deviation."""
        text = self.call(GMX, f"energy -f {name}.edr", " ".join(map(str, range(1, 100))) + "\n\n")
        rows = re.findall(r"^(\S.{23}) +(\S+) +\S+ +(\S+) +\S+ +\((.*)\)$", text, re.MULTILINE)
        terms = {term.strip(): (float(mean), float(deviation), unit) for term, mean, deviation, unit in rows}
        return re.findall(r"^(?:Statistics over|All statistics are over).*", text, re.MULTILINE), terms

    def assert_same_statistics(self, ours, theirs):
        (our_range, our_terms), (their_range, their_terms) = self.statistics(ours), self.statistics(theirs)
        self.assertEqual((our_range, list(our_terms)), (their_range, list(their_terms)))
        energy = abs(their_terms["Coulomb (SR)"][0])
        scales = {"kJ/mol": energy, "bar": energy * BAR_PER_KJ_PER_MOL, "bar nm": 2 * energy * BAR_PER_KJ_PER_MOL}
        for term, (mean, deviation, unit) in their_terms.items():
            bound = ENERGY_TOLERANCE * scales.get(unit, max(abs(mean), 1))
            np.testing.assert_allclose(our_terms[term][:2], (mean, deviation), rtol=0, atol=bound, err_msg=term)
            self.assertEqual(our_terms[term][2], unit)

    def test_a_deterministic_run_gives_the_same_files(self):
        for engine in MDRUN:
            self.simulate(engine, "water", engine)
        self.assert_same_frames("wavemd.trr", "gromacs.trr")
        self.assert_same_frames("wavemd.xtc", "gromacs.xtc", TEXT_RESOLUTION)
        self.assert_same_frames("wavemd.gro", "gromacs.gro", TEXT_RESOLUTION)
        self.assert_same_statistics("wavemd", "gromacs")

    def test_check_and_trjconv_read_the_outputs(self):
        self.simulate("wavemd", "water", "md")
        self.assertRegex(self.call(GMX, "check -f md.xtc"), r"Coords +5 +0.02\n")
        self.assertRegex(self.call(GMX, "check -f md.trr"), r"Coords +3 +0.04\nVelocities +3 +0.04\nForces +3")
        self.assertIn("Found 5 frames with a timestep of 0.02 ps", self.call(GMX, "check -e md.edr"))
        self.call(GMX, "trjconv -f md.trr -o converted.xtc")
        self.call(GMX, "trjconv -f md.xtc -skip 2 -o thinned.xtc")
        self.assertEqual((self.work / "converted.xtc").read_bytes(), (self.work / "thinned.xtc").read_bytes())

    def test_a_pdb_and_a_group_of_the_xtc_are_as_gromacs_writes_them(self):
        for engine in MDRUN:
            self.simulate(engine, "charmm", engine, f"-nsteps 0 -c {engine}.pdb")
        ours, theirs = ((self.work / f"{engine}.pdb").read_text().splitlines() for engine in ("wavemd", "gromacs"))
        self.assertEqual([line[:30] + line[54:] for line in ours], [line[:30] + line[54:] for line in theirs])
        for extension in ("pdb", "xtc"):
            self.assert_same_frames(f"wavemd.{extension}", f"gromacs.{extension}", TEXT_RESOLUTION)

    def test_grompp_starts_from_the_checkpoint(self):
        self.simulate("wavemd", "water-pull", "md", "-nsteps 20")
        self.assertIn("pullhistory_numcoordinates = 2", self.call(GMX, "dump -cp md.cpt"))
        shutil.copy(DATA / "settings" / "common.mdp", self.work / "next.mdp")
        for extension in ("top", "gro"):
            shutil.copy(DATA / "systems" / f"water.{extension}", self.work)
        self.call(GMX, "grompp -f next.mdp -p water.top -c water.gro -t md.cpt -o next.tpr")
        self.call(GMX, "editconf -f next.tpr -o next.gro")
        self.assert_same_frames("next.gro", "md.gro", TEXT_RESOLUTION)

    def test_each_engine_extends_the_run_of_the_other(self):
        self.simulate("gromacs", "water-nose-hoover", "unbroken")
        shutil.copy(self.work / "unbroken.tpr", self.work / "whole.tpr")
        self.call(GMX, "convert-tpr -s whole.tpr -nsteps 20 -o half.tpr")
        self.call(GMX, "convert-tpr -s half.tpr -extend 0.04 -o extended.tpr")
        for first, second in (("gromacs", "wavemd"), ("wavemd", "gromacs"), ("wavemd", "wavemd")):
            with self.subTest(first=first, second=second):
                name = f"{first}-{second}"
                self.call(MDRUN[first], f"-s half.tpr -deffnm {name}")
                self.call(MDRUN[second], f"-s extended.tpr -deffnm {name} -cpi {name}.cpt -append")
                self.assert_same_frames(f"{name}.gro", "unbroken.gro", TEXT_RESOLUTION)
                self.assert_same_statistics(name, "unbroken")

    def test_averaged_pull_output_goes_on_in_the_other_engine(self):
        for name, first, second in (
            ("a", "gromacs", "gromacs"),
            ("b", "gromacs", "wavemd"),
            ("c", "wavemd", "gromacs"),
        ):
            self.simulate(first, "water-averaged", name, "-nsteps 20")
            self.simulate(second, "water-averaged", name, f"-cpi {name}.cpt -append")
        expected = np.loadtxt(self.work / "a_pullx.xvg", comments=("#", "@"))
        for name in "bc":
            found = np.loadtxt(self.work / f"{name}_pullx.xvg", comments=("#", "@"))
            np.testing.assert_allclose(found, expected, rtol=0, atol=POSITION_TOLERANCE / 10)

    def test_md_vv_goes_on_in_the_other_engine(self):
        legacy = {"GMX_DISABLE_MODULAR_SIMULATOR": "1"}
        for name, first, second, environment in (
            ("modular", "gromacs", "wavemd", {}),
            ("legacy", "gromacs", "wavemd", legacy),
            ("back", "wavemd", "gromacs", {}),
        ):
            with self.subTest(name):
                self.simulate("gromacs", "water-chains", "unbroken", **environment)
                self.simulate(first, "water-chains", name, "-nsteps 20", **environment)
                self.simulate(second, "water-chains", name, f"-cpi {name}.cpt -append", **environment)
                self.assert_same_frames(f"{name}.gro", "unbroken.gro", TEXT_RESOLUTION)

    def test_wham_gives_one_profile_from_positions_and_from_forces(self):
        windows = [f"umbrella-{number}" for number in range(1, 5)]
        for window in windows:
            self.simulate("wavemd", window, window, "-nsteps 300")
        for name, suffix in (("tpr", ".tpr"), ("x", "_pullx.xvg"), ("f", "_pullf.xvg")):
            (self.work / f"{name}.dat").write_text("".join(f"{window}{suffix}\n" for window in windows))
        profiles = []
        for kind in "xf":
            self.call(GMX, f"wham -it tpr.dat -i{kind} {kind}.dat -b 0 -temp 100 -min 0.36 -max 0.56 -bins 5 -o {kind}")
            profiles.append(np.loadtxt(self.work / f"{kind}.xvg", comments=("#", "@"))[:, 1])
        self.assertGreater(np.ptp(profiles[0]), 0)
        one_sample_in_ten = 0.1  # kJ/mol: rounding to six digits can move a sample to the next bin
        np.testing.assert_allclose(*profiles, rtol=0, atol=one_sample_in_ten, equal_nan=False)


if __name__ == "__main__":
    unittest.main()
