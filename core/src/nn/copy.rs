//! Deep copies of modules, and Python's `copy`.

use super::Module;
use super::module::Attribute;
use crate::base::{Result, bail, ensure, named};
use crate::signature::{family, setting};
use crate::tensor::Tensor;
use crate::value::{Copier, Dict, Value};

impl Module {
    /// Python's `copy.deepcopy`: the same computation over its own parameters, buffers and children.
    ///
    /// Tied weights stay tied, and gradients are left behind. Hooks, and whatever a Rust closure has captured, are
    /// shared with the original.
    #[doc(alias = "deepcopy")]
    pub fn deep_copy(&self) -> Result<Self> {
        named("deepcopy", || self.copy_with(&mut Copier::default()))
    }

    pub(super) fn copy_with(&self, copier: &mut Copier) -> Result<Self> {
        if let Some(copy) = copier.known(self.id()) {
            return setting("the copy", Some(copy));
        }
        ensure!(self.wrapper().is_none(), Unsupported, "a sharded module cannot be copied; copy it before fully_shard");
        let copy = self.without_attributes();
        copier.remember(self.id(), self.into(), (&copy).into());
        for (name, attribute) in self.collect(|name, attribute| Some((name.to_owned(), attribute.clone()))) {
            let mut copied = |tensor: Option<Tensor>| tensor.map(|tensor| copier.tensor(&tensor)).transpose();
            let attribute = match attribute {
                Attribute::Parameter(tensor) => Attribute::Parameter(copied(tensor)?),
                Attribute::Buffer { tensor, persistent } => Attribute::Buffer { tensor: copied(tensor)?, persistent },
                Attribute::Child(child) => Attribute::Child(setting(&name, Some(copier.copy(&child.into())?))?),
                Attribute::Plain(value) => Attribute::Plain(copier.copy(&value)?),
            };
            copy.register(&name, attribute)?;
        }
        Ok(copy)
    }
}

fn shallow_copy(value: Value) -> Result<Value> {
    Ok(match value {
        Value::Tensor(tensor) => {
            let copy = tensor.detach().requires_grad_(tensor.requires_grad())?;
            copy.state().is_parameter = tensor.is_parameter();
            copy.into()
        }
        Value::Dict(dict) => dict.kept_items().into_iter().collect::<Dict>().into(),
        // In PyTorch, a shallow copy of a module even shares the tables of its parameters and children.
        Value::Object(object) if !object.is_callable() || object.type_name() == "Module" => {
            bail!(Unsupported, "this {} has no shallow copy; copy.deepcopy copies a module", object.class_name())
        }
        other => other,
    })
}

family! {
    /// A new list, dict or instance with the same items, or a new tensor over the same memory.
    /// >>> copy.copy(dict(lr=0.1))
    ["copy"] fn copy(x: Value) => shallow_copy(x);
    /// A copy of a module, tensor, dict or list that shares nothing with it. Tied weights stay tied.
    /// >>> copy.deepcopy(nn.Linear(2, 1))
    ["copy"] fn deepcopy(x: Value) => x.deep_copy();
}
