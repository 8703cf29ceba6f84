//! Functions that take any keywords, as Python's do with `**kwargs`.

use mindtorch::internal::{FromValue, ensure, named};
use mindtorch::{Arguments, Object, Result, Value};

use crate::config::convert;
use crate::hub::RepoOptions;

/// The arguments that have not been taken yet.
pub(super) struct Keywords(pub Vec<(String, Value)>);

/// A function whose positional arguments get the names in `positional`.
pub(super) fn with_keywords<T: Into<Value>>(
    name: &'static str,
    positional: &'static [&'static str],
    body: impl Fn(Keywords) -> Result<T> + Send + Sync + 'static,
) -> Object {
    Object::function(move |Arguments { positional: given, keywords }| {
        named(name, || {
            let names = positional.join(", ");
            ensure!(given.len() <= positional.len(), Argument, "only ({names}) can be given by position; use keywords");
            let mut all: Vec<_> = positional.iter().map(|name| (*name).to_owned()).zip(given.iter().cloned()).collect();
            for (name, value) in keywords {
                ensure!(all.iter().all(|(other, _)| other != name), Argument, "argument `{name}` is given twice");
                all.push((name.clone(), value.clone()));
            }
            body(Keywords(all)).map(Into::into)
        })
    })
}

impl Keywords {
    /// An argument that is not given is `None`.
    pub fn take<T: FromValue>(&mut self, name: &str) -> Result<T> {
        let position = self.0.iter().position(|(given, _)| given == name);
        convert(name, &position.map(|position| self.0.remove(position).1).unwrap_or_default())
    }

    pub fn flag(&mut self, name: &str) -> Result<bool> {
        Ok(self.take::<Option<bool>>(name)?.unwrap_or(false))
    }

    pub fn repo_options(&mut self) -> Result<RepoOptions> {
        Ok(RepoOptions {
            revision: self.take("revision")?,
            subfolder: self.take("subfolder")?,
            cache_dir: self.take::<Option<String>>("cache_dir")?.map(Into::into),
            local_files_only: self.flag("local_files_only")?,
            force_download: self.flag("force_download")?,
            source: None,
            token: match self.take("token")? {
                Value::Bool(true) => None,
                // An empty token is never sent.
                Value::Bool(false) => Some(String::new()),
                token => convert("token", &token)?,
            },
        })
    }

    /// Gives the rest to `set`.
    pub fn apply(self, set: impl Fn(&str, Value) -> Result<()>) -> Result<()> {
        self.0.into_iter().try_for_each(|(name, value)| set(&name, value))
    }

    pub fn finish(self) -> Result<()> {
        self.apply(|name, _| Err(mindtorch::internal::error!(Argument, "the argument `{name}` is not implemented")))
    }
}
