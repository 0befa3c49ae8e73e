#!/usr/bin/env python3
"""Plant faults at random for each of OpenUSD's validators, and hold `check --profile publish` against them.

    validators_vs_pixar.py USDLOOK [ROUNDS [SEED]]

Where the validator speaks, one of the rules that docs/ci.md gives for it must speak too, and as gravely. On the valid
twin both tools must be silent. A fault lies in the root layer, in a referenced one or in a variant that is not
selected, as text, as a binary layer or in a package.

Then `--fix` runs on all of it. OpenUSD must still open every scene and be silent where we now are, and a second run
must change nothing.
"""

import argparse
import io
import json
import random
import re
import struct
import subprocess
import sys
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image
from pxr import Sdf, Usd, UsdUtils, UsdValidation  # type: ignore[import-untyped, import-not-found, unused-ignore]

from plants import IMAGE, PART, PLANTS, Draw, Plant, prim

# It takes the warnings that OpenUSD would print for each faulty scene.
WARNINGS = UsdUtils.CoalescingDiagnosticDelegate()
REGISTRY = UsdValidation.ValidationRegistry()
VALIDATORS = UsdValidation.ValidationContext(REGISTRY.GetOrLoadAllValidators())
GUIDE = Path(__file__).resolve().parents[1] / "docs/ci.md"
METADATA = {"defaultPrim": '"Asset"', "metersPerUnit": "1", "upAxis": '"Y"'}
GRAVITY = {"info": 0, "warning": 1, "error": 2}
# A local header without its name, and the start of the extra field that pads it.
ZIP_HEADER_BYTES = 30 + 4

# Writes the files of a case into a folder, and gives its root layer.
Builder = Callable[[Path, Draw], Path]


@dataclass
class Case:
    validator: str
    is_faulty: bool
    root: Path


def layer(prims: str, metadata: dict[str, str] = METADATA) -> str:
    return "#usda 1.0\n(\n" + "".join(f"{key} = {value}\n" for key, value in metadata.items()) + ")\n" + prims


def picture() -> bytes:
    png = io.BytesIO()
    Image.new("RGB", (4, 4), (128, 128, 255)).save(png, "PNG")
    return png.getvalue()


def write_package(file: Path, entries: dict[str, bytes], unaligned: str = "", compressed: str = "") -> None:
    with zipfile.ZipFile(file, "w") as package:
        for name, data in entries.items():
            entry = zipfile.ZipInfo(name)
            assert package.fp
            padding = -(package.fp.tell() + ZIP_HEADER_BYTES + len(name)) % 64 + (8 if name == unaligned else 0)
            entry.extra = struct.pack("<HH", 0x1986, padding) + bytes(padding)
            entry.compress_type = zipfile.ZIP_DEFLATED if name == compressed else zipfile.ZIP_STORED
            package.writestr(entry, data)


def write_scene(folder: Path, draw: Draw, layers: dict[str, str]) -> Path:
    """Writes the layers, whose first is the root, in one of the three formats."""
    form = draw.random.choice(["text", "text", "binary", "package"])
    files = {name: text.encode() for name, text in layers.items()}
    if form != "text":
        for name, text in layers.items():
            parsed = Sdf.Layer.CreateAnonymous(".usda")
            assert parsed.ImportFromString(text) and parsed.Export(str(folder / "binary.usdc"))
            files[name] = (folder / "binary.usdc").read_bytes()
            (folder / "binary.usdc").unlink()
    files |= {IMAGE: picture(), PART: layer(prim("Xform", "Part"), METADATA | {"defaultPrim": '"Part"'}).encode()}
    if form == "package":
        write_package(folder / "scene.usdz", files)
        return folder / "scene.usdz"
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return folder / next(iter(layers))


def of_prims(plant: Plant) -> Builder:
    def build(folder: Path, draw: Draw) -> Path:
        place = draw.random.choice(["root", "reference", "variant"])
        prims = prim("Xform", "Group", plant(draw))
        if place == "variant":
            choices = f'variantSet "state" = {{\n"plain" {{\n}}\n"planted" {{\n{prims}}}\n}}'
            selection = 'prepend variantSets = "state"\nvariants = {\nstring state = "plain"\n}'
            return write_scene(folder, draw, {"scene.usd": layer(prim("Xform", "Asset", choices, metadata=selection))})
        asset = layer(prim("Xform", "Asset", prims))
        if place == "root":
            return write_scene(folder, draw, {"scene.usd": asset})
        user = layer(prim("Xform", "Asset", metadata="references = @./asset.usd@"))
        return write_scene(folder, draw, {"scene.usd": user, "asset.usd": asset})

    return build


