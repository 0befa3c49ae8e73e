//! Parses one file into elements.
//!
//! It accepts what MaterialX's own parser does, which is more than XML allows: `<UDIM>` and a bare `&` in a value,
//! `--` in a comment, and `xi:` without a namespace. A DOCTYPE is skipped, so only XML's five entities mean anything.

use std::sync::Arc;

use quick_xml::Reader;
use quick_xml::events::Event;
use quick_xml::events::attributes::{AttrError, Attributes};
use usdlook_diagnostic::{Diagnostic, Location, SourceFile, Span};

use crate::fault::{Result, unreadable};
use crate::limits::{ATTRIBUTES, DEPTH, ELEMENTS};
use crate::tree::{Attribute, ElementId, Syntax, Tree};
use crate::{Fault, FaultKind};

pub(crate) const ROOT: &str = "materialx";
const INCLUDE: &str = "xi:include";

pub(crate) struct File {
    pub root: ElementId,
    /// The `<xi:include>` elements, which are no children of the root.
    pub includes: Vec<ElementId>,
}

/// Other text is never quoted in a message, since a link or an include may lead to a private file.
pub(crate) fn is_evidently_document(text: &str) -> bool {
    text.contains("<materialx")
}

pub(crate) fn parse<'a>(tree: &mut Tree<'a>, file: Arc<SourceFile>, faults: &mut Vec<Fault>) -> Result<File> {
    let (text, base) = tree.add_file(file.clone());
    let mut parser = Parser { tree, faults, text, base, open: Vec::new(), root: None, includes: Vec::new() };
    parser.parse_all()?;
    match parser.root {
        Some(root) => Ok(File { root, includes: parser.includes }),
        None => Err(unreadable(Diagnostic::new(Location::whole(&file), "the outermost element is not `<materialx>`"))),
    }
}

struct Parser<'t, 'a> {
    tree: &'t mut Tree<'a>,
    faults: &'t mut Vec<Fault>,
    text: &'a str,
    /// Where the spans of this file start.
    base: usize,
    open: Vec<ElementId>,
    root: Option<ElementId>,
    includes: Vec<ElementId>,
}

impl<'a> Parser<'_, 'a> {
    /// The span of a slice of the text.
    fn span(&self, part: &[u8]) -> Span {
        let start = self.base + part.as_ptr().addr() - self.text.as_ptr().addr();
        Span::new(start, start + part.len())
    }

    fn slice(&self, span: Span) -> &'a str {
        &self.text[span.start as usize - self.base..span.end as usize - self.base]
    }

    fn error(&self, span: Span, message: impl Into<String>) -> Box<Fault> {
        unreadable(self.tree.diagnostic(span, message))
    }

    fn first_line(&self, part: &str) -> Span {
        self.span(part.lines().next().unwrap_or(part).as_bytes())
    }

    fn parse_all(&mut self) -> Result<()> {
        let text = self.text.trim_start_matches('\u{feff}');
        let mut reader = Reader::from_str(text);
        let config = reader.config_mut();
        (config.check_end_names, config.allow_unmatched_ends, config.allow_dangling_amp) = (false, true, true);
        loop {
            let start = reader.buffer_position() as usize;
            let event = match reader.read_event() {
                Ok(event) => event,
                Err(error) => return Err(self.error(self.first_line(&text[start..]), describe(&error))),
            };
            let written = &text[start..reader.buffer_position() as usize];
            match event {
                Event::Start(_) => {
                    let id = self.element(written, &written[1..written.len() - 1])?;
                    self.open.push(id);
                }
                Event::Empty(_) => _ = self.element(written, &written[1..written.len() - 2])?,
                Event::End(_) => self.close(written)?,
                Event::Text(_) | Event::CData(_) => self.stray_text(written.trim_ascii()),
                Event::Eof => break,
                _ => {}
            }
        }
        match self.open.last() {
            Some(&id) => {
                let message = format!("the file ends before `</{}>`", self.tree[id].category);
                Err(self.error(self.tree[id].header(), message))
            }
            None => Ok(()),
        }
    }

    /// `inside` is the tag without its brackets.
    fn element(&mut self, tag: &'a str, inside: &'a str) -> Result<ElementId> {
        let category = inside.split([' ', '\t', '\r', '\n']).next().unwrap_or(inside);
        if !is_xml_name(category) {
            return Err(self.error(self.first_line(tag), "`<` is not followed by the name of an element"));
        }
        let (tag, category_span) = (self.span(tag.as_bytes()), self.span(category.as_bytes()));
        if self.open.len() >= DEPTH {
            return Err(self.error(category_span, format!("elements nest more than {DEPTH} deep, the limit")));
        }
        if self.tree.len() >= ELEMENTS {
            return Err(self.error(category_span, format!("the document has over {ELEMENTS} elements, the limit")));
        }
        let syntax = Syntax { tag, category: category_span, name: category_span, end: tag.end };
        let id = self.tree.create(category, "", syntax);
        self.attributes(id, inside)?;
        if let Some(name) = self.tree[id].remove("name") {
            self.tree[id].syntax.name = name.span;
            self.tree.rename(id, name.value);
        }
        match self.open.last() {
            None if category == ROOT && self.root.is_none() => self.root = Some(id),
            None => {}
            Some(&parent) if category == INCLUDE && Some(parent) == self.root => self.includes.push(id),
            Some(&parent) => self.attach(parent, id),
        }
        Ok(id)
    }

    fn attributes(&mut self, id: ElementId, inside: &'a str) -> Result<()> {
        let mut attributes = Attributes::new(inside, self.tree[id].category.len());
        for (count, attribute) in attributes.with_checks(false).enumerate() {
            let attribute = attribute.map_err(|error| self.malformed_tag(id, describe_attribute(&error)))?;
            let (key_span, span) = (self.span(attribute.key.as_ref()), self.span(&attribute.value));
            let key = self.slice(key_span);
            let follows_space = self.text[..key_span.start as usize - self.base].ends_with([' ', '\t', '\r', '\n']);
            if !is_xml_name(key) || !follows_space {
                return Err(self.malformed_tag(id, "a quote, a space or the `>` is missing"));
            }
            if count >= ATTRIBUTES {
                return Err(self.malformed_tag(id, &format!("it has over {ATTRIBUTES} attributes, the limit")));
            }
            if self.tree[id].remove(key).is_some() {
                let diagnostic = self.tree.diagnostic(key_span, format!("the attribute `{key}` is written twice"));
                self.faults.push(FaultKind::Invalid.warning(diagnostic.label("only this one counts")));
            }
            let written = self.slice(span);
            let value =
                if written.contains(['&', '\t', '\r', '\n']) { self.tree.keep(unescape(written)) } else { written };
            self.tree[id].attributes.push(Attribute { key, value, span });
        }
        Ok(())
    }

    /// It points at the start of the tag: after a missing quote, the parser stumbles only lines later.
    fn malformed_tag(&self, id: ElementId, cause: &str) -> Box<Fault> {
        let element = &self.tree[id];
        let span = self.first_line(self.slice(element.syntax.tag));
        self.error(span, format!("this `<{}>` tag is malformed: {cause}", element.category))
    }

    fn attach(&mut self, parent: ElementId, id: ElementId) {
        if self.tree[id].name().is_empty() {
            let wanted = self.tree.keep(format!("{}1", self.tree[id].category));
            let name = self.tree.free_name(parent, wanted);
            self.tree.rename(id, name);
        }
        if let Err(first) = self.tree.append(parent, id) {
            self.faults.push(duplicate(self.tree, id, first));
        }
    }

    fn close(&mut self, tag: &'a str) -> Result<()> {
        let (category, span) = (tag[2..tag.len() - 1].trim_ascii_end(), self.first_line(tag));
        match self.open.pop() {
            Some(id) if self.tree[id].category == category => {
                self.tree[id].syntax.end = self.span(tag.as_bytes()).end;
                Ok(())
            }
            Some(id) if self.open.iter().any(|&outer| self.tree[outer].category == category) => {
                let element = &self.tree[id];
                let message = format!("`<{}>` is not closed", element.category);
                let help = format!("end the tag with `/>`, or add `</{}>`", element.category);
                Err(unreadable(self.tree.diagnostic(element.header(), message).help(help)))
            }
            Some(id) => Err(self.error(span, format!("this end tag should be `</{}>`", self.tree[id].category))),
            None => Err(self.error(span, "this end tag closes nothing")),
        }
    }

    /// MaterialX makes a node without a category of text among nodes.
    fn stray_text(&mut self, text: &str) {
        if !text.is_empty() && self.open.last().is_some_and(|&parent| self.tree.is_graph(parent)) {
            let diagnostic = self.tree.diagnostic(self.first_line(text), "there is text between the elements");
            let diagnostic = diagnostic.label("USD fails on the graph that holds it").help("put it in `<!-- … -->`");
            self.faults.push(FaultKind::Invalid.error(diagnostic));
        }
    }
}

