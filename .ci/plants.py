"""Faults for each of OpenUSD's validators. A plant gives the prims of a faulty scene, or of its valid twin.

Both are made with the same random numbers, so they differ only in the fault.
"""

import random
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")

BODY, COLLIDER, MASS = "PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"
ARTICULATION, BINDING, SKINNED = "PhysicsArticulationRootAPI", "MaterialBindingAPI", "SkelBindingAPI"
# Every case has these files beside its layers.
IMAGE, PART = "bumps.png", "part.usda"


@dataclass
class Draw:
    """What a plant is made from."""

    random: random.Random
    is_faulty: bool
    # The path of the prim that will hold the plant's prims.
    at: str

    def either(self, faulty: T, valid: T) -> T:
        return faulty if self.is_faulty else valid

    def one_of(self, *pairs: tuple[T, T]) -> T:
        """One of several faults, or its twin."""
        return self.either(*self.random.choice(pairs))


Plant = Callable[[Draw], str]
PLANTS: dict[str, list[Plant]] = defaultdict(list)


def plant(validator: str) -> Callable[[Plant], Plant]:
    def register(function: Plant) -> Plant:
        PLANTS[validator].append(function)
        return function

    return register


def prim(type_name: str, name: str, *body: str, apis: str = "", metadata: str = "", specifier: str = "def") -> str:
    applied = "prepend apiSchemas = [" + ", ".join(f'"{api}"' for api in apis.split()) + "]" if apis else ""
    return f'{specifier} {type_name} "{name}" (\n{applied}\n{metadata}\n)\n{{\n' + "\n".join(body) + "\n}\n"


def grouped(draw: Draw, text: str) -> str:
    """The prims, perhaps below a few Xforms."""
    for depth in range(draw.random.randrange(3)):
        text = prim("Xform", f"Level{depth}", text)
    return text


def strip(faces: int) -> str:
    """A row of quads. Point 2n + 1 lies above point 2n."""
    indices = [point for face in range(faces) for point in (2 * face, 2 * face + 2, 2 * face + 3, 2 * face + 1)]
    points = [(x, y, 0) for x in range(faces + 1) for y in (0, 1)]
    return f"int[] faceVertexCounts = {[4] * faces}\nint[] faceVertexIndices = {indices}\npoint3f[] points = {points}"


def subset(name: str, indices: list[int], family: str, *body: str, element: str = "face", apis: str = "") -> str:
    named = f'uniform token familyName = "{family}"' if family else ""
    listed = f'uniform token elementType = "{element}"\nint[] indices = {indices}'
    return prim("GeomSubset", name, named, listed, *body, apis=apis)


def family_type(family: str, kind: str) -> str:
    return f'uniform token subsetFamily:{family}:familyType = "{kind}"' if kind else ""


def node(name: str, identifier: str, *body: str) -> str:
    return prim("Shader", name, f'uniform token info:id = "{identifier}"', *body)


def material(draw: Draw, *inputs: str, inside: str = "") -> str:
    output = f"token outputs:surface.connect = <{draw.at}/Paint/Surface.outputs:surface>"
    surface = node("Surface", "UsdPreviewSurface", *inputs, "token outputs:surface")
    return prim("Material", "Paint", output, surface, inside)


def transform(*ops: tuple[str, str, object]) -> str:
    order = ", ".join(f'"xformOp:{op}"' for _, op, _ in ops)
    values = "".join(f"{type_name} xformOp:{op} = {value}\n" for type_name, op, value in ops)
    return f"{values}uniform token[] xformOpOrder = [{order}]"


def scale(draw: Draw) -> tuple[str, str, object]:
    """Uneven if it is to be faulty."""
    factors = [round(draw.random.uniform(0.2, 5), 2)] * 3
    axis, stretch = draw.random.randrange(3), draw.random.choice([0.5, 1.01, 3])
    if draw.is_faulty:
        factors[axis] *= stretch
    return "double3", "scale", tuple(factors)


