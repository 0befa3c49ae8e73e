@publish import usdlook::instance::Instance as Mesh;

const MESH_FLAGS_SHADOW_RECEIVER_BIT: u32 = 1u << 29u;
const MESH_FLAGS_TRANSMITTED_SHADOW_RECEIVER_BIT: u32 = 1u << 30u;
const MESH_FLAGS_SIGN_DETERMINANT_MODEL_3X3_BIT: u32 = 1u << 31u;
