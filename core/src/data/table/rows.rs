//! Tables in scripts.

use std::sync::Arc;

use super::{CsvOptions, Quoting, Table, csv_with};
use crate::base::{DType, Result, bail};
use crate::signature::{OneOrMany, family};
use crate::value::{Object, ObjectType, Value};

impl ObjectType for Table {
    fn type_name(&self) -> &'static str {
        "Table"
    }

    fn repr(&self, _: &Object, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Table({} rows, columns={:?})", self.len(), self.columns())
    }
}

fn character(name: &str, text: Option<String>) -> Result<Option<char>> {
    let Some(text) = text else { return Ok(None) };
    let Ok(character) = text.parse() else { bail!(Argument, "`{name}` is one character, not {text:?}") };
    Ok(Some(character))
}

/// By name, or by the number that Python's `csv` has for it.
fn quoting_of(given: &Value) -> Result<Option<Quoting>> {
    match given {
        Value::None => Ok(None),
        Value::Int(0 | 1) => Ok(Some(Quoting::Minimal)),
        Value::Int(3) => Ok(Some(Quoting::None)),
        Value::Str(name) if name == "minimal" => Ok(Some(Quoting::Minimal)),
        Value::Str(name) if name == "none" => Ok(Some(Quoting::None)),
        _ => {
            bail!(Argument, "`quoting` is \"minimal\" or \"none\", or csv.QUOTE_MINIMAL or csv.QUOTE_NONE, not {given}")
        }
    }
}

family! {
    /// Reads a CSV file. Its encoding, separator, decimal mark and header are told from its content, unless given.
    /// With `quoting="none"`, a quote is a character like any other.
    /// >>> write_text("plants.csv", "height;kind\n1,5;fern\n20;birch"); datasets.csv("plants.csv")
    [datasets] fn csv(
        path: String; separator: Option<String> = None, decimal: Option<String> = None,
        encoding: Option<String> = None, header: Option<bool> = None, quoting: Value = None,
    ) => {
        let (separator, decimal) = (character("separator", separator)?, character("decimal", decimal)?);
        let quoting = quoting_of(&quoting)?;
        Object::new(csv_with(path, &CsvOptions { separator, decimal, encoding, header, quoting })?)
    };
    /// The columns' names.
    /// >>> write_text("t.csv", "a,b\n1,2"); datasets.csv("t.csv").columns
    [Table] get columns(table: Arc<Table>) => table.columns().to_vec();
    /// The number of rows.
    /// >>> write_text("t.csv", "a,b\n1,2"); len(datasets.csv("t.csv"))
    [Table] fn __len__(table: Arc<Table>) => table.len();
    /// Columns of numbers, as shape [rows, columns]; by default all of them. An empty cell is NaN, with a warning.
    /// >>> write_text("t.csv", "a,b\n1,2"); datasets.csv("t.csv").tensor(["b", "a"])
    [Table] fn tensor(table: Arc<Table>, columns: Option<OneOrMany<String>> = None; dtype: DType = DType::Float32)
        => table.tensor(columns.as_ref().map_or(table.columns(), |names| &names.0), dtype);
    /// A column of classes as (ids, names), with the names in order.
    /// >>> write_text("t.csv", "kind\nfern\nbirch"); datasets.csv("t.csv").labels("kind")
    [Table] fn labels(table: Arc<Table>, column: String) => table.labels(&column);
    /// A column's cells as text.
    /// >>> write_text("t.csv", "kind\nfern\nbirch"); datasets.csv("t.csv").column("kind")
    [Table] fn column(table: Arc<Table>, column: String) => table.column(&column);
}
