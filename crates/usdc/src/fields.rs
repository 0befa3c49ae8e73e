//! The values of fields. Parts of a file can share one value, so what is built from them is held to a budget.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};

use smallvec::{SmallVec, smallvec};
use usdlook_diagnostic::Span;
use usdlook_sdf::{
    Components, Dictionary, LayerOffset, ListOp, ListOpKind, MAX_DEPTH, Path, Reference, Scalar, Text, Token,
    TypedValue, Value, ValueType,
};

use crate::cursor::Cursor;
use crate::rep::{ARRAY_EDIT, INLINED, Rep, kind, stored_size};
use crate::tables::Crate;
use crate::{Error, Result, Version, damaged};

const BASE_BUDGET: usize = 256 << 20;
const BUDGET_PER_FILE_BYTE: usize = 1024;

pub(crate) const IS_EXPLICIT: u8 = 1;
/// The lists of a list op in the order in which they are stored, with the header bit that says each is there.
pub(crate) const LISTS: [(ListOpKind, u8); 6] = [
    (ListOpKind::Explicit, 2),
    (ListOpKind::Add, 4),
    (ListOpKind::Prepend, 32),
    (ListOpKind::Append, 64),
    (ListOpKind::Delete, 8),
    (ListOpKind::Reorder, 16),
];

/// The bytes of memory that the readers of one file may still take between them.
pub(crate) struct Budget(AtomicUsize);

pub(crate) struct Fields<'a> {
    pub file: &'a Crate,
    /// In bytes of memory.
    spent: Cell<usize>,
    allowed: Cell<usize>,
    /// Where more may be had.
    shared: Option<&'a Budget>,
    depth: Cell<usize>,
}

impl Budget {
    pub(crate) fn of(file: &Crate) -> Self {
        Self(file.bytes.len().saturating_mul(BUDGET_PER_FILE_BYTE).saturating_add(BASE_BUDGET).into())
    }

    fn take(&self, bytes: usize) -> bool {
        self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(bytes)).is_ok()
    }
}

impl<'a> Fields<'a> {
    /// With a whole budget to itself.
    pub(crate) fn new(file: &'a Crate) -> Self {
        Self { file, spent: 0.into(), allowed: Budget::of(file).0.into_inner().into(), shared: None, depth: 0.into() }
    }

    pub(crate) fn within(file: &'a Crate, budget: &'a Budget) -> Self {
        Self { allowed: 0.into(), shared: Some(budget), ..Self::new(file) }
    }

    #[inline]
    pub(crate) fn spend(&self, bytes: usize) -> Result<()> {
        self.spent.set(self.spent.get().saturating_add(bytes));
        if self.spent.get() <= self.allowed.get() { Ok(()) } else { self.borrow(bytes) }
    }

    #[cold]
    fn borrow(&self, bytes: usize) -> Result<()> {
        const INSTALMENT: usize = 64 << 10;
        let more = bytes.max(INSTALMENT);
        if !self.shared.is_some_and(|budget| budget.take(more)) {
            return Err(Error::Limit(format!("its specs would take over {BUDGET_PER_FILE_BYTE} times its size")));
        }
        self.allowed.set(self.allowed.get() + more);
        Ok(())
    }

    pub(crate) fn spent(&self) -> usize {
        self.spent.get()
    }

