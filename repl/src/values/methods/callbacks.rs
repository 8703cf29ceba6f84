//! Rhai's array methods that take a function, for every kind of callable.

use super::array::replace;
use super::{Held, Purpose};
use crate::fault::{fail, fault};
use crate::values::compare::merge_sort;
use crate::values::convert::is_tensor;
use crate::values::rows::{Argument, Binder};
use crate::values::{
    Args, Array, Dynamic, Handle, Result, RowWith, builtins, call_handle, collect, handle, identical, is_callable,
    is_pair, to_number, truth, type_name,
};

struct Callback(Handle);

impl Argument for Callback {
    fn take(binder: &mut Binder<'_>) -> Result<Self> {
        let function = <Dynamic as Argument>::take(binder)?.into_handle();
        function.map(Self).map_err(|other| fault!("this {} is not a function", type_name(&other)))
    }
}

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
    let result = match RowWith::find(ROWS, if name == "sort" { "sort_by" } else { name }) {
        Some(row) => (row.body)(&mut items, &mut row.binder(args))?,
        None => {
            args.take().only(name)?;
            callback.search(&mut items, true)?.map_or(-1, |position| position as i64).into()
        }
    };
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

builtins! {
    items: &mut Array;

    /// What a function gives for each item. A function with one more parameter also gets the position.
    /// >>> [1, 2].map(|x| x * 2)
    [list] fn map(function: Callback) => function.map(items);
    /// The items that a function accepts.
    /// >>> [1, 2].filter(|x| x > 1)
    [list] fn filter(function: Callback) => function.partition(items).map(|[accepted, _]| accepted);
    /// Folds the items from the first, with `function(total, item)`.
    /// >>> [2, 3].reduce(|total, x| total * x, 1)
    [list] fn reduce(function: Callback, initial: Dynamic = None)
        => items.iter_mut().enumerate().try_fold(initial, |total, (position, item)| function.on(Some(total), item, position));
    /// Folds the items from the last.
    /// >>> ["a", "b"].reduce_rev(|text, x| text + x, "")
    [list] fn reduce_rev(function: Callback, initial: Dynamic = None)
        => items.iter_mut().enumerate().try_rfold(initial, |total, (position, item)| function.on(Some(total), item, position));
    /// Calls a function with each item, which it can change as `this`.
    /// >>> let ids = [1, 2]; ids.for_each(|| { this += 1; }); ids
    [list] fn for_each(function: Callback) => function.map(items).map(drop);
    /// Whether a function accepts any item.
    /// >>> [1, 2].some(|x| x > 1)
    [list] fn some(function: Callback) => function.search(items, true)?.is_some();
    /// Whether a function accepts every item.
    /// >>> [1, 2].all(|x| x > 1)
    [list] fn all(function: Callback) => function.search(items, false)?.is_none();
    /// The first item that a function accepts, or None.
    /// >>> [1, 2].find(|x| x > 1)
    [list] fn find(function: Callback) => function.search(items, true)?.map_or(Dynamic::None, |position| items[position].clone());
    /// The first result of a function that is not None.
    /// >>> [1, 2].find_map(|x| if x > 1 { -x })
    [list] fn find_map(function: Callback) => {
        let mut results = items.iter_mut().enumerate().map(|(position, item)| function.on(None, item, position));
        results.find(|result| !result.as_ref().is_ok_and(Dynamic::is_unit)).transpose()?.unwrap_or_default()
    };
    /// Keeps the items that a function accepts, and gives the others.
    /// >>> let ids = [1, 2]; ids.retain(|x| x > 1); ids
    [list] fn retain(function: Callback) => function.partition(items).map(|[kept, removed]| { *items = kept; removed });
    /// Removes and gives the items that a function accepts.
    /// >>> let ids = [1, 2]; ids.drain(|x| x > 1); ids
    [list] fn drain(function: Callback) => function.partition(items).map(|[removed, kept]| { *items = kept; removed });
    /// Sorts by a function of two items, which gives a negative number, or True, if the first comes first.
    /// >>> let ids = [1, 2]; ids.sort_by(|a, b| b - a); ids
    [list] fn sort_by(comparer: Callback)
        => merge_sort(items.clone(), &|a, b| precedes(&comparer.0, a, b)).map(|sorted| *items = sorted);
    /// What a function gives for each item with the one at its position in `other`.
    /// >>> [1, 2].zip([3, 4], |a, b| a * b)
    [list] fn zip(other: Dynamic, function: Callback) => {
        let pairs = items.iter().zip(collect(other)?).enumerate();
        pairs.map(|(position, (item, mut other))| function.on(Some(item.clone()), &mut other, position)).collect::<Result<Array>>()
    };
}

/// A comparer gives a negative number, or true, if its first argument comes first.
fn precedes(comparer: &Handle, a: &Dynamic, b: &Dynamic) -> Result<bool> {
    let verdict = call_handle(comparer, Args::of([a.clone(), b.clone()]))?;
    match verdict {
        Dynamic::Bool(precedes) => Ok(precedes),
        _ => Ok(to_number(&verdict, "the result of a comparer")?.to_f64() < 0.0),
    }
}
