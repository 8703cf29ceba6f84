//! Printing, options, types and attributes.

use crate::fault::{Cause, Fault, fail, fault};
use crate::host::Host;
use crate::values::rows::{Absent, Given, Rest};
use crate::values::{self, Args, Dynamic, Key, Result, Text, builtins};

fn write(file: &Dynamic, text: String) -> Result<()> {
    values::call(&values::read(file, &Key::Attribute("write"))?, Args::of([text.into()])).map(drop)
}

fn exit(status: &Dynamic) -> Result<Fault> {
    if status.is_string() {
        return Ok(values::text(status)?.into());
    }
    let status = values::to_index(status, "an exit status")?;
    // The system keeps eight bits, and a failure must not become a success on the way.
    Ok(Fault::new(Cause::Exit(u8::try_from(status).unwrap_or(u8::MAX)), format!("exited with status {status}")))
}

builtins! {
    host: Host;

    /// Prints values, or writes them to an open file. Output is never buffered.
    /// >>> print("loss", 0.25, sep=": ")
    [builtins] fn print(values: Rest; sep: Dynamic = " ", end: Dynamic = "\n", file: Option<Dynamic> = None, flush: Dynamic = false) => {
        let (words, _) = (values.0.iter().map(values::text).collect::<Result<Vec<_>>>()?, flush);
        let line = words.join(&values::text(&sep)?) + values::text(&end)?.as_str();
        if let Some(file) = file { write(&file, line) } else { host.print(&line) }
    };
    /// Prints a value's `repr`.
    /// >>> debug("a")
    [builtins] fn debug(value: Dynamic) => host.print(&(values::repr(&value)? + "\n"));
    /// A value as text, with quotes around a string.
    /// >>> repr("a")
    [builtins] fn repr(value: Dynamic) => values::repr(&value);
    /// A value as `print` shows it.
    /// >>> str(0.5)
    [builtins] fn str(value: Given = Absent) => value.0.map_or(Ok(String::new()), |value| values::text(&value));
    /// False for None, zero and what is empty.
    /// >>> bool([])
    [builtins] fn bool(value: Dynamic = false) => values::truth(&value);
    /// A value as text, by a format spec.
    /// >>> format(0.5, ".1%")
    [builtins] fn format(value: Dynamic, spec: Text = "") => values::formatted(&value, &spec);
    /// The code of a character.
    /// >>> ord("a")
    [builtins] fn ord(value: Text) => {
        let character: char = value.parse().map_err(|_| fault!("ord() takes one character, not {value:?}"))?;
        i64::from(u32::from(character))
    };
    /// The character of a code.
    /// >>> chr(97)
    [builtins] fn chr(value: i64)
        => u32::try_from(value).ok().and_then(char::from_u32).map(String::from).ok_or_else(|| fault!("there is no character {value}"));
    /// Reads JSON, with a `#{...}` map for each object, where `json.loads` gives a dict.
    /// >>> parse_json(#"{"lr": 0.1}"#).lr
    [builtins] fn parse_json(text: Text) => values::parse_json(&text);
    /// Writes strict JSON without spaces, with `null` for NaN and infinity.
    /// >>> to_json(#{lr: 0.1})
    [builtins] fn to_json(value: Dynamic) => values::to_json(value);
    /// The value of the option --name, typed as the default is. `--help` shows `help`.
    /// >>> let epochs = arg("epochs", 10);
    [builtins] fn arg(name: Text, default: Given = Absent, help: Option<Text> = None) => {
        // The listing takes it from the script's text.
        drop(help);
        host.options.value(&name, default.0)
    };
    /// Ends the script with this status, or with a message as an error.
    /// >>> if False { exit(1); }
    [builtins] fn exit(status: Dynamic = 0) => Err::<(), _>(exit(&status)?);
    /// Fails unless the condition holds.
    /// >>> assert(1 < 2, "the order is wrong")
    [builtins] fn assert(condition: Dynamic, message: Option<Dynamic> = None) => match message {
        _ if values::truth(&condition)? => Dynamic::None,
        Some(message) => fail!("assertion failed: {}", values::text(&message)?),
        None => fail!("assertion failed"),
    };
    /// The type or class of a value.
    /// >>> type(1).__name__
    [builtins] fn type(value: Dynamic) => values::type_of(&value);
    /// Rhai's name for the type of a value.
    /// >>> type_of(1)
    [builtins] fn type_of(value: Dynamic) => values::rhai_type_name(&value);
    /// Whether a value is of a type or class, or of one of several.
    /// >>> isinstance(nn.ReLU(), (nn.Linear, nn.ReLU))
    [builtins] fn isinstance(value: Dynamic, r#type: Dynamic) => values::is_instance_of_any(&value, &r#type.into_one_or_many());
    /// Whether a value can be called.
    /// >>> callable(len)
    [builtins] fn callable(value: Dynamic) => values::handle(&value).is_some_and(values::is_callable);
    /// Whether a value has an attribute.
    /// >>> hasattr(nn.Linear(1, 1), "bias")
    [builtins] fn hasattr(value: Dynamic, name: Text) => values::has_attribute(&value, &name);
    /// An attribute by its name, or the default if there is none.
    /// >>> getattr(nn.ReLU(), "bias", None)
    [builtins] fn getattr(value: Dynamic, name: Text, default: Given = Absent) => match default.0 {
        Some(default) if !values::has_attribute(&value, &name)? => Ok(default),
        _ => values::read(&value, &Key::Attribute(&name)),
    };
    /// Sets an attribute by its name.
    /// >>> setattr(nn.ReLU(), "label", "first")
    [builtins] fn setattr(owner: Dynamic, name: Text, value: Dynamic) => {
        let copied = || fault!("setattr() cannot change a {}, which is passed as a copy", values::type_name(&owner));
        values::set(values::handle(&owner).ok_or_else(copied)?, &Key::Attribute(&name), value)
    };
}
