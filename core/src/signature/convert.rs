//! Conversions between values and the Rust types that rows declare.

use std::sync::Arc;

use crate::base::{DType, Device, Ints, MemoryFormat, Result, Scalar, ensure, error};
use crate::tensor::Tensor;
use crate::value::{Dict, Object, ObjectType, Value};

/// A type that a row's parameter can have.
pub trait FromValue: Sized {
    /// Whether the parameter takes all remaining positional arguments.
    const VARIADIC: bool = false;

    /// Whether a lone list, given to a variadic parameter, stands for its items.
    const SPREADS_A_LIST: bool = true;

    /// Completes "the argument must be ...".
    fn expected() -> String;

    /// `None` if the value is of another type; an error if it is of this type but invalid.
    fn from_value(value: &Value) -> Result<Option<Self>>;
}

/// A variadic parameter: `f(2, 3)` and `f([2, 3])` both give `T` the list `[2, 3]`.
pub struct Many<T>(pub T);

impl<T: FromValue> FromValue for Many<T> {
    const VARIADIC: bool = true;

    fn expected() -> String {
        T::expected()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(T::from_value(value)?.map(Self))
    }
}

/// The remaining positional arguments exactly as they were given, to be passed on.
pub struct Rest(pub Vec<Value>);

impl FromValue for Rest {
    const VARIADIC: bool = true;
    const SPREADS_A_LIST: bool = false;

    fn expected() -> String {
        "any values".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(Vec::from_value(value)?.map(Self))
    }
}

macro_rules! from_value {
    ($($type:ty, $expected:literal, |$value:ident| $convert:expr;)+) => {$(
        impl FromValue for $type {
            fn expected() -> String {
                $expected.into()
            }

            #[inline]
            fn from_value($value: &Value) -> Result<Option<Self>> {
                Ok($convert)
            }
        }
    )+};
}

from_value! {
    Value, "any value", |value| Some(value.clone());
    bool, "a bool", |value| if let Value::Bool(value) = value { Some(*value) } else { None };
    String, "a string", |value| if let Value::Str(text) = value { Some(text.clone()) } else { None };
    Tensor, "a Tensor", |value| if let Value::Tensor(tensor) = value { Some(tensor.clone()) } else { None };
    Dict, "a dict", |value| if let Value::Dict(dict) = value { Some(dict.clone()) } else { None };
    DType, "a dtype", |value| if let Value::DType(dtype) = value { Some(*dtype) } else { None };
    MemoryFormat, "a memory format", |value| if let Value::MemoryFormat(format) = value { Some(*format) } else { None };
    f64, "a number", |value| Scalar::from_value(value)?.map(Scalar::to_f64);
    Scalar, "a number", |value| match value {
        Value::Tensor(tensor) if tensor.numel() == 1 => {
            let would_cut_graph = tensor.requires_grad() && crate::tensor::is_grad_enabled();
            ensure!(!would_cut_graph, Autograd, "no gradient can reach a tensor used as a number; pass its item()");
            Some(tensor.to_scalar()?)
        }
        _ => value.as_scalar(),
    };
    i64, "an int", |value| match value {
        Value::Int(value) => Some(*value),
        Value::Tensor(tensor) if tensor.numel() == 1 && !tensor.dtype().is_floating_point() => Some(tensor.item()?),
        _ => None,
    };
    usize, "an int", |value| {
        let count = |int: i64| usize::try_from(int).map_err(|_| error!(Argument, "{int} is not a valid size or count{}", crate::base::size_limit_note(int)));
        i64::from_value(value)?.map(count).transpose()?
    };
    Ints, "an int or a list of ints", |value| match value {
        Value::Size(shape) => Some(shape.into()),
        Value::List(items) | Value::Tuple(items) => items.iter().map(i64::from_value).collect::<Result<_>>()?,
        _ => i64::from_value(value)?.map(Self::from),
    };
    (f64, f64), "a pair of numbers", |value| {
        Vec::<f64>::from_value(value)?.and_then(|items| <[f64; 2]>::try_from(items).ok()).map(Into::into)
    };
    Device, "a device", |value| match value {
        Value::Device(device) => Some(*device),
        Value::Str(text) => Some(text.parse()?),
        Value::Int(card) => Some(format!("npu:{card}").parse()?),
        _ => None,
    };
}

/// A parameter that takes a list, or one item alone.
pub struct OneOrMany<T>(pub Vec<T>);

impl<T: FromValue> FromValue for OneOrMany<T> {
    fn expected() -> String {
        format!("{}, or a list of those", T::expected())
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(Vec::from_value(value)?.or(T::from_value(value)?.map(|item| vec![item])).map(Self))
    }
}

/// A parameter that takes anything callable.
#[derive(Clone)]
pub struct Callable(pub Object);

impl FromValue for Callable {
    fn expected() -> String {
        "a function".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(match value {
            Value::Object(object) if object.is_callable() => Some(Self(object.clone())),
            _ => None,
        })
    }
}

/// Reads a stored setting, such as a layer's attribute, that a script may have changed or removed.
pub(crate) fn setting<T: FromValue>(name: &str, value: Option<Value>) -> Result<T> {
    let value = value.ok_or_else(|| error!(Argument, "`{name}` is missing"))?;
    let wrong_type = || error!(Argument, "`{name}` must be {}, not this {}", T::expected(), value.type_name());
    T::from_value(&value)?.ok_or_else(wrong_type)
}

impl<T: FromValue> FromValue for Option<T> {
    fn expected() -> String {
        format!("{} or None", T::expected())
    }

    #[inline]
    fn from_value(value: &Value) -> Result<Option<Self>> {
        if matches!(value, Value::None) { Ok(Some(None)) } else { Ok(T::from_value(value)?.map(Some)) }
    }
}

impl<T: FromValue> FromValue for Vec<T> {
    fn expected() -> String {
        format!("a list, each item {}", T::expected())
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        match value {
            Value::List(items) | Value::Tuple(items) => items.iter().map(T::from_value).collect(),
            Value::Size(shape) => shape.iter().map(|&size| T::from_value(&size.into())).collect(),
            Value::Named(named) => named.fields.iter().map(|(_, item)| T::from_value(item)).collect(),
            _ => Ok(None),
        }
    }
}

impl<T: ObjectType> FromValue for Arc<T> {
    fn expected() -> String {
        format!("a {}", std::any::type_name::<T>().rsplit("::").next().unwrap_or_default())
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(if let Value::Object(object) = value { object.downcast() } else { None })
    }
}

/// What a row may write as a default. It has one `Option` and one array, so that `None` and `[]` need no type.
pub trait Literal {
    /// The default as a script would pass it.
    fn into_value(self) -> Value;
}

macro_rules! literals {
    ($($type:ty),+) => {$(
        impl Literal for $type {
            fn into_value(self) -> Value {
                self.into()
            }
        }
    )+};
}

literals!(Option<()>, bool, i32, f64, &str, (f64, f64), DType, MemoryFormat);

impl<const N: usize> Literal for [i32; N] {
    fn into_value(self) -> Value {
        self.to_vec().into()
    }
}

/// What a row's body may give.
pub trait Returned {
    /// The value for the script.
    fn into_result(self) -> Result<Value>;
}

impl<T: Into<Value>> Returned for T {
    #[inline]
    fn into_result(self) -> Result<Value> {
        Ok(self.into())
    }
}

impl<T: Into<Value>> Returned for Result<T> {
    #[inline]
    fn into_result(self) -> Result<Value> {
        self.map(Into::into)
    }
}
