//! The cache that Hugging Face's own clients keep, so that they and we share downloads.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use mindtorch::Result;
use mindtorch::internal::{error, write_file};

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn folder_in(name: &str) -> Option<PathBuf> {
    let text = variable(name)?;
    Some(text.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest))).unwrap_or(text.into()))
}

fn home() -> Option<PathBuf> {
    let caches = || folder_in("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    folder_in("HF_HOME").or_else(|| Some(caches()?.join("huggingface")))
}

pub(super) fn token() -> Option<String> {
    let stored = || fs::read_to_string(home()?.join("token")).ok();
    variable("HF_TOKEN").or_else(stored).map(|token| token.trim().to_owned()).filter(|token| !token.is_empty())
}

/// Whether joining this to a folder stays inside it.
pub(super) fn is_inner_path(text: &str) -> bool {
    !text.is_empty()
        && !text.contains('\\')
        && Path::new(text).components().all(|part| matches!(part, Component::Normal(_)))
}

/// One model's folder in the cache.
pub(super) struct Shelf(PathBuf);

impl Shelf {
    pub(super) fn of(repo: &str) -> Result<Self> {
        let hub = folder_in("HF_HUB_CACHE").or_else(|| Some(home()?.join("hub")));
        let hub = hub.ok_or_else(|| error!(Io, "there is no home folder for the cache; set HF_HOME"))?;
        Ok(Self(hub.join(format!("models--{}", repo.replace('/', "--")))))
    }

    /// The file as of the revision's last known commit.
    pub(super) fn find(&self, revision: &str, file: &str) -> Option<PathBuf> {
        let commit = fs::read_to_string(self.0.join("refs").join(revision)).unwrap_or(revision.into());
        Some(self.snapshot(commit.trim(), file)).filter(|path| path.is_file())
    }

    pub(super) fn snapshot(&self, commit: &str, file: &str) -> PathBuf {
        self.0.join("snapshots").join(commit).join(file)
    }

    pub(super) fn blob(&self, etag: &str) -> PathBuf {
        self.0.join("blobs").join(etag)
    }

    /// Makes a blob the content of a commit's file.
    pub(super) fn link(&self, etag: &str, commit: &str, file: &str) -> io::Result<()> {
        let path = self.snapshot(commit, file);
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        #[cfg(unix)]
        {
            let relative = format!("{}blobs/{etag}", "../".repeat(Path::new(file).components().count() + 1));
            // A link whose blob was deleted would be in the way.
            if !path.exists() {
                _ = fs::remove_file(&path);
            }
            if std::os::unix::fs::symlink(relative, &path).is_ok() || path.exists() {
                return Ok(());
            }
        }
        fs::rename(self.blob(etag), path)
    }

    pub(super) fn remember(&self, revision: &str, commit: &str) {
        let path = self.0.join("refs").join(revision);
        // In a read-only cache the file is still there to be used.
        if revision != commit && fs::create_dir_all(path.parent().unwrap_or(&path)).is_ok() {
            _ = write_file(&path, commit.as_bytes());
        }
    }
}
