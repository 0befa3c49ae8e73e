//! The definitions of MDL shaders: those of Omniverse that we know, and those that a module on the disk exports.

mod omni;
mod signature;
mod tokens;
mod uses;

use std::io::Read;
use std::sync::{Arc, OnceLock};

use usdlook_asset::decode_text;
use usdlook_diagnostic::{SourceFile, nearest};
use usdlook_mtlx::is_slip;
use usdlook_sdf::{Text, token};
use usdlook_stage::{Asset, Property, ReadError, Resolver, SharedMap, Time};

pub use self::omni::OmniSurface;
use self::signature::Module;
pub use self::uses::{MdlUse, mdl_uses};
use crate::{Definition, Library, is_source_code};

/// A larger module is not read.
const MAX_MODULE_BYTES: u64 = 16 << 20;

/// An input that Omniverse gives every MDL material.
pub(crate) const ADDED_BY_OMNIVERSE: &str = "excludeFromWhiteMode";

/// Why an MDL shader names nothing that a renderer can find.
pub enum MdlFault<'s> {
    /// The name of the module is one slip away from that of this one.
    MisspeltModule(OmniSurface),
    NoSubIdentifier,
    /// The module exports nothing by the name that `attribute` holds.
    NotExported {
        attribute: Property<'s>,
        name: Text,
        meant: Option<String>,
    },
}

/// The modules that have been read.
#[derive(Default)]
pub(crate) struct Modules {
    /// `None` for a file that is absent or cannot be read.
    index_by_asset: SharedMap<Asset, Option<usize>>,
    read: boxcar::Vec<Module>,
    omni: [OnceLock<Definition>; OmniSurface::ALL.len()],
}

impl Modules {
    pub(crate) fn omni(&self, surface: OmniSurface) -> &Definition {
        self.omni[surface as usize].get_or_init(|| surface.definition())
    }
}

/// The text of a module. Bytes that are not UTF-8, as in the comments of old files, are replaced.
pub fn read_mdl(resolver: &Resolver, asset: &Asset) -> Result<Arc<SourceFile>, ReadError> {
    let (bytes, mut text) = (resolver.read_whole(asset, MAX_MODULE_BYTES)?, Vec::new());
    decode_text(&bytes[..]).read_to_end(&mut text).map_err(|error| ReadError::Io(error.to_string()))?;
    Ok(SourceFile::new(asset.to_path(), String::from_utf8_lossy(&text).into_owned()))
}

impl Library {
    /// The definition of the shader whose `info:mdl:sourceAsset` is `source`; `None` where its module is not at hand.
    pub fn mdl_definition<'s>(&self, source: Property<'s>) -> Result<Option<&Definition>, MdlFault<'s>> {
        if is_source_code(source) {
            return Ok(None);
        }
        let path = source.text(Time::Default).unwrap_or_default();
        let file_name = path.rsplit(['/', '\\']).next().unwrap_or_default();
        let omni = OmniSurface::ALL.into_iter().find(|surface| surface.file_name() == file_name);
        let module = self.mdl_module(source);
        if omni.is_none()
            && module.is_none()
            && let Some(meant) = OmniSurface::ALL.into_iter().find(|surface| is_slip(file_name, surface.file_name()))
        {
            return Err(MdlFault::MisspeltModule(meant));
        }

        let attribute = source.prim.attribute(token!("info:mdl:sourceAsset:subIdentifier"));
        let name = attribute.and_then(|attribute| attribute.text(Time::Default)).unwrap_or_default();
        let (Some(attribute), false) = (attribute, name.is_empty()) else { return Err(MdlFault::NoSubIdentifier) };
        // The name of an overloaded function is followed by the types of its parameters.
        let bare_name = name.split('(').next().unwrap_or_default().rsplit("::").next().unwrap_or_default();
        if let Some(surface) = omni
            && surface.name() == bare_name
        {
            return Ok(Some(self.modules.omni(surface)));
        }
        let meant = match (module, omni) {
            (Some(module), _) => match module.export(bare_name) {
                Some(export) => return Ok(export.as_ref()),
                None if module.exports_imports => return Ok(None),
                None => nearest(bare_name, module.exported_names()),
            },
            (None, Some(surface)) if is_slip(bare_name, surface.name()) => Some(surface.name()),
            (None, _) => return Ok(None),
        };
        Err(MdlFault::NotExported { attribute, meant: meant.map(str::to_owned), name })
    }

    fn mdl_module(&self, source: Property) -> Option<&Module> {
        let asset = source.asset(Time::Default)?.ok()?;
        let index = *self.modules.index_by_asset.entry(asset.clone()).or_insert_with(|| {
            let file = read_mdl(self.shaders().resolver(), &asset).ok()?;
            Some(self.modules.read.push(Module::read(&file)?))
        });
        Some(&self.modules.read[index?])
    }
}
