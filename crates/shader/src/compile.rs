//! From a path to a [`Shader`]: read, link, validate, reflect, annotate, and hold the schema to its rules.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use usdlook_asset::Resolver;
use usdlook_diagnostic::{Diagnostic, Location, SourceFile, nearest};
use wesl::syntax::{Attribute, TranslationUnit};
use wgsl_parse::SyntaxNode;

use crate::annotate::{self, WrittenStruct};
use crate::builtin::{RENDERER_TEXTURES, TEXTURES_PER_STAGE};
use crate::entry_point::EntryReader;
use crate::files::{TextError, read_shader};
use crate::modules::{ModuleFile, Modules, source_file};
use crate::packages::Packages;
use crate::reflect::{self, Reflector};
use crate::sought::Sought;
use crate::{
    BLOCK_SIZE, BUILTIN_PREFIX, MAX_TEXTURES, Problem, ProblemKind, Program, Schema, Shader, ShaderOptions, Stages,
    builtin, engine_field, flags, limits, link, validate,
};

/// Bevy's flags for the vertex attributes, all of which the renderer supplies.
pub(crate) const RENDERER_FEATURES: [&str; 8] = [
    "VERTEX_POSITIONS",
    "VERTEX_NORMALS",
    "VERTEX_UVS",
    "VERTEX_UVS_A",
    "VERTEX_UVS_B",
    "VERTEX_TANGENTS",
    "VERTEX_COLORS",
    "VERTEX_OUTPUT_INSTANCE_INDEX",
];

pub(crate) fn compile(options: &ShaderOptions, resolver: &Resolver, path: &Path, text: Option<&str>) -> Shader {
    let read = match text {
        Some(text) if text.len() > limits::FILE_BYTES => Err(TextError::TooLarge),
        Some(text) => Ok(source_file(path, text)),
        None => read_shader(resolver, path).map(|text| source_file(path, &text)),
    };
    let source = match read {
        Ok(source) => source,
        Err(error) => return unreadable(path, &error),
    };
    let analysed = limits::on_large_stack(|| analyse(options, resolver, &source));
    analysed.unwrap_or_else(|| {
        broken(&source, Diagnostic::new(Location::whole(&source), "the shader compiler failed on this file"))
    })
}

fn unreadable(path: &Path, error: &TextError) -> Shader {
    let source = SourceFile::binary(path);
    let at = |message: String| Diagnostic::new(Location::whole(&source), message);
    let diagnostic = match path.strip_prefix(BUILTIN_PREFIX).map(Path::to_string_lossy) {
        Ok(name) => {
            at(format!("there is no built-in shader `{name}`")).suggest(nearest(&name, builtin::builtin_shaders()))
        }
        Err(_) => at(error.to_string()),
    };
    broken(&source, diagnostic)
}

fn broken(source: &Arc<SourceFile>, diagnostic: Diagnostic) -> Shader {
    let problems = vec![ProblemKind::ShaderError.at(diagnostic)];
    Shader { problems, dependencies: vec![source.path().into()], ..Shader::new(source.clone()) }
}

pub(crate) fn open<'a>(
    options: &'a ShaderOptions,
    resolver: &'a Resolver,
    source: &Arc<SourceFile>,
) -> Result<Modules<'a>, Box<Diagnostic>> {
    let features =
        RENDERER_FEATURES.iter().map(|&name| (name.to_owned(), true)).chain(options.features.clone()).collect();
    Modules::new(resolver, features, Packages::new(options, resolver, source.path())?, source)
}

/// The linked tree if the files parse, and the program if that is valid.
fn build(modules: &Modules, problems: &mut Vec<Problem>) -> Option<(TranslationUnit, Option<Program>)> {
    let unit = link::link(modules, problems)?;
    problems.extend(modules.files.borrow().iter().find_map(|file| unknown_value(file)));
    let program = if problems.is_empty() { validate::validate(&unit, modules, problems) } else { None };
    Some((unit, program))
}

