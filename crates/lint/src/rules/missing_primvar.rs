use usdlook_geom::{Instancer, PrimAt, PrimvarOrigin, uv_sets};
use usdlook_sdf::Role;

use crate::finding::defining_opinion;
use crate::needs::Read;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "missing-primvar",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A bound mesh lacks a primvar that its material reads",
    explanation: "\
A primvar reader without an authored `inputs:fallback` gives zero where the mesh has no such primvar, so a texture
shows one texel all over. The usual cause is a UV set with another name, such as `UVMap` or `st0`. A constant
primvar on an ancestor counts, and so does one on a PointInstancer above the mesh.

The same holds for a MaterialX `geompropvalue` without a `default`. A MaterialX node whose `texcoord` is not connected
reads `primvars:st`, and so do the textures of OmniPBR and OmniGlass.

A WESL shader that reads `uv` needs a mesh with texture coordinates, unless it has textures and none of them is set.

When several meshes use the material and none has the primvar, the finding is at the reader's `varname`.",
    fix: None,
    checks: &[Check::Surface(check), Check::Surface(coordinates)],
};

fn has_primvar(gprim: Prim, read: &Read) -> bool {
    // One that is there but faulty has a finding of its own.
    if gprim.attribute(read.attribute_name).is_some_and(|own| own.has_value() || own.is_damaged()) {
        return true;
    }
    let at = PrimAt { prim: gprim, time: Time::EARLIEST };
    !matches!(PrimvarOrigin::find(at, read.attribute_name, &Instancer::above(gprim)), Ok(None))
}

fn coordinates<'s>(context: &Context<'s>, surface: &Surface<'_, 's>) {
    let (gprim, Some(wesl)) = (surface.gprim, &surface.needs.wesl) else { return };
    if !wesl.needs_uv || !gprim.is_a(token!("Mesh")) || uv_sets(gprim)[0].is_some() {
        return;
    }
    let is_damaged = gprim.properties_in("primvars:").iter().any(|primvar| primvar.is_damaged());
    if is_damaged || !context.is_whole(gprim) || surface.is_covered() {
        return;
    }
    let message = format!("this mesh has no texture coordinates, which `{}` reads", wesl.definition.name);
    let finding = RULE.at_prim(gprim, message).related(wesl.prim.location(), "its shader");
    context.report(finding.help("add `texCoord2f[] primvars:st`"));
}

fn check<'s>(context: &Context<'s>, surface: &Surface<'_, 's>) {
    if surface.has_plain_primvars {
        return;
    }
    let gprim = surface.gprim;
    let own = surface.needs.reads.iter().filter_map(|read| gprim.attribute(read.attribute_name));
    for primvar in own.filter(|primvar| primvar.ty().is_none()) {
        let message =
            format!("`{}` cannot be read, because `{}` is not a USD type", primvar.name(), primvar.type_name());
        context.report(RULE.at_span(gprim, primvar.strongest, primvar.strongest.spec.type_span, message));
    }
    for read in surface.needs.reads.iter().filter(|read| !read.reader.has_fallback && !has_primvar(gprim, read)) {
        if !gprim.is_a(token!("Mesh")) || !context.is_whole(gprim) || surface.is_covered() {
            return;
        }
        let others = gprim.properties_where(|name| name.starts_with("primvars:") && !name.ends_with(":indices"));
        let bare = |primvar: &Property| primvar.name().as_str().trim_start_matches("primvars:");
        let uv_set = others.iter().find(|primvar| primvar.ty().is_some_and(|ty| ty.role == Role::TexCoord)).map(bare);
        let meant =
            nearest(&read.reader.name, others.iter().map(bare)).or(uv_set).filter(|&meant| read.reader.name != meant);
        let (name, reader) = (read.attribute_name, read.reader);
        let finding = match reader.varname {
            Some(varname) if lacks_everywhere(context, surface.material, read) => {
                RULE.at_value(varname, format!("no mesh that uses this material has `{name}`"))
            }
            Some(varname) => RULE
                .at_prim(gprim, format!("this mesh has no `{name}`, which its material reads"))
                .related(varname.location(), "read here"),
            None => RULE
                .at_prim(gprim, format!("this mesh has no `{name}`, which its material reads"))
                .related(reader.node.location(), "this node reads it by default"),
        };
        context.report(match (meant, reader.fallback_input) {
            (Some(meant), _) => finding.help(format!("the mesh has `primvars:{meant}`; rename it, or read that")),
            (None, Some(fallback)) => {
                finding.help(format!("add the primvar, or give the reader an `inputs:{fallback}`"))
            }
            (None, None) => finding.help(format!("add `texCoord2f[] {name}`")),
        });
    }
}

fn lacks_everywhere(context: &Context, material: Prim, read: &Read) -> bool {
    let users = context.dependents().users_of(material.path());
    *read.lacking_everywhere.get_or_init(|| {
        let gprims =
            users.iter().filter_map(|&path| context.stage.prim(path)?.ancestors().find(|prim| prim.is_gprim()));
        let mut sources = gprims.clone().filter_map(defining_opinion).map(|opinion| opinion.spec_id());
        let first = sources.next();
        sources.any(|source| Some(source) != first) && !gprims.clone().any(|gprim| has_primvar(gprim, read))
    })
}