/// The fault of an element that is ignored because `first` has its name.
pub(crate) fn duplicate(tree: &Tree, id: ElementId, first: ElementId) -> Fault {
    let message = format!("an earlier element is also named `{}`", tree[id].name());
    let diagnostic = tree.diagnostic(tree[id].syntax.name, message).label("this one is ignored");
    FaultKind::Invalid.error(diagnostic.related(tree.sources.location(tree[first].syntax.name), "this one counts"))
}

fn is_xml_name(text: &str) -> bool {
    let is_start = |byte: u8| byte.is_ascii_alphabetic() || b"_:".contains(&byte) || !byte.is_ascii();
    text.bytes().next().is_some_and(is_start)
        && text.bytes().all(|byte| is_start(byte) || byte.is_ascii_digit() || b"-.".contains(&byte))
}

/// An `&` that starts no reference stays as it is.
fn unescape(written: &str) -> String {
    const LONGEST_REFERENCE: usize = 16;
    let spaced = written.replace("\r\n", " ").replace(['\t', '\r', '\n'], " ");
    let mut value = String::with_capacity(spaced.len());
    let mut rest = spaced.as_str();
    while let Some(start) = rest.find('&') {
        value.push_str(&rest[..start]);
        rest = &rest[start..];
        let length = rest.bytes().take(LONGEST_REFERENCE).position(|byte| byte == b';').map_or(1, |end| end + 1);
        let (replacement, length) = match quick_xml::escape::unescape(&rest[..length]) {
            Ok(character) => (character, length),
            Err(_) => ("&".into(), 1),
        };
        value.push_str(&replacement);
        rest = &rest[length..];
    }
    value + rest
}

fn describe(error: &quick_xml::Error) -> String {
    use quick_xml::errors::SyntaxError::*;
    let quick_xml::Error::Syntax(error) = error else { return error.to_string() };
    match error {
        UnclosedTag => "the file ends before the `>` of this tag".into(),
        UnclosedSingleQuotedAttributeValue | UnclosedDoubleQuotedAttributeValue => {
            "a quote in this tag is not closed".into()
        }
        UnclosedComment => "this comment is not closed with `-->`".into(),
        _ => error.to_string(),
    }
}

fn describe_attribute(error: &AttrError) -> &'static str {
    match error {
        AttrError::UnquotedValue(_) => "a value has no quotes",
        AttrError::ExpectedValue(_) => "an attribute has no value",
        _ => "a quote, an `=` or the `>` is missing",
    }
}
