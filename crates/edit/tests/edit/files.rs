//! Faults while writing.

use std::fs;

use usdlook_edit::{FileWrite, RefusalKind, write_files};

use crate::Folder;

fn replace(folder: &Folder, names: &[&str]) -> Result<(), RefusalKind> {
    let paths: Vec<_> = names.iter().map(|name| folder.path(name)).collect();
    let writes: Vec<_> =
        paths.iter().map(|path| FileWrite { path, before: Some(b"old"), after: Some(b"new") }).collect();
    write_files(&writes).map_err(|refusal| refusal.kind)
}

fn two_files() -> Folder {
    let folder = Folder(tempfile::tempdir().unwrap());
    ["a", "b"].iter().for_each(|name| folder.write(name, "old"));
    folder
}

#[test]
fn one_file_that_cannot_be_written_keeps_all_as_they_were() {
    let folder = two_files();
    folder.write("b", "another writer's");
    assert_eq!(replace(&folder, &["a", "b"]), Err(RefusalKind::Changed));
    assert_eq!(folder.text("b"), "another writer's");
    folder.write("b", "old");
    let mut permissions = folder.path("b").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(folder.path("b"), permissions).unwrap();
    assert_eq!(replace(&folder, &["a", "b"]), Err(RefusalKind::Write));
    assert_eq!(replace(&folder, &["a", "gone"]), Err(RefusalKind::Changed));
    assert_eq!((folder.text("a"), folder.0.path().read_dir().unwrap().count()), ("old".into(), 2));
}

#[test]
fn of_writers_that_read_the_same_text_exactly_one_wins() {
    for _ in 0..20 {
        let folder = two_files();
        let results: Vec<_> = std::thread::scope(|scope| {
            let writers = [["a", "b"], ["b", "a"], ["a", "b"]].map(|names| {
                let folder = &folder;
                scope.spawn(move || replace(folder, &names))
            });
            writers.map(|writer| writer.join().unwrap()).into()
        });
        assert_eq!(results.iter().filter(|result| result.is_ok()).count(), 1, "{results:?}");
    }
}

#[cfg(unix)]
#[test]
fn permissions_and_links_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = two_files();
    fs::set_permissions(folder.path("a"), fs::Permissions::from_mode(0o664)).unwrap();
    symlink("a", folder.path("link")).unwrap();
    assert_eq!(replace(&folder, &["link", "a"]), Err(RefusalKind::Conflict));
    assert_eq!(replace(&folder, &["link", "b"]), Ok(()));
    assert!(folder.path("link").is_symlink());
    assert_eq!(
        (folder.text("a"), folder.path("a").metadata().unwrap().permissions().mode() & 0o777),
        ("new".into(), 0o664)
    );
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 3);
}
