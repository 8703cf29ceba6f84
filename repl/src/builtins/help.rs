//! `help`, from the signature table.

use mindtorch::internal::{Kind, Overloads, Signature};

use super::Row;
use crate::host::Host;
use crate::values::{self, Args, Dynamic, Handle, Result};

pub(super) const ROWS: &[Row] =
    &[("help", help), ("dir", |_, args| Ok(members(&args.only("dir")?).into_iter().collect()))];

const WIDTH: usize = 80;

const OVERVIEW: &str = "\
mindtorch has PyTorch's library in `torch`, `nn` and `F`, with Rhai's punctuation:

    let x = torch.rand(4, 2);
    for row in x { print(`the sum is ${row.sum():.2f}`); }

help(torch.sum), help(nn.Linear) and help(x.view) explain a function, with an example.
help(torch), help(datasets) and help(x) list what is in a namespace or a value.
plot, scatter, hist, imshow, show_graph, summary and progress show results.
";

/// The predefined functions that are not Python's, each with its parameters, its description and an example.
const OWN: &[[&str; 4]] = &[
    [
        "arg",
        "name, default, help=None",
        "The value of the option --name, typed as the default is. The script's --help lists it.",
        "let epochs = arg(\"epochs\", 10);",
    ],
    ["floor_div", "a, b", "Python's `a // b`.", "floor_div(7, 2)"],
    ["help", "value", "Explains a function, or lists what is in a value.", "help(torch.sum)"],
    [
        "progress",
        "iterable, desc=\"\", total=None",
        "Gives the items while a bar shows the rate, the time left and the last loss that backward() was called on.",
        "for step in progress(0..100) { torch.rand(100, 100).sum(); }",
    ],
];

/// The rows of a function or a method of the library, and how many of their parameters the receiver fills.
fn rows_of(value: &Handle) -> Option<(&'static Overloads, usize)> {
    match value {
        Handle::Row(rows) => Some((rows, 0)),
        Handle::Bound(bound) => match &**bound {
            (Handle::Library(receiver), name) => Some((values::lookup(receiver.type_name(), name, Kind::Function)?, 1)),
            _ => None,
        },
        _ => None,
    }
}

fn spelled(row: &Signature, filled: usize) -> String {
    Signature { parameters: &row.parameters[filled.min(row.parameters.len())..], ..*row }.to_string()
}

fn own(value: &Handle) -> Option<&'static [&'static str; 4]> {
    let Handle::Function(function) = value else { return None };
    OWN.iter().find(|[name, ..]| function.is_predefined() && *name == function.name())
}

/// Each way to call a function, as Python would spell it.
pub(crate) fn signatures(value: &Handle) -> Vec<String> {
    let library =
        rows_of(value).into_iter().flat_map(|(rows, filled)| rows.rows().iter().map(move |row| spelled(row, filled)));
    library.chain(own(value).map(|[name, parameters, ..]| format!("{name}({parameters})"))).collect()
}

/// The keywords that a function of the library takes.
pub(crate) fn keywords(value: &Handle) -> Vec<&'static str> {
    let Some((rows, filled)) = rows_of(value) else { return Vec::new() };
    let parameters = rows.rows().iter().flat_map(|row| row.parameters.iter().skip(filled));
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

fn entry(signature: &str, description: &str, example: &str) -> String {
    let example: String = example.lines().map(|line| format!("    {line}\n")).collect();
    format!("{}{}\n  Example:\n{example}", wrapped(signature, ""), wrapped(description, "  "))
}

fn members(value: &Dynamic) -> Vec<String> {
    let mut names = values::attribute_names(value);
    names.sort_unstable();
    names.dedup();
    names
}

fn explanation(value: &Dynamic) -> String {
    if let Some(function) = values::handle(value) {
        if let Some((rows, filled)) = rows_of(function) {
            let entries: Vec<String> =
                rows.rows().iter().map(|row| entry(&spelled(row, filled), &row.doc(), &row.example())).collect();
            return entries.join("\n");
        } else if let Some([name, parameters, description, example]) = own(function) {
            return entry(&format!("{name}({parameters})"), description, example);
        } else if let Handle::Function(function) = function {
            let origin = if function.is_predefined() {
                "predefined, and works as Python's does"
            } else {
                "a script's own function"
            };
            return format!("{} is {origin}\n", function.name());
        }
    }
    let mut names = members(value);
    names.retain(|name| !name.starts_with('_'));
    let members = if names.is_empty() { "nothing".into() } else { names.join(", ") };
    format!("This {} has:\n{}", values::type_name(value), wrapped(&members, "  "))
}

fn help(host: &Host, args: Args) -> Result {
    let ([], [value]) = args.bind("help", [], ["value"])?;
    host.print(&value.map_or(OVERVIEW.into(), |value| explanation(&value))).map(Dynamic::from)
}
