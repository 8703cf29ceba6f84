//! The cache that Hugging Face's own clients keep, so that they and we share downloads.

#![cfg_attr(not(feature = "hub"), allow(dead_code, reason = "only downloads write to the cache"))]

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use mindtorch::Error;
use mindtorch::internal::{error, write_file};

/// Whether joining this to a folder stays inside it.
pub(super) fn is_inner_path(text: &str) -> bool {
    !text.is_empty()
        && !text.contains('\\')
        && Path::new(text).components().all(|part| matches!(part, Component::Normal(_)))
}

pub(super) fn is_commit(revision: &str) -> bool {
    revision.len() == 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(super) fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| error!(Io, "cannot write {path:?}: {cause}; HF_HOME moves the cache")
}

pub(super) fn make_parent(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))
}

/// Writes what only saves a later request. In a read-only cache the files are still there to be used.
fn note(path: &Path, text: &str) {
    if fs::read_to_string(path).ok().as_deref() != Some(text) && make_parent(path).is_ok() {
        _ = write_file(path, text.as_bytes());
    }
}

/// One model's folder in the cache.
pub(super) struct Shelf(PathBuf);

impl Shelf {
    pub(super) fn of(cache: &Path, repo: &str) -> Self {
        Self(cache.join(format!("models--{}", repo.replace('/', "--"))))
    }

    /// Those of all models in the same cache.
    pub(super) fn neighbours(&self) -> impl Iterator<Item = Self> {
        let entries = self.0.parent().and_then(|cache| fs::read_dir(cache).ok()).into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_name().to_string_lossy().starts_with("models--"))
            .map(|entry| Self(entry.path()))
    }

    /// The revision's last known commit.
    pub(super) fn commit_of(&self, revision: &str) -> String {
        fs::read_to_string(self.0.join("refs").join(revision)).map_or(revision.into(), |commit| commit.trim().into())
    }

    pub(super) fn remember(&self, revision: &str, commit: &str) {
        if revision != commit {
            note(&self.0.join("refs").join(revision), commit);
        }
    }

    pub(super) fn snapshot(&self, commit: &str) -> PathBuf {
        self.0.join("snapshots").join(commit)
    }

    pub(super) fn find(&self, commit: &str, file: &str) -> Option<PathBuf> {
        Some(self.snapshot(commit).join(file)).filter(|path| path.is_file())
    }

    fn absence(&self, commit: &str, file: &str) -> PathBuf {
        self.0.join(".no_exist").join(commit).join(file)
    }

    pub(super) fn is_absent(&self, commit: &str, file: &str) -> bool {
        self.absence(commit, file).is_file()
    }

    pub(super) fn remember_absence(&self, commit: &str, file: &str) {
        note(&self.absence(commit, file), "");
    }

    /// The names of all the commit's files, whether or not they have been fetched.
    pub(super) fn listing(&self, commit: &str) -> Option<Vec<String>> {
        Some(fs::read_to_string(self.0.join(".files").join(commit)).ok()?.lines().map(String::from).collect())
    }

    pub(super) fn remember_listing(&self, commit: &str, files: &[String]) {
        note(&self.0.join(".files").join(commit), &files.join("\n"));
    }

    pub(super) fn blobs(&self) -> PathBuf {
        self.0.join("blobs")
    }

    /// The file that whoever fetches a blob holds a lock on.
    pub(super) fn lock(&self, etag: &str) -> PathBuf {
        self.0.with_file_name(".locks").join(self.0.file_name().unwrap_or_default()).join(format!("{etag}.lock"))
    }

    /// Makes a blob the content of a commit's file.
    pub(super) fn link(&self, etag: &str, commit: &str, file: &str) -> io::Result<()> {
        let path = self.snapshot(commit).join(file);
        make_parent(&path)?;
        #[cfg(unix)]
        {
            let relative = format!("{}blobs/{etag}", "../".repeat(Path::new(file).components().count() + 1));
            let is_linked = || fs::read_link(&path).is_ok_and(|target| target == Path::new(&relative));
            if !is_linked() {
                _ = fs::remove_file(&path);
            }
            if std::os::unix::fs::symlink(&relative, &path).is_ok() || is_linked() {
                return Ok(());
            }
        }
        fs::rename(self.blobs().join(etag), path)
    }
}
