#!/usr/bin/env python3
"""Hold `usdlook dump` to OpenUSD, with each layer under the paths as the root of a stage.

    stages_vs_pixar.py USDLOOK PATH... [--time T]

Where OpenUSD refuses a file, `usdlook check` must fail it too. OpenUSD never finishes opening about one random stage in
200; there usdlook only has to finish. The first difference in each file is printed.
"""

import argparse
import enum
import json
import math
import multiprocessing
import os
import signal
import subprocess
import sys
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from pxr import Tf  # type: ignore[import-untyped, import-not-found, unused-ignore]

from layers import READS_MATERIALX, find_layers
from pixar_dump import Row, dump, open_stage

OPEN_SECONDS = 4
USDLOOK_SECONDS = 120


class NoDump(enum.Enum):
    REFUSED = enum.auto()
    HUNG_OR_CRASHED = enum.auto()


def send_pixar_dump(pipe: Connection, scene: Path, time: float | None) -> None:
    # OpenUSD prints a warning for each fault of composition, and many of the scenes have some on purpose.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    signal.alarm(OPEN_SECONDS)
    try:
        stage = open_stage(scene)
        signal.alarm(0)
        pipe.send(dump(stage, time))
    except Tf.ErrorException:
        pipe.send(NoDump.REFUSED)


def ask_pixar(scene: Path, time: float | None) -> list[Row] | NoDump:
    """OpenUSD's dump of the scene, from a child process, since only a signal can stop OpenUSD when it hangs."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=send_pixar_dump, args=(sender, scene, time))
    child.start()
    sender.close()
    try:
        answer: list[Row] | NoDump = receiver.recv()
    except EOFError:
        answer = NoDump.HUNG_OR_CRASHED
    child.join()
    # A signal gives a negative code. A positive one is an exception in our own script, which must not excuse the file.
    if child.exitcode is not None and child.exitcode > 0:
        raise RuntimeError(f"pixar_dump.py fails on {scene}")
    return answer


def first_difference(pixar: Any, ours: Any, place: str) -> str | None:
    if isinstance(pixar, dict) and isinstance(ours, dict):
        if pixar.keys() != ours.keys():
            return f"{place}: only one side has {sorted(pixar.keys() ^ ours.keys())}"
        for key in pixar:
            if difference := first_difference(pixar[key], ours[key], f"{place} {key}"):
                return difference
        return None
    if isinstance(pixar, list) and isinstance(ours, list) and len(pixar) == len(ours):
        for pixar_item, our_item in zip(pixar, ours, strict=True):
            if difference := first_difference(pixar_item, our_item, place):
                return difference
        return None
    if isinstance(pixar, float) and isinstance(ours, int | float):
        same = math.isclose(pixar, ours, rel_tol=1e-5, abs_tol=1e-7)
    else:
        same = pixar == ours
    return None if same else f"{place}: OpenUSD {str(pixar)[:200]}, usdlook {str(ours)[:200]}"


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=USDLOOK_SECONDS, check=False)


def needs_other_referee(usdlook: str, scene: Path) -> bool:
    """Whether the stage has specs from a MaterialX document, which this OpenUSD has no plugin for."""
    if READS_MATERIALX:
        return False
    rows = [json.loads(line) for line in run(usdlook, "dump", scene).stdout.split("\n") if line]
    return any(layer.rstrip("]").endswith(".mtlx") for row in rows for layer, _ in row["stack"])


def disagreement(usdlook: str, scene: Path, time: float | None, pixar: list[Row] | NoDump) -> str | None:
    if pixar is NoDump.REFUSED:
        code = run(usdlook, "check", scene).returncode
        return None if code == 1 else f"OpenUSD refuses the file, and `usdlook check` exits {code}"

    dumped = run(usdlook, "dump", scene, *([] if time is None else [f"--time={time}"]))
    if dumped.returncode not in (0, 1):
        return f"`usdlook dump` exits {dumped.returncode}: {dumped.stderr.strip()[-200:]}"
    if pixar is NoDump.HUNG_OR_CRASHED:
        return None

    ours = [json.loads(line) for line in dumped.stdout.split("\n") if line]
    for pixar_row, our_row in zip(pixar, ours, strict=False):
        if difference := first_difference(pixar_row, our_row, pixar_row["path"]):
            return difference
    return None if len(pixar) == len(ours) else f"OpenUSD has {len(pixar)} prims, usdlook {len(ours)}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("usdlook")
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--time", type=float)
    arguments = parser.parse_args()

    agreed = differed = unjudged = 0
    for scene in find_layers(arguments.paths):
        pixar = ask_pixar(scene, arguments.time)
        difference = disagreement(arguments.usdlook, scene, arguments.time, pixar)
        if difference and needs_other_referee(arguments.usdlook, scene):
            print(f"{scene}: this OpenUSD cannot read MaterialX", flush=True)
            unjudged += 1
        elif difference:
            print(f"{scene}: {difference}", flush=True)
            differed += 1
        elif pixar is NoDump.HUNG_OR_CRASHED:
            print(f"{scene}: OpenUSD hangs or crashes", flush=True)
            unjudged += 1
        else:
            agreed += 1
    print(f"{agreed} of {agreed + differed} stages agree with OpenUSD; it gives no verdict on {unjudged} more")
    return 0 if agreed and not differed else 1


if __name__ == "__main__":
    sys.exit(main())
