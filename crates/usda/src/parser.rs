//! The statement loop. Open bodies are on a stack of their own, so nesting costs no call stack.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use usdlook_diagnostic::{SourceFile, Span};
use usdlook_sdf::{
    Field, LayerBuilder, MAX_DEPTH, Path, PrimId, PrimSpec, PropertySpec, Scalar, Specifier, Text, Token, Value,
    VariantSetSpec, is_identifier, token,
};

use crate::arcs::check_variant_name;
use crate::fault::{Fault, Scan, excerpt};
use crate::fields::Owner;
use crate::keywords::{self, is_keyword};
use crate::line_breaks::LineBreaks;
use crate::literal::TextDecoder;
use crate::metadata::set_field;
use crate::parts::Part;
use crate::scanner::Scanner;
use crate::{Parsed, SyntaxError};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Body {
    Layer,
    Prim,
    Variant,
    /// The set at this place among those of the frame's prim.
    VariantSet(usize),
}

/// A pair of braces that is open.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub body: Body,
    pub prim: PrimId,
    pub header: Span,
    pub open: usize,
    /// Where its properties start in [`Parser::properties`].
    pub first_property: usize,
    pub indexed_properties: usize,
}

pub(crate) struct Parser<'a> {
    pub file: &'a Arc<SourceFile>,
    pub scanner: Scanner<'a>,
    pub builder: LayerBuilder,
    /// What has been parsed ahead, the last first.
    pub parts: Vec<Part>,
    /// The parent of the last absolute path, which the next one is likely to share.
    pub last_parent: (&'a str, Path),
    /// That of the last reference or payload.
    pub last_asset: Option<Text>,
    pub frame: Frame,
    pub outer_frames: Vec<Frame>,
    /// The properties of all open bodies, outermost first.
    pub properties: Vec<PropertySpec>,
    /// By the place of the body's `{`, for bodies with many properties.
    pub property_index: FxHashMap<(usize, Token), usize>,
    /// For a relationship that is declared as an attribute too, that attribute's type. Keyed as `property_index`.
    pub shadowed_types: FxHashMap<(usize, Token), Token>,
    variant_sets: FxHashMap<(PrimId, Token), usize>,
    pub errors: Vec<SyntaxError>,
    /// How many faults there were, reported or not.
    pub faults: usize,
    pub line_breaks: LineBreaks,
    /// Between the marker that opens a merge conflict and the next.
    pub in_conflict: bool,
    pub stopped: bool,
}

impl<'a> Parser<'a> {
    pub(crate) fn new(file: &'a Arc<SourceFile>) -> Self {
        let header = Span::default();
        Self {
            file,
            scanner: Scanner::new(file.text(), 0),
            builder: LayerBuilder::default(),
            parts: Vec::new(),
            last_parent: ("", Path::root()),
            last_asset: None,
            frame: Frame {
                body: Body::Layer,
                prim: PrimId::ROOT,
                header,
                open: 0,
                first_property: 0,
                indexed_properties: 0,
            },
            outer_frames: Vec::new(),
            properties: Vec::with_capacity(16),
            property_index: FxHashMap::default(),
            shadowed_types: FxHashMap::default(),
            variant_sets: FxHashMap::default(),
            errors: Vec::new(),
            faults: 0,
            line_breaks: LineBreaks::default(),
            in_conflict: false,
            stopped: false,
        }
    }

    pub(crate) fn parse(mut self) -> Parsed {
        if let Err(fault) = self.scanner.header() {
            self.report(fault);
        }
        if !self.stopped {
            self.spec_metadata(Owner::Layer, PrimId::ROOT);
        }
        while !self.stopped {
            self.scanner.blank();
            if self.scanner.at_end() {
                break;
            }
            let start = self.scanner.at;
            if let Err(fault) = self.statement() {
                self.recover(start, fault, b'}');
            }
        }
        if self.frame.body != Body::Layer && !self.stopped {
            let header = excerpt(self.file.slice(self.frame.header));
            let fault = Fault::new(self.frame.header, format!("the file ends before the `}}` that closes `{header}`"));
            self.report(fault.help("a `}` is missing here or inside, or the file was cut short"));
        }
        while self.frame.body != Body::Layer {
            self.close();
        }
        let errors = self.finish_errors();
        Parsed { data: self.builder.finish(Box::new(TextDecoder(self.file.clone()))), errors }
    }

