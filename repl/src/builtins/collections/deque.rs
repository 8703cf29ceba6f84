//! Python's `deque`.

use std::collections::VecDeque;
use std::sync::Arc;

use mindtorch::Value;
use mindtorch::internal::Shallow;
use parking_lot::Mutex;

use crate::builtins::native::{self, methods_from_rows, watched};
use crate::fault::{fail, fault};
use crate::python::slice::position;
use crate::syntax::BinaryOp;
use crate::values::{self, Dynamic, Native, Result, builtins, check_length, to_value};

pub(crate) struct Deque {
    items: Arc<Shallow<Mutex<VecDeque<Dynamic>>>>,
    most: Option<usize>,
}

#[derive(Clone, Copy)]
enum End {
    Left,
    Right,
}

impl Deque {
    pub fn of(iterable: Dynamic, most: Option<usize>) -> Result<Self> {
        let deque = Self { items: Arc::default(), most };
        deque.extend(iterable, End::Right).map(|()| deque)
    }

    fn push(&self, item: Dynamic, end: End) -> Result<()> {
        let mut items = self.items.lock();
        check_length(Some(items.len() + 1))?;
        items.try_reserve(1).map_err(|_| fault!("there is no memory for a longer deque"))?;
        let is_full = self.most == Some(items.len());
        match end {
            End::Left => items.push_front(item),
            End::Right => items.push_back(item),
        }
        match end {
            End::Left if is_full => drop(items.pop_back()),
            End::Right if is_full => drop(items.pop_front()),
            _ => {}
        }
        Ok(())
    }

    fn extend(&self, iterable: Dynamic, end: End) -> Result<()> {
        // It may be this very deque.
        let iterable = native::downcast::<Self>(&iterable).map(Self::listed).unwrap_or(iterable);
        watched(iterable)?.try_for_each(|item| self.push(item?, end))
    }

    fn listed(&self) -> Dynamic {
        self.items.lock().iter().cloned().collect()
    }

    fn len(&self) -> usize {
        self.items.lock().len()
    }

    fn at<T>(&self, index: i64, visit: impl FnOnce(&mut VecDeque<Dynamic>, usize) -> T) -> Result<T> {
        let mut items = self.items.lock();
        let position = position(index, items.len())?;
        Ok(visit(&mut items, position))
    }

    /// It starts at once, and holds no lock between items.
    fn iter(&self) -> values::Items {
        let mut positions = 0..self.len();
        values::drawn_from(Arc::clone(&self.items), trace_items, move |items| {
            let Some(position) = positions.next() else { return Ok(None) };
            let items = items.lock();
            let item = items.get(position).filter(|_| items.len() == positions.end).cloned();
            item.map(Some).ok_or_else(|| fault!("the deque changed during a loop over it; loop over `list(...)` of it"))
        })
    }

    /// The positions of the items that equal `wanted`.
    fn positions(&self, wanted: Dynamic) -> impl Iterator<Item = Result<i64>> {
        let check =
            move |(position, item): (i64, Result)| Ok(values::same_element(&item?, &wanted)?.then_some(position));
        (0..).zip(self.iter()).map(check).filter_map(Result::transpose)
    }

    fn find(&self, wanted: Dynamic) -> Result<i64> {
        self.positions(wanted).next().unwrap_or_else(|| fail!("the deque has no such item"))
    }
}

fn trace_items(items: &Arc<Shallow<Mutex<VecDeque<Dynamic>>>>, tracer: &mut mindtorch::internal::Tracer) {
    tracer.holds_changeable(
        items,
        |items, tracer| items.try_lock().iter().flat_map(|items| items.iter()).for_each(|item| item.trace(tracer)),
        |items| {
            let taken = std::mem::take(&mut *items.lock());
            drop(taken);
        },
    );
}

impl Native for Deque {
    fn trace(&self, tracer: &mut mindtorch::internal::Tracer) {
        trace_items(&self.items, tracer);
    }

    methods_from_rows!();

    fn type_name(&self) -> &'static str {
        "deque"
    }

    fn plain(&self) -> Option<Value> {
        Some(to_value(self.listed()))
    }

    fn deep_copy(&self, copy: &mut dyn FnMut(&Dynamic) -> Result) -> Result {
        Self::of(copy(&self.listed())?, self.most).map(native::new)
    }
}

