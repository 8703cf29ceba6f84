//! Python's pickles, read as data. Nothing that one names is ever imported or called.

mod opcodes;

mod globals;

mod graph;

mod text;

mod parse;

mod placeholder;

mod tensors;

mod numpy;

mod forms;

mod build;

mod output;

mod copy;

mod pickler;

pub(super) use build::build;
pub(super) use graph::{Node, Pickle, malformed};
pub(super) use pickler::pickle;
pub use placeholder::Placeholder;
pub(super) use tensors::StorageRecord;
