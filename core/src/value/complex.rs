//! A complex number that is not a tensor.

use std::fmt::{self, Formatter};

use super::{Copier, Object, ObjectType, Value};
use crate::base::Result;

/// Python's `complex`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Complex {
    /// The real part.
    pub real: f64,
    /// The imaginary part.
    pub imag: f64,
}

impl fmt::Display for Complex {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [real, imag] = [self.real, self.imag].map(|part| Value::Float(part).to_string());
        let [real, imag] = [&real, &imag].map(|part| part.strip_suffix(".0").unwrap_or(part));
        match (real, imag.starts_with('-')) {
            ("0", _) => write!(f, "{imag}j"),
            (_, true) => write!(f, "({real}{imag}j)"),
            (_, false) => write!(f, "({real}+{imag}j)"),
        }
    }
}

impl ObjectType for Complex {
    fn type_name(&self) -> &'static str {
        "complex"
    }

    fn repr(&self, _: &Object, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }

    fn deep_copy(&self, this: &Object, _: &mut Copier) -> Result<Value> {
        Ok(this.clone().into())
    }
}

impl From<Complex> for Value {
    fn from(number: Complex) -> Self {
        Object::new(number).into()
    }
}

impl Value {
    /// The number, if this is a complex one.
    pub(crate) fn as_complex(&self) -> Option<Complex> {
        if let Self::Object(object) = self { object.downcast_ref().copied() } else { None }
    }
}
