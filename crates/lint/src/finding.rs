//! What a rule reports.

use std::path::PathBuf;

use usdlook_diagnostic::{Diagnostic, Location, Severity, Span};
use usdlook_edit::UsdOp;
use usdlook_sdf::{ListOpKind, Path, Specifier, Token};
use usdlook_stage::{Layer, Opinion, Prim, Property, PropertyOpinion, Selection, Target};

use crate::Rule;

/// Its message names nothing that differs between the prims and stages that reach one cause.
pub struct Finding {
    pub rule: &'static Rule,
    /// The rule's, unless this case of it is milder.
    pub severity: Severity,
    pub diagnostic: Diagnostic,
    /// On the stage. `None` when the fault is a file's, whatever stage uses it.
    pub path: Option<Path>,
    /// In the layer.
    pub spec: Option<Path>,
    pub variants: Vec<Selection>,
    pub fix: Option<Fix>,
    pub cause: Option<Cause>,
    /// It stands for all of its rule at its place, however they are worded.
    pub(crate) alone_at_place: bool,
}

/// Findings with the same key are one.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct FindingKey {
    rule: &'static str,
    file: PathBuf,
    span: Option<Span>,
    spec: Option<Path>,
    message: Option<String>,
}

/// Findings of a rule that have the same cause are one.
pub enum Cause {
    Anywhere(String),
    InFile(String),
}

/// The ops that mend a finding. They are made all or none.
#[derive(Clone, Debug)]
pub struct Fix {
    /// Follows "will".
    pub message: String,
    /// It leaves the picture as its author sees it.
    pub safe: bool,
    /// They name their layers by absolute paths.
    pub ops: Vec<UsdOp>,
}

impl Fix {
    pub(crate) fn safe(message: impl Into<String>, ops: Vec<UsdOp>) -> Self {
        Self { message: message.into(), safe: true, ops }
    }

    pub(crate) fn changing_the_picture(message: impl Into<String>, ops: Vec<UsdOp>) -> Self {
        Self { safe: false, ..Self::safe(message, ops) }
    }
}

