#!/usr/bin/env python3
"""Write small random stages that mix composition arcs with material bindings.

    random_stages.py FOLDER SEED...

Each seed gets a folder of layers. A layer only points at later layers, and a root prim only at later root prims, so no
arcs form a cycle. `.ci/run` names some seeds for what they produce: a change in the order of the draws voids those.
"""

import random
import sys
from pathlib import Path

LAYERS = [f"l{index}.usda" for index in range(4)]
ROOTS = ["A", "B", "C", "K"]
DEFAULT_PRIM = "A"
CLASS = "K"
CHILDREN = ["Geo", "Part"]
MATERIALS = ["Red", "Blue"]
FINISHES = ["new", "worn"]
MAX_DEPTH = 2


class LayerWriter:
    """Writes the text of one layer. `root` is the name of the root prim that a piece of text lies under."""

    def __init__(self, dice: random.Random, later_layers: list[str]) -> None:
        self.dice = dice
        self.later_layers = later_layers

    def chance(self, probability: float) -> bool:
        return self.dice.random() < probability

    def specifier(self) -> str:
        return self.dice.choice(["def", "def", "over"])

    def fraction(self) -> float:
        return self.dice.randrange(100) / 100

    def arcs(self, root: str) -> list[str]:
        later_roots = ROOTS[ROOTS.index(root) + 1 :]
        targets = [f"</{name}>" for name in [root, *later_roots]]
        if root == DEFAULT_PRIM:
            targets.insert(0, "")

        lines = []
        for arc, probability in (("references", 0.4), ("payload", 0.15)):
            if self.later_layers and self.chance(probability):
                target = self.dice.choice(targets)
                list_op = self.dice.choice(["prepend ", "append ", ""])
                lines.append(f"{list_op}{arc} = @./{self.dice.choice(self.later_layers)}@{target}")
        for arc, probability in (("inherits", 0.25), ("specializes", 0.15)):
            if later_roots and self.chance(probability):
                lines.append(f"prepend {arc} = </{self.dice.choice(later_roots)}>")
        return lines

    def binding(self, root: str) -> list[str]:
        purpose = self.dice.choice(["", "", "", ":preview", ":full"])
        strength = ' (\nbindMaterialAs = "strongerThanDescendants"\n)' if self.chance(0.25) else ""
        material = f"</{root}/{self.dice.choice(MATERIALS)}>"
        if self.chance(0.25):
            return [
                f"rel collection:set:includes = </{root}/{self.dice.choice(CHILDREN)}>",
                f"rel material:binding:collection{purpose}:set = [</{root}.collection:set>, {material}]{strength}",
            ]
        return [f"rel material:binding{purpose} = {material}{strength}"]

    def material(self, root: str, name: str) -> list[str]:
        path = f"/{root}/{name}"
        number = f" = {self.fraction()}"
        roughness = self.dice.choice([number, number, number, " = None", f".connect = <{path}.inputs:gloss>"])
        interface = [f"float inputs:gloss = {self.fraction()}"] if self.chance(0.5) else []
        return [
            f'{self.specifier()} Material "{name}" {{',
            *interface,
            f"token outputs:surface.connect = <{path}/S.outputs:surface>",
            'def Shader "S" {',
            'uniform token info:id = "UsdPreviewSurface"',
            f"float inputs:roughness{roughness}",
            "token outputs:surface",
            "}",
            "}",
        ]

    def body(self, root: str, depth: int) -> list[str]:
        lines = self.binding(root) if self.chance(0.4) else []
        if depth == 0:
            for name in MATERIALS:
                if self.chance(0.6):
                    lines += self.material(root, name)
        if depth < MAX_DEPTH:
            for name in CHILDREN:
                if self.chance(0.55):
                    lines += self.prim(root, name, depth + 1)
        return lines

    def variant_set(self, root: str) -> list[str]:
        lines = ['variantSet "finish" = {']
        for finish in FINISHES:
            arcs = self.arcs(root) if self.chance(0.3) else []
            lines += [f'"{finish}" (', *arcs, ") {", *self.body(root, 0), "}"]
        return [*lines, "}"]

    def prim(self, root: str, name: str, depth: int) -> list[str]:
        schemas = '"MaterialBindingAPI", "CollectionAPI:set"' if depth == 0 else '"MaterialBindingAPI"'
        metadata = [f"prepend apiSchemas = [{schemas}]"]
        if depth == 0 or self.chance(0.25):
            metadata += self.arcs(root)
        if self.chance(0.12):
            metadata.append("instanceable = true")
        if self.chance(0.02):
            metadata.append("active = false")
        if self.chance(0.35):
            metadata += ["variants = {", f'string finish = "{self.dice.choice(FINISHES)}"', "}"]

        body = self.body(root, depth)
        if depth == 0 and self.chance(0.35):
            metadata.append('prepend variantSets = "finish"')
            body += self.variant_set(root)

        specifier = "class" if name == CLASS else self.specifier()
        type_name = "Mesh" if name == "Geo" else "Xform"
        return [f'{specifier} {type_name} "{name}" (', *metadata, ")", "{", *body, "}"]

    def text(self) -> str:
        lines = ["#usda 1.0", "(", f'defaultPrim = "{DEFAULT_PRIM}"']
        if self.later_layers and self.chance(0.35):
            lines.append(f"subLayers = [@./{self.dice.choice(self.later_layers)}@]")
        lines.append(")")
        for root in ROOTS:
            lines += self.prim(root, root, 0)
        return "\n".join(lines) + "\n"


def main() -> None:
    for seed in sys.argv[2:]:
        folder = Path(sys.argv[1]) / f"seed{seed}"
        folder.mkdir(parents=True, exist_ok=True)
        dice = random.Random(int(seed))
        for index, name in enumerate(LAYERS):
            (folder / name).write_text(LayerWriter(dice, LAYERS[index + 1 :]).text(), encoding="utf-8")


if __name__ == "__main__":
    main()
