//! A script's value.

use std::ops::Deref;
use std::sync::Arc;

use super::{Array, Change, Form, List, Map, Text};
use crate::python::numbers::Number;
use crate::values::Handle;

#[derive(Clone, Default)]
pub(crate) enum Dynamic {
    #[default]
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// Rhai's character, which counts as text.
    Char(char),
    Text(Text),
    /// A list or a tuple.
    List(List),
    Map(Map),
    Handle(Arc<Handle>),
    /// A timestamp or a blob, which only Rhai's standard functions understand.
    Opaque(Arc<rhai::Dynamic>),
}

impl Dynamic {
    pub const UNIT: Self = Self::None;

    /// A [given](Form::GivenTuple) tuple.
    pub fn tuple(items: Array) -> Self {
        Self::List(List::new(items, Form::GivenTuple))
    }

    /// A tuple that [stays one](Form::Tuple).
    pub fn own_tuple(items: Array) -> Self {
        Self::List(List::new(items, Form::Tuple))
    }

    pub fn take(&mut self) -> Self {
        std::mem::take(self)
    }

    pub fn is_unit(&self) -> bool {
        matches!(self, Self::None)
    }

    pub fn is_bool(&self) -> bool {
        matches!(self, Self::Bool(_))
    }

    pub fn is_int(&self) -> bool {
        matches!(self, Self::Int(_))
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Self::Float(_))
    }

    pub fn is_char(&self) -> bool {
        matches!(self, Self::Char(_))
    }

    pub fn is_string(&self) -> bool {
        matches!(self, Self::Text(_))
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Self::List(_))
    }

    pub fn is_map(&self) -> bool {
        matches!(self, Self::Map(_))
    }

    pub fn is_timestamp(&self) -> bool {
        matches!(self, Self::Opaque(value) if value.is_timestamp())
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Self::Int(value) = self { Some(*value) } else { None }
    }

    pub fn as_float(&self) -> Option<f64> {
        if let Self::Float(value) = self { Some(*value) } else { None }
    }

    pub fn as_list(&self) -> Option<&List> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Self::Map(entries) = self { Some(entries) } else { None }
    }

    pub fn as_blob(&self) -> Option<impl Deref<Target = rhai::Blob>> {
        if let Self::Opaque(value) = self { value.as_blob_ref().ok() } else { None }
    }

    /// The elements of a list, or else the value alone.
    pub fn into_one_or_many(self) -> Array {
        if let Self::List(items) = self { items.to_vec() } else { vec![self] }
    }

    #[inline]
    pub fn into_handle(self) -> Result<Handle, Self> {
        if let Self::Handle(handle) = self { Ok(Arc::unwrap_or_clone(handle)) } else { Err(self) }
    }

    /// `handle` as a value, in this one's allocation if nothing else holds that, as with `x * w` in `x * w + b`.
    #[inline]
    pub fn reused_for(mut self, handle: Handle) -> Self {
        if let Self::Handle(spent) = &mut self
            && Arc::strong_count(spent) == 1
            && let Some(room) = Arc::get_mut(spent)
        {
            *room = handle;
            return self;
        }
        handle.into()
    }

    /// A script reads the value.
    #[inline]
    pub fn note_read(&self) {
        match self {
            Self::List(items) => items.note_read(),
            Self::Map(entries) => {
                entries.note_read();
                entries.note_read_as_twin();
            }
            _ => {}
        }
    }

    /// Prepares a list or map for a script's change to its elements, up to the position `reach`.
    #[inline]
    pub fn part_from_others(&mut self, reach: usize, change: Change) -> crate::values::Result<()> {
        match self {
            Self::List(items) => items.part_from_others(reach, change),
            Self::Map(entries) => entries.part_from_others(reach, change),
            _ => Ok(()),
        }
    }
}

macro_rules! dynamic_from {
    ($($type:ty => |$value:pat_param| $make:expr,)+) => {$(
        impl From<$type> for Dynamic {
            #[inline]
            fn from($value: $type) -> Self {
                $make
            }
        }
    )+};
}

dynamic_from! {
    () => |()| Self::None,
    bool => |value| Self::Bool(value),
    i64 => |value| Self::Int(value),
    f64 => |value| Self::Float(value),
    char => |value| Self::Char(value),
    &str => |text| Self::Text(text.into()),
    String => |text| Self::Text(text.into()),
    Text => |text| Self::Text(text),
    Array => |items| Self::List(List::new(items, Form::List)),
    List => |items| Self::List(items),
    Map => |entries| Self::Map(entries),
    Handle => |handle| Self::Handle(Arc::new(handle)),
    Number => |number| match number {
        Number::Int(value) => Self::Int(value),
        Number::Float(value) => Self::Float(value),
    },
}

impl<T: Into<Self>> FromIterator<T> for Dynamic {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        items.into_iter().map(Into::into).collect::<Array>().into()
    }
}
