//! A device whose kernels all decline. On it, every op that can decompose does, down to primitives that the CPU runs.

use std::cell::RefCell;
use std::collections::BTreeSet;

use mindtorch::internal::{Backend, DeviceBuffer, DeviceGraph, Stopwatch, bail, op_entries, register_npu_backend};
use mindtorch::{Device, DeviceType, Result};
use parking_lot::Mutex;

thread_local! {
    /// The ops that this thread has run on the card.
    pub static OPS_RUN: RefCell<BTreeSet<&'static str>> = RefCell::default();
}

pub fn device() -> Device {
    register_npu_backend(&BareCard);
    op_entries().for_each(|op| (op.watch)(DeviceType::Npu, |name| _ = OPS_RUN.with_borrow_mut(|ops| ops.insert(name))));
    Device::NPU.with_index(1)
}

struct BareCard;

impl Backend for BareCard {
    fn resolve(&self, index: Option<u16>) -> Result<u16> {
        Ok(index.unwrap_or(0))
    }

    fn allocate(&self, _: u16, bytes: usize) -> Result<Box<dyn DeviceBuffer>> {
        // As floats these bytes are NaN, so an element that is read before it is written shows.
        Ok(Box::new(Memory(Mutex::new(vec![0xff; bytes]))))
    }

    fn synchronize(&self, _: u16) -> Result<()> {
        Ok(())
    }

    fn describe(&self, _: u16) -> String {
        "a test device without kernels".into()
    }

    fn falls_back_to_cpu(&self, _: &'static str, _: u16) -> bool {
        true
    }

    fn checks_against_cpu(&self) -> bool {
        false
    }

    fn join_streams(&self, _: u16) -> Result<()> {
        Ok(())
    }

    fn can_capture(&self, _: u16) -> bool {
        false
    }

    fn capture(&self, _: u16) -> Result<Box<dyn DeviceGraph>> {
        bail!(Unsupported, "this device has no graphs")
    }

    fn outside_capture(&self, _: u16, body: &mut dyn FnMut()) {
        body();
    }

    fn start_stopwatch(&self, _: u16) -> Result<Stopwatch> {
        Ok(Box::new(|| Ok(Default::default())))
    }
}

struct Memory(Mutex<Vec<u8>>);

impl DeviceBuffer for Memory {
    fn address(&self) -> usize {
        self.0.lock().as_ptr().addr()
    }

    fn upload(&self, offset: usize, bytes: &[u8], _: bool) -> Result<()> {
        self.0.lock()[offset..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn download(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        bytes.copy_from_slice(&self.0.lock()[offset..][..bytes.len()]);
        Ok(())
    }
}
