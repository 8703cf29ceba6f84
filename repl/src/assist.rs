//! What an editor asks of an interpreter: completions, signatures and variables. None of it runs a script's code.

use std::path::Path;

use mindtorch::Value;

use crate::builtins::{self, help};
use crate::error::Error;
use crate::interpreter::Interpreter;
use crate::syntax::{KEYWORDS, Mode, Source, Transcript};
use crate::values::{self, Dynamic, Handle, Key};

fn is_name_part(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The path of names and indices that `text` ends in, such as `model.layers[0].fc`.
fn last_path(text: &str) -> &str {
    let mut before = text;
    loop {
        let shorter = before.trim_end_matches(|character| is_name_part(character) || character == '.');
        if let Some(range) = before[shorter.len()..].rfind("..") {
            return &text[shorter.len() + range + 2..];
        }
        match shorter.strip_suffix(']').and_then(|inside| open_bracket(inside).ok()?) {
            Some(open) => before = &text[..open],
            None => return &text[shorter.len()..],
        }
    }
}

/// What is unknown, such as a call's result, is most often a tensor, so it is taken for one.
fn some_tensor() -> Option<Dynamic> {
    Some(Handle::Library(mindtorch::zeros([0], ()).ok()?.into()).into())
}

/// The value of a path.
fn resolve(interpreter: &Interpreter, path: &str) -> Option<Dynamic> {
    if let Some(inside) = path.strip_suffix(']') {
        let (owner, index) = inside.split_at(open_bracket(inside).ok()??);
        return element(interpreter, &resolve(interpreter, owner)?, index[1..].trim()).or_else(some_tensor);
    }
    match path.rsplit_once('.') {
        Some((owner, name)) => values::read(&resolve(interpreter, owner)?, &Key::Attribute(name)).ok(),
        None if path.starts_with(char::is_numeric) => None,
        None => interpreter.namespace.value_of(path).or_else(some_tensor),
    }
}

/// `owner[index]` for a literal or a variable, if looking it up runs no script's code and changes nothing.
fn element(interpreter: &Interpreter, owner: &Dynamic, index: &str) -> Option<Dynamic> {
    const CONTAINERS: &[&str] =
        &["list", "tuple", "map", "dict", "Sequential", "ModuleList", "ModuleDict", "ParameterList", "ParameterDict"];
    CONTAINERS.contains(&&*values::type_name(owner)).then_some(())?;
    let text = ['"', '\''].into_iter().find_map(|quote| index.strip_prefix(quote)?.strip_suffix(quote));
    let literal =
        text.map(|text| Dynamic::from(text.to_owned())).or_else(|| index.parse::<i64>().ok().map(Dynamic::from));
    values::read(owner, &Key::Index(literal.or_else(|| interpreter.namespace.value_of(index))?)).ok()
}

/// Scans `text` for the innermost bracket that is still open. `Err` if it ends inside a string or a comment.
fn open_bracket(text: &str) -> Result<Option<usize>, ()> {
    let (mut open, mut closer, mut characters) = (Vec::new(), None, text.char_indices());
    while let Some((at, character)) = characters.next() {
        match (closer, character) {
            (Some('"' | '\'' | '`'), '\\') => _ = characters.next(),
            (Some('`'), '$') if text[at..].starts_with("${") => closer = None,
            (Some(end), _) => closer = (character != end).then_some(end),
            (None, '"' | '\'' | '`') => closer = Some(character),
            (None, '/') if text[at..].starts_with("//") => closer = Some('\n'),
            (None, '(' | '[' | '{') => open.push(at),
            (None, ')' | ']' | '}') => closer = open.pop().filter(|&start| text[..=start].ends_with("${")).map(|_| '`'),
            _ => {}
        }
    }
    if closer.is_some() { Err(()) } else { Ok(open.pop()) }
}

fn enclosing_callee(interpreter: &Interpreter, text: &str) -> Option<Handle> {
    let bracket = open_bracket(text).ok()?.filter(|&at| text[at..].starts_with('('))?;
    resolve(interpreter, last_path(&text[..bracket]))?.into_handle().ok()
}

/// The length in bytes of the unfinished word that `text` ends in, and the words that it could become.
pub fn complete(interpreter: &Interpreter, text: &str) -> (usize, Vec<String>) {
    let path = last_path(text);
    let (start, mut words): (&str, Vec<String>) = match path.rsplit_once('.') {
        _ if open_bracket(text).is_err() || !path.rsplit('.').take(1).all(|word| word.chars().all(is_name_part)) => {
            return (0, Vec::new());
        }
        Some((owner, start)) => (start, resolve(interpreter, owner).iter().flat_map(values::attribute_names).collect()),
        None => {
            let keywords = enclosing_callee(interpreter, text)
                .iter()
                .flat_map(help::keywords)
                .map(|name| format!("{name}="))
                .collect();
            // Python's words are reserved only so that they get a good error.
            let language =
                KEYWORDS.iter().copied().filter(|word| !["and", "or", "not", "def"].contains(word)).chain(["class"]);
            let known = language.chain(builtins::names()).map(String::from);
            let own = interpreter.namespace.definitions().into_iter().map(|(name, _)| name.to_string());
            (path, [keywords, known.chain(own).collect::<Vec<_>>()].concat())
        }
    };
    words.retain(|word| word.starts_with(start) && (!word.starts_with('_') || start.starts_with('_')));
    words.sort_unstable();
    words.dedup();
    (start.len(), words)
}

/// The ways to call the function whose parentheses `text` ends inside.
pub fn signatures(interpreter: &Interpreter, text: &str) -> Vec<String> {
    enclosing_callee(interpreter, text).iter().flat_map(help::signatures).collect()
}

/// What the user has defined, by name, each with a line that describes it.
pub fn variables(interpreter: &Interpreter) -> Vec<(String, String)> {
    const LONGEST: usize = 60;
    let describe = |value: &Dynamic| match values::handle(value) {
        Some(Handle::Library(Value::Tensor(tensor))) => {
            format!("Tensor {} {} on {}", tensor.shape(), tensor.dtype(), tensor.device())
        }
        Some(Handle::Library(Value::Object(object))) => object.class_name().to_owned(),
        Some(_) => values::type_name(value).to_string(),
        None if value.is_array() || value.is_map() => {
            format!("{} of {} items", values::type_name(value), values::length(value).unwrap_or_default())
        }
        None => values::repr(value).unwrap_or_default().chars().take(LONGEST).collect(),
    };
    let mut all: Vec<_> =
        interpreter.namespace.definitions().iter().map(|(name, value)| (name.to_string(), describe(value))).collect();
    all.sort();
    all
}

/// Compiles a script without running it.
///
/// # Errors
/// If it is not valid.
pub fn check_syntax(interpreter: &Interpreter, text: &str) -> Result<(), Error> {
    let source = Source { name: "script".into(), text: text.into() };
    interpreter.namespace.compile(source, Path::new(""), Mode::File).map(drop).map_err(Error)
}

/// What has run in a session without an error, as the text of a script.
#[derive(Default)]
pub struct Recording(Transcript);

impl Recording {
    /// Runs typed input, and records it.
    ///
    /// # Errors
    /// As [`Interpreter::run_input`].
    pub fn run_input(&mut self, interpreter: &mut Interpreter, name: &str, code: &str) -> Result<(), Error> {
        let last_value = |interpreter: &Interpreter| interpreter.namespace.value_of("_").unwrap_or_default();
        let before = last_value(interpreter);
        interpreter.run_input(name, code)?;
        self.0.add(code, !values::identical(&before, &last_value(interpreter)));
        Ok(())
    }

    /// Records the text of a script that has run.
    pub fn add_file(&mut self, text: &str) {
        self.0.add_file(text);
    }

    /// The script so far.
    pub fn script(&self) -> &str {
        &self.0.script
    }
}