@plant("usdValidation:AttributeTypeMismatch")
def mistyped_attribute(draw: Draw) -> str:
    number = draw.random.randrange(1, 9)
    type_name, apis, wrong, right, rest = draw.random.choice(
        [
            ("Sphere", "", "float", "double", f"radius = {number}"),
            ("Cone", "", "int", "double", f"height.timeSamples = {{1: {number}, 2: 1}}"),
            ("Camera", "", "double2", "float2", f"clippingRange = (1, {number}00)"),
            ("Cube", "", "float3[]", "color3f[]", "primvars:displayColor = [(1, 0, 0)]"),
            ("Xform", "", "string", "token", 'visibility = "invisible"'),
            ("RectLight", "", "double", "float", f"inputs:intensity = {number}"),
            ("Xform", MASS, "double", "float", f"physics:mass = {number}"),
            ("Xform", "PhysicsLimitAPI:rotX", "half", "float", f"limit:rotX:physics:low = {number}"),
        ]
    )
    return prim(type_name, "Thing", f"{draw.either(wrong, right)} {rest}", apis=apis)


@plant("usdValidation:AttributeTypeMismatch")
def layers_disagree_on_a_type(draw: Draw) -> str:
    weak = draw.one_of(("double3", "color3f"), ("float3", "color3f"))
    base = prim("", "Base", f"{weak} tint = (1, 1, 1)", specifier="class")
    return base + prim("Xform", "Thing", "color3f tint = (1, 0, 0)", metadata=f"inherits = <{draw.at}/Base>")


@plant("usdValidation:CompositionErrorTest")
def broken_arc(draw: Draw) -> str:
    target = draw.one_of((f"@./{PART}@</Gone>", f"@./{PART}@</Part>"), ("@./gone.usda@", f"@./{PART}@"))
    return prim("Xform", "Thing", metadata=f"{draw.random.choice(['references', 'payload'])} = {target}")


@plant("usdUtilsValidators:MissingReferenceValidator")
def wrong_letter_case(draw: Draw) -> str:
    part, image = (draw.either(name.title(), name) for name in (PART, IMAGE))
    arc = f"@./{part}@</Part> (offset = 2)"
    return draw.random.choice(
        [
            prim("Xform", "Thing", metadata=f"prepend references = [{arc}, @./{part}@]\nappend payload = {arc}"),
            prim("Xform", "Thing", metadata=f"references = @./{part}@ (customData = {{\ndouble size = 0.1\n}})"),
            prim("Xform", "Notes", f"custom asset[] sketches.timeSamples = {{1: [@./{IMAGE}@, @./{image}@]}}"),
        ]
    )


@plant("usdUtilsValidators:MissingReferenceValidator")
def missing_file(draw: Draw) -> str:
    path = f"@./{draw.either('gone.png', IMAGE)}@"
    return draw.random.choice(
        [
            prim("SpatialAudio", "Hum", f"uniform asset filePath = {path}"),
            prim("Xform", "Notes", f"custom asset[] sketches = [@./{IMAGE}@, {path}]"),
            prim("Xform", "Notes", f"custom asset sketch.timeSamples = {{1: @./{IMAGE}@, 2: {path}}}"),
            prim("Xform", "Hidden", f"custom asset sketch = {path}", metadata="active = false"),
            prim("Xform", "Notes", metadata=f"customData = {{\nasset sketch = {path}\n}}"),
            prim("DomeLight", "Sky", f"asset inputs:texture:file = {path}"),
            material(draw, inside=node("Map", "UsdUVTexture", f"asset inputs:file = {path}")),
        ]
    )


@plant("usdGeomValidators:EncapsulationChecker")
def nested_gprim(draw: Draw) -> str:
    inner = prim(draw.random.choice(["Sphere", "Mesh", "Points", "SphereLight", "Skeleton"]), "Inner")
    return prim(draw.one_of(("Cube", "Xform"), ("Mesh", "Scope"), ("Volume", "Camera")), "Outer", grouped(draw, inner))


