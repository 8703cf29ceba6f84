//! Python's `csv`.

use std::sync::Arc;

use csv_core::{QuoteStyle, ReadFieldResult, ReaderBuilder, Terminator, WriterBuilder};
use mindtorch::internal::{FromValue, bail, ensure, error, family};
use mindtorch::{Dict, Key, Object, ObjectType, Result, Value};

use super::file::File;
use super::iterables::{Items, Stepper};

const QUOTE_MINIMAL: i32 = 0;
const QUOTE_ALL: i32 = 1;
const QUOTE_NONE: i32 = 3;

struct Dialect {
    delimiter: u8,
    quote: u8,
    quoting: QuoteStyle,
}

impl Dialect {
    fn new(delimiter: &str, quote: &str, quoting: i64) -> Result<Self> {
        let (&[delimiter], &[quote]) = (delimiter.as_bytes(), quote.as_bytes()) else {
            bail!(Argument, "`delimiter` and `quotechar` are one ASCII character each");
        };
        let quoting = match quoting.try_into() {
            Ok(QUOTE_MINIMAL) => QuoteStyle::Necessary,
            Ok(QUOTE_ALL) => QuoteStyle::Always,
            Ok(QUOTE_NONE) => QuoteStyle::Never,
            _ => bail!(Argument, "`quoting` is csv.QUOTE_MINIMAL, csv.QUOTE_ALL or csv.QUOTE_NONE"),
        };
        Ok(Self { delimiter, quote, quoting })
    }

    fn has_quotes(&self) -> bool {
        !matches!(self.quoting, QuoteStyle::Never)
    }
}

struct Writer {
    file: Arc<File>,
    dialect: Dialect,
    terminator: String,
}

impl ObjectType for Writer {
    fn type_name(&self) -> &'static str {
        "CsvWriter"
    }
}

impl Writer {
    fn write(&self, fields: Vec<Value>) -> Result<usize> {
        let Dialect { delimiter, quote, quoting } = self.dialect;
        let mut writer = WriterBuilder::new()
            .delimiter(delimiter)
            .quote(quote)
            .quote_style(quoting)
            .terminator(Terminator::CRLF)
            .build();
        let mut line = Vec::new();
        // A field at most doubles, and gains its quotes.
        let mut add = |length: usize, write: &mut dyn FnMut(&mut [u8]) -> usize| {
            let mut room = vec![0; 2 * length + 4];
            let count = write(&mut room);
            line.extend(&room[..count]);
        };
        for (position, field) in fields.into_iter().enumerate() {
            let text = match field {
                Value::None => String::new(),
                Value::Str(text) => text,
                other => other.to_string(),
            };
            let is_safe = self.dialect.has_quotes() || !text.bytes().any(|byte| writer.is_special_byte(byte));
            ensure!(is_safe, Argument, "{text:?} needs quotes, which csv.QUOTE_NONE forbids");
            if position > 0 {
                add(0, &mut |room| writer.delimiter(room).1);
            }
            add(text.len(), &mut |room| writer.field(text.as_bytes(), room).2);
        }
        add(0, &mut |room| writer.finish(room).1);
        self.file.write(&format!("{}{}", String::from_utf8_lossy(&line), self.terminator))
    }
}

struct DictWriter {
    writer: Writer,
    names: Vec<Value>,
    filler: Value,
    refuses_extras: bool,
}

impl ObjectType for DictWriter {
    fn type_name(&self) -> &'static str {
        "DictWriter"
    }
}

impl DictWriter {
    fn write(&self, row: &Dict) -> Result<usize> {
        let keys = self.names.iter().cloned().map(Key::try_from).collect::<Result<Vec<_>>>()?;
        if let Some((extra, _)) = row.items().into_iter().find(|(key, _)| self.refuses_extras && !keys.contains(key)) {
            bail!(Argument, "the row has {}, which is not in `fieldnames`", extra.value());
        }
        self.writer.write(keys.into_iter().map(|key| row.get(key).unwrap_or_else(|| self.filler.clone())).collect())
    }
}

