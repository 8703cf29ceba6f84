//! The table that `--profile` prints.

use std::io::{self, Write};
use std::time::Duration;

use mindtorch::DeviceType;
use mindtorch::internal::finish_profile;
use mindtorch_repl::internal::in_bytes;

/// The most memory that the process has had resident, where the system says.
fn peak_memory() -> Option<String> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes: f64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(in_bytes(kibibytes * 1024.0))
}

pub fn report(elapsed: Duration) -> io::Result<()> {
    let (costs, mut out) = (finish_profile(), io::stderr().lock());
    let width = costs.iter().map(|(op, ..)| op.len()).max().unwrap_or(0).max(24);
    let share = |time: Duration| format!("{:.1}%", 100.0 * time.as_secs_f64() / elapsed.as_secs_f64());
    let has_card = costs.iter().any(|(_, device, _)| device.device_type() == DeviceType::Npu);
    let mut row = |[op, device, calls, time, share, each, bytes, launches, on_card]: [&str; 9]| {
        let mut line = format!("{op:width$} {device:6} {calls:>9} {time:>9} {share:>6} {each:>9} {bytes:>11}");
        if has_card {
            line += &format!(" {launches:>9} {on_card:>9}");
        }
        writeln!(out, "{}", line.trim_end())
    };
    row(["op", "device", "calls", "time", "share", "per call", "allocated", "launches", "on card"])?;
    for (op, device, cost) in &costs {
        let (time, each) = (format!("{:.1?}", cost.time), format!("{:.1?}", cost.time.div_f64(cost.calls as f64)));
        let of_card = |text: String| if device.device_type() == DeviceType::Npu { text } else { String::new() };
        row([
            op,
            &device.to_string(),
            &cost.calls.to_string(),
            &time,
            &share(cost.time),
            &each,
            &in_bytes(cost.bytes as f64),
            &of_card(cost.launches.to_string()),
            &of_card(format!("{:.1?}", cost.device_time)),
        ])?;
    }
    let rest = elapsed.saturating_sub(costs.iter().map(|(.., cost)| cost.time).sum());
    row(["(script, dispatch, files)", "", "", &format!("{rest:.1?}"), &share(rest), "", "", "", ""])?;
    writeln!(
        out,
        "total {elapsed:.1?}{}",
        peak_memory().map(|peak| format!(", peak host memory {peak}")).unwrap_or_default()
    )
}
