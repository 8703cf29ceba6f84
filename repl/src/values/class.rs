//! Classes written in a script, and their instances.

use std::sync::Arc;

use indexmap::IndexMap;
use mindtorch::internal::{Copier, Overloads, Shallow, Tracer, inherited_call};
use mindtorch::{Object, Value};
use parking_lot::Mutex;

use super::modules::{self, as_module};
use super::{Args, Callable, Dynamic, Handle, Result, extension, handle, library, repr};
use crate::fault::{fail, fault};
use crate::syntax::{Location, Name};

/// Methods that Python or PyTorch calls by itself and that nothing calls here, so that a port would differ in silence.
const UNHEEDED: &[&str] =
    &["__new__", "__del__", "__setattr__", "__getattr__", "__getattribute__", "__format__", "__deepcopy__"];
const UNHEEDED_IN_MODULES: &[&str] =
    &["_apply", "_load_from_state_dict", "_save_to_state_dict", "get_extra_state", "set_extra_state"];
const PARTS_OF_FORWARD: &[&str] = &["_conv_forward", "_sa_block", "_mha_block", "_ff_block"];

pub(crate) struct Class {
    pub name: Name,
    base: Base,
    methods: Vec<Arc<dyn Callable>>,
    pub(super) attributes: Attributes,
    /// Where it is defined, which is how `super()` finds it.
    location: Location,
}

enum Base {
    None,
    Script(Arc<Class>),
    /// A type without a constructor, such as `nn.Module` or `Dataset`.
    Abstract(Name),
    /// A layer of the library, by its constructor.
    Layer(&'static Overloads),
    /// An optimizer or a schedule, by its constructor.
    Extended(&'static Overloads),
}

impl Class {
    pub fn define(name: Name, base: &Dynamic, methods: Vec<Arc<dyn Callable>>, location: Location) -> Result {
        let base = match handle(base) {
            None if base.is_unit() => Base::None,
            Some(Handle::Class(class)) => Base::Script(Arc::clone(class)),
            Some(Handle::Type(name))
                if matches!(&**name, "Module" | "Dataset" | "IterableDataset" | "Sampler" | "Function") =>
            {
                Base::Abstract(name.clone())
            }
            Some(Handle::Row(rows))
                if rows.rows().iter().all(|row| row.owners.contains(&"torch.nn"))
                    || library::row_name(rows) == "AveragedModel" =>
            {
                Base::Layer(rows)
            }
            Some(Handle::Row(rows)) if extension::type_made_by(rows).is_some() => Base::Extended(rows),
            _ => fail!(
                "{} cannot be a base class; use nn.Module, a layer, Dataset, autograd.Function, an optimizer, a \
                 schedule or a script's class",
                repr(base)?
            ),
        };
        let class = Self { name, base, methods, attributes: Attributes::default(), location };
        class.refuse_unheeded_methods()?;
        Ok(Handle::Class(Arc::new(class)).into())
    }

    fn refuse_unheeded_methods(&self) -> Result<()> {
        let particular = match self.root() {
            Base::Extended(constructor) => extension::unheeded(constructor),
            _ if self.library_type() == Some("Module") => UNHEEDED_IN_MODULES,
            _ => &[],
        };
        let inherits_forward = matches!(self.root(), Base::Layer(_)) && self.method("forward").is_none();
        for name in self.methods.iter().map(|method| method.name()) {
            if UNHEEDED.contains(&name) || particular.contains(&name) {
                fail!("Python would call `{name}` of {}, but mindtorch never does, so leave it out", self.name);
            }
            if name == "step" && matches!(self.root(), Base::Extended(base) if extension::steps_by_itself(base)) {
                fail!(
                    "the base of {} takes its first step without this `step`; derive from LRScheduler instead",
                    self.name
                );
            }
            if inherits_forward && PARTS_OF_FORWARD.contains(&name) {
                fail!("the library's layers never call `{name}`, so define `forward` in {} too", self.name);
            }
        }
        Ok(())
    }

    /// The class, its base, that one's base and so on.
    pub(super) fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |class| match &class.base {
            Base::Script(base) => Some(base),
            _ => None,
        })
    }

    /// The base of the first class of the lineage.
    fn root(&self) -> &Base {
        &self.lineage().last().unwrap_or(self).base
    }

    pub(super) fn library_base(&self) -> Option<&str> {
        match self.root() {
            Base::Abstract(name) => Some(name),
            Base::Layer(constructor) | Base::Extended(constructor) => Some(library::row_name(constructor)),
            Base::None | Base::Script(_) => None,
        }
    }

