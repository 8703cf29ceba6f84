//! Locking storages for one kernel, and the views through which it reaches them.
//!
//! This is the only file that turns a storage's memory into Rust references.

use std::sync::Arc;

use bytemuck::Pod;
use parking_lot::{RwLockReadGuard, RwLockWriteGuard};
use smallvec::SmallVec;

use crate::base::{DType, Device, Layout, Result, Shape, ensure};
use crate::storage::Storage;
use crate::tensor::TensorData;

pub(super) type Outputs = SmallVec<[TensorData; 1]>;

/// The locked inputs and outputs of one kernel.
///
/// In an in-place call, the outputs are the leading inputs. No other input shares their storage.
pub struct Call<'a> {
    inputs: &'a [TensorData],
    /// How many leading inputs are also the outputs.
    written: usize,
    /// The outputs of a functional call, which nobody else can see yet.
    fresh: &'a mut Outputs,
    device: Device,
}

/// An input of a kernel.
#[derive(Clone, Copy)]
pub struct View<'a> {
    data: &'a TensorData,
    is_output: bool,
}

/// An output of a kernel.
pub struct ViewMut<'a>(&'a TensorData);

#[expect(dead_code, reason = "the guards are held only to be dropped")]
enum Guard<'a> {
    Read(RwLockReadGuard<'a, ()>),
    Write(RwLockWriteGuard<'a, ()>),
}

impl<'a> Guard<'a> {
    #[inline]
    fn of(storage: &'a Storage, is_written: bool) -> Self {
        if is_written { Self::Write(storage.lock.write()) } else { Self::Read(storage.lock.read()) }
    }
}

/// Runs `kernel` with every storage locked once, in address order, so that no two threads can deadlock.
///
/// `fresh` must hold tensors allocated for this call.
#[inline]
pub(super) fn with_locks<R>(
    inputs: &[TensorData],
    written: usize,
    fresh: &mut Outputs,
    device: Device,
    kernel: impl FnOnce(&mut Call<'_>) -> Result<R>,
) -> Result<R> {
    debug_assert!(fresh.iter().all(|output| Arc::strong_count(&output.storage) == 1));
    let lock = |position: usize| Guard::of(&inputs[position].storage, position < written);
    // Nearly every call has one or two storages, which need no lists.
    let _guards = match inputs {
        [_] => (lock(0), None),
        [first, second] if !first.shares_storage(second) => {
            let lower = usize::from(Arc::as_ptr(&second.storage) < Arc::as_ptr(&first.storage));
            (lock(lower), Some(lock(1 - lower)))
        }
        _ => {
            let _guards = lock_all(inputs, written)?;
            return kernel(&mut Call { inputs, written, fresh, device });
        }
    };
    kernel(&mut Call { inputs, written, fresh, device })
}

fn lock_all(inputs: &[TensorData], written: usize) -> Result<SmallVec<[Guard<'_>; 4]>> {
    let mut storages = SmallVec::<[(&Storage, bool); 4]>::new();
    for (position, input) in inputs.iter().enumerate() {
        storages.push((&input.storage, position < written));
    }
    storages.sort_unstable_by_key(|&(storage, _)| std::ptr::from_ref(storage));
    let mut guards = SmallVec::<[Guard<'_>; 4]>::new();
    for sharers in storages.chunk_by(|a, b| std::ptr::eq(a.0, b.0)) {
        let (storage, is_written) = sharers[0];
        let aliased = sharers.len() > 1 && sharers.iter().any(|&(_, is_written)| is_written);
        ensure!(!aliased, Argument, "a tensor that is written in place shares memory with another operand");
        guards.push(Guard::of(storage, is_written));
    }
    Ok(guards)
}

impl<'a> Call<'a> {
    /// The device of every operand. An NPU's index is always present.
    #[inline]
    pub fn device(&self) -> Device {
        self.device
    }

    /// One input.
    #[inline]
    pub fn input(&self, position: usize) -> View<'a> {
        View { data: &self.inputs[position], is_output: position < self.written }
    }

    /// All inputs.
    #[inline]
    pub fn inputs(&self) -> impl DoubleEndedIterator<Item = View<'a>> + ExactSizeIterator + Clone + use<'a> {
        let written = self.written;
        self.inputs.iter().enumerate().map(move |(position, data)| View { data, is_output: position < written })
    }

    /// The first output.
    #[inline]
    pub fn output(&mut self) -> ViewMut<'_> {
        let [output] = self.outputs();
        output
    }

    /// The first `N` outputs.
    #[inline]
    pub fn outputs<const N: usize>(&mut self) -> [ViewMut<'_>; N] {
        let outputs = if self.written > 0 { &self.inputs[..self.written] } else { &self.fresh[..] };
        std::array::from_fn(|position| ViewMut(&outputs[position]))
    }

    /// Runs `kernel` on `count` positions of `dim`, in the first `inputs` inputs and in the outputs that have elements.
    pub(crate) fn on_part(
        &mut self,
        inputs: usize,
        (dim, start, count): (usize, usize, usize),
        kernel: impl FnOnce(&mut Call<'_>) -> Result<()>,
    ) -> Result<()> {
        assert_eq!(self.written, 0, "a call in place cannot be cut");
        let part = |data: &TensorData| match data.layout.numel() {
            0 => data.clone(),
            _ => TensorData { layout: data.layout.sliced(dim, start, count, 1), ..data.clone() },
        };
        let inputs: Vec<_> =
            self.inputs[..inputs].iter().map(part).chain(self.inputs[inputs..].iter().cloned()).collect();
        kernel(&mut Call {
            inputs: &inputs,
            written: 0,
            fresh: &mut self.fresh.iter().map(part).collect(),
            device: self.device,
        })
    }

    /// Adds a contiguous output, for an op whose shapes depend on the data.
    pub fn allocate_output(&mut self, shape: Shape, dtype: DType) -> Result<ViewMut<'_>> {
        self.fresh.push(TensorData::allocate(Layout::contiguous(shape), dtype, self.device)?);
        Ok(ViewMut(&self.fresh[self.fresh.len() - 1]))
    }
}

impl<'a> View<'a> {
    /// Layout, dtype and storage.
    #[inline]
    pub fn data(self) -> &'a TensorData {
        self.data
    }

    /// Whether the call is in place and writes this input. Read it through the output then.
    #[inline]
    pub fn is_output(self) -> bool {
        self.is_output
    }

    /// The whole storage; nothing if it is not on the host, or if this input is an output.
    #[inline]
    pub fn elements<T: Pod>(self) -> &'a [T] {
        if self.is_output {
            return &[];
        }
        // SAFETY: `with_locks` holds this storage's read lock for 'a, and has checked that no output shares it.
        bytemuck::cast_slice(unsafe { &*self.data.storage.host_bytes() })
    }
}

impl<'a> ViewMut<'a> {
    /// Layout, dtype and storage.
    #[inline]
    pub fn data(&self) -> &'a TensorData {
        self.0
    }

    /// The whole storage; nothing if it is not on the host.
    #[inline]
    pub fn into_elements<T: Pod>(self) -> &'a mut [T] {
        // SAFETY: the storage is fresh or write-locked, no other operand shares it, an input that is this output
        // gives no elements, and this view, which is consumed, borrows its `Call` mutably for 'a.
        bytemuck::cast_slice_mut(unsafe { &mut *self.0.storage.host_bytes() })
    }
}

impl std::ops::Deref for View<'_> {
    type Target = TensorData;

    #[inline]
    fn deref(&self) -> &TensorData {
        self.data
    }
}

impl std::ops::Deref for ViewMut<'_> {
    type Target = TensorData;

    #[inline]
    fn deref(&self) -> &TensorData {
        self.0
    }
}
