//! Copies, casts and moves between devices.

use smallvec::smallvec;

use super::complex::refusal_to_drop_imaginary_part;
use super::transfer::transferred;
use super::{Derivative, Inferred, Needs, Op, Output, Saves, call_in_place, record_unary};
use crate::base::{DType, Device, DeviceType, Layout, MemoryFormat, Result, ensure, named, options};
use crate::storage::resolve_device;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// Overwrites input 0 with input 1, broadcast and converted. Either may be strided.
#[derive(Clone)]
pub struct Assign {
    node_name: &'static str,
}

impl Op for Assign {
    const READS_DESTINATION: bool = false;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let (to, from) = (inputs[0].shape(), inputs[1].shape());
        ensure!(from.expands_to(to), Shape, "shape {from} cannot be copied into shape {to}");
        let (to, from) = (inputs[0].dtype, inputs[1].dtype);
        if from.is_complex() && !to.is_complex() && to != DType::Bool {
            return Err(refusal_to_drop_imaginary_part(from, to));
        }
        Ok(Output::like(&inputs[0]).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::NOTHING)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let grad = step.grad()?;
        let of_source = if step.inputs()[1].dtype.is_complex() { grad.clone() } else { grad.real()? };
        Ok(smallvec![step.if_needed(0, || grad.zeros_like())?, Some(of_source)])
    }

    fn node_name(&self) -> String {
        self.node_name.into()
    }
}

options! {
    /// What [`Tensor::to`] changes. A [`Device`] or a [`DType`] converts into this.
    pub struct ToOptions {
        /// The device to move to.
        device: Option<Device> = None,
        /// The dtype to convert to.
        dtype: Option<DType> = None,
        /// Lets an upload to a card finish in the background.
        non_blocking: bool = false,
        /// Makes a copy even if nothing changes.
        copy: bool = false,
    }
}

impl From<Device> for ToOptions {
    fn from(device: Device) -> Self {
        Self::default().device(device)
    }
}

impl From<DType> for ToOptions {
    fn from(dtype: DType) -> Self {
        Self::default().dtype(dtype)
    }
}

impl Tensor {
    /// Overwrites the elements with `source`'s, which is broadcast, converted and moved as needed.
    pub fn copy_(&self, source: &Self) -> Result<Self> {
        self.copy_from(source, false)
    }

    pub(crate) fn copy_from(&self, source: &Self, non_blocking: bool) -> Result<Self> {
        let op = Assign { node_name: "CopyBackwards" };
        let device = self.device();
        if device.mixes_with(source.device()) {
            return call_in_place(&op, &[self, source]);
        }
        let options = ToOptions::from(device).dtype(self.dtype()).non_blocking(non_blocking);
        call_in_place(&op, &[self, &named("copy", || source.to(options))?])
    }

    /// A differentiable copy in fresh memory: PyTorch's `clone`.
    #[doc(alias = "clone")]
    pub fn copy(&self) -> Result<Self> {
        self.copy_in(MemoryFormat::Preserve)
    }

    pub(crate) fn copy_in(&self, format: MemoryFormat) -> Result<Self> {
        named("clone", || self.copied(self.dtype(), format, "CloneBackward0"))
    }

    /// This tensor if it is contiguous, or else a contiguous copy.
    pub fn contiguous(&self) -> Result<Self> {
        if self.is_contiguous() { Ok(self.clone()) } else { self.copy_in(MemoryFormat::Contiguous) }
    }

    /// This tensor on another device or in another dtype; the same tensor if nothing changes.
    ///
    /// ```
    /// use mindtorch::{DType, Device};
    ///
    /// let x = mindtorch::ones([2, 3], DType::Int64)?;
    /// assert_eq!(x.to(DType::Float16)?.dtype(), DType::Float16);
    /// assert!(x.to(Device::CPU)?.is_same(&x));
    /// # Ok::<(), mindtorch::Error>(())
    /// ```
    pub fn to(&self, options: impl Into<ToOptions>) -> Result<Self> {
        let ToOptions { device, dtype, non_blocking, copy } = options.into();
        named("to", || {
            let (device, dtype) = (device.unwrap_or_else(|| self.device()), dtype.unwrap_or_else(|| self.dtype()));
            // The host converts, since a card may lack one of the dtypes.
            let result = match self.device().device_type() == DeviceType::Npu && device.device_type() == DeviceType::Cpu
            {
                true => self.moved(device, non_blocking)?.to_dtype(dtype)?,
                false => self.to_dtype(dtype)?.moved(device, non_blocking)?,
            };
            let unchanged = result.is_same(self);
            if copy && unchanged { self.copied(dtype, MemoryFormat::Preserve, TO_COPY) } else { Ok(result) }
        })
    }

    #[inline]
    pub(crate) fn to_dtype(&self, dtype: DType) -> Result<Self> {
        if self.dtype() == dtype { Ok(self.clone()) } else { self.copied(dtype, MemoryFormat::Preserve, TO_COPY) }
    }

    pub(crate) fn to_device(&self, device: Device) -> Result<Self> {
        self.moved(device, false)
    }

    fn copied(&self, dtype: DType, format: MemoryFormat, node_name: &'static str) -> Result<Self> {
        let source = self.layout();
        let layout = match format {
            MemoryFormat::Contiguous => Layout::contiguous(source.shape),
            MemoryFormat::Preserve => source.compacted(),
        };
        call_in_place(&Assign { node_name }, &[&Self::allocate(layout, dtype, self.device())?, self])
    }

    fn moved(&self, device: Device, non_blocking: bool) -> Result<Self> {
        let (home, device) = (self.device(), resolve_device(device)?);
        if device == home {
            return Ok(self.clone());
        }
        let dense = if self.layout().is_dense() { self.clone() } else { self.copy()? };
        let moved = transferred(&dense.snapshot(), device, non_blocking)?;
        Ok(record_unary("to_copy", &dense, moved, move |grad, _| grad.to_device(home)))
    }
}

const TO_COPY: &str = "ToCopyBackward0";
