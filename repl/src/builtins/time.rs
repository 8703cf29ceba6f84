//! Python's `time`.

use std::sync::LazyLock;
use std::time::Duration;

use mindtorch::Value;
use mindtorch::internal::named_tuple;
use web_time::{Instant, SystemTime};

use crate::fault::fault;
use crate::host::Host;
use crate::python::calendar::{FIELDS, Time};
use crate::values::{self, Dynamic, Result, Text, builtins};

/// How long `sleep` goes without looking for Ctrl-C.
const NAP: Duration = Duration::from_millis(20);

static START: LazyLock<Instant> = LazyLock::new(Instant::now);

fn struct_time(time: &Time) -> Dynamic {
    values::from_value(named_tuple("time.struct_time", FIELDS.into_iter().zip(time.fields.map(Value::from)).collect()))
}

fn time_of(items: Dynamic) -> Result<Time> {
    let fields = values::iterate(items)?.take(10).map(|item| values::to_index(&item?, "each item of a time"));
    let fields = fields.collect::<Result<Vec<_>>>()?.try_into().map_err(|_| fault!("a time has 9 items"))?;
    Ok(Time::of_fields(fields)?)
}

builtins! {
    host: Host;

    /// The seconds since 1970. `time()` gives them too, as after Python's `from time import time`.
    /// >>> time.time()
    [time] fn time | __call__() => SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs_f64();
    /// Seconds on a clock that never goes back, for measuring.
    /// >>> time.perf_counter()
    [time] fn perf_counter() => START.elapsed().as_secs_f64();
    /// The date and time of day at `seconds` since 1970, or now, with `tm_year`, `tm_mon` and so on.
    /// >>> time.localtime().tm_year
    [time] fn localtime(seconds: Option<f64> = None) => struct_time(&Time::local(seconds)?);
    /// As `localtime`, in UTC.
    /// >>> time.gmtime(0).tm_wday
    [time] fn gmtime(seconds: Option<f64> = None) => struct_time(&Time::utc(seconds)?);
    /// A time from `localtime` or `gmtime`, or else the local time now, as text.
    /// >>> time.strftime("%Y-%m-%d %H:%M:%S")
    [time] fn strftime(format: Text, t: Option<Dynamic> = None)
        => t.map_or_else(|| Ok(Time::local(None)?), time_of)?.format(&format)?;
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
