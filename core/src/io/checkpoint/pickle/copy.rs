//! Writes a part of a pickle that was read, which is how a placeholder is saved.

use std::sync::Arc;

use super::graph::{Call, Id, Node, Pickle, Sequence, malformed};
use super::opcodes::*;
use super::output::{Identity, Pickler};
use crate::base::{Result, ensure};

/// Python's own pickler gives up at about this depth.
const DEEPEST: usize = 500;

impl Pickler {
    pub(super) fn copy(&mut self, pickle: &Arc<Pickle>, id: Id, depth: usize) -> Result<()> {
        ensure!(depth <= DEEPEST, Argument, "a placeholder nests values more than {DEEPEST} deep");
        self.check_size()?;
        let identity = Identity::Node(Arc::as_ptr(pickle).addr(), id);
        if self.recall(identity) {
            return Ok(());
        }
        let all =
            |pickler: &mut Self, parts: &[Id]| parts.iter().try_for_each(|&part| pickler.copy(pickle, part, depth + 1));
        // What can contain itself is made empty, remembered, and only then filled.
        let (items, entries, state): (&[Id], &[Id], _) = match &pickle.nodes[id] {
            Node::Sequence(Sequence::List, items) => {
                self.node(EMPTY_LIST, &[]);
                (items, &[], None)
            }
            Node::Dict(entries) => {
                self.node(EMPTY_DICT, &[]);
                (&[], entries, None)
            }
            Node::Call(call) => {
                let Call { opcode, callee, arguments, keywords, items, entries, state } = &**call;
                all(self, &[*callee, *arguments])?;
                all(self, keywords.as_slice())?;
                self.node(*opcode, &[]);
                (items, entries, *state)
            }
            Node::Sequence(Sequence::Tuple, items) => {
                self.tuple(|pickler| all(pickler, items))?;
                (&[], &[], None)
            }
            Node::Sequence(kind, items) => {
                let class = if *kind == Sequence::Set { "set" } else { "frozenset" };
                self.call("__builtin__", class, |pickler| pickler.tuple(|pickler| all(pickler, items)))?;
                (&[], &[], None)
            }
            _ => {
                self.copy_leaf(pickle, id)?;
                (&[], &[], None)
            }
        };
        self.remember(identity);
        for (parts, opcode) in [(items, APPENDS), (entries, SETITEMS)] {
            if !parts.is_empty() {
                self.bytes.push(MARK);
                all(self, parts)?;
                self.bytes.push(opcode);
            }
        }
        all(self, state.as_slice())?;
        self.bytes.extend(state.map(|_| BUILD));
        Ok(())
    }

    fn copy_leaf(&mut self, pickle: &Arc<Pickle>, id: Id) -> Result<()> {
        match &pickle.nodes[id] {
            Node::None => self.node(NONE, &[]),
            &Node::Bool(value) => self.bool(value),
            &Node::Int(value) => self.int(value),
            Node::BigInt(value) => self.big_int(value),
            &Node::Float(value) => self.float(value),
            Node::Str(text) => self.text(text),
            Node::Bytes(content) => self.byte_string(content, false)?,
            Node::ByteArray(content) => self.byte_string(content, true)?,
            // Python looks inside a class for a name only from protocol 4 on.
            Node::Global(name) if name.name.contains('.') => {
                self.bytes.extend([PROTO, 4]);
                self.text(&name.module);
                self.text(&name.name);
                self.node(STACK_GLOBAL, &[PROTO, 2]);
            }
            Node::Global(name) if [&name.module, &name.name].iter().any(|part| part.contains('\n')) => {
                return Err(malformed());
            }
            Node::Global(name) => self.global(&name.module, &name.name),
            &Node::Persistent(tuple) => {
                let [_, class, _, _, count, ref view @ ..] = *pickle.items(tuple)? else { return Err(malformed()) };
                let is_whole = view.iter().all(|&view| matches!(pickle.nodes[view], Node::None));
                ensure!(is_whole, Argument, "a placeholder holds a view of a storage, which PyTorch no longer has");
                let key = self.key_of(&pickle.kept.lock().get(&id).ok_or_else(malformed)?.snapshot());
                self.tuple(|pickler| {
                    pickler.text("storage");
                    pickler.copy_leaf(pickle, class)?;
                    pickler.text(&key);
                    pickler.text("cpu");
                    pickler.copy_leaf(pickle, count)
                })?;
                self.node(BINPERSID, &[]);
            }
            Node::Sequence(..) | Node::Dict(_) | Node::Call(_) => return Err(malformed()),
        }
        Ok(())
    }
}
