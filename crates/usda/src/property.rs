use usdlook_diagnostic::Span;
use usdlook_sdf::{ListOpKind, PropertyKind, PropertySpec, Shape, ValueForm, ValueRef, ValueType};

use crate::fault::{Fault, Scan, excerpt};
use crate::fields::Owner;
use crate::literal::is_fractional;
use crate::parser::Parser;

/// Above this many properties a body gets an index; below it a scan is quicker.
const SCANNED_PROPERTIES: usize = 32;

impl Parser<'_> {
    /// A statement about a property.
    pub(crate) fn property(&mut self) -> Scan<()> {
        let (op, declared) = self.scanner.declaration()?;
        let (kind, ty, spans) = (declared.kind, declared.ty, (declared.type_span, declared.name_span));
        let index = self.declare(declared)?;
        let result = match kind {
            PropertyKind::Relationship => self.relationship(index, op),
            PropertyKind::Attribute => self.attribute(index, op, ty, spans),
        };
        let result = result.and_then(|()| self.end_statement(true));
        self.properties[index].damaged |= result.is_err();
        result
    }

    /// Adds a property to the open body, or finds the one that an earlier statement declared.
    fn declare(&mut self, declared: PropertySpec) -> Scan<usize> {
        let (body, first) = (self.frame.open, self.frame.first_property);
        let siblings = &self.properties[first..];
        let earlier = if siblings.len() <= SCANNED_PROPERTIES {
            siblings.iter().position(|sibling| sibling.name == declared.name).map(|index| first + index)
        } else {
            let unindexed = siblings.iter().zip(first..).skip(self.frame.indexed_properties);
            self.property_index.extend(unindexed.map(|(sibling, index)| ((body, sibling.name), index)));
            self.frame.indexed_properties = siblings.len();
            self.property_index.get(&(body, declared.name)).copied()
        };
        let Some(index) = earlier else {
            self.properties.push(declared);
            return Ok(self.properties.len() - 1);
        };
        let earlier = &mut self.properties[index];
        let name = declared.name;
        let mut earlier_type = earlier.type_name;
        if (earlier.kind, declared.kind) == (PropertyKind::Relationship, PropertyKind::Attribute) {
            earlier_type = *self.shadowed_types.entry((body, name)).or_insert(declared.type_name);
        }
        let conflict = if declared.kind == PropertyKind::Relationship {
            earlier.uniform = declared.uniform;
            None
        } else if earlier_type != declared.type_name {
            Some(format!("`{name}` already has the type `{earlier_type}`"))
        } else if earlier.uniform == declared.uniform {
            None
        } else if earlier.kind == PropertyKind::Relationship {
            Some(format!("`{name}` is already a relationship"))
        } else {
            Some(format!("`{name}` must be `uniform` in all of its statements or in none"))
        };
        earlier.custom |= declared.custom;
        earlier.damaged |= conflict.is_some();
        match conflict {
            Some(message) => Err(Fault::new(declared.type_span, message).related(earlier.type_span, "declared here")),
            None => Ok(index),
        }
    }

    fn attribute(
        &mut self,
        index: usize,
        op: Option<ListOpKind>,
        ty: Option<ValueType>,
        spans: (Span, Span),
    ) -> Scan<()> {
        let mut part = "";
        if self.scanner.eat_padded(b'.') {
            part = self.scanner.peek_word();
            if !matches!(part, "connect" | "timeSamples" | "spline") {
                return Err(self.scanner.expected("`connect`, `timeSamples` or `spline`"));
            }
            self.scanner.word();
            self.scanner.expect_padded(b'=')?;
        }
        let start = self.scanner.at;
        match (part, op) {
            ("connect", _) => self.targets(index, op, true)?,
            (_, Some(op)) => {
                let message = format!("`{}` applies only to the `.connect` of an attribute", op.keyword());
                return Err(Fault::new(spans.1, message));
            }
            ("timeSamples", _) => {
                let samples = self.time_samples(ty, spans.0)?;
                self.properties[index].animation.get_or_insert_default().samples = Some(samples);
            }
            ("spline", _) => {
                let ty = ty.filter(|ty| !ty.array && ty.shape == Shape::Single && is_fractional(ty.scalar));
                let ty = ty.ok_or_else(|| Fault::new(spans.0, "a spline needs a single floating-point number"))?;
                let spline = self.scanner.spline(ty.scalar)?;
                let animation = self.properties[index].animation.get_or_insert_default();
                (animation.spline, animation.spline_span) = (Some(spline), self.scanner.since(start));
            }
            _ => {
                if self.scanner.eat_padded(b'=') {
                    let value = self.scanner.attribute_value(ty)?;
                    self.check_value_ends()?;
                    let property = &mut self.properties[index];
                    property.default = Some(value);
                    (property.type_span, property.name_span) = spans;
                }
                self.property_metadata(index, Owner::Attribute);
            }
        }
        Ok(())
    }

    /// Keeps the start of a value such as `0,5` or `1.0f` from being taken for the value.
    #[inline]
    fn check_value_ends(&mut self) -> Scan<()> {
        let scanner = &self.scanner;
        let after_digit = scanner.byte(scanner.at - 1).is_ascii_digit();
        let help = match scanner.peek() {
            b',' if after_digit && scanner.byte(scanner.at + 1).is_ascii_digit() => "the decimal separator is a point",
            b',' => "statements are separated by line breaks or `;`, not by commas",
            b'a'..=b'z' | b'A'..=b'Z' | b'%' | b'.' if after_digit => "write a plain decimal number, such as `0.5`",
            _ => return Ok(()),
        };
        Err(scanner.expected("the end of the value").help(help))
    }

    fn relationship(&mut self, index: usize, op: Option<ListOpKind>) -> Scan<()> {
        if self.scanner.eat_padded(b'=') {
            self.targets(index, op, false)?;
        } else if op.is_none() && self.scanner.eat_padded(b'[') {
            // Early USD declared a target this way. It is still read, and means nothing.
            let start = self.scanner.at;
            crate::paths::check_syntax(self.scanner.path()?, self.scanner.since(start))?;
            self.scanner.pad();
            return self.scanner.expect(b']');
        } else if op.is_none() && self.scanner.eat_padded(b'.') {
            if !self.scanner.eat_word("default") {
                return Err(self.scanner.expected("`=`").help("a relationship has targets: `rel name = </Prim>`"));
            }
            self.scanner.expect_padded(b'=')?;
            self.scanner.clone().path()?;
            self.properties[index].default = Some(self.scanner.attribute_value(None)?);
            return Ok(());
        }
        if op.is_none() {
            self.property_metadata(index, Owner::Relationship);
        }
        Ok(())
    }

    fn targets(&mut self, index: usize, op: Option<ListOpKind>, connection: bool) -> Scan<()> {
        let op = op.unwrap_or(ListOpKind::Explicit);
        let spec = self.builder.prim(self.frame.prim).path;
        let items = self.path_items(op, |parser| parser.target_path(spec, connection))?;
        // A name that is declared as both an attribute and a relationship stays what it was first.
        if connection == (self.properties[index].kind == PropertyKind::Attribute) {
            self.properties[index].targets.set(op, items);
        }
        Ok(())
    }

    fn property_metadata(&mut self, index: usize, owner: Owner) {
        if self.scanner.pad_to(b'(') {
            let mut fields = std::mem::take(&mut self.properties[index].metadata);
            let faults = self.faults;
            self.metadata(owner, self.frame.prim, &mut fields);
            self.properties[index].damaged |= self.faults > faults;
            self.properties[index].metadata = fields;
        }
    }

    fn time_samples(&mut self, ty: Option<ValueType>, type_span: Span) -> Scan<Vec<(f64, ValueRef)>> {
        let (mut samples, mut has_value) = (Vec::new(), false);
        let mut more = self.scanner.first_item(b'{', b'}')?;
        while more {
            let time = self.scanner.real()?;
            self.scanner.expect_padded(b':')?;
            let value = self.scanner.attribute_value(ty)?;
            if value.form == ValueForm::AnimationBlock {
                return Err(Fault::new(value.span(), "`AnimationBlock` cannot be a time sample").help("write `None`"));
            }
            // Pixar keeps one value of an unknown type as text, and fails on a second.
            if ty.is_none() && value.form != ValueForm::Block && std::mem::replace(&mut has_value, true) {
                return Err(Fault::new(
                    type_span,
                    format!("`{}` is not a USD type", excerpt(self.file.slice(type_span))),
                ));
            }
            // Adding zero makes -0 and 0 the one time that they are.
            samples.push((time + 0.0, value));
            more = self.scanner.next_item(b'}')?;
        }
        if !samples.is_sorted_by(|a, b| a.0 < b.0) {
            // Of two samples at one time, the later in the text stays.
            samples.reverse();
            samples.sort_by(|a, b| a.0.total_cmp(&b.0));
            samples.dedup_by_key(|sample| sample.0);
        }
        Ok(samples)
    }
}
