//! What every service tells of a file.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

pub struct Answer {
    /// What the revision stands for. A server may leave it out for a file that does not exist.
    pub commit: Option<String>,
    /// `None` if there is no such file.
    pub version: Option<Version>,
}

#[derive(Clone)]
pub struct Version {
    pub url: String,
    /// Names the content. For a large file it is the SHA-256.
    pub etag: String,
    pub size: Option<u64>,
}

/// A commit or a tag from a server, if it is fit to become the name of a file.
pub(super) fn as_name(text: &str) -> Option<String> {
    let bare = text.trim_start_matches("W/").trim_matches('"');
    (!bare.is_empty() && bare.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')).then(|| bare.to_owned())
}

/// One part of a URL's path or query.
pub(super) fn encoded(text: &str) -> String {
    const SPECIAL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    utf8_percent_encode(text, SPECIAL).to_string()
}
