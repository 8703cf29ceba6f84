//! The encodings that `open` takes, by Python's names.

use mindtorch::Result;
use mindtorch::internal::{Encoding, bail};

pub(super) const MARK: char = '\u{feff}';

pub(super) struct Codec(Encoding);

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
        Encoding::strictly_named(name).map(|(encoding, is_marked)| (Self(encoding), is_marked))
    }

    /// Whether a file can be decoded line by line: the byte of a line feed is part of no other character.
    pub fn has_plain_breaks(&self) -> bool {
        !matches!(self.0, Encoding::Utf16(_) | Encoding::Utf32(_))
    }

    /// Follows the byte order mark at the start of a file, unless its bytes were asked for.
    pub fn heed_mark(&mut self, start: &[u8]) {
        if let Some((marked, _)) = Encoding::of_mark(start).filter(|_| !matches!(self.0, Encoding::Bytes(_))) {
            self.0 = marked;
        }
    }

    /// The text, with U+FFFD for whatever is malformed, and whether anything is.
    pub fn decode(&self, bytes: &[u8]) -> (String, bool) {
        self.0.decode(bytes)
    }

    fn encode_all(&self, text: &str) -> Option<Vec<u8>> {
        self.0.encode(text).ok()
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
