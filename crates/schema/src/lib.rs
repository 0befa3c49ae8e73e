//! The prim types, API schemas, attributes and fallbacks that OpenUSD defines.
