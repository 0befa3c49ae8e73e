#!/usr/bin/env python3
"""Make random edits on a copy of a folder of assets, and on random scenes, with OpenUSD as the judge.

    edits_vs_pixar.py USDLOOK FOLDER [EDITS_PER_SCENE [RANDOM_SCENES]]

Each scene with a standard shader is edited as it is, as one binary layer, and as a package: with `set`, and with one of
the commands of `commands_vs_pixar.py`. Each of the random scenes, 24 by default, takes a row of those.
OpenUSD must see what was asked for and no other change, and the undo must restore every byte.
"""

import collections
import contextlib
import json
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from pxr import Sdf, Tf, Usd, UsdShade, UsdUtils  # type: ignore[import-untyped, import-not-found, unused-ignore]

from commands_vs_pixar import Command, Commands, carry_out, open_under
from layers import BINARY_MAGIC, find_layers
from pixar_dump import all_prims
from random_looks import write_forms, write_supplies

INPUTS = {
    "UsdPreviewSurface": {"roughness": 1, "metallic": 1, "opacity": 1, "diffuseColor": 3},
    "UsdUVTexture": {"scale": 4, "fallback": 4},
    "UsdTransform2d": {"rotation": 1, "translation": 2},
}
TIME = 3.0
COMMANDS_PER_SCENE = 5
# Each of these must be carried out at least once in each format, or refusing it always would pass.
COMMAND_NAMES = ["move", "move PATTERN", "copy", "remove", "unbind", "bind", "bind --from", "new", "new --maps"]
COMMAND_NAMES += ["set IMAGE", "connect", "publish", "--create"]


def shaders(scene: Path) -> list[tuple[str, str, bool]]:
    """The path and id of each standard shader, and whether it is inside an instance."""
    try:
        stage = Usd.Stage.Open(str(scene))
    except Tf.ErrorException:
        return []
    found = [(prim, UsdShade.Shader(prim).GetShaderId()) for prim in all_prims(stage) if prim.IsA(UsdShade.Shader)]
    return [(str(prim.GetPath()), node, prim.IsInstanceProxy()) for prim, node in found if node in INPUTS]


def composed(scene: Path) -> dict[str, Any]:
    """All that OpenUSD composes, by path."""
    stage = Usd.Stage.Open(str(scene))
    settings = stage.GetPseudoRoot().GetAllAuthoredMetadata()
    said: dict[str, Any] = {"/": {key: settings[key] for key in settings.keys() - {"documentation", "comment"}}}
    for prim in all_prims(stage):
        said[str(prim.GetPath())] = (prim.GetAllAuthoredMetadata(), prim.GetAllChildrenNames())
        for attribute in prim.GetAuthoredAttributes():
            samples = [(time, attribute.Get(time)) for time in attribute.GetTimeSamples()]
            metadata = attribute.GetAllAuthoredMetadata()
            said[str(attribute.GetPath())] = (attribute.Get(), samples, attribute.GetConnections(), metadata)
        for relationship in prim.GetAuthoredRelationships():
            said[str(relationship.GetPath())] = (relationship.GetTargets(), relationship.GetAllAuthoredMetadata())
    return said


def check_effect(scene: Path, target: str, numbers: list[float], specs: set[str], changed: set[str]) -> None:
    stage = Usd.Stage.Open(str(scene))
    (holder,) = UsdShade.Input(stage.GetAttributeAtPath(target)).GetValueProducingAttributes()
    value = holder.Get(TIME)
    assert (list(value) if len(numbers) > 1 else [value]) == numbers, f"OpenUSD sees {value}"
    for path in changed:
        # An edited spec shows wherever it is composed.
        attribute = stage.GetAttributeAtPath(path)
        assert attribute and specs & {str(spec.path) for spec in attribute.GetPropertyStack()}, f"{path} changed too"


def version(data: bytes) -> bytes:
    start = data.find(BINARY_MAGIC)
    return data[start : start + 11] if start >= 0 else b""


