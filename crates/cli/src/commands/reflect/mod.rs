mod reflection;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use reflection::Reflection;
use usdlook_diagnostic::Severity;
use usdlook_material::Parameter;
use usdlook_shader::{BLOCK_SIZE, Field, ProblemKind, Schema, Shader, is_builtin};
use usdlook_stage::Asset;

use super::{GlobalOptions, Outcome};
use crate::report::relative_name;
use crate::{Error, Finding, Level, Project, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A `.wesl` or `.wgsl` file, or a built-in shader such as `usdlook://pbr_layered.wesl`
    shader: PathBuf,
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    #[value(alias = "text")]
    Table,
    Json,
    /// A JSON Schema of the values that a material may give
    JsonSchema,
    /// A Material with every default, ready to paste
    #[value(alias = "usda")]
    Usd,
}

pub(crate) fn is_shader_file(path: &Path) -> bool {
    is_builtin(path) || matches!(Asset::from_path(path).extension().as_str(), "wesl" | "wgsl")
}

/// The shader that a user names. One that is not there is a mistake in the command, not in the shader.
pub(crate) fn load_shader(project: &Project, path: &Path) -> Result<Arc<Shader>, Error> {
    let text = path.to_string_lossy();
    let asset = match usdlook_stage::split_scheme(&text) {
        Some(_) => project
            .cache
            .resolver()
            .resolve(&Asset::from_path(path), &text)
            .map_err(|error| Error::Usage(error.to_string()))?,
        None => Asset::from_path(path),
    };
    if usdlook_stage::LAYER_EXTENSIONS.contains(&asset.extension().as_str()) {
        return Err(Error::Usage(format!("{text} is a USD file, not a shader; `usdlook inspect` shows its materials")));
    }
    if !project.library.exists(&asset) {
        let built_in =
            format!("; the built-in shaders are {}", usdlook_shader::builtin_shaders().collect::<Vec<_>>().join(", "));
        return Err(Error::Usage(format!("{text}: no such file{}", if is_builtin(path) { &built_in } else { "" })));
    }
    Ok(project.library.shaders().load(asset.to_path()))
}

pub(crate) fn run(args: Args, options: &GlobalOptions) -> Result<Outcome, Error> {
    let shader = load_shader(&options.project(&args.shader)?, &args.shader)?;
    let findings: Vec<Finding> = (shader.problems.iter())
        .map(|problem| {
            let severity = match problem.kind {
                ProblemKind::UncheckedShader => Severity::Info,
                ProblemKind::BlockOverflow | ProblemKind::MissingDefault => Severity::Warning,
                _ => Severity::Error,
            };
            Finding::new(problem.kind.rule(), severity, &problem.diagnostic)
        })
        .collect();
    let Some(schema) = &shader.schema else {
        return Err(Error::Input { message: format!("the parameters of {} cannot be known", shader.name()), findings });
    };
    terminal::show_findings(&findings);
    let name =
        if is_builtin(shader.path()) { shader.path().display().to_string() } else { relative_name(shader.path()) };
    let mut out = terminal::stdout();
    match args.format {
        Format::Table => write_table(&mut out, &name, schema)?,
        Format::Json => terminal::write_json(&mut out, &Reflection::new(name, &shader, schema))?,
        Format::JsonSchema => terminal::write_json(&mut out, &reflection::values_schema(&name, schema))?,
        Format::Usd => {
            let mut text = Vec::new();
            write_material(&mut text, &name, &shader, schema)?;
            terminal::write_verbatim(&mut out, &String::from_utf8_lossy(&text))?;
        }
    }
    out.flush()?;
    Ok(Outcome::failure_if(findings.iter().any(|finding| finding.severity == Level::Error)))
}

fn field_row(field: &Field) -> [String; 6] {
    let control = match field.range {
        _ if field.is_clipped() => "clipped".into(),
        _ if field.engine => "engine".into(),
        Some(range) => format!("{}..{}", range.min, range.max),
        None => format!("{:?}", field.presentation).to_lowercase(),
    };
    let default = field.default.map_or("-".into(), |default| default.to_string());
    [
        field.name.clone(),
        field.ty.to_string(),
        field.offset.to_string(),
        default,
        control,
        field.label.clone().unwrap_or_default(),
    ]
}

fn write_columns<const N: usize>(
    out: &mut impl Write,
    heading: [&str; N],
    rows: Vec<[String; N]>,
) -> std::io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let rows: Vec<[String; N]> = [heading.map(Into::into)].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    writeln!(out)?;
    for row in rows {
        let line: String = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| [cell, &*" ".repeat(width + 2 - cell.chars().count())].concat())
            .collect();
        writeln!(out, "{}", terminal::printable(line.trim_end()))?;
    }
    Ok(())
}

fn write_table(out: &mut impl Write, name: &str, schema: &Schema) -> std::io::Result<()> {
    let mut facts = vec![if schema.block.is_some() {
        format!("{} of {BLOCK_SIZE} bytes", schema.size)
    } else {
        "no parameters".into()
    }];
    facts.extend(schema.interface.iter().map(|(interface, _)| format!("interface {interface}")));
    facts.extend(schema.capabilities.iter().map(|capability| format!("capability {capability}")));
    writeln!(out, "{}", terminal::printable(&format!("{name}: {}", facts.join(", "))))?;
    write_columns(
        out,
        ["PARAMETER", "TYPE", "OFFSET", "DEFAULT", "CONTROL", "LABEL"],
        schema.fields.iter().map(field_row).collect(),
    )?;
    let textures = schema.textures.iter().map(|slot| {
        [slot.name.clone(), slot.kind.name().into(), slot.binding.to_string(), slot.label.clone().unwrap_or_default()]
    });
    write_columns(out, ["TEXTURE", "KIND", "BINDING", "LABEL"], textures.collect())
}

/// The connection is relative, so that the text can be pasted under any prim.
fn write_material(out: &mut impl Write, name: &str, shader: &Shader, schema: &Schema) -> std::io::Result<()> {
    let stem = shader.path().file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let capitalised = |word: &str| word.get(..1).unwrap_or_default().to_uppercase() + word.get(1..).unwrap_or_default();
    let prim: String = stem.split(|c: char| !c.is_ascii_alphanumeric()).map(capitalised).collect();
    let prim = if usdlook_sdf::is_identifier(&prim) { prim } else { format!("Look{prim}") };
    let is_anchored = is_builtin(shader.path()) || name.starts_with("../") || Path::new(name).is_absolute();
    let source = usdlook_usda::quote_asset(&if is_anchored { name.into() } else { format!("./{name}") });

    writeln!(out, "def Material \"{prim}\"\n{{\n    token outputs:surface.connect = <Surface.outputs:surface>\n")?;
    writeln!(
        out,
        "    def Shader \"Surface\"\n    {{\n        uniform token info:implementationSource = \"sourceAsset\""
    )?;
    writeln!(out, "        uniform asset info:wesl:sourceAsset = {source}")?;
    if let Some((interface, _)) = &schema.interface {
        writeln!(out, "        uniform token info:wesl:interface = {}", usdlook_usda::quote(interface))?;
    }
    for field in schema.fields.iter().filter(|field| !field.engine && !field.is_clipped()) {
        writeln!(out, "        {} inputs:{} = {}", Parameter::of_field(field).ty, field.name, field.fallback())?;
    }
    for texture in &schema.textures {
        writeln!(out, "        asset inputs:{} = @@", texture.name)?;
    }
    writeln!(out, "        token outputs:surface\n    }}\n}}")
}
