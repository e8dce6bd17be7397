"""Seeded boxes, settings and splits give the energies and forces of one rank.

    WAVEMD=build/wavemd GMX=gmx python3 tests/interop/test_splits.py

SEEDS=FIRST:END chooses other draws. GROMACS only prepares the inputs.
"""

import math
import random
import struct
import unittest

from beside_gromacs import GMX, SYSTEMS, TOLERANCE, BesideGromacs, read_edr, wavemd_on
from test_combinations import SEEDS, draw

MESHES = [
    {},
    {"pme-order": 3},
    {"pme-order": 6},
    {"pme-order": 8},
    {"fourierspacing": 0.2},
    {"fourier-nx": 34, "fourier-ny": 19, "fourier-nz": 45},
    {"epsilon-surface": 5},
    {"vdwtype": "PME"},
    {"vdwtype": "PME", "lj-pme-comb-rule": "Lorentz-Berthelot"},
    {"energygrps": "Frozen"},
]
WALLS = {"pbc": "xy", "nwall": 2, "wall-atomtype": "OW OW", "wall-density": "30 30", "wall-r-linpot": 0.3}
SLOW_MESH = {"mts": "yes", "init-step": 0, "nstlog": 0} | dict.fromkeys(
    ["nstcalcenergy", "nstenergy", "nstdhdl", "nstpcouple", "nstfout", "nstcomm"], 4
)
SHAPES = [(2, 1, 1), (1, 2, 1), (1, 1, 2), (3, 1, 1), (1, 1, 4), (2, 2, 1), (1, 3, 2), (2, 1, 2)]
BOX_CHANGES = {
    "shear": {"deform": "0 0 0 2.5 1.5 1", "deform-init-flow": "yes"},
    "stretch": {"deform": "1.5 -0.7 0 0 0 0", "deform-init-flow": "yes"},
    "collapse": {"pcoupl": "berendsen", "pcoupltype": "semiisotropic", "compressibility": "0 4.5e-5"}
    | {"ref-p": "1 6000", "tau-p": 0.3, "nstpcouple": 10},
}


class Splits(BesideGromacs):
    def tile(self, system, copies, gap):
        """A gap of vacuum along z makes a slab."""
        self.call([*GMX, "genconf", "-f", SYSTEMS / f"{system}.gro"], "-o start.gro -nbox {} {} {}".format(*copies))
        *lines, box = (self.work / "start.gro").read_text().splitlines()
        lengths = box.split()
        lengths[2] = str(float(lengths[2]) + gap)
        (self.work / "start.gro").write_text("\n".join([*lines, " ".join(lengths), ""]))
        head, title, molecules = (SYSTEMS / f"{system}.top").read_text().partition("[ molecules ]")
        (self.work / "topol.top").write_text(head + title + molecules * math.prod(copies))

    def outcome(self, mdrun, flags=""):
        """The energy file, and the forces, with which a .trr ends."""
        self.call(mdrun, flags)
        values = 3 * self.atom_count()
        forces = struct.unpack(f">{values}f", (self.work / "traj.trr").read_bytes()[-4 * values :])
        return read_edr(self.work / "ener.edr"), forces

    def test_drawn_splits(self):
        for seed in SEEDS:
            system, settings = draw(seed)
            dice = random.Random(f"split {seed}")
            settings |= {"nstfout": 1, "ld-seed": seed, "nstlist": dice.choice([4, 12]), "rlist": 0.85}
            copies = dice.choice([(1, 1, 1), (2, 1, 1), (1, 3, 1), (1, 1, 3), (2, 2, 2)])
            gap = 0 if system == "peptide" else dice.choice([0, 0, 6])
            shape, mesh_ranks = dice.choice(SHAPES), 0
            if settings["coulombtype"] == "PME":
                mesh_ranks = dice.choice([0, 0, 1, 2])
                settings |= dice.choice(MESHES)
                settings |= dice.choice([{}, {}, SLOW_MESH]) if settings["integrator"] == "md" else {}
            if gap and dice.random() < 0.5:
                settings |= WALLS | {"ewald-geometry": "3dc", "pcoupl": "no"}
            threads = dice.choice([1, 1, 2])
            flags = "-dd {} {} {} -npme {} {}".format(*shape, mesh_ranks, dice.choice(["", "", "-reprod"]))
            with self.subTest(seed=seed, system=system, copies=copies, gap=gap, flags=flags, **settings):
                self.tile(system, copies, gap)
                self.prepare(settings)
                expected_energies, expected = self.outcome(wavemd_on(1))
                energies, forces = self.outcome(wavemd_on(math.prod(shape) + mesh_ranks, threads), flags)
                self.assert_same_energies(energies, expected_energies, settings)
                self.assertLess(math.dist(forces, expected), TOLERANCE * math.hypot(*expected))

    def test_regions_follow_a_box_that_changes_its_shape(self):
        """One rank computes the energy of each frame again. A pair that is lost or doubled is worth 1 kJ/mol or so."""
        common = {"nsteps": 1000, "nstxout": 100, "nstenergy": 100, "coulombtype": "PME", "nstlist": 5, "rlist": 0.9}
        common |= {"tcoupl": "v-rescale", "tc-grps": "System", "tau-t": 0.1, "ref-t": 300, "ld-seed": 1}
        for name, settings in BOX_CHANGES.items():
            with self.subTest(name):
                self.tile("water", (2, 2, 1), gap=4 if name == "collapse" else 0)
                self.prepare(common | settings)
                self.call(wavemd_on(4), "-dd 2 1 2 -e split")
                self.call(wavemd_on(1), "-rerun traj.trr -o again -e again")
                split, again = (read_edr(self.work / f"{run}.edr")[1] for run in ("split", "again"))
                for frame, expected in zip(split, again, strict=True):
                    self.assertAlmostEqual(frame.values["Potential"], expected.values["Potential"], delta=0.05)


if __name__ == "__main__":
    unittest.main()
