//! Python's `set` and `collections`. Like dicts, they are shared by all their holders.

// A module uses only those above it.
mod deque;
mod mapping;
mod set;

mod counter;

use mindtorch::internal::Signature;

use self::counter::Counter;
use self::deque::Deque;
use self::mapping::Mapping;
use self::set::Set;
use super::native;
use super::sequences::{at_most_one, given_entries};
use crate::fault::fail;
use crate::host::Host;
use crate::values::rows::{Keywords, Rest};
use crate::values::{self, Dynamic, Row, builtins};

pub(super) fn method_signatures() -> impl Iterator<Item = &'static Signature> {
    let mappings = Row::signatures(mapping::ROWS).chain(Row::signatures(counter::ROWS));
    Row::signatures(set::ROWS).chain(Row::signatures(deque::ROWS)).chain(mappings)
}

builtins! {
    host: Host;

    /// The distinct items. They come in the order in which they were added, or ascending if all are ints.
    /// >>> sorted(set("banana"))
    [builtins] fn set(iterable: Option<Dynamic> = None) => iterable.map_or_else(|| Ok(Set::default()), Set::of).map(native::new);
    /// A dict that counts the items of an iterable, or takes the counts of a mapping. A missing key counts 0.
    /// >>> collections.Counter("banana").most_common(1)
    [collections] fn Counter(iterable: Rest, kwargs: Keywords) => {
        let counter = Counter::default();
        counter.count(at_most_one("Counter", iterable)?, kwargs, 1).map(|()| native::new(counter))
    };
    /// A dict that gives a missing key what `default_factory()` makes.
    /// >>> let groups = collections.defaultdict(list); groups["a"].append(1); groups
    [collections] fn defaultdict(default_factory: Option<Dynamic> = None, entries: Rest, kwargs: Keywords) => {
        if default_factory.as_ref().is_some_and(|factory| !values::handle(factory).is_some_and(values::is_callable)) {
            fail!("defaultdict() takes a function that makes a default, such as `list`, `int` or `|| 0.5`");
        }
        let entries = given_entries(at_most_one("defaultdict", entries)?, kwargs)?;
        Mapping::new(Some(default_factory.unwrap_or_default()), entries).map(native::new)
    };
    /// A dict whose entries can be moved to an end, and taken from either.
    /// >>> nn.Sequential(collections.OrderedDict([("hidden", nn.Linear(2, 3)), ("act", nn.ReLU())]))
    [collections] fn OrderedDict(entries: Rest, kwargs: Keywords)
        => Mapping::new(None, given_entries(at_most_one("OrderedDict", entries)?, kwargs)?).map(native::new);
    /// A list that is quick at both ends. Past `maxlen` items, adding at one end drops from the other.
    /// >>> let recent = collections.deque(maxlen=100); recent.append(0.5); sum(recent) / len(recent)
    [collections] fn deque(iterable: Option<Dynamic> = None, maxlen: Option<i64> = None) => {
        let Ok(most) = maxlen.map(usize::try_from).transpose() else { fail!("`maxlen` cannot be negative") };
        Deque::of(iterable.unwrap_or_else(|| Vec::new().into()), most).map(native::new)
    };
}
