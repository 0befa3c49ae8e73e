//! Joins a shader and its imports into one tree.

use std::path::PathBuf;

use rustc_hash::FxHashSet;
use usdlook_diagnostic::{Diagnostic, Location, SourceFile, nearest};
use wesl::syntax::{Expression, LiteralExpression, ParenthesizedExpression, Spanned, TranslationUnit};
use wesl::{CompileOptions, Features, ImportError, ModulePath};
use wgsl_parse::SyntaxNode;

use crate::modules::Modules;
use crate::packages::package_name;
use crate::walk::walk;
use crate::{Problem, ProblemKind, builtin, tokens};

/// Each unresolved name costs one more run of the linker.
const MAX_STUBS: usize = 64;

/// Links the shader. An import that does not resolve adds a problem and is stubbed, which leaves a tree that can be
/// reflected but not compiled.
pub(crate) fn link(modules: &Modules, problems: &mut Vec<Problem>) -> Option<TranslationUnit> {
    let flags = modules.features.iter().map(|(name, &on)| (name.clone(), on.into())).collect();
    // naga validates better than wesl does, and keeping the root shows it the errors in unused code.
    let features = Features { flags, ..Features::default() };
    let options = CompileOptions { validate: false, keep_root: true, features, ..CompileOptions::default() };
    let mut missing = Vec::new();
    let mut linked = None;
    let mut failure = None;
    for _ in 0..MAX_STUBS {
        modules.restart();
        let error = match wesl::compile(&modules.root, modules, modules, &options) {
            Ok(result) => {
                linked = Some(work_around_linker(result.syntax, modules));
                break;
            }
            Err(error) => wesl::Diagnostic::from(error),
        };
        if let wesl::Error::ImportError(ImportError::MissingDecl(module, name)) = &*error.error {
            missing.push((module.clone(), name.clone()));
            modules.stubs.borrow_mut().entry(module.clone()).or_default().push(name.clone());
            continue;
        }
        failure = Some(modules.failure.take().unwrap_or_else(|| {
            let location = error.detail.span.and_then(|span| modules.locate(span));
            let message = crate::validate::uncapitalized(error.error.to_string());
            Diagnostic::new(location.unwrap_or(Location::whole(&modules.file(0).source)), message)
        }));
        break;
    }
    report_missing(modules, &missing, problems);
    problems.extend(failure.map(|failure| ProblemKind::ShaderError.at(failure)));
    linked
}

/// The linker meets missing names in another order on each run, so they are reported in the order of the text.
fn report_missing(modules: &Modules, missing: &[(ModulePath, String)], problems: &mut Vec<Problem>) {
    let mut found: Vec<Problem> = missing.iter().map(|(module, name)| unresolved(modules, module, name)).collect();
    found.sort_by_cached_key(|problem| {
        let Location { file, span } = &problem.diagnostic.location;
        (file_order(modules, file), span.map(|span| span.start), problem.diagnostic.message.clone())
    });
    for problem in found {
        let is_repeat = |known: &Problem| {
            known.diagnostic.message == problem.diagnostic.message
                || (known.kind, problem.kind) == (ProblemKind::UncheckedShader, ProblemKind::UncheckedShader)
        };
        if !problems.iter().any(is_repeat) {
            problems.push(problem);
        }
    }
}

/// Sorts the shader's own file first, and its modules by path.
fn file_order(modules: &Modules, file: &SourceFile) -> (bool, PathBuf) {
    (file.path() != modules.file(0).source.path(), file.path().to_owned())
}

