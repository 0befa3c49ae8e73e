//! A session, which parses only what an edit touches, must do exactly what editing whole layers does.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use usdlook_edit::{Destination, EditOptions, Refusal, Request, Scene, Session, compare_layers};

use crate::random::restyled;
use crate::{Folder, assignment, path};

const LOOKS: &str = r#"#usda 1.0
(
    defaultPrim = "W"
)

class "Class"
{
}

def Xform "W" (
    inherits = </Class>
)
{
    def Scope "Looks"
    {
        def Material "A"
        {
            float inputs:gloss = 0.5
            token outputs:surface.connect = <S.outputs:surface>

            def Shader "S"
            {
                uniform token info:id = "UsdPreviewSurface"
                float inputs:roughness.connect = </W/Looks/A.inputs:gloss>
                color3f inputs:diffuseColor = (1, # red
                    0, 0)
                float inputs:opacity.timeSamples = {
                    1: 0.5,
                }
                token outputs:surface
            }
        } # the first

        def Material "B" (references = </W/Looks/A>) { }

        def Material "C"
        {
            token outputs:surface.connect = <S.outputs:surface>
            def Shader "S" { uniform token info:id = "UsdPreviewSurface"; float inputs:ior.connect = <../T.outputs:r>; token outputs:surface; }
            def Shader "T"
            {
                uniform token info:id = "UsdUVTexture"
                float outputs:r
            }
        }

    }

    def Cube "One" (
        prepend apiSchemas = ["MaterialBindingAPI"]
    )
    {
        rel material:binding = </W/Looks/A>
    }

    def Xform "Group" (
        prepend apiSchemas = ["MaterialBindingAPI"]
    )
    {
        def Cube "Two"
        {
        }

        def Cube "Three"
        {
        }
        rel material:binding = </W/Looks/B>
    }

    def Cube "Four" (
        prepend apiSchemas = ["MaterialBindingAPI"]
        variants = { string look = "a" }
        prepend variantSets = "look"
    )
    {
        variantSet "look" = {
            "a" {
                rel material:binding = </W/Looks/C>
            }
            "b" {
                rel material:binding = </W/Looks/A>
            }
        }
    }
}
"#;

const OVER: &str = "#usda 1.0\n(\n    subLayers = [@looks.usda@]\n)\n";

/// `/Twin` takes whatever is written for `/W`, and `/Other` does not.
const SET: &str = r#"#usda 1.0

def "W" (references = @looks.usda@)
{
}

def "Twin" (references = </W>)
{
}

def "Other" (references = @looks.usda@)
{
}
"#;

#[derive(Clone, Debug)]
enum Step {
    Edit(Vec<Request>, EditOptions),
    /// Asks for the whole scene.
    Look,
    Undo,
    Redo,
    /// Takes in no file, after which the session reckons with another writer.
    Reload,
}

fn step() -> impl Strategy<Value = Step> {
    let prims = vec!["One", "Group/Two", "Group/Three", "Group", "Four", "Looks/A", "Looks/B", "Looks/C"];
    let inputs = || select(vec!["roughness", "metallic", "ior", "opacity", "clearcoat", "diffuseColor", "wrong"]);
    let roots = select(vec!["/W", "/W", "/W", "/Twin", "/Other"]);
    (0..37, roots, select(prims), inputs(), inputs(), 1..9_usize).prop_map(
        |(kind, root, prim, input, other, number)| {
            let prim = format!("{root}/{prim}");
            let set = |input: &str| {
                let value =
                    vec![format!("0.{}", "5".repeat(number % 3 + 1)); if input == "diffuseColor" { 3 } else { 1 }];
                assignment(&prim, &format!("{input}={}", value.join(",")))
            };
            let material = path(&format!("{root}/Looks/{}", ["A", "B", "C"][number % 3]));
            let bind = Request::Bind { prim: path(&prim), material, purpose: ["", "preview"][number / 7].into() };
            let plain = EditOptions::default();
            let choice = || vec![format!("{root}/Four{{look=b}}").parse().unwrap()];
            match kind {
                0 => Step::Look,
                1 | 24..=28 => Step::Undo,
                29..=31 => Step::Redo,
                32 => Step::Reload,
                33 | 34 => Step::Edit(vec![Request::Unset { prim: path(&prim), name: input.into() }], plain),
                35 | 36 => Step::Edit(vec![Request::Remove { prim: path(&prim) }], plain),
                2..=6 => Step::Edit(vec![bind], plain),
                7 => Step::Edit(vec![bind], EditOptions { variants: choice(), ..plain }),
                8..=10 => Step::Edit(vec![set(input), set(other)], plain),
                11 => Step::Edit(vec![set(input)], EditOptions { time: Some(number as f64), ..plain }),
                12 => Step::Edit(vec![set(input)], EditOptions { disconnect: true, ..plain }),
                13 | 14 => Step::Edit(vec![set(input)], EditOptions { destination: Destination::Source, ..plain }),
                15 => Step::Edit(vec![assignment(&prim, "instanceData[1].x=2")], plain),
                16 => {
                    let source = ["T.r", "T.g"][number % 2].into();
                    let connect =
                        Request::Connect { prim: path(&format!("{root}/Looks/C")), name: input.into(), source };
                    Step::Edit(vec![connect], plain)
                }
                _ => Step::Edit(vec![set(input)], plain),
            }
        },
    )
}

