"""AWH beside GROMACS, PLUMED beside the pull code, and the examples of docs/biases.md.

    WAVEMD=build/wavemd PLUMED_KERNEL=/path/to/libplumedKernel.so python3 tests/interop/test_biases.py

It needs gmx on the PATH, and NumPy.
"""

import itertools
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

import numpy as np
from beside_gromacs import GMX, MDRUN, RANKS, ROOT, SYSTEMS, WAVEMD, BesideGromacs, read_edr
from test_free_energy import WINDOW, solute_in_water

THERMOSTAT = {"tcoupl": "berendsen", "nsttcouple": 2, "tc-grps": "System", "tau-t": 1, "ref-t": 300}
COMMON = THERMOSTAT | {"nstcalcenergy": 2, "nstenergy": 4, "nstlist": 4, "coulombtype": "PME"}
DISTANCE = {
    "pull": "yes",
    "pull-ngroups": 2,
    "pull-ncoords": 1,
    "pull-group1-name": "First",
    "pull-group2-name": "Second",
    "pull-coord1-groups": "1 2",
    "pull-nstxout": 1,
    "pull-nstfout": 1,
}
AWH = {
    "awh": "yes",
    "awh-seed": 3,
    "awh1-ndim": 1,
    "awh-nstout": 12,
    "awh-nstsample": 2,
    "awh-nsamples-update": 2,
    "awh1-error-init": 30,
    "awh1-equilibrate-histogram": "no",
}
ALONG_DISTANCE = {
    "pull-coord1-type": "external-potential",
    "pull-coord1-potential-provider": "awh",
    "awh1-dim1-coord-index": 1,
    "awh1-dim1-start": 0.3,
    "awh1-dim1-end": 0.6,
    "awh1-dim1-force-constant": 300,
    "awh1-dim1-diffusion": 0.01,
}
BIASED = COMMON | DISTANCE | AWH | ALONG_DISTANCE


class Biases(BesideGromacs):
    def run_as(self, engine, name, flags=""):
        return self.call(MDRUN[engine], f"-s topol.tpr -deffnm {name} -px {name}-x -pf {name}-f {flags}")

    def table(self, name):
        return np.loadtxt(self.work / name, comments=("#", "@"), ndmin=2)

    def profile(self, name, tpr="topol.tpr"):
        """The last frame: the coordinate, PMF, bias, visits, weights, target and friction."""
        for old in self.work.glob("awh_t*"):
            old.unlink()
        self.call(GMX, f"awh -s {tpr} -f {name}.edr -more -kt")
        return self.table(max(self.work.glob("awh_t*"), key=lambda path: float(path.stem[5:])))

    def failure_of(self, flags, **environment):
        command = [*MDRUN["wavemd"], *flags.split()]
        result = subprocess.run(command, cwd=self.work, text=True, capture_output=True, env=os.environ | environment)
        self.assertEqual(result.returncode, 1, result.stderr)
        return result.stderr


