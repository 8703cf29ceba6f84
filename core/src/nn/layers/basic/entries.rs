//! What all containers share: their entries, which are the module's children or parameters, in order.

use super::{ModuleDict, ModuleList, ParameterDict, ParameterList, Sequential};
use crate::base::{DType, DeviceType, Result, bail, ensure, error, wrap_index};
use crate::nn::module::Attribute;
use crate::nn::{Module, parameter};
use crate::signature::{FromValue, family, setting};
use crate::tensor::Tensor;
use crate::value::{Slice, Value};

/// A module that is, or extends, one of the containers.
#[derive(Clone, Copy)]
pub(super) struct Container<'a> {
    module: &'a Module,
    /// Whether the entries are parameters, not children.
    parameters: bool,
    /// Whether they are found by name, not by position.
    keyed: bool,
}

impl<'a> Container<'a> {
    pub(super) fn of(module: &'a Module) -> Result<Self> {
        let (parameters, keyed) = match module.base_name() {
            "Sequential" | "ModuleList" | "ParametrizationList" => (false, false),
            "ModuleDict" => (false, true),
            "ParameterList" => (true, false),
            "ParameterDict" => (true, true),
            _ => bail!(Argument, "{} is not a container of modules; see children()", module.class_name()),
        };
        Ok(Self { module, parameters, keyed })
    }

    pub(super) fn list(module: &'a Module) -> Result<Self> {
        let container = Self::of(module)?;
        ensure!(!container.keyed, Argument, "{} has keys, not positions", module.class_name());
        Ok(container)
    }

    pub(super) fn dict(module: &'a Module) -> Result<Self> {
        let container = Self::of(module)?;
        ensure!(container.keyed, Argument, "{} has positions, not keys", module.class_name());
        Ok(container)
    }

    /// A shared entry comes as often as it is registered.
    fn entries(self) -> Vec<(String, Value)> {
        self.module.collect(|name, attribute| Some((name.to_owned(), self.as_entry(attribute)?)))
    }

    fn as_entry(self, attribute: &Attribute) -> Option<Value> {
        match (attribute, self.parameters) {
            (Attribute::Child(child), false) => Some(child.into()),
            (Attribute::Parameter(tensor), true) => Some(tensor.clone().into()),
            _ => None,
        }
    }

    fn len(self) -> usize {
        self.module.attributes().count(self.parameters)
    }

    pub(super) fn keys(self) -> Vec<String> {
        self.entries().into_iter().map(|(key, _)| key).collect()
    }

    pub(super) fn values(self) -> Vec<Value> {
        self.entries().into_iter().map(|(_, value)| value).collect()
    }

    /// A plain tensor becomes a parameter.
    pub(super) fn set(self, key: &str, value: Value) -> Result<()> {
        let free = self.module.attribute(key).is_none() || self.find(key).is_some();
        ensure!(free, Argument, "{} already has an attribute `{key}` that is no entry", self.module.class_name());
        if !self.parameters {
            return self.module.add_module(key, setting::<Module>("an entry", Some(value))?);
        }
        let tensor: Option<Tensor> = setting("an entry", Some(value))?;
        let marked = tensor.map(|tensor| if tensor.is_parameter() { Ok(tensor) } else { parameter(&tensor) });
        self.module.register_parameter(key, marked.transpose()?)
    }

    pub(super) fn extend(self, values: impl IntoIterator<Item = impl Into<Value>>) -> Result<()> {
        let mut names = (self.len()..usize::MAX).map(|position| position.to_string());
        values.into_iter().try_for_each(|value| {
            let free = names.find(|name| self.module.attribute(name).is_none());
            self.set(&free.unwrap_or_default(), value.into())
        })
    }

    /// Replaces all entries by `values`, numbered from 0.
    fn renumber(self, values: Vec<Value>) -> Result<()> {
        self.clear();
        self.extend(values)
    }

    fn clear(self) {
        self.keys().iter().for_each(|key| self.module.remove_attribute(key));
    }

