//! Tells which row names a table's columns, and refuses to lose a row of data as one.

use std::collections::HashSet;

use csv::StringRecord;

use super::numbers::{is_missing, is_number};
use super::split::{SAMPLE, commonest, filled_width, line_of};
use crate::base::{Result, ensure};

/// The first row that is as wide as the table and, unlike a title, is mostly filled.
pub(super) fn position(rows: &[StringRecord], doubts: &mut Vec<String>) -> Result<usize> {
    let width = commonest(rows.iter().take(SAMPLE).map(filled_width)).0;
    let is_full = |row: &StringRecord| 2 * row.iter().filter(|cell| !cell.is_empty()).count() >= width;
    let at = rows.iter().position(|row| filled_width(row) >= width && is_full(row)).unwrap_or(0);
    let (first, below) = (&rows[at], &rows[at + 1..rows.len().min(at + 1 + SAMPLE)]);
    let line = line_of(first);
    let names = || first.iter().filter(|cell| !cell.is_empty());
    // Whole numbers, such as years, can name columns beside words.
    let is_data =
        names().all(is_number) || names().any(|cell| is_number(cell) && (at > 0 || cell.contains(['.', ','])));
    ensure!(
        !is_data,
        Io,
        "has numbers in row {line}, where the names of {width} column(s) should be; give header=False if it has no \
         header, header=True if its first row is one, or the separator"
    );
    let columns: Vec<_> = (0..first.len()).map(|index| Column::at(index, first, below)).collect();
    if !columns.iter().any(Column::is_named_numbers) {
        let numbered: Vec<_> = (0..first.len()).filter(|&index| columns[index].is_all_numbers()).collect();
        // pandas leaves its index, in the first column, without a name.
        let has_a_gap = columns.iter().skip(1).any(|column| column.has_no_name() && column.is_mostly(is_number));
        ensure!(
            !has_a_gap
                && !columns.iter().any(Column::is_one_kind_of_text)
                && (numbered.is_empty() || is_series(&numbered, first, below)),
            Io,
            "has no names in row {line}, which looks like the rows below it; give header=False if it has no header, or \
             header=True if its first row is one"
        );
        if !numbered.is_empty() {
            doubts.push(format!("row {line} is read as the header although it has numbers; if not, give header=False"));
        }
    }
    if at > 0 {
        doubts.push(format!("row {line} is read as the header, and what is above it as a title"));
    }
    Ok(at)
}

struct Column<'a> {
    name: &'a str,
    /// Without the gaps.
    cells: Vec<&'a str>,
}

impl<'a> Column<'a> {
    fn at(index: usize, first: &'a StringRecord, below: &'a [StringRecord]) -> Self {
        let cells = below.iter().filter_map(|row| row.get(index)).filter(|cell| !is_missing(cell));
        Self { name: &first[index], cells: cells.collect() }
    }

    fn is_mostly(&self, test: impl Fn(&str) -> bool) -> bool {
        2 * self.cells.iter().filter(|cell| test(cell)).count() > self.cells.len()
    }

    fn has_no_name(&self) -> bool {
        is_missing(self.name) || ["?", "-"].contains(&self.name)
    }

    /// A word above numbers, which only a header has.
    fn is_named_numbers(&self) -> bool {
        !self.has_no_name() && !is_number(self.name) && self.is_mostly(is_number)
    }

    fn is_all_numbers(&self) -> bool {
        is_number(self.name) && self.is_mostly(is_number)
    }

    /// Whether the name is one of a few classes, or differs from the cells only in its digits, as dates and files do.
    fn is_one_kind_of_text(&self) -> bool {
        if is_missing(self.name) || is_number(self.name) {
            return false;
        }
        let classes: HashSet<&str> = self.cells.iter().copied().collect();
        let is_class = classes.contains(self.name) && 2 * classes.len() <= self.cells.len() + 2;
        let is_digit = |character: char| character.is_ascii_digit();
        let words = |cell: &'a str| cell.split(is_digit).filter(|word| !word.is_empty());
        let alike = self.cells.iter().filter(|cell| words(cell).eq(words(self.name))).count();
        is_class || (self.name.contains(is_digit) && 2 * alike > self.cells.len())
    }
}

/// Whether the first row has years or a count in these columns, and most of the others do not.
fn is_series(columns: &[usize], first: &StringRecord, below: &[StringRecord]) -> bool {
    let numbers =
        |row: &StringRecord| columns.iter().map(|&index| row.get(index)?.parse().ok()).collect::<Option<Vec<u32>>>();
    let are_years = |numbers: &[u32]| numbers.iter().all(|year| (1900..=2100).contains(year));
    let rise = |numbers: &[u32]| numbers.len() > 1 && numbers.is_sorted_by(|a, b| a < b);
    let sets_apart = |test: &dyn Fn(&[u32]) -> bool| {
        let holds = |row: &StringRecord| numbers(row).is_some_and(|numbers| test(&numbers));
        holds(first) && 2 * below.iter().filter(|row| holds(row)).count() < below.len()
    };
    // Any two numbers rise half of the time.
    let is_count = columns.len() > 2 || numbers(first).is_some_and(|numbers| matches!(numbers[..], [0, 1] | [1, 2]));
    sets_apart(&are_years) || (is_count && sets_apart(&rise))
}
