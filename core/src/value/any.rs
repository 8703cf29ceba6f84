//! The language-neutral value.

use super::{Dict, Object};
use crate::base::{DType, Device, MemoryFormat, Result, Scalar, Shape, bail, ensure};
use crate::tensor::Tensor;

/// Anything that can be passed to or returned from the library. It prints as Python's `repr` does.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Value {
    /// Python's `None`.
    #[default]
    None,
    /// A truth value.
    Bool(bool),
    /// An integer.
    Int(i64),
    /// A floating-point number.
    Float(f64),
    /// Text.
    Str(String),
    /// A list or tuple.
    List(Vec<Value>),
    /// A tensor's shape.
    Size(Shape),
    /// A tensor.
    Tensor(Tensor),
    /// A dtype.
    DType(DType),
    /// A device.
    Device(Device),
    /// A memory format.
    MemoryFormat(MemoryFormat),
    /// `start:stop:step` in an index.
    Slice(Slice),
    /// `...` in an index.
    Ellipsis,
    /// A tuple whose items also have names.
    Named(Named),
    /// A shared, ordered map.
    Dict(Dict),
    /// A shared handle to anything else, such as a module or an optimizer.
    Object(Object),
    /// A script's tuple. Code that scripts can reach takes it wherever it takes a list; a Rust program never gets one.
    #[doc(hidden)]
    Tuple(Vec<Value>),
}

/// `start:stop:step`. Negative bounds count from the end, and absent ones reach it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slice {
    /// The first position.
    pub start: Option<i64>,
    /// The position after the last.
    pub stop: Option<i64>,
    /// The distance between positions; 1 if absent.
    pub step: Option<i64>,
}

/// A result such as that of `max(dim)`, which unpacks as a tuple and also has `.values` and `.indices`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Named {
    /// What the result prints as.
    pub type_name: &'static str,
    /// The items, in order.
    pub fields: Vec<(&'static str, Value)>,
}

/// The positional and keyword arguments of a call.
#[derive(Clone, Copy, Debug, Default)]
pub struct Arguments<'a> {
    /// In order.
    pub positional: &'a [Value],
    /// In the order written.
    pub keywords: &'a [(String, Value)],
}

impl<'a> Arguments<'a> {
    /// The argument for each of `names`, whether given by position or by keyword. Refuses any other.
    pub fn bind<const N: usize>(self, names: [&str; N]) -> Result<[Option<&'a Value>; N]> {
        let given = self.positional.len();
        ensure!(given <= N, Argument, "{given} arguments were given for ({})", names.join(", "));
        let mut values = std::array::from_fn(|position| self.positional.get(position));
        for (keyword, value) in self.keywords {
            let Some(position) = names.iter().position(|name| name == keyword) else {
                bail!(Argument, "there is no argument `{keyword}` among ({})", names.join(", "));
            };
            ensure!(values[position].replace(value).is_none(), Argument, "argument `{keyword}` is given twice");
        }
        Ok(values)
    }

    /// As [`Arguments::bind`], where every argument is a required tensor.
    pub fn tensors<const N: usize>(self, names: [&str; N]) -> Result<[&'a Tensor; N]> {
        let mut tensors = smallvec::SmallVec::<[&Tensor; N]>::new();
        for (name, value) in names.into_iter().zip(self.bind(names)?) {
            match value {
                Some(Value::Tensor(tensor)) => tensors.push(tensor),
                Some(other) => bail!(Argument, "argument `{name}` must be a Tensor, not this {}", other.type_name()),
                None => bail!(Argument, "argument `{name}` is missing"),
            }
        }
        Ok(std::array::from_fn(|position| tensors[position]))
    }
}

