//! torchvision's transforms and grids.

mod picture;

mod resample;

mod transform;

mod pipeline;

mod crop;

mod resize;

mod shade;

mod colour;

mod grid;

pub(super) mod rows;

pub use colour::JitterOptions;
pub use crop::{BorderMode, CropOptions};
pub use grid::{GridOptions, make_grid, save_image};
pub(super) use pipeline::Pipeline;
pub use resample::InterpolationMode;
pub use resample::resize_picture;
pub use resize::{ResizeOptions, ResizedCropOptions};
pub use transform::Transform;
