#!/usr/bin/env python3
"""Print a composed stage as OpenUSD sees it, in the format of `usdlook dump`.

    pixar_dump.py SCENE [--time T]

Each line is a prim as a JSON object, in traversal order. Overs, classes, inactive prims and instance proxies are listed
too, and all payloads are loaded.
"""

import argparse
import json
import math
import os
from pathlib import Path
from typing import Any

from pxr import Gf, Sdf, Usd, UsdGeom, UsdShade  # type: ignore[import-untyped, import-not-found, unused-ignore]

PURPOSES = {"all": "", "preview": "preview", "full": "full"}
SPECIFIERS = {Sdf.SpecifierDef: "def", Sdf.SpecifierOver: "over", Sdf.SpecifierClass: "class"}
NOT_AUTHORED = (Usd.ResolveInfoSourceNone, Usd.ResolveInfoSourceFallback)
# The OpenUSD that reads MaterialX is older than Duration.
TIME_TYPES = (Gf.TimeCode, Gf.Duration) if hasattr(Gf, "Duration") else (Gf.TimeCode,)

Row = dict[str, Any]


def all_prims(stage: Any) -> list[Any]:
    return list(stage.Traverse(Usd.TraverseInstanceProxies(Usd.PrimAllPrimsPredicate)))


def json_value(value: Any) -> Any:
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, TIME_TYPES):
        return json_value(float(value))
    if isinstance(value, Sdf.AssetPath):
        return value.authoredPath
    if isinstance(value, Sdf.PathExpression):
        return value.GetText()
    if isinstance(value, Gf.Quatd | Gf.Quatf | Gf.Quath):
        return json_value([value.GetReal(), *value.GetImaginary()])
    try:
        items = list(value)
    except TypeError:
        # An opaque value, or an array edit with no array to edit.
        return None
    return [json_value(item) for item in items]


def attribute_row(attribute: Any, time: Any) -> Row:
    """What is authored for an attribute: the schema's type and fallback do not count."""
    specs = [spec for spec in attribute.GetPropertyStack(Usd.TimeCode.Default()) if isinstance(spec, Sdf.AttributeSpec)]
    authored = attribute.GetResolveInfo(time).GetSource() not in NOT_AUTHORED
    row = {
        "type": str(specs[0].typeName if specs else attribute.GetTypeName()),
        "value": json_value(attribute.Get(time)) if authored else None,
        "connections": [str(path) for path in attribute.GetConnections()],
    }
    if attribute.GetPrim().IsA(UsdShade.Shader) and attribute.GetName().startswith("inputs:"):
        sources = UsdShade.Input(attribute).GetValueProducingAttributes()
        row["sources"] = [str(source.GetPath()) for source in sources]
    return row


def bound_material(prim: Any, purpose: str) -> str | None:
    material, _binding = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial(purpose)
    return str(material.GetPath()) if material else None


def prim_row(prim: Any, time: Any, folder: str) -> Row:
    row = {
        "path": str(prim.GetPath()),
        "type": str(prim.GetTypeName()),
        "specifier": SPECIFIERS[prim.GetSpecifier()],
        "active": prim.IsActive(),
        "instance": prim.IsInstance(),
        "stack": [[os.path.relpath(spec.layer.identifier, folder), str(spec.path)] for spec in prim.GetPrimStack()],
        "attributes": {each.GetName(): attribute_row(each, time) for each in prim.GetAuthoredAttributes()},
        "relationships": {
            each.GetName(): [str(target) for target in each.GetTargets()] for each in prim.GetAuthoredRelationships()
        },
    }
    if prim.IsA(UsdGeom.Gprim) or prim.IsA(UsdGeom.Subset):
        row["materials"] = {name: bound_material(prim, purpose) for name, purpose in PURPOSES.items()}
    return row


def open_stage(scene: Path) -> Any:
    """Raises Tf.ErrorException where OpenUSD refuses the file."""
    return Usd.Stage.Open(os.path.abspath(scene))


def dump(stage: Any, time: float | None) -> list[Row]:
    folder = os.path.dirname(stage.GetRootLayer().identifier)
    time_code = Usd.TimeCode.Default() if time is None else Usd.TimeCode(time)
    return [prim_row(prim, time_code, folder) for prim in all_prims(stage)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", type=Path)
    parser.add_argument("--time", type=float)
    arguments = parser.parse_args()
    for row in dump(open_stage(arguments.scene), arguments.time):
        print(json.dumps(row))


if __name__ == "__main__":
    main()
