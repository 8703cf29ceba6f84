//! Tensors and their storages, from PyTorch's descriptions of them.

use std::collections::{HashMap, HashSet};

use super::globals::{Global, Rebuild};
use super::graph::{Id, MAX_DEPTH, Node, Pickle, malformed};
use super::numpy;
use crate::base::{DType, Device, Layout, Result, Shape, error};
use crate::io::checkpoint::LoadOptions;
use crate::io::checkpoint::elements::Stored;
use crate::io::files::damaged;
use crate::tensor::{Tensor, TensorData};

/// A storage as the pickle describes it.
#[derive(Clone, Copy)]
pub(in crate::io::checkpoint) struct StorageRecord<'a> {
    pub(in crate::io::checkpoint) key: &'a str,
    pub(in crate::io::checkpoint) stored: &'static Stored,
    pub(in crate::io::checkpoint) count: usize,
    /// How many elements its own class has, although it may be read as bytes.
    pub(in crate::io::checkpoint) declared_count: usize,
    /// Whether it is read as bytes, which need not be its elements.
    pub(in crate::io::checkpoint) is_raw: bool,
    class: Id,
    location: &'a str,
    /// Before PyTorch 0.4, a storage could start inside another.
    start: usize,
}

impl<'a> StorageRecord<'a> {
    /// Reads `("storage", class, key, location, count)`. The format before zip added `None` or `(key, start, count)`.
    pub(in crate::io::checkpoint) fn parse(pickle: &'a Pickle, tuple: Id) -> Result<Self> {
        let [_, class, key, location, count, ref rest @ ..] = *pickle.items(tuple)? else { return Err(malformed()) };
        let (key, location, count) = (pickle.text(key)?, pickle.text(location)?, pickle.count(count)?);
        let start = match rest.first().map(|&view| pickle.items(view)) {
            Some(Ok(&[_, start, _])) => pickle.count(start)?,
            _ => 0,
        };
        let stored = Stored::of(DType::UInt8)?;
        let record = Self { key, stored, count, declared_count: count, is_raw: false, class, location, start };
        match pickle.global(class) {
            Some(Global::Storage(stored)) => Ok(Self { stored, ..record }),
            Some(Global::RawStorage(itemsize)) => record.in_bytes(itemsize),
            _ => Err(malformed()),
        }
    }

    pub(in crate::io::checkpoint) fn shape(&self) -> Shape {
        Shape::from([self.count])
    }

    fn in_bytes(self, itemsize: usize) -> Result<Self> {
        let count = self.count.checked_mul(itemsize).ok_or_else(|| error!(OutOfMemory, "a storage is too large"))?;
        Ok(Self { stored: Stored::of(DType::UInt8)?, count, is_raw: true, ..self })
    }
}

/// Reads a storage's elements onto a device.
pub(super) type Fetch<'a> = &'a dyn Fn(StorageRecord<'_>, Device) -> Result<Tensor>;

/// A tensor, or else the node that makes it one of a kind that mindtorch lacks.
pub(super) type Rebuilt = std::result::Result<Tensor, Id>;

pub(super) struct Tensors<'a> {
    pickle: &'a Pickle,
    fetch: Fetch<'a>,
    options: &'a LoadOptions,
    storages: HashMap<(&'a str, &'static str), TensorData>,
    /// A tensor that appears twice, such as a tied weight, is one tensor.
    made: HashMap<Id, Rebuilt>,
    /// The nodes whose storages have been kept.
    searched: HashSet<Id>,
}

impl<'a> Tensors<'a> {
    pub(super) fn new(pickle: &'a Pickle, fetch: Fetch<'a>, options: &'a LoadOptions) -> Self {
        Self { pickle, fetch, options, storages: HashMap::new(), made: HashMap::new(), searched: HashSet::new() }
    }

    pub(super) fn get(&mut self, id: Id, depth: usize) -> Result<Rebuilt> {
        if let Some(made) = self.made.get(&id) {
            return Ok(made.clone());
        }
        let made = match (self.pickle.call(id), numpy::describe(self.pickle, id)) {
            (Some((Global::Rebuild(how), arguments, _)), _) => self.rebuild(how, arguments, depth + 1)?,
            (_, Some(found)) => match found.bytes(self.pickle) {
                Some(bytes) => Ok(found.array.read(&mut &bytes[..], self.options.device_for("cpu"))?.into_tensor()?),
                None => Err(id),
            },
            _ => Err(id),
        };
        self.made.insert(id, made.clone());
        Ok(made)
    }

    /// Reads the storages that a placeholder refers to, so that it can be saved again.
    pub(super) fn keep_storages_of(&mut self, id: Id) -> Result<()> {
        let mut waiting = vec![id];
        while let Some(id) = waiting.pop() {
            if !self.searched.insert(id) {
                continue;
            }
            waiting.extend(self.pickle.parts(id));
            if let Node::Persistent(tuple) = self.pickle.nodes[id] {
                let record = StorageRecord::parse(self.pickle, tuple)?;
                let is_widened = record.stored.torch != record.stored.dtype.name();
                let whole = self.storage(if is_widened { record.in_bytes(record.stored.itemsize)? } else { record })?;
                self.pickle.kept.lock().insert(id, Tensor::new(whole, None));
            }
        }
        Ok(())
    }

