//! The operating system's files.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Cursor, ErrorKind, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::draft::Draft;
use super::{EntryKind, FileSystem, OpenFile, WriteMode, folder_of};

pub(super) struct Disk;

/// A pipe or a device must not be renamed over.
fn regular(metadata: Metadata) -> io::Result<Metadata> {
    match metadata {
        _ if metadata.is_dir() => Err(ErrorKind::IsADirectory.into()),
        _ if !metadata.is_file() => Err(io::Error::other("it is a pipe or a device, not a regular file")),
        _ => Ok(metadata),
    }
}

/// One such as `/dev/zero` never ends.
fn is_device(metadata: &Metadata) -> bool {
    #[cfg(unix)]
    let is_pipe = std::os::unix::fs::FileTypeExt::is_fifo(&metadata.file_type());
    #[cfg(not(unix))]
    let is_pipe = true;
    !metadata.is_file() && !is_pipe
}

impl FileSystem for Disk {
    fn is_disk(&self) -> bool {
        true
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn OpenFile>> {
        let metadata = fs::metadata(path)?;
        if metadata.is_dir() {
            return Err(ErrorKind::IsADirectory.into());
        }
        let mut file = File::open(path)?;
        if metadata.is_file() && metadata.len() > 0 {
            return Ok(Box::new(file));
        } else if is_device(&metadata) && !file.is_terminal() {
            return Err(io::Error::other("it is a device, not a file or a pipe"));
        }
        // A pipe, or a file such as those in /proc, shows its size only when it is read, and readers need to seek.
        let mut content = Vec::new();
        file.read_to_end(&mut content)?;
        Ok(Box::new(Cursor::new(content)))
    }

    fn replace(&self, path: &Path, fill: &mut dyn FnMut(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        // As when a file is overwritten, a link is followed and the permissions stay.
        let (path, permissions) = match fs::metadata(path) {
            Ok(previous) => (fs::canonicalize(path)?, Some(regular(previous)?.permissions())),
            Err(cause) if cause.kind() == ErrorKind::NotFound => (path.to_owned(), None),
            Err(cause) => return Err(cause),
        };
        if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
            return Err(io::Error::other("it is read-only"));
        }
        let folder = folder_of(&path);
        let draft = Draft::create_in(folder)?;
        if let Some(permissions) = permissions {
            // Some network and FAT mounts have no permissions to set.
            let _ = draft.file().set_permissions(permissions);
        }
        let mut sink = BufWriter::with_capacity(1 << 16, draft.file());
        fill(&mut sink)?;
        // The content must be on the disk before the name is, or a power cut would leave an empty checkpoint.
        sink.into_inner().map_err(io::IntoInnerError::into_error)?.sync_all()?;
        draft.publish(&path)?;
        // Not every system can sync a folder.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
        Ok(())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
    }

    fn kind_of(&self, path: &Path) -> Option<EntryKind> {
        Some(if fs::metadata(path).ok()?.is_dir() { EntryKind::Folder } else { EntryKind::File })
    }

    fn writer(&self, path: &Path, mode: WriteMode) -> io::Result<Box<dyn Write + Send>> {
        Ok(Box::new(match mode {
            WriteMode::Truncate => File::create(path),
            WriteMode::Append => File::options().append(true).create(true).open(path),
            WriteMode::CreateNew => File::create_new(path),
        }?))
    }

    fn create_folder(&self, path: &Path) -> io::Result<()> {
        fs::create_dir_all(path)
    }

    fn remove_folder(&self, path: &Path) -> io::Result<()> {
        fs::remove_dir(path)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn modified(&self, path: &Path) -> io::Result<f64> {
        let since = fs::metadata(path)?.modified()?.duration_since(UNIX_EPOCH);
        Ok(since.map_or_else(|before| -before.duration().as_secs_f64(), |after| after.as_secs_f64()))
    }

    fn is_link(&self, path: &Path) -> bool {
        path.is_symlink()
    }

    fn current_folder(&self) -> io::Result<PathBuf> {
        std::env::current_dir()
    }
}
