//! Lays out a folder that looks like an installed toolkit.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{fs, io};

use super::torch_npu;
use crate::aclop::model::Model;
use crate::base::abi::{Export, Part, Prototype};
use crate::base::faults::Rule;
use crate::base::settings::{Chip, Layout, Settings};

const MARKER: &str = "cannSimVersion";

fn exports() -> impl Iterator<Item = &'static Export> {
    let before = [crate::runtime::EXPORTS, &[crate::aclnn::descriptors::EXPORTS]];
    let after = [&[crate::foreach::EXPORTS], crate::aclop::EXPORTS, &[crate::hccl::EXPORTS]];
    before.into_iter().chain(crate::ops::EXPORTS.iter().copied()).chain(after).flatten().copied().flatten()
}

/// Every function of CANN that the simulator exports, spelled from its Rust types, without `const`.
pub fn prototypes() -> Vec<Prototype> {
    let describe = |export: &Export| Prototype {
        name: export.name,
        library: library_name(export.part, Layout::Eight),
        result: (export.result)(),
        parameters: export.parameters.iter().map(|name| name()).collect(),
    };
    exports().map(describe).collect()
}

fn library_name(part: Part, layout: Layout) -> &'static str {
    match (part, layout) {
        (Part::Compiler, _) => "libacl_op_compiler.so",
        (Part::Collectives, _) => "libhccl.so",
        (Part::OpBase, _) => "libnnopbase.so",
        (Part::Runtime | Part::Descriptions | Part::Executor, Layout::Eight) => "libascendcl.so",
        (Part::Math | Part::Nn | Part::Cv | Part::Transformer, Layout::Eight) => "libopapi.so",
        (Part::Runtime, Layout::Split) => "libacl_rt.so",
        (Part::Descriptions, Layout::Split) => "libacl_mdl.so",
        (Part::Executor, Layout::Split) => "libacl_op_executor.so",
        (Part::Math, Layout::Split) => "libopapi_math.so",
        (Part::Nn, Layout::Split) => "libopapi_nn.so",
        (Part::Cv, Layout::Split) => "libopapi_cv.so",
        (Part::Transformer, Layout::Split) => "libopapi_transformer.so",
    }
}

/// A misspelt name would inject nothing, and its test would pass.
pub fn check_faults(faults: &str) -> io::Result<()> {
    for Rule { function, .. } in Rule::parse_list(faults).map_err(io::Error::other)? {
        if function != "*" && !exports().any(|export| export.name == function) {
            return Err(io::Error::other(format!("cannot inject a fault: there is no function `{function}`")));
        }
    }
    Ok(())
}

/// Writes a simulated op model into the folder, and returns its path. The README describes the line.
pub fn write_model(folder: impl AsRef<Path>, line: &str) -> io::Result<PathBuf> {
    let model =
        Model::parse(line).ok_or_else(|| io::Error::other(format!("`{line}` does not describe an op model")))?;
    let path = folder.as_ref().join(format!("{}_{:016x}.om", model.op, digest(&line)));
    fs::create_dir_all(folder)?;
    fs::write(&path, line)?;
    Ok(path)
}

