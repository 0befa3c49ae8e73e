#!/usr/bin/env python3
"""Run each command on a scene and on one ten times its size, along the axes that users grow.

    bench_growth.py USDLOOK [AXIS...]

Fails where ten times the input takes over twenty times the processor time.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

MAX_RATIO = 20
# So much start-up may hide in a small run.
NOISE_SECONDS = 0.03
MAX_SECONDS = 60

IMAGE = Path(__file__).resolve().parent.parent / "fixtures/rules/_assets/color.png"
API = 'prepend apiSchemas = ["MaterialBindingAPI"]'
RENDER = "render s.usda -o out.png --size=64x64"


def each(count: int, text: Callable[[int], str]) -> str:
    return "".join(text(number) for number in range(count))


def write(name: str, body: str, layer: str = "", prim: str = "") -> None:
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    header = f'#usda 1.0\n(\ndefaultPrim = "W"\nmetersPerUnit = 1\nupAxis = "Y"\n{layer}\n)\n'
    Path(name).write_text(f'{header}def Xform "W" (\n{prim}\n) {{\n{body}}}\n', encoding="utf-8")


def material(name: str, inputs: str = "float inputs:roughness = 0.5", nodes: str = "") -> str:
    return (
        f'def Material "{name}" {{\ntoken outputs:surface.connect = <S.outputs:surface>\ndef Shader "S" {{\n'
        f'uniform token info:id = "UsdPreviewSurface"\n{inputs}\ntoken outputs:surface\n}}\n{nodes}}}\n'
    )


def textured(name: str, file: str) -> str:
    texture = (
        f'def Shader "T" {{\nuniform token info:id = "UsdUVTexture"\nasset inputs:file = @{file}@\n'
        "float3 outputs:rgb\n}\n"
    )
    return material(name, "color3f inputs:diffuseColor.connect = <../T.outputs:rgb>", texture)


def cube(name: str, bound: str, api: str = API) -> str:
    return f'def Cube "{name}" ({api}) {{\nrel material:binding = </W/{bound}>\n}}\n'


def variant_set(name: str, choices: int, body: Callable[[int], str]) -> str:
    return f'variantSet "{name}" = {{\n' + each(choices, lambda n: f'"c{n}" {{\n{body(n)}}}\n') + "}\n"


def with_changed_copy() -> None:
    """Writes `t.usda`, in which every roughness of `s.usda` is another."""
    Path("t.usda").write_text(Path("s.usda").read_text("utf-8").replace("= 0.5", "= 0.25"), "utf-8")


def materials(count: int) -> None:
    looks = 'def Scope "L" {\n' + each(count, lambda n: material(f"M{n}")) + "}\n"
    write("s.usda", looks + each(count, lambda n: cube(f"B{n}", f"L/M{n}")))
    with_changed_copy()


def binary_edits(count: int) -> None:
    materials(count)
    subprocess.run([USDLOOK, "cat", "s.usda", "-o", "s.usdc"], check=True, capture_output=True)
    edit = {"command": "SetObjectProperty", "name": "roughness", "value": 0.25}
    Path("edits.jsonl").write_text(each(20, lambda n: json.dumps({**edit, "prim": f"/W/B{n}"}) + "\n"), "utf-8")


def findings(count: int) -> None:
    write("s.usda", material("M") + each(count, lambda n: cube(f"B{n}", "M", api="")))


def files(count: int) -> None:
    for number in range(count):
        write(f"parts/{number}.usda", textured("M", f"./{number}.png") + cube("B", "M"))
        shutil.copy(IMAGE, f"parts/{number}.png")
    write("s.usda", each(count, lambda n: f'def "P{n}" (references = @./parts/{n}.usda@) {{\n}}\n'))


def changed_files(count: int) -> None:
    for number in range(count):
        write(f"{number}.usda", material("M") + cube("B", "M"))
    for words in ("init -q", "add -A", "commit -qm first"):
        subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *words.split()], check=True)
    for number in range(count):
        write(f"{number}.usda", material("M", "float inputs:roughness = 0.25") + cube("B", "M"))
    subprocess.run(["git", "add", "-A"], check=True)


def sublayers(count: int) -> None:
    for number in range(count):
        write(f"layers/{number}.usda", material(f"M{number}") + cube(f"B{number}", f"M{number}"))
    write("s.usda", "", "subLayers = [" + each(count, lambda n: f"@./layers/{n}.usda@, ") + "]")


def choices(count: int) -> None:
    looks = variant_set("look", count, lambda n: material("M", f"float inputs:metallic = {n / count}"))
    write("s.usda", cube("B", "M") + looks, prim='variantSets = "look"\nvariants = {\nstring look = "c0"\n}')
    with_changed_copy()


def prims_with_variants(count: int) -> None:
    def prim(number: int) -> str:
        arcs = f'{API}\nvariantSets = "look"\nvariants = {{\nstring look = "c0"\n}}'
        looks = variant_set("look", 2, lambda n: f"rel material:binding = </W/M{n}>\n")
        return f'def Cube "B{number}" (\n{arcs}\n) {{\n{looks}}}\n'

    write("s.usda", material("M0") + material("M1") + each(count, prim))
    with_changed_copy()


def nodes(count: int) -> None:
    def node(number: int) -> str:
        feed = f"float2 inputs:in.connect = <../N{number + 1}.outputs:result>\n" if number + 1 < count else ""
        kind = 'uniform token info:id = "UsdTransform2d"'
        return f'def Shader "N{number}" {{\n{kind}\n{feed}float inputs:rotation = 0.5\nfloat2 outputs:result\n}}\n'

    shutil.copy(IMAGE, "a.png")
    chain = "float2 inputs:st.connect = <../N0.outputs:result>\nfloat3 outputs:rgb\n}\n" + each(count, node)
    write("s.usda", textured("M", "./a.png").replace("float3 outputs:rgb\n}\n", chain) + cube("B", "M"))
    with_changed_copy()


def samples(count: int) -> None:
    animated = "float inputs:roughness.timeSamples = {\n" + each(count, lambda n: f"{n}: {n / count},\n") + "}"
    write("s.usda", material("M", f"float inputs:metallic = 0.5\n{animated}") + cube("B", "M"))
    with_changed_copy()


def instances(count: int) -> None:
    write("part.usda", material("M") + cube("B", "M"))
    arcs = "instanceable = true\nreferences = @./part.usda@"
    write("s.usda", each(count, lambda n: f'def "P{n}" (\n{arcs}\n) {{\n}}\n'))
    with_changed_copy()


def library_alone(count: int) -> None:
    write("s.usda", each(count, lambda n: material(f"M{n}")))


def library_users(count: int) -> None:
    shutil.copy(IMAGE, "a.png")
    faulty = each(count // 10, lambda n: material(f"Odd{n}", "int inputs:odd = 1"))
    faulty += each(count // 2, lambda n: textured(f"Lost{n}", f"./lost/{n}.png"))
    faulty += each(count // 2, lambda n: textured(f"Tiled{n}", f"./lost/{n}.<UDIM>.png"))
    write("library.usda", each(count, lambda n: textured(f"M{n}", "./a.png")) + faulty)
    for number in range(count):
        looks = variant_set("look", 2, lambda n: f'over "B" {{\ndouble size = {n + 1}\n}}\n')
        arcs = 'variantSets = "look"\nvariants = {\nstring look = "c0"\n}'
        write(f"assets/{number}.usda", cube("B", f"M{number}") + looks, "subLayers = [@../library.usda@]", arcs)


def document_users(count: int) -> None:
    """Half of the assets reference the document's Materials, and half have all of it as a sublayer."""

    def look(number: int) -> str:
        return (
            f'<nodegraph name="G{number}"><image name="map" type="color3">'
            '<input name="file" type="filename" value="a.png" colorspace="srgb_texture"/></image>'
            '<output name="out" type="color3" nodename="map"/></nodegraph>\n'
            f'<UsdPreviewSurface name="S{number}" type="surfaceshader">'
            f'<input name="diffuseColor" type="color3" nodegraph="G{number}" output="out"/></UsdPreviewSurface>\n'
            f'<surfacematerial name="M{number}" type="material">'
            f'<input name="surfaceshader" type="surfaceshader" nodename="S{number}"/></surfacematerial>\n'
        )

    shutil.copy(IMAGE, "a.png")
    Path("library.mtlx").write_text(f'<materialx version="1.39">\n{each(count, look)}</materialx>\n', "utf-8")
    looks = 'def Scope "L" (references = @../library.mtlx@</MaterialX/Materials>) {\n}\n'
    for number in range(0, count, 2):
        write(f"assets/{number}.usda", looks + cube("B", f"L/M{number}"))
        bound = cube("B", f"M{number + 1}").replace("</W/", "</MaterialX/Materials/")
        write(f"assets/{number + 1}.usda", bound, "subLayers = [@../library.mtlx@]")


