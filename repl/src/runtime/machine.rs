//! One running call: its variables, and the walk over its code.

use std::sync::Arc;

use super::anomaly;
use super::unit::Unit;
use crate::console::wants_attention;
use crate::fault::{Fault, Frame};
use crate::host::Host;
use crate::syntax::{Body, Name, Node, Op, Variable};
use crate::values::{self, Cell, Dynamic, Result};

/// Why a node gives no value.
pub(super) enum Stop {
    /// It failed itself, so the fault does not have its place yet.
    Failed(Fault),
    /// An error is on its way through.
    Unwinding(Fault),
    /// The values of `break` and `return` wait in [`Machine::carried`].
    Break,
    Continue,
    Return,
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Failed(fault)
    }
}

pub(super) type Flow<T = Dynamic> = std::result::Result<T, Stop>;

/// A variable moves to a cell when something else is to share it.
#[derive(Clone)]
pub(super) enum Local {
    Own(Dynamic),
    Shared(Cell),
}

impl Local {
    pub const EMPTY: Self = Self::Own(Dynamic::None);
}

pub(super) struct Machine<'m> {
    pub unit: &'m Arc<Unit>,
    /// `None` at the top level.
    pub function: Option<&'m Name>,
    pub locals: Vec<Local>,
    captured: &'m [Cell],
    pub carried: Dynamic,
    /// The offset of the call whose result this function gives, if that is to be a hook's.
    pub hook_result: Option<usize>,
}

impl<'m> Machine<'m> {
    pub fn new(unit: &'m Arc<Unit>, function: Option<&'m Name>, body: &Body, captured: &'m [Cell]) -> Self {
        let locals = vec![Local::EMPTY; body.slots];
        Self { unit, function, locals, captured, carried: Dynamic::None, hook_result: None }
    }

