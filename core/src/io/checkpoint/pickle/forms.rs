//! Which nodes become lists, tuples and dicts, and how large those will be.

use std::borrow::Cow;

use super::globals::Global;
use super::graph::{Id, MAX_DEPTH, MAX_PICKLE_BYTES, Node, Pickle, Sequence};
use super::numpy;
use crate::base::{Result, ensure};
use crate::io::checkpoint::arrays::{Array, Element, MAX_VALUES};

pub(super) enum Form {
    List,
    Tuple,
    /// Its parts are keys and values in turn.
    Dict,
    Objects(Array),
}

/// A container's form and its parts.
pub(super) fn container(pickle: &Pickle, id: Id) -> Option<(Form, Cow<'_, [Id]>)> {
    let (global, arguments, call) = match &pickle.nodes[id] {
        Node::Sequence(Sequence::Tuple, items) => return Some((Form::Tuple, items.into())),
        Node::Sequence(_, items) => return Some((Form::List, items.into())),
        Node::Dict(entries) => return Some((Form::Dict, entries.into())),
        _ => pickle.call(id)?,
    };
    let entries_of = |id: Option<&Id>| match id.map(|&id| &pickle.nodes[id]) {
        None => Some(Vec::new()),
        Some(Node::Dict(entries)) => Some(entries.clone()),
        Some(Node::Sequence(_, pairs)) => {
            let pair = |&pair: &Id| <[Id; 2]>::try_from(pickle.items(pair).ok()?).ok();
            Some(pairs.iter().map(pair).collect::<Option<Vec<_>>>()?.concat())
        }
        Some(_) => None,
    };
    Some(match global {
        // Its state is only the `_metadata` of a state dict: its modules' version numbers.
        Global::Mapping => (Form::Dict, [&entries_of(arguments.first())?[..], &call.entries].concat().into()),
        Global::DefaultDict => (Form::Dict, (&call.entries).into()),
        Global::Namespace => (Form::Dict, entries_of(call.state.as_ref())?.into()),
        Global::Collection => {
            let first = arguments.first().map_or(Ok(&[][..]), |&items| pickle.items(items)).ok()?;
            (Form::List, [first, &call.items].concat().into())
        }
        _ => {
            let found = numpy::describe(pickle, id).filter(|found| matches!(found.array.element, Element::Object))?;
            let items = pickle.items(found.content).ok()?;
            let fits = found.array.shape.check().is_ok() && found.array.shape.numel() == items.len();
            fits.then_some((Form::Objects(found.array), items.into()))?
        }
    })
}

/// What a pickle makes. It can mention a list or a string many times, and each mention is a copy.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    pub(super) values: usize,
    pub(super) bytes: usize,
}

impl Extent {
    pub(super) fn add(&mut self, more: Self) -> Result<()> {
        *self = Self { values: self.values.saturating_add(more.values), bytes: self.bytes.saturating_add(more.bytes) };
        ensure!(self.values <= MAX_VALUES, Io, "expands to more than {MAX_VALUES} values, which is the limit");
        let fits = self.bytes as u64 <= MAX_PICKLE_BYTES;
        ensure!(fits, Io, "expands to more than {MAX_PICKLE_BYTES} bytes of strings, which is the limit");
        Ok(())
    }

    /// Of the containers and strings. It visits each node once, so too much is refused before anything is made.
    pub(super) fn of(pickle: &Pickle) -> Result<Self> {
        measure(pickle, pickle.root, 0, &mut vec![Self::default(); pickle.nodes.len()])
    }
}

pub(super) fn check_depth(depth: usize) -> Result<()> {
    ensure!(depth <= MAX_DEPTH, Io, "nests values more than {MAX_DEPTH} deep, or holds one that contains itself");
    Ok(())
}

fn measure(pickle: &Pickle, id: Id, depth: usize, known: &mut [Extent]) -> Result<Extent> {
    check_depth(depth)?;
    if known[id].values == 0 {
        let mut extent =
            Extent { values: 1, bytes: if let Node::Str(text) = &pickle.nodes[id] { text.len() } else { 0 } };
        if let Some((form, parts)) = container(pickle, id) {
            if let Form::Objects(array) = form {
                extent.add(Extent { values: array.count_as_lists() - parts.len(), bytes: 0 })?;
            }
            parts.iter().try_for_each(|&part| extent.add(measure(pickle, part, depth + 1, known)?))?;
        }
        known[id] = extent;
    }
    Ok(known[id])
}