def with_metadata(*faults: dict[str, str]) -> Builder:
    """An empty value leaves the field out."""

    def build(folder: Path, draw: Draw) -> Path:
        metadata = METADATA | draw.either(draw.random.choice(faults), {})
        text = layer(prim("Xform", "Asset"), {key: value for key, value in metadata.items() if value})
        return write_scene(folder, draw, {"scene.usd": text})

    return build


def package_layout(folder: Path, draw: Draw) -> Path:
    entries = {"scene.usda": layer(prim("Xform", "Asset")).encode(), "a.png": picture(), "b.png": picture()}
    fault = draw.random.choice([{"unaligned": name} for name in entries] + [{"compressed": "b.png"}])
    write_package(folder / "scene.usdz", entries, **draw.either(fault, {}))
    return folder / "scene.usdz"


def referenced_package_layout(folder: Path, draw: Draw) -> Path:
    package = package_layout(folder, draw)
    (folder / "user.usda").write_text(layer(prim("Xform", "Asset", metadata=f"references = @./{package.name}@")))
    return folder / "user.usda"


def package_file_type(folder: Path, draw: Draw) -> Path:
    extension = draw.one_of(("txt", "wav"), ("tga", "avif"), ("PNG", "png"), ("mtlx", "mp3"), ("tif", "exr"))
    entries = {"scene.usda": layer(prim("Xform", "Asset")).encode(), f"files/extra.{extension}": b"unread"}
    write_package(folder / "scene.usdz", entries)
    return folder / "scene.usdz"


def leaking_package(folder: Path, draw: Draw) -> Path:
    files = {IMAGE: picture(), PART: layer(prim("Xform", "Asset")).encode()}
    for name, data in files.items():
        (folder / name).write_bytes(data)
    start = draw.either(str(folder), ".")
    with_image = prim("Xform", "Asset", f"custom asset sketch = @{start}/{IMAGE}@")
    with_layer = prim("Xform", "Asset", metadata=f"references = @{start}/{PART}@")
    root = layer(draw.random.choice([with_image, with_layer]))
    write_package(folder / "scene.usdz", {"scene.usda": root.encode()} | files)
    return folder / "scene.usdz"


BUILDERS: dict[str, list[Builder]] = {
    validator: list(map(of_prims, plants)) for validator, plants in PLANTS.items()
} | {
    "usdValidation:StageMetadataChecker": [with_metadata({"defaultPrim": ""}, {"defaultPrim": '"Gone"'})],
    "usdGeomValidators:StageMetadataChecker": [with_metadata({"upAxis": ""}, {"metersPerUnit": ""})],
    "usdUtilsValidators:RootPackageValidator": [package_layout],
    "usdUtilsValidators:UsdzPackageValidator": [referenced_package_layout],
    "usdUtilsValidators:FileExtensionValidator": [package_file_type],
    "usdUtilsValidators:PackageEncapsulationValidator": [leaking_package],
}


def rules_by_validator() -> dict[str, set[str]]:
    rows = re.findall(r"^\| `(\w+:\w+)` \|(.*)\|$", GUIDE.read_text(encoding="utf-8"), re.MULTILINE)
    return {validator: set(re.findall(r"`([a-z-]+)`", rules)) for validator, rules in rows}


def write_cases(top: Path, rounds: int, seed: int) -> Iterator[Case]:
    for validator, builders in BUILDERS.items():
        for number, build in enumerate(builders * rounds):
            name = f"{validator.replace(':', '-')}-{number}"
            for is_faulty in (True, False):
                folder = top / f"{name}-{'faulty' if is_faulty else 'valid'}"
                folder.mkdir()
                draw = Draw(random.Random(f"{seed} {name}"), is_faulty, "/Asset/Group")
                yield Case(validator, is_faulty, build(folder, draw))


