//! Turns a count into progress reports, a few times a second.

use std::cell::Cell;
use std::time::Duration;

use mindtorch::Tensor;
use mindtorch::internal::observe_backward;
use mindtorch::{Dict, Value};
use web_time::Instant;

use crate::charts::printable;
use crate::console::{Progress, User};

const INTERVAL: Duration = Duration::from_millis(100);

/// It makes its last report when it is dropped.
pub(crate) struct Meter {
    user: User,
    label: String,
    total: Option<u64>,
    counts_bytes: bool,
    count: u64,
    start: Instant,
    reported: Instant,
    loss: Cell<Option<f64>>,
    /// The script's own figures, which it changes as it goes. They take the place of the latest loss.
    pub postfix: Option<Dict>,
}

/// A size such as `1.5 MiB`.
pub fn in_bytes(bytes: f64) -> String {
    let power = (bytes.max(1.0).log(1024.0) as usize).min(4);
    format!(
        "{:.*} {}",
        usize::from(power > 0),
        bytes / 1024_f64.powi(power as i32),
        ["B", "KiB", "MiB", "GiB", "TiB"][power]
    )
}

fn on_a_clock(seconds: f64) -> String {
    match seconds.round() as u64 {
        whole @ ..3600 => format!("{}:{:02}", whole / 60, whole % 60),
        whole => format!("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60),
    }
}

thread_local! {
    /// The last one-element tensor that this thread has called `backward` on, since a meter last looked.
    static LATEST_LOSS: Cell<Option<Tensor>> = const { Cell::new(None) };
}

fn note_loss(root: &Tensor) {
    if root.numel() == 1 {
        LATEST_LOSS.set(Some(root.detach()));
    }
}

fn as_text(value: &Value) -> String {
    match value {
        Value::Str(text) => printable(text),
        Value::Float(number) => format!("{number:.4}"),
        other => printable(&other.to_string()),
    }
}

impl Meter {
    pub fn new(label: &str, total: Option<u64>, counts_bytes: bool) -> Self {
        // An earlier loop's loss is not this one's.
        LATEST_LOSS.take();
        observe_backward(note_loss);
        let (user, label, start) = (User::current(), printable(label), Instant::now());
        let meter = Self {
            user,
            label,
            total,
            counts_bytes,
            count: 0,
            start,
            reported: start,
            loss: Cell::new(None),
            postfix: None,
        };
        meter.report(false);
        meter
    }

    pub fn advance(&mut self, amount: u64) {
        self.count += amount;
        if self.reported.elapsed() >= INTERVAL {
            self.reported = Instant::now();
            self.report(false);
        }
    }

    fn report(&self, is_finished: bool) {
        // Reading the loss waits for a card, so it is done only here.
        let loss = LATEST_LOSS.take().and_then(|loss| loss.item::<f64>().ok());
        self.loss.set(loss.or(self.loss.get()));
        let (count, elapsed) = (self.count as f64, self.start.elapsed().as_secs_f64().max(1e-6));
        let whole = |amount: u64| if self.counts_bytes { in_bytes(amount as f64) } else { amount.to_string() };
        let out_of = self.total.map(|total| format!("/{}", whole(total))).unwrap_or_default();
        let mut details = vec![whole(self.count) + out_of.as_str()];
        if self.count > 0 {
            let rate = count / elapsed;
            details.push(if self.counts_bytes { format!("{}/s", in_bytes(rate)) } else { format!("{rate:.1}/s") });
            details.push(match self.total.filter(|_| !is_finished) {
                Some(total) => format!("{} left", on_a_clock((total as f64 - count).max(0.0) * elapsed / count)),
                None => format!("in {}", on_a_clock(elapsed)),
            });
        }
        match &self.postfix {
            Some(figures) => {
                details.extend(
                    figures.items().iter().map(|(name, value)| format!("{} {}", as_text(name.value()), as_text(value))),
                );
            }
            None => details.extend(self.loss.get().map(|loss| format!("loss {loss:.4}"))),
        }
        let share = self.total.map(|total| if total == 0 { 1.0 } else { (count / total as f64).min(1.0) });
        self.user.console.progress(&Progress {
            label: self.label.clone(),
            share,
            details: details.join("  "),
            is_finished,
        });
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.report(true);
    }
}
