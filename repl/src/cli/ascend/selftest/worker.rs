//! The process that runs the cases, and that a bad kernel may take down.
//!
//! It reports each step as a line on standard output, and stops at the first failure, after which the card's state
//! cannot be trusted.

use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use mindtorch::DType;
use mindtorch::internal::samples::{Sample, rows};
use mindtorch_ascend::internal::{
    Agreement, agreement, observe_kernels, precision, rounds_products, saturates_float16,
};
use mindtorch_ascend::set_check_against_cpu;

/// Tells the worker's lines from whatever CANN prints.
pub(super) const MARK: &str = "selftest|";

/// How long one kernel may take. Compiling an op on demand can take minutes.
pub(super) const PATIENCE: Duration = Duration::from_secs(600);

static WENT_THROUGH_FLOAT16: AtomicBool = AtomicBool::new(false);

/// One line from the worker.
pub enum Message {
    Kernel(String),
    Finished(Agreement),
}

impl Message {
    fn send(&self) {
        match self {
            Self::Kernel(name) => println!("{MARK}kernel {name}"),
            Self::Finished(Agreement::Same) => println!("{MARK}same "),
            Self::Finished(Agreement::DTypeLacking | Agreement::NeedsHost) => println!("{MARK}lacking "),
            Self::Finished(Agreement::Different(problem)) => println!("{MARK}different {}", problem.replace('\n', " ")),
        }
    }

    pub fn parse(line: &str) -> Option<Self> {
        Some(match line.split_once(MARK)?.1.split_once(' ')? {
            ("kernel", name) => Self::Kernel(name.into()),
            ("same", _) => Self::Finished(Agreement::Same),
            ("lacking", _) => Self::Finished(Agreement::DTypeLacking),
            (_, problem) => Self::Finished(Agreement::Different(problem.into())),
        })
    }
}

/// This program as a worker, whose `option` says what to do.
pub(super) fn command(card: u16, option: &str, number: usize) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["selftest", "--card", &card.to_string(), option, &number.to_string()]);
    command.env_remove("MINDTORCH_NPU_FALLBACK").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    Ok(command)
}

/// Every row in every dtype, in the order that both processes number them.
pub fn cases(rows: &[Sample]) -> impl Iterator<Item = (&Sample, DType)> {
    rows.iter().flat_map(|row| DType::ALL.iter().map(move |&dtype| (row, dtype)))
}

pub fn run(card: u16, first_case: usize) -> Result<()> {
    // Checking op by op stops at the kernel to blame.
    set_check_against_cpu(true);
    observe_kernels(move |name| {
        WENT_THROUGH_FLOAT16.fetch_or(precision(name, card, DType::Float32) == DType::Float16, Ordering::Relaxed);
        Message::Kernel(name.into()).send();
    });
    for (row, dtype) in cases(&rows()).skip(first_case) {
        let attempt = |precision| {
            agreement(row, dtype, precision, card).unwrap_or_else(|error| Agreement::Different(error.to_string()))
        };
        WENT_THROUGH_FLOAT16.store(false, Ordering::Relaxed);
        let mut outcome = attempt(dtype);
        let may_be_coarse =
            matches!(dtype, DType::Float32 | DType::Complex64) && WENT_THROUGH_FLOAT16.load(Ordering::Relaxed);
        if may_be_coarse && matches!(outcome, Agreement::Different(_)) {
            outcome = attempt(DType::Float16);
        }
        if dtype == DType::Float16 && matches!(outcome, Agreement::Different(_)) {
            if WENT_THROUGH_FLOAT16.load(Ordering::Relaxed) && rounds_products(card) {
                // Each step is still held to float16, but the roundings of steps that the CPU keeps wide add up.
                outcome = attempt(DType::BFloat16);
            } else if saturates_float16(card) {
                // An infinity that an op uses on the way may be 65504, so long as the results agree.
                set_check_against_cpu(false);
                outcome = attempt(dtype);
                set_check_against_cpu(true);
            }
        }
        let failed = matches!(outcome, Agreement::Different(_));
        Message::Finished(outcome).send();
        if failed {
            break;
        }
    }
    Ok(())
}
