//! Images as data.

mod folder;
pub(super) mod rows;

pub use folder::ImageFolder;
