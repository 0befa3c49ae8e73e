#!/usr/bin/env python3
"""Write scenes of random splines, samples, array edits, clips, collections and variable expressions.

random_values.py FOLDER [SEED]

The scenes are FOLDER/scenes/*.usda, to be compared with OpenUSD at several times. They stay clear of the differences
that docs/compatibility.md lists.
"""

import random
import sys
from collections import defaultdict
from pathlib import Path

CASES = 150
Layers = defaultdict[str, list[str]]


def prim(name: str, body: str, metadata: str = "", type_name: str = "") -> str:
    return f'def {type_name} "{name}" ({metadata}) {{\n{body}\n}}'


def offset(dice: random.Random) -> str:
    return f"(offset = {dice.choice([0, 1, -3])}; scale = {dice.choice([1, 2, 0.5])})"


def times(dice: random.Random) -> list[int]:
    return sorted(dice.sample(range(0, 10, 2), dice.randint(1, 3)))


def splines(dice: random.Random, name: str, layers: Layers) -> None:
    def tangent() -> str:
        return f"({dice.choice([0, 0.5, 1])}, {dice.choice([0, 1, -2])}{dice.choice(['', ', autoEase'])})"

    def knot(time: int) -> str:
        value = " & ".join(str(dice.randint(-9, 9)) for _ in range(dice.choice([1, 1, 2])))
        segment = dice.choice(["none", "held", "linear", f"curve {tangent()}", f"curve {tangent()}"])
        return f"{time}: {value}; pre {tangent()}; post {segment}"

    modes = ["none", "held", "linear", "sloped(2)", "loop repeat", "loop reset", "loop oscillate", "loop repeat(4)"]
    items = [dice.choice(["bezier", "hermite"]), f"pre: {dice.choice(modes)}", f"post: {dice.choice(modes)}"]
    curve = ", ".join(items + [knot(time) for time in times(dice)])
    layers["splines"].append(prim(name, f"{dice.choice(['double', 'float', 'timecode'])} x.spline = {{{curve}}}"))
    layers["scenes/splines"].append(prim(name, "", f"references = @../splines.usda@</{name}> {offset(dice)}"))


def samples(dice: random.Random, name: str, layers: Layers) -> None:
    ty, width = dice.choice([("half", 1), ("half3", 3), ("quath", 4), ("quatd", 4), ("int", 1), ("timecode", 1)])

    def element() -> str:
        numbers = ", ".join(str(dice.randint(-3, 3) / (4 if width == 4 else 1)) for _ in range(width))
        return numbers if width == 1 else f"({numbers})"

    def array() -> str:
        return "[" + ", ".join(element() for _ in range(dice.choice([1, 2, 2, 2]))) + "]"

    def edit() -> str:
        index = f"[{dice.randint(-3, 3)}]"
        ops = [f"write {element()} to {index}", f"insert [0] at {index}", f"append {element()}", f"erase {index}"]
        return "edit [" + "; ".join(dice.sample([*ops, f"resize 2 fill {element()}", "maxsize 2"], 2)) + "]"

    def sampled(values: list[str]) -> str:
        return ", ".join(f"{time}: {value}" for time, value in zip([-99, *times(dice), 99], values, strict=False))

    weak = f"{ty}[] x = {array()}\n{ty}[] x.timeSamples = {{{sampled([array() for _ in range(5)])}}}"
    strong = sampled([dice.choice([edit, edit, array])() for _ in range(5)])
    layers["samples"].append(prim(name, weak))
    body = dice.choice(["", f"{ty}[] x = {edit()}", f"{ty}[] x.timeSamples = {{{strong}}}"])
    layers["scenes/samples"].append(prim(name, body, f"references = @../samples.usda@</{name}> {offset(dice)}"))


def clips(dice: random.Random, name: str, layers: Layers) -> None:
    for clip in range(2):
        values = ", ".join(f"{time}: {dice.randint(0, 99)}" for time in times(dice))
        curve = f"0: {dice.randint(0, 99)}; post linear, 8: 0"
        bodies = [f"double x.timeSamples = {{{values}}}"] * 3 + ["", f"double x.spline = {{{curve}}}"]
        layers[f"clip.{clip}"].append(prim(name, dice.choice(bodies)))
    layers["manifest"].append(prim(name, dice.choice(["double x", "double x = 555", "double x.spline = {}"])))
    mapping = sorted([(time, dice.randint(0, 8)) for time in [*times(dice), 4]], key=lambda pair: pair[0])
    explicit = [
        "asset[] assetPaths = [@./clip.0.usda@, @./clip.1.usda@]",
        f"double2[] active = {[(time, dice.randrange(2)) for time in times(dice)]}",
        *dice.choice([[], [f"double2[] times = {mapping}"]]),
    ]
    template = ['string templateAssetPath = "./clip.#.usda"']
    template += [f"double template{key} = {value}" for key, value in [("StartTime", 0), ("EndTime", 3), ("Stride", 1)]]
    entries = [f'string primPath = "/{name}"', *dice.choice([explicit, explicit, template])]
    entries += dice.choice([[], ["asset manifestAssetPath = @./manifest.usda@"]])
    layers["clipped"].append(prim(name, "double x", f"clips = {{dictionary set = {{{'; '.join(entries)}}}}}"))
    layers["scenes/clips"].append(prim(name, "", f"references = @../clipped.usda@</{name}> {offset(dice)}"))


