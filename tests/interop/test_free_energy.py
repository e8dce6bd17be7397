"""Free energy beside GROMACS: its files, its walks between states, and the commands of docs/free-energy.md.

    WAVEMD=build/wavemd python3 tests/interop/test_free_energy.py

It needs gmx on the PATH, and a Python with alchemlyb.
"""

import itertools
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

import numpy as np
from beside_gromacs import GMX, MDRUN, ROOT, STEPS, SYSTEMS, WAVEMD, BesideGromacs

# The first water is a molecule of its own, which gains or loses some 100 kJ/mol. Forces agree to 2e-4.
TOLERANCE = 0.05
SOLUTE = """[ moleculetype ]
LIG 2
[ atoms ]
1 OW 1 SOL OW 1 -0.834 16
2 HW 1 SOL HW1 1 0.417 1.008
3 HW 1 SOL HW2 1 0.417 1.008
[ constraints ]
1 2 1 0.09572
1 3 1 0.09572
2 3 1 0.15139
"""
WINDOW = {
    "free-energy": "yes",
    "couple-moltype": "LIG",
    "couple-lambda0": "vdw-q",
    "couple-lambda1": "none",
    "init-lambda-state": 1,
    "coul-lambdas": "0 0.1 0.2 0.3 0.4",
    "vdw-lambdas": "0 0 0.05 0.1 0.15",
    "calc-lambda-neighbors": -1,
    "sc-alpha": 0.5,
    "sc-coul": "yes",
    "coulombtype": "PME",
    "nstdhdl": 2,
    "nstcalcenergy": 2,
    "nstenergy": 8,
    "nstlist": 4,
    "tcoupl": "berendsen",
    "nsttcouple": 2,
    "tc-grps": "System",
    "tau-t": 1,
    "ref-t": 300,
}
BAROSTAT = {"pcoupl": "berendsen", "nstpcouple": 2, "ref-p": 1, "compressibility": 4.5e-5}
WALK = {"free-energy": "expanded", "integrator": "md-vv", "nstexpanded": 2, "lmc-seed": 5, "lmc-move": "gibbs"}
TEMPERING = {
    "simulated-tempering": "yes",
    "sim-temp-low": 300,
    "sim-temp-high": 300.2,
    "temperature-lambdas": "0 0.25 0.5 0.75 1",
}


def solute_in_water(work):
    topology = (SYSTEMS / "water.top").read_text().replace("[ system ]", SOLUTE + "[ system ]")
    (work / "topol.top").write_text(topology.replace("SOL 216", "LIG 1\nSOL 215"))
    shutil.copy(SYSTEMS / "water.gro", work / "start.gro")


