//! A file being written beside its destination, since a rename is atomic only within one file system.
//!
//! Its writer holds a lock on it, which the system releases however the process ends. So a later save can tell what a
//! killed one left behind, and removes it.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use parking_lot::Mutex;

const PREFIX: &str = ".mindtorch-";
const SUFFIX: &str = ".tmp";
/// No living writer leaves its file untouched for so long.
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);

/// How the names start of the drafts that were locked on this running system. Shared file systems do not all show
/// another host's locks.
static OWN_PREFIX: LazyLock<String> = LazyLock::new(|| {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    format!("{PREFIX}{boot:.8}-")
});

pub(super) struct Draft {
    path: PathBuf,
    file: File,
}

impl Draft {
    pub(super) fn create_in(folder: &Path) -> io::Result<Self> {
        remove_abandoned(folder);
        let mut attempt = 0_u64;
        loop {
            let path = folder.join(format!("{}{}-{attempt}{SUFFIX}", *OWN_PREFIX, std::process::id()));
            attempt += 1;
            let file = match File::create_new(&path) {
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => continue,
                Err(cause) if cause.kind() == ErrorKind::NotFound => {
                    return Err(io::Error::other(format!("the folder {folder:?} does not exist")));
                }
                created => created?,
            };
            // Until it is locked, another process can take it for abandoned. Some file systems have no locks.
            if !matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && path.try_exists()? {
                return Ok(Self { path, file });
            }
        }
    }

    pub(super) fn file(&self) -> &File {
        &self.file
    }

    pub(super) fn publish(mut self, destination: &Path) -> io::Result<()> {
        fs::rename(&self.path, destination)?;
        // The name is free again, and may soon be another thread's draft.
        self.path.clear();
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if !self.path.as_os_str().is_empty() {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// Whether this is the file of a save that has not finished.
pub(crate) fn is_draft(path: &Path) -> bool {
    starts_with(path, PREFIX) && path.to_string_lossy().ends_with(SUFFIX)
}

fn starts_with(path: &Path, prefix: &str) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(prefix))
}

/// Once per folder and process, or writing many files into one folder would take quadratic time.
fn remove_abandoned(folder: &Path) {
    static SWEPT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    // Held throughout, so that this process has no draft here yet. On NFS its own locks would not keep it out.
    let mut swept = SWEPT.lock();
    if fs::canonicalize(folder).is_ok_and(|folder| swept.insert(folder)) {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        // What cannot be removed only takes up room.
        entries.filter(|path| is_draft(path)).for_each(|path| _ = remove_if_abandoned(&path));
    }
}

fn remove_if_abandoned(path: &Path) -> io::Result<()> {
    let metadata = fs::symlink_metadata(path)?;
    if !metadata.is_file() {
        return Ok(());
    }
    let is_old = metadata.modified()?.elapsed().is_ok_and(|age| age > LONGEST_PAUSE);
    let file = File::options().write(true).open(path)?;
    let is_abandoned = match file.try_lock() {
        Ok(()) => is_old || starts_with(path, &OWN_PREFIX),
        Err(TryLockError::WouldBlock) => false,
        Err(TryLockError::Error(_)) => is_old,
    };
    if is_abandoned { fs::remove_file(path) } else { Ok(()) }
}
