//! Images as data.

mod cifar;
mod folder;
mod prepare;
pub(super) mod rows;
mod set;

pub use folder::ImageFolder;
pub use set::ImageSet;
