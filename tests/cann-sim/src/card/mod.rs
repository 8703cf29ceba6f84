//! The simulated machine: its memory, its queues of work, and the one state that every library shares.

pub mod capture;
pub mod entry;
pub mod memory;
pub mod objects;
pub mod queue;
pub mod state;
pub mod tensor;
pub mod trace;