fn told(refusal: Refusal) -> String {
    let place = refusal.location.map(|at| (at.file.path().to_owned(), at.span, at.file.text().to_owned()));
    format!("{:?}", (refusal.kind, refusal.message, refusal.help, place))
}

fn texts(scene: &Scene) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let writes = scene.draft().writes();
    writes.iter().map(|write| (write.path.to_owned(), write.after.unwrap().read().unwrap().into())).collect()
}

fn is_patched(session: &Session) -> bool {
    session.quick_scene().draft().cache().loaded().iter().any(|layer| layer.data.patches().is_some())
}

/// Takes the steps in a session and on whole scenes. Tells after how many the session had a patched layer.
fn compare(folder: &Folder, name: &str, steps: Vec<Step>) -> usize {
    let (mut session, mut history, mut patched) = (Session::new(folder.open(name)), vec![folder.open(name)], 0);
    let mut undone = Vec::new();
    for step in steps {
        let before = history.last().unwrap().clone();
        match step {
            Step::Look => assert!(texts(&session.scene_later()()) == texts(&before)),
            Step::Undo if history.len() > 1 => {
                session.undo().unwrap();
                undone.extend(history.pop());
            }
            Step::Undo => assert!(!session.can_undo()),
            Step::Redo => {
                assert_eq!(session.redo().is_ok(), !undone.is_empty());
                history.extend(undone.pop());
            }
            Step::Reload => session.reload(&[]).unwrap(),
            Step::Edit(requests, options) => {
                match (session.edit(&requests, &options), before.edit(&requests, &options)) {
                    (Ok(applied), Ok(edit)) => {
                        let after = before.with_draft(edit.scene.draft().clone()).unwrap();
                        assert_eq!(applied.ops, edit.ops);
                        assert_eq!(format!("{:?}", applied.outcomes), format!("{:?}", edit.outcomes));
                        assert_eq!(session.sharers(&applied.outcomes), after.sharers(&edit.outcomes));
                        assert_eq!(applied.undo, after.undo_of(&edit.ops, &before).unwrap());
                        if !applied.undo.is_empty() {
                            history.push(after);
                            undone.clear();
                        }
                    }
                    (quick, whole) => assert_eq!(quick.err().map(told), whole.err().map(told)),
                }
            }
        }
        assert_eq!(session.has_unsaved_edits(), !history.last().unwrap().draft().changed_files().is_empty());
        for layer in session.quick_scene().draft().cache().loaded() {
            let whole = history.last().unwrap().draft().cache().load(&layer.asset).unwrap();
            assert_eq!(compare_layers(&whole.data, &layer.data), []);
        }
        patched += usize::from(is_patched(&session));
    }
    assert!(texts(session.scene()) == texts(history.last().unwrap()));
    while session.can_undo() {
        session.undo().unwrap();
    }
    assert!(!session.has_unsaved_edits());
    patched
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 100, ..ProptestConfig::default() })]

    #[test]
    fn bytes_replies_and_undos_are_those_of_editing_whole_layers(
        style in 0..64_u8,
        name in select(vec!["looks.usda", "over.usda", "set.usda"]),
        steps in prop::collection::vec(step(), 1..50),
    ) {
        let folder = Folder::new();
        for (name, text) in [("looks.usda", LOOKS), ("over.usda", OVER), ("set.usda", SET)] {
            folder.write(name, restyled(text, style));
        }
        compare(&folder, name, steps);
    }
}

