"""The commands that make, wire and rearrange materials, each with what OpenUSD must see after it under every choice."""

import json
import random
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pxr import Sdf, Tf, Usd, UsdGeom, UsdShade  # type: ignore[import-untyped, import-not-found, unused-ignore]

from random_looks import LIBRARY, MAPS, SUPPLIES

MAX_CHOICES = 6
TIME = 1.0

# A prim, a variant set and a choice.
Choice = tuple[str, str, str]
# For each path, its value and the paths that it points at. What OpenUSD computes has a made-up property.
View = dict[str, tuple[str, list[str]]]


@dataclass
class Command:
    name: str
    arguments: list[str]
    # Is given the views before and after under one choice, and the stage that the latter is of.
    judge: Callable[[View, View, Any], None]
    renames: dict[str, str] = field(default_factory=dict)
    # A choice that the command makes, and the test of the stage under it.
    created: tuple[Choice, Callable[[Any], None]] | None = None
    # A copy has variant sets of its own, in which it is compared under the choice of its original.
    copies: dict[str, str] = field(default_factory=dict)


def open_under(scene: Path, *selected: Choice | None) -> Any:
    stage = Usd.Stage.Open(str(scene))
    stage.Reload()
    for choice in filter(None, selected):
        spec = Sdf.CreatePrimInLayer(stage.GetSessionLayer(), choice[0])
        spec.variantSelections[choice[1]] = choice[2]
    return stage


def prims(stage: Any) -> list[Any]:
    return list(stage.Traverse(Usd.TraverseInstanceProxies()))


def choices(stage: Any) -> list[Choice]:
    found = []
    for prim in stage.Traverse():
        for name in prim.GetVariantSets().GetNames():
            found += [(str(prim.GetPath()), name, choice) for choice in prim.GetVariantSet(name).GetVariantNames()]
    return found[:MAX_CHOICES]


def bound(prim: Any) -> Any:
    return UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial()[0]


def view(stage: Any) -> View:
    seen: View = {}
    for prim in prims(stage):
        seen[str(prim.GetPath())] = (prim.GetTypeName(), [])
        for attribute in prim.GetAuthoredAttributes():
            if attribute.GetTypeName() != Sdf.ValueTypeNames.PathExpression:
                value = attribute.Get(TIME)
                shown = value.path if isinstance(value, Sdf.AssetPath) else repr(value)
                seen[str(attribute.GetPath())] = (shown, [str(path) for path in attribute.GetConnections()])
        for relationship in prim.GetAuthoredRelationships():
            seen[str(relationship.GetPath())] = ("None", [str(path) for path in relationship.GetTargets()])
        if prim.IsA(UsdGeom.Gprim) and (material := bound(prim)):
            seen[f"{prim.GetPath()}.material:computed"] = ("None", [str(material.GetPath())])
    return {path: said for path, said in seen.items() if said != ("None", [])}


def is_below(path: str, top: str) -> bool:
    return path == top or path.startswith((f"{top}/", f"{top}."))


def renamed(path: str, renames: dict[str, str]) -> str:
    return next((new + path[len(old) :] for old, new in renames.items() if is_below(path, old)), path)


def renamed_view(seen: View, renames: dict[str, str]) -> View:
    return {
        renamed(path, renames): (value, [renamed(to, renames) for to in tos]) for path, (value, tos) in seen.items()
    }


def require_same(expected: View, found: View, may_differ: str) -> None:
    """`may_differ` is a regular expression for the paths that are not compared."""
    for path in sorted(expected.keys() | found.keys()):
        if expected.get(path) != found.get(path) and not re.search(may_differ, path):
            raise AssertionError(f"{path} is {found.get(path)}, not {expected.get(path)}")


def holder(prim: Any, name: str) -> Any:
    (attribute,) = UsdShade.Shader(prim).GetInput(name).GetValueProducingAttributes()
    return attribute


def is_in_variant(stage: Any, attribute: str) -> bool:
    """Whether a choice speaks of this very attribute, and not of one in a prim that its own is built from."""
    paths = [spec.path for spec in stage.GetAttributeAtPath(attribute).GetPropertyStack()]
    return any(path != attribute and path.StripAllVariantSelections() == attribute for path in paths)


