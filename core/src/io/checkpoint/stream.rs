//! A checkpoint's tensors one at a time and in parts, so that the host never holds a whole file.

use std::ops::Range;
use std::path::Path;

use super::formats::named_tensors;
use super::{LoadOptions, load_with, safetensors};
use crate::base::{DType, Device, Result, Shape};
use crate::io::files;
use crate::tensor::Tensor;

/// Large enough for an upload to run at full speed.
const PART_ELEMENTS: usize = 1 << 20;

/// A tensor in a file, of which nothing has been read yet.
pub struct StoredTensor<'a> {
    /// Its key.
    pub name: &'a str,
    /// Its shape.
    pub shape: Shape,
    /// What it is read as.
    pub dtype: DType,
    /// Reads so many elements from a position on.
    read: &'a dyn Fn(usize, usize) -> Result<Tensor>,
}

impl StoredTensor<'_> {
    /// The elements in row-major order, as vectors on the CPU, each with the position of its first.
    pub fn parts(&self) -> impl Iterator<Item = Result<(usize, Tensor)>> {
        self.parts_in(0..self.shape.numel())
    }

    /// The same for some of the elements.
    pub fn parts_in(&self, elements: Range<usize>) -> impl Iterator<Item = Result<(usize, Tensor)>> {
        let end = elements.end.min(self.shape.numel());
        (elements.start..end)
            .step_by(PART_ELEMENTS)
            .map(move |start| Ok((start, (self.read)(start, PART_ELEMENTS.min(end - start))?)))
    }
}

/// Shows `visit` each tensor of a flat checkpoint. Only safetensors is streamed: other formats are loaded first.
pub fn for_each_stored(path: &Path, visit: &mut dyn FnMut(&StoredTensor<'_>) -> Result<()>) -> Result<()> {
    let streamed = files::read(path, |source| {
        if !safetensors::is_start(&source.head()?) {
            return Ok(false);
        }
        let (start, entries) = safetensors::entries(source)?;
        for safetensors::Entry { name, stored, shape, bytes } in entries {
            let read = |first: usize, count: usize| {
                let position = start + bytes.start + first as u64 * stored.itemsize as u64;
                stored.read(&mut source.at(position), Shape::from([count]), false, Device::CPU)
            };
            visit(&StoredTensor { name: &name, shape, dtype: stored.dtype, read: &read })?;
        }
        Ok(true)
    })?;
    if !streamed {
        let tensors = named_tensors(&load_with(path, &LoadOptions::default().map_location(Device::CPU))?)?;
        for (name, tensor) in tensors {
            let flat = tensor.detach().ravel()?;
            let read = |first: usize, count: usize| flat.narrow(0, first as i64, count);
            visit(&StoredTensor { name: &name, shape: tensor.shape(), dtype: tensor.dtype(), read: &read })?;
        }
    }
    Ok(())
}
