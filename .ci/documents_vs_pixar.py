#!/usr/bin/env python3
"""Hold `usdlook cat` of each MaterialX document under the paths to the layer that OpenUSD reads, metadata included.

    documents_vs_pixar.py USDLOOK PATH...

It needs an OpenUSD with MaterialX, which .ci/requirements-materialx.txt installs.
"""

import argparse
import difflib
import subprocess
import sys
from pathlib import Path

from pxr import Sdf, Tf, UsdUtils  # type: ignore[import-untyped, import-not-found, unused-ignore]

from layers import find_layers


def difference(usdlook: str, document: Path) -> str | None:
    try:
        pixar = Sdf.Layer.FindOrOpen(str(document.resolve()))
    except Tf.ErrorException:
        code = subprocess.run([usdlook, "check", document], capture_output=True, check=False).returncode
        return None if code == 1 else f"OpenUSD refuses the file, and `usdlook check` exits {code}"
    printed = subprocess.run([usdlook, "cat", document.resolve()], capture_output=True, encoding="utf-8", check=False)
    if printed.returncode != 0:
        return f"`usdlook cat` exits {printed.returncode}"
    ours = Sdf.Layer.CreateAnonymous(".usda")
    ours.ImportFromString(printed.stdout)
    texts = [layer.ExportToString().splitlines() for layer in (pixar, ours)]
    lines = list(difflib.unified_diff(texts[0], texts[1], "OpenUSD", "usdlook", n=1, lineterm=""))
    return "\n".join(lines[:12]) or None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("usdlook")
    parser.add_argument("paths", nargs="+", type=Path)
    arguments = parser.parse_args()

    quiet = UsdUtils.CoalescingDiagnosticDelegate()
    documents = [layer for layer in find_layers(arguments.paths) if layer.suffix == ".mtlx"]
    agreed = 0
    for document in documents:
        if found := difference(arguments.usdlook, document):
            print(f"{document}: {found}")
        else:
            agreed += 1
    quiet.TakeUncoalescedDiagnostics()
    print(f"{agreed} of {len(documents)} documents are the layers that OpenUSD reads")
    return 0 if documents and agreed == len(documents) else 1


if __name__ == "__main__":
    sys.exit(main())