    pub(super) fn insert(self, position: i64, value: Value) -> Result<()> {
        let count = self.len();
        let position = if position == count as i64 { count } else { wrap_index(position, count)? };
        // A value that is refused is refused here, before anything has moved.
        self.extend([value])?;
        let mut values = self.values();
        values[position..].rotate_right(1);
        self.renumber(values)
    }

    fn find(self, key: &str) -> Option<Value> {
        self.as_entry(self.module.attributes().get(key)?)
    }

    /// The name and the value of the entry that an int or a key stands for.
    fn entry(self, subscript: &Value) -> Result<(String, Value)> {
        if self.keyed {
            let key: String = setting("the key", Some(subscript.clone()))?;
            let value = self.find(&key);
            let missing = || error!(Index, "there is no key {key:?}; the keys are {:?}", self.keys());
            return Ok((key.clone(), value.ok_or_else(missing)?));
        }
        let index = setting("the position", Some(subscript.clone()))?;
        let attributes = self.module.attributes();
        let count = attributes.count(self.parameters);
        let position = wrap_index(index, count)?;
        // Where every attribute is an entry, there is nothing to search.
        let known = if count == attributes.len() { position } else { 0 };
        let mut entries =
            attributes[known..].iter().filter_map(|(name, attribute)| Some((name, self.as_entry(attribute)?)));
        let (name, value) = entries.nth(position - known).ok_or_else(|| error!(Index, "there is no entry {index}"))?;
        Ok((name.clone(), value))
    }

    pub(super) fn get<T: FromValue>(self, subscript: impl Into<Value>) -> Result<T> {
        setting("the entry", Some(self.entry(&subscript.into())?.1))
    }

    fn item(self, subscript: &Value) -> Result<Value> {
        let (Value::Slice(slice), false) = (subscript, self.keyed) else { return Ok(self.entry(subscript)?.1) };
        let entries = sliced(self.entries(), *slice)?;
        let part: Module = match (self.module.base_name(), self.parameters) {
            ("Sequential", _) => return filled(Sequential::new([])?.into(), entries),
            (_, false) => ModuleList::new([])?.into(),
            (_, true) => ParameterList::new([])?.into(),
        };
        Container::of(&part)?.extend(entries.into_iter().map(|(_, value)| value))?;
        Ok(part.into())
    }

    fn set_item(self, subscript: &Value, value: Value) -> Result<()> {
        let key = if self.keyed { setting("the key", Some(subscript.clone()))? } else { self.entry(subscript)?.0 };
        self.set(&key, value)
    }

    fn pop(self, subscript: &Value) -> Result<Value> {
        let (key, value) = self.entry(subscript)?;
        self.module.remove_attribute(&key);
        if !self.keyed {
            self.renumber(self.values())?;
        }
        Ok(value)
    }

    fn contains(self, item: &Value) -> bool {
        let same = |entry: &Value| match (Module::from_value(entry), Module::from_value(item), entry, item) {
            (Ok(Some(entry)), Ok(Some(item)), ..) => entry.is_same(&item),
            (.., Value::Tensor(entry), Value::Tensor(item)) => entry.is_same(item),
            _ => false,
        };
        match item {
            Value::Str(key) => self.keyed && self.find(key).is_some(),
            _ => !self.keyed && self.values().iter().any(same),
        }
    }

    /// Sets the entries of a dict, of a keyed container or of a list of pairs.
    fn update(self, source: &Value) -> Result<()> {
        let named = |key: Value, value| Ok((setting::<String>("a key", Some(key))?, value));
        let pair = |items: Vec<Value>| match <[Value; 2]>::try_from(items) {
            Ok([key, value]) => named(key, value),
            Err(items) => bail!(Argument, "an entry is a key and a value, not {} items", items.len()),
        };
        let entries: Vec<(String, Value)> = match (source, Module::from_value(source)?) {
            (Value::None, _) => Vec::new(),
            (Value::Dict(dict), _) => {
                let entries = dict.items().into_iter().map(|(key, value)| named(key.into(), value));
                let mut entries = entries.collect::<Result<Vec<_>>>()?;
                // PyTorch sorts a dict of parameters, which decides their order in an optimizer's state.
                if self.parameters {
                    entries.sort_by(|left, right| left.0.cmp(&right.0));
                }
                entries
            }
            (_, Some(other)) => Container::dict(&other)?.entries(),
            _ => {
                setting::<Vec<_>>("the entries", Some(source.clone()))?.into_iter().map(pair).collect::<Result<_>>()?
            }
        };
        entries.into_iter().try_for_each(|(key, value)| self.set(&key, value))
    }
}

