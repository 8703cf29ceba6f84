//! Matching arguments to parameters as Python does, and choosing among overloads.

use super::{FromValue, Parameter, Signature};
use crate::base::{Error, Result, error};
use crate::value::{Arguments, Value};

/// Why a row gave no value. Mismatches hold positions only, since another overload may yet fit.
enum Unbound {
    /// There are more positional arguments than parameters.
    TooMany,
    /// No parameter has the name of this keyword argument.
    UnknownKeyword(usize),
    /// This parameter was given twice.
    Repeated(usize),
    /// This parameter was not given.
    Missing(usize),
    /// This parameter was given a value of this type.
    WrongType(usize, &'static str),
    /// An argument is of the right type, but invalid.
    Failed(Error),
}

/// Hands a row its arguments, one parameter at a time.
pub struct Binder<'a> {
    parameters: &'static [Parameter],
    arguments: Arguments<'a>,
    /// How many leading parameters are given by position.
    by_position: usize,
    next: usize,
    /// Kept here rather than returned through the row, which makes each of the many rows smaller.
    unbound: Option<Unbound>,
}

/// PyTorch also accepts NumPy's names for these.
fn answers_to(parameter: &Parameter, keyword: &str) -> bool {
    parameter.name == keyword || matches!((parameter.name, keyword), ("dim", "axis") | ("keepdim", "keepdims"))
}

impl<'a> Binder<'a> {
    fn new(parameters: &'static [Parameter], arguments: Arguments<'a>) -> Result<Self, Unbound> {
        let mut by_position = 0;
        while by_position < arguments.positional.len() {
            let parameter = parameters.get(by_position).filter(|parameter| !parameter.keyword_only);
            by_position += 1;
            if parameter.ok_or(Unbound::TooMany)?.variadic {
                break;
            }
        }
        for (position, (keyword, _)) in arguments.keywords.iter().enumerate() {
            let index = parameters.iter().position(|parameter| answers_to(parameter, keyword));
            if index.is_none() && parameters.last().is_some_and(Parameter::takes_other_keywords) {
                continue;
            }
            let index = index.ok_or(Unbound::UnknownKeyword(position))?;
            let earlier = &arguments.keywords[..position];
            if index < by_position || earlier.iter().any(|(keyword, _)| answers_to(&parameters[index], keyword)) {
                return Err(Unbound::Repeated(index));
            }
        }
        Ok(Self { parameters, arguments, by_position, next: 0, unbound: None })
    }

    /// The next parameter's argument, or its default. After a `None` the row must return, and its result is ignored.
    #[inline]
    pub fn take<T: FromValue>(&mut self) -> Option<T> {
        let index = self.next;
        let converted = self.next_value(T::SPREADS_A_LIST).and_then(|value| {
            T::from_value(&value).map_err(Unbound::Failed)?.ok_or_else(|| Unbound::WrongType(index, value.type_name()))
        });
        converted.map_err(|unbound| self.unbound = Some(unbound)).ok()
    }

    /// Gives the row's own outcome if the arguments fit.
    fn call(mut self, row: &Signature) -> Result<Result<Value>, Unbound> {
        let outcome = (row.body)(&mut self);
        self.unbound.map_or(Ok(outcome), Err)
    }

    fn next_value(&mut self, spreads_a_list: bool) -> Result<std::borrow::Cow<'a, Value>, Unbound> {
        use std::borrow::Cow::{Borrowed, Owned};
        let index = self.next;
        self.next += 1;
        let parameter = &self.parameters[index];
        if index < self.by_position {
            return Ok(match &self.arguments.positional[index..] {
                [whole @ (Value::List(_) | Value::Tuple(_) | Value::Size(_))] if spreads_a_list => Borrowed(whole),
                rest if parameter.variadic => Owned(Value::List(rest.to_vec())),
                rest => Borrowed(&rest[0]),
            });
        }
        if parameter.takes_other_keywords() {
            return Ok(Owned(self.other_keywords()));
        }
        match self.arguments.keywords.iter().find(|(keyword, _)| answers_to(parameter, keyword)) {
            Some((_, value)) => Ok(Borrowed(value)),
            None => parameter.default.map(|default| Owned(default())).ok_or(Unbound::Missing(index)),
        }
    }

    /// A dict of the keyword arguments that no parameter before the last takes.
    #[cold]
    fn other_keywords(&self) -> Value {
        let named = &self.parameters[..self.parameters.len() - 1];
        let is_other = |keyword: &str| !named.iter().any(|parameter| answers_to(parameter, keyword));
        let others = self.arguments.keywords.iter().filter(|(keyword, _)| is_other(keyword));
        Value::Dict(others.map(|(keyword, value)| (keyword.as_str(), value.clone())).collect())
    }
}

/// Calls the first of `overloads` that the arguments fit.
pub fn call_overloads(overloads: &[&'static Signature], arguments: Arguments<'_>) -> Result<Value> {
    let mut nearest: Option<(&Signature, Unbound)> = None;
    for &row in overloads {
        match Binder::new(row.parameters, arguments).and_then(|binder| binder.call(row)) {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(error)) | Err(Unbound::Failed(error)) => return Err(error.in_users_call(row.name())),
            Err(mismatch) if nearest.as_ref().is_none_or(|(_, best)| progress(&mismatch) > progress(best)) => {
                nearest = Some((row, mismatch));
            }
            Err(_) => {}
        }
    }
    if let Some(outcome) = super::out::call_with_out(overloads, arguments) {
        return outcome;
    }
    let (row, mismatch) = nearest.ok_or_else(|| error!(Argument, "there is nothing to call"))?;
    let usage: Vec<String> = overloads.iter().map(ToString::to_string).collect();
    Err(error!(Argument, "{}; call it as {}", explain(row, &mismatch, arguments), usage.join(" or ")).in_op(row.name()))
}

/// How far binding got, so that the error is about the overload that was probably meant.
fn progress(mismatch: &Unbound) -> usize {
    match mismatch {
        Unbound::TooMany | Unbound::Failed(_) => 0,
        Unbound::UnknownKeyword(_) | Unbound::Repeated(_) => 1,
        Unbound::Missing(index) | Unbound::WrongType(index, _) => 2 + index,
    }
}

fn explain(row: &Signature, mismatch: &Unbound, arguments: Arguments<'_>) -> String {
    let name = |index: &usize| row.parameters[*index].name;
    match mismatch {
        Unbound::TooMany => format!("too many positional arguments ({})", arguments.positional.len()),
        Unbound::UnknownKeyword(position) => {
            let keyword = &arguments.keywords[*position].0;
            let distance = |parameter: &&Parameter| strsim::damerau_levenshtein(parameter.name, keyword);
            match row.parameters.iter().min_by_key(distance).filter(|near| distance(near) <= keyword.len().div_ceil(3))
            {
                Some(near) => format!("there is no argument `{keyword}` (did you mean `{}`?)", near.name),
                None => format!("there is no argument `{keyword}`"),
            }
        }
        Unbound::Repeated(index) => format!("argument `{}` is given twice", name(index)),
        Unbound::Missing(index) => format!("argument `{}` is missing", name(index)),
        Unbound::WrongType(index, given) => {
            format!("argument `{}` must be {}, not this {given}", name(index), (row.parameters[*index].expected)())
        }
        Unbound::Failed(error) => error.to_string(),
    }
}
