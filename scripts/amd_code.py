"""The AMD machine code inside a wavemd program, and runs of it on the simulated card."""

import json
import os
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SCRIPTS = Path(__file__).resolve().parent
BUNDLE = b"__CLANG_OFFLOAD_BUNDLE__"


@dataclass(frozen=True)
class Instruction:
    kernel: str  # its symbol
    address: int  # in its code object
    offset: int  # in the program's file
    size: int
    text: str


@dataclass(frozen=True)
class Run:
    exit_code: int
    output: str
    launches: list[dict[str, Any]]  # the simulator's log

    def reached(self) -> set[tuple[str, int]]:
        return {(launch["kernel"], address) for launch in self.launches for address in launch["first_reached"]}


def output_of(*command: str | Path, given: str = "") -> str:
    return subprocess.run(command, check=True, input=given, stdout=subprocess.PIPE, text=True).stdout


def build(target: str) -> Path:
    """The build folder, once it is up to date."""
    result = subprocess.run([SCRIPTS / "build-amd", target], check=False, stdout=subprocess.PIPE, text=True)
    return Path(result.stdout.strip()) if result.returncode == 0 else sys.exit(result.returncode)


def simulate(folder: Path, target: str, command: list[str | Path]) -> Run:
    with tempfile.NamedTemporaryFile("r") as log:
        settings = {
            "AMD_SIMULATOR_CARD": target,
            "AMD_SIMULATOR_LOG": log.name,
            "LD_LIBRARY_PATH": os.pathsep.join(filter(None, [str(folder / "simulator"), os.getenv("LD_LIBRARY_PATH")])),
        }
        result = subprocess.run(
            command, env=os.environ | settings, check=False, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        return Run(result.returncode, result.stdout, [json.loads(line) for line in log])


def fast_code_objects(program: Path, target: str) -> Iterator[tuple[Path, int]]:
    """Each code object with fast builds, as a file that lasts until the next one, and its offset in the program."""
    data = program.read_bytes()
    for bundle in re.finditer(BUNDLE, data):
        at = bundle.end() + 8
        for _ in range(struct.unpack_from("<Q", data, bundle.end())[0]):
            offset, size, name_size = struct.unpack_from("<3Q", data, at)
            at += 24 + name_size
            code = data[bundle.start() + offset : bundle.start() + offset + size]
            if data[at - name_size : at].endswith(f"-{target}".encode()) and b"fast_build" in code:
                with tempfile.NamedTemporaryFile() as file:
                    Path(file.name).write_bytes(code)
                    yield Path(file.name), bundle.start() + offset


def instructions_in(code: Path, start: int) -> list[Instruction]:
    """Those of its kernels, without the padding between them."""
    text = re.search(r"\.text +PROGBITS +(\w+) (\w+)", output_of("llvm-readelf-22", "--sections", code))
    assert text
    to_offset = start + int(text[2], 16) - int(text[1], 16)
    symbols = re.findall(r"^(\w+) (\w+) \w (\S+)$", output_of("llvm-nm-22", "--print-size", code), re.MULTILINE)
    ends = {name: int(address, 16) + int(size, 16) for address, size, name in symbols}
    instructions = []
    kernel = ""
    for line in output_of("llvm-objdump-22", "--disassemble", code).splitlines():
        if label := re.fullmatch(r"\w+ <(.*)>:", line):
            kernel = label[1]
        elif (found := re.match(r"\t(.*?) *// (\w+):((?: \w{8})+)", line)) and int(found[2], 16) < ends.get(kernel, 0):
            address = int(found[2], 16)
            instructions.append(Instruction(kernel, address, address + to_offset, len(found[3]) // 9 * 4, found[1]))
    return instructions


def source_lines(code: Path, instructions: list[Instruction]) -> list[str]:
    """For each instruction, the innermost line of wavemd that it stems from, and the library function called there."""
    addresses = "".join(f"{instruction.address}\n" for instruction in instructions)
    lines = []
    for answer in output_of("llvm-symbolizer-22", "--output-style=JSON", f"--obj={code}", given=addresses).splitlines():
        frames = json.loads(answer)["Symbol"]
        own = next((i for i, frame in enumerate(frames) if "/src/" in frame["FileName"] and frame["Line"]), None)
        if own is None:
            lines.append("no line")
            continue
        called = f" ({frames[own - 1]['FunctionName']})" if own > 0 else ""
        lines.append(f"{frames[own]['FileName'].rpartition('/src/')[2]}:{frames[own]['Line']}{called}")
    return lines
