//! Python's `time`.

use std::sync::LazyLock;
use std::time::Duration;

use web_time::{Instant, SystemTime};

use crate::fault::fault;
use crate::host::Host;
use crate::values::builtins;

/// How long `sleep` goes without looking for Ctrl-C.
const NAP: Duration = Duration::from_millis(20);

static START: LazyLock<Instant> = LazyLock::new(Instant::now);

builtins! {
    host: Host;

    /// The seconds since 1970. `time()` gives them too, as after Python's `from time import time`.
    /// >>> time.time()
    [time] fn time | __call__() => SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs_f64();
    /// Seconds on a clock that never goes back, for measuring.
    /// >>> time.perf_counter()
    [time] fn perf_counter() => START.elapsed().as_secs_f64();
    /// Waits for so many seconds.
    /// >>> time.sleep(0.001)
    [time, builtins] fn sleep(value: f64) => {
        let duration = Duration::try_from_secs_f64(value).map_err(|_| fault!("cannot sleep for {value} seconds"))?;
        let start = Instant::now();
        while let Some(left) = duration.checked_sub(start.elapsed()) {
            host.check_interrupt()?;
            // A browser's worker has no way to sleep, so it watches the clock.
            if !cfg!(target_family = "wasm") {
                std::thread::sleep(left.min(NAP));
            }
        }
    };
}
