//! `torch.load` and `torch.save`.

mod archive;
mod arrays;
mod elements;
mod formats;
mod numpy;
pub(super) mod objects;
pub(super) mod pickle;
pub(super) mod rows;
mod safetensors;
mod shards;
pub(super) mod stream;
mod torch;

use std::path::Path;

use crate::base::{Device, DeviceType, Result, named, options, warn};
use crate::io::files::{Source, read_failed};
use crate::storage::resolve_device;
use crate::tensor::shards_exist;
use crate::value::Value;

options! {
    /// What [`load_with`] accepts, and where it puts the tensors.
    pub struct LoadOptions {
        /// The device of every tensor. By default, one that was saved from an NPU returns to that card if this
        /// machine has it, and all others go to the CPU.
        map_location: Option<Device> = None,
        /// Devices for the tensors that were saved from particular ones, such as `cuda:0`. They come first.
        device_map: Vec<(String, Device)> = Vec::new(),
        /// Whether to refuse a checkpoint with Python objects in it, as PyTorch does. Otherwise those become plain
        /// values or [placeholders](crate::serialization::Placeholder). No code runs either way.
        weights_only: bool = true,
    }
}

options! {
    /// How [`save_with`] writes.
    pub struct SaveOptions {
        /// How many bytes of tensors one shard may hold; 5 GB by default. A larger tensor gets a shard of its own.
        max_shard_size: Option<u64> = None,
    }
}

impl LoadOptions {
    fn device_for(&self, location: &str) -> Device {
        let mapped = self.device_map.iter().find(|(from, _)| from == location).map(|&(_, to)| to);
        let card = || location.parse::<Device>().ok().filter(|device| device.device_type() == DeviceType::Npu);
        mapped.or(self.map_location).or_else(|| resolve_device(card()?).ok()).unwrap_or(Device::CPU)
    }
}

/// Reads a PyTorch checkpoint, a safetensors file, an index of shards, or NumPy's `.npy` or `.npz`.
///
/// The content tells the format. No code is run: a checkpoint that holds Python objects is refused.
/// Integers that no dtype matches are widened.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("weights.pt");
/// let weights = mindtorch::Dict::from_iter([("bias", mindtorch::tensor([1.0_f32, 2.0])?)]);
/// mindtorch::save(weights, &path)?;
/// let weights = mindtorch::load(&path)?.into_dict()?;
/// assert_eq!(weights.get("bias").unwrap().into_tensor()?.to_vec::<f32>()?, [1.0, 2.0]);
/// # Ok::<(), mindtorch::Error>(())
/// ```
pub fn load(path: impl AsRef<Path>) -> Result<Value> {
    load_with(path, &LoadOptions::default())
}

/// As [`load`], onto the devices that `options` give, and with Python objects if they allow it.
pub fn load_with(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Value> {
    named("load", || formats::read(path.as_ref(), options, false))
}

/// What Python's `pickle.dump` wrote, with NumPy's arrays as tensors on the CPU.
#[cfg(feature = "image")]
pub(crate) fn read_plain_pickle(mut content: &[u8]) -> Result<Value> {
    let options = LoadOptions::default().weights_only(false);
    pickle::build(&pickle::Pickle::parse(&mut content)?, &|_, _| Err(pickle::malformed()), &options)
}

/// Writes a value in the format that the path's extension names. The previous file stays until the new one is whole.
///
/// | Extension | Takes |
/// |---|---|
/// | `.safetensors` | a dict of tensors |
/// | `.safetensors.index.json` | a dict of tensors, which go into shards beside the index |
/// | `.npy`, `.npz` | a tensor or lists of strings, and a dict of those |
/// | `.pt`, `.pth`, `.bin` or any other: PyTorch's format | tensors, numbers and strings in any lists and dicts |
pub fn save(value: impl Into<Value>, path: impl AsRef<Path>) -> Result<()> {
    save_with(value, path, &SaveOptions::default())
}

/// As [`save`], with a size for the shards.
pub fn save_with(value: impl Into<Value>, path: impl AsRef<Path>, options: &SaveOptions) -> Result<()> {
    let value = value.into();
    if shards_exist() && has_shards(&value, 8) {
        warn(
            "this saves only one rank's rows of sharded tensors; use torch.distributed.checkpoint.save, or full_tensor()",
        );
    }
    named("save", || formats::write(&value, path.as_ref(), options))
}

fn has_shards(value: &Value, depth: usize) -> bool {
    match value {
        Value::Tensor(tensor) => tensor.whole_shape() != tensor.shape(),
        _ if depth == 0 => false,
        Value::List(items) | Value::Tuple(items) => items.iter().any(|item| has_shards(item, depth - 1)),
        Value::Dict(dict) => dict.items().iter().any(|(_, item)| has_shards(item, depth - 1)),
        _ => false,
    }
}

/// As [`save`], for one who knows that the tensors are shards.
pub(crate) fn save_shards(value: &Value, path: &Path) -> Result<()> {
    formats::write(value, path, &SaveOptions::default())
}

/// A value in PyTorch's format, for another process.
pub(crate) fn to_bytes(value: &Value) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    torch::write(&mut bytes, value).map(|()| bytes)
}

/// The value that [`to_bytes`] was given, with its tensors on the CPU.
pub(crate) fn from_bytes(bytes: Vec<u8>) -> Result<Value> {
    let source = Source::new(Box::new(std::io::Cursor::new(bytes))).map_err(read_failed)?;
    let archive = archive::Archive::open(&source)?;
    torch::read(
        &archive,
        torch::folder_in(&archive).unwrap_or_default(),
        &LoadOptions::default().map_location(Device::CPU),
    )
}
