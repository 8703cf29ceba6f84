//! `docs/reference/` is what the signature table says. `UPDATE_REFERENCE=1` rewrites it.

#![cfg(all(feature = "ascend", feature = "hub"))]

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use cann_sim::Simulator;
use mindtorch::internal::samples::{Form, Sample, rows};
use mindtorch::internal::{Kind, Signature, families};
use mindtorch::{DType, Device};

const INDEX_HEAD: &str = "# Reference

Every function that scripts can call, generated from the signature table. `help(f)` adds an example, and the functions
of `torch.npu` are in [Ascend NPUs](../ascend.md).

| Page | Calls | Sections |
|---|---|---|
";

const INDEX_FOOT: &str = "
## Devices

For an op, the columns give the dtypes in which its test cases run on each device, gradients included: `all`, `floats`,
or those that are left out. The NPU column is that of a **simulated** 910B with no CPU fallback; what it leaves out is
refused with an error. Meta refuses ops whose result depends on values.
";

/// Each page's name and title, and the starts of the paths of its rows' files. The longest start that fits counts.
const PAGES: &[(&str, &str, &[&str])] = &[
    ("creation", "Tensors, dtypes and random numbers", &["core/src/ops/creation"]),
    ("arrangement", "Shapes, views and joins", &["core/src/ops/arrange"]),
    ("indexing", "Indexing", &["core/src/ops/indexing"]),
    ("pointwise", "Element-wise operations", &["core/src/ops/pointwise"]),
    ("reductions", "Reductions, sorting and searching", &["core/src/ops/reduction"]),
    ("linear-algebra", "Linear algebra", &["core/src/ops/linalg"]),
    ("complex", "Complex numbers", &["core/src/ops/complex"]),
    ("signals", "Fourier transforms and windows", &["core/src/ops/signal"]),
    ("activations", "Activations and norms", &["core/src/ops/activations", "core/src/ops/norms"]),
    ("convolution", "Convolution, pooling and attention", &["core/src/ops/image", "core/src/ops/sequence"]),
    ("losses", "Losses", &["core/src/ops/losses", "core/src/nn/layers/losses"]),
    ("layers", "Layers", &["core/src/nn/layers"]),
    ("modules", "Modules and their initialisation", &["core/src/nn"]),
    ("autograd", "Gradients and mixed precision", &["core/src/autograd", "core/src/amp"]),
    ("optimizers", "Optimizers and schedules", &["core/src/optim"]),
    ("distributions", "Distributions", &["core/src/distributions"]),
    ("data", "Data sets and loaders", &["core/src/data"]),
    ("images", "Images and transforms", &["core/src/data/images", "core/src/data/transforms"]),
    ("files", "Checkpoints and printing", &["core/src/io"]),
    ("plots", "Plots, summaries and TensorBoard", &["repl/src/tools"]),
    ("devices", "Devices and threads", &["core/src/ops/accelerator", "core/src/cpu"]),
    ("distributed", "Distributed training", &["core/src/distributed"]),
    ("models", "Pretrained models and the Hub", &["models"]),
    ("language", "Builtins, lists, dicts and text", &[LANGUAGE]),
    ("standard-library", "Standard library", &[STANDARD_LIBRARY, "core/src/nn/copy"]),
    ("other", "Other functions", &[""]),
];

const LANGUAGE: &str = "repl/src/values";
const STANDARD_LIBRARY: &str = "repl/src/stdlib";

/// The lines under each owner. Namespaces come before types.
type Sections = BTreeMap<(bool, &'static str), BTreeSet<String>>;

fn page_of(file: &str) -> usize {
    let fit =
        |page: &usize| PAGES[*page].2.iter().filter(|start| file.starts_with(**start)).map(|start| start.len()).max();
    (0..PAGES.len()).max_by_key(fit).unwrap()
}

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

fn sections_by_page() -> BTreeMap<usize, Sections> {
    let (samples, mut pages) = (rows(), BTreeMap::<usize, Sections>::new());
    let library = families().chain(mindtorch_repl::internal::FAMILIES.iter().copied());
    let library = library.flat_map(|family| family.rows.iter().map(|row| (family.file, row)));
    let builtins = mindtorch_repl::internal::builtin_signatures().map(|row| match row.owners[0] {
        "builtins" | "list" | "dict" | "str" | "blob" | "set" => (LANGUAGE, row),
        _ => (STANDARD_LIBRARY, row),
    });
    for (file, row) in
        library.chain(builtins).filter(|(_, row)| !row.name().starts_with('_') && row.kind != Kind::Setter)
    {
        let section = (row.owners[0].starts_with(char::is_uppercase), row.owners[0]);
        pages.entry(page_of(file)).or_default().entry(section).or_default().insert(line(row, &samples));
    }
    pages
}

fn page(title: &str, sections: &Sections) -> String {
    let has_ops = |lines: &BTreeSet<String>| lines.iter().any(|line| !line.ends_with("|  |  |  |"));
    let note =
        if sections.values().any(has_ops) { " It explains [the columns of devices](README.md#devices)." } else { "" };
    let mut text = format!("# {title}\n\nA page of the [reference](README.md).{note}\n");
    for ((_, owner), lines) in sections {
        let (head, unused) = match has_ops(lines) {
            true => ("| Call | Meaning | CPU | Meta | NPU |\n|---|---|---|---|---|", ""),
            false => ("| Call | Meaning |\n|---|---|", "  |  |  |"),
        };
        let lines: Vec<&str> = lines.iter().map(|line| line.strip_suffix(unused).unwrap()).collect();
        write!(text, "\n## {owner}\n\n{head}\n{}\n", lines.join("\n")).unwrap();
    }
    text
}

/// The text of each file.
fn reference() -> BTreeMap<String, String> {
    let (mut files, mut index) = (BTreeMap::new(), INDEX_HEAD.to_owned());
    for (position, sections) in sections_by_page() {
        let (name, title, _) = PAGES[position];
        let link =
            |(_, owner): &(bool, &str)| format!("[{owner}]({name}.md#{})", owner.to_lowercase().replace('.', ""));
        let (links, count) = (sections.keys().map(link).collect::<Vec<_>>(), sections.values().flatten().count());
        writeln!(index, "| [{title}]({name}.md) | {count} | {} |", links.join(", ")).unwrap();
        files.insert(format!("{name}.md"), page(title, &sections));
    }
    files.insert("README.md".into(), index + INDEX_FOOT);
    files
}

#[test]
fn the_reference_is_up_to_date() {
    Simulator::new().isolate(|| {
        mindtorch_ascend::init();
        let (folder, files) = (Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/reference")), reference());
        let pages = || {
            let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
            paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        };
        if std::env::var_os("UPDATE_REFERENCE").is_some() {
            std::fs::create_dir_all(folder).unwrap();
            pages().for_each(|page| std::fs::remove_file(page).unwrap());
            files.iter().for_each(|(name, text)| std::fs::write(folder.join(name), text).unwrap());
        }
        let read = |page: std::path::PathBuf| {
            (page.file_name().unwrap().to_string_lossy().into_owned(), std::fs::read_to_string(page).unwrap())
        };
        let is_current = pages().map(read).collect::<BTreeMap<_, _>>() == files;
        assert!(is_current, "run `UPDATE_REFERENCE=1 cargo test --workspace --test language the_reference`");
    });
}