class Awh(Biases):
    def assert_like_gromacs(self, name):
        np.testing.assert_allclose(self.profile(name), self.profile("gromacs"), rtol=5e-3, atol=5e-3)
        np.testing.assert_allclose(self.table(f"{name}-f.xvg"), self.table("gromacs-f.xvg"), atol=0.05)

    def test_each_kind_runs_as_in_gromacs_and_either_continues_the_other(self):
        (self.work / "user.xvg").write_text("".join(f"{x * 0.047} {(x - 9) ** 2 / 8} {x}\n" for x in range(6, 15)))
        for change in (
            {"nsteps": 96},
            {"awh-potential": "umbrella", "integrator": "md-vv"},
            {"awh1-target": "cutoff", "awh1-target-cutoff": 3, "awh1-user-data": "yes"},
            {"awh1-target": "local-boltzmann", "awh1-target-beta-scaling": 0.5, "awh1-growth": "linear"},
            {"awh1-target-metric-scaling": "yes", "awh1-growth": "linear", "awh1-dim1-force-constant": 9000},
            {"awh1-equilibrate-histogram": "yes", "awh1-dim1-cover-diameter": 0.1, "awh1-dim1-force-constant": 60},
        ):
            with self.subTest(**change):
                self.prepare(BIASED | change, "water")
                for engine in MDRUN:
                    self.run_as(engine, engine, "-awh user")
                self.assert_like_gromacs("wavemd")
                logs = [(self.work / f"{engine}.log").read_text() for engine in MDRUN]
                self.assertEqual(*(re.findall(r"awh1: (?:covering|out of|equil).*", log) for log in logs))
                for first, second in itertools.permutations(MDRUN):
                    self.run_as(first, "split", "-awh user -nsteps 12")
                    self.run_as(second, "split", "-awh user -cpi split")
                    self.assert_like_gromacs("split")

    def test_lambda_takes_the_walk_of_gromacs(self):
        """Without a soft core the energy is linear, so the friction from the neighbours is exact too."""
        solute_in_water(self.work)
        close = {"coul-lambdas": "0 0.01 0.02 0.03 0.04", "vdw-lambdas": "0 0 0 0 0", "awh-potential": "umbrella"}
        along = {"awh1-dim1-coord-provider": "fep-lambda", "awh1-dim1-end": 4, "awh1-dim1-diffusion": 0.1}
        self.prepare(WINDOW | COMMON | AWH | close | along | {"awh1-error-init": 1000, "sc-alpha": 0})
        for engine in MDRUN:
            self.run_as(engine, engine)
        self.run_as("wavemd", "split", "-nsteps 12")
        self.run_as("gromacs", "split", "-cpi split")
        for name in ("wavemd", "split"):
            np.testing.assert_allclose(self.table(f"{name}.xvg"), self.table("gromacs.xvg"), atol=0.05)
            np.testing.assert_allclose(self.profile(name), self.profile("gromacs"), atol=5e-3)
        self.assertGreater(len(set(self.table("wavemd.xvg")[:, 1])), 2)

    def test_walkers_pool_their_samples_and_repeat_across_a_restart(self):
        shared = {"awh-share-multisim": "yes", "awh1-share-group": 1, "gen-vel": "yes"}
        for walker in range(2):
            self.prepare(BIASED | shared | {"gen-seed": walker}, "water")
            for folder in (f"whole{walker}", f"split{walker}"):
                (self.work / folder).mkdir()
                shutil.copy(self.work / "topol.tpr", self.work / folder)
        self.call(MDRUN["wavemd"], "-reprod -multidir whole0 whole1")
        for _ in range(2):
            self.call(MDRUN["wavemd"], "-reprod -multidir split0 split1 -cpi -nsteps 12")
        np.testing.assert_array_equal(self.profile("whole0/ener"), self.profile("whole1/ener"))
        self.assertEqual(*((self.work / folder / "ener.edr").read_bytes() for folder in ("whole1", "split1")))
        self.assertRegex(self.failure_of("-s split0/topol -cpi split0/state -noappend"), "has 20 samples.* 10")

    def test_a_known_potential_is_recovered(self):
        """Two atoms that do not interact have the PMF -2 ln r, and a spring adds its energy."""
        atoms = "[ atomtypes ]\nA 10 0 A 0 0\n[ moleculetype ]\nA 1\n[ atoms ]\n1 A 1 A A 1 0\n"
        (self.work / "topol.top").write_text(f"[ defaults ]\n1 2\n{atoms}[ system ]\nGas\n[ molecules ]\nA 13\n")
        rows = "".join(f"{k:5}A    {'A':>5}{k:5}{k / 30:8.3f}{1:8.3f}{1:8.3f}\n" for k in range(1, 14))
        (self.work / "start.gro").write_text(f"Gas\n13\n{rows}3 3 3\n")
        spring = {"pull-ncoords": 2, "pull-coord2-groups": "1 2", "pull-coord2-init": 0.4, "pull-coord2-k": 600}
        long = {
            "integrator": "sd",
            "tau-t": 0.1,
            "ld-seed": 1,
            "dt": 0.005,
            "nsteps": 200_000,
            "coulombtype": "cut-off",
        }
        rare = {key: 100_000 for key in ("nstcalcenergy", "nstenergy", "awh-nstout", "pull-nstxout", "pull-nstfout")}
        learning = {"awh1-dim1-force-constant": 8000, "awh-nstsample": 5, "awh-nsamples-update": 20, "nstlist": 50}
        self.prepare(BIASED | spring | long | rare | learning | {"awh1-error-init": 5, "comm-mode": "none"})
        self.run_as("wavemd", "wavemd")
        distance, found = self.profile("wavemd")[:, :2].T
        exact = 300 * (distance - 0.4) ** 2 / 2.4943 - 2 * np.log(distance)
        self.assertGreater(np.ptp(exact), 3)
        self.assertLess(np.std(found - exact), 0.1)