def pixar_findings(root: Path) -> list[tuple[str, str, str]]:
    """The validator, severity and message of each, with the planted variant selected."""
    stage = Usd.Stage.Open(str(root))
    variants = stage.GetPrimAtPath("/Asset").GetVariantSets()
    if variants.HasVariantSet("state"):
        with Usd.EditContext(stage, stage.GetSessionLayer()):
            variants.SetSelection("state", "planted")
    findings = []
    for error in VALIDATORS.Validate(stage):
        severity = "error" if error.GetType() == UsdValidation.ValidationErrorType.Error else "warning"
        findings.append((error.GetValidator().GetMetadata().name, severity, error.GetMessage()))
    return findings


def check(usdlook: str, top: Path, *flags: str) -> tuple[dict[str, list[Any]], int]:
    """Our findings by the folder of their case, and how many were fixed."""
    command = [usdlook, "check", "--profile=publish", "--format=json", *flags]
    run = subprocess.run(command, cwd=top, capture_output=True, encoding="utf-8", check=False)
    if run.returncode not in (0, 1) or run.stderr:
        raise RuntimeError(f"usdlook exits {run.returncode}: {run.stderr}")
    report = json.loads(run.stdout)
    by_case = defaultdict(list)
    for finding in report["diagnostics"]:
        by_case[finding["file"].split("/")[0]].append(finding)
    return by_case, report["summary"]["fixed"]


def disagreement(case: Case, ours: list[Any], rules: set[str]) -> str | None:
    theirs = pixar_findings(case.root)
    said = [f"{finding['severity']}[{finding['rule']}]: {finding['message']}" for finding in ours]
    if not case.is_faulty:
        return f"the twin is not valid: OpenUSD says {theirs}, we say {said}" if theirs or ours else None
    spoken = [GRAVITY[severity] for validator, severity, _ in theirs if validator == case.validator]
    if not spoken:
        return f"the validator is silent; the others say {theirs}"
    if not any(finding["rule"] in rules and GRAVITY[finding["severity"]] >= max(spoken) for finding in ours):
        return f"OpenUSD says {theirs}, we say {said}"
    return None


def contents(top: Path) -> dict[Path, bytes]:
    return {file: file.read_bytes() for file in top.rglob("*") if file.is_file()}


def faults_of_fixing(usdlook: str, top: Path, cases: list[Case]) -> list[str]:
    before = contents(top)
    left, fixed = check(usdlook, top, "--fix")
    after = contents(top)
    changed = {file.parent for file in before if before[file] != after[file]}
    faults = []
    for case in cases:
        name = case.root.parent.name
        if case.root.parent not in changed:
            continue
        theirs = pixar_findings(case.root)
        if not case.is_faulty or theirs and not left[name]:
            faults.append(f"{name}: after --fix, OpenUSD says {theirs}")
    if check(usdlook, top, "--fix")[1] or contents(top) != after:
        faults.append("a second --fix changes more")
    if not fixed:
        faults.append("--fix fixes nothing")
    print(f"--fix mends {fixed} findings in {len(changed)} scenes")
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("usdlook", type=Path)
    parser.add_argument("rounds", type=int, nargs="?", default=20)
    parser.add_argument("seed", type=int, nargs="?", default=0)
    arguments = parser.parse_args()

    usdlook = str(arguments.usdlook.resolve())
    rules = rules_by_validator()
    registered = {metadata.name for metadata in REGISTRY.GetAllValidatorMetadata()}
    faults = [
        f"{name} lacks a plant or a row in {GUIDE.name}" for name in registered - (BUILDERS.keys() & rules.keys())
    ]
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch).resolve()
        cases = list(write_cases(top, arguments.rounds, arguments.seed))
        ours, _ = check(usdlook, top)
        for case in cases:
            name = case.root.parent.name
            if fault := disagreement(case, ours[name], rules.get(case.validator, set())):
                faults.append(f"{name}: {fault}")
        faults += faults_of_fixing(usdlook, top, cases)
    for fault in faults:
        print(fault)
    print(f"{len(cases) // 2} faults and their twins, for {len(registered)} validators: {len(faults)} disagreements")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
