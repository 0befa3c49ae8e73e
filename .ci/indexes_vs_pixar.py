#!/usr/bin/env python3
"""Hold each prim stack of `usdlook dump` to the index that OpenUSD composes for that very path.

indexes_vs_pixar.py USDLOOK FILE...

Inside an instance a stage shows the index of another instance, so this is the referee where the two differ.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pxr import Pcp, Sdf  # type: ignore[import-untyped, import-not-found, unused-ignore]


def stack(node: Any) -> Iterator[list[str]]:
    if node.CanContributeSpecs():
        layers = (layer for layer in node.layerStack.layers if layer.GetPrimAtPath(node.path))
        yield from ([Path(layer.identifier).name, str(node.path)] for layer in layers)
    for child in node.children:
        yield from stack(child)


def first_difference(usdlook: str, file: str) -> str | None:
    dump = subprocess.run([usdlook, "dump", file], capture_output=True, text=True, check=False).stdout
    rows = [json.loads(line) for line in dump.splitlines()]
    root, session = Sdf.Layer.FindOrOpen(file), Sdf.Layer.CreateAnonymous()
    cache = Pcp.Cache(Pcp.LayerStackIdentifier(root, session), "usd", True)
    cache.RequestPayloads([Sdf.Path(row["path"]) for row in rows], [])
    for row in rows:
        index, _ = cache.ComputePrimIndex(Sdf.Path(row["path"]))
        if list(stack(index.rootNode)) != row["stack"]:
            return str(row["path"])
    return None if rows else "/"


def main() -> int:
    usdlook, *files = sys.argv[1:]
    differing = [f"{file}: {path}" for file in files if (path := first_difference(usdlook, file))]
    print(*differing, f"{len(files) - len(differing)} of {len(files)} files agree with OpenUSD's indexes", sep="\n")
    return 1 if differing or not files else 0


if __name__ == "__main__":
    sys.exit(main())
