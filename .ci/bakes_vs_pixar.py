#!/usr/bin/env python3
"""Bake random scenes, as text and as binary layers, with OpenUSD as the judge.

    bakes_vs_pixar.py USDLOOK [SCENES]

The shader's colour is a formula of the UVs, an input, the instance data and the place. Under every variant choice, what
OpenUSD finds on the universal surface of each mesh must be that formula, and the WESL surface must be what it was. The
undo must restore every byte, and the ops must then make the bake again.
"""

import itertools
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from PIL import Image
from pxr import Gf, Sdf, Usd, UsdGeom, UsdShade  # type: ignore[import-untyped, import-not-found, unused-ignore]

SHADER = """import usdlook::instance::instance_data;
import usdlook::lighting::{shade, surface_at};
//!@default weights 0,0,0
//!@default level 0
struct Material { weights: vec3f, level: f32 }
@group(2) @binding(0) var<uniform> material: Material;
@fragment fn main(in: usdlook::vertex::VertexOutput) -> @location(0) vec4f {
    var surface = surface_at(in, true);
    let terms = vec3f(in.uv.y, instance_data(in.instance_index, 0).x, 0.1 * in.world_position.x);
    surface.base_color = 0.5 * (material.weights * terms + material.level);
    return vec4f(shade(surface), 1.0);
}
"""
SIZE = 16
# Where in its quad a mesh is looked at: the centre of a texel.
PROBE = (5.5 / SIZE, 11.5 / SIZE)


def add_quad(stage: Any, path: str, left: float, tile: int) -> Any:
    mesh = UsdGeom.Mesh.Define(stage, path)
    corners = [(0, 0), (1, 0), (1, 1), (0, 1)]
    mesh.CreateFaceVertexCountsAttr([4])
    mesh.CreateFaceVertexIndicesAttr([0, 1, 2, 3])
    mesh.CreatePointsAttr([(left + u, v, 0) for u, v in corners])
    uvs = UsdGeom.PrimvarsAPI(mesh).CreatePrimvar("st", Sdf.ValueTypeNames.TexCoord2fArray, "vertex")
    uvs.Set([(tile + u, v) for u, v in corners])
    return mesh.GetPrim()


def vary(rng: random.Random, owner: Any, name: str, author: Any) -> None:
    """Calls `author` with a value, either once or inside each choice of a new variant set."""
    if rng.random() < 0.6:
        author(rng.choice([0.2, 0.8]))
        return
    choices = owner.GetVariantSets().AddVariantSet(name)
    for choice, value in [("low", 0.2), ("high", 0.8)]:
        choices.AddVariant(choice)
        choices.SetVariantSelection(choice)
        with choices.GetVariantEditContext():
            author(value)


def add_material(rng: random.Random, stage: Any, path: str) -> Any:
    material = UsdShade.Material.Define(stage, path)
    shader = UsdShade.Shader.Define(stage, f"{path}/Surface")
    shader.SetSourceAsset("./look.wesl", "wesl")
    shader.CreateInput("weights", Sdf.ValueTypeNames.Float3).Set(tuple(rng.choice([0, 1]) for _ in range(3)))
    level = shader.CreateInput("level", Sdf.ValueTypeNames.Float)
    vary(
        rng, rng.choice([material.GetPrim(), stage.GetDefaultPrim()]), f"level{material.GetPrim().GetName()}", level.Set
    )
    output = material.CreateSurfaceOutput(rng.choice(["", "wesl"]))
    output.ConnectToSource(shader.CreateOutput("surface", Sdf.ValueTypeNames.Token))
    return material


def write_scene(rng: random.Random, file: Path) -> None:
    stage = Usd.Stage.CreateNew(str(file))
    stage.SetDefaultPrim(UsdGeom.Xform.Define(stage, "/W").GetPrim())
    materials = [add_material(rng, stage, f"/W/Looks/{name}") for name in "AB"]
    stage.CreateClassPrim("/Pair")
    add_quad(stage, "/Pair/Left", 0, 0)
    add_quad(stage, "/Pair/Right", 1, rng.choice([0, 1]))
    for index in range(3):
        if rng.random() < 0.5:
            prim = add_quad(stage, f"/W/P{index}", 0, 0)
        else:
            prim = stage.DefinePrim(f"/W/P{index}", "Xform")
            prim.GetReferences().AddInternalReference("/Pair")
            prim.SetInstanceable(rng.random() < 0.7)
        UsdGeom.Xformable(prim).AddTranslateOp().Set((3 * index, 0, 0))
        binding = UsdShade.MaterialBindingAPI.Apply(prim)
        data = UsdGeom.PrimvarsAPI(prim).CreatePrimvar("instanceData", Sdf.ValueTypeNames.Float4Array)
        if index == 0:
            vary(rng, prim, "look", lambda value, binding=binding: binding.Bind(materials[value > 0.5]))
        else:
            binding.Bind(rng.choice(materials))
        if index == 1:
            vary(rng, prim, "wear", lambda value, data=data: data.Set([(value, 0, 0, 0)]))
        else:
            data.Set([(rng.choice([0.2, 0.8]), 0, 0, 0)])
    # Nothing above a prim can follow its choices, so with `wear` such a bake is refused.
    if rng.random() < 0.4 and not stage.GetPrimAtPath("/W/P1").HasVariantSets():
        UsdShade.MaterialBindingAPI.Apply(stage.GetDefaultPrim()).Bind(materials[0], "strongerThanDescendants")
    stage.Save()


