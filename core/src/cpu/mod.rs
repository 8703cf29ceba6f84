//! The CPU backend: the kernels, and the machinery that they share.

pub(crate) mod copy;
pub(crate) mod denormal;
pub(crate) mod gemm;
pub(crate) mod iterate;
mod kernels;
pub(crate) mod lanes;
pub(crate) mod pool;
pub(crate) mod shared;
pub(crate) mod simd;
mod threads;

pub use pool::get_num_threads;
pub use threads::set_num_threads;

use crate::base::{DeviceType, Result};
use crate::dispatch::{Call, Op};
use crate::signature::Family;

pub(crate) static FAMILIES: &[&Family] = &[&threads::FAMILY];

/// Runs once, when the first kernel is looked up.
pub(crate) fn register_kernels() {
    kernels::register_kernels();
}

#[track_caller]
pub(crate) fn register<O: Op>(kernel: impl Fn(&O, &mut Call<'_>) -> Result<()> + Send + Sync + 'static) {
    crate::dispatch::register(DeviceType::Cpu, kernel);
}
