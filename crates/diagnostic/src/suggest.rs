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
        let (shorter, longer) = (word.len().min(folded.len()), word.len().max(folded.len()));
        let shared_start = word.bytes().zip(folded.bytes()).take_while(|(a, b)| a == b).count();
        let same_stem = shared_start >= 4 && shared_start * 2 >= longer;
        let contained = shorter >= 4 && (word.contains(&folded) || folded.contains(&word));
        (distance * 3 <= longer || same_stem || contained).then_some((distance, candidate))
    });
    scored.min_by_key(|(distance, _)| *distance).map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn suggests_only_what_is_close() {
        let names = ["dust_amount", "metallic", "tint"];
        assert_eq!(nearest("dustAmuont", names), Some("dust_amount"));
        assert_eq!(nearest("metalness", names), Some("metallic"));
        assert_eq!(nearest("height", names), None);
    }
}
