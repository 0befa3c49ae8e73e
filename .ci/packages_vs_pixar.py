#!/usr/bin/env python3
"""Hold the binary layers of `usdlook cat -o`, and the packages of `usdlook pack`, to OpenUSD.

    packages_vs_pixar.py USDLOOK FOLDER... [--no-render] [--arkit]

Every layer is written as a binary one, which OpenUSD must read as it reads the original. Every layer that no other uses
is packed from a copy of its folder, and the copy is deleted. The package must then compose to the same values in every
variant, draw no new objection from OpenUSD's validators, hold no path of the copy, and render to the same picture. `pack`
may refuse only a scene in which OpenUSD or `usdlook check` finds a fault; if that is a missing picture or document, the
scene is packed with a stand-in for it.

With --arkit the packages are for Quick Look. They must keep each mesh's points where they were, and pass the rule
`quick-look`.
"""

import argparse
import base64
import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pxr import Ar, Gf, Sdf, Tf, Usd, UsdGeom, UsdUtils, UsdValidation  # type: ignore[import-untyped, import-not-found, unused-ignore]

from layers import READS_MATERIALX, SUFFIXES, find_layers
from pixar_dump import all_prims

SECONDS = 300
MAX_SELECTIONS = 200
# These say only that this build of OpenUSD has no definition of a shader.
UNKNOWN_SHADER = "InRegistry"
GREY_PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGNoaGgAAAMEAYFL09IQAAAAAElFTkSuQmCC"
STAND_INS = {".png": base64.b64decode(GREY_PIXEL), ".mtlx": b'<materialx version="1.39" />'}

# The prim, the set and the choice of each selection, outermost first.
Selections = tuple[tuple[str, str, str], ...]
Values = dict[str, Any]


