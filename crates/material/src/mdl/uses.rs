//! The files that an MDL module names: the modules that it imports, and its textures and other resources.

use usdlook_diagnostic::Span;

use super::tokens::{Token, tokens};

const RESOURCE_TYPES: [&str; 6] =
    ["texture_2d", "texture_3d", "texture_cube", "texture_ptex", "light_profile", "bsdf_measurement"];

/// A file that a module names relative to itself. What it names from the root of the search paths is left out.
pub struct MdlUse {
    pub path: String,
    pub is_module: bool,
    /// Whether a renderer looks in its search paths too, when the file is not beside the module.
    pub is_searched: bool,
    pub span: Span,
}

pub fn mdl_uses(text: &str) -> Vec<MdlUse> {
    let tokens = tokens(text);
    let mut uses = Vec::new();
    for statement in tokens.split(|token| token.text == ";") {
        let Some(keyword) = statement.iter().position(|token| matches!(token.text, "import" | "using")) else {
            continue;
        };
        let rest = &statement[keyword + 1..];
        if statement[keyword].text == "import" {
            uses.extend(rest.split(|token| token.text == ",").filter_map(|name| module(name, true)));
        } else if let Some(end) = rest.iter().position(|token| token.text == "import") {
            uses.extend(module(&rest[..end], false));
        }
    }
    for (index, token) in tokens.iter().enumerate() {
        if RESOURCE_TYPES.contains(&token.text) {
            uses.extend(resource(&tokens[index + 1..]));
        }
    }
    uses
}

/// The module of a name such as `..::shared::noise`. With `ends_in_item`, its last part is no part of the module's.
fn module(name: &[Token], ends_in_item: bool) -> Option<MdlUse> {
    let spelt: String = name.iter().map(|token| token.text.trim_matches(['"', '\''])).collect();
    let module = if ends_in_item { spelt.rsplit_once("::")?.0 } else { &spelt };
    if module.is_empty() || module.starts_with("::") {
        return None;
    }
    let (path, span) = (module.replace("::", "/") + ".mdl", name.first()?.span.to(name.last()?.span));
    Some(MdlUse { is_searched: !path.starts_with('.'), path, is_module: true, span })
}

/// The file in the arguments that follow the type of a resource, or a variable's name after that.
fn resource(tokens: &[Token]) -> Option<MdlUse> {
    let open = tokens.iter().take(2).position(|token| token.text == "(")?;
    let literal = match &tokens[open + 1..] {
        [name, colon, literal, ..] if name.text == "name" && colon.text == ":" => literal,
        [literal, ..] => literal,
        [] => return None,
    };
    let path = literal.text.strip_prefix('"')?.strip_suffix('"')?;
    if path.is_empty() || path.starts_with('/') {
        return None;
    }
    Some(MdlUse { path: path.to_owned(), is_module: false, is_searched: !path.starts_with('.'), span: literal.span })
}
