//! From what a user asks for to the ops that do it, each proved on the recomposed stage.

mod assets;
mod bind;
mod destination;
mod document;
mod input;
mod instance_data;
mod set;
mod shader;
mod sharing;
mod unset;
mod variants;

use std::path::PathBuf;

use usdlook_diagnostic::Location;
use usdlook_material::is_material;
use usdlook_sdf::{Path, Token};
use usdlook_stage::{Prim, Property, Selection, Time};

pub(crate) use self::input::surface_of;
use self::variants::{Proof, Reach, listed};
use crate::refusal::Result;
use crate::{Literal, Refusal, RefusalKind, Scene, UsdOp};

#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    /// `name` is a parameter, `shader`, or `instanceData[LANE]`. Text in `value` is read as a person would type it.
    Set {
        prim: Path,
        name: String,
        value: Literal,
    },
    Unset {
        prim: Path,
        name: String,
    },
    /// An empty purpose binds for all.
    Bind {
        prim: Path,
        material: Path,
        purpose: Token,
    },
}

impl Request {
    fn prim(&self) -> Path {
        let (Self::Set { prim, .. } | Self::Unset { prim, .. } | Self::Bind { prim, .. }) = *self;
        prim
    }
}

/// The layer that takes an edit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Destination {
    /// The scene's own file.
    #[default]
    Scene,
    /// The layer that holds the winning opinion.
    Source,
    Layer(PathBuf),
    /// A layer above the scene, made if need be.
    Overlay(PathBuf),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct EditOptions {
    pub destination: Destination,
    /// The variant choices to select, and to write inside.
    pub variants: Vec<Selection>,
    /// In the time codes of the stage.
    pub time: Option<f64>,
    /// Cuts the input's connection, so that its own value counts.
    pub disconnect: bool,
    /// Turns warnings into refusals.
    pub strict: bool,
}

/// What one request did.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The prim that was named.
    pub prim: Path,
    /// The property on the stage that was changed.
    pub property: Path,
    /// As USDA; `None` for no authored value.
    pub old: Option<String>,
    pub new: Option<String>,
    /// Where the value is now.
    pub location: Option<Location>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

pub struct Edit {
    /// With an overlay, its root is the overlay.
    pub scene: Scene,
    pub ops: Vec<UsdOp>,
    pub outcomes: Vec<Outcome>,
}

/// The ops of one request, before they are applied.
struct Plan {
    ops: Vec<UsdOp>,
    property: Path,
    /// The variant choices that the ops were to stay inside.
    choices: Vec<Selection>,
    notes: Vec<String>,
    warnings: Vec<String>,
}

struct Planner<'s> {
    scene: &'s Scene,
    options: &'s EditOptions,
    /// What is written about their prims, or those below, goes inside these choices.
    choices: &'s [Selection],
}

impl Plan {
    fn new(property: Path) -> Self {
        Self { ops: Vec::new(), property, choices: Vec::new(), notes: Vec::new(), warnings: Vec::new() }
    }
}

fn shown(property: Property, time: Time) -> Option<String> {
    let targets: Vec<String> = property.targets().iter().map(|target| format!("<{}>", target.path)).collect();
    let value = property.value(time).map(|value| usdlook_usda::format_value(&usdlook_sdf::Value::Typed(value)));
    let value = value.or_else(|| property.resolve(time).filter(|resolved| resolved.is_block()).map(|_| "None".into()));
    let is_fed = usdlook_material::value_sources(property).first().is_some_and(|source| source.attribute() != property);
    if value.is_some() && !is_fed {
        return value;
    }
    (!targets.is_empty()).then(|| targets.join(", "))
}

/// Says why an edit that does not show was written inside variant choices, and what works instead.
fn explain_choices(refusal: Refusal, choices: &[Selection], options: &EditOptions) -> Refusal {
    if choices.is_empty() || refusal.kind != RefusalKind::NoEffect || refusal.help.is_some() {
        return refusal;
    }
    let way = if choices.len() == options.variants.len() {
        "leave out `--variant` to change that opinion, or `unset` it first"
    } else {
        "outside, it would override another choice; edit that opinion with `--layer source`"
    };
    refusal.help(format!("inside {} the edit is weaker; {way}", listed(choices)))
}

