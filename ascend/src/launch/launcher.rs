//! The card and the scratch memory of one running kernel.

use std::cell::RefCell;
use std::sync::Arc;

use mindtorch::internal::Layout;
use mindtorch::{DType, Shape};

use super::View;
use crate::error::Result;
use crate::runtime::{Block, Card};

pub(crate) struct Launcher {
    pub card: Arc<Card>,
    /// Returned to the cache when the kernel has been queued, which stream order makes safe.
    scratch: RefCell<Vec<Block>>,
}

impl Launcher {
    pub fn new(card: Arc<Card>) -> Self {
        Self { card, scratch: RefCell::default() }
    }

    /// An uninitialised, contiguous tensor that lives as long as the launcher.
    pub fn scratch(&self, shape: impl Into<Shape>, dtype: DType) -> Result<View> {
        let layout = Layout::contiguous(shape.into());
        let bytes = layout.numel().saturating_mul(dtype.itemsize());
        let block = self.card.allocate(bytes)?;
        let view = View::new(block.address(), bytes, dtype, layout);
        self.scratch.borrow_mut().push(block);
        Ok(view)
    }

    /// Runs one round of a loop, and frees the scratch tensors that it made.
    pub fn scoped(&self, round: impl FnOnce() -> Result<()>) -> Result<()> {
        let held = self.scratch.borrow().len();
        let outcome = round();
        self.scratch.borrow_mut().truncate(held);
        outcome
    }
}
