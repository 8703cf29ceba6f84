//! Functions, methods and closures written in a script.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::machine::{Flow, Local, Machine, Stop};
use super::unit::Unit;
use crate::fault::{counted, fail};
use crate::host::Host;
use crate::syntax::{ClassDefinition, Ending, Function, Node, THIS, Variable};
use crate::values::{self, Args, Callable, Cell, Class, Dynamic, Handle, Key, Result};

/// Python's default.
const MAX_CALL_DEPTH: usize = 1000;

impl Machine<'_> {
    /// Makes a function. The variables it captures become cells that it shares with this call.
    pub(super) fn function(&mut self, code: &Arc<Function>, captures: &[Variable]) -> Flow {
        let captured = captures.iter().map(|variable| self.share(*variable)).collect();
        let function = ScriptFunction { code: Arc::clone(code), unit: Arc::clone(self.unit), captured };
        let function = Handle::Function(Arc::new(function));
        Ok(if captures.is_empty() { function } else { values::suspect(function) }.into())
    }

    fn functions(&mut self, nodes: &[Node]) -> Flow<Vec<Arc<dyn Callable>>> {
        let callable = |value: Dynamic| {
            if let Ok(Handle::Function(function)) = value.into_handle() { Some(function) } else { None }
        };
        Ok(self.each(nodes)?.into_iter().filter_map(callable).collect())
    }

    pub(super) fn overloads(&mut self, functions: &[Node]) -> Flow {
        Ok(values::function(Overloads(self.functions(functions)?)))
    }

    pub(super) fn class(
        &mut self,
        ClassDefinition { name, base, methods, attributes }: &ClassDefinition,
        at: usize,
    ) -> Flow {
        let base = self.eval(base)?;
        let class = Class::define(name.clone(), &base, self.functions(methods)?, self.unit.location(at))?;
        if let Some(class) = values::handle(&class) {
            attributes
                .iter()
                .try_for_each(|(name, value)| values::set(class, &Key::Attribute(name), self.get(*value)))?;
        }
        Ok(class)
    }
}

struct ScriptFunction {
    code: Arc<Function>,
    unit: Arc<Unit>,
    captured: Vec<Cell>,
}

impl ScriptFunction {
    /// Gives the parameters their values.
    fn bind(&self, machine: &mut Machine, args: &mut Args) -> Result<()> {
        let Function { parameters, positional, has_rest, has_keywords, .. } = &*self.code;
        let count = args.positional.len();
        if count != parameters.len() || count != *positional || !args.keywords.is_empty() || *has_rest || *has_keywords
        {
            return self.bind_by_name(machine, args);
        }
        let slots = machine.locals[THIS + 1..].iter_mut();
        slots.zip(&mut args.positional).for_each(|(slot, value)| *slot = Local::Own(value.take()));
        Ok(())
    }

    fn bind_by_name(&self, machine: &mut Machine, args: &mut Args) -> Result<()> {
        let Function { full_name, parameters, positional, has_rest, has_keywords, .. } = &*self.code;
        let names = || parameters.iter().map(|(name, _)| &**name);
        let mut given: SmallVec<[Option<Dynamic>; 6]> = smallvec![None; parameters.len()];
        args.fill(full_name, names(), *positional, &mut given)?;
        if *has_rest {
            given.push(Some(Dynamic::own_tuple(args.positional.drain(..).collect())));
        }
        if *has_keywords {
            given.push(Some(values::dict(args.keywords.drain(..).map(|(name, value)| ((&*name).into(), value)))?));
        }
        let hidden = usize::from(self.takes_self());
        args.refuse_rest(full_name, names().skip(hidden), positional.saturating_sub(hidden))?;
        let mut paired = parameters.iter().zip(&given);
        if let Some(((name, _), _)) = paired.find(|((_, default), given)| given.is_none() && default.is_none()) {
            fail!("{full_name}() needs the argument `{name}`");
        }
        for (position, value) in given.into_iter().enumerate() {
            let value = match (value, parameters.get(position)) {
                (None, Some((_, Some(default)))) => {
                    let flow = machine.eval(default);
                    machine.outcome(flow)?
                }
                (value, _) => value.unwrap_or_default(),
            };
            machine.locals[THIS + 1 + position] = Local::Own(value);
        }
        Ok(())
    }

