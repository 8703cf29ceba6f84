//! One model's files, wherever they are.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use mindtorch::internal::{ensure, error, warn_once};
use mindtorch::{Error, ErrorKind, Result};

use super::RepoOptions;
use super::cache::{Shelf, is_commit, is_inner_path};
use super::remote::Remote;
use crate::json::read_json;

/// A model on the Hub, or in a folder. All the files that one `Repo` gives are of the same commit.
///
/// ```no_run
/// use mindtorch_models::hub::{Repo, RepoOptions};
///
/// let repo = Repo::open("distilbert/distilgpt2", &RepoOptions::default())?;
/// println!("{:?} {:?}", repo.file("config.json")?, repo.weights()?);
/// # Ok::<(), mindtorch::Error>(())
/// ```
pub struct Repo {
    name: String,
    subfolder: String,
    /// `None` for a folder.
    pub(super) hosted: Option<Hosted>,
}

pub(super) struct Hosted {
    pub options: RepoOptions,
    pub shelf: Shelf,
    pub remote: Remote,
    /// What the revision stands for, once that is known.
    pub commit: OnceLock<String>,
    /// Why the server is no longer asked, so that it is not waited for once per file.
    pub outage: OnceLock<Error>,
}

impl Repo {
    /// The model with a name such as `owner/model`, or in this folder. It makes no request yet.
    pub fn open(name: &str, options: &RepoOptions) -> Result<Self> {
        let mut repo =
            Self { name: name.into(), subfolder: options.subfolder.clone().unwrap_or_default(), hosted: None };
        if Path::new(name).is_dir() {
            return Ok(repo);
        }
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "/-_.".contains(c));
        let is_name = is_plain && name.split('/').count() <= 2 && is_inner_path(name);
        ensure!(is_name, Argument, "{name:?} is neither a folder nor a name such as \"owner/model\"");
        let revision = options.version();
        ensure!(is_inner_path(revision), Argument, "the revision {revision:?} is not inside a model");
        repo.hosted = Some(Hosted {
            options: options.clone(),
            shelf: Shelf::of(&options.cache()?, name),
            remote: Remote::new(name, options),
            commit: if is_commit(revision) { revision.to_owned().into() } else { OnceLock::new() },
            outage: OnceLock::new(),
        });
        Ok(repo)
    }

    /// The name or folder that it was opened with.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The path of a file, which is fetched unless it is in the cache.
    pub fn file(&self, file: &str) -> Result<PathBuf> {
        self.optional_file(file)?.ok_or_else(|| self.lacks(file))
    }

    /// As [`Repo::file`], but `None` if the model has no such file or, offline, if the cache has none.
    pub fn optional_file(&self, file: &str) -> Result<Option<PathBuf>> {
        let file = Path::new(&self.subfolder).join(file);
        match &self.hosted {
            Some(hosted) => hosted.find(&self.name, &file.to_string_lossy()),
            None => Ok(Some(Path::new(&self.name).join(file)).filter(|path| path.is_file())),
        }
    }

    /// The error for a file that [`Repo::optional_file`] did not find.
    pub(crate) fn lacks(&self, file: &str) -> Error {
        let name = &self.name;
        let Some(hosted) = &self.hosted else { return error!(Io, "the folder {name:?} has no file {file:?}") };
        match (hosted.options.offline_setting(), hosted.outage.get()) {
            (Some(setting), _) => error!(Io, "{file} of {name} is not in the cache, and {setting} forbids fetching it"),
            (_, Some(problem)) => error!(Io, "{file} of {name} is not in the cache, and {problem}"),
            _ => error!(Io, "{file} of {name} does not exist at the revision {}", hosted.options.version()),
        }
    }

    /// The files that hold the weights once: safetensors if there are any, as one file or as an index's shards.
    pub fn weights(&self) -> Result<Vec<PathBuf>> {
        for name in ["model.safetensors", "pytorch_model.bin"] {
            if let Some(path) = self.optional_file(name)? {
                return Ok(vec![path]);
            }
            let index = format!("{name}.index.json");
            if self.optional_file(&index)?.is_some() {
                let shards = self.shards(&index)?;
                ensure!(!shards.is_empty(), Io, "{index} of {} names no shard in a weight_map", self.name);
                return Ok(shards);
            }
        }
        Err(self.lacks("model.safetensors, pytorch_model.bin or an index of their shards"))
    }

    /// The files that an index such as `model.safetensors.index.json` names.
    pub fn shards(&self, index: &str) -> Result<Vec<PathBuf>> {
        let content = read_json(&self.file(index)?)?;
        let entries = content["weight_map"].as_object().into_iter().flat_map(|map| map.values());
        let shard = |name: &str| {
            ensure!(is_inner_path(name), Io, "the shard {name:?} of {index} is not inside the model");
            self.file(&Path::new(index).with_file_name(name).to_string_lossy())
        };
        entries.filter_map(|name| name.as_str()).collect::<BTreeSet<_>>().into_iter().map(shard).collect()
    }
}

impl Hosted {
    pub(super) fn is_offline(&self) -> bool {
        self.options.offline_setting().is_some() || self.outage.get().is_some()
    }

    pub(super) fn last_commit(&self) -> String {
        self.commit.get().cloned().unwrap_or_else(|| self.shelf.commit_of(self.options.version()))
    }

    /// Goes on with the cache alone, unless the user stopped the request or asked for a fresh copy.
    pub(super) fn fall_back(&self, name: &str, problem: Error) -> Result<()> {
        if problem.kind() != ErrorKind::Io || self.options.force_download {
            return Err(problem);
        }
        warn_once(format!("using the cached files of {name}, since {problem}"));
        _ = self.outage.set(problem);
        Ok(())
    }

    pub(super) fn find(&self, name: &str, file: &str) -> Result<Option<PathBuf>> {
        ensure!(is_inner_path(file), Argument, "{file:?} is not inside a model");
        let (known, is_forced) = (self.last_commit(), self.options.force_download);
        let cached = self.shelf.find(&known, file);
        let is_settled = cached.is_some() || self.shelf.is_absent(&known, file);
        if self.is_offline() || (is_settled && self.commit.get().is_some() && !is_forced) {
            return Ok(cached);
        }

        let revision = self.options.version();
        let mut answer = match self.remote.ask(revision, file, !is_settled) {
            Ok(answer) => answer,
            Err(problem) if is_settled => return self.fall_back(name, problem).map(|()| cached),
            // Some servers do not say of which commit a file is absent, and so leave no note of it.
            Err(problem) if self.commit.get().is_none() && self.shelf.snapshot(&known).is_dir() => {
                return self.fall_back(name, problem).map(|()| None);
            }
            Err(problem) => return Err(problem),
        };
        let Some(latest) = answer.commit.take() else {
            if let Some(commit) = self.commit.get().filter(|_| cached.is_none()) {
                self.shelf.remember_absence(commit, file);
            }
            if cached.is_some() {
                warn_once(format!("using the cached {file} of {name}, which the server does not have"));
            }
            return Ok(cached);
        };
        let commit = self.commit.get_or_init(|| latest.clone());
        if *commit != latest && commit != revision {
            // The branch has moved since the first file.
            answer = self.remote.ask(commit, file, true)?;
        }
        match &answer.version {
            None => self.shelf.remember_absence(commit, file),
            Some(version) => {
                if is_forced || self.shelf.find(commit, file).is_none() {
                    self.remote.fetch(&self.shelf, commit, file, version, is_forced)?;
                }
                self.shelf.remember(revision, commit);
            }
        }
        Ok(answer.version.and_then(|_| self.shelf.find(commit, file)))
    }
}