    pub(crate) fn statement(&mut self) -> Scan<()> {
        let (start, body) = (self.scanner.at, self.frame.body);
        if body != Body::Layer && self.scanner.eat(b'}') {
            self.close();
            if body != Body::Variant {
                self.end_after_brace();
            }
            return Ok(());
        }
        if let Body::VariantSet(set) = body {
            return self.variant(set);
        }
        if self.adopt_part() {
            self.end_after_brace();
            return Ok(());
        }
        // Only these letters start a keyword that is not a property's.
        if body != Body::Layer && !matches!(self.scanner.peek(), b'd' | b'o' | b'c' | b'r' | b'v') {
            return self.property();
        }
        let word = self.scanner.word();
        if let Some(specifier) = keywords::specifier(word) {
            return self.prim(start, specifier);
        }
        if word == "reorder" && self.reorder()? {
            return self.end_statement(true);
        }
        match (body, word) {
            (Body::Layer, _) => {
                self.scanner.at = start;
                Err(match self.scanner.peek() {
                    b'}' => Fault::new(self.scanner.token(), "this `}` closes nothing"),
                    _ => self.scanner.expected("`def`, `over` or `class`"),
                })
            }
            (_, "variantSet") => self.variant_set(start),
            _ => {
                self.scanner.at = start;
                self.property()
            }
        }
    }

    fn end_after_brace(&mut self) {
        if let Err(fault) = self.end_statement(false) {
            self.recover(self.scanner.at, fault, b'}');
        }
    }

    /// After a prim or a variant set comes a line break; after anything else a `;` will do.
    #[inline(always)]
    pub(crate) fn end_statement(&mut self, semicolon_allowed: bool) -> Scan<()> {
        if self.scanner.peek() == b'\n' { Ok(()) } else { self.end_statement_after_padding(semicolon_allowed) }
    }

    fn end_statement_after_padding(&mut self, semicolon_allowed: bool) -> Scan<()> {
        let end = self.scanner.at;
        self.scanner.pad();
        // Pixar takes a lone carriage return for a line break everywhere but here.
        if self.frame.body == Body::Layer
            && self.scanner.peek() == b'\r'
            && self.scanner.byte(self.scanner.at + 1) != b'\n'
        {
            let fault = Fault::new(self.scanner.since(self.scanner.at), "this line ends with a carriage return alone");
            return Err(fault.help("save the file with LF or CRLF line ends"));
        }
        if self.scanner.at_line_break() || semicolon_allowed && self.scanner.eat(b';') || self.scanner.at_end() {
            return Ok(());
        }
        self.missing_break(end, semicolon_allowed)
    }

    fn prim(&mut self, start: usize, specifier: Specifier) -> Scan<()> {
        self.scanner.spaces("the prim's type or quoted name")?;
        let type_name = if self.scanner.at_string() { Token::default() } else { self.prim_type()? };
        let name_start = self.scanner.at;
        let name = self.scanner.string()?;
        let name_span = self.scanner.since(name_start);
        if !is_identifier(&name) {
            return Err(Fault::new(name_span, format!("`{}` is not a valid prim name", excerpt(&name)))
                .help("use letters, digits and `_`, and do not start with a digit"));
        }
        let header = self.scanner.since(start);
        self.check_depth(header)?;
        let mut spec = PrimSpec::new(self.builder.prim(self.frame.prim).path.child(Token::new(&name)), specifier);
        (spec.type_name, spec.syntax.header) = (type_name, header);
        let prim = self.builder.add_prim(spec).map_err(|earlier| {
            Fault::new(name_span, format!("this layer already has a prim `{}` here", excerpt(&name)))
                .related(self.builder.prim(earlier).syntax.header, "first written here")
                .help("merge the two, or rename one")
        })?;
        self.builder.prim_mut(self.frame.prim).children.push(prim);
        self.open_spec(Body::Prim, prim, header);
        Ok(())
    }

    fn prim_type(&mut self) -> Scan<Token> {
        let first = self.type_word()?;
        let mut name = Token::new(first);
        if self.scanner.pad_to(b'.') {
            let mut dotted = first.to_owned();
            while self.scanner.eat_padded(b'.') {
                dotted.extend([".", self.type_word()?]);
            }
            name = Token::new(&dotted);
        }
        self.scanner.spaces("the prim's quoted name")?;
        Ok(name)
    }