    /// The bytes of a value that must be of one type.
    pub(crate) fn open(&self, rep: Rep, kind: u8) -> Result<Cursor<'a>> {
        if rep.kind() == kind { Ok(self.file.at(rep)) } else { Err(damaged("a field has a value of the wrong type")) }
    }

    pub(crate) fn vector<T>(&self, cursor: &mut Cursor, item: impl Fn(&mut Cursor) -> Result<T>) -> Result<Vec<T>> {
        let count = self.count_of::<T>(cursor)?;
        let mut items = Vec::with_capacity(count);
        for _ in 0..count {
            items.push(item(cursor)?);
        }
        Ok(items)
    }

    /// Reads the length of a vector, and pays for its items.
    #[inline]
    fn count_of<T>(&self, cursor: &mut Cursor) -> Result<usize> {
        let count = cursor.count(4)?;
        self.spend(count.saturating_mul(size_of::<T>()))?;
        Ok(count)
    }

    pub(crate) fn token(&self, cursor: &mut Cursor) -> Result<Token> {
        self.file.token(cursor.u32()?)
    }

    pub(crate) fn text(&self, cursor: &mut Cursor) -> Result<usdlook_sdf::Text> {
        Ok(self.file.string(cursor.u32()?)?.to_owned())
    }

    /// A name that is stored as a string.
    pub(crate) fn string(&self, cursor: &mut Cursor) -> Result<Token> {
        Ok(self.file.string(cursor.u32()?)?.to_token())
    }

    pub(crate) fn optional_path(&self, cursor: &mut Cursor) -> Result<Option<Path>> {
        self.file.paths.get(cursor.u32()?)
    }

    pub(crate) fn path(&self, cursor: &mut Cursor) -> Result<Path> {
        self.optional_path(cursor)?.ok_or_else(|| damaged("a path is empty"))
    }

    pub(crate) fn names(&self, rep: Rep) -> Result<Vec<Token>> {
        let mut cursor = self.open(rep, kind::TOKEN_VECTOR)?;
        let count = self.count_of::<Token>(&mut cursor)?;
        let mut names = Vec::with_capacity(count);
        for &index in cursor.items(count as u64, 4)?.as_chunks().0 {
            names.push(self.file.token(u32::from_le_bytes(index))?);
        }
        Ok(names)
    }

    pub(crate) fn list_op<T>(&self, rep: Rep, kind: u8, item: impl Fn(&mut Cursor) -> Result<T>) -> Result<ListOp<T>> {
        let mut cursor = self.open(rep, kind)?;
        let header = cursor.u8()?;
        let mut list = ListOp { explicit: header & IS_EXPLICIT != 0, ..ListOp::default() };
        for (kind, bit) in LISTS {
            if header & bit == 0 {
                continue;
            }
            // Nearly all lists have one item.
            let mut items = SmallVec::<[(T, Span); 1]>::new();
            for _ in 0..self.count_of::<T>(&mut cursor)? {
                items.push((item(&mut cursor)?, Span::default()));
            }
            list.set(kind, items);
        }
        Ok(list)
    }

    pub(crate) fn layer_offset(cursor: &mut Cursor) -> Result<LayerOffset> {
        Ok(LayerOffset { offset: cursor.f64()?, scale: cursor.f64()? })
    }

    /// A reference, or a payload, which has no custom data and in old files no offset.
    pub(crate) fn reference(&self, cursor: &mut Cursor, is_payload: bool) -> Result<Reference> {
        let has_offset = !is_payload || self.file.version >= Version(0, 8, 0);
        Ok(Reference {
            asset: self.text(cursor)?,
            prim: self.optional_path(cursor)?,
            offset: if has_offset { Self::layer_offset(cursor)? } else { LayerOffset::IDENTITY },
            custom_data: if is_payload { Dictionary::new() } else { self.dictionary(cursor)? },
        })
    }

    pub(crate) fn variant_selections(&self, rep: Rep) -> Result<Vec<(Token, Token)>> {
        let mut cursor = self.open(rep, kind::VARIANT_SELECTIONS)?;
        self.vector(&mut cursor, |cursor| Ok((self.string(cursor)?, self.string(cursor)?)))
    }

    pub(crate) fn time_samples(&self, rep: Rep) -> Result<Vec<(f64, Rep)>> {
        let mut cursor = self.open(rep, kind::TIME_SAMPLES)?;
        cursor.jump()?;
        let times = self.value(Rep(cursor.u64()?))?;
        let times = times.typed().map(TypedValue::doubles).unwrap_or_default();
        cursor.jump()?;
        let values = self.vector(&mut cursor, |cursor| cursor.u64().map(Rep))?;
        if values.len() != times.len() || times.windows(2).any(|pair| pair[0] > pair[1]) {
            return Err(damaged("time samples do not match their times"));
        }
        Ok(times.iter().copied().zip(values).collect())
    }

    pub(crate) fn dictionary(&self, cursor: &mut Cursor) -> Result<Dictionary> {
        let mut entries = Dictionary::new();
        for _ in 0..cursor.count(20)? {
            entries.insert(self.string(cursor)?, self.nested(cursor)?);
        }
        Ok(entries)
    }

    /// A value inside another: an offset that leads past its data to its [`Rep`].
    fn nested(&self, cursor: &mut Cursor) -> Result<Value> {
        // A dictionary's nodes have room for eleven entries, however few it holds.
        self.spend(size_of::<Value>() * 11)?;
        cursor.jump()?;
        let rep = Rep(cursor.u64()?);
        if self.depth.replace(self.depth.get() + 1) > MAX_DEPTH {
            return Err(damaged(format!("a value contains itself, or is nested over {MAX_DEPTH} levels deep")));
        }
        let value = self.value(rep);
        self.depth.set(self.depth.get() - 1);
        value
    }

    pub(crate) fn value(&self, rep: Rep) -> Result<Value> {
        match rep.kind() {
            kind::DICTIONARY if rep.has(INLINED) => Ok(Value::Dictionary(Dictionary::new())),
            kind::DICTIONARY => self.dictionary(&mut self.file.at(rep)).map(Value::Dictionary),
            kind::VALUE => self.nested(&mut self.file.at(rep)),
            kind::UNREGISTERED => self.nested(&mut self.file.at(rep)).map(unregistered),
            kind::UNREGISTERED_LIST_OP => self.unregistered_list(rep),
            _ => self.flat_value(rep),
        }
    }

    fn unregistered_list(&self, rep: Rep) -> Result<Value> {
        let list = self.list_op(rep, rep.kind(), |cursor| match self.nested(cursor)? {
            Value::Typed(item) => Ok(opaque(item.as_text().unwrap_or_default())),
            _ => Err(damaged("a list of unregistered metadata holds something else than text")),
        });
        list.map(Value::ListOp)
    }

    /// A value that holds no other.
    fn flat_value(&self, rep: Rep) -> Result<Value> {
        if let Some(ty) = rep.value_type() {
            return self.typed(rep, ty);
        }
        let element = |cursor: &mut Cursor, scalar| {
            let ty = ValueType::single(scalar);
            Ok(TypedValue { ty, components: self.file.plain(cursor.items(1, stored_size(scalar))?, ty)? })
        };
        let list_op = |scalar| self.list_op(rep, rep.kind(), |cursor| element(cursor, scalar)).map(Value::ListOp);
        let vector = |scalar| {
            let (ty, mut cursor) = (ValueType::single(scalar).array_of(), self.file.at(rep));
            let count = cursor.count(stored_size(scalar))?;
            self.spend(count * 8)?;
            let components = self.file.plain(cursor.items(count as u64, stored_size(scalar))?, ty)?;
            Ok(Value::Typed(TypedValue { ty, components }))
        };
        let word = |words: &[&str]| match words.get(rep.payload() as usize) {
            Some(word) => Ok(Value::text(Scalar::Token, *word)),
            None => Err(damaged("an enumeration has an unknown value")),
        };
        let path_text = |cursor: &mut Cursor| self.path(cursor).map(|path| format!("<{path}>"));
        match rep.kind() {
            kind::BLOCK => Ok(Value::Block),
            kind::ANIMATION_BLOCK => Ok(Value::AnimationBlock),
            kind::TOKEN_LIST_OP => list_op(Scalar::Token),
            kind::STRING_LIST_OP => list_op(Scalar::String),
            kind::INT_LIST_OP => list_op(Scalar::Int),
            kind::INT64_LIST_OP => list_op(Scalar::Int64),
            kind::UINT_LIST_OP => list_op(Scalar::UInt),
            kind::UINT64_LIST_OP => list_op(Scalar::UInt64),
            kind::TOKEN_VECTOR => vector(Scalar::Token),
            kind::STRING_VECTOR => vector(Scalar::String),
            kind::DOUBLE_VECTOR => vector(Scalar::Double),
            kind::SPECIFIER => word(&["def", "over", "class"]),
            kind::PERMISSION => word(&["public", "private"]),
            kind::VARIABILITY => word(&["varying", "uniform", "uniform"]),
            kind::PATH_LIST_OP => {
                let item = |cursor: &mut Cursor| path_text(cursor).map(|text| opaque(text.into()));
                self.list_op(rep, rep.kind(), item).map(Value::ListOp)
            }
            kind::PATH_VECTOR => {
                Ok(Value::Unregistered(format!("[{}]", self.vector(&mut self.file.at(rep), path_text)?.join(", "))))
            }
            other => Err(damaged(format!("a value has the type number {other}, which is unknown or out of place"))),
        }
    }

    fn typed(&self, rep: Rep, ty: ValueType) -> Result<Value> {
        if rep.has(ARRAY_EDIT) {
            let edit = self.file.array_edit(rep, ty)?;
            self.spend(edit.ops.len() * 32 + edit.literals.len() * 8)?;
            return Ok(Value::ArrayEdit(Box::new(edit)));
        }
        if ty.array {
            self.spend(self.file.checked_len(rep, ty)? as usize * ty.shape.components() * 8)?;
        }
        self.file.typed(rep, ty).map(Value::Typed)
    }
}

/// An item of no known type, as its USDA text.
fn opaque(text: Text) -> TypedValue {
    TypedValue { ty: ValueType::single(Scalar::Opaque), components: Components::Text(smallvec![text]) }
}

/// Unregistered metadata is stored as a string that holds its USDA text.
fn unregistered(value: Value) -> Value {
    match value.typed().and_then(TypedValue::as_text) {
        Some(text) => Value::Unregistered(text.to_string()),
        None => value,
    }
}