/// What keeps the code from linking and validating, whatever its parameters and interface are, and where its imports
/// were looked for.
pub(crate) fn compile_body(
    options: &ShaderOptions,
    resolver: &Resolver,
    source: &Arc<SourceFile>,
) -> (Vec<Problem>, Sought) {
    let compiled = limits::on_large_stack(|| {
        let (mut problems, mut sought) = (Vec::new(), Sought::default());
        match open(options, resolver, source) {
            Ok(modules) => {
                build(&modules, &mut problems);
                sought = modules.sought();
                // Bevy's own flags add members to its structs, which those of the stand-in package lack.
                if validate::uses_bevy(&modules) {
                    problems.retain(|problem| validate::missing_member(&problem.diagnostic).is_none());
                }
            }
            Err(diagnostic) => problems.push(ProblemKind::ShaderError.at(*diagnostic)),
        }
        (problems, sought)
    });
    compiled.unwrap_or_default()
}

fn analyse(options: &ShaderOptions, resolver: &Resolver, source: &Arc<SourceFile>) -> Shader {
    let modules = match open(options, resolver, source) {
        Ok(modules) => modules,
        Err(diagnostic) => return broken(source, *diagnostic),
    };
    let mut shader = Shader::new(source.clone());
    if let Some((unit, program)) = build(&modules, &mut shader.problems) {
        shader.stages = Some(stages(&unit));
        shader.program = program.map(Arc::new);
        reflect_into(&mut shader, &unit, &modules);
        read_entry_points(&mut shader, &unit, &modules);
    }
    shader.flags = flags::used_flags(&modules);
    let files = modules.files.borrow();
    let paths = files.iter().map(|file| file.source.path().to_owned()).chain(modules.packages.manifests.clone());
    shader.dependencies = paths.filter(|path| !builtin::is_builtin(path)).collect();
    shader.sought = modules.sought();
    let mut hasher = DefaultHasher::new();
    files.iter().for_each(|file| file.source.text().hash(&mut hasher));
    modules.features.hash(&mut hasher);
    shader.fingerprint = hasher.finish();
    shader
}

fn read_entry_points(shader: &mut Shader, unit: &TranslationUnit, modules: &Modules) {
    let (Some(program), Some(schema)) = (&shader.program, &shader.schema) else { return };
    let reflector = Reflector { unit, module: &program.module, modules };
    let mut reader = EntryReader { program, schema, reflector: &reflector, problems: &mut shader.problems };
    shader.fragment_entry = reader.read(naga::ShaderStage::Fragment);
    shader.vertex_entry = reader.read(naga::ShaderStage::Vertex);
    if shader.fragment_entry.is_some() || shader.vertex_entry.is_some() {
        reader.check_overrides();
    }
}

fn stages(unit: &TranslationUnit) -> Stages {
    let has = |stage: Attribute| unit.global_declarations.iter().any(|d| d.attributes().iter().any(|a| **a == stage));
    Stages { vertex: has(Attribute::Vertex), fragment: has(Attribute::Fragment) }
}

fn unknown_value(file: &ModuleFile) -> Option<Problem> {
    let range = file.translation.unknown_values.first()?.clone();
    let message = format!("only the application knows the value of `{}`", &file.source.text()[range.clone()]);
    let diagnostic =
        Diagnostic::new(file.at(range), message).note("the shader's inputs are checked, but its body is not");
    Some(ProblemKind::UncheckedShader.at(diagnostic))
}

