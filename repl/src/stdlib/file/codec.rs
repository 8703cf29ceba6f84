//! The encodings that `open` takes, by Python's names.

use mindtorch::Result;
use mindtorch::internal::{Encoding, bail};

pub(super) const MARK: char = '\u{feff}';

pub(super) enum Codec {
    Known(Encoding),
    /// Each byte up to this one is the character of its number. The web's standard gives these names to Windows-1252.
    Bytes(u8),
}

/// What becomes of bytes or characters that an encoding does not have.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Errors {
    Strict,
    Ignore,
    Replace,
}

impl Errors {
    pub fn named(name: Option<&str>) -> Result<Self> {
        Ok(match name {
            None | Some("strict") => Self::Strict,
            Some("ignore") => Self::Ignore,
            Some("replace") => Self::Replace,
            Some(other) => bail!(Argument, "`errors` is \"strict\", \"ignore\" or \"replace\", not {other:?}"),
        })
    }
}

impl Codec {
    /// The codec, and whether its files start with a byte order mark.
    pub fn named(name: &str) -> Result<(Self, bool)> {
        Ok(match name.to_ascii_lowercase().replace(['-', '_', ' '], "").as_str() {
            "ascii" | "usascii" => (Self::Bytes(0x7f), false),
            "latin1" | "latin" | "l1" | "iso88591" => (Self::Bytes(0xff), false),
            _ => Encoding::named(name).map(|(encoding, is_marked)| (Self::Known(encoding), is_marked))?,
        })
    }

    /// Whether a file can be decoded line by line: the byte of a line feed is part of no other character.
    pub fn has_plain_breaks(&self) -> bool {
        !matches!(self, Self::Known(Encoding::Utf16(_) | Encoding::Utf32(_)))
    }

    /// Follows the byte order mark at the start of a file, unless its bytes were asked for.
    pub fn heed_mark(&mut self, start: &[u8]) {
        if let (Self::Known(encoding), Some((marked, _))) = (self, Encoding::of_mark(start)) {
            *encoding = marked;
        }
    }

    /// The text, with U+FFFD for whatever is malformed, and whether anything is.
    pub fn decode(&self, bytes: &[u8]) -> (String, bool) {
        match self {
            Self::Known(encoding) => encoding.decode(bytes),
            Self::Bytes(last) => {
                let character = |byte: &u8| if byte <= last { char::from(*byte) } else { char::REPLACEMENT_CHARACTER };
                (bytes.iter().map(character).collect(), bytes.iter().any(|byte| byte > last))
            }
        }
    }

    fn encode_all(&self, text: &str) -> Option<Vec<u8>> {
        match self {
            Self::Known(encoding) => encoding.encode(text).ok(),
            Self::Bytes(last) => text.chars().map(|c| u8::try_from(c).ok().filter(|byte| byte <= last)).collect(),
        }
    }

    /// The bytes, or the first character that has none.
    pub fn encode(&self, text: &str, errors: Errors) -> Result<Vec<u8>, char> {
        if let Some(bytes) = self.encode_all(text) {
            return Ok(bytes);
        }
        text.chars().try_fold(Vec::new(), |mut bytes, character| {
            match (self.encode_all(character.encode_utf8(&mut [0; 4])), errors) {
                (Some(more), _) => bytes.extend(more),
                (None, Errors::Strict) => return Err(character),
                (None, Errors::Replace) => bytes.push(b'?'),
                (None, Errors::Ignore) => {}
            }
            Ok(bytes)
        })
    }
}
