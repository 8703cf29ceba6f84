//! The file system that a host can replace.

use std::cell::RefCell;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::disk::Disk;

/// A file that is open for reading.
pub trait OpenFile: Read + Seek + Send {}

impl<T: Read + Seek + Send> OpenFile for T {}

/// What a path leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    /// Anything but a folder.
    File,
    /// A folder.
    Folder,
}

/// What opening a file for writing does to one that is there already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteMode {
    /// Empties it.
    Truncate,
    /// Writes after its end.
    Append,
    /// Fails.
    CreateNew,
}

/// Where files are read and written.
pub trait FileSystem {
    /// Opens a file at its start.
    fn open(&self, path: &Path) -> io::Result<Box<dyn OpenFile>>;

    /// Makes `path` hold all that `fill` writes, or else leaves it as it was.
    fn replace(&self, path: &Path, fill: &mut dyn FnMut(&mut dyn Write) -> io::Result<()>) -> io::Result<()>;

    /// Removes a file.
    fn remove(&self, path: &Path) -> io::Result<()>;

    /// `folder` joined with the name of each of its entries, in any order.
    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>>;

    /// `None` if nothing is there.
    fn kind_of(&self, path: &Path) -> Option<EntryKind>;

    /// Opens a file to be written piece by piece. Nothing is buffered, so a write that has returned is not lost.
    fn writer(&self, _path: &Path, _mode: WriteMode) -> io::Result<Box<dyn Write + Send>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Makes a folder, and those above it that are missing. One that exists is no error.
    fn create_folder(&self, _path: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Removes an empty folder.
    fn remove_folder(&self, _path: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Moves a file or a folder, in place of any file at `to`.
    fn rename(&self, _from: &Path, _to: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// When a file was last written, in seconds since 1970.
    fn modified(&self, _path: &Path) -> io::Result<f64> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Whether the path itself is a symbolic link.
    fn is_link(&self, _path: &Path) -> bool {
        false
    }

    /// Whether it is the one that every new thread starts with.
    fn is_disk(&self) -> bool {
        false
    }

    /// The folder from which relative paths start.
    fn current_folder(&self) -> io::Result<PathBuf> {
        Ok("/".into())
    }
}

thread_local! {
    static CURRENT: RefCell<Arc<dyn FileSystem>> = RefCell::new(Arc::new(Disk));
}

/// Sends this thread's reads and writes to `files`, and returns the file system that had them.
pub fn set_file_system(files: Arc<dyn FileSystem>) -> Arc<dyn FileSystem> {
    CURRENT.replace(files)
}

/// Where this thread's reads and writes go.
pub fn current() -> Arc<dyn FileSystem> {
    CURRENT.with_borrow(Arc::clone)
}
