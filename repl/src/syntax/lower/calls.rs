//! Lowers calls.

use super::Lowerer;
use crate::syntax::tree::{Expr, ExprKind};
use crate::syntax::{Argument, Arguments, Diagnostic, Global, MethodCall, Name, NamedCall, Op, Result};

type Written = [(Argument, Expr)];

impl Lowerer<'_> {
    pub(super) fn call(&mut self, callee: &Expr, arguments: &Written, at: usize) -> Result<Op> {
        match &callee.kind {
            ExprKind::Attribute(receiver, name) => self.method_call(receiver, name, arguments, None),
            ExprKind::Name(name) if &**name != "this" => self.named_call(name, arguments, at),
            _ => Ok(Op::Call(self.boxed(callee)?, self.arguments(arguments)?)),
        }
    }

    fn arguments(&mut self, arguments: &Written) -> Result<Arguments> {
        arguments.iter().map(|(passing, value)| Ok((passing.clone(), self.expression(value)?))).collect()
    }

    fn method_call(&mut self, receiver: &Expr, name: &Name, rest: &Written, as_function: Option<Global>) -> Result<Op> {
        let receiver = if as_function.is_some() { self.checked_path(receiver)? } else { self.path(receiver)? };
        let arguments = match rest {
            // `random.shuffle(items)` changes its argument, so it needs to know what holds that.
            [(passing, items)] if &**name == "shuffle" => {
                vec![(passing.clone(), Op::Read(self.checked_path(items)?.into()).at(items.at))]
            }
            [(passing, items), others @ ..] if matches!(&**name, "all_gather_object" | "broadcast_object_list") => {
                let items = (passing.clone(), Op::Read(self.checked_path(items)?.into()).at(items.at));
                std::iter::once(items).chain(self.arguments(others)?).collect()
            }
            _ => self.arguments(rest)?,
        };
        Ok(Op::Method(Box::new(MethodCall { receiver, name: name.clone(), arguments, as_function })))
    }

    fn named_call(&mut self, name: &Name, written: &Written, at: usize) -> Result<Op> {
        let variable = self.variable(name).map(|(variable, _)| variable);
        let starts_with_text = matches!(
            written,
            [(Argument::Positional, Expr { kind: ExprKind::Str(_) | ExprKind::Char(_), parenthesized: false, .. }), ..]
        );
        self.out.has_computed_options |= &**name == "arg" && !starts_with_text;
        let function = self.global(name, at);
        self.check_presence(name, at);
        if variable.is_none() && !matches!(&**name, "super" | "Fn") {
            self.refuse_later_variable(name, at)?;
            self.note_if_undefined(&function, true);
        }
        // Rhai's `set(array, index, value)` is not Python's `set(items)`.
        let is_rhais = if &**name == "set" { written.len() == 3 } else { !self.is_global(name) };
        if variable.is_none() && is_rhais && !function.is_variable {
            match (&**name, written) {
                ("super", _) => return self.super_call(at),
                ("Fn", [(Argument::Positional, name)]) => return self.boxed(name).map(Op::FunctionNamed),
                // In Rhai, `push(items, x)` changes `items`.
                (_, [(Argument::Positional, receiver), rest @ ..]) => {
                    return self.method_call(receiver, name, rest, Some(function));
                }
                _ => {}
            }
        }
        let mut arguments = self.arguments(written)?;
        if let ("next", None, [(_, Expr { kind: ExprKind::Call(..), at, .. }), ..]) = (&**name, variable, written) {
            let (passing, call) = arguments.remove(0);
            arguments.insert(0, (passing, Op::Generated(function.index, Box::new(call)).at(*at)));
        }
        Ok(Op::CallNamed(Box::new(NamedCall { variable, function, arguments })))
    }

    /// `super()`, and Python's older `super(Class, self)`.
    fn super_call(&mut self, at: usize) -> Result<Op> {
        match (self.class, self.variable("self")) {
            (Some(class), Some((instance, _))) => Ok(Op::Super(instance, class)),
            _ => Err(Diagnostic::new(at, "`super()` works only in a method that takes `self`")),
        }
    }
}
