//! Ready-made data sets, and readers for your own tables, text and images.
//!
//! `digits` and [`mnist`] give `(images, labels)` on the CPU: float32 of shape `[count, 1, height, width]`, from 0 for
//! the background to 1 for full ink, and int64 of shape `[count]`.

use std::io::BufReader;
use std::path::{Path, PathBuf};

#[cfg(feature = "digits")]
pub use super::digits::digits;
use super::idx::{Idx, to_tensors};
#[cfg(feature = "image")]
pub use super::images::ImageFolder;
#[cfg(feature = "csv")]
pub use super::table::{CsvOptions, Quoting, Table, csv, csv_with};
use crate::base::{Result, bail, ensure, named, warn};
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
    let (dir, part) = (dir.as_ref(), if train { "train" } else { "t10k" });
    named("mnist", || {
        ensure!(files::kind_of(dir).is_some(), Io, "the folder {dir:?} does not exist");
        let is_folder = files::kind_of(dir) == Some(EntryKind::Folder);
        ensure!(is_folder, Io, "{dir:?} is a file; give the folder that holds the images and the labels");
        let dir = &folder_of_files(dir)?;
        let (images, labels) = (read_in::<3>(dir, part, "images")?, read_in::<1>(dir, part, "labels")?);
        let ([image_count, ..], [label_count]) = (images.shape, labels.shape);
        ensure!(image_count == label_count, Io, "{dir:?} has {image_count} {part} images, but {label_count} labels");
        to_tensors(&images, &labels, 255.0)
    })
}

/// torchvision keeps each data set in `NAME/raw` below a root. As there, MNIST itself is meant if the root has several.
fn folder_of_files(dir: &Path) -> Result<PathBuf> {
    let is_idx = |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().contains("-ubyte"));
    let has_files = |folder: &PathBuf| files::list(folder).is_ok_and(|entries| entries.iter().any(is_idx));
    if let Some(folder) = [dir.into(), dir.join("raw"), dir.join("MNIST").join("raw")].into_iter().find(has_files) {
        return Ok(folder);
    }
    let mut others: Vec<_> = files::list(dir)?.iter().map(|entry| entry.join("raw")).filter(has_files).collect();
    ensure!(others.len() < 2, Io, "{dir:?} holds several data sets; give one of {others:?}");
    Ok(others.pop().inspect(|other| warn(&format!("{dir:?} has no MNIST, so {other:?} is read"))).unwrap_or(dir.into()))
}

fn read_in<const RANK: usize>(dir: &Path, part: &str, content: &str) -> Result<Idx<RANK>> {
    // The original archives unpack to names with a dot before `idx`.
    let names = [('-', ""), ('-', ".gz"), ('.', ""), ('.', ".gz")]
        .map(|(separator, ending)| format!("{part}-{content}{separator}idx{RANK}-ubyte{ending}"));
    let Some(path) = names.iter().map(|name| dir.join(name)).find(|path| files::kind_of(path) == Some(EntryKind::File))
    else {
        bail!(Io, "{dir:?} holds neither {} nor {}", names[0], names[1]);
    };
    files::read(&path, |source| Ok(Idx::read(BufReader::new(source.at(0)), &format!("{path:?}"))))?
}
