//! Runs a script's code, by walking it.

mod anomaly;
mod assignment;
mod calls;
mod collections;
mod control;
mod deletion;
mod expressions;
mod function;
mod globals;
mod imports;
mod machine;
mod namespace;
mod notices;
mod place;
mod shortcuts;
mod stack;
mod unit;

pub(crate) use imports::read_source;
pub(crate) use namespace::{DeclaredOptions, Namespace, Script};
pub use stack::set_stack_probe;
