//! Tensors as text, in files, and to and from other libraries' arrays.

#[cfg(feature = "checkpoints")]
mod checkpoint;
pub(crate) mod files;
#[cfg(feature = "image")]
pub(crate) mod image;
mod ndarray;
mod print;
pub(crate) mod text;

#[cfg(all(feature = "checkpoints", feature = "image"))]
pub(crate) use checkpoint::read_plain_pickle;
#[cfg(feature = "checkpoints")]
pub(crate) use checkpoint::{from_bytes, save_shards, to_bytes};

/// What the crate's root exports.
pub mod public {
    #[cfg(feature = "checkpoints")]
    pub use super::checkpoint::{LoadOptions, SaveOptions, load, load_with, save, save_with};
    pub use super::print::{PrintOptions, printoptions, set_printoptions};

    /// What [`load`] gives, as an [`Object`](crate::Object), for the values that [`Value`](crate::Value) does not list.
    #[cfg(feature = "checkpoints")]
    pub mod serialization {
        pub use crate::io::checkpoint::objects::{BigInt, Bytes};
        pub use crate::io::checkpoint::pickle::Placeholder;
        pub use crate::value::Complex;
    }
}

/// What `mindtorch::internal` exports: the way for a host to replace the file system.
pub mod internal {
    #[cfg(feature = "checkpoints")]
    pub use super::checkpoint::stream::{StoredTensor, for_each_stored};
    pub use super::files::{EntryKind, FileSystem, MemoryFiles, OpenFile, read_file, set_file_system, write_file};
    pub use super::files::{WriteMode, file_system, prepare_for_appending};
    #[cfg(feature = "image")]
    pub use super::image::encode_png;
    pub use super::text::{Encoding, decode_text, encode_text};
}

pub(crate) static FAMILIES: &[&crate::signature::Family] = &[
    &print::FAMILY,
    #[cfg(feature = "checkpoints")]
    &checkpoint::rows::FAMILY,
];
