//! What stands for the server in a build without the `hub` feature, which is always offline.

use mindtorch::Result;
use mindtorch::internal::bail;

use super::RepoOptions;
use super::cache::Shelf;

pub(super) struct Remote;

pub(super) struct Answer {
    pub commit: Option<String>,
    pub version: Option<()>,
}

fn refuse<T>() -> Result<T> {
    bail!(Unsupported, "this build of mindtorch-models lacks the `hub` feature")
}

impl Remote {
    pub(super) fn new(_: &str, _: &RepoOptions) -> Self {
        Self
    }

    pub(super) fn ask(&self, _: &str, _: &str, _: bool) -> Result<Answer> {
        refuse()
    }

    pub(super) fn list(&self, _: &str) -> Result<(String, Vec<String>)> {
        refuse()
    }

    pub(super) fn fetch(&self, _: &Shelf, _: &str, _: &str, _: &(), _: bool) -> Result<()> {
        refuse()
    }
}
