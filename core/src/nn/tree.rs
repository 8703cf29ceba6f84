//! Walking a module and everything inside it.

use std::collections::HashSet;

use super::Module;
use super::module::Attribute;
use crate::base::{Device, Result, ensure};
use crate::dispatch::ToOptions;
use crate::ops::zeros;
use crate::tensor::Tensor;

pub(super) fn join(prefix: &str, name: &str) -> String {
    if prefix.is_empty() { name.to_owned() } else { format!("{prefix}.{name}") }
}

fn unnamed<N, T>(named: Vec<(N, T)>) -> Vec<T> {
    named.into_iter().map(|(_, item)| item).collect()
}

impl Module {
    /// The children with their names, a shared one as often as it is registered.
    pub(super) fn child_entries(&self) -> Vec<(String, Self)> {
        self.collect(|name, attribute| match attribute {
            Attribute::Child(child) => Some((name.to_owned(), child.clone())),
            _ => None,
        })
    }

    /// This module and all inside it, parents first. With `repeats`, a shared one comes under each of its paths.
    pub(super) fn walk(&self, repeats: bool) -> Vec<(String, Self)> {
        self.walk_with(repeats, |path: &String, name| join(path, name))
    }

    fn walk_with<P: Default>(&self, repeats: bool, join: impl Fn(&P, &str) -> P) -> Vec<(P, Self)> {
        let (mut found, mut pending, mut seen) = (Vec::new(), vec![(P::default(), self.clone())], HashSet::new());
        while let Some((path, module)) = pending.pop() {
            if seen.insert(module.id()) || repeats {
                pending
                    .extend(module.child_entries().into_iter().rev().map(|(name, child)| (join(&path, &name), child)));
                found.push((path, module));
            }
        }
        found
    }

    /// The direct children with their names, each once.
    pub fn named_children(&self) -> Vec<(String, Self)> {
        let mut seen = HashSet::new();
        self.child_entries().into_iter().filter(|(_, child)| seen.insert(child.id())).collect()
    }

    /// The direct children, each once.
    pub fn children(&self) -> Vec<Self> {
        unnamed(self.named_children())
    }

    /// This module and all inside it, with dotted paths, each once.
    pub fn named_modules(&self) -> Vec<(String, Self)> {
        self.walk(false)
    }

    /// This module and all inside it, each once.
    pub fn modules(&self) -> Vec<Self> {
        unnamed(self.walk_with(false, |(), _| ()))
    }

    /// The parameters, or else the buffers, of this module and, with `recurse`, of all inside it. Each comes once.
    pub(super) fn named_tensors(&self, parameters: bool, recurse: bool) -> Vec<(String, Tensor)> {
        let modules = if recurse { self.named_modules() } else { vec![(String::new(), self.clone())] };
        let own = |(path, module): (String, Self)| {
            module.collect(|name, attribute| match (attribute, parameters) {
                (Attribute::Parameter(tensor), true) | (Attribute::Buffer { tensor, .. }, false) => {
                    Some((join(&path, name), tensor.clone()?))
                }
                _ => None,
            })
        };
        let mut seen = HashSet::new();
        modules.into_iter().flat_map(own).filter(|(_, tensor)| seen.insert(tensor.id())).collect()
    }

    /// Every parameter with its dotted name, in PyTorch's order. A tied one comes once.
    pub fn named_parameters(&self) -> Vec<(String, Tensor)> {
        self.named_tensors(true, true)
    }

    /// Every parameter, for an optimizer.
    pub fn parameters(&self) -> Vec<Tensor> {
        unnamed(self.named_parameters())
    }

    /// The parameters that are not those of a child.
    pub(crate) fn own_parameters(&self) -> Vec<Tensor> {
        unnamed(self.named_tensors(true, false))
    }

    /// Every buffer with its dotted name.
    pub fn named_buffers(&self) -> Vec<(String, Tensor)> {
        self.named_tensors(false, true)
    }

    /// Every buffer.
    pub fn buffers(&self) -> Vec<Tensor> {
        unnamed(self.named_buffers())
    }

