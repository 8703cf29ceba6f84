//! One model's files, wherever they are.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use mindtorch::Result;
use mindtorch::internal::{bail, error, read_file};

/// Which version of a model to take, and how. The names are those of transformers' `from_pretrained`.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct RepoOptions {
    /// A branch, a tag or a commit.
    pub revision: Option<String>,
    /// The folder inside the model that file names start from.
    pub subfolder: Option<String>,
    /// The access token, in place of the environment's.
    pub token: Option<String>,
    /// The cache, in place of the environment's.
    pub cache_dir: Option<PathBuf>,
    /// Whether to make no request.
    pub local_files_only: bool,
    /// Whether to fetch files again that are in the cache.
    pub force_download: bool,
}

impl RepoOptions {
    /// Sets the branch, tag or commit.
    #[must_use]
    pub fn revision(self, revision: impl Into<String>) -> Self {
        Self { revision: Some(revision.into()), ..self }
    }
}

/// A model on the Hub, or in a folder.
pub struct Repo {
    name: String,
    options: RepoOptions,
}

impl Repo {
    /// The model with a name such as `owner/model`, or in this folder.
    pub fn open(name: &str, options: &RepoOptions) -> Result<Self> {
        Ok(Self { name: name.into(), options: options.clone() })
    }

    /// The name or folder that it was opened with.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The path of a file, which is fetched unless it is in the cache.
    pub fn file(&self, file: &str) -> Result<PathBuf> {
        let file = Path::new(self.options.subfolder.as_deref().unwrap_or_default()).join(file);
        super::download::locate(&self.name, &file.to_string_lossy(), self.options.revision.as_deref().unwrap_or("main"))
    }

    /// As [`Repo::file`], but `None` if the model has no such file.
    pub fn optional_file(&self, file: &str) -> Result<Option<PathBuf>> {
        let is_absence =
            |text: String| ["has no file", "does not exist", "not in the cache"].iter().any(|end| text.contains(end));
        self.file(file)
            .map(Some)
            .or_else(|problem| if is_absence(problem.to_string()) { Ok(None) } else { Err(problem) })
    }

    /// The files that hold the weights once: safetensors if there are any, as one file or as an index's shards.
    pub fn weights(&self) -> Result<Vec<PathBuf>> {
        for name in ["model.safetensors", "pytorch_model.bin"] {
            if let Some(path) = self.optional_file(name)? {
                return Ok(vec![path]);
            }
            if let Some(path) = self.optional_file(&format!("{name}.index.json"))? {
                let index: serde_json::Value = serde_json::from_slice(&read_file(&path)?).unwrap_or_default();
                let map = index["weight_map"].as_object().ok_or_else(|| error!(Io, "{path:?} has no weight_map"))?;
                let shards: BTreeSet<_> = map.values().filter_map(|shard| shard.as_str()).collect();
                return shards.into_iter().map(|shard| self.file(shard)).collect();
            }
        }
        bail!(Io, "{} has no model.safetensors or pytorch_model.bin, and no index of shards", self.name)
    }
}
