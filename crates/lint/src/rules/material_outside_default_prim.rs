use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "material-outside-default-prim",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Warning,
    summary: "A binding that will be lost when this asset is referenced",
    explanation: "\
A reference to a layer brings in only its default prim. A prim there that binds a Material outside it loses the
binding in every scene that uses the asset. Move the Material below the default prim. Each such Material is reported
once.",
    fix: None,
    checks: &[Check::Binding(check)],
};

fn check<'s>(context: &Context<'s>, used: &BindingUse<'s>) {
    let (Some(binding), Some(material), prim) = (used.binding, used.target, used.property.prim) else { return };
    let Some(default) = context.root.default_prim else { return };
    let escapes = prim.path().starts_with(default) && !material.path().starts_with(default);
    // Where the layer is referenced, the loss itself is reported.
    if escapes && prim.is_concrete() && !context.root.fragment.covers(prim.path()) {
        let finding = RULE.at_target(
            prim,
            binding.material,
            format!("`{}` lies outside the default prim `{default}`", material.path()),
        );
        context.report(
            finding
                .label("lost when this layer is referenced")
                .help(format!("move it below `{default}`"))
                .once_in_file_for(material.path()),
        );
    }
}
