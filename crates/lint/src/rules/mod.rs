//! One rule, one file. Its fixtures are in `fixtures/rules`, under its name.

mod array_length;
mod attribute_token;
mod attribute_type;
mod bad_annotation;
mod binding_not_material;
mod binding_out_of_scope;
mod block_overflow;
mod color_space;
pub(crate) mod composition_error;
mod conflicting_type;
mod connection_cycle;
mod connection_type;
mod dangling_binding;
mod dangling_connection;
mod duplicate_input;
mod encapsulation;
mod engine_field;
mod engine_input;
mod hidden_authorship;
mod ignored_normals;
mod ignored_override;
mod input_type;
mod interface_mismatch;
mod invalid_articulation;
mod invalid_collection_binding;
mod invalid_collider;
mod invalid_crease;
mod invalid_document;
mod invalid_geometry;
mod invalid_joint;
mod invalid_mass;
mod invalid_metadata;
mod invalid_rigid_body;
mod invalid_skeleton;
mod invalid_skinning;
mod invalid_subset;
mod invalid_token;
mod invalid_xform_op;
mod legacy_type;
mod lost_in_usd;
mod material_outside_default_prim;
pub(crate) mod missing_asset;
mod missing_binding_api;
mod missing_default;
mod missing_entry_point;
mod missing_input_prefix;
mod missing_metadata;
mod missing_preview_binding;
mod missing_primvar;
mod missing_skel_api;
mod missing_skel_root;
mod missing_surface;
mod missing_tile;
mod nested_gprim;
mod non_finite;
mod nonstandard_normal_map;
mod normal_map;
mod out_of_range;
mod outside_project;
mod package_file_type;
mod package_layout;
mod primvar_count;
mod quick_look;
mod shader_error;
mod shadowed_value;
mod stale_bake;
mod syntax_error;
mod texture_budget;
mod unchecked_shader;
pub(crate) mod unchecked_variants;
mod undrawable_shader;
mod unknown_attribute;
mod unknown_input;
mod unknown_output;
mod unknown_schema;
mod unknown_shader;
mod unknown_variant;
mod unpaired_authorship;
mod unportable_path;
mod unportable_surface;
pub(crate) mod unreadable_path;
mod unreadable_texture;
pub(crate) mod unsearched_folder;
mod unsupported_field;
mod uv_wrap;
mod vertex_abi;
mod wrong_extent;

use crate::Rule;

/// What most rules need.
mod prelude {
    pub(super) use usdlook_diagnostic::{Severity, nearest};
    pub(super) use usdlook_edit::UsdOp;
    pub(super) use usdlook_material::{DropReason, Implementation, Node, Supply, ValueFault};
    pub(super) use usdlook_sdf::{Path, PropertyKind, Token, token};
    pub(super) use usdlook_shader::ProblemKind;
    pub(super) use usdlook_stage::{Layer, Prim, Property, Time};

    pub(super) use crate::assets::{AssetRole, AssetUse, Whereabouts};
    pub(super) use crate::context::Context;
    pub(super) use crate::finding::as_authored;
    pub(super) use crate::rule::Check;
    pub(super) use crate::subjects::{BindingUse, Connection, Declared, InputValue, NodeInput, PropertyUse};
    pub(super) use crate::surface::Surface;
    pub(super) use crate::{Finding, Fix, Group, Profile, Rule, fixes};
}

/// Within a group, they are listed in this order.
pub static RULES: &[&Rule] = &[
    &unreadable_path::RULE,
    &unsearched_folder::RULE,
    &unchecked_variants::RULE,
    &syntax_error::RULE,
    &invalid_document::RULE,
    &lost_in_usd::RULE,
    &composition_error::RULE,
    &missing_asset::RULE,
    &unportable_path::RULE,
    &unreadable_texture::RULE,
    &ignored_override::RULE,
    &conflicting_type::RULE,
    &missing_binding_api::RULE,
    &dangling_binding::RULE,
    &binding_not_material::RULE,
    &binding_out_of_scope::RULE,
    &material_outside_default_prim::RULE,
    &invalid_collection_binding::RULE,
    &invalid_subset::RULE,
    &encapsulation::RULE,
    &missing_surface::RULE,
    &dangling_connection::RULE,
    &unknown_output::RULE,
    &connection_type::RULE,
    &connection_cycle::RULE,
    &shadowed_value::RULE,
    &stale_bake::RULE,
    &unknown_shader::RULE,
    &unchecked_shader::RULE,
    &undrawable_shader::RULE,
    &unknown_input::RULE,
    &input_type::RULE,
    &legacy_type::RULE,
    &duplicate_input::RULE,
    &engine_input::RULE,
    &out_of_range::RULE,
    &non_finite::RULE,
    &invalid_token::RULE,
    &missing_input_prefix::RULE,
    &color_space::RULE,
    &normal_map::RULE,
    &invalid_geometry::RULE,
    &missing_primvar::RULE,
    &primvar_count::RULE,
    &uv_wrap::RULE,
    &missing_tile::RULE,
    &shader_error::RULE,
    &missing_entry_point::RULE,
    &bad_annotation::RULE,
    &unsupported_field::RULE,
    &block_overflow::RULE,
    &missing_default::RULE,
    &engine_field::RULE,
    &vertex_abi::RULE,
    &interface_mismatch::RULE,
    &texture_budget::RULE,
    &unknown_variant::RULE,
    &outside_project::RULE,
    &missing_metadata::RULE,
    &invalid_metadata::RULE,
    &unpaired_authorship::RULE,
    &hidden_authorship::RULE,
    &package_layout::RULE,
    &package_file_type::RULE,
    &quick_look::RULE,
    &attribute_type::RULE,
    &attribute_token::RULE,
    &unknown_schema::RULE,
    &unknown_attribute::RULE,
    &nested_gprim::RULE,
    &invalid_xform_op::RULE,
    &array_length::RULE,
    &invalid_crease::RULE,
    &wrong_extent::RULE,
    &ignored_normals::RULE,
    &missing_skel_api::RULE,
    &missing_skel_root::RULE,
    &invalid_skeleton::RULE,
    &invalid_skinning::RULE,
    &invalid_rigid_body::RULE,
    &invalid_collider::RULE,
    &invalid_mass::RULE,
    &invalid_joint::RULE,
    &invalid_articulation::RULE,
    &unportable_surface::RULE,
    &missing_preview_binding::RULE,
    &nonstandard_normal_map::RULE,
];

pub fn rule(name: &str) -> Option<&'static Rule> {
    RULES.iter().copied().find(|rule| rule.name == name)
}
