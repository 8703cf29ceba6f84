//! The protocol of ModelScope, as its client `modelscope_hub` 0.5 speaks it.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use mindtorch::Result;
use mindtorch::internal::{bail, ensure};
use sha2::{Digest, Sha256};

use super::http::{Client, not_a_hub};
use super::version::{Answer, Version, as_name, encoded};
use crate::hub::cache::is_commit;

/// The server cuts a listing off here, without saying so.
const MOST_ENTRIES: usize = 3000;

/// A revision's files. One request tells of them all.
pub(super) struct Listing {
    commit: String,
    files: BTreeMap<String, Version>,
}

impl Listing {
    fn fetch(client: &Client, repo: &str, revision: &str, is_patient: bool) -> Result<Self> {
        let (base, query) =
            (format!("{}/api/v1/models/{repo}/repo", client.endpoint), format!("Revision={}", encoded(revision)));
        let url = format!("{base}/files?{query}&Recursive=True");
        let body = client.json(&url, is_patient)?;
        let Some(entries) = body["Data"]["Files"].as_array().or(body["Data"].as_array()) else {
            let Some(message) = body["Message"].as_str() else { return Err(not_a_hub(&url)) };
            bail!(Io, "{url} lists no files: {message:?}");
        };
        ensure!(
            entries.len() < MOST_ENTRIES,
            Unsupported,
            "{repo} has more files than the {MOST_ENTRIES} that ModelScope lists"
        );
        let version = |entry: &serde_json::Value| {
            let (path, etag) = (entry["Path"].as_str()?, as_name(&entry["Sha256"].as_str()?.to_lowercase())?);
            let url = format!("{base}?{query}&FilePath={}", encoded(path));
            Some((path.to_owned(), Version { url, etag, size: entry["Size"].as_u64() }))
        };
        let files: Option<BTreeMap<_, _>> =
            entries.iter().filter(|entry| entry["Type"] != "tree").map(version).collect();
        let files = files.ok_or_else(|| not_a_hub(&url))?;

        // The listing names no commit, so its content stands for one.
        let digest = files
            .iter()
            .fold(Sha256::new(), |digest, (path, file)| digest.chain_update(format!("{path}\0{}\0", file.etag)));
        let commit =
            if is_commit(revision) { revision.into() } else { format!("{:x}", digest.finalize())[..40].into() };
        Ok(Self { commit, files })
    }

    pub(super) fn answer(&self, file: &str) -> Answer {
        Answer { commit: Some(self.commit.clone()), version: self.files.get(file).cloned() }
    }

    pub(super) fn names(&self) -> (String, Vec<String>) {
        (self.commit.clone(), self.files.keys().cloned().collect())
    }
}

/// Keeps the first listing, which a model's later files are then taken from.
#[derive(Default)]
pub(super) struct Listings(OnceLock<Arc<Listing>>);

impl Listings {
    pub(super) fn get(&self, client: &Client, repo: &str, revision: &str, is_patient: bool) -> Result<Arc<Listing>> {
        if let Some(listing) = self.0.get() {
            return Ok(listing.clone());
        }
        let listing = Listing::fetch(client, repo, revision, is_patient)?;
        Ok(self.0.get_or_init(|| Arc::new(listing)).clone())
    }
}
