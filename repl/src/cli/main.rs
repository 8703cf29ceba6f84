//! `mindtorch-repl`: an interactive session, or a runner for scripts.

#[cfg(feature = "ascend")]
mod ascend;
mod command;
mod commands;
mod editing;
mod launcher;
mod outcome;
mod profile;
mod screen;
mod session;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result};
use command::{Command, Task};
use mindtorch_repl::{Interpreter, Settings};
use screen::Screen;
use signal_hook::consts::SIGINT;

/// Room for a thousand nested script calls. Only the pages in use take memory.
const STACK_SIZE: usize = 64 << 20;

fn main() -> ExitCode {
    let command = Command::from_process();
    let worker = thread::Builder::new().name("script".into()).stack_size(STACK_SIZE).spawn(|| run(command));
    match worker.context("cannot start a thread").map(thread::JoinHandle::join) {
        Ok(Ok(result)) => outcome::report(result),
        Ok(Err(panic)) => std::panic::resume_unwind(panic),
        Err(error) => outcome::report(Err(error)),
    }
}

fn run(command: Command) -> Result<()> {
    if let Some(count) = command.nproc
        && !launcher::follow()?
    {
        return launcher::run(count);
    }
    #[cfg(feature = "ascend")]
    if let Some(outcome) = command.ascend.start() {
        return outcome;
    }
    #[cfg(feature = "mpi")]
    mindtorch_repl::init_mpi();

    let start = Instant::now();
    if command.profile {
        mindtorch::internal::start_profile();
    }
    let mut result = perform(command.task, command.script_options, command.strict);
    if command.profile {
        // There is nowhere left to report a failure to write this.
        _ = profile::report(start.elapsed());
    }
    // A rank that fails must not leave in good order, or the others would not hear of it.
    if outcome::is_success(&result) && mindtorch::distributed::is_initialized() {
        result = mindtorch::distributed::destroy_process_group().map_err(Into::into);
    }
    // Nor does it release its card, where a collective may be waiting for a rank that will never come.
    #[cfg(feature = "ascend")]
    if !mindtorch::distributed::is_initialized() {
        return ascend::finish(result);
    }
    result
}

fn perform(task: Task, options: Vec<String>, strict: bool) -> Result<()> {
    let (mut settings, screen) = (Settings::default(), Arc::new(Screen::default()));
    settings.arguments = options;
    settings.strict = strict;
    settings.stack_size = STACK_SIZE;
    settings.console = screen.clone();
    let interrupt = Arc::clone(&settings.interrupt);
    let watch = |is_session| watch_for_ctrl_c(&interrupt, is_session).context("cannot watch for Ctrl-C");

    let mut interpreter = Interpreter::new(settings);
    let result = match task {
        Task::ListExamples => {
            let line = |(name, about)| format!("{name:22} {about}\n");
            // As for a script, a closed pipe is no error.
            _ = io::stdout().write_all(mindtorch_repl::internal::examples().map(line).collect::<String>().as_bytes());
            Ok(())
        }
        Task::File(path) => watch(false).and_then(|()| Ok(interpreter.run_file(path)?)),
        Task::Code(code) => watch(false).and_then(|()| Ok(interpreter.run_input("<command>", &code)?)),
        Task::StandardInput if io::stdin().is_terminal() => {
            return watch(true).and_then(|()| session::run(interpreter, &screen, &interrupt));
        }
        Task::StandardInput => {
            let text = io::read_to_string(io::stdin()).context("cannot read standard input")?;
            watch(false).and_then(|()| Ok(interpreter.run_input("<stdin>", &text)?))
        }
    };
    screen.forget();
    #[cfg(feature = "ascend")]
    if ascend::is_in_use() {
        return result;
    }
    // The process is about to end, which frees host tensors faster than dropping them would.
    std::mem::forget(interpreter);
    result
}

/// Waits for the current card's queued work, if a card is in use.
fn wait_for_cards() -> Result<()> {
    #[cfg(feature = "ascend")]
    if ascend::is_in_use() {
        mindtorch_ascend::synchronize(None)?;
    }
    Ok(())
}

/// Ctrl-C sets the flag. Outside a session, a second one ends a process that is stuck in a long operation.
fn watch_for_ctrl_c(interrupt: &Arc<AtomicBool>, is_session: bool) -> io::Result<()> {
    if !is_session {
        signal_hook::flag::register_conditional_shutdown(SIGINT, outcome::INTERRUPTED.into(), Arc::clone(interrupt))?;
    }
    signal_hook::flag::register(SIGINT, Arc::clone(interrupt)).map(drop)
}
