//! One layer, read from any of the file formats.

use std::sync::{Arc, OnceLock};

use usdlook_asset::limits::FILE_BYTES;
use usdlook_diagnostic::{Diagnostic, LFS_POINTER, Location, SourceFile, Span};
use usdlook_mtlx::limits::DOCUMENT_BYTES;
use usdlook_mtlx::{Document, NodeDefs};
use usdlook_sdf::{LayerBuilder, LayerData, Patches, Path, Token, token};
use usdlook_usda::{Parsed, SyntaxError};

use crate::limits::TEXT_LAYER_BYTES;
use crate::{Asset, LAYER_EXTENSIONS, LayerCache, LayerFormat, LayerId, LayerUse, ReadError};

/// Why there is no layer at all. A file that is there but unreadable is a layer with errors.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoadError {
    #[error("no such file")]
    Missing,
    #[error("`.{0}` is not a USD file format")]
    ForeignFormat(String),
}

/// A parsed layer: immutable, and shared between stages and threads.
pub struct Layer {
    pub id: LayerId,
    /// What names the layer. For the root layer of a package, the package.
    pub asset: Asset,
    /// What holds its bytes, and anchors its relative paths.
    pub anchor: Asset,
    /// Equal for layers whose relative paths lead to the same files.
    pub folder: Token,
    /// `None` if nothing of the file could be read.
    pub format: Option<LayerFormat>,
    pub source: Arc<SourceFile>,
    pub data: LayerData,
    /// Why Pixar's library would reject the layer. `data` holds whatever could still be read.
    pub errors: Vec<SyntaxError>,
    /// What a MaterialX document holds besides its specs.
    pub document: Option<Box<Document>>,
    pub(crate) bytes: usize,
    default_prim: OnceLock<Option<Path>>,
    pub(crate) uses: OnceLock<Vec<LayerUse>>,
}

impl Layer {
    fn new(
        asset: Asset,
        anchor: Asset,
        format: Option<LayerFormat>,
        source: Arc<SourceFile>,
        Parsed { data, errors }: Parsed,
        bytes: usize,
    ) -> Self {
        let folder = match &anchor {
            Asset::File(file) => Token::new(&file.parent().unwrap_or(file).to_string_lossy()),
            _ => Token::new(&anchor.sibling(".").to_string()),
        };
        let (id, (document, default_prim, uses)) = (LayerId::next(), Default::default());
        Self { id, asset, anchor, folder, format, source, data, errors, document, bytes, default_prim, uses }
    }

    pub(crate) fn load(cache: &LayerCache, asset: &Asset) -> Result<Self, LoadError> {
        let resolver = cache.resolver();
        let extension = asset.extension();
        let read = resolver.layer_in(asset).and_then(|anchor| {
            let of_entry = (anchor != *asset).then(|| anchor.extension());
            // Any other archive is refused unread, since an error in reading would name what it holds.
            if of_entry.as_ref().is_some_and(|extension| !LAYER_EXTENSIONS.contains(&extension.as_str())) {
                return Ok((Vec::new(), anchor));
            }
            let limit = match of_entry.as_ref().unwrap_or(&extension).as_str() {
                "usda" => TEXT_LAYER_BYTES,
                usdlook_mtlx::EXTENSION => DOCUMENT_BYTES,
                _ => FILE_BYTES,
            };
            Ok((resolver.read_whole(&anchor, limit)?, anchor))
        });
        match read {
            Err(ReadError::Missing) => Err(LoadError::Missing),
            _ if !LAYER_EXTENSIONS.contains(&extension.as_str()) => Err(LoadError::ForeignFormat(extension)),
            Ok((bytes, anchor)) => Ok(Self::from_bytes(cache, asset.clone(), anchor, bytes)),
            Err(error) => Ok(Self::unreadable(asset.clone(), error)),
        }
    }

    /// A layer that no file holds. Its relative paths start from `asset`.
    pub fn from_data(asset: Asset, data: LayerData) -> Self {
        let (source, parsed) = (SourceFile::binary(asset.to_path()), Parsed { data, errors: Vec::new() });
        Self::new(asset.clone(), asset, Some(LayerFormat::Usdc), source, parsed, 0)
    }

    /// This layer with other content, as an edit would leave it.
    pub fn with_bytes(&self, cache: &LayerCache, bytes: Vec<u8>) -> Self {
        Self::from_bytes(cache, self.asset.clone(), self.anchor.clone(), bytes)
    }

    /// This text layer with other specs. Its `source` stays the text without them, so lines are not those of the file.
    pub fn with_patches(&self, patches: Patches) -> Self {
        let parsed = Parsed { data: patches.into(), errors: Vec::new() };
        Self::new(self.asset.clone(), self.anchor.clone(), self.format, self.source.clone(), parsed, self.bytes)
    }

    /// `cache` has the files that a document includes, and the studio's node definitions.
    pub fn from_bytes(cache: &LayerCache, asset: Asset, anchor: Asset, bytes: Vec<u8>) -> Self {
        if bytes.starts_with(LFS_POINTER) {
            return Self::unreadable(asset, ReadError::LfsPointer);
        }
        match LayerFormat::of(&anchor, &bytes) {
            Ok(LayerFormat::Usda) => Self::from_usda(asset, anchor, bytes),
            Ok(LayerFormat::Usdc) => Self::from_usdc(asset, anchor, bytes),
            Ok(LayerFormat::Mtlx) => Self::from_mtlx(cache, asset, anchor, bytes),
            Err(error) => Self::unreadable(asset, error),
        }
    }

