//! The Hub against servers on loopback, and tokenizers and the scripts for pretrained models on tiny models made here.

#![cfg(all(feature = "cli", feature = "hub"))]

mod cache;
mod commands;
mod images;
mod mock;
mod networks;
mod released;
mod tokenizers;

use std::path::Path;
use std::process::Command;

/// The program, with none of the user's tokens, proxies or caches.
fn repl() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mindtorch-repl"));
    command.env_clear();
    command
}

/// What it printed, or else its error.
fn finish(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn offline_in(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = repl();
    command.current_dir(folder).env("HF_HUB_OFFLINE", "1").env("HF_HOME", folder).args(arguments);
    command
}

fn run_in(folder: &Path, arguments: &[&str]) -> String {
    finish(&mut offline_in(folder, arguments)).unwrap_or_else(|report| panic!("{report}"))
}

fn script(path: &str) -> String {
    format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"))
}

#[track_caller]
fn assert_fails(outcome: Result<String, String>, cause: &str) {
    let message = outcome.unwrap_err();
    assert!(message.contains(cause) && !message.contains("panicked"), "{message}");
}
