//! The gradients that have reached each node so far.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::tensor::{Grads, Node};

pub(super) type Entry<'g> = (&'g Arc<Node>, Grads);

/// A node's consumers were all made after it, so taking the newest node first needs no dependency counts.
#[derive(Default)]
pub(super) struct Frontier<'g> {
    /// Newer than all of `older`. Most nodes feed the one that is run next, and so never enter the tree.
    newest: Option<Entry<'g>>,
    /// By sequence number.
    older: BTreeMap<u64, Entry<'g>>,
}

impl<'g> Frontier<'g> {
    #[inline]
    pub(super) fn pop_newest(&mut self) -> Option<Entry<'g>> {
        self.newest.take().or_else(|| self.older.pop_last().map(|(_, entry)| entry))
    }

    /// Whether it has nodes, all made before the one with this sequence number.
    pub(super) fn is_older_than(&self, sequence: u64) -> bool {
        let newest = self.newest.as_ref().or_else(|| self.older.values().next_back());
        newest.is_some_and(|(node, _)| node.sequence < sequence)
    }

    pub(super) fn remove(&mut self, sequence: u64) -> Option<Entry<'g>> {
        self.newest.take_if(|(node, _)| node.sequence == sequence).or_else(|| self.older.remove(&sequence))
    }

    /// What `node` has received, if it has joined the frontier.
    pub(super) fn received_by(&mut self, node: &Node) -> Option<&mut Grads> {
        let newest = self.newest.as_mut().filter(|(newest, _)| newest.sequence == node.sequence);
        newest.or_else(|| self.older.get_mut(&node.sequence)).map(|(_, grads)| grads)
    }

    /// What `node` has received. It joins the frontier, if it is not there yet.
    #[inline]
    pub(super) fn grads_of(&mut self, node: &'g Arc<Node>) -> &mut Grads {
        let entry = || (node, Grads::new());
        let belongs_in_front = match &self.newest {
            Some((newest, _)) => node.sequence >= newest.sequence,
            None => self.older.last_key_value().is_none_or(|(&sequence, _)| node.sequence > sequence),
        };
        if !belongs_in_front {
            return &mut self.older.entry(node.sequence).or_insert_with(entry).1;
        }
        if let Some(overtaken) = self.newest.take_if(|(newest, _)| newest.sequence != node.sequence) {
            self.older.insert(overtaken.0.sequence, overtaken);
        }
        &mut self.newest.get_or_insert_with(entry).1
    }
}
