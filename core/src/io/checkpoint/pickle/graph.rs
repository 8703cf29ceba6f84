//! A pickle as a flat list of inert nodes.

use std::collections::HashMap;

use parking_lot::Mutex;

use super::globals::{Global, Name};
use crate::base::{Dims, Error, MAX_RANK, Result, ensure};
use crate::io::files::damaged;
use crate::tensor::Tensor;

/// How deeply lists and dicts may nest.
pub(super) const MAX_DEPTH: usize = 100;
pub(super) const MAX_PICKLE_BYTES: u64 = 1 << 28;

/// A position in [`Pickle::nodes`].
pub(in crate::io::checkpoint) type Id = usize;

#[derive(Debug)]
pub(in crate::io::checkpoint) enum Node {
    None,
    Bool(bool),
    Int(i64),
    BigInt(Box<num_bigint::BigInt>),
    Float(f64),
    Str(String),
    Bytes(Vec<u8>),
    ByteArray(Vec<u8>),
    Sequence(Sequence, Vec<Id>),
    /// Keys and values in turn.
    Dict(Vec<Id>),
    Global(Box<Name>),
    Call(Box<Call>),
    /// A reference to a storage, by a tuple.
    Persistent(Id),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::io::checkpoint) enum Sequence {
    List,
    Tuple,
    Set,
    FrozenSet,
}

/// A call that is never made, and what would be put into its result.
#[derive(Debug, Default)]
pub(in crate::io::checkpoint) struct Call {
    /// `REDUCE`, `NEWOBJ` or `NEWOBJ_EX`.
    pub(super) opcode: u8,
    pub(super) callee: Id,
    pub(super) arguments: Id,
    pub(super) keywords: Option<Id>,
    pub(super) items: Vec<Id>,
    pub(super) entries: Vec<Id>,
    pub(super) state: Option<Id>,
}

#[derive(Debug)]
pub(in crate::io::checkpoint) struct Pickle {
    pub(in crate::io::checkpoint) nodes: Vec<Node>,
    pub(in crate::io::checkpoint) root: Id,
    /// How many bytes it took.
    pub(in crate::io::checkpoint) size: u64,
    /// The storages that placeholders refer to, by their [`Node::Persistent`].
    pub(super) kept: Mutex<HashMap<Id, Tensor>>,
}

pub(in crate::io::checkpoint) fn malformed() -> Error {
    damaged!("its pickle is malformed")
}

impl Pickle {
    pub(in crate::io::checkpoint) fn items(&self, id: Id) -> Result<&[Id]> {
        if let Node::Sequence(_, items) = &self.nodes[id] { Ok(items) } else { Err(malformed()) }
    }

    pub(in crate::io::checkpoint) fn text(&self, id: Id) -> Result<&str> {
        if let Node::Str(text) = &self.nodes[id] { Ok(text) } else { Err(malformed()) }
    }

    pub(super) fn count(&self, id: Id) -> Result<usize> {
        if let Node::Int(int) = self.nodes[id] { int.try_into().map_err(|_| malformed()) } else { Err(malformed()) }
    }

    pub(super) fn counts(&self, tuple: Id) -> Result<Dims> {
        let items = self.items(tuple)?;
        ensure!(items.len() <= MAX_RANK, Io, "holds a shape of more than {MAX_RANK} dimensions");
        items.iter().map(|&item| self.count(item)).collect()
    }

    pub(super) fn global(&self, id: Id) -> Option<Global> {
        if let Node::Global(name) = &self.nodes[id] { Some(name.meaning) } else { None }
    }

    /// What a call calls, and with which arguments. Protocols 0 and 1 make most objects through a helper.
    pub(super) fn target<'a>(&'a self, call: &'a Call) -> (Id, &'a [Id]) {
        match (self.global(call.callee), self.items(call.arguments).unwrap_or_default()) {
            (Some(Global::Reconstructor), &[class, _, start]) if matches!(self.nodes[start], Node::None) => {
                (class, &[])
            }
            (Some(Global::Reconstructor), [class, _, start @ ..]) => (*class, start),
            (_, arguments) => (call.callee, arguments),
        }
    }

    /// A node that calls a global: what that stands for, the arguments, and the rest.
    pub(super) fn call(&self, id: Id) -> Option<(Global, &[Id], &Call)> {
        let Node::Call(call) = &self.nodes[id] else { return None };
        let (callee, arguments) = self.target(call);
        Some((self.global(callee)?, arguments, call))
    }

    /// The content of `bytes` or a `bytearray`, which before protocol 3 are calls, and in Python 2 were strings.
    pub(super) fn bytes(&self, id: Id) -> Option<Vec<u8>> {
        let id = if let Some((Global::ByteArray, &[content], _)) = self.call(id) { content } else { id };
        match (&self.nodes[id], self.call(id)) {
            (Node::Bytes(bytes) | Node::ByteArray(bytes), _) => Some(bytes.clone()),
            (Node::Str(text), _) => Some(text.clone().into()),
            (_, Some((Global::Bytes | Global::ByteArray, [], _))) => Some(Vec::new()),
            (_, Some((Global::Bytes | Global::ByteArray, &[text, encoding], _))) => {
                let text = self.text(text).ok().filter(|_| matches!(self.text(encoding), Ok("latin1" | "latin-1")))?;
                text.chars().map(|character| character.try_into().ok()).collect()
            }
            _ => None,
        }
    }

    /// Every node that this one refers to.
    pub(super) fn parts(&self, id: Id) -> Vec<Id> {
        match &self.nodes[id] {
            Node::Sequence(_, parts) | Node::Dict(parts) => parts.clone(),
            Node::Call(call) => {
                let single = [call.callee, call.arguments].into_iter().chain(call.keywords).chain(call.state);
                single.chain(call.items.iter().chain(&call.entries).copied()).collect()
            }
            _ => Vec::new(),
        }
    }
}
