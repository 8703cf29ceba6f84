//! Predefined functions that make and consume sequences.

use super::native::watched;
use crate::fault::{counted, fail, fault};
use crate::host::Host;
use crate::python::slice::Span;
use crate::syntax::BinaryOp;
use crate::values::rows::{Absent, Given, Keywords, Rest};
use crate::values::{self, Args, Array, Dynamic, Handle, Items, Result, builtins};

fn items(iterable: Option<Dynamic>) -> Result<Array> {
    iterable.map_or(Ok(Array::new()), values::collect)
}

/// The entries that `dict` and its kin are given.
pub(super) fn given_entries(
    entries: Option<Dynamic>,
    more: Keywords,
) -> Result<impl Iterator<Item = (Dynamic, Dynamic)>> {
    Ok(entries.map_or(Ok(Vec::new()), values::entries)?.into_iter().chain(more.entries()))
}

/// The one positional argument of a function whose keywords are entries, whatever their names.
pub(super) fn at_most_one(name: &str, Rest(mut given): Rest) -> Result<Option<Dynamic>> {
    if given.len() > 1 {
        fail!("{name}() takes at most 1 positional argument, but was given {}", given.len());
    }
    Ok(given.pop().filter(|value| !value.is_unit()))
}

/// `stop`, `start, stop` or `start, stop, step`; what is absent is None.
fn bounds(name: &str, Rest(given): &Rest) -> Result<[Dynamic; 3]> {
    Ok(match &given[..] {
        [stop] => [Dynamic::None, stop.clone(), Dynamic::None],
        [start, stop] => [start.clone(), stop.clone(), Dynamic::None],
        [start, stop, step] => [start.clone(), stop.clone(), step.clone()],
        _ => fail!("{name}() takes 1 to 3 arguments, but was given {}", given.len()),
    })
}

fn zip(Rest(iterables): Rest, strict: bool) -> Result {
    let sources: Vec<Items> = iterables.into_iter().map(values::iterate).collect::<Result<_>>()?;
    let next_row = move |sources: &mut Vec<Items>| {
        // Stop at the first that ends, as Python does: the others must not lose an item.
        let row: Array = sources.iter_mut().map_while(Iterator::next).collect::<Result<_>>()?;
        if !row.is_empty() && row.len() == sources.len() {
            return Ok(Some(Dynamic::own_tuple(row)));
        }
        if strict && (!row.is_empty() || sources.iter_mut().any(|source| source.next().is_some())) {
            fail!("zip() was given {} of different lengths", counted(sources.len(), "sequence"));
        }
        Ok(None)
    };
    let rows = values::drawn_from(sources, |all, tracer| all.iter().for_each(|items| items.trace(tracer)), next_row);
    Ok(values::iterator(rows))
}

fn enumerate(iterable: Dynamic, start: i64) -> Result {
    let mut counts = start..i64::MAX;
    let next_pair = move |items: &mut Items| {
        let pair = items.next().transpose()?.zip(counts.next());
        Ok(pair.map(|(item, count)| Dynamic::own_tuple(vec![count.into(), item])))
    };
    Ok(values::iterator(values::drawn_from(values::iterate(iterable)?, |items, tracer| items.trace(tracer), next_pair)))
}

fn sum(iterable: Dynamic, mut total: Dynamic) -> Result {
    // Python sums floats with Neumaier's compensation.
    let mut lost = 0.0;
    for item in watched(iterable)? {
        let item = item?;
        if item.is_string() {
            fail!("sum() does not take text; use `\"\".join(items)`");
        }
        if let (Some(a), Some(b)) = (total.as_float(), item.as_float()) {
            lost += if a.abs() >= b.abs() { (a - (a + b)) + b } else { (b - (a + b)) + a };
        }
        total = values::binary(BinaryOp::Add, total, item)?;
    }
    Ok(total.as_float().filter(|_| lost.is_finite()).map_or(total, |sum| (sum + lost).into()))
}

/// The first item that no later one beats by `op`.
fn extreme(op: BinaryOp, Rest(mut given): Rest, key: Option<Dynamic>) -> Result<Option<Dynamic>> {
    let candidates: &mut dyn Iterator<Item = Result> = match given.len() {
        1 => &mut watched(given.remove(0))?,
        _ => &mut given.into_iter().map(Ok),
    };
    let mut best: Option<(Dynamic, Dynamic)> = None;
    for item in candidates {
        let item = item?;
        let rank = key.as_ref().map_or(Ok(item.clone()), |key| values::call(key, Args::of([item.clone()])))?;
        let is_better = match &best {
            Some((best, _)) => values::truth(&values::binary(op, rank.clone(), best.clone())?)?,
            None => true,
        };
        if is_better {
            best = Some((rank, item));
        }
    }
    Ok(best.map(|(_, item)| item))
}

