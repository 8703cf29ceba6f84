//! The encodings from before Unicode, as the web's standard defines them.

use std::collections::HashSet;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, WINDOWS_1252};

/// Python's names that the web spells otherwise, without their `-` and `_`.
const PYTHON_NAMES: [(&[&str], &str); 13] = [
    (&["cp936", "ms936", "936", "euccn", "eucgb2312cn", "gb23121980", "gb231280"], "gbk"),
    (&["gb180302000"], "gb18030"),
    (&["cp950", "ms950", "950", "big5tw", "big5hkscs", "hkscs"], "big5"),
    (&["cp932", "932", "mskanji", "shiftjis"], "shift_jis"),
    (&["eucjp", "ujis"], "euc-jp"),
    (&["iso2022jp"], "iso-2022-jp"),
    (&["cp949", "ms949", "949", "uhc", "euckr", "ksx1001"], "euc-kr"),
    (&["latin", "8859", "646", "usascii"], "latin1"),
    (&["latin9"], "iso-8859-15"),
    (&["cp874", "tis620"], "windows-874"),
    (&["macroman"], "macintosh"),
    (&["maccyrillic"], "x-mac-cyrillic"),
    (&["koi8u"], "koi8-u"),
];

/// So few bytes do not tell Chinese from Korean or Russian.
const SHORT: usize = 64;
/// The detector is slow, and sure long before this.
const SAMPLE_BYTES: usize = 1 << 20;

/// `bare` is the label in lower case and without its marks.
pub(super) fn named(label: &str, bare: &str) -> Option<&'static Encoding> {
    let respelled = PYTHON_NAMES.iter().find(|(names, _)| names.contains(&bare)).map_or(bare, |(_, web)| web);
    let labels = [label, &label.replace('_', "-"), respelled];
    labels.iter().find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
}

pub(super) fn guess(bytes: &[u8]) -> &'static Encoding {
    let first = bytes.iter().position(|byte| !byte.is_ascii()).unwrap_or(0);
    let rest = &bytes[first.saturating_sub(SHORT)..];
    let sample = &rest[..rest.len().min(SAMPLE_BYTES)];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, sample.len() == rest.len());
    let words = sample.split(|byte| byte.is_ascii() && !byte.is_ascii_alphabetic());
    let words: HashSet<&[u8]> = words.filter(|word| !word.is_ascii()).collect();
    let accented = words.iter().filter(|word| has_only_accents(word)).count();
    // The detector takes a web site's country as a hint. Without one it misreads most Chinese files of a word or two,
    // and one French sentence in eight.
    let hinted = |country: Option<&[u8]>| detector.guess(country, Utf8Detection::Deny);
    if 2 * accented > words.len() {
        return hinted(Some(b"fr"));
    }
    let is_short = words.iter().map(|word| word.len()).sum::<usize>() < SHORT;
    let guess = hinted(is_short.then_some(b"cn"));
    if is_short && accented > 0 && 2 * accented == words.len() && guess.is_single_byte() { WINDOWS_1252 } else { guess }
}

/// Accented letters stand alone or among plain ones, while every Chinese character takes two bytes.
fn has_only_accents(word: &[u8]) -> bool {
    let plain = word.iter().filter(|byte| byte.is_ascii()).count();
    // Without «, ¿ or ¡ before it, and » after it.
    let unquoted = if let [0xab | 0xbf | 0xa1, rest @ ..] = word { rest } else { word };
    let unquoted = unquoted.strip_suffix(&[0xbb]).unwrap_or(unquoted);
    match word.split(u8::is_ascii).map(<[u8]>::len).max() {
        Some(1) => true,
        // Signs such as º and µ do not stand beside accents, but are common halves of Chinese characters.
        Some(2 | 3) if unquoted.iter().any(|byte| (0xa1..=0xbf).contains(byte)) => false,
        Some(2 | 3) => 2 * plain >= word.len() || word.iter().any(u8::is_ascii_lowercase),
        _ => false,
    }
}
