//! `os.path`. It works on the text of paths, because `std::path` drops the trailing slashes that Python keeps.

use std::io::{Seek, SeekFrom};
use std::path::Path;

use mindtorch::internal::{EntryKind, FromValue, Rest, ensure, error, family, file_system};
use mindtorch::{Result, Value};

use super::folders::current_folder;
use super::{environment, failure, is_folder, kind_of};

pub(in crate::stdlib) fn join(folder: &str, name: &str) -> String {
    match folder {
        _ if name.starts_with('/') => name.into(),
        _ if folder.is_empty() || folder.ends_with('/') => format!("{folder}{name}"),
        _ => format!("{folder}/{name}"),
    }
}

pub(super) fn split(path: &str) -> (&str, &str) {
    let (head, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    (Some(head.trim_end_matches('/')).filter(|folder| !folder.is_empty()).unwrap_or(head), name)
}

fn split_extension(path: &str) -> (&str, &str) {
    let name = split(path).1.trim_start_matches('.');
    path.split_at(name.rfind('.').map_or(path.len(), |dot| path.len() - name.len() + dot))
}

fn normal(path: &str) -> String {
    let root = match path.len() - path.trim_start_matches('/').len() {
        0 => "",
        2 => "//",
        _ => "/",
    };
    let mut parts = Vec::new();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        match (part, parts.last()) {
            ("..", None) if !root.is_empty() => {}
            ("..", Some(&last)) if last != ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    if root.is_empty() && parts.is_empty() { ".".into() } else { format!("{root}{}", parts.join("/")) }
}

fn absolute(path: &str) -> Result<String> {
    Ok(normal(&join(&current_folder()?, path)))
}

fn relative(path: &str, start: &str) -> Result<String> {
    ensure!(!path.is_empty(), Argument, "the path is empty");
    let whole = [absolute(path)?, absolute(start)?];
    let [path, start] =
        whole.each_ref().map(|path| path.split('/').filter(|part| !part.is_empty()).collect::<Vec<_>>());
    let shared = path.iter().zip(&start).take_while(|(a, b)| a == b).count();
    Ok(normal(&[&vec![".."; start.len() - shared], &path[shared..]].concat().join("/")))
}

fn expand_user(path: String) -> String {
    match (path.strip_prefix('~'), environment::variable("HOME")) {
        (Some(""), Some(home)) => home,
        (Some(rest), Some(home)) if rest.starts_with('/') => format!("{}{rest}", home.trim_end_matches('/')),
        _ => path,
    }
}

fn size(path: &str) -> Result<i64> {
    let size = file_system().open(Path::new(path)).and_then(|mut file| file.seek(SeekFrom::End(0)));
    size.map(|size| size as i64).map_err(|cause| failure("measure", path, cause))
}

family! {
    /// Joins the parts of a path with slashes. An absolute part starts anew.
    /// >>> os.path.join("runs", "first", "log.txt")
    ["os.path"] fn join(a: String, paths: Rest = []) => paths.0.iter().try_fold(a, |path, part| -> Result<String> {
        let wrong = || error!(Argument, "each part must be a string, not this {}", part.type_name());
        Ok(join(&path, &String::from_value(part)?.ok_or_else(wrong)?))
    });
    /// The folder and the last name of a path.
    /// >>> os.path.split("runs/log.txt")
    ["os.path"] fn split(p: String) => Value::tuple(<[_; 2]>::from(split(&p)));
    /// A path without its last name.
    /// >>> os.path.dirname("runs/log.txt")
    ["os.path"] fn dirname(p: String) => split(&p).0;
    /// The last name of a path.
    /// >>> os.path.basename("runs/log.txt")
    ["os.path"] fn basename(p: String) => split(&p).1;
    /// A path without its extension, and the extension with its dot.
    /// >>> os.path.splitext("runs/log.txt")
    ["os.path"] fn splitext(p: String) => Value::tuple(<[_; 2]>::from(split_extension(&p)));
    /// A path without needless slashes, `.` and `..`.
    /// >>> os.path.normpath("runs/./a/../log.txt")
    ["os.path"] fn normpath(path: String) => normal(&path);
    /// The path from the root.
    /// >>> os.path.abspath("runs")
    ["os.path"] fn abspath(path: String) => absolute(&path);
    /// The way to a path from the folder `start`.
    /// >>> os.path.relpath("runs/a/log.txt", "runs/b")
    ["os.path"] fn relpath(path: String, start: String = ".") => relative(&path, &start);
    /// Replaces a leading `~` with the home folder.
    /// >>> os.path.expanduser("~/data")
    ["os.path"] fn expanduser(path: String) => expand_user(path);
    /// Whether a path starts at the root.
    /// >>> os.path.isabs("/data")
    ["os.path"] fn isabs(s: String) => s.starts_with('/');
    /// Whether a file or a folder is there.
    /// >>> os.path.exists("runs")
    ["os.path"] fn exists(path: String) => kind_of(&path).is_some();
    /// Whether a file is there.
    /// >>> os.path.isfile("log.txt")
    ["os.path"] fn isfile(path: String) => kind_of(&path) == Some(EntryKind::File);
    /// Whether a folder is there.
    /// >>> os.path.isdir("runs")
    ["os.path"] fn isdir(s: String) => is_folder(&s);
    /// The bytes in a file.
    /// >>> write_text("note.txt", "hello"); os.path.getsize("note.txt")
    ["os.path"] fn getsize(filename: String) => size(&filename);
    /// When a file was last written, in seconds since 1970. The playground keeps no times.
    /// >>> sorted(glob.glob("*.pt"), key=os.path.getmtime)
    ["os.path"] fn getmtime(filename: String)
        => file_system().modified(Path::new(&filename)).map_err(|cause| failure("date", &filename, cause));
    /// What separates the parts of a path.
    /// >>> os.sep
    [os, "os.path"] get sep() => "/";
}
