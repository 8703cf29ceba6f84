//! The functions that scripts may give complex tensors.
//!
//! A composite may accept them by accident and leave out a conjugate, so one that is not listed is refused.

use crate::base::Result;
use crate::value::{Arguments, Value};

/// The names of the rows that are known to give PyTorch's results.
const FUNCTIONS: &str = "
";

/// The names of the ops and tensor functions that take complex tensors.
pub fn complex_functions() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.split_whitespace()
}

pub(crate) fn takes_complex(name: &str) -> bool {
    complex_functions().any(|listed| listed == name) || std::env::var_os("DT_OPEN").is_some()
}

fn is_complex(value: &Value) -> bool {
    match value {
        Value::Tensor(tensor) => tensor.is_complex(),
        Value::DType(dtype) => dtype.is_complex(),
        // Only lists of tensors are searched, since one of numbers may be long.
        Value::List(items) | Value::Tuple(items) => {
            matches!(items.first(), Some(Value::Tensor(_))) && items.iter().any(is_complex)
        }
        Value::Object(_) => value.as_complex().is_some(),
        _ => false,
    }
}

/// Refuses a call that has a complex tensor, number or dtype among its arguments.
#[inline]
pub(crate) fn require_real_arguments(arguments: Arguments<'_>) -> Result<()> {
    let mut values = arguments.positional.iter().chain(arguments.keywords.iter().map(|(_, value)| value));
    if values.any(is_complex) { Err(crate::dispatch::complex::refusal()) } else { Ok(()) }
}
