#!/usr/bin/env python3
"""Time `usdlook check` beside `usdchecker`, on the scenes of bench_scenes.py and on their binary twins.

    bench_check.py USDLOOK USDCHECKER [RUNS]

Whole processes, taken in turn, with the medians of wall time and peak memory. `usdchecker` takes one file a run, so on
a folder it is started for each file, on every core.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from pxr import Sdf  # type: ignore[import-untyped, import-not-found, unused-ignore]

from bench_scenes import write_scenes

SCENES = ["meshes10k.{}", "meshes100k.{}", "files2000.{}", "geometry.{}", "repo"]

# A child starts with the peak memory of its parent, so a fresh Python starts each.
METER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


def write_twins(text: Path, binary: Path) -> None:
    """The same layers as OpenUSD writes them in its binary format."""
    shutil.copytree(text / "tex", binary / "tex")
    for file in text.rglob("*.usda"):
        layer = Sdf.Layer.CreateAnonymous(".usda")
        layer.ImportFromString(file.read_text(encoding="utf-8").replace(".usda@", ".usdc@"))
        twin = (binary / file.relative_to(text)).with_suffix(".usdc")
        twin.parent.mkdir(exist_ok=True)
        layer.Export(str(twin))


def measure(command: list[str], given: str = "") -> tuple[float, float]:
    """Seconds and megabytes. The command must pass its scene."""
    run = subprocess.run(
        [sys.executable, "-S", "-c", METER, *command], input=given, capture_output=True, text=True, check=True
    )
    seconds, megabytes = map(float, run.stdout.split())
    return seconds, megabytes


def measure_usdchecker(usdchecker: str, scene: Path) -> tuple[float, float]:
    if scene.is_file():
        return measure([usdchecker, str(scene)])
    return measure(["xargs", "-0", "-n1", f"-P{os.cpu_count()}", usdchecker], "\0".join(map(str, scene.iterdir())))


def main() -> None:
    usdlook, usdchecker = sys.argv[1:3]
    runs = int(sys.argv[3]) if len(sys.argv) > 3 else 5
    with tempfile.TemporaryDirectory() as name:
        folders = {extension: Path(name, extension) for extension in ("usda", "usdc")}
        write_scenes(folders["usda"])
        write_twins(folders["usda"], folders["usdc"])
        for extension, folder in folders.items():
            for scene in (folder / pattern.format(extension) for pattern in SCENES):
                ours = [usdlook, "check", "--strict", str(scene)]
                rows = [(*measure(ours), *measure_usdchecker(usdchecker, scene)) for _ in range(runs)]
                seconds, megabytes, their_seconds, their_megabytes = map(statistics.median, zip(*rows, strict=True))
                print(
                    f"{extension} {scene.stem}: {seconds:.3f} s, {megabytes:.0f} MB; usdchecker {their_seconds:.3f} s, "
                    f"{their_megabytes:.0f} MB; {their_seconds / seconds:.1f} times",
                    flush=True,
                )


if __name__ == "__main__":
    main()
