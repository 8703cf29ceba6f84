//! Cards: their contexts, streams, memory, events and graphs.

mod allocator;
mod capture;
mod card;
mod constant;
mod event;
pub(crate) mod ledger;
mod pinned;
pub(crate) mod pool;
mod segments;
mod sharing;
mod stream;
mod usage;

pub(crate) use allocator::Block;
pub(crate) use capture::Model;
pub use capture::{GraphPool, graph_pool_handle, is_current_stream_capturing};
pub(crate) use card::{Card, launches};
pub use event::Event;
pub use stream::{Stream, StreamGuard, current_stream, default_stream, record_stream, set_stream, stream};
