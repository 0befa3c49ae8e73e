//! A diff as one page that needs no other file.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use usdlook_project::counted;
use usdlook_project::diff::{Change, Diff, Pictures};

use crate::terminal::printable;

const CAPTIONS: [&str; 3] = ["Before", "After", "Difference, four times as bright"];

fn escape(text: &str) -> String {
    quick_xml::escape::escape(printable(text)).into_owned()
}

/// `pictures` are those of the first sections. `remark` says why the others have none.
pub(crate) fn write(
    out: &mut dyn Write,
    diff: &Diff,
    pictures: &[Vec<Pictures>],
    remark: Option<&str>,
) -> io::Result<()> {
    let (old, new, summary) = (escape(&diff.old), escape(&diff.new), diff.summary());
    writeln!(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">")?;
    writeln!(out, "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">")?;
    let policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
    writeln!(out, "<meta http-equiv=\"Content-Security-Policy\" content=\"{policy}\">")?;
    writeln!(out, "<title>Material changes in {new}</title>\n<style>\n{}</style>\n</head>", include_str!("page.css"))?;
    writeln!(out, "<body>\n<h1>Material changes</h1>")?;
    writeln!(out, "<p>From <code>{old}</code> to <code>{new}</code>: {summary}.</p>")?;
    remark.iter().try_for_each(|remark| writeln!(out, "<p class=\"remark\">{}</p>", escape(remark)))?;
    for (index, changes) in diff.sections().enumerate() {
        section(out, changes, pictures.get(index).map_or(&[], Vec::as_slice))?;
    }
    writeln!(out, "</body>\n</html>")
}

fn section(out: &mut dyn Write, changes: &[Change], rows: &[Pictures]) -> io::Result<()> {
    let lead = &changes[0];
    let (first, more) = lead.heading();
    let condition = lead.condition(|selection| format!("<code>{}</code>", escape(selection)));
    writeln!(out, "<section>\n<h2><code>{}</code>{more}{condition}</h2>", escape(&first))?;
    let examples: Vec<String> =
        lead.examples.iter().map(|prim| format!("<code>{}</code>", escape(&prim.to_string()))).collect();
    let (colon, rest) =
        (if examples.is_empty() { "" } else { ": " }, if lead.prims > examples.len() { ", …" } else { "" });
    writeln!(
        out,
        "<p class=\"reach\">Reaches {}{colon}{}{rest}</p>",
        counted(lead.prims, "prim"),
        examples.join(", ")
    )?;
    for Pictures { material, files } in rows {
        if rows.len() > 1
            && let Some(material) = material
        {
            writeln!(out, "<h3><code>{}</code></h3>", escape(&material.to_string()))?;
        }
        writeln!(out, "<div class=\"pictures\">")?;
        for (picture, caption) in files.iter().zip(CAPTIONS) {
            let image = picture.as_ref().map_or("<div class=\"absent\">none</div>".into(), |png| {
                format!("<img alt=\"{caption}\" src=\"data:image/png;base64,{}\">", BASE64_STANDARD.encode(png))
            });
            writeln!(out, "<figure>{image}<figcaption>{caption}</figcaption></figure>")?;
        }
        writeln!(out, "</div>")?;
    }
    writeln!(out, "<table>\n<tr><th>Change</th><th>Before</th><th>After</th><th>Source</th></tr>")?;
    for change in changes {
        let ([old, new], place) = (change.values().map(|value| escape(&value)), escape(&change.place()));
        write!(out, "<tr><td>{} <code>{}</code></td>", change.kind.word(), escape(&change.name))?;
        writeln!(out, "<td><del>{old}</del></td><td><ins>{new}</ins></td><td><code>{place}</code></td></tr>")?;
    }
    writeln!(out, "</table>\n</section>")
}
