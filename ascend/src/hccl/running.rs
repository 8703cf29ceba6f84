//! A collective that is queued on its communicator's stream.

use mindtorch::internal::Pending;
use mindtorch::{Result, Tensor};

use crate::runtime::{Event, Stream};

/// It holds its tensors until the stream that started it waits, and that stream can then reuse their memory at once.
/// Were the allocator told of the other stream instead, a host that runs ahead would keep every block's weights.
pub(super) struct Running {
    end: Event,
    origin: Stream,
    held: Option<[Tensor; 2]>,
}

impl Running {
    pub(super) fn new(end: Event, origin: Stream, tensors: [&Tensor; 2]) -> Self {
        // Detached, so that a tensor which is given other data does not let go of this memory.
        Self { end, origin, held: Some(tensors.map(Tensor::detach)) }
    }

    fn release(&mut self) -> Result<()> {
        self.held.take().map_or(Ok(()), |_until_after_the_wait| self.origin.wait_event(&self.end))
    }
}

impl Pending for Running {
    fn wait(&mut self) -> Result<()> {
        self.release()?;
        let current = Stream::current(self.origin.card());
        if current == self.origin { Ok(()) } else { current.wait_event(&self.end) }
    }

    fn is_completed(&self) -> Result<bool> {
        self.end.query()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // A card that has failed says so again at its next use.
        _ = self.release();
    }
}
