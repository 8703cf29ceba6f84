//! Printing, options, types and attributes.

use super::Row;
use crate::fault::{Cause, Fault, fail, fault};
use crate::host::Host;
use crate::values::{self, Args, Dynamic, Key, Result};

pub(super) const ROWS: &[Row] = &[
    ("print", print),
    ("debug", |host, args| host.print(&(values::repr(&args.only("debug")?)? + "\n")).map(Dynamic::from)),
    ("repr", |_, args| Ok(values::repr(&args.only("repr")?)?.into())),
    ("str", |_, args| Ok(values::text(&args.only("str")?)?.into())),
    ("bool", |_, args| Ok(values::truth(&args.only("bool")?)?.into())),
    ("format", format),
    ("ord", ord),
    ("chr", chr),
    ("arg", arg),
    ("exit", exit),
    ("sleep", super::time::sleep),
    ("assert", assert),
    ("type", |_, args| Ok(values::type_of(&args.only("type")?))),
    ("type_of", |_, args| Ok(values::rhai_type_name(&args.only("type_of")?).into())),
    ("isinstance", isinstance),
    ("callable", |_, args| Ok(values::handle(&args.only("callable")?).is_some_and(values::is_callable).into())),
    ("hasattr", hasattr),
    ("getattr", getattr),
    ("setattr", setattr),
];

fn print(host: &Host, mut args: Args) -> Result {
    let items = std::mem::take(&mut args.positional);
    // Output is never buffered, so `flush` has nothing to do.
    let ([], [separator, end, _]) = args.bind("print", [], ["sep", "end", "flush"])?;
    let text_or =
        |value: Option<Dynamic>, default: &str| value.map_or(Ok(default.into()), |value| values::text(&value));
    let words: Vec<String> = items.iter().map(values::text).collect::<Result<_>>()?;
    host.print(&(words.join(&text_or(separator, " ")?) + text_or(end, "\n")?.as_str()))?;
    Ok(Dynamic::UNIT)
}

fn format(_: &Host, args: Args) -> Result {
    let ([value], [spec]) = args.bind("format", ["value"], ["spec"])?;
    let spec = spec.map(|spec| values::to_text(&spec, "a format spec")).transpose()?;
    Ok(values::formatted(&value, &spec.unwrap_or_default())?.into())
}

fn ord(_: &Host, args: Args) -> Result {
    let text = values::to_text(&args.only("ord")?, "the argument of ord()")?;
    let character: char = text.parse().map_err(|_| fault!("ord() takes one character, not {text:?}"))?;
    Ok(i64::from(u32::from(character)).into())
}

fn chr(_: &Host, args: Args) -> Result {
    let code = values::to_index(&args.only("chr")?, "the argument of chr()")?;
    let character = u32::try_from(code).ok().and_then(char::from_u32);
    Ok(character.ok_or_else(|| fault!("there is no character {code}"))?.to_string().into())
}

fn arg(host: &Host, args: Args) -> Result {
    // None is a default like any other here.
    let count = args.values().count();
    let ([name], [default, help]) = args.bind("arg", ["name"], ["default", "help"])?;
    let has_default = count > 1 + usize::from(help.is_some());
    host.options.value(&values::to_text(&name, "an option's name")?, has_default.then(|| default.unwrap_or_default()))
}

fn exit(_: &Host, args: Args) -> Result {
    let ([], [status]) = args.bind("exit", [], ["status"])?;
    let status = match status {
        None => 0,
        Some(message) if message.is_string() => return Err(values::text(&message)?.into()),
        Some(status) => values::to_index(&status, "an exit status")?,
    };
    // The system keeps eight bits, and a failure must not become a success on the way.
    Err(Fault::new(Cause::Exit(u8::try_from(status).unwrap_or(u8::MAX)), format!("exited with status {status}")))
}

fn assert(_: &Host, args: Args) -> Result {
    let ([condition], [message]) = args.bind("assert", ["condition"], ["message"])?;
    match message {
        _ if values::truth(&condition)? => Ok(Dynamic::UNIT),
        Some(message) => fail!("assertion failed: {}", values::text(&message)?),
        None => fail!("assertion failed"),
    }
}

fn isinstance(_: &Host, args: Args) -> Result {
    let ([value, types], []) = args.bind("isinstance", ["value", "type"], [])?;
    for wanted in types.into_one_or_many() {
        if values::is_instance(&value, &wanted)? {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}

fn hasattr(_: &Host, args: Args) -> Result {
    let ([value, name], []) = args.bind("hasattr", ["value", "name"], [])?;
    Ok(values::has_attribute(&value, &values::to_text(&name, "an attribute's name")?)?.into())
}

fn getattr(_: &Host, args: Args) -> Result {
    let has_default = args.values().count() > 2;
    let ([value, name], [default]) = args.bind("getattr", ["value", "name"], ["default"])?;
    let name = values::to_text(&name, "an attribute's name")?;
    if has_default && !values::has_attribute(&value, &name)? {
        return Ok(default.unwrap_or_default());
    }
    values::read(&value, &Key::Attribute(&name))
}

fn setattr(_: &Host, args: Args) -> Result {
    let ([owner, name, value], []) = args.bind("setattr", ["owner", "name", "value"], [])?;
    let name = values::to_text(&name, "an attribute's name")?;
    let owner = values::handle(&owner)
        .ok_or_else(|| fault!("setattr() cannot change a {}, which is passed as a copy", values::type_name(&owner)))?;
    values::set(&owner, &Key::Attribute(&name), value).map(Dynamic::from)
}
