//! Reading a file's bytes.

use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};

use mindtorch::internal::{OpenFile, bail, ensure};
use mindtorch::{Object, ObjectType, Result, Value};

use crate::python::MAX_LENGTH;
use crate::stdlib::os::failure;

/// Bytes that reach the script as a blob.
pub(crate) struct Binary(pub Vec<u8>);

impl ObjectType for Binary {
    fn type_name(&self) -> &'static str {
        "blob"
    }
}

impl From<Binary> for Value {
    fn from(bytes: Binary) -> Self {
        Object::new(bytes).into()
    }
}

pub(super) struct ByteReader {
    path: String,
    source: BufReader<Box<dyn OpenFile>>,
}

impl ByteReader {
    pub fn new(path: &str, file: Box<dyn OpenFile>) -> Self {
        Self { path: path.into(), source: BufReader::new(file) }
    }

    fn within_limit(&self, outcome: std::io::Result<usize>, bytes: Vec<u8>) -> Result<Binary> {
        let path = &self.path;
        let count = outcome.map_err(|cause| failure("read", path, cause))?;
        ensure!(
            count <= MAX_LENGTH,
            Io,
            "{path:?} has more than {MAX_LENGTH} bytes; read it in pieces with `read(size)`"
        );
        Ok(Binary(bytes))
    }

    /// So many bytes, or all.
    pub fn read(&mut self, count: Option<usize>) -> Result<Binary> {
        let (most, mut bytes) = (count.unwrap_or(usize::MAX).min(MAX_LENGTH + 1), Vec::new());
        let outcome = self.source.by_ref().take(most as u64).read_to_end(&mut bytes);
        self.within_limit(outcome, bytes)
    }

    /// The next line with its end, or nothing at the end of the file.
    pub fn line(&mut self) -> Result<Binary> {
        let mut bytes = Vec::new();
        let outcome = self.source.by_ref().take(MAX_LENGTH as u64 + 1).read_until(b'\n', &mut bytes);
        self.within_limit(outcome, bytes)
    }

    /// Gives the new position. `whence` is Python's.
    pub fn seek(&mut self, offset: i64, whence: i64) -> Result<usize> {
        let target = match (whence, u64::try_from(offset)) {
            (0, Ok(offset)) => SeekFrom::Start(offset),
            (0, Err(_)) => bail!(Argument, "{offset} is before the start of the file"),
            (1, _) => SeekFrom::Current(offset),
            (2, _) => SeekFrom::End(offset),
            _ => bail!(Argument, "`whence` is 0 for the start, 1 for the present position or 2 for the end"),
        };
        Ok(self.source.seek(target).map_err(|cause| failure("read", &self.path, cause))? as usize)
    }
}
