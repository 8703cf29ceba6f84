//! The writer of one run's logs.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::events::EventFile;
use super::histogram::{HistogramOptions, histogram};
use super::image::image;
use super::message::Message;
use crate::base::{Result, named, options};
use crate::tensor::Tensor;
use crate::value::ObjectType;

// The fields of TensorBoard's `Summary.Value`.
const TAG: u64 = 1;
const SIMPLE_VALUE: u64 = 2;
const IMAGE: u64 = 4;
const HISTOGRAM: u64 = 5;
const TENSOR: u64 = 8;
const METADATA: u64 = 9;

options! {
    /// How a [`SummaryWriter`] starts.
    pub struct WriterOptions {
        /// For a run that resumes: TensorBoard hides what earlier logs have from this step on.
        purge_step: Option<i64> = None,
        /// The end of each file's name.
        filename_suffix: String = String::new(),
    }
}

options! {
    /// When something was measured. A step converts into this.
    pub struct Moment {
        /// The position on a chart's axis.
        step: i64 = 0,
        /// In seconds since 1970; by default, now.
        walltime: Option<f64> = None,
    }
}

impl From<i64> for Moment {
    fn from(step: i64) -> Self {
        Self { step, walltime: None }
    }
}

/// Writes logs into a folder. Nothing is buffered, so TensorBoard sees each entry however the program ends.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// let writer = mindtorch::tensorboard::SummaryWriter::new(folder.path().join("first"), Default::default())?;
/// writer.add_scalar("train/loss", 0.25, 100)?;
/// writer.add_image("sample", &mindtorch::rand([3, 8, 8], ())?, 100, "CHW")?;
/// # Ok::<(), mindtorch::Error>(())
/// ```
pub struct SummaryWriter {
    log_dir: PathBuf,
    filename_suffix: String,
    /// Those that are open, by their folders.
    files: Mutex<HashMap<PathBuf, EventFile>>,
}

impl ObjectType for SummaryWriter {
    fn type_name(&self) -> &'static str {
        "SummaryWriter"
    }
}

fn tagged(tag: &str) -> Message {
    Message::default().bytes(TAG, tag)
}

impl SummaryWriter {
    /// Makes the folder if it is missing, and a new file in it.
    pub fn new(log_dir: impl Into<PathBuf>, options: WriterOptions) -> Result<Self> {
        let (log_dir, WriterOptions { purge_step, filename_suffix }) = (log_dir.into(), options);
        named("SummaryWriter", || {
            let mut file = EventFile::create(&log_dir, &filename_suffix)?;
            purge_step.map_or(Ok(()), |step| file.restart_at(step))?;
            Ok(Self { files: Mutex::new(HashMap::from([(log_dir.clone(), file)])), log_dir, filename_suffix })
        })
    }

    /// The folder of the logs.
    pub fn log_dir(&self) -> &Path {
        &self.log_dir
    }

    fn add(&self, folder: &Path, value: Message, when: Moment) -> Result<()> {
        let mut files = self.files.lock();
        let file = match files.entry(folder.into()) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(slot) => slot.insert(EventFile::create(folder, &self.filename_suffix)?),
        };
        let outcome = file.add_summary(Message::default().message(1, value), when.step, when.walltime);
        // Nothing can be read after a record that is cut short, so later ones go to a new file.
        outcome.inspect_err(|_| drop(files.remove(folder)))
    }

    /// Adds a point to a curve. It is stored as float32.
    pub fn add_scalar(&self, tag: &str, value: f64, when: impl Into<Moment>) -> Result<()> {
        self.add(&self.log_dir, tagged(tag).float(SIMPLE_VALUE, value as f32), when.into())
    }

    /// Adds a point to each of several curves in one chart. Each curve is a run of its own, in a folder below the logs.
    pub fn add_scalars(&self, main_tag: &str, values: &[(&str, f64)], when: impl Into<Moment>) -> Result<()> {
        let when = when.into();
        values.iter().try_for_each(|&(curve, value)| {
            let folder = self.log_dir.join(format!("{}_{curve}", main_tag.replace('/', "_")));
            self.add(&folder, tagged(main_tag).float(SIMPLE_VALUE, value as f32), when.clone())
        })
    }

    /// Adds the distribution of a tensor's elements.
    pub fn add_histogram(
        &self,
        tag: &str,
        values: &Tensor,
        when: impl Into<Moment>,
        options: &HistogramOptions,
    ) -> Result<()> {
        let counted = named("add_histogram", || values.read::<f64, _>(|values| histogram(values, options)))?;
        self.add(&self.log_dir, tagged(tag).message(HISTOGRAM, counted), when.into())
    }

    /// Adds an image, or a batch in rows of 8, in uint8 or from 0 to 1.
    ///
    /// `dataformats` has a letter for each dimension, in any order: `HW`, `CHW` or `NCHW`.
    pub fn add_image(&self, tag: &str, images: &Tensor, when: impl Into<Moment>, dataformats: &str) -> Result<()> {
        let encoded = named("add_image", || image(images, dataformats))?;
        self.add(&self.log_dir, tagged(tag).message(IMAGE, encoded), when.into())
    }

    /// Adds text, which TensorBoard shows as Markdown.
    pub fn add_text(&self, tag: &str, text: &str, when: impl Into<Moment>) -> Result<()> {
        const STRING_DTYPE: i64 = 7;
        let one_item = Message::default().message(2, Message::default().int(1, 1));
        let tensor = Message::default().int(1, STRING_DTYPE).message(2, one_item).bytes(8, text);
        let plugin = Message::default().message(1, Message::default().bytes(1, "text"));
        let value = tagged(&format!("{tag}/text_summary")).message(TENSOR, tensor).message(METADATA, plugin);
        self.add(&self.log_dir, value, when.into())
    }

    /// Closes the files. A later entry starts a new one.
    pub fn close(&self) {
        self.files.lock().clear();
    }
}
