//! `mindtorch-repl selftest`: the questions that only a card can settle, then every op, dtype and gradient
//! against the CPU.
//!
//! The cases run in a worker process. When one fails, its last kernel is disabled and the case runs again, so that one
//! bad kernel hides no other, and the `MINDTORCH_NPU_DISABLE` line at the end has been tried.

pub mod questions;
mod report;
pub mod worker;

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Write};
use std::sync::mpsc::{self, RecvTimeoutError};

use anyhow::{Context, Result, ensure};
use mindtorch::internal::samples::rows;
use mindtorch_ascend::internal::{Agreement, describe_setup};
use worker::{Message, PATIENCE};

struct Failure {
    case: usize,
    problem: String,
    /// The kernel whose disabling made the problem go away.
    cured_by: Option<String>,
}

#[derive(Default)]
struct Findings {
    /// One per finished case, with the kernels that were to blame disabled.
    outcomes: Vec<Agreement>,
    failures: Vec<Failure>,
    disabled: Vec<String>,
    exercised: BTreeSet<String>,
}

pub fn run(card: u16, only_questions: bool) -> Result<()> {
    let setup = describe_setup(card.into())?;
    writeln!(io::stdout(), "{setup}")?;
    let answers = questions::ask_all(card)?;
    if only_questions {
        ensure!(!answers.has_failure, "the selftest failed");
        return Ok(());
    }
    let rows = rows();
    let cases: Vec<_> = worker::cases(&rows).collect();
    writeln!(io::stderr(), "Running {} cases on npu:{card} and on the CPU.", cases.len())?;
    let mut findings = Findings::default();
    while findings.outcomes.len() < cases.len() {
        findings.advance(card, cases.len())?;
    }
    report::write(&mut io::stdout().lock(), &setup, &answers, &cases, &findings)?;
    ensure!(findings.failures.is_empty() && !answers.has_failure, "the selftest failed");
    Ok(())
}

impl Findings {
    /// Runs one worker, from the first unfinished case to a failure or the end.
    fn advance(&mut self, card: u16, total: usize) -> Result<()> {
        let Some((problem, last_kernel)) = self.follow_worker(card, total)? else { return Ok(()) };
        let case = self.outcomes.len();
        let suspect = last_kernel.filter(|kernel| !self.disabled.contains(kernel));
        match &suspect {
            Some(kernel) => self.disabled.push(kernel.clone()),
            None => {
                // Nothing is left to disable, so the kernels blamed for this case were not the cause.
                for cleared in self.failures.extract_if(.., |failure| failure.case == case) {
                    self.disabled.retain(|kernel| Some(kernel) != cleared.cured_by.as_ref());
                }
                self.outcomes.push(Agreement::Different(problem.clone()));
            }
        }
        self.failures.push(Failure { case, problem, cured_by: suspect });
        Ok(())
    }

    /// Collects a worker's results. If a case fails, returns what went wrong and the last kernel that it started.
    fn follow_worker(&mut self, card: u16, total: usize) -> Result<Option<(String, Option<String>)>> {
        let mut worker = worker::command(card, "--worker-from", self.outcomes.len())?
            .env("ASCEND_LAUNCH_BLOCKING", "1")
            .env("MINDTORCH_NPU_DISABLE", self.disabled.join(","))
            .spawn()
            .context("cannot start the selftest's worker")?;
        let output = BufReader::new(worker.stdout.take().context("the worker has no output")?);
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            let lines = output.split(b'\n').map_while(Result::ok);
            lines.filter_map(|line| Message::parse(&String::from_utf8_lossy(&line))).try_for_each(|m| sender.send(m))
        });

        let mut last_kernel = None;
        let problem = loop {
            match messages.recv_timeout(PATIENCE) {
                Ok(Message::Kernel(name)) => {
                    self.exercised.insert(name.clone());
                    last_kernel = Some(name);
                }
                Ok(Message::Finished(Agreement::Different(problem))) => break Some(problem),
                Ok(Message::Finished(outcome)) => {
                    self.outcomes.push(outcome);
                    last_kernel = None;
                }
                Err(_) if self.outcomes.len() == total => break None,
                Err(RecvTimeoutError::Timeout) => break Some(format!("no answer for {} s", PATIENCE.as_secs())),
                Err(RecvTimeoutError::Disconnected) => break Some(format!("crashed ({})", worker.wait()?)),
            }
        };
        // It has usually ended by now, and then there is nothing to kill.
        _ = worker.kill();
        worker.wait()?;
        Ok(problem.map(|problem| (problem, last_kernel)))
    }
}
