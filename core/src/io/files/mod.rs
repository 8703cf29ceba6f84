//! The one way in which the library reaches files.
//!
//! A parser's errors of kind `Io` are predicates, such as "is cut short: ...", which [`read`] completes with the path.

// Each of these helpers serves some of the formats, which are features.
#![cfg_attr(not(all(feature = "checkpoints", feature = "image")), allow(dead_code, unused_imports))]

mod disk;
mod draft;
mod impostors;
mod memory;
mod source;
mod system;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub(crate) use draft::is_draft;
pub(crate) use impostors::{refuse_impostor, refuse_lfs_pointer};
pub use memory::{MemoryFiles, prepare_for_appending};
pub(crate) use source::{Source, read_at_most};
pub use system::{EntryKind, FileSystem, OpenFile, WriteMode, current as file_system, set_file_system};

use crate::base::{Error, ErrorKind, Result, error};

/// Deflate cannot shrink anything more than this, so a file that claims to has a damaged size.
pub(crate) const MAX_INFLATION: u64 = 1032;

/// An error that says that the file being read is damaged, and how.
macro_rules! damaged {
    ($($how:tt)+) => {
        $crate::base::error!(Io, "is damaged: {}", format_args!($($how)+))
    };
}

pub(crate) use damaged;

/// Opens a file for `parse`, and names it in any error.
pub(crate) fn read<T>(path: &Path, parse: impl FnOnce(&Source) -> Result<T>) -> Result<T> {
    let source = system::current().open(path).and_then(Source::new).map_err(read_failed);
    source.and_then(|source| parse(&source)).map_err(|problem| about(path, &problem))
}

/// Puts the file's name before what was found wrong with it.
pub(crate) fn about(path: &Path, problem: &Error) -> Error {
    let joint = if problem.kind() == ErrorKind::Io { "" } else { ":" };
    Error::new(problem.kind(), format!("{path:?}{joint} {problem}"))
}

/// The whole content of a file.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    read(path, |source| source.whole(u64::MAX))
}

pub(crate) fn read_failed(cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::NotFound => error!(Io, "does not exist"),
        io::ErrorKind::IsADirectory => error!(Io, "is a folder, not a file"),
        io::ErrorKind::UnexpectedEof => error!(Io, "is cut short: it ends in the middle of its data"),
        io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => damaged!("{cause}"),
        io::ErrorKind::OutOfMemory => error!(OutOfMemory, "it does not fit in memory"),
        _ => error!(Io, "cannot be read: {cause}"),
    }
}

/// Replaces a file with what `fill` writes. If anything fails, the previous file stays as it was.
pub(crate) fn write(path: &Path, mut fill: impl FnMut(&mut dyn Write) -> Result<()>) -> Result<()> {
    let outcome = system::current().replace(path, &mut |sink| fill(sink).map_err(io::Error::other));
    outcome.map_err(|cause| {
        let cause = cause.downcast::<Error>().unwrap_or_else(write_failed);
        Error::new(cause.kind(), format!("cannot write {path:?}: {cause}"))
    })
}

/// Replaces a file's content, or else leaves it as it was.
pub fn write_file(path: &Path, content: &[u8]) -> Result<()> {
    write(path, |sink| sink.write_all(content).map_err(write_failed))
}

pub(crate) fn write_failed(cause: impl std::fmt::Display) -> Error {
    error!(Io, "{cause}")
}

pub(crate) fn kind_of(path: &Path) -> Option<EntryKind> {
    system::current().kind_of(path)
}

/// The paths of a folder's entries, sorted.
pub(crate) fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut entries = system::current().list(folder).map_err(|cause| about(folder, &read_failed(cause)))?;
    entries.sort();
    Ok(entries)
}

/// Removes a file that is no longer needed. If that fails, it only takes up room.
pub(crate) fn discard(path: &Path) {
    let _ = system::current().remove(path);
}

/// The end of a file's name, in lower case and without its dot.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// The folder that holds a file, which for a bare name is the current one.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
