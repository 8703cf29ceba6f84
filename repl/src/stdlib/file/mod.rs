//! `open`, and the files that it gives.

mod binary;
mod codec;
mod reader;

use std::fmt;
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use mindtorch::internal::{FromValue, Rest, WriteMode, bail, ensure, error, family, file_system};
use mindtorch::{Object, ObjectType, Result, Value};
use parking_lot::Mutex;

pub(crate) use self::binary::Binary;
use self::binary::ByteReader;
use self::codec::{Codec, Errors, MARK};
use self::reader::{Newline, Reader};
use super::iterables::Items;
use super::os::{failure, require_parent};

pub(crate) struct File {
    pub name: String,
    mode: String,
    encoding: String,
    state: Mutex<State>,
}

enum State {
    Reading(Reader),
    ReadingBytes(ByteReader),
    /// Nothing waits in a buffer, so no way of ending the script loses a write.
    Writing {
        sink: Box<dyn Write + Send>,
        codec: Codec,
        errors: Errors,
        newline: Newline,
    },
    Closed,
}

impl ObjectType for File {
    fn type_name(&self) -> &'static str {
        "File"
    }

    fn repr(&self, _: &Object, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [name, mode, encoding] = [&self.name, &self.mode, &self.encoding].map(|text| Value::from(text.as_str()));
        write!(f, "<File name={name} mode={mode} encoding={encoding}>")
    }
}

fn write_mode(mode: &str) -> Result<Option<WriteMode>> {
    Ok(match mode.replacen('t', "", 1).as_str() {
        "r" => None,
        "w" => Some(WriteMode::Truncate),
        "a" => Some(WriteMode::Append),
        "x" => Some(WriteMode::CreateNew),
        _ if mode.contains('b') => {
            bail!(Argument, "the only binary mode is \"rb\"; give `torch.save` the path, and write text with \"w\"")
        }
        _ => bail!(Argument, "the mode is \"r\", \"w\", \"a\", \"x\" or \"rb\", not {mode:?}"),
    })
}

fn newline_named(name: Option<&str>) -> Result<Newline> {
    Ok(match name {
        None => Newline::Universal,
        Some("") => Newline::Untranslated,
        Some(other) => {
            let known = ["\n", "\r", "\r\n"].into_iter().find(|end| *end == other);
            Newline::Only(
                known.ok_or_else(|| error!(Argument, "`newline` is None, \"\" or a line break, not {other:?}"))?,
            )
        }
    })
}

impl File {
    fn open(name: String, mode: String, encoding: String, errors: Errors, newline: Newline) -> Result<Self> {
        let ((codec, is_marked), files, path) = (Codec::named(&encoding)?, file_system(), Path::new(&name));
        let failed = |cause| failure("open", &name, cause);
        if matches!(&*mode, "rb" | "br") {
            let reader = ByteReader::new(&name, files.open(path).map_err(failed)?);
            return Ok(Self { name, mode, encoding, state: Mutex::new(State::ReadingBytes(reader)) });
        }
        let Some(writing) = write_mode(&mode)? else {
            let reader = Reader::new(&name, files.open(path).map_err(failed)?, codec, errors, newline);
            return Ok(Self { name, mode, encoding, state: Mutex::new(State::Reading(reader)) });
        };
        require_parent("open", &name)?;
        let sink = files.writer(path, writing).map_err(failed)?;
        let needs_mark =
            is_marked && matches!(files.open(path).and_then(|mut file| file.seek(SeekFrom::End(0))), Ok(0));
        let file = Self { name, mode, encoding, state: Mutex::new(State::Writing { sink, codec, errors, newline }) };
        if needs_mark {
            file.write(&MARK.to_string())?;
        }
        Ok(file)
    }

    fn refusal<T>(&self, state: &State, verb: &str) -> Result<T> {
        let Self { name, mode, .. } = self;
        ensure!(!matches!(state, State::Closed), Io, "cannot {verb} {name:?}: it is closed");
        bail!(Io, "cannot {verb} {name:?}: it was opened with the mode {mode:?}")
    }

    fn reading<T>(&self, read: impl FnOnce(&mut Reader) -> Result<T>) -> Result<T> {
        match &mut *self.state.lock() {
            State::Reading(reader) => read(reader),
            other @ State::ReadingBytes(_) => self.refusal(other, "read text from"),
            other => self.refusal(other, "read"),
        }
    }

    /// Reads in the way that suits the mode.
    fn reading_either<A: Into<Value>, B: Into<Value>>(
        &self,
        text: impl FnOnce(&mut Reader) -> Result<A>,
        bytes: impl FnOnce(&mut ByteReader) -> Result<B>,
    ) -> Result<Value> {
        match &mut *self.state.lock() {
            State::Reading(reader) => text(reader).map(Into::into),
            State::ReadingBytes(reader) => bytes(reader).map(Into::into),
            other => self.refusal(other, "read"),
        }
    }

    /// The next line as text or bytes, or `None` at the end.
    fn next_item(&self) -> Result<Option<Value>> {
        let line = self.reading_either(
            |reader| Ok(Some(reader.line()?).filter(|line| !line.is_empty())),
            |reader| Ok(Some(reader.line()?).filter(|line| !line.0.is_empty())),
        )?;
        Ok(Some(line).filter(|line| !matches!(line, Value::None)))
    }

    pub fn read_all(&self) -> Result<String> {
        self.reading(|reader| reader.read(None))
    }

