//! What a kernel works with: views of card memory, numbers, and a launcher for scratch tensors.

mod dtypes;
mod launcher;
mod number;
pub(crate) mod staged;
mod view;

pub(crate) use dtypes::{DTypes, accumulator};
pub(crate) use launcher::Launcher;
pub(crate) use number::Number;
pub(crate) use view::{MAX_RANK, View};