class FreeEnergy(BesideGromacs):
    def setUp(self):
        super().setUp()
        solute_in_water(self.work)

    def run_as(self, engine, name, flags=""):
        self.call(MDRUN[engine], f"-s topol.tpr -deffnm {name} {flags}")

    def assert_same_xvg(self, ours, theirs):
        """The legends agree byte for byte."""
        files = [(self.work / f"{name}.xvg").read_text().splitlines() for name in (ours, theirs)]
        self.assertEqual(*([line for line in lines if line.startswith("@")] for lines in files))
        found, expected = (np.loadtxt([line for line in lines if line[0] not in "#@&"]) for lines in files)
        np.testing.assert_allclose(found, expected, rtol=2e-5, atol=TOLERANCE)
        return expected

    def assert_same_run(self, settings):
        self.prepare(settings)
        for engine in MDRUN:
            self.run_as(engine, engine)
        return self.assert_same_xvg("wavemd", "gromacs")

    def split(self, first, second):
        name = f"{first}-{second}"
        for old in self.work.glob(f"{name}*"):
            old.unlink()
        self.run_as(first, name, f"-nsteps {STEPS // 2}")
        self.run_as(second, name, f"-cpi {name}.cpt")
        return name

    def test_each_kind_of_dhdl_file(self):
        one_lambda = {"init-lambda-state": -1, "init-lambda": 0.2, "coul-lambdas": "", "vdw-lambdas": ""}
        for change in (
            BAROSTAT | {"dhdl-print-energy": "potential"},
            {"calc-lambda-neighbors": 1, "dhdl-derivatives": "no", "coulombtype": "reaction-field"},
            {"sc-function": "gapsys", "sc-alpha": 0, "dhdl-print-energy": "total", "integrator": "md-vv"},
            {"delta-lambda": 0.01, "nstdhdl": 1, "nstcalcenergy": 1},
            one_lambda | BAROSTAT,
            one_lambda | {"fep-lambdas": "0.1 0.3"},
            one_lambda | {"delta-lambda": 0.01, "nstdhdl": 1, "nstcalcenergy": 1},
        ):
            with self.subTest(**change):
                self.assert_same_run(WINDOW | change)
                for first, second in (("gromacs", "wavemd"), ("wavemd", "gromacs")):
                    self.assert_same_xvg(self.split(first, second), "gromacs")

    def test_each_walk_visits_the_same_states(self):
        for change in (
            {"lmc-move": "metropolis", "lmc-stats": "wang-landau"},
            {"lmc-move": "barker", "lmc-stats": "wang-landau", "wl-oneovert": "yes"},
            {"lmc-move": "metropolized-gibbs", "lmc-stats": "barker-transition", "lmc-gibbsdelta": 2},
            {"lmc-stats": "metropolis-transition", "lmc-forced-nstart": 1, "init-lambda-state": 0},
            {"lmc-stats": "minvar", "mininum-var-min": 1, "lmc-repeats": 3},
            TEMPERING | {"coul-lambdas": "", "vdw-lambdas": "", "free-energy": "no"},
            TEMPERING | {"lmc-stats": "wang-landau"},
        ):
            with self.subTest(**change):
                close = {"coul-lambdas": "0 0.01 0.02 0.03 0.04", "vdw-lambdas": "0 0 0 0.01 0.02"}
                rows = self.assert_same_run(WINDOW | WALK | close | change)
                self.assertGreater(len(set(rows[:, 1])), 2)
                # GROMACS neither writes nor reads a checkpoint of simulated tempering.
                engines = ["wavemd"] if "simulated-tempering" in change else MDRUN
                for first, second in itertools.product(engines, repeat=2):
                    self.assert_same_xvg(self.split(first, second), "gromacs")

    def test_gmx_energy_reads_the_samples_and_histograms_of_an_edr(self):
        for size in (0, 10):
            with self.subTest(size=size):
                self.prepare(
                    WINDOW | BAROSTAT | {"separate-dhdl-file": "no", "dh-hist-size": size, "dh-hist-spacing": 50}
                )
                for engine in MDRUN:
                    self.run_as(engine, engine)
                for name in ("gromacs", "wavemd", self.split("gromacs", "wavemd"), self.split("wavemd", "gromacs")):
                    self.call(GMX, f"energy -s topol.tpr -f {name}.edr -odh {name}.xvg")
                self.assert_same_xvg("wavemd", "gromacs")
                self.assert_same_xvg("gromacs-wavemd", "wavemd-gromacs")

    def test_a_rerun_gives_the_same_samples(self):
        self.prepare(WINDOW | {"nstxout": 8})
        self.run_as("gromacs", "first")
        for engine in MDRUN:
            self.run_as(engine, engine, "-rerun first.trr")
        self.assert_same_xvg("wavemd", "gromacs")

    def test_an_exchange_costs_the_two_foreign_energies(self):
        canonical = {"tcoupl": "v-rescale", "ld-seed": 1, "nstdhdl": 1, "nstcalcenergy": 1}
        for state in (0, 1):
            self.prepare(WINDOW | canonical | {"init-lambda-state": state, "gen-vel": "yes", "gen-seed": state})
            (self.work / str(state)).mkdir()
            (self.work / "topol.tpr").rename(self.work / str(state) / "topol.tpr")
        self.call(MDRUN["wavemd"], "-multidir 0 1 -replex 16 -reseed 1")
        cost = float(re.search(r"dE_term = +(\S+)", (self.work / "0" / "md.log").read_text())[1])
        # The columns are the time, two derivatives and the states. A swap turns the sign of the sum.
        after = [np.loadtxt(self.work / state / "dhdl.xvg", comments=("#", "@"))[17] for state in "01"]
        self.assertAlmostEqual(abs(cost), abs(after[0][4] + after[1][3]) / (0.00831446 * 300), delta=2e-3)
        self.assertGreater(abs(cost), 0.05)

    def test_the_commands_of_the_manual(self):
        """Windows of 15 ps scatter by 2 kJ/mol. TIP3P's own hydration free energy is about -25 kJ/mol."""
        page = (ROOT / "docs" / "free-energy.md").read_text()
        short = {"nsteps": 7500, "rcoulomb": 0.7, "rvdw": 0.7, "nstdhdl": 25, "nstcalcenergy": 25, "delta-lambda": 0}
        for name, text in re.findall(r"```ini\n; (\S+)\n(.*?)```", page, re.DOTALL):
            for key, value in short.items():
                text = re.sub(rf"^{key} *=.*", f"{key} = {value}", text, flags=re.MULTILINE)
            (self.work / name).write_text(text + "ld-seed = 1\n")
        (self.work / "share").symlink_to(ROOT / "share")
        commands = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
        commands = commands.replace("-replex", "-reprod -reseed 1 -replex")
        environment = os.environ | {"PATH": f"{Path(WAVEMD).parent}{os.pathsep}{os.environ['PATH']}"}
        result = subprocess.run(
            ["bash", "-ec", commands], cwd=self.work, env=environment, text=True, capture_output=True
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        by_mbar = float(re.search(r"MBAR: (\S+) \+-", result.stdout)[1])
        by_bar = float(re.search(r"total .* DG +(\S+)", result.stdout)[1])
        self.assertAlmostEqual(by_mbar, 25, delta=8)
        self.assertAlmostEqual(by_bar, by_mbar, delta=5)
        self.assertTrue((self.work / "overlap.png").stat().st_size)

        # The starting structure's sample must not count.
        for path in self.work.glob("window-*/md.xvg"):
            lines = path.read_text().splitlines()
            first = next(number for number, line in enumerate(lines) if line[0] not in "#@")
            lines[first] = " ".join([lines[first].split()[0], *lines[-1].split()[1:]])
            path.write_text("\n".join([*lines, ""]))
        self.assertIn(self.call([ROOT / "share" / "free-energy" / "windows"], "analyse md"), result.stdout)


if __name__ == "__main__":
    unittest.main()
