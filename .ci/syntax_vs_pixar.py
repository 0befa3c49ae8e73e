#!/usr/bin/env python3
"""Hold the text parser's table of verdicts, and `usdlook cat` of binary layers, to OpenUSD.

    syntax_vs_pixar.py USDLOOK PATH... [--export]

With --export, OpenUSD also saves each text layer under the paths as a binary one for `usdlook cat` to read.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from pxr import Sdf, Tf, UsdUtils  # type: ignore[import-untyped, import-not-found, unused-ignore]

from layers import BINARY_MAGIC, find_layers

VERDICTS = Path(__file__).parent / "../crates/usda/tests/data/verdicts.txt"
PLACES = {
    "file": ("", ""),
    "top": ("#usda 1.0\n", ""),
    "layer": ("#usda 1.0\n(\n", "\n)\n"),
    "prim": ('#usda 1.0\ndef "A" (\n', "\n) {\n}\n"),
    "body": ('#usda 1.0\ndef "A" {\n', "\n}\n"),
}


def opened(file: Path) -> Any:
    try:
        return Sdf.Layer.OpenAsAnonymous(str(file))
    except Tf.ErrorException:
        return None


def wrong_verdicts(scratch: Path) -> list[str]:
    wrong = []
    lines = [line for line in VERDICTS.read_text(encoding="utf-8").split("\n") if line and not line.startswith("#")]
    for line in lines:
        verdict, place, text = line.split(" ", 2)
        scratch.write_bytes(text.translate(str.maketrans("⏎␍␉", "\n\r\t")).join(PLACES[place]).encode())
        if bool(opened(scratch)) != (verdict == "yes"):
            wrong.append(line)
    print(f"{len(lines) - len(wrong)} of {len(lines)} verdicts are OpenUSD's")
    return wrong


def binary_layers(paths: list[Path], export_to: Path | None) -> list[Path]:
    """The binary layers under the paths and, given a folder for them, binary copies of the other layers."""
    binaries = []
    for index, file in enumerate(find_layers(paths)):
        if file.read_bytes().startswith(BINARY_MAGIC):
            binaries.append(file)
        elif export_to and (layer := opened(file)):
            copy = export_to / f"{index}-{file.parent.name}-{file.stem}.usdc"
            layer.Export(str(copy))
            binaries.append(copy)
    return binaries


def wrong_conversions(usdlook: str, files: list[Path], scratch: Path) -> list[str]:
    wrong = []
    for file in files:
        scratch.write_bytes(subprocess.run([usdlook, "cat", str(file)], capture_output=True, check=False).stdout)
        ours = opened(scratch)
        # The header names the oldest version that can hold the layer, which is no part of its content.
        if not ours or ours.ExportToString().split("\n")[1:] != opened(file).ExportToString().split("\n")[1:]:
            wrong.append(str(file))
    print(f"{len(files) - len(wrong)} of {len(files)} binary layers convert to the same layer")
    return wrong if files else ["there is no binary layer"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("usdlook")
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--export", action="store_true")
    arguments = parser.parse_args()

    quiet = UsdUtils.CoalescingDiagnosticDelegate()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder) / "layer.usda"
        binaries = binary_layers(arguments.paths, Path(folder) if arguments.export else None)
        wrong = wrong_verdicts(scratch) + wrong_conversions(arguments.usdlook, binaries, scratch)
    quiet.TakeUncoalescedDiagnostics()
    for line in wrong:
        print(f"differs: {line}")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
