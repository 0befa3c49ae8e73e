//! What a Shader prim says that it is.

use usdlook_sdf::{Token, token};
use usdlook_shader::Shader;
use usdlook_stage::{Prim, Property, Time};

/// The attributes that name a WESL shader.
#[derive(Clone, Copy)]
pub struct WeslSource<'s> {
    /// An asset path, or with `sourceCode` the text itself.
    pub fragment: Property<'s>,
    pub vertex: Option<Property<'s>>,
    pub interface: Option<Property<'s>>,
}

#[derive(Clone, Copy)]
pub enum Implementation<'s> {
    Wesl(WeslSource<'s>),
    /// The node that `info:id` names, known or not.
    Id(Property<'s>, Token),
    /// Source in another language, such as `mdl`; empty when the attribute names none.
    Source(Property<'s>, &'static str),
    /// There is an implementation, in this attribute, but `info:implementationSource` points elsewhere.
    Disowned(Property<'s>),
    Missing,
}

impl<'s> WeslSource<'s> {
    /// The attribute that names another interface than `fragment` declares, and what to say of that.
    pub fn interface_mismatch(self, fragment: &Shader) -> Option<(Property<'s>, String)> {
        let (attribute, expected) = (self.interface?, self.interface?.text(Time::Default)?);
        let has = match &fragment.schema.as_ref()?.interface {
            Some((id, _)) if expected == id.as_str() => return None,
            Some((id, _)) => format!("is `{id}`"),
            None => "declares none".to_owned(),
        };
        Some((attribute, format!("the material expects the interface `{expected}`, but `{}` {has}", fragment.name())))
    }
}

/// An attribute of a Shader that names a WESL file or holds WESL text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WeslAttribute {
    FragmentAsset,
    VertexAsset,
    /// The text of either stage.
    Code,
}

impl WeslAttribute {
    pub fn of(name: Token) -> Option<Self> {
        match name.strip_prefix("info:wesl:").or(name.strip_prefix("info:wgsl:"))? {
            "sourceAsset" => Some(Self::FragmentAsset),
            "vertexAsset" => Some(Self::VertexAsset),
            "sourceCode" | "vertex:sourceCode" => Some(Self::Code),
            _ => None,
        }
    }

    /// The attribute that holds as text what the attribute `name` names as a file.
    pub fn code_name(name: Token) -> Token {
        Token::new(&name.replace("sourceAsset", "sourceCode").replace("vertexAsset", "vertex:sourceCode"))
    }
}

/// Whether the attribute of this name gives a Shader's source, in any language.
pub fn is_source_name(name: Token) -> bool {
    name.starts_with("info:") && (name.ends_with(":sourceAsset") || name.ends_with(":sourceCode"))
}

/// Whether an attribute that names a shader holds its text, rather than the path of its file.
pub fn is_source_code(attribute: Property) -> bool {
    attribute.name().ends_with(":sourceCode")
}

/// `info:wgsl:*` means the same as `info:wesl:*`.
fn wesl_attribute<'s>(shader: Prim<'s>, names: [Token; 2]) -> Option<Property<'s>> {
    names.into_iter().find_map(|name| shader.attribute(name).filter(|attribute| says_something(*attribute)))
}

fn says_something(attribute: Property) -> bool {
    attribute.text(Time::Default).is_some_and(|text| !text.is_empty())
}

pub fn implementation(shader: Prim<'_>) -> Implementation<'_> {
    let text = |name| shader.attribute(name).and_then(|attribute| Some((attribute, attribute.token(Time::Default)?)));
    let id = text(token!("info:id")).filter(|(_, id)| !id.is_empty());
    let kind = text(token!("info:implementationSource")).map_or("id", |(_, kind)| kind.as_str());
    let by_source = matches!(kind, "sourceAsset" | "sourceCode");
    if !by_source && let Some((attribute, id)) = id {
        return Implementation::Id(attribute, id);
    }
    let names = match kind {
        "sourceCode" => [token!("info:wesl:sourceCode"), token!("info:wgsl:sourceCode")],
        _ => [token!("info:wesl:sourceAsset"), token!("info:wgsl:sourceAsset")],
    };
    if by_source && let Some(fragment) = wesl_attribute(shader, names) {
        let vertex = wesl_attribute(shader, [token!("info:wesl:vertexAsset"), token!("info:wgsl:vertexAsset")])
            .or_else(|| {
                wesl_attribute(shader, [token!("info:wesl:vertex:sourceCode"), token!("info:wgsl:vertex:sourceCode")])
            });
        let interface = wesl_attribute(shader, [token!("info:wesl:interface"), token!("info:wgsl:interface")]);
        return Implementation::Wesl(WeslSource { fragment, vertex, interface });
    }
    let sources: Vec<_> =
        shader.properties_where(is_source_name).into_iter().filter(|source| says_something(*source)).collect();
    for &source in &sources {
        if by_source && let Some(language) = source.name().as_str().trim_start_matches("info:").strip_suffix(kind) {
            return Implementation::Source(source, language.trim_end_matches(':'));
        }
    }
    match sources.first().copied().or(id.map(|(attribute, _)| attribute)) {
        Some(attribute) => Implementation::Disowned(attribute),
        None => Implementation::Missing,
    }
}
