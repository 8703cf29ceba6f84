//! Making, listing, moving and removing files and folders.

use std::io::ErrorKind;
use std::path::Path;

use mindtorch::internal::{EntryKind, family, file_system};
use mindtorch::{Result, Value};

use super::{failure, is_folder, kind_of, names_in, path, require_parent};
use crate::stdlib::iterables::Stepper;

pub(super) fn current_folder() -> Result<String> {
    let folder = file_system().current_folder().map_err(|cause| failure("find", ".", cause))?;
    Ok(folder.to_string_lossy().into())
}

fn make_folders(path: &str, may_exist: bool) -> Result<()> {
    match kind_of(path) {
        Some(EntryKind::Folder) if may_exist => Ok(()),
        Some(_) => Err(ErrorKind::AlreadyExists.into()),
        None if path.is_empty() => Err(ErrorKind::NotFound.into()),
        None => file_system().create_folder(Path::new(path)),
    }
    .map_err(|cause| failure("make the folder", path, cause))
}

fn remove_file(path: &str) -> Result<()> {
    let (files, place) = (file_system(), Path::new(path));
    match kind_of(path) {
        Some(EntryKind::Folder) if !files.is_link(place) => Err(ErrorKind::IsADirectory.into()),
        None if !files.is_link(place) => Err(ErrorKind::NotFound.into()),
        _ => files.remove(place),
    }
    .map_err(|cause| failure("remove", path, cause))
}

fn remove_folder(path: &str) -> Result<()> {
    match names_in(path)?.is_empty() {
        true => file_system().remove_folder(Path::new(path)),
        false => Err(ErrorKind::DirectoryNotEmpty.into()),
    }
    .map_err(|cause| failure("remove", path, cause))
}

fn rename(from: &str, to: &str) -> Result<()> {
    let verb = format!("move {from:?} to");
    require_parent(&verb, to)?;
    match (kind_of(from), kind_of(to)) {
        (None, _) => return Err(failure("move", from, ErrorKind::NotFound)),
        (Some(EntryKind::File), Some(EntryKind::Folder)) => Err(ErrorKind::IsADirectory.into()),
        (Some(EntryKind::Folder), Some(EntryKind::File)) => Err(ErrorKind::NotADirectory.into()),
        (_, Some(EntryKind::Folder)) if !names_in(to)?.is_empty() => Err(ErrorKind::DirectoryNotEmpty.into()),
        _ => file_system().rename(Path::new(from), Path::new(to)),
    }
    .map_err(|cause| failure(&verb, to, cause))
}

fn walk(top: String) -> Stepper {
    let mut waiting = vec![top];
    Stepper::new(move || {
        while let Some(folder) = waiting.pop() {
            // As in Python, a folder that cannot be read is passed over.
            let Ok(names) = names_in(&folder) else { continue };
            let (folders, files): (Vec<_>, Vec<_>) =
                names.into_iter().partition(|name| is_folder(&path::join(&folder, name)));
            let inner = folders.iter().rev().map(|name| path::join(&folder, name));
            waiting.extend(inner.filter(|path| !file_system().is_link(Path::new(path))));
            return Ok(Some(Value::tuple([Value::from(folder), folders.into(), files.into()])));
        }
        Ok(None)
    })
}

family! {
    /// The folder from which relative paths start.
    /// >>> os.getcwd()
    [os] fn getcwd() => current_folder();
    /// The names in a folder, sorted.
    /// >>> os.listdir(".")
    [os] fn listdir(path: String = ".") => names_in(&path);
    /// Gives `(folder, subfolders, files)` for a folder and each one below it.
    /// >>> for folder, subfolders, files in os.walk(".") { print(folder, files); }
    [os] fn walk(top: String) => walk(top);
    /// Makes a folder, and those above it that are missing.
    /// >>> os.makedirs("runs/first", exist_ok=True)
    [os] fn makedirs(name: String; exist_ok: bool = false) => make_folders(&name, exist_ok);
    /// Makes a folder inside one that exists.
    /// >>> os.mkdir("runs")
    [os] fn mkdir(path: String) => require_parent("make the folder", &path).and_then(|()| make_folders(&path, false));
    /// Removes an empty folder.
    /// >>> os.mkdir("runs"); os.rmdir("runs")
    [os] fn rmdir(path: String) => remove_folder(&path);
    /// Removes a file.
    /// >>> write_text("note.txt", "hello"); os.remove("note.txt")
    [os] fn remove | unlink(path: String) => remove_file(&path);
    /// Moves a file or a folder, in place of any file at `dst`.
    /// >>> write_text("draft.txt", "hello"); os.rename("draft.txt", "note.txt")
    [os] fn rename | replace(src: String, dst: String) => rename(&src, &dst);
}