fn filled(container: Module, entries: Vec<(String, Value)>) -> Result<Value> {
    entries.into_iter().try_for_each(|(key, value)| Container::of(&container)?.set(&key, value))?;
    Ok(container.into())
}

/// Python's slice of a list.
fn sliced<T>(mut items: Vec<T>, Slice { start, stop, step }: Slice) -> Result<Vec<T>> {
    let (count, step) = (items.len() as i64, step.unwrap_or(1));
    ensure!(step != 0, Index, "a slice's step cannot be 0");
    if step < 0 {
        items.reverse();
    }
    let place = |bound: i64| {
        let bound = (if bound < 0 { bound + count } else { bound }).clamp(-1, count);
        (if step < 0 { count - 1 - bound } else { bound }).clamp(0, count) as usize
    };
    let range = items.into_iter().take(stop.map_or(count as usize, place)).skip(start.map_or(0, place));
    Ok(range.step_by(usize::try_from(step.unsigned_abs()).unwrap_or(usize::MAX)).collect())
}

/// The items of a list, or the entries of a container that has positions.
fn listed(source: Value) -> Result<Vec<Value>> {
    match Module::from_value(&source)? {
        Some(container) => Ok(Container::list(&container)?.values()),
        None => Ok(setting::<Option<_>>("the entries", Some(source))?.unwrap_or_default()),
    }
}

fn extended(container: Module, values: Vec<Value>) -> Result<Module> {
    Container::list(&container)?.extend(values)?;
    Ok(container)
}

fn updated(container: Module, source: &Value) -> Result<Module> {
    Container::dict(&container)?.update(source)?;
    Ok(container)
}

fn only(subscripts: &[Value]) -> Result<&Value> {
    let [subscript] = subscripts else { bail!(Index, "a container takes one subscript, not {}", subscripts.len()) };
    Ok(subscript)
}

/// A line for each parameter, as PyTorch prints them. Its dicts name a tensor class where its lists name a dtype.
pub(super) fn describe_parameters(module: &Module) -> String {
    let Ok(container) = Container::of(module) else { return String::new() };
    let line = |(key, value): (String, Value)| {
        let Value::Tensor(tensor) = value else { return format!("  ({key}): Object of type: NoneType") };
        let sizes: Vec<_> = tensor.shape().iter().map(usize::to_string).collect();
        let (device, dtype) = (tensor.device(), tensor.dtype());
        let place = if device.device_type() == DeviceType::Npu { format!(" ({device})") } else { String::new() };
        let kind = match (container.keyed, dtype) {
            (true, DType::Float32) => "torch.FloatTensor".into(),
            (true, DType::Float64) => "torch.DoubleTensor".into(),
            (true, DType::Float16) => "torch.HalfTensor".into(),
            (true, DType::BFloat16) => "torch.BFloat16Tensor".into(),
            _ => Value::from(dtype).to_string(),
        };
        format!("  ({key}): Parameter containing: [{kind} of size {}{place}]", sizes.join("x"))
    };
    container.entries().into_iter().map(line).collect::<Vec<_>>().join("\n")
}

