//! aclInit and the aclrt functions, after hicann/runtime docs/zh/api_ref.

mod allocation;
mod capability;
mod copy;
mod device;
mod event;
mod graph;
mod options;
mod stream;

use crate::base::abi::Export;

pub const EXPORTS: &[&[Export]] = &[
    device::EXPORTS,
    options::EXPORTS,
    stream::EXPORTS,
    event::EXPORTS,
    graph::EXPORTS,
    allocation::EXPORTS,
    copy::EXPORTS,
    capability::EXPORTS,
];
