//! A digest of what a program does.

use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use crate::declarations::{Declaration, declarations};
use crate::{Program, limits};

struct Digester<'a> {
    program: &'a Program,
    by_name: FxHashMap<&'a str, &'a Declaration<'a>>,
    known: FxHashMap<&'a str, [u8; 32]>,
}

impl Program {
    /// It is the same in every release, whatever the comments, the order and the names of the declarations, the files
    /// that hold them, and the code that no entry point uses. A built-in declaration counts only by its name.
    pub fn digest(&self) -> [u8; 32] {
        let digest = limits::on_large_stack(|| {
            let all = declarations(&self.wgsl);
            let by_name = all.iter().filter_map(|declaration| Some((declaration.name()?, declaration))).collect();
            let mut digester = Digester { program: self, by_name, known: FxHashMap::default() };
            let entry_points = all.iter().filter(|declaration| declaration.is_entry_point());
            let mut digests: Vec<[u8; 32]> = entry_points.map(|entry_point| digester.of(entry_point)).collect();
            digests.sort();
            Sha256::digest(digests.as_flattened()).into()
        });
        digest.unwrap_or_default()
    }
}

impl<'a> Digester<'a> {
    /// Each name of another declaration counts as the digest of that.
    fn of(&mut self, declaration: &'a Declaration<'a>) -> [u8; 32] {
        let name = declaration.name().unwrap_or_default();
        if let Some(&known) = self.known.get(name) {
            return known;
        }
        if let Some(item) = self.program.builtin_item(name) {
            return Sha256::digest(item).into();
        }
        // A local variable may have the name of a function that leads back here.
        self.known.insert(name, [0; 32]);
        let (mut hasher, tokens) = (Sha256::new(), &declaration.tokens);
        for (at, token) in tokens.iter().enumerate() {
            if Some(at) == declaration.name_at {
                continue;
            }
            let is_member = at > 0 && tokens[at - 1].text == "." || tokens.get(at + 1).is_some_and(|t| t.text == ":");
            match self.by_name.get(token.text) {
                Some(other) if !is_member => hasher.update(self.of(other)),
                _ => hasher.update([token.text.as_bytes(), b" "].concat()),
            }
        }
        let digest = hasher.finalize().into();
        self.known.insert(name, digest);
        digest
    }
}
