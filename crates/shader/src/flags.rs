//! Checks the code that the flags of `@if` and `#ifdef` leave out.

use std::collections::BTreeSet;

use usdlook_asset::Resolver;
use usdlook_diagnostic::Diagnostic;

use crate::compile::{RENDERER_FEATURES, compile_body};
use crate::modules::Modules;
use crate::sought::Sought;
use crate::tokens::{self, Kind};
use crate::{Problem, ProblemKind, Shader, ShaderOptions, is_builtin};

/// Each flag costs one more compilation.
const MAX_FLAGS: usize = 64;

/// The flags that the shader's own files ask about. Those of the renderer are always on.
pub(crate) fn used_flags(modules: &Modules) -> BTreeSet<String> {
    let mut flags = BTreeSet::new();
    for file in modules.files.borrow().iter().filter(|file| !is_builtin(file.source.path())) {
        let mut words = tokens::code(file.source.text()).peekable();
        while let Some(word) = words.next() {
            if matches!(word.text, "ifdef" | "ifndef") {
                flags.extend(words.next_if(|next| next.kind == Kind::Word).map(|flag| flag.text.to_owned()));
            } else if word.text == "@" && words.next_if(|next| matches!(next.text, "if" | "elif")).is_some() {
                let mut depth = 0;
                for inner in words.by_ref() {
                    match inner.text {
                        "(" => depth += 1,
                        ")" => depth -= 1,
                        "true" | "false" => {}
                        flag if inner.kind == Kind::Word => _ = flags.insert(flag.to_owned()),
                        _ => {}
                    }
                    if depth <= 0 {
                        break;
                    }
                }
            }
        }
    }
    flags.retain(|flag| !RENDERER_FEATURES.contains(&flag.as_str()));
    flags
}

/// What a shader gives with each one of its flags the other way.
pub(crate) struct UnderFlags {
    pub problems: Vec<Problem>,
    pub sought: Sought,
}

pub(crate) fn compile_under_flags(options: &ShaderOptions, resolver: &Resolver, shader: &Shader) -> UnderFlags {
    let (mut problems, mut sought) = (Vec::<Problem>::new(), Sought::default());
    if shader.problems.iter().any(|problem| problem.kind == ProblemKind::ShaderError) {
        return UnderFlags { problems, sought };
    }
    for flag in shader.flags.iter().take(MAX_FLAGS) {
        let is_on = !options.features.get(flag).is_some_and(|&on| on);
        let mut flipped = options.clone();
        flipped.features.insert(flag.clone(), is_on);
        let (found, tried) = compile_body(&flipped, resolver, &shader.source);
        sought.extend(tried);
        for mut problem in found {
            let place = |problem: &Problem| {
                let location = &problem.diagnostic.location;
                (location.file.path().to_owned(), location.span)
            };
            shader.relocate_diagnostic(&mut problem.diagnostic);
            if problem.kind == ProblemKind::ShaderError && problems.iter().all(|known| place(known) != place(&problem))
            {
                problem.diagnostic.notes.push(format!("with the flag `{flag}` {}", if is_on { "on" } else { "off" }));
                problems.push(problem);
            }
        }
    }
    if shader.flags.len() > MAX_FLAGS {
        let message = format!(
            "only {MAX_FLAGS} of the {} flags of `{}` are checked both ways",
            shader.flags.len(),
            shader.name()
        );
        problems.push(ProblemKind::UncheckedShader.at(Diagnostic::new(shader.location.clone(), message)));
    }
    UnderFlags { problems, sought }
}
