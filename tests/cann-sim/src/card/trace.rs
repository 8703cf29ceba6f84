//! The file of calls that `CANN_SIM_TRACE` names. The README describes its lines.

use std::fs::File;
use std::io::Write;

use crate::base::faults::is_phase_two;
use crate::base::status::Failure;

/// Names the file.
pub const VARIABLE: &str = "CANN_SIM_TRACE";

#[derive(Default)]
pub struct Trace {
    file: Option<File>,
    /// Those of the call in progress.
    arguments: Vec<String>,
}

impl Trace {
    pub fn from_env() -> Self {
        let open = |path| File::options().append(true).create(true).open(path);
        let file = std::env::var_os(VARIABLE).filter(|path| !path.is_empty()).map(open).transpose();
        Self { file: file.unwrap_or_else(|problem| panic!("cann-sim: {VARIABLE}: {problem}")), arguments: Vec::new() }
    }

    pub fn is_on(&self) -> bool {
        self.file.is_some()
    }

    pub fn note(&mut self, parameter: &str, value: Option<String>) {
        self.arguments.extend(value.map(|value| format!("{}={value}", parameter.trim_start_matches('_'))));
    }

    /// Ends the call in progress.
    pub fn finish(&mut self, function: &str, failure: Option<&Failure>) {
        let Some(file) = &mut self.file else { return };
        let arguments = std::mem::take(&mut self.arguments).join(", ");
        let outcome = match failure {
            Some(failure) => format!(" -> {} {}", failure.code, failure.message.replace('\n', " ")),
            None if is_shown_by_its_operator(function) => return,
            None => String::new(),
        };
        let line = format!("{}({arguments}){outcome}\n", function.trim_end_matches("GetWorkspaceSize"));
        // In one write, since several processes may share the file.
        if let Err(problem) = file.write_all(line.as_bytes()) {
            eprintln!("cann-sim: {VARIABLE}: {problem}");
            self.file = None;
        }
    }
}

fn is_shown_by_its_operator(function: &str) -> bool {
    is_phase_two(function) || function.starts_with("aclCreate") || function.starts_with("aclDestroy")
}
