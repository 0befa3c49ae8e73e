//! Edits as a user spells them, with patterns and names that only the scene can resolve.

use std::path::PathBuf;

use usdlook_edit::{EditOptions, Literal, Refusal, RefusalKind, Request, Scene};
use usdlook_sdf::path_expression::PathExpression;
use usdlook_sdf::{Path, Token};
use usdlook_stage::{Asset, LAYER_EXTENSIONS};

/// One edit, the same for the command line, scripts and the library. `prims` is a path or a pattern.
pub enum Operation {
    Set {
        prims: String,
        values: Vec<(String, Literal)>,
    },
    Unset {
        prims: String,
        names: Vec<String>,
    },
    /// With a `library`, the material is one of that file.
    Bind {
        prims: String,
        material: Option<String>,
        library: Option<PathBuf>,
        purpose: Option<String>,
    },
    Unbind {
        prims: String,
        purpose: Option<String>,
    },
    New {
        path: String,
        recipe: NewOptions,
    },
    /// Each input comes with its source.
    Connect {
        prims: String,
        sources: Vec<(String, String)>,
    },
    /// Each input may come with the name of the interface input.
    Publish {
        prims: String,
        inputs: Vec<(String, Option<String>)>,
    },
    Move {
        prims: String,
        to: String,
    },
    Copy {
        prims: String,
        to: String,
    },
    Remove {
        prims: Vec<String>,
    },
}

/// What a new Material or node is made of. By default it is a UsdPreviewSurface that nothing is bound to.
#[derive(Clone, Debug, Default)]
pub struct NewOptions {
    #[doc(hidden)]
    pub shader: Option<String>,
    #[doc(hidden)]
    pub maps: Vec<PathBuf>,
    #[doc(hidden)]
    pub bind: Vec<String>,
    #[doc(hidden)]
    pub values: Vec<(String, Literal)>,
}

impl NewOptions {
    /// Takes a node's id, a MaterialX category, or a `.wesl`, `.mdl` or `.mtlx` file.
    pub fn shader(self, shader: &str) -> Self {
        Self { shader: Some(shader.into()), ..self }
    }

    /// Wires the images of a folder to the surface, by their names.
    pub fn maps(mut self, folder: impl Into<PathBuf>) -> Self {
        self.maps.push(folder.into());
        self
    }

    /// Binds the Material to a prim, or to all that match a pattern.
    pub fn bind(mut self, prims: &str) -> Self {
        self.bind.push(prims.into());
        self
    }

    /// Gives an input its first value.
    pub fn value(mut self, name: &str, value: impl Into<super::Value>) -> Self {
        self.values.push((name.into(), value.into().0));
        self
    }
}

/// A prim path as a user writes it.
pub fn prim_path(text: &str) -> Result<Path, Refusal> {
    let trimmed = if text == "/" { text } else { text.trim_end_matches('/') };
    let refusal = |cause: String| RefusalKind::NotFound.because(format!("`{text}` is not a prim path: {cause}"));
    match Path::parse_from(Path::root(), trimmed) {
        Ok(path) if path.has_variant() => Err(refusal("variants are selected with `--variant`".into())),
        Ok(path) if path.is_property() => Err(refusal("it names a property".into()).suggest(Some(path.prim_path()))),
        parsed => parsed.map_err(|error| refusal(error.to_string())),
    }
}

/// A `//` alone does not make a pattern: it is too easily left by joining two paths.
fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '[']) || text.contains("//{")
}

/// The prim that `text` names, or all that it matches.
fn prims_named(scene: &Scene, text: &str, options: &EditOptions) -> Result<Vec<Path>, Refusal> {
    if !is_pattern(text) {
        return Ok(vec![prim_path(text)?]);
    }
    let invalid = |error| RefusalKind::BadValue.because(format!("`{text}` is not a path pattern: {error}"));
    scene.prims_matching(text.parse::<PathExpression>().map_err(invalid)?, &options.variants)
}

fn purpose_named(purpose: Option<&str>) -> Token {
    Token::new(purpose.filter(|&purpose| purpose != "all").unwrap_or_default())
}

