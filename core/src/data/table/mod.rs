//! Tables from CSV files, as spreadsheets and people save them.

mod header;
mod layout;
mod numbers;
mod options;
pub(super) mod rows;
mod separator;
mod split;

use std::path::{Path, PathBuf};

use crate::base::{DType, Error, Result, bail, ensure, error, named, warn};
use crate::io::files::{self, refuse_impostor};
use crate::io::text::{decode, with_plain_breaks};
use crate::tensor::Tensor;
use csv::StringRecord;
use numbers::{Mark, is_missing};
pub use options::CsvOptions;
pub use split::Quoting;
use split::line_of;
use unicode_normalization::UnicodeNormalization;

/// Named columns of text, which become tensors on request.
#[derive(Debug)]
pub struct Table {
    path: PathBuf,
    columns: Vec<String>,
    rows: Vec<StringRecord>,
    decimal: Option<Mark>,
    is_comma_separated: bool,
}

/// Reads a CSV file, telling its encoding, separator, header and decimal mark from its content.
///
/// What is ambiguous is an error that gives the row, the column and the option that settles it.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("plants.csv");
/// # std::fs::write(&path, "height;kind\n1,5;fern\n20;birch\n").unwrap();
/// let table = mindtorch::datasets::csv(&path)?;
/// assert_eq!(table.tensor(&["height"], mindtorch::DType::Float32)?.to_vec::<f32>()?, [1.5, 20.0]);
/// assert_eq!(table.labels("kind")?.1, ["birch", "fern"]);
/// # Ok::<(), mindtorch::Error>(())
/// ```
pub fn csv(path: impl AsRef<Path>) -> Result<Table> {
    csv_with(path, &CsvOptions::default())
}

/// As [`csv()`], with some things given.
pub fn csv_with(path: impl AsRef<Path>, options: &CsvOptions) -> Result<Table> {
    let path = path.as_ref();
    named("csv", || {
        let decimal = options.decimal.map(Mark::named).transpose()?;
        files::read(path, |source| {
            refuse_impostor(&source.head()?)?;
            let text = with_plain_breaks(decode(path, &source.whole(u64::MAX)?, options.encoding.as_deref())?);
            // An accent may be stored with its letter or after it.
            let found = layout::read(&if text.is_ascii() { text } else { text.nfc().collect() }, options)?;
            found.doubts.iter().for_each(|doubt| warn(&format!("{path:?}: {doubt}")));
            let is_comma_separated = found.separator == ',';
            Ok(Table { path: path.into(), columns: found.columns, rows: found.rows, decimal, is_comma_separated })
        })
    })
}

/// A name without its case, its width and the marks between its words.
fn folded(name: &str) -> String {
    let plain = name.nfkc().collect::<String>().to_lowercase();
    plain.trim_end_matches('.').chars().filter(|&mark| !mark.is_whitespace() && !matches!(mark, '_' | '-')).collect()
}

impl Table {
    /// The columns' names as the file has them. They are found whatever their case.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// The number of rows below the header.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there is only a header.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// One column's cells as text.
    pub fn column(&self, name: &str) -> Result<Vec<String>> {
        Ok(self.cells(self.position(name)?).map(String::from).collect())
    }

    /// Columns of numbers, as shape `[rows, columns]`. An empty cell is NaN, with a warning.
    pub fn tensor(&self, names: &[impl AsRef<str>], dtype: DType) -> Result<Tensor> {
        let column = |name: &str| {
            let column = self.position(name)?;
            if dtype.is_floating_point() { self.reals(column) } else { self.integers(column, dtype) }?.to_dtype(dtype)
        };
        ensure!(!names.is_empty(), Argument, "name at least one column");
        crate::stack(&names.iter().map(|name| column(name.as_ref())).collect::<Result<Vec<_>>>()?, 1)
    }

    /// Each row's class as int64, and the classes' names: in numerical order if all are numbers, else alphabetical.
    pub fn labels(&self, name: &str) -> Result<(Tensor, Vec<String>)> {
        let column = self.position(name)?;
        if let Some(row) = self.cells(column).position(str::is_empty) {
            return Err(self.at(row, column, "is empty, so the row has no class"));
        }
        let mut names: Vec<&str> = self.cells(column).collect();
        names.sort_unstable();
        names.dedup();
        let value = |name: &str| Mark::Point.real(name).or_else(|| Mark::Comma.real(name));
        let numerical = names.iter().all(|name| value(name).is_some());
        let order = |a: &&str, b: &&str| match (value(a), value(b)) {
            (Some(first), Some(second)) if numerical => first.total_cmp(&second),
            _ => folded(a).cmp(&folded(b)),
        };
        let mut alike = names.clone();
        alike.sort_by(order);
        if let Some(pair) = alike.windows(2).find(|pair| order(&pair[0], &pair[1]).is_eq()) {
            warn(&format!("{:?}: column {name:?} has both {:?} and {:?} as classes", self.path, pair[0], pair[1]));
        }
        let names = if numerical { alike } else { names };
        let classes: std::collections::HashMap<&str, i64> = names.iter().copied().zip(0..).collect();
        let ids: Vec<i64> = self.cells(column).map(|cell| classes[cell]).collect();
        Ok((Tensor::from_slice(&ids, ids.len())?, names.into_iter().map(String::from).collect()))
    }

    fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        self.rows.iter().map(move |row| row.get(column).unwrap_or_default())
    }

    fn position(&self, name: &str) -> Result<usize> {
        let matching = |is_it: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..self.columns.len()).filter(|&column| is_it(&self.columns[column])).collect()
        };
        let exact = matching(&|column| column == name);
        match (if exact.is_empty() { matching(&|column| folded(column) == folded(name)) } else { exact })[..] {
            [column] => Ok(column),
            [] => bail!(Index, "{:?} has no column {name:?}; its columns are {:?}", self.path, self.columns),
            [first, second, ..] => {
                bail!(
                    Io,
                    "{:?}: columns {} and {} could both be {name:?}; rename one",
                    self.path,
                    first + 1,
                    second + 1
                )
            }
        }
    }

    fn at(&self, row: usize, column: usize, problem: &str) -> Error {
        let (line, cell) = (line_of(&self.rows[row]), self.rows[row].get(column).unwrap_or_default());
        error!(Io, "{:?}, row {line}, column {:?}: {cell:?} {problem}", self.path, self.columns[column])
    }

    /// The first row of a column that can only be read with each mark.
    fn evidence(&self, column: usize) -> [Option<usize>; 2] {
        Mark::BOTH.map(|mark| self.cells(column).position(|cell| mark.is_required_by(cell)))
    }

    /// The decimal mark that a column's cells require, or else that the file's other columns do.
    fn mark_of(&self, column: usize) -> Result<Mark> {
        const REMEDY: &str = "give decimal=\".\" or decimal=\",\"";
        let is_pair = |cell: &str| cell.contains('，') && cell.bytes().any(|byte| byte.is_ascii_digit());
        let pair = self.cells(column).position(|cell| is_pair(cell) && numbers::is_number(cell));
        if let (None, Some(row)) = (self.decimal, pair) {
            return Err(self.at(row, column, &format!("may be two numbers; give separator=\"，\", or else {REMEDY}")));
        }
        match (self.decimal, self.evidence(column)) {
            (Some(given), _) => return Ok(given),
            (_, [Some(point), Some(comma)]) => {
                let problem = format!("has a decimal comma, but row {} has a point", line_of(&self.rows[point]));
                return Err(self.at(comma, column, &problem));
            }
            (_, [Some(_), None]) => return Ok(Mark::Point),
            (_, [None, Some(_)]) => return Ok(Mark::Comma),
            (_, [None, None]) => {}
        }
        let differs = |cell: &str| numbers::has_mark(cell) && Mark::Point.real(cell) != Mark::Comma.real(cell);
        let Some(row) = self.cells(column).position(differs) else { return Ok(Mark::Point) };
        // Dates and free text say nothing about numbers.
        let is_numeric = |&other: &usize| self.cells(other).all(|cell| is_missing(cell) || numbers::is_number(cell));
        let others: Vec<_> = (0..self.columns.len()).filter(is_numeric).map(|other| self.evidence(other)).collect();
        match [0, 1].map(|mark| others.iter().any(|evidence| evidence[mark].is_some())) {
            [true, false] => Ok(Mark::Point),
            [false, true] => Ok(Mark::Comma),
            [false, false] if self.is_comma_separated && !self.cells(column).any(|cell| cell.contains(',')) => {
                Ok(Mark::Point)
            }
            _ => Err(self.at(row, column, &format!("may have a decimal mark or a thousands mark; {REMEDY}"))),
        }
    }

    fn reals(&self, column: usize) -> Result<Tensor> {
        let mark = self.mark_of(column)?;
        let problem = match self.columns.len() {
            1 => "is not a number; labels() reads a column of classes, and if this is several cells give the separator",
            _ => "is not a number; labels() reads a column of classes",
        };
        let number = |(row, cell): (usize, &str)| match mark.real(cell) {
            _ if is_missing(cell) => Ok(f64::NAN),
            number => number.ok_or_else(|| self.at(row, column, problem)),
        };
        let numbers = self.cells(column).enumerate().map(number).collect::<Result<Vec<_>>>()?;
        if let Some(first) = self.cells(column).position(is_missing) {
            let count = self.cells(column).filter(|cell| is_missing(cell)).count();
            warn(&self.at(first, column, &format!("is read as NaN; the column has {count} such cell(s)")).to_string());
        }
        Tensor::from_slice(&numbers, numbers.len())
    }

    fn integers(&self, column: usize, dtype: DType) -> Result<Tensor> {
        let mark = self.mark_of(column)?;
        let range = match dtype {
            DType::Bool => 0..=1,
            DType::UInt8 => 0..=u8::MAX.into(),
            DType::Int8 => i8::MIN.into()..=i8::MAX.into(),
            DType::Int16 => i16::MIN.into()..=i16::MAX.into(),
            DType::Int32 => i32::MIN.into()..=i32::MAX.into(),
            _ => i64::MIN..=i64::MAX,
        };
        let number = |(row, cell): (usize, &str)| {
            let fitting = mark.integer(cell).filter(|number| range.contains(number));
            fitting.ok_or_else(|| self.at(row, column, &format!("is not a value of {dtype}")))
        };
        let numbers = self.cells(column).enumerate().map(number).collect::<Result<Vec<_>>>()?;
        Tensor::from_slice(&numbers, numbers.len())
    }
}
