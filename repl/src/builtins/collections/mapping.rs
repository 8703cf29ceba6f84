//! `defaultdict` and `OrderedDict`, and what `Counter` shares with them.

use std::sync::LazyLock;

use mindtorch::internal::{Kind, Signature};
use mindtorch::{Dict, Value};

use crate::builtins::native;
use crate::fault::{fail, fault};
use crate::syntax::BinaryOp;
use crate::values::{self, Args, Dynamic, Handle, Native, Result, Row, builtins, dict, from_key};

#[derive(Default)]
pub(crate) struct Mapping {
    pub entries: Dict,
    /// A `defaultdict` has one, which may be None.
    factory: Option<Dynamic>,
}

impl Mapping {
    pub fn new(factory: Option<Dynamic>, entries: impl IntoIterator<Item = (Dynamic, Dynamic)>) -> Result<Self> {
        let mapping = Self { entries: Dict::new(), factory };
        entries.into_iter().try_for_each(|(key, value)| mapping.put(key, value)).map(|()| mapping)
    }

    /// A list goes in as it is: looking through it at each `d[key].append(x)` would take quadratic time.
    pub fn put(&self, key: Dynamic, value: Dynamic) -> Result<()> {
        match value.is_array() {
            true => Ok(self.entries.keep(dict::to_key(key)?, values::foreign(value))?),
            false => dict::put(&self.entries, key, value),
        }
    }

    pub fn as_dict(&self) -> Dynamic {
        Handle::Library(self.entries.clone().into()).into()
    }

    pub fn copied(&self, copy: &mut dyn FnMut(&Dynamic) -> Result) -> Result<Self> {
        let entries = dict::entries(&self.entries).into_iter().map(|(key, value)| Ok((key, copy(&value)?)));
        Self::new(self.factory.clone(), entries.collect::<Result<Vec<_>>>()?)
    }

    fn item(&self, key: Dynamic) -> Result {
        if let Some(factory) = self.factory.as_ref().filter(|factory| !factory.is_unit())
            && !dict::contains(&self.entries, &key)?
        {
            self.put(key.clone(), values::call(factory, Args::default())?)?;
        }
        dict::item(&self.entries, &key)
    }

    fn remove(&self, key: &Dynamic) -> Result {
        dict::take(&self.entries, key)?.map_or_else(|| dict::item(&self.entries, key), Ok)
    }

    fn equals(&self, other: Dynamic) -> Result<bool> {
        let heeds_order = |mapping: &Self| mapping.factory.is_none();
        if let Some(other) = native::downcast::<Self>(&other).filter(|other| heeds_order(self) && heeds_order(other))
            && self.entries.keys().ne(other.entries.keys())
        {
            return Ok(false);
        }
        let other = if values::is_mapping(&other) { values::dict(values::entries(other)?)? } else { return Ok(false) };
        values::truth(&values::binary(BinaryOp::Eq, self.as_dict(), other)?)
    }
}

impl Native for Mapping {
    fn trace(&self, tracer: &mut mindtorch::internal::Tracer) {
        mindtorch::Value::Dict(self.entries.clone()).trace(tracer);
        self.factory.iter().for_each(|factory| factory.trace(tracer));
    }

    fn type_name(&self) -> &'static str {
        if self.factory.is_some() { "defaultdict" } else { "OrderedDict" }
    }

    fn methods(&self) -> &'static [&'static str] {
        static ALL: LazyLock<Vec<&str>> = LazyLock::new(|| {
            let own = Row::signatures(ROWS).filter(|row| row.kind == Kind::Function).map(Signature::name);
            own.chain(values::DICT_METHODS.iter().copied()).collect()
        });
        &ALL
    }

    fn signature(&self, name: &str) -> Option<&'static Signature> {
        Row::find(ROWS, name).map(|row| &row.signature).or_else(|| values::dict_signature(name))
    }

    fn call(&self, this: &Handle, name: &str, mut args: Args) -> Result {
        if NAMES.contains(&name) {
            return native::call(ROWS, self, this, name, args);
        }
        Ok(values::call_method(&Handle::Library(self.entries.clone().into()), name, &mut args)?.unwrap_or_default())
    }

    fn plain(&self) -> Option<Value> {
        Some(self.entries.clone().into())
    }

    fn deep_copy(&self, copy: &mut dyn FnMut(&Dynamic) -> Result) -> Result {
        self.copied(copy).map(native::new)
    }
}

