//! What only a real card can settle, as the questions that `selftest` starts with.
//!
//! Each is asked in a process of its own, since some stop the card, and others look at what a process does first or last.

mod calls;
mod operators;
mod process;
mod question;

pub use question::{Answer, Question};

/// Every question, in the order of the report.
pub fn questions() -> Vec<&'static Question> {
    [calls::QUESTIONS, operators::QUESTIONS, process::QUESTIONS].into_iter().flatten().collect()
}
