//! Python's `time`.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use web_time::{Instant, SystemTime};

use super::{Row, builtin};
use crate::fault::fault;
use crate::host::Host;
use crate::values::{self, Args, Dynamic, Members, Result};

/// How long `sleep` goes without looking for Ctrl-C.
const NAP: Duration = Duration::from_millis(20);

// `time()` is `time.time()`, as after Python's `from time import time`.
const ROWS: &[Row] = &[("time", time), ("__call__", time), ("perf_counter", perf_counter), ("sleep", sleep)];

pub(super) fn package(host: &Arc<Host>) -> Dynamic {
    Members::package("time", ROWS.iter().map(|row| (row.0.into(), builtin(row, host))))
}

fn time(_: &Host, args: Args) -> Result {
    args.bind("time.time", [], [])?;
    Ok(SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs_f64().into())
}

fn perf_counter(_: &Host, args: Args) -> Result {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    args.bind("time.perf_counter", [], [])?;
    Ok(START.elapsed().as_secs_f64().into())
}

pub(super) fn sleep(host: &Host, args: Args) -> Result {
    let seconds = values::to_number(&args.only("sleep")?, "the time to sleep")?.to_f64();
    let duration = Duration::try_from_secs_f64(seconds).map_err(|_| fault!("cannot sleep for {seconds} seconds"))?;
    let start = Instant::now();
    while let Some(left) = duration.checked_sub(start.elapsed()) {
        host.check_interrupt()?;
        // A browser's worker has no way to sleep, so it watches the clock.
        if !cfg!(target_family = "wasm") {
            std::thread::sleep(left.min(NAP));
        }
    }
    Ok(Dynamic::UNIT)
}
