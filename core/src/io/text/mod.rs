//! Text files, in the encodings that editors and spreadsheets save.

mod encoding;
#[cfg(feature = "encodings")]
mod legacy;

use std::path::Path;

use super::files::{self, refuse_lfs_pointer};
use crate::base::{Result, bail, ensure, error, named, warn_once};
pub use encoding::Encoding;
use encoding::Order;

/// The content of a text file, with `\n` for every line break.
///
/// An `encoding` has Python's name or the web's, such as `"cp932"` or `"shift_jis"`. Without one, a file that is not
/// UTF-8 and has no byte order mark is read in the encoding that fits best, with a warning that names it.
pub fn read_text(path: impl AsRef<Path>, encoding: Option<&str>) -> Result<String> {
    let path = path.as_ref();
    named("read_text", || files::read(path, |source| decode(path, &source.whole(u64::MAX)?, encoding)))
        .map(with_plain_breaks)
}

/// As Python's `bytes.decode`, which drops a byte order mark only for `utf-8-sig`, `utf-16` and `utf-32`.
pub fn decode_text(bytes: &[u8], encoding: &str, errors: &str) -> Result<String> {
    let (found, is_marked) = Encoding::strictly_named(encoding)?;
    let (found, bytes) = if is_marked { found.after_mark(bytes) } else { (found, bytes) };
    let (text, is_malformed) = found.decode(bytes);
    match errors {
        "strict" if is_malformed => {
            let position = text.chars().take_while(|&character| character != char::REPLACEMENT_CHARACTER).count();
            bail!(Argument, "the bytes are not valid {} at character {position}", found.name())
        }
        "ignore" if found == Encoding::Utf8 => Ok(bytes.utf8_chunks().map(|chunk| chunk.valid()).collect()),
        "ignore" if is_malformed => Ok(text.replace(char::REPLACEMENT_CHARACTER, "")),
        "strict" | "ignore" | "replace" => Ok(text),
        _ => bail!(Argument, "`errors` is \"strict\", \"ignore\" or \"replace\", not {errors:?}"),
    }
}

/// As Python's `str.encode`, which starts `utf-8-sig`, `utf-16` and `utf-32` with a byte order mark.
pub fn encode_text(text: &str, encoding: &str) -> Result<Vec<u8>> {
    let (found, is_marked) = Encoding::strictly_named(encoding)?;
    let encoded = if is_marked { found.encode(&format!("\u{feff}{text}")) } else { found.encode(text) };
    encoded.map_err(|character| error!(Argument, "the encoding {encoding:?} has no {character:?}"))
}

pub(crate) fn with_plain_breaks(text: String) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

pub(crate) fn decode(path: &Path, bytes: &[u8], label: Option<&str>) -> Result<String> {
    refuse_lfs_pointer(bytes)?;
    let given = label.map(Encoding::named).transpose()?.map(|(encoding, _)| encoding);
    let known = Encoding::of_mark(bytes).or(given.map(|given| (given, bytes)));
    let (encoding, bytes) = known.unwrap_or_else(|| (guess(bytes), bytes));
    let name = encoding.name();
    let (text, is_malformed) = encoding.decode(bytes);
    let line_of = |mark: char| text.split(mark).next().unwrap_or_default().matches('\n').count() + 1;
    let remedy = if known.is_some() { "" } else { "; if it has another encoding, give that as `encoding`" };
    ensure!(!is_malformed, Io, "is not valid {name} in line {}{remedy}", line_of(char::REPLACEMENT_CHARACTER));
    ensure!(!text.contains('\0'), Io, "is not text: line {} has a zero byte", line_of('\0'));
    if known.is_none() && encoding != Encoding::Utf8 {
        warn_once(format!("{path:?} is not UTF-8, and {name} is a guess at its encoding; give `encoding` to be sure"));
    }
    Ok(text)
}

/// The detector of legacy encodings knows neither UTF-16 nor UTF-8 with a few damaged bytes, and would garble both.
fn guess(bytes: &[u8]) -> Encoding {
    let start = &bytes[..bytes.len().min(4096)];
    let zeros = |parity| start.iter().skip(parity).step_by(2).filter(|&&byte| byte == 0).count();
    match (zeros(0), zeros(1)) {
        (even, odd) if odd > 4 * even && 8 * odd > start.len() => Encoding::Utf16(Order::Little),
        (even, odd) if even > 4 * odd && 8 * even > start.len() => Encoding::Utf16(Order::Big),
        #[cfg(feature = "encodings")]
        _ if !is_mostly_utf_8(bytes) => Encoding::Legacy(legacy::guess(bytes)),
        _ => Encoding::Utf8,
    }
}

#[cfg(feature = "encodings")]
fn is_mostly_utf_8(bytes: &[u8]) -> bool {
    let strays: usize = bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    let sequences = || bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars()).filter(|c| !c.is_ascii()).count();
    strays == 0 || sequences() > 2 * strays
}
