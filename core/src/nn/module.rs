//! The module handle: a forward function with named parameters, buffers and children.

use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, MutexGuard};

use super::attribute_table::AttributeTable;
use super::hooks::ModuleHooks;
use crate::base::{Result, Tracer, ensure};
use crate::signature::{FromValue, setting};
use crate::tensor::Tensor;
use crate::value::{Arguments, Copier, Object, ObjectType, Shallow, Value};

/// What a [`Module`] computes. Implement it for a module that [`Module::new`]'s one tensor in and out cannot express.
pub trait Layer: Any + Send + Sync {
    /// The name that the module prints under.
    fn class_name(&self) -> &str;

    /// The computation. `module` holds the parameters, the children and the training flag.
    fn forward(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value>;

    /// The settings that are printed between the parentheses.
    fn extra_repr(&self, _module: &Module) -> String {
        String::new()
    }

    /// Whether one of mindtorch's crates defines the computation.
    #[doc(hidden)]
    fn is_from_library(&self) -> bool {
        let name = std::any::type_name::<Self>();
        name.starts_with("&mindtorch::nn::layers::") || name.contains("mindtorch_models::")
    }

    /// The method of this name, bound to `module`, if a script's class defines one.
    #[doc(hidden)]
    fn own_method(&self, _module: &Module, _name: &str) -> Option<Object> {
        None
    }
}

/// A part of a network. It is a handle: clones share everything.
///
/// ```
/// use mindtorch::nn::{Linear, Module};
///
/// let net = Module::new("Net", |net, x| net.child("head")?.forward(&x.relu()?));
/// net.add_module("head", Linear::new(4, 2)?)?;
/// assert_eq!(net.forward(&mindtorch::ones([3, 4], ())?)?.shape(), [3, 2]);
/// assert_eq!(net.named_parameters()[0].0, "head.weight");
/// # Ok::<(), mindtorch::Error>(())
/// ```
#[derive(Clone)]
pub struct Module(Arc<Cell>);

struct Cell {
    layer: Arc<dyn Layer>,
    /// The library layer that a script's class extends.
    base: OnceLock<Module>,
    training: AtomicBool,
    hooks: ModuleHooks,
    attributes: Shallow<Mutex<AttributeTable>>,
}

#[derive(Clone)]
pub(super) enum Attribute {
    Parameter(Option<Tensor>),
    Buffer { tensor: Option<Tensor>, persistent: bool },
    Child(Module),
    Plain(Value),
}

struct Unary<F>(String, F);

impl<F: Fn(&Module, &Tensor) -> Result<Tensor> + Send + Sync + 'static> Layer for Unary<F> {
    fn class_name(&self) -> &str {
        &self.0
    }

    fn forward(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let [input] = arguments.tensors(["input"])?;
        self.1(module, input).map(Value::from)
    }
}

