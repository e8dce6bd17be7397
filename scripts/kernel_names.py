"""Readable names for the symbols of compiled kernels."""

import re
import subprocess
from pathlib import Path

PAIR_TABLE = Path(__file__).resolve().parent.parent / "src/md/forces/pairs/pair_variants.hpp"


def name_of(symbol: str) -> str:
    """A pair kernel's own name, and otherwise that of the kernel's body."""
    plain = subprocess.run(["c++filt", symbol], check=True, stdout=subprocess.PIPE, text=True).stdout
    body = re.search(
        r"entry(OfParts)?<(.*), \d+, \d+>", re.sub(r"\(anonymous namespace\)::|\w+::|\(\w+(::\w+)*\)", "", plain)
    )
    if not body:
        return symbol
    name = body[2].replace("Body", "")
    if variant := re.fullmatch(r"AddPairForces<(\d+)>", name):
        name = re.findall(r'"(pairs\.[^"]+)"', PAIR_TABLE.read_text())[int(variant[1])]
    return name + (" with parts" if body[1] else "")
