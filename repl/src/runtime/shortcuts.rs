//! What plain loops do most: integer arithmetic, an element of a variable's list or dict, `in`, `get`
//! and `append`.
//!
//! These work on the value while its variable lends it, which spares the counting of a holder and the search for a
//! method. Each gives `None` for any other value, and for whatever would fail, and the general path then takes over.

use mindtorch::{Dict, Value};

use super::machine::{Flow, Local, Machine};
use super::place::spelled;
use crate::syntax::{BinaryOp, Node, Op, Path, Root, Step, Variable};
use crate::values::{self, Dynamic, Handle, dict};

/// The variable that is all there is to a path, unless it is a constant.
#[inline]
pub(super) fn bare_variable(path: &Path) -> Option<Variable> {
    match path.root {
        Root::Variable { variable, is_constant: false, .. } if path.steps.is_empty() => Some(variable),
        _ => None,
    }
}

#[inline]
fn as_dict(value: &Dynamic) -> Option<&Dict> {
    if let Handle::Library(Value::Dict(dict)) = values::handle(value)? { Some(dict) } else { None }
}

impl Machine<'_> {
    /// Arithmetic on integers from literals, a block's variables and lists, which needs no value to be made.
    #[inline]
    pub(super) fn arithmetic(&mut self, op: BinaryOp, [left, right]: &[Node; 2]) -> Option<i64> {
        match op {
            BinaryOp::Add => self.integer(left)?.checked_add(self.integer(right)?),
            BinaryOp::Sub => self.integer(left)?.checked_sub(self.integer(right)?),
            BinaryOp::Mul => self.integer(left)?.checked_mul(self.integer(right)?),
            _ => None,
        }
    }

    fn integer(&mut self, node: &Node) -> Option<i64> {
        match &node.op {
            Op::Int(value) => Some(*value),
            Op::Variable(Variable::Local(slot)) => match self.locals[*slot] {
                Local::Own(Dynamic::Int(value)) => Some(value),
                _ => None,
            },
            Op::Binary(op, operands) => self.arithmetic(*op, operands),
            Op::Read(path) => {
                let (Root::Variable { variable, .. }, [(Step::Index(index), _)]) = (&path.root, &path.steps[..]) else {
                    return None;
                };
                let position = usize::try_from(self.integer(index)?).ok()?;
                self.with_variable(*variable, |owner| {
                    let items = owner.as_list()?;
                    items.note_read();
                    items.get(position)?.as_int()
                })
            }
            _ => None,
        }
    }

    /// `variable[index]`
    #[inline]
    pub(super) fn element(&mut self, variable: Variable, index: &Dynamic) -> Option<Dynamic> {
        self.with_variable(variable, |owner| match (&*owner, index) {
            (Dynamic::List(items), Dynamic::Int(position)) => {
                items.note_read();
                items.get(usize::try_from(*position).ok()?).cloned()
            }
            _ => dict::find(as_dict(owner)?, index).ok()?,
        })
    }

    /// `key in variable`
    #[inline]
    pub(super) fn has_key(&mut self, variable: Variable, key: &Dynamic) -> Option<bool> {
        self.with_variable(variable, |owner| dict::contains(as_dict(owner)?, key).ok())
    }

    #[inline]
    pub(super) fn dict_in(&mut self, variable: Variable) -> Option<Dict> {
        self.with_variable(variable, |owner| as_dict(owner).cloned())
    }

    /// `receiver.name(arguments)`, for the call at `at`. It takes the arguments only if it makes the call.
    #[inline]
    pub(super) fn common_method(
        &mut self,
        receiver: &Path,
        name: &str,
        arguments: &mut [Dynamic],
        at: usize,
    ) -> Option<Flow> {
        let (unit, variable) = (self.unit, bare_variable(receiver)?);
        self.with_variable(variable, |owner| match (name, arguments) {
            ("get", [key, default]) => {
                Some(Ok(dict::find(as_dict(owner)?, key).ok()?.unwrap_or_else(|| default.take())))
            }
            ("append" | "push", [item]) if owner.is_array() => {
                owner.note_read();
                let parted =
                    owner.part_from_others(usize::MAX, &|| (unit.location(at), format!("`{}`", spelled(receiver))));
                let Dynamic::List(items) = owner else { return None };
                let appended = parted.and_then(|()| {
                    let items = items.to_mut();
                    values::reserve(items, 1).map(|()| items.push(item.take()))
                });
                Some(appended.map(Dynamic::from).map_err(Into::into))
            }
            _ => None,
        })
    }
}
