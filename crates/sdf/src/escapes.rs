/// Undoes C's escapes. As in Pixar's reader, a NUL ends the string.
pub fn unescape(text: &str) -> String {
    let mut bytes = text.bytes().peekable();
    let mut result = Vec::with_capacity(text.len());
    while let Some(byte) = bytes.next() {
        let escaped = if byte == b'\\' { bytes.next() } else { None };
        let mut code = |first: u8, radix: u8| {
            let digit = |byte: u8| char::from(byte).to_digit(radix.into());
            let digits = std::iter::from_fn(|| bytes.next_if(|&byte| digit(byte).is_some()).and_then(digit));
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
        if unescaped == 0 {
            break;
        }
        result.push(unescaped);
    }
    String::from_utf8_lossy(&result).into_owned()
}
