//! Python's `set`.

use std::sync::Arc;

use mindtorch::{Dict, Value};

use crate::builtins::native::{self, methods_from_rows, watched};
use crate::fault::{fail, fault};
use crate::values::dict::{self, find, put, take};
use crate::values::rows::Rest;
use crate::values::{self, Dynamic, Handle, Items, Native, Result, builtins, from_key, to_value};

/// The keys of a dict. A script's object is there under its address, as the value.
#[derive(Clone, Default)]
pub(crate) struct Set(Dict);

/// An item's key, and the value that goes with it.
fn entry(item: Dynamic) -> (Dynamic, Dynamic) {
    match values::handle(&item) {
        Some(Handle::Instance(object)) => {
            (Dynamic::tuple(vec!["\0object".into(), (Arc::as_ptr(object).addr() as i64).into()]), item)
        }
        _ => (item, Dynamic::None),
    }
}

fn unhashable(cause: crate::fault::Fault) -> crate::fault::Fault {
    cause.to_string().replace("a dict key", "in a set").into()
}

impl Set {
    pub fn of(iterable: Dynamic) -> Result<Self> {
        Self::collect(watched(iterable)?)
    }

    fn collect(mut items: impl Iterator<Item = Result>) -> Result<Self> {
        let set = Self::default();
        items.try_for_each(|item| set.add(item?)).map(|()| set)
    }

    /// Lends any iterable as a set.
    fn with<T>(iterable: &Dynamic, visit: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        match native::downcast(iterable) {
            Some(set) => visit(set),
            None => visit(&Self::of(iterable.clone())?),
        }
    }

    fn add(&self, item: Dynamic) -> Result<()> {
        let (key, value) = entry(item);
        put(&self.0, key, value).map_err(unhashable)
    }

    fn has(&self, item: Dynamic) -> Result<bool> {
        dict::contains(&self.0, &entry(item).0).map_err(unhashable)
    }

    fn discard(&self, item: Dynamic) -> Result<bool> {
        Ok(take(&self.0, &entry(item).0).map_err(unhashable)?.is_some())
    }

    fn in_added_order(&self) -> Items {
        let mut keys = self.0.keys().map(from_key);
        values::drawn_from(self.clone(), Native::trace, move |set| match keys.next() {
            Some(key) if key.is_array() => Ok(find(&set.0, &key)?.filter(|object| !object.is_unit()).or(Some(key))),
            key => Ok(key),
        })
    }

    /// Small integers come out of Python's sets in ascending order, and programs lean on that.
    fn items(&self) -> Items {
        let Some(mut integers) = self.0.keys().map(|key| from_key(key).as_int()).collect::<Option<Vec<_>>>() else {
            return self.in_added_order();
        };
        integers.sort_unstable();
        values::acyclic(integers.into_iter().map(Dynamic::from))
    }

    fn copy(&self) -> Self {
        Self(self.0.kept_items().into_iter().collect())
    }

    /// The items that `other` has, or those that it lacks.
    fn filtered<'s>(&self, other: &'s Self, is_shared: bool) -> impl Iterator<Item = Result> + use<'s> {
        let keep =
            move |item: Result| item.and_then(|item| Ok((other.has(item.clone())? == is_shared).then_some(item)));
        self.in_added_order().map(keep).filter_map(Result::transpose)
    }

    fn is_within(&self, other: &Self) -> Result<bool> {
        Ok(self.0.len() <= other.0.len() && self.filtered(other, false).next().transpose()?.is_none())
    }

    fn shared<'s>(&'s self, other: &'s Self) -> impl Iterator<Item = Result> + use<'s> {
        if self.0.len() <= other.0.len() { self.filtered(other, true) } else { other.filtered(self, true) }
    }

    fn unite(&self, other: &Self) -> Result<()> {
        other.listed()?.into_iter().try_for_each(|item| self.add(item))
    }

    fn subtract(&self, other: &Self) -> Result<()> {
        self.shared(other).collect::<Result<Vec<_>>>()?.into_iter().try_for_each(|item| self.discard(item).map(drop))
    }

    fn intersect(&self, other: &Self) -> Result<()> {
        let kept = Self::collect(self.shared(other))?;
        self.0.clear();
        self.unite(&kept)
    }

    fn toggle(&self, other: &Self) -> Result<()> {
        other
            .listed()?
            .into_iter()
            .try_for_each(|item| if self.discard(item.clone())? { Ok(()) } else { self.add(item) })
    }

    fn listed(&self) -> Result<Vec<Dynamic>> {
        self.in_added_order().collect()
    }

    fn change(&self, others: &[Dynamic], apply: fn(&Self, &Self) -> Result<()>) -> Result<()> {
        others.iter().try_for_each(|other| Self::with(other, |other| apply(self, other)))
    }

    fn changed(&self, others: &[Dynamic], apply: fn(&Self, &Self) -> Result<()>) -> Result {
        let copy = self.copy();
        copy.change(others, apply).map(|()| native::new(copy))
    }
}

