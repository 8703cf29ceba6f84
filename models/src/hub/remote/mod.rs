//! What a server has of a model, and fetching it into the cache.

mod proxy;

mod http;

mod version;

mod hugging_face;
mod modelscope;

mod transfer;

mod store;

use mindtorch::Result;

use self::http::Client;
use self::modelscope::Listings;
use self::version::{Answer, Version};
use super::cache::Shelf;
use super::{RepoOptions, Source};

/// One model on its server.
pub(super) struct Remote {
    client: Client,
    repo: String,
    source: Source,
    listings: Listings,
}

impl Remote {
    pub(super) fn new(repo: &str, options: &RepoOptions) -> Self {
        Self {
            client: Client::new(options),
            repo: repo.into(),
            source: options.service(),
            listings: Listings::default(),
        }
    }

    /// Asks about a file. A busy server is asked again only if `is_patient`.
    pub(super) fn ask(&self, revision: &str, file: &str, is_patient: bool) -> Result<Answer> {
        match self.source {
            Source::HuggingFace => hugging_face::ask(&self.client, &self.repo, revision, file, is_patient),
            Source::ModelScope => Ok(self.listings.get(&self.client, &self.repo, revision, is_patient)?.answer(file)),
        }
    }

    /// The revision's commit, and the names of its files.
    pub(super) fn list(&self, revision: &str) -> Result<(String, Vec<String>)> {
        match self.source {
            Source::HuggingFace => hugging_face::list(&self.client, &self.repo, revision),
            Source::ModelScope => Ok(self.listings.get(&self.client, &self.repo, revision, true)?.names()),
        }
    }

    pub(super) fn fetch(
        &self,
        shelf: &Shelf,
        commit: &str,
        file: &str,
        version: &Version,
        is_forced: bool,
    ) -> Result<()> {
        store::store(shelf, commit, file, &version.etag, is_forced, |draft| {
            transfer::fill(&self.client, version, file, draft)
        })
    }
}
