//! A folder of class folders as a data set.

use std::path::{Path, PathBuf};

use super::prepare::{Preparation, about_classes};
use crate::base::{ErrorKind, Result, ensure, error, named};
use crate::data::Dataset;
use crate::data::loading::Beginning;
use crate::io::files::{self, EntryKind};
use crate::io::image::{EXTENSIONS, ImageMode, ImageOptions, read_as_stored};
use crate::value::{Object, Value};

/// Deeper than any data set, but a link to a parent folder has no end.
const DEEPEST: usize = 16;

/// The images below each folder in a root, labelled by that folder. A sample is `[image, class]`.
#[derive(Clone, Debug)]
pub struct ImageFolder {
    classes: Vec<String>,
    samples: Vec<(PathBuf, usize)>,
    preparation: Preparation,
    options: ImageOptions,
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Leaves out what operating systems and editors put beside people's files.
fn visible(folder: &Path) -> Result<impl Iterator<Item = PathBuf>> {
    Ok(files::list(folder)?.into_iter().filter(|path| !name_of(path).starts_with('.') && name_of(path) != "__MACOSX"))
}

fn is_folder(path: &Path) -> bool {
    files::kind_of(path) == Some(EntryKind::Folder)
}

fn find_images(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) -> Result<()> {
    ensure!(depth <= DEEPEST, Io, "{folder:?} is more than {DEEPEST} folders deep; a link may lead back to a parent");
    let (folders, others): (Vec<_>, Vec<_>) = visible(folder)?.partition(|path| is_folder(path));
    found.extend(others.into_iter().filter(|path| EXTENSIONS.contains(&files::extension(path).as_str())));
    folders.iter().try_for_each(|inner| find_images(inner, depth + 1, found))
}

impl ImageFolder {
    /// Lists the files. Each is read when it is asked for, as RGB from 0 to 1, and given to `transform`.
    pub fn new(root: impl AsRef<Path>, transform: Option<Object>) -> Result<Self> {
        let (root, mut classes, mut samples) = (root.as_ref(), Vec::new(), Vec::new());
        named("image_folder", || {
            for folder in visible(root)?.filter(|path| is_folder(path)) {
                let mut images = Vec::new();
                find_images(&folder, 0, &mut images)?;
                ensure!(
                    !images.is_empty(),
                    Io,
                    "the class folder {folder:?} has no file that ends in one of {EXTENSIONS:?}"
                );
                samples.extend(images.into_iter().map(|image| (image, classes.len())));
                classes.push(name_of(&folder));
            }
            ensure!(!classes.is_empty(), Io, "{root:?} has no folders; it needs one per class");
            let options = ImageOptions::default().mode(ImageMode::Rgb);
            Ok(Self { classes, samples, preparation: Preparation::new(transform), options })
        })
    }

    /// Whether to turn photos as their EXIF data say. As in torchvision, they are not turned unless this is set.
    #[must_use]
    pub fn apply_exif_orientation(mut self, apply: bool) -> Self {
        self.options.apply_exif_orientation = apply;
        self
    }

    /// What turns each class into a sample's target.
    #[must_use]
    pub fn target_transform(mut self, transform: Option<Object>) -> Self {
        self.preparation.target_transform = transform;
        self
    }

    /// The folders' names, in alphabetical order, which is that of the class ids.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    fn sample(&self, index: usize) -> Result<&(PathBuf, usize)> {
        self.samples.get(index).ok_or_else(|| error!(Index, "there is no sample {index}"))
    }
}

/// Says which file a transform has failed on. A script's own error stays as it is.
fn about_file(path: &Path, image: Result<Value>) -> Result<Value> {
    image.map_err(|problem| if problem.kind() == ErrorKind::Foreign { problem } else { files::about(path, &problem) })
}

impl Dataset for ImageFolder {
    fn len(&self) -> Result<usize> {
        Ok(self.samples.len())
    }

    fn get(&self, index: usize) -> Result<Value> {
        let (path, class) = self.sample(index)?;
        let image = self.preparation.pipeline.run(read_as_stored(path, &self.options)?.into());
        self.preparation.labelled(about_file(path, image)?, (*class).into())
    }

    fn is_portable(&self) -> bool {
        self.preparation.is_portable()
    }

    fn begin(&self, index: usize) -> Option<Beginning> {
        let (path, options) = (self.samples.get(index)?.0.clone(), self.options.clone());
        let head = self.preparation.pipeline.head();
        Some(Box::new(move || about_file(&path, head.run(read_as_stored(&path, &options)?.into()))))
    }

    fn finish(&self, index: usize, begun: Value) -> Result<Value> {
        let (path, class) = self.sample(index)?;
        self.preparation.labelled(about_file(path, self.preparation.pipeline.run_rest(begun))?, (*class).into())
    }

    fn trace(&self, tracer: &mut crate::base::Tracer) {
        self.preparation.trace(tracer);
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        let listed = |(path, class): &(PathBuf, usize)| Value::from((&*path.to_string_lossy(), *class));
        match name {
            "targets" => Some(self.samples.iter().map(|sample| sample.1).collect::<Vec<_>>().into()),
            "samples" | "imgs" => Some(self.samples.iter().map(listed).collect::<Vec<_>>().into()),
            _ => about_classes(&self.classes, name),
        }
    }
}
