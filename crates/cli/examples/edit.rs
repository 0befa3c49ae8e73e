//! Sets a parameter, shows the diff, and saves: `cargo run --example edit -- SCENE PRIM NAME VALUE`.
#![allow(clippy::print_stdout)]

use usdlook::{Config, Error, Project, SetOptions};

fn main() -> Result<(), Error> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [scene, prim, name, value] = &arguments[..] else {
        return Err(Error::Usage("expected SCENE PRIM NAME VALUE".into()));
    };
    let mut editor = Project::new(Config::discover(scene)?).edit(scene)?;
    match editor.set(prim, name, value.as_str(), &SetOptions::default().strict()) {
        Ok(edited) => {
            print!("{}", editor.diff());
            editor.save()?;
            println!("to take it back, apply {}", edited.undo);
        }
        Err(Error::Refused(refusal)) => println!("refused ({}): {refusal}", refusal.kind),
        Err(error) => return Err(error),
    }
    Ok(())
}
