//! Strings as pickles spell them.

/// Python 2's `str`, which held both text and bytes, between quotes and with escapes.
pub(super) fn unquoted(line: &[u8]) -> Option<Vec<u8>> {
    let ([b'\'', inside @ .., b'\''] | [b'"', inside @ .., b'"']) = line else { return None };
    let (mut rest, mut bytes) = (inside, Vec::new());
    while !rest.is_empty() {
        let (byte, length) = match *rest {
            [b'\\', b'x', ..] => (hexadecimal(rest.get(2..4)?)? as u8, 4),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', byte, ..] => (byte, 2),
            _ => (rest[0], 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    Some(bytes)
}

/// Python's `raw-unicode-escape`: Latin-1, with `\u` and `\U` for the rest.
pub(super) fn unescaped(mut rest: &[u8]) -> Option<String> {
    let mut text = String::new();
    while !rest.is_empty() {
        let (code, length) = match rest {
            [b'\\', b'u', ..] => (hexadecimal(rest.get(2..6)?)?, 6),
            [b'\\', b'U', ..] => (hexadecimal(rest.get(2..10)?)?, 10),
            _ => (rest[0].into(), 1),
        };
        text.push(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
        rest = &rest[length..];
    }
    Some(text)
}

/// UTF-8 with lone surrogates, as Python has in the names of badly encoded files. Those become U+FFFD.
pub(super) fn from_utf_8(bytes: Vec<u8>) -> Option<String> {
    let mut bytes = match String::from_utf8(bytes) {
        Ok(text) => return Some(text),
        Err(problem) => problem.into_bytes(),
    };
    for start in 0..bytes.len() {
        if let [0xed, 0xa0..=0xbf, 0x80..=0xbf, ..] = bytes[start..] {
            bytes[start..start + 3].copy_from_slice("\u{fffd}".as_bytes());
        }
    }
    String::from_utf8(bytes).ok()
}

fn hexadecimal(digits: &[u8]) -> Option<u32> {
    u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}
