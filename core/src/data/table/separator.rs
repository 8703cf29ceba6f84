//! Tells a table's separator from its first rows.

use super::numbers::{Mark, is_missing, is_number};
use super::options::CsvOptions;
use super::split::{Dialect, Quoting, SAMPLE, commonest, filled_width, line_of};
use crate::base::{Result, bail};

/// From the likeliest to be meant, where several fit: commas are common inside cells.
const SEPARATORS: [char; 4] = ['\t', ';', '|', ','];
/// What Chinese input methods type. They are more often a sentence's punctuation.
const FULL_WIDTH: [char; 2] = ['，', '；'];
/// No text has it, so every row is one cell.
const NONE: char = '\0';

pub(super) fn sniff(text: &str, options: &CsvOptions) -> Result<char> {
    let text = &text[..text.match_indices('\n').nth(SAMPLE).map_or(text.len(), |(end, _)| end)];
    let quoting = options.quoting.unwrap_or(Quoting::Minimal);
    let rows_that_agree = |&separator: &char| {
        let count = |quoting| {
            let rows = Dialect::new(separator, quoting).split(text).0;
            let agreeing = commonest(rows.iter().map(|row| row.len()).filter(|&width| width > 1)).1;
            // One stray mark in a file of one column makes no table.
            if agreeing > 1 || rows.len() <= 2 { agreeing } else { 0 }
        };
        // Quotes between tabs are often literal, and then hide rows.
        count(quoting).max(if separator == '\t' && options.quoting.is_none() { count(Quoting::None) } else { 0 })
    };
    let best = SEPARATORS.into_iter().rev().max_by_key(rows_that_agree).filter(|best| rows_that_agree(best) > 0);
    match best {
        Some(',') | None if is_one_column_of_decimal_commas(text, options) => Ok(NONE),
        Some(best) => Ok(best),
        None => Ok(unusual(text, quoting)?.unwrap_or(',')),
    }
}

/// Under a header, a single name shows that there is one column. Without one, only `decimal` can.
fn is_one_column_of_decimal_commas(text: &str, options: &CsvOptions) -> bool {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let is_one_name = |line: &str| Dialect::new(',', Quoting::Minimal).split(line).0.iter().all(|row| row.len() == 1);
    let is_possible = match options.header {
        Some(false) => options.decimal == Some(','),
        _ => lines.next().is_some_and(is_one_name) && options.decimal != Some('.'),
    };
    let has_commas = lines.clone().any(|line| line.contains(','));
    is_possible && has_commas && lines.all(|line| is_missing(line) || Mark::Comma.real(line).is_some())
}

/// Marks that text is full of separate cells only if they do so in every row, and numbers lie between them.
fn unusual(text: &str, quoting: Quoting) -> Result<Option<char>> {
    let numeric_columns = |separator| {
        let rows = Dialect { separator, quoting, merges_runs: separator == ' ' }.split(text).0;
        let width = rows.first().map(filled_width).filter(|&width| width > 1 && rows.len() > 1)?;
        let is_numeric = |column| rows[1..].iter().all(|row| is_number(&row[column]) || is_missing(&row[column]));
        rows.iter().all(|row| filled_width(row) == width).then(|| (0..width).map(is_numeric).collect::<Vec<_>>())
    };
    if let Some(wide) = FULL_WIDTH.into_iter().find(|&wide| numeric_columns(wide).is_some_and(|is| is.contains(&true)))
    {
        return Ok(Some(wide));
    }
    refuse_spaced_numbers(text)?;
    Ok(numeric_columns(' ').is_some_and(|is| !is.contains(&false)).then_some(' '))
}

/// Under `x y`, `10 234` is two numbers, and under `Total sales` it is one.
fn refuse_spaced_numbers(text: &str) -> Result<()> {
    let lines = Dialect::new(NONE, Quoting::None).split(text).0;
    let spaced: Vec<_> = lines.iter().filter(|line| line[0].contains(' ')).collect();
    let may_be_columns = lines.first().is_some_and(|first| first[0].contains(' ')) && 2 * spaced.len() > lines.len();
    if let Some(line) = spaced.iter().find(|line| may_be_columns && is_number(&line[0])) {
        bail!(
            Io,
            "has {:?} in row {}, which may be one number or several; give separator=\" \" for several, or \
             separator=\";\" for one",
            &line[0],
            line_of(line)
        );
    }
    Ok(())
}
