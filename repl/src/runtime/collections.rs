//! Lists with stars, dicts, comprehensions and generators.

use std::sync::Arc;

use mindtorch::internal::{Shallow, Tracer};

use super::function::Depth;
use super::machine::{Flow, Local, Machine};
use super::unit::Unit;
use crate::builtins;
use crate::fault::{counted, fail};
use crate::syntax::{Collection, Comprehension, Name, Node, THIS, Target, Variable};
use crate::values::{self, Args, Array, Cell, Dynamic, Form, Handle, Items, List, Result, Source};

impl Machine<'_> {
    pub(super) fn spread(&mut self, parts: &[(bool, Node)], is_tuple: bool) -> Flow {
        let mut items = Array::new();
        for (is_starred, node) in parts {
            let value = self.eval(node)?;
            let more = if *is_starred { self.located(values::collect(value), node.at)? } else { vec![value] };
            values::reserve(&mut items, more.len())?;
            items.extend(more);
        }
        Ok(List::new(items, Form::written(is_tuple)).into())
    }

    /// Unpacks a value into targets, of which the one at `star` takes a list of what the others leave.
    pub(super) fn gather_rest(&mut self, targets: &[Target], star: usize, value: Dynamic, at: usize) -> Flow<()> {
        let mut items = self.located(at_least(targets.len() - 1, value), at)?;
        let rest: Array = items.drain(star..star + items.len() + 1 - targets.len()).collect();
        items.insert(star, rest.into());
        targets.iter().zip(items).try_for_each(|(target, item)| self.put(target, item))
    }

    pub(super) fn dict(&mut self, entries: &[(Option<Node>, Node)]) -> Flow {
        let mut pairs = Vec::new();
        for (key, value) in entries {
            match key {
                Some(key) => pairs.push((self.eval(key)?, self.eval(value)?)),
                None => {
                    let other = self.eval(value)?;
                    pairs.extend(self.located(values::entries(other), value.at)?);
                }
            }
        }
        Ok(values::dict(pairs)?)
    }

    fn items_of(&mut self, iterable: &Node) -> Flow<Items> {
        self.eval(iterable).and_then(|value| self.located(values::iterate(value), iterable.at))
    }

    pub(super) fn collect(&mut self, collection: Collection, source: &Node, code: &Comprehension) -> Flow {
        let elements = self.items_of(source).and_then(|items| self.all_elements(code, items));
        self.clear(&code.slots);
        let elements = Dynamic::from(elements?);
        Ok(match collection {
            Collection::Dict => values::dict(values::entries(elements)?)?,
            Collection::Set => {
                let set = builtins::predefined("set", &self.unit.globals.host).unwrap_or_default();
                values::call(&set, Args::of([elements]))?
            }
            Collection::List | Collection::Generator => elements,
        })
    }

    fn all_elements(&mut self, code: &Comprehension, source: Items) -> Flow<Array> {
        let (mut elements, mut open) = (Array::new(), vec![source]);
        while let Some(element) = self.next_element(code, &mut open)? {
            values::reserve(&mut elements, 1)?;
            elements.push(element);
        }
        Ok(elements)
    }

    /// Goes on to a comprehension's next element. `open` has the items that are left to each clause that has begun.
    fn next_element(&mut self, code: &Comprehension, open: &mut Vec<Items>) -> Flow<Option<Dynamic>> {
        'rounds: while let Some(item) = open.last_mut().map(Iterator::next) {
            let clause = &code.clauses[open.len() - 1];
            self.checkpoint(clause.iterable.at)?;
            let Some(item) = self.located(item.transpose(), clause.iterable.at)? else {
                open.pop();
                continue;
            };
            self.put(&clause.target, item)?;
            for condition in &clause.conditions {
                if !self.holds(condition)? {
                    continue 'rounds;
                }
            }
            match code.clauses.get(open.len()) {
                Some(inner) => open.push(self.items_of(&inner.iterable)?),
                None => return self.eval(&code.element).map(Some),
            }
        }
        Ok(None)
    }

    pub(super) fn generator(
        &mut self,
        source: &Node,
        code: &Arc<Comprehension>,
        slots: usize,
        captures: &[Variable],
    ) -> Flow {
        let open = vec![self.items_of(source)?];
        let mut locals = vec![Local::EMPTY; slots];
        locals[THIS] = self.locals[THIS].clone();
        let captured = captures.iter().map(|variable| self.share(*variable)).collect();
        let (unit, function) = (Arc::clone(self.unit), self.function.cloned());
        let state = Shallow(State { locals, captured, open });
        let generator: Items = Box::new(Generator { code: Arc::clone(code), unit, function, state });
        Ok(values::suspect(Handle::Iterator(Arc::new(generator.into()))).into())
    }
}

fn at_least(count: usize, value: Dynamic) -> Result<Array> {
    if value.is_map() {
        fail!("a map has no order to unpack it in; read its keys one by one");
    }
    let items = values::collect(value)?;
    if items.len() < count {
        fail!("expected at least {} to unpack, but found {}", counted(count, "value"), items.len());
    }
    Ok(items)
}

/// A comprehension that runs only as far as its next element.
struct Generator {
    code: Arc<Comprehension>,
    unit: Arc<Unit>,
    /// The function that it stands in.
    function: Option<Name>,
    state: Shallow<State>,
}

#[derive(Default)]
struct State {
    locals: Vec<Local>,
    captured: Vec<Cell>,
    open: Vec<Items>,
}

impl Generator {
    fn resume(&mut self) -> Result<Option<Dynamic>> {
        let _depth = Depth::enter(&self.unit.globals.host)?;
        let State { locals, captured, open } = &mut self.state.0;
        let mut machine = Machine::new(&self.unit, self.function.as_ref(), &Default::default(), captured);
        machine.locals = std::mem::take(locals);
        let element = machine.next_element(&self.code, open);
        *locals = std::mem::take(&mut machine.locals);
        element.or_else(|stop| machine.outcome(Err(stop)).map(|_| None))
    }
}

impl Iterator for Generator {
    type Item = Result;

    fn next(&mut self) -> Option<Result> {
        let element = self.resume().transpose();
        // As in Python, one that has ended or failed gives no more, and holds nothing.
        if !matches!(element, Some(Ok(_))) {
            self.state = Shallow::default();
        }
        element
    }
}

impl Source for Generator {
    fn trace(&self, tracer: &mut Tracer) {
        let State { locals, captured, open } = &self.state.0;
        for local in locals {
            match local {
                Local::Own(value) => value.trace(tracer),
                Local::Shared(cell) => cell.trace(tracer),
            }
        }
        captured.iter().for_each(|variable| variable.trace(tracer));
        open.iter().for_each(|items| items.trace(tracer));
    }
}