fn contains_truth(iterable: Dynamic, wanted: bool) -> Result<bool> {
    for item in watched(iterable)? {
        if values::truth(&item?)? == wanted {
            return Ok(true);
        }
    }
    Ok(false)
}

builtins! {
    host: Host;

    /// The number of items, characters or entries, or a tensor's first size.
    /// >>> len("abc")
    [builtins] fn len(value: Dynamic) => values::count(&value)?;
    /// The items as a list.
    /// >>> list(range(3))
    [builtins] fn list(iterable: Option<Dynamic> = None) => items(iterable);
    /// The items as a list that all its holders change together, as Python's lists are.
    /// >>> let losses = shared_list(); let same = losses; same.append(0.5); losses
    [builtins] fn shared_list(iterable: Option<Dynamic> = None) => items(iterable).map(values::shared_list);
    /// The items as a tuple.
    /// >>> tuple([1, 2])
    [builtins] fn tuple(iterable: Option<Dynamic> = None) => items(iterable).map(Dynamic::own_tuple);
    /// A dict of a mapping or of pairs, and of the keywords. It keeps its order, and its holders share it.
    /// >>> dict([(1, "a")], lr=0.1)
    [builtins] fn dict(entries: Rest, kwargs: Keywords) => values::dict(given_entries(at_most_one("dict", entries)?, kwargs)?);
    /// The integers of `stop`, `start, stop` or `start, stop, step`. The stop is not among them.
    /// >>> list(range(0, 10, 2))
    [builtins] fn range(bounds: Rest) => {
        let [start, stop, step] = self::bounds("range", &bounds)?;
        let bound = |value: &Dynamic| values::to_index(value, "a bound of a range");
        let or = |value: &Dynamic, default| if value.is_unit() { Ok(default) } else { bound(value) };
        Handle::Range(Span::new(or(&start, 0)?, bound(&stop)?, or(&step, 1)?)?)
    };
    /// What `start:stop:step` is in an index.
    /// >>> torch.arange(5)[slice(1, 3)]
    [builtins] fn slice(bounds: Rest) => self::bounds("slice", &bounds).and_then(|[start, stop, step]| values::slice(&start, &stop, &step));
    /// Gives each item after its number.
    /// >>> for i, letter in enumerate("ab") { print(i, letter); }
    [builtins] fn enumerate(iterable: Dynamic, start: i64 = 0) => enumerate(iterable, start);
    /// Gives a tuple of one item from each, until the shortest ends. If `strict`, they must end together.
    /// >>> list(zip("ab", [1, 2]))
    [builtins] fn zip(iterables: Rest; strict: bool = false) => zip(iterables, strict);
    /// An iterator over the items.
    /// >>> next(iter([1, 2]))
    [builtins] fn iter(value: Dynamic) => values::iterate(value).map(values::iterator);
    /// The next item of an iterator, or the default at its end.
    /// >>> next(iter([]), None)
    [builtins] fn next(iterator: Dynamic, default: Given = Absent) => values::next(&iterator)?
        .or(default.0)
        .ok_or_else(|| fault!("the iterator has no more items; `next(iterator, None)` gives None instead"));
    /// The items from the last to the first.
    /// >>> reversed([1, 2])
    [builtins] fn reversed(value: Dynamic) => values::collect(value)?.into_iter().rev().collect::<Dynamic>();
    /// The items in order, or in that of what `key` gives for them. Equal ones keep their order.
    /// >>> sorted(["bb", "a"], key=len)
    [builtins] fn sorted(iterable: Dynamic, key: Option<Dynamic> = None, reverse: Option<Dynamic> = false)
        => values::sorted(values::collect(iterable)?, key, reverse);
    /// The total of the items.
    /// >>> sum([0.1, 0.2])
    [builtins] fn sum(iterable: Dynamic, start: Dynamic = 0) => sum(iterable, start);
    /// The least of the arguments, or of the items of one.
    /// >>> min(3, 2)
    [builtins] fn min(items: Rest; key: Option<Dynamic> = None, default: Given = Absent)
        => extreme(BinaryOp::Lt, items, key)?.or(default.0).ok_or_else(|| fault!("min() was given no items"));
    /// The greatest of the arguments, or of the items of one.
    /// >>> max(["a", "bb"], key=len)
    [builtins] fn max(items: Rest; key: Option<Dynamic> = None, default: Given = Absent)
        => extreme(BinaryOp::Gt, items, key)?.or(default.0).ok_or_else(|| fault!("max() was given no items"));
    /// Whether any item is true.
    /// >>> any([0, 1])
    [builtins] fn any(value: Dynamic) => contains_truth(value, true);
    /// Whether every item is true.
    /// >>> all([0, 1])
    [builtins] fn all(value: Dynamic) => !contains_truth(value, false)?;
}
