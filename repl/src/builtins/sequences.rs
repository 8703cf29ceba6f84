//! Predefined functions that make and consume sequences.

use std::cmp::Ordering;

use super::Row;
use crate::fault::{counted, fail, fault};
use crate::host::Host;
use crate::python::slice::Span;
use crate::syntax::BinaryOp;
use crate::values::{self, Args, Array, Dynamic, Handle, Result};

pub(super) const ROWS: &[Row] = &[
    ("len", |_, args| Ok((values::length(&args.only("len")?)? as i64).into())),
    ("list", |_, args| list("list", args).map(Dynamic::from)),
    ("shared_list", |_, args| list("shared_list", args).map(values::shared_list)),
    ("tuple", |_, args| list("tuple", args).map(Dynamic::tuple)),
    ("dict", dict),
    ("range", range),
    ("slice", slice),
    ("enumerate", enumerate),
    ("zip", zip),
    ("iter", |_, args| Ok(values::iterator(values::iterate(args.only("iter")?)?))),
    ("next", next),
    ("reversed", reversed),
    ("sorted", sorted),
    ("sum", sum),
    ("min", |host, args| extreme(host, "min", Ordering::Less, args)),
    ("max", |host, args| extreme(host, "max", Ordering::Greater, args)),
    ("any", |host, args| Ok(contains_truth(host, args.only("any")?, true)?.into())),
    ("all", |host, args| Ok((!contains_truth(host, args.only("all")?, false)?).into())),
];

/// The items of an iterable, with a look for Ctrl-C at each.
fn watched(host: &Host, iterable: Dynamic) -> Result<impl Iterator<Item = Result>> {
    Ok(values::iterate(iterable)?.map(|item| host.check_interrupt().and(item)))
}

fn list(name: &str, args: Args) -> Result<Array> {
    let ([], [iterable]) = args.bind(name, [], ["iterable"])?;
    iterable.map_or(Ok(Array::new()), values::collect)
}

fn dict(_: &Host, mut args: Args) -> Result {
    let keywords = std::mem::take(&mut args.keywords).into_iter().map(|(name, value)| ((&*name).into(), value));
    let ([], [initial]) = args.bind("dict", [], ["entries"])?;
    values::dict(initial.map_or(Ok(Vec::new()), values::entries)?.into_iter().chain(keywords))
}

/// `stop`, `start, stop` or `start, stop, step`; what is absent is None.
fn bounds(name: &str, mut args: Args) -> Result<[Dynamic; 3]> {
    let given = std::mem::take(&mut args.positional);
    args.bind(name, [], [])?;
    Ok(match &given[..] {
        [stop] => [Dynamic::UNIT, stop.clone(), Dynamic::UNIT],
        [start, stop] => [start.clone(), stop.clone(), Dynamic::UNIT],
        [start, stop, step] => [start.clone(), stop.clone(), step.clone()],
        _ => fail!("{name}() takes 1 to 3 arguments, but was given {}", given.len()),
    })
}

fn range(_: &Host, args: Args) -> Result {
    let [start, stop, step] = bounds("range", args)?;
    let bound = |value: &Dynamic| values::to_index(value, "a bound of a range");
    let or = |value: &Dynamic, default| if value.is_unit() { Ok(default) } else { bound(value) };
    Ok(Handle::Range(Span::new(or(&start, 0)?, bound(&stop)?, or(&step, 1)?)?).into())
}

fn slice(_: &Host, args: Args) -> Result {
    let [start, stop, step] = bounds("slice", args)?;
    values::slice(&start, &stop, &step)
}

fn enumerate(_: &Host, args: Args) -> Result {
    let ([iterable], [start]) = args.bind("enumerate", ["iterable"], ["start"])?;
    let start = start.map_or(Ok(0), |start| values::to_index(&start, "`start`"))?;
    let numbered = (start..i64::MAX).zip(values::iterate(iterable)?);
    Ok(values::iterator(Box::new(numbered.map(|(count, item)| Ok(Dynamic::tuple(vec![count.into(), item?]))))))
}

fn zip(_: &Host, mut args: Args) -> Result {
    let iterables = std::mem::take(&mut args.positional);
    let ([], [strict]) = args.bind("zip", [], ["strict"])?;
    let strict = strict.map_or(Ok(false), |strict| values::truth(&strict))?;
    let mut sources: Vec<_> = iterables.into_iter().map(values::iterate).collect::<Result<_>>()?;
    let mut next_row = move || {
        // Stop at the first that ends, as Python does: the others must not lose an item.
        let row: Array = sources.iter_mut().map_while(Iterator::next).collect::<Result<_>>()?;
        if !row.is_empty() && row.len() == sources.len() {
            return Ok(Some(Dynamic::tuple(row)));
        }
        if strict && (!row.is_empty() || sources.iter_mut().any(|source| source.next().is_some())) {
            fail!("zip() was given {} of different lengths", counted(sources.len(), "sequence"));
        }
        Ok(None)
    };
    Ok(values::iterator(Box::new(std::iter::from_fn(move || next_row().transpose()).fuse())))
}

fn next(_: &Host, args: Args) -> Result {
    let has_default = args.values().count() > 1;
    let ([iterator], [default]) = args.bind("next", ["iterator"], ["default"])?;
    match values::next(&iterator)? {
        Some(item) => Ok(item),
        None if has_default => Ok(default.unwrap_or_default()),
        None => fail!("the iterator has no more items; `next(iterator, None)` gives None instead"),
    }
}

fn reversed(_: &Host, args: Args) -> Result {
    Ok(values::collect(args.only("reversed")?)?.into_iter().rev().collect())
}

fn sorted(_: &Host, args: Args) -> Result {
    let ([iterable], [key, reverse]) = args.bind("sorted", ["iterable"], ["key", "reverse"])?;
    values::sorted(values::collect(iterable)?, key, reverse).map(Dynamic::from)
}

pub(super) fn fold(host: &Host, op: BinaryOp, start: Dynamic, iterable: Dynamic) -> Result {
    watched(host, iterable)?.try_fold(start, |total, item| values::binary(op, total, item?))
}

fn sum(host: &Host, args: Args) -> Result {
    let ([iterable], [start]) = args.bind("sum", ["iterable"], ["start"])?;
    let mut total = start.unwrap_or(Dynamic::Int(0));
    // Python sums floats with Neumaier's compensation.
    let mut lost = 0.0;
    for item in watched(host, iterable)? {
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

fn extreme(host: &Host, name: &str, wanted: Ordering, mut args: Args) -> Result {
    let mut candidates = std::mem::take(&mut args.positional);
    let has_default = args.keywords.iter().any(|(keyword, _)| &**keyword == "default");
    let ([], [key, default]) = args.bind(name, [], ["key", "default"])?;
    let iterable = if candidates.len() == 1 { candidates.remove(0) } else { candidates.into_iter().collect() };
    let op = if wanted == Ordering::Less { BinaryOp::Lt } else { BinaryOp::Gt };
    let mut best: Option<(Dynamic, Dynamic)> = None;
    for item in watched(host, iterable)? {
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
    let default = has_default.then(|| default.unwrap_or_default());
    best.map(|(_, item)| item).or(default).ok_or_else(|| fault!("{name}() was given no items"))
}

fn contains_truth(host: &Host, iterable: Dynamic, wanted: bool) -> Result<bool> {
    for item in watched(host, iterable)? {
        if values::truth(&item?)? == wanted {
            return Ok(true);
        }
    }
    Ok(false)
}
