//! Imported script files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::machine::{Flow, Machine};
use super::namespace::Namespace;
use super::unit::Unit;
use crate::fault::{fail, fault};
use crate::syntax::{Mode, Node, Source};
use crate::values::{self, Dynamic, Members, Result};

/// The files that one interpreter has imported.
#[derive(Default)]
pub(super) struct Imports {
    files: Mutex<HashMap<PathBuf, File>>,
    /// Every version of every file, whose functions may still be in use.
    namespaces: Mutex<Vec<Namespace>>,
}

enum File {
    Running,
    Loaded { text: String, exports: Dynamic },
}

pub(crate) fn read_source(path: &Path) -> Result<Source> {
    let text = match crate::examples::text_at(path) {
        Some(text) => text.to_owned(),
        None => String::from_utf8(
            mindtorch::internal::read_file(path).map_err(|error| fault!("cannot read the script: {error}"))?,
        )
        .map_err(|_| fault!("cannot read {}: it is not UTF-8", path.display()))?,
    };
    Ok(Source { name: path.display().to_string(), text })
}

/// The file that `import "name"` means. The extension is optional.
pub(super) fn locate(folder: &Path, name: &str) -> PathBuf {
    folder.join(if name.ends_with(".rhai") { name.to_owned() } else { format!("{name}.rhai") })
}

impl Machine<'_> {
    pub(super) fn import(&mut self, path: &Node) -> Flow {
        Ok(Imports::load(self.unit, &values::to_text(&self.eval(path)?, "an import's path")?)?)
    }
}

impl Imports {
    /// Runs a file, unless it has run and not changed since, and gives what it exports.
    fn load(importer: &Unit, name: &str) -> Result {
        let (host, imports) = (&importer.globals.host, &importer.globals.imports);
        let path = locate(&importer.folder, name);
        let source = read_source(&path)?;
        let key = path.canonicalize().unwrap_or_else(|_| path.clone());
        match imports.files.lock().get(&key) {
            Some(File::Running) => fail!("{} imports itself, directly or through other files", source.name),
            Some(File::Loaded { text, exports }) if *text == source.text => return Ok(exports.clone()),
            _ => {}
        }

        imports.files.lock().insert(key.clone(), File::Running);
        let text = source.text.clone();
        let mut namespace = Namespace::for_import(Arc::clone(host), Arc::clone(imports));
        let exports = namespace.compile(source, path.parent().unwrap_or(&path), Mode::File).and_then(|mut script| {
            namespace.run(&mut script)?;
            Ok(Members::package(name, namespace.exports(&script)))
        });
        imports.namespaces.lock().push(namespace);
        match &exports {
            Ok(exports) => imports.files.lock().insert(key, File::Loaded { text, exports: exports.clone() }),
            Err(_) => imports.files.lock().remove(&key),
        };
        exports
    }

    pub fn clear(&self) {
        self.files.lock().clear();
        self.namespaces.lock().clear();
    }
}
