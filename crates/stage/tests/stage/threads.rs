//! Threads that compose one stage at once.

use usdlook_sdf::Path;
use usdlook_stage::Prim;

use crate::open;

#[test]
fn a_prim_is_the_same_whether_it_is_listed_or_asked_for_by_name() {
    let group = |number| format!("def \"G{number}\" {{;def \"A\" {{;}};def \"B\" {{;}};}};");
    let whole = open(&[("root", &(0..400).map(group).collect::<String>())]);
    let paths: Vec<Path> = whole.traverse().map(Prim::path).collect();
    for _ in 0..20 {
        let lazy = whole.with_selections(&[]);
        let by_name = || paths.iter().map(|&path| lazy.prim(path).unwrap()).collect::<Vec<_>>();
        let (named, listed) = std::thread::scope(|scope| {
            let named = scope.spawn(by_name);
            let listed: Vec<Prim> = lazy.traverse().collect();
            (named.join().unwrap(), listed)
        });
        assert_eq!(named, listed);
        assert_eq!(lazy.composed(), 1200);
    }
}
