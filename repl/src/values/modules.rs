//! Script classes that derive from `nn.Module`. Their instances are the library's own modules.

use std::sync::Arc;

use mindtorch::internal::{self, FromValue, Overloads};
use mindtorch::nn::{Layer, Module};
use mindtorch::{Arguments, Object, Value};

use super::class::{Class, call_on};
use super::foreign::{from_arguments, from_value, to_value};
use super::{Args, Dynamic, Handle, Result, handle, library, text};
use crate::fault::fault;

struct ScriptLayer(Arc<Class>);

impl Layer for ScriptLayer {
    fn class_name(&self) -> &str {
        &self.0.name
    }

    fn forward(&self, module: &Module, arguments: Arguments<'_>) -> mindtorch::Result<Value> {
        match self.0.method("forward") {
            Some(forward) => Ok(to_value(call_on(&**forward, &to_handle(module), from_arguments(arguments))?)),
            None => inherited_forward(module, arguments),
        }
    }

    fn extra_repr(&self, module: &Module) -> String {
        let Some(method) = self.0.method("extra_repr") else { return internal::inherited_extra_repr(module) };
        let result = call_on(&**method, &to_handle(module), Args::default()).and_then(|settings| text(&settings));
        result.unwrap_or_else(|fault| format!("extra_repr failed: {fault}"))
    }

    fn own_method(&self, module: &Module, name: &str) -> Option<Object> {
        let (method, receiver) = (Arc::clone(self.0.method(name)?), to_handle(module));
        Some(Object::function(move |arguments| Ok(to_value(call_on(&*method, &receiver, from_arguments(arguments))?))))
    }
}

fn to_handle(module: &Module) -> Handle {
    Handle::Library(module.into())
}

pub(super) fn as_module(value: &Handle) -> Option<Module> {
    match value {
        Handle::Library(object @ Value::Object(_)) => Module::from_value(object).ok().flatten(),
        _ => None,
    }
}

pub(super) fn new_module(class: Arc<Class>) -> Handle {
    super::suspect(to_handle(&Module::with_layer(ScriptLayer(class))))
}

/// `nn.Module()`, which only holds things.
pub(super) fn bare_module() -> Handle {
    to_handle(&Module::new("Module", |_, _| Err(fault!("this module has no `forward`; define one in a class").into())))
}

pub(super) fn class_of(module: &Module) -> Option<Arc<Class>> {
    module.layer().map(|ScriptLayer(class)| Arc::clone(class))
}

/// `super().__init__(...)` of a class whose base is a layer of the library.
pub(super) fn initialize(module: &Module, constructor: &Overloads, args: Args) -> Result<()> {
    Ok(internal::inherit(module, || {
        let (made, name) = (library::call(constructor, None, args)?, library::row_name(constructor));
        let base = handle(&made).and_then(as_module);
        Ok(base.ok_or_else(|| fault!("{name} is not a module, so it cannot be a base class"))?)
    })?)
}

/// The `forward` of the library layer that the module's class derives from.
pub(super) fn inherited_forward(module: &Module, arguments: Arguments<'_>) -> mindtorch::Result<Value> {
    internal::inherited_forward(module, arguments).unwrap_or_else(|| {
        let name = module.class_name();
        Err(fault!("{name} has no `forward`; define one, or call `super().__init__(...)` to inherit a layer's").into())
    })
}

pub(super) fn attribute(module: &Module, name: &str) -> Option<Dynamic> {
    module.kept_attribute(name).map(from_value)
}

/// Whether only a script reads the module's attributes. A layer of the library reads a map as a dict.
pub(super) fn keeps_maps(module: &Module) -> bool {
    module.layer::<ScriptLayer>().is_some_and(|layer| layer.0.library_base() == Some("Module"))
}

/// Whether there is a list or text among the arguments, and the callee is a module that hands them to a script.
pub(super) fn has_own_forward(callee: &Handle, args: &Args) -> bool {
    let is_own = |module: Module| {
        class_of(&module).is_some_and(|class| class.method("forward").is_some())
            && module.kept_attribute("forward").is_none()
    };
    args.values().any(|value| value.is_array() || value.is_string()) && as_module(callee).is_some_and(is_own)
}
