//! What scripts compute with, and what operators, attributes, indices and calls mean for each kind of value.
//!
//! None, bools, numbers, text, arrays and maps are *plain* values. Everything else is a [`Handle`].

mod args;
mod attributes;
mod calls;
mod class;
mod compare;
mod convert;
mod custom_function;
mod data;
mod deletion;
pub(crate) mod dict;
mod dict_loops;
mod extension;
mod first_methods;
mod foreign;
mod handle;
mod items;
mod iteration;
mod library;
mod memory;
mod methods;
mod modules;
pub(crate) mod numpy;
mod operators;
mod plain;
pub(crate) mod rows;
mod shallow_copy;
mod show;
mod source;
mod storage;
mod types;

pub(crate) use args::Args;
pub(crate) use attributes::{Key, attribute_names, get, has_attribute, no_attribute, read, set};
pub(crate) use calls::{call, call_handle, call_method, enter, exit, is_callable, is_function};
pub(crate) use class::{Class, superclass_view};
pub(crate) use compare::{identical, is_mapping, same_element, sorted, truth};
pub(crate) use convert::{as_number, as_text, ellipsis, parse_like, slice, to_index, to_number, to_text};
pub(crate) use data::{
    Array, Cell, Change, Divergence, Dynamic, Fate, Form, List, Map, Part, Text, Watch, locate_dict_change,
    take_outdated_read,
};
pub(crate) use deletion::delete;
pub(crate) use dict::{dict, from_key};
pub(crate) use dict_loops::watching_dict;
pub(crate) use foreign::{foreign, from_value, to_value};
pub(crate) use handle::{Callable, Handle, Members, Native, as_problem, function, handle, shared_list};
pub(crate) use items::{count, length};
pub(crate) use iteration::{collect, entries, is_pair, iterate, iterator, next};
pub use library::extend_library;
pub(crate) use library::{BUILTINS, builtin_names, fills_argument, lookup, namespace, root_namespaces, row_method};
pub(crate) use memory::{Heap, check_memory, collect_cycles, make_room, suspect};
pub(crate) use methods::{DICT_METHODS, dict_signature, is_replaceable_method, method_signatures, parse_json, to_json};
pub(crate) use methods::{Held, Purpose, call_as_function, call_plain_method, call_standard, stored_function};
pub(crate) use methods::{glance, is_function_name};
pub(crate) use methods::{has_function_form, own_copy};
pub(crate) use operators::reserve;
pub(crate) use operators::{
    Updated, append_text, binary, check_length, floor_div, grow, grows_in_place, unary, update,
};
pub(crate) use plain::plan_removal;
pub(crate) use plain::{Position, descend, descend_mut, get_plain, plan_assignment, position_of};
pub(crate) use rows::{Row, RowWith, builtins};
pub(crate) use show::{formatted, repr, text};
pub(crate) use source::{Items, Source, acyclic, drawn_from};
pub(crate) use storage::{admit, put_back, stores};
pub(crate) use types::{is_instance_of_any, rhai_type_name, type_name, type_of};

/// A value, or why a script stops.
pub(crate) type Result<T = Dynamic> = crate::fault::Result<T>;
