#!/usr/bin/env python3
"""Where `usdlook check` finds nothing at all, `usdlook render` must have nothing to report either.

    check_vs_render.py USDLOOK PATH... [--OPTION=VALUE...]

Each layer under the paths is tried as a scene, and the options go to both commands. `not-drawn` does not count: it is
about what the renderer lacks, not about a fault in the scene.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from layers import find_layers

FINDING = re.compile(r"^(?:error|warning)\[(?!not-drawn\]).*", re.MULTILINE)
SECONDS = 300


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=SECONDS, check=False)


def is_clean(usdlook: str, scene: Path, options: list[str]) -> bool:
    checked = run(usdlook, "check", "--format=json", scene, *options)
    if checked.returncode not in (0, 1):
        raise RuntimeError(f"`usdlook check {scene}` exits {checked.returncode}: {checked.stderr}")
    return not json.loads(checked.stdout)["diagnostics"]


def render_complaint(usdlook: str, scene: Path, options: list[str]) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        rendered = run(usdlook, "render", scene, "-o", Path(folder) / "picture.png", "--size=16x16", *options)
    if finding := FINDING.search(rendered.stdout + rendered.stderr):
        return finding.group()
    if rendered.returncode != 0:
        return f"exit {rendered.returncode}: {rendered.stderr.strip()[-200:]}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("usdlook")
    parser.add_argument("paths", nargs="+", type=Path)
    arguments, options = parser.parse_known_args()

    clean = [scene for scene in find_layers(arguments.paths) if is_clean(arguments.usdlook, scene, options)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        complaints = list(pool.map(lambda scene: render_complaint(arguments.usdlook, scene, options), clean))
    for scene, complaint in zip(clean, complaints, strict=True):
        if complaint:
            print(f"{scene}: {complaint}")
    print(f"{complaints.count(None)} of {len(clean)} clean scenes render without a finding")
    return 0 if clean and not any(complaints) else 1


if __name__ == "__main__":
    sys.exit(main())
