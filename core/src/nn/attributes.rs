//! A module's parameters, buffers, children and plain values, by name.

use super::module::{Attribute, Module};
use crate::base::{Result, bail, ensure, error, warn_once};
use crate::signature::{FromValue, setting};
use crate::tensor::Tensor;
use crate::value::Value;

impl Module {
    /// Registers `child` under `name`.
    pub fn add_module(&self, name: &str, child: impl Into<Self>) -> Result<()> {
        let child = child.into();
        let cyclic = child.modules().iter().any(|inner| inner.is_same(self));
        ensure!(!cyclic, Argument, "a module cannot contain itself, as it would through `{name}`");
        self.register(name, Attribute::Child(child))
    }

    /// Registers a tensor made by [`parameter`](super::parameter), or reserves the name with `None`.
    pub fn register_parameter(&self, name: &str, parameter: impl Into<Option<Tensor>>) -> Result<()> {
        let parameter = parameter.into();
        let marked = parameter.as_ref().is_none_or(Tensor::is_parameter);
        ensure!(marked, Argument, "`{name}` is a parameter; wrap the tensor in nn.Parameter(), or write to its data");
        self.register(name, Attribute::Parameter(parameter))
    }

    /// Registers a tensor that moves with the module but is not trained. If `persistent`, it is in the state dict.
    pub fn register_buffer(&self, name: &str, tensor: impl Into<Option<Tensor>>, persistent: bool) -> Result<()> {
        self.register(name, Attribute::Buffer { tensor: tensor.into(), persistent })
    }

    pub(super) fn register(&self, name: &str, attribute: Attribute) -> Result<()> {
        ensure!(!name.is_empty() && !name.contains('.'), Argument, "{name:?} is empty or has a dot, so it is no name");
        ensure!(
            self.parametrizations_of(name).is_none(),
            Argument,
            "`{name}` is parametrized, so assign a plain tensor"
        );
        let mut attributes = self.attributes();
        // A name that changes its role counts as newly registered.
        let same_role = |old: &Attribute| std::mem::discriminant(old) == std::mem::discriminant(&attribute);
        let displaced = if attributes.get(name).is_some_and(same_role) { None } else { attributes.shift_remove(name) };
        let replaced = attributes.insert(name.to_owned(), attribute);
        drop(attributes);
        drop((displaced, replaced));
        Ok(())
    }

    /// Python's `module.name = value`: parameters and modules are registered, and anything else is just kept.
    pub fn set_attribute(&self, name: &str, value: impl Into<Value>) -> Result<()> {
        let value = value.into();
        if let Some(child) = Self::from_value(&value)? {
            return self.add_module(name, child);
        }
        let existing = self.attributes().get(name).cloned();
        match (existing, value) {
            (_, Value::Tensor(tensor)) if tensor.is_parameter() => self.register_parameter(name, tensor),
            (None | Some(Attribute::Buffer { .. } | Attribute::Plain(_)), Value::Tensor(tensor))
                if tensor.is_buffer() =>
            {
                let persistent = tensor.state().buffer_persists == Some(true);
                self.register_buffer(name, tensor, persistent)
            }
            (None, Value::Tensor(tensor)) if self.parametrizations_of(name).is_some() => {
                self.assign_parametrized(name, tensor)
            }
            (Some(Attribute::Parameter(_)), value) => {
                self.register_parameter(name, setting::<Option<_>>(name, Some(value))?)
            }
            (Some(Attribute::Buffer { persistent, .. }), value) => {
                self.register_buffer(name, setting::<Option<_>>(name, Some(value))?, persistent)
            }
            (Some(Attribute::Child(_)), value) if !matches!(value, Value::None) => {
                bail!(Argument, "`{name}` is a module, and cannot become this {}", value.type_name())
            }
            (_, value) if name == "training" => setting(name, Some(value)).map(|mode| self.set_training(mode)),
            (_, value) => {
                let is_module = |item: &Value| matches!(Self::from_value(item), Ok(Some(_)));
                if matches!(&value, Value::List(items) | Value::Tuple(items) if items.iter().any(is_module)) {
                    Self::warn_of_listed_modules(name);
                }
                self.register(name, Attribute::Plain(value))
            }
        }
    }

    /// Says that the attribute `name` is a plain list with modules in it.
    #[doc(hidden)]
    pub fn warn_of_listed_modules(name: &str) {
        warn_once(format!("the modules in the list `{name}` will not be trained; put them in an nn.ModuleList"));
    }

    /// Python's `del module.name`, but silent if there is no such attribute.
    #[doc(hidden)]
    pub fn remove_attribute(&self, name: &str) {
        let removed = self.attributes().shift_remove(name);
        drop(removed);
    }

    /// Python's `module.name`: a parameter, buffer, child or plain value.
    pub fn attribute(&self, name: &str) -> Option<Value> {
        self.kept_attribute(name).map(Value::into_plain)
    }

    /// As [`Module::attribute`], but a script's stand-in stays one.
    #[doc(hidden)]
    pub fn kept_attribute(&self, name: &str) -> Option<Value> {
        Some(match self.attributes().get(name)? {
            Attribute::Parameter(tensor) | Attribute::Buffer { tensor, .. } => tensor.clone().into(),
            Attribute::Child(child) => child.into(),
            Attribute::Plain(value) => value.clone(),
        })
    }

    /// The name of every attribute, in order.
    pub fn attribute_names(&self) -> Vec<String> {
        self.attributes().keys().cloned().collect()
    }

    /// The child registered as `name`.
    pub fn child(&self, name: &str) -> Result<Self> {
        self.get(name)
    }

    /// The parameter or buffer registered as `name`, or the tensor that its parametrizations compute.
    pub fn tensor(&self, name: &str) -> Result<Tensor> {
        self.get(name)
    }

    /// An attribute, which a script may have changed, as the type that a layer needs.
    pub(super) fn get<T: FromValue>(&self, name: &str) -> Result<T> {
        let missing = || error!(Argument, "{} has no `{name}`", self.class_name());
        setting(name, Some(self.stored_or_computed(name)?.ok_or_else(missing)?))
    }

    /// As [`Module::attribute`], but a parametrized tensor is computed.
    pub(super) fn stored_or_computed(&self, name: &str) -> Result<Option<Value>> {
        match self.attribute(name) {
            None => Ok(self.parametrized_tensor(name)?.map(Value::from)),
            stored => Ok(stored),
        }
    }

    /// What `pick` makes of each attribute, in order. It runs under the module's lock.
    pub(super) fn collect<T>(&self, pick: impl Fn(&str, &Attribute) -> Option<T>) -> Vec<T> {
        self.attributes().iter().filter_map(|(name, attribute)| pick(name, attribute)).collect()
    }
}