    /// The most general of the library's types that it derives from.
    pub(super) fn library_type(&self) -> Option<&str> {
        match self.root() {
            Base::Layer(_) => Some("Module"),
            Base::Extended(constructor) => extension::type_made_by(constructor),
            Base::Abstract(name) if &**name == "IterableDataset" => Some("Dataset"),
            _ => self.library_base(),
        }
    }

    pub(super) fn method(&self, name: &str) -> Option<&Arc<dyn Callable>> {
        self.lineage().find_map(|class| class.methods.iter().rfind(|method| method.name() == name))
    }

    /// A class attribute, its own or inherited. A nearer class's method hides it.
    pub(super) fn attribute(&self, name: &str) -> Option<Dynamic> {
        let is_method = |class: &Self| class.methods.iter().any(|method| method.name() == name);
        self.lineage()
            .map(|class| (class, class.attributes.get(name)))
            .find(|(class, found)| found.is_some() || is_method(class))?
            .1
    }

    /// All instances change a class's list or map together, as in Python.
    pub(super) fn set_attribute(&self, name: &str, value: Dynamic) -> Result<()> {
        if self.method(name).is_some() && self.attribute(name).is_none()
            || name.starts_with("__") && name.ends_with("__") && name != "__constants__"
        {
            fail!("`{name}` of the class {} can be defined only with `fn`", self.name);
        }
        self.attributes.set(
            name,
            match value {
                Dynamic::List(items) if !items.is_tuple() => super::shared_list(items.into_elements()?),
                Dynamic::Map(_) => super::dict(super::entries(value)?)?,
                other => other,
            },
        );
        Ok(())
    }

    pub(super) fn instantiate(self: &Arc<Self>, args: Args) -> Result {
        let instance = match self.library_type() {
            Some("Function") => fail!("a custom function has no instances; call `{}.apply(...)`", self.name),
            Some("Module") => modules::new_module(Arc::clone(self)),
            _ => super::suspect(Handle::Instance(Arc::new(Instance {
                class: Arc::clone(self),
                attributes: Attributes::default(),
            }))),
        };
        match self.method("__init__") {
            Some(init) if init.takes_self() => _ = init.call(args.after(instance.clone()))?,
            Some(_) => fail!("{}.__init__ must take `self` as its first parameter", self.name),
            None => self.initialize_base(&instance, &self.name, args)?,
        }
        Ok(instance.into())
    }

    /// The `__init__` that is left when no script class has one.
    fn initialize_base(&self, instance: &Handle, name: &str, args: Args) -> Result<()> {
        match (self.root(), as_module(instance), instance) {
            (Base::Layer(constructor), Some(module), _) => modules::initialize(&module, constructor, args),
            (Base::Extended(constructor), _, Handle::Instance(own)) => {
                extension::initialize(instance, own, constructor, args)
            }
            _ => args.none(name),
        }
    }
}

/// What has been assigned to a class or to an instance.
#[derive(Default)]
pub(super) struct Attributes(Shallow<Mutex<IndexMap<Name, Dynamic>>>);

impl Attributes {
    fn get(&self, name: &str) -> Option<Dynamic> {
        self.0.lock().get(name).cloned()
    }

    fn set(&self, name: &str, value: Dynamic) {
        let mut attributes = self.0.lock();
        let previous = match attributes.get_mut(name) {
            Some(slot) => Some(std::mem::replace(slot, value)),
            None => attributes.insert(name.into(), value),
        };
        drop((attributes, previous));
    }

    /// Says whether there was one of this name.
    pub fn remove(&self, name: &str) -> bool {
        let removed = self.0.lock().shift_remove(name);
        removed.is_some()
    }
}

impl std::ops::Deref for Attributes {
    type Target = Mutex<IndexMap<Name, Dynamic>>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

pub(crate) struct Instance {
    class: Arc<Class>,
    attributes: Attributes,
}

impl Instance {
    pub(super) fn attribute(&self, name: &str) -> Option<Dynamic> {
        self.attributes.get(name)
    }

    pub(super) fn take_attributes(&self) -> IndexMap<Name, Dynamic> {
        std::mem::take(&mut *self.attributes.lock())
    }

    pub(super) fn set_attribute(&self, name: &str, value: Dynamic) {
        self.attributes.set(name, value);
    }

    pub(super) fn remove_attribute(&self, name: &str) -> bool {
        self.attributes.remove(name)
    }

    pub(super) fn trace(&self, tracer: &mut Tracer) {
        self.attributes
            .try_lock()
            .iter()
            .flat_map(|attributes| attributes.values())
            .for_each(|value| value.trace(tracer));
    }

    pub(super) fn release(&self) {
        drop(self.take_attributes());
    }

    pub(super) fn shallow_copy(&self) -> Dynamic {
        let copy = Self { class: Arc::clone(&self.class), attributes: Attributes::default() };
        copy.attributes.lock().clone_from(&self.attributes.lock());
        super::suspect(Handle::Instance(Arc::new(copy))).into()
    }

