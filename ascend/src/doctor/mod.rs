//! The checks behind `mindtorch-repl doctor`, in the order in which an installation is put together.

mod host;
mod toolkit;

use std::path::Path;

use crate::cann::loader::Toolkit;

/// How a check came out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Nothing is wrong.
    Good,
    /// Some things will not work, with the fix.
    Doubtful(String),
    /// This stands in the way, with the fix.
    Bad(String),
}

/// The result of one check.
#[derive(Clone, Debug)]
pub struct Finding {
    /// What was checked.
    pub subject: &'static str,
    /// What was seen.
    pub detail: String,
    /// What follows from it.
    pub verdict: Verdict,
}

impl Finding {
    fn good(subject: &'static str, detail: impl ToString) -> Self {
        Self { subject, detail: detail.to_string(), verdict: Verdict::Good }
    }

    fn doubtful(subject: &'static str, detail: impl ToString, fix: impl Into<String>) -> Self {
        Self { verdict: Verdict::Doubtful(fix.into()), ..Self::good(subject, detail) }
    }

    fn bad(subject: &'static str, detail: impl ToString, fix: impl Into<String>) -> Self {
        Self { verdict: Verdict::Bad(fix.into()), ..Self::good(subject, detail) }
    }
}

/// Reports each finding as it is made, in case a later check crashes. Returns the number of usable cards.
pub fn examine(report: &mut dyn FnMut(Finding)) -> usize {
    crate::backend::init();
    if Toolkit::get().is_ok_and(Toolkit::is_simulated) {
        report(Finding::good("driver", "not needed: the cards are simulated"));
    } else {
        report(host::driver(Path::new("/")));
        report(host::device_nodes(Path::new("/")));
    }
    toolkit::examine(report)
}