impl Module {
    /// An empty module from one tensor to one tensor. `forward` is given the module itself and the input.
    pub fn new(
        class_name: impl Into<String>,
        forward: impl Fn(&Self, &Tensor) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Self {
        Self::with_layer(Unary(class_name.into(), forward))
    }

    /// An empty module that computes what `layer` does.
    pub fn with_layer(layer: impl Layer) -> Self {
        Self(Arc::new(Cell {
            layer: Arc::new(layer),
            base: OnceLock::new(),
            training: true.into(),
            hooks: ModuleHooks::default(),
            attributes: Shallow::default(),
        }))
    }

    /// A module with the same computation, mode and hooks.
    pub(super) fn without_attributes(&self) -> Self {
        Self(Arc::new(Cell {
            layer: self.0.layer.clone(),
            base: self.0.base.clone(),
            training: self.training().into(),
            hooks: self.0.hooks.clone(),
            attributes: Shallow::default(),
        }))
    }

    /// The module's layer, if it is a `T`.
    pub fn layer<T: Layer>(&self) -> Option<&T> {
        (&*self.0.layer as &dyn Any).downcast_ref()
    }

    /// See [`Layer::class_name`].
    pub fn class_name(&self) -> &str {
        self.0.layer.class_name()
    }

    /// The class name of the library layer that this module is, or extends.
    pub(super) fn base_name(&self) -> &str {
        self.0.base.get().unwrap_or(self).class_name()
    }

    /// The library layer that a script's class extends.
    pub(super) fn base_layer(&self) -> Option<&dyn Layer> {
        self.0.base.get().map(|base| &*base.0.layer)
    }

    /// Makes `base` the layer that this module extends, and moves its attributes here.
    pub(super) fn take_over(&self, base: Self) -> Result<()> {
        let attributes = std::mem::take(&mut *base.0.attributes.lock());
        ensure!(self.0.base.set(base).is_ok(), Argument, "the base of {} is initialized twice", self.class_name());
        attributes.into_entries().try_for_each(|(name, attribute)| self.register(&name, attribute))
    }

    /// What a script's class defines in place of one of the library's methods.
    pub(super) fn overridden(&self, method: &str) -> Option<Object> {
        self.0.layer.own_method(self, method)
    }

    pub(super) fn extra_repr(&self) -> String {
        self.0.layer.extra_repr(self)
    }

    /// Runs the module on one tensor.
    pub fn forward(&self, input: &Tensor) -> Result<Tensor> {
        self.call(&[input.into()])?.into_tensor()
    }

    /// Runs the module on any arguments.
    pub fn call<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<Value> {
        match self.overridden("__call__") {
            Some(own) => own.call(arguments),
            None => self.hooks().around(self, arguments.into()),
        }
    }

    /// What runs between the hooks. As in Python, an assigned `forward` hides the class's.
    pub(super) fn compute(&self, arguments: Arguments<'_>) -> Result<Value> {
        match self.attribute("forward") {
            Some(Value::Object(assigned)) => assigned.call(arguments),
            _ => self.class_forward(arguments),
        }
    }

    /// Whether a call runs the library's own code and nothing else, so that a fused op or a graph may stand in for it.
    #[doc(hidden)]
    pub fn is_plain(&self) -> bool {
        self.0.layer.is_from_library() && self.hooks().is_empty() && self.attribute("forward").is_none()
    }

    pub(super) fn class_forward(&self, arguments: Arguments<'_>) -> Result<Value> {
        self.wrapped(arguments, |arguments| self.0.layer.forward(self, arguments))
    }

    pub(super) fn hooks(&self) -> &ModuleHooks {
        &self.0.hooks
    }

    /// Whether both handles are the same module.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(super) fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// Whether the module is in training mode, as it is at first.
    pub fn training(&self) -> bool {
        self.0.training.load(Relaxed)
    }

    pub(super) fn set_training(&self, training: bool) {
        self.0.training.store(training, Relaxed);
    }

    pub(super) fn attributes(&self) -> MutexGuard<'_, AttributeTable> {
        self.0.attributes.lock()
    }
}

impl ObjectType for Cell {
    fn type_name(&self) -> &'static str {
        "Module"
    }

    fn class_name(&self) -> &str {
        self.layer.class_name()
    }

    fn repr(&self, this: &Object, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        this.downcast().map_or(Ok(()), |cell| write!(f, "{}", Module(cell)))
    }

    fn is_callable(&self) -> bool {
        true
    }

    fn call(&self, this: &Object, arguments: Arguments<'_>) -> Result<Value> {
        setting::<Module>("the callee", Some(this.clone().into()))?.call(arguments)
    }

    fn trace(&self, tracer: &mut Tracer) {
        self.hooks.trace(tracer);
        for attribute in self.attributes.try_lock().iter().flat_map(|attributes| attributes.values()) {
            match attribute {
                Attribute::Parameter(tensor) | Attribute::Buffer { tensor, .. } => {
                    tensor.iter().for_each(|tensor| tensor.trace_holdings(tracer));
                }
                Attribute::Child(child) => Value::from(child).trace(tracer),
                Attribute::Plain(value) => value.trace(tracer),
            }
        }
    }

    fn release(&self) {
        self.hooks.clear();
        let attributes = std::mem::take(&mut *self.attributes.lock());
        drop(attributes);
    }

    fn deep_copy(&self, this: &Object, copier: &mut Copier) -> Result<Value> {
        setting::<Module>("the original", Some(this.clone().into()))?.copy_with(copier).map(Value::from)
    }
}

impl From<&Module> for Module {
    fn from(module: &Module) -> Self {
        module.clone()
    }
}

impl From<Module> for Value {
    fn from(module: Module) -> Self {
        Self::Object(module.0.into())
    }
}

impl From<&Module> for Value {
    fn from(module: &Module) -> Self {
        module.clone().into()
    }
}

impl FromValue for Module {
    fn expected() -> String {
        "a Module".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(Arc::<Cell>::from_value(value)?.map(Self))
    }
}
