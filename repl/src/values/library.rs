//! The library's signature table, as scripts reach it. Nothing here knows any one function.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use mindtorch::internal::{Copier, Family, Kind, Overloads, Table};
use mindtorch::{Arguments, Tensor, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::first_methods::FIRST_METHODS;
use super::foreign::{deep_copy, from_value, to_argument, to_value};
use super::storage::kept;
use super::{Args, Dynamic, Handle, Result, numpy};
use crate::fault::fail;

/// Owners that start with one of these are namespaces; the others are types.
const ROOTS: [&str; 7] = ["torch", "torchvision", "datasets", "copy", "hub", "transformers", "peft"];

/// The owner of the functions that need no namespace.
pub(crate) const BUILTINS: &str = "builtins";

/// Types that scripts name in `isinstance` or as a base, whether or not the library has a constructor for them.
const TYPES: &[(&str, &str)] = &[
    ("torch", "Tensor"),
    ("torch", "dtype"),
    ("torch.autograd", "Function"),
    ("torch.nn", "Module"),
    ("torch.utils.data", "Dataset"),
    ("torch.utils.data", "IterableDataset"),
    ("torch.utils.data", "Sampler"),
];

/// Functions for which the order of a mapping's entries matters.
const ORDERED: &[&str] = &["ModuleDict", "ParameterDict", "Sequential", "update"];

/// Functions whose result takes the place of the items of their first argument, which the library gets only a copy of.
const FILLING: [&str; 2] = ["all_gather_object", "broadcast_object_list"];

/// What one name is as each `Kind`.
type Rows = [Option<&'static Overloads>; 3];

struct Library {
    /// By owner and name. Every method call looks here, so the hash is a quick one.
    owners: FxHashMap<&'static str, FxHashMap<&'static str, Rows>>,
    /// The methods of a tensor once more, which spares the commonest calls one look-up, and whether each is `added`.
    tensor_methods: FxHashMap<&'static str, (&'static Overloads, bool)>,
    /// The methods that the types of the first release have gained since, by type and name.
    added: FxHashSet<(&'static str, &'static str)>,
    /// Each namespace as its parent's path, its own name and its whole path.
    namespaces: Vec<(&'static str, &'static str, &'static str)>,
}

static LIBRARY: OnceLock<Library> = OnceLock::new();

impl Library {
    fn new(extra: &[&'static Family]) -> Self {
        let mut owners: FxHashMap<_, FxHashMap<_, Rows>> = FxHashMap::default();
        for (owner, name, kind, rows) in
            Box::leak(Box::new(Table::with(&[&crate::tools::FAMILIES, extra].concat()))).entries()
        {
            owners.entry(owner).or_default().entry(name).or_default()[kind as usize] = Some(rows);
        }
        let ancestors = |path| std::iter::successors(Some(path), |path: &&'static str| Some(path.rsplit_once('.')?.0));
        let paths: BTreeSet<_> =
            owners.keys().copied().chain(TYPES.iter().map(|known| known.0)).flat_map(ancestors).collect();
        let split = |path: &'static str| path.rsplit_once('.').map(|(parent, name)| (parent, name, path));
        let mut added = FxHashSet::default();
        for &(owner, first) in FIRST_METHODS {
            let first: FxHashSet<_> = first.split(' ').collect();
            for (&name, rows) in owners.get(owner).into_iter().flatten() {
                if rows[Kind::Function as usize].is_some() && !name.starts_with("__") && !first.contains(name) {
                    added.insert((owner, name));
                }
            }
        }
        let method = |(&name, rows): (&&'static str, &Rows)| {
            Some((name, (rows[Kind::Function as usize]?, added.contains(&("Tensor", name)))))
        };
        let tensor_methods = owners.get("Tensor").into_iter().flatten().filter_map(method).collect();
        Self { owners, tensor_methods, added, namespaces: paths.into_iter().filter_map(split).collect() }
    }
}

fn library() -> &'static Library {
    LIBRARY.get_or_init(|| Library::new(&[]))
}

/// Adds rows to what every script can call. It works once, before the first script, and says whether it did.
pub fn extend_library(families: &[&'static Family]) -> bool {
    LIBRARY.set(Library::new(families)).is_ok()
}

#[inline]
pub(crate) fn lookup(owner: &str, name: &str, kind: Kind) -> Option<&'static Overloads> {
    library().owners.get(owner)?.get(name)?[kind as usize]
}

/// Whether the type has gained this method since the first release.
pub(super) fn is_added_method(owner: &str, name: &str) -> bool {
    let added: &FxHashSet<(&str, &str)> = &library().added;
    added.contains(&(owner, name))
}

pub(crate) fn root_namespaces() -> impl Iterator<Item = &'static str> {
    ROOTS.into_iter().chain(crate::stdlib::MODULES)
}

/// The namespace with this path.
pub(crate) fn namespace(path: &str) -> Option<Dynamic> {
    let nested = || library().namespaces.iter().map(|&(.., path)| path).find(|known| *known == path);
    root_namespaces().find(|root| *root == path).or_else(nested).map(|path| Handle::Namespace(path).into())
}

pub(crate) fn builtin_names() -> impl Iterator<Item = &'static str> {
    library().owners.get(BUILTINS).into_iter().flat_map(|names| names.keys().copied())
}

/// `namespace.name`
pub(super) fn member(namespace: &str, name: &str) -> Result<Option<Dynamic>> {
    let child = library().namespaces.iter().find(|known| (known.0, known.1) == (namespace, name));
    Ok(if let Some(&(.., path)) = child {
        Some(Handle::Namespace(path).into())
    } else if let Some(getter) = lookup(namespace, name, Kind::Getter) {
        Some(invoke(getter, &[])?)
    } else if let Some(function) = lookup(namespace, name, Kind::Function) {
        Some(Handle::Row(function).into())
    } else {
        TYPES.contains(&(namespace, name)).then(|| Handle::Type(name.into()).into())
    })
}

/// The members of a namespace, or the methods and properties of a type.
pub(crate) fn names(owner: &str) -> Vec<String> {
    let rows = library().owners.get(owner).into_iter().flat_map(|names| names.keys().copied());
    let children = library().namespaces.iter().filter(|known| known.0 == owner).map(|known| known.1);
    rows.chain(children).filter(|name| !name.starts_with("__")).map(String::from).collect()
}

pub(super) fn row_name(rows: &Overloads) -> &'static str {
    rows.rows().first().map_or("", |row| row.name())
}

