//! `help`, from the signature table.

use mindtorch::Value;
use mindtorch::internal::{Kind, Overloads, Signature};

use crate::host::Host;
use crate::values::{self, Dynamic, Handle, builtins};

const WIDTH: usize = 80;

const OVERVIEW: &str = "\
mindtorch has PyTorch's library in `torch`, `nn` and `F`, with Rhai's punctuation:

    let x = torch.rand(4, 2);
    for row in x { print(`the sum is ${row.sum():.2f}`); }

help(torch.sum), help(nn.Linear) and help(x.view) explain a function, with an example.
help(torch), help(datasets) and help(x) list what is in a namespace or a value.
plot, scatter, hist, imshow, show_graph, summary and progress show results.
";

/// The signatures of a function or a method, each without the parameter that a receiver fills.
fn rows_of(value: &Handle) -> Vec<Signature> {
    let of_library = |rows: &'static Overloads, filled: usize| {
        let unfilled = |row: &&'static Signature| Signature {
            parameters: row.parameters.get(filled..).unwrap_or_default(),
            ..**row
        };
        rows.rows().iter().map(unfilled).collect()
    };
    let of_builtin = |row: Option<&Signature>| row.map(|row| Signature { ..*row }).into_iter().collect();
    match value {
        Handle::Row(rows) => of_library(rows, 0),
        Handle::Function(function) => of_builtin(function.signature()),
        Handle::Bound(bound) => match &**bound {
            (Handle::Library(Value::Dict(_)), name) => of_builtin(values::dict_signature(name)),
            (Handle::Library(receiver), name) => values::lookup(receiver.type_name(), name, Kind::Function)
                .map_or_else(Vec::new, |rows| of_library(rows, 1)),
            (Handle::Native(native), name) => of_builtin(native.signature(name)),
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

/// Each way to call a function, as Python would spell it.
pub(crate) fn signatures(value: &Handle) -> Vec<String> {
    rows_of(value).iter().map(Signature::to_string).collect()
}

/// The keywords that a function takes.
pub(crate) fn keywords(value: &Handle) -> Vec<&'static str> {
    let parameters = rows_of(value).into_iter().flat_map(|row| row.parameters);
    parameters.filter(|parameter| !parameter.variadic).map(|parameter| parameter.name).collect()
}

fn wrapped(text: &str, indent: &str) -> String {
    let mut lines = vec![indent.to_owned()];
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() == indent.len() => *line += word,
            Some(line) if line.len() + word.len() < WIDTH => *line += &format!(" {word}"),
            _ => lines.push(format!("{indent}{word}")),
        }
    }
    lines.join("\n") + "\n"
}

fn entry(row: &Signature) -> String {
    let example: String = row.example().lines().map(|line| format!("    {line}\n")).collect();
    format!("{}{}\n  Example:\n{example}", wrapped(&row.to_string(), ""), wrapped(&row.doc(), "  "))
}

fn members(value: &Dynamic) -> Vec<String> {
    let mut names = values::attribute_names(value);
    names.sort_unstable();
    names.dedup();
    names
}

fn explanation(value: &Dynamic) -> String {
    let rows = values::handle(value).map(rows_of).unwrap_or_default();
    match (values::handle(value), members(value)) {
        _ if !rows.is_empty() => rows.iter().map(entry).collect::<Vec<_>>().join("\n"),
        (Some(Handle::Function(function)), _) => format!("{} is a script's own function\n", function.name()),
        (_, mut names) => {
            names.retain(|name| !name.starts_with('_'));
            let members = if names.is_empty() { "nothing".into() } else { names.join(", ") };
            format!("This {} has:\n{}", values::type_name(value), wrapped(&members, "  "))
        }
    }
}

builtins! {
    host: Host;

    /// Explains a function, or lists what is in a value.
    /// >>> help(torch.sum)
    [builtins] fn help(value: Option<Dynamic> = None) => host.print(&value.map_or(OVERVIEW.into(), |value| explanation(&value)));
    /// The names that can follow a dot after a value, sorted.
    /// >>> dir(nn.ReLU())
    [builtins] fn dir(value: Dynamic) => Dynamic::from_iter(members(&value));
}
