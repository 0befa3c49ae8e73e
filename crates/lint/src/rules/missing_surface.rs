use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};
use usdlook_material::{Purpose, connection_source, is_container, is_drawn_output, is_material, is_physics_only};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "missing-surface",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A visually bound Material with no surface",
    explanation: "\
A Material draws through its `outputs:surface`, or that of a render context such as `outputs:wesl:surface`. With
none of them connected to a shader, its prims render in the default grey. A Material with a volume, and one that
only carries physics properties, needs none.

```usda
token outputs:surface.connect = </Looks/Paint/Surface.outputs:surface>
```",
    fix: None,
    checks: &[Check::Binding(check)],
};

/// Whether an output has a shader, or fails to have one for a cause that has its own finding.
fn is_accounted_for(output: Property) -> bool {
    let mut seen = FxHashSet::default();
    let mut pending: SmallVec<[Property; 2]> = smallvec![output];
    while let Some(port) = pending.pop() {
        if port.is_damaged() || !port.dropped_targets().is_empty() {
            return true;
        }
        for target in port.targets() {
            match connection_source(port.prim.stage(), target.path) {
                Some(source) if is_container(source.prim) && seen.insert(target.path) => pending.push(source),
                _ => return true,
            }
        }
    }
    false
}

fn check<'s>(context: &Context<'s>, used: &BindingUse<'s>) {
    let Some(material) = used.target.filter(|_| Purpose::VISUAL.contains(&used.name.purpose)) else { return };
    let outputs = || material.properties_where(is_drawn_output);
    let has_surface =
        context.materials.of(material).has_surface.get_or_init(|| outputs().into_iter().any(is_accounted_for));
    if has_surface || !is_material(material) || !material.is_active() {
        return;
    }
    if is_physics_only(material) || !context.is_whole(used.property.prim) || context.may_be_supplied(material) {
        return;
    }
    let finding = match outputs().first() {
        Some(&output) => RULE.at_property(output, format!("`{}` is not connected to a shader", output.name())),
        None => RULE.at_prim(material, "this Material is bound, but has no `outputs:surface`"),
    };
    context.report(
        finding
            .label("renders in the default grey")
            .help("connect `outputs:surface` to the `outputs:surface` of its shader"),
    );
}
