//! Makes values from a parsed pickle.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::forms::{Extent, Form, check_depth, container};
use super::globals::Global;
use super::graph::{Id, Node, Pickle, malformed};
use super::numpy;
use super::placeholder::{Original, Placeholder};
use super::tensors::{Fetch, Tensors};
use crate::base::{Device, Error, Result, Shape, bail, warn_once};
use crate::io::checkpoint::LoadOptions;
use crate::io::checkpoint::arrays::Element;
use crate::io::checkpoint::objects::{Bytes, integer};
use crate::value::Complex;
use crate::value::{Dict, Key, Object, Value};

struct Builder<'a> {
    pickle: &'a Arc<Pickle>,
    tensors: Tensors<'a>,
    /// Tensors and objects, which every mention shares.
    shared: HashMap<Id, Value>,
    extent: Extent,
    /// The classes of the placeholders.
    foreign: BTreeSet<String>,
}

pub(in crate::io::checkpoint) fn build(pickle: &Arc<Pickle>, fetch: Fetch<'_>, options: &LoadOptions) -> Result<Value> {
    if options.weights_only {
        refuse_objects(pickle)?;
    }
    let (tensors, extent) = (Tensors::new(pickle, fetch, options), Extent::of(pickle)?);
    let mut builder = Builder { pickle, tensors, shared: HashMap::new(), extent, foreign: BTreeSet::new() };
    let value = builder.value(pickle.root, 0)?;
    if !builder.foreign.is_empty() {
        let classes = builder.foreign.into_iter().take(10).collect::<Vec<_>>().join(", ");
        warn_once(format!("load: placeholders stand for what mindtorch has no type for: {classes}"));
    }
    Ok(value)
}

fn refuse_objects(pickle: &Pickle) -> Result<()> {
    let mut names =
        pickle.nodes.iter().filter_map(|node| if let Node::Global(name) = node { Some(name) } else { None });
    match names.find(|name| !name.is_for_weights && !matches!(name.meaning, Global::Reconstructor)) {
        Some(name) => bail!(
            Io,
            "holds a Python `{name}`. With weights_only=False, which runs no code either, such objects become plain \
             values or placeholders. Of a whole model, save its state_dict in PyTorch instead"
        ),
        None => Ok(()),
    }
}

