//! The names that every script starts with.

// A module uses only those above it.
mod native;

mod gc;
mod numbers;
mod progress;
pub(crate) mod random;
mod sequences;
mod time;

mod collections;
mod general;
pub(crate) mod help;
mod math;

use std::sync::Arc;

use mindtorch::internal::{Kind, Signature};

use crate::host::Host;
use crate::values::{self, Args, BUILTINS, Callable, Dynamic, Handle, Members, Result, Row};

static FUNCTIONS: &[&[Row<Host>]] = &[
    general::ROWS,
    sequences::ROWS,
    numbers::ROWS,
    help::ROWS,
    progress::ROWS,
    collections::ROWS,
    math::ROWS,
    time::ROWS,
    gc::ROWS,
];

/// The owners of those functions that need a namespace, and `random`.
const PACKAGES: [&str; 5] = ["collections", "gc", "math", "random", "time"];

/// Short names for namespaces of the library.
const ALIASES: &[(&str, &str)] =
    &[("nn", "torch.nn"), ("F", "torch.nn.functional"), ("transforms", "torchvision.transforms")];

struct Builtin {
    row: &'static Row<Host>,
    host: Arc<Host>,
}

impl Callable for Builtin {
    fn name(&self) -> &str {
        self.row.signature.name()
    }

    fn call(&self, mut args: Args) -> Result {
        self.row.call(&self.host, &mut args)
    }

    fn is_predefined(&self) -> bool {
        true
    }

    fn signature(&self) -> Option<&'static Signature> {
        Some(&self.row.signature)
    }
}

/// The signature of every builtin that is not in the library's table, for the reference.
pub fn builtin_signatures() -> impl Iterator<Item = &'static Signature> {
    let functions = FUNCTIONS.iter().flat_map(|rows| Row::signatures(rows));
    functions
        .chain(values::method_signatures())
        .chain(Row::signatures(random::ROWS))
        .chain(collections::method_signatures())
}

/// Each name in a namespace, with its row.
fn rows_in(owner: &str) -> impl Iterator<Item = (&'static str, &'static Row<Host>)> {
    let rows = FUNCTIONS.iter().copied().flatten().filter(move |row| row.signature.owners.contains(&owner));
    rows.flat_map(|row| row.signature.names.iter().map(move |name| (*name, row)))
}

fn value_of(row: &'static Row<Host>, host: &Arc<Host>) -> Option<Dynamic> {
    match row.signature.kind {
        Kind::Getter => row.call(host, &mut Args::default()).ok(),
        _ => Some(values::function(Builtin { row, host: Arc::clone(host) })),
    }
}

fn package(name: &str, host: &Arc<Host>) -> Dynamic {
    match name {
        "random" => Members::package(name, random::members()),
        _ => Members::package(name, rows_in(name).filter_map(|(name, row)| Some((name.into(), value_of(row, host)?)))),
    }
}

fn library_namespace(name: &str) -> Option<Dynamic> {
    values::namespace(ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, path)| path))
}

pub(crate) fn predefined(name: &str, host: &Arc<Host>) -> Option<Dynamic> {
    let function = rows_in(BUILTINS).find(|(known, _)| *known == name).and_then(|(_, row)| value_of(row, host));
    let package = || PACKAGES.contains(&name).then(|| package(name, host));
    let row = || values::lookup(BUILTINS, name, Kind::Function).map(|rows| Handle::Row(rows).into());
    function.or_else(package).or_else(|| library_namespace(name)).or_else(row)
}

/// Whether a function's call by this name means the predefined function even if a top-level variable has the name and
/// can be called. Scripts rely on it for these names; for every other, the script's own wins.
pub(crate) fn wins_in_functions(name: &str) -> bool {
    const NAMES: &str = "abs all any arg assert bool callable chr debug dict divmod enumerate exit file_exists float \
        floor_div format getattr hasattr help hist imshow int isinstance iter len list max min next ord plot pow print \
        progress range read_image read_text repr reversed round scatter setattr show_graph sleep slice sorted str sum \
        summary time Tokenizer tuple type type_of write_image write_text zip";
    NAMES.split(' ').any(|known| known == name)
}

pub(crate) fn is_predefined(name: &str) -> bool {
    names().any(|predefined| predefined == name)
}

pub(crate) fn names<'a>() -> impl Iterator<Item = &'a str> {
    rows_in(BUILTINS)
        .map(|(name, _)| name)
        .chain(PACKAGES)
        .chain(ALIASES.iter().map(|alias| alias.0))
        .chain(values::root_namespaces())
        .chain(values::builtin_names())
        .map(|name| name as &str)
}

/// What to write instead of an undefined name that means something elsewhere.
pub(crate) fn advice(name: &str) -> Option<String> {
    let homes = || ["torch", "nn", "F", "math", "collections"].into_iter().filter(|home| has_member(home, name));
    Some(match name {
        "log" => "write `math.log(x)` for the natural logarithm, or `math.log10(x)`".into(),
        "null" | "nil" | "none" => "write `None`".into(),
        "self" => "a method takes it as its first parameter".into(),
        _ => format!("write `{}.{name}`", homes().next()?),
    })
}

fn has_member(home: &str, name: &str) -> bool {
    match library_namespace(home) {
        Some(namespace) => values::has_attribute(&namespace, name).unwrap_or(false),
        None => rows_in(home).any(|(member, _)| member == name),
    }
}
