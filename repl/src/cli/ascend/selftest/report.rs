//! The selftest's table, its report for a bug, and the line that avoids what failed.

use std::collections::BTreeMap;
use std::io::{self, Write};

use mindtorch::DType;
use mindtorch::internal::samples::Sample;
use mindtorch_ascend::internal::{Agreement, kernel_names};

use super::Findings;
use super::questions::Answers;

/// More failures than this would only bury a bug report.
const MOST_LISTED: usize = 40;

/// A cell of the table shows the worst of its cases.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Cell {
    #[default]
    Lacking,
    Passed,
    Failed,
}

pub(super) fn write(
    out: &mut impl Write,
    setup: &str,
    answers: &Answers,
    cases: &[(&Sample, DType)],
    found: &Findings,
) -> io::Result<()> {
    let cell = |(case, outcome): (usize, &Agreement)| match outcome {
        _ if found.failures.iter().any(|failure| failure.case == case) => Cell::Failed,
        Agreement::DTypeLacking | Agreement::NeedsHost => Cell::Lacking,
        _ => Cell::Passed,
    };
    let cells: Vec<Cell> = found.outcomes.iter().enumerate().map(cell).collect();
    writeln!(out)?;
    table(out, cases, &cells)?;

    let count = |wanted| cells.iter().filter(|&&cell| cell == wanted).count();
    writeln!(out, "\n----- report: paste from here into a bug -----")?;
    writeln!(out, "mindtorch {} on {} {}", env!("CARGO_PKG_VERSION"), std::env::consts::OS, std::env::consts::ARCH)?;
    writeln!(out, "{setup}")?;
    answers.lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
    let [passed, failed, lacking] = [Cell::Passed, Cell::Failed, Cell::Lacking].map(count);
    writeln!(
        out,
        "cases: {passed} passed, {failed} failed, {lacking} in a dtype that the card lacks or in need of the host"
    )?;
    let (ran, idle): (Vec<_>, Vec<_>) = kernel_names().into_iter().partition(|name| found.exercised.contains(*name));
    writeln!(out, "kernels: {} of {} ran", ran.len(), ran.len() + idle.len())?;
    if !idle.is_empty() {
        writeln!(out, "never reached: {}", idle.join(", "))?;
    }
    for failure in found.failures.iter().take(MOST_LISTED) {
        let (row, dtype) = cases[failure.case];
        let blame = failure.cured_by.as_ref().map_or("no one kernel".into(), |kernel| format!("kernel {kernel}"));
        writeln!(out, "FAIL [{blame}] {} in {}: {}", row.text(), dtype.name(), failure.problem)?;
    }
    if found.failures.len() > MOST_LISTED {
        writeln!(out, "and {} more failures", found.failures.len() - MOST_LISTED)?;
    }
    writeln!(out, "----- end of report -----")?;

    if !found.disabled.is_empty() {
        let all = found.failures.iter().all(|failure| failure.cured_by.is_some());
        let which = if all { "Every case passes" } else { "The cases that name a kernel pass" };
        writeln!(out, "\n{which} with:\nexport MINDTORCH_NPU_DISABLE={}", found.disabled.join(","))?;
    }
    Ok(())
}

fn table(out: &mut impl Write, cases: &[(&Sample, DType)], cells: &[Cell]) -> io::Result<()> {
    let mut lines = BTreeMap::<&str, Vec<Cell>>::new();
    for (case, ((row, _), &cell)) in cases.iter().zip(cells).enumerate() {
        let line = lines.entry(row.name()).or_insert_with(|| vec![Cell::default(); DType::ALL.len()]);
        let column = case % DType::ALL.len();
        line[column] = line[column].max(cell);
    }
    let width = lines.keys().map(|name| name.len()).max().unwrap_or(0);
    let mut print = |name: &str, words: Vec<&str>| {
        writeln!(out, "{name:<width$}{}", words.iter().map(|word| format!("{word:>10}")).collect::<String>())
    };
    print("op", DType::ALL.iter().map(|dtype| dtype.name()).collect())?;
    lines
        .iter()
        .try_for_each(|(name, line)| print(name, line.iter().map(|&cell| ["-", "ok", "FAIL"][cell as usize]).collect()))
}
