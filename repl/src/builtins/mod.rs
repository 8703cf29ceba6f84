//! The names that every script starts with.

mod general;
pub(crate) mod help;
mod math;
mod numbers;
mod progress;
mod sequences;
mod time;

use std::sync::Arc;

use mindtorch::internal::Kind;

use crate::host::Host;
use crate::values::{self, Args, Callable, Dynamic, Handle, Result};

/// A predefined function's name and body.
type Row = (&'static str, fn(&Host, Args) -> Result);

/// Makes a predefined package.
type Package = (&'static str, fn(&Arc<Host>) -> Dynamic);

const PACKAGES: &[Package] = &[("math", math::package), ("time", time::package)];

/// Short names for namespaces of the library.
const ALIASES: &[(&str, &str)] = &[("nn", "torch.nn"), ("F", "torch.nn.functional")];

struct Builtin {
    row: &'static Row,
    host: Arc<Host>,
}

impl Callable for Builtin {
    fn name(&self) -> &str {
        self.row.0
    }

    fn call(&self, args: Args) -> Result {
        (self.row.1)(&self.host, args)
    }

    fn is_predefined(&self) -> bool {
        true
    }
}

fn builtin(row: &'static Row, host: &Arc<Host>) -> Dynamic {
    values::function(Builtin { row, host: Arc::clone(host) })
}

fn rows() -> impl Iterator<Item = &'static Row> {
    [general::ROWS, numbers::ROWS, sequences::ROWS, help::ROWS, progress::ROWS].into_iter().flatten()
}

fn library_namespace(name: &str) -> Option<Dynamic> {
    values::namespace(ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, path)| path))
}

pub(crate) fn predefined(name: &str, host: &Arc<Host>) -> Option<Dynamic> {
    let function = rows().find(|row| row.0 == name).map(|row| builtin(row, host));
    let package = || PACKAGES.iter().find(|package| package.0 == name).map(|(_, make)| make(host));
    let row = || values::lookup(values::BUILTINS, name, Kind::Function).map(|rows| Handle::Row(rows).into());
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
    let packages = PACKAGES.iter().map(|package| package.0).chain(ALIASES.iter().map(|alias| alias.0));
    rows()
        .map(|row| row.0)
        .chain(packages)
        .chain(values::root_namespaces())
        .chain(values::builtin_names())
        .map(|name| name as &str)
}

/// What to write instead of an undefined name that means something elsewhere.
pub(crate) fn advice(name: &str) -> Option<String> {
    let homes = || ["torch", "nn", "F", "math"].into_iter().filter(|home| has_member(home, name));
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
        None => math::names().any(|member| member == name),
    }
}
