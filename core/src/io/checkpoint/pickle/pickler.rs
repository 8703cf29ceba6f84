//! Writes a value as a pickle of protocol 2, in the instructions that `torch.load(weights_only=True)` accepts.

use super::graph::MAX_DEPTH;
use super::opcodes::*;
use super::output::{Identity, Pickler};
use super::placeholder::{Original, Placeholder};
use crate::base::{DeviceType, Error, Result, bail, ensure, error};
use crate::io::checkpoint::elements::Stored;
use crate::io::checkpoint::objects::{BigInt, Bytes};
use crate::tensor::{Tensor, TensorData};
use crate::value::Complex;
use crate::value::{Object, Value};

/// The pickle, and each storage that it refers to as a tensor of one dimension.
pub(in crate::io::checkpoint) fn pickle(value: &Value) -> Result<(Vec<u8>, Vec<Tensor>)> {
    let mut pickler = Pickler::default();
    pickler.bytes.extend([PROTO, 2]);
    pickler.value(value, 0, false)?;
    pickler.bytes.push(STOP);
    Ok((pickler.bytes, pickler.storages.into_values().collect()))
}

fn unfit(type_name: &str) -> Error {
    error!(
        Argument,
        "this {type_name} cannot be saved, only tensors, numbers, strings, lists and dicts; of a model, an optimizer or \
         a schedule save its state_dict(), and of a generator its get_state()"
    )
}

fn is_tally(value: &Value) -> bool {
    matches!(value, Value::Dict(dict) if dict.items().iter().all(|(_, count)| matches!(count, Value::Int(_))))
}

impl Pickler {
    fn value(&mut self, value: &Value, depth: usize, is_key: bool) -> Result<()> {
        ensure!(depth <= MAX_DEPTH, Argument, "the value nests more than {MAX_DEPTH} deep, or contains itself");
        match value {
            Value::None => self.node(NONE, &[]),
            Value::Bool(value) => self.bool(*value),
            Value::Int(value) => self.int(*value),
            Value::Float(value) => self.float(*value),
            Value::Str(text) => self.text(text),
            // Python's lists cannot be keys.
            Value::List(items) if is_key => {
                self.tuple(|pickler| items.iter().try_for_each(|item| pickler.value(item, depth + 1, true)))?;
            }
            Value::Tuple(items) => {
                self.tuple(|pickler| items.iter().try_for_each(|item| pickler.value(item, depth + 1, is_key)))?;
            }
            Value::List(items) => {
                self.node(EMPTY_LIST, &[MARK]);
                items.iter().try_for_each(|item| self.value(item, depth + 1, false))?;
                self.bytes.push(APPENDS);
            }
            Value::Named(named) => self
                .tuple(|pickler| named.fields.iter().try_for_each(|(_, item)| pickler.value(item, depth + 1, false)))?,
            Value::Dict(dict) => {
                self.node(EMPTY_DICT, &[MARK]);
                for (key, value) in dict.items() {
                    self.value(key.value(), depth + 1, true)?;
                    // MultiStepLR's are a Counter, whose methods PyTorch calls inside a SequentialLR.
                    if key == "milestones".into() && is_tally(&value) {
                        self.call("collections", "Counter", |pickler| pickler.value(&value, depth + 1, false))?;
                    } else {
                        self.value(&value, depth + 1, false)?;
                    }
                }
                self.bytes.push(SETITEMS);
            }
            Value::Size(shape) => self.call("torch", "Size", |pickler| pickler.counts(shape))?,
            Value::DType(dtype) => self.global("torch", dtype.name()),
            // A PyTorch without torch_npu cannot make this device.
            Value::Device(device) if device.device_type() == DeviceType::Npu => self.text(&device.to_string()),
            Value::Device(device) => {
                self.call("torch", "device", |pickler| pickler.value(&device.to_string().into(), 0, false))?;
            }
            Value::Tensor(tensor) => self.tensor(tensor)?,
            Value::Object(object) => self.object(object)?,
            other => return Err(unfit(other.type_name())),
        }
        self.check_size()
    }

    fn object(&mut self, object: &Object) -> Result<()> {
        if let Some(Bytes { content, is_array }) = object.downcast_ref() {
            self.byte_string(content, *is_array)
        } else if let Some(BigInt(value)) = object.downcast_ref() {
            self.big_int(value);
            Ok(())
        } else if let Some(&Complex { real, imag }) = object.downcast_ref() {
            self.call("__builtin__", "complex", |pickler| {
                [real, imag].into_iter().for_each(|part| pickler.float(part));
                Ok(())
            })
        } else {
            match object.downcast_ref::<Placeholder>().map(|placeholder| &placeholder.original) {
                Some(Original::Pickled(pickle, id)) => self.copy(pickle, *id, 0),
                Some(Original::Array(_)) => bail!(Argument, "{object} came from NumPy, and fits only in .npz or .npy"),
                None => Err(unfit(object.type_name())),
            }
        }
    }

    fn tensor(&mut self, tensor: &Tensor) -> Result<()> {
        if self.recall(Identity::Tensor(tensor.id())) {
            return Ok(());
        }
        let (data, requires_grad) = (tensor.snapshot(), tensor.requires_grad());
        if tensor.is_parameter() {
            self.call("torch._utils", "_rebuild_parameter", |pickler| {
                pickler.view(&data, false)?;
                pickler.bool(requires_grad);
                pickler.no_hooks()
            })?;
        } else {
            self.view(&data, requires_grad)?;
        }
        self.held.push(tensor.clone());
        self.remember(Identity::Tensor(tensor.id()));
        Ok(())
    }

    fn view(&mut self, data: &TensorData, requires_grad: bool) -> Result<()> {
        let is_meta = data.device().device_type() == DeviceType::Meta;
        let rebuild = if is_meta { "_rebuild_meta_tensor_no_storage" } else { "_rebuild_tensor_v2" };
        self.call("torch._utils", rebuild, |pickler| {
            if is_meta {
                pickler.global("torch", data.dtype.name());
            } else {
                pickler.storage(data)?;
                pickler.count(if data.layout.numel() == 0 { 0 } else { data.layout.offset })?;
            }
            pickler.counts(data.shape())?;
            pickler.counts(&data.layout.strides)?;
            pickler.bool(requires_grad);
            if is_meta { Ok(()) } else { pickler.no_hooks() }
        })
    }

    fn storage(&mut self, data: &TensorData) -> Result<()> {
        let class = Stored::of(data.dtype)?.storage.ok_or_else(|| error!(DType, "{} cannot be saved", data.dtype))?;
        let (key, count) = (self.key_of(data), data.storage.bytes() / data.dtype.itemsize());
        self.tuple(|pickler| {
            pickler.text("storage");
            pickler.global("torch", class);
            pickler.text(&key);
            // Whatever the device, so that every PyTorch can load the file.
            pickler.text("cpu");
            pickler.count(count)
        })?;
        self.node(BINPERSID, &[]);
        Ok(())
    }

    fn no_hooks(&mut self) -> Result<()> {
        self.call("collections", "OrderedDict", |_| Ok(()))
    }
}
