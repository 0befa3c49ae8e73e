"""Random scenes with all that an edit must carry along: variants, references, instances, collections and comments."""

import random
import struct
import zlib
from pathlib import Path

from pxr import Sdf  # type: ignore[import-untyped, import-not-found, unused-ignore]

MAPS = {"diffuseColor": "Oak_BaseColor.png", "roughness": "Oak_ORM.png", "normal": "Oak_Normal_DirectX.png"}
SUPPLIES = "supplies"
LIBRARY = f"{SUPPLIES}/library.usda"
BINDABLE = 'prepend apiSchemas = ["MaterialBindingAPI"]'


def png() -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header, pixel = struct.pack(">IIBBBBB", 1, 1, 8, 2, 0, 0, 0), zlib.compress(b"\0\x80\x80\xff")
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixel) + chunk(b"IEND", b"")


def material(rng: random.Random, path: str) -> str:
    own, beside = rng.choice([("", "../"), (f"{path}/", f"{path}/")])
    roughness = rng.choice(
        ["", "float inputs:roughness = 0.25 # kept", "float inputs:roughness.timeSamples = {1: 0.5}"]
    )
    color = rng.choice(["= (1, 0.5, 0)", f".connect = <{beside}T.outputs:rgb>"])
    return f"""# About {path.rsplit("/", 1)[1]}.
def Material "{path.rsplit("/", 1)[1]}" {{
    token outputs:surface.connect = <{own}S.outputs:surface>
    def Shader "S" {{
        uniform token info:id = "UsdPreviewSurface"
        color3f inputs:diffuseColor{color if color[0] == "." else " " + color}
        {roughness}
        token outputs:surface
    }}
    def Shader "T" {{
        uniform token info:id = "UsdUVTexture"
        float3 outputs:rgb
    }}
}}
"""


def binding(rng: random.Random, materials: list[str]) -> str:
    return f"{rng.choice(['', '', 'prepend '])}rel material:binding = <{rng.choice(materials)}>"


def choice(rng: random.Random, name: str, materials: list[str]) -> str:
    tuned = rng.choice(materials).rsplit("/", 1)[1]
    shader = f'over "S" {{\nfloat inputs:metallic = {rng.randrange(9) / 8}\n}}'
    looks = f'over "Looks" {{\nover "{tuned}" {{\n{shader}\n}}\n}}\n' if rng.random() < 0.7 else ""
    bound = f'over "Geo" {{\nover "G0" {{\n{binding(rng, materials)}\n}}\n}}\n' if rng.random() < 0.7 else ""
    return f'"{name}" {{\n{looks}{bound}}}\n'


def texts(rng: random.Random) -> dict[str, str]:
    """The layers of one scene by their stems, the root first. `EXT` stands for their extension."""
    materials = [f"/W/Looks/M{index}" for index in range(rng.randint(2, 3))]
    gprims = "".join(
        f'def Sphere "G{index}" ({BINDABLE}) {{\n{binding(rng, materials) if index and rng.random() < 0.6 else ""}\n}}\n'
        for index in range(4)
    )
    members = rng.choice(
        [
            "rel collection:c:includes = [</W/Geo/G1>, </W/Geo/G2>]",
            "prepend rel collection:c:includes = [\n</W/Geo/G2>, # listed\n</W/Geo/G3>,\n]",
            'uniform pathExpression collection:c:membershipExpression = "/W/Geo/G1 /W/Geo/G3//"',
        ]
    )
    root = f"""#usda 1.0
(
    defaultPrim = "W"
    subLayers = [@./below.EXT@]
)
def Xform "W" (
    prepend apiSchemas = ["MaterialBindingAPI", "CollectionAPI:c"]
    prepend variantSets = "look"
    variants = {{ string look = "{rng.choice("ab")}" }}
) {{
{members}
rel material:binding:collection:c = [</W.collection:c>, <{rng.choice(materials)}>]
def Scope "Looks" {{
{"".join(material(rng, path) for path in materials)}
def Material "Heir" ({rng.choice(["specializes", "prepend references"])} = <{materials[0]}>) {{
}}
}}
def Scope "Geo" {{
{gprims}}}
def "One" (references = @./asset.EXT@) {{
over "M" {{
over "S" {{
float inputs:ior = 1.25
}}
}}
}}
def "Two" (
    instanceable = true
    references = @./asset.EXT@
) {{
}}
variantSet "look" = {{
{"".join(choice(rng, name, materials) for name in "ab")}}}
}}
"""
    header = '#usda 1.0\n(defaultPrim = "A")\n'
    gprim = f'def Cube "G" ({BINDABLE}) {{\nrel material:binding = </A/M>\n}}\n'
    below = f'over "W" {{\ndef Cone "Low" ({BINDABLE}) {{\n{binding(rng, materials[-1:])}\n}}\n}}\n'
    asset = f'{header}def Xform "A" {{\n{material(rng, "/A/M")}{gprim}}}\n'
    return {"scene": root, "below": f"#usda 1.0\n{below}", "asset": asset}


def write_forms(rng: random.Random, folder: Path) -> list[Path]:
    """One scene as text, as binary layers and as a package, each in a folder of its own."""
    layers, scenes = texts(rng), []
    for form in ("usda", "usdc", "usdz"):
        place, extension = folder / form, "usda" if form == "usda" else "usdc"
        supplies = write_supplies(place)
        for stem, text in layers.items():
            file = place / f"{stem}.usda"
            file.write_text(text.replace("EXT", extension))
            if extension == "usdc":
                Sdf.Layer.OpenAsAnonymous(str(file)).Export(str(file.with_suffix(".usdc")))
                file.unlink()
        if form == "usdz":
            with Sdf.ZipFileWriter.CreateNew(str(place / "scene.usdz")) as writer:
                for name in [f"{stem}.usdc" for stem in layers] + supplies:
                    writer.AddFile(str(place / name), name)
        scenes.append(place / f"scene.{form}")
    return scenes


def write_supplies(folder: Path) -> list[str]:
    """Writes the maps and the library that some edits name, and gives their names."""
    (folder / SUPPLIES).mkdir(parents=True, exist_ok=True)
    for name in MAPS.values():
        (folder / SUPPLIES / name).write_bytes(png())
    (folder / LIBRARY).write_text(f"#usda 1.0\n{material(random.Random(0), '/Brass')}")
    return [LIBRARY, *(f"{SUPPLIES}/{name}" for name in MAPS.values())]
