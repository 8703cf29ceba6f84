//! Handles to types that [`Value`] does not list.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::{Arguments, Copier, Value};
use crate::base::{Result, Tracer, WeakLink, bail, ensure};

/// Values that are made one at a time.
pub type Stream = Box<dyn Iterator<Item = Result<Value>> + Send>;

/// A type that can travel as an [`Object`].
pub trait ObjectType: Any + Send + Sync {
    /// The name in messages, and the owner of its methods in the signature table.
    fn type_name(&self) -> &'static str;

    /// The name of its own kind within the type, such as `Linear` for a `Module`.
    fn class_name(&self) -> &str {
        self.type_name()
    }

    /// Writes what the object prints as. `this` is a handle to it.
    fn repr(&self, _this: &Object, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{}>", self.type_name())
    }

    /// Whether [`ObjectType::call`] does anything.
    fn is_callable(&self) -> bool {
        false
    }

    /// Calls the object as a function. `this` is a handle to it. It may be called again before it returns.
    fn call(&self, this: &Object, _arguments: Arguments<'_>) -> Result<Value> {
        bail!(Argument, "this {} cannot be called", this.type_name())
    }

    /// Calls the object as a hook, whose result takes effect unless it is `None`.
    #[doc(hidden)]
    fn call_as_hook(&self, this: &Object, arguments: &[Value]) -> Result<Value> {
        self.call(this, arguments.into())
    }

    /// Calls a method that a script has defined for the object, if there is one of this name.
    #[doc(hidden)]
    fn call_own_method(&self, _name: &str, _arguments: &[Value]) -> Result<Option<Value>> {
        Ok(None)
    }

    /// The library's object that this one extends, if a script's class derives from an optimizer or a schedule.
    #[doc(hidden)]
    fn base(&self) -> Option<Value> {
        None
    }

    /// A new pass over the samples of a script's `IterableDataset`. Nothing runs until the first is asked for.
    #[doc(hidden)]
    fn stream(&self) -> Option<Stream> {
        None
    }

    /// What a script's `for` would see in the object, as lazily.
    #[doc(hidden)]
    fn iterate(&self) -> Option<Stream> {
        None
    }

    /// The value that the object stands in for. A script keeps its lists and texts in dicts and modules as stand-ins,
    /// which cost nothing to copy; whoever else reads them there gets this.
    #[doc(hidden)]
    fn plain(&self) -> Option<Value> {
        None
    }

    /// Reports the shared values that the object owns, each once, without waiting for a lock.
    #[doc(hidden)]
    fn trace(&self, _tracer: &mut Tracer) {}

    /// Drops what the object holds, since it is part of a cycle that nothing else does.
    #[doc(hidden)]
    fn release(&self) {}

    /// The object's part in a deep copy. Unless this is overridden, functions are shared and the rest refuse.
    #[doc(hidden)]
    fn deep_copy(&self, this: &Object, _copier: &mut Copier) -> Result<Value> {
        ensure!(self.is_callable(), Unsupported, "this {} cannot be copied", this.class_name());
        Ok(this.clone().into())
    }
}

/// A shared handle to any [`ObjectType`].
#[derive(Clone)]
pub struct Object(Arc<dyn ObjectType>);

impl Object {
    /// Wraps a value.
    pub fn new(value: impl ObjectType) -> Self {
        Self(Arc::new(value))
    }

    /// A callable object that runs `function`.
    pub fn function(function: impl Fn(Arguments<'_>) -> Result<Value> + Send + Sync + 'static) -> Self {
        Self::new(Closure(function))
    }

    /// Whether the object can be called.
    pub fn is_callable(&self) -> bool {
        self.0.is_callable()
    }

    /// Calls the object as a function.
    pub fn call<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<Value> {
        self.0.call(self, arguments.into())
    }

    pub(crate) fn call_as_hook(&self, arguments: &[Value]) -> Result<Value> {
        self.0.call_as_hook(self, arguments)
    }

    pub(crate) fn call_own_method(&self, name: &str, arguments: &[Value]) -> Result<Option<Value>> {
        self.0.call_own_method(name, arguments)
    }

    /// The `T` that this is or extends, and in the second case the script's object.
    pub(crate) fn downcast_extended<T: ObjectType>(&self) -> Option<(Arc<T>, Option<Self>)> {
        match self.0.base() {
            Some(Value::Object(base)) => Some((base.downcast()?, Some(self.clone()))),
            _ => Some((self.downcast()?, None)),
        }
    }

    pub(crate) fn stream(&self) -> Option<Stream> {
        self.0.stream()
    }

    pub(crate) fn iterate(&self) -> Option<Stream> {
        self.0.iterate()
    }

    pub(super) fn deep_copy(&self, copier: &mut Copier) -> Result<Value> {
        self.0.deep_copy(self, copier)
    }

    pub(crate) fn trace(&self, tracer: &mut Tracer) {
        tracer.holds_changeable(&self.0, |object, tracer| object.trace(tracer), |object| object.release());
    }

    pub(crate) fn weak_link(&self) -> WeakLink {
        WeakLink::new(&self.0, |shared, tracer| Self(shared).trace(tracer))
    }

    /// For a checkpoint's bytes, long integers and complex numbers, which are equal when they print alike: that text.
    #[doc(hidden)]
    pub fn spelling(&self) -> Option<String> {
        matches!(self.type_name(), "bytes" | "BigInt" | "complex").then(|| self.to_string())
    }

    /// See [`ObjectType::type_name`].
    pub fn type_name(&self) -> &'static str {
        self.0.type_name()
    }

    /// See [`ObjectType::class_name`].
    pub fn class_name(&self) -> &str {
        self.0.class_name()
    }

    /// The value, if it is a `T`.
    pub fn downcast_ref<T: ObjectType>(&self) -> Option<&T> {
        (&*self.0 as &dyn Any).downcast_ref()
    }

    /// A handle to the value, if it is a `T`.
    pub fn downcast<T: ObjectType>(&self) -> Option<Arc<T>> {
        (self.0.clone() as Arc<dyn Any + Send + Sync>).downcast().ok()
    }

    /// Whether both handles are the same object.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Value {
    /// The value itself, or what it stands in for; see [`ObjectType::plain`].
    pub(crate) fn into_plain(self) -> Self {
        if let Self::Object(object) = &self { object.0.plain().unwrap_or(self) } else { self }
    }
}

struct Closure<F>(F);

impl<F: Fn(Arguments<'_>) -> Result<Value> + Send + Sync + 'static> ObjectType for Closure<F> {
    fn type_name(&self) -> &'static str {
        "function"
    }

    fn is_callable(&self) -> bool {
        true
    }

    fn call(&self, _: &Object, arguments: Arguments<'_>) -> Result<Value> {
        self.0(arguments)
    }
}

impl<T: ObjectType> From<Arc<T>> for Object {
    fn from(shared: Arc<T>) -> Self {
        Self(shared)
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.repr(self, f)
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.repr(self, f)
    }
}
