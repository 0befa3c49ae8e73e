use usdlook_sdf::{ListOpKind, Specifier, ValueType};

/// Words that may name a property or a dictionary entry, but not a type, a metadata field or a value.
#[rustfmt::skip]
pub(crate) fn is_keyword(word: &str) -> bool {
    matches!(
        word,
        "add" | "append" | "AnimationBlock" | "bezier" | "class" | "config" | "connect" | "curve" | "custom"
            | "customData" | "default" | "def" | "delete" | "dictionary" | "displayUnit" | "doc" | "held" | "hermite"
            | "inherits" | "kind" | "linear" | "loop" | "nameChildren" | "None" | "none" | "offset" | "oscillate"
            | "over" | "payload" | "permission" | "post" | "pre" | "prefixSubstitutions" | "prepend" | "properties"
            | "references" | "relocates" | "rel" | "reorder" | "repeat" | "reset" | "rootPrims" | "scale" | "sloped"
            | "specializes" | "spline" | "subLayers" | "suffixSubstitutions" | "symmetryArguments"
            | "symmetryFunction" | "timeSamples" | "uniform" | "variantSet" | "variantSets" | "variants" | "varying"
    )
}

pub(crate) fn specifier(word: &str) -> Option<Specifier> {
    match word {
        "def" => Some(Specifier::Def),
        "over" => Some(Specifier::Over),
        "class" => Some(Specifier::Class),
        _ => None,
    }
}

pub(crate) fn list_op(word: &str) -> Option<ListOpKind> {
    match word {
        "prepend" => Some(ListOpKind::Prepend),
        "append" => Some(ListOpKind::Append),
        "delete" => Some(ListOpKind::Delete),
        "add" => Some(ListOpKind::Add),
        "reorder" => Some(ListOpKind::Reorder),
        _ => None,
    }
}

/// Whether `word` can only be the start of a prim, a variant set or a property.
pub(crate) fn starts_declaration(word: &str) -> bool {
    matches!(word, "def" | "over" | "class" | "variantSet" | "rel" | "custom" | "uniform")
        || ValueType::from_name(word).is_some()
}
