use usdlook_edit::{EditOptions, Literal, PortSource, RefusalKind, Session};
use usdlook_stage::Time;

use crate::{Folder, assignment, path, value};

fn edit(session: &mut Session, text: &str) {
    session.edit(&[assignment("/Asset/Dust", text)], &EditOptions::default()).unwrap();
}

#[test]
fn history_reaches_back_past_a_save() {
    for name in ["asset.usda", "asset.usdc"] {
        let folder = Folder::new();
        let (original, mut session) = (folder.bytes(name), Session::new(folder.open(name)));
        edit(&mut session, "dust_amount=0.25");
        edit(&mut session, "grains=7");
        assert_eq!(folder.bytes(name), original);
        session.save().unwrap();
        let saved = folder.bytes(name);
        for (step, expected) in [(Session::undo as fn(&mut Session) -> _, &original), (Session::redo, &saved)] {
            (0..2).for_each(|_| step(&mut session).unwrap());
            assert_eq!(step(&mut session).unwrap_err().kind, RefusalKind::NotFound);
            assert_eq!(session.save().unwrap(), [folder.path(name)]);
            assert_eq!(&folder.bytes(name), expected);
        }
    }
}

#[test]
fn a_reload_carries_unsaved_edits_over_or_is_refused() {
    let folder = Folder::new();
    let (original, changed) = (folder.text("asset.usda"), [folder.path("asset.usda")]);
    let mut session = Session::new(folder.open("asset.usda"));
    edit(&mut session, "dust_amount=0.25");
    folder.write("asset.usda", original.replace("gloss = 0.25", "gloss = 1"));
    session.reload(&changed).unwrap();
    let shown = |session: &Session| {
        ["Paint.inputs:gloss", "Dust/Surface.inputs:dustAmount"]
            .map(|name| value(session.scene(), &format!("/Asset/{name}"), None).unwrap())
    };
    assert_eq!(shown(&session), ["1", "0.25"]);
    folder.write("asset.usda", original.replace("dustAmount = 0.5", "dustAmount = 0"));
    assert_eq!(session.reload(&changed).unwrap_err().kind, RefusalKind::Changed);
    assert_eq!(shown(&session), ["1", "0.25"]);
    session.discard().unwrap();
    assert_eq!(shown(&session), ["0.25", "0"]);
}

#[test]
fn holds_beat_connections_which_beat_writes() {
    let folder = Folder::new();
    folder.write(
        "rig.usda",
        r#"#usda 1.0
def "A" (references = @asset.usda@) {
    float outputs:wear.timeSamples = {0: 0, 10: 1}
    rel material:binding = </A/Dust>
    over "Box" {
        float inputs:dust_amount.connect = </A.outputs:wear>
        float inputs:seed = 5
    }
    def Cube "Other" {
        float inputs:dustAmount.connect = </A.outputs:wear>
    }
}"#,
    );
    let scene = folder.open("rig.usda");
    let mut runtime = usdlook_edit::Runtime::default();
    let (driven, other, key) = (path("/A/Box"), path("/A/Other"), "dust_amount");
    let port = |runtime: &usdlook_edit::Runtime, prim, key: &str| {
        let port = runtime.ports(&scene, prim, Time::At(2.5)).unwrap().into_iter().find(|port| port.key == key);
        port.map(|port| (port.value, port.source))
    };
    assert_eq!(port(&runtime, driven, key), Some((0.25.into(), PortSource::Driven)));
    assert_eq!(port(&runtime, driven, "seed"), Some((Literal::Number(0.into()), PortSource::Default)));
    assert_eq!(port(&runtime, driven, "time"), None);
    assert_eq!(port(&runtime, other, key), Some((0.5.into(), PortSource::Authored)));
    let misspelled = runtime.write(&scene, other, "dustAmount", &1.0.into(), false).unwrap_err();
    assert!(misspelled.help.unwrap().contains("the key is `dust_amount`"));
    assert_eq!(runtime.write(&scene, driven, key, &1.0.into(), false).unwrap_err().kind, RefusalKind::Connected);
    runtime.write(&scene, path("/A/Dust"), key, &0.75.into(), false).unwrap();
    runtime.write(&scene, driven, key, &1.0.into(), true).unwrap();
    assert_eq!(port(&runtime, driven, key), Some((1.0.into(), PortSource::Held)));
    assert_eq!(port(&runtime, other, key), Some((0.75.into(), PortSource::Written)));
    runtime.release(&scene, driven, key).unwrap();
    assert_eq!(port(&runtime, driven, key), Some((0.25.into(), PortSource::Driven)));
}

/// Makes an edit in another session, and saves it.
fn write_as_another(folder: &Folder, name: &str, prim: &str, text: &str) {
    crate::set(&folder.open(name), prim, text, &EditOptions::default()).unwrap().scene.draft().save().unwrap();
}

#[test]
fn saving_carries_edits_over_another_writers_and_they_can_still_be_undone() {
    // In `shot.usda` both add the same `over`s.
    for (name, root) in
        [("asset.usda", "/Asset"), ("asset.usdc", "/Asset"), ("asset.usdz", "/Asset"), ("shot.usda", "/A")]
    {
        let folder = Folder::new();
        let (mut session, prim) = (Session::new(folder.open(name)), format!("{root}/Dust"));
        session.edit(&[assignment(&prim, "dust_amount=0.25")], &EditOptions::default()).unwrap();
        write_as_another(&folder, name, &prim, "grains=7");
        let theirs = folder.bytes(name);
        session.save().unwrap();
        let saved = ["dustAmount", "grains"]
            .map(|input| value(&folder.open(name), &format!("{prim}/Surface.inputs:{input}"), None));
        assert_eq!(saved, [Some("0.25".into()), Some("7".into())], "{name}");
        session.undo().unwrap();
        session.save().unwrap();
        assert!(folder.bytes(name) == theirs, "{name}");
    }
}

#[test]
fn an_edit_of_what_another_writer_changed_is_refused_until_it_is_undone() {
    for (name, root) in [("asset.usda", "/Asset"), ("asset.usdc", "/Asset"), ("shot.usda", "/A")] {
        let folder = Folder::new();
        let (mut session, prim) = (Session::new(folder.open(name)), format!("{root}/Dust"));
        let ours = [assignment(&prim, "dust_amount=0.25")];
        session.edit(&ours, &EditOptions::default()).unwrap();
        write_as_another(&folder, name, &prim, "dust_amount=0.125");
        let saved = || value(&folder.open(name), &format!("{prim}/Surface.inputs:dustAmount"), None).unwrap();
        assert_eq!(session.save().unwrap_err().kind, RefusalKind::Changed, "{name}");
        assert_eq!(saved(), "0.125");
        session.undo().unwrap();
        session.edit(&ours, &EditOptions::default()).unwrap();
        session.save().unwrap();
        assert_eq!(saved(), "0.25");
    }
}
