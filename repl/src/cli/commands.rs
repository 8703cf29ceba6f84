//! What a session does with an entry: a command that starts with a colon, or else code.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use mindtorch_repl::Interpreter;
use mindtorch_repl::internal::{Recording, variables};

/// Each command's name, argument and meaning.
pub const COMMANDS: &[(&str, &str, &str)] = &[
    (":vars", "", "lists the variables, functions and classes"),
    (":time", "CODE", "runs the code and says how long it took"),
    (":load", "FILE", "runs a script here, and keeps its variables"),
    (":save", "FILE", "writes what has run without an error as a script"),
    (":reset", "", "forgets everything"),
    (":help", "", "shows this; help(torch.sum) explains a function"),
];

/// The part of an entry that is code.
pub fn code_in(entry: &str) -> &str {
    entry.strip_prefix(":time").unwrap_or(if entry.starts_with(':') { "" } else { entry })
}

#[derive(Default)]
pub struct Transcript {
    entries: usize,
    recording: Recording,
    /// The files that this session has written, and so may replace.
    saved: Vec<PathBuf>,
}

impl Transcript {
    pub fn run(&mut self, interpreter: &mut Interpreter, entry: &str) -> Result<()> {
        self.entries += 1;
        if !entry.starts_with(':') {
            return self.run_code(interpreter, entry);
        }
        let (name, argument) =
            entry.split_once(char::is_whitespace).map_or((entry, ""), |(name, rest)| (name, rest.trim()));
        let Some((_, wanted, _)) = COMMANDS.iter().find(|command| command.0 == name) else {
            bail!("there is no command {name}; :help lists them");
        };
        ensure!(wanted.is_empty() == argument.is_empty(), "write `{}`", format!("{name} {wanted}").trim());
        let (path, mut out) = (Path::new(argument.trim_matches('"')), io::stdout());
        match name {
            ":vars" => {
                let all = variables(interpreter);
                let width = all.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
                all.iter().try_for_each(|(name, description)| writeln!(out, "{name:width$}  {description}"))?;
            }
            ":time" => {
                let start = Instant::now();
                self.run_code(interpreter, argument)?;
                crate::wait_for_cards()?;
                writeln!(out, "took {:.2?}", start.elapsed())?;
            }
            ":load" => {
                interpreter.run_file(path)?;
                self.recording.add_file(&std::fs::read_to_string(path)?);
            }
            ":save" => {
                let is_free = !path.exists() || self.saved.iter().any(|saved| saved == path);
                ensure!(is_free, "{} exists already; choose another name", path.display());
                mindtorch::internal::write_file(path, self.recording.script().as_bytes())?;
                self.saved.push(path.into());
            }
            ":reset" => {
                interpreter.reset();
                (self.recording, self.saved) = Default::default();
            }
            _ => COMMANDS
                .iter()
                .try_for_each(|(name, argument, meaning)| writeln!(out, "{name:6} {argument:4}  {meaning}"))?,
        }
        Ok(())
    }

    fn run_code(&mut self, interpreter: &mut Interpreter, code: &str) -> Result<()> {
        Ok(self.recording.run_input(interpreter, &format!("<input {}>", self.entries), code)?)
    }
}
