//! The names of types, and `isinstance`.

use mindtorch::Value;

use super::class::class_of;
use super::{Dynamic, Handle, Result, handle, library, repr};
use crate::console::leave_warning;
use crate::fault::fail;

/// Python's name for the value's type.
pub(crate) fn type_name(value: &Dynamic) -> String {
    let Some(handle) = handle(value) else {
        return match plain_type_name(value) {
            "()" => "None",
            "i64" => "int",
            "f64" => "float",
            "string" | "char" => "str",
            "array" => "list",
            other => other,
        }
        .into();
    };
    if let Some(class) = class_of(handle) {
        return class.name.to_string();
    }
    match handle {
        Handle::Library(Value::Object(object)) => object.class_name(),
        Handle::Library(value) => value.type_name(),
        Handle::Namespace(_) | Handle::Package(_) => "namespace",
        Handle::Row(_) | Handle::Function(_) => "function",
        Handle::Bound(_) => "method",
        Handle::Class(_) | Handle::Type(_) => "type",
        Handle::Super(_) => "super",
        Handle::Range(_) => "range",
        Handle::Iterator(_) => "iterator",
        Handle::Problem(_) => "error",
        Handle::Shared(_) => "list",
        Handle::Native(native) => native.type_name(),
        Handle::Instance(_) => "object",
    }
    .into()
}

fn plain_type_name(value: &Dynamic) -> &'static str {
    match value {
        Dynamic::None | Dynamic::Handle(_) => "()",
        Dynamic::Bool(_) => "bool",
        Dynamic::Int(_) => "i64",
        Dynamic::Float(_) => "f64",
        Dynamic::Char(_) => "char",
        Dynamic::Text(_) => "string",
        Dynamic::List(_) => "array",
        Dynamic::Map(_) => "map",
        Dynamic::Opaque(_) if value.is_timestamp() => "timestamp",
        Dynamic::Opaque(value) => value.type_name(),
    }
}

/// What Rhai's `type_of` gives.
pub(crate) fn rhai_type_name(value: &Dynamic) -> String {
    match handle(value) {
        Some(Handle::Function(_)) => "Fn".into(),
        Some(_) => type_name(value),
        None => plain_type_name(value).into(),
    }
}

/// What `type` gives.
pub(crate) fn type_of(value: &Dynamic) -> Dynamic {
    let class = handle(value).and_then(class_of);
    class.map_or_else(|| Handle::Type(type_name(value).into()), Handle::Class).into()
}

/// The `__name__` of a type or function. A constructor such as `int` or `nn.Linear` stands for the type of its name.
pub(super) fn label(value: &Handle) -> Option<String> {
    Some(match value {
        Handle::Type(name) => name.to_string(),
        Handle::Class(class) => class.name.to_string(),
        Handle::Row(rows) => library::row_name(rows).into(),
        Handle::Function(function) => function.name().into(),
        _ => return None,
    })
}

/// `isinstance`. An array is both a `list` and a `tuple`, with a warning if Python would have said no.
pub(crate) fn is_instance_of_any(value: &Dynamic, types: &[Dynamic]) -> Result<bool> {
    let is_named = |name| types.iter().any(|wanted| handle(wanted).and_then(label).is_some_and(|label| label == name));
    // `type` calls every array a list, so what it gives says nothing of which is meant.
    let is_computed =
        || types.iter().any(|wanted| matches!(handle(wanted), Some(Handle::Type(name)) if &**name == "list"));
    if let Some(items) = value.as_list() {
        let (own, other) = if items.is_tuple() { ("tuple", "list") } else { ("list", "tuple") };
        if is_named(other) && !is_named(own) && !is_computed() {
            leave_warning(
                "an array is both a `list` and a `tuple` here, so this is True where Python's is False; write \
                 `(list, tuple)` if either is meant",
            );
        }
    }
    types.iter().map(|wanted| is_instance(value, wanted)).find(|is| !matches!(is, Ok(false))).unwrap_or(Ok(false))
}

fn is_instance(value: &Dynamic, wanted: &Dynamic) -> Result<bool> {
    let class = handle(value).and_then(class_of);
    let name = match handle(wanted) {
        Some(Handle::Class(wanted)) => {
            return Ok(class.is_some_and(|class| class.lineage().any(|class| std::ptr::eq(class, &**wanted))));
        }
        Some(kind @ Handle::Library(Value::Object(object))) if object.type_name() == "tensortype" => {
            let answer = super::calls::call_special(kind, "__instancecheck__", super::Args::of([value.clone()]))?;
            return Ok(matches!(answer, Some(Dynamic::Bool(true))));
        }
        Some(Handle::Function(function)) if !function.is_predefined() => None,
        other => other.and_then(label),
    };
    let Some(name) = name else { fail!("isinstance() needs a type or class, not {}", repr(wanted)?) };
    if let Some(class) = class {
        return Ok([class.library_base(), class.library_type()].contains(&Some(name.as_str())));
    }
    Ok(match (name.as_str(), handle(value)) {
        ("int", None) => value.is_int() || value.is_bool(),
        ("Parameter", Some(Handle::Library(Value::Tensor(tensor)))) => tensor.is_parameter(),
        ("Buffer", Some(Handle::Library(Value::Tensor(tensor)))) => tensor.is_buffer(),
        ("dict", _) => super::is_mapping(value),
        ("tuple", None) => value.is_array(),
        ("tuple", Some(Handle::Library(Value::Size(_) | Value::Named(_)))) => true,
        (name, Some(Handle::Library(value))) if value.type_name() == name => true,
        (name, _) => type_name(value) == name,
    })
}