@plant("usdGeomValidators:SubsetFamilies")
def faulty_family(draw: Draw) -> str:
    faces = draw.random.randrange(3, 9)
    cut = draw.random.randrange(1, faces - 1)
    left, right = list(range(cut)), list(range(cut, faces))
    kind, element, first, second = draw.one_of(
        (("nonOverlapping", "face", [*left, cut], right), ("unrestricted", "face", [*left, cut], right)),
        (("partition", "face", left, right[1:]), ("partition", "face", left, right)),
        (("", "face", left, [faces]), ("", "face", left, [faces - 1])),
        (("", "point", left, [-1]), ("", "point", left, [2 * faces + 1])),
        (("", "face", [], []), ("", "face", [], [0])),
        (("", "edge", [0, 1], [0, 3]), ("", "edge", [0, 1], [2, 3])),
        (("", "edge", [0, 1], [2]), ("", "edge", [0, 1], [])),
        (("nonOverlapping", "edge", [0, 1], [1, 0]), ("", "edge", [0, 1], [1, 0])),
        (("", "segment", [0, 0], []), ("", "edge", [0, 2], [])),
    )
    subsets = subset("A", first, "parts", element=element) + subset("B", second, "parts", element=element)
    return prim("Mesh", "Panel", strip(faces), family_type("parts", kind), subsets)


@plant("usdGeomValidators:SubsetFamilies")
def mixed_family(draw: Draw) -> str:
    other = subset("B", [0], draw.either("parts", "pins"), element="point")
    return prim("Mesh", "Panel", strip(2), subset("A", [0], "parts"), other)


@plant("usdGeomValidators:SubsetFamilies")
def missing_segment(draw: Draw) -> str:
    count = draw.random.randrange(2, 7)
    curve = f"int[] curveVertexCounts = [{count}]\npoint3f[] points = {[(x, 0, 0) for x in range(count)]}"
    named = subset("Tip", [0, count - draw.either(1, 2)], "parts", element="segment")
    return prim("BasisCurves", "Hair", curve, 'uniform token type = "linear"', named)


@plant("usdGeomValidators:SubsetParentIsImageable")
def stray_subset(draw: Draw) -> str:
    type_name = draw.one_of(("Material", "Mesh"), ("", "Mesh"), ("PhysicsScene", "Mesh"))
    return prim(type_name, "Holder", strip(1), subset("Part", [0], "parts"))


@plant("usdLuxValidators:EncapsulationRulesValidator")
def misplaced_light(draw: Draw) -> str:
    light, blocker = prim(draw.random.choice(["SphereLight", "DistantLight"]), "Lamp"), prim("LightFilter", "Blocker")
    outer, inner = draw.one_of(
        (("LightFilter", light), ("DomeLight", light)),
        (("NodeGraph", light), ("NodeGraph", blocker)),
        (("Material", blocker), ("RectLight", blocker)),
        (("RectLight", prim("Scope", "Filters", blocker)), ("Xform", prim("Scope", "Filters", blocker))),
    )
    return prim(outer, "Holder", inner)


@plant("usdShadeValidators:EncapsulationRulesValidator")
def misplaced_node(draw: Draw) -> str:
    inner = node("Reader", "UsdPrimvarReader_float")
    return draw.one_of(
        (material(draw, inner), material(draw, inside=inner)),
        (material(draw, inside=prim("Scope", "Maps", inner)), material(draw, inside=prim("NodeGraph", "Maps", inner))),
        (prim("SphereLight", "Lamp", prim("Scope", "Maps", inner)), prim("SphereLight", "Lamp", inner)),
    )


@plant("usdShadeValidators:EncapsulationMaterialValidator")
def stranger_in_material(draw: Draw) -> str:
    type_name = draw.one_of(("Material", "NodeGraph"), ("Sphere", "Backdrop"), ("Scope", ""), ("DiskLight", ""))
    return material(draw, inside=prim(type_name, "Inner"))


