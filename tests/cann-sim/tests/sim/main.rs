//! The simulator as a C client sees it, loaded from a laid-out toolkit.

#[macro_use]
mod client;
mod calls;
mod capture;
mod chips;
mod faults;
mod layers;
mod runtime;
mod single_op;
mod toolkit;
mod torch_npu;
mod trace;
mod values;