    fn rebuild(&mut self, how: Rebuild, arguments: &[Id], depth: usize) -> Result<Rebuilt> {
        if depth > MAX_DEPTH {
            return Err(malformed());
        }
        let pickle = self.pickle;
        let (made, requires_grad) = match (how, arguments) {
            (Rebuild::View | Rebuild::ViewOfBytes | Rebuild::ViewFromNpu, _) => {
                (self.view(how, arguments)?, arguments.get(4).copied())
            }
            (Rebuild::Meta, &[dtype, size, stride, requires_grad]) => {
                let Some(Global::DType(stored)) = pickle.global(dtype) else { return Ok(Err(dtype)) };
                (Ok(Tensor::allocate(self.layout(size, stride, 0)?, stored.dtype, Device::META)?), Some(requires_grad))
            }
            (Rebuild::Parameter, &[data, requires_grad, ..]) => {
                let parameter = self.get(data, depth)?.map(|tensor| tensor.detach());
                (parameter.inspect(|parameter| parameter.state().is_parameter = true), Some(requires_grad))
            }
            (Rebuild::FromHost, &[data, dtype, _, requires_grad]) => {
                let Some(Global::DType(stored)) = pickle.global(dtype) else { return Ok(Err(dtype)) };
                let made = self.get(data, depth)?;
                let Ok(tensor) = made else { return Ok(made) };
                (Ok(tensor.detach().to_dtype(stored.dtype)?), Some(requires_grad))
            }
            (Rebuild::WithAttributes, &[rebuild, _, arguments, _]) => {
                let Some(Global::Rebuild(how)) = pickle.global(rebuild) else { return Ok(Err(rebuild)) };
                return self.rebuild(how, pickle.items(arguments)?, depth + 1);
            }
            _ => return Err(malformed()),
        };
        match (made, requires_grad.map(|id| &pickle.nodes[id])) {
            (Ok(tensor), Some(Node::Bool(true))) => tensor.requires_grad_(true).map(Ok),
            (made, _) => Ok(made),
        }
    }

    fn view(&mut self, how: Rebuild, arguments: &[Id]) -> Result<Rebuilt> {
        let pickle = self.pickle;
        let [storage, offset, size, stride, ref rest @ ..] = *arguments else { return Err(malformed()) };
        let Node::Persistent(tuple) = pickle.nodes[storage] else { return Ok(Err(storage)) };
        let mut record = StorageRecord::parse(pickle, tuple)?;
        let flags = match (how, rest) {
            (Rebuild::ViewOfBytes, &[_, _, dtype, ..]) => {
                let Some(Global::DType(stored)) = pickle.global(dtype) else { return Ok(Err(dtype)) };
                let count = record.in_bytes(record.stored.itemsize)?.count / stored.itemsize;
                record = StorageRecord { stored, count, is_raw: false, ..record };
                rest.get(3)
            }
            (Rebuild::ViewOfBytes, _) => return Err(malformed()),
            _ if record.is_raw => return Ok(Err(record.class)),
            (Rebuild::View, _) => rest.get(2),
            _ => None,
        };
        let layout = self.layout(size, stride, pickle.count(offset)?.saturating_add(record.start))?;
        let whole = self.storage(record)?;
        if layout.span().end > whole.layout.numel() {
            return Err(damaged!("a tensor of shape {} reaches beyond its storage", layout.shape));
        }
        let layout = if layout.numel() == 0 { layout.at(layout.offset.min(whole.layout.numel())) } else { layout };
        let tensor = Tensor::new(whole.with_layout(layout), None);
        // PyTorch conjugates lazily, and negates so too, as in the imaginary part of a conjugate.
        let flags = flags.map(|&flags| pickle.parts(flags)).unwrap_or_default();
        let has = |name: &str| flags.iter().any(|&flag| pickle.text(flag).is_ok_and(|flag| flag == name));
        let tensor = if has("conj") { tensor.conj()? } else { tensor };
        Ok(Ok(if has("neg") { tensor.neg()? } else { tensor }))
    }

    fn layout(&self, size: Id, stride: Id, offset: usize) -> Result<Layout> {
        let layout = Layout { shape: Shape(self.pickle.counts(size)?), strides: self.pickle.counts(stride)?, offset };
        layout.shape.check().map_err(|cause| damaged!("{cause}"))?;
        (layout.strides.len() == layout.rank()).then_some(layout).ok_or_else(malformed)
    }

    /// A whole storage as one dimension.
    fn storage(&mut self, record: StorageRecord<'a>) -> Result<TensorData> {
        let key = (record.key, record.stored.torch);
        if !self.storages.contains_key(&key) {
            let whole = (self.fetch)(record, self.options.device_for(record.location))?;
            self.storages.insert(key, whole.snapshot());
        }
        Ok(self.storages[&key].clone())
    }
}
