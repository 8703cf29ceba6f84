//! What values hold, for finding cycles.

use super::Value;
use crate::base::{Tracer, WeakLink};

#[doc(hidden)]
impl Value {
    /// Reports the shared values that this one owns.
    pub fn trace(&self, tracer: &mut Tracer) {
        match self {
            Self::List(items) | Self::Tuple(items) => items.iter().for_each(|item| item.trace(tracer)),
            Self::Named(named) => named.fields.iter().for_each(|(_, item)| item.trace(tracer)),
            Self::Tensor(tensor) => tensor.trace_holdings(tracer),
            Self::Dict(dict) => dict.trace(tracer),
            Self::Object(object) => object.trace(tracer),
            _ => {}
        }
    }

    /// A link to a dict or an object.
    pub fn weak_link(&self) -> Option<WeakLink> {
        match self {
            Self::Dict(dict) => Some(dict.weak_link()),
            Self::Object(object) => Some(object.weak_link()),
            _ => None,
        }
    }
}