@plant("usdShadeValidators:MaterialBindingApiAppliedValidator")
def binding_without_api(draw: Draw) -> str:
    binding = f"rel material:binding{draw.random.choice(['', ':preview', ':physics'])} = <{draw.at}/Paint>"
    return material(draw) + prim(draw.random.choice(["Cube", "Xform"]), "Thing", binding, apis=draw.either("", BINDING))


@plant("usdShadeValidators:MaterialBindingRelationships")
def binding_as_attribute(draw: Draw) -> str:
    name = f"material:binding{draw.random.choice(['', ':preview'])}"
    binding = draw.either(f'string {name} = "{draw.at}/Paint"', f"rel {name} = <{draw.at}/Paint>")
    return material(draw) + prim("Cube", "Thing", binding, apis=BINDING)


@plant("usdShadeValidators:MaterialBindingCollectionValidator")
def faulty_binding(draw: Draw) -> str:
    paint, collection = f"<{draw.at}/Paint>", f"<{draw.at}/Thing.collection:all>"
    direct, whole = f"material:binding = {paint}", f"material:binding:collection:all = [{collection}, {paint}]"
    binding = draw.one_of(
        (direct.replace("Paint", "Gone"), direct),
        (direct.replace("Paint", "Paint/Surface"), direct),
        (f"material:binding:collection:all = {paint}", whole),
        (whole.replace(":all>", ":none>"), whole),
        (whole.replace("Paint", "Gone"), whole),
    )
    members = f"rel collection:all:includes = <{draw.at}/Thing>"
    return material(draw) + prim("Cube", "Thing", members, f"rel {binding}", apis=f"{BINDING} CollectionAPI:all")


@plant("usdShadeValidators:NormalMapTextureValidator")
def faulty_normal_map(draw: Draw) -> str:
    standard = {
        "asset inputs:file": f"@./{IMAGE}@",
        "float4 inputs:scale": "(2, 2, 2, 1)",
        "float4 inputs:bias": "(-1, -1, -1, 0)",
        "token inputs:sourceColorSpace": '"raw"',
    }
    faults = [{name: ""} for name in standard] + [
        {"token inputs:sourceColorSpace": '"sRGB"'},
        {"float4 inputs:bias": "(0, 0, 0, 0)"},
        {"float4 inputs:scale": "(2, -2, 2, 1)", "float4 inputs:bias": "(-1, 1, -1, 0)"},
    ]
    inputs = standard | draw.either(draw.random.choice(faults), {})
    lines = [f"{name} = {value}" for name, value in inputs.items() if value]
    texture = node("Map", "UsdUVTexture", *lines, "float3 outputs:rgb")
    return material(draw, f"normal3f inputs:normal.connect = <{draw.at}/Paint/Map.outputs:rgb>", inside=texture)


@plant("usdShadeValidators:ShaderSdrCompliance")
def nonconforming_shader(draw: Draw) -> str:
    reader = "UsdPrimvarReader_float2"
    identifier, line = draw.one_of(
        ((reader, 'token inputs:varname = "st"'), (reader, 'string inputs:varname = "st"')),
        ((reader, "double2 inputs:fallback = (0, 1)"), (reader, "float2 inputs:fallback = (0, 1)")),
        ((reader, "texCoord2f inputs:fallback = (0, 1)"), (reader, "float2 inputs:fallback = (0, 1)")),
        (("UsdPrimvarReeder_float2", ""), (reader, "")),
        ((reader, 'uniform token info:implementationSource = "sourceAsset"'), (reader, "")),
    )
    return material(draw, inside=node("Reader", identifier, line))


@plant("usdShadeValidators:SubsetMaterialBindFamilyName")
def subset_without_family(draw: Draw) -> str:
    binding = f"rel material:binding{draw.random.choice(['', ':physics'])} = <{draw.at}/Paint>"
    part = subset("Part", [0], draw.either("", "materialBind"), binding, apis=BINDING)
    return material(draw) + prim("Mesh", "Panel", strip(2), family_type("materialBind", "nonOverlapping"), part)


