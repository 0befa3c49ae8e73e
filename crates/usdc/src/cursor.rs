use crate::{Error, Result, damaged};

/// Little-endian reads that fail at the end of the bytes.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    bytes: &'a [u8],
    at: u64,
}

#[cold]
pub(crate) fn past_end() -> Error {
    damaged("data runs past its end")
}

macro_rules! readers {
    ($($ty:ident),*) => {$(
        #[inline]
        pub(crate) fn $ty(&mut self) -> Result<$ty> {
            self.array().map($ty::from_le_bytes)
        }
    )*};
}

impl<'a> Cursor<'a> {
    #[inline]
    pub(crate) fn new(bytes: &'a [u8], at: u64) -> Self {
        Self { bytes, at }
    }

    #[inline]
    pub(crate) fn rest(&self) -> &'a [u8] {
        usize::try_from(self.at).ok().and_then(|at| self.bytes.get(at..)).unwrap_or_default()
    }

    #[inline]
    pub(crate) fn take(&mut self, length: u64) -> Result<&'a [u8]> {
        let taken = usize::try_from(length).ok().and_then(|length| self.rest().get(..length));
        let taken = taken.ok_or_else(past_end)?;
        self.at += length;
        Ok(taken)
    }

    #[inline]
    pub(crate) fn array<const LENGTH: usize>(&mut self) -> Result<[u8; LENGTH]> {
        let mut array = [0; LENGTH];
        array.copy_from_slice(self.take(LENGTH as u64)?);
        Ok(array)
    }

    readers!(u8, u32, u64, i32, i64, f32, f64);

    /// `count` items of `size` bytes.
    #[inline]
    pub(crate) fn items(&mut self, count: u64, size: usize) -> Result<&'a [u8]> {
        self.take(count.saturating_mul(size as u64))
    }

    /// Bytes that follow their length.
    pub(crate) fn sized(&mut self) -> Result<&'a [u8]> {
        let length = self.u64()?;
        self.take(length)
    }

    /// The number of items that follow, each of at least `size` bytes.
    #[inline]
    pub(crate) fn count(&mut self, size: usize) -> Result<usize> {
        let count = self.u64()?;
        self.clone().items(count, size).map(|_| count as usize)
    }

    /// Follows an offset that counts from its own place.
    pub(crate) fn jump(&mut self) -> Result<()> {
        let from = self.at;
        self.at = from.checked_add_signed(self.i64()?).ok_or_else(|| damaged("an offset leads out of the file"))?;
        Ok(())
    }
}
