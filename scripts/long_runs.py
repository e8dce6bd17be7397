"""What the scripts that compare long runs have in common."""

import math
import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

GMX = [os.environ.get("GMX", "gmx"), "-quiet", "-nobackup"]

Settings = dict[str, object]
Estimate = tuple[float, float]  # a value and its standard error


def call(command: list[str], arguments: str, folder: Path, answers: str = "") -> str:
    """Returns the command's output, or ends the script with its messages."""
    result = subprocess.run([*command, *arguments.split()], cwd=folder, input=answers, capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"{' '.join(command)} {arguments} fails in {folder}:\n{result.stderr}")
    return result.stdout


def from_anywhere(command: list[str]) -> list[str]:
    return [str(Path(shutil.which(command[0]) or command[0]).absolute()), *command[1:]]


def read_settings(path: Path) -> Settings:
    lines = [line.partition(";")[0].partition("=") for line in path.read_text().splitlines()]
    return {key.strip(): value.strip() for key, equals, value in lines if equals}


def write_settings(path: Path, settings: Settings) -> None:
    path.write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))


def rows_of(path: Path) -> list[list[float]]:
    return [[float(word) for word in line.split()] for line in path.read_text().splitlines() if line[:1] not in "#@"]


def mean_of(values: Sequence[float]) -> Estimate:
    return statistics.fmean(values), statistics.stdev(map(float, values)) / math.sqrt(len(values))


def errors_apart(a: Estimate, b: Estimate) -> float:
    return (a[0] - b[0]) / math.hypot(a[1], b[1])
