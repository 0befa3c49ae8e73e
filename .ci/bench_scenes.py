#!/usr/bin/env python3
"""Write the scenes that checking is timed on. A checker should find nothing in them.

bench_scenes.py FOLDER
"""

import random
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

IMAGE = Path(__file__).resolve().parent.parent / "fixtures/rules/_assets/color.png"
TEXTURES = 100
QUAD = """int[] faceVertexCounts = [4]
int[] faceVertexIndices = [0, 1, 2, 3]
point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
texCoord2f[] primvars:st = [(0, 0), (1, 0), (1, 1), (0, 1)] (
interpolation = "vertex"
)
"""

rng = random.Random(1)


def material(index: int, up: str) -> str:
    at = f"/W/Looks/M{index}"
    return f"""def Material "M{index}" {{
token outputs:surface.connect = <{at}/S.outputs:surface>
def Shader "S" {{
uniform token info:id = "UsdPreviewSurface"
color3f inputs:diffuseColor.connect = <{at}/T.outputs:rgb>
float inputs:roughness = {rng.random():.3f}
token outputs:surface
}}
def Shader "T" {{
uniform token info:id = "UsdUVTexture"
asset inputs:file = @{up}/tex/{index % TEXTURES}.png@
float2 inputs:st.connect = <{at}/R.outputs:result>
token inputs:wrapS = "repeat"
token inputs:wrapT = "repeat"
float3 outputs:rgb
}}
def Shader "R" {{
uniform token info:id = "UsdPrimvarReader_float2"
string inputs:varname = "st"
float2 outputs:result
}}
}}
"""


def looks(indices: Iterable[int], up: str = ".") -> str:
    return 'def Scope "Looks" {\n' + "".join(material(index, up) for index in indices) + "}\n"


def bound(kind: str, name: str, index: int, body: str = "", arcs: str = "") -> str:
    header = f'def {kind} "{name}" (\nprepend apiSchemas = ["MaterialBindingAPI"]\n{arcs})'
    return f"{header} {{\n{body}rel material:binding = </W/Looks/M{index}>\n}}\n"


def write(path: Path, body: str, arcs: str = "") -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    header = '#usda 1.0\n(\ndefaultPrim = "W"\nmetersPerUnit = 1\nupAxis = "Y"\n)\n'
    path.write_text(f'{header}def Xform "W" (\n{arcs}) {{\n{body}}}\n', encoding="utf-8")


def crowd(count: int) -> str:
    """Half inline, a quarter referenced and a quarter instanced, with a material for each ten."""
    materials = count // 10

    def member(index: int) -> str:
        if index % 4 < 2:
            return bound("Mesh", f"P{index}", index % materials, QUAD)
        arcs = "prepend references = @./quad.usda@\n" + ("instanceable = true\n" if index % 4 == 3 else "")
        return bound("Xform", f"P{index}", index % materials, arcs=arcs)

    text = [looks(range(materials))]
    for first in range(0, count, 100):
        text.append(f'def Xform "G{first}" {{\n' + "".join(map(member, range(first, first + 100))) + "}\n")
    return "".join(text)


def dense_mesh(points: int) -> str:
    def tuples(width: int, scale: float) -> str:
        rows = (", ".join(f"{rng.random() * scale:.5f}" for _ in range(width)) for _ in range(points))
        return ", ".join(f"({row})" for row in rows)

    indices = ", ".join(str(rng.randrange(points)) for _ in range(points * 4))
    return (
        f"int[] faceVertexCounts = [{', '.join(['4'] * points)}]\nint[] faceVertexIndices = [{indices}]\n"
        f"point3f[] points = [{tuples(3, 100)}]\n"
        f'texCoord2f[] primvars:st = [{tuples(2, 1)}] (\ninterpolation = "vertex"\n)\n'
    )


def write_scenes(folder: Path) -> None:
    (folder / "tex").mkdir(parents=True, exist_ok=True)
    for number in range(TEXTURES):
        shutil.copyfile(IMAGE, folder / f"tex/{number}.png")
    write(folder / "quad.usda", f'def Mesh "Geo" {{\n{QUAD}}}\n')
    write(folder / "meshes10k.usda", crowd(10_000))
    write(folder / "meshes100k.usda", crowd(100_000))

    for number in range(2000):
        write(folder / f"parts/{number}.usda", looks([number], "..") + bound("Mesh", "Geo", number, QUAD))
    parts = (f'def "P{number}" (\nreferences = @./parts/{number}.usda@\n) {{\n}}\n' for number in range(2000))
    write(folder / "files2000.usda", "".join(parts))

    mesh = dense_mesh(14_000)
    meshes = (bound("Mesh", f"P{number}", number % 10, mesh) for number in range(90))
    write(folder / "geometry.usda", looks(range(10)) + "".join(meshes))

    write(folder / "repo/library.usda", looks(range(50), ".."))
    for asset in range(300):
        meshes = (bound("Mesh", f"P{number}", (asset + number) % 50, QUAD) for number in range(20))
        write(folder / f"repo/asset{asset}.usda", "".join(meshes), "prepend references = @./library.usda@\n")


if __name__ == "__main__":
    write_scenes(Path(sys.argv[1]))
