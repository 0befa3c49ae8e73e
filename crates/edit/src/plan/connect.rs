//! Connects an input to the output of a node, or to an interface input.

use usdlook_diagnostic::nearest;
use usdlook_material::{
    Definition, Network, OutputPort, Parameter, Port, Source, have_same_form, is_container, is_material, value_sources,
};
use usdlook_sdf::{Path, Token, ValueType, is_property_name};
use usdlook_stage::{ChoiceScope, Prim, PropertyOpinion, Stage};

use super::destination::Site;
use super::input::Input;
use super::new::{output_attribute, terminal_of};
use super::site_ops::TOKEN;
use super::{Plan, Planner, listed, quoted_list};
use crate::refusal::Result;
use crate::{Refusal, RefusalKind};

/// An attribute that can be read, whether it is authored or not.
#[derive(Clone, Copy)]
struct Feed {
    attribute: Token,
    ty: ValueType,
    /// `None` unless a definition has it.
    port: Option<OutputPort>,
}

/// Why the input cannot read the feed of `node`.
fn misfit(input: &Input, node: Prim, feed: Feed) -> Option<Refusal> {
    let refusal = |wanted: &dyn std::fmt::Display, given: &dyn std::fmt::Display| {
        let (name, source) = (input.name, node.path().property(feed.attribute));
        RefusalKind::ConnectionType.because(format!("`{name}` takes `{wanted}`, but `{source}` gives `{given}`"))
    };
    for parameter in &input.parameters {
        if !feed.attribute.starts_with("inputs:") && !parameter.can_vary() {
            let message = format!("`{}` is one value for the whole material, so no node can feed it", input.name);
            return Some(RefusalKind::ConnectionType.because(message));
        }
        if let Some((wanted, given)) = feed.port.and_then(|port| parameter.materialx_mismatch(port)) {
            let refusal = refusal(&wanted, &given);
            return Some(match usdlook_mtlx::converter(given, wanted) {
                Some(converter) => refusal.help(format!("put an `{converter}` between them")),
                None => refusal,
            });
        }
        if !parameter.can_read(feed.ty) {
            return Some(refusal(&parameter.ty, &feed.ty));
        }
    }
    let declared = input.authored.and_then(|authored| authored.ty())?;
    (input.parameters.is_empty() && !have_same_form(declared, feed.ty)).then(|| refusal(&declared, &feed.ty))
}

impl<'s> Planner<'s> {
    pub(super) fn connect(&self, prim: Prim<'s>, name: &str, source: &str) -> Result<Plan> {
        let (node, port) = match source.rsplit_once('.') {
            Some((node, port)) if is_property_name(port) => (node, Some(port)),
            _ => (source, None),
        };
        if is_material(prim) && name == "surface" {
            return self.connect_surface(prim, self.node_in(prim, node)?);
        }
        let input = self.input(prim, name, true)?;
        self.refuse_engine_field(&input)?;
        let container = input.owner.ancestors().skip(1).find(|&above| is_container(above));
        let Some(container) = container else {
            let message = format!("`{}` is not a node inside a Material", input.owner.path());
            return Err(RefusalKind::Encapsulation.because(message).help("name the node whose input is to be fed"));
        };
        let reads_interface = port.is_some_and(|port| port.starts_with("inputs:"));
        let node = if reads_interface { self.interface_in(container, node)? } else { self.node_in(container, node)? };
        let feed = self.feed_for(&input, node, port)?;

        let ty = input.authored.and_then(|authored| authored.ty());
        let ty = ty.or(input.parameters.first().map(|parameter| parameter.ty)).unwrap_or(feed.ty);
        let site = self.connection_site(input.owner, input.name)?;
        let mut plan = Plan::new(input.owner.path().property(input.name));
        plan.notes.extend(self.wider_reach(input.owner, &site));
        if node.attribute(feed.attribute).is_none() {
            plan.ops.push(self.site(node, None)?.declare(feed.attribute, feed.ty));
        }
        plan.ops.push(site.connect(input.name, ty, node.path().property(feed.attribute))?);
        Ok(plan)
    }

