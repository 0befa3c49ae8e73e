//! The files of one shader, as the linker sees them.
//!
//! Each file is parsed at its own offset, so that a span in the linked tree says which file it came from.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use usdlook_asset::Resolver;
use usdlook_diagnostic::{Diagnostic, Location, SourceFile, Span};
use wesl::syntax::{
    Declaration, DeclarationKind, GlobalDeclaration, Ident, ImportContent, ImportStatement, TranslationUnit,
};
use wesl::{ModulePath, ResolveError};
use wgsl_parse::error::ErrorKind;

use crate::bevy_dialect::{self, Translation};
use crate::files::{TextError, read_shader};
use crate::packages::{Packages, package_name};
use crate::sought::Sought;
use crate::tokens::{self, Kind};
use crate::{limits, scope};

pub(crate) struct ModuleFile {
    pub source: Arc<SourceFile>,
    pub translation: Translation,
    /// Where the file starts among the offsets of the linked tree. Offset 0 belongs to no file.
    base: usize,
}

pub(crate) struct Modules<'a> {
    resolver: &'a Resolver,
    pub features: BTreeMap<String, bool>,
    pub packages: Packages<'a>,
    pub root: ModulePath,
    /// The shader's own file comes first.
    pub files: RefCell<Vec<Rc<ModuleFile>>>,
    /// The files that were tried for a module, and were absent or could not be used.
    missed: RefCell<Vec<PathBuf>>,
    file_of: RefCell<FxHashMap<ModulePath, Option<usize>>>,
    /// Names that imports ask for and modules lack. Declaring them lets the rest link, and so be reflected.
    pub stubs: RefCell<FxHashMap<ModulePath, Vec<String>>>,
    /// Where each `@publish import` leads.
    published: RefCell<FxHashMap<(ModulePath, String), (ModulePath, String)>>,
    declarations: Cell<usize>,
    /// Why the last module could not be handed to the linker.
    pub failure: RefCell<Option<Diagnostic>>,
    /// The written name of each linked declaration.
    written_names: RefCell<FxHashMap<String, String>>,
}

type Failure = Box<Diagnostic>;

impl ModuleFile {
    pub(crate) fn at(&self, range: Range<usize>) -> Location {
        Location::new(&self.source, Span::from(range))
    }

    /// The place that a span of the linked tree stands for, given that it lies in this file.
    pub(crate) fn locate(&self, span: wesl::syntax::Span) -> Location {
        self.at(span.start - self.base..span.end.max(span.start) - self.base)
    }

    fn parse(&self) -> Result<TranslationUnit, Failure> {
        let padded = " ".repeat(self.base) + &self.translation.code;
        let mut unit = wgsl_parse::parse_str(&padded).map_err(|error| self.syntax_error(&error))?;
        for (statement, directive) in &self.translation.imports {
            let is_safe = tokens::stray(statement).is_none() && limits::check(statement).is_ok();
            let import = is_safe.then(|| statement.parse::<ImportStatement>().ok()).flatten();
            unit.imports.push(import.ok_or_else(|| Diagnostic::new(self.at(directive.clone()), "invalid `#import`"))?);
        }
        Ok(unit)
    }

    fn syntax_error(&self, error: &wgsl_parse::Error) -> Diagnostic {
        let code = &self.translation.code;
        let local = |offset: usize| self.source.text().floor_char_boundary(offset.saturating_sub(self.base));
        let range = local(error.span.start)..local(error.span.end);
        let found = &self.source.text()[range.clone()];
        let before: Vec<&str> = tokens::code(code).take_while(|t| t.start < range.start).map(|t| t.text).collect();
        let last_attribute = before.rsplit(|text| [";", "{", "}"].contains(text)).next().unwrap_or_default();
        let at = |message: String| Diagnostic::new(self.at(range.clone()), message);
        match &error.error {
            _ if found == "{" && matches!(last_attribute, ["@", "if" | "elif" | "else", ..]) => {
                at("a conditional block of declarations is not supported".into())
                    .help("put the `@if` on each declaration")
            }
            ErrorKind::UnexpectedToken { expected, .. } if expected.len() <= 4 => {
                let expected: Vec<_> = expected.iter().map(|token| format!("`{}`", token.trim_matches('"'))).collect();
                at(format!("expected {}, found `{found}`", expected.join(" or ")))
            }
            ErrorKind::UnexpectedToken { .. } => at(format!("unexpected `{found}`")),
            ErrorKind::UnexpectedEof { .. } => at("unexpected end of file".into()),
            other => at(other.to_string()),
        }
    }
}

