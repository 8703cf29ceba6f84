//! Script text, and places in it.

use std::fmt;
use std::sync::Arc;

/// The most characters of a source line that a report shows.
const EXCERPT_WIDTH: usize = 120;

/// A script's text, with the name that reports give it.
#[derive(Debug)]
pub(crate) struct Source {
    pub name: String,
    pub text: String,
}

/// A place in a script.
#[derive(Clone, Debug)]
pub(crate) struct Location {
    pub source: Arc<Source>,
    /// Byte offset.
    pub at: usize,
}

impl PartialEq for Location {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.source, &other.source) && self.at == other.at
    }
}

impl Eq for Location {}

impl std::hash::Hash for Location {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (Arc::as_ptr(&self.source), self.at).hash(state);
    }
}

impl Location {
    /// The text of this line before and after the place.
    fn halves(&self) -> (&str, &str) {
        let (before, after) = self.source.text.split_at_checked(self.at).unwrap_or((&self.source.text, ""));
        (before.rsplit(['\n', '\r']).next().unwrap_or(""), after.split(['\n', '\r']).next().unwrap_or(""))
    }

    /// Counted from 1.
    pub fn line(&self) -> usize {
        let before = self.source.text.get(..self.at).unwrap_or(&self.source.text);
        before.matches(['\n', '\r']).count() - before.matches("\r\n").count() + 1
    }

    /// Counted from 1, in characters.
    pub fn column(&self) -> usize {
        self.halves().0.chars().count() + 1
    }

    /// The source line with a caret under the place, as two lines.
    pub fn excerpt(&self) -> String {
        let (before, after) = self.halves();
        let mut before = printable(before);
        let excess = before.chars().count().saturating_sub(EXCERPT_WIDTH * 3 / 4);
        if excess > 0 {
            before = format!("...{}", before.chars().skip(excess).collect::<String>());
        }
        let mut after = printable(after);
        if let Some((cut, _)) = after.char_indices().nth(EXCERPT_WIDTH - before.chars().count()) {
            after.replace_range(cut.., "...");
        }
        let indent = unicode_width::UnicodeWidthStr::width(before.as_str());
        format!("{:>5} | {before}{after}\n{:5} | {:indent$}^", self.line(), "", "")
    }
}

/// Keeps a script's control characters from acting on the terminal.
fn printable(text: &str) -> String {
    text.replace('\t', "    ").replace(char::is_control, " ")
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.source.name, self.line(), self.column())
    }
}