@plant("usdShadeValidators:SubsetsMaterialBindFamily")
def unrestricted_materials(draw: Draw) -> str:
    kind = draw.one_of(("", "nonOverlapping"), ("unrestricted", "partition"))
    return prim("Mesh", "Panel", strip(1), family_type("materialBind", kind), subset("Part", [0], "materialBind"))


@plant("usdSkelValidators:SkelBindingApiAppliedValidator")
def skinning_without_api(draw: Draw) -> str:
    line = draw.random.choice(
        [
            f"rel skel:skeleton = <{draw.at}/Actor/Rig>",
            "rel skel:animationSource",
            "int[] primvars:skel:jointIndices = [0]\nfloat[] primvars:skel:jointWeights = [1]",
        ]
    )
    skin = prim("Mesh", "Skin", strip(1), line, apis=draw.either("", SKINNED))
    return prim("SkelRoot", "Actor", prim("Skeleton", "Rig"), grouped(draw, skin))


@plant("usdSkelValidators:SkelBindingApiValidator")
def skinning_without_root(draw: Draw) -> str:
    skin = prim(draw.random.choice(["Mesh", "Skeleton", "Xform"]), "Skin", apis=SKINNED)
    return prim(draw.either("Xform", "SkelRoot"), "Actor", grouped(draw, skin))


@plant("usdPhysicsValidators:RigidBodyChecker")
def body_without_transform(draw: Draw) -> str:
    return prim(draw.one_of(("Scope", "Xform"), ("", "Cube")), "Body", apis=BODY)


@plant("usdPhysicsValidators:RigidBodyChecker")
def sheared_body(draw: Draw) -> str:
    turn = "float3", "rotateXYZ", tuple(draw.random.randrange(10, 80) for _ in range(3))
    # With two equal factors, OpenUSD takes any rotation for a shear.
    uneven = "float3", "scale", tuple(draw.random.sample(range(1, 9), 3))
    outer, inner = draw.either((uneven, turn), (turn, uneven))
    return prim("Xform", "Outer", transform(outer), grouped(draw, prim("Xform", "Body", transform(inner), apis=BODY)))


@plant("usdPhysicsValidators:RigidBodyChecker")
def body_in_instance(draw: Draw) -> str:
    excuse = draw.one_of(("", "bool physics:kinematicEnabled = 1"), ("", "bool physics:rigidBodyEnabled = 0"))
    cart = prim("Xform", "Cart", grouped(draw, prim("Xform", "Wheel", excuse, apis=BODY)), specifier="class")
    return cart + prim("Xform", "Instance", metadata=f"instanceable = true\nreferences = <{draw.at}/Cart>")


def mass(draw: Draw) -> str:
    number = draw.random.randrange(1, 99)
    moments, axes = "float3 physics:diagonalInertia = (1, 2, 3)\n", "quatf physics:principalAxes = (0, 1, 0, 0)\n"
    return draw.one_of(
        (f"float physics:mass = -{number}", f"float physics:mass = {number}"),
        (f"float physics:density = -{number}", "float physics:density = 0"),
        (moments, moments + axes),
        (axes, moments + axes),
        (moments.replace("2", "-2") + axes, moments + axes),
        (moments + axes.replace("1", "1.001"), moments + axes),
    )


@plant("usdPhysicsValidators:RigidBodyChecker")
def body_mass(draw: Draw) -> str:
    return prim("Xform", "Body", mass(draw), apis=f"{BODY} {MASS}")


@plant("usdPhysicsValidators:ColliderChecker")
def collider_mass(draw: Draw) -> str:
    return prim("Cube", "Shape", mass(draw), apis=f"{COLLIDER} {MASS}")