/// The other side of an operator. A list counts too, since that is what `keys()` of a dict gives.
fn operand(other: Dynamic) -> Result<[Dynamic; 1]> {
    if !other.is_array() && native::downcast::<Set>(&other).is_none() {
        fail!("this operator takes two sets, not a set and this {}; write `set(...)`", values::type_name(&other));
    }
    Ok([other])
}

fn compared(other: Dynamic, holds: impl FnOnce(&Set) -> Result<bool>) -> Result<bool> {
    Set::with(&operand(other)?[0], holds)
}

impl Native for Set {
    fn trace(&self, tracer: &mut mindtorch::internal::Tracer) {
        mindtorch::Value::Dict(self.0.clone()).trace(tracer);
    }

    methods_from_rows!();

    fn type_name(&self) -> &'static str {
        "set"
    }

    fn plain(&self) -> Option<Value> {
        self.items().map(|item| item.ok().map(to_value)).collect::<Option<_>>().map(Value::List)
    }

    fn deep_copy(&self, copy: &mut dyn FnMut(&Dynamic) -> Result) -> Result {
        Self::collect(self.in_added_order().map(|item| copy(&item?))).map(native::new)
    }
}

builtins! {
    set: Set;

    /// Whether it has an item.
    /// >>> "a" in set("abc")
    [set] fn __contains__(item: Dynamic) => set.has(item);
    /// Adds an item.
    /// >>> set().add(1)
    [set] fn add(item: Dynamic) => set.add(item);
    /// The number of items.
    /// >>> len(set("aab"))
    [set] fn __len__() => set.0.len() as i64;
    /// Gives each item.
    /// >>> list(set([2, 1]))
    [set] fn __iter__() => values::iterator(values::watching_dict(set.items(), set.0.watch(), values::Part::Keys));
    /// Removes an item, if it is there.
    /// >>> set([1]).discard(2)
    [set] fn discard(item: Dynamic) => set.discard(item).map(drop);
    /// Removes an item, which must be there.
    /// >>> set([1]).remove(1)
    [set] fn remove(item: Dynamic) => if !set.discard(item.clone())? { fail!("the set has no {}", values::repr(&item)?) };
    /// Removes and gives some item.
    /// >>> set([1]).pop()
    [set] fn pop() => {
        let item = set.in_added_order().next().ok_or_else(|| fault!("the set is empty"))??;
        set.discard(item.clone()).map(|_| item)
    };
    /// Removes every item.
    /// >>> set([1]).clear()
    [set] fn clear() => set.0.clear();
    /// Another set of the same items.
    /// >>> set([1]).copy()
    [set] fn copy() => native::new(set.copy());
    /// The items that are in any of them: `a | b`.
    /// >>> set([1]).union([2])
    [set] fn union(others: Rest) => set.changed(&others.0, Set::unite);
    /// The items that are in all of them: `a & b`.
    /// >>> set([1, 2]).intersection([2])
    [set] fn intersection(others: Rest) => set.changed(&others.0, Set::intersect);
    /// The items that are in none of the others: `a - b`.
    /// >>> set([1, 2]).difference([2])
    [set] fn difference(others: Rest) => set.changed(&others.0, Set::subtract);
    /// The items that are in just one of the two: `a ^ b`.
    /// >>> set([1, 2]).symmetric_difference([2, 3])
    [set] fn symmetric_difference(other: Dynamic) => set.changed(&[other], Set::toggle);
    /// Adds the items of the others: `a |= b`.
    /// >>> set().update("ab")
    [set] fn update(others: Rest) => set.change(&others.0, Set::unite);
    /// Keeps only the items that the others have: `a &= b`.
    /// >>> set("ab").intersection_update("b")
    [set] fn intersection_update(others: Rest) => set.change(&others.0, Set::intersect);
    /// Removes the items of the others: `a -= b`.
    /// >>> set("ab").difference_update("b")
    [set] fn difference_update(others: Rest) => set.change(&others.0, Set::subtract);
    /// Removes the other's items that it has, and adds the rest: `a ^= b`.
    /// >>> set("ab").symmetric_difference_update("bc")
    [set] fn symmetric_difference_update(other: Dynamic) => set.change(&[other], Set::toggle);
    /// Whether the other has all its items: `a <= b`.
    /// >>> set("a").issubset("ab")
    [set] fn issubset(other: Dynamic) => Set::with(&other, |other| set.is_within(other));
    /// Whether it has all the other's items: `a >= b`.
    /// >>> set("ab").issuperset("a")
    [set] fn issuperset(other: Dynamic) => Set::with(&other, |other| other.is_within(set));
    /// Whether they share no item.
    /// >>> set("a").isdisjoint("b")
    [set] fn isdisjoint(other: Dynamic) => Set::with(&other, |other| Ok(set.shared(other).next().transpose()?.is_none()));
    /// The union.
    /// >>> set("a") | set("b")
    [set] fn __or__ | __ror__(other: Dynamic) => set.changed(&operand(other)?, Set::unite);
    /// The intersection, at the cost of the smaller set.
    /// >>> set("ab") & set("b")
    [set] fn __and__ | __rand__(other: Dynamic) => Set::with(&operand(other)?[0], |other| Set::collect(set.shared(other))).map(native::new);
    /// The difference.
    /// >>> set("ab") - set("b")
    [set] fn __sub__(other: Dynamic) => set.changed(&operand(other)?, Set::subtract);
    /// The difference from a dict's keys.
    /// >>> dict(a=1).keys() - set("b")
    [set] fn __rsub__(other: Dynamic) => Set::with(&operand(other)?[0], |other| Set::collect(other.filtered(set, false))).map(native::new);
    /// The symmetric difference.
    /// >>> set("ab") ^ set("bc")
    [set] fn __xor__ | __rxor__(other: Dynamic) => set.changed(&operand(other)?, Set::toggle);
    /// The union, in place.
    /// >>> let a = set("a"); a |= set("b");
    [set] fn __ior__(other: Dynamic) => set.change(&operand(other)?, Set::unite);
    /// The intersection, in place.
    /// >>> let a = set("a"); a &= set("b");
    [set] fn __iand__(other: Dynamic) => set.change(&operand(other)?, Set::intersect);
    /// The difference, in place.
    /// >>> let a = set("a"); a -= set("b");
    [set] fn __isub__(other: Dynamic) => set.change(&operand(other)?, Set::subtract);
    /// The symmetric difference, in place.
    /// >>> let a = set("a"); a ^= set("b");
    [set] fn __ixor__(other: Dynamic) => set.change(&operand(other)?, Set::toggle);
    /// Whether the other is a set of the same items. Python tells a list from a dict's keys, and a script cannot.
    /// >>> set("ab") == set("ba")
    [set] fn __eq__(other: Dynamic) => match native::downcast::<Set>(&other) {
        Some(other) => set.0.len() == other.0.len() && set.is_within(other)?,
        None if other.is_array() => fail!("a set is compared with a list; write `set(...)` around the list"),
        None => false,
    };
    /// Whether it is a subset.
    /// >>> set("a") <= set("a")
    [set] fn __le__(other: Dynamic) => compared(other, |other| set.is_within(other));
    /// Whether it is a proper subset.
    /// >>> set("a") < set("ab")
    [set] fn __lt__(other: Dynamic) => compared(other, |other| Ok(set.0.len() < other.0.len() && set.is_within(other)?));
    /// Whether it is a superset.
    /// >>> set("a") >= set("a")
    [set] fn __ge__(other: Dynamic) => compared(other, |other| other.is_within(set));
    /// Whether it is a proper superset.
    /// >>> set("ab") > set("a")
    [set] fn __gt__(other: Dynamic) => compared(other, |other| Ok(set.0.len() > other.0.len() && other.is_within(set)?));
    /// The items in braces.
    /// >>> print(set([1]))
    [set] fn __repr__() => {
        let list = values::repr(&set.items().collect::<Result<Vec<_>>>()?.into())?;
        if set.0.is_empty() { "set()".into() } else { format!("{{{}}}", &list[1..list.len() - 1]) }
    };
}
