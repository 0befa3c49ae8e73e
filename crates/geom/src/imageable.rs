//! Which prims a renderer shows.

use usdlook_sdf::{Specifier, Token, token};
use usdlook_stage::{Prim, Time};

use crate::PrimAt;

/// Whether a renderer reaches the prim. The prototypes of a PointInstancer count, though they are kept under an `over`
/// so that they are drawn only through it.
pub fn is_drawn(prim: Prim) -> bool {
    if prim.is_concrete() {
        return true;
    }
    if !prim.is_active() {
        return false;
    }
    let Some(holder) = prim.ancestors().find(|above| above.is_defined() || above.specifier() != Specifier::Def) else {
        return false;
    };
    holder != prim && holder.ancestors().any(|above| above.is_a(token!("PointInstancer")) && above.is_concrete())
}

/// Whether the prim or one below it may be drawn.
pub fn may_hold_drawn(prim: Prim) -> bool {
    prim.is_concrete() || prim.is_active() && prim.ancestors().any(|above| above.is_a(token!("PointInstancer")))
}

/// Whether the prim hides itself and all below it.
pub fn is_invisible(at: PrimAt) -> bool {
    at.prim.is_a(token!("Imageable")) && at.token(token!("visibility")) == "invisible"
}

/// The purpose that the prim gives itself and the prims below it.
pub fn own_purpose(prim: Prim) -> Option<Token> {
    if !prim.is_a(token!("Imageable")) {
        return None;
    }
    prim.attribute(token!("purpose"))?.token(Time::Default)
}

pub fn inherited_purpose(prim: Prim) -> Token {
    prim.ancestors().find_map(own_purpose).unwrap_or(token!("default"))
}
