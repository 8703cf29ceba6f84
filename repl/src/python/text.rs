//! Python's rules for the kinds and cases of characters, and for splitting text.

use std::sync::LazyLock;

use fancy_regex::Regex;

/// Unlike Unicode, Python counts the four separator controls.
pub(crate) fn is_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\x1c'..='\x1f')
}

/// Defines a test of a character by a class of the regex crate, which has Unicode's tables. ASCII needs none.
macro_rules! classes {
    ($($name:ident: $ascii:pat, $class:expr;)+) => {$(
        pub(crate) fn $name(character: char) -> bool {
            static CLASS: LazyLock<Regex> = LazyLock::new(|| Regex::new($class).expect("the class is valid"));
            match character.is_ascii() {
                true => matches!(character, $ascii),
                false => CLASS.is_match(character.encode_utf8(&mut [0; 4])).unwrap_or(false),
            }
        }
    )+};
}

classes! {
    is_letter: 'a'..='z' | 'A'..='Z', r"\p{L}";
    is_decimal: '0'..='9', r"\d";
    is_printable: ' '..='~', r"[^\p{C}\p{Z}]";
    // The tables lack Unicode's numeric types, so these two list what the categories leave out.
    is_digit: '0'..='9', concat!(
        r"[\d²³¹\u1369-\u1371\u19da⁰⁴-⁹₀-₉①-⑨⑴-⑼⒈-⒐⓪⓵-⓽⓿❶-❾➀-➈➊-➒",
        r"\U00010a40-\U00010a43\U00010e60-\U00010e68\U00011052-\U0001105a\U0001f100-\U0001f10a]"
    );
    is_numeric: '0'..='9', concat!(
        r"[\p{N}㐅㒃㠪㭍一七万三九二五亖亿什仟仨伍佰億兆兩八六十千卄卅卌叁参參叄四壱壹幺廾廿弌弍弎弐拾捌柒漆玖百肆萬貮貳贰阡陆陌陸零",
        r"\uf96b\uf973\uf978\uf9b2\uf9d1\uf9d3\uf9fd\U00020001\U00020064\U000200e2\U00020121\U0002092a\U00020983",
        r"\U0002098c\U0002099c\U00020aea\U00020afd\U00020b19\U00022390\U00022998\U00023b1b\U0002626d\U0002f890]"
    );
}

/// Whether it is a capital that is not upper case, such as `ǅ`.
fn is_title_case(character: char) -> bool {
    !character.is_uppercase() && character.to_lowercase().ne([character])
}

fn is_cased(character: char) -> bool {
    character.is_lowercase() || character.is_uppercase() || is_title_case(character)
}

/// Whether there is a cased character, and each such passes the test.
pub(crate) fn has_case(text: &str, test: fn(char) -> bool) -> bool {
    text.chars().any(is_cased) && text.chars().filter(|&character| is_cased(character)).all(test)
}

/// Each character with its offset, and whether a cased one is before it.
fn in_words(text: &str) -> impl Iterator<Item = (usize, char, bool)> {
    let mut is_inside = false;
    text.char_indices()
        .map(move |(at, character)| (at, character, std::mem::replace(&mut is_inside, is_cased(character))))
}

pub(crate) fn is_title(text: &str) -> bool {
    let fits = |(_, character, is_inside): (_, char, _)| !is_cased(character) || character.is_lowercase() == is_inside;
    text.chars().any(is_cased) && in_words(text).all(fits)
}

/// The lower case of the character at a byte offset. That of a sigma depends on whether it ends a word.
fn lower_at(text: &str, at: usize, character: char) -> String {
    let ends_word = || text[..at].ends_with(is_cased) && !text[at + character.len_utf8()..].starts_with(is_cased);
    if character == 'Σ' && ends_word() { "ς".into() } else { character.to_lowercase().collect() }
}

fn capital(character: char) -> String {
    match character {
        'Ǆ'..='ǆ' => "ǅ".into(),
        'Ǉ'..='ǉ' => "ǈ".into(),
        'Ǌ'..='ǌ' => "ǋ".into(),
        'Ǳ'..='ǳ' => "ǲ".into(),
        // Georgian has capitals, but starts no word with one.
        'ა'..='ჿ' => character.into(),
        _ => {
            let mut upper = character.to_uppercase();
            upper.next().into_iter().chain(upper.flat_map(char::to_lowercase)).collect()
        }
    }
}

pub(crate) fn title(text: &str) -> String {
    in_words(text)
        .map(|(at, character, is_inside)| if is_inside { lower_at(text, at, character) } else { capital(character) })
        .collect()
}

pub(crate) fn capitalize(text: &str) -> String {
    text.char_indices()
        .map(|(at, character)| if at > 0 { lower_at(text, at, character) } else { capital(character) })
        .collect()
}

pub(crate) fn swap_case(text: &str) -> String {
    let swapped = |(at, character): (usize, char)| match character {
        _ if character.is_uppercase() => lower_at(text, at, character),
        _ if character.is_lowercase() => character.to_uppercase().collect(),
        _ => character.into(),
    };
    text.char_indices().map(swapped).collect()
}

pub(crate) fn fold_case(text: &str) -> String {
    let folded = |character: char| match character {
        'ı' => character.to_string(),
        // Cherokee folds upwards, since its capitals were encoded first.
        'Ꭰ'..='ᏽ' | 'ꭰ'..='ꮿ' => character.to_uppercase().collect(),
        _ => character.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect(),
    };
    text.chars().map(folded).collect()
}

/// The runs between spaces. After `splits` of them, the rest is the last.
pub(crate) fn words(text: &str, splits: usize) -> Vec<&str> {
    let (mut words, mut rest) = (Vec::new(), text.trim_start_matches(is_space));
    while !rest.is_empty() {
        let (word, after) = rest.split_once(is_space).filter(|_| words.len() < splits).unwrap_or((rest, ""));
        words.push(word);
        rest = after.trim_start_matches(is_space);
    }
    words
}

/// As [`words`], from the last to the first.
pub(crate) fn words_backwards(text: &str, splits: usize) -> Vec<&str> {
    let (mut words, mut rest) = (Vec::new(), text.trim_end_matches(is_space));
    while !rest.is_empty() {
        let (before, word) = rest.rsplit_once(is_space).filter(|_| words.len() < splits).unwrap_or(("", rest));
        words.push(word);
        rest = before.trim_end_matches(is_space);
    }
    words
}

pub(crate) fn lines(mut text: &str, keeps_ends: bool) -> Vec<&str> {
    let is_break = |character| matches!(character, '\n'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let mut lines = Vec::new();
    while !text.is_empty() {
        let (at, end) = text.match_indices(is_break).next().unwrap_or((text.len(), ""));
        let next = at + end.len() + usize::from(text[at..].starts_with("\r\n"));
        lines.push(&text[..if keeps_ends { next } else { at }]);
        text = &text[next..];
    }
    lines
}

pub(crate) fn expand_tabs(text: &str, size: usize) -> String {
    let (mut expanded, mut column) = (String::new(), 0_usize);
    for character in text.chars() {
        let (shown, count) = match character {
            '\t' => (' ', column.checked_rem(size).map_or(0, |used| size - used)),
            _ => (character, 1),
        };
        expanded.extend(std::iter::repeat_n(shown, count));
        column = if matches!(character, '\n' | '\r') { 0 } else { column + count };
    }
    expanded
}
