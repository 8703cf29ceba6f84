//! Writing a checkpoint.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::folder::{SHARDED, Save, ranks, unused_number};
use super::stateful::{MAX_NESTING, state_of};
use crate::base::{Result, ensure, error, named};
use crate::distributed::ProcessGroup;
use crate::io::files::file_system;
use crate::io::save_shards;
use crate::tensor::Tensor;
use crate::value::{Dict, Value};

/// The shards in a state, by name.
#[derive(Default)]
struct Shards {
    tensors: Dict,
    whole_shapes: Dict,
    /// By memory, so that a tied weight is written once.
    names: HashMap<(usize, usize), String>,
}

impl Shards {
    fn add(&mut self, tensor: &Tensor, path: &str) -> Value {
        let key = (Arc::as_ptr(&tensor.snapshot().storage).addr(), tensor.storage_offset());
        // A path need not be unique: keys may have dots, and 1 and "1" are two keys.
        let fresh = format!("{}{path}", self.names.len());
        let name = self.names.entry(key).or_insert(fresh).as_str();
        self.tensors.insert(name, tensor.detach());
        self.whole_shapes.insert(name, tensor.whole_shape().to_vec());
        Dict::from_iter([(SHARDED, name)]).into()
    }

    /// The value with objects replaced by their states, and shards by their names.
    fn take_from(&mut self, value: &Value, path: &str, depth: usize) -> Result<Value> {
        ensure!(depth < MAX_NESTING, Argument, "the state is nested more than {MAX_NESTING} deep");
        let mut each = |items: &[Value]| -> Result<Vec<Value>> {
            (0..).zip(items).map(|(at, item)| self.take_from(item, &format!("{path}.{at}"), depth + 1)).collect()
        };
        Ok(match value {
            Value::Tensor(tensor) if tensor.shard().is_some() => self.add(tensor, path),
            Value::List(items) => Value::List(each(items)?),
            Value::Tuple(items) => Value::Tuple(each(items)?),
            Value::Dict(dict) => {
                ensure!(dict.get(SHARDED).is_none(), Argument, "the key {SHARDED:?} is the format's own");
                let entry = |(key, item): (crate::Key, Value)| {
                    let name = if let Value::Str(name) = key.value() { name.clone() } else { key.value().to_string() };
                    Ok((key, self.take_from(&item, &format!("{path}.{name}"), depth + 1)?))
                };
                Value::Dict(dict.items().into_iter().map(entry).collect::<Result<_>>()?)
            }
            other => match state_of(other)? {
                Some(state) => self.take_from(&state, path, depth + 1)?,
                None => other.clone(),
            },
        })
    }
}

fn prepare(folder: &Path) -> Result<u64> {
    file_system().create_folder(folder).map_err(|cause| error!(Io, "cannot make the folder {folder:?}: {cause}"))?;
    unused_number(folder)
}

fn write(group: &ProcessGroup, state: &Dict, folder: &Path) -> Result<()> {
    let (mut shards, rank) = (Shards::default(), group.rank().unwrap_or(0));
    let prepared = shards.take_from(&state.clone().into(), "", 0).and_then(|state| Ok((state, prepare(folder)?)));
    let (state, number) = group.unanimous("the start of a checkpoint", prepared)?;
    let contents =
        format!("a checkpoint of {} shards, {}", shards.tensors.len(), Value::from(shards.whole_shapes.clone()));
    let numbers = group.exchange(&contents, &number.to_le_bytes())?;
    let number = numbers[0].first_chunk().map_or(number, |first| u64::from_le_bytes(*first));
    let save = Save { folder, number, ranks: group.size() };
    let common = Dict::from_iter([("state", state), ("shapes", shards.whole_shapes.into())]);
    let written = save_shards(&shards.tensors.into(), &save.shards(rank))
        .and_then(|()| if rank == 0 { save_shards(&common.into(), &save.common()) } else { Ok(()) });
    group.unanimous("the files of a checkpoint", written)?;
    group.unanimous("the end of a checkpoint", if rank == 0 { save.publish() } else { Ok(()) })
}

/// Writes a dict of modules, optimizers, schedules, tensors and plain values into a folder that all ranks share.
///
/// Every rank must call this, and writes its shards. Of all else, rank 0's is kept. Whenever the job is killed, the
/// folder holds either the earlier checkpoint or this one.
pub fn save(state: &Dict, folder: impl AsRef<Path>) -> Result<()> {
    named("checkpoint.save", || write(&ranks(), state, folder.as_ref()))
}
