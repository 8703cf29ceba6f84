//! Values of any type, for what is not always a tensor: a module's arguments, an optimizer's settings, a script's calls.

mod any;
mod complex;
mod deep_copy;
mod dict;
mod display;
mod entries;
mod key;
mod object;
mod shallow;
mod trace;
mod tuple;

pub use any::{Arguments, Named, Slice, Value};
pub use complex::Complex;
pub use deep_copy::Copier;
pub use dict::{Dict, DictWatch};
pub use key::{Key, KeyIdentity};
pub use object::{Object, ObjectType, Stream};
pub use shallow::Shallow;
pub(crate) use tuple::is_running_script;
pub use tuple::keeping_tuples;
