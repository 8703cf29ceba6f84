//! Python's `Counter`.

use std::sync::LazyLock;

use mindtorch::Value;
use mindtorch::internal::Signature;

use super::mapping::Mapping;
use crate::builtins::native::{self, watched};
use crate::builtins::sequences::at_most_one;
use crate::fault::fault;
use crate::python::numbers::Number;
use crate::syntax::BinaryOp;
use crate::values::rows::{Keywords, Rest};
use crate::values::{self, Args, Dynamic, Handle, Native, Result, Row, builtins, dict};

#[derive(Default)]
pub(crate) struct Counter(Mapping);

type Entries = Vec<(Dynamic, Dynamic)>;

fn number(count: &Dynamic) -> Result<f64> {
    values::to_number(count, "a count").map(Number::to_f64)
}

impl Counter {
    fn get(&self, key: &Dynamic) -> Result {
        Ok(dict::find(&self.0.entries, key)?.unwrap_or(Dynamic::Int(0)))
    }

    fn entries(&self) -> Entries {
        dict::entries(&self.0.entries)
    }

    /// Adds, or with a `sign` of -1 subtracts, the counts of a mapping or 1 for each item.
    pub fn count(&self, source: Option<Dynamic>, more: Keywords, sign: i64) -> Result<()> {
        let op = if sign < 0 { BinaryOp::Sub } else { BinaryOp::Add };
        let add =
            |(key, count): (Dynamic, Dynamic)| self.0.put(key.clone(), values::binary(op, self.get(&key)?, count)?);
        match source {
            Some(counts) if values::is_mapping(&counts) => values::entries(counts)?.into_iter().try_for_each(add)?,
            Some(items) => watched(items)?.try_for_each(|item| add((item?, Dynamic::Int(1))))?,
            None => {}
        }
        more.entries().try_for_each(add)
    }

    /// Equal counts stay in the order in which their keys were first seen.
    fn ranked(&self) -> Result<Entries> {
        let mut ranked =
            self.entries().into_iter().map(|entry| Ok((number(&entry.1)?, entry))).collect::<Result<Vec<_>>>()?;
        ranked.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        Ok(ranked.into_iter().map(|(_, entry)| entry).collect())
    }

    /// The keys of both, each with what `combine` makes of its two counts if that is above zero.
    fn combined(&self, other: &Dynamic, combine: impl Fn(Dynamic, Dynamic) -> Result) -> Result<Self> {
        let wrong = || fault!("this operator takes two Counters, not a Counter and this {}", values::type_name(other));
        let (other, result) = (native::downcast::<Self>(other).ok_or_else(wrong)?, Self::default());
        for (key, _) in self.entries().into_iter().chain(other.entries()) {
            let count = combine(self.get(&key)?, other.get(&key)?)?;
            if number(&count)? > 0.0 {
                result.0.put(key, count)?;
            }
        }
        Ok(result)
    }

    fn arithmetic(&self, op: BinaryOp, other: &Dynamic) -> Result<Self> {
        self.combined(other, |a, b| values::binary(op, a, b))
    }

    fn take_over(&self, other: &Self) -> Result<()> {
        self.0.entries.clear();
        other.entries().into_iter().try_for_each(|(key, count)| self.0.put(key, count))
    }
}

impl Native for Counter {
    fn trace(&self, tracer: &mut mindtorch::internal::Tracer) {
        self.0.trace(tracer);
    }

    fn type_name(&self) -> &'static str {
        "Counter"
    }

    fn methods(&self) -> &'static [&'static str] {
        const SHARED: &[&str] = &["__setitem__", "__contains__", "__len__", "__iter__", "popitem"];
        static ALL: LazyLock<Vec<&str>> = LazyLock::new(|| [NAMES, SHARED, values::DICT_METHODS].concat());
        &ALL
    }

    fn signature(&self, name: &str) -> Option<&'static Signature> {
        Row::find(ROWS, name).map(|row| &row.signature).or_else(|| self.0.signature(name))
    }

    fn call(&self, this: &Handle, name: &str, args: Args) -> Result {
        if NAMES.contains(&name) { native::call(ROWS, self, this, name, args) } else { self.0.call(this, name, args) }
    }

    fn plain(&self) -> Option<Value> {
        self.0.plain()
    }

    fn deep_copy(&self, copy: &mut dyn FnMut(&Dynamic) -> Result) -> Result {
        self.0.copied(copy).map(Self).map(native::new)
    }
}

