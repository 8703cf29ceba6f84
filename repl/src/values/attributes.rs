//! Reading and writing attributes.

use std::sync::Arc;

use mindtorch::Value;
use mindtorch::internal::{FromValue, Kind};
use mindtorch::nn::Module;

use super::storage::{kept, set_in_module};
use super::{
    Args, Array, Dynamic, Handle, Result, class, custom_function, dict, extension, from_key, from_value, handle, items,
    library, methods, modules, plain, type_name, types,
};
use crate::fault::{Fault, fail, fault, suggestion};

/// What follows a value to reach a part of it.
#[derive(Clone)]
pub(crate) enum Key<'k> {
    Attribute(&'k str),
    /// `[a]`
    Index(Dynamic),
    /// `[a, b]`
    Indices(Array),
}

/// A part of a handle.
pub(crate) fn get(owner: &Handle, key: &Key) -> Result {
    match key {
        Key::Attribute(name) => attribute(owner, name)?.ok_or_else(|| no_attribute(&owner.clone().into(), name)),
        _ => items::get(owner, key),
    }
}

/// A part of any value.
pub(crate) fn read(owner: &Dynamic, key: &Key) -> Result {
    match handle(owner) {
        Some(owner) => get(owner, key),
        None => plain::get_plain(owner, key),
    }
}

pub(crate) fn set(owner: &Handle, key: &Key, value: Dynamic) -> Result<()> {
    match key {
        Key::Attribute(name) => set_attribute(owner, name, value),
        _ => items::set(owner, key, value),
    }
}

pub(crate) fn has_attribute(owner: &Dynamic, name: &str) -> Result<bool> {
    match handle(owner) {
        Some(owner) => Ok(attribute(owner, name)?.is_some()),
        None => Ok(owner.as_map().is_some_and(|map| map.contains_key(name)) || methods::names(owner).contains(&name)),
    }
}

/// A stored value or property, or else a method bound to its receiver.
fn attribute(owner: &Handle, name: &str) -> Result<Option<Dynamic>> {
    let bound = || Some(super::suspect(Handle::Bound(Arc::new((owner.clone(), name.into())))).into());
    let own = class::stored(owner, name).or_else(|| class::find_method(owner, name).and_then(|_| bound()));
    if let Some(value) = own.map_or_else(|| property(owner, name), |own| Ok(Some(own)))? {
        return Ok(Some(value));
    }
    Ok(match (name, owner) {
        (_, Handle::Library(value)) if library::lookup(value.type_name(), name, Kind::Function).is_some() => bound(),
        (_, Handle::Library(Value::Dict(_))) if methods::dict::NAMES.contains(&name) => bound(),
        (_, Handle::Instance(_)) if extension::row(owner, name, Kind::Function).is_some() => bound(),
        (_, Handle::Native(native)) if native.methods().contains(&name) => bound(),
        ("len" | "is_empty", Handle::Shared(list)) => Some(plain::get_plain(&list.get(), &Key::Attribute(name))?),
        ("__class__", _) => Some(types::type_of(&owner.clone().into())),
        ("__name__", _) => types::label(owner).map(Dynamic::from),
        (_, Handle::Shared(_)) => methods::taken::method("list", name, Some(owner.clone().into())),
        _ => None,
    })
}

/// An attribute that is neither a method nor stored in an instance.
pub(super) fn property(owner: &Handle, name: &str) -> Result<Option<Dynamic>> {
    if let Some(value) = class::class_of(owner).and_then(|class| class.attribute(name)) {
        return Ok(Some(value));
    }
    Ok(match owner {
        Handle::Library(value) => return library_property(value, name),
        Handle::Instance(_) => return extension::property(owner, name),
        Handle::Namespace(path) => return library::member(path, name),
        // A constructor also stands for its class, as in `nn.Embedding.from_pretrained`.
        Handle::Row(rows) => {
            library::lookup(library::row_name(rows), name, Kind::Function).map(|f| Handle::Row(f).into())
        }
        Handle::Package(package) => package.members.get(name).cloned(),
        Handle::Function(function) if function.is_predefined() && function.name() == "str" => {
            methods::text::method(name, None)
        }
        Handle::Function(function) if function.is_predefined() && matches!(function.name(), "list" | "dict") => {
            methods::taken::method(function.name(), name, None)
        }
        Handle::Native(native) if native.signature(name).is_some_and(|row| row.kind == Kind::Getter) => {
            Some(native.call(owner, name, Args::default())?)
        }
        Handle::Class(class) => match class.method(name) {
            Some(method) => Some(Handle::Function(method.clone()).into()),
            None => class.attribute(name).or_else(|| custom_function::member(class, name)),
        },
        Handle::Super(view) => view.attribute(name),
        Handle::Range(span) => match name {
            "start" => Some(span.start.into()),
            "stop" | "end" => Some(span.stop.into()),
            "step" => Some(span.step.into()),
            _ => None,
        },
        Handle::Problem(fault) => problem_property(fault, name),
        _ => None,
    })
}

