/// The candidate that `word` most likely misspells, if any is close. Case and `_` count for nothing.
pub fn nearest<T: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = T>) -> Option<T> {
    const LONGEST_COMPARED: usize = 256;
    let fold = |text: &str| -> String {
        text.chars().filter(|&c| c != '_').flat_map(char::to_lowercase).take(LONGEST_COMPARED).collect()
    };
    let word = fold(word);
    let scored = candidates.into_iter().filter_map(|candidate| {
        let folded = fold(candidate.as_ref());
        let distance = strsim::osa_distance(&word, &folded);
        let lengths = (word.chars().count(), folded.chars().count());
        let (shorter, longer) = (lengths.0.min(lengths.1), lengths.0.max(lengths.1));
        let shared_start = word.chars().zip(folded.chars()).take_while(|(a, b)| a == b).count();
        let same_stem = shared_start >= 4 && shared_start * 2 >= longer;
        let contained = shorter >= 4 && (word.contains(&folded) || folded.contains(&word));
        (distance * 3 <= longer || same_stem || contained).then_some((distance, candidate))
    });
    scored.min_by_key(|(distance, _)| *distance).map(|(_, candidate)| candidate)
}

/// Whether two names differ only in case, or by one letter that is added, left out, replaced or swapped with the next.
pub fn is_one_slip(a: &str, b: &str) -> bool {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    // Most names are told apart here: one slip in a longer name leaves its first or its last letter as it was.
    if let ([first, _, .., last], [other_first, _, .., other_last]) = (a, b)
        && !first.eq_ignore_ascii_case(other_first)
        && !last.eq_ignore_ascii_case(other_last)
    {
        return false;
    }
    let same = |(x, y): &(&u8, &u8)| x.eq_ignore_ascii_case(y);
    let start = a.iter().zip(b).take_while(same).count();
    let (a, b) = (&a[start..], &b[start..]);
    let end = a.iter().rev().zip(b.iter().rev()).take_while(same).count();
    match (&a[..a.len() - end], &b[..b.len() - end]) {
        ([] | [_], [] | [_]) => true,
        ([first, second], other) => other.eq_ignore_ascii_case(&[*second, *first]),
        _ => false,
    }
}

/// Many names, sorted so that the few that a word may misspell are found at once: one slip leaves either the start of
/// a name or its end as it was.
pub struct Names<T> {
    by_start: Vec<T>,
    /// Places in `by_start`.
    by_end: Vec<usize>,
}

fn folded(name: &str) -> impl DoubleEndedIterator<Item = u8> {
    name.bytes().map(|byte| byte.to_ascii_lowercase())
}

impl<T: AsRef<str>> Names<T> {
    pub fn new(mut by_start: Vec<T>) -> Self {
        by_start.sort_by(|a, b| folded(a.as_ref()).cmp(folded(b.as_ref())).then(a.as_ref().cmp(b.as_ref())));
        let mut by_end: Vec<usize> = (0..by_start.len()).collect();
        by_end.sort_by(|&a, &b| folded(by_start[a].as_ref()).rev().cmp(folded(by_start[b].as_ref()).rev()));
        Self { by_start, by_end }
    }

    pub fn all(&self) -> &[T] {
        &self.by_start
    }

    /// The neighbours of `word` in both orders; of a few names, all.
    pub fn around(&self, word: &str) -> impl Iterator<Item = &T> + Clone + use<'_, T> {
        const WINDOW: usize = 24;
        let count = self.by_start.len();
        let window = |place: usize| {
            let first = place.saturating_sub(WINDOW / 2).min(count.saturating_sub(WINDOW));
            first..count.min(first + WINDOW)
        };
        let start = window(self.by_start.partition_point(|name| folded(name.as_ref()).lt(folded(word))));
        let ends_before = |&place: &usize| folded(self.by_start[place].as_ref()).rev().lt(folded(word).rev());
        let end = self.by_end[window(self.by_end.partition_point(ends_before))].iter().copied();
        start.clone().chain(end.filter(move |place| !start.contains(place))).map(|place| &self.by_start[place])
    }
}

#[cfg(test)]
mod tests {
    use super::{Names, is_one_slip, nearest};

    #[test]
    fn one_slip_is_one_edit() {
        for slip in ["RADIUS", "radus", "raddius", "raduis", "radios", "adius"] {
            assert!(is_one_slip(slip, "radius"), "{slip}");
        }
        for other in ["rads", "raidsu", "radiuses", "ratios", ""] {
            assert!(!is_one_slip(other, "radius"), "{other}");
        }
    }

    #[test]
    fn finds_a_slip_at_either_end_among_many_names() {
        let names = Names::new((0..10_000).map(|n| format!("paint{n}coat")).collect());
        for word in ["paint7351caot", "piant7351coat"] {
            assert_eq!(nearest(word, names.around(word)).map(String::as_str), Some("paint7351coat"));
            assert!(names.around(word).count() < 50);
        }
    }

    #[test]
    fn suggests_only_what_is_close() {
        let names = ["dust_amount", "metallic", "tint"];
        assert_eq!(nearest("dustAmuont", names), Some("dust_amount"));
        assert_eq!(nearest("metalness", names), Some("metallic"));
        assert_eq!(nearest("height", names), None);
    }
}
