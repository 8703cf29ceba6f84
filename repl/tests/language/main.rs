//! The script language, through the library's public interface.

mod autograd;
mod classes;
mod collections;
mod completion;
mod comprehensions;
mod copies;
mod cycles;
mod defaults;
mod distributions;
mod errors;
mod extensions;
mod formatting;
mod functions;
mod gradient_hooks;
mod habits;
mod imports;
mod literals;
mod manual;
mod models;
mod modules;
mod numbers;
mod overrides;
mod pictures;
mod reference;
mod rhai;
mod robustness;
mod scopes;
mod session;
mod stdlib;
mod tensors;
mod training;
mod transforms;
mod tuples;
mod weights;
mod workers;

use std::sync::Arc;

use mindtorch_repl::{Console, Interpreter, Settings};
use parking_lot::{Mutex, ReentrantMutex, ReentrantMutexGuard};

#[derive(Default)]
struct Recorder {
    printed: Mutex<String>,
    warnings: Mutex<Vec<String>>,
}

impl Console for Recorder {
    fn print(&self, text: &str) -> std::io::Result<()> {
        self.printed.lock().push_str(text);
        Ok(())
    }

    fn warn(&self, text: &str) {
        self.warnings.lock().push(text.to_owned());
    }
}

/// The default generator belongs to the process, so sessions on different threads take turns.
static TURN: ReentrantMutex<()> = ReentrantMutex::new(());

/// An interpreter whose output is kept.
struct Session {
    interpreter: Interpreter,
    recorder: Arc<Recorder>,
    _turn: ReentrantMutexGuard<'static, ()>,
}

impl Session {
    fn new() -> Self {
        Self::with(Settings::default())
    }

    fn with(mut settings: Settings) -> Self {
        let recorder = Arc::new(Recorder::default());
        settings.console = recorder.clone();
        Self { _turn: TURN.lock(), interpreter: Interpreter::new(settings), recorder }
    }

    fn take_output(&self) -> String {
        std::mem::take(&mut *self.recorder.printed.lock()).trim_end_matches('\n').to_owned()
    }

    /// What typed input prints, or its error's report.
    fn enter(&mut self, input: &str) -> Result<String, String> {
        let result = self.interpreter.run_input("test", input);
        let printed = self.take_output();
        result.map(|()| printed).map_err(|error| error.to_string())
    }
}

/// Each input prints its text, without a warning.
#[track_caller]
fn prints(cases: &[(&str, &str)]) {
    let wrong = cases.iter().filter_map(|&(input, expected)| {
        let mut session = Session::new();
        let (got, warnings) = (session.enter(input), session.recorder.warnings.lock().clone());
        (got.as_deref() != Ok(expected) || !warnings.is_empty())
            .then(|| format!("{input}\n  expected {expected:?}\n  got {got:?} {warnings:?}"))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

/// Each input fails, with its text in the first line of the report.
#[track_caller]
fn refuses(cases: &[(&str, &str)]) {
    let wrong = cases.iter().filter_map(|&(input, expected)| {
        let got = Session::new().enter(input);
        let is_right =
            got.as_ref().is_err_and(|report| report.lines().next().is_some_and(|line| line.contains(expected)));
        (!is_right).then(|| format!("{input}\n  expected an error with {expected:?}\n  got {got:?}"))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
