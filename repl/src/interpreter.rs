//! The public face of the language.

use std::path::Path;
use std::sync::Arc;

use mindtorch::internal::keeping_tuples;

use crate::error::Error;
use crate::fault::{Fault, Result, fault};
use crate::host::{Host, Settings, listing};
use crate::runtime::{self, DeclaredOptions, Namespace, Script};
use crate::syntax::{self, Mode, Source};
use crate::values::{Heap, collect_cycles};

/// Runs scripts. Variables, functions, classes and imports last from one run to the next, also after an error.
pub struct Interpreter {
    host: Arc<Host>,
    pub(crate) namespace: Namespace,
    /// It goes after the namespace, and then frees the cycles that are left.
    heap: Heap,
}

impl Interpreter {
    /// An interpreter in which only the predefined names exist.
    pub fn new(settings: Settings) -> Self {
        mindtorch::internal::set_worker_random(crate::builtins::random::for_worker);
        let host = Arc::new(Host::new(settings));
        Self { namespace: Namespace::new(Arc::clone(&host)), host, heap: Heap::default() }
    }

    /// Forgets all variables, functions, classes and imports.
    pub fn reset(&mut self) {
        self.namespace = Namespace::new(Arc::clone(&self.host));
        self.heap.during(collect_cycles);
    }

    /// Runs a script file. Its imports are relative to its folder.
    ///
    /// # Errors
    /// If the file cannot be read, or as [`Interpreter::run_script`].
    pub fn run_file(&mut self, path: impl AsRef<Path>) -> std::result::Result<(), Error> {
        let path = path.as_ref();
        let run = |source| self.run(source, path.parent().unwrap_or(path), Mode::File);
        runtime::read_source(path).and_then(run).map_err(Error)
    }

    /// Runs the text of a script, which reports call `name`.
    ///
    /// # Errors
    /// If the script is not valid, fails, is interrupted or exits, or if it does not take one of
    /// [`Settings::arguments`].
    pub fn run_script(&mut self, name: &str, text: &str) -> std::result::Result<(), Error> {
        self.run_text(name, text, Mode::File)
    }

    /// Runs typed input: at the top level a line break can end a statement, and the value of an expression without a
    /// semicolon is printed.
    ///
    /// # Errors
    /// As [`Interpreter::run_script`].
    pub fn run_input(&mut self, name: &str, text: &str) -> std::result::Result<(), Error> {
        self.run_text(name, text, Mode::Typed)
    }

    fn run_text(&mut self, name: &str, text: &str, mode: Mode) -> std::result::Result<(), Error> {
        self.run(Source { name: name.into(), text: text.into() }, Path::new(""), mode).map_err(Error)
    }

    fn run(&mut self, source: Source, folder: &Path, mode: Mode) -> Result<()> {
        let options = &self.host.options;
        let is_python = Path::new(&source.name).extension().is_some_and(|extension| extension == "py");

        let mut script: Script = self
            .namespace
            .compile(source, folder, mode)
            .map_err(|fault| if is_python { python_file(&fault) } else { fault })?;
        let declared = if options.is_empty() { DeclaredOptions::default() } else { script.declared_options() };
        let names: Vec<String> = declared.texts.iter().map(|option| option.name.clone()).collect();
        // A script that asks for `--help` itself answers it itself.
        if options.asks_for_help() && names.iter().all(|name| name != "help") {
            return self.host.print(&usage(&script.summary(), &declared));
        }
        options.check_form()?;
        // A misspelt option must not cost a training run, so it is refused first whenever the text shows them all.
        if !declared.is_partial {
            options.check_names(&names)?;
        }
        self.host.user.attending(|| self.heap.during(|| keeping_tuples(|| self.namespace.run(&mut script))))?;
        options.check_names(&names)
    }
}

/// What to say when a file named `*.py` is no valid script.
fn python_file(fault: &Fault) -> Fault {
    let problem = fault!(
        "this is a Python file, and mindtorch runs scripts in its own language, with braces and semicolons; \
         docs/from-pytorch.md shows how to port it\nthe first thing to change: {fault}"
    );
    fault.trace().iter().cloned().fold(problem, Fault::through)
}

fn usage(summary: &str, DeclaredOptions { texts, is_partial, .. }: &DeclaredOptions) -> String {
    let gap = if summary.is_empty() { "" } else { "\n" };
    let heading =
        if texts.is_empty() { "This script names no options." } else { "Options, each written --name value:" };
    let more = if *is_partial { "It may take others, whose names only running it shows.\n" } else { "" };
    format!("{summary}{gap}{heading}\n{}{more}", listing(texts))
}

/// Whether typed text stops in the middle of a statement, so that a session should read another line.
pub fn is_incomplete(text: &str) -> bool {
    syntax::is_incomplete(text)
}
