//! Python's `glob`, over the replaceable file system.

use glob::Pattern;
use mindtorch::Result;
use mindtorch::internal::{error, family};

use super::os::path::join;
use super::os::{is_folder, kind_of, names_in};
use crate::console::User;

struct Search<'a> {
    root: &'a str,
    is_recursive: bool,
    includes_hidden: bool,
    found: Vec<String>,
}

/// The crate refuses what Python takes: `**` within a name, and a `[` that nothing closes.
fn pattern_of(part: &str) -> Result<Pattern> {
    let mut spelled = String::new();
    for (at, character) in part.char_indices() {
        match character {
            '*' if spelled.ends_with('*') => {}
            '[' if !part[at + 1..].trim_start_matches('!').chars().skip(1).any(|later| later == ']') => {
                spelled += if spelled.ends_with('[') { "[" } else { "[[]" };
            }
            _ => spelled.push(character),
        }
    }
    Pattern::new(&spelled).map_err(|problem| error!(Argument, "{part:?} is not a valid pattern: {}", problem.msg))
}

impl Search<'_> {
    /// A folder that cannot be read has no matches.
    fn entries(&self, folder: &str, shows_hidden: bool) -> Vec<String> {
        let folder = join(self.root, folder);
        let mut names = names_in(if folder.is_empty() { "." } else { &folder }).unwrap_or_default();
        names.retain(|name| shows_hidden || self.includes_hidden || !name.starts_with('.'));
        names
    }

    /// Adds the paths that start with `path` and go on as `parts` say.
    fn visit(&mut self, path: &str, parts: &[&str]) -> Result<()> {
        User::current().check_interrupt()?;
        let whole = join(self.root, path);
        let Some((&part, rest)) = parts.split_first() else {
            self.found.extend(kind_of(&whole).filter(|_| !path.is_empty()).map(|_| path.to_owned()));
            return Ok(());
        };
        if !path.is_empty() && !is_folder(&whole) {
            return Ok(());
        }
        if part == "**" && self.is_recursive {
            self.visit(&if rest.is_empty() { join(path, "") } else { path.into() }, rest)?;
            self.descend(path, rest)
        } else if part.contains(['*', '?', '[']) {
            let (pattern, names) = (pattern_of(part)?, self.entries(path, part.starts_with('.')));
            names.iter().filter(|name| pattern.matches(name)).try_for_each(|name| self.visit(&join(path, name), rest))
        } else {
            self.visit(&join(path, part), rest)
        }
    }

    fn descend(&mut self, folder: &str, rest: &[&str]) -> Result<()> {
        self.entries(folder, false).iter().map(|name| join(folder, name)).try_for_each(|path| {
            self.visit(&path, rest)?;
            self.descend(&path, rest)
        })
    }
}

family! {
    /// The paths that match a pattern of `*`, `?` and `[a-z]`, sorted. If `recursive`, `**` is any number of folders.
    /// >>> glob.glob("runs/**/*.pt", recursive=True)
    [glob] fn glob | iglob(pathname: String; root_dir: Option<String> = None, recursive: bool = false, include_hidden: bool = false) => {
        let root = root_dir.unwrap_or_default();
        let mut search = Search { root: &root, is_recursive: recursive, includes_hidden: include_hidden, found: Vec::new() };
        let parts: Vec<&str> = pathname.trim_start_matches('/').split('/').collect();
        search.visit(if pathname.starts_with('/') { "/" } else { "" }, &parts)?;
        search.found.sort_unstable();
        search.found
    };
    /// A pattern that matches just this path.
    /// >>> glob.escape("run[1]")
    [glob] fn escape(pathname: String) => pathname.replace('[', "[[]").replace('*', "[*]").replace('?', "[?]");
}