fn reflect_into(shader: &mut Shader, unit: &TranslationUnit, modules: &Modules) {
    let interface = if shader.program.is_none() { reflect::interface_of(unit, modules) } else { None };
    let module = shader.program.as_ref().map(|program| &program.module).or(interface.as_ref());
    let mut problems = Vec::new();
    let mut schema = module.and_then(|module| Reflector { unit, module, modules }.schema(&mut problems));
    if !problems.is_empty() && interface.as_ref().is_some_and(|interface| !validate::is_valid(interface)) {
        // The field that a uniform cannot hold is what failed validation, which said so less clearly.
        shader.problems.retain(|problem| problem.kind != ProblemKind::ShaderError);
    }

    let all_files = modules.files.borrow();
    let root = &*all_files[0];
    let is_annotated =
        annotate::comments(root).any(|comment| comment.text.contains("@default") || comment.text.contains("@ui"));
    let lacks_block = is_annotated && schema.as_ref().is_some_and(|schema| schema.block.is_none());
    if lacks_block && let Some(written) = WrittenStruct::find(&root.translation.code) {
        // A module may leave the binding to the shaders that import it, and its annotations are judged there.
        if shader.stages == Some(Stages::default()) {
            annotate::annotate(None, &[root], &mut shader.problems);
            shader.schema = schema;
            return;
        }
        problems.push(reflect::unbound_block(root.at(written.name)));
        schema = None;
    } else if lacks_block
        && let Some(problem) = module.and_then(|module| Reflector { unit, module, modules }.misnamed_block())
    {
        problems.push(problem);
        schema = None;
    }

    let declares = |file: &&ModuleFile| {
        let mut places = schema.iter().flat_map(|s| s.block.iter().chain(s.textures.iter().map(|t| &t.location)));
        std::ptr::eq(*file, root) || places.any(|place| Arc::ptr_eq(&place.file, &file.source))
    };
    let files: Vec<&ModuleFile> = all_files.iter().map(|file| &**file).filter(declares).collect();
    let defaulted = annotate::annotate(schema.as_mut(), &files, &mut problems);
    if let Some(schema) = &schema {
        problems.extend(switched_off_field(schema, modules));
        check_schema(schema, &defaulted, &mut problems);
    }
    shader.schema = schema;
    shader.problems.extend(problems);
}

/// A feature that nobody set is off, and that silently moves the fields after the one it guards.
fn switched_off_field(schema: &Schema, modules: &Modules) -> Option<Problem> {
    let file = &schema.block.as_ref()?.file;
    let written = WrittenStruct::find(file.text())?;
    let member = written.members().find(|member| schema.field(member.text).is_none())?;
    let before: Vec<&str> = written.tokens.iter().take_while(|t| t.start < member.start).map(|t| t.text).collect();
    let condition = before.iter().rposition(|word| ["if", "elif", "ifdef"].contains(word))?;
    let feature = before[condition + 1..].iter().find(|word| word.starts_with(char::is_alphabetic))?;
    (!modules.features.contains_key(*feature)).then(|| {
        let message = format!("`{}` is left out of the block, as the feature `{feature}` is not set", member.text);
        let diagnostic = Diagnostic::new(Location::new(file, member.range().into()), message)
            .help(format!("set `{feature}` to true or false among the shader features of `usdlook.toml`"));
        ProblemKind::UncheckedShader.at(diagnostic)
    })
}

fn check_schema(schema: &Schema, defaulted: &FxHashSet<&str>, problems: &mut Vec<Problem>) {
    for field in &schema.fields {
        let at = |message: String| Diagnostic::new(field.location.clone(), message);
        let name = &field.name;
        let expected = engine_field(name).and_then(|known| known.ty).filter(|&ty| field.engine && ty != field.ty);
        if let Some(expected) = expected {
            let message = format!("the engine fills `{name}` with `{expected}`, not `{}`", field.ty);
            problems.push(ProblemKind::EngineField.at(at(message)));
        }
        if !field.engine && field.default.is_none() && !defaulted.contains(name.as_str()) {
            let zeros = vec!["0"; field.ty.components()].join(",");
            let diagnostic = at(format!("`{name}` has no default")).label("zero unless a material sets it");
            problems.push(ProblemKind::MissingDefault.at(diagnostic.help(format!("add `//!@default {name} {zeros}`"))));
        }
    }
    let clipped: Vec<_> = schema.fields.iter().filter(|field| field.is_clipped()).collect();
    if let Some(first) = clipped.first() {
        let names = clipped.iter().map(|field| format!("`{}`", field.name)).collect::<Vec<_>>().join(", ");
        let message =
            format!("`Material` takes {} bytes, and the block of {BLOCK_SIZE} has no room for {names}", schema.size);
        let diagnostic = Diagnostic::new(first.location.clone(), message).label("reads zero from here on");
        problems.push(ProblemKind::BlockOverflow.at(diagnostic));
    }
    let room = MAX_TEXTURES;
    if let Some(first_too_many) = schema.textures.get(room) {
        let message = format!("the shader has {} textures, and a stage has room for {room}", schema.textures.len());
        let note = format!("of the {TEXTURES_PER_STAGE} that every GPU offers, the renderer takes {RENDERER_TEXTURES}");
        problems
            .push(ProblemKind::TextureBudget.at(Diagnostic::new(first_too_many.location.clone(), message).note(note)));
    }
}
