//! The encodings that `open` takes, by Python's names.

use mindtorch::Result;
use mindtorch::internal::bail;

pub(super) const MARK: char = '\u{feff}';

pub(super) enum Codec {
    Utf8,
    Utf16 {
        is_big_endian: bool,
    },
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
        let bare = name.to_ascii_lowercase().replace(['-', '_', ' '], "");
        let codec = match bare.as_str() {
            "utf8" | "utf8sig" => Self::Utf8,
            "utf16" | "utf16le" | "utf16be" => Self::Utf16 { is_big_endian: bare == "utf16be" },
            "ascii" | "usascii" => Self::Bytes(0x7f),
            "latin1" | "latin" | "l1" | "iso88591" => Self::Bytes(0xff),
            _ => bail!(Argument, "`open` has no encoding {name:?}"),
        };
        Ok((codec, matches!(bare.as_str(), "utf8sig" | "utf16")))
    }

    /// The text, with U+FFFD for whatever is malformed, and whether anything is.
    pub fn decode(&self, bytes: &[u8]) -> (String, bool) {
        let checked = |characters: &mut dyn Iterator<Item = Option<char>>| {
            let mut is_malformed = false;
            let characters = characters.inspect(|character| is_malformed |= character.is_none());
            (characters.map(|character| character.unwrap_or(char::REPLACEMENT_CHARACTER)).collect(), is_malformed)
        };
        match self {
            Self::Utf8 => (String::from_utf8_lossy(bytes).into(), str::from_utf8(bytes).is_err()),
            Self::Utf16 { is_big_endian } => {
                let (pairs, odd) = bytes.as_chunks();
                let units =
                    pairs.iter().copied().map(if *is_big_endian { u16::from_be_bytes } else { u16::from_le_bytes });
                checked(&mut char::decode_utf16(units).map(Result::ok).chain(odd.iter().map(|_| None)))
            }
            Self::Bytes(last) => checked(&mut bytes.iter().map(|byte| (byte <= last).then_some(char::from(*byte)))),
        }
    }

    fn encode_all(&self, text: &str) -> Option<Vec<u8>> {
        match self {
            Self::Utf8 => Some(text.into()),
            Self::Utf16 { is_big_endian } => Some(
                text.encode_utf16()
                    .flat_map(if *is_big_endian { u16::to_be_bytes } else { u16::to_le_bytes })
                    .collect(),
            ),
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
