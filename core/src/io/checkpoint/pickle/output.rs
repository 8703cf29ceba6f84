//! A pickle of protocol 2 in the making, and the instructions for its smallest parts.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use num_bigint::BigInt;

use super::graph::{Id, MAX_PICKLE_BYTES};
use super::opcodes::*;
use crate::base::{DType, Layout, Result, Shape, ensure, error};
use crate::io::checkpoint::arrays::MAX_VALUES;
use crate::tensor::{Tensor, TensorData};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Identity {
    Tensor(usize),
    /// A node of the pickle at this address.
    Node(usize, Id),
}

#[derive(Default)]
pub(super) struct Pickler {
    pub(super) bytes: Vec<u8>,
    /// By address and dtype. A storage's position is its key in the file.
    pub(super) storages: IndexMap<(usize, DType), Tensor>,
    /// The tensors written so far. Holding them keeps their ids from being reused.
    pub(super) held: Vec<Tensor>,
    /// How many values the reader will count, so that nothing is written that it would refuse.
    values: usize,
    slots: HashMap<Identity, u32>,
}

impl Pickler {
    pub(super) fn call(
        &mut self,
        module: &str,
        name: &str,
        arguments: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.global(module, name);
        self.tuple(arguments)?;
        self.node(REDUCE, &[]);
        Ok(())
    }

    pub(super) fn tuple(&mut self, items: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.bytes.push(MARK);
        items(self)?;
        self.node(TUPLE, &[]);
        Ok(())
    }

    pub(super) fn counts(&mut self, counts: &[usize]) -> Result<()> {
        self.tuple(|pickler| counts.iter().try_for_each(|&count| pickler.count(count)))
    }

    pub(super) fn count(&mut self, count: usize) -> Result<()> {
        self.int(count.try_into().map_err(|_| error!(Shape, "a size or stride of {count} is too large to save"))?);
        Ok(())
    }

    pub(super) fn global(&mut self, module: &str, name: &str) {
        self.node(GLOBAL, format!("{module}\n{name}\n").as_bytes());
    }

    pub(super) fn bool(&mut self, value: bool) {
        self.node(if value { NEWTRUE } else { NEWFALSE }, &[]);
    }

    pub(super) fn int(&mut self, value: i64) {
        match i32::try_from(value) {
            Ok(small @ 0..=255) => self.node(BININT1, &[small as u8]),
            Ok(medium) => self.node(BININT, &medium.to_le_bytes()),
            Err(_) => self.node(LONG1, &[&[8][..], &value.to_le_bytes()].concat()),
        }
    }

    pub(super) fn text(&mut self, text: &str) {
        self.node(BINUNICODE, &(text.len() as u32).to_le_bytes());
        self.bytes.extend(text.as_bytes());
    }

    pub(super) fn node(&mut self, opcode: u8, operand: &[u8]) {
        self.values += 1;
        self.bytes.push(opcode);
        self.bytes.extend(operand);
    }

    pub(super) fn big_int(&mut self, value: &BigInt) {
        let bytes = value.to_signed_bytes_le();
        match u8::try_from(bytes.len()) {
            Ok(length) => self.node(LONG1, &[length]),
            Err(_) => self.node(LONG4, &(bytes.len() as u32).to_le_bytes()),
        }
        self.bytes.extend(bytes);
    }

    pub(super) fn float(&mut self, value: f64) {
        self.node(BINFLOAT, &value.to_be_bytes());
    }

    /// As Python writes them in protocol 2, which has no instruction for them.
    pub(super) fn byte_string(&mut self, content: &[u8], is_array: bool) -> Result<()> {
        if is_array {
            return self.call("__builtin__", "bytearray", |pickler| pickler.byte_string(content, false));
        }
        self.call("_codecs", "encode", |pickler| {
            pickler.text(&content.iter().map(|&byte| char::from(byte)).collect::<String>());
            pickler.text("latin1");
            Ok(())
        })
    }

    /// Lets later mentions of the last value refer to it.
    pub(super) fn remember(&mut self, identity: Identity) {
        let next = self.slots.len() as u32;
        let slot = *self.slots.entry(identity).or_insert(next);
        self.node(LONG_BINPUT, &slot.to_le_bytes());
    }

    /// Refers to a value if it has been written, and tells whether it has.
    pub(super) fn recall(&mut self, identity: Identity) -> bool {
        let slot = self.slots.get(&identity).copied();
        slot.inspect(|slot| self.node(LONG_BINGET, &slot.to_le_bytes())).is_some()
    }

    /// The key of the storage that holds `data`, which will be written whole.
    pub(super) fn key_of(&mut self, data: &TensorData) -> String {
        let count = data.storage.bytes() / data.dtype.itemsize();
        let entry = self.storages.entry((Arc::as_ptr(&data.storage).addr(), data.dtype));
        let key = entry.index();
        entry.or_insert_with(|| Tensor::new(data.with_layout(Layout::contiguous(Shape::from([count]))), None));
        key.to_string()
    }

    pub(super) fn check_size(&self) -> Result<()> {
        let fits = self.values < MAX_VALUES && (self.bytes.len() as u64) < MAX_PICKLE_BYTES - 1024;
        ensure!(fits, Argument, "more than {MAX_VALUES} values or {MAX_PICKLE_BYTES} bytes lie outside tensors");
        Ok(())
    }
}