    fn from_usda(asset: Asset, anchor: Asset, bytes: Vec<u8>) -> Self {
        let size = bytes.len();
        if size as u64 > TEXT_LAYER_BYTES {
            return Self::unreadable(asset, ReadError::TooLarge(TEXT_LAYER_BYTES));
        }
        match String::from_utf8(bytes) {
            Ok(text) => {
                let source = SourceFile::new(anchor.to_path(), text);
                let parsed = usdlook_usda::parse(&source);
                Self::new(asset, anchor, Some(LayerFormat::Usda), source, parsed, size)
            }
            Err(error) => Self::not_utf8(asset, anchor, &error),
        }
    }

    fn from_usdc(asset: Asset, anchor: Asset, bytes: Vec<u8>) -> Self {
        let size = bytes.len();
        match usdlook_usdc::read(bytes) {
            Ok(data) => {
                let source = SourceFile::binary(asset.to_path());
                Self::new(asset, anchor, Some(LayerFormat::Usdc), source, Parsed { data, errors: Vec::new() }, size)
            }
            Err(error) => Self::unreadable(asset, format!("this binary layer cannot be read: {error}")),
        }
    }

    fn from_mtlx(cache: &LayerCache, asset: Asset, anchor: Asset, bytes: Vec<u8>) -> Self {
        let size = bytes.len();
        let usdlook_mtlx::Parsed { source, data, document } =
            usdlook_mtlx::read(&anchor, bytes, cache.resolver(), cache.studio_library());
        let error = document.error().map(|fault| SyntaxError { diagnostic: fault.diagnostic.clone(), fix: None });
        let parsed = Parsed { data, errors: Vec::from_iter(error) };
        let layer = Self::new(asset, anchor, Some(LayerFormat::Mtlx), source, parsed, size);
        Self { document: Some(Box::new(document)), ..layer }
    }

    /// Shows the text up to the first byte that is not UTF-8, so that the finding has a line.
    fn not_utf8(asset: Asset, anchor: Asset, error: &std::string::FromUtf8Error) -> Self {
        let valid = error.utf8_error().valid_up_to();
        let mut text = String::from_utf8_lossy(&error.as_bytes()[..=valid]).into_owned();
        if !usdlook_usda::is_evidently_layer(&text) {
            text.clear();
        }
        let span = Span::new(valid.min(text.len()), text.len());
        let location = Location::new(&SourceFile::new(anchor.to_path(), text), span);
        let diagnostic = Diagnostic::new(location, "the file's encoding is not UTF-8, the only one that USD reads")
            .help("save it as UTF-8 without a byte-order mark, not as UTF-16 or Latin-1");
        Self::empty(asset, anchor, diagnostic)
    }

    fn unreadable(asset: Asset, cause: impl ToString) -> Self {
        let diagnostic = Diagnostic::new(Location::whole(&SourceFile::binary(asset.to_path())), cause.to_string());
        Self::empty(asset.clone(), asset, diagnostic)
    }

    fn empty(asset: Asset, anchor: Asset, diagnostic: Diagnostic) -> Self {
        let (source, data) = (diagnostic.location.file.clone(), LayerBuilder::default().finish_without_values());
        Self::new(asset, anchor, None, source, Parsed { data, errors: vec![SyntaxError { diagnostic, fix: None }] }, 0)
    }

    /// The place of a span of [`Self::data`]. For a document, that may be in a file that it includes.
    pub fn location(&self, span: Span) -> Location {
        if let Some(in_excerpt) = self.data.patches().and_then(|patches| patches.location(span)) {
            return in_excerpt;
        }
        let in_document = self.document.as_ref().and_then(|document| document.location(span));
        in_document.unwrap_or_else(|| Location::new(&self.source, span))
    }

    /// The node definitions of a MaterialX document, with those of the files that it includes.
    pub fn node_defs(&self) -> Option<&NodeDefs> {
        Some(&self.document.as_ref()?.node_defs)
    }

    pub fn text_field(&self, name: Token) -> Option<Token> {
        self.data.field(name)?.value.typed()?.as_token()
    }

    pub fn number_field(&self, name: Token) -> Option<f64> {
        self.data.field(name)?.value.typed()?.as_double()
    }

    pub fn default_prim(&self) -> Option<Path> {
        *self.default_prim.get_or_init(|| {
            let path = Path::parse_from(Path::root(), &self.text_field(token!("defaultPrim"))?).ok()?;
            (path.is_prim() && !path.has_variant()).then_some(path)
        })
    }

    pub fn time_codes_per_second(&self) -> f64 {
        self.number_field(token!("timeCodesPerSecond")).or(self.number_field(token!("framesPerSecond"))).unwrap_or(24.0)
    }
}

impl AsRef<LayerData> for Layer {
    fn as_ref(&self) -> &LayerData {
        &self.data
    }
}

impl std::fmt::Debug for Layer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "@{}@", self.asset)
    }
}
