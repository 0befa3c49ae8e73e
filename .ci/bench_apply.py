#!/usr/bin/env python3
"""Time a thousand edits through `usdlook apply` beside one `usdlook check`. Fails at three times as long.

    bench_apply.py USDLOOK SCENE

SCENE has at least a thousand materials `/W/Looks/M<n>`, each with a UsdPreviewSurface `S`. It is left as it was.
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

EDITS = 1000
RUNS = 7


def seconds(command: list[str], given: bytes = b"") -> float:
    start = time.perf_counter()
    subprocess.run(command, input=given, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def main() -> int:
    usdlook, scene = sys.argv[1], Path(sys.argv[2])
    original, copy = scene.read_bytes(), scene.with_name("bench-apply.usda")
    # Half replace a value, and half add an input.
    paths = [f"/W/Looks/M{index}/S.inputs:{'metallic' if index % 2 else 'roughness'}" for index in range(EDITS)]
    ops = [{"op": "SetAttribute", "layer": copy.name, "path": path, "type": "float", "value": 0.0625} for path in paths]
    checks, applies = [], []
    try:
        for _ in range(RUNS):
            copy.write_bytes(original)
            checks.append(seconds([usdlook, "check", str(copy)]))
            applies.append(seconds([usdlook, "apply", str(copy), "-"], json.dumps(ops).encode()))
            assert copy.read_bytes().count(b" = 0.0625\n") == EDITS
    finally:
        copy.unlink()
    check, apply = statistics.median(checks), statistics.median(applies)
    print(f"check {check:.3f} s, apply of {EDITS} ops {apply:.3f} s: {apply / check:.2f} times as long")
    return 0 if apply < 3 * check else 1


if __name__ == "__main__":
    sys.exit(main())
