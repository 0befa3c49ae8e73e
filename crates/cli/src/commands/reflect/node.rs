//! Prints the definition of a node that has an id.

use std::io::{self, Write};

use usdlook_material::{Definition, NodeKind, Parameter};
use usdlook_project::node_reflection::NodeReflection;
use usdlook_sdf::Value;
use usdlook_usda::{format_value, quote};

use super::{Format, write_columns};
use crate::terminal;

pub(super) fn write(definition: &Definition, format: Format) -> io::Result<()> {
    let mut out = terminal::stdout();
    match format {
        Format::Table => write_table(&mut out, definition)?,
        Format::Json => terminal::write_json(&mut out, &NodeReflection::new(definition))?,
        Format::JsonSchema => terminal::write_json(&mut out, &NodeReflection::new(definition).values_schema())?,
        Format::Usd => terminal::write_verbatim(&mut out, &usda(definition))?,
    }
    out.flush()
}

fn default_literal(parameter: &Parameter) -> Option<String> {
    Some(format_value(&Value::Typed(parameter.usable_default()?.clone())))
}

fn input_row(parameter: &Parameter) -> [String; 6] {
    let mut choices: Vec<String> = parameter.tokens.iter().map(ToString::to_string).collect();
    choices.extend(parameter.choices.iter().map(|(name, number)| format!("{number} {name}")));
    let end = |end: f64| if end.is_finite() { end.to_string() } else { String::new() };
    let values = match parameter.range {
        Some(range) if choices.is_empty() => format!("{}..{}", end(range.min), end(range.max)),
        _ => choices.join(", "),
    };
    let default = default_literal(parameter).or(parameter.default_geomprop.map(|name| name.to_string()));
    [
        parameter.name.to_string(),
        parameter.ty.to_string(),
        default.unwrap_or("-".into()),
        values,
        parameter.group.clone().unwrap_or_default(),
        parameter.label.clone().unwrap_or_default(),
    ]
}

fn write_table(out: &mut impl Write, definition: &Definition) -> io::Result<()> {
    writeln!(out, "{}", terminal::printable(&definition.name))?;
    let inputs = definition.parameters.iter().map(input_row).collect();
    write_columns(out, ["INPUT", "TYPE", "DEFAULT", "VALUES", "GROUP", "LABEL"], inputs)?;
    let outputs = definition.outputs.iter().filter(|output| !output.is_withdrawn);
    write_columns(
        out,
        ["OUTPUT", "TYPE"],
        outputs.map(|output| [output.name.to_string(), output.ty.to_string()]).collect(),
    )
}

/// A Shader with every default. A surface comes in a Material, whose connection is relative so that the text can be
/// pasted under any prim.
fn usda(definition: &Definition) -> String {
    let (context, mut lines) = match definition.kind {
        NodeKind::Mdl(Some(surface)) => {
            let source = vec![
                "uniform token info:implementationSource = \"sourceAsset\"".to_owned(),
                format!("uniform asset info:mdl:sourceAsset = @{}@", surface.file_name()),
                format!("uniform token info:mdl:sourceAsset:subIdentifier = {}", quote(surface.name())),
            ];
            ("mdl:", source)
        }
        _ => {
            let context = if definition.materialx().is_some() { "mtlx:" } else { "" };
            (context, vec![format!("uniform token info:id = {}", quote(&definition.name))])
        }
    };
    for parameter in &definition.parameters {
        let declare = |default| format!("{} {} = {default}", parameter.ty, parameter.attribute_name());
        lines.extend(default_literal(parameter).map(declare));
    }
    for output in definition.outputs.iter().filter(|output| !output.is_withdrawn) {
        lines.push(format!("{} outputs:{}", output.ty, output.name));
    }
    if definition.outputs.is_empty() {
        lines.push("token outputs:out".into());
    }
    if !definition.is_surface() {
        return format!("def Shader \"Node\"\n{{\n    {}\n}}\n", lines.join("\n    "));
    }
    let output = definition.outputs.first().map_or("out", |output| output.name.as_str());
    let terminal = format!("token outputs:{context}surface.connect = <Surface.outputs:{output}>");
    let shader = format!("def Shader \"Surface\"\n    {{\n        {}\n    }}", lines.join("\n        "));
    format!("def Material \"Look\"\n{{\n    {terminal}\n\n    {shader}\n}}\n")
}
