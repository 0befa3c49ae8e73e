//! Turns the instances of a PointInstancer into prims, where those draw the same.

use rustc_hash::FxHashSet;
use usdlook_geom::{Instancer, Interpolation, Placement, Primvar};
use usdlook_sdf::{Components, Path, PropertySpec, Scalar, Specifier, Token, TypedValue, Value, ValueType, token};
use usdlook_stage::{FlatPrim, NewValues, Prim, Property, Time};

use super::attribute;

/// The instancers that have been turned into groups.
#[derive(Default)]
pub(super) struct Instancers {
    /// What lies below them and would now be drawn where it lies.
    hidden: FxHashSet<Path>,
}

impl Instancers {
    /// Gives `flat` a child for each instance. Tells whether it could.
    pub(super) fn expand(&mut self, prim: Prim, flat: &mut FlatPrim, values: &mut NewValues) -> bool {
        let instancer = Instancer::new(prim);
        let Ok(placements) = instancer.placements(Time::EARLIEST) else { return false };
        let Ok(prototypes) =
            (0..placements.len()).map(|index| instancer.prototype(index)).collect::<Result<Vec<_>, _>>()
        else {
            return false;
        };
        if !is_plain(prim) || !prototypes.iter().all(|&prototype| inherits_only_through(prototype, prim)) {
            return false;
        }
        let mut pending: Vec<Prim> = prim.children().collect();
        while let Some(below) = pending.pop() {
            if prototypes.contains(&below) || below.is_a(token!("Boundable")) || below.is_instance() {
                self.hidden.insert(below.path());
            } else {
                pending.extend(below.children());
            }
        }
        self.hidden.extend(prototypes.iter().map(|prototype| prototype.path()));
        for (prototype, placements) in prototypes.into_iter().zip(placements) {
            flat.added.extend(placements.into_iter().map(|placement| instance(prim, prototype, placement, values)));
        }
        true
    }

    /// Nothing is drawn at or below an `over`, and a prim that refers to one still gets all that it holds.
    pub(super) fn hide_if_prototype(&self, prim: Prim, flat: &mut FlatPrim) {
        if self.hidden.contains(&prim.path()) {
            flat.spec.specifier = Specifier::Over;
        }
    }
}

/// Whether the instances stand still, and differ only in their transforms.
fn is_plain(instancer: Prim) -> bool {
    instancer.properties().into_iter().all(|attribute: Property| {
        let name = attribute.name();
        if name.starts_with("primvars:") {
            let is_constant =
                Primvar { attribute }.source().is_none_or(|source| source.interpolation == Interpolation::Constant);
            return is_constant && attribute.len(Time::EARLIEST).is_none_or(|length| length <= 1);
        }
        let is_inherited = name.starts_with("xformOp") || matches!(name.as_str(), "visibility" | "extent");
        is_inherited || !attribute.resolve(Time::EARLIEST).is_some_and(|resolved| resolved.is_animated())
    })
}

/// Whether a child of the instancer gets the same material and primvars from above as the prototype does.
fn inherits_only_through(prototype: Prim, instancer: Prim) -> bool {
    let gives = |prim: Prim, prefix: &str| !prim.properties_in(prefix).is_empty();
    let mut between = prototype.ancestors().skip(1).take_while(|&above| above != instancer);
    prototype.path().starts_with(instancer.path())
        && prototype.is_active()
        && !between.any(|above| above.is_instance() || gives(above, "material:binding") || gives(above, "primvars:"))
        && !instancer.ancestors().any(|above| gives(above, "material:binding:collection"))
}

/// The prototype keeps its own transform, so the instance's is on a prim above it.
fn instance(instancer: Prim, prototype: Prim, placement: Placement, values: &mut NewValues) -> FlatPrim {
    let mut name = format!("Instance_{}", placement.index);
    while instancer.child(Token::new(&name)).is_some() {
        name.push('_');
    }
    let mut flat = FlatPrim::new(instancer.path().child(Token::new(&name)), Specifier::Def);
    flat.spec.type_name = token!("Xform");
    let rows = placement.transform.to_cols_array_2d().into_iter().zip([0.0, 0.0, 0.0, 1.0]);
    let components = Components::Double(rows.flat_map(|([x, y, z], w)| [x, y, z, w]).map(f64::from).collect());
    let ty = ValueType { shape: usdlook_sdf::Shape::Matrix(4), ..ValueType::single(Scalar::Double) };
    let order = attribute(token!("xformOpOrder"), Value::texts(Scalar::Token, ["xformOp:transform"]), values);
    flat.properties = vec![
        attribute(token!("xformOp:transform"), Value::Typed(TypedValue { ty, components }), values),
        PropertySpec { uniform: true, ..order },
    ];
    flat.added.push(FlatPrim::instance(flat.spec.path.child(prototype.name()), prototype.path()));
    flat
}
