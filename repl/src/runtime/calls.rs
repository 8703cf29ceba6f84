//! Calls of functions and methods.

use std::sync::Arc;

use super::machine::{Flow, Machine};
use super::place::{Holder, Place, Receiver};
use super::shortcuts::bare_variable;
use crate::builtins::random::changes_argument;
use crate::fault::fail;
use crate::syntax::{Argument, Arguments, Global, MethodCall, NamedCall, Node, Op, Path, Variable};
use crate::values::{self, Args, Callable, Dynamic, Handle, Result, numpy};

impl Machine<'_> {
    /// Adds the arguments of the call at `at` to `args`.
    #[inline]
    fn gather(&mut self, args: &mut Args, arguments: &[(Argument, Node)], at: usize) -> Flow<()> {
        args.is_for_hook = self.hook_result == Some(at);
        for (passing, node) in arguments {
            let value = self.eval(node)?;
            match passing {
                Argument::Positional => args.positional.push(value),
                _ => pass(args, passing, value)?,
            }
        }
        Ok(())
    }

    fn call_value(&mut self, callee: &Dynamic, arguments: &Arguments, at: usize) -> Flow {
        let mut args = Args::default();
        self.gather(&mut args, arguments, at)?;
        Ok(values::call(callee, args)?)
    }

    pub(super) fn call(&mut self, callee: &Node, arguments: &Arguments, at: usize) -> Flow {
        self.eval(callee).and_then(|callee| self.call_value(&callee, arguments, at))
    }

    pub(super) fn call_named(&mut self, call: &NamedCall, at: usize) -> Flow {
        if call.function.is_variable
            && let Some(own) = self.top_level_callee(call, at)?
        {
            return self.call_value(&own, &call.arguments, at);
        }
        match self.callee(call) {
            Some(callee) => self.call_value(&callee, &call.arguments, at),
            None => self.call_standard(call, at),
        }
    }

    /// The top-level variable that a function's call means in place of a predefined function.
    fn top_level_callee(
        &mut self,
        NamedCall { variable, function, .. }: &NamedCall,
        at: usize,
    ) -> Result<Option<Dynamic>> {
        let (name, slot) = (&function.name, &self.unit.slots[function.index]);
        let is_contested = variable.is_none() && !slot.is_defined() && slot.get().is_some();
        let own = slot.variable().filter(|_| is_contested).map(|variable| variable.get()).filter(is_callable);
        if own.is_none() || !crate::builtins::wins_in_functions(name) {
            return Ok(own);
        }
        let place = self.unit.location(at);
        let message =
            || format!("in a function this calls the predefined `{name}`, not the top-level variable; rename that");
        self.host().warn_once(&place, &place, message).map(|()| None)
    }

    fn callee(&mut self, NamedCall { variable, function, .. }: &NamedCall) -> Option<Dynamic> {
        let held = variable.map(|variable| self.get(variable));
        held.filter(is_callable).or_else(|| self.unit.slots[function.index].callee())
    }

    /// A call by a name that is neither a function's nor a callable variable's.
    fn call_standard(&mut self, NamedCall { variable, function, arguments }: &NamedCall, at: usize) -> Flow {
        let mut args = Args::default();
        self.gather(&mut args, arguments, at)?;
        let held = variable.map(|variable| self.get(variable));
        Ok(self.standard_or_undefined(function, held, args)?)
    }

    fn standard_or_undefined(&self, function: &Global, held: Option<Dynamic>, mut args: Args) -> Result {
        let held = held.or_else(|| Some(self.unit.slots[function.index].variable()?.get()));
        match (values::call_standard(&function.name, &mut args)?, held) {
            (Some(result), _) => Ok(result),
            (None, Some(held)) => values::call(&held, args),
            (None, None) => Err(self.unit.globals.undefined(&function.name, &function.nearby)),
        }
    }

    pub(super) fn generated(&mut self, next: usize, call: &Node) -> Flow {
        let value = self.eval(call)?;
        let is_predefined = !self.unit.slots[next].is_defined();
        Ok(if is_predefined && value.is_array() { values::iterator(values::iterate(value)?) } else { value })
    }

    pub(super) fn function_named(&mut self, name: &Node) -> Flow {
        let (name, globals) = (values::to_text(&self.eval(name)?, "a function's name")?, &self.unit.globals);
        Ok(globals.slot(&name).get().ok_or_else(|| globals.undefined(&name, &[]))?)
    }

    pub(super) fn superclass_view(&mut self, instance: Variable, class: usize) -> Flow {
        Ok(values::superclass_view(&self.get(instance), &self.unit.location(class))?)
    }

    pub(super) fn method(&mut self, call: &MethodCall, at: usize) -> Flow {
        let is_simple = |(passing, node): &(Argument, Node)| matches!(passing, Argument::Positional) && node.is_quiet();
        let is_common = matches!(&*call.name, "append" | "push" | "get") && call.as_function.is_none();
        if !is_common || bare_variable(&call.receiver).is_none() || !call.arguments.iter().all(is_simple) {
            return self.any_method(call, at);
        }
        // Such arguments cannot change the receiver, so they may come before it.
        let mut args = Args::default();
        self.gather(&mut args, &call.arguments, at)?;
        if let Some(result) = self.common_method(&call.receiver, &call.name, &mut args.positional, at) {
            return result;
        }
        let mut place = self.place(&call.receiver)?;
        Ok(self.call_on_place(&mut place, &call.name, &mut args, at)?)
    }

    fn any_method(&mut self, call: &MethodCall, at: usize) -> Flow {
        let (mut args, mut place) = (Args::default(), self.place(&call.receiver)?);
        if let [(Argument::Positional, Node { op: Op::Read(path), .. }), others @ ..] = &call.arguments[..]
            && (changes_argument(place.value()?, &call.name) || values::fills_argument(place.value()?, &call.name))
        {
            self.gather(&mut args, others, at)?;
            return self.lend(place.value()?, &call.name, path, args, at);
        }
        if call.arguments.iter().all(|(_, argument)| argument.is_quiet()) {
            self.gather(&mut args, &call.arguments, at)?;
        } else {
            self.meanwhile(&mut place, |machine| machine.gather(&mut args, &call.arguments, at))?;
        }
        Ok(match &call.as_function {
            None => self.call_on_place(&mut place, &call.name, &mut args, at),
            Some(function) => self.call_as_function(&mut place, function, &mut args, at),
        }?)
    }

    /// `mapping.setdefault(key, default)` as the place of its entry, so that what follows can change that.
    pub(super) fn default_entry<'p>(&mut self, call: &'p MethodCall, at: usize) -> Flow<Place<'p>> {
        let (mut args, mut place) = (Args::default(), self.place(&call.receiver)?);
        self.meanwhile(&mut place, |machine| machine.gather(&mut args, &call.arguments, at))?;
        let receiver = place.value()?;
        let has_entries = values::is_mapping(receiver) && values::stored_function(receiver, &call.name).is_none();
        let by_keyword = || args.keywords.iter().find(|(name, _)| &**name == "key").map(|(_, key)| key);
        let key = args.positional.first().or_else(by_keyword).filter(|_| has_entries).cloned();
        let result = self.call_on_place(&mut place, &call.name, &mut args, at)?;
        match key.filter(|_| result.is_array() || result.is_map()) {
            Some(key) => place.step(values::Key::Index(key))?,
            None => place.move_to(Holder::Nothing, result),
        }
        Ok(place)
    }

    /// `receiver.name(items)` for a method that changes `items`. A list is shared with it while the call lasts.
    #[cold]
    fn lend(&mut self, receiver: &Dynamic, name: &str, items: &Path, mut args: Args, at: usize) -> Flow {
        let (method, mut place) = (values::read(receiver, &values::Key::Attribute(name))?, self.place(items)?);
        let call = |items: Dynamic| {
            args.positional.insert(0, items);
            values::call(&method, args)
        };
        if !place.value()?.is_array() {
            return Ok(call(place.value()?.clone())?);
        }
        Ok(self.change(&mut place, at, |items, change| {
            items.part_from_others(usize::MAX, change)?;
            let lent = values::Cell::new(items.take());
            let result = call(Handle::Shared(lent.clone()).into());
            *items = lent.with(Dynamic::take);
            result
        })?)
    }

    /// `mapping.keys()` and its kin, where all of the result is not needed.
    pub(super) fn glance(&mut self, call: &MethodCall, only_first: bool, at: usize) -> Flow {
        let mut place = self.place(&call.receiver)?;
        match values::glance(place.value()?, &call.name, only_first)? {
            Some(enough) => Ok(enough),
            None => Ok(self.call_on_place(&mut place, &call.name, &mut Args::default(), at)?),
        }
    }

    fn call_on_place(&mut self, place: &mut Place, name: &str, args: &mut Args, at: usize) -> Result {
        place.open()?;
        let Some(receiver) = values::handle(place.value()?) else { return self.plain_method(place, name, args, at) };
        let row = values::row_method(receiver, name);
        if row.as_ref().is_none_or(|row| row.is_added)
            && let Some(own) = self.replacement(place.value()?, name, args)
        {
            return own.call_on(Some(&mut place.value()?.clone()), args.take());
        }
        if let Some(method) = row {
            let is_numpys = numpy::is_array(place.value()?);
            if is_numpys {
                self.warn_of_numpy(name, args, at)?;
            }
            return method.call(args.take()).map(|result| numpy::follow(result, is_numpys || name == "numpy"));
        }
        match values::call_method(receiver, name, args)? {
            Some(result) => Ok(result),
            None => self.method_on_this(place, name, args, at),
        }
    }

    /// `name(receiver, ...)`
    fn call_as_function(&mut self, place: &mut Place, function: &Global, args: &mut Args, at: usize) -> Result {
        let (name, slot) = (&*function.name, &self.unit.slots[function.index]);
        if let Some(own) = slot.callee().filter(|_| slot.is_defined() || slot.variable().is_some()) {
            return values::call(&own, args.take().after(place.value()?.clone()));
        }
        place.open()?;
        if values::has_function_form(place.value()?, name) {
            return self.call_on_place(place, name, args, at);
        }
        match values::call_as_function(&mut Receiver::new(self, place, at), name, args)? {
            Some(result) => Ok(result),
            None => self.standard_or_undefined(function, None, args.take().after(place.value()?.clone())),
        }
    }

    /// A method of a number, text, array or map.
    fn plain_method(&mut self, place: &mut Place, name: &str, args: &mut Args, at: usize) -> Result {
        match values::stored_function(place.value()?, name) {
            Some(Handle::Function(function)) if function.uses_this() => {
                self.call_with_this(place, &*function, args, at)
            }
            Some(stored) => values::call_handle(&stored, args.take()),
            None => {
                if let Some(own) = self.replacement(place.value()?, name, args) {
                    return self.call_with_this(place, &*own, args, at);
                }
                match values::call_plain_method(&mut Receiver::new(self, place, at), name, args)? {
                    Some(result) => Ok(result),
                    None => self.method_on_this(place, name, args, at),
                }
            }
        }
    }

    /// The script's function that wins over the receiver's method of its name.
    #[inline]
    fn replacement(&self, receiver: &Dynamic, name: &str, args: &mut Args) -> Option<Arc<dyn Callable>> {
        if values::is_replaceable_method(receiver, name) { self.function_on_this(name, args) } else { None }
    }

    fn method_on_this(&mut self, place: &mut Place, name: &str, args: &mut Args, at: usize) -> Result {
        match (self.function_on_this(name, args), place.value()?) {
            (Some(function), handle @ Dynamic::Handle(_)) => function.call_on(Some(&mut handle.clone()), args.take()),
            (Some(function), _) => self.call_with_this(place, &*function, args, at),
            (None, receiver) => Err(values::no_attribute(receiver, name)),
        }
    }

    /// A script function that Rhai would call as a method: `x.f()` where `f` uses `this`, or `x.call(f)`.
    fn function_on_this(&self, name: &str, args: &mut Args) -> Option<Arc<dyn Callable>> {
        let candidate = match name {
            "call" if !args.positional.is_empty() => args.positional.remove(0),
            _ => self.unit.globals.slot(name).get()?,
        };
        match candidate.into_handle().ok()? {
            Handle::Function(function) if function.uses_this() || name == "call" => Some(function),
            _ => None,
        }
    }

    /// Calls a function with `this` bound to the place.
    fn call_with_this(&mut self, place: &mut Place, function: &dyn Callable, args: &mut Args, at: usize) -> Result {
        let before = place.value()?.clone();
        let mut this = before.clone();
        let result = function.call_on(Some(&mut this), args.take())?;
        match place.holder {
            Holder::Nothing => {}
            _ if values::identical(&before, &this) => {}
            Holder::Constant(name) => fail!("`{name}` is a constant"),
            _ => self.store(place, this, at)?,
        }
        Ok(result)
    }
}

fn is_callable(value: &Dynamic) -> bool {
    values::handle(value).is_some_and(values::is_callable)
}

fn pass(args: &mut Args, passing: &Argument, value: Dynamic) -> Result<()> {
    match passing {
        Argument::Positional => args.positional.push(value),
        Argument::Keyword(name) => args.add_keyword(name.clone(), value)?,
        Argument::Spread => args.positional.extend(values::collect(value)?),
        Argument::SpreadKeywords => {
            for (name, value) in values::entries(value)? {
                args.add_keyword(values::to_text(&name, "a keyword")?.as_str().into(), value)?;
            }
        }
    }
    Ok(())
}