impl Builder<'_> {
    fn value(&mut self, id: Id, depth: usize) -> Result<Value> {
        check_depth(depth)?;
        let pickle = self.pickle;
        if let Some((form, parts)) = container(pickle, id) {
            return match form {
                Form::List => self.items(&parts, depth + 1).map(Value::List),
                Form::Tuple => self.items(&parts, depth + 1).map(Value::tuple),
                Form::Dict => self.dict(&parts, depth + 1).map(Value::from),
                Form::Objects(array) => array.nested(&mut |at| self.value(parts[at], depth + array.shape.len().max(1))),
            };
        }
        Ok(match &pickle.nodes[id] {
            Node::None => Value::None,
            &Node::Bool(value) => value.into(),
            &Node::Int(value) => value.into(),
            &Node::Float(value) => value.into(),
            Node::Str(text) => text.as_str().into(),
            _ if self.shared.contains_key(&id) => self.shared[&id].clone(),
            _ => {
                let value = self.object(id)?;
                if matches!(value, Value::Object(_) | Value::Tensor(_)) {
                    self.shared.insert(id, value.clone());
                }
                value
            }
        })
    }

    fn items(&mut self, parts: &[Id], depth: usize) -> Result<Vec<Value>> {
        parts.iter().map(|&item| self.value(item, depth)).collect()
    }

    fn dict(&mut self, parts: &[Id], depth: usize) -> Result<Dict> {
        let dict = Dict::new();
        for (position, &[key, value]) in parts.as_chunks().0.iter().enumerate() {
            let key = self.value(key, depth)?;
            let key = Key::try_from(key.clone()).or_else(|_| {
                warn_once(format!("load: a {} cannot be a dict key here, so its text stands for it", key.type_name()));
                let text = key.to_string();
                self.extent.add(Extent { values: 0, bytes: text.len() })?;
                // Two objects can print alike.
                Ok::<_, Error>(Key::from(if dict.field(&text).is_some() {
                    format!("{text} #{position}")
                } else {
                    text
                }))
            })?;
            dict.insert(key, self.value(value, depth)?);
        }
        Ok(dict)
    }

    fn object(&mut self, id: Id) -> Result<Value> {
        let pickle = self.pickle;
        let call = pickle.call(id).map(|(global, arguments, _)| (global, arguments));
        let known = match (&pickle.nodes[id], call) {
            (Node::BigInt(value), _) => Some(integer(value.as_ref().clone())),
            (Node::Bytes(_), _) | (_, Some((Global::Bytes, _))) => self.bytes(id, false)?,
            (Node::ByteArray(_), _) | (_, Some((Global::ByteArray, _))) => self.bytes(id, true)?,
            (_, Some((Global::Rebuild(_), _))) => {
                return self
                    .tensors
                    .get(id, 0)?
                    .map_or_else(|cause| self.placeholder(id, cause), |made| Ok(made.into()));
            }
            (_, Some((Global::NumPy(_), _))) => self.array(id)?,
            (_, Some((Global::Complex, &[real, imag]))) => match (&pickle.nodes[real], &pickle.nodes[imag]) {
                (&Node::Float(real), &Node::Float(imag)) => Some(Object::new(Complex { real, imag }).into()),
                _ => None,
            },
            (_, Some((Global::Size, &[sizes]))) => Some(Shape(pickle.counts(sizes)?).into()),
            (_, Some((Global::Device, &[kind]))) => Some(self.device(pickle.text(kind)?.to_owned())?),
            (_, Some((Global::Device, &[kind, index]))) => {
                Some(self.device(format!("{}:{}", pickle.text(kind)?, pickle.count(index)?))?)
            }
            (_, Some((Global::Path, parts))) => Some(self.path(id, parts)?),
            (Node::Global(name), _) => {
                if let Global::DType(stored) = name.meaning {
                    Some(stored.dtype.into())
                } else {
                    None
                }
            }
            _ => None,
        };
        known.map_or_else(|| self.placeholder(id, id), Ok)
    }

    fn bytes(&mut self, id: Id, is_array: bool) -> Result<Option<Value>> {
        let Some(content) = self.pickle.bytes(id) else { return Ok(None) };
        self.extent.add(Extent { values: 0, bytes: content.len() })?;
        Ok(Some(Object::new(Bytes { content, is_array }).into()))
    }

    fn array(&mut self, id: Id) -> Result<Option<Value>> {
        let Some(found) = numpy::describe(self.pickle, id) else { return Ok(None) };
        let is_tensor = !found.is_scalar && matches!(found.array.element, Element::Number(_));
        let values = if is_tensor { 0 } else { found.array.count_as_lists() - 1 };
        self.extent.add(Extent { values, bytes: found.array.size()?.try_into().unwrap_or(usize::MAX) })?;
        if is_tensor {
            return Ok(self.tensors.get(id, 0)?.ok().map(Value::from));
        }
        found
            .bytes(self.pickle)
            .map(|bytes| match found.is_scalar {
                true => found.array.scalar(&bytes),
                false => found.array.read(&mut &bytes[..], Device::CPU),
            })
            .transpose()
    }

    /// A device that mindtorch does not have, such as `cuda:0`, stays its name.
    fn device(&mut self, name: String) -> Result<Value> {
        self.extent.add(Extent { values: 0, bytes: name.len() })?;
        Ok(name.parse::<Device>().map_or_else(|_| name.into(), Value::from))
    }

    fn path(&mut self, id: Id, parts: &[Id]) -> Result<Value> {
        let separator = if self.class_of(id).contains("Windows") { '\\' } else { '/' };
        let mut path = String::new();
        for &part in parts {
            let part = self.pickle.text(part)?;
            self.extent.add(Extent { values: 0, bytes: part.len() + 1 })?;
            if !path.is_empty() && !path.ends_with(separator) {
                path.push(separator);
            }
            path.push_str(part);
        }
        Ok(if path.is_empty() { ".".into() } else { path.into() })
    }

    /// For the node `id`, under the name of the node that is the `cause`.
    fn placeholder(&mut self, id: Id, cause: Id) -> Result<Value> {
        self.tensors.keep_storages_of(id)?;
        let class = self.class_of(cause);
        if class.is_empty() {
            return Err(malformed());
        }
        self.extent.add(Extent { values: 0, bytes: class.len() })?;
        self.foreign.insert(class.clone());
        Ok(Object::new(Placeholder { class, original: Original::Pickled(self.pickle.clone(), id) }).into())
    }

    fn class_of(&self, mut id: Id) -> String {
        let pickle = self.pickle;
        // A call of a call, as `getattr(class, name)(..)`, is named after the first. The bound ends a cycle.
        for _ in 0..8 {
            id = match &pickle.nodes[id] {
                Node::Global(name) if matches!(name.meaning, Global::NumPy(_)) && name.name != "dtype" => {
                    return if name.name == "scalar" { "numpy.generic" } else { "numpy.ndarray" }.into();
                }
                Node::Global(name) => return name.to_string(),
                Node::Call(call) => pickle.target(call).0,
                &Node::Persistent(tuple) => {
                    pickle.items(tuple).ok().and_then(|parts| parts.get(1).copied()).unwrap_or(id)
                }
                _ => break,
            };
        }
        String::new()
    }
}