DIFF = "diff s.usda t.usda"
READS = ["check s.usda", "dump s.usda", "deps s.usda", "pack s.usda -o out.usdz"]
EDITS = [
    "set s.usda /W/B0 roughness=0.2 --dry-run",
    "bind s.usda /W/B0 /W/L/M1 --dry-run",
    "new s.usda /W/L/New --dry-run",
    "move s.usda /W/L /W/Looks --dry-run",
    "copy s.usda /W/L /W/Looks --dry-run",
    "remove s.usda /W/L --dry-run",
]

# For each axis, what writes its files, its smaller size, and the commands.
AXES: list[tuple[Callable[[int], None], int, list[str]]] = [
    (materials, 1000, [*READS, *EDITS, DIFF, RENDER, "inspect s.usda", "cat s.usda -o out.usdc"]),
    (binary_edits, 1000, ["check s.usdc", "cat s.usdc", "run s.usdc edits.jsonl"]),
    (findings, 1000, ["check s.usda", "check s.usda --format=sarif", "check s.usda --fix"]),
    (files, 300, [*READS, RENDER, "check .", "check --profile=arkit s.usda", "check --dependents parts/0.png"]),
    (changed_files, 100, ["check --staged", "diff --git HEAD"]),
    (sublayers, 300, [*READS, RENDER, "check .", "set s.usda /W/B0 roughness=0.2 --dry-run"]),
    (choices, 300, [*READS, DIFF, "move s.usda /W/B /W/C --dry-run"]),
    (prims_with_variants, 300, [*READS, DIFF, "move s.usda /W/M1 /W/Other --dry-run"]),
    (nodes, 300, ["check s.usda", "inspect s.usda /W/B", DIFF, "copy s.usda /W/M /W/Other --dry-run"]),
    (samples, 5000, ["check s.usda", "inspect s.usda /W/B", DIFF, "cat s.usda -o out.usdc"]),
    (instances, 2000, [*READS, DIFF, RENDER]),
    (library_alone, 20, ["gallery s.usda -o out.html --size=64"]),
    (library_users, 300, ["check .", "check . --profile=publish"]),
    (document_users, 100, ["check .", "check . --profile=publish"]),
]


