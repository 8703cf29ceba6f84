//! Joining samples into a batch.

use crate::base::{DType, Result, bail, ensure};
use crate::ops::creation::nested::tensor_from_value;
use crate::ops::public::{TensorOptions, stack};
use crate::value::{Dict, Value};

/// Deeper samples are refused: each level takes stack, and a dict can hold itself.
const MAX_DEPTH: usize = 32;

/// One batch from samples of one structure.
///
/// Tensors are stacked, numbers become a tensor and strings a list. Lists and dicts are joined part by part.
pub fn default_collate(samples: Vec<Value>) -> Result<Value> {
    collate(samples, 0)
}

/// A sample that comes alone. As in a batch, its tuple becomes a list.
pub(super) fn default_convert(sample: Value) -> Value {
    match sample {
        Value::List(parts) | Value::Tuple(parts) => Value::List(parts.into_iter().map(default_convert).collect()),
        other => other,
    }
}

fn collate(samples: Vec<Value>, depth: usize) -> Result<Value> {
    ensure!(depth < MAX_DEPTH, Argument, "a sample is nested more than {MAX_DEPTH} deep");
    let Some(first) = samples.first() else { bail!(Argument, "a batch needs at least one sample") };
    let part = |pick: &dyn Fn(&Value) -> Option<Value>| match samples.iter().map(pick).collect() {
        Some(parts) => collate(parts, depth + 1),
        None => bail!(Argument, "the samples of a batch differ in their parts; give the loader a collate_fn"),
    };
    Ok(match first {
        Value::Tensor(_) => stack(&samples.into_iter().map(Value::into_tensor).collect::<Result<Vec<_>>>()?, 0)?.into(),
        Value::Float(_) => tensor_from_value(&Value::List(samples), &DType::Float64.into())?.into(),
        Value::Int(_) | Value::Bool(_) => tensor_from_value(&Value::List(samples), &TensorOptions::default())?.into(),
        Value::Str(_) => Value::List(samples),
        Value::List(model) | Value::Tuple(model) => {
            let column = |position: usize| {
                let joined = part(&|sample| match sample {
                    Value::List(items) | Value::Tuple(items) if items.len() == model.len() => {
                        items.get(position).cloned()
                    }
                    _ => None,
                })?;
                // As in PyTorch, the texts of a column make a tuple, though the columns make a list.
                Ok(match (&model[position], joined) {
                    (Value::Str(_), Value::List(texts)) => Value::tuple(texts),
                    (_, joined) => joined,
                })
            };
            Value::List((0..model.len()).map(column).collect::<Result<_>>()?)
        }
        Value::Dict(model) => {
            let batch = Dict::new();
            for (key, _) in model.items() {
                let joined = part(&|sample| if let Value::Dict(dict) = sample { dict.get(key.clone()) } else { None })?;
                batch.insert(key, joined);
            }
            batch.into()
        }
        other => {
            bail!(Argument, "a sample holds {}, which makes no batch; give the loader a collate_fn", other.type_name())
        }
    })
}
