"""Finding USD layers on disk, for the scripts in this folder."""

from collections.abc import Iterable
from pathlib import Path

from pxr import Sdf  # type: ignore[import-untyped, import-not-found, unused-ignore]

READS_MATERIALX = bool(Sdf.FileFormat.FindByExtension("mtlx"))
SUFFIXES = {".usd", ".usda", ".usdc", ".usdz"} | ({".mtlx"} if READS_MATERIALX else set())
BINARY_MAGIC = b"PXR-USDC"


def find_layers(paths: Iterable[Path]) -> list[Path]:
    """The layers among the paths and anywhere below them. A path without any is an error, so a typo cannot pass."""
    layers = []
    for path in paths:
        found = [file for file in [path, *sorted(path.rglob("*"))] if file.suffix in SUFFIXES and file.is_file()]
        if not found:
            raise FileNotFoundError(f"no layer at {path}")
        layers += found
    return layers