@plant("usdPhysicsValidators:ColliderChecker")
def squashed_collider(draw: Draw) -> str:
    shape = draw.random.choice(["Sphere", "Capsule", "Capsule_1", "Cylinder", "Cylinder_1", "Cone"])
    stretch = transform(scale(draw))
    if draw.random.random() < 0.5:
        return prim(shape, "Shape", stretch, apis=COLLIDER)
    return prim("Xform", "Outer", stretch, grouped(draw, prim(shape, "Shape", apis=COLLIDER)))


@plant("usdPhysicsValidators:ColliderChecker")
def falling_plane(draw: Draw) -> str:
    excuse = draw.one_of(("", "bool physics:kinematicEnabled = 1"), ("", "bool physics:rigidBodyEnabled = 0"))
    return prim("Xform", "Body", excuse, grouped(draw, prim("Plane", "Floor", apis=COLLIDER)), apis=BODY)


@plant("usdPhysicsValidators:ColliderChecker")
def points_without_widths(draw: Draw) -> str:
    count = draw.random.randrange(2, 6)
    widths = f'float[] {draw.random.choice(["widths", "primvars:widths"])} = {[1] * count} (interpolation = "vertex")'
    points = f"point3f[] points = {[(x, 0, 0) for x in range(count)]}"
    return prim("Points", "Beads", points, draw.either("", widths), apis=COLLIDER)


@plant("usdPhysicsValidators:PhysicsJointChecker")
def faulty_joint(draw: Draw) -> str:
    arm, wall = f"<{draw.at}/Arm>", f"<{draw.at}/Wall>"
    sides = draw.one_of(
        ([arm, f"<{draw.at}/Gone>"], [arm, wall]),
        ([arm, f"<{draw.at}/Arm/Notes>"], [wall, f"<{draw.at}/Arm/Shape>"]),
        ([f"[{arm}, {wall}]", "None"], [arm, "None"]),
        ([wall, "None"], [wall, arm]),
    )
    draw.random.shuffle(sides)
    kind = draw.random.choice(["", "Fixed", "Revolute", "Prismatic", "Spherical", "Distance"])
    joint = prim(f"Physics{kind}Joint", "Joint", *(f"rel physics:body{i} = {side}" for i, side in enumerate(sides)))
    return (
        prim("Xform", "Arm", prim("Scope", "Notes"), prim("Cube", "Shape"), apis=BODY) + prim("Xform", "Wall") + joint
    )


@plant("usdPhysicsValidators:ArticulationChecker")
def nested_articulation(draw: Draw) -> str:
    inner = prim("Xform", "Arm", apis=f"{BODY} {draw.either(ARTICULATION, '')}")
    return prim("Xform", "Robot", grouped(draw, inner), apis=ARTICULATION)


@plant("usdPhysicsValidators:ArticulationChecker")
def static_articulation(draw: Draw) -> str:
    return prim("Xform", "Robot", f"bool physics:rigidBodyEnabled = {draw.either(0, 1)}", apis=f"{BODY} {ARTICULATION}")


@plant("usdMediaValidators:AuthorshipInputsPaired")
def unpaired_inputs(draw: Draw) -> str:
    items = ", ".join(['"x"'] * (2 * draw.random.randrange(1, 4) - draw.either(1, 0)))
    return prim("Xform", "Thing", f"uniform string[] authorship:scan:inputs = [{items}]", apis="AuthorshipAPI:scan")


@plant("usdMediaValidators:ShadowedOrDuplicateAuthorship")
def hidden_authorship(draw: Draw) -> str:
    own = 'prepend apiSchemas = ["AuthorshipAPI:paint"]'
    faults = [
        'apiSchemas = ["MotionAPI"]',
        'delete apiSchemas = ["AuthorshipAPI:model"]',
        own.replace("paint", "model"),
    ]
    schemas = draw.either(draw.random.choice(faults), own)
    base = prim("Xform", "Base", apis="AuthorshipAPI:model", specifier="class")
    return base + prim("Xform", "Thing", metadata=f"{schemas}\ninherits = <{draw.at}/Base>")
