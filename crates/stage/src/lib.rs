//! Layers, composition and value resolution.
//!
//! A layer is parsed once and never changes. A [`Stage`] composes each prim the first time that it is asked for, and
//! every value that it gives comes with the spec that holds it.

mod alternatives;
mod collection;
mod compose;
mod error;
mod few;
mod flatten;
mod format;
mod ids;
mod layer;
mod layer_cache;
mod layer_stack;
pub mod limits;
mod mapping;
mod new_values;
mod opinion;
mod path_expression;
mod populate;
mod prim;
mod prim_table;
mod property;
mod relocates;
mod rewrite;
mod root_mapping;
mod schema;
mod selections;
mod stage;
mod threads;
mod tree;
mod use_graph;
mod uses;
mod value;
mod variables;
mod variant_search;

pub use alternatives::{Alternative, ChoiceScope};
pub use collection::{Collection, Membership};
pub use compose::ArcKind;
pub use error::{CompositionError, CompositionErrorKind};
pub use flatten::{FlatPrim, Treatment};
pub use format::{FormatError, LAYER_EXTENSIONS, LayerFormat};
pub use ids::{LayerId, SpecId, ValueId};
pub use layer::{Layer, LoadError};
pub use layer_cache::LayerCache;
pub use layer_stack::{RejectedLayers, is_installed_schema};
pub use limits::LimitExceeded;
pub use new_values::NewValues;
pub use opinion::{Opinion, PropertyOpinion};
pub use path_expression::MatchProgress;
pub use populate::Prototype;
pub use prim::{Prim, VariantSet};
pub use prim_table::PrimTable;
pub use property::{Property, Target, Targets};
pub use rewrite::Rewriter;
pub use selections::{Selection, SelectionError, Selections};
pub use stage::{OpenError, Stage, StageOptions};
pub use threads::for_each_in_shares;
pub use usdlook_asset::{
    Asset, BUILT_IN_SCHEME, ChangedFiles, Disk, Files, MemoryFiles, ReadError, ResolveError, Resolver, SharedMap,
    UDIM_MARK, absolute, is_searched, normalize, split_package, split_scheme,
};
pub use use_graph::{Placement, TooManyPlacements, UseGraph, reach};
pub use uses::{AuthoredPath, LayerUse, PathRole, internal_targets};
pub use value::{Resolved, Time, ValueSource, matches_clip_template};
pub use variables::{ExpressionError, Variables, is_expression};
pub use variant_search::{OpenSet, SearchLimit, SearchPlan, Trial, Untried, VariantSearch, only_places_or_hides};