builtins! {
    mapping: Mapping;

    /// The value of a key.
    /// >>> collections.defaultdict(int)["a"]
    [OrderedDict, defaultdict] fn __getitem__(key: Dynamic) => mapping.item(key);
    /// Sets the value of a key.
    /// >>> let d = collections.defaultdict(int); d["a"] += 1;
    [OrderedDict, defaultdict] fn __setitem__(key: Dynamic, value: Dynamic) => mapping.put(key, value);
    /// Whether it has a key.
    /// >>> "a" in collections.defaultdict(int)
    [OrderedDict, defaultdict] fn __contains__(key: Dynamic) => dict::contains(&mapping.entries, &key);
    /// The number of entries.
    /// >>> len(collections.OrderedDict(a=1))
    [OrderedDict, defaultdict] fn __len__() => mapping.entries.len() as i64;
    /// Gives each key.
    /// >>> list(collections.OrderedDict(a=1))
    [OrderedDict, defaultdict] fn __iter__() => values::iterate(mapping.as_dict()).map(values::iterator);
    /// Removes an entry.
    /// >>> collections.OrderedDict(a=1).__delitem__("a")
    [OrderedDict, defaultdict] fn __delitem__(key: Dynamic) => mapping.remove(&key).map(drop);
    /// Whether the other has equal entries. Between two `OrderedDict`s the order counts.
    /// >>> collections.OrderedDict(a=1) == dict(a=1)
    [OrderedDict, defaultdict] fn __eq__(other: Dynamic) => mapping.equals(other);
    /// The kind and the entries.
    /// >>> print(collections.OrderedDict(a=1))
    [OrderedDict, defaultdict] fn __repr__() => match (&mapping.factory, values::repr(&mapping.as_dict())?) {
        (Some(factory), entries) => format!("defaultdict({}, {entries})", values::repr(factory)?),
        (None, _) if mapping.entries.is_empty() => "OrderedDict()".into(),
        (None, entries) => format!("OrderedDict({entries})"),
    };
    /// Another of its kind, with the same entries.
    /// >>> collections.OrderedDict(a=1).copy()
    [OrderedDict, defaultdict] fn copy() => mapping.copied(&mut |value| Ok(value.clone())).map(native::new);
    /// Removes and gives the last entry, or the first.
    /// >>> collections.OrderedDict(a=1, b=2).popitem(last=False)
    [OrderedDict, defaultdict] fn popitem(last: bool = true) => {
        let key = if last { mapping.entries.keys().next_back() } else { mapping.entries.keys().next() };
        let key = key.map(from_key).ok_or_else(|| fault!("there is no entry to pop"))?;
        mapping.remove(&key).map(|value| Dynamic::tuple(vec![key, value]))
    };
    /// Makes an entry the last. Making it the first takes time for every entry.
    /// >>> collections.OrderedDict(a=1, b=2).move_to_end("a")
    [OrderedDict] fn move_to_end(key: Dynamic, last: bool = true) => {
        if mapping.factory.is_some() {
            fail!("move_to_end() is a method of an OrderedDict, not of a defaultdict");
        }
        let value = mapping.remove(&key)?;
        let others = if last { Vec::new() } else { mapping.entries.kept_items() };
        if !last {
            mapping.entries.clear();
        }
        mapping.put(key, value)?;
        others.into_iter().try_for_each(|(key, value)| mapping.entries.keep(key, value))?
    };
    /// The function that makes the defaults.
    /// >>> collections.defaultdict(list).default_factory
    [defaultdict] get default_factory() => mapping.factory.clone().unwrap_or_default();
}
