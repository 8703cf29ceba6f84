//! Encodings by name, and text to and from their bytes.

use std::mem::discriminant;

use crate::base::{Result, bail};

/// The order of the bytes in a unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    /// The least significant first.
    Little,
    /// The most significant first.
    Big,
}

/// A character encoding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    /// UTF-8.
    Utf8,
    /// UTF-16.
    Utf16(Order),
    /// UTF-32.
    Utf32(Order),
    /// ASCII or Latin-1: each byte up to this one is the character of its number.
    Bytes(u8),
    /// One from before Unicode.
    #[cfg(feature = "encodings")]
    Legacy(&'static encoding_rs::Encoding),
}

/// UTF-32's comes first, since it starts as UTF-16's does.
const BYTE_ORDER_MARKS: [(&[u8], Encoding); 5] = [
    (b"\xff\xfe\0\0", Encoding::Utf32(Order::Little)),
    (b"\0\0\xfe\xff", Encoding::Utf32(Order::Big)),
    (b"\xff\xfe", Encoding::Utf16(Order::Little)),
    (b"\xfe\xff", Encoding::Utf16(Order::Big)),
    (b"\xef\xbb\xbf", Encoding::Utf8),
];

impl Order {
    /// From this order to little-endian, or back.
    fn arranged<const N: usize>(self, mut unit: [u8; N]) -> [u8; N] {
        if self == Self::Big {
            unit.reverse();
        }
        unit
    }
}

impl Encoding {
    /// The encoding, and whether the name asks for a byte order mark.
    pub fn named(label: &str) -> Result<(Self, bool)> {
        let name = label.trim_end_matches("-sig").to_ascii_lowercase().replace(['-', '_', ' '], "");
        Ok(match name.as_str() {
            "utf8" | "u8" | "utf" | "cp65001" => (Self::Utf8, label.ends_with("-sig")),
            "utf8sig" => (Self::Utf8, true),
            "utf16" | "u16" => (Self::Utf16(Order::Little), true),
            "utf16le" => (Self::Utf16(Order::Little), false),
            "utf16be" => (Self::Utf16(Order::Big), false),
            "utf32" | "u32" => (Self::Utf32(Order::Little), true),
            "utf32le" => (Self::Utf32(Order::Little), false),
            "utf32be" => (Self::Utf32(Order::Big), false),
            #[cfg(feature = "encodings")]
            _ => match super::legacy::named(label, &name) {
                Some(found) if found.name().starts_with("UTF") => Self::named(found.name())?,
                Some(found) => (Self::Legacy(found), false),
                None => bail!(Argument, "mindtorch has no encoding {label:?}"),
            },
            #[cfg(not(feature = "encodings"))]
            _ => bail!(Argument, "mindtorch has no encoding {label:?} without its feature `encodings`"),
        })
    }

    /// As `named`, but ASCII and Latin-1 are Python's. The web's standard gives their names to Windows-1252.
    pub fn strictly_named(label: &str) -> Result<(Self, bool)> {
        match label.to_ascii_lowercase().replace(['-', '_', ' '], "").as_str() {
            "ascii" | "usascii" | "646" => Ok((Self::Bytes(0x7f), false)),
            "latin1" | "latin" | "l1" | "iso88591" | "8859" => Ok((Self::Bytes(0xff), false)),
            _ => Self::named(label),
        }
    }

    /// This encoding in the byte order of the mark that `bytes` start with, if it is one of its own, and the rest.
    pub(super) fn after_mark(self, bytes: &[u8]) -> (Self, &[u8]) {
        let mut own = BYTE_ORDER_MARKS.into_iter().filter(|(_, marked)| discriminant(marked) == discriminant(&self));
        own.find_map(|(mark, marked)| Some((marked, bytes.strip_prefix(mark)?))).unwrap_or((self, bytes))
    }

    /// The encoding that a byte order mark shows, and what follows the mark.
    pub fn of_mark(bytes: &[u8]) -> Option<(Self, &[u8])> {
        BYTE_ORDER_MARKS.into_iter().find_map(|(mark, encoding)| Some((encoding, bytes.strip_prefix(mark)?)))
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "UTF-8",
            Self::Utf16(Order::Little) => "UTF-16LE",
            Self::Utf16(Order::Big) => "UTF-16BE",
            Self::Utf32(Order::Little) => "UTF-32LE",
            Self::Utf32(Order::Big) => "UTF-32BE",
            Self::Bytes(0x7f) => "ASCII",
            Self::Bytes(_) => "Latin-1",
            #[cfg(feature = "encodings")]
            Self::Legacy(encoding) => encoding.name(),
        }
    }

    /// The text, with U+FFFD for whatever is malformed, and whether anything is.
    pub fn decode(self, bytes: &[u8]) -> (String, bool) {
        match self {
            Self::Utf8 => match str::from_utf8(bytes) {
                Ok(text) => (text.to_owned(), false),
                Err(_) => (String::from_utf8_lossy(bytes).into_owned(), true),
            },
            Self::Utf16(order) => {
                let (units, rest) = bytes.as_chunks();
                let units = units.iter().map(|&unit| u16::from_le_bytes(order.arranged(unit)));
                collected(char::decode_utf16(units).map(Result::ok), rest)
            }
            Self::Utf32(order) => {
                let (units, rest) = bytes.as_chunks();
                collected(units.iter().map(|&unit| char::from_u32(u32::from_le_bytes(order.arranged(unit)))), rest)
            }
            Self::Bytes(last) => collected(bytes.iter().map(|&byte| (byte <= last).then_some(char::from(byte))), &[]),
            #[cfg(feature = "encodings")]
            Self::Legacy(encoding) => {
                let (text, is_malformed) = encoding.decode_without_bom_handling(bytes);
                (text.into_owned(), is_malformed)
            }
        }
    }

    /// The bytes, or the first character that the encoding lacks.
    pub fn encode(self, text: &str) -> Result<Vec<u8>, char> {
        Ok(match self {
            Self::Utf8 => text.into(),
            Self::Utf16(order) => text.encode_utf16().flat_map(|unit| order.arranged(unit.to_le_bytes())).collect(),
            Self::Utf32(order) => text.chars().flat_map(|unit| order.arranged(u32::from(unit).to_le_bytes())).collect(),
            Self::Bytes(last) => {
                let byte = |character: char| u8::try_from(character).ok().filter(|&byte| byte <= last).ok_or(character);
                return text.chars().map(byte).collect();
            }
            #[cfg(feature = "encodings")]
            Self::Legacy(encoding) => match encoding.encode(text) {
                (bytes, _, false) => bytes.into_owned(),
                _ => return Err(text.chars().find(|one| encoding.encode(&one.to_string()).2).unwrap_or_default()),
            },
        })
    }
}

fn collected(characters: impl Iterator<Item = Option<char>>, rest: &[u8]) -> (String, bool) {
    let mut is_malformed = false;
    let text = characters.chain((!rest.is_empty()).then_some(None)).map(|character| {
        is_malformed |= character.is_none();
        character.unwrap_or(char::REPLACEMENT_CHARACTER)
    });
    (text.collect(), is_malformed)
}
