//! Cuts a text into rows and cells.

use std::collections::BTreeMap;

use csv::{Position, ReaderBuilder, StringRecord};

/// What the `csv` crate sees in place of the separator, which need not be one byte. No UTF-8 has it.
const BOUNDARY: u8 = 0xff;
/// How many rows a separator or a header is told from.
pub(super) const SAMPLE: usize = 200;

/// Which quotes belong to the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Quoting {
    /// Those around a cell, which may then hold separators and line breaks.
    Minimal,
    /// None: a quote is a character like any other.
    None,
}

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub(super) separator: char,
    pub(super) quoting: Quoting,
    /// Whether several separators in a row are one, as the spaces between aligned columns are.
    pub(super) merges_runs: bool,
}

/// The lines in which the first quotes of each odd kind open.
#[derive(Default)]
pub(super) struct OddQuotes {
    pub(super) unclosed: Option<usize>,
    /// One whose cell goes on after it closes.
    pub(super) stray: Option<usize>,
    /// One around both a line break and a separator, as around whole rows.
    pub(super) spanning: Option<usize>,
}

impl Dialect {
    pub(super) fn new(separator: char, quoting: Quoting) -> Self {
        Self { separator, quoting, merges_runs: false }
    }

    /// The rows that are not blank, with their cells trimmed.
    pub(super) fn split(self, text: &str) -> (Vec<StringRecord>, OddQuotes) {
        let (text, quotes) = self.marked(text);
        let mut builder = ReaderBuilder::new();
        builder.delimiter(BOUNDARY).quoting(self.quoting == Quoting::Minimal).has_headers(false).flexible(true);
        // Valid text in memory, with rows of any length, cannot fail.
        let rows = builder.from_reader(&text[..]).into_records().flatten().map(|mut row| {
            // A position counts from the end of the row before, which is too early after empty lines.
            let mut position = row.position().cloned().unwrap_or_else(Position::new);
            let skipped = text[position.byte() as usize..].iter().take_while(|&&byte| byte == b'\n').count();
            position.set_line(position.line() + skipped as u64);
            row.trim();
            row.set_position(Some(position));
            row
        });
        (rows.filter(|row| filled_width(row) > 0).collect(), quotes)
    }

    /// Marks the cells' boundaries, and drops the spaces before opening quotes, which would make those ordinary.
    fn marked(self, text: &str) -> (Vec<u8>, OddQuotes) {
        let (mut marked, mut odd) = (Vec::with_capacity(text.len()), OddQuotes::default());
        let (mut line, mut cell_start, mut opened_in, mut cell) = (1, 0, 0, Cell::Blank);
        let mut holds_separator = false;
        for character in text.chars() {
            let is_separator = character == self.separator;
            cell = match (cell, character) {
                (Cell::Open, '"') => {
                    odd.spanning = odd.spanning.or((holds_separator && line > opened_in).then_some(opened_in));
                    Cell::JustClosed
                }
                (Cell::Open, _) => {
                    holds_separator |= is_separator;
                    Cell::Open
                }
                (Cell::Blank, _) if is_separator && self.merges_runs => continue,
                _ if is_separator || character == '\n' => {
                    marked.push(if is_separator { BOUNDARY } else { b'\n' });
                    (line, cell_start, cell) = (line + usize::from(!is_separator), marked.len(), Cell::Blank);
                    continue;
                }
                (Cell::JustClosed, '"') => Cell::Open,
                (Cell::Blank, '"') if self.quoting == Quoting::Minimal => {
                    marked.truncate(cell_start);
                    (opened_in, holds_separator) = (line, false);
                    Cell::Open
                }
                (Cell::Blank, ' ') => Cell::Blank,
                (Cell::JustClosed | Cell::Closed, _) if character.is_whitespace() => Cell::Closed,
                (Cell::JustClosed | Cell::Closed, _) => {
                    odd.stray.get_or_insert(opened_in);
                    Cell::Plain
                }
                _ => Cell::Plain,
            };
            line += usize::from(character == '\n');
            marked.extend(character.encode_utf8(&mut [0; 4]).bytes());
        }
        odd.unclosed = matches!(cell, Cell::Open).then_some(opened_in);
        (marked, odd)
    }
}

/// What a cell has held so far.
#[derive(Clone, Copy)]
enum Cell {
    Blank,
    Plain,
    Open,
    JustClosed,
    Closed,
}

pub(super) fn line_of(row: &StringRecord) -> u64 {
    row.position().map_or(0, Position::line)
}

/// The cells up to the last that is not empty.
pub(super) fn filled_width(row: &StringRecord) -> usize {
    row.len() - row.iter().rev().take_while(|cell| cell.is_empty()).count()
}

/// The commonest width and how many rows have it. The widest wins a tie.
pub(super) fn commonest(widths: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    widths.for_each(|width| *counts.entry(width).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(width, count)| (count, width)).unwrap_or_default()
}