    fn type_word(&mut self) -> Scan<&'a str> {
        let start = self.scanner.at;
        let word = self.scanner.word();
        if word.is_empty() || is_keyword(word) {
            self.scanner.at = start;
            return Err(self.scanner.expected("the prim's type or quoted name"));
        }
        Ok(word)
    }

    fn check_depth(&self, header: Span) -> Scan<()> {
        let depth = self.builder.prim(self.frame.prim).path.element_count();
        if depth < MAX_DEPTH { Ok(()) } else { Err(Fault::too_deep(header)) }
    }

    fn variant_set(&mut self, start: usize) -> Scan<()> {
        self.scanner.spaces("the set's quoted name")?;
        let name_start = self.scanner.at;
        let name = self.quoted_token()?;
        check_variant_name(&name, self.scanner.since(name_start))?;
        let header = self.scanner.since(start);
        self.scanner.expect_padded(b'=')?;
        self.scanner.blank();
        self.scanner.expect(b'{')?;
        let prim = self.frame.prim;
        let sets = &mut self.builder.prim_mut(prim).arcs_mut().variant_sets;
        let index = *self.variant_sets.entry((prim, name)).or_insert(sets.len());
        // A set that is written again lists only its later variants, as it does for Pixar.
        let set = VariantSetSpec { name, variants: Vec::new(), span: header };
        if index == sets.len() {
            sets.push(set)
        } else {
            sets[index] = set
        }
        self.push_frame(Body::VariantSet(index), prim, header);
        let mut ahead = self.scanner.clone();
        ahead.blank();
        if ahead.peek() == b'}' && ahead.at > self.scanner.at {
            self.report(Fault::new(header, "a variant set without variants must be written `{}`"));
        }
        Ok(())
    }

    fn variant(&mut self, set: usize) -> Scan<()> {
        let start = self.scanner.at;
        if !self.scanner.at_string() {
            return Err(self.scanner.expected("a variant's quoted name or `}`"));
        }
        let (choice, header) = (self.quoted_token()?, self.scanner.since(start));
        check_variant_name(&choice, header)?;
        self.check_depth(header)?;
        let owner = self.builder.prim_mut(self.frame.prim);
        let set_name = owner.arcs_mut().variant_sets[set].name;
        let spec = PrimSpec::new(owner.path.variant(set_name, choice), Specifier::Over);
        let (Ok(variant) | Err(variant)) = self.builder.add_prim(spec);
        let spec = self.builder.prim_mut(variant);
        let listed = spec.syntax.header.start > self.frame.header.start;
        spec.syntax.header = header;
        spec.children.clear();
        if !listed {
            self.builder.prim_mut(self.frame.prim).arcs_mut().variant_sets[set].variants.push(variant);
        }
        self.open_spec(Body::Variant, variant, header);
        Ok(())
    }

    fn spec_metadata(&mut self, owner: Owner, prim: PrimId) {
        self.scanner.blank();
        if self.scanner.peek() == b'(' {
            let mut fields = std::mem::take(&mut self.builder.prim_mut(prim).metadata);
            let span = self.metadata(owner, prim, &mut fields);
            let spec = self.builder.prim_mut(prim);
            (spec.metadata, spec.syntax.metadata) = (fields, span);
            self.scanner.blank();
        }
    }

    fn open_spec(&mut self, body: Body, prim: PrimId, header: Span) {
        self.spec_metadata(Owner::Prim, prim);
        if !self.scanner.eat(b'{') {
            self.report(self.scanner.expected(&format!("the `{{` of `{}`", excerpt(self.file.slice(header)))));
            if !self.find_body() {
                return;
            }
        }
        self.push_frame(body, prim, header);
    }

    fn push_frame(&mut self, body: Body, prim: PrimId, header: Span) {
        let (open, first_property) = (self.scanner.at - 1, self.properties.len());
        let frame = Frame { body, prim, header, open, first_property, indexed_properties: 0 };
        self.outer_frames.push(std::mem::replace(&mut self.frame, frame));
    }

    fn close(&mut self) {
        let Some(outer) = self.outer_frames.pop() else { return };
        let frame = std::mem::replace(&mut self.frame, outer);
        let spec = self.builder.prim_mut(frame.prim);
        if let Body::VariantSet(set) = frame.body {
            spec.arcs_mut().variant_sets[set].span.end = self.scanner.at as u32;
        } else {
            spec.syntax.body = self.scanner.since(frame.open);
            self.builder.set_properties(frame.prim, self.properties.drain(frame.first_property..));
        }
    }

    /// Reads the order of children or properties, unless this `reorder` edits a list of targets.
    fn reorder(&mut self) -> Scan<bool> {
        let mut ahead = self.scanner.clone();
        ahead.spaces("what to reorder")?;
        let name = match (ahead.word(), self.frame.body == Body::Layer) {
            ("rootPrims", true) | ("nameChildren", false) => token!("primOrder"),
            ("properties", false) => token!("propertyOrder"),
            _ => return Ok(false),
        };
        self.scanner = ahead;
        self.scanner.expect_padded(b'=')?;
        let start = self.scanner.at;
        let value = Value::texts(Scalar::Token, self.names()?.into_iter().map(|(name, _)| name));
        let field = Field { name, value, span: self.scanner.since(start) };
        set_field(&mut self.builder.prim_mut(self.frame.prim).metadata, field);
        Ok(true)
    }
}
