//! A script's values on their way through the library, and back.

use std::fmt;
use std::sync::Arc;

use mindtorch::internal::{Copier, Stream, Tracer};
use mindtorch::{Arguments, Dict, Object, ObjectType, Value};
use rustc_hash::FxHashMap;

use super::calls::call_special;
use super::compare::one_level;
use super::{Args, Cell, Dynamic, Form, Handle, List, Map, Result, handle, make_room, suspect};
use crate::fault::{fail, fault};
use crate::python::MAX_LENGTH;
use crate::stdlib::Binary;

/// How deeply lists may nest where the library sees them.
const MAX_DEPTH: usize = 200;

/// A script's value that the library has no form for, or that it only keeps.
pub(super) struct Foreign(pub Dynamic);

impl ObjectType for Foreign {
    fn type_name(&self) -> &'static str {
        match handle(&self.0) {
            Some(handle) if super::is_function(handle) => "function",
            None if self.0.is_array() => "list",
            _ => "script value",
        }
    }

    fn repr(&self, _: &Object, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&super::repr(&self.0).unwrap_or_else(|_| format!("<{}>", self.type_name())))
    }

    fn is_callable(&self) -> bool {
        handle(&self.0).is_some_and(super::is_callable)
    }

    fn call(&self, _: &Object, arguments: Arguments<'_>) -> mindtorch::Result<Value> {
        Ok(to_value(super::call(&self.0, from_arguments(arguments))?))
    }

    fn call_as_hook(&self, _: &Object, arguments: &[Value]) -> mindtorch::Result<Value> {
        Ok(to_value(super::call(&self.0, Args { is_for_hook: true, ..from_arguments(arguments.into()) })?))
    }

    fn call_own_method(&self, name: &str, arguments: &[Value]) -> mindtorch::Result<Option<Value>> {
        let Some(owner) = handle(&self.0) else { return Ok(None) };
        Ok(call_special(owner, name, from_arguments(arguments.into()))?.map(to_argument).transpose()?)
    }

    fn trace(&self, tracer: &mut Tracer) {
        self.0.trace(tracer);
    }

    fn base(&self) -> Option<Value> {
        super::extension::base(handle(&self.0)?)
    }

    fn stream(&self) -> Option<Stream> {
        super::class::class_of(handle(&self.0)?).filter(|class| class.library_base() == Some("IterableDataset"))?;
        self.iterate()
    }

    fn iterate(&self) -> Option<Stream> {
        let (source, mut samples) = (self.0.clone(), None::<super::Items>);
        let mut next = move || -> Result<Option<Value>> {
            let samples = match &mut samples {
                Some(samples) => samples,
                unstarted => unstarted.insert(super::iterate(source.clone())?),
            };
            samples.next().transpose()?.map(to_argument).transpose()
        };
        Some(Box::new(std::iter::from_fn(move || next().map_err(Into::into).transpose())))
    }

    fn plain(&self) -> Option<Value> {
        if let Some(Handle::Native(native)) = handle(&self.0) {
            return native.plain();
        }
        let has_plain_form = handle(&self.0).is_none_or(|handle| matches!(handle, Handle::Shared(_)));
        (has_plain_form && fits(&self.0)).then(|| convert(&self.0, Sharing::Ends))
    }

    fn deep_copy(&self, this: &Object, copier: &mut Copier) -> mindtorch::Result<Value> {
        match handle(&self.0) {
            Some(Handle::Instance(instance)) => instance.deep_copy(this, copier),
            Some(Handle::Bound(bound)) => {
                let receiver = from_value(copier.copy(&bound.0.clone().into_value())?);
                let receiver = receiver.into_handle().unwrap_or_else(|_| bound.0.clone());
                Ok(suspect(Handle::Bound(Arc::new((receiver, bound.1.clone())))).into_value())
            }
            Some(Handle::Shared(list)) => {
                let address = Arc::as_ptr(&list.0).addr();
                copier.known(address).map(Ok).unwrap_or_else(|| {
                    let copy = Cell::new(Dynamic::None);
                    let result = suspect(Handle::Shared(copy.clone())).into_value();
                    copier.remember(address, this.clone().into(), result.clone());
                    copy.set(deep_copy(&list.get(), copier)?);
                    Ok(result)
                })
            }
            Some(Handle::Native(native)) => Ok(to_value(native.deep_copy(&mut |part| deep_copy(part, copier))?)),
            Some(Handle::Iterator(_)) => Err(fault!("an iterator cannot be copied").into()),
            Some(_) => Ok(this.clone().into()),
            None => Ok(foreign(deep_copy(&self.0, copier)?)),
        }
    }
}

/// The copy of a script's value, in which maps stay maps and tuples stay tuples.
pub(super) fn deep_copy(value: &Dynamic, copier: &mut Copier) -> Result {
    value.note_read();
    match value {
        Dynamic::List(items) => one_level(|| {
            let copies = items.iter().map(|item| deep_copy(item, copier));
            Ok(List::new(copies.collect::<Result<_>>()?, items.form().derived()).into())
        }),
        Dynamic::Map(entries) => one_level(|| {
            let copies = entries.iter().map(|(key, item)| Ok((key.clone(), deep_copy(item, copier)?)));
            Ok(Map::new(copies.collect::<Result<_>>()?, Form::List).into())
        }),
        Dynamic::Handle(_) => Ok(from_value(copier.copy(&to_value(value.clone()))?)),
        _ => Ok(value.clone()),
    }
}

