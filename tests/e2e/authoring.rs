//! The commands that make, wire and rearrange materials.
