//! Sizes that a layer keeps as a list or as a tuple, whichever a script gave, as PyTorch's do.

use crate::base::Result;
use crate::nn::Module;
use crate::signature::FromValue;
use crate::value::Value;

/// A row's argument, and whether it was a list, unless it was None.
pub(super) struct Spelled<T>(pub T, pub Option<bool>);

impl<T: FromValue> FromValue for Spelled<T> {
    fn expected() -> String {
        T::expected()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        let is_list = (!matches!(value, Value::None)).then_some(matches!(value, Value::List(_)));
        Ok(T::from_value(value)?.map(|argument| Self(argument, is_list)))
    }
}

/// Makes lists of the attributes that were given as lists. One that was None follows the first, as a stride does.
pub(super) fn with_lists(layer: impl Into<Module>, given: &[(&str, Option<bool>)]) -> Result<Module> {
    let layer = layer.into();
    for &(name, is_list) in given {
        if let (Some(true), Some(Value::Tuple(items))) = (is_list.or(given[0].1), layer.attribute(name)) {
            layer.set_attribute(name, Value::List(items))?;
        }
    }
    Ok(layer)
}

/// The layer that `$create` makes of the contents of these [`Spelled`] arguments, with their lists kept.
macro_rules! as_spelled {
    ($($name:ident),+ => $create:expr) => {{
        let given = [$((stringify!($name), $name.1)),+];
        $(let $name = $name.0;)+
        $crate::nn::layers::spelled::with_lists($create?, &given)
    }};
}

pub(super) use as_spelled;
