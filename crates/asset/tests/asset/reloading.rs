use std::sync::Arc;

use usdlook_asset::{Asset, ChangedFiles, Disk, Resolver};

#[test]
fn a_reloaded_resolver_remembers_the_unchanged_files_that_it_found() {
    let folder = tempfile::tempdir().unwrap();
    let [kept, deleted, made] = ["kept", "old/deleted", "made"].map(|name| folder.path().join(name));
    std::fs::create_dir(folder.path().join("old")).unwrap();
    std::fs::write(&kept, "a").unwrap();
    std::fs::write(&deleted, "b").unwrap();
    let exist = |resolver: &Resolver| [&kept, &deleted, &made].map(|file| resolver.exists(&Asset::from_path(file)));
    let resolver = Resolver::default();
    assert_eq!(exist(&resolver), [true, true, false]);

    std::fs::remove_file(&deleted).unwrap();
    std::fs::write(&made, "c").unwrap();
    let changed = ChangedFiles::from_iter([folder.path().join("old")]);
    let reloaded = resolver.reloaded(Arc::new(Disk), &|file| changed.covers(file));
    assert!(reloaded.has_found(&kept));
    assert_eq!(exist(&reloaded), [true, false, true]);
}
