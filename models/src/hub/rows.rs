//! The script functions of the Hub.

use std::path::PathBuf;

use mindtorch::Result;
use mindtorch::internal::{OneOrMany, family, named};

use super::{Repo, RepoOptions, SnapshotOptions};

/// Opens a model with the keywords that all of huggingface_hub's and transformers' loaders have.
pub(crate) fn open(
    name: &str,
    (revision, subfolder, token, cache_dir): (Option<String>, Option<String>, Option<String>, Option<String>),
    (local_files_only, force_download): (bool, bool),
) -> Result<Repo> {
    let cache_dir = cache_dir.map(PathBuf::from);
    Repo::open(
        name,
        &RepoOptions { revision, subfolder, token, cache_dir, local_files_only, force_download, source: None },
    )
}

fn with_shards(repo: &Repo, file: &str) -> Result<String> {
    let path = repo.file(file)?;
    if repo.hosted.is_some() && [".safetensors.index.json", ".bin.index.json"].iter().any(|end| file.ends_with(end)) {
        repo.shards(file)?;
    }
    Ok(path.to_string_lossy().into_owned())
}

family! {
    /// The path of a file of a Hugging Face model, which is fetched into the standard cache unless it is there. `repo`
    /// can also be a local folder. An index of shards comes with its shards.
    /// >>> try { hub.download("./my-model", "config.json"); } catch (problem) { print(problem); }
    [hub] fn download(
        repo: String, file: String; revision: Option<String> = None, subfolder: Option<String> = None,
        token: Option<String> = None, cache_dir: Option<String> = None, local_files_only: bool = false,
        force_download: bool = false
    ) => named("hub.download", || {
        with_shards(&open(&repo, (revision, subfolder, token, cache_dir), (local_files_only, force_download))?, &file)
    });
    /// Fetches a model's files, or those that the patterns pick, and gives their folder.
    /// >>> try { hub.snapshot_download("./my-model", allow_patterns=["*.json"]); } catch (problem) { print(problem); }
    [hub] fn snapshot_download(
        repo_id: String; revision: Option<String> = None, allow_patterns: Option<OneOrMany<String>> = None,
        ignore_patterns: Option<OneOrMany<String>> = None, local_dir: Option<String> = None, token: Option<String> = None,
        cache_dir: Option<String> = None, local_files_only: bool = false, force_download: bool = false
    ) => named("hub.snapshot_download", || {
        let options = SnapshotOptions {
            allow_patterns: allow_patterns.map(|patterns| patterns.0),
            ignore_patterns: ignore_patterns.map(|patterns| patterns.0).unwrap_or_default(),
            local_dir: local_dir.map(PathBuf::from),
        };
        let repo = open(&repo_id, (revision, None, token, cache_dir), (local_files_only, force_download))?;
        Ok(repo.snapshot(&options)?.to_string_lossy().into_owned())
    });
}
