//! Assignments and unpacking.

use super::machine::{Flow, Local, Machine};
use super::place::{Holder, Receiver};
use super::shortcuts::bare_variable;
use crate::fault::{counted, fail};
use crate::syntax::{BinaryOp, Node, Op, Path, Step, Target, Variable};
use crate::values::{self, Array, Cell, Dynamic, Key, Result, Updated};

impl Machine<'_> {
    pub(super) fn assign(&mut self, target: &Target, value: &Node) -> Flow {
        match (target, &value.op) {
            (Target::Nothing, _) => self.eval(value),
            (Target::Variable(variable), Op::Binary(BinaryOp::Add, operands))
                if matches!(operands[0].op, Op::Variable(left) if left == *variable)
                    && self.with_variable(*variable, |held| held.is_string()) =>
            {
                self.extend_text(*variable, &operands[1], value.at)
            }
            _ => self.eval(value).and_then(|value| self.put(target, value)).map(Dynamic::from),
        }
    }

    /// `text = text + more`, which as in CPython copies nothing.
    fn extend_text(&mut self, variable: Variable, more: &Node, at: usize) -> Flow {
        let (text, more) = (self.get(variable), self.eval(more)?);
        let is_unchanged =
            |held: &mut Dynamic| matches!((held, &text), (Dynamic::Text(a), Dynamic::Text(b)) if a.is_same(b));
        let result = match values::as_text(&more).filter(|_| self.with_variable(variable, is_unchanged)) {
            Some(more) => {
                drop(text);
                self.with_variable(variable, |text| values::append_text(text, &more))
            }
            None => values::binary(BinaryOp::Add, text, more).map(|whole| self.set(variable, whole)),
        };
        self.located(result, at).map(Dynamic::from)
    }

    #[inline]
    pub(super) fn put(&mut self, target: &Target, value: Dynamic) -> Flow<()> {
        match target {
            Target::Nothing => {}
            Target::Declare(slot) => self.locals[*slot] = Local::Own(value),
            Target::Variable(variable) => self.set(*variable, value),
            Target::TopLevel { slot, global } => {
                let cell = Cell::new(value);
                self.unit.slots[*global].set_variable(Some(cell.clone()));
                self.locals[*slot] = Local::Shared(cell);
            }
            Target::Function(global) => self.unit.slots[*global].define(value),
            Target::Constant(global) => {
                self.unit.slots[*global].define(value);
                self.unit.slots[*global].set_variable(None);
            }
            Target::Part(owner, last, at) => {
                return self.put_part(owner, last, value, *at).map_err(|stop| self.locate(stop, *at));
            }
            Target::Gather { targets, star, at } => return self.gather_rest(targets, *star, value, *at),
            Target::Global(global) => match self.unit.slots[global.index].variable() {
                Some(variable) => variable.set(value),
                None => return self.located(Err(self.missing(global)), global.at),
            },
            Target::Unpack(targets, at) => return self.unpack(targets, value, *at),
        }
        Ok(())
    }

    fn unpack(&mut self, targets: &[Target], value: Dynamic, at: usize) -> Flow<()> {
        if let Some(items) = value.as_list().filter(|items| items.len() == targets.len()) {
            items.note_read();
            return targets.iter().zip(items.iter()).try_for_each(|(target, item)| self.put(target, item.clone()));
        }
        let items = self.located(exactly(targets.len(), value), at)?;
        targets.iter().zip(items).try_for_each(|(target, item)| self.put(target, item))
    }

    fn put_part(&mut self, owner: &Path, last: &Step, value: Dynamic, at: usize) -> Flow<()> {
        if let (Some(variable), Step::Index(key)) = (bare_variable(owner), last)
            && let Some(dict) = self.dict_in(variable)
        {
            return Ok(values::dict::put(&dict, self.eval(key)?, value)?);
        }
        let mut place = self.place(owner)?;
        let key = self.key_in(&mut place, last)?;
        place.open()?;
        if let Some(owner) = values::handle(place.value()?) {
            return Ok(values::set(owner, &key, value)?);
        }
        let assignment = values::plan_assignment(place.value()?, &key, value, |element| place.admit(element))?;
        self.change(&mut place, at, |owner, change| assignment.apply(owner, change).map(Dynamic::from))?;
        Ok(())
    }

    pub(super) fn update(&mut self, path: &Path, op: BinaryOp, operand: &Node, at: usize) -> Flow {
        let mut target = self.place(path)?;
        target.open()?;
        let current = Some(target.value()?).filter(|value| !values::grows_in_place(op, value)).cloned();
        let (operand, replaced) = if operand.is_quiet() {
            (self.eval(operand)?, None)
        } else {
            self.watching(&mut target, |this| this.eval(operand))?
        };
        let Some(current) = current else {
            // As in Python, the target's value is the one from before the operand.
            replaced.map(|former| self.restore(&mut target, former, at)).transpose()?;
            return Ok(values::grow(&mut Receiver::new(self, &mut target, at), operand)?.into());
        };
        match (values::update(op, current, operand)?, &target.holder) {
            // An index may have picked a copy, as a mask does.
            (Updated::InPlace(value), Holder::Object(_, Key::Index(_) | Key::Indices(_))) if !target.is_nested() => {
                self.store(&mut target, value, at)?;
            }
            (Updated::InPlace(_), _) => {}
            (Updated::New(value), _) => self.store(&mut target, value, at)?,
        }
        Ok(Dynamic::None)
    }
}

/// The items of a value that must have `count` of them.
fn exactly(count: usize, value: Dynamic) -> Result<Array> {
    if value.is_map() {
        fail!("a map has no order to unpack it in; read its keys one by one");
    }
    let items: Array = values::iterate(value)?.take(count + 1).collect::<Result<_>>()?;
    if items.len() != count {
        let found = if items.len() > count { "more".into() } else { items.len().to_string() };
        fail!("expected {} to unpack, but found {found}", counted(count, "value"));
    }
    Ok(items)
}