impl<'a> Modules<'a> {
    pub(crate) fn new(
        resolver: &'a Resolver,
        features: BTreeMap<String, bool>,
        packages: Packages<'a>,
        source: &Arc<SourceFile>,
    ) -> Result<Self, Failure> {
        let root = packages.module_of(source.path());
        let modules = Self {
            resolver,
            features,
            packages,
            file_of: RefCell::new([(root.clone(), Some(0))].into_iter().collect()),
            root,
            files: RefCell::default(),
            missed: RefCell::default(),
            stubs: RefCell::default(),
            published: RefCell::default(),
            declarations: Cell::new(0),
            failure: RefCell::default(),
            written_names: RefCell::default(),
        };
        modules.add(source.clone())?;
        Ok(modules)
    }

    pub(crate) fn file(&self, index: usize) -> Rc<ModuleFile> {
        self.files.borrow()[index].clone()
    }

    pub(crate) fn file_of(&self, module: &ModulePath) -> Option<Rc<ModuleFile>> {
        self.file_of.borrow().get(module).copied().flatten().map(|index| self.file(index))
    }

    /// The place in a file that a span of the linked tree stands for; `None` for a stub.
    pub(crate) fn locate(&self, span: wesl::syntax::Span) -> Option<Location> {
        Some(self.files.borrow().iter().rfind(|file| file.base <= span.start)?.locate(span))
    }

    /// `text` with every linked name as it was written.
    pub(crate) fn unmangle(&self, text: &str) -> String {
        let names = self.written_names.borrow();
        let unmangle_piece = |piece: &str| {
            let word = piece.trim_end_matches(|c| !tokens::is_word_character(c));
            format!("{}{}", names.get(word).map_or(word, String::as_str), &piece[word.len()..])
        };
        text.split_inclusive(|c| !tokens::is_word_character(c)).map(unmangle_piece).collect()
    }

    /// Readies the count of declarations for another run of the linker.
    pub(crate) fn restart(&self) {
        self.declarations.set(0);
    }

    fn add(&self, source: Arc<SourceFile>) -> Result<usize, Failure> {
        let fail =
            |message: String, range: Range<usize>| Diagnostic::new(Location::new(&source, range.into()), message);
        let text = source.text();
        let mut translation = match source.path().extension().is_some_and(|extension| extension == "wesl") {
            true => Translation { code: text.into(), ..Translation::default() },
            false => bevy_dialect::translate(text, &self.features).map_err(|(message, range)| fail(message, range))?,
        };
        // The parser would pass over it in silence, where other compilers stop.
        if let Some(stray) = tokens::stray(&translation.code) {
            let unexpected = fail(format!("unexpected `{}`", stray.text), stray.range());
            return Err(Failure::from(match stray.text {
                _ if text.contains('\0') => fail(TextError::Encoding.to_string(), stray.range()),
                "#" => unexpected.help("Bevy's `#` directives are read in `.wgsl` files; WESL has `import` and `@if`"),
                _ => unexpected.help("this character is no part of the language outside a comment"),
            }));
        }
        limits::check(&translation.code).map_err(|(excess, range)| fail(excess.to_string(), range))?;
        translation.code = hide_hex_floats(&translation.code);
        self.packages.quoted.borrow_mut().extend(translation.quoted_imports.iter().cloned());
        let mut files = self.files.borrow_mut();
        let base = files.last().map_or(0, |last| last.base + last.translation.code.len()) + 1;
        files.push(Rc::new(ModuleFile { source, translation, base }));
        Ok(files.len() - 1)
    }

    fn open(&self, path: &Path) -> Result<Option<usize>, Failure> {
        if let Some(index) = self.files.borrow().iter().position(|file| file.source.path() == path) {
            return Ok(Some(index));
        }
        let opened = match read_shader(self.resolver, path) {
            Ok(text) => self.add(source_file(path, &text)).map(Some),
            Err(error) if error.is_absence() => Ok(None),
            Err(error) => Err(Diagnostic::new(Location::whole(&SourceFile::binary(path)), error.to_string()).into()),
        };
        if !matches!(opened, Ok(Some(_))) {
            self.missed.borrow_mut().push(path.to_owned());
        }
        opened
    }

    /// Where the imports have been looked for so far.
    pub(crate) fn sought(&self) -> Sought {
        let mut files = self.missed.borrow().clone();
        files.extend(self.files.borrow().iter().skip(1).map(|file| file.source.path().to_owned()));
        Sought { files, folders: self.packages.scanned.borrow().clone() }
    }

    fn find(&self, module: &ModulePath) -> Result<Option<usize>, Failure> {
        if let Some(&known) = self.file_of.borrow().get(module) {
            return Ok(known);
        }
        if self.file_of.borrow().len() >= limits::MODULES {
            return Err(self.refuse(format!("the shader imports more than the limit of {} modules", limits::MODULES)));
        }
        if self.packages.hides_a_dependency(module) {
            let name = package_name(module).unwrap_or_default();
            return Err(self.refuse(format!(
                "the package `{name}` depends on another that it also calls `{name}`; give one of them another name"
            )));
        }
        let candidates = self.packages.candidates(module);
        let found = candidates.iter().find_map(|path| self.open(path).transpose()).transpose()?;
        self.file_of.borrow_mut().insert(module.clone(), found);
        Ok(found)
    }