    /// Where a connection of the attribute would win over its values and its other connections.
    pub(super) fn connection_site(&self, owner: Prim<'s>, name: Token) -> Result<Site<'s>> {
        let says_something = |opinion: &PropertyOpinion| {
            opinion.spec.targets.is_authored() || opinion.spec.default.is_some() || opinion.spec.animation.is_some()
        };
        self.site(owner, owner.attribute(name).and_then(|attribute| attribute.opinions().find(says_something)))
    }

    fn connect_surface(&self, material: Prim<'s>, node: Prim<'s>) -> Result<Plan> {
        let definition = self.scene.library().definition(node);
        let Some(definition) = definition.filter(|definition| definition.is_surface()) else {
            return Err(RefusalKind::ConnectionType.because(format!("`{}` gives no surface", node.path())));
        };
        let [terminal, output] = terminal_of(definition);
        let mut plan = Plan::new(material.path().property(terminal));
        if node.attribute(output).is_none() {
            plan.ops.push(self.site(node, None)?.declare(output, TOKEN));
        }
        plan.ops.push(self.connection_site(material, terminal)?.connect(
            terminal,
            TOKEN,
            node.path().property(output),
        )?);
        Ok(plan)
    }

    fn prim_from(&self, container: Prim<'s>, text: &str) -> Result<Prim<'s>> {
        match Path::parse_from(container.path(), text) {
            Ok(path) if path.is_prim() && !path.has_variant() => self.scene.prim(path),
            _ => Err(RefusalKind::BadValue.because(format!("`{text}` is not the name or the path of a node"))),
        }
    }

    fn node_in(&self, container: Prim<'s>, text: &str) -> Result<Prim<'s>> {
        let node = self.prim_from(container, text)?;
        if node.ancestors().skip(1).find(|&above| is_container(above)) != Some(container) {
            let message = format!("`{}` is not a node of `{}`", node.path(), container.path());
            return Err(RefusalKind::Encapsulation.because(message).help("`copy` or `move` it there first"));
        }
        Ok(node)
    }

    fn interface_in(&self, container: Prim<'s>, text: &str) -> Result<Prim<'s>> {
        if text.is_empty() || self.prim_from(container, text)? == container {
            return Ok(container);
        }
        let message = format!("of all inputs, the node can read only those of `{}`", container.path());
        Err(RefusalKind::Encapsulation.because(message).help("`publish` the value, and connect both to that"))
    }

    /// The named port of the node, or else the one output that suits the input.
    fn feed_for(&self, input: &Input, node: Prim<'s>, port: Option<&str>) -> Result<Feed> {
        let side = if port.is_some_and(|port| port.starts_with("inputs:")) { "inputs:" } else { "outputs:" };
        let mut feeds = feeds_of(node, self.scene.library().definition(node), side);
        let name_of = |feed: &Feed| Port::of(feed.attribute).map_or("", |(_, name)| name);
        let unknown = |message: String| RefusalKind::UnknownName.because(message);
        if let Some(port) = port.map(|port| port.trim_start_matches(side)) {
            let Some(&feed) = feeds.iter().find(|feed| name_of(feed) == port) else {
                let names = || feeds.iter().map(name_of);
                let refusal = unknown(format!("`{}` has no `{side}{port}`", node.path()));
                let refusal =
                    if feeds.is_empty() { refusal } else { refusal.help(format!("it has {}", quoted_list(names()))) };
                return Err(refusal.suggest(nearest(port, names())));
            };
            feeds = vec![feed];
        }
        let fitting: Vec<Feed> = feeds.iter().copied().filter(|&feed| misfit(input, node, feed).is_none()).collect();
        match fitting[..] {
            [only] => Ok(only),
            [] => Err(feeds
                .iter()
                .find_map(|&feed| misfit(input, node, feed))
                .unwrap_or_else(|| unknown(format!("`{}` has no outputs that are known", node.path())))),
            _ => {
                let names = quoted_list(fitting.iter().map(|feed| format!("{}.{}", node.name(), name_of(feed))));
                let message = format!("several outputs of `{}` suit `{}`", node.path(), input.name);
                Err(RefusalKind::Ambiguous.because(message).help(format!("name one of {names}")))
            }
        }
    }

    /// Refuses a connection by which its node would depend on itself, under any choice.
    pub(super) fn confirm_no_cycle(&self, input: Path) -> Result<()> {
        let closes_loop = |stage: &Stage| {
            let Some(attribute) = stage.property(input) else { return false };
            value_sources(attribute).iter().any(|source| {
                let Source::Output(output) = source else { return false };
                Network::new(output.prim, self.scene.library()).node_at(input.prim_path()).is_some()
            })
        };
        let message = format!("`{input}` would depend on its own result");
        if closes_loop(self.scene.stage()) {
            return Err(RefusalKind::ConnectionCycle.because(message));
        }
        for other in self.scene.stage().alternatives(ChoiceScope::Prim(input.prim_path())) {
            if closes_loop(&other.stage) {
                return Err(
                    RefusalKind::ConnectionCycle.because(format!("{message} under {}", listed(&other.selections)))
                );
            }
        }
        Ok(())
    }

    pub(super) fn refuse_engine_field(&self, input: &Input) -> Result<()> {
        let Some(Parameter { name, location, .. }) = input.parameters.iter().find(|parameter| parameter.is_engine)
        else {
            return Ok(());
        };
        let message = format!("`{name}` is an engine field: the runtime fills it, and an authored value never wins");
        let refusal =
            RefusalKind::EngineField.because(message).help("supply it with `--engine NAME=VALUE` when rendering");
        Err(Refusal { location: location.clone(), ..refusal })
    }
}

/// The outputs that the node's definition has, or else the attributes on that `side` which it authors.
fn feeds_of(node: Prim, definition: Option<&Definition>, side: &str) -> Vec<Feed> {
    let mut feeds = Vec::new();
    for &port in definition.iter().flat_map(|definition| &definition.outputs) {
        if !port.is_withdrawn {
            feeds.push(Feed { attribute: output_attribute(port.name), ty: port.ty, port: Some(port) });
        }
    }
    if feeds.is_empty() {
        for authored in node.properties_in(side) {
            feeds.extend(authored.ty().map(|ty| Feed { attribute: authored.name(), ty, port: None }));
        }
    }
    feeds
}
