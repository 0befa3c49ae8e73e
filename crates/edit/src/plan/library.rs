//! Brings a Material of another file into the scene, by reference.

use std::cell::OnceCell;

use usdlook_diagnostic::nearest;
use usdlook_material::is_material;
use usdlook_sdf::{Path, Token, token};
use usdlook_stage::{ArcKind, Asset, ChoiceScope, Prim, Stage, StageOptions};

use super::assets::with_package_help;
use super::site_ops::{free_name, looks_for};
use super::{Plan, Planner, quoted_list};
use crate::refusal::Result;
use crate::{Literal, RefusalKind, UsdOp};

/// The library file that requests name, and the path of the Material in it.
pub(super) type LibraryMemo = OnceCell<Result<(Asset, Path)>>;

/// The Material of the library that is named by its path or its name, or else its only one.
fn material_in<'s>(library: &'s Stage, file: &str, named: Option<&str>) -> Result<Prim<'s>> {
    let all: Vec<Prim> = library.traverse().filter(|&prim| is_material(prim) && prim.is_concrete()).collect();
    let mut found = all.clone();
    if let Some(named) = named {
        found.retain(|prim| prim.name() == named || prim.path().to_string() == named);
    }
    let paths = |materials: &[Prim]| quoted_list(materials.iter().map(|prim| prim.path()));
    match (&found[..], named) {
        (&[only], _) => Ok(only),
        ([], Some(named)) if !all.is_empty() => Err(RefusalKind::NotFound
            .because(format!("`{file}` has no Material `{named}`"))
            .help(format!("it has {}", paths(&all)))
            .suggest(nearest(named, all.iter().map(|prim| prim.name())))),
        ([], _) => Err(RefusalKind::NotFound.because(format!("`{file}` has no Material"))),
        _ => Err(RefusalKind::Ambiguous
            .because(format!("`{file}` has several Materials: {}", paths(&found)))
            .help(format!("name one, as in `{} --from {file}`", found[0].path()))),
    }
}

/// A reference brings only what is below its prim, so a connection that leads elsewhere would be cut.
fn check_self_contained(material: Prim) -> Result<()> {
    for property in material.descendants().flat_map(Prim::properties) {
        if let Some(target) = property.targets().into_iter().find(|target| !target.path.starts_with(material.path())) {
            let message =
                format!("`{}` reads `{}`, which a reference would leave behind", property.path(), target.path);
            let refusal = RefusalKind::Encapsulation.because(message).at(target.location());
            return Err(refusal.help(format!("in the library, `move` that into `{}`", material.path())));
        }
    }
    Ok(())
}

impl<'s> Planner<'s> {
    pub(super) fn bind_from_library(
        &self,
        prim: Prim<'s>,
        file: &std::path::Path,
        named: Option<&str>,
        purpose: Token,
    ) -> Result<Plan> {
        let typed = Literal::Text(file.to_string_lossy().into_owned());
        let (library, source) = self.memo.library.get_or_init(|| self.find_in_library(prim, &typed, named)).clone()?;
        let looks = looks_for(prim);
        let is_reference = |candidate: Prim| {
            let mut opinions = candidate.opinions().filter(|opinion| opinion.layer.asset == library);
            opinions.any(|opinion| opinion.arcs().any(|arc| arc == (ArcKind::Reference, source)))
        };
        let stage = self.scene.stage();
        let is_usable = |path: Path| match stage.prim(path) {
            None => !self.scene.is_taken(path),
            Some(own) => {
                let mut others = stage.alternatives(ChoiceScope::Prim(path));
                is_reference(own) && others.all(|other| other.stage.prim(path).is_none_or(is_reference))
            }
        };
        let name = free_name(&source.name(), |name| !is_usable(looks.child(name)));
        let path = looks.child(name);
        let mut plan = self.binding_plan(prim, path, purpose)?;
        if stage.prim(path).is_none() {
            let mut ops = Vec::new();
            let site = self.new_site(path, &mut ops)?;
            let asset = self.read_asset_path(&site, &typed, &mut plan)?;
            ops.push(site.define(token!("Material")));
            ops.push(UsdOp::AddReference { layer: site.name, path: site.prim, asset, prim: source });
            plan.ops.splice(..0, ops);
            plan.notes.push(format!("`{path}` is a new reference to `{source}` of `{}`", file.display()));
        }
        Ok(plan)
    }

    fn find_in_library(&self, prim: Prim<'s>, typed: &Literal, named: Option<&str>) -> Result<(Asset, Path)> {
        let site = self.site(prim, None)?;
        let (value, library) = self.asset_value(&site, typed)?;
        let file = value.typed().and_then(|value| value.as_text()).unwrap_or_default();
        let Some(library) = library else {
            let refusal = RefusalKind::NotFound.because(format!("there is no file `{file}`"));
            return Err(with_package_help(refusal, &site.layer.anchor));
        };
        let stage = Stage::open_lazy(self.scene.stage().cache(), &library, StageOptions::default());
        let stage = stage.map_err(|error| crate::scene::unreadable(&library, &error))?;
        let material = material_in(&stage, &file, named)?;
        check_self_contained(material)?;
        Ok((library, material.path()))
    }
}
