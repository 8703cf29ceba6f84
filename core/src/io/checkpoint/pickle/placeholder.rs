//! What stands in for a value that mindtorch has no type for.

use std::fmt::{self, Formatter};
use std::sync::Arc;

use super::graph::{Id, Pickle};
use crate::base::Result;
use crate::value::{Copier, Object, ObjectType, Value};

/// A Python object, or a tensor or an array of a kind that mindtorch lacks.
///
/// It does nothing but name its class, as [`Object::class_name`]. Saving it writes what was read, so that Python gets
/// the original back.
pub struct Placeholder {
    pub(super) class: String,
    pub(super) original: Original,
}

pub(super) enum Original {
    Pickled(Arc<Pickle>, Id),
    /// A whole `.npy` file.
    Array(Vec<u8>),
}

impl Placeholder {
    pub(in crate::io::checkpoint) fn of_array(class: String, file: Vec<u8>) -> Self {
        Self { class, original: Original::Array(file) }
    }

    pub(in crate::io::checkpoint) fn array(&self) -> Option<&[u8]> {
        if let Original::Array(file) = &self.original { Some(file) } else { None }
    }
}

impl fmt::Debug for Placeholder {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "<placeholder for {}>", self.class)
    }
}

impl ObjectType for Placeholder {
    fn type_name(&self) -> &'static str {
        "Placeholder"
    }

    fn class_name(&self) -> &str {
        &self.class
    }

    fn repr(&self, _: &Object, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }

    fn deep_copy(&self, this: &Object, _: &mut Copier) -> Result<Value> {
        Ok(this.clone().into())
    }
}