def image_of(prim: Any, name: str) -> str:
    return Path(holder(holder(prim, name).GetPrim(), "file").Get().resolvedPath).name.rstrip("]")


class Commands:
    """Draws commands for a stage. Each method gives one, or fails with an `IndexError` if the stage has no use for it."""

    def __init__(self, stage: Any, rng: random.Random) -> None:
        self.rng, self.stage = rng, stage
        self.fresh = f"Fresh{rng.randrange(10**6)}"
        own = list(stage.Traverse())
        self.materials = [str(prim.GetPath()) for prim in own if prim.IsA(UsdShade.Material)]
        self.gprims = [str(prim.GetPath()) for prim in own if prim.IsA(UsdGeom.Gprim)]
        self.instances = [str(prim.GetPath()) for prim in own if prim.IsInstance()]
        shaders = [prim for prim in own if prim.IsA(UsdShade.Shader) and prim.GetParent().IsA(UsdShade.Material)]
        self.nodes = [str(prim.GetPath()) for prim in shaders]
        ids = {str(prim.GetPath()): UsdShade.Shader(prim).GetShaderId() for prim in shaders}
        self.surfaces = [path for path, node in ids.items() if node == "UsdPreviewSurface"]
        self.textures = [path for path, node in ids.items() if node == "UsdUVTexture"]
        self.anything = [str(prim.GetPath()) for prim in own]

    def draw(self) -> Command:
        kinds = [self.move, self.move, self.copy, self.remove, self.unbind, self.bind, self.bind_from, self.new]
        kinds += [self.new_from_maps, self.image, self.connect, self.publish, self.create, self.pattern]
        return self.rng.choice(kinds)()

    def subject(self) -> str:
        return self.rng.choice(self.rng.choice([self.materials, self.gprims, self.nodes, self.anything]))

    def twins(self, path: str) -> list[str]:
        """The prim, and those of its name that the same spec defines."""

        def definition(prim: Any) -> Any:
            return next((spec for spec in prim.GetPrimStack() if spec.specifier != Sdf.SpecifierOver), None)

        prim = self.stage.GetPrimAtPath(path)
        alike = [other for other in prims(self.stage) if other.GetName() == prim.GetName()]
        return [str(other.GetPath()) for other in alike if definition(other) == definition(prim)]

    def elsewhere(self, path: str) -> str:
        """A new name for the prim, at times in a new Scope, as a suffix for the path of its parent."""
        is_plain = path.count("/") > 1 and path in self.materials + self.gprims
        return f"/{self.fresh}" + ("/Inner" if is_plain and self.rng.random() < 0.5 else "")

    def move(self) -> Command:
        old = self.subject()
        suffix = self.elsewhere(old)
        renames = {twin: twin.rsplit("/", 1)[0] + suffix for twin in self.twins(old)}

        def judge(before: View, after: View, _: Any) -> None:
            require_same(renamed_view(before, renames), after, f"/{self.fresh}$" if "Inner" in suffix else "^$")

        return Command("move", ["move", old, renames[old], "--layer=source"], judge, renames)

    def copy(self) -> Command:
        old = self.subject()
        new = old.rsplit("/", 1)[0] + self.elsewhere(old)

        def judge(before: View, after: View, _: Any) -> None:
            require_same(before, after, f"/{self.fresh}|collection:.*cludes$")
            original = {path: said for path, said in before.items() if is_below(path, old)}
            copied = {path: said for path, said in after.items() if is_below(path, new)}
            require_same(renamed_view(original, {old: new}), copied, "material:computed$")
            for path, (_value, members) in before.items():
                if path.endswith(":includes") and old in members:
                    assert {new, *members} <= set(after[path][1]), f"{path} lacks a member"

        return Command("copy", ["copy", old, new], judge, copies={old: new})

    def remove(self) -> Command:
        path = self.subject()
        gone = self.twins(path)

        def is_gone(path: str) -> bool:
            return any(is_below(path, top) for top in gone)

        def judge(before: View, after: View, _: Any) -> None:
            assert not any(map(is_gone, after)), "it is still there"
            assert not any(is_gone(to) for _value, tos in after.values() for to in tos), "something points at it"
            untouched = {key: said for key, said in before.items() if not any(map(is_gone, [key, *said[1]]))}
            require_same(untouched, {key: after[key] for key in after.keys() & untouched.keys()}, "^$")

        return Command("remove", ["remove", path, "--layer=source"], judge)

    def unbind(self) -> Command:
        path = self.rng.choice(self.gprims)

        def judge(before: View, after: View, _: Any) -> None:
            assert f"{path}.material:binding" not in after, "it is still bound"
            require_same(before, after, f"^{path}[./].*material:|:includes$")

        return Command("unbind", ["unbind", path], judge)

    def binding(self, name: str, path: str, arguments: list[str], material: str) -> Command:
        """`material` is the end of the path that the prim, or all in the instance, must get under the saved choices."""

        def judge(before: View, after: View, stage: Any) -> None:
            require_same(before, after, f"^{path}[./].*material:|/Looks$|/Brass|/{self.fresh}")
            if stage.GetSessionLayer().empty:
                is_instance = stage.GetPrimAtPath(path).IsInstance()
                for key, (_value, tos) in after.items():
                    if key == f"{path}.material:computed" or is_instance and re.match(f"{path}/.*:computed", key):
                        assert tos[0].endswith(material), f"{key} is {tos[0]}"
                made = bound(stage.GetPrimAtPath(path))
                assert str(made.GetPath()) in before or made.GetPrim().GetChildren(), "the new Material is empty"

        return Command(name, arguments, judge)

    def bind(self) -> Command:
        path, material = self.rng.choice(self.gprims + self.instances * 3), self.rng.choice(self.materials)
        strength = self.rng.choice([[], ["--strength=stronger"]])
        return self.binding("bind", path, ["bind", path, material, *strength], material)

    def bind_from(self) -> Command:
        path = self.rng.choice(self.gprims + self.instances)
        return self.binding("bind --from", path, ["bind", path, f"--from={LIBRARY}"], "/Brass")

    def new(self) -> Command:
        path = self.rng.choice(self.gprims)
        new = f"/{path.split('/')[1]}/{self.fresh}/Inner"
        shader = self.rng.choice(["UsdPreviewSurface", "open_pbr_surface", "ND_gltf_pbr_surfaceshader", "OmniPBR"])
        return self.binding("new", path, ["new", new, f"--shader={shader}", f"--bind={path}"], new)

    def new_from_maps(self) -> Command:
        def judge(before: View, after: View, stage: Any) -> None:
            require_same(before, after, f"^/{self.fresh}")
            surface = UsdShade.Material(stage.GetPrimAtPath(f"/{self.fresh}")).ComputeSurfaceSource()[0].GetPrim()
            assert {name: image_of(surface, name) for name in MAPS} == MAPS
            assert [holder(surface, name).GetBaseName() for name in ("occlusion", "roughness", "metallic")] == [*"rgb"]

        return Command("new --maps", ["new", f"/{self.fresh}", f"--maps={SUPPLIES}"], judge)

    def on_input(self, name: str, shader: str, arguments: list[str], test: Callable[[Any], None]) -> Command:
        """A command that may change only the Materials that are built from the one of `shader`."""
        owners = "|".join(twin.rsplit("/", 1)[0] for twin in self.twins(shader))

        saved = view(self.stage)

        def judge(before: View, after: View, stage: Any) -> None:
            require_same(before, after, f"^({owners})[./]")
            if stage.GetSessionLayer().empty:
                test(stage.GetPrimAtPath(shader))
            for key, said in before.items():
                if key.startswith(f"{shader}.inputs:") and said != saved.get(key) and is_in_variant(stage, key):
                    assert after[key] == said, f"what another choice says of {key} is overridden"

        return Command(name, arguments, judge)

    def image(self) -> Command:
        shader, (name, file) = self.rng.choice(self.surfaces), self.rng.choice(sorted(MAPS.items()))

        def test(prim: Any) -> None:
            assert image_of(prim, name) == file

        arguments = ["set", shader, f"{name}={SUPPLIES}/{file}", "--disconnect"]
        return self.on_input("set IMAGE", shader, arguments, test)

    def connect(self) -> Command:
        shader, name = self.rng.choice(self.surfaces), self.rng.choice(["metallic", "opacity", "roughness"])
        node = self.rng.choice([node for node in self.textures if node.rsplit("/", 1)[0] == shader.rsplit("/", 1)[0]])

        def test(prim: Any) -> None:
            assert holder(prim, name).GetPath() == f"{node}.outputs:g"

        return self.on_input("connect", shader, ["connect", shader, f"{name}={node}.g"], test)

    def publish(self) -> Command:
        shader, name = self.rng.choice(self.surfaces), self.rng.choice(["metallic", "roughness", "diffuseColor"])
        interface = f"{shader.rsplit('/', 1)[0]}.inputs:{self.fresh}"

        def judge(before: View, after: View, stage: Any) -> None:
            require_same(before, after, f"inputs:({name}|{self.fresh})$")
            if (old := before.get(f"{shader}.inputs:{name}")) is not None:
                found = holder(stage.GetPrimAtPath(shader), name)
                assert (found.GetPath(), repr(found.Get(TIME))) == (interface, old[0]), f"{found} is {found.Get(TIME)}"

        return Command("publish", ["publish", shader, f"{name}={self.fresh}"], judge)

    def create(self) -> Command:
        shader, name = self.rng.choice(self.surfaces), self.rng.choice(["metallic", "roughness"])
        choice = (f"/{shader.split('/')[1]}", self.rng.choice(["look", "wear"]), self.fresh)

        def test(stage: Any) -> None:
            assert holder(stage.GetPrimAtPath(shader), name).Get(TIME) == 0.375

        arguments = ["set", shader, f"{name}=0.375", "--variant={}{{{}={}}}".format(*choice), "--create"]
        return Command("--create", arguments, lambda old, new, _: require_same(old, new, "^$"), created=(choice, test))

    def pattern(self) -> Command:
        parent = self.rng.choice(self.gprims).rsplit("/", 1)[0]
        matched = [path for path in self.gprims if path.rsplit("/", 1)[0] == parent]
        renames = {old: f"{parent}/{self.fresh}/{old.rsplit('/', 1)[1]}" for old in matched}

        def judge(before: View, after: View, _: Any) -> None:
            require_same(renamed_view(before, renames), after, f"/{self.fresh}$")

        return Command("move PATTERN", ["move", f"{parent}/*{{isa:Gprim}}", f"{parent}/{self.fresh}"], judge, renames)


