//! A block of memory that tensors share.

use std::cell::UnsafeCell;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use parking_lot::RwLock;

use super::backend::{DeviceBuffer, card_of, resolve_device};
use super::host::HostBuffer;
use super::pressure::{note_allocated, note_freed, reclaiming};
use crate::base::{Device, DeviceType, Result, SIZE_LIMIT_NOTE, error};

/// Small tensors keep their elements beside the header, which saves an allocation per op.
const INLINE_WORDS: usize = 8;

enum Buffer {
    Absent,
    Inline(InlineWords),
    Host(HostBuffer),
    Card(Box<dyn DeviceBuffer>),
}

struct InlineWords(UnsafeCell<[u64; INLINE_WORDS]>);

// SAFETY: the words are reached only through `Storage::host_bytes`, whose users hold `Storage::lock`.
unsafe impl Sync for InlineWords {}

/// Untyped memory on one device.
pub struct Storage {
    device: Device,
    bytes: usize,
    buffer: Buffer,
    /// Guards the buffer's contents.
    pub(crate) lock: RwLock<()>,
    /// Counts in-place writes.
    pub(crate) version: AtomicU64,
}

impl Storage {
    /// Allocates `bytes` with unspecified contents.
    #[inline]
    pub(crate) fn allocate(device: Device, bytes: usize) -> Result<Arc<Self>> {
        let (device, buffer) = match device.device_type() {
            DeviceType::Meta => (device, Buffer::Absent),
            DeviceType::Cpu if bytes <= size_of::<InlineWords>() => {
                (device, Buffer::Inline(InlineWords(UnsafeCell::new([0; INLINE_WORDS]))))
            }
            DeviceType::Cpu => (device, Buffer::Host(allocate_host(bytes)?)),
            DeviceType::Npu => {
                let device = if card_of(device).is_some() { device } else { resolve_device(device)? };
                let (backend, card) = card_of(device).ok_or_else(|| error!(Device, "{device} has no backend"))?;
                (device, Buffer::Card(reclaiming(|| backend.allocate(card, bytes))?))
            }
        };
        if !matches!(buffer, Buffer::Absent) {
            note_allocated(bytes);
        }
        Ok(Arc::new(Self { device, bytes, buffer, lock: RwLock::new(()), version: AtomicU64::new(0) }))
    }

    /// Where the memory is. An NPU's index is always present.
    #[inline]
    pub fn device(&self) -> Device {
        self.device
    }

    /// The size in bytes.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The memory, if it is on a card.
    #[inline]
    pub fn device_buffer(&self) -> Option<&dyn DeviceBuffer> {
        if let Buffer::Card(buffer) = &self.buffer { Some(&**buffer) } else { None }
    }

    /// The memory if it is on the host, or else an empty slice. It is initialised and aligned for every dtype.
    #[inline]
    pub(crate) fn host_bytes(&self) -> *mut [u8] {
        let (start, length) = match &self.buffer {
            Buffer::Inline(words) => (words.0.get().cast(), self.bytes),
            Buffer::Host(buffer) => (buffer.as_ptr(), self.bytes),
            Buffer::Absent | Buffer::Card(_) => (NonNull::<u64>::dangling().as_ptr().cast(), 0),
        };
        std::ptr::slice_from_raw_parts_mut(start, length)
    }
}

impl Drop for Storage {
    #[inline]
    fn drop(&mut self) {
        if !matches!(self.buffer, Buffer::Absent) {
            note_freed(self.bytes);
        }
    }
}

/// Host memory, or an error that says how much was asked for.
pub(crate) fn allocate_host(bytes: usize) -> Result<HostBuffer> {
    let gibibytes = bytes as f64 / f64::from(1 << 30);
    reclaiming(|| {
        HostBuffer::new(bytes)
            .ok_or_else(|| error!(OutOfMemory, "cannot allocate {gibibytes:.2} GiB on cpu{SIZE_LIMIT_NOTE}"))
    })
}
