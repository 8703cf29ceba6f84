//! Text that is measured and indexed in constant time, in any alphabet.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;
use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

use mindtorch::internal::spend_memory;

/// How many characters lie between two remembered offsets.
const STRIDE: usize = 32;

/// Clones share the characters until one of them grows.
#[derive(Clone, Default)]
pub(crate) struct Text(Arc<Body>);

#[derive(Clone, Default)]
struct Body {
    string: String,
    count: usize,
    /// The offset of every [`STRIDE`]th character, once text that is not ASCII has been indexed.
    offsets: OnceLock<Vec<usize>>,
}

impl Text {
    pub fn as_str(&self) -> &str {
        &self.0.string
    }

    /// The number of characters.
    pub fn count(&self) -> usize {
        self.0.count
    }

    /// The byte offset of the character at `position`, or of the end.
    pub fn offset(&self, position: usize) -> usize {
        let Body { string, count, offsets } = &*self.0;
        if position >= *count || *count == string.len() {
            return if position >= *count { string.len() } else { position };
        }
        let offsets = || offsets.get_or_init(|| string.char_indices().step_by(STRIDE).map(|(at, _)| at).collect());
        let start = if position < STRIDE { 0 } else { offsets()[position / STRIDE] };
        string[start..].char_indices().nth(position % STRIDE).map_or(string.len(), |(at, _)| start + at)
    }

    /// The characters at these positions.
    pub fn part(&self, positions: Range<usize>) -> &str {
        &self[self.offset(positions.start)..self.offset(positions.end.max(positions.start))]
    }

    pub fn char_at(&self, position: usize) -> Option<char> {
        self[self.offset(position)..].chars().next()
    }

    /// Appends in amortised constant time a character. Says whether the memory had room.
    pub fn try_push(&mut self, more: &str) -> bool {
        let Body { string, count, offsets } = Arc::make_mut(&mut self.0);
        if string.try_reserve(more.len()).is_err() {
            return false;
        }
        if let Some(offsets) = offsets.get_mut() {
            let marked = more.char_indices().skip(offsets.len() * STRIDE - *count).step_by(STRIDE);
            offsets.extend(marked.map(|(at, _)| string.len() + at));
        }
        *count += more.chars().count();
        string.push_str(more);
        true
    }

    /// How many bytes appending `more` has to write.
    pub fn cost_of_pushing(&self, more: &str) -> usize {
        more.len() + if Arc::strong_count(&self.0) > 1 { self.len() } else { 0 }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl From<String> for Text {
    fn from(string: String) -> Self {
        spend_memory(96 + string.len());
        Self(Arc::new(Body { count: string.chars().count(), string, offsets: OnceLock::new() }))
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl Deref for Text {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl Borrow<str> for Text {
    fn borrow(&self) -> &str {
        self
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        self
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self.is_same(other) || self.as_str() == other.as_str()
    }
}

impl Eq for Text {}

impl PartialOrd for Text {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Text {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other)
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_stay_right_while_text_grows() {
        let (mut text, mut characters) = (Text::default(), Vec::new());
        for more in ["ab", "é", "春眠不觉晓", "", "😀x"].into_iter().cycle().take(120) {
            assert!(text.try_push(more));
            characters.extend(more.chars());
            assert_eq!(text.count(), characters.len());
            assert!((0..=characters.len()).all(|position| text.char_at(position) == characters.get(position).copied()));
        }
    }
}