#[inline]
pub(super) fn invoke(rows: &Overloads, positional: &[Value]) -> Result {
    Ok(from_value(rows.call(positional)?))
}

/// Whether `receiver.name(items, ...)` changes `items`, so that it must be lent where it is held.
#[inline]
pub(crate) fn fills_argument(receiver: &Dynamic, name: &str) -> bool {
    FILLING.contains(&name) && matches!(super::handle(receiver), Some(Handle::Namespace(_)))
}

#[cold]
fn fill(rows: &Overloads, args: Args) -> Result {
    let Some(Handle::Shared(list)) = args.positional.first().and_then(super::handle) else {
        fail!("this would fill a copy; write `dist.{}(items, ...)` with a list's own name first", row_name(rows));
    };
    let list = list.clone();
    list.set(with_arguments(None, args, to_argument, |arguments| rows.call(arguments))?);
    Ok(Dynamic::None)
}

/// Calls a function, or with a receiver a method.
pub(super) fn call(rows: &Overloads, receiver: Option<Value>, args: Args) -> Result {
    if args.values().any(Dynamic::is_map) && ORDERED.contains(&row_name(rows)) {
        fail!("a `#{{...}}` map sorts its keys, but order matters here; write `dict(name=value, ...)`");
    }
    if let ([value], [], None) = (&args.positional[..], &args.keywords[..], &receiver)
        && row_name(rows) == "copy"
        && let Some(copy) = super::shallow_copy::shallow_copy(value)?
    {
        return Ok(copy);
    }
    if FILLING.contains(&row_name(rows)) {
        return fill(rows, args);
    }
    // The library would copy a shared list as a plain one.
    if let ([value], [], None) = (&args.positional[..], &args.keywords[..], &receiver)
        && matches!(
            (value, super::handle(value)),
            (Dynamic::List(_), _) | (_, Some(Handle::Shared(_) | Handle::Native(_)))
        )
        && row_name(rows) == "deepcopy"
    {
        return deep_copy(&from_value(kept(value.clone())), &mut Copier::default());
    }
    let result = with_arguments(receiver, args, to_argument, |arguments| rows.call(arguments))?;
    Ok(if numpy::is_array(&result) && row_name(rows) == "as_tensor" { numpy::as_ordinary(result) } else { result })
}

/// Calls a module or another callable of the library. Its arguments may be meant for a script, so they stay as given.
pub(super) fn call_object(args: Args, call: impl FnOnce(Arguments) -> mindtorch::Result<Value>) -> Result {
    with_arguments(None, args, |value| Ok(to_value(value)), call)
}

/// As `call_object`, where a script's code is known to get the arguments, so that no list needs to be copied.
pub(super) fn call_script(args: Args, call: impl FnOnce(Arguments) -> mindtorch::Result<Value>) -> Result {
    with_arguments(None, args, |value| Ok(kept(value)), call)
}

#[inline]
fn with_arguments(
    receiver: Option<Value>,
    args: Args,
    convert: impl Fn(Dynamic) -> Result<Value>,
    call: impl FnOnce(Arguments) -> mindtorch::Result<Value>,
) -> Result {
    let mut positional: SmallVec<[Value; 4]> = SmallVec::new();
    if let Some(receiver) = receiver {
        positional.push(receiver);
    }
    for value in args.positional {
        positional.push(convert(value)?);
    }
    let mut keywords: SmallVec<[(String, Value); 2]> = SmallVec::new();
    for (name, value) in args.keywords {
        keywords.push((name.to_string(), convert(value)?));
    }
    Ok(from_value(call(Arguments { positional: &positional, keywords: &keywords })?))
}

/// A row with the receiver that it is to be called on, if it is a method.
pub(crate) struct RowMethod {
    rows: &'static Overloads,
    receiver: Option<Tensor>,
    /// Whether it is a method that the first release lacked.
    pub is_added: bool,
}

impl RowMethod {
    #[inline]
    pub fn call(self, args: Args) -> Result {
        call(self.rows, self.receiver.map(Value::Tensor), args)
    }
}

/// Finds a method of a tensor or a function of a namespace.
#[inline]
pub(crate) fn row_method(receiver: &Handle, name: &str) -> Option<RowMethod> {
    match receiver {
        Handle::Library(Value::Tensor(tensor)) => {
            let &(rows, is_added) = library().tensor_methods.get(name)?;
            Some(RowMethod { rows, receiver: Some(tensor.clone()), is_added })
        }
        Handle::Namespace(path) => {
            Some(RowMethod { rows: lookup(path, name, Kind::Function)?, receiver: None, is_added: false })
        }
        _ => None,
    }
}

/// Calls the receiver's method of this name, if its type has one.
pub(super) fn call_method(receiver: &Value, name: &str, args: &mut Args) -> Result<Option<Dynamic>> {
    let method = lookup(receiver.type_name(), name, Kind::Function);
    method.map(|rows| call(rows, Some(receiver.clone()), args.take())).transpose()
}
