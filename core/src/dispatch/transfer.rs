//! Moving bytes between Rust slices, the host and cards.

use super::locked::{Outputs, with_locks};
use crate::base::{Device, DeviceType, Element, Layout, Result, Scalar, Shape, ensure, error, with_element};
use crate::tensor::{Tensor, TensorData};

/// Shows `read` the bytes from a host tensor's first element to its last.
fn read_span<R>(source: &TensorData, read: impl FnOnce(&[u8]) -> Result<R>) -> Result<R> {
    with_locks(std::slice::from_ref(source), 0, &mut Outputs::new(), source.device(), |call| {
        read(&call.input(0).elements()[byte_span(source)])
    })
}

/// Lets `write` fill the bytes from a host tensor's first element to its last.
fn write_span(destination: &TensorData, write: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<()> {
    with_locks(std::slice::from_ref(destination), 1, &mut Outputs::new(), destination.device(), |call| {
        write(&mut call.output().into_elements()[byte_span(destination)])
    })
}

fn byte_span(data: &TensorData) -> std::ops::Range<usize> {
    let (span, itemsize) = (data.layout.span(), data.dtype.itemsize());
    span.start * itemsize..span.end * itemsize
}

/// Copies everything from the first element to the last, gaps too, between tensors of one shape and strides.
///
/// One of them must be a host tensor that no other thread can reach, because both are locked at once.
pub(super) fn copy_span(source: &TensorData, destination: &TensorData, non_blocking: bool) -> Result<()> {
    if source.layout.numel() == 0 {
        return Ok(());
    }
    match (source.storage.device_buffer(), destination.storage.device_buffer()) {
        (Some(card), _) => write_span(destination, |bytes| card.download(byte_span(source).start, bytes)),
        (_, Some(card)) => read_span(source, |bytes| card.upload(byte_span(destination).start, bytes, non_blocking)),
        _ => read_span(source, |from| {
            write_span(destination, |to| {
                to.copy_from_slice(from);
                Ok(())
            })
        }),
    }
}

/// A copy on another device with the same strides.
pub(super) fn transferred(source: &TensorData, device: Device, non_blocking: bool) -> Result<TensorData> {
    match (source.device().device_type(), device.device_type()) {
        (_, DeviceType::Meta) => TensorData::allocate(source.layout.at(0), source.dtype, device),
        (DeviceType::Meta, _) => Err(error!(Device, "a meta tensor has no values to read or to copy to {device}")),
        // Cards exchange data through the host, which needs no peer access.
        (DeviceType::Npu, DeviceType::Npu) => transferred(&transferred(source, Device::CPU, false)?, device, false),
        _ => {
            let copy = TensorData::allocate(source.layout.at(0), source.dtype, device)?;
            copy_span(source, &copy, non_blocking)?;
            Ok(copy)
        }
    }
}

impl Tensor {
    /// A contiguous CPU tensor whose elements `fill` writes.
    pub(crate) fn from_fn<T: Element>(shape: Shape, fill: impl FnOnce(&mut [T::Stored])) -> Result<Self> {
        let data = TensorData::allocate(Layout::contiguous(shape), T::DTYPE, Device::CPU)?;
        write_span(&data, |bytes| {
            fill(bytemuck::cast_slice_mut(bytes));
            Ok(())
        })?;
        Ok(Self::new(data, None))
    }

    /// A CPU tensor that holds a copy of `elements`, which are in row-major order.
    ///
    /// ```
    /// let matrix = mindtorch::Tensor::from_slice(&[1_i64, 2, 3, 4, 5, 6], [2, 3])?;
    /// assert_eq!(matrix.t()?.to_vec::<i64>()?, [1, 4, 2, 5, 3, 6]);
    /// # Ok::<(), mindtorch::Error>(())
    /// ```
    pub fn from_slice<T: Element>(elements: &[T], shape: impl Into<crate::Ints>) -> Result<Self> {
        let shape = shape.into().to_shape()?;
        ensure!(shape.numel() == elements.len(), Shape, "{} elements do not make shape {shape}", elements.len());
        Self::from_fn::<T>(shape, |stored| {
            stored.iter_mut().zip(elements).for_each(|(stored, element)| *stored = element.to_stored());
        })
    }

    /// Shows `read` the elements in row-major order, on the host and converted to `T`.
    pub(crate) fn read<T: Element, R>(&self, read: impl FnOnce(&[T::Stored]) -> Result<R>) -> Result<R> {
        let mut data = self.snapshot();
        if data.device().device_type() != DeviceType::Cpu || data.dtype != T::DTYPE || !data.layout.is_contiguous() {
            data = self.detach().to_device(Device::CPU)?.to_dtype(T::DTYPE)?.contiguous()?.snapshot();
        }
        read_span(&data, |bytes| read(bytemuck::cast_slice(bytes)))
    }

    /// The elements in row-major order, converted to `T`.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        self.read::<T, _>(|stored| {
            let mut elements = Vec::new();
            let count = stored.len();
            elements.try_reserve_exact(count).map_err(|_| error!(OutOfMemory, "cannot list {count} elements"))?;
            elements.extend(stored.iter().map(|&stored| T::from_stored(stored)));
            Ok(elements)
        })
    }

    /// The value of a tensor with one element, converted to `T`.
    pub fn item<T: Element>(&self) -> Result<T> {
        self.to_scalar().map(T::from_scalar)
    }

    /// The value of a tensor with one element, as the kind of number that its dtype holds.
    pub fn to_scalar(&self) -> Result<Scalar> {
        use crate::base::Representation;
        let single = |count: usize| {
            ensure!(count == 1, Shape, "a tensor of shape {} is not a single number", self.shape());
            Ok(())
        };
        single(self.numel())?;
        ensure!(
            !self.dtype().is_complex(),
            DType,
            "a complex tensor is not a real number; take its real, imag or abs()"
        );
        with_element!(self.dtype(), T => self.read::<T, _>(|stored| {
            single(stored.len())?;
            Ok(T::from_stored(stored[0]).into())
        }))
    }
}
