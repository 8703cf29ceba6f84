//! Tensors as text, in files, and to and from other libraries' arrays.

pub(crate) mod charset;
mod checkpoint;
pub(crate) mod files;
pub(crate) mod image;
mod ndarray;
mod print;
pub(crate) mod text;

/// What the crate's root exports.
pub mod public {
    pub use super::checkpoint::{LoadOptions, SaveOptions, load, load_with, save, save_with};
    pub use super::print::{PrintOptions, printoptions, set_printoptions};
}

/// What `mindtorch::internal` exports: the way for a host to replace the file system.
pub mod internal {
    pub use super::files::{EntryKind, FileSystem, MemoryFiles, OpenFile, read_file, set_file_system, write_file};
    pub use super::files::{WriteMode, file_system, prepare_for_appending};
    pub use super::image::encode_png;
}

pub(crate) static FAMILIES: &[&crate::signature::Family] = &[&print::FAMILY, &checkpoint::rows::FAMILY];