impl Scene {
    /// Carries out the requests in order, each on the stage that those before it left. One refusal refuses them all.
    pub fn edit(&self, requests: &[Request], options: &EditOptions) -> Result<Edit> {
        if options.time.is_some_and(|time| !time.is_finite()) {
            return Err(RefusalKind::BadValue.because("the time must be finite"));
        }
        let mut edit = Edit { scene: self.clone(), ops: Vec::new(), outcomes: Vec::new() };
        if let Destination::Overlay(file) = &options.destination {
            (edit.scene, edit.ops) = self.overlaid(file)?;
        }
        edit.scene = edit.scene.selecting(&options.variants)?;
        for request in requests {
            let prim = request.prim();
            let (Plan { ops, property, notes, mut warnings, .. }, edited) = edit.scene.carry_out(request, options)?;
            warnings.extend(Planner { scene: &edited, options, choices: &[] }.confirm(edited.prim(prim)?, request)?);
            if options.strict
                && let Some(warning) = warnings.first()
            {
                return Err(RefusalKind::Strict.because(warning).help("without `--strict` this is only a warning"));
            }
            let time = options.time.map_or(Time::EARLIEST, Time::At);
            let (before, after) = (edit.scene.stage().property(property), edited.stage().property(property));
            let location =
                after.map(|after| after.resolve(time).map_or(after.location(), |resolved| resolved.location()));
            let [old, new] = [before, after].map(|property| property.and_then(|property| shown(property, time)));
            edit.outcomes.push(Outcome { prim, property, old, new, location, notes, warnings });
            edit.ops.extend(ops);
            edit.scene = edited;
        }
        // The bytes of a binary layer depend on how its ops are batched, and the undo must fit what `apply` makes.
        let is_binary = |outcome: &Outcome| outcome.location.as_ref().is_none_or(|location| location.file.is_binary());
        if requests.len() > 1
            && edit.outcomes.iter().any(is_binary)
            && !matches!(options.destination, Destination::Overlay(_))
        {
            edit.scene = edit.scene.with_draft(self.draft().apply(self.folder(), &edit.ops)?)?;
        }
        Ok(edit)
    }

    /// Plans and applies one request, inside as many of the selected choices as it takes to leave the others alone.
    fn carry_out(&self, request: &Request, options: &EditOptions) -> Result<(Plan, Self)> {
        let mut choices = options.variants.clone();
        loop {
            let explain = |refusal| explain_choices(refusal, &choices, options);
            let planner = Planner { scene: self, options, choices: &choices };
            let mut plan = planner.plan(self.prim(request.prim())?, request)?;
            plan.ops.splice(..0, self.set_listings(&plan.ops));
            plan.choices.clone_from(&choices);
            let owner = self.stage().prim(plan.property.prim_path());
            let edited = self.apply_for(&plan.ops, Some(plan.property.prim_path())).map_err(explain)?;
            // Only its own Material may connect to a node.
            let material = owner.into_iter().flat_map(Prim::ancestors).filter(|&above| is_material(above)).last();
            self.check_removals(&edited, &plan.ops, material.map_or(plan.property.prim_path(), Prim::path))?;
            match (Proof { before: self, after: &edited, request, plan: &plan, named: &options.variants }).reach()? {
                Reach::Confine(selected) => choices.push(selected),
                Reach::Harmless => {
                    let added = &choices[options.variants.len()..];
                    if !added.is_empty() {
                        plan.notes.push(format!("written inside {}, so that the other choices stay", listed(added)));
                    }
                    return Ok((plan, edited));
                }
            }
        }
    }
}

impl<'s> Planner<'s> {
    fn plan(&self, prim: Prim<'s>, request: &Request) -> Result<Plan> {
        match request {
            Request::Set { name, value, .. } if name == "shader" => self.assign_shader(prim, value),
            Request::Set { name, value, .. } => match instance_data::Slot::parse(name)? {
                Some(slot) => self.set_instance_data(prim, slot, value),
                None => self.set(prim, name, value),
            },
            Request::Unset { name, .. } => self.unset(prim, name),
            Request::Bind { material, purpose, .. } => self.bind(prim, *material, *purpose),
        }
    }

    /// On the edited stage: checks what [`Scene::apply`] cannot, that the prim now has what was asked for. Gives
    /// warnings.
    fn confirm(&self, prim: Prim<'s>, request: &Request) -> Result<Vec<String>> {
        match request {
            Request::Set { name, .. } if name == "shader" => self.confirm_shader(prim),
            Request::Bind { material, purpose, .. } => bind::confirm(prim, *material, *purpose),
            _ => Ok(Vec::new()),
        }
    }
}