#[test]
fn common_scripts_rarely_parse_a_layer_whole() {
    const COUNT: usize = 40;
    let asset = |number| format!("def \"A{number}\" (references = @looks.usda@)\n{{\n}}\n");
    let folder = Folder::new();
    folder.write("looks.usda", LOOKS);
    folder.write("set.usda", format!("#usda 1.0\ndef \"Set\"\n{{\n{}}}\n", (0..COUNT).map(asset).collect::<String>()));
    folder.write("shot.usda", OVER.replace("looks", "set"));
    let mut steps = Vec::new();
    for number in 0..COUNT {
        let prim = format!("/Set/A{number}/Group/Two");
        let material = path(&format!("/Set/A{number}/Looks/C"));
        let bind = Request::Bind { prim: path(&prim), material, purpose: "".into() };
        // The last is refused, as a node feeds that input.
        for request in
            [bind, assignment(&prim, "metallic=1"), assignment(&prim, "roughness=1"), assignment(&prim, "ior=1")]
        {
            steps.push(Step::Edit(vec![request], EditOptions::default()));
        }
    }
    for name in ["set.usda", "shot.usda"] {
        assert!(compare(&folder, name, steps.clone()) > steps.len() * 9 / 10, "{name}");
    }
}

#[test]
fn an_edit_that_puts_the_old_value_back_leaves_nothing_to_save() {
    let folder = Folder::new();
    folder.write("looks.usda", LOOKS);
    let mut session = Session::new(folder.open("looks.usda"));
    for (value, is_unsaved) in [("roughness=0.6", true), ("roughness=0.5", false)] {
        session.edit(&[assignment("/W/One", value)], &EditOptions::default()).unwrap();
        assert!(is_patched(&session));
        assert_eq!(session.has_unsaved_edits(), is_unsaved);
    }
    assert!(session.save().unwrap().is_empty());
}

#[test]
fn undoing_and_redoing_a_value_parses_no_layer_whole() {
    let folder = Folder::new();
    folder.write("looks.usda", LOOKS);
    let edit = |value| Step::Edit(vec![assignment("/W/One", value)], EditOptions::default());
    let steps = vec![edit("roughness=0.6"), edit("metallic=1"), Step::Undo, Step::Undo, Step::Redo, Step::Redo];
    assert_eq!(compare(&folder, "looks.usda", steps.clone()), steps.len());

    // A window has the whole scene parsed after each step, and takes in files.
    let mut session = Session::new(folder.open("looks.usda"));
    session.edit(&[assignment("/W/One", "roughness=0.6")], &EditOptions::default()).unwrap();
    session.reload(&[]).unwrap();
    for step in [Session::undo, Session::redo] {
        session.scene();
        assert!(!is_patched(&session));
        step(&mut session).unwrap();
        assert!(is_patched(&session));
    }
}

#[test]
fn a_file_that_only_patches_have_changed_can_be_stale() {
    let folder = Folder::new();
    folder.write("looks.usda", LOOKS);
    let mut session = Session::new(folder.open("looks.usda"));
    session.edit(&[assignment("/W/One", "roughness=0.6")], &EditOptions::default()).unwrap();
    assert!(session.stale_files().is_empty());
    folder.write("looks.usda", LOOKS.replace("the first", "theirs"));
    assert_eq!(session.stale_files().len(), 1);
    assert!(is_patched(&session));
}

#[test]
fn an_undo_whose_lines_close_one_prim_and_open_another_brings_both_back() {
    let folder = Folder::new();
    let between = "    }\n    def \"B\" {\n";
    folder.write("s.usda", format!("#usda 1.0\ndef \"W\" {{\n    def \"A\" {{\n int a\n{between} int b\n    }}\n}}\n"));
    let mut session = Session::new(folder.open("s.usda"));
    let joined = String::from_utf8(folder.bytes("s.usda")).unwrap().replace(between, "");
    let scene = session.scene().clone();
    let target = scene.with_draft(scene.draft().with_text(scene.root(), joined).unwrap()).unwrap();
    session.apply(scene.undo_to(&target).unwrap()).unwrap();
    assert!(session.scene().prim(path("/W/B")).is_err());
    session.undo().unwrap();
    assert!(session.quick_scene().stage().property(path("/W/B.b")).is_some());
    assert!(!session.has_unsaved_edits());
}
