//! Reading a checkpoint: each rank takes the rows that it now has from the files of the ranks that had them.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use super::folder::{SHARDED, Save, ranks};
use super::stateful::{MAX_NESTING, pattern_of, restore};
use crate::base::{DType, Device, Layout, Result, Shape, bail, ensure, error, named};
use crate::distributed::ProcessGroup;
use crate::distributed::fsdp::shards::shard_of;
use crate::io::internal::for_each_stored;
use crate::io::public::{LoadOptions, load_with};
use crate::ops::cat;
use crate::signature::setting;
use crate::tensor::{Shard, Tensor, no_grad};
use crate::value::{Dict, Value};

/// A part of a sharded tensor that is to be read.
struct Wish {
    /// On meta until then, so that nothing is allocated that the files do not hold.
    tensor: Tensor,
    /// As the first rank that wrote it had it.
    stored: Shard,
    /// Absent if the whole is wanted.
    part: Option<Shard>,
    pieces: Vec<Tensor>,
}

impl Wish {
    fn elements(&self) -> Range<usize> {
        self.part.as_ref().map_or(0..self.stored.shape.numel(), Shard::elements)
    }

    /// Which elements of a rank's file it wants.
    fn within(&self, rank: usize) -> Range<usize> {
        let (wanted, held) = (self.elements(), Shard { rank, ..self.stored.clone() }.elements());
        let [start, end] = [wanted.start, wanted.end].map(|bound| bound.clamp(held.start, held.end) - held.start);
        start..end
    }
}

struct Reader<'a> {
    group: &'a ProcessGroup,
    save: Save<'a>,
    shapes: Dict,
    wishes: HashMap<String, Vec<Wish>>,
}

impl Reader<'_> {
    fn wish(&mut self, name: String, pattern: Option<&Tensor>) -> Result<Tensor> {
        let shape = Shape(setting::<Vec<usize>>(&name, self.shapes.field(&name))?.into_iter().collect());
        ensure!(
            !shape.is_empty() && shape.check().is_ok(),
            Io,
            "the checkpoint is damaged: {name:?} has shape {shape}"
        );
        let present = shard_of(shape.clone(), self.group);
        let stored = Shard { rank: 0, ranks: self.save.ranks, ..present.clone() };
        let part = pattern.map_or(Some(present), Tensor::shard);
        if let Some(Shard { shape: wanted, .. }) = part.as_ref().filter(|part| part.shape != shape) {
            bail!(Shape, "the checkpoint's {name:?} has shape {shape}, where {wanted} is needed");
        }
        let layout = Layout::contiguous(part.as_ref().map_or(shape, Shard::own_shape));
        let tensor = Tensor::allocate(layout, DType::Float32, Device::META)?;
        self.wishes.entry(name).or_default().push(Wish { tensor: tensor.clone(), stored, part, pieces: Vec::new() });
        Ok(tensor)
    }

    /// The saved value with its tensors split as those of `pattern`. A tensor there stands for all that is below it.
    fn shaped(&mut self, saved: &Value, pattern: &Value, depth: usize) -> Result<Value> {
        ensure!(depth < MAX_NESTING, Io, "the checkpoint is nested more than {MAX_NESTING} deep");
        let pattern = pattern_of(pattern)?.unwrap_or_else(|| pattern.clone());
        let like = if let Value::Tensor(tensor) = &pattern { Some(tensor) } else { None };
        let mut each = |items: &[Value]| -> Result<Vec<Value>> {
            let patterns = if let Value::List(all) | Value::Tuple(all) = &pattern { &all[..] } else { &[] };
            let inherited = Value::from(like);
            let item = |(at, item)| self.shaped(item, patterns.get(at).unwrap_or(&inherited), depth + 1);
            items.iter().enumerate().map(item).collect()
        };
        Ok(match saved {
            Value::List(items) => Value::List(each(items)?),
            Value::Tuple(items) => Value::Tuple(each(items)?),
            Value::Tensor(whole) => match like.and_then(Tensor::shard).filter(|shard| shard.shape == whole.shape()) {
                Some(shard) => shard.cut(&whole.detach())?.into(),
                None => whole.into(),
            },
            Value::Dict(dict) if dict.field(SHARDED).is_some() => {
                self.wish(setting(SHARDED, dict.field(SHARDED))?, like)?.into()
            }
            Value::Dict(dict) => {
                let entry = |(key, item): (crate::Key, Value)| {
                    let own = if let Value::Dict(all) = &pattern { all.get(key.clone()).into() } else { like.into() };
                    Ok((key, self.shaped(&item, &own, depth + 1)?))
                };
                Value::Dict(dict.items().into_iter().map(entry).collect::<Result<_>>()?)
            }
            other => other.clone(),
        })
    }

    fn read_shards(&mut self, rank: usize) -> Result<()> {
        for_each_stored(&self.save.shards(rank), &mut |stored| {
            for wish in self.wishes.get_mut(stored.name).into_iter().flatten() {
                let wanted = Shard { rank, ..wish.stored.clone() }.own_shape();
                ensure!(stored.shape == wanted, Io, "is damaged: {:?} does not have shape {wanted}", stored.name);
                // Even a shard without rows has a dtype.
                wish.pieces.push(Tensor::allocate(Layout::contiguous([0].into()), stored.dtype, Device::CPU)?);
                for part in stored.parts_in(wish.within(rank)) {
                    wish.pieces.push(part?.1);
                }
            }
            Ok(())
        })
    }

    fn fulfil(mut self) -> Result<()> {
        for rank in 0..self.save.ranks {
            if self.wishes.values().flatten().any(|wish| rank == 0 || !wish.within(rank).is_empty()) {
                self.read_shards(rank)?;
            }
        }
        for (name, wishes) in self.wishes {
            for wish in wishes {
                let found: usize = wish.pieces.iter().map(Tensor::numel).sum();
                let is_whole = found == wish.elements().len() && !wish.pieces.is_empty();
                ensure!(is_whole, Io, "the checkpoint is damaged: it lacks a part of {name:?}");
                wish.tensor.set_data(&cat(&wish.pieces, 0)?.view(wish.tensor.shape())?)?;
                wish.tensor.mark_as(wish.part);
            }
        }
        Ok(())
    }
}

