//! The part of Python's standard library that training scripts use, as rows of the signature table.

// A module uses only those above it.
mod iterables;

mod os;

mod file;
mod glob;

mod csv;
mod input;
pub(crate) mod json;
mod re;
mod signal;

use mindtorch::internal::Family;

pub(crate) use self::file::Binary;

/// The modules that every script can name.
pub(crate) const MODULES: [&str; 6] = ["csv", "glob", "json", "os", "re", "signal"];

/// The rows of the standard library.
pub(crate) static FAMILIES: &[&Family] = &[
    &csv::FAMILY,
    &file::FAMILY,
    &glob::FAMILY,
    &input::FAMILY,
    &iterables::FAMILY,
    &json::FAMILY,
    &os::environment::FAMILY,
    &os::folders::FAMILY,
    &os::path::FAMILY,
    &re::FAMILY,
    &re::found::FAMILY,
    &signal::FAMILY,
];
