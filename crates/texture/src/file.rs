//! Reads the parts of a file that are asked for, and not the rest.

use std::io::{self, BufRead, Read, Seek, SeekFrom};

use usdlook_asset::{Asset, ReadError, Resolver};

use crate::{ImageError, MAX_BYTES};

/// How much of the head or the tail is read at first. It is enough for nearly every header.
pub(crate) const END_BYTES: u64 = 16 << 10;
const MAX_WINDOW_BYTES: u64 = 16 << 20;

/// An image file, of which one window at a time is in memory.
pub(crate) struct ImageFile<'a> {
    resolver: &'a Resolver,
    pub(crate) asset: &'a Asset,
    pub(crate) size: u64,
    window: Vec<u8>,
    window_start: u64,
    position: u64,
    /// Why a read through [`Read`] came up short, which a decoder's own error does not tell.
    pub(crate) shortfall: Option<ImageError>,
}

impl<'a> ImageFile<'a> {
    pub(crate) fn open(resolver: &'a Resolver, asset: &'a Asset) -> Result<Self, ImageError> {
        let mut window = resolver.read_start(asset, END_BYTES)?;
        let mut size = window.len() as u64;
        if size == END_BYTES {
            size = resolver.size_of(asset)?;
        }
        // Git gives the size of an LFS pointer, and the content that it stands for.
        if size < window.len() as u64 {
            window = resolver.read(asset)?;
            size = window.len() as u64;
        }
        if size > MAX_BYTES {
            return Err(ImageError::FileTooLarge);
        }
        Ok(Self { resolver, asset, size, window, window_start: 0, position: 0, shortfall: None })
    }

    /// Fails unless the file has at least `end` bytes.
    pub(crate) fn require(&self, end: u64) -> Result<(), ImageError> {
        if end > self.size { Err(ImageError::CutShort) } else { Ok(()) }
    }

    pub(crate) fn bytes_at(&mut self, offset: u64, length: u64) -> Result<&[u8], ImageError> {
        let end = offset.saturating_add(length);
        self.require(end)?;
        if offset < self.window_start || end > self.window_end() {
            // A walk through the whole file takes ever larger windows, and so few reads.
            let is_walking = (self.window_start..self.window_end() + END_BYTES).contains(&offset);
            let wanted = if is_walking { (2 * self.window.len() as u64).min(MAX_WINDOW_BYTES) } else { 0 };
            self.window = self.resolver.read_range(self.asset, offset, wanted.max(END_BYTES).max(length))?;
            self.window_start = offset;
            if end > self.window_end() {
                return Err(ReadError::Io("the file changed while it was read".into()).into());
            }
        }
        Ok(&self.window[(offset - self.window_start) as usize..][..length as usize])
    }

    pub(crate) fn array_at<const N: usize>(&mut self, offset: u64) -> Result<[u8; N], ImageError> {
        self.bytes_at(offset, N as u64)?.first_chunk().copied().ok_or(ImageError::CutShort)
    }

    /// The first bytes.
    pub(crate) fn head(&mut self) -> Result<&[u8], ImageError> {
        self.bytes_at(0, self.size.min(END_BYTES))
    }

    /// The last `length` bytes, but none from before `start`.
    pub(crate) fn tail(&mut self, start: u64, length: u64) -> Result<&[u8], ImageError> {
        let start = start.max(self.size.saturating_sub(length));
        self.bytes_at(start, self.size.saturating_sub(start))
    }

    pub(crate) fn all(&mut self) -> Result<&[u8], ImageError> {
        self.bytes_at(0, self.size)
    }

    /// Makes [`Read`] begin at the first byte.
    pub(crate) fn rewound(&mut self) -> &mut Self {
        self.position = 0;
        self
    }

    /// Where [`Read`] has got to.
    pub(crate) fn position(&self) -> u64 {
        self.position
    }

    fn window_end(&self) -> u64 {
        self.window_start + self.window.len() as u64
    }
}

impl BufRead for ImageFile<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if let Err(error) = self.bytes_at(self.position, 1) {
            self.shortfall = Some(error);
            return Ok(&[]);
        }
        Ok(&self.window[(self.position - self.window_start) as usize..])
    }

    fn consume(&mut self, amount: usize) {
        self.position += amount as u64;
    }
}

impl Read for ImageFile<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

impl Seek for ImageFile<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
