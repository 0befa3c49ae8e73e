//! Findings about WESL shaders.

use usdlook_diagnostic::Severity;
use usdlook_material::{Implementation, Node, NodeKind};
use usdlook_shader::ProblemKind;

use crate::context::Context;
use crate::{Rule, rule};

/// The level of a shader's problem where no settings change it.
pub fn shader_severity(kind: ProblemKind) -> Severity {
    match kind {
        ProblemKind::NeedsHalfFloats => Severity::Info,
        _ => rule(kind.rule()).map_or(Severity::Error, |rule| rule.severity),
    }
}

impl Context<'_> {
    /// Reports why the two stages of a WESL node do not fit, if that falls under `rule`.
    pub(crate) fn report_pairing(&self, rule: &'static Rule, node: &Node) {
        let Some(NodeKind::Wesl { pairing_problem: Some(problem), vertex, .. }) = node.kind() else { return };
        // Where the file of a vertex stage is missing, the renderer's own has been taken for it.
        let lacks_its_vertex_stage =
            vertex.is_none() && matches!(node.implementation, Implementation::Wesl(source) if source.vertex.is_some());
        if problem.kind.rule() == rule.name && !lacks_its_vertex_stage {
            self.report(rule.finding(problem.diagnostic.clone()));
        }
    }
}
