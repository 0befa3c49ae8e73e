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
from typing import Any

from pxr import Sdf, Tf, UsdUtils  # type: ignore[import-untyped, import-not-found, unused-ignore]

from generate_materialx import standard_library
from layers import find_layers

LIBRARY = standard_library()


def without_library_prose(layer: Any) -> Any:
    """OpenUSD copies a standard definition's `doc` to a node's outputs. usdlook has the definitions without prose."""
    copy = Sdf.Layer.CreateAnonymous(".usda")
    copy.TransferContent(layer)
    paths: list[Any] = []
    copy.Traverse("/", paths.append)
    for path in paths:
        if path.name != "info:id":
            continue
        identifier = copy.GetAttributeAtPath(path)
        definition = LIBRARY.getNodeDef(identifier.default)
        for output in definition.getActiveOutputs() if definition else []:
            attribute = identifier.owner.attributes.get(f"outputs:{output.getName()}")
            if attribute and attribute.documentation == output.getDocString():
                attribute.ClearInfo("documentation")
    return copy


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
    texts = [layer.ExportToString().splitlines() for layer in (without_library_prose(pixar), ours)]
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
