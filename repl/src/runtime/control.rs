//! Blocks, conditions, loops, `with`, `throw` and `catch`.

use std::ops::Range;

use super::machine::{Flow, Local, Machine, Stop};
use crate::fault::{Cause, Fault, fail};
use crate::syntax::{For, Node, Try, Variable, While, With};
use crate::values::{self, Dynamic, Handle, Items, Result};

impl Machine<'_> {
    /// Gives the value of the last statement.
    pub(super) fn statements(&mut self, statements: &[Node]) -> Flow {
        let mut result = Ok(Dynamic::None);
        for (position, statement) in statements.iter().enumerate() {
            // A value that nobody wants must not keep a tensor alive, or make a list look shared.
            drop(result?);
            if position > 0 {
                self.checkpoint(statement.at)?;
            }
            result = self.eval(statement);
        }
        result
    }

    /// Comes between statements, and before every round of a loop.
    #[inline]
    pub(super) fn checkpoint(&self, at: usize) -> Flow<()> {
        self.located(self.host().check_interrupt().and_then(|()| values::check_memory()), at)
    }

    pub(super) fn block(&mut self, statements: &[Node], slots: &Range<usize>) -> Flow {
        let result = self.statements(statements);
        self.clear(slots);
        result
    }

    #[inline]
    pub(super) fn clear(&mut self, slots: &Range<usize>) {
        self.locals[slots.clone()].iter_mut().rev().for_each(|local| *local = Local::EMPTY);
    }

    pub(super) fn if_chain(&mut self, branches: &[(Node, Node)], otherwise: Option<&Node>) -> Flow {
        let mut chosen = otherwise;
        for (condition, body) in branches {
            if self.holds(condition)? {
                chosen = Some(body);
                break;
            }
        }
        match chosen {
            Some(body) => self.eval(body),
            None => Ok(Dynamic::None),
        }
    }

    pub(super) fn jump(&mut self, value: &Node, stop: Stop) -> Flow {
        self.carried = self.eval(value)?;
        Err(stop)
    }

    /// Runs a loop's body once, and says whether the loop goes on.
    #[inline]
    fn round(&mut self, body: &Node) -> Flow<bool> {
        self.checkpoint(body.at)?;
        match self.eval(body) {
            Ok(_) | Err(Stop::Continue) => Ok(true),
            Err(Stop::Break) => Ok(false),
            Err(stop) => Err(stop),
        }
    }

    pub(super) fn while_loop(&mut self, While { condition, until, runs_first, body }: &While) -> Flow {
        let mut skips_test = *runs_first;
        while skips_test || self.holds(condition)? != *until {
            self.checkpoint(body.at)?;
            skips_test = match self.eval(body) {
                Ok(_) => false,
                // As in Rhai, `continue` in a `do` skips the condition.
                Err(Stop::Continue) => *runs_first,
                Err(Stop::Break) => return Ok(self.carried.take()),
                Err(stop) => return Err(stop),
            };
        }
        Ok(Dynamic::None)
    }

    pub(super) fn for_loop(&mut self, code: &For) -> Flow {
        let iterable = self.eval(&code.iterable)?;
        let items = self.located(values::iterate(iterable), code.iterable.at)?;
        let result = self.rounds(code, items);
        self.clear(&code.slots);
        result
    }

    fn rounds(&mut self, code: &For, mut items: Items) -> Flow {
        for count in 0.. {
            if !self.advance(code, &mut items, count)? {
                break;
            }
            if !self.round(&code.body)? {
                return Ok(self.carried.take());
            }
        }
        Ok(Dynamic::None)
    }

    /// Gives the loop's variables their next values, if there are any.
    #[inline]
    fn advance(&mut self, code: &For, items: &mut Items, count: i64) -> Flow<bool> {
        let at = code.iterable.at;
        let item = self.located(items.next().transpose(), at)?;
        if crate::console::wants_attention() {
            self.located(self.attend(at), at)?;
        }
        let Some(item) = item else { return Ok(false) };
        if let Some(counter) = code.counter {
            self.located(refuse_pair(&item), at)?;
            self.set(Variable::Local(counter), count.into());
        }
        self.put(&code.target, item).map(|()| true)
    }

    pub(super) fn with(&mut self, With { context, alias, body }: &With) -> Flow {
        let manager = self.eval(context)?;
        let entered = self.located(values::enter(&manager), context.at)?;
        if let Some(alias) = alias {
            self.locals[*alias] = Local::Own(entered);
        }
        let result = self.eval(body);
        let problem = if let Err(Stop::Unwinding(fault)) = &result { Some(fault.clone()) } else { None };
        self.located(values::exit(&manager, problem), context.at)?;
        result
    }

    pub(super) fn throw(&mut self, value: &Node) -> Flow {
        let value = self.eval(value)?;
        if let Some(fault) = values::as_problem(&value) {
            return Err(Stop::Unwinding(fault));
        }
        let message = if value.is_unit() { "the script threw an error".into() } else { values::text(&value)? };
        Err(Fault::new(Cause::Thrown(values::foreign(value)), message).into())
    }

    pub(super) fn try_catch(&mut self, code: &Try) -> Flow {
        match self.eval(&code.body) {
            Err(Stop::Unwinding(fault)) if fault.is_catchable() => self.handle(code, fault),
            result => result,
        }
    }

    pub(super) fn finally(&mut self, [attempt, cleanup]: &[Node; 2]) -> Flow {
        let result = self.eval(attempt);
        // The cleanup may have a `break` of its own.
        let carried = self.carried.take();
        self.eval(cleanup)?;
        self.carried = carried;
        result
    }

    fn handle(&mut self, Try { problem, name, handler, .. }: &Try, fault: Fault) -> Flow {
        let thrown =
            if let Cause::Thrown(value) = fault.cause() { Some(values::from_value(value.clone())) } else { None };
        let caught = Dynamic::from(Handle::Problem(fault));
        if let Some(name) = name {
            self.locals[*name] = Local::Own(thrown.unwrap_or_else(|| caught.clone()));
        }
        self.locals[*problem] = Local::Own(caught);
        self.eval(handler).map(|_| Dynamic::None)
    }
}

fn refuse_pair(item: &Dynamic) -> Result<()> {
    if values::is_pair(item) {
        fail!(
            "`for (a, b) in` makes `b` a counter and does not unpack; write `for a, b in ...` to unpack, or \
             `for i, item in enumerate(...)` to count"
        );
    }
    Ok(())
}
