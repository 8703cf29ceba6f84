//! The library as a script sees it: named rows with parameters, defaults, a description and an example.

mod bind;
mod convert;
mod family;
mod out;
mod row;

pub use bind::{Binder, call_overloads};
pub use convert::OneOrMany;
pub(crate) use convert::setting;
pub use convert::{Callable, FromValue, Literal, Many, Rest, Returned};
pub use family::family;
pub use row::{Family, Kind, Parameter, Signature, without_raw_prefix};