def processor_seconds(command: str) -> float:
    before = os.times()
    try:
        run = subprocess.run([USDLOOK, *command.split()], capture_output=True, timeout=MAX_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        return float("inf")
    # Findings and differences give 1. A refused edit does too, and must not pass for a quick one.
    allowed = (0, 1) if command.startswith(("check", "diff")) else (0,)
    if run.returncode not in allowed:
        sys.exit(f"`{command}` exits {run.returncode}: {run.stderr.decode(errors='replace')}")
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def measure(make: Callable[[int], None], count: int, commands: list[str]) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        make(count)
        seconds = [processor_seconds(command) for command in commands]
        os.chdir("/")
    return seconds


def main() -> int:
    too_slow = 0
    for make, count, commands in AXES:
        if sys.argv[2:] and make.__name__ not in sys.argv[2:]:
            continue
        print(f"{make.__name__}: {count} and {10 * count}")
        pairs = zip(measure(make, count, commands), measure(make, 10 * count, commands), strict=True)
        for command, (small, large) in zip(commands, pairs, strict=True):
            is_linear = large <= MAX_RATIO * max(small, NOISE_SECONDS)
            too_slow += not is_linear
            print(f"  {small:6.2f} s {large:6.2f} s  {command}{'' if is_linear else '  TOO SLOW'}", flush=True)
    return 1 if too_slow else 0


USDLOOK = os.path.abspath(sys.argv[1])

if __name__ == "__main__":
    sys.exit(main())
