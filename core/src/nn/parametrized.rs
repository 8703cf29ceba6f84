//! Reading and assigning a module's tensor that is computed from others.
//!
//! The child `parametrizations` has a list of modules under the tensor's name, and the list owns the originals.

use std::cell::RefCell;

use super::module::Attribute;
use super::{Layer, Module};
use crate::base::{Result, bail, ensure, error};
use crate::signature::{OneOrMany, setting};
use crate::tensor::{Tensor, no_grad};
use crate::value::{Arguments, Object, Value};

pub(super) const HOLDER: &str = "parametrizations";

/// Each child in turn, from the originals.
pub(super) struct ParametrizationList;

impl Layer for ParametrizationList {
    fn class_name(&self) -> &str {
        "ParametrizationList"
    }

    fn forward(&self, list: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let [] = arguments.bind([])?;
        let mut values: Vec<Value> = originals(list).into_iter().map(Value::from).collect();
        for (_, step) in list.child_entries() {
            values = vec![step.call(&values[..])?];
        }
        Ok(values.pop().unwrap_or_default())
    }
}

/// `original`, or `original0` and its successors.
pub(super) fn originals(list: &Module) -> Vec<Tensor> {
    let several = || (0..usize::MAX).map_while(|position| list.tensor(&format!("original{position}")).ok()).collect();
    list.tensor("original").map_or_else(|_| several(), |only| vec![only])
}

/// The function that gives the inputs from which a parametrization computes a value.
pub(super) fn right_inverse(step: &Module) -> Option<Object> {
    match step.attribute("right_inverse") {
        Some(Value::Object(assigned)) => Some(assigned),
        _ => step.overridden("right_inverse"),
    }
}

/// The open `cached` blocks of this thread, and what each list has given in them.
#[derive(Default)]
pub(super) struct Cache {
    pub(super) depth: usize,
    pub(super) computed: Vec<(Module, Tensor)>,
}

thread_local! {
    pub(super) static CACHE: RefCell<Cache> = RefCell::default();
}

impl Module {
    fn stored_child(&self, name: &str) -> Option<Self> {
        if let Attribute::Child(child) = self.attributes().get(name)? { Some(child.clone()) } else { None }
    }

    pub(super) fn parametrizations_of(&self, name: &str) -> Option<Self> {
        self.stored_child(HOLDER)?.stored_child(name).filter(|list| list.layer::<ParametrizationList>().is_some())
    }

    pub(super) fn is_parametrized(&self) -> bool {
        let lists = self.stored_child(HOLDER).map(|holder| holder.children()).unwrap_or_default();
        lists.iter().any(|list| list.layer::<ParametrizationList>().is_some())
    }

    /// What the parametrizations of `name` compute, if it has any.
    #[doc(hidden)]
    pub fn parametrized_tensor(&self, name: &str) -> Result<Option<Tensor>> {
        let Some(list) = self.parametrizations_of(name) else { return Ok(None) };
        let known =
            |cache: &Cache| cache.computed.iter().find(|entry| entry.0.is_same(&list)).map(|entry| entry.1.clone());
        if let Some(tensor) = CACHE.with_borrow(known) {
            return Ok(Some(tensor));
        }
        let tensor: Tensor = setting("what a parametrization gives", Some(list.call(&[])?))?;
        CACHE.with_borrow_mut(|cache| cache.computed.extend((cache.depth > 0).then(|| (list, tensor.clone()))));
        Ok(Some(tensor))
    }

    /// Sets the originals so that the parametrizations compute `tensor`.
    pub(super) fn assign_parametrized(&self, name: &str, tensor: Tensor) -> Result<()> {
        let list = self.parametrizations_of(name).ok_or_else(|| error!(Argument, "`{name}` is not parametrized"))?;
        let (_untracked, mut value) = (no_grad(), Value::from(tensor));
        for (_, step) in list.child_entries().into_iter().rev() {
            let Some(inverse) = right_inverse(&step) else {
                bail!(Argument, "`{name}` cannot be assigned, because {} has no `right_inverse`", step.class_name());
            };
            value = inverse.call(&[value])?;
        }
        let (OneOrMany::<Tensor>(values), originals) =
            (setting("what `right_inverse` gives", Some(value))?, originals(&list));
        let dtypes = |tensors: &[Tensor]| tensors.iter().map(Tensor::dtype).collect::<Vec<_>>();
        ensure!(
            dtypes(&values) == dtypes(&originals),
            DType,
            "`right_inverse` must give one tensor like each original"
        );
        originals.iter().zip(values).try_for_each(|(original, value)| original.set_data(&value))
    }
}