def collections(dice: random.Random, name: str, layers: Layers) -> None:
    def expression(depth: int) -> str:
        if depth and dice.random() < 0.6:
            operator = dice.choice(["+", " & ", "-", " "])
            return f"{dice.choice(['', '~'])}({expression(depth - 1)}{operator}{expression(depth - 1)})"
        start = dice.choice(["", ".//", "//", "*/", "a//", "/Outside/"])
        calls = ["isa:Mesh", "not isa(Gprim, strict=true)", "kind:model or specifier:over", "model:false"]
        pattern = start + dice.choice(["a", "b*", "[!a]", "?"]) + dice.choice(["", "//", f"{{{dice.choice(calls)}}}"])
        return dice.choice([pattern] * 6 + ["%_", "//"])

    def membership() -> str:
        return f'uniform pathExpression collection:c:membershipExpression = "{expression(2)}"'

    leaves = prim("a", "", 'kind = "component"', "Mesh") + "\n" + prim("b1", "", "", "Cube")
    body = [
        membership(),
        f'uniform token collection:c:mode = "{dice.choice(["automatic", "automatic", "expression"])}"',
        dice.choice(["", "", "rel collection:c:includes = <a>\nrel collection:c:excludes = <a/b1>"]),
        "rel material:binding:collection:c = [<.collection:c>, <M>]",
        prim("M", "", "", "Material"),
        prim("a", leaves, 'kind = "group"', "Cube"),
        prim("b", leaves, "", "Mesh"),
    ]
    schemas = 'kind = "group"; apiSchemas = ["CollectionAPI:c", "MaterialBindingAPI"]'
    layers["collections"].append(prim(name, "\n".join(body), schemas))
    stronger = dice.choice(["", membership()])
    layers["scenes/collections"].append(prim(name, stronger, f"references = @../collections.usda@</{name}>"))


def variables(dice: random.Random, name: str, layers: Layers) -> None:
    leaves = {"s": ["'a'", "'b'", "${S}", "'${S}b'"], "b": ["true", "${B}"], "i": ["0", "-1", "2"], "l": ["${L}", "[]"]}
    calls = {
        "s": ["if bss", "if bs", "at li", "at si"],
        "b": ["and bb", "or bb", "not b", "eq ss", "lt ii", "geq ss", "contains ls", "defined s", "matches_regex ss"],
        "i": ["len l", "len s"],
        "l": ["if bll"],
    }

    def term(kind: str, depth: int) -> str:
        if dice.random() < 0.05:
            return dice.choice(["None", "${UNSET}", "1", "[1, 'a']"])
        if depth == 0 or dice.random() < 0.3:
            return dice.choice(leaves[kind])
        function, kinds = dice.choice(calls[kind]).split()
        return f"{function}({', '.join(term(each, depth - 1) for each in kinds)})"

    if not layers["scenes/variables"]:
        layers["scenes/variables"].append('(expressionVariables = {string S = "a"; bool B = 0; string[] L = ["b"]})')
    selection = f'variantSets = "v"; variants = {{string v = "`{term("s", 3)}`"}}'
    layers["scenes/variables"].append(prim(name, 'variantSet "v" = {"a" {}\n"b" {}\n"ab" {}}', selection))


def main() -> None:
    folder = Path(sys.argv[1])
    dice = random.Random(int(sys.argv[2]) if len(sys.argv) > 2 else 0)
    layers: Layers = defaultdict(list)
    for write_case in (splines, samples, clips, collections, variables):
        for case in range(CASES):
            write_case(dice, f"Case{case}", layers)
    (folder / "scenes").mkdir(parents=True, exist_ok=True)
    for name, prims in layers.items():
        (folder / f"{name}.usda").write_text("\n".join(["#usda 1.0", *prims, ""]), encoding="utf-8")


if __name__ == "__main__":
    main()
