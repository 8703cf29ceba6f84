//! Methods of plain values and dicts. Where Python and Rhai share a name, Python's meaning wins.

mod array;
mod blob;
mod callbacks;
pub(super) mod dict;
mod held;
mod standard;
pub(super) mod taken;
pub(super) mod text;

use mindtorch::Value;
use mindtorch::internal::Signature;

pub(crate) use dict::NAMES as DICT_METHODS;
pub(crate) use held::{Held, Purpose};
pub(crate) use standard::{call_standard, parse_json, to_json};
pub(crate) use taken::dict_signature;

use super::compare::contains;
use super::convert::sequence_items;
use super::{Args, Callable, Dynamic, Handle, Map, Result, as_text, handle, is_callable, length, repr, rhai_type_name};
use super::{Form, Part, RowWith, class, library};
use held::Unchangeable;

/// The signature of every method of text, blobs, lists and dicts.
pub(crate) fn method_signatures() -> impl Iterator<Item = &'static Signature> {
    let of_lists = RowWith::signatures(array::ROWS).chain(RowWith::signatures(callbacks::ROWS));
    RowWith::signatures(text::ROWS)
        .chain(RowWith::signatures(blob::ROWS))
        .chain(of_lists)
        .chain(RowWith::signatures(dict::ROWS))
}

/// The methods that this module gives a value, for suggestions.
pub(super) fn names(value: &Dynamic) -> Vec<&'static str> {
    match (value, handle(value)) {
        (Dynamic::Map(_), _) | (_, Some(Handle::Library(Value::Dict(_)))) => dict::NAMES.to_vec(),
        (Dynamic::List(_), _) | (_, Some(Handle::Shared(_))) => [array::NAMES, callbacks::NAMES].concat(),
        (Dynamic::Text(_), _) => [text::NAMES, &["contains", "len"]].concat(),
        (_, Some(Handle::Native(native))) => native.methods().to_vec(),
        _ => Vec::new(),
    }
}

/// Whether a script's function that uses `this` wins over the receiver's method of its name. That holds for every
/// method but those of the first release, since a script may have had the name before the method did.
#[inline]
pub(crate) fn is_replaceable_method(receiver: &Dynamic, name: &str) -> bool {
    const OF_LISTS: &[&str] = &[
        "append",
        "push",
        "pop",
        "len",
        "extend",
        "insert",
        "remove",
        "clear",
        "reverse",
        "sort",
        "copy",
        "index",
        "index_of",
        "count",
        "contains",
        "map",
        "filter",
        "reduce",
        "reduce_rev",
        "for_each",
        "some",
        "all",
        "find",
        "find_map",
        "retain",
        "drain",
        "sort_by",
        "zip",
    ];
    const OF_DICTS: &[&str] = &["get", "keys", "values", "items", "pop", "setdefault", "update", "clear", "copy"];
    match (receiver, handle(receiver)) {
        (Dynamic::Map(_), _) | (_, Some(Handle::Library(Value::Dict(_)))) => {
            !OF_DICTS.contains(&name) && dict::NAMES.contains(&name)
        }
        // Rhai has it for maps only.
        (_, None | Some(Handle::Problem(_))) if name == "to_json" => true,
        (Dynamic::List(_), _) => {
            !OF_LISTS.contains(&name) && (array::NAMES.contains(&name) || callbacks::NAMES.contains(&name))
        }
        (Dynamic::Text(_) | Dynamic::Char(_), _) | (_, Some(Handle::Problem(_))) => text::is_replaceable(name),
        (Dynamic::Opaque(_), _) => blob::NAMES.contains(&name),
        (_, Some(owner @ Handle::Library(value))) => {
            library::is_added_method(value.type_name(), name)
                && class::stored(owner, name).is_none()
                && class::find_method(owner, name).is_none()
        }
        _ => false,
    }
}

/// The callable that a map holds under this name, which Rhai calls as a method.
pub(crate) fn stored_function(owner: &Dynamic, name: &str) -> Option<Handle> {
    handle(owner.as_map()?.get(name)?).filter(|stored| is_callable(stored)).cloned()
}

/// A list or map that has no other holder, even in Python's eyes. Anything else is given back.
pub(crate) fn own_copy(value: &Dynamic) -> Dynamic {
    match value {
        Dynamic::List(items) => super::List::new(items.to_vec(), items.form()).into(),
        Dynamic::Map(entries) => Map::new((**entries).clone(), Form::List).into(),
        other => other.clone(),
    }
}

/// Calls a method of a plain value. If there is none of this name, gives `None` and leaves the arguments.
pub(crate) fn call_plain_method(receiver: &mut dyn Held, name: &str, args: &mut Args) -> Result<Option<Dynamic>> {
    let own = match receiver.value()? {
        Dynamic::List(_) => match callbacks::call(receiver, name, args)? {
            None => array::call(receiver, name, args)?,
            found => found,
        },
        Dynamic::Map(_) => dict::call_on_map(receiver, name, args)?,
        other @ Dynamic::Opaque(_) => RowWith::find(blob::ROWS, name)
            .zip(other.as_blob())
            .map(|(row, bytes)| row.call(&bytes, args))
            .transpose()?,
        other => as_text(other).map(|text| text::call(&text, name, args)).transpose()?.flatten(),
    };
    match own.map_or_else(|| call_universal(receiver.value()?, name, args), |found| Ok(Some(found)))? {
        None => standard::call_on(receiver, name, args),
        found => Ok(found),
    }
}

