//! Brings what the rules will read of some prims into the processor's cache.
//!
//! A large layer has left the cache by the time it is checked, and a rule waits for each line of it in turn. A loop
//! that does nothing else waits for many at once.

use usdlook_sdf::PropertySpec;
use usdlook_stage::{Opinion, Prim};

/// So many siblings are read ahead together.
pub(crate) const SIBLINGS: usize = 16;

/// With the prims below them, they are at most so many.
const MAX_PRIMS: usize = 128;

/// Of a spec with more, the rest is left to the processor's own guesses.
const MAX_PROPERTIES: usize = 16;

fn first_properties<'s>(opinion: Opinion<'s>) -> impl Iterator<Item = &'s PropertySpec> {
    opinion.spec.properties.iter().take(MAX_PROPERTIES)
}

/// Each pass follows the pointers that the one before has fetched. The sum only keeps the reads from being dropped.
pub(crate) fn read_ahead(siblings: &[Prim]) {
    let mut prims = siblings.to_vec();
    let mut next = 0;
    while let Some(&prim) = prims.get(next) {
        prims.extend(prim.composed_children().take(MAX_PRIMS - prims.len()));
        next += 1;
    }
    let mut opinions: Vec<Opinion> = Vec::with_capacity(2 * prims.len());
    for prim in prims {
        opinions.extend(prim.opinions());
    }
    let mut sum = 0;
    for opinion in &opinions {
        sum += opinion.spec.properties.len() + opinion.spec.api_schemas.items.len() + opinion.spec.path.prim_depth();
    }
    for &opinion in &opinions {
        for spec in first_properties(opinion) {
            sum += usize::from(spec.custom) + spec.name.len() + spec.name_span.end as usize;
        }
    }
    for &opinion in &opinions {
        let text = opinion.layer.source.text().as_bytes();
        for spec in first_properties(opinion) {
            sum += spec.targets.items.len() + spec.metadata.len();
            sum += text.get(spec.name_span.end as usize).map_or(0, |&byte| usize::from(byte));
        }
    }
    for &opinion in &opinions {
        for target in first_properties(opinion).filter_map(|spec| spec.targets.items.first()) {
            sum += target.value.prim_depth();
        }
    }
    std::hint::black_box(sum);
}
