//! The boxes of an AVIF file, as far as they describe its items.

use std::collections::BTreeMap;
use std::ops::Range;

use super::DAMAGED;
use crate::ImageError;
use crate::file::ImageFile;

/// Real files have a few hundred bytes of it, or a colour profile more.
const MAX_META_BYTES: u64 = 4 << 20;

pub(super) type Kind = [u8; 4];
pub(super) type ItemId = u32;

/// Reads big-endian fields off the front of a box.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a>(pub(super) &'a [u8]);

impl<'a> Fields<'a> {
    pub(super) fn bytes(&mut self, count: usize) -> Result<&'a [u8], ImageError> {
        self.0.split_off(..count).ok_or(DAMAGED)
    }

    /// A number of up to eight bytes.
    pub(super) fn number(&mut self, byte_count: usize) -> Result<u64, ImageError> {
        Ok(self.bytes(byte_count)?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    pub(super) fn kind(&mut self) -> Result<Kind, ImageError> {
        self.bytes(4)?.try_into().map_err(|_| DAMAGED)
    }

    fn id(&mut self, is_wide: bool) -> Result<ItemId, ImageError> {
        Ok(self.number(if is_wide { 4 } else { 2 })? as ItemId)
    }

    fn version_and_flags(&mut self) -> Result<(u64, u64), ImageError> {
        Ok((self.number(1)?, self.number(3)?))
    }

    /// Reads the start of a box, and gives its kind and the length of its content; `None` if that runs to the end.
    fn box_start(&mut self) -> Result<(Kind, Option<u64>), ImageError> {
        let (size, kind) = (self.number(4)?, self.kind()?);
        let length = match size {
            0 => return Ok((kind, None)),
            1 => self.number(8)?.checked_sub(16),
            _ => size.checked_sub(8),
        };
        Ok((kind, Some(length.ok_or(DAMAGED)?)))
    }

    /// Reads all that is left as boxes.
    fn boxes(mut self) -> Result<Vec<(Kind, Self)>, ImageError> {
        let mut boxes = Vec::new();
        while !self.0.is_empty() {
            let (kind, length) = self.box_start()?;
            boxes.push((kind, Self(self.bytes(length.map_or(self.0.len(), |length| length as usize))?)));
        }
        Ok(boxes)
    }
}

/// An image, or other data, in the file.
#[derive(Default)]
pub(super) struct Item {
    pub(super) kind: Kind,
    extents: Vec<Range<u64>>,
    /// Whether the extents lie in the `idat` box, as opposed to the file.
    is_inline: bool,
    /// Indices into [`Container::properties`].
    properties: Vec<usize>,
    /// The items that this one refers to, and how.
    pub(super) references: Vec<(Kind, ItemId)>,
}

/// The content of the `meta` box.
#[derive(Default)]
pub(super) struct Container {
    pub(super) primary: ItemId,
    pub(super) items: BTreeMap<ItemId, Item>,
    properties: Vec<(Kind, Vec<u8>)>,
    inline_data: Vec<u8>,
}

impl Container {
    /// Fails if the file ends before the data of one of its items.
    pub(super) fn read(file: &mut ImageFile) -> Result<Self, ImageError> {
        let meta = find_meta(file)?;
        let mut meta = Fields(file.bytes_at(meta.start, meta.end - meta.start)?);
        meta.version_and_flags()?;
        let mut container = Self::default();
        for (kind, mut fields) in meta.boxes()? {
            match &kind {
                b"pitm" => {
                    let (version, _) = fields.version_and_flags()?;
                    container.primary = fields.id(version > 0)?;
                }
                b"iinf" => container.read_kinds(fields)?,
                b"iloc" => container.read_locations(fields)?,
                b"iref" => container.read_references(fields)?,
                b"iprp" => container.read_properties(fields)?,
                b"idat" => container.inline_data = fields.0.to_vec(),
                _ => {}
            }
        }
        for item in container.items.values().filter(|item| !item.is_inline) {
            for extent in &item.extents {
                file.require(extent.end)?;
            }
        }
        Ok(container)
    }

    pub(super) fn item(&self, id: ItemId) -> Result<&Item, ImageError> {
        self.items.get(&id).ok_or(DAMAGED)
    }

    /// The item's properties of one kind.
    pub(super) fn properties<'a>(&'a self, item: &'a Item, kind: &'a Kind) -> impl Iterator<Item = Fields<'a>> {
        let all = item.properties.iter().filter_map(|&index| self.properties.get(index));
        all.filter(move |(other, _)| other == kind).map(|(_, bytes)| Fields(bytes))
    }

    pub(super) fn data(&self, file: &mut ImageFile, item: &Item) -> Result<Vec<u8>, ImageError> {
        let mut data = Vec::new();
        for extent in &item.extents {
            data.extend_from_slice(if item.is_inline {
                self.inline_data.get(extent.start as usize..extent.end as usize).ok_or(DAMAGED)?
            } else {
                file.bytes_at(extent.start, extent.end - extent.start)?
            });
            // Extents that overlap could multiply the file.
            if data.len() as u64 > file.size {
                return Err(DAMAGED);
            }
        }
        Ok(data)
    }

    fn read_kinds(&mut self, mut fields: Fields) -> Result<(), ImageError> {
        let (version, _) = fields.version_and_flags()?;
        let _count = fields.id(version > 0)?;
        for (_, mut entry) in fields.boxes()? {
            let (version, _) = entry.version_and_flags()?;
            let id = entry.id(version > 2)?;
            let _protection = entry.number(2)?;
            self.items.entry(id).or_default().kind = entry.kind()?;
        }
        Ok(())
    }

    fn read_locations(&mut self, mut fields: Fields) -> Result<(), ImageError> {
        let (version, _) = fields.version_and_flags()?;
        let sizes = fields.number(2)? as usize;
        let [offset_bytes, length_bytes, base_bytes, index_bytes] = [12, 8, 4, 0].map(|shift| sizes >> shift & 0xf);
        for _ in 0..fields.id(version > 1)? {
            let item = self.items.entry(fields.id(version > 1)?).or_default();
            item.is_inline = version > 0 && fields.number(2)? & 0xf == 1;
            let _data_reference = fields.number(2)?;
            let base = fields.number(base_bytes)?;
            for _ in 0..fields.number(2)? {
                if version > 0 {
                    fields.bytes(index_bytes)?;
                }
                let start = base.saturating_add(fields.number(offset_bytes)?);
                let length = fields.number(length_bytes)?;
                if length == 0 {
                    break;
                }
                item.extents.push(start..start.saturating_add(length));
            }
        }
        Ok(())
    }

    fn read_references(&mut self, mut fields: Fields) -> Result<(), ImageError> {
        let (version, _) = fields.version_and_flags()?;
        for (kind, mut entry) in fields.boxes()? {
            let item = self.items.entry(entry.id(version > 0)?).or_default();
            for _ in 0..entry.number(2)? {
                item.references.push((kind, entry.id(version > 0)?));
            }
        }
        Ok(())
    }

    fn read_properties(&mut self, fields: Fields) -> Result<(), ImageError> {
        for (kind, fields) in fields.boxes()? {
            match &kind {
                b"ipco" => {
                    self.properties =
                        fields.boxes()?.into_iter().map(|(kind, bytes)| (kind, bytes.0.to_vec())).collect()
                }
                b"ipma" => self.read_associations(fields)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn read_associations(&mut self, mut fields: Fields) -> Result<(), ImageError> {
        let (version, flags) = fields.version_and_flags()?;
        for _ in 0..fields.number(4)? {
            let item = self.items.entry(fields.id(version > 0)?).or_default();
            for _ in 0..fields.number(1)? {
                // The top bit marks a property as essential. Properties are numbered from 1.
                let number = if flags & 1 == 1 { fields.number(2)? & 0x7fff } else { fields.number(1)? & 0x7f };
                item.properties.extend((number as usize).checked_sub(1));
            }
        }
        Ok(())
    }
}

/// Where the content of the `meta` box lies.
fn find_meta(file: &mut ImageFile) -> Result<Range<u64>, ImageError> {
    let mut offset = 0;
    loop {
        let mut fields = Fields(file.bytes_at(offset, 16)?);
        let (kind, length) = fields.box_start()?;
        let start = offset + 16 - fields.0.len() as u64;
        offset = length.map_or(file.size, |length| start.saturating_add(length));
        file.require(offset)?;
        if &kind == b"meta" {
            return if offset - start > MAX_META_BYTES { Err(DAMAGED) } else { Ok(start..offset) };
        }
        if offset == file.size {
            return Err(ImageError::Unsupported("AVIF sequences without a still image"));
        }
    }
}
