//! Cards: their contexts, streams, memory and events.

mod allocator;
mod card;
mod constant;
mod event;
pub(crate) mod ledger;
mod pinned;
pub(crate) mod pool;
mod segments;
mod usage;

pub(crate) use allocator::Block;
pub(crate) use card::Card;
pub use event::Event;
