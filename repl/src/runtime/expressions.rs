//! Operators and literals.

use super::machine::{Flow, Machine};
use crate::syntax::{BinaryOp, Node, Op, Piece, UnaryOp};
use crate::values::{self, Array, Dynamic, Form, List, Map, numpy};

impl Machine<'_> {
    pub(super) fn binary(&mut self, op: BinaryOp, operands @ [left, right]: &[Node; 2]) -> Flow {
        if let Some(result) = self.arithmetic(op, operands) {
            return Ok(Dynamic::Int(result));
        }
        let left = self.eval(left)?;
        if matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Coalesce) {
            return if decides(op, &left)? { Ok(left) } else { self.eval(right) };
        }
        if let (BinaryOp::In | BinaryOp::NotIn, Op::Variable(variable)) = (op, &right.op)
            && let Some(is_there) = self.has_key(*variable, &left)
        {
            return Ok((is_there == (op == BinaryOp::In)).into());
        }
        self.eval(right).and_then(|right| apply(op, left, right))
    }

    pub(super) fn unary(&mut self, op: UnaryOp, operand: &Node) -> Flow {
        let operand = self.eval(operand)?;
        let is_numpys = numpy::is_array(&operand);
        Ok(numpy::follow(values::unary(op, operand)?, is_numpys))
    }

    #[inline]
    pub(super) fn holds(&mut self, condition: &Node) -> Flow<bool> {
        self.eval(condition).and_then(|value| self.located(values::truth(&value), condition.at))
    }

    pub(super) fn any(&mut self, conditions: &[Node]) -> Flow {
        for condition in conditions {
            if self.holds(condition)? {
                return Ok(true.into());
            }
        }
        Ok(false.into())
    }

    pub(super) fn each(&mut self, nodes: &[Node]) -> Flow<Array> {
        let mut values = Array::with_capacity(nodes.len());
        for node in nodes {
            values.push(self.eval(node)?);
        }
        Ok(values)
    }

    pub(super) fn list(&mut self, items: &[Node], is_tuple: bool) -> Flow {
        self.each(items).map(|items| List::new(items, Form::written(is_tuple)).into())
    }

    pub(super) fn map(&mut self, entries: &[(usize, Node)]) -> Flow {
        let entries = entries.iter().map(|(key, value)| Ok((self.unit.texts[*key].clone(), self.eval(value)?)));
        Ok(Map::new(entries.collect::<Flow<_>>()?, Form::List).into())
    }

    pub(super) fn slice(&mut self, [start, stop, step]: &[Node; 3]) -> Flow {
        Ok(values::slice(&self.eval(start)?, &self.eval(stop)?, &self.eval(step)?)?)
    }

    pub(super) fn template(&mut self, pieces: &[Piece<Node>]) -> Flow {
        self.format(pieces).map(Dynamic::from)
    }

    fn format(&mut self, pieces: &[Piece<Node>]) -> Flow<String> {
        let mut text = String::new();
        for piece in pieces {
            match piece {
                Piece::Text(literal) => text += literal,
                Piece::Hole { value, repr, spec } => {
                    let value = self.eval(value)?;
                    let value = if *repr { values::repr(&value)?.into() } else { value };
                    let part = values::formatted(&value, &self.format(spec)?)?;
                    values::check_length(text.len().checked_add(part.len()))?;
                    text += &part;
                }
            }
        }
        Ok(text)
    }

    pub(super) fn echo(&mut self, value: &Node) -> Flow {
        let value = self.eval(value)?;
        if !value.is_unit() {
            self.host().print(&(values::repr(&value)? + "\n"))?;
            self.unit.globals.slot("_").predefine(value);
        }
        Ok(Dynamic::None)
    }
}

#[inline]
fn apply(op: BinaryOp, left: Dynamic, right: Dynamic) -> Flow {
    let is_numpys = numpy::give_array(&left, &right);
    Ok(numpy::follow(values::binary(op, left, right)?, is_numpys))
}

/// Whether the left operand of `&&`, `||` or `??` is the result.
fn decides(op: BinaryOp, left: &Dynamic) -> values::Result<bool> {
    if op == BinaryOp::Coalesce { Ok(!left.is_unit()) } else { Ok(values::truth(left)? == (op == BinaryOp::Or)) }
}
