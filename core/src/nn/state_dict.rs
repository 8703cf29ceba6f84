//! A module's tensors by name, out and in.

use super::Module;
use super::module::Attribute;
use super::parameter::marked;
use super::tree::join;
use crate::base::{Result, ensure, named};
use crate::tensor::{Tensor, no_grad};
use crate::value::{Dict, Value};

/// The keys that [`Module::load_state_dict`] could not pair up.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct IncompatibleKeys {
    /// In the module, but not in the state dict.
    pub missing_keys: Vec<String>,
    /// In the state dict, but not in the module.
    pub unexpected_keys: Vec<String>,
}

/// A dotted name, the module's tensor, and its namesake in a state dict.
type Pair = (String, Tensor, Tensor);

impl Module {
    /// Each module's parameters and then its persistent buffers. A tied tensor comes under each of its names.
    fn state_entries(&self) -> Vec<(String, Tensor)> {
        let own = |(path, module): (String, Self)| {
            let mut entries = module.collect(|name, attribute| match attribute {
                Attribute::Parameter(tensor) => Some((false, join(&path, name), tensor.clone()?)),
                Attribute::Buffer { tensor, persistent: true } => Some((true, join(&path, name), tensor.clone()?)),
                _ => None,
            });
            entries.sort_by_key(|&(is_buffer, ..)| is_buffer);
            entries.into_iter().map(|(_, name, tensor)| (name, tensor))
        };
        self.walk(true).into_iter().flat_map(own).collect()
    }

    /// The parameters and persistent buffers by dotted name. They are detached, but share the module's memory.
    pub fn state_dict(&self) -> Dict {
        self.state_entries().into_iter().map(|(name, tensor)| (name, tensor.detach())).collect()
    }

    /// Copies in the tensors of `state`. If `strict`, its keys must be exactly the module's.
    ///
    /// Keys and shapes are checked first, so a state dict that does not fit changes nothing.
    pub fn load_state_dict(&self, state: &Dict, strict: bool) -> Result<IncompatibleKeys> {
        let (pairs, keys) = self.paired_with(state, strict)?;
        let _untracked = no_grad();
        named("load_state_dict", || pairs.iter().try_for_each(|(_, tensor, source)| tensor.copy_(source).map(drop)))?;
        Ok(keys)
    }

    /// PyTorch's `load_state_dict(assign=True)`: the module gets new parameters over the memory of the given tensors.
    ///
    /// That is how a module built on the meta device gets its weights without ever holding two sets.
    pub fn assign_state_dict(&self, state: &Dict, strict: bool) -> Result<IncompatibleKeys> {
        let (pairs, keys) = self.paired_with(state, strict)?;
        let fits = |(_, tensor, source): &Pair| !tensor.requires_grad() || source.dtype().is_inexact();
        ensure!(pairs.iter().all(fits), DType, "load_state_dict: a parameter that is trained must be floating point");
        for (name, tensor, source) in pairs {
            let (path, name) = name.rsplit_once('.').unwrap_or(("", &name));
            let replacement = match (tensor.is_parameter(), source.is_parameter()) {
                (true, true) => source.requires_grad_(tensor.requires_grad())?,
                (true, false) => marked(&source, tensor.requires_grad())?,
                (false, _) => source.detach(),
            };
            self.get_submodule(path)?.set_attribute(name, replacement)?;
        }
        Ok(keys)
    }

    /// The key under which the older `weight_norm` keeps a tensor of the parametrization of that name.
    fn older_key(&self, key: &str) -> Option<String> {
        let (list, original) = key.rsplit_once(".original")?;
        let (owner, name) = list.rsplit_once("parametrizations.")?;
        let is_weight_norm = self.get_submodule(list).ok()?.child("0").ok()?.class_name() == "_WeightNorm";
        is_weight_norm.then(|| format!("{owner}{name}_{}", if original == "0" { 'g' } else { 'v' }))
    }

    fn paired_with(&self, state: &Dict, strict: bool) -> Result<(Vec<Pair>, IncompatibleKeys)> {
        let (own, mut keys) = (self.state_entries(), IncompatibleKeys::default());
        let (mut pairs, mut problems) = (Vec::new(), Vec::new());
        let mut names: std::collections::HashSet<String> = own.iter().map(|(name, _)| name.clone()).collect();
        for (name, tensor) in &own {
            let older = || self.older_key(name).and_then(|key| state.field(&key).inspect(|_| _ = names.insert(key)));
            match state.field(name).or_else(older) {
                // Checkpoints that predate this counter lack it, and PyTorch takes any plain dict for one of those.
                None if name.rsplit('.').next() == Some("num_batches_tracked") => {}
                None => keys.missing_keys.push(name.clone()),
                Some(Value::Tensor(source)) if source.shape() == tensor.shape() => {
                    pairs.push((name.clone(), tensor.clone(), source))
                }
                Some(Value::Tensor(source)) => {
                    problems.push(format!(
                        "`{name}` has shape {}, but the module's has {}",
                        source.shape(),
                        tensor.shape()
                    ));
                }
                Some(other) => problems.push(format!("`{name}` is this {}, not a Tensor", other.type_name())),
            }
        }
        for (key, _) in state.items() {
            match key.value() {
                Value::Str(name) if names.contains(name) => {}
                Value::Str(name) => keys.unexpected_keys.push(name.clone()),
                other => keys.unexpected_keys.push(other.to_string()),
            }
        }
        for (kind, names) in [("missing", &keys.missing_keys), ("unexpected", &keys.unexpected_keys)] {
            if strict && !names.is_empty() {
                problems.push(format!("{kind} keys {names:?}"));
            }
        }
        named("load_state_dict", || {
            ensure!(problems.is_empty(), Argument, "it does not fit {}: {}", self.class_name(), problems.join("; "));
            Ok((pairs, keys))
        })
    }
}