def run(usdlook: str, scene: Path, arguments: list[str], given: Any = None) -> Any:
    command = [str(Path(usdlook).resolve()), arguments[0], str(scene), *arguments[1:], "--format=json"]
    done = subprocess.run(
        command, cwd=scene.parent, input=json.dumps(given), capture_output=True, text=True, check=False
    )
    assert done.returncode in (0, 1), f"it exits with {done.returncode}: {done.stderr}"
    return json.loads(done.stdout)


def contents(scene: Path, ops: list[Any]) -> dict[Path, bytes]:
    return {file: file.read_bytes() for file in {scene.parent / op["layer"].split("[")[0] for op in ops}}


def carry_out(usdlook: str, scene: Path, command: Command, keep: bool) -> str:
    """Judges the command, its undo, and with `keep` its ops when they are applied again. Says what came of it."""
    planned = run(usdlook, scene, [*command.arguments, "--dry-run"])
    if "error" in planned:
        return f"refused ({planned['error']['kind']})"
    original = contents(scene, planned["ops"])
    try:
        before = {choice: view(open_under(scene, choice)) for choice in [None, *choices(open_under(scene, None))]}
    except Tf.ErrorException:
        return "not tried, as OpenUSD fails on the scene as it is"
    done = run(usdlook, scene, command.arguments)
    edited = contents(scene, done["ops"])
    try:
        for choice, old in before.items():
            moved = choice and (renamed(choice[0], command.renames), *choice[1:])
            stage = open_under(scene, moved, moved and (renamed(moved[0], command.copies), *moved[1:]))
            command.judge(old, view(stage), stage)
        if command.created:
            command.created[1](open_under(scene, command.created[0]))
    finally:
        undone = run(usdlook, scene, ["apply", "-", "--undo"], done)
    assert contents(scene, done["ops"]) == original, f"not undone: {undone.get('error')}"
    if keep:
        again = run(usdlook, scene, ["apply", "-"], done)
        assert contents(scene, done["ops"]) == edited, f"the ops give other bytes: {again.get('error')}"
    return "agreed"
