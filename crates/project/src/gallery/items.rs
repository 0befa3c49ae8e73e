//! Reads one file into the items that it has to show.

use std::collections::HashMap;

use usdlook_material::is_material;
use usdlook_sdf::Path;
use usdlook_stage::{Asset, Prim, Selection, Stage};

use super::GalleryOptions;
use super::findings::FileFindings;
use super::looks::{Appearance, own_choices};
use crate::check::Checker;
use crate::composition::composition_findings;
use crate::render::{Options, Shot, Subject, contents_of_library};
use crate::{Error, FileName, Finding, Project};

/// How many choices are tried for one asset, or on one prim of a library. Each costs about as much as a tile.
const MAX_CHOICES: usize = 64;

/// What becomes one tile.
pub(super) struct Item {
    pub project: Project,
    pub file: FileName,
    pub material: Option<Path>,
    pub variant: Option<Selection>,
    /// What to draw, or why there is nothing.
    pub shot: Result<Shot, String>,
    pub findings: Vec<Finding>,
    /// Whether some of its layers or prims could not be read.
    pub is_incomplete: bool,
}

/// A file of the gallery, with what reads and checks it.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub file: &'a Asset,
    pub project: &'a Project,
    pub checker: &'a Checker<'a>,
    /// Of a part of an asset, only the materials that it defines by themselves are shown.
    pub is_part: bool,
}

pub(super) struct Reader<'a> {
    pub source: Source<'a>,
    pub options: &'a GalleryOptions,
    pub send: &'a mut dyn FnMut(Item),
    pub warnings: &'a mut Vec<String>,
}

impl Reader<'_> {
    pub(super) fn read(mut self) {
        let Source { file, project, checker, is_part } = self.source;
        if is_part && !self.defines_materials() {
            return;
        }
        let stage = match project.open(&file.to_path()) {
            Ok(stage) => stage,
            // The assets that use it say what is wrong.
            Err(_) if is_part => return,
            Err(error) => return self.send_failure(&error),
        };
        let materials = contents_of_library(&stage);
        if is_part && materials.is_empty() {
            return;
        }
        let composition = composition_findings(&stage);
        let is_incomplete = lacks_parts(&composition);
        let found = checker.check_file(file).unwrap_or(composition);
        let findings = FileFindings::new(found, &materials);

        let mut appearances = HashMap::new();
        for material in subjects(&materials) {
            let shot = self.shot(&stage, material);
            appearances.insert(material.map(Prim::path), Appearance::of(&shot));
            self.send(material, None, shot, &findings, is_incomplete);
        }
        if !self.options.all_variants {
            return;
        }
        for choice in self.choices(&stage, !materials.is_empty()) {
            let chosen = stage.with_selections(&[choice]);
            let changed = if materials.is_empty() { vec![None] } else { materials_around(&chosen, choice.prim) };
            for material in changed {
                let shot = self.shot(&chosen, material);
                let selected = appearances.get(&material.map(Prim::path));
                // Finding out composes the whole stage, which would be too much for each material of a library.
                let is_broken = material.is_none() && lacks_parts(&composition_findings(&chosen));
                let looks_other = selected.is_none_or(|selected| Appearance::of(&shot).differs_from(selected));
                if looks_other || (is_broken && !is_incomplete) {
                    self.send(material, Some(choice), shot, &findings, is_incomplete || is_broken);
                }
            }
        }
    }

    fn name(&self) -> FileName {
        FileName::new(self.source.file.to_path())
    }

    fn defines_materials(&self) -> bool {
        let Ok(layer) = self.source.project.cache.load(self.source.file) else { return false };
        layer.data.prims().any(|(_, spec)| spec.type_name == "Material")
    }

    fn choices(&mut self, stage: &Stage, is_library: bool) -> Vec<Selection> {
        let mut choices = own_choices(stage);
        let (offered, mut counts) = (choices.len(), HashMap::<Path, usize>::new());
        choices.retain(|choice| {
            let count = counts.entry(if is_library { choice.prim } else { Path::root() }).or_default();
            *count += 1;
            *count <= MAX_CHOICES
        });
        if choices.len() < offered {
            let (file, tried) = (self.name(), choices.len());
            self.warnings.push(format!("{file}: only {tried} of its {offered} other variant choices are tried"));
        }
        choices
    }

    fn shot(&self, stage: &Stage, material: Option<Prim>) -> Result<Shot, String> {
        let thumbnail_side = Some(self.options.size);
        let options = Options { subject: Subject::Scene, thumbnail_side, ..self.options.render.clone() };
        let mut shot = match material {
            Some(material) => Shot::of_materials(self.source.project, stage, &[material], &options),
            None => Shot::of_stage(self.source.project, stage, &options).map_err(|error| error.to_string())?,
        };
        shot.make_thumbnail(&options);
        Ok(shot)
    }

    fn send(
        &mut self,
        material: Option<Prim>,
        variant: Option<Selection>,
        shot: Result<Shot, String>,
        findings: &FileFindings,
        is_incomplete: bool,
    ) {
        let material = material.map(Prim::path);
        let (project, file, findings) = (self.source.project.clone(), self.name(), findings.of(material, variant));
        (self.send)(Item { project, file, material, variant, shot, findings, is_incomplete });
    }

    fn send_failure(&mut self, error: &Error) {
        let reason =
            error.to_string().replace(&self.source.file.to_path().display().to_string(), &self.name().to_string());
        let findings = FileFindings::new(self.source.checker.check_file(self.source.file).unwrap_or_default(), &[]);
        self.send(None, None, Err(reason), &findings, true);
    }
}

fn lacks_parts(composition: &[Finding]) -> bool {
    composition.iter().any(|finding| finding.fails(false))
}

/// Each material of a library, or else `None` for the whole file.
fn subjects<'s>(materials: &[Prim<'s>]) -> Vec<Option<Prim<'s>>> {
    if materials.is_empty() { vec![None] } else { materials.iter().copied().map(Some).collect() }
}

/// The Materials that a choice on this prim can change: the one that it is in, or those below it.
fn materials_around(stage: &Stage, prim: Path) -> Vec<Option<Prim<'_>>> {
    let Some(prim) = stage.prim(prim) else { return Vec::new() };
    let top = prim.ancestors().find(|&above| is_material(above)).unwrap_or(prim);
    top.descendants().filter(|&below| is_material(below) && below.is_active()).map(Some).collect()
}
