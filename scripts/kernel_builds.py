"""Second builds of the kernel sources, for scripts/kernel-coverage and scripts/mutate-kernels.

Clang compiles a source once more, and the object is linked in beside those of a finished build. There it takes the
place of its kernels' fast builds, while the ordinary objects stay as the safe builds and serve the reference back end.
"""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ROOT / "src"
CLANG = "clang++-19"
ENLIST = "_ZN6wavemd3gpu6detail6enlistERNS0_6KernelE"
ENLIST_MUTANT = "_ZN6wavemd3gpu6detail12enlistMutantERNS0_6KernelE"
HOST_ONLY = (
    "*/gpu/host/*",
    "*_twin.hpp",
    "*/cpu_*.hpp",
    "*/gpu/kernel_table.hpp",
)  # the emulator, CPU twins and registration

Lines = dict[tuple[Path, int], int]  # how often each line of code ran, by its file under src/ and its number


def output_of(*command: str | Path, folder: Path = ROOT, environment: dict[str, str] | None = None) -> str:
    words = [str(word) for word in command]
    env = os.environ | (environment or {})
    return subprocess.run(words, cwd=folder, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


class Build:
    """A build folder made by Ninja, with wavemd built."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        if not (self.folder / "wavemd").exists():
            sys.exit(f"{folder} has no wavemd. Run: scripts/build {folder} wavemd")
        entries = json.loads((self.folder / "compile_commands.json").read_text())
        commands = {Path(entry["file"]): entry["command"] for entry in entries}
        self.kernel_sources = sorted(path for path in SOURCES.rglob("*.kernel.cpp") if path in commands)
        words = shlex.split(commands[self.kernel_sources[0]])
        self.flags = [word for word in words if word.startswith(("-D", "-I", "-std="))] + ["-fPIE", "-w"]

    def compile(self, source: Path, to: Path, *flags: str | Path) -> Path:
        environment = {"CCACHE_BASEDIR": str(ROOT)}
        output_of("ccache", CLANG, *flags, *self.flags, "-c", source, "-o", to, environment=environment)
        return to

    def compile_with_counters(self, source: Path) -> Path:
        """The counters lie in a mapped file, since verify ends its child process by a signal."""
        folder = self.folder / "kernel-coverage"
        folder.mkdir(exist_ok=True)
        counted = folder / "counted.list"
        counted.write_text(
            "".join(f"source:{pattern}=skip\n" for pattern in (*HOST_ONLY, "/usr/*")) + "default:allow\n"
        )
        flags = "-O1 -fprofile-instr-generate -fcoverage-mapping -mllvm -runtime-counter-relocation"
        flags += " -mllvm -limited-coverage-experimental"  # leaves out the functions that no kernel calls
        name = "-".join(source.relative_to(SOURCES).with_suffix(".o").parts)
        return self.compile(source, folder / name, *flags.split(), f"-fprofile-list={counted}")

    def link(self, objects: list[Path], program: Path, *flags: str) -> Path:
        added = shlex.join([*(str(set_apart(path)) for path in objects), *flags, "-o", str(program)])
        command = output_of("ninja", "-t", "commands", "-s", "wavemd", folder=self.folder)
        output_of("sh", "-c", command.replace(" -o wavemd ", f" {added} "), folder=self.folder)
        return program


def set_apart(path: Path) -> Path:
    """A copy of an object whose inline functions the linker cannot merge with those of the ordinary build."""
    defined = {line.split()[-1] for line in output_of("nm", "--defined-only", path).splitlines()}
    renamed = [f"{name} {name}.mutant" for name in defined if name.startswith("_Z") and "6wavemd" in name]
    names, copy = path.with_suffix(".names"), path.with_suffix(".apart.o")
    names.write_text("\n".join([*renamed, f"{ENLIST} {ENLIST_MUTANT}", ""]))
    output_of("objcopy", f"--redefine-syms={names}", path, copy)
    return copy


def verify(program: Path, scratch: Path, *flags: str, environment: dict[str, str] | None = None) -> dict[str, Any]:
    """The JSON report of a run, which stores no verdict outside `scratch`."""
    report = scratch / "report.json"
    report.unlink(missing_ok=True)
    env = os.environ | {"WAVEMD_VERDICTS": str(scratch)} | (environment or {})
    result = subprocess.run([program, "verify", "-json", report, *flags], env=env, capture_output=True, text=True)
    if not report.exists():
        sys.exit(f"wavemd verify {' '.join(flags)} made no report: {result.stderr}")
    return dict(json.loads(report.read_text()))


def lines_of(binary: Path, profile: Path) -> Lines:
    """The lines of kernel source in a program or object with counters, without blank lines, comments and braces."""
    lines: Lines = {}
    command = ["llvm-cov-19", "export", "-format=lcov", "-skip-branches", "-skip-functions", "-num-threads=1"]
    for record in output_of(*command, f"-instr-profile={profile}", str(binary)).split("end_of_record")[:-1]:
        head, *entries = record.split()
        path = Path(head.removeprefix("SF:")).resolve()
        if not path.is_relative_to(SOURCES):
            continue
        text = path.read_text().splitlines()
        for number, count in (map(int, entry[3:].split(",")) for entry in entries if entry.startswith("DA:")):
            if text[number - 1].partition("//")[0].strip(" {}();") not in (
                "",
                "else",
                "WAVEMD_UNROLL",
                "WAVEMD_NO_UNROLL",
            ):
                lines[path.relative_to(SOURCES), number] = count
    return lines
