//! Where models come from and where they are kept: what the caller says, or else the environment.

use std::path::PathBuf;

use mindtorch::Result;
use mindtorch::internal::error;

/// A service that has models.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// Hugging Face, or the mirror in `HF_ENDPOINT`.
    HuggingFace,
    /// ModelScope, or the server in `MODELSCOPE_ENDPOINT`.
    ModelScope,
}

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
    /// The service. By default it is Hugging Face, unless `MINDTORCH_USE_MODELSCOPE` is on.
    pub source: Option<Source>,
}

macro_rules! setters {
    ($($name:ident: $type:ty => $value:expr;)+) => {$(
        #[doc = concat!("Sets `", stringify!($name), "`.")]
        #[must_use]
        pub fn $name(self, $name: $type) -> Self {
            Self { $name: $value, ..self }
        }
    )+};
}

pub(crate) use setters;

impl RepoOptions {
    setters! {
        revision: impl Into<String> => Some(revision.into());
        subfolder: impl Into<String> => Some(subfolder.into());
        token: impl Into<String> => Some(token.into());
        cache_dir: impl Into<PathBuf> => Some(cache_dir.into());
        local_files_only: bool => local_files_only;
        force_download: bool => force_download;
        source: Source => Some(source);
    }

    pub(super) fn service(&self) -> Source {
        self.source.unwrap_or(if is_on("MINDTORCH_USE_MODELSCOPE") { Source::ModelScope } else { Source::HuggingFace })
    }

    pub(super) fn version(&self) -> &str {
        match (self.service(), self.revision.as_deref()) {
            (Source::ModelScope, None | Some("main")) => "master",
            (_, revision) => revision.unwrap_or("main"),
        }
    }

    /// The setting that forbids requests, if one does.
    pub(super) fn offline_setting(&self) -> Option<&'static str> {
        let own = [(self.local_files_only, "local_files_only"), (!cfg!(feature = "hub"), "a build without `hub`")];
        let variables = ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"].map(|name| (is_on(name), name));
        own.into_iter().chain(variables).find_map(|(is_set, name)| is_set.then_some(name))
    }

    pub(super) fn cache(&self) -> Result<PathBuf> {
        let standard = || match self.service() {
            Source::HuggingFace => folder_in("HF_HUB_CACHE")
                .or_else(|| folder_in("HUGGINGFACE_HUB_CACHE"))
                .or_else(|| Some(home()?.join("hub"))),
            Source::ModelScope => {
                Some(folder_in("MODELSCOPE_CACHE").or_else(|| Some(caches()?.join("modelscope")))?.join("mindtorch"))
            }
        };
        let cache = self.cache_dir.clone().or_else(standard);
        cache.ok_or_else(|| error!(Io, "there is no home folder for the cache; set HF_HOME"))
    }

    #[cfg(feature = "hub")]
    pub(super) fn secret(&self) -> Option<String> {
        let stored =
            || std::fs::read_to_string(folder_in("HF_TOKEN_PATH").or_else(|| Some(home()?.join("token")))?).ok();
        let implicit = || match self.service() {
            Source::HuggingFace if is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN") => None,
            Source::HuggingFace => variable("HF_TOKEN").or_else(|| variable("HUGGING_FACE_HUB_TOKEN")).or_else(stored),
            Source::ModelScope => variable("MODELSCOPE_API_TOKEN"),
        };
        let token = self.token.clone().or_else(implicit)?;
        Some(token.trim_start_matches('\u{feff}').trim().to_owned()).filter(|token| !token.is_empty())
    }
}

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn is_on(name: &str) -> bool {
    variable(name).is_some_and(|value| ["1", "true", "yes", "on"].contains(&value.trim().to_lowercase().as_str()))
}

fn folder_in(name: &str) -> Option<PathBuf> {
    let text = variable(name)?;
    Some(text.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest))).unwrap_or(text.into()))
}

fn caches() -> Option<PathBuf> {
    folder_in("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")))
}

fn home() -> Option<PathBuf> {
    folder_in("HF_HOME").or_else(|| Some(caches()?.join("huggingface")))
}