def variant_sets(file: Path) -> list[tuple[str, str]]:
    stage = Usd.Stage.Open(Sdf.Layer.OpenAsAnonymous(str(file)))
    return [(str(prim.GetPath()), name) for prim in stage.Traverse() for name in prim.GetVariantSets().GetNames()]


def own_color(mesh: Any, material: Any) -> list[float]:
    """The formula of the WESL surface at the probe."""
    shader = material.ComputeSurfaceSource("wesl")[0]
    corner = Gf.Vec3d(mesh.GetAttribute("points").Get()[0])
    place = UsdGeom.Xformable(mesh).ComputeLocalToWorldTransform(0).Transform(corner + Gf.Vec3d(*PROBE, 0))
    data = UsdGeom.PrimvarsAPI(mesh).FindPrimvarWithInheritance("instanceData").Get()[0][0]
    weights, level = shader.GetInput("weights").Get(), shader.GetInput("level").Get()
    return [0.5 * (weight * term + level) for weight, term in zip(weights, [PROBE[1], data, 0.1 * place[0]])]


def baked_color(mesh: Any, material: Any) -> list[float]:
    """What another tool would draw at the probe."""
    surface = material.ComputeSurfaceSource()[0]
    assert surface.GetShaderId() == "UsdPreviewSurface", f"{mesh.GetPath()} has no baked surface"
    source = surface.GetInput("diffuseColor").GetValueProducingAttributes()[0]
    if source.GetPrim() == surface.GetPrim():
        return list(source.Get())
    tile = 1001 + int(mesh.GetAttribute("primvars:st").Get()[0][0])
    name = UsdShade.Shader(source.GetPrim()).GetInput("file").Get().path.replace("<UDIM>", str(tile))
    image = Image.open(Path(mesh.GetStage().GetRootLayer().realPath).parent / name).convert("RGB")
    texel: Any = image.getpixel((int(PROBE[0] * SIZE), int((1 - PROBE[1]) * SIZE)))
    return [((level / 255 + 0.055) / 1.055) ** 2.4 for level in texel]


def colors(file: Path, sets: list[tuple[str, str]], color_of: Any) -> dict[str, list[float]]:
    """Of each mesh, under each combination of choices."""
    stage = Usd.Stage.Open(str(file))
    stage.Reload()
    stage.SetEditTarget(stage.GetSessionLayer())
    found = {}
    for choices in itertools.product(["low", "high"], repeat=len(sets)):
        for (path, name), choice in zip(sets, choices):
            stage.GetPrimAtPath(path).GetVariantSet(name).SetVariantSelection(choice)
        assert not stage.GetCompositionErrors()
        for prim in stage.Traverse(Usd.TraverseInstanceProxies()):
            if prim.IsA(UsdGeom.Mesh):
                material = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial()[0]
                found[f"{prim.GetPath()} under {choices}"] = color_of(prim, material)
    return found


def contents(folder: Path) -> dict[Path, bytes]:
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def judge(usdlook: str, file: Path) -> str:
    """Gives what the bake printed."""

    def run(*words: str, given: str | None = None) -> str:
        done = subprocess.run([usdlook, *words], input=given, capture_output=True, text=True, check=False)
        assert done.returncode == 0, f"`{words[0]}` exits {done.returncode}: {done.stdout[:400]}{done.stderr}"
        return done.stdout

    sets, before = variant_sets(file), contents(file.parent)
    wanted = colors(file, sets, own_color)
    printed = run("bake", str(file), f"--size={SIZE}", "--format=json")
    assert colors(file, sets, own_color) == wanted, "the WESL surfaces have changed"
    for mesh, found in colors(file, sets, baked_color).items():
        assert all(abs(a - b) < 0.01 for a, b in zip(found, wanted[mesh])), f"{mesh} is {found}, not {wanted[mesh]}"
    run("check", "--strict", "--select=materials", str(file))
    after = contents(file.parent)
    run("apply", str(file), "-", "--undo", given=printed)
    assert contents(file.parent) == before, "the undo does not restore the files"
    run("apply", str(file), "-", given=printed)
    assert contents(file.parent) == after, "the ops do not make the bake again"
    return printed


def main() -> int:
    usdlook, count = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 12
    failures, printed = 0, {"usda": "", "usdc": ""}
    for seed in range(count):
        extension = list(printed)[seed % 2]
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, f"scene.{extension}")
            Path(folder, "look.wesl").write_text(SHADER)
            write_scene(random.Random(seed), file)
            try:
                printed[extension] += judge(usdlook, file)
            except AssertionError as error:
                print(f"seed {seed}: {error}")
                failures += 1
    for extension, op in itertools.product(printed, ["AddSpecializes", "CreateImage", "RemoveImage", "instanceable"]):
        if op not in printed[extension]:
            print(f"no bake of a .{extension} had {op}")
            failures += 1
    print(f"{count} bakes, {failures} failures")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
