//! Finding an installed toolkit, without loading it.

use std::fmt;
use std::path::{Path, PathBuf};

pub(crate) const SYSTEM_PREFIX: &str = "/usr/local/Ascend";
/// The runtime library from 8.5 on.
pub(crate) const SPLIT_RUNTIME: &str = "libacl_rt.so";
/// The runtime library of 8.x, deprecated since.
pub(crate) const SINGLE_RUNTIME: &str = "libascendcl.so";

#[derive(Debug)]
pub(crate) struct Installation {
    pub root: PathBuf,
    /// Whether it has the split libraries of 8.5 and later.
    pub split: bool,
}

impl Installation {
    /// The toolkit of this process, or a sentence on where it was looked for.
    pub fn find() -> Result<Self, String> {
        let mut prefixes = vec![PathBuf::from(SYSTEM_PREFIX)];
        prefixes.extend(std::env::home_dir().map(|home| home.join("Ascend")));
        Self::find_in(path_variable("ASCEND_HOME_PATH"), &prefixes)
    }

    fn find_in(chosen: Option<PathBuf>, prefixes: &[PathBuf]) -> Result<Self, String> {
        let note = if chosen.is_some() { "the first is ASCEND_HOME_PATH" } else { "ASCEND_HOME_PATH is not set" };
        let roots: Vec<_> = chosen.into_iter().chain(prefixes.iter().flat_map(|prefix| roots_under(prefix))).collect();
        roots.iter().find_map(|root| Self::at(root)).ok_or_else(|| {
            format!(
                "the CANN toolkit was not found; looked for lib64/{SPLIT_RUNTIME} and lib64/{SINGLE_RUNTIME} in {} \
                 ({note})",
                list_paths(&roots)
            )
        })
    }

    fn at(root: &Path) -> Option<Self> {
        let has = |name| root.join("lib64").join(name).is_file();
        let split = has(SPLIT_RUNTIME);
        (split || has(SINGLE_RUNTIME)).then(|| Self { root: root.into(), split })
    }

    pub fn libraries(&self) -> PathBuf {
        self.root.join("lib64")
    }

    /// What a user does to get the variables that CANN needs.
    pub fn advice(&self) -> String {
        format!("source the set_env.sh in or beside {}", self.root.display())
    }

    /// The folder of the operator package.
    pub fn opp(&self) -> PathBuf {
        path_variable("ASCEND_OPP_PATH").unwrap_or_else(|| self.root.join("opp"))
    }
}

impl fmt::Display for Installation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.root.display())?;
        let files = ["runtime/version.info", "share/info/runtime/version.info"].map(|file| self.root.join(file));
        if let Some(version) = files.iter().find_map(|file| recorded_version(file)) {
            write!(f, ", version {version}")?;
        }
        f.write_str(if self.split { ", split libraries (8.5 and later)" } else { ", 8.x libraries" })
    }
}

/// The folder in which CANN's operators will look for their kernels, or why they will find none. They go by variables
/// alone, wherever their libraries were loaded from.
pub(crate) fn kernel_folder() -> Result<PathBuf, String> {
    let latest = path_variable("ASCEND_HOME_PATH").map(|home| home.join("opp_latest")).filter(|path| path.is_dir());
    match latest.or_else(|| path_variable("ASCEND_OPP_PATH")) {
        Some(folder) if folder.is_dir() => Ok(folder),
        Some(folder) => Err(format!("ASCEND_OPP_PATH, {}, is not a folder", folder.display())),
        None => Err("ASCEND_OPP_PATH is not set".into()),
    }
}

/// The release named in one of the vendor's `version.info` files.
pub(crate) fn recorded_version(file: &Path) -> Option<String> {
    let text = std::fs::read_to_string(file).ok()?;
    let value = |key: &str| text.lines().find_map(|line| line.strip_prefix(key));
    let release = value("version_dir=").filter(|folder| folder.starts_with(|c: char| c.is_ascii_digit()));
    release.or_else(|| value("Version=")).map(|version| version.trim().into())
}

fn roots_under(prefix: &Path) -> Vec<PathBuf> {
    let mut versioned = entries(prefix, |name| name.starts_with("cann-"));
    versioned.sort_by_key(|root| std::cmp::Reverse(version_numbers(root)));
    [prefix.join("cann"), prefix.join("ascend-toolkit/latest")].into_iter().chain(versioned).collect()
}

fn version_numbers(root: &Path) -> Vec<u32> {
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    name.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

pub(crate) fn path_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The entries of a folder whose names pass `wanted`, sorted. An unreadable folder has none.
pub(crate) fn entries(folder: &Path, wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let found = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = found.filter(|e| wanted(&e.file_name().to_string_lossy())).map(|e| e.path()).collect();
    paths.sort();
    paths
}

pub(crate) fn list_paths(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn install(root: PathBuf, library: &str) -> PathBuf {
        std::fs::create_dir_all(root.join("lib64")).unwrap();
        std::fs::write(root.join("lib64").join(library), "").unwrap();
        root
    }

    #[test]
    fn the_chosen_root_wins_then_the_links_then_the_newest_version() {
        let folder = tempfile::tempdir().unwrap();
        let prefix = [folder.path().to_owned()];
        let found = |chosen| Installation::find_in(chosen, &prefix).unwrap();
        install(prefix[0].join("cann-9.2.0"), SPLIT_RUNTIME);
        let newest = install(prefix[0].join("cann-9.10.0"), SPLIT_RUNTIME);
        assert_eq!((found(None).root, found(None).split), (newest, true));
        let latest = install(prefix[0].join("ascend-toolkit/latest"), SINGLE_RUNTIME);
        assert_eq!((found(Some(prefix[0].join("absent"))).root, found(None).split), (latest, false));
        let chosen = install(prefix[0].join("mine"), SINGLE_RUNTIME);
        assert_eq!(found(Some(chosen.clone())).root, chosen);
    }

    #[test]
    fn a_failed_search_says_where_it_looked() {
        let folder = tempfile::tempdir().unwrap();
        let message = Installation::find_in(None, &[folder.path().into()]).unwrap_err();
        for part in ["ascend-toolkit/latest", SPLIT_RUNTIME, SINGLE_RUNTIME, "ASCEND_HOME_PATH is not set"] {
            assert!(message.contains(part), "{message}");
        }
    }
}