    pub fn host(&self) -> &'m Host {
        &self.unit.globals.host
    }

    /// The value of a body or a default that has run.
    pub fn outcome(&mut self, flow: Flow) -> Result {
        match flow {
            Ok(value) => Ok(value),
            Err(Stop::Failed(fault) | Stop::Unwinding(fault)) => Err(fault),
            Err(Stop::Break | Stop::Continue | Stop::Return) => Ok(self.carried.take()),
        }
    }

    /// Lends a variable. `visit` must run no script code.
    #[inline]
    pub fn with_variable<T>(&mut self, variable: Variable, visit: impl FnOnce(&mut Dynamic) -> T) -> T {
        match variable {
            Variable::Local(slot) => match &mut self.locals[slot] {
                Local::Own(value) => visit(value),
                Local::Shared(cell) => cell.with(visit),
            },
            Variable::Captured(position) => self.captured[position].with(visit),
        }
    }

    #[inline]
    pub fn get(&mut self, variable: Variable) -> Dynamic {
        self.with_variable(variable, |value| value.clone())
    }

    #[inline]
    pub fn set(&mut self, variable: Variable, value: Dynamic) {
        drop(self.with_variable(variable, |held| std::mem::replace(held, value)));
    }

    pub fn share(&mut self, variable: Variable) -> Cell {
        match variable {
            Variable::Captured(position) => self.captured[position].clone(),
            Variable::Local(slot) => {
                let cell = match std::mem::replace(&mut self.locals[slot], Local::EMPTY) {
                    Local::Own(value) => Cell::new(value),
                    Local::Shared(cell) => cell,
                };
                self.locals[slot] = Local::Shared(cell.clone());
                cell
            }
        }
    }

    /// Gives a fault its place, unless it has one.
    #[cold]
    pub fn locate(&self, stop: Stop, at: usize) -> Stop {
        let Stop::Failed(fault) = stop else { return stop };
        Stop::Unwinding(fault.through(Frame { location: self.unit.location(at), function: self.function.cloned() }))
    }

    #[inline]
    pub fn located<T>(&self, result: Result<T>, at: usize) -> Flow<T> {
        result.map_err(|fault| self.locate(fault.into(), at))
    }

    #[inline]
    pub fn eval(&mut self, node: &Node) -> Flow {
        let mut result = match &node.op {
            Op::Int(value) => return Ok(Dynamic::Int(*value)),
            Op::Variable(variable) => self.read_variable(*variable),
            _ if mindtorch::autograd::is_anomaly_enabled() => anomaly::watching(self, node),
            _ => self.operate(node),
        };
        if result.is_err() || wants_attention() {
            self.conclude(&mut result, node.at);
        }
        result
    }

    fn read_variable(&mut self, variable: Variable) -> Flow {
        let value = self.get(variable);
        value.note_read();
        Ok(value)
    }

    /// It works in place, so that [`Self::eval`] need not copy each result.
    #[inline(never)]
    fn conclude(&mut self, result: &mut Flow, at: usize) {
        *result = match std::mem::replace(result, Ok(Dynamic::None)) {
            Ok(value) => self.located(self.attend(at), at).map(|()| value),
            Err(stop @ Stop::Failed(_)) => Err(self.locate(stop, at)),
            passing => passing,
        };
    }

    /// Each arm is one call, so that a recursion takes little stack, even without optimisation.
    pub fn operate(&mut self, node: &Node) -> Flow {
        match &node.op {
            Op::Read(path) => self.read(path),
            Op::Binary(op, operands) => self.binary(*op, operands),
            Op::Call(callee, arguments) => self.call(callee, arguments, node.at),
            Op::CallNamed(call) => self.call_named(call, node.at),
            Op::Method(call) => self.method(call, node.at),
            Op::Glance { call, only_first } => self.glance(call, *only_first, node.at),
            Op::Assign(target, value) => self.assign(target, value),
            Op::Update(path, op, operand) => self.update(path, *op, operand, node.at),
            Op::Block(statements, slots) => self.block(statements, slots),
            Op::If(branches, otherwise) => self.if_chain(branches, otherwise.as_deref()),
            Op::While(code) => self.while_loop(code),
            Op::For(code) => self.for_loop(code),
            Op::With(code) => self.with(code),
            Op::Try(code) => self.try_catch(code),
            Op::Finally(parts) => self.finally(parts),
            Op::Delete(target) => self.delete(target, node.at),
            Op::Require { variable, global, name } => self.require(*variable, *global, name),
            Op::Spread { parts, is_tuple } => self.spread(parts, *is_tuple),
            Op::Dict(entries) => self.dict(entries),
            Op::Collect(collection, source, code) => self.collect(*collection, source, code),
            Op::Generator { source, code, slots, captures } => self.generator(source, code, *slots, captures),
            Op::Break(value) => self.jump(value, Stop::Break),
            Op::Continue => Err(Stop::Continue),
            Op::Return(value) => self.jump(value, Stop::Return),
            Op::Throw(value) => self.throw(value),
            Op::Unary(op, operand) => self.unary(*op, operand),
            Op::Any(conditions) => self.any(conditions),
            Op::List { items, is_tuple } => self.list(items, *is_tuple),
            Op::Map(entries) => self.map(entries),
            Op::Format(pieces) => self.template(pieces),
            Op::Slice(bounds) => self.slice(bounds),
            Op::Generated(next, call) => self.generated(*next, call),
            Op::FunctionNamed(name) => self.function_named(name),
            Op::Super(instance, class) => self.superclass_view(*instance, *class),
            Op::Function(code, captures) => self.function(code, captures),
            Op::Overloads(functions) => self.overloads(functions),
            Op::Class(class) => self.class(class, node.at),
            Op::Import(path) => self.import(path),
            Op::Echo(value) => self.echo(value),
            Op::Variable(variable) => self.read_variable(*variable),
            Op::None
            | Op::Bool(_)
            | Op::Int(_)
            | Op::Float(_)
            | Op::Char(_)
            | Op::Text(_)
            | Op::Ellipsis
            | Op::Absent
            | Op::IsNone(_)
            | Op::Copy(_) => self.leaf(&node.op),
        }
    }

    fn leaf(&mut self, op: &Op) -> Flow {
        Ok(match *op {
            Op::Bool(value) => value.into(),
            Op::Int(value) => value.into(),
            Op::Float(value) => value.into(),
            Op::Char(value) => value.into(),
            Op::Text(position) => self.unit.texts[position].clone().into(),
            Op::Ellipsis => values::ellipsis(),
            Op::Absent => super::deletion::absent(),
            Op::IsNone(variable) => self.get(variable).is_unit().into(),
            Op::Copy(variable) => values::own_copy(&self.get(variable)),
            _ => Dynamic::None,
        })
    }
}