/// The spec that makes a prim what it is: the weakest `def` with a type, where every user of an asset finds it.
pub(crate) fn defining_opinion(prim: Prim<'_>) -> Option<Opinion<'_>> {
    let defines =
        |opinion: &Opinion| opinion.spec.specifier == Specifier::Def && opinion.spec.type_name == prim.type_name();
    prim.opinions().rfind(defines).or_else(|| prim.opinions().next())
}

/// Where the spec adds `api` to its prim's schemas, if it does.
pub(crate) fn application(opinion: Opinion, api: Token) -> Option<Span> {
    let mut items = opinion.spec.api_schemas.items.iter();
    let item =
        items.find(|item| item.value == api && !matches!(item.kind, ListOpKind::Delete | ListOpKind::Reorder))?;
    Some(item.span)
}

impl Rule {
    pub(crate) fn finding(&'static self, diagnostic: Diagnostic) -> Finding {
        let (path, spec, variants, fix, cause, alone_at_place) = Default::default();
        Finding { rule: self, severity: self.severity, diagnostic, path, spec, variants, fix, cause, alone_at_place }
    }

    pub(crate) fn at_spec(&'static self, prim: Prim, opinion: Opinion, message: impl Into<String>) -> Finding {
        let finding = self.finding(Diagnostic::new(opinion.location(), message));
        Finding { path: Some(prim.path()), spec: Some(opinion.spec.path), ..finding }
    }

    pub(crate) fn at_prim(&'static self, prim: Prim, message: impl Into<String>) -> Finding {
        match defining_opinion(prim) {
            Some(opinion) => self.at_spec(prim, opinion, message),
            None => self.finding(Diagnostic::new(Location::whole(&prim.stage().root_layer().source), message)),
        }
    }

    /// At the entry of `apiSchemas` that applies a schema, or else at the prim.
    pub(crate) fn at_api(&'static self, prim: Prim, api: Token, message: impl Into<String>) -> Finding {
        for opinion in prim.opinions() {
            if let Some(span) = application(opinion, api) {
                return self.in_spec(prim, opinion, span, message);
            }
        }
        self.at_prim(prim, message)
    }

    /// At a part of the metadata of a prim's spec.
    pub(crate) fn in_spec(
        &'static self,
        prim: Prim,
        opinion: Opinion,
        span: Span,
        message: impl Into<String>,
    ) -> Finding {
        let finding = self.finding(Diagnostic::new(opinion.layer.location(span), message));
        Finding { path: Some(prim.path()), spec: Some(opinion.spec.path), ..finding }
    }

    /// At a field of a layer's own metadata, or at its first line if it has no such field.
    pub(crate) fn at_layer_field(&'static self, layer: &Layer, name: Token, message: impl Into<String>) -> Finding {
        let span = layer.data.field(name).map_or_else(|| layer.source.line_span(0), |field| field.span);
        let finding = self.finding(Diagnostic::new(layer.location(span), message));
        Finding { spec: Some(Path::root()), ..finding }.once_in_file_for(name)
    }

    pub(crate) fn at_span(
        &'static self,
        prim: Prim,
        opinion: PropertyOpinion,
        span: Span,
        message: impl Into<String>,
    ) -> Finding {
        let finding = self.finding(Diagnostic::new(opinion.at(span), message));
        Finding { path: Some(prim.path().property(opinion.spec.name)), spec: Some(opinion.path()), ..finding }
    }

    pub(crate) fn at_name(&'static self, prim: Prim, opinion: PropertyOpinion, message: impl Into<String>) -> Finding {
        self.at_span(prim, opinion, opinion.spec.name_span, message)
    }

    pub(crate) fn at_property(&'static self, property: Property, message: impl Into<String>) -> Finding {
        self.at_name(property.prim, property.strongest, message)
    }

    /// At the literal that gives an attribute its value.
    pub(crate) fn at_value(&'static self, attribute: Property, message: impl Into<String>) -> Finding {
        match attribute.resolve(usdlook_stage::Time::EARLIEST) {
            Some(resolved) => self.at_span(attribute.prim, resolved.opinion, resolved.span(), message),
            None => self.at_property(attribute, message),
        }
    }

    pub(crate) fn at_target(&'static self, prim: Prim, target: Target, message: impl Into<String>) -> Finding {
        self.at_span(prim, target.opinion, target.span, message)
    }
}

impl Finding {
    pub(crate) fn key(&self) -> FindingKey {
        let Diagnostic { location, message, .. } = &self.diagnostic;
        FindingKey {
            rule: self.rule.name,
            file: location.file.path().to_owned(),
            span: location.span,
            // A span is the better place: one element of a MaterialX document may give a spec to each Material.
            spec: if location.span.is_some() { None } else { self.spec },
            message: (!self.alone_at_place).then(|| message.clone()),
        }
    }

    fn with(self, change: impl FnOnce(Diagnostic) -> Diagnostic) -> Self {
        Self { diagnostic: change(self.diagnostic), ..self }
    }

    pub(crate) fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub(crate) fn label(self, label: impl Into<String>) -> Self {
        self.with(|diagnostic| diagnostic.label(label))
    }

    pub(crate) fn note(self, note: impl Into<String>) -> Self {
        self.with(|diagnostic| diagnostic.note(note))
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        self.with(|diagnostic| diagnostic.help(help))
    }

    pub(crate) fn suggest(self, candidate: Option<impl std::fmt::Display>) -> Self {
        self.with(|diagnostic| diagnostic.suggest(candidate))
    }

    pub(crate) fn related(self, location: impl Into<Option<Location>>, message: impl Into<String>) -> Self {
        match location.into() {
            Some(location) => self.with(|diagnostic| diagnostic.related(location, message)),
            None => self,
        }
    }

    pub(crate) fn fix(self, fix: Option<Fix>) -> Self {
        Self { fix, ..self }
    }

    pub(crate) fn once_for(self, cause: impl Into<String>) -> Self {
        Self { cause: Some(Cause::Anywhere(cause.into())), ..self }
    }

    pub(crate) fn once_in_file_for(self, cause: impl ToString) -> Self {
        Self { cause: Some(Cause::InFile(cause.to_string())), ..self }
    }
}

/// A target as its own layer spells it, which is the same for every prim that the layer reaches.
pub(crate) fn as_authored(target: Target) -> Path {
    target.opinion.owner.to_layer(target.path).unwrap_or(target.path)
}
