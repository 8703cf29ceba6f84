//! One row of the signature table.

use std::fmt;

use super::Binder;
use crate::base::Result;
use crate::dispatch::OpEntry;
use crate::value::Value;

/// The ops and rows that one source file declares.
#[derive(Debug)]
pub struct Family {
    /// That file.
    pub file: &'static str,
    /// The ops that have kernel slots.
    pub ops: &'static [OpEntry],
    /// The rows. Overloads of one name are tried in this order.
    pub rows: &'static [Signature],
}

/// How a row is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// `owner.name(...)`. If the owner is a type, the receiver is the first argument.
    Function,
    /// `owner.name`. It takes the receiver, or nothing if the owner is a namespace.
    Getter,
    /// `owner.name = value`. It takes the receiver and the value.
    Setter,
}

/// One way to call one function, method or property.
#[derive(Debug)]
pub struct Signature {
    /// Namespaces such as `torch.nn.functional`, and types as [`Value::type_name`] spells them.
    pub owners: &'static [&'static str],
    /// The name, then any aliases.
    pub names: &'static [&'static str],
    /// How the row is reached.
    pub kind: Kind,
    /// In order.
    pub parameters: &'static [Parameter],
    /// The row's doc comment: its description, then its example after `>>>`.
    pub comment: &'static [&'static str],
    /// Converts the arguments and, if they fit, makes the call.
    pub body: fn(&mut Binder<'_>) -> Result<Value>,
}

/// One parameter of a row.
#[derive(Debug)]
pub struct Parameter {
    /// Its keyword.
    pub name: &'static str,
    /// Absent if the argument is required.
    pub default: Option<fn() -> Value>,
    /// Describes what it accepts.
    pub expected: fn() -> String,
    /// Whether it takes all remaining positional arguments.
    pub variadic: bool,
    /// Whether it cannot be given by position.
    pub keyword_only: bool,
}

impl Parameter {
    /// Whether it is Python's `**kwargs`, which comes last and gets a dict.
    #[inline]
    pub(super) fn takes_other_keywords(&self) -> bool {
        self.keyword_only && self.name == "kwargs"
    }
}

impl Signature {
    /// The row's own name.
    pub fn name(&self) -> &'static str {
        self.names[0]
    }

    /// What the row does.
    pub fn doc(&self) -> String {
        let lines = self.comment.iter().map(|line| line.trim()).filter(|line| !line.starts_with(">>>"));
        lines.collect::<Vec<_>>().join(" ")
    }

    /// A script that uses the row.
    pub fn example(&self) -> String {
        self.comment.iter().filter_map(|line| line.trim().strip_prefix(">>> ")).collect::<Vec<_>>().join("\n")
    }
}

/// Python's spelling, such as `sum(input, dim=None, keepdim=False, *, dtype=None)`.
impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        let mut starred = false;
        for parameter in self.parameters {
            if parameter.keyword_only && !starred {
                parts.push("*".to_owned());
            }
            starred |= parameter.keyword_only || parameter.variadic;
            parts.push(match parameter.default {
                _ if parameter.takes_other_keywords() => "**kwargs".to_owned(),
                _ if parameter.variadic => format!("*{}", parameter.name),
                Some(default) => format!("{}={}", parameter.name, default()),
                None => parameter.name.to_owned(),
            });
        }
        write!(f, "{}({})", self.name(), parts.join(", "))
    }
}

/// `r#type` gives `type`.
pub const fn without_raw_prefix(identifier: &'static str) -> &'static str {
    if let [b'r', b'#', ..] = identifier.as_bytes() { identifier.split_at(2).1 } else { identifier }
}
