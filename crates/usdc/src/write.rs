//! A whole layer as a new binary file.

use usdlook_sdf::path_expression::PathExpression;
use usdlook_sdf::{
    Arcs, Components, Element, Field, LayerData, Path, PrimId, PropertyKind, PropertySpec, Scalar, Specifier, Token,
    TypedValue, Value, ValueRef, token,
};

use crate::encode::Encoder;
use crate::rep::{INLINED, Rep, kind};
use crate::tables::{Crate, SpecTable, spec_kind};
use crate::{Error, NEWEST, Result, Version};

/// What OpenUSD writes unless a value needs more, so every reader in use has it.
const BASE_VERSION: Version = Version(0, 8, 0);

/// A file that reads as the same layer, in the oldest version of the format that can hold it. The same layer always
/// gives the same bytes.
pub fn write_layer(layer: &LayerData) -> Result<Vec<u8>> {
    let mut encoder = Encoder::new(Crate::empty(BASE_VERSION));
    encoder.newest_version = NEWEST;
    let mut writer = Writer { layer, encoder, table: SpecTable::default(), fields: Vec::new() };
    let mut pending = vec![PrimId::ROOT];
    while let Some(id) = pending.pop() {
        let spec = layer.prim(id);
        writer.prim(id).map_err(|error| within(error, spec.path))?;
        for property in layer.properties(id) {
            let path = spec.path.property(property.name);
            writer.property(path, property).map_err(|error| within(error, path))?;
        }
        for set in spec.arcs.iter().flat_map(|arcs| &arcs.variant_sets) {
            writer.variant_set(spec.path.variant(set.name, Token::default()), &set.variants);
            pending.extend(set.variants.iter().rev());
        }
        pending.extend(spec.children.iter().rev());
    }
    Ok(writer.encoder.file.write(&[]))
}

fn within(error: Error, path: Path) -> Error {
    Error::CannotWrite(format!("{path}: {error}"))
}

struct Writer<'a> {
    layer: &'a LayerData,
    encoder: Encoder,
    table: SpecTable,
    /// The fields of the spec that is being written.
    fields: Vec<(Token, Rep)>,
}