/// What serves as well as `mapping.name()` for a reader that only looks for a key, counts, or takes the first item.
pub(crate) fn glance(mapping: &Dynamic, name: &str, only_first: bool) -> Result<Option<Dynamic>> {
    let is_mapping = matches!(handle(mapping), Some(Handle::Library(Value::Dict(_)))) || mapping.is_map();
    if !is_mapping || stored_function(mapping, name).is_some() {
        return Ok(None);
    }
    if !only_first {
        return Ok(Some(mapping.clone()));
    }
    let Some(key) = super::iterate(mapping.clone())?.next().transpose()? else { return Ok(Some(Vec::new().into())) };
    let value = super::read(mapping, &super::Key::Index(key.clone()))?;
    let part = match name {
        "keys" => Part::Keys,
        "values" => Part::Values,
        _ => Part::Items,
    };
    Ok(Some(vec![dict::part_of(part, (key, value))].into()))
}

/// Whether `name(receiver, ...)` is another way to write `receiver.name(...)`, as in Rhai.
pub(crate) fn has_function_form(receiver: &Dynamic, name: &str) -> bool {
    let is_among = |names: &[&str]| names.contains(&name);
    is_among(&["call", "curry", "to_string", "to_debug"])
        || match receiver {
            Dynamic::List(_) | Dynamic::Map(_) => is_among(&names(receiver)),
            Dynamic::Handle(_) => is_among(array::NAMES) || is_among(dict::NAMES),
            _ => false,
        }
}

/// Whether `name(...)` can mean a function of Rhai's, or a method of its first argument.
pub(crate) fn is_function_name(name: &str) -> bool {
    let is_method = [array::NAMES, callbacks::NAMES, dict::NAMES, &["call", "curry", "to_string", "to_debug"]]
        .concat()
        .contains(&name);
    is_method || (name != "log" && standard::is_standard(name))
}

/// `name(receiver, ...)` for a function of Rhai's that may change its first argument.
pub(crate) fn call_as_function(receiver: &mut dyn Held, name: &str, args: &mut Args) -> Result<Option<Dynamic>> {
    // Python's `replace` changes nothing, and this one has no result.
    if handle(receiver.value()?).is_some() || name == "replace" {
        Ok(None)
    } else {
        standard::call_on(receiver, name, args)
    }
}

/// Rhai's methods that every value has.
fn call_universal(receiver: &Dynamic, name: &str, args: &mut Args) -> Result<Option<Dynamic>> {
    let has_no_arguments = args.values().next().is_none();
    Ok(Some(match name {
        "len" if has_no_arguments => super::count(receiver)?.into(),
        "is_empty" if has_no_arguments => (length(receiver)? == 0).into(),
        "to_string" if has_no_arguments => super::text(receiver)?.into(),
        "to_debug" if has_no_arguments => repr(receiver)?.into(),
        "type_of" if has_no_arguments => rhai_type_name(receiver).into(),
        "contains" => contains(receiver, &args.take().only(name)?)?.into(),
        _ => return Ok(None),
    }))
}

/// Methods that a handle has without declaring them.
pub(super) fn call_generic(receiver: &Handle, name: &str, args: &mut Args) -> Result<Option<Dynamic>> {
    let whole = Dynamic::from(receiver.clone());
    match (name, receiver) {
        ("call", _) if is_callable(receiver) => return super::call_handle(receiver, args.take()).map(Some),
        ("curry", _) if is_callable(receiver) => {
            return Ok(Some(super::function(Curried { callee: receiver.clone(), given: args.take() })));
        }
        (_, Handle::Problem(fault)) if name != "type_of" => {
            return call_plain_method(&mut Unchangeable { value: fault.to_string().into(), whole: &whole }, name, args);
        }
        _ => {}
    }
    if let Some(result) = call_universal(&whole, name, args)? {
        return Ok(Some(result));
    }
    let is_sequence = matches!(receiver, Handle::Range(_) | Handle::Iterator(_)) || sequence_items(receiver).is_some();
    if !is_sequence || !(array::NAMES.contains(&name) || callbacks::NAMES.contains(&name)) {
        return Ok(None);
    }
    call_plain_method(&mut Unchangeable { value: super::collect(whole.clone())?.into(), whole: &whole }, name, args)
}

/// A function with its first arguments given.
struct Curried {
    callee: Handle,
    given: Args,
}

impl Callable for Curried {
    fn name(&self) -> &str {
        if let Handle::Function(function) = &self.callee { function.name() } else { "<curried>" }
    }

    fn call(&self, mut args: Args) -> Result {
        args.positional.insert_many(0, self.given.positional.iter().cloned());
        self.given.keywords.iter().try_for_each(|(name, value)| args.add_keyword(name.clone(), value.clone()))?;
        super::call_handle(&self.callee, args)
    }

    fn trace(&self, tracer: &mut mindtorch::internal::Tracer) {
        self.callee.trace(tracer);
        self.given.values().for_each(|value| value.trace(tracer));
    }

    fn accepts(&self, count: usize) -> bool {
        matches!(&self.callee, Handle::Function(function) if function.accepts(count + self.given.positional.len()))
    }
}
