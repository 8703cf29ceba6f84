//! A tensor without its identity and history: what kernels and saved values hold.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::base::{DType, Device, Dims, Layout, Result, SIZE_LIMIT_NOTE, Shape, error};
use crate::storage::Storage;

/// A typed layout over a storage. The layout always lies inside the storage.
pub struct TensorData {
    pub(crate) storage: Arc<Storage>,
    pub(crate) layout: Layout,
    pub(crate) dtype: DType,
    /// Set by `.data`, whose writes saved values must not notice. Otherwise the storage counts.
    pub(crate) own_version: Option<Arc<AtomicU64>>,
}

impl Clone for TensorData {
    /// Every op clones its inputs, and field by field that took a tenth of a small one's time.
    #[inline]
    fn clone(&self) -> Self {
        // Every field is named and typed, so that one which is added or starts to own memory does not compile.
        let Self { storage, layout: Layout { shape: Shape(sizes), strides, offset }, dtype, own_version } = self;
        let (dims, _plain): ([&Dims; 2], (usize, DType)) = ([sizes, strides], (*offset, *dtype));
        if own_version.is_some() || dims[0].spilled() || dims[1].spilled() {
            return self.with_layout(self.layout.clone());
        }
        std::mem::forget(Arc::clone(storage));
        // SAFETY: the storage, whose count has just been raised for the copy, is all that this value owns.
        unsafe { std::ptr::read(self) }
    }
}

impl TensorData {
    /// Fresh memory, with unspecified contents, that just covers `layout`.
    #[inline]
    pub(crate) fn allocate(layout: Layout, dtype: DType, device: Device) -> Result<Self> {
        layout.shape.check()?;
        let bytes = layout.span().end.checked_mul(dtype.itemsize()).filter(|&bytes| bytes <= isize::MAX as usize);
        let bytes = bytes
            .ok_or_else(|| error!(OutOfMemory, "shape {} of {dtype} is too large{SIZE_LIMIT_NOTE}", layout.shape))?;
        Ok(Self { storage: Storage::allocate(device, bytes)?, layout, dtype, own_version: None })
    }

    /// The same memory under another layout, which must lie inside it.
    #[inline]
    pub(crate) fn with_layout(&self, layout: Layout) -> Self {
        Self { storage: self.storage.clone(), layout, dtype: self.dtype, own_version: self.own_version.clone() }
    }

    /// Shape, strides and offset.
    #[inline]
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The size of each dimension.
    #[inline]
    pub fn shape(&self) -> &Shape {
        &self.layout.shape
    }

    /// The type of the elements.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// Where the elements are.
    #[inline]
    pub fn device(&self) -> Device {
        self.storage.device()
    }

    /// The memory behind the elements.
    #[inline]
    pub fn storage(&self) -> &Arc<Storage> {
        &self.storage
    }

    #[inline]
    pub(crate) fn shares_storage(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.storage, &other.storage)
    }

    /// How many times these elements, or their aliases, have been written in place.
    #[inline]
    pub(crate) fn version(&self) -> u64 {
        self.version_counter().load(Ordering::Relaxed)
    }

    #[inline]
    pub(crate) fn bump_version(&self) {
        self.version_counter().fetch_add(1, Ordering::Relaxed);
    }

    #[inline]
    fn version_counter(&self) -> &AtomicU64 {
        self.own_version.as_deref().unwrap_or(&self.storage.version)
    }
}