    /// Checks that a call may begin, and binds its arguments.
    fn begin(&self, machine: &mut Machine, this: Option<&Dynamic>, args: &mut Args) -> Result<()> {
        machine.host().check_interrupt()?;
        if let (true, Ending::Value(at)) = (args.is_for_hook, self.code.ending) {
            machine.hook_result = Some(at);
        }
        match this {
            _ if !self.code.uses_this => {}
            None => fail!("{}() uses `this`, so it must be called as a method", self.code.full_name),
            Some(this) => machine.locals[THIS] = Local::Own(this.clone()),
        }
        self.bind(machine, args)
    }

    fn end(&self, machine: &mut Machine, flow: Flow, this: Option<&mut Dynamic>, is_for_hook: bool) -> Result {
        if let Some(this) = this.filter(|_| self.code.uses_this) {
            *this = machine.get(Variable::Local(THIS));
        }
        let is_accidental = matches!(self.code.ending, Ending::Effect) && !matches!(flow, Err(Stop::Return));
        let result = machine.outcome(flow)?;
        if is_for_hook && is_accidental && !result.is_unit() {
            fail!(
                "the value of a hook's last statement would replace what it watches; end the hook with `None` to keep \
                 that, or leave out the last semicolon to replace it"
            );
        }
        Ok(result)
    }
}

impl Callable for ScriptFunction {
    fn name(&self) -> &str {
        &self.code.name
    }

    fn call(&self, args: Args) -> Result {
        self.call_on(None, args)
    }

    fn call_on(&self, this: Option<&mut Dynamic>, mut args: Args) -> Result {
        let _depth = Depth::enter(&self.unit.globals.host)?;
        let mut machine = Machine::new(&self.unit, Some(&self.code.full_name), &self.code.body, &self.captured);
        self.begin(&mut machine, this.as_deref(), &mut args)?;
        let flow = machine.statements(&self.code.body.statements);
        self.end(&mut machine, flow, this, args.is_for_hook)
    }

    fn accepts(&self, count: usize) -> bool {
        let Function { parameters, positional, has_rest, .. } = &*self.code;
        let required = parameters[..*positional].iter().filter(|(_, default)| default.is_none()).count();
        count >= required && (count <= *positional || *has_rest)
    }

    fn takes_self(&self) -> bool {
        self.code.parameters.first().is_some_and(|(first, _)| &**first == "self")
    }

    fn uses_this(&self) -> bool {
        self.code.uses_this
    }

    fn trace(&self, tracer: &mut mindtorch::internal::Tracer) {
        self.captured.iter().for_each(|variable| variable.trace(tracer));
    }
}

/// Functions of one name, told apart by their number of parameters as in Rhai.
struct Overloads(Vec<Arc<dyn Callable>>);

impl Callable for Overloads {
    fn name(&self) -> &str {
        self.0.first().map_or("", |first| first.name())
    }

    fn call(&self, args: Args) -> Result {
        self.call_on(None, args)
    }

    fn call_on(&self, this: Option<&mut Dynamic>, args: Args) -> Result {
        let count = args.positional.len() + args.keywords.len();
        match self.0.iter().find(|function| function.accepts(count)) {
            Some(function) => function.call_on(this, args),
            None => fail!("no definition of {}() takes {}", self.name(), counted(count, "argument")),
        }
    }

    fn accepts(&self, count: usize) -> bool {
        self.0.iter().any(|function| function.accepts(count))
    }

    fn uses_this(&self) -> bool {
        self.0.iter().any(|function| function.uses_this())
    }
}

thread_local! {
    /// How many calls are open on this thread, and the stack address at the outermost.
    static CALLS: std::cell::Cell<(usize, usize)> = const { std::cell::Cell::new((0, 0)) };
}

/// Counts an open call, and refuses one that the stack may have no room for.
pub(super) struct Depth(());

impl Depth {
    pub fn enter(host: &Host) -> Result<Self> {
        let marker = 0u8;
        let here = std::ptr::from_ref(&marker).addr();
        let (open, base) = CALLS.get();
        let base = if open == 0 { here } else { base };
        // The other half is for the expressions and kernels that the deepest call runs.
        if open > MAX_CALL_DEPTH || base.abs_diff(here) > host.stack_size / 2 || super::stack::is_short(open) {
            fail!("calls nest {} deep, which is the limit; is there a recursion without an end?", open - 1);
        }
        CALLS.set((open + 1, base));
        Ok(Self(()))
    }
}

impl Drop for Depth {
    fn drop(&mut self) {
        let (open, base) = CALLS.get();
        CALLS.set((open - 1, base));
    }
}