class Plumed(Biases):
    def script(self, text, folder="."):
        (self.work / folder / "plumed.dat").write_text(text + "\n")

    def assert_same_terms(self, ours, theirs, scale=1):
        frames = (read_edr(self.work / f"{name}.edr")[1] for name in (ours, theirs))
        for found, expected in zip(*frames, strict=True):
            for term in ("Potential", "Kinetic En.", "Vir-XX", "Vir-YZ", "Pressure"):
                self.assertAlmostEqual(found.values[term], expected.values[term], delta=scale, msg=term)

    def test_a_restraint_equals_the_umbrella_of_the_pull_code(self):
        settings = COMMON | {"pcoupl": "berendsen", "nstpcouple": 2, "ref-p": 1, "compressibility": 4.5e-5}
        self.prepare(settings | DISTANCE | {"pull-coord1-k": 5000, "pull-coord1-init": 0.2}, "water")
        self.run_as("wavemd", "pulled")
        self.prepare(settings)
        self.script("d: DISTANCE ATOMS=1,13\nRESTRAINT ARG=d AT=0.2 KAPPA=5000\nPRINT ARG=d FILE=colvar")
        self.run_as("wavemd", "plumed", "-plumed plumed.dat")
        self.assert_same_terms("plumed", "pulled")
        np.testing.assert_allclose(self.table("colvar"), self.table("pulled-x.xvg"), atol=2e-5)

    def test_a_bias_on_the_energy_scales_the_force_field(self):
        """With minus the energy as its bias, nothing is left but the constraints."""
        self.prepare(COMMON | {"tcoupl": "no", "nstcalcenergy": 4}, "water")
        self.script("e: ENERGY\nRESTRAINT ARG=e AT=0 SLOPE=-1\nPRINT ARG=e FILE=colvar STRIDE=4")
        if RANKS > 1:
            self.assertIn("ENERGY on several ranks", self.failure_of("-plumed plumed.dat"))
            return
        self.run_as("wavemd", "free", "-plumed plumed.dat")
        frames = read_edr(self.work / "free.edr")[1]
        for frame, (_, energy) in zip(frames, self.table("colvar"), strict=True):
            terms = (frame.values[term] for term in ("LJ (SR)", "Coulomb (SR)", "Coul. recip."))
            self.assertAlmostEqual(energy, sum(terms), delta=0.05)
            self.assertAlmostEqual(frame.values["Potential"], 0, delta=0.05)
            self.assertAlmostEqual(frame.values["Kinetic En."], frames[0].values["Kinetic En."], delta=2)

    def test_a_restart_keeps_the_hills_and_gromacs_lays_the_same(self):
        self.prepare(COMMON, "water")
        self.script("d: DISTANCE ATOMS=1,13\nMETAD ARG=d SIGMA=0.02 HEIGHT=5 PACE=4 BIASFACTOR=5")
        self.run_as("gromacs", "gromacs", "-plumed plumed.dat")
        expected = self.table("HILLS")
        self.run_as("wavemd", "split", "-plumed plumed.dat -nsteps 12")
        self.run_as("wavemd", "split", "-plumed plumed.dat -cpi split")
        np.testing.assert_allclose(self.table("HILLS"), expected, rtol=1e-3)

    def test_a_committor_ends_the_run(self):
        self.prepare(COMMON, "water")
        self.script("t: TIME\nCOMMITTOR ARG=t BASIN_LL1=0.013 BASIN_UL1=1")
        self.run_as("wavemd", "md", "-plumed plumed.dat")
        self.assertEqual(read_edr(self.work / "md.edr")[1][-1].step, 8)
        self.assertTrue((self.work / "md.gro").exists())

    def test_an_exchange_costs_the_change_of_the_biases(self):
        centres = (0.35, 0.45)
        for k, centre in enumerate(centres):
            self.prepare(COMMON | {"tcoupl": "v-rescale", "ld-seed": 1, "gen-vel": "yes", "gen-seed": k}, "water")
            (self.work / str(k)).mkdir()
            shutil.copy(self.work / "topol.tpr", self.work / str(k))
            self.script(
                f"d: DISTANCE ATOMS=1,13\nRESTRAINT ARG=d AT={centre} KAPPA=2000\nPRINT ARG=d FILE=colvar", str(k)
            )
        self.call(MDRUN["wavemd"], "-multidir 0 1 -plumed plumed.dat -replex 16 -hrex -reseed 1")
        cost = float(re.search(r"dE_term = +(\S+)", (self.work / "0" / "md.log").read_text())[1])
        apart = self.table("1/colvar")[17, 1] - self.table("0/colvar")[17, 1]
        self.assertAlmostEqual(abs(cost), abs(2000 * 0.1 * apart / 2.4943), delta=0.02)
        self.assertGreater(abs(cost), 0.1)
        self.script("RESTRAINT AT=@replicas:1,2", "1")
        self.assertRegex(self.failure_of("-multidir 0 1 -plumed plumed.dat"), "line 1.*@replicas")

    def test_failures_are_named_and_leave_the_checkpoint(self):
        self.prepare(COMMON, "water")
        self.script("d: DISTANCE ATOMS=1,13")
        self.call(MDRUN["wavemd"], "-plumed -nsteps 8")
        saved = (self.work / "state.cpt").read_bytes()
        self.assertIn("absent.so", self.failure_of("-plumed -cpi", PLUMED_KERNEL="absent.so"))
        self.script("d: DISTANZ ATOMS=1,13")
        self.assertIn("DISTANZ", self.failure_of("-plumed -cpi"))
        self.script("t: TIME\nMETAD ARG=t SIGMA=0.01 HEIGHT=1 PACE=9 GRID_MIN=0 GRID_MAX=0.025 FILE=late RESTART=NO")
        self.assertIn("outside the grid", self.failure_of("-plumed -cpi"))
        self.assertEqual((self.work / "state.cpt").read_bytes(), saved)


class Manual(Biases):
    def test_its_examples_run(self):
        page = (ROOT / "docs" / "biases.md").read_text()
        for name, text in re.findall(r"```\w+\n[;#] (\S+)\n(.*?)```", page, re.DOTALL):
            (self.work / name).write_text(re.sub(r"^(nsteps|awh-nstout) *=.*", r"\1 = 1000", text, flags=re.MULTILINE))
        self.prepare(COMMON | {"nsteps": 1000}, "water")
        shutil.copy(SYSTEMS / "water.gro", self.work / "conf.gro")
        commands = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
        environment = os.environ | {"PATH": f"{Path(WAVEMD).parent}{os.pathsep}{os.environ['PATH']}"}
        result = subprocess.run(["bash", "-ec", commands], cwd=self.work, env=environment, capture_output=True)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertGreater(np.ptp(self.table("awh_t2.xvg")[:, 1]), 0)
        self.assertEqual(len(self.table("HILLS")), 2)


if __name__ == "__main__":
    unittest.main(defaultTest=["Awh", "Plumed", "Manual"])
