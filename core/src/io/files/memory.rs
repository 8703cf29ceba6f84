//! Files that live in memory, for a host without a disk.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::{EntryKind, FileSystem, OpenFile, WriteMode};

/// A [`FileSystem`] in memory. Its root is also the current folder. A folder exists if it was made, or while a file is
/// in it.
#[derive(Debug, Default)]
pub struct MemoryFiles(Mutex<BTreeMap<PathBuf, Entry>>);

#[derive(Debug)]
enum Entry {
    File(Content),
    Folder,
}

/// What a file held when it was last read, and what has been appended since. A writer shares it.
#[derive(Clone, Debug)]
struct Content(Arc<Mutex<(Arc<[u8]>, Draft)>>);

impl Content {
    fn whole(&self) -> Arc<[u8]> {
        let (read, Draft(appended)) = &mut *self.0.lock();
        if !appended.is_empty() {
            *read = read.iter().copied().chain(std::mem::take(appended)).collect();
        }
        Arc::clone(read)
    }
}

impl Write for Content {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().1.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn normal(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut normal, component| {
        match component {
            Component::Normal(name) => normal.push(name),
            Component::ParentDir => _ = normal.pop(),
            _ => {}
        }
        normal
    })
}

impl MemoryFiles {
    /// Adds or replaces a file.
    pub fn insert(&self, path: impl AsRef<Path>, content: impl Into<Arc<[u8]>>) {
        let content = Content(Arc::new(Mutex::new((content.into(), Draft::default()))));
        self.0.lock().insert(normal(path.as_ref()), Entry::File(content));
    }

    /// A file's content. Each write makes a new `Arc`, so comparing pointers finds the files that have changed.
    pub fn get(&self, path: impl AsRef<Path>) -> Option<Arc<[u8]>> {
        self.content(path.as_ref()).ok().map(|content| content.whole())
    }

    /// Every file's path, sorted.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.0
            .lock()
            .iter()
            .filter(|(_, entry)| matches!(entry, Entry::File(_)))
            .map(|(path, _)| path.clone())
            .collect()
    }

    fn content(&self, path: &Path) -> io::Result<Content> {
        if let Some(Entry::File(content)) = self.0.lock().get(&normal(path)) {
            return Ok(content.clone());
        }
        Err(self.kind_of(path).map_or(ErrorKind::NotFound, |_| ErrorKind::IsADirectory).into())
    }
}

/// A buffer that fails, where a `Vec` would abort, when memory runs out.
#[derive(Debug, Default)]
struct Draft(Vec<u8>);

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.try_reserve(bytes.len())?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// For a file system that can only append: leaves at `path` the file that opening it in this mode would.
pub fn prepare_for_appending(files: &dyn FileSystem, path: &Path, mode: WriteMode) -> io::Result<()> {
    match (files.kind_of(path), mode) {
        (Some(_), WriteMode::CreateNew) => Err(ErrorKind::AlreadyExists.into()),
        (Some(EntryKind::Folder), _) => Err(ErrorKind::IsADirectory.into()),
        (Some(EntryKind::File), WriteMode::Append) => Ok(()),
        _ => files.replace(path, &mut |_| Ok(())),
    }
}

impl FileSystem for MemoryFiles {
    fn open(&self, path: &Path) -> io::Result<Box<dyn OpenFile>> {
        Ok(Box::new(Cursor::new(self.content(path)?.whole())))
    }

    fn replace(&self, path: &Path, fill: &mut dyn FnMut(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        if self.kind_of(path) == Some(EntryKind::Folder) {
            return Err(ErrorKind::IsADirectory.into());
        }
        let mut draft = Draft::default();
        fill(&mut draft)?;
        self.insert(path, draft.0);
        Ok(())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.content(path).map(|_| _ = self.0.lock().remove(&normal(path)))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        if self.kind_of(folder).ok_or(ErrorKind::NotFound)? == EntryKind::File {
            return Err(ErrorKind::NotADirectory.into());
        }
        let (files, prefix) = (self.0.lock(), normal(folder));
        let names: BTreeSet<_> =
            files.keys().filter_map(|path| path.strip_prefix(&prefix).ok()?.iter().next()).collect();
        Ok(names.into_iter().map(|name| folder.join(name)).collect())
    }

    fn kind_of(&self, path: &Path) -> Option<EntryKind> {
        let (files, path) = (self.0.lock(), normal(path));
        match files.range(path.clone()..).next() {
            Some((first, Entry::File(_))) if *first == path => Some(EntryKind::File),
            Some((first, _)) if first.starts_with(&path) => Some(EntryKind::Folder),
            _ => path.as_os_str().is_empty().then_some(EntryKind::Folder),
        }
    }

    fn writer(&self, path: &Path, mode: WriteMode) -> io::Result<Box<dyn Write + Send>> {
        prepare_for_appending(self, path, mode)?;
        Ok(Box::new(self.content(path)?))
    }

    fn create_folder(&self, path: &Path) -> io::Result<()> {
        let path = normal(path);
        if path.ancestors().any(|folder| self.kind_of(folder) == Some(EntryKind::File)) {
            return Err(ErrorKind::NotADirectory.into());
        }
        self.0.lock().extend(path.ancestors().map(|folder| (folder.to_owned(), Entry::Folder)));
        Ok(())
    }

    fn remove_folder(&self, path: &Path) -> io::Result<()> {
        if !self.list(path)?.is_empty() {
            return Err(ErrorKind::DirectoryNotEmpty.into());
        }
        self.0.lock().remove(&normal(path));
        Ok(())
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.kind_of(from).ok_or(ErrorKind::NotFound)?;
        let (mut files, from, to) = (self.0.lock(), normal(from), normal(to));
        let moved: Vec<_> = files.extract_if(.., |path, _| path.starts_with(&from)).collect();
        let depth = from.iter().count();
        files
            .extend(moved.into_iter().map(|(path, entry)| (to.iter().chain(path.iter().skip(depth)).collect(), entry)));
        Ok(())
    }
}