    fn refuse(&self, message: String) -> Failure {
        Diagnostic::new(Location::whole(&self.file(0).source), message).into()
    }

    pub(crate) fn load(&self, module: &ModulePath) -> Result<TranslationUnit, Failure> {
        let mut unit = TranslationUnit::default();
        if let Some(file) = self.find(module)?.map(|index| self.file(index)) {
            unit = file.parse()?;
            let clash = scope::name_clash(&file, &unit, &self.features);
            if let Some(fault) = clash.or_else(|| scope::escape_from_package(&file, module)) {
                return Err(Box::new(fault));
            }
        }
        self.declarations.set(self.declarations.get() + unit.global_declarations.len());
        if self.declarations.get() > limits::DECLARATIONS {
            return Err(
                self.refuse(format!("the shader has more than the limit of {} declarations", limits::DECLARATIONS))
            );
        }
        for import in unit.imports.iter().filter(|import| import.attributes.iter().any(|a| a.is_publish())) {
            let from = import.path.as_ref().map_or_else(|| module.clone(), |path| module.join_path(path));
            self.publish(module, &from, &import.content)?;
        }
        for name in self.stubs.borrow().get(module).into_iter().flatten() {
            let (attributes, kind, ident) = (Vec::new(), DeclarationKind::Const, Ident::new(name.clone()));
            let stub = Declaration { attributes, kind, ident, ty: None, initializer: None };
            unit.global_declarations.push(GlobalDeclaration::Declaration(stub).into());
        }
        Ok(unit)
    }

    /// Records re-exports, and refuses a ring of them, which the linker would follow for ever.
    fn publish(&self, module: &ModulePath, from: &ModulePath, content: &ImportContent) -> Result<(), Failure> {
        let item = match content {
            ImportContent::Item(item) => item,
            ImportContent::Collection(imports) => {
                let mut imports = imports.iter();
                return imports.try_for_each(|i| self.publish(module, &from.clone().join(i.path.clone()), &i.content));
            }
        };
        let start = (module.clone(), item.rename.as_ref().unwrap_or(&item.ident).to_string());
        let target = (from.clone(), item.ident.to_string());
        let mut published = self.published.borrow_mut();
        if std::iter::successors(Some(&target), |step| published.get(step)).any(|step| *step == start) {
            return Err(self.refuse(format!("`{}` is re-exported in a ring through `{module}`", start.1)));
        }
        published.insert(start, target);
        Ok(())
    }
}

impl wesl::Resolver for Modules<'_> {
    fn resolve_source<'s>(&'s self, path: &ModulePath) -> Result<Cow<'s, str>, ResolveError> {
        Ok(self.file_of(path).map(|file| file.translation.code.clone()).unwrap_or_default().into())
    }

    fn resolve_module(&self, path: &ModulePath) -> Result<TranslationUnit, ResolveError> {
        self.load(path).map_err(|failure| {
            let error = ResolveError::ModuleNotFound(path.clone(), failure.message.clone());
            self.failure.replace(Some(*failure));
            error
        })
    }
}

/// Names go by file and not by module path, as the linker reaches one file by many paths.
impl wesl::Mangler for Modules<'_> {
    fn mangle(&self, path: &ModulePath, item: &str) -> String {
        let linked = match self.file_of.borrow().get(path).copied().flatten() {
            Some(0) => return item.into(),
            Some(index) => linked_name(item, index),
            None => format!("{item}_in_no_module"),
        };
        self.written_names.borrow_mut().insert(linked.clone(), item.into());
        linked
    }
}

/// What a linked program calls `item` of the imported module with this index.
pub(crate) fn linked_name(item: &str, module: usize) -> String {
    format!("{item}_in_module{module}")
}

pub(crate) fn source_file(path: &Path, text: &str) -> Arc<SourceFile> {
    SourceFile::new(path, text.strip_prefix('\u{feff}').unwrap_or(text).into())
}

/// wesl 0.4 misreads hexadecimal floats, so it is shown a zero; the value is put back after linking.
fn hide_hex_floats(code: &str) -> String {
    let mut bytes = code.as_bytes().to_vec();
    for token in tokens::code(code).filter(|token| token.kind == Kind::Number) {
        if let Some((_, suffix)) = tokens::hex_float(token.text) {
            let zeros = "0".repeat(token.text.len().saturating_sub(2 + suffix.len()));
            tokens::blank(&mut bytes, token.range(), &format!("0.{zeros}{suffix}"));
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