family! {
    /// A list of modules, which are registered as children. It has no computation of its own.
    /// >>> nn.ModuleList([nn.Linear(2, 2), nn.Linear(2, 2)])
    [nn] fn ModuleList(modules: Value = None) => extended(ModuleList::new([])?.into(), listed(modules)?);
    /// A list of tensors, which are registered as parameters.
    /// >>> nn.ParameterList([nn.Parameter(torch.ones(2, 3))])[0].shape
    [nn] fn ParameterList(values: Value = None) => extended(ParameterList::new([])?.into(), listed(values)?);
    /// Modules by name, from a dict or a list of pairs. It has no computation of its own.
    /// >>> nn.ModuleDict(dict(hidden=nn.Linear(2, 2), gate=nn.ReLU()))["gate"]
    [nn] fn ModuleDict(modules: Value = None) => updated(ModuleDict::new([])?.into(), &modules);
    /// Parameters by name, from a dict, whose keys are sorted, or from a list of pairs.
    /// >>> nn.ParameterDict(dict(scale=nn.Parameter(torch.ones(2)))).scale
    [nn] fn ParameterDict(parameters: Value = None) => updated(ParameterDict::new([])?.into(), &parameters);

    /// The number of entries of a container.
    /// >>> len(nn.Sequential(nn.ReLU()))
    [Module] fn __len__(container: Module) => Container::of(&container)?.len();
    /// The entries of a container, or its keys if it has keys.
    /// >>> for layer in nn.Sequential(nn.ReLU()) { print(layer); }
    [Module] fn __iter__(container: Module)
        => Container::of(&container).map(|own| if own.keyed { Value::from(own.keys()) } else { own.values().into() });
    /// Whether a container has this entry, or this key if it has keys.
    /// >>> "gate" in nn.ModuleDict(dict(gate=nn.ReLU()))
    [Module] fn __contains__(container: Module, item: Value) => Container::of(&container)?.contains(&item);
    /// One entry of a container, or a slice of it.
    /// >>> nn.Sequential(nn.Linear(2, 2), nn.ReLU())[-1]
    [Module] fn __getitem__(container: Module, items: Vec<Value>) => Container::of(&container)?.item(only(&items)?);
    /// Sets one entry of a container.
    /// >>> let net = nn.Sequential(nn.ReLU()); net[0] = nn.Linear(2, 2); net
    [Module] fn __setitem__(container: Module, items: Vec<Value>, value: Value)
        => Container::of(&container)?.set_item(only(&items)?, value);
    /// Removes the entry at a position or with a key, and returns it. Those of a list are numbered anew.
    /// >>> nn.ModuleList([nn.ReLU(), nn.Identity()]).pop(0)
    [Module] fn pop(container: Module, key: Value) => Container::of(&container)?.pop(&key);

    /// Adds an entry at the end of a list or sequence, and returns the container.
    /// >>> nn.Sequential().append(nn.ReLU())
    [Module] fn append(container: Module, module: Value) => extended(container, vec![module]);
    /// Adds entries at the end of a list or sequence, and returns the container.
    /// >>> nn.ModuleList().extend([nn.ReLU(), nn.Identity()])
    [Module] fn extend(container: Module, modules: Value) => extended(container, listed(modules)?);
    /// Adds an entry before a position of a list or sequence, and returns the container.
    /// >>> nn.Sequential(nn.ReLU()).insert(0, nn.Linear(2, 2))
    [Module] fn insert(container: Module, index: i64, module: Value)
        => Container::list(&container)?.insert(index, module).map(|()| container.clone());

    /// The keys of a ModuleDict or ParameterDict.
    /// >>> nn.ModuleDict(dict(gate=nn.ReLU())).keys()
    [Module] fn keys(container: Module) => Container::dict(&container)?.keys();
    /// The entries of a ModuleDict or ParameterDict.
    /// >>> nn.ModuleDict(dict(gate=nn.ReLU())).values()
    [Module] fn values(container: Module) => Container::dict(&container)?.values();
    /// The keys of a ModuleDict or ParameterDict, each with its entry.
    /// >>> nn.ModuleDict(dict(gate=nn.ReLU())).items()
    [Module] fn items(container: Module) => Container::dict(&container)?.entries();
    /// Sets entries of a ModuleDict or ParameterDict from a dict, from another of its kind or from a list of pairs.
    /// >>> nn.ModuleDict().update(dict(gate=nn.ReLU()))
    [Module] fn update(container: Module, modules: Value) => Container::dict(&container)?.update(&modules);
    /// Removes every entry of a ModuleDict or ParameterDict.
    /// >>> nn.ModuleDict(dict(gate=nn.ReLU())).clear()
    [Module] fn clear(container: Module) => Container::dict(&container).map(Container::clear);
}
