//! Ready-made data sets, and readers for your own tables, text and images.
//!
//! `digits` and [`mnist`] give `(images, labels)` on the CPU: float32 of shape `[count, 1, height, width]`, from 0 for
//! the background to 1 for full ink, and int64 of shape `[count]`.

use std::path::{Path, PathBuf};

#[cfg(feature = "digits")]
pub use super::digits::digits;
use super::idx::{holds_idx, read_part, to_tensors};
#[cfg(feature = "image")]
pub use super::images::{ImageFolder, ImageSet};
#[cfg(feature = "csv")]
pub use super::table::{CsvOptions, Quoting, Table, csv, csv_with};
use crate::base::{Result, ensure, named, warn};
use crate::io::files::{self, EntryKind};
#[cfg(feature = "image")]
pub use crate::io::image::{ImageMode, ImageOptions, read_image, read_image_with, write_image};
pub use crate::io::text::read_text;
use crate::tensor::Tensor;

/// The training or test part of MNIST, or of any data set in its format, such as Fashion-MNIST.
///
/// `dir` holds `train-images-idx3-ubyte` and `train-labels-idx1-ubyte`, or the same with `t10k` for the test part.
/// They may be gzipped and end in `.gz`, or lie where torchvision puts them: in `MNIST/raw` below `dir`.
/// A file that is missing or damaged gives an error that names it.
pub fn mnist(dir: impl AsRef<Path>, train: bool) -> Result<(Tensor, Tensor)> {
    let dir = dir.as_ref();
    named("mnist", || {
        ensure!(files::kind_of(dir).is_some(), Io, "the folder {dir:?} does not exist");
        let is_folder = files::kind_of(dir) == Some(EntryKind::Folder);
        ensure!(is_folder, Io, "{dir:?} is a file; give the folder that holds the images and the labels");
        let (images, labels) = read_part(&folder_of_files(dir)?, train)?;
        to_tensors(&images, &labels, 255.0)
    })
}

/// torchvision keeps each data set in `NAME/raw` below a root. As there, MNIST itself is meant if the root has several.
fn folder_of_files(dir: &Path) -> Result<PathBuf> {
    let has_files = |folder: &PathBuf| holds_idx(folder);
    if let Some(folder) = [dir.into(), dir.join("raw"), dir.join("MNIST").join("raw")].into_iter().find(has_files) {
        return Ok(folder);
    }
    let mut others: Vec<_> = files::list(dir)?.iter().map(|entry| entry.join("raw")).filter(has_files).collect();
    ensure!(others.len() < 2, Io, "{dir:?} holds several data sets; give one of {others:?}");
    Ok(others.pop().inspect(|other| warn(&format!("{dir:?} has no MNIST, so {other:?} is read"))).unwrap_or(dir.into()))
}