    pub fn next_line(&self) -> Result<Option<String>> {
        Ok(Some(self.reading(Reader::line)?).filter(|line| !line.is_empty()))
    }

    /// Gives the number of characters.
    pub fn write(&self, text: &str) -> Result<usize> {
        let state = &mut *self.state.lock();
        let State::Writing { sink, codec, errors, newline } = state else { return self.refusal(state, "write") };
        let bytes = match newline {
            Newline::Only(end) => codec.encode(&text.replace('\n', end), *errors),
            _ => codec.encode(text, *errors),
        };
        let Self { name, encoding, .. } = self;
        let bytes = bytes.map_err(|lacking| error!(Io, "cannot write {lacking:?} to {name:?} in {encoding}"))?;
        sink.write_all(&bytes).map_err(|cause| failure("write", name, cause))?;
        Ok(text.chars().count())
    }

    fn close(&self) {
        *self.state.lock() = State::Closed;
    }

    fn is_closed(&self) -> bool {
        matches!(*self.state.lock(), State::Closed)
    }
}

family! {
    /// Opens a text file to read ("r"), write ("w"), append to ("a") or create ("x"), or any file to read its
    /// bytes ("rb"). Writes are never buffered.
    /// >>> with open("log.txt", "a") as log { log.write("done\n"); }
    [builtins] fn open(
        file: String, mode: String = "r", buffering: i64 = -1, encoding: Option<String> = None,
        errors: Option<String> = None, newline: Option<String> = None
    ) => {
        let is_binary = mode.contains('b');
        ensure!(!is_binary || [&encoding, &errors, &newline].iter().all(|given| given.is_none()), Argument,
            "a binary mode takes no `encoding`, `errors` or `newline`");
        ensure!(is_binary || buffering != 0, Argument,
            "`buffering` cannot be 0 for text; leave it out, since writes are not buffered");
        let (errors, newline) = (Errors::named(errors.as_deref())?, newline_named(newline.as_deref())?);
        File::open(file, mode, encoding.unwrap_or_else(|| "utf-8".into()), errors, newline).map(Object::new)
    };

    /// The rest of the file, or at most `size` characters or bytes.
    /// >>> write_text("note.txt", "hello"); open("note.txt").read()
    [File] fn read(file: Arc<File>, size: Option<i64> = -1) => {
        let count = size.and_then(|size| size.try_into().ok());
        file.reading_either(|reader| reader.read(count), |reader| reader.read(count))
    };
    /// The next line with its line break, or "" at the end.
    /// >>> write_text("note.txt", "a\nb"); open("note.txt").readline()
    [File] fn readline(file: Arc<File>) => file.reading_either(Reader::line, ByteReader::line);
    /// The remaining lines.
    /// >>> write_text("note.txt", "a\nb"); open("note.txt").readlines()
    [File] fn readlines(file: Arc<File>) => std::iter::from_fn(|| file.next_item().transpose()).collect::<Result<Vec<_>>>();
    /// The next line, or None at the end.
    /// >>> write_text("note.txt", "a\nb"); for line in open("note.txt") { print(line); }
    [File] fn __next__(file: Arc<File>) => file.next_item();
    /// Goes to a byte of a file that is being read, and gives its position. In text the offset must be 0.
    /// >>> write_text("note.txt", "hello"); let f = open("note.txt"); f.read(); f.seek(0)
    [File] fn seek(file: Arc<File>, offset: i64, whence: i64 = 0) => {
        let rewind = |reader: &mut Reader| {
            ensure!((offset, whence) == (0, 0), Argument, "a text file can only go back to its start, with `seek(0)`");
            reader.rewind().map(|()| 0)
        };
        file.reading_either(rewind, |reader| reader.seek(offset, whence))
    };
    /// Writes text, and gives the number of its characters.
    /// >>> open("note.txt", "w").write("hello")
    [File] fn write(file: Arc<File>, text: String) => file.write(&text);
    /// Writes each text. It adds no line breaks.
    /// >>> open("note.txt", "w").writelines(["a\n", "b\n"])
    [File] fn writelines(file: Arc<File>, lines: Items) => {
        let lines = Vec::<String>::from_value(&lines.0.into())?;
        file.write(&lines.ok_or_else(|| error!(Argument, "each line must be a string"))?.concat()).map(drop)
    };
    /// Checks that the file is open. What has been written is in it already.
    /// >>> open("note.txt", "w").flush()
    [File] fn flush(file: Arc<File>) => if file.is_closed() { file.refusal(&State::Closed, "flush") } else { Ok(()) };
    /// Closes the file. That also happens at the end of `with`, and when nothing holds it any more.
    /// >>> open("note.txt", "w").close()
    [File] fn close(file: Arc<File>) => file.close();
    /// Gives the file itself to `with`.
    /// >>> with open("note.txt", "w") as f { f.write("hello"); }
    [File] fn __enter__(file: Arc<File>) => Object::from(file);
    /// Closes the file at the end of `with`.
    /// >>> with open("note.txt", "w") as f { f.write("hello"); }
    [File] fn __exit__(file: Arc<File>, _error: Rest = []) => file.close();
    /// Whether the file has been closed.
    /// >>> open("note.txt", "w").closed
    [File] get closed(file: Arc<File>) => file.is_closed();
    /// The path that it was opened with.
    /// >>> open("note.txt", "w").name
    [File] get name(file: Arc<File>) => file.name.clone();
    /// The mode that it was opened with.
    /// >>> open("note.txt", "w").mode
    [File] get mode(file: Arc<File>) => file.mode.clone();
}
