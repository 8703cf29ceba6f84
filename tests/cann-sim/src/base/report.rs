//! What the simulator has seen.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, Write};

/// Counts since the process started.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub(crate) calls: BTreeMap<String, u64>,
    pub(crate) live: BTreeMap<String, u64>,
    /// Each broken rule, with the function that broke it.
    pub misuse: Vec<String>,
    /// How many calls an injected fault has hit.
    pub faults_injected: u64,
    /// How often the host waited for a card, asynchronous copies of ordinary memory included.
    pub synchronizations: u64,
}

impl Report {
    /// How often the function was called.
    pub fn calls(&self, function: &str) -> u64 {
        self.calls.get(function).copied().unwrap_or(0)
    }

    /// How many calls there were in all.
    pub fn total_calls(&self) -> u64 {
        self.calls.values().sum()
    }

    /// How many times the host queued work: operators, asynchronous copies and fills, and graphs.
    pub fn launches(&self) -> u64 {
        let others = ["aclrtMemcpyAsync", "aclrtMemsetAsync", "aclmdlRIExecuteAsync"];
        let queues = |name: &str| super::faults::launches(name) || others.contains(&name);
        self.calls.iter().filter(|(name, _)| queues(name)).map(|(_, count)| count).sum()
    }

    /// How many objects of the kind exist.
    pub fn live(&self, kind: &str) -> u64 {
        self.live.get(kind).copied().unwrap_or(0)
    }

    /// Every kind of which an object exists, with its count.
    pub fn leaks(&self) -> &BTreeMap<String, u64> {
        &self.live
    }

    /// The form in which a report leaves the shared library.
    pub(crate) fn encode(&self) -> String {
        let mut lines = vec![format!("faults {}", self.faults_injected), format!("waits {}", self.synchronizations)];
        lines.extend(self.calls.iter().map(|(name, count)| format!("call {count} {name}")));
        lines.extend(self.live.iter().map(|(kind, count)| format!("live {count} {kind}")));
        lines.extend(self.misuse.iter().map(|message| format!("misuse 1 {}", message.replace('\n', " "))));
        lines.join("\n")
    }

    pub(crate) fn decode(text: &str) -> Option<Self> {
        let mut report = Self::default();
        for line in text.lines() {
            let mut words = line.splitn(3, ' ');
            let (tag, count) = (words.next()?, words.next()?.parse().ok()?);
            match tag {
                "faults" => report.faults_injected = count,
                "waits" => report.synchronizations = count,
                "call" => _ = report.calls.insert(words.next()?.into(), count),
                "live" => _ = report.live.insert(words.next()?.into(), count),
                _ => report.misuse.push(words.next()?.into()),
            }
        }
        Some(report)
    }

    /// Adds the call counts to those in a JSON file, which other processes may be adding to.
    pub(crate) fn add_calls_to(mut self, path: &str) -> io::Result<()> {
        let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        file.lock()?;
        let mut earlier = String::new();
        file.read_to_string(&mut earlier)?;
        for (name, count) in earlier.split(['{', ',', '}']).filter_map(|entry| entry.split_once(':')) {
            *self.calls.entry(name.trim().replace('"', "")).or_default() += count.trim().parse().unwrap_or(0);
        }
        let entries: Vec<_> = self.calls.iter().map(|(name, count)| format!("  \"{name}\": {count}")).collect();
        file.rewind()?;
        file.set_len(0)?;
        writeln!(file, "{{\n{}\n}}", entries.join(",\n"))
    }
}
