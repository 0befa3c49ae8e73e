//! The numbers that an input has in one picture.

use usdlook_material::Node;
use usdlook_sdf::Path;
use usdlook_stage::Time;

/// A value that stands in for what an attribute holds, as while a slider is dragged.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub attribute: Path,
    pub numbers: &'a [f64],
}

/// The value of an input that no node feeds.
pub(crate) fn numbers(node: &Node, name: &str, time: Time, trial: Option<Trial>) -> Vec<f64> {
    let numbers = node.value(name, time).map(|value| value.doubles().into_owned()).unwrap_or_default();
    if let Some(trial) = trial
        && trial.numbers.len() == numbers.len()
        && Some(trial.attribute) == node.value_path(name)
    {
        return trial.numbers.to_vec();
    }
    numbers
}
