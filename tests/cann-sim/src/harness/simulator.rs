//! Describes a simulated machine, and starts processes on it.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{control, toolkit};
use crate::base::settings::{Chip, Layout, Order, Settings};
use crate::card::trace;

/// Set in the process that `isolate` starts.
const ISOLATED: &str = "CANN_SIM_ISOLATED";
const FINISHED: &str = "cann-sim: the isolated test finished";

/// A simulated machine: by default two 910B cards and the 8.x libraries.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Simulator {
    settings: Settings,
    without: Vec<String>,
    models: Vec<String>,
    variables: Vec<(String, std::ffi::OsString)>,
    trace: Option<PathBuf>,
    for_torch_npu: bool,
    allow_misuse: bool,
}

impl Simulator {
    /// The default machine.
    pub fn new() -> Self {
        Self::default()
    }

    /// The machine that this process's `CANN_SIM_*` variables describe.
    pub fn from_env() -> io::Result<Self> {
        let list = |name, separator| {
            let text = std::env::var(name).unwrap_or_default();
            text.split(separator).map(str::trim).filter(|item| !item.is_empty()).map(String::from).collect()
        };
        let settings = Settings::from_env().map_err(io::Error::other)?;
        Ok(Self {
            settings,
            without: list("CANN_SIM_WITHOUT", ','),
            models: list("CANN_SIM_MODELS", ';'),
            trace: std::env::var_os(trace::VARIABLE).filter(|file| !file.is_empty()).map(PathBuf::from),
            for_torch_npu: std::env::var_os("CANN_SIM_TORCH_NPU").is_some_and(|value| value == "1"),
            ..Self::new()
        })
    }

    /// Sets the chip.
    pub fn chip(mut self, chip: Chip) -> Self {
        self.settings.chip = chip;
        self
    }

    /// Sets the library layout.
    pub fn layout(mut self, layout: Layout) -> Self {
        self.settings.layout = layout;
        self
    }

    /// Sets the order in which streams run.
    pub fn order(mut self, order: Order) -> Self {
        self.settings.order = order;
        self
    }

    /// Sets the number of cards.
    pub fn devices(mut self, count: usize) -> Self {
        self.settings.devices = count;
        self
    }

    /// Sets each card's memory.
    pub fn memory(mut self, bytes: usize) -> Self {
        self.settings.memory = bytes;
        self
    }

    /// Leaves out symbols or libraries. An operator's name covers both its phases, and a final `*` any ending.
    pub fn without(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.without.extend(names.into_iter().map(|name| name.as_ref().into()));
        self
    }

    /// Puts op models in the toolkit's `opp` folder.
    pub fn models(mut self, lines: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.models.extend(lines.into_iter().map(|line| line.as_ref().into()));
        self
    }

    /// Injects faults from the first call on.
    pub fn faults(mut self, faults: &str) -> Self {
        self.settings.faults = faults.into();
        self
    }

    /// Names the file for the call counts, which `configure` empties.
    pub fn stats(mut self, file: impl AsRef<Path>) -> Self {
        self.settings.stats = file.as_ref().display().to_string();
        self
    }

    /// Names the file for the trace of calls, which `configure` empties.
    pub fn trace(mut self, file: impl AsRef<Path>) -> Self {
        self.trace = Some(file.as_ref().into());
        self
    }

    /// Adds what torch_npu needs to be loaded.
    pub fn for_torch_npu(mut self) -> Self {
        self.for_torch_npu = true;
        self
    }

    /// Sets one more environment variable for the process.
    pub fn env(mut self, name: &str, value: impl AsRef<std::ffi::OsStr>) -> Self {
        self.variables.push((name.into(), value.as_ref().into()));
        self
    }

    /// Lets `isolate` pass despite misuse.
    pub fn allow_misuse(mut self) -> Self {
        self.allow_misuse = true;
        self
    }

    /// Lays out the toolkit, and returns its root. Others share the folder, so don't change it.
    pub fn toolkit(&self) -> io::Result<PathBuf> {
        toolkit::lay_out(&self.settings, &self.without, &self.models, self.for_torch_npu)
    }

    /// Makes the command run on this machine.
    pub fn configure(&self, command: &mut Command) -> io::Result<()> {
        toolkit::check_faults(&self.settings.faults)?;
        let (root, mut settings) = (self.toolkit()?, self.settings.clone());
        if !settings.stats.is_empty() {
            let stats = std::path::absolute(&settings.stats)?.display().to_string();
            std::fs::write(&stats, "{}\n").map_err(|problem| io::Error::other(format!("{stats}: {problem}")))?;
            settings.stats = stats;
        }
        if let Some(file) = &self.trace {
            let file = std::path::absolute(file)?;
            std::fs::write(&file, "").map_err(|problem| io::Error::other(format!("{}: {problem}", file.display())))?;
            command.env(trace::VARIABLE, file);
        }
        if self.for_torch_npu {
            let others = std::env::var_os("LD_LIBRARY_PATH");
            let folders = std::iter::once(root.join("lib64")).chain(others.iter().flat_map(std::env::split_paths));
            command.env("LD_LIBRARY_PATH", std::env::join_paths(folders).map_err(io::Error::other)?);
        }
        command.envs(settings.variables()).env(control::LIBRARY_VARIABLE, toolkit::shared_library()?);
        command
            .env("ASCEND_HOME_PATH", &root)
            .env("ASCEND_TOOLKIT_HOME", &root)
            .env("ASCEND_OPP_PATH", root.join("opp"));
        command.envs(self.variables.iter().cloned());
        Ok(())
    }

    /// Runs the calling test again, alone in a process on this machine, and there runs `body`. Call it once per test.
    pub fn isolate(&self, body: impl FnOnce()) {
        if std::env::var_os(ISOLATED).is_some() {
            body();
            let misuse = control::report().misuse;
            assert!(self.allow_misuse || misuse.is_empty(), "CANN was misused: {misuse:#?}");
            return println!("{FINISHED}");
        }
        let thread = std::thread::current();
        let test = thread.name().expect("`isolate` is called on a test's own thread");
        let mut command = Command::new(std::env::current_exe().expect("the test program has a path"));
        command.args([test, "--exact", "--nocapture"]).env(ISOLATED, "1").env_remove("ASCEND_RT_VISIBLE_DEVICES");
        let output = self.configure(&mut command).and_then(|()| command.output()).expect("cannot start the test");
        let (out, errors) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        assert!(output.status.success() && out.contains(FINISHED), "{test}: {}\n{out}{errors}", output.status);
    }
}
