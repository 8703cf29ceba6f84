//! Rhai's array methods that take a function, for every kind of callable.

use super::array::replace;
use super::{Held, Purpose};
use crate::fault::fail;
use crate::values::compare::merge_sort;
use crate::values::convert::is_tensor;
use crate::values::{
    Args, Array, Dynamic, Handle, Result, call_handle, collect, handle, identical, is_callable, is_pair, to_number,
    truth,
};

pub(super) const NAMES: &[&str] = &[
    "map",
    "filter",
    "reduce",
    "reduce_rev",
    "for_each",
    "some",
    "all",
    "find",
    "find_map",
    "retain",
    "drain",
    "sort_by",
    "zip",
];

struct Callback(Handle);

impl Callback {
    /// Calls it with `leading`, then the item (or with the item as `this`), then the position if it wants that too.
    fn on(&self, leading: Option<Dynamic>, item: &mut Dynamic, position: usize) -> Result {
        item.note_read();
        let mut args = Args::of(leading);
        let function = if let Handle::Function(function) = &self.0 { Some(function) } else { None };
        if !function.is_some_and(|function| function.uses_this()) {
            args.positional.push(item.clone());
        }
        let Some(function) = function else { return call_handle(&self.0, args) };
        if !function.accepts(args.positional.len()) && function.accepts(args.positional.len() + 1) {
            if !function.uses_this() && !is_tensor(item) && is_pair(item) {
                fail!(
                    "in Rhai the closure's last parameter is the position, not the pair's second half; write \
                     `|pair| {{ let (a, b) = pair; ... }}`, with `enumerate` for the position"
                );
            }
            args.positional.push((position as i64).into());
        }
        function.call_on(Some(item), args)
    }

    /// The position of the first item whose result has this truth.
    fn search(&self, items: &mut Array, wanted: bool) -> Result<Option<usize>> {
        for (position, item) in items.iter_mut().enumerate() {
            if truth(&self.on(None, item, position)?)? == wanted {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    fn map(&self, items: &mut Array) -> Result<Array> {
        items.iter_mut().enumerate().map(|(position, item)| self.on(None, item, position)).collect()
    }

    /// The items that it accepts, and the others.
    fn partition(&self, items: &mut Array) -> Result<[Array; 2]> {
        let mut parts = [Array::new(), Array::new()];
        for (verdict, item) in self.map(items)?.iter().zip(items) {
            parts[usize::from(!truth(verdict)?)].push(item.clone());
        }
        Ok(parts)
    }
}

pub(super) fn call(list: &mut dyn Held, name: &str, args: &mut Args) -> Result<Option<Dynamic>> {
    let function = args.positional.get(usize::from(name == "zip")).and_then(handle);
    let function = function.filter(|_| NAMES.contains(&name) || matches!(name, "sort" | "index_of")).cloned();
    // `index_of(layer)` looks for the layer.
    let is_callback = |function: &Handle| {
        if name == "index_of" { crate::values::is_function(function) } else { is_callable(function) }
    };
    let Some(callback) = function.filter(is_callback).map(Callback) else { return Ok(None) };
    // The callback may read the list, so it works on a copy.
    let mut items = list.list()?.into_elements()?;
    let result = run(&callback, &mut items, name, args)?;
    match name {
        "sort" | "sort_by" => _ = replace(list, Purpose::Change, items)?,
        "retain" | "drain" => _ = replace(list, Purpose::Result, items)?,
        "for_each" if !items.iter().zip(list.list()?.iter()).all(|(now, before)| identical(now, before)) => {
            replace(list, Purpose::Result, items)?;
        }
        _ => {}
    }
    Ok(Some(result))
}

fn run(callback: &Callback, items: &mut Array, name: &str, args: &mut Args) -> Result {
    match name {
        "reduce" | "reduce_rev" => return reduce(items, callback, name, args.take()),
        "zip" => {
            let ([others, _], []) = args.take().bind(name, ["other", "function"], [])?;
            let pairs = items.iter().zip(collect(others)?).enumerate();
            let zipped =
                pairs.map(|(position, (item, mut other))| callback.on(Some(item.clone()), &mut other, position));
            return Ok(zipped.collect::<Result<Array>>()?.into());
        }
        _ => drop(args.take().only(name)?),
    }
    Ok(match name {
        "map" => callback.map(items)?.into(),
        "for_each" => callback.map(items).map(|_| Dynamic::UNIT)?,
        "filter" => {
            let [accepted, _] = callback.partition(items)?;
            accepted.into()
        }
        "retain" | "drain" => {
            let [accepted, others] = callback.partition(items)?;
            let (kept, removed) = if name == "retain" { (accepted, others) } else { (others, accepted) };
            *items = kept;
            removed.into()
        }
        "some" => callback.search(items, true)?.is_some().into(),
        "all" => callback.search(items, false)?.is_none().into(),
        "find" => callback.search(items, true)?.map_or(Dynamic::UNIT, |position| items[position].clone()),
        "index_of" => callback.search(items, true)?.map_or(-1, |position| position as i64).into(),
        "find_map" => {
            let mut results = items.iter_mut().enumerate().map(|(position, item)| callback.on(None, item, position));
            results.find(|result| !result.as_ref().is_ok_and(Dynamic::is_unit)).transpose()?.unwrap_or_default()
        }
        _ => {
            *items = merge_sort(items.clone(), &|a, b| precedes(&callback.0, a, b))?;
            Dynamic::UNIT
        }
    })
}

fn reduce(items: &mut Array, callback: &Callback, name: &str, args: Args) -> Result {
    let ([_], [initial]) = args.bind(name, ["function"], ["initial"])?;
    let step = |total, (position, item): (usize, &mut Dynamic)| callback.on(Some(total), item, position);
    let (mut numbered, initial) = (items.iter_mut().enumerate(), initial.unwrap_or_default());
    if name == "reduce" { numbered.try_fold(initial, step) } else { numbered.try_rfold(initial, step) }
}

/// A comparer gives a negative number, or true, if its first argument comes first.
fn precedes(comparer: &Handle, a: &Dynamic, b: &Dynamic) -> Result<bool> {
    let verdict = call_handle(comparer, Args::of([a.clone(), b.clone()]))?;
    match verdict {
        Dynamic::Bool(precedes) => Ok(precedes),
        _ => Ok(to_number(&verdict, "the result of a comparer")?.to_f64() < 0.0),
    }
}
