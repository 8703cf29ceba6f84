//! Python's `os`.

pub(super) mod environment;
pub(super) mod folders;
pub(super) mod path;

use std::io::{self, ErrorKind};
use std::path::Path;

use mindtorch::internal::{EntryKind, error, file_system};
use mindtorch::{Error, Result};

/// `None` if nothing is there, as for the empty path.
pub(super) fn kind_of(path: &str) -> Option<EntryKind> {
    file_system().kind_of(Path::new(path)).filter(|_| !path.is_empty())
}

pub(super) fn is_folder(path: &str) -> bool {
    kind_of(path) == Some(EntryKind::Folder)
}

/// The error of a failed attempt to `verb` a path.
pub(super) fn failure(verb: &str, path: &str, cause: impl Into<io::Error>) -> Error {
    let cause = cause.into();
    let reason = match cause.kind() {
        ErrorKind::NotFound => missing_folder(path).unwrap_or_else(|| "it does not exist".into()),
        ErrorKind::AlreadyExists => "it exists already".into(),
        ErrorKind::IsADirectory => "it is a folder, not a file".into(),
        ErrorKind::NotADirectory => "it, or a part of its path, is a file and not a folder".into(),
        ErrorKind::DirectoryNotEmpty => "the folder is not empty".into(),
        ErrorKind::Unsupported => "this file system cannot do that".into(),
        _ => cause.to_string(),
    };
    error!(Io, "cannot {verb} {path:?}: {reason}")
}

fn missing_folder(path: &str) -> Option<String> {
    let folder = path::split(path.trim_end_matches('/')).0;
    (!folder.is_empty() && !is_folder(folder)).then(|| format!("the folder {folder:?} does not exist"))
}

/// Makes the file systems that have no folders of their own refuse what a disk refuses.
pub(super) fn require_parent(verb: &str, path: &str) -> Result<()> {
    match missing_folder(path) {
        Some(reason) => Err(error!(Io, "cannot {verb} {path:?}: {reason}; `os.makedirs` makes it")),
        None if path.is_empty() => Err(error!(Io, "cannot {verb} a path that is empty")),
        None => Ok(()),
    }
}

/// The names in a folder, sorted, so that a run does not depend on the disk's order.
pub(super) fn names_in(folder: &str) -> Result<Vec<String>> {
    let paths = file_system().list(Path::new(folder)).map_err(|cause| failure("list", folder, cause))?;
    let mut names: Vec<String> =
        paths.iter().filter_map(|path| Some(path.file_name()?.to_string_lossy().into())).collect();
    names.sort_unstable();
    Ok(names)
}
