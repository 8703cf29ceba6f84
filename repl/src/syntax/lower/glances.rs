//! Spares `key in d.keys()`, `len(d.keys())` and `next(iter(d.items()))` the list of all entries.

use super::Lowerer;
use crate::syntax::{Argument, BinaryOp, Node, Op};

impl Lowerer<'_> {
    /// Looks at an operation whose operands have been lowered.
    pub(super) fn find_glance(&self, op: &mut Op) {
        match op {
            Op::Binary(BinaryOp::In | BinaryOp::NotIn, operands) => mark(&mut operands[1], false),
            _ => {
                if let Some(keys) = self.first_argument(op, "len") {
                    mark(keys, false);
                } else if let Some(Node { op: Op::Generated(_, iterator), .. }) = self.first_argument(op, "next")
                    && let Some(entries) = self.first_argument(&mut iterator.op, "iter")
                {
                    mark(entries, true);
                }
            }
        }
    }

    /// The first argument, if this is a call of the predefined function of this name.
    fn first_argument<'o>(&self, op: &'o mut Op, name: &str) -> Option<&'o mut Node> {
        let Op::CallNamed(call) = op else { return None };
        let is_predefined = *call.function.name == *name && call.variable.is_none() && !self.globals.contains(name);
        call.arguments
            .first_mut()
            .filter(|(passing, _)| is_predefined && *passing == Argument::Positional)
            .map(|(_, node)| node)
    }
}

fn mark(node: &mut Node, only_first: bool) {
    let names: &[&str] = if only_first { &["keys", "values", "items"] } else { &["keys"] };
    node.op = match std::mem::replace(&mut node.op, Op::None) {
        Op::Method(call) if call.arguments.is_empty() && call.as_function.is_none() && names.contains(&&*call.name) => {
            Op::Glance { call, only_first }
        }
        other => other,
    };
}
