/// Undoes C's escapes. As in Pixar's reader, a NUL ends the string.
pub fn unescape(text: &str) -> String {
    let bytes: Vec<u8> = unescaped_bytes(text).map(|(_, byte)| byte).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Each byte that `text` stands for, after the offset at which it or its escape is written.
pub fn unescaped_bytes(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut bytes = text.bytes().enumerate().peekable();
    let all = std::iter::from_fn(move || {
        let (offset, byte) = bytes.next()?;
        let escaped = if byte == b'\\' { bytes.next().map(|(_, escaped)| escaped) } else { None };
        let mut code = |first: u8, radix: u8| {
            let digit = |(_, byte): (usize, u8)| char::from(byte).to_digit(radix.into());
            let digits = std::iter::from_fn(|| bytes.next_if(|&next| digit(next).is_some()).and_then(digit));
            digits.take(2).fold(first, |code, digit| code.wrapping_mul(radix).wrapping_add(digit as u8))
        };
        let unescaped = match escaped {
            None => byte,
            Some(b'a') => 7,
            Some(b'b') => 8,
            Some(b't') => b'\t',
            Some(b'n') => b'\n',
            Some(b'v') => 11,
            Some(b'f') => 12,
            Some(b'r') => b'\r',
            Some(b'x') => code(0, 16),
            Some(digit @ b'0'..=b'7') => code(digit - b'0', 8),
            Some(other) => other,
        };
        Some((offset, unescaped))
    });
    all.take_while(|&(_, byte)| byte != 0)
}
