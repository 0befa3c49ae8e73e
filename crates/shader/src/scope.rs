//! Faults in the names of one module that the linker would settle in silence.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use usdlook_diagnostic::Diagnostic;
use wesl::ModulePath;
use wesl::syntax::{
    Attribute, AttributeNode, BinaryOperator, Expression, ImportContent, LiteralExpression, TranslationUnit,
    UnaryOperator,
};
use wgsl_parse::SyntaxNode;

use crate::modules::ModuleFile;
use crate::tokens;

type Features = BTreeMap<String, bool>;

/// A flag that is not set is off. `None` for what is no condition at all, which the linker reports.
fn holds(condition: &Expression, features: &Features) -> Option<bool> {
    Some(match condition {
        Expression::Literal(LiteralExpression::Bool(value)) => *value,
        Expression::TypeOrIdentifier(flag) => features.get(flag.ident.name().as_str()).is_some_and(|&on| on),
        Expression::Parenthesized(inner) => holds(&inner.expression, features)?,
        Expression::Unary(unary) if unary.operator == UnaryOperator::LogicalNegation => {
            !holds(&unary.operand, features)?
        }
        Expression::Binary(binary) => {
            let (left, right) = (holds(&binary.left, features)?, holds(&binary.right, features)?);
            match binary.operator {
                BinaryOperator::ShortCircuitAnd => left && right,
                BinaryOperator::ShortCircuitOr => left || right,
                _ => return None,
            }
        }
        _ => return None,
    })
}

/// Whether a statement counts. `is_taken` carries over whether an earlier branch of its `@if` did.
fn is_active(attributes: &[AttributeNode], features: &Features, is_taken: &mut bool) -> bool {
    for attribute in attributes {
        let (continues, condition) = match attribute.node() {
            Attribute::If(condition) => (false, holds(condition, features) == Some(true)),
            Attribute::Elif(condition) => (true, holds(condition, features) == Some(true)),
            Attribute::Else => (true, true),
            _ => continue,
        };
        let was_taken = continues && *is_taken;
        *is_taken = was_taken || condition;
        return condition && !was_taken;
    }
    true
}

fn imported_names(content: &ImportContent, names: &mut Vec<String>) {
    match content {
        ImportContent::Item(item) => names.push(item.rename.as_ref().unwrap_or(&item.ident).to_string()),
        ImportContent::Collection(imports) => imports.iter().for_each(|import| imported_names(&import.content, names)),
    }
}

/// A name that is imported or declared twice. The linker would take one of the two.
pub(crate) fn name_clash(file: &ModuleFile, unit: &TranslationUnit, features: &Features) -> Option<Diagnostic> {
    let (mut imported, mut is_taken) = (Vec::new(), false);
    // Bevy's directives come last, and may repeat an import.
    let written = unit.imports.len() - file.translation.imports.len();
    for import in &unit.imports[..written] {
        if is_active(&import.attributes, features, &mut is_taken) {
            imported_names(&import.content, &mut imported);
        }
    }
    let mut imports = FxHashSet::default();
    if let Some(name) = imported.iter().find(|&name| !imports.insert(name)) {
        let words: Vec<_> = tokens::code(&file.translation.code).collect();
        let mut sites = words.windows(2).filter(|pair| pair[0].text == name && matches!(pair[1].text, "," | "}" | ";"));
        let diagnostic = Diagnostic::new(file.at(sites.nth(1)?[0].range()), format!("`{name}` is imported twice"));
        return Some(diagnostic.help("remove one, or rename it with `as`"));
    }
    let mut declared = FxHashSet::default();
    for declaration in &unit.global_declarations {
        let is_active = is_active(declaration.attributes(), features, &mut is_taken);
        let Some(name) = declaration.ident().map(|ident| ident.to_string()) else { continue };
        if !is_active {
            continue;
        }
        let message = if imports.contains(&name) {
            format!("`{name}` is both imported and declared")
        } else if !declared.insert(name.clone()) {
            format!("`{name}` is declared twice")
        } else {
            continue;
        };
        let whole = file.locate(wesl::syntax::Spanned::span(declaration));
        let location = crate::validate::narrow(&whole, &name).unwrap_or(whole);
        return Some(Diagnostic::new(location, message).help("give one of them another name"));
    }
    None
}

/// A `super::` that leads above the root of the package. The linker would stop at the root.
pub(crate) fn escape_from_package(file: &ModuleFile, module: &ModulePath) -> Option<Diagnostic> {
    let mut steps = 0;
    for word in tokens::code(&file.translation.code).filter(|word| word.text != ":") {
        steps = if word.text == "super" { steps + 1 } else { 0 };
        if steps > module.components.len() {
            let diagnostic = Diagnostic::new(file.at(word.range()), "`super` leads above the root of the package");
            return Some(
                diagnostic.help("the root is the shader's folder, unless a `wesl.toml` further up names another"),
            );
        }
    }
    None
}
