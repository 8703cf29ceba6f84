//! `docs/reference.md` is what the signature table says. `UPDATE_REFERENCE=1` rewrites it.

#![cfg(all(feature = "ascend", feature = "hub"))]

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use cann_sim::Simulator;
use mindtorch::internal::samples::{Form, Sample, rows};
use mindtorch::internal::{Kind, Signature, families};
use mindtorch::{DType, Device};

const HEAD: &str = "# Reference

Every function that scripts can call, generated from the signature table. `help(f)` adds an example, and the functions
of `torch.npu` are in [Ascend NPUs](ascend.md).

For an op, the columns give the dtypes in which its test cases run on each device, gradients included: `all`, `floats`,
or those that are left out. The NPU column is that of a **simulated** 910B with no CPU fallback; what it leaves out is
refused with an error. Meta refuses ops whose result depends on values.
";

/// In which dtypes all of an op's cases that run on the CPU also run on `device`.
fn support(samples: &[&Sample], device: Device) -> String {
    let runs = |dtype: &DType| {
        let mut valid = samples.iter().filter(|sample| sample.run(Device::CPU, *dtype).is_ok()).peekable();
        valid.peek().is_some() && (device == Device::CPU || valid.all(|sample| sample.run(device, *dtype).is_ok()))
    };
    let (good, bad): (Vec<DType>, Vec<DType>) = DType::ALL.iter().partition(|dtype| runs(dtype));
    let names = |dtypes: Vec<DType>| dtypes.iter().map(|dtype| dtype.name()).collect::<Vec<_>>().join(", ");
    let lacking_floats: Vec<DType> = bad.iter().copied().filter(|dtype| dtype.is_floating_point()).collect();
    match (good.iter().all(|dtype| dtype.is_floating_point()), lacking_floats.len()) {
        _ if good.is_empty() => "no".into(),
        _ if bad.is_empty() => "all".into(),
        (true, 0) => "floats".into(),
        (true, _) => format!("floats but {}", names(lacking_floats)),
        (false, 4) => names(good),
        _ => format!("all but {}", names(bad)),
    }
}

fn line(row: &Signature, samples: &[Sample]) -> String {
    let is_of_row = |sample: &&Sample| {
        sample
            .overloads(Form::AsWritten)
            .is_some_and(|overloads| overloads.rows().iter().any(|&other| std::ptr::eq(other, row)))
    };
    let own: Vec<&Sample> = samples.iter().filter(is_of_row).collect();
    let devices = [Device::CPU, Device::META, Device::NPU]
        .map(|device| if own.is_empty() { String::new() } else { support(&own, device) });
    let call = if row.kind == Kind::Function { row.to_string() } else { row.name().into() };
    let others =
        [&row.owners[1..], &row.names[1..]].concat().iter().map(|name| format!("`{name}`")).collect::<Vec<_>>();
    let also = if others.is_empty() {
        String::new()
    } else {
        format!(" Also: {}.", others.join(", ").replace("torch.nn.functional", "F"))
    };
    format!("| `{call}` | {}{also} | {} |", row.doc().replace('|', "\\|"), devices.join(" | "))
}

fn reference() -> String {
    let (samples, mut sections) = (rows(), BTreeMap::<String, BTreeSet<String>>::new());
    let all = families().chain(mindtorch_repl::internal::FAMILIES.iter().copied()).flat_map(|family| family.rows);
    let all = all.chain(mindtorch_repl::internal::builtin_signatures());
    for row in all.filter(|row| !row.name().starts_with('_') && row.kind != Kind::Setter) {
        // Namespaces come before types.
        let order = if row.owners[0].starts_with(char::is_lowercase) { 0 } else { 1 };
        sections.entry(format!("{order}{}", row.owners[0])).or_default().insert(line(row, &samples));
    }
    sections.into_iter().fold(HEAD.to_owned(), |mut text, (owner, lines)| {
        let has_ops = lines.iter().any(|line| !line.ends_with("|  |  |  |"));
        let head = if has_ops {
            "| Call | Meaning | CPU | Meta | NPU |\n|---|---|---|---|---|"
        } else {
            "| Call | Meaning |\n|---|---|"
        };
        let lines: Vec<&str> =
            lines.iter().map(|line| if has_ops { line } else { line.trim_end_matches("  |") }).collect();
        write!(text, "\n## {}\n\n{head}\n{}\n", &owner[1..], lines.join("\n")).unwrap();
        text
    })
}

#[test]
fn the_reference_is_up_to_date() {
    Simulator::new().isolate(|| {
        mindtorch_ascend::init();
        let (path, text) = (concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/reference.md"), reference());
        if std::env::var_os("UPDATE_REFERENCE").is_some() {
            std::fs::write(path, &text).unwrap();
        }
        assert!(
            std::fs::read_to_string(path).unwrap() == text,
            "run `UPDATE_REFERENCE=1 cargo test --workspace the_reference`"
        );
    });
}