impl Dict {
    /// The entries as the keyword arguments of a call.
    pub(crate) fn to_keywords(&self) -> Result<Vec<(String, Value)>> {
        let keyword = |(key, value): (super::Key, Value)| match key.into() {
            Value::Str(name) => Ok((name, value)),
            other => bail!(Argument, "a keyword must be a string, not this {}", other.type_name()),
        };
        self.items().into_iter().map(keyword).collect()
    }
}

impl<'a> From<&'a [Value]> for Arguments<'a> {
    fn from(positional: &'a [Value]) -> Self {
        Self { positional, keywords: &[] }
    }
}

impl<'a, const N: usize> From<&'a [Value; N]> for Arguments<'a> {
    fn from(positional: &'a [Value; N]) -> Self {
        positional[..].into()
    }
}

impl Value {
    /// The type's name in messages, and the owner of its methods in the signature table.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::None => "None",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Float(_) => "float",
            Self::Str(_) => "str",
            Self::List(_) => "list",
            Self::Tuple(_) => "tuple",
            Self::Size(_) => "Size",
            Self::Tensor(_) => "Tensor",
            Self::DType(_) => "dtype",
            Self::Device(_) => "device",
            Self::MemoryFormat(_) => "memory_format",
            Self::Slice(_) => "slice",
            Self::Ellipsis => "ellipsis",
            Self::Named(named) => named.type_name,
            Self::Dict(_) => "dict",
            Self::Object(object) => object.type_name(),
        }
    }

    /// The number, if this is a bool, an int or a float.
    pub fn as_scalar(&self) -> Option<Scalar> {
        match *self {
            Self::Bool(value) => Some(value.into()),
            Self::Int(value) => Some(value.into()),
            Self::Float(value) => Some(value.into()),
            _ => None,
        }
    }

    /// The tensor, or an error that says what this is instead.
    pub fn into_tensor(self) -> Result<Tensor> {
        match self {
            Self::Tensor(tensor) => Ok(tensor),
            other => bail!(Argument, "expected a Tensor, not {}", other.type_name()),
        }
    }

    /// The dict, or an error that says what this is instead.
    pub fn into_dict(self) -> Result<Dict> {
        match self {
            Self::Dict(dict) => Ok(dict),
            other => bail!(Argument, "expected a dict, not {}", other.type_name()),
        }
    }

    /// The items of a list of `N` tensors, such as a batch of inputs and labels.
    pub fn into_tensors<const N: usize>(self) -> Result<[Tensor; N]> {
        let (Self::List(items) | Self::Tuple(items)) = self else {
            bail!(Argument, "expected a list of tensors, not {}", self.type_name())
        };
        let tensors = items.into_iter().map(Self::into_tensor).collect::<Result<Vec<_>>>()?;
        tensors.try_into().or_else(|tensors: Vec<_>| bail!(Argument, "expected {N} tensors, not {}", tensors.len()))
    }
}

macro_rules! value_from {
    ($($type:ty => $variant:ident,)+) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )+};
}

value_from! {
    bool => Bool, i32 => Int, i64 => Int, u16 => Int, f32 => Float, f64 => Float, &str => Str, String => Str,
    Shape => Size, Tensor => Tensor, &Tensor => Tensor, DType => DType, Device => Device, MemoryFormat => MemoryFormat,
    Slice => Slice, Named => Named, Dict => Dict, Object => Object,
}

impl From<()> for Value {
    fn from((): ()) -> Self {
        Self::None
    }
}

impl From<usize> for Value {
    fn from(value: usize) -> Self {
        Scalar::from(value).into()
    }
}

impl From<Scalar> for Value {
    fn from(value: Scalar) -> Self {
        match value {
            Scalar::Bool(value) => Self::Bool(value),
            Scalar::Int(value) => Self::Int(value),
            Scalar::Float(value) => Self::Float(value),
        }
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::None, Into::into)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl<A: Into<Value>, B: Into<Value>> From<(A, B)> for Value {
    fn from((first, second): (A, B)) -> Self {
        Self::tuple([first.into(), second.into()])
    }
}