fn library_property(owner: &Value, name: &str) -> Result<Option<Dynamic>> {
    if let Some(getter) = library::lookup(owner.type_name(), name, Kind::Getter) {
        return library::invoke(getter, std::slice::from_ref(owner)).map(Some);
    }
    let found = match owner {
        Value::Named(named) => named.fields.iter().find(|(field, _)| *field == name).map(|(_, item)| item.clone()),
        Value::Dict(dict) => return Ok(dict::field(dict, name)),
        Value::Object(_) => parametrized(owner, name)?.or_else(|| dynamic_attribute(owner, name)),
        _ => None,
    };
    Ok(found.map(from_value))
}

/// A module's tensor that parametrizations compute, whose errors the script must see.
fn parametrized(owner: &Value, name: &str) -> Result<Option<Value>> {
    let Some(module) = Module::from_value(owner)? else { return Ok(None) };
    Ok(module.parametrized_tensor(name)?.map(Value::from))
}

/// What an object's `__getattr__` gives. Its failure means that there is no such attribute.
fn dynamic_attribute(owner: &Value, name: &str) -> Option<Value> {
    library::lookup(owner.type_name(), "__getattr__", Kind::Function)?.call(&[owner.clone(), name.into()]).ok()
}

fn problem_property(fault: &Fault, name: &str) -> Option<Dynamic> {
    let location = fault.trace().first().map(|frame| &frame.location);
    Some(match name {
        "message" => fault.to_string().into(),
        "source" => location?.source.name.clone().into(),
        "line" => (location?.line() as i64).into(),
        "position" => (location?.column() as i64).into(),
        _ => return None,
    })
}

fn set_attribute(owner: &Handle, name: &str, value: Dynamic) -> Result<()> {
    match owner {
        Handle::Instance(instance) => extension::set_attribute(owner, instance, name, value)?,
        Handle::Class(class) => class.set_attribute(name, value)?,
        Handle::Library(Value::Dict(dict)) => dict::put(dict, name.into(), value)?,
        Handle::Library(receiver) => match library::lookup(receiver.type_name(), name, Kind::Setter) {
            Some(setter) => _ = library::call(setter, Some(receiver.clone()), Args::of([value]))?,
            None => {
                match (modules::as_module(owner), library::lookup(receiver.type_name(), "__setattr__", Kind::Function))
                {
                    (Some(module), _) => set_in_module(&module, name, value)?,
                    (None, Some(setter)) => {
                        // A context only keeps the value; a tokenizer or a config reads it.
                        let value =
                            if receiver.type_name() == "FunctionCtx" { kept(value) } else { super::to_value(value) };
                        library::invoke(setter, &[receiver.clone(), name.into(), value])?;
                    }
                    (None, None) => return Err(not_settable(owner, name)?),
                }
            }
        },
        Handle::Namespace(path) => match library::lookup(path, name, Kind::Setter) {
            Some(setter) => _ = library::call(setter, None, Args::of([value]))?,
            None => return Err(not_settable(owner, name)?),
        },
        Handle::Package(package) => fail!("`{name}` of `{}` cannot be changed from outside", package.name),
        _ => return Err(not_settable(owner, name)?),
    }
    Ok(())
}

fn not_settable(owner: &Handle, name: &str) -> Result<Fault> {
    let (exists, owner) = (attribute(owner, name)?.is_some(), owner.clone().into());
    Ok(if exists { fault!("`{name}` of {} cannot be assigned", describe(&owner)) } else { no_attribute(&owner, name) })
}

/// How a message refers to a value.
pub(super) fn describe(owner: &Dynamic) -> String {
    match handle(owner) {
        Some(Handle::Namespace(path)) => format!("`{path}`"),
        Some(Handle::Package(package)) => format!("`{}`", package.name),
        Some(Handle::Class(class)) => format!("the class {}", class.name),
        Some(Handle::Type(name)) => format!("the type {name}"),
        _ if owner.is_unit() => "None".into(),
        _ => format!("this {}", type_name(owner)),
    }
}

/// What can follow a dot after this value.
pub(crate) fn attribute_names(owner: &Dynamic) -> Vec<String> {
    let mut known: Vec<String> = match handle(owner) {
        Some(Handle::Namespace(path)) => library::names(path),
        Some(Handle::Package(package)) => package.members.keys().map(ToString::to_string).collect(),
        Some(Handle::Library(value)) => library::names(value.type_name()),
        _ => Vec::new(),
    };
    known.extend(handle(owner).iter().flat_map(|owner| class::names(owner)));
    known.extend(methods::names(owner).into_iter().map(String::from));
    if let Some(map) = owner.as_map() {
        known.extend(map.keys().map(ToString::to_string));
    }
    if let Some(Handle::Library(Value::Dict(dict))) = handle(owner) {
        known.extend(dict.keys().filter_map(|key| Some(super::as_text(&from_key(key))?.to_string())));
    }
    known
}

/// The error for an attribute or method that does not exist, with the nearest that does.
pub(crate) fn no_attribute(owner: &Dynamic, name: &str) -> Fault {
    let known = attribute_names(owner);
    let advice = match name {
        "cuda" => "; there is no CUDA, so use `torch.npu`, `torch.accelerator` or `x.to(device)`".into(),
        "backends" | "compile" | "jit" => "; nothing needs it here, so leave it out".into(),
        "set_default_tensor_type" => "; use `set_default_dtype` and `set_default_device`".into(),
        _ if known.iter().any(|method| method == name) => format!(" that can be used this way; `{name}` is a method"),
        _ => suggestion(name, known),
    };
    fault!("{} has no attribute `{name}`{advice}", describe(owner))
}
