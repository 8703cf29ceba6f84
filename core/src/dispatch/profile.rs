//! The calls, time and memory of each kernel.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Outcome;
use super::capture::is_capturing;
use crate::base::{Device, Result};
use crate::storage::{Stopwatch, card_of};

static IS_ON: AtomicBool = AtomicBool::new(false);
static COSTS: Mutex<Option<HashMap<(&str, Device), Cost>>> = Mutex::new(None);

/// What one op has cost on one device.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// How often its kernel ran.
    pub calls: u64,
    /// How long those runs took together.
    pub time: Duration,
    /// The size of all the results that it allocated.
    pub bytes: u64,
    /// On a card, how many operators those runs queued.
    pub launches: u64,
    /// On a card, the time between its own marks before and after each run.
    pub device_time: Duration,
}

/// Counts every kernel from now on. A card is made to finish each, or its time would go to whatever waits next.
pub fn start_profile() {
    *COSTS.lock() = Some(HashMap::new());
    IS_ON.store(true, Relaxed);
}

/// Stops counting, and gives each op's cost, the slowest first.
pub fn finish_profile() -> Vec<(&'static str, Device, Cost)> {
    IS_ON.store(false, Relaxed);
    let mut costs: Vec<_> = COSTS.lock().take().into_iter().flatten().map(|((op, on), cost)| (op, on, cost)).collect();
    costs.sort_by_key(|&(op, _, cost)| (std::cmp::Reverse(cost.time), op));
    costs
}

#[inline]
pub(super) fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

pub(super) struct Start(Instant, Option<Stopwatch>);

#[inline]
pub(super) fn start(device: Device) -> Result<Option<Start>> {
    if is_on() { start_on(device) } else { Ok(None) }
}

#[cold]
fn start_on(device: Device) -> Result<Option<Start>> {
    let card = card_of(device);
    // Captured work does not run until it is replayed.
    if card.is_some() && is_capturing() {
        return Ok(None);
    }
    let stopwatch = card.map(|(backend, card)| backend.start_stopwatch(card)).transpose()?;
    Ok(Some(Start(Instant::now(), stopwatch)))
}

#[cold]
pub(super) fn record(op: &'static str, device: Device, start: Start, bytes: usize, outcome: Outcome) -> Result<()> {
    let (launches, device_time) = start.1.map(|stop| stop()).transpose()?.unwrap_or_default();
    let time = start.0.elapsed();
    if let Some(costs) = COSTS.lock().as_mut().filter(|_| outcome == Outcome::Done) {
        let cost = costs.entry((op, device)).or_default();
        *cost = Cost {
            calls: cost.calls + 1,
            time: cost.time + time,
            bytes: cost.bytes + bytes as u64,
            launches: cost.launches + launches,
            device_time: cost.device_time + device_time,
        };
    }
    Ok(())
}

/// Counts work that is no op's kernel.
pub(super) fn measure(name: &'static str, device: Device, work: impl FnOnce() -> Result<()>) -> Result<()> {
    let start = start(device)?;
    work()?;
    start.map_or(Ok(()), |start| record(name, device, start, 0, Outcome::Done))
}
