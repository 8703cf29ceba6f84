//! An optimizer's state in PyTorch's layout: `state` by parameter number, and `param_groups`.

use super::Optimizer;
use super::group::Settings;
use crate::base::{DType, Result, bail, ensure, named};
use crate::dispatch::ToOptions;
use crate::ops::public::full;
use crate::signature::{family, setting};
use crate::tensor::{Shard, Tensor};
use crate::value::{Dict, Key, Value};

impl Optimizer {
    /// Everything needed to resume, as PyTorch lays it out. The tensors are the optimizer's own, not copies.
    pub fn state_dict(&self) -> Result<Dict> {
        let (states, mut groups, mut count) = (Dict::new(), Vec::new(), 0);
        for group in self.param_groups() {
            let first: usize = count;
            for parameter in Settings(group.clone()).get::<Vec<Tensor>>("params")? {
                let state = self.state_of(&parameter);
                if !state.is_empty() {
                    parameter.shard().inspect(|shard| mark_shards(&state.clone().into(), shard, MAX_NESTING));
                    states.insert(count, state);
                }
                count += 1;
            }
            let saved: Dict = group.items().into_iter().collect();
            saved.remove("params");
            saved.insert("params", (first..count).collect::<Vec<_>>());
            groups.push(saved);
        }
        Ok(Dict::from_iter([("state", Value::from(states)), ("param_groups", groups.into())]))
    }

    /// Resumes from a state dict, ours or PyTorch's. If it does not fit, nothing changes.
    pub fn load_state_dict(&self, state_dict: &Dict) -> Result<()> {
        let replacements = named("load_state_dict", || self.replacements(&Settings(state_dict.clone())))?;
        for (target, content) in replacements {
            target.clear();
            content.items().into_iter().for_each(|(key, value)| _ = target.insert(key, value));
        }
        Ok(())
    }

    /// Each group and each parameter's state, with what it is to hold.
    fn replacements(&self, saved: &Settings) -> Result<Vec<(Dict, Dict)>> {
        let (saved_states, saved_groups): (Dict, Vec<Dict>) = (saved.get("state")?, saved.get("param_groups")?);
        let groups = self.param_groups();
        let (ours, theirs) = (groups.len(), saved_groups.len());
        ensure!(ours == theirs, Argument, "the optimizer has {ours} parameter groups, but the state dict {theirs}");
        let mut replacements = Vec::new();
        for (position, (group, saved_group)) in groups.into_iter().zip(saved_groups).enumerate() {
            let parameters: Vec<Tensor> = Settings(group.clone()).get("params")?;
            let numbers: Vec<Value> = Settings(saved_group.clone()).get("params")?;
            let (ours, theirs) = (parameters.len(), numbers.len());
            ensure!(ours == theirs, Argument, "group {position} has {ours} parameters, but {theirs} in the state dict");
            for (parameter, number) in parameters.iter().zip(numbers) {
                let saved_state = saved_states.get(Key::try_from(number)?).unwrap_or_else(|| Dict::new().into());
                let state = self.adopt_state(&setting("state", Some(saved_state))?, parameter)?;
                replacements.push((self.state_of(parameter), state));
            }
            replacements.push((group, self.adopt_group(&saved_group, parameters)?));
        }
        Ok(replacements)
    }

    fn adopt_group(&self, saved: &Dict, parameters: Vec<Tensor>) -> Result<Dict> {
        let group: Dict = saved.items().into_iter().collect();
        group.insert("params", parameters);
        for (key, default) in self.defaults().items() {
            match (group.get(key.clone()), default) {
                (Some(_), _) => {}
                // PyTorch has added switches over time, which its older checkpoints lack.
                (None, switch @ Value::Bool(_)) => _ = group.insert(key, switch),
                (None, _) => bail!(Argument, "the state dict has no {}; it is another optimizer's", key.value()),
            }
        }
        self.check(&group).map(|()| group)
    }

