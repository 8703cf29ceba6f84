//! Values whose clones are the same thing.

use std::collections::HashMap;
use std::sync::Arc;

use mindtorch::Value;
use mindtorch::internal::{Overloads, Signature, Tracer};
use parking_lot::Mutex;

use super::class::{Class, Instance, Super};
use super::{Args, Array, Cell, Dynamic, Items, Result};
use crate::fault::{Fault, fail};
use crate::python::slice::Span;
use crate::syntax::Name;

/// A value that is cheap to clone, and whose clones are the same thing.
#[derive(Clone)]
pub(crate) enum Handle {
    /// A value of the library that has no plain form: a tensor, dtype, dict, module and so on.
    Library(Value),
    /// A namespace of the library, by its path.
    Namespace(&'static str),
    /// A function or constructor of the library.
    Row(&'static Overloads),
    Function(Arc<dyn Callable>),
    /// A method with its receiver.
    Bound(Arc<(Handle, Name)>),
    /// `math`, `time` or an imported file.
    Package(Arc<Members>),
    Class(Arc<Class>),
    Instance(Arc<Instance>),
    Super(Arc<Super>),
    /// What `type` gives for a value that no script class made.
    Type(Name),
    Range(Span),
    Iterator(Arc<Mutex<Items>>),
    /// A caught error.
    Problem(Fault),
    /// A list that all its holders change together.
    Shared(Cell),
    Native(Arc<dyn Native>),
}

/// A function written in a script, or a predefined one.
pub(crate) trait Callable: Send + Sync {
    fn name(&self) -> &str;

    fn call(&self, args: Args) -> Result;

    /// Calls it with Rhai's `this` bound.
    fn call_on(&self, _this: Option<&mut Dynamic>, args: Args) -> Result {
        self.call(args)
    }

    /// Whether it is known to take this many positional arguments.
    fn accepts(&self, _count: usize) -> bool {
        false
    }

    /// Whether its first parameter is `self`.
    fn takes_self(&self) -> bool {
        false
    }

    fn uses_this(&self) -> bool {
        false
    }

    fn is_predefined(&self) -> bool {
        false
    }

    /// What `help` shows of a builtin.
    fn signature(&self) -> Option<&'static Signature> {
        None
    }

    /// Reports the values that it has captured.
    fn trace(&self, _tracer: &mut Tracer) {}
}

/// A container that is written in Rust and holds a script's values.
pub(crate) trait Native: std::any::Any + Send + Sync {
    fn type_name(&self) -> &'static str;

    /// The names that `call` takes, with special ones such as `__len__`, `__iter__` and `__getitem__`. What
    /// `__setitem__` is given, `__getitem__` must give back.
    fn methods(&self) -> &'static [&'static str];

    /// What `help` shows of a method. It also tells a property from a method.
    fn signature(&self, _name: &str) -> Option<&'static Signature> {
        None
    }

    /// `this` is a handle to the container.
    fn call(&self, this: &Handle, name: &str, args: Args) -> Result;

    /// What a function of the library is given in its place.
    fn plain(&self) -> Option<Value> {
        None
    }

    /// Reports each value that it owns, without waiting for a lock. Cycles through those it omits are never freed.
    fn trace(&self, _tracer: &mut Tracer) {}

    /// A container with what `copy` makes of each element.
    fn deep_copy(&self, _copy: &mut dyn FnMut(&Dynamic) -> Result) -> Result {
        fail!("this {} cannot be copied", self.type_name())
    }
}

pub(crate) struct Members {
    pub name: String,
    pub members: HashMap<Name, Dynamic>,
}

impl Members {
    pub fn package(name: &str, members: impl IntoIterator<Item = (Name, Dynamic)>) -> Dynamic {
        Handle::Package(Arc::new(Self { name: name.into(), members: members.into_iter().collect() })).into()
    }
}

#[inline]
pub(crate) fn handle(value: &Dynamic) -> Option<&Handle> {
    if let Dynamic::Handle(handle) = value { Some(handle) } else { None }
}

pub(crate) fn function(callable: impl Callable + 'static) -> Dynamic {
    Handle::Function(Arc::new(callable)).into()
}

pub(crate) fn as_problem(value: &Dynamic) -> Option<Fault> {
    match handle(value) {
        Some(Handle::Problem(fault)) => Some(fault.clone()),
        _ => None,
    }
}

pub(crate) fn shared_list(items: Array) -> Dynamic {
    super::suspect(Handle::Shared(Cell::new(items.into()))).into()
}