impl Writer<'_> {
    fn finish_spec(&mut self, path: Path, kind: u32) {
        let fields = self.fields.drain(..).map(|(name, value)| (self.encoder.token(name), value)).collect();
        let path = self.encoder.path(path);
        self.table.add(&mut self.encoder.file, path, kind, fields);
    }

    /// Leaves out an empty list.
    fn names(&mut self, field: Token, names: impl Iterator<Item = Token>) {
        let indexes: Vec<u32> = names.map(|name| self.encoder.token(name)).collect();
        if !indexes.is_empty() {
            self.fields.push((field, self.encoder.indexes(kind::TOKEN_VECTOR, indexes.len(), &indexes)));
        }
    }

    fn type_name(&mut self, name: Token) -> Result<()> {
        if !name.is_empty() {
            self.fields.push((token!("typeName"), self.encoder.value(&Value::text(Scalar::Token, name))?));
        }
        Ok(())
    }

    fn flag(&mut self, field: Token, flag: Option<bool>) {
        if let Some(flag) = flag {
            self.fields.push((field, Rep::new(kind::BOOL, INLINED, flag.into())));
        }
    }

    fn prim(&mut self, id: PrimId) -> Result<()> {
        let (layer, spec) = (self.layer, self.layer.prim(id));
        if spec.path.is_prim() {
            let number = match spec.specifier {
                Specifier::Def => 0,
                Specifier::Over => 1,
                Specifier::Class => 2,
            };
            self.fields.push((token!("specifier"), Rep::new(kind::SPECIFIER, INLINED, number)));
        }
        self.type_name(spec.type_name)?;
        self.flag(token!("active"), spec.active);
        self.flag(token!("instanceable"), spec.instanceable);
        if spec.api_schemas.is_authored() {
            let schemas = self.encoder.list_op(kind::TOKEN_LIST_OP, &spec.api_schemas, Encoder::token);
            self.fields.push((token!("apiSchemas"), schemas));
        }
        self.metadata(&spec.metadata)?;
        if let Some(arcs) = &spec.arcs {
            self.arcs(arcs)?;
        }
        self.names(token!("primChildren"), spec.children.iter().map(|&child| layer.prim(child).path.name()));
        self.names(token!("properties"), layer.properties(id).iter().map(|property| property.name));
        let kind = match spec.path.element() {
            Element::Root => {
                self.sublayers();
                spec_kind::PSEUDO_ROOT
            }
            Element::Variant { .. } => spec_kind::VARIANT,
            _ => spec_kind::PRIM,
        };
        self.finish_spec(spec.path, kind);
        Ok(())
    }

    fn sublayers(&mut self) {
        let (sublayers, encoder) = (self.layer.sublayers(), &mut self.encoder);
        if sublayers.is_empty() {
            return;
        }
        let paths: Vec<u32> = sublayers.iter().map(|sublayer| encoder.string(sublayer.asset.clone())).collect();
        self.fields.push((token!("subLayers"), encoder.indexes(kind::STRING_VECTOR, paths.len(), &paths)));
        let offsets = encoder.layer_offsets(sublayers.iter().map(|sublayer| sublayer.offset));
        self.fields.push((token!("subLayerOffsets"), offsets));
    }

    fn arcs(&mut self, arcs: &Arcs) -> Result<()> {
        let (encoder, fields) = (&mut self.encoder, &mut self.fields);
        for (name, kind, list) in [
            (token!("references"), kind::REFERENCE_LIST_OP, &arcs.references),
            (token!("payload"), kind::PAYLOAD_LIST_OP, &arcs.payloads),
        ] {
            if list.is_authored() {
                fields.push((name, encoder.references(kind, list)?));
            }
        }
        for (name, list) in [(token!("inheritPaths"), &arcs.inherits), (token!("specializes"), &arcs.specializes)] {
            if list.is_authored() {
                fields.push((name, encoder.list_op(kind::PATH_LIST_OP, list, Encoder::path)));
            }
        }
        if arcs.variant_set_names.is_authored() {
            let names = encoder.list_op(kind::STRING_LIST_OP, &arcs.variant_set_names, Encoder::string);
            fields.push((token!("variantSetNames"), names));
        }
        if !arcs.variant_selections.is_empty() {
            let texts = arcs.variant_selections.iter().flat_map(|selection| [selection.set, selection.choice]);
            let pairs: Vec<u32> = texts.map(|text| encoder.string(text)).collect();
            let selections = encoder.indexes(kind::VARIANT_SELECTIONS, pairs.len() / 2, &pairs);
            fields.push((token!("variantSelection"), selections));
        }
        if !arcs.relocates.is_empty() {
            encoder.require(Version(0, 11, 0), "relocates")?;
            let paths = arcs.relocates.iter().flat_map(|relocate| [Some(relocate.source), relocate.target]);
            let pairs: Vec<u32> = paths.map(|path| encoder.optional_path(path)).collect();
            fields.push((token!("layerRelocates"), encoder.indexes(kind::RELOCATES, pairs.len() / 2, &pairs)));
        }
        self.names(token!("variantSetChildren"), arcs.variant_sets.iter().map(|set| set.name));
        Ok(())
    }

    fn variant_set(&mut self, path: Path, variants: &[PrimId]) {
        let layer = self.layer;
        let choices = variants.iter().filter_map(|&variant| match layer.prim(variant).path.element() {
            Element::Variant { choice, .. } => Some(choice),
            _ => None,
        });
        self.names(token!("variantChildren"), choices);
        self.finish_spec(path, spec_kind::VARIANT_SET);
    }

    /// Most fields are stored as their values are. The others have a type that only their name tells.
    fn metadata(&mut self, fields: &[Field]) -> Result<()> {
        for Field { name, value, .. } in fields {
            let rep = match (name.as_str(), value) {
                ("primOrder" | "propertyOrder", Value::Typed(order)) => {
                    self.names(*name, order.tokens());
                    continue;
                }
                ("permission", Value::Typed(word)) => {
                    Rep::new(kind::PERMISSION, INLINED, (word.as_text() == Some("private".into())).into())
                }
                ("displayUnit", Value::Typed(_)) => {
                    return Err(Error::CannotWrite("a binary layer cannot hold `displayUnit`".into()));
                }
                ("clipSets", Value::ListOp(list)) if list.items.is_empty() => {
                    self.encoder.typed_list_op(Scalar::String, list)?
                }
                ("inactiveIds", Value::ListOp(list)) if list.items.is_empty() => {
                    self.encoder.typed_list_op(Scalar::Int64, list)?
                }
                _ => self.encoder.value(value)?,
            };
            self.fields.push((*name, rep));
        }
        Ok(())
    }

    fn property(&mut self, path: Path, property: &PropertySpec) -> Result<()> {
        self.flag(token!("custom"), Some(property.custom));
        self.type_name(property.type_name)?;
        self.fields.push((token!("variability"), Rep::new(kind::VARIABILITY, INLINED, property.uniform.into())));
        self.metadata(&property.metadata)?;
        if let Some(default) = property.default {
            let default = anchored(self.decode(default)?, path.prim_path().without_variants());
            let default = self.encoder.value(&default)?;
            self.fields.push((token!("default"), default));
        }
        if let Some(samples) = property.animation.as_ref().and_then(|animation| animation.samples.as_ref()) {
            let mut stored = Vec::with_capacity(samples.len());
            for &(time, value) in samples {
                stored.push((time, self.encoder.value(&self.decode(value)?)?));
            }
            self.fields.push((token!("timeSamples"), self.encoder.time_samples(&stored)));
        }
        if let Some(spline) = property.animation.as_ref().and_then(|animation| animation.spline.as_ref()) {
            let scalar = property.ty.map_or(Scalar::Double, |ty| ty.scalar);
            self.fields.push((token!("spline"), self.encoder.spline(spline, scalar)?));
        }
        let (kind, targets) = match property.kind {
            PropertyKind::Attribute => (spec_kind::ATTRIBUTE, token!("connectionPaths")),
            PropertyKind::Relationship => (spec_kind::RELATIONSHIP, token!("targetPaths")),
        };
        if property.targets.is_authored() {
            self.fields.push((targets, self.encoder.list_op(kind::PATH_LIST_OP, &property.targets, Encoder::path)));
        }
        self.finish_spec(path, kind);
        Ok(())
    }

    fn decode(&self, value: ValueRef) -> Result<Value> {
        match self.layer.value(value).map_err(|error| Error::CannotWrite(error.0))? {
            Value::Unregistered(text) if text.starts_with('<') => {
                Err(Error::CannotWrite("a binary layer cannot hold a path as a value".into()))
            }
            value => Ok(value),
        }
    }
}

/// OpenUSD makes the path expressions of a default absolute when it parses text, and not when it reads a binary layer.
fn anchored(mut value: Value, prim: Path) -> Value {
    if let Value::Typed(TypedValue { ty, components: Components::Text(texts) }) = &mut value
        && ty.scalar == Scalar::PathExpression
    {
        for text in texts {
            if let Ok(expression) = text.parse::<PathExpression>() {
                *text = expression.anchored(prim).to_string().into();
            }
        }
    }
    value
}
