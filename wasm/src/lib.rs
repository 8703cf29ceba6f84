//! The interpreter as a WebAssembly module. Its JavaScript host supplies the output and the files.

#![cfg(target_family = "wasm")]

mod host;

use std::sync::Arc;

use host::{Host, JavaScript};
use mindtorch_repl::{ErrorKind, Interpreter, Settings, internal};
use wasm_bindgen::prelude::*;

/// Nearly all of the module's own stack, which the build sets. Each call uses the engine's too, which the host watches.
const STACK_SIZE: usize = (4 << 20) - (64 << 10);

/// An interpreter. There is one host per module, so make one session per module.
#[wasm_bindgen]
pub struct Session(Interpreter);

/// Why a script stopped early.
#[wasm_bindgen(getter_with_clone)]
pub struct Failure {
    /// With the source line and the call chain. It is empty if the script called `exit`.
    pub report: String,
    /// What a process would exit with.
    pub status: u8,
    /// The innermost line of the failure that is in the script itself, from 1; or 0.
    pub line: usize,
    /// Its column, from 1.
    pub column: usize,
}

/// What the word at the cursor could become.
#[wasm_bindgen(getter_with_clone)]
pub struct Completions {
    /// What has been typed of it.
    pub start: String,
    /// In alphabetical order.
    pub words: Vec<String>,
    /// The ways to call the function whose parentheses the cursor is in.
    pub signatures: Vec<String>,
}

fn failure(name: &str, error: &mindtorch_repl::Error) -> Failure {
    let (_, line, column) = error.trace().find(|place| place.0 == name).unwrap_or_default();
    match error.kind() {
        ErrorKind::Exit(status) => Failure { report: String::new(), status, line: 0, column: 0 },
        _ => Failure { report: error.to_string(), status: 1, line, column },
    }
}

#[wasm_bindgen]
impl Session {
    /// `options` are the command-line words that scripts read with `arg`.
    #[wasm_bindgen(constructor)]
    pub fn new(host: Host, options: Vec<String>) -> Self {
        let mut settings = Settings::default();
        (settings.console, settings.arguments, settings.stack_size) = (JavaScript::connect(host), options, STACK_SIZE);
        mindtorch::internal::set_file_system(Arc::new(JavaScript));
        Self(Interpreter::new(settings))
    }

    /// Runs one of the host's files.
    #[wasm_bindgen(js_name = runFile)]
    pub fn run_file(&mut self, path: &str) -> Option<Failure> {
        self.0.run_file(path).err().map(|error| failure(path, &error))
    }

    /// Forgets all variables, and runs a script.
    #[wasm_bindgen(js_name = runScript)]
    pub fn run_script(&mut self, name: &str, text: &str) -> Option<Failure> {
        self.0.reset();
        self.0.run_script(name, text).err().map(|error| failure(name, &error))
    }

    /// Runs typed input among the variables so far, and prints its value.
    #[wasm_bindgen(js_name = runInput)]
    pub fn run_input(&mut self, name: &str, text: &str) -> Option<Failure> {
        self.0.run_input(name, text).err().map(|error| failure(name, &error))
    }

    /// What the user has defined, a line for each name.
    pub fn variables(&self) -> String {
        let all = internal::variables(&self.0);
        let width = all.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        all.iter().map(|(name, description)| format!("{name:width$}  {description}\n")).collect()
    }

    /// Help for the text before a cursor.
    pub fn complete(&self, text: &str) -> Completions {
        let (length, words) = internal::complete(&self.0, text);
        Completions {
            start: text[text.len() - length..].into(),
            words,
            signatures: internal::signatures(&self.0, text),
        }
    }
}
