//! Elements as files store them, and their way into and out of tensors.

use std::io::{Read, Write};

use crate::base::{DType, Device, DeviceType, Element, Layout, Result, Shape, ensure, error, with_element};
use crate::io::files::{damaged, read_failed, write_failed};
use crate::tensor::Tensor;

/// Small enough to stay in the cache between being read, checked and converted.
const CHUNK_BYTES: usize = 256 << 10;

/// A type of element, under the name that each format gives it.
#[derive(Debug)]
pub(super) struct Stored {
    pub(super) torch: &'static str,
    /// PyTorch's storage class, which only the older types have.
    pub(super) storage: Option<&'static str>,
    pub(super) safetensors: Option<&'static str>,
    pub(super) numpy: Option<&'static str>,
    pub(super) itemsize: usize,
    /// What it is loaded as: itself, or the narrowest integer that holds it.
    pub(super) dtype: DType,
}

const fn stored(names: [&'static str; 4], itemsize: usize, dtype: DType) -> Stored {
    const fn given(name: &'static str) -> Option<&'static str> {
        if name.is_empty() { None } else { Some(name) }
    }
    let [torch, storage, safetensors, numpy] = names;
    Stored { torch, storage: given(storage), safetensors: given(safetensors), numpy: given(numpy), itemsize, dtype }
}

static ALL: [Stored; 15] = [
    stored(["bool", "BoolStorage", "BOOL", "b1"], 1, DType::Bool),
    stored(["uint8", "ByteStorage", "U8", "u1"], 1, DType::UInt8),
    stored(["int32", "IntStorage", "I32", "i4"], 4, DType::Int32),
    stored(["int64", "LongStorage", "I64", "i8"], 8, DType::Int64),
    stored(["float16", "HalfStorage", "F16", "f2"], 2, DType::Float16),
    stored(["bfloat16", "BFloat16Storage", "BF16", ""], 2, DType::BFloat16),
    stored(["float32", "FloatStorage", "F32", "f4"], 4, DType::Float32),
    stored(["float64", "DoubleStorage", "F64", "f8"], 8, DType::Float64),
    stored(["int8", "CharStorage", "I8", "i1"], 1, DType::Int8),
    stored(["int16", "ShortStorage", "I16", "i2"], 2, DType::Int16),
    stored(["complex64", "ComplexFloatStorage", "C64", "c8"], 8, DType::Complex64),
    stored(["complex128", "ComplexDoubleStorage", "", "c16"], 16, DType::Complex128),
    stored(["uint16", "", "U16", "u2"], 2, DType::Int32),
    stored(["uint32", "", "U32", "u4"], 4, DType::Int64),
    stored(["uint64", "", "U64", "u8"], 8, DType::Int64),
];

impl Stored {
    pub(super) fn find(matches: impl Fn(&Self) -> bool) -> Option<&'static Self> {
        ALL.iter().find(|stored| matches(stored))
    }

    pub(super) fn of(dtype: DType) -> Result<&'static Self> {
        Self::find(|stored| stored.torch == dtype.name()).ok_or_else(|| error!(DType, "{dtype} cannot be saved"))
    }

    /// How many bytes an array of this shape takes in a file.
    pub(super) fn bytes_for(&self, shape: &Shape) -> Result<u64> {
        shape.check().map_err(|cause| damaged!("{cause}"))?;
        (shape.numel() as u64).checked_mul(self.itemsize as u64).ok_or_else(|| damaged!("shape {shape} is too large"))
    }

    /// Reads straight into a new contiguous tensor. The caller has checked that the file can hold this shape.
    pub(super) fn read(&self, reader: &mut dyn Read, shape: Shape, big_endian: bool, to: Device) -> Result<Tensor> {
        if to.device_type() == DeviceType::Meta {
            return Tensor::allocate(Layout::contiguous(shape), self.dtype, to);
        }
        if self.dtype.is_complex() {
            let parts = shape.iter().copied().chain([2]).collect();
            return Ok(Self::of(self.dtype.to_real())?
                .read(reader, parts, big_endian, to)?
                .view_as_complex()?
                .detach());
        }
        let mut outcome = Ok(());
        let tensor = with_element!(self.dtype, T => Tensor::from_fn::<T>(shape, |elements| {
            let mut chunks = bytemuck::cast_slice_mut(elements).chunks_mut(CHUNK_BYTES);
            outcome = chunks.try_for_each(|chunk| self.read_chunk(reader, chunk, big_endian));
        }))?;
        outcome?;
        tensor.to_device(to)
    }

    fn read_chunk(&self, reader: &mut dyn Read, chunk: &mut [u8], big_endian: bool) -> Result<()> {
        let (narrow, wide) = (self.itemsize, self.dtype.itemsize());
        let count = chunk.len() / wide;
        let stored = &mut chunk[..count * narrow];
        reader.read_exact(stored).map_err(read_failed)?;
        if big_endian {
            stored.chunks_exact_mut(narrow).for_each(<[u8]>::reverse);
        }
        if narrow < wide {
            // Only unsigned integers are widened. From the back, so that no element is overwritten before it has moved.
            for index in (0..count).rev() {
                chunk.copy_within(index * narrow..(index + 1) * narrow, index * wide);
                chunk[index * wide + narrow..(index + 1) * wide].fill(0);
            }
        } else if self.dtype == DType::Bool {
            chunk.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
        } else if self.torch == "uint64" {
            let fits = chunk.chunks_exact(wide).all(|element| element[wide - 1] < 0x80);
            ensure!(fits, Io, "holds a uint64 of 2^63 or more, which int64, the widest integer here, cannot hold");
        }
        Ok(())
    }
}

/// Writes the elements in row-major order.
pub(super) fn write_elements(sink: &mut dyn Write, tensor: &Tensor) -> Result<()> {
    fn write<T: Element>(sink: &mut dyn Write, tensor: &Tensor) -> Result<()> {
        tensor.read::<T, _>(|elements| {
            let mut chunks = bytemuck::cast_slice(elements).chunks(CHUNK_BYTES);
            chunks.try_for_each(|chunk| sink.write_all(chunk)).map_err(write_failed)
        })
    }
    with_element!(tensor.dtype(), T => write::<T>(sink, &tensor.detach().as_reals()?))
}

const _: () = assert!(cfg!(target_endian = "little"), "elements are copied to and from files as little-endian bytes");