builtins! {
    counter: Counter;

    /// The count of a key, or 0.
    /// >>> collections.Counter("aab")["a"]
    [Counter] fn __getitem__(key: Dynamic) => counter.get(&key);
    /// Counts more items, or adds the counts of a mapping.
    /// >>> collections.Counter().update(["to", "be"])
    [Counter] fn update(iterable: Rest, kwargs: Keywords) => counter.count(at_most_one("update", iterable)?, kwargs, 1);
    /// As `update`, but takes away.
    /// >>> collections.Counter("aab").subtract("a")
    [Counter] fn subtract(iterable: Rest, kwargs: Keywords) => counter.count(at_most_one("subtract", iterable)?, kwargs, -1);
    /// The `n` entries of the highest counts, or all, from the highest.
    /// >>> collections.Counter("banana").most_common(2)
    [Counter] fn most_common(n: Option<i64> = None) => {
        let entries = counter.ranked()?.into_iter().take(n.map_or(usize::MAX, |n| n.max(0) as usize));
        entries.map(|(key, count)| Dynamic::tuple(vec![key, count])).collect::<Dynamic>()
    };
    /// Gives each key as often as it was counted.
    /// >>> list(collections.Counter(a=2).elements())
    [Counter] fn elements() => {
        let repeated = |(key, count)| Ok(std::iter::repeat_n(key, values::to_index(&count, "a count")?.max(0) as usize));
        let runs = counter.entries().into_iter().map(repeated).collect::<Result<Vec<_>>>()?;
        values::iterator(values::acyclic(runs.into_iter().flatten()))
    };
    /// The sum of the counts.
    /// >>> collections.Counter("aab").total()
    [Counter] fn total() => counter.entries().into_iter().try_fold(Dynamic::Int(0), |sum, (_, count)| values::binary(BinaryOp::Add, sum, count));
    /// Another Counter of the same counts. `+`, `-`, `&` (the least) and `|` (the most) also make one.
    /// >>> collections.Counter("ab").copy()
    [Counter] fn copy() => counter.deep_copy(&mut |count| Ok(count.clone()));
    /// Removes a key, if it is there.
    /// >>> collections.Counter("ab").__delitem__("a")
    [Counter] fn __delitem__(key: Dynamic) => dict::take(&counter.0.entries, &key).map(drop);
    /// The sums that are above zero.
    /// >>> collections.Counter("ab") + collections.Counter("b")
    [Counter] fn __add__(other: Dynamic) => counter.arithmetic(BinaryOp::Add, &other).map(native::new);
    /// The differences that are above zero.
    /// >>> collections.Counter("ab") - collections.Counter("b")
    [Counter] fn __sub__(other: Dynamic) => counter.arithmetic(BinaryOp::Sub, &other).map(native::new);
    /// The sums, in place.
    /// >>> let c = collections.Counter("ab"); c += collections.Counter("b");
    [Counter] fn __iadd__(other: Dynamic) => counter.take_over(&counter.arithmetic(BinaryOp::Add, &other)?);
    /// The differences, in place.
    /// >>> let c = collections.Counter("ab"); c -= collections.Counter("b");
    [Counter] fn __isub__(other: Dynamic) => counter.take_over(&counter.arithmetic(BinaryOp::Sub, &other)?);
    /// The lesser count of each key.
    /// >>> collections.Counter("ab") & collections.Counter("b")
    [Counter] fn __and__(other: Dynamic) => counter.combined(&other, |a, b| Ok(if number(&a)? < number(&b)? { a } else { b })).map(native::new);
    /// The greater count of each key.
    /// >>> collections.Counter("ab") | collections.Counter("b")
    [Counter] fn __or__(other: Dynamic) => counter.combined(&other, |a, b| Ok(if number(&a)? < number(&b)? { b } else { a })).map(native::new);
    /// Whether the counts agree. In another Counter, a missing key counts 0.
    /// >>> collections.Counter("ab") == collections.Counter("ba")
    [Counter] fn __eq__(other: Dynamic) => match native::downcast::<Counter>(&other) {
        Some(_) => Ok(counter.combined(&other, |a, b| values::binary(BinaryOp::Ne, a, b))?.0.entries.is_empty().into()),
        None => values::binary(BinaryOp::Eq, counter.0.as_dict(), other),
    };
    /// The counts, from the highest.
    /// >>> print(collections.Counter("abb"))
    [Counter] fn __repr__() => match counter.ranked().unwrap_or_else(|_| counter.entries()) {
        entries if entries.is_empty() => "Counter()".into(),
        entries => format!("Counter({})", values::repr(&values::dict(entries)?)?),
    };
}
