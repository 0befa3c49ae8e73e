//! Makes one layer of a scene, with only what Apple's Quick Look shows.

mod color_space;
mod instancer;
mod repair;
mod shading;
mod up_axis;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use usdlook_diagnostic::Span;
use usdlook_lint::quick_look::shows_prim_type;
use usdlook_material::{is_container, is_shader};
use usdlook_sdf::{
    Components, DecodeError, Field, ListOp, Path, PrimSpec, PropertySpec, Scalar, Token, TypedValue, Value, ValueType,
    field, token,
};
use usdlook_stage::{Asset, FlatPrim, Layer, NewValues, Prim, Stage, Treatment};

use self::instancer::Instancers;
use self::shading::Shading;
use super::names::source_path;
use super::{listed, stop_at};
use crate::Error;
use crate::composition::composition_findings;
use crate::deps::graph::Graph;
use crate::deps::need::Need;

/// What USD takes a stage without `metersPerUnit` to have.
const CENTIMETRES: f64 = 0.01;

/// What the flattened scene needs. `whole` is what it needs in any variant, and knows where each path is authored.
pub(super) fn flatten<'p>(
    scene: &std::path::Path,
    whole: &Graph<'p>,
    warnings: &mut BTreeSet<String>,
) -> Result<Graph<'p>, Error> {
    let project = whole.locator.project;
    let stage = project.open(scene)?;
    stop_at(composition_findings(&stage))?;
    // A stage reads a clip only when asked for a value, and takes a missing one for empty.
    stop_at(whole.clip_faults(&stage.layers()))?;

    let is_z_up = stage.root_layer().text_field(token!("upAxis")) == Some(token!("Z"));
    let mut adapter = Adapter {
        shading: Shading::new(&project.library),
        instancers: Instancers::default(),
        is_z_up,
        left_out: BTreeMap::new(),
    };
    let data = stage.flattened(&mut |prim, flat, values| adapter.adapt(prim, flat, values));
    let data = data.map_err(|error| Error::input(format!("{} cannot be flattened: {error}", scene.display())))?;
    stop_at(adapter.shading.bound_without_surface(&stage))?;
    for (type_name, paths) in adapter.left_out {
        let paths = listed(paths.iter()).unwrap_or_default();
        warnings.insert(format!("Quick Look does not show a `{type_name}`, so the package lacks {paths}"));
    }

    let name = Asset::File(source_path(&whole.locator.root).with_extension("usdc"));
    let layer = Arc::new(Layer::from_data(name, data));
    let flat = Graph::of_layer(project, layer.clone())?;
    let faulty = flat.nodes.iter().filter(|node| node.fault.is_some());
    let faulty: FxHashSet<&Need> = faulty.map(|node| &node.need).collect();
    stop_at(whole.faults(|need| faulty.contains(need)))?;
    stop_at(flat.faults(|_| true))?;
    Graph::of_layer(project, repair::repaired(project, layer, warnings)?)
}

struct Adapter<'s> {
    shading: Shading<'s>,
    instancers: Instancers,
    is_z_up: bool,
    /// The prims that Quick Look would not show, by their type.
    left_out: BTreeMap<Token, BTreeSet<Path>>,
}

impl<'s> Adapter<'s> {
    fn adapt(&mut self, prim: Prim<'s>, flat: &mut FlatPrim, values: &mut NewValues) -> Result<Treatment, DecodeError> {
        if prim.path().is_root() {
            complete_metadata(prim.stage(), &mut flat.spec);
            color_space::remove_from_layer(&mut flat.spec.metadata);
            return Ok(Treatment::Keep);
        }
        for property in &mut flat.properties {
            // A binary layer cannot hold it, and it only labels a control.
            property.metadata = property.metadata.iter().filter(|field| field.name != "displayUnit").cloned().collect();
            if let Some(attribute) = prim.attribute(property.name) {
                color_space::write_on(property, attribute);
            }
        }
        let treatment = if is_shader(prim) || is_container(prim) && !prim.is_light() || self.shading.is_in_graph(prim) {
            self.shading.adapt(prim, flat, values)?
        } else {
            self.shading.note_bindings(prim);
            self.adapt_type(prim, flat, values)
        };
        if self.is_z_up && treatment == Treatment::Keep {
            up_axis::turn_upright(prim, flat, values)?;
        }
        Ok(treatment)
    }

    fn adapt_type(&mut self, prim: Prim, flat: &mut FlatPrim, values: &mut NewValues) -> Treatment {
        self.instancers.hide_if_prototype(prim, flat);
        if shows_prim_type(&prim.type_name()) {
            return Treatment::Keep;
        }
        let is_instancer = prim.is_a(token!("PointInstancer"));
        if is_instancer && self.instancers.expand(prim, flat, values) {
            return become_group(prim, flat);
        }
        if prim.is_concrete() {
            self.left_out.entry(prim.type_name()).or_default().insert(prim.path());
        }
        // Without their instancer, its prototypes would be drawn where they lie.
        if is_instancer || prim.children().all(|child| child.is_a(token!("GeomSubset")) || is_shader(child)) {
            return Treatment::Drop;
        }
        become_group(prim, flat)
    }
}

/// Leaves a prim with only what its children inherit.
fn become_group(prim: Prim, flat: &mut FlatPrim) -> Treatment {
    flat.spec.type_name = if prim.is_a(token!("Xformable")) { token!("Xform") } else { token!("Scope") };
    flat.spec.api_schemas = ListOp {
        items: flat.spec.api_schemas.items.drain(..).filter(|api| api.value == "MaterialBindingAPI").collect(),
        explicit: false,
    };
    let inherited = ["xformOp", "visibility", "purpose", "primvars:", "material:", "collection:"];
    flat.properties.retain(|property: &PropertySpec| inherited.iter().any(|name| property.name.starts_with(name)));
    Treatment::Keep
}

/// Says what a reader would otherwise have to assume.
fn complete_metadata(stage: &Stage, root: &mut PrimSpec) {
    let fields = &mut root.metadata;
    fields.retain(|field| field.name != "upAxis");
    let centimetres = Components::Double([CENTIMETRES].into_iter().collect());
    let mut wanted = vec![
        (token!("upAxis"), Value::text(Scalar::Token, "Y")),
        (
            token!("metersPerUnit"),
            Value::Typed(TypedValue { ty: ValueType::single(Scalar::Double), components: centimetres }),
        ),
    ];
    let is_shown = |root: &Prim| root.is_concrete() && shows_prim_type(&root.type_name());
    if !stage.default_prim().is_some_and(|prim| prim.is_active() && shows_prim_type(&prim.type_name())) {
        fields.retain(|field| field.name != "defaultPrim");
        let roots = || stage.pseudo_root().children().filter(is_shown);
        let root = roots().find(|root| root.descendants().any(Prim::is_gprim)).or(roots().next());
        wanted.extend(root.map(|root| (token!("defaultPrim"), Value::text(Scalar::Token, root.name()))));
    }
    for (name, value) in wanted {
        if field(fields, name).is_none() {
            fields.push(Field { name, value, span: Span::default() });
        }
    }
}

/// A new attribute of the type of its value.
fn attribute(name: Token, value: Value, values: &mut NewValues) -> PropertySpec {
    let ty = value.typed().map(|value| value.ty);
    let type_name = Token::new(&ty.map(|ty| ty.to_string()).unwrap_or_default());
    PropertySpec { default: Some(values.add(value)), ..PropertySpec::attribute(name, type_name, ty) }
}
