//! Finds the table in a text: its header and its rows.

use csv::StringRecord;

use super::options::CsvOptions;
use super::split::{Dialect, Quoting, commonest, filled_width, line_of};
use super::{header, separator};
use crate::base::{Result, bail, ensure};

const LITERAL: &str = "give quoting=\"none\" if quotes are ordinary characters in it";

pub(super) struct Layout {
    pub(super) separator: char,
    pub(super) columns: Vec<String>,
    pub(super) rows: Vec<StringRecord>,
    /// What was a guess, for warnings.
    pub(super) doubts: Vec<String>,
}

/// Excel's first line that names the separator, such as `sep=;`.
fn declared(text: &str) -> Option<(char, &str)> {
    let mut rest = text.strip_prefix("sep=")?.chars();
    Some((rest.next()?, rest.as_str())).filter(|(_, rest)| rest.starts_with('\n'))
}

pub(super) fn read(text: &str, options: &CsvOptions) -> Result<Layout> {
    let (named, text) = declared(text).map_or((None, text), |(separator, rest)| (Some(separator), rest));
    let separator = match options.separator.or(named) {
        Some(given @ ('"' | '\n')) => bail!(Argument, "{given:?} cannot be a separator"),
        Some(given) => given,
        None => separator::sniff(text, options)?,
    };
    let mut doubts = Vec::new();
    let mut rows = rows_of(text, separator, options.quoting, &mut doubts)?;
    ensure!(!rows.is_empty(), Io, "has no rows");

    let columns: Vec<String> = if options.header == Some(false) {
        (0..rows.iter().map(filled_width).max().unwrap_or(0)).map(|column| column.to_string()).collect()
    } else {
        let at = if options.header.is_some() { 0 } else { header::position(&rows, &mut doubts)? };
        let header = rows.drain(..=at).next_back().unwrap_or_default();
        if let Some(again) = rows.iter().find(|row| row.iter().eq(&header)) {
            let line = line_of(again);
            bail!(Io, "repeats its header in row {line}, as joined files do; delete that row, or give header=False");
        }
        header.iter().take(filled_width(&header)).map(String::from).collect()
    };
    if let Some(row) = rows.iter().find(|row| row.len() < columns.len() || filled_width(row) > columns.len()) {
        let holds = |marks: &[char]| row.iter().any(|cell| cell.contains(marks));
        let cause: &str = match row.len() < columns.len() {
            true if holds(&[separator]) => &format!("quotes enclose a separator, so {LITERAL}"),
            true if holds(&['，', '；']) => "it may have a full-width mark in place of the separator",
            true => "it may be a note below the table, or the file may be cut short",
            false if columns.len() == 1 => "give the separator, or put a cell that holds one in quotes",
            false => "a cell may hold the separator without being in quotes",
        };
        let (expected, found, line) = (columns.len(), row.len(), line_of(row));
        bail!(Io, "has {expected} columns, but row {line} has {found} cell(s) between {separator:?}; {cause}");
    }
    Ok(Layout { separator, columns, rows, doubts })
}

/// Whether all rows but for a title are equally wide.
fn is_even(rows: &[StringRecord]) -> bool {
    let width = commonest(rows.iter().map(StringRecord::len)).0;
    rows.iter().skip_while(|row| row.len() < width).all(|row| row.len() == width)
}

fn rows_of(
    text: &str,
    separator: char,
    quoting: Option<Quoting>,
    doubts: &mut Vec<String>,
) -> Result<Vec<StringRecord>> {
    let mut dialect = Dialect::new(separator, quoting.unwrap_or(Quoting::Minimal));
    let (mut rows, mut quotes) = dialect.split(text);
    // Two spaces enclose an empty cell only in a table that has one space between all others.
    if separator == ' ' && !(is_even(&rows) && rows.first().is_some_and(|row| row.iter().all(|cell| !cell.is_empty())))
    {
        dialect.merges_runs = true;
        (rows, quotes) = dialect.split(text);
    }
    // In a table of one column, quotes around rows need hold no separator.
    let is_list = rows.first().is_some_and(|row| row.len() == 1);
    let broken = rows.iter().find(|row| is_list && row[0].contains('\n')).map(|row| line_of(row) as usize);
    let (malformed, spanning) = (quotes.unclosed.or(quotes.stray), quotes.spanning.or(broken));
    let is_doubtful = quoting.is_none() && malformed.or(spanning).is_some();
    let literal = is_doubtful.then(|| Dialect { quoting: Quoting::None, ..dialect }.split(text).0);
    // A CSV file must quote, but many tab-separated files never do.
    match (literal.filter(|literal| is_even(literal)), malformed, spanning) {
        (Some(literal), Some(line), _) if separator == '\t' => {
            doubts.push(format!(
                "the quote in row {line} encloses no cell, so all quotes are read as with quoting=\"none\""
            ));
            return Ok(literal);
        }
        (Some(_), _, Some(line)) if separator == '\t' || quotes.stray.is_some() => {
            bail!(
                Io,
                "has a quote in row {line} that makes one cell of several rows; {LITERAL}, or else quoting=\"minimal\""
            )
        }
        (Some(_), _, Some(line)) => {
            doubts.push(format!("quotes make one cell of several lines from row {line}; {LITERAL}"))
        }
        (_, Some(line), _) if is_doubtful => {
            doubts.push(format!("a cell in row {line} goes on after its quotes; {LITERAL}"))
        }
        _ => {}
    }
    if let Some(line) = quotes.unclosed {
        bail!(Io, "has a quote in row {line} that is never closed; {LITERAL}");
    }
    Ok(rows)
}