def edit_once(usdlook: str, scene: Path, rng: random.Random) -> tuple[str, str]:
    """The kind of file that was to be edited, and what came of it."""
    prim, node, in_instance = rng.choice(shaders(scene))
    name, width = rng.choice(sorted(INPUTS[node].items()))
    numbers = [rng.randrange(1, 128) / 128 for _ in range(width)]
    overlay = scene.with_name("edit-overlay.usda")
    options = ["--layer", "source"] if in_instance or rng.random() < 0.4 else []
    options = options or rng.choice([[], [], [], ["--overlay", str(overlay)]])
    command = [usdlook, "set", str(scene), prim, f"{name}={','.join(map(str, numbers))}", "--format", "json", *options]

    def attempt(*more: str) -> Any:
        return json.loads(subprocess.run([*command, *more], capture_output=True, check=False).stdout)

    planned = attempt("--dry-run")
    for kind, flag in (("connected", "--disconnect"), ("animated", f"--time={TIME}")):
        if planned.get("error", {}).get("kind") == kind:
            command.append(flag)
            planned = attempt("--dry-run")
    if "error" in planned:
        binary = version(scene.read_bytes()) or planned["error"]["kind"] == "binary"
        return "binary" if binary else "text", f"refused ({planned['error']['kind']}): {planned['error']['message']}"

    files = {(scene.parent / op["layer"].split("[")[0]).resolve() for op in planned["ops"]}
    original = {file: file.read_bytes() if file.exists() else None for file in files}
    before = composed(scene)
    done = attempt()
    result = overlay if "--overlay" in options else scene
    after = composed(result)
    paths = before.keys() | after.keys()
    changed = {p for p in paths if before.get(p) != after.get(p) and repr(before.get(p)) != repr(after.get(p))}
    check_effect(result, f"{prim}.inputs:{name}", numbers, {op["path"] for op in done["ops"] if "path" in op}, changed)
    assert all(version(file.read_bytes()) == version(old or b"") for file, old in original.items()), "another version"
    undo = json.dumps(done["undo"]).encode()
    subprocess.run([usdlook, "apply", str(scene), "-"], input=undo, stdout=subprocess.DEVNULL, check=True)
    assert all((file.read_bytes() if file.exists() else None) == old for file, old in original.items()), "not undone"
    return "binary" if any(version(old or b"") for old in original.values()) else "text", "agreed"


def forms(scene: Path) -> list[Path]:
    """The scene, the same flattened into a binary layer, and that in a package."""
    binary, package = scene.with_name(f"{scene.stem}-flat.usdc"), scene.with_name(f"{scene.stem}-flat.usdz")
    Usd.Stage.Open(str(scene)).Export(str(binary))
    with Sdf.ZipFileWriter.CreateNew(str(package)) as writer:
        writer.AddFile(str(binary), binary.name)
        writer.AddFile(__file__, "other.txt")
        for name in write_supplies(scene.parent):
            writer.AddFile(str(scene.parent / name), name)
    return [scene, binary, package]


def every_op(usdlook: str, folder: Path) -> bool:
    """Whether OpenUSD reads one layer after each kind of op, on each type, in text and in binary."""
    values: dict[str, Any] = {"bool": True, "string": 'a "b"\n', "token": "t", "asset": "./a@b.png"}
    values |= dict.fromkeys(["uchar", "int", "uint", "int64", "uint64", "half", "float", "double"], 7)
    values |= {"half2": [1, 0.5], "int3": [1, -2, 3], "color3f": [0.1, 2, 3], "matrix2d": [[1, 2], [3, 4]]}
    values |= {kind: [1, 2, 3, 4] for kind in ["quath", "quatf", "quatd", "double4"]}
    ops: list[dict[str, Any]] = [{"op": "AddPrim", "path": "/A{v=a}B/C", "type": "Scope"}]
    for kind, value in values.items():
        ops.append({"op": "SetAttribute", "path": f"/A.{kind}_one", "type": kind, "value": value})
        for time, array in ((2, [value] * 20), (1, []), (3, None)):
            ops.append(
                {"op": "SetTimeSample", "path": f"/A.{kind}_all", "type": f"{kind}[]", "time": time, "value": array}
            )
    ops += [
        {"op": "RemoveTimeSample", "path": "/A.int_all", "time": 1},
        {"op": "DeclareAttribute", "path": "/A.kept", "type": "int"},
        {"op": "SetConnection", "path": "/A.kept", "type": "int", "sources": ["/Else/Where.x", "/A.int_one"]},
        {"op": "SetRelationship", "path": "/A.link", "targets": []},
        {"op": "SetVariantSelection", "path": "/A", "set": "v", "choice": "a"},
        {"op": "ApplyApiSchema", "path": "/A", "schema": "MaterialBindingAPI"},
        {"op": "RemoveAttribute", "path": "/A.gone"},
        {"op": "RemoveComments", "path": "/Gone"},
        {"op": "RemovePrim", "path": "/Gone"},
        {"op": "AddVariant", "path": "/A{v=empty}"},
        {"op": "AddReference", "path": "/User", "asset": "", "prim": "/Other"},
        {"op": "AddReference", "path": "/Far", "asset": "./far.usda", "prim": "/There"},
        {"op": "ReplaceTargets", "path": "/User", "targets": [{"from": "/Other", "to": ["/Twin"]}]},
        {"op": "ReplaceTargets", "path": "/A.kept", "targets": [{"from": "/Else/Where.x", "to": ["/X.a", "/X.b"]}]},
        {"op": "CopySpec", "path": "/A{v=a}", "to": "/A{v=b}"},
        {"op": "CopySpec", "path": "/A", "to": "/Twin"},
        {"op": "MoveSpec", "path": "/Twin.float_all", "to": "/Twin{v=b}B.moved"},
        {"op": "MoveSpec", "path": "/Twin{v=a}B", "to": "/Twin{v=a}Deep/Er"},
    ]
    text, binary = folder / "ops.usda", folder / "ops.usdc"
    text.write_text('#usda 1.0\ndef "A" (variantSets = "v") { int kept = 1; int gone; }\ndef "Gone" { int x; }\n')
    Sdf.Layer.OpenAsAnonymous(str(text)).Export(str(binary))
    for file in text, binary:
        named = json.dumps([op | {"layer": file.name} for op in ops]).encode()
        subprocess.run([usdlook, "apply", str(file), "-"], input=named, stdout=subprocess.DEVNULL, check=True)
    from_text, from_binary = (Sdf.Layer.OpenAsAnonymous(str(file)).ExportToString() for file in (text, binary))
    expected = ["quath_one = (1, 2, 3, 4)", "</Twin.int_one>", "</X.b>", "references = </Twin>", "moved.timeSamples"]
    return from_text == from_binary and all(part in from_text for part in expected)


