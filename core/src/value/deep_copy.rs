//! Copies that share nothing with their originals.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use super::{Dict, Named, Value};
use crate::base::{DType, ErrorKind, Layout, Result, Shape, ensure, named};
use crate::tensor::{Tensor, TensorData};

/// Deeper nesting is refused, since each level takes stack.
const MAX_DEPTH: usize = 200;

/// One deep copy in the making. What was one thing in the original is one thing in the copy.
#[derive(Default)]
pub struct Copier {
    /// By address. Holding the original keeps its address from being reused.
    copies: HashMap<usize, (Value, Value)>,
    storages: HashMap<(usize, DType), (TensorData, TensorData)>,
    depth: usize,
    drops_values: bool,
    is_for_worker: bool,
}

impl Copier {
    /// One whose tensors are on the meta device.
    pub fn onto_meta() -> Self {
        Self { drops_values: true, ..Self::default() }
    }

    /// One that, like a forked process, copies no tensor's memory, and shares what cannot be copied.
    pub(crate) fn for_worker() -> Self {
        Self { is_for_worker: true, ..Self::default() }
    }

    /// The copy of `value`.
    pub fn copy(&mut self, value: &Value) -> Result<Value> {
        ensure!(self.depth < MAX_DEPTH, Argument, "the value is nested more than {MAX_DEPTH} deep");
        self.depth += 1;
        let copy = self.copy_parts(value);
        self.depth -= 1;
        copy
    }

    /// The copy of what lives at `address`, if it has been begun.
    pub fn known(&self, address: usize) -> Option<Value> {
        self.copies.get(&address).map(|(_, copy)| copy.clone())
    }

    /// Notes a copy before its parts are filled in, so that a part can refer back to it.
    pub fn remember(&mut self, address: usize, original: Value, copy: Value) {
        self.copies.insert(address, (original, copy));
    }

    fn copy_parts(&mut self, value: &Value) -> Result<Value> {
        Ok(match value {
            Value::List(items) => Value::List(items.iter().map(|item| self.copy(item)).collect::<Result<_>>()?),
            Value::Tuple(items) => Value::Tuple(items.iter().map(|item| self.copy(item)).collect::<Result<_>>()?),
            Value::Named(Named { type_name, fields }) => {
                let fields = fields.iter().map(|(name, item)| Ok((*name, self.copy(item)?))).collect::<Result<_>>()?;
                Named { type_name, fields }.into()
            }
            Value::Tensor(tensor) => self.tensor(tensor)?.into(),
            Value::Dict(dict) => {
                if let Some(copy) = self.known(dict.id()) {
                    return Ok(copy);
                }
                let copy = Dict::new();
                self.remember(dict.id(), value.clone(), copy.clone().into());
                for (key, item) in dict.kept_items() {
                    copy.insert(key, self.copy(&item)?);
                }
                copy.into()
            }
            Value::Object(object) => match object.deep_copy(self) {
                Err(refusal) if self.is_for_worker && refusal.kind() == ErrorKind::Unsupported => value.clone(),
                copy => copy?,
            },
            plain => plain.clone(),
        })
    }

    /// As in PyTorch, a parameter loses its gradient, and other tensors that share memory go on sharing it.
    pub(crate) fn tensor(&mut self, tensor: &Tensor) -> Result<Tensor> {
        if self.is_for_worker {
            return Ok(tensor.clone());
        }
        if let Some(copy) = self.known(tensor.id()) {
            return copy.into_tensor();
        }
        if self.drops_values {
            let copy = tensor.detach().to_device(crate::Device::META)?.detach();
            copy.state().is_parameter = tensor.is_parameter();
            self.remember(tensor.id(), tensor.into(), (&copy).into());
            return copy.requires_grad_(tensor.requires_grad());
        }
        ensure!(tensor.is_leaf(), Autograd, "a computed tensor that requires grad cannot be copied; detach() it");
        let is_parameter = tensor.state().is_parameter;
        let copy = if is_parameter { tensor.detach().copy()? } else { self.view_of_copy(tensor.snapshot())? };
        copy.mark_as(tensor.shard());
        copy.requires_grad_(tensor.requires_grad())?.state().is_parameter = is_parameter;
        self.remember(tensor.id(), tensor.into(), (&copy).into());
        if let Some(grad) = tensor.grad().filter(|_| !is_parameter) {
            copy.set_grad(Some(&self.copy(&grad.into())?.into_tensor()?))?;
        }
        Ok(copy)
    }

    fn view_of_copy(&mut self, data: TensorData) -> Result<Tensor> {
        let (key, layout) = ((Arc::as_ptr(&data.storage).addr(), data.dtype), data.layout.clone());
        if let Entry::Vacant(slot) = self.storages.entry(key) {
            let whole = Layout::contiguous(Shape::from([data.storage.bytes() / data.dtype.itemsize()]));
            let copy = Tensor::new(data.with_layout(whole), None).copy()?.snapshot();
            slot.insert((data, copy));
        }
        Ok(Tensor::new(self.storages[&key].1.with_layout(layout), None))
    }
}

impl Value {
    /// Python's `copy.deepcopy`: tensors, dicts and modules are copied, and what was shared within stays shared.
    #[doc(alias = "deepcopy")]
    pub fn deep_copy(&self) -> Result<Self> {
        named("deepcopy", || Copier::default().copy(self))
    }
}