    /// `this` is the instance as the library holds it.
    pub(super) fn deep_copy(&self, this: &Object, copier: &mut Copier) -> mindtorch::Result<Value> {
        let address = std::ptr::from_ref(self).addr();
        if let Some(copy) = copier.known(address) {
            return Ok(copy);
        }
        let copy = Arc::new(Self { class: Arc::clone(&self.class), attributes: Attributes::default() });
        let result = super::suspect(Handle::Instance(Arc::clone(&copy))).into_value();
        copier.remember(address, this.clone().into(), result.clone());
        let attributes = self.attributes.lock().clone();
        for (name, value) in attributes {
            copy.set_attribute(&name, super::foreign::deep_copy(&value, copier)?);
        }
        Ok(result)
    }
}

/// What `super()` gives: an instance whose methods are looked for above one class.
pub(crate) struct Super {
    instance: Handle,
    base: Option<Arc<Class>>,
}

pub(crate) fn superclass_view(instance: &Dynamic, defined_at: &Location) -> Result {
    let view = handle(instance).and_then(|instance| {
        let class = class_of(instance)?;
        let current = class.lineage().find(|class| class.location == *defined_at)?;
        let base = if let Base::Script(base) = &current.base { Some(Arc::clone(base)) } else { None };
        Some(Handle::Super(Arc::new(Super { instance: instance.clone(), base })).into())
    });
    view.ok_or_else(|| fault!("`super()` needs `self` to be an instance of this class"))
}

impl Super {
    pub(super) fn attribute(&self, name: &str) -> Option<Dynamic> {
        self.base.as_ref()?.attribute(name)
    }

    pub(super) fn call(&self, name: &str, args: &mut Args) -> Result<Option<Dynamic>> {
        if let Some(method) = self.base.as_ref().and_then(|base| base.method(name)) {
            return call_on(&**method, &self.instance, args.take()).map(Some);
        }
        let result = match (name, class_of(&self.instance), as_module(&self.instance)) {
            ("__init__", Some(class), _) => {
                class.initialize_base(&self.instance, "super().__init__", args.take()).map(Dynamic::from)?
            }
            ("forward", _, Some(module)) => {
                library::call_object(args.take(), |arguments| modules::inherited_forward(&module, arguments))?
            }
            ("__call__", _, Some(module)) => {
                library::call_object(args.take(), |arguments| inherited_call(&module, arguments))?
            }
            ("reset_parameters", _, Some(_)) => match super::attributes::property(&self.instance, name)? {
                Some(method) => super::call(&method, args.take())?,
                None => return Ok(None),
            },
            (_, _, Some(module)) => return library::call_method(&module.into(), name, args),
            _ => return extension::call_method(&self.instance, name, args),
        };
        Ok(Some(result))
    }
}

pub(super) fn class_of(value: &Handle) -> Option<Arc<Class>> {
    match value {
        Handle::Instance(instance) => Some(Arc::clone(&instance.class)),
        _ => modules::class_of(&as_module(value)?),
    }
}

/// What has been assigned to an instance's or a module's attribute. As in Python, it hides a method.
pub(super) fn stored(owner: &Handle, name: &str) -> Option<Dynamic> {
    match owner {
        Handle::Instance(instance) => instance.attribute(name).or_else(|| extension::stored(owner, name)),
        _ => modules::attribute(&as_module(owner)?, name),
    }
}

pub(super) fn find_method(receiver: &Handle, name: &str) -> Option<Arc<dyn Callable>> {
    class_of(receiver)?.method(name).cloned()
}

/// A method that does not take `self` is static.
pub(super) fn call_on(method: &dyn Callable, receiver: &Handle, args: Args) -> Result {
    method.call(if method.takes_self() { args.after(receiver.clone()) } else { args })
}

/// The methods and attributes that a script has given a value.
pub(super) fn names(value: &Handle) -> Vec<String> {
    let class = if let Handle::Class(class) = value { Some(Arc::clone(class)) } else { class_of(value) };
    let methods = class.iter().flat_map(|class| class.lineage()).flat_map(|class| &class.methods);
    let mut names: Vec<String> = methods.map(|method| method.name().into()).collect();
    for class in class.iter().flat_map(|class| class.lineage()) {
        names.extend(class.attributes.lock().keys().map(ToString::to_string));
    }
    if let Handle::Instance(instance) = value {
        names.extend(instance.attributes.lock().keys().map(ToString::to_string).filter(|name| name != extension::BASE));
        names.extend(extension::base(value).iter().flat_map(|base| library::names(base.type_name())));
    }
    names.extend(as_module(value).iter().flat_map(mindtorch::nn::Module::attribute_names));
    names
}