/// The rows of a file, or of a list of lines.
struct Rows {
    lines: Box<dyn FnMut() -> Result<Option<String>> + Send>,
    parser: csv_core::Reader,
}

impl Rows {
    fn new(source: &Value, dialect: &Dialect) -> Result<Self> {
        let parser = ReaderBuilder::new()
            .delimiter(dialect.delimiter)
            .quote(dialect.quote)
            .quoting(dialect.has_quotes())
            .build();
        if let Some(file) = Arc::<File>::from_value(source)? {
            return Ok(Self { lines: Box::new(move || file.next_line()), parser });
        }
        let wrong = || error!(Argument, "it reads an open file or a list of lines, not this {}", source.type_name());
        let mut lines = Vec::<String>::from_value(source)?.ok_or_else(wrong)?.into_iter();
        Ok(Self { lines: Box::new(move || Ok(lines.next())), parser })
    }

    fn next(&mut self) -> Result<Option<Vec<Value>>> {
        let Some(mut line) = (self.lines)()? else { return Ok(None) };
        let (mut fields, mut field) = (Vec::new(), Vec::new());
        if line.trim_matches(['\r', '\n']).is_empty() {
            return Ok(Some(fields));
        }
        let mut room = [0; 1024];
        loop {
            if !line.ends_with(['\r', '\n']) {
                line.push('\n');
            }
            let mut rest = line.as_bytes();
            while !rest.is_empty() {
                let (result, read, written) = self.parser.read_field(rest, &mut room);
                rest = &rest[read..];
                field.extend(&room[..written]);
                if let ReadFieldResult::Field { record_end } = result {
                    fields.push(String::from_utf8_lossy(&std::mem::take(&mut field)).into_owned().into());
                    if record_end {
                        return Ok(Some(fields));
                    }
                }
            }
            let start = || String::from_utf8_lossy(&field).chars().take(40).collect::<String>();
            line = (self.lines)()?.ok_or_else(|| error!(Io, "the quote before {:?} is never closed", start()))?;
        }
    }
}

struct DictReader {
    names: Option<Vec<Value>>,
    rows: Stepper,
}

impl ObjectType for DictReader {
    fn type_name(&self) -> &'static str {
        "DictReader"
    }
}

impl DictReader {
    fn new(mut rows: Rows, names: Option<Vec<Value>>, rest_key: Key, filler: Value) -> Result<Self> {
        let names = if names.is_some() { names } else { rows.next()? };
        let keys = names.iter().flatten().cloned().map(Key::try_from).collect::<Result<Vec<_>>>()?;
        let rows = Stepper::new(move || {
            let row = std::iter::from_fn(|| rows.next().transpose()).find(|row| !row.as_ref().is_ok_and(Vec::is_empty));
            let Some(mut fields) = row.transpose()?.map(Vec::into_iter) else { return Ok(None) };
            let row: Dict =
                keys.iter().map(|key| (key.clone(), fields.next().unwrap_or_else(|| filler.clone()))).collect();
            if fields.len() > 0 {
                row.insert(rest_key.clone(), fields.collect::<Vec<_>>());
            }
            Ok(Some(row.into()))
        });
        Ok(Self { names, rows })
    }
}