pub(super) fn from_arguments(arguments: Arguments<'_>) -> Args {
    let keyword = |(name, value): &(String, Value)| (name.as_str().into(), from_value(value.clone()));
    let keywords = arguments.keywords.iter().map(keyword).collect();
    Args { keywords, ..Args::of(arguments.positional.iter().cloned().map(from_value)) }
}

pub(crate) fn foreign(value: Dynamic) -> Value {
    Object::new(Foreign(value)).into()
}

pub(crate) fn from_value(value: Value) -> Dynamic {
    match value {
        Value::None => Dynamic::None,
        Value::Bool(value) => value.into(),
        Value::Int(value) => value.into(),
        Value::Float(value) => value.into(),
        Value::Str(text) => text.into(),
        Value::List(items) => items.into_iter().map(from_value).collect(),
        Value::Tuple(items) => Dynamic::tuple(items.into_iter().map(from_value).collect()),
        Value::Object(object) => match object.downcast_ref() {
            Some(Foreign(value)) => value.clone(),
            None => match object.downcast_ref() {
                Some(Binary(bytes)) => Dynamic::Opaque(rhai::Dynamic::from_blob(bytes.clone()).into()),
                None => Handle::Library(object.into()).into(),
            },
        },
        other => Handle::Library(other).into(),
    }
}

/// What becomes of a shared list, a set and their kin.
#[derive(Clone, Copy)]
enum Sharing {
    /// They come back from the library as themselves.
    Lasts,
    /// The library sees their elements.
    Ends,
}

/// How many elements a value has when each of its lists is written out, unless they pass the limits.
pub(super) fn weight(value: &Dynamic) -> Option<usize> {
    fn weigh(value: &Dynamic, depth: usize, known: &mut FxHashMap<usize, usize>) -> Option<usize> {
        let (address, elements): (_, &mut dyn Iterator<Item = &Dynamic>) = match value {
            Dynamic::List(items) => (Arc::as_ptr(&items.0).addr(), &mut items.iter()),
            Dynamic::Map(entries) => (Arc::as_ptr(&entries.0).addr(), &mut entries.values()),
            Dynamic::Handle(handle) => match &**handle {
                Handle::Shared(list) => return weigh(&list.get(), depth, known),
                _ => return Some(0),
            },
            _ => return Some(0),
        };
        if let Some(weight) = known.get(&address) {
            return Some(*weight);
        }
        let mut total = 0;
        for element in elements {
            total += 1 + weigh(element, depth.checked_sub(1)?, known)?;
            (total <= MAX_LENGTH).then_some(())?;
        }
        // One list can be an element many times over, so a large one is weighed once.
        if total > 64 && depth < MAX_DEPTH {
            known.insert(address, total);
        }
        Some(total)
    }
    weigh(value, MAX_DEPTH, &mut FxHashMap::default())
}

fn fits(value: &Dynamic) -> bool {
    weight(value).is_some()
}

/// The value must fit.
fn convert(value: &Dynamic, sharing: Sharing) -> Value {
    value.note_read();
    match (value, sharing) {
        (Dynamic::None, _) => Value::None,
        (Dynamic::Bool(value), _) => Value::Bool(*value),
        (Dynamic::Int(value), _) => Value::Int(*value),
        (Dynamic::Float(value), _) => Value::Float(*value),
        (Dynamic::Char(character), _) => character.to_string().into(),
        (Dynamic::Text(text), _) => text.as_str().into(),
        (Dynamic::List(items), _) => {
            let converted = items.iter().map(|item| convert(item, sharing)).collect();
            if items.is_tuple() { Value::Tuple(converted) } else { Value::List(converted) }
        }
        (Dynamic::Map(entries), _) => entries
            .iter()
            .map(|(key, item)| (key.as_str(), super::storage::kept(item.clone())))
            .collect::<Dict>()
            .into(),
        (Dynamic::Handle(handle), Sharing::Ends) => match &**handle {
            Handle::Shared(list) => convert(&list.get(), sharing),
            Handle::Native(native) => native.plain().unwrap_or_else(|| foreign(value.clone())),
            _ => convert(value, Sharing::Lasts),
        },
        (Dynamic::Handle(handle), Sharing::Lasts) => match &**handle {
            Handle::Library(value) => value.clone(),
            _ => foreign(value.clone()),
        },
        (Dynamic::Opaque(_), _) => foreign(value.clone()),
    }
}

/// The library's form of a value, with a copy of every list. One that is too vast for that stays the script's.
pub(crate) fn to_value(value: Dynamic) -> Value {
    match value.into_handle() {
        Ok(handle) => handle.into_value(),
        Err(plain) if fits(&plain) => convert(&plain, Sharing::Lasts),
        Err(vast) => foreign(vast),
    }
}

/// As `to_value`, but a range, an iterator or a shared list gives its items, which a function of the library wants.
#[inline]
pub(super) fn to_argument(value: Dynamic) -> Result<Value> {
    let value = match value.into_handle() {
        Ok(Handle::Library(value)) => return Ok(value),
        Ok(lazy @ (Handle::Range(_) | Handle::Iterator(_))) => super::collect(lazy.into())?.into(),
        Ok(other) => other.into(),
        Err(plain) => plain,
    };
    let Some(weight) = weight(&value) else {
        fail!("the library takes an array of at most {MAX_LENGTH} elements in all, nested at most {MAX_DEPTH} deep");
    };
    make_room(weight.saturating_mul(size_of::<Value>()))?;
    Ok(convert(&value, Sharing::Ends))
}

impl Handle {
    pub(super) fn into_value(self) -> Value {
        match self {
            Self::Library(value) => value,
            other => foreign(other.into()),
        }
    }
}
