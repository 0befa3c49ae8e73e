//! The faults of MaterialX documents, which their reader finds because the layer no longer shows them.

use std::sync::Arc;

use usdlook_mtlx::{Fault, FaultKind};
use usdlook_stage::{Layer, Opinion};

use crate::Rule;
use crate::context::Context;

fn rule_name(kind: FaultKind) -> &'static str {
    match kind {
        FaultKind::Unreadable => "syntax-error",
        FaultKind::MissingInclude => "missing-asset",
        FaultKind::UnknownNode => "unknown-shader",
        FaultKind::VendorNode => "unchecked-shader",
        FaultKind::UnknownInput => "unknown-input",
        FaultKind::InputType => "input-type",
        FaultKind::ConnectionType => "connection-type",
        FaultKind::DanglingLink => "dangling-connection",
        FaultKind::LostInUsd => "lost-in-usd",
        FaultKind::Invalid => "invalid-document",
    }
}

/// Reports those of `layers` and of the studio's library that fall under the `selected` rules.
pub(crate) fn report_faults(context: &Context, layers: &[&Arc<Layer>], selected: &[&'static Rule]) {
    let fragment = context.root.fragment;
    let mut faults: Vec<&Fault> = context.stage.cache().studio_library().faults().iter().collect();
    for layer in layers {
        // An included document may use names that its includer supplies, so it is judged as a part of that.
        let is_only_a_part = layer.asset == *fragment.layer && fragment.uses.is_included(&layer.asset);
        let own = layer.document.iter().flat_map(|document| &document.faults);
        faults.extend(own.filter(|fault| !is_only_a_part || !may_be_supplied(fault)));
    }
    for fault in faults {
        let Some(rule) = selected.iter().find(|rule| rule.name == rule_name(fault.kind)) else { continue };
        let finding = rule.finding(fault.diagnostic.clone()).with_severity(fault.severity);
        let is_about_a_category = fault.kind == FaultKind::VendorNode;
        context.report(if is_about_a_category { finding.once_for(&fault.diagnostic.message) } else { finding });
    }
}

fn may_be_supplied(fault: &Fault) -> bool {
    matches!(fault.kind, FaultKind::DanglingLink | FaultKind::UnknownNode | FaultKind::VendorNode | FaultKind::Invalid)
}

/// Whether the spec lacks its id or its surface because of a fault of its document.
pub(crate) fn is_incomplete(opinion: Opinion) -> bool {
    opinion.layer.document.as_ref().is_some_and(|document| document.is_incomplete(opinion.spec.path))
}

/// Whether the spec has an id that does not fit its inputs, through no fault of its document.
pub(crate) fn is_misread(opinion: Opinion) -> bool {
    opinion.layer.document.as_ref().is_some_and(|document| document.is_misread(opinion.spec.path))
}