@dataclass
class Tool:
    binary: str

    def run(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        command = [self.binary, *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=SECONDS, check=False)

    def picture(self, scene: Path, file: Path) -> bytes | None:
        file.unlink(missing_ok=True)
        subject = []
        # Only a bare document is shown by its materials unasked, so one is named wherever nothing else is drawn.
        found = json.loads(self.run("inspect", scene, "--format=json").stdout or "{}")
        if found.get("materials") and not found.get("prims"):
            subject = [f"--material={found['materials'][0]['path']}"]
        elif scene.suffix == ".mtlx":
            return None
        self.run("render", scene, "-o", file, "--size=48x48", *subject)
        return file.read_bytes() if file.exists() else None


@dataclass
class Source:
    """What is known of a scene before it is deleted."""

    name: str
    package: Path
    report: Any
    values: dict[Selections, Values]
    objections: Counter[str]
    picture: bytes | None


def exported(file: Path) -> str | None:
    try:
        layer = Sdf.Layer.OpenAsAnonymous(str(file))
        return str(layer.ExportToString()) if layer else None
    except Tf.ErrorException:
        return None


def conversion_fault(tool: Tool, layer: Path, scratch: Path) -> str | None:
    ours, theirs = scratch / "ours.usdc", scratch / "theirs.usdc"
    converted = tool.run("cat", layer, "-o", ours)
    try:
        Sdf.Layer.OpenAsAnonymous(str(layer)).Export(str(theirs))
    except Tf.ErrorException:
        return "OpenUSD cannot write it as a binary layer, and we do" if converted.returncode == 0 else None
    if converted.returncode != 0:
        return converted.stderr.strip()
    if exported(ours) not in (exported(layer), exported(theirs)):
        return "OpenUSD reads another layer from our binary one"
    versions = [file.read_bytes()[8:11] for file in (ours, theirs)]
    return "our binary layer has a newer version than OpenUSD's" if versions[0] > versions[1] else None


def root_layers(layers: list[Path]) -> list[Path]:
    used = set()
    for file in layers:
        layer = Sdf.Layer.FindOrOpen(str(file))
        used |= {layer.ComputeAbsolutePath(path) for path in layer.GetCompositionAssetDependencies() if path}
    return [file for file in layers if str(file) not in used]


def selected(scene: Path, selections: Selections) -> Any:
    stage = Usd.Stage.Open(str(scene))
    for path, name, choice in selections:
        Sdf.CreatePrimInLayer(stage.GetSessionLayer(), path).variantSelections[name] = choice
    return stage


def affected(stage: Any, selections: Selections) -> list[Any]:
    """The prims at and below the last selection."""
    top = stage.GetPrimAtPath(selections[-1][0]) if selections else None
    if not top:
        return all_prims(stage)
    return list(Usd.PrimRange(top, Usd.TraverseInstanceProxies(Usd.PrimAllPrimsPredicate)))


def all_selections(scene: Path) -> Iterator[Selections]:
    """Each choice of each set once, under the selections that bring the set onto the stage."""
    pending: list[Selections] = [()]
    seen = set()
    for selections in pending:
        yield selections
        stage = selected(scene, selections)
        for prim in (prim for prim in affected(stage, selections) if not prim.IsInstanceProxy()):
            for name in prim.GetVariantSets().GetNames():
                for choice in prim.GetVariantSet(name).GetVariantNames():
                    selection = (str(prim.GetPath()), name, choice)
                    if selection not in seen and len(pending) < MAX_SELECTIONS:
                        seen.add(selection)
                        pending.append((*selections, selection))


def attempt(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except Tf.ErrorException:
        return "an error"


def composed_values(scene: Path, selections: Selections) -> Values:
    stage = selected(scene, selections)
    values: Values = {"/": stage.GetPseudoRoot().GetAllAuthoredMetadata()}
    for prim in affected(stage, selections):
        metadata = prim.GetAllAuthoredMetadata()
        # The values that clips give are compared in their stead.
        metadata.pop("clips", None)
        values[str(prim.GetPath())] = {**metadata, "children": prim.GetAllChildrenNames()}
        # A package holds as text what these name as files, which only the picture can compare.
        is_wesl = any(prim.GetAuthoredPropertiesInNamespace(name) for name in ("info:wesl", "info:wgsl"))
        for attribute in prim.GetAuthoredAttributes():
            if not (is_wesl and attribute.GetName().startswith("info:")):
                metadata = attribute.GetAllAuthoredMetadata()
                # OpenUSD copies the prose of MaterialX's definitions to the outputs of a document's nodes.
                if READS_MATERIALX and attribute.GetName().startswith("outputs:"):
                    metadata.pop("documentation", None)
                times = [Usd.TimeCode.Default(), *attribute.GetTimeSamples()]
                values[str(attribute.GetPath())] = {
                    **metadata,
                    "connections": attempt(attribute.GetConnections),
                    "values": {str(time): attempt(attribute.Get, time) for time in times},
                }
        for relationship in prim.GetAuthoredRelationships():
            targets = attempt(relationship.GetTargets)
            values[str(relationship.GetPath())] = {**relationship.GetAllAuthoredMetadata(), "targets": targets}
    return values


def mesh_corners(stage: Any) -> Values:
    """The first and the last point of each mesh, with Y up."""
    upright = Gf.Matrix4d(1)
    if UsdGeom.GetStageUpAxis(stage) == "Z":
        upright.SetRotate(Gf.Rotation(Gf.Vec3d.XAxis(), -90))
    time = Usd.TimeCode(stage.GetStartTimeCode())
    corners = {}
    prims = iter(stage.Traverse(Usd.TraverseInstanceProxies()))
    for prim in prims:
        if prim.IsA(UsdGeom.PointInstancer):
            prims.PruneChildren()
        elif prim.IsA(UsdGeom.Mesh) and (points := UsdGeom.Mesh(prim).GetPointsAttr().Get(time)):
            to_world = UsdGeom.Mesh(prim).ComputeLocalToWorldTransform(time) * upright
            corners[str(prim.GetPath())] = [to_world.Transform(Gf.Vec3d(points[index])) for index in (0, -1)]
    return corners


def objections(scene: Path) -> Counter[str]:
    context = UsdValidation.ValidationContext(UsdValidation.ValidationRegistry().GetOrLoadAllValidators())
    names = [str(error.GetIdentifier()) for error in context.Validate(Usd.Stage.Open(str(scene)))]
    return Counter(name for name in names if UNKNOWN_SHADER not in name)


def is_same_file(before: Any, after: Any, source: Source) -> bool:
    """Whether an asset path leads to the entry that was made from the file that it led to."""
    if not before.resolvedPath:
        return not after.resolvedPath
    entry = Ar.SplitPackageRelativePathInner(after.resolvedPath)[1] if after.resolvedPath else ""
    for file in source.report["files"]:
        if Path(file["name"]).match(entry.replace("<UDIM>", "????") or "no entry"):
            origin = Path(file["source"]).absolute().resolve()
            if origin.match(before.resolvedPath.replace("[", "[[]").replace("<UDIM>", "????")):
                return True
    # A package that was named as a whole has become its root layer.
    return before.resolvedPath.endswith(".usdz") and Path(entry).suffix in SUFFIXES


def difference(before: Any, after: Any, source: Source) -> str | None:
    if isinstance(before, dict) and isinstance(after, dict):
        if len(before) != len(after):
            return f": has or lacks {sorted(before.keys() ^ after.keys())[:3]}"
        for key, other in zip(sorted(before), sorted(after), strict=True):
            found = difference(key, other, source) or difference(before[key], after[other], source)
            # An identifier is a name, though it has the type of a path.
            if found and key != "identifier":
                return f" {key}{found}"
        return None
    if isinstance(before, Sdf.AssetPathArray) and isinstance(after, Sdf.AssetPathArray):
        return difference(dict(enumerate(before)), dict(enumerate(after)), source)
    if isinstance(before, Sdf.AssetPath) and isinstance(after, Sdf.AssetPath):
        is_same = is_same_file(before, after, source)
    else:
        # Unlike `==`, the text is equal for NaN.
        is_same = before == after or str(before) == str(after)
        may_lose_paths = any(file["paths_removed"] for file in source.report["files"])
        is_same = is_same or (may_lose_paths and isinstance(before, str) and any(slash in before for slash in "/\\"))
    return None if is_same else f": {str(before)[:80]!r} has become {str(after)[:80]!r}"


def is_faulty(tool: Tool, scene: Path, profile: str) -> bool:
    try:
        if UsdUtils.ComputeAllDependencies(str(scene))[2]:
            return True
    except Tf.ErrorException:
        return True
    return tool.run("check", scene, profile).returncode == 1


def add_stand_ins(tool: Tool, scene: Path, copy: Path) -> None:
    """Makes the pictures and documents that a trimmed corpus lacks, so that the rest of the scene is still tried."""
    for needed in json.loads(tool.run("deps", scene, "--format=json").stdout or "{}").get("files", []):
        file = Path(needed["file"]).resolve()
        if needed["status"] == "missing" and file.suffix in STAND_INS and file.is_relative_to(copy):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(STAND_INS[file.suffix])


def package_fault(tool: Tool, source: Source, copy: Path) -> str | None:
    """What is wrong with any package, whomever it is for."""
    with zipfile.ZipFile(source.package) as archive:
        if damaged := archive.testzip():
            return f"the checksum of {damaged} is wrong"
    if str(copy).encode() in source.package.read_bytes():
        return "the package holds the path of its source"
    new = objections(source.package) - source.objections
    if any("allows no such file" in warning for warning in source.report["warnings"]):
        new = Counter({name: count for name, count in new.items() if "FileExtension" not in name})
    # OpenUSD's reader takes `.` for a file that a document with definitions needs, and finds none in a package.
    if any(file["name"].endswith(".mtlx") for file in source.report["files"]):
        new.pop("usdUtilsValidators:MissingReferenceValidator.UnresolvableDependency", None)
    if new:
        return f"OpenUSD objects: {', '.join(new)}"
    needed = json.loads(tool.run("deps", source.package, "--format=json").stdout)["files"]
    outside = [file["file"] for file in needed if file["status"] != "installed" and ".usdz[" not in file["file"]]
    return f"the package needs {outside[0]}" if outside else None


def default_fault(tool: Tool, source: Source) -> str | None:
    for selections, before in source.values.items():
        if found := difference(before, composed_values(source.package, selections), source):
            return f"under {selections}{found}"
    if source.picture and source.picture != tool.picture(source.package, source.package.with_suffix(".png")):
        return "the package renders to another picture"
    return None


def arkit_fault(tool: Tool, source: Source) -> str | None:
    before, after = source.values[()], mesh_corners(selected(source.package, ()))
    # The instances of a PointInstancer become prims.
    after = {path: corners for path, corners in after.items() if path in before or "/Instance_" not in path}
    if before.keys() != after.keys():
        return f"the package has or lacks the mesh {min(before.keys() ^ after.keys())}"
    for path, corners in before.items():
        if not all(Gf.IsClose(a, b, 1e-6 * (1 + a.GetLength())) for a, b in zip(corners, after[path], strict=True)):
            return f"{path} has moved"
    checked = tool.run("check", source.package, "--profile=arkit", "--select=quick-look", "--format=concise")
    return checked.stdout.strip() if checked.returncode != 0 else None


def try_folder(
    tool: Tool, folder: Path, scratch: Path, arguments: argparse.Namespace, counts: Counter[str]
) -> Iterator[str]:
    """Gives what is wrong."""
    copy = scratch / "source"
    shutil.copytree(folder, copy, ignore=shutil.ignore_patterns(".git"), copy_function=shutil.copyfile)
    for inner in [copy, *copy.rglob("*/")]:
        inner.chmod(0o700)
    layers = [layer for layer in find_layers([copy]) if exported(layer)]
    for layer in [] if arguments.arkit else layers:
        if layer.suffix != ".mtlx":
            counts["layers are converted"] += 1
            if fault := conversion_fault(tool, layer, scratch):
                yield f"{folder / layer.relative_to(copy)}: {fault}"

    sources = []
    for number, scene in enumerate(root_layers(layers)):
        name, package = str(folder / scene.relative_to(copy)), scratch / f"{number}.usdz"
        profile = "--profile=arkit" if arguments.arkit else "--profile=default"
        packed = tool.run("pack", scene, "-o", package, "--format=json", profile)
        if packed.returncode != 0:
            counts["faulty scenes are refused"] += 1
            is_stale = tool.run("check", scene, "--strict", "--select=stale-bake").returncode == 1
            if packed.returncode != 1 or not (is_stale or is_faulty(tool, scene, profile)):
                yield f"{name}: exit {packed.returncode}: {packed.stderr.strip()[:400]}"
            add_stand_ins(tool, scene, copy)
            packed = tool.run("pack", scene, "-o", package, "--format=json", profile)
        if packed.returncode != 0:
            continue
        report = json.loads(packed.stdout)
        if arguments.arkit:
            values: dict[Selections, Values] = {(): mesh_corners(selected(scene, ()))}
        elif not READS_MATERIALX and any(file["source"].endswith(".mtlx") for file in report["files"]):
            values = {}
        else:
            values = {each: composed_values(scene, each) for each in all_selections(scene)}
        picture = None if arguments.no_render or arguments.arkit else tool.picture(scene, scratch / "source.png")
        sources.append(Source(name, package, report, values, objections(scene), picture))

    shutil.rmtree(copy)
    for source in sources:
        counts.update({"scenes are packed": 1, "selections": len(source.values), "pictures": bool(source.picture)})
        compare = arkit_fault if arguments.arkit else default_fault
        if fault := package_fault(tool, source, copy) or compare(tool, source):
            yield f"{source.name}: {fault}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("usdlook")
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--no-render", action="store_true")
    parser.add_argument("--arkit", action="store_true")
    arguments = parser.parse_args()
    # OpenUSD prints its warnings on faulty scenes unless something takes them.
    _quiet = UsdUtils.CoalescingDiagnosticDelegate()

    counts: Counter[str] = Counter()
    faults = 0
    for folder in arguments.folders:
        with tempfile.TemporaryDirectory() as scratch:
            for fault in try_folder(Tool(arguments.usdlook), folder, Path(scratch).resolve(), arguments, counts):
                print(fault, flush=True)
                faults += 1
    print(", ".join(f"{count} {what}" for what, count in counts.items()) + f"; {faults} are wrong")
    return 0 if counts["scenes are packed"] and not faults else 1


if __name__ == "__main__":
    sys.exit(main())