/// Puts `saved` into `target`, or else gives what takes its place.
fn fill(target: &Value, saved: Value, path: &str) -> Result<Value> {
    match (target, saved) {
        (Value::Tensor(tensor), Value::Tensor(saved)) => {
            let (given, wanted) = (saved.shape(), tensor.shape());
            ensure!(given == wanted, Shape, "the checkpoint's {path} has shape {given}, where {wanted} is needed");
            tensor.copy_(&saved)?;
        }
        (Value::Dict(dict), Value::Dict(saved)) => {
            for (key, item) in dict.items() {
                let path = format!("{path}[{}]", key.value());
                let found =
                    saved.remove(key.clone()).ok_or_else(|| error!(Argument, "the checkpoint has no {path}"))?;
                dict.insert(key, fill(&item, found, &path)?);
            }
            saved.items().into_iter().for_each(|(key, item)| _ = dict.insert(key, item));
        }
        (Value::List(items) | Value::Tuple(items), Value::List(saved) | Value::Tuple(saved))
            if items.len() == saved.len() =>
        {
            let item = |(at, (item, saved))| fill(item, saved, &format!("{path}[{at}]"));
            let items = items.iter().zip(saved).enumerate().map(item).collect::<Result<_>>()?;
            return Ok(if matches!(target, Value::List(_)) { Value::List(items) } else { Value::Tuple(items) });
        }
        (_, saved) if pattern_of(target)?.is_some() => restore(target, saved)?,
        (_, saved) => return Ok(saved),
    }
    Ok(target.clone())
}

fn read(group: &ProcessGroup, state: &Dict, folder: &Path) -> Result<Value> {
    let save = Save::latest(folder)?;
    let common = load_with(save.common(), &LoadOptions::default().map_location(Device::CPU))?.into_dict()?;
    let saved: Dict = setting("state", common.field("state"))?;
    let asked = |(key, _): (crate::Key, Value)| match saved.get(key.clone()) {
        Some(item) => Ok((key, item)),
        None => Err(error!(Argument, "the checkpoint has no {}", key.value())),
    };
    let asked = Value::Dict(state.items().into_iter().map(asked).collect::<Result<_>>()?);
    let mut reader = Reader { group, save, shapes: setting("shapes", common.field("shapes"))?, wishes: HashMap::new() };
    let shaped = reader.shaped(&asked, &state.clone().into(), 0)?;
    reader.fulfil().map(|()| shaped)
}

/// Fills the entries of `state` from the checkpoint in a folder, whatever number of ranks has written it.
///
/// Every rank must call this. Modules, optimizers, schedules, tensors and dicts are filled in place, sharded or not, and
/// other values are replaced. Nothing changes unless every rank could read its files.
pub fn load(state: &Dict, folder: impl AsRef<Path>) -> Result<()> {
    let (group, _unrecorded) = (ranks(), no_grad());
    named("checkpoint.load", || {
        let saved = group.unanimous("reading a checkpoint", read(&group, state, folder.as_ref()))?;
        fill(&state.clone().into(), saved, "state").map(drop)
    })
}
