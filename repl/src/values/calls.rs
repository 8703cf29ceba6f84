//! Calling values and their methods.

use mindtorch::Value;
use mindtorch::internal::Kind;

use super::attributes::{describe, property};
use super::{
    Args, Dynamic, Handle, Result, class, extension, handle, library, methods, modules, no_attribute, type_name,
};
use crate::fault::{Fault, fault};

pub(crate) fn call(callee: &Dynamic, args: Args) -> Result {
    match handle(callee) {
        Some(callee) => call_handle(callee, args),
        None => Err(not_callable(callee)),
    }
}

fn not_callable(callee: &Dynamic) -> Fault {
    fault!("{} cannot be called", describe(callee))
}

pub(crate) fn call_handle(callee: &Handle, mut args: Args) -> Result {
    match callee {
        Handle::Function(function) => function.call(args),
        Handle::Row(rows) => library::call(rows, None, args),
        Handle::Class(class) => class.instantiate(args),
        Handle::Type(name) if &**name == "Module" => args.none("Module").map(|()| modules::bare_module().into()),
        Handle::Type(name) if &**name == "Tensor" => match library::lookup(name, "__new__", Kind::Function) {
            Some(rows) => library::call(rows, None, args),
            None => Err(not_callable(&callee.clone().into())),
        },
        Handle::Bound(bound) => {
            let (receiver, name) = &**bound;
            // What has been assigned to the name since does not count, so that a method can be wrapped.
            let result = match call_declared(receiver, name, &mut args)? {
                None => call_method(receiver, name, &mut args)?,
                result => result,
            };
            result.ok_or_else(|| no_attribute(&receiver.clone().into(), name))
        }
        Handle::Library(Value::Object(object))
            if object.is_callable() && class::find_method(callee, "__call__").is_none() =>
        {
            match modules::has_own_forward(callee, &args) {
                true => library::call_script(args, |arguments| object.call(arguments)),
                false => library::call_object(args, |arguments| object.call(arguments)),
            }
        }
        _ => call_special(callee, "__call__", args)?.ok_or_else(|| not_callable(&callee.clone().into())),
    }
}

/// Whether it is a function of any kind, as opposed to an object that can be called.
pub(crate) fn is_function(value: &Handle) -> bool {
    matches!(value, Handle::Function(_) | Handle::Row(_) | Handle::Bound(_) | Handle::Class(_) | Handle::Type(_))
}

pub(crate) fn is_callable(value: &Handle) -> bool {
    is_function(value)
        || matches!(value, Handle::Library(Value::Object(object)) if object.is_callable())
        || has_special(value, "__call__")
}

/// Calls a method. If there is none of this name, gives `None` and leaves the arguments.
pub(crate) fn call_method(receiver: &Handle, name: &str, args: &mut Args) -> Result<Option<Dynamic>> {
    if let Some(stored) = class::stored(receiver, name) {
        return call_attribute(name, &stored, args.take()).map(Some);
    }
    if let Some(result) = call_declared(receiver, name, args)? {
        return Ok(Some(result));
    }
    if let Handle::Library(Value::Dict(dict)) = receiver
        && let Some(result) = methods::dict::call(dict, name, args)?
    {
        return Ok(Some(result));
    }
    match property(receiver, name)? {
        Some(property) => call_attribute(name, &property, args.take()).map(Some),
        None => methods::call_generic(receiver, name, args),
    }
}

fn call_attribute(name: &str, attribute: &Dynamic, args: Args) -> Result {
    match handle(attribute).filter(|attribute| is_callable(attribute)) {
        Some(callee) => call_handle(callee, args),
        None => Err(fault!("`{name}` is a value ({}), not a method; leave out the parentheses", type_name(attribute))),
    }
}

/// Calls a method that the receiver's class or the signature table declares.
fn call_declared(receiver: &Handle, name: &str, args: &mut Args) -> Result<Option<Dynamic>> {
    match receiver {
        Handle::Namespace(path) => {
            let function = library::lookup(path, name, Kind::Function);
            return function.map(|rows| library::call(rows, None, args.take())).transpose();
        }
        Handle::Native(native) => {
            return native.methods().contains(&name).then(|| native.call(receiver, name, args.take())).transpose();
        }
        Handle::Super(view) => return view.call(name, args),
        Handle::Package(package) => return package.members.get(name).map(|f| call(f, args.take())).transpose(),
        _ => {}
    }
    match (class::find_method(receiver, name), receiver) {
        (Some(method), _) => class::call_on(&*method, receiver, args.take()).map(Some),
        (None, Handle::Library(value)) => library::call_method(value, name, args),
        (None, _) => extension::call_method(receiver, name, args),
    }
}

/// Calls a method such as `__len__`, if there is one.
pub(super) fn call_special(receiver: &Handle, name: &str, mut args: Args) -> Result<Option<Dynamic>> {
    call_declared(receiver, name, &mut args)
}

pub(super) fn has_special(receiver: &Handle, name: &str) -> bool {
    match receiver {
        Handle::Library(value) if library::lookup(value.type_name(), name, Kind::Function).is_some() => true,
        Handle::Package(package) => package.members.contains_key(name),
        Handle::Native(native) => native.methods().contains(&name),
        _ => class::find_method(receiver, name).is_some(),
    }
}

/// Starts a `with` block.
pub(crate) fn enter(context: &Dynamic) -> Result {
    let manager = handle(context).filter(|manager| has_special(manager, "__exit__"));
    let entered = manager.map(|manager| call_special(manager, "__enter__", Args::default())).transpose()?;
    entered.flatten().ok_or_else(|| match handle(context) {
        Some(function) if is_function(function) => {
            fault!("`with` was given a function; call it: `with f() {{ ... }}`")
        }
        _ => fault!("this {} cannot be used in `with`; it needs `__enter__` and `__exit__`", type_name(context)),
    })
}

/// Ends a `with` block. A script's `__exit__` may take Python's three arguments, whose second is the error.
pub(crate) fn exit(context: &Dynamic, problem: Option<Fault>) -> Result<()> {
    let Some(manager) = handle(context) else { return Ok(()) };
    let args = match class::find_method(manager, "__exit__") {
        // A row is not given the error, so the library's objects have a second one for it.
        None if problem.is_some() && has_special(manager, "__abort__") => {
            return call_special(manager, "__abort__", Args::default()).map(drop);
        }
        Some(method) if method.accepts(4) => {
            let problem = problem.map_or(Dynamic::UNIT, |fault| Handle::Problem(fault).into());
            let kind = if problem.is_unit() { Dynamic::UNIT } else { super::type_of(&problem) };
            Args::of([kind, problem, Dynamic::UNIT])
        }
        _ => Args::default(),
    };
    call_special(manager, "__exit__", args).map(drop)
}