def draw(scene: Path, rng: random.Random) -> Command:
    commands = Commands(open_under(scene, None), rng)
    while True:
        with contextlib.suppress(IndexError):
            return commands.draw()


def judged(usdlook: str, scene: Path, command: Command, keep: bool) -> tuple[str, str]:
    try:
        return command.name, f"{carry_out(usdlook, scene, command, keep)} in {scene.suffix}"
    except AssertionError as error:
        return "FAILED", f"{scene}: {' '.join(command.arguments)}: {error}"


def main() -> int:
    usdlook, folder, edits = sys.argv[1], sys.argv[2], int(sys.argv[3]) if len(sys.argv) > 3 else 2
    random_scenes = int(sys.argv[4]) if len(sys.argv) > 4 else 24
    quiet = UsdUtils.CoalescingDiagnosticDelegate()
    rng, command_rng = random.Random(1), random.Random(2)
    outcomes: collections.Counter[tuple[str, str]] = collections.Counter()
    with tempfile.TemporaryDirectory() as scratch:
        outcomes["ops" if every_op(usdlook, Path(scratch)) else "FAILED", "every kind, in text and binary"] += 1
        for seed in range(random_scenes):
            own = random.Random(seed)
            scenes = write_forms(own, Path(scratch) / f"seed{seed}")
            for _ in range(COMMANDS_PER_SCENE):
                command = draw(scenes[0], own)
                results = [judged(usdlook, scene, command, keep=True) for scene in scenes]
                outcomes.update(results)
                if any(kind == "FAILED" for kind, _ in results):
                    break
                if len({outcome.split(" in ")[0] for _, outcome in results}) > 1:
                    outcomes["FAILED", f"seed {seed}: the formats differ: {command.arguments}: {results}"] += 1
                    break
        copy = Path(shutil.copytree(folder, Path(scratch) / "assets", copy_function=shutil.copyfile))
        for path in [copy, *copy.rglob("*")]:
            path.chmod(0o755)
        for scene in [path for path in find_layers([copy]) if shaders(path)]:
            for form in forms(scene) * edits:
                try:
                    outcomes[edit_once(usdlook, form, rng)] += 1
                except AssertionError as error:
                    outcomes["FAILED", f"{form.relative_to(copy)}: {error}"] += 1
                outcomes[judged(usdlook, form, draw(form, command_rng), keep=False)] += 1
    quiet.TakeUncoalescedDiagnostics()
    for (kind, outcome), count in sorted(outcomes.items()):
        print(f"{count:5} {kind}: {outcome}")
    passed = outcomes["text", "agreed"] and outcomes["binary", "agreed"]
    for name in COMMAND_NAMES if random_scenes else []:
        passed = passed and all(outcomes[name, f"agreed in .{form}"] for form in ("usda", "usdc", "usdz"))
    return 0 if passed and all(kind != "FAILED" for kind, _ in outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