    /// Calls `visit` on every module inside this one, children before their parent, and then on this one.
    pub fn apply(&self, mut visit: impl FnMut(&Self) -> Result<()>) -> Result<&Self> {
        let mut pending = vec![(self.clone(), false)];
        while let Some((module, children_are_done)) = pending.pop() {
            if children_are_done {
                visit(&module)?;
            } else {
                let children = module.children();
                pending.push((module, true));
                pending.extend(children.into_iter().rev().map(|child| (child, false)));
            }
        }
        Ok(self)
    }

    /// The module at a dotted path such as `encoder.layers.0`.
    pub fn get_submodule(&self, path: &str) -> Result<Self> {
        path.split('.').filter(|_| !path.is_empty()).try_fold(self.clone(), |module, name| module.child(name))
    }

    /// Sets this module and all inside it to training mode, or to evaluation mode.
    pub fn train(&self, training: bool) -> &Self {
        self.modules().iter().for_each(|module| module.set_training(training));
        self
    }

    /// Sets this module and all inside it to evaluation mode.
    pub fn eval(&self) -> &Self {
        self.train(false)
    }

    /// Freezes or unfreezes every parameter.
    pub fn requires_grad_(&self, requires_grad: bool) -> Result<&Self> {
        self.parameters().iter().try_for_each(|parameter| parameter.requires_grad_(requires_grad).map(drop))?;
        Ok(self)
    }

    /// Drops every parameter's gradient.
    pub fn zero_grad(&self) -> Result<()> {
        self.parameters().iter().try_for_each(|parameter| parameter.clear_grad(true))
    }

    /// Moves all parameters, gradients and buffers, and converts the floating-point ones. Complex ones stay complex.
    ///
    /// Parameters keep their identity, so an optimizer made earlier still trains them. If it fails, nothing has changed.
    pub fn to(&self, options: impl Into<ToOptions>) -> Result<&Self> {
        let options = options.into();
        let floating = options.dtype.is_none_or(|dtype| dtype.is_inexact());
        ensure!(floating, DType, "a module can be converted only to a floating-point or complex dtype");
        self.convert(true, &|tensor| {
            let dtype = options.dtype.filter(|&dtype| tensor.dtype().is_inexact() && tensor.dtype().can_cast(dtype));
            tensor.detach().to(options.clone().dtype(dtype))
        })
    }

    /// Gives the parameters, gradients and buffers zeroed memory on `device`, or else where they are.
    ///
    /// That is how a module built on the meta device gets memory. Without `recurse`, children stay as they are.
    pub fn to_empty(&self, device: impl Into<Option<Device>>, recurse: bool) -> Result<&Self> {
        let device = device.into();
        self.convert(recurse, &|tensor| {
            zeros(tensor.shape(), tensor.options().device(device.unwrap_or(tensor.device())))
        })
    }

    fn convert(&self, recurse: bool, convert: &dyn Fn(&Tensor) -> Result<Tensor>) -> Result<&Self> {
        let mut swaps = Vec::new();
        let parameters = self.named_tensors(true, recurse).into_iter();
        for tensor in parameters.flat_map(|(_, parameter)| [parameter.grad(), Some(parameter)]).flatten() {
            swaps.push((convert(&tensor)?, tensor));
        }
        // A buffer is replaced rather than changed, since its tensor may also be the caller's.
        let mut buffers = Vec::new();
        for module in if recurse { self.modules() } else { vec![self.clone()] } {
            for (name, attribute) in module.collect(|name, attribute| Some((name.to_owned(), attribute.clone()))) {
                if let Attribute::Buffer { tensor: Some(tensor), persistent } = attribute {
                    buffers.push((module.clone(), name, convert(&tensor)?, persistent));
                }
            }
        }
        swaps.iter().try_for_each(|(converted, tensor)| tensor.set_data(converted))?;
        for (module, name, tensor, persistent) in buffers {
            module.register_buffer(&name, tensor, persistent)?;
        }
        Ok(self)
    }
}
