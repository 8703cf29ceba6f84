//! Reads a text file piece by piece, so that a file larger than the memory can be looped over.

use std::io::{BufRead, BufReader, Read, Seek};

use mindtorch::Result;
use mindtorch::internal::{OpenFile, bail, ensure};

use super::codec::{Codec, Errors, MARK};
use crate::python::MAX_LENGTH;
use crate::stdlib::os::failure;

/// The bytes that are decoded at a time, before going on to the end of the line.
const PIECE: u64 = 1 << 16;

/// What ends a line.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Newline {
    /// `\n`, `\r` or `\r\n`, each read as `\n`.
    Universal,
    /// The same, read as they are.
    Untranslated,
    Only(&'static str),
}

pub(super) struct Reader {
    path: String,
    source: BufReader<Box<dyn OpenFile>>,
    codec: Codec,
    errors: Errors,
    newline: Newline,
    /// Decoded whole lines, of which `given` bytes have been handed out.
    text: String,
    given: usize,
    /// How many lines have been decoded; `None` at the start of the file.
    lines: Option<usize>,
}

impl Reader {
    pub fn new(path: &str, file: Box<dyn OpenFile>, codec: Codec, errors: Errors, newline: Newline) -> Self {
        let source = BufReader::new(file);
        Self { path: path.into(), source, codec, errors, newline, text: String::new(), given: 0, lines: None }
    }

    pub fn rewind(&mut self) -> Result<()> {
        (self.text, self.given, self.lines) = (String::new(), 0, None);
        self.source.rewind().map_err(|cause| failure("read", &self.path, cause))
    }

    fn next_piece(&mut self) -> std::io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.source.by_ref().take(PIECE).read_to_end(&mut bytes)?;
        if self.lines.is_none() {
            self.codec.heed_mark(&bytes);
        }
        let mut rest = self.source.by_ref().take(MAX_LENGTH as u64);
        if self.codec.has_plain_breaks() { rest.read_until(b'\n', &mut bytes) } else { rest.read_to_end(&mut bytes) }?;
        Ok(bytes)
    }

    /// Decodes more, and says whether there was any.
    fn refill(&mut self) -> Result<bool> {
        let bytes = self.next_piece().map_err(|cause| failure("read", &self.path, cause))?;
        let path = &self.path;
        ensure!(bytes.len() < MAX_LENGTH, Io, "{path:?} has a line, or UTF-16 text, of more than {MAX_LENGTH} bytes");
        let (mut text, is_malformed) = self.codec.decode(&bytes);
        if is_malformed && self.errors == Errors::Strict {
            let before = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
            let line = self.lines.unwrap_or(0) + before.matches('\n').count() + 1;
            bail!(
                Io,
                "line {line} of {path:?} is in another encoding; give `open` the right one, such as encoding=\"gbk\""
            );
        } else if is_malformed && self.errors == Errors::Ignore {
            text.retain(|character| character != char::REPLACEMENT_CHARACTER);
        }
        if self.lines.is_none() && text.starts_with(MARK) {
            text.remove(0);
        }
        if self.newline == Newline::Universal && text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        *self.lines.get_or_insert(0) += text.matches('\n').count();
        self.text.drain(..std::mem::take(&mut self.given));
        self.text += &text;
        Ok(!bytes.is_empty())
    }

    fn rest(&self) -> &str {
        &self.text[self.given..]
    }

    /// Hands out the text up to where `end_in` says, or all that is left.
    fn take(&mut self, end_in: impl Fn(&str) -> Option<usize>) -> Result<String> {
        let length = loop {
            if let Some(end) = end_in(self.rest()) {
                break end;
            }
            let path = &self.path;
            ensure!(
                self.rest().len() <= MAX_LENGTH,
                Io,
                "{path:?} has more than {MAX_LENGTH} bytes; loop over its lines"
            );
            if !self.refill()? {
                break self.rest().len();
            }
        };
        self.given += length;
        Ok(self.text[self.given - length..self.given].into())
    }

    /// So many characters, or all.
    pub fn read(&mut self, count: Option<usize>) -> Result<String> {
        self.take(|text| {
            count.filter(|&count| count < text.len()).and_then(|count| Some(text.char_indices().nth(count)?.0))
        })
    }

    /// The next line with its end, or nothing at the end of the file.
    pub fn line(&mut self) -> Result<String> {
        let newline = self.newline;
        self.take(|text| match newline {
            Newline::Universal => text.find('\n').map(|at| at + 1),
            Newline::Untranslated => {
                text.find(['\r', '\n']).map(|at| at + 1 + usize::from(text[at..].starts_with("\r\n")))
            }
            Newline::Only(end) => text.find(end).map(|at| at + end.len()),
        })
    }
}
