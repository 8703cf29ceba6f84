//! Card memory that is written once and kept: attention's causal mask.

use std::ffi::c_void;

use super::Card;
use super::segments::block_size;
use crate::cann::sys;
use crate::cann::types::{CopyKind, Shared};
use crate::error::Result;

/// It lies outside the cache, whose blocks would keep their card alive.
#[derive(Default)]
pub(super) struct Constant {
    memory: Option<Shared<*mut c_void>>,
    is_written: bool,
}

impl Constant {
    /// The stream must be idle, and the card must take no more work.
    pub(super) fn release(&mut self) -> Result<()> {
        // SAFETY: it came from CANN, and no queued work uses it.
        self.memory.take().map_or(Ok(()), |memory| unsafe { sys::aclrtFree(memory.0) })
    }
}

impl Card {
    /// The side of the mask that attention's causal modes take, whatever the lengths of the sequences.
    pub const CAUSAL_MASK_SIDE: usize = 2048;

    /// The address of a square of bools that are true above the diagonal. It lasts as long as the card.
    pub fn causal_mask(&self) -> Result<*mut c_void> {
        const SIDE: usize = Card::CAUSAL_MASK_SIDE;
        // Closing the card takes its locks in this order too.
        let _bound = self.bind()?;
        let mut mask = self.causal_mask.lock();
        let size = block_size(SIDE * SIDE);
        let memory = match &mask.memory {
            Some(memory) => memory.0,
            None => mask.memory.insert(Shared(self.take_from_cann(size, size)?.0)).0,
        };
        if !mask.is_written {
            let mut bytes = vec![1_u8; SIDE * SIDE];
            bytes.chunks_mut(SIDE).enumerate().for_each(|(query, keys)| keys[..=query].fill(0));
            // A blocking copy, since every stream and graph may read it.
            // SAFETY: the memory holds that many bytes, and no queued work uses it.
            unsafe {
                sys::aclrtMemcpy(memory, bytes.len(), bytes.as_ptr().cast(), bytes.len(), CopyKind::HOST_TO_DEVICE)
            }?;
            mask.is_written = true;
        }
        Ok(memory)
    }
}