fn unresolved(modules: &Modules, module: &ModulePath, name: &str) -> Problem {
    let package = package_name(module).unwrap_or("package");
    let spelt =
        [package].into_iter().chain(module.components.iter().map(String::as_str)).collect::<Vec<_>>().join("::");
    let at = |message: String| Diagnostic::new(import_site(modules, module, name), message);
    let unchecked = |diagnostic: Diagnostic| {
        ProblemKind::UncheckedShader.at(diagnostic.note("the shader's inputs are checked, but its body is not"))
    };
    let complete = modules.packages.is_complete(module);
    match modules.file_of(module) {
        _ if !complete && builtin::STAND_IN_PACKAGES.contains(&package) => {
            unchecked(at(format!("the built-in `{package}` package does not cover `{spelt}::{name}`")))
        }
        Some(file) => {
            let words: Vec<&str> = tokens::code(file.source.text()).map(|token| token.text).collect();
            let declares = |pair: &&[&str]| ["fn", "struct", "const", "alias", "var", ">"].contains(&pair[0]);
            let suggestion = nearest(name, words.windows(2).filter(declares).map(|pair| pair[1]));
            ProblemKind::ShaderError.at(at(format!("`{spelt}` does not declare `{name}`")).suggest(suggestion))
        }
        None if complete => {
            let sought = modules.packages.candidates(module).into_iter().next().unwrap_or_default();
            let file = sought.file_name().unwrap_or_default().to_string_lossy();
            ProblemKind::ShaderError
                .at(at(format!("there is no module `{spelt}`")).note(format!("`{file}` was not found")))
        }
        None if let Some(meant) = modules.packages.one_slip_from(package) => {
            let location = word_site(modules, None, package).unwrap_or_else(|| import_site(modules, module, name));
            let diagnostic = Diagnostic::new(location, format!("there is no package `{package}`"));
            ProblemKind::ShaderError.at(diagnostic.suggest(Some(meant)))
        }
        None => unchecked(
            at(format!("the module `{spelt}` is not available"))
                .help(format!("name the folder of `{package}` among the shader packages of `usdlook.toml`")),
        ),
    }
}

/// Where a file asks for `name` from `module`. The linker does not say, so this looks for the two in turn.
fn import_site(modules: &Modules, module: &ModulePath, name: &str) -> Location {
    let last = module.last().or(package_name(module));
    let site = word_site(modules, last, name).or_else(|| word_site(modules, None, name));
    site.unwrap_or_else(|| Location::whole(&modules.file(0).source))
}

/// The first `word` in any file that follows the word `after`.
fn word_site(modules: &Modules, after: Option<&str>, word: &str) -> Option<Location> {
    let mut files = modules.files.borrow().clone();
    files.sort_by_cached_key(|file| file_order(modules, &file.source));
    files.iter().find_map(|file| {
        let words = tokens::code(file.source.text());
        let mut later = words.skip_while(|each| after.is_some_and(|after| each.text != after));
        Some(file.at(later.find(|each| each.text == word)?.range()))
    })
}

/// Undoes what wesl 0.4 gets wrong: files linked once for each path to them, hexadecimal floats, and `- -x`, which
/// it would print as `--x`.
fn work_around_linker(mut unit: TranslationUnit, modules: &Modules) -> TranslationUnit {
    let mut seen = FxHashSet::default();
    unit.remove_voids();
    unit.global_declarations.retain(|declaration| {
        seen.insert((declaration.ident().map(|ident| ident.to_string()), Spanned::span(declaration).start))
    });
    for declaration in &mut unit.global_declarations {
        walk(declaration, &mut |span, expression| match expression {
            Some(Expression::Unary(outer)) if matches!(outer.operand.node(), Expression::Unary(_)) => {
                let expression = outer.operand.clone();
                *outer.operand.node_mut() = Expression::Parenthesized(ParenthesizedExpression { expression });
            }
            Some(Expression::Literal(literal)) => {
                let Some(Location { file, span: Some(span) }) = modules.locate(span) else { return };
                match (tokens::hex_float(file.slice(span)), literal) {
                    (Some((value, _)), LiteralExpression::AbstractFloat(float)) => *float = value,
                    (Some((value, _)), LiteralExpression::F32(float) | LiteralExpression::F16(float)) => {
                        *float = value as f32
                    }
                    _ => {}
                }
            }
            _ => {}
        });
    }
    unit
}