/// What binds `material` to a prim. `named` is how the user has spelt the prims.
fn binding(
    named: &str,
    mut material: Option<String>,
    mut library: Option<PathBuf>,
    purpose: Token,
) -> Result<impl Fn(Path) -> Request, Refusal> {
    let is_layer =
        |text: &mut String| LAYER_EXTENSIONS.contains(&Asset::File(text.as_str().into()).extension().as_str());
    if library.is_none() {
        library = material.take_if(is_layer).map(PathBuf::from);
    }
    let path = match (&material, &library) {
        (_, Some(_)) => Path::root(),
        (None, None) => return Err(RefusalKind::BadCommand.because("name a Material, or a file that has one")),
        (Some(shader), None) if crate::shaders::is_shader_file(shader.as_ref()) => {
            let message = format!("`{shader}` is a shader, and a prim is bound to a Material");
            let help = format!("`usdlook set SCENE {named} shader={shader}` makes the Material and binds it");
            return Err(RefusalKind::NotFound.because(message).help(help));
        }
        (Some(material), None) => prim_path(material)?,
    };
    Ok(move |prim| match library.clone() {
        Some(file) => Request::BindFromLibrary { prim, file, material: material.clone(), purpose },
        None => Request::Bind { prim, material: path, purpose },
    })
}

impl Operation {
    /// The requests that carry it out. Those that ask the same of several prims follow one another.
    pub fn requests(self, scene: &Scene, options: &EditOptions) -> Result<Vec<Request>, Refusal> {
        let mut requests = Vec::new();
        let mut for_each = |text: &str, request: &dyn Fn(Path) -> Request| -> Result<(), Refusal> {
            requests.extend(prims_named(scene, text, options)?.into_iter().map(request));
            Ok(())
        };
        // After a pattern, or with a slash at its end, `to` is the new parent.
        let destination = |prims: &str, to: &str| {
            let (path, is_parent) = (prim_path(to)?, is_pattern(prims) || to.ends_with('/'));
            Ok::<_, Refusal>(move |prim: Path| if is_parent { path.child(prim.name()) } else { path })
        };
        match self {
            Self::Set { prims, values } => {
                for (name, value) in values {
                    for_each(&prims, &|prim| Request::Set { prim, name: name.clone(), value: value.clone() })?;
                }
            }
            Self::Unset { prims, names } => {
                for name in names {
                    for_each(&prims, &|prim| Request::Unset { prim, name: name.clone() })?;
                }
            }
            Self::Bind { prims, material, library, purpose } => {
                for_each(&prims, &binding(&prims, material, library, purpose_named(purpose.as_deref()))?)?;
            }
            Self::Unbind { prims, purpose } => {
                let purpose = purpose.as_deref().map(|purpose| purpose_named(Some(purpose)));
                for_each(&prims, &|prim| Request::Unbind { prim, purpose })?;
            }
            Self::New { path, recipe: NewOptions { shader, maps, bind, values } } => {
                let new = prim_path(&path)?;
                // The bindings come before the textures, which read the coordinates of the bound prims.
                for prims in bind {
                    for_each(&prims, &|prim| Request::Bind { prim, material: new, purpose: Token::default() })?;
                }
                requests.insert(0, Request::New { prim: new, shader });
                requests.extend(maps.into_iter().map(|folder| Request::AddMaps { prim: new, folder }));
                requests.extend(values.into_iter().map(|(name, value)| Request::Set { prim: new, name, value }));
            }
            Self::Connect { prims, sources } => {
                for (name, source) in sources {
                    for_each(&prims, &|prim| Request::Connect { prim, name: name.clone(), source: source.clone() })?;
                }
            }
            Self::Publish { prims, inputs } => {
                for (name, interface) in inputs {
                    for_each(&prims, &|prim| Request::Publish {
                        prim,
                        name: name.clone(),
                        interface: interface.clone(),
                    })?;
                }
            }
            Self::Move { prims, to } => {
                let to = destination(&prims, &to)?;
                for_each(&prims, &|prim| Request::Move { prim, to: to(prim) })?;
            }
            Self::Copy { prims, to } => {
                let to = destination(&prims, &to)?;
                for_each(&prims, &|prim| Request::Copy { prim, to: to(prim) })?;
            }
            Self::Remove { prims } => {
                for text in prims {
                    for_each(&text, &|prim| Request::Remove { prim })?;
                }
            }
        }
        Ok(requests)
    }
}
