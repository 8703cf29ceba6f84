//! Puts a download into the cache, once however many processes want it, and clears away what killed ones left.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use mindtorch::Result;

use super::http::NAP;
use crate::hub::cache::{Shelf, make_parent, unwritable};
use crate::interrupt::check_interrupt;

/// How long a draft waits to be resumed.
const DRAFT_LIFE: Duration = Duration::from_secs(7 * 24 * 3600);

/// A locked file, which is removed before it is unlocked. The system unlocks that of a killed process.
struct Lock(PathBuf, #[expect(dead_code, reason = "it is only held")] File);

impl Drop for Lock {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.0);
    }
}

/// Waits for the lock. `None` on a file system that has no locks.
fn lock(path: PathBuf) -> Result<Option<Lock>> {
    loop {
        let opened = make_parent(&path).and_then(|()| File::options().append(true).create(true).open(&path));
        let Ok(file) = opened else { return Ok(None) };
        match file.try_lock() {
            Ok(()) if is_named(&file, &path) => return Ok(Some(Lock(path, file))),
            Ok(()) | Err(TryLockError::WouldBlock) => check_interrupt()?,
            Err(TryLockError::Error(_)) => {
                _ = fs::remove_file(path);
                return Ok(None);
            }
        }
        std::thread::sleep(NAP);
    }
}

/// Whether the file is still the one at `path`: its last holder may have removed it since it was opened.
fn is_named(file: &File, path: &Path) -> bool {
    let opened = file.try_clone().and_then(same_file::Handle::from_file);
    opened.is_ok_and(|opened| same_file::Handle::from_path(path).is_ok_and(|named| named == opened))
}

/// Removes the drafts that `is_dead` picks by their blob's tag and their age.
fn sweep(shelf: &Shelf, is_dead: impl Fn(&str, Duration) -> bool) {
    for entry in fs::read_dir(shelf.blobs()).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let Some((etag, _)) = name.split_once('.').filter(|_| name.ends_with(".incomplete")) else { continue };
        let age = entry.metadata().and_then(|facts| facts.modified()).ok().and_then(|time| time.elapsed().ok());
        if is_dead(etag, age.unwrap_or_default()) {
            _ = fs::remove_file(entry.path());
        }
    }
}

/// Makes the blob `etag` a commit's file. If it is not there yet, `fill` completes the draft at the path it is given.
pub(super) fn store(
    shelf: &Shelf,
    commit: &str,
    file: &str,
    etag: &str,
    is_forced: bool,
    fill: impl FnOnce(&Path) -> Result<()>,
) -> Result<()> {
    for other in shelf.neighbours() {
        sweep(&other, |tag, age| {
            let is_dead = tag != etag && age > DRAFT_LIFE;
            if is_dead {
                _ = fs::remove_file(other.lock(tag));
            }
            is_dead
        });
    }
    let (blob, guard) = (shelf.blobs().join(etag), lock(shelf.lock(etag))?);
    if is_forced || shelf.find(commit, file).is_none() {
        if is_forced || !blob.is_file() {
            // Without a lock, processes must not share a draft.
            let owner = if guard.is_some() { String::new() } else { format!(".{}", std::process::id()) };
            let draft = shelf.blobs().join(format!("{etag}{owner}.incomplete"));
            make_parent(&draft).map_err(unwritable(&draft))?;
            fill(&draft)?;
            fs::rename(&draft, &blob).map_err(unwritable(&blob))?;
        }
        shelf.link(etag, commit, file).map_err(unwritable(&shelf.snapshot(commit).join(file)))?;
    }
    if guard.is_some() {
        sweep(shelf, |tag, _| tag == etag);
    }
    Ok(())
}
