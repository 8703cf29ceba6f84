//! A model's whole folder.

use std::fs;
use std::path::PathBuf;

use glob::Pattern;
use mindtorch::Result;
use mindtorch::internal::error;

use super::Repo;
use super::cache::{make_parent, unwritable};
use super::options::setters;
use super::repo::Hosted;

/// Which files [`Repo::snapshot`] takes, and where to. In a pattern, `*` also matches `/`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SnapshotOptions {
    /// If given, only the files that match one of these.
    pub allow_patterns: Option<Vec<String>>,
    /// None of the files that match one of these.
    pub ignore_patterns: Vec<String>,
    /// A folder to copy the files to.
    pub local_dir: Option<PathBuf>,
}

impl SnapshotOptions {
    setters! {
        allow_patterns: Vec<String> => Some(allow_patterns);
        ignore_patterns: Vec<String> => ignore_patterns;
        local_dir: impl Into<PathBuf> => Some(local_dir.into());
    }
}

fn compiled(patterns: &[String]) -> Result<Vec<Pattern>> {
    let compile = |text: &String| {
        let whole = if text.ends_with('/') { format!("{text}*") } else { text.clone() };
        Pattern::new(&whole.replace("**", "*")).map_err(|cause| error!(Argument, "{text:?} is not a pattern: {cause}"))
    };
    patterns.iter().map(compile).collect()
}

impl Hosted {
    /// The names of the model's files; `None` if only the cache can be asked, and it has no list.
    fn listing(&self, name: &str) -> Result<Option<Vec<String>>> {
        let known = self.last_commit();
        let stored = self.shelf.listing(&known);
        if self.is_offline() || (stored.is_some() && self.commit.get().is_some()) {
            return Ok(stored);
        }
        match self.remote.list(self.commit.get().map_or(self.options.version(), String::as_str)) {
            Ok((latest, files)) => {
                let commit = self.commit.get_or_init(|| latest);
                self.shelf.remember_listing(commit, &files);
                Ok(Some(files))
            }
            Err(problem) if self.shelf.snapshot(&known).is_dir() => self.fall_back(name, problem).map(|()| stored),
            Err(problem) => Err(problem),
        }
    }
}

impl Repo {
    /// Fetches the model's files, and gives their folder. A model that is a folder is given as it is.
    pub fn snapshot(&self, options: &SnapshotOptions) -> Result<PathBuf> {
        let Some(hosted) = &self.hosted else {
            let name = self.name();
            mindtorch::internal::ensure!(
                options.local_dir.is_none(),
                Argument,
                "{name:?} is a folder, so it takes no local_dir"
            );
            return Ok(name.into());
        };
        let allowed = options.allow_patterns.as_deref().map(compiled).transpose()?;
        let ignored = compiled(&options.ignore_patterns)?;
        let is_wanted = |file: &&String| {
            let is_among = |patterns: &Vec<Pattern>| patterns.iter().any(|pattern| pattern.matches(file));
            allowed.as_ref().is_none_or(is_among) && !is_among(&ignored)
        };

        let (listing, commit) = (hosted.listing(self.name())?, hosted.last_commit());
        let folder = hosted.shelf.snapshot(&commit);
        let Some(files) = listing else {
            let is_usable = folder.is_dir() && options.local_dir.is_none();
            return if is_usable { Ok(folder) } else { Err(self.lacks("the list of the files")) };
        };
        for file in files.iter().filter(is_wanted) {
            let cached = hosted.find(self.name(), file)?.ok_or_else(|| self.lacks(file))?;
            if let Some(path) = options.local_dir.as_ref().map(|folder| folder.join(file)) {
                // The next copy takes up the name of one that was killed.
                let draft = path.with_added_extension("incomplete");
                let copied =
                    make_parent(&path).and_then(|()| fs::copy(cached, &draft)).and_then(|_| fs::rename(&draft, &path));
                copied
                    .map_err(|cause| error!(Io, "cannot write {path:?}: {cause}"))
                    .inspect_err(|_| _ = fs::remove_file(&draft))?;
            }
        }
        hosted.shelf.remember(hosted.options.version(), &commit);
        let folder = options.local_dir.clone().unwrap_or(folder);
        fs::create_dir_all(&folder).map_err(unwritable(&folder))?;
        Ok(folder)
    }
}