family! {
    /// Writes rows to an open file.
    /// >>> csv.writer(open("log.csv", "w", newline="")).writerow([1, 0.25, "a, b"])
    [csv] fn writer(
        csvfile: Arc<File>;
        delimiter: String = ",", quotechar: String = "\"", quoting: i64 = QUOTE_MINIMAL, lineterminator: String = "\r\n"
    ) => Object::new(Writer { file: csvfile, dialect: Dialect::new(&delimiter, &quotechar, quoting)?, terminator: lineterminator });
    /// Writes dicts to an open file, with a column for each of `fieldnames`.
    /// >>> csv.DictWriter(open("log.csv", "w", newline=""), ["step", "loss"]).writeheader()
    [csv] fn DictWriter(
        f: Arc<File>, fieldnames: Items, restval: Value = "", extrasaction: String = "raise";
        delimiter: String = ",", quotechar: String = "\"", quoting: i64 = QUOTE_MINIMAL, lineterminator: String = "\r\n"
    ) => {
        ensure!(matches!(&*extrasaction, "raise" | "ignore"), Argument, "`extrasaction` is \"raise\" or \"ignore\"");
        let writer = Writer { file: f, dialect: Dialect::new(&delimiter, &quotechar, quoting)?, terminator: lineterminator };
        Object::new(DictWriter { writer, names: fieldnames.0, filler: restval, refuses_extras: extrasaction == "raise" })
    };
    /// Gives each row of an open file, or of a list of lines, as a list of strings.
    /// >>> list(csv.reader(["a,b", "1,2"]))
    [csv] fn reader(csvfile: Value; delimiter: String = ",", quotechar: String = "\"", quoting: i64 = QUOTE_MINIMAL) => {
        let mut rows = Rows::new(&csvfile, &Dialect::new(&delimiter, &quotechar, quoting)?)?;
        Stepper::new(move || Ok(rows.next()?.map(Value::from)))
    };
    /// Gives each row as a dict. The keys are `fieldnames`, or else the first row.
    /// >>> list(csv.DictReader(["a,b", "1,2"]))
    [csv] fn DictReader(
        f: Value, fieldnames: Option<Items> = None, restkey: Value = None, restval: Value = None;
        delimiter: String = ",", quotechar: String = "\"", quoting: i64 = QUOTE_MINIMAL
    ) => {
        let rows = Rows::new(&f, &Dialect::new(&delimiter, &quotechar, quoting)?)?;
        DictReader::new(rows, fieldnames.map(|names| names.0), restkey.try_into()?, restval).map(Object::new)
    };
    /// Quotes only the fields that need it.
    /// >>> csv.QUOTE_MINIMAL
    [csv] get QUOTE_MINIMAL() => QUOTE_MINIMAL;
    /// Quotes every field.
    /// >>> csv.QUOTE_ALL
    [csv] get QUOTE_ALL() => QUOTE_ALL;
    /// Takes a quote for an ordinary character.
    /// >>> csv.QUOTE_NONE
    [csv] get QUOTE_NONE() => QUOTE_NONE;

    /// Writes one row.
    /// >>> csv.writer(open("log.csv", "w")).writerow([1, 0.25])
    [CsvWriter] fn writerow(writer: Arc<Writer>, row: Items) => writer.write(row.0);
    /// Writes each row.
    /// >>> csv.writer(open("log.csv", "w")).writerows([[1, 0.5], [2, 0.25]])
    [CsvWriter] fn writerows(writer: Arc<Writer>, rows: Vec<Items>) => rows.into_iter().try_for_each(|row| writer.write(row.0).map(drop));
    /// Writes the names of the columns.
    /// >>> csv.DictWriter(open("log.csv", "w"), ["loss"]).writeheader()
    [DictWriter] fn writeheader(writer: Arc<DictWriter>) => writer.writer.write(writer.names.clone());
    /// Writes one dict.
    /// >>> csv.DictWriter(open("log.csv", "w"), ["loss"]).writerow(dict(loss=0.5))
    [DictWriter] fn writerow(writer: Arc<DictWriter>, rowdict: Dict) => writer.write(&rowdict);
    /// Writes each dict.
    /// >>> csv.DictWriter(open("log.csv", "w"), ["loss"]).writerows([dict(loss=0.5)])
    [DictWriter] fn writerows(writer: Arc<DictWriter>, rowdicts: Vec<Dict>) => rowdicts.iter().try_for_each(|row| writer.write(row).map(drop));
    /// The names of the columns.
    /// >>> csv.DictReader(["a,b"]).fieldnames
    [DictReader] get fieldnames(reader: Arc<DictReader>) => reader.names.clone();
    /// The next row, or None at the end.
    /// >>> next(csv.DictReader(["a,b", "1,2"]))
    [DictReader] fn __next__(reader: Arc<DictReader>) => reader.rows.next();
}
