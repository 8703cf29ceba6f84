//! Checkpoints in several files, with a JSON index whose `weight_map` gives each tensor's file.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use indexmap::IndexMap;
use serde_json::{Map, Value as Json, json};

use super::safetensors::{self, MAX_HEADER_BYTES, size_of};
use crate::base::{Error, Result, bail, ensure, error};
use crate::io::files::{self, Source, damaged, write_failed};
use crate::tensor::Tensor;
use crate::value::{Dict, Value};

/// Each tensor's name, and its file's.
pub(super) struct Index(Vec<(String, String)>);

impl Index {
    pub(super) fn is_start(head: &[u8]) -> bool {
        head.trim_ascii_start().starts_with(b"{")
    }

    pub(super) fn read(source: &Source) -> Result<Self> {
        let text = source.whole(MAX_HEADER_BYTES)?;
        let index: Json = serde_json::from_slice(&text).map_err(|cause| match cause.is_eof() {
            true => error!(Io, "is cut short: its JSON does not end"),
            false => damaged!("it is not valid JSON ({cause})"),
        })?;
        let Some(entries) = index["weight_map"].as_object() else {
            bail!(Io, "is JSON, but not an index of shards, which has a \"weight_map\": {:.100}", index.to_string());
        };
        let is_inside = |file: &&str| Path::new(file).components().all(|part| matches!(part, Component::Normal(_)));
        let entry = |(name, file): (&String, &Json)| match file.as_str().filter(is_inside) {
            Some(file) => Ok((name.clone(), file.to_owned())),
            None => Err(damaged!("it places {name:?} in {file}, which is not a file in its own folder")),
        };
        entries.iter().map(entry).collect::<Result<_>>().map(Self)
    }

    /// The tensors in the index's order. `path` is the index's own.
    pub(super) fn load(self, path: &Path, load_shard: impl Fn(&Path) -> Result<Value>) -> Result<Dict> {
        let (tensors, mut shards) = (Dict::new(), IndexMap::new());
        for (name, file) in self.0 {
            let shard_path = path.parent().unwrap_or(path).join(file);
            if !shards.contains_key(&shard_path) {
                let unloadable = |problem: Error| Error::new(problem.kind(), format!("needs a shard: {problem}"));
                shards.insert(shard_path.clone(), load_shard(&shard_path).map_err(unloadable)?);
            }
            let tensor = if let Value::Dict(shard) = &shards[&shard_path] { shard.field(&name) } else { None };
            let lacking = || error!(Io, "places {name:?} in {shard_path:?}, which lacks it");
            tensors.insert(name.as_str(), tensor.ok_or_else(lacking)?);
        }
        Ok(tensors)
    }
}

fn split(tensors: &[(String, Tensor)], max_bytes: u64) -> Vec<&[(String, Tensor)]> {
    let (mut shards, mut start, mut bytes) = (Vec::new(), 0, 0_u64);
    for (position, (_, tensor)) in tensors.iter().enumerate() {
        bytes = bytes.saturating_add(size_of(tensor));
        if bytes > max_bytes && position > start {
            shards.push(&tensors[start..position]);
            (start, bytes) = (position, size_of(tensor));
        }
    }
    shards.extend(Some(&tensors[start..]).filter(|last| !last.is_empty()));
    shards
}

/// Writes the shards under unused names, switches the index to them in one step, and only then removes the old ones.
pub(super) fn write(path: &Path, tensors: &[(String, Tensor)], max_bytes: u64) -> Result<()> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.strip_suffix(".safetensors.index.json").unwrap_or_default();
    ensure!(
        !stem.is_empty(),
        Argument,
        "an index of shards is named as in \"model.safetensors.index.json\", not {name:?}"
    );
    let shards = split(tensors, max_bytes);
    let names_with = |mark: &str| -> Vec<String> {
        (1..=shards.len())
            .map(|number| format!("{stem}-{number:05}-of-{:05}{mark}.safetensors", shards.len()))
            .collect()
    };
    let (mut names, mut attempt) = (names_with(""), 1);
    while names.iter().any(|name| files::kind_of(&path.with_file_name(name)).is_some()) {
        attempt += 1;
        names = names_with(&format!(".{attempt}"));
    }
    let previous = files_named_by(path).unwrap_or_default();

    // While the index is a draft, other saves can see that its shards are not left over.
    let outcome = files::write(path, |sink| {
        let mut weight_map = Map::new();
        for (shard, file) in shards.iter().zip(&names) {
            weight_map.extend(shard.iter().map(|(name, _)| (name.clone(), file.as_str().into())));
            files::write(&path.with_file_name(file), |sink| safetensors::write(sink, shard))?;
        }
        let total_size = tensors.iter().fold(0_u64, |total, (_, tensor)| total.saturating_add(size_of(tensor)));
        let index = json!({"metadata": {"total_size": total_size}, "weight_map": weight_map});
        writeln!(sink, "{index:#}").map_err(write_failed)
    });
    let unused = if outcome.is_ok() { left_over(path, stem, previous) } else { names };
    unused.into_iter().for_each(|file| files::discard(&path.with_file_name(file)));
    outcome
}

fn files_named_by(index: &Path) -> Result<BTreeSet<String>> {
    Ok(files::read(index, Index::read)?.0.into_iter().map(|(_, file)| file).collect())
}

/// The shards of the previous index, and those of saves that were killed before they wrote theirs.
fn left_over(index: &Path, stem: &str, mut candidates: BTreeSet<String>) -> Vec<String> {
    let entries = files::list(files::folder_of(index)).unwrap_or_default();
    if !entries.iter().any(|entry| files::is_draft(entry)) {
        candidates.extend(entries.iter().filter_map(|entry| Some(entry.file_name()?.to_str()?.to_owned())));
    }
    // Read after the listing, since another rank may have saved in the meantime.
    let Ok(current) = files_named_by(index) else { return Vec::new() };
    candidates.into_iter().filter(|file| is_shard_of(stem, file) && !current.contains(file)).collect()
}

/// A file that is not named after the index may serve another checkpoint too.
fn is_shard_of(stem: &str, file: &str) -> bool {
    let numbers = || file.strip_prefix(stem)?.strip_prefix('-')?.strip_suffix(".safetensors")?.split_once("-of-");
    let is_number = |text: &str| text.len() >= 5 && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    numbers().is_some_and(|(number, count)| is_number(number) && is_number(count))
}