fn digest(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The cdylib that Cargo built along with the running test or program.
pub fn shared_library() -> io::Result<PathBuf> {
    let program = std::env::current_exe()?;
    let mut places = program.ancestors().skip(1).take(2).map(|folder| folder.join("deps/libcann_sim.so"));
    let missing = || io::Error::other(format!("there is no deps/libcann_sim.so near {}", program.display()));
    places.find(|path| path.exists()).ok_or_else(missing)
}

/// The root of a toolkit with these contents, kept beside the build and shared by all who ask for the same.
pub fn lay_out(settings: &Settings, without: &[String], models: &[String], for_torch_npu: bool) -> io::Result<PathBuf> {
    static BUILDING: Mutex<()> = Mutex::new(());
    let (core, mut libraries) = (shared_library()?, libraries(settings, without)?);
    if for_torch_npu {
        libraries.extend(torch_npu::LIBRARIES.map(|name| (name, stand_ins())));
    }
    let name = format!("cann-sim-toolkits/{:016x}", digest(&(&core, &libraries, models)));
    let root = core.ancestors().nth(2).expect("the library is in a deps folder").join(name);
    let _guard = BUILDING.lock();
    if root.exists() {
        return Ok(root);
    }
    // Built aside and renamed, since other processes may want the same toolkit.
    let draft = root.with_extension(std::process::id().to_string());
    fs::create_dir_all(draft.join("lib64"))?;
    fs::create_dir_all(draft.join("opp/built-in"))?;
    if for_torch_npu {
        torch_npu::FOLDERS.iter().try_for_each(|folder| fs::create_dir(draft.join(folder)))?;
    }
    let dependency = |name: &str| {
        let found = torch_npu::DEPENDENCIES.into_iter().find(|pair| pair.0 == name && libraries.contains_key(pair.1));
        found.filter(|_| for_torch_npu).map(|pair| pair.1)
    };
    let mut in_order: Vec<_> = libraries.iter().collect();
    in_order.sort_by_key(|(name, _)| dependency(name).is_some());
    for (name, source) in in_order {
        assemble(source, &core, &draft.join("lib64").join(name), dependency(name))?;
    }
    for line in models {
        write_model(draft.join("opp"), line)?;
    }
    match fs::rename(&draft, &root) {
        Err(_) if root.exists() => fs::remove_dir_all(&draft)?,
        renamed => renamed?,
    }
    Ok(root)
}

/// Each library's name and assembly source.
fn libraries(settings: &Settings, without: &[String]) -> io::Result<BTreeMap<&'static str, String>> {
    let excludes = |pattern: &String, export: &Export| {
        let names =
            [export.name, export.name.trim_end_matches("GetWorkspaceSize"), library_name(export.part, settings.layout)];
        names.iter().any(|name| pattern.strip_suffix('*').map_or(name == pattern, |start| name.starts_with(start)))
    };
    if let Some(unknown) = without.iter().find(|pattern| !exports().any(|export| excludes(pattern, export))) {
        return Err(io::Error::other(format!("cannot leave out `{unknown}`: there is no such symbol or library")));
    }
    let mut libraries = BTreeMap::new();
    for export in exports() {
        let is_operator = matches!(export.part, Part::Math | Part::Nn | Part::Cv | Part::Transformer);
        if !(is_operator && settings.chip == Chip::NoAclnn || without.iter().any(|pattern| excludes(pattern, export))) {
            *libraries.entry(library_name(export.part, settings.layout)).or_insert_with(head) +=
                &jump(export.name, export.name);
        }
    }
    Ok(libraries)
}

fn head() -> String {
    format!(".section .note.GNU-stack,\"\",%progbits\n.text\n{}", jump(MARKER, MARKER))
}

/// The source of a library with the functions that torch_npu only links to.
fn stand_ins() -> String {
    let jumps = |names: &'static str, target| {
        names.split(' ').filter(|name| exports().all(|export| export.name != *name)).map(move |name| jump(name, target))
    };
    let all = jumps(torch_npu::IGNORED, "cannSimIgnored").chain(jumps(torch_npu::UNSUPPORTED, "cannSimUnsupported"));
    head() + &all.collect::<String>()
}

/// A jump leaves every argument in place, whatever the prototype.
fn jump(name: &str, target: &str) -> String {
    let jump =
        if cfg!(target_arch = "aarch64") { format!("b cannSim_{target}") } else { format!("jmp cannSim_{target}@PLT") };
    format!(".globl {name}\n.type {name}, %function\n{name}: {jump}\n")
}

fn assemble(source: &str, core: &Path, library: &Path, dependency: Option<&str>) -> io::Result<()> {
    let source_path = library.with_extension("s");
    fs::write(&source_path, source)?;
    let mut cc = Command::new(std::env::var_os("CC").unwrap_or_else(|| "cc".into()));
    cc.args(["-shared", "-nostdlib", "-Wl,-z,nodelete", "-Wl,--no-undefined", "-o"]).args([
        library,
        &source_path,
        core,
    ]);
    if let (Some(dependency), Some(folder)) = (dependency, library.parent()) {
        cc.args(["-Wl,--no-as-needed", "-Wl,-rpath,$ORIGIN", "-L"]).arg(folder).arg(format!("-l:{dependency}"));
    }
    let output = cc.output().map_err(|problem| io::Error::other(format!("cannot run {cc:?}: {problem}")))?;
    if !output.status.success() {
        return Err(io::Error::other(format!("{cc:?} failed: {}", String::from_utf8_lossy(&output.stderr))));
    }
    fs::remove_file(source_path)
}
