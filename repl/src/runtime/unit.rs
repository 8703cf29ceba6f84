//! One file, or one entry of a session, with what its code refers to.

use std::path::PathBuf;
use std::sync::Arc;

use super::globals::{Globals, Slot};
use crate::syntax::{Location, Source, Tables};
use crate::values::Text;

pub(super) struct Unit {
    pub source: Arc<Source>,
    /// Where its imports are looked for.
    pub folder: PathBuf,
    pub globals: Arc<Globals>,
    /// The entries of its [`Tables`].
    pub texts: Vec<Text>,
    pub slots: Vec<Arc<Slot>>,
}

impl Unit {
    pub fn new(source: Arc<Source>, folder: PathBuf, globals: Arc<Globals>, tables: Tables) -> Self {
        let slots = tables.globals.iter().map(|name| globals.slot(name)).collect();
        Self { source, folder, globals, texts: tables.texts.into_iter().map(Text::from).collect(), slots }
    }

    pub fn location(&self, at: usize) -> Location {
        Location { source: Arc::clone(&self.source), at }
    }
}
