//! The questions that only a card can settle, each put to a process of its own.

use std::io::{self, Read, Write};
use std::sync::mpsc;

use anyhow::{Context, Result};
use mindtorch_ascend::internal::{Answer, Question, questions};

use super::worker::{MARK, PATIENCE, command};

/// A line for each question, and whether any says that programs will go wrong.
#[derive(Default)]
pub(super) struct Answers {
    pub lines: Vec<String>,
    pub has_failure: bool,
}

/// Prints each answer as it comes.
pub(super) fn ask_all(card: u16) -> Result<Answers> {
    let mut answers = Answers::default();
    for (number, Question { text, must_hold, .. }) in questions().into_iter().enumerate() {
        let (word, seen) = match ask(card, number)? {
            Answer::Yes(seen) => ("yes", seen),
            Answer::No(seen) => (if *must_hold { "FAIL" } else { "no" }, seen),
            Answer::NotAsked(reason) => ("-", reason),
        };
        answers.has_failure |= word == "FAIL";
        let line = format!("{word:<5}{text}{}", if seen.is_empty() { seen } else { format!(" [{seen}]") });
        writeln!(io::stdout(), "{line}")?;
        answers.lines.push(line);
    }
    Ok(answers)
}

fn ask(card: u16, number: usize) -> Result<Answer> {
    let mut worker = command(card, "--worker-question", number)?
        .env_remove("ASCEND_LAUNCH_BLOCKING")
        .env_remove("MINDTORCH_NPU_DISABLE")
        // Otherwise each process may spend two seconds on the card's log.
        .env("ASCEND_LOG_DEVICE_FLUSH_TIMEOUT", "0")
        .spawn()
        .context("cannot start the selftest's worker")?;
    let (mut output, (sender, receiver)) = (worker.stdout.take().context("the worker has no output")?, mpsc::channel());
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        // What could be read is all there is.
        _ = output.read_to_end(&mut bytes);
        sender.send(bytes)
    });
    let Ok(printed) = receiver.recv_timeout(PATIENCE) else {
        // It fails only if the worker has just ended.
        _ = worker.kill();
        worker.wait()?;
        return Ok(Answer::No(format!("no answer for {} s", PATIENCE.as_secs())));
    };
    let status = worker.wait()?;
    let answer = String::from_utf8_lossy(&printed).lines().find_map(parse).filter(|_| status.success());
    Ok(answer.unwrap_or_else(|| Answer::No(format!("crashed ({status})"))))
}

fn parse(line: &str) -> Option<Answer> {
    Some(match line.split_once(MARK)?.1.split_once(' ')? {
        ("yes", seen) => Answer::Yes(seen.into()),
        ("no", seen) => Answer::No(seen.into()),
        (_, reason) => Answer::NotAsked(reason.into()),
    })
}

/// The worker's side.
pub fn answer(card: u16, number: usize) -> Result<()> {
    let (word, seen) = match questions().get(number).context("there is no such question")?.ask(card) {
        Answer::Yes(seen) => ("yes", seen),
        Answer::No(seen) => ("no", seen),
        Answer::NotAsked(reason) => ("unasked", reason),
    };
    Ok(writeln!(io::stdout(), "{MARK}{word} {}", seen.replace('\n', " "))?)
}
