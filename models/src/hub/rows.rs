//! The script functions of the Hub.

use mindtorch::internal::{family, named};

use super::{Repo, RepoOptions};

family! {
    /// The path of a file of a Hugging Face model, which is fetched into the standard cache unless it is there. `repo`
    /// can also be a local folder.
    /// >>> try { hub.download("./my-model", "config.json"); } catch (problem) { print(problem); }
    [hub] fn download(repo: String, file: String; revision: String = "main") => named("hub.download", || {
        Ok(Repo::open(&repo, &RepoOptions::default().revision(revision))?.file(&file)?.to_string_lossy().into_owned())
    });
}