builtins! {
    deque: Deque;

    /// Adds an item at the right end.
    /// >>> collections.deque().append(1)
    [deque] fn append(x: Dynamic) => deque.push(x, End::Right);
    /// The number of items.
    /// >>> len(collections.deque("ab"))
    [deque] fn __len__() => deque.len() as i64;
    /// One item.
    /// >>> collections.deque("ab")[-1]
    [deque] fn __getitem__(index: i64) => deque.at(index, |items, at| items[at].clone());
    /// Removes and gives the leftmost item.
    /// >>> collections.deque("ab").popleft()
    [deque] fn popleft() => deque.items.lock().pop_front().ok_or_else(|| fault!("the deque is empty"));
    /// Removes and gives the rightmost item.
    /// >>> collections.deque("ab").pop()
    [deque] fn pop() => deque.items.lock().pop_back().ok_or_else(|| fault!("the deque is empty"));
    /// Adds an item at the left end.
    /// >>> collections.deque().appendleft(1)
    [deque] fn appendleft(x: Dynamic) => deque.push(x, End::Left);
    /// Appends each item.
    /// >>> collections.deque().extend("ab")
    [deque] fn extend | __iadd__(iterable: Dynamic) => deque.extend(iterable, End::Right);
    /// Adds each item at the left end, which reverses them.
    /// >>> collections.deque().extendleft("ab")
    [deque] fn extendleft(iterable: Dynamic) => deque.extend(iterable, End::Left);
    /// Adds an item before a position.
    /// >>> collections.deque("ac").insert(1, "b")
    [deque] fn insert(index: i64, x: Dynamic) => {
        if deque.most == Some(deque.len()) {
            fail!("the deque has its `maxlen` items already");
        }
        let length = deque.len() as i64;
        deque.items.lock().insert(if index < 0 { (index + length).max(0) } else { index.min(length) } as usize, x)
    };
    /// Removes the first item that equals this one.
    /// >>> collections.deque("ab").remove("a")
    [deque] fn remove(value: Dynamic) => deque.at(deque.find(value)?, VecDeque::remove).map(drop);
    /// The position of the first item that equals this one.
    /// >>> collections.deque("ab").index("b")
    [deque] fn index(x: Dynamic) => deque.find(x);
    /// How many items equal this one.
    /// >>> collections.deque("aba").count("a")
    [deque] fn count(x: Dynamic) => deque.positions(x).try_fold(0_i64, |count, found| found.map(|_| count + 1));
    /// Moves `n` items from the right end to the left.
    /// >>> collections.deque("abc").rotate(-1)
    [deque] fn rotate(n: i64 = 1) => {
        let steps = n.checked_rem_euclid(deque.len() as i64).unwrap_or(0);
        deque.items.lock().rotate_right(steps as usize)
    };
    /// Reverses the items in place.
    /// >>> collections.deque("ab").reverse()
    [deque] fn reverse() => deque.items.lock().make_contiguous().reverse();
    /// Removes every item.
    /// >>> collections.deque("ab").clear()
    [deque] fn clear() => deque.items.lock().clear();
    /// Another deque of the same items.
    /// >>> collections.deque("ab").copy()
    [deque] fn copy() => Deque::of(deque.listed(), deque.most).map(native::new);
    /// The most items that it keeps, or None.
    /// >>> collections.deque(maxlen=5).maxlen
    [deque] get maxlen() => deque.most.map_or(Dynamic::None, |most| (most as i64).into());
    /// Replaces one item.
    /// >>> let d = collections.deque("ab"); d[0] = "c";
    [deque] fn __setitem__(index: i64, x: Dynamic) => deque.at(index, |items, at| std::mem::replace(&mut items[at], x)).map(drop);
    /// Removes one item.
    /// >>> collections.deque("ab").__delitem__(0)
    [deque] fn __delitem__(index: i64) => deque.at(index, VecDeque::remove).map(drop);
    /// Gives each item.
    /// >>> list(collections.deque("ab"))
    [deque] fn __iter__() => values::iterator(deque.iter());
    /// Whether the other is a deque of equal items.
    /// >>> collections.deque("ab") == collections.deque("ab")
    [deque] fn __eq__(other: Dynamic)
        => native::downcast::<Deque>(&other).map_or(Ok(false.into()), |other| values::binary(BinaryOp::Eq, deque.listed(), other.listed()));
    /// The items, and any `maxlen`.
    /// >>> print(collections.deque("ab"))
    [deque] fn __repr__()
        => format!("deque({}{})", values::repr(&deque.listed())?, deque.most.map(|most| format!(", maxlen={most}")).unwrap_or_default());
}
