//! Walking tensors of any dtype, shape and strides as plain slices.
//!
//! Kernels compute in one of three types (see [`Compute`]) over contiguous blocks. Everything else, which is
//! converting, broadcasting, gathering and threading, is written once, here.

mod compute;
mod map;
mod slabs;
mod values;
mod walk;

pub(crate) use compute::{Compute, with_compute, with_real};
pub(crate) use map::{Source, Target, map};
pub(crate) use slabs::in_slabs;
pub(crate) use values::{Scratch, Values, fill_output};
pub(crate) use walk::offsets;
