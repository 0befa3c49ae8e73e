//! The metadata fields that OpenUSD and its standard schemas register. Any other is kept as text.

use usdlook_sdf::{Path, Scalar, ValueType};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Owner {
    Layer,
    Prim,
    Attribute,
    Relationship,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FieldType {
    Typed(ValueType),
    Dictionary,
    ListOp(Scalar),
    /// Has syntax of its own, so its name cannot be used as metadata.
    Structural,
    Unregistered,
}

#[rustfmt::skip]
pub(crate) fn field_type(owner: Owner, name: &str) -> FieldType {
    use Owner::{Attribute, Layer, Prim, Relationship};
    let one = |scalar| FieldType::Typed(ValueType::single(scalar));
    let many = |scalar| FieldType::Typed(ValueType::single(scalar).array_of());
    match (owner, name) {
        (Attribute, "interpolation" | "colorSpace" | "connectability" | "constraintTargetIdentifier" | "renderType")
        | (Relationship, "bindMaterialAs" | "outputName" | "renderType")
        | (Prim, "typeName")
        | (Layer, "defaultPrim" | "upAxis" | "colorManagementSystem") => one(Scalar::Token),
        (Prim, "apiSchemas") => FieldType::ListOp(Scalar::Token),
        (Prim, "clipSets") => FieldType::ListOp(Scalar::String),
        (Prim, "inactiveIds") => FieldType::ListOp(Scalar::Int64),
        (Prim, "active" | "instanceable")
        | (Prim | Attribute | Relationship, "hidden")
        | (Relationship, "noLoadHint")
        | (Layer, "hasOwnedSubLayers") => one(Scalar::Bool),
        (Attribute, "elementSize" | "unauthoredValuesIndex") | (Layer, "framePrecision") => one(Scalar::Int),
        (Attribute, "arraySizeConstraint") => one(Scalar::Int64),
        (Attribute, "weight") => one(Scalar::Float),
        (Layer, "startTimeCode" | "endTimeCode" | "timeCodesPerSecond" | "framesPerSecond" | "startFrame" | "endFrame"
            | "metersPerUnit" | "kilogramsPerUnit") => one(Scalar::Double),
        (_, "documentation")
        | (Prim | Attribute | Relationship, "displayName" | "prefix" | "suffix" | "symmetricPeer")
        | (Attribute | Relationship, "displayGroup")
        | (Layer, "owner" | "sessionOwner" | "renderSettingsPrimPath") => one(Scalar::String),
        (Layer, "colorConfiguration") => one(Scalar::Asset),
        (Attribute, "allowedTokens") => many(Scalar::Token),
        (Prim, "displayGroupOrder") => many(Scalar::String),
        (Prim, "payloadAssetDependencies") => many(Scalar::Asset),
        (Prim | Attribute | Relationship, "customData" | "assetInfo" | "symmetryArguments" | "uiHints")
        | (Prim | Attribute, "sdrMetadata")
        | (Prim, "clips")
        | (Attribute, "limits")
        | (Layer, "customLayerData" | "expressionVariables" | "fallbackPrimTypes") => FieldType::Dictionary,
        (_, "comment")
        | (Layer | Prim, "primChildren" | "primOrder")
        | (Layer, "subLayerOffsets" | "layerRelocates")
        | (Prim, "specifier" | "propertyOrder" | "inheritPaths" | "variantSelection" | "variantSetNames"
            | "variantSetChildren")
        | (Attribute, "typeName" | "variability" | "connectionPaths" | "connectionChildren")
        | (Relationship, "variability" | "targetPaths" | "targetChildren") => FieldType::Structural,
        _ => FieldType::Unregistered,
    }
}

/// The type of a registered field of the spec at `path`, if that field is one plain value under its own name.
pub fn metadata_type(path: Path, name: &str) -> Option<ValueType> {
    let owners: &[Owner] = if path.is_root() {
        &[Owner::Layer]
    } else if path.is_property() {
        &[Owner::Attribute, Owner::Relationship]
    } else {
        &[Owner::Prim]
    };
    match name {
        "kind" if owners == [Owner::Prim] => Some(ValueType::single(Scalar::Token)),
        // These are spelled otherwise in text.
        "typeName" | "documentation" => None,
        _ => owners.iter().find_map(|&owner| match field_type(owner, name) {
            FieldType::Typed(ty) => Some(ty),
            _ => None,
        }),
    }
}

#[rustfmt::skip]
pub(crate) fn is_display_unit(word: &str) -> bool {
    matches!(word, "mm" | "cm" | "dm" | "m" | "km" | "in" | "ft" | "yd" | "mi" | "deg" | "rad")
}
