//! Composes the values of `pathExpression` attributes.

use usdlook_sdf::path_expression::{PathExpression, PathExpressionError};
use usdlook_sdf::{Components, DecodeError, TypedValue};

use super::{Resolved, Time, ValueSource};
use crate::Property;

fn undecodable(error: PathExpressionError) -> DecodeError {
    DecodeError(format!("a path expression is invalid: {error}"))
}

impl Resolved<'_> {
    /// Pixar anchors the relative paths of a default, and leaves those of a time sample as they are.
    fn on_stage(&self, text: &str) -> Result<PathExpression, DecodeError> {
        let owner = self.opinion.owner;
        let mut expression: PathExpression = text.parse().map_err(undecodable)?;
        if matches!(self.source, ValueSource::Default(_)) {
            expression = expression.anchored(owner.spec.path.without_variants());
        }
        Ok(expression.translated(&|path| owner.to_stage(path)))
    }

    /// The elements of an array are carried to the stage one by one, and take in no weaker opinion.
    pub(super) fn expressions_on_stage(&self, value: &TypedValue) -> Result<TypedValue, DecodeError> {
        let texts = value.texts().iter().map(|text| Ok(self.on_stage(text)?.to_string().into()));
        Ok(TypedValue { ty: value.ty, components: Components::Text(texts.collect::<Result<_, _>>()?) })
    }
}

impl Property<'_> {
    /// Each opinion may take in the next weaker one as `%_`.
    pub(crate) fn expression(self, time: Time) -> Result<Option<PathExpression>, DecodeError> {
        let mut composed: Option<PathExpression> = None;
        for source in self.sources(time) {
            let Some(text) = source.step(time, false)?.value.typed().and_then(TypedValue::as_text) else { break };
            let weaker = source.on_stage(&text)?;
            let expression = match composed {
                None => weaker,
                Some(stronger) => stronger
                    .resolve(&mut |reference| reference.is_weaker_reference().then(|| weaker.clone()))
                    .map_err(undecodable)?,
            };
            let is_complete = !expression.any(&PathExpression::is_weaker_reference);
            composed = Some(expression);
            if is_complete {
                break;
            }
        }
        let mut no_weaker =
            |reference: &PathExpression| reference.is_weaker_reference().then_some(PathExpression::Nothing);
        composed.map(|expression| expression.resolve(&mut no_weaker)).transpose().map_err(undecodable)
    }
}
