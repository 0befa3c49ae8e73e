use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use usdlook_material::{Bindings, Purpose, can_be_bound, is_shader, value_sources};
use usdlook_project::composition::composition_findings;
use usdlook_project::json::json_value;
use usdlook_sdf::PropertyKind;
use usdlook_stage::{Prim, Property, Time};

use super::options::parse_time;
use super::{GlobalOptions, Outcome};
use crate::{Error, Level, output, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    scene: PathBuf,
    /// Give values at this time code, not their defaults
    #[arg(long, value_name = "T", value_parser = parse_time, allow_negative_numbers = true)]
    time: Option<f64>,
}

/// One prim of the composed stage.
#[derive(Serialize, JsonSchema)]
pub(crate) struct DumpedPrim {
    path: String,
    #[serde(rename = "type")]
    type_name: &'static str,
    specifier: &'static str,
    active: bool,
    instance: bool,
    /// The layer, relative to the scene's folder, and the path of each spec, strongest first.
    stack: Vec<(String, String)>,
    attributes: BTreeMap<&'static str, DumpedAttribute>,
    relationships: BTreeMap<&'static str, Vec<String>>,
    /// On gprims and subsets: the bound Material for `all`, `preview` and `full`.
    #[serde(skip_serializing_if = "Option::is_none")]
    materials: Option<BTreeMap<&'static str, Option<String>>>,
}

#[derive(Serialize, JsonSchema)]
struct DumpedAttribute {
    #[serde(rename = "type")]
    type_name: &'static str,
    /// Null unless an authored opinion supplies it.
    value: serde_json::Value,
    connections: Vec<String>,
    /// On a Shader's inputs: the attributes that produce the value once connections are followed.
    #[serde(skip_serializing_if = "Option::is_none")]
    sources: Option<Vec<String>>,
}

struct Dump<'a> {
    folder: &'a Path,
    time: Time,
    undecoded: bool,
}

pub(crate) fn run(args: Args, options: &GlobalOptions) -> Result<Outcome, Error> {
    let (_project, stage) = options.open(&args.scene)?;
    let root = stage.root_layer().asset.to_path();
    let mut dump = Dump { folder: root.parent().unwrap_or(&root), time: args.time.into(), undecoded: false };
    let mut out = terminal::stdout();
    for (prim, bindings) in Bindings::traverse(&stage) {
        writeln!(out, "{}", terminal::escape_json(&serde_json::to_string(&dump.prim(prim, &bindings))?))?;
    }
    out.flush()?;
    let findings = composition_findings(&stage);
    output::show_findings(&findings);
    Ok(Outcome::failure_if(dump.undecoded || findings.iter().any(|finding| finding.severity == Level::Error)))
}

fn targets(property: Property) -> Vec<String> {
    property.targets().iter().map(|target| target.path.to_string()).collect()
}

impl Dump<'_> {
    fn prim<'s>(&mut self, prim: Prim<'s>, bindings: &Bindings<'s>) -> DumpedPrim {
        let stack = prim.opinions().map(|opinion| {
            let layer = opinion.layer.asset.to_path();
            let relative = pathdiff::diff_paths(&layer, self.folder).unwrap_or(layer);
            (relative.to_string_lossy().into_owned(), opinion.spec.path.to_string())
        });
        let stack = stack.collect();
        let material = |purpose| bindings.material(prim, purpose).map(|material| material.path().to_string());
        let purposes = [("all", Purpose::ALL), ("preview", Purpose::PREVIEW), ("full", Purpose::FULL)];
        let (attributes, relationships): (Vec<_>, Vec<_>) =
            prim.properties().into_iter().partition(|property| property.kind() == PropertyKind::Attribute);
        DumpedPrim {
            path: prim.path().to_string(),
            type_name: prim.type_name().as_str(),
            specifier: prim.specifier().keyword(),
            active: prim.is_active(),
            instance: prim.is_instance(),
            stack,
            attributes: attributes.into_iter().map(|each| (each.name().as_str(), self.attribute(each))).collect(),
            relationships: relationships.into_iter().map(|each| (each.name().as_str(), targets(each))).collect(),
            materials: can_be_bound(prim).then(|| purposes.map(|(name, purpose)| (name, material(purpose))).into()),
        }
    }

    fn attribute(&mut self, attribute: Property) -> DumpedAttribute {
        let value = attribute.try_value(self.time).unwrap_or_else(|error| {
            terminal::note(format_args!("error: the value of {} cannot be read: {error}", attribute.path()));
            self.undecoded = true;
            None
        });
        let sources = || value_sources(attribute).iter().map(|source| source.attribute().path().to_string()).collect();
        DumpedAttribute {
            type_name: attribute.type_name().as_str(),
            value: value.as_ref().map(json_value).unwrap_or_default(),
            connections: targets(attribute),
            sources: (is_shader(attribute.prim) && attribute.name().starts_with("inputs:")).then(sources),
        }
    }
}
