use std::borrow::Cow;

/// The WESL field that a USD input name stands for: `colorA` is `color_a`, `AOStrength` is `ao_strength`.
pub fn to_snake_case(name: &str) -> Cow<'_, str> {
    if !name.chars().any(char::is_uppercase) {
        return Cow::Borrowed(name);
    }
    let mut snake = String::with_capacity(name.len() + 4);
    let mut previous = '_';
    let mut letters = name.chars().peekable();
    while let Some(letter) = letters.next() {
        if letter.is_uppercase() {
            let ends_acronym = previous.is_uppercase() && letters.peek().is_some_and(|next| next.is_lowercase());
            if previous.is_lowercase() || previous.is_numeric() || ends_acronym {
                snake.push('_');
            }
        }
        snake.extend(letter.to_lowercase());
        previous = letter;
    }
    Cow::Owned(snake)
}

#[cfg(test)]
mod tests {
    use super::to_snake_case;

    #[test]
    fn splits_words_and_acronyms() {
        for (name, snake) in [
            ("colorA", "color_a"),
            ("AOStrength", "ao_strength"),
            ("uvScale2", "uv_scale2"),
            ("layer2Tint", "layer2_tint"),
            ("Base_Color", "base_color"),
            ("useUV", "use_uv"),
            ("dust_amount", "dust_amount"),
        ] {
            assert_eq!(to_snake_case(name), snake);
        }
    }
}
