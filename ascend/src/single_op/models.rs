//! Finding and loading the folder of op models.

use std::ffi::CString;
use std::path::{Path, PathBuf};

use mindtorch::DType;
use parking_lot::Mutex;

use super::call::Call;
use crate::cann::discovery::entries;
use crate::cann::loader::Toolkit;
use crate::cann::sys;
use crate::cann::types::c_text;
use crate::codes;
use crate::error::{Error, Result};
use crate::launch::{Launcher, staged};

/// How many levels of folders `aclopSetModelDir` reads.
const DEPTH: usize = 3;

/// The proven folder, or what was wrong with each candidate.
type Search = std::result::Result<PathBuf, String>;

/// The first candidate folder whose models can add two numbers.
pub(crate) fn folder(on: &Launcher) -> Result<PathBuf> {
    load(on)?.map_err(|findings| {
        Error::MissingModel(format!(
            "no folder of op models works: {findings}. A folder must hold a model of Add for float32 tensors of shape \
             [1]; build it with `atc --singleop` and name the folder in MINDTORCH_NPU_MODEL_DIR"
        ))
    })
}

/// Searches once in a process. Only a failure of the card itself is an error, and is retried.
pub(super) fn load(on: &Launcher) -> Result<Search> {
    static SEARCH: Mutex<Option<Search>> = Mutex::new(None);
    let mut slot = SEARCH.lock();
    match &*slot {
        Some(known) => Ok(known.clone()),
        None => Ok(slot.insert(search(on)?).clone()),
    }
}

fn search(on: &Launcher) -> Result<Search> {
    let chosen = on.card.settings.model_dir.clone();
    let mut findings = Vec::from_iter(chosen.is_none().then(|| "MINDTORCH_NPU_MODEL_DIR is not set".to_owned()));
    for candidate in chosen.into_iter().chain([Toolkit::get()?.installation.opp(), "./acl_engine".into()]) {
        // Looking first matters: `aclopSetModelDir` accepts an empty folder, and works only once.
        let files = model_files(&candidate, DEPTH);
        let finding = if files.is_empty() {
            "has no .om file".to_owned()
        } else if let Err(error) = register(on, &candidate, &files) {
            format!("did not load ({error})")
        } else {
            match tiny_add(on) {
                Ok(3.0) => return Ok(Ok(std::path::absolute(&candidate).unwrap_or(candidate))),
                Ok(sum) => {
                    return Err(Error::MissingModel(format!(
                        "with the models in {}, 1 + 2 is {sum}",
                        candidate.display()
                    )));
                }
                Err(error) if error.code().is_some_and(codes::is_missing_model) => format!("cannot add ({error})"),
                Err(error) => return Err(error),
            }
        };
        findings.push(format!("{} {finding}", candidate.display()));
    }
    Ok(Err(findings.join("; ")))
}

fn model_files(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let within = |path: PathBuf| match path.is_dir() {
        true if depth > 1 => model_files(&path, depth - 1),
        false if path.extension().is_some_and(|extension| extension == "om") => vec![path],
        _ => Vec::new(),
    };
    entries(folder, |_| true).into_iter().flat_map(within).collect()
}

fn register(on: &Launcher, folder: &Path, files: &[PathBuf]) -> Result<()> {
    let _bound = on.card.bind()?;
    let path =
        CString::new(folder.as_os_str().as_encoded_bytes()).map_err(|error| Error::Invalid(error.to_string()))?;
    // SAFETY: the path is a C string.
    match unsafe { sys::aclopSetModelDir(c_text(&path)) } {
        // An earlier candidate used up the call, so these models go in one by one.
        Err(error) if error.code() == Some(codes::REPEATED_INIT) => files.iter().try_for_each(|file| {
            let model = std::fs::read(file).map_err(|error| Error::Invalid(format!("{}: {error}", file.display())))?;
            // SAFETY: the bytes are never freed, in case CANN keeps pointing at them.
            unsafe { sys::aclopLoad(model.as_ptr().cast(), model.leak().len()) }
        }),
        outcome => outcome,
    }
}

fn tiny_add(on: &Launcher) -> Result<f32> {
    let number = |value: f32| {
        let view = on.scratch([1], DType::Float32)?;
        staged::upload(on, &view, &value.to_ne_bytes()).map(|()| view)
    };
    let out = number(0.0)?;
    Call::new(c"Add").execute(on, &[number(1.0)?, number(2.0)?], &out)?;
    let mut sum = [0; 4];
    staged::download(on, &mut sum, &out)?;
    Ok(f32::from_ne_bytes(sum))
}
