//! An open file that can be read at any position.

use std::cell::RefCell;
use std::io::{self, Read, SeekFrom};

use super::{OpenFile, read_failed};
use crate::base::{Result, ensure, error};

pub(crate) struct Source {
    file: RefCell<Box<dyn OpenFile>>,
    size: u64,
}

/// Reads a [`Source`] onwards from a position.
pub(crate) struct Cursor<'a> {
    source: &'a Source,
    position: u64,
}

impl Source {
    pub(crate) fn new(mut file: Box<dyn OpenFile>) -> io::Result<Self> {
        Ok(Self { size: file.seek(SeekFrom::End(0))?, file: RefCell::new(file) })
    }

    pub(crate) fn size(&self) -> u64 {
        self.size
    }

    pub(crate) fn at(&self, position: u64) -> Cursor<'_> {
        Cursor { source: self, position }
    }

    pub(crate) fn read_at(&self, buffer: &mut [u8], position: u64) -> io::Result<usize> {
        let left = self.size.saturating_sub(position).min(buffer.len() as u64) as usize;
        if left == 0 {
            return Ok(0);
        }
        let mut file = self.file.borrow_mut();
        file.seek(SeekFrom::Start(position))?;
        file.read(&mut buffer[..left])
    }

    /// Enough of the start to tell the format by.
    pub(crate) fn head(&self) -> Result<Vec<u8>> {
        read_at_most(&mut self.at(0), 512)
    }

    /// Everything, unless that is more than `limit` bytes.
    pub(crate) fn whole(&self, limit: u64) -> Result<Vec<u8>> {
        ensure!(self.size <= limit, Io, "has {} bytes, and the limit for its kind is {limit}", self.size);
        let mut bytes = Vec::new();
        let reserved = usize::try_from(self.size).is_ok_and(|size| bytes.try_reserve_exact(size).is_ok());
        if !reserved {
            return Err(error!(OutOfMemory, "its {} bytes do not fit in memory", self.size));
        }
        self.at(0).read_to_end(&mut bytes).map_err(read_failed)?;
        Ok(bytes)
    }
}

/// Grows with what is really there, so a header that lies about a size allocates nothing.
pub(crate) fn read_at_most(reader: &mut dyn Read, count: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(count).read_to_end(&mut bytes).map_err(read_failed)?;
    Ok(bytes)
}

impl Read for Cursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read_at(buffer, self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}
