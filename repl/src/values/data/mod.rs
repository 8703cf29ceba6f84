//! How values are laid out in memory. Cloning any of them takes constant time.

mod cell;
mod container;
mod dynamic;
mod text;
mod twin;
mod watch;

pub(crate) use cell::Cell;
pub(crate) use container::{Array, Change, Divergence, Form, List, Map, Part, take_outdated_read};
pub(crate) use dynamic::Dynamic;
pub(crate) use text::Text;
pub(crate) use twin::{locate_dict_change, note_dict_change, note_dict_read};
pub(crate) use watch::{Fate, Watch};