    fn adopt_state(&self, saved: &Dict, parameter: &Tensor) -> Result<Dict> {
        let adopt = |(key, value): (Key, Value)| {
            let name = if let Value::Str(name) = key.value() { name.as_str() } else { "" };
            let value = match (name, &value) {
                ("step", _) if self.is_open() => value.deep_copy()?,
                ("step" | "mu_product", _) if !self.is_open() => {
                    full([0_i64; 0], setting::<f64>(name, Some(value))?, DType::default().widened())?.into()
                }
                (_, Value::Tensor(tensor)) if !self.searches() && !self.is_open() && !fits(name, tensor, parameter) => {
                    let (name, ours, theirs) = (key.value(), parameter.shape(), tensor.shape());
                    bail!(Shape, "a parameter has shape {ours}, but its saved {name} has {theirs}");
                }
                _ => copy_for(&value, parameter, MAX_NESTING)?,
            };
            Ok((key, value))
        };
        saved.items().into_iter().map(adopt).collect()
    }
}

/// How deeply lists and dicts may nest in a parameter's state.
const MAX_NESTING: usize = 8;

/// State that has the shape of a sharded parameter is split as that is.
fn mark_shards(value: &Value, shard: &Shard, depth: usize) {
    match value {
        Value::Tensor(tensor) => tensor.mark_as(Some(shard.clone())),
        _ if depth == 0 => {}
        Value::List(items) | Value::Tuple(items) => items.iter().for_each(|item| mark_shards(item, shard, depth - 1)),
        Value::Dict(dict) => dict.items().iter().for_each(|(_, item)| mark_shards(item, shard, depth - 1)),
        _ => {}
    }
}

/// State has its parameter's shape, but for Adafactor's means over one dimension.
fn fits(name: &str, state: &Tensor, parameter: &Tensor) -> bool {
    let mut shape = parameter.shape().to_vec();
    match (name, &mut shape[..]) {
        ("row_var", [.., averaged]) | ("col_var", [.., averaged, _]) => *averaged = 1,
        _ => {}
    }
    state.shape()[..] == shape[..]
}

/// A copy whose tensors have the parameter's device and dtype.
fn copy_for(value: &Value, parameter: &Tensor, depth: usize) -> Result<Value> {
    ensure!(depth > 0, Argument, "a parameter's state is nested more than {MAX_NESTING} deep");
    let inner = |item: &Value| copy_for(item, parameter, depth - 1);
    Ok(match value {
        Value::Tensor(tensor) => {
            let original = tensor.detach();
            let dtype = if original.is_complex() { parameter.dtype() } else { parameter.dtype().to_real() };
            let moved = original.to(ToOptions::from(parameter.device()).dtype(dtype))?;
            Value::Tensor(if moved.is_same(&original) { moved.copy()? } else { moved })
        }
        Value::List(items) => Value::List(items.iter().map(inner).collect::<Result<_>>()?),
        Value::Tuple(items) => Value::Tuple(items.iter().map(inner).collect::<Result<_>>()?),
        Value::Dict(dict) => {
            Value::Dict(dict.items().into_iter().map(|(key, item)| Ok((key, inner(&item)?))).collect::<Result<_>>()?)
        }
        other => other.clone(),
    })
}

family! {
    /// Everything needed to resume, as PyTorch lays it out. The tensors are the optimizer's own, not copies.
    /// >>> torch.optim.Adam(nn.Linear(2, 1).parameters()).state_dict()
    [Optimizer] fn state_dict(optimizer: Optimizer) => optimizer.state_dict();
    /// Resumes from a state dict, ours or PyTorch's. If it does not fit, nothing changes.
    /// >>> let adam = torch.optim.Adam(nn.Linear(2, 1).parameters()); adam.load_state_dict(adam.state_dict())
    [Optimizer] fn load_state_dict(optimizer: Optimizer, state_dict: Dict) => optimizer.load_state_dict(&state_dict);
}
