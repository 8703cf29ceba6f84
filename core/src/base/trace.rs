//! Finds cycles of shared values that nothing else holds.
//!
//! It needs no list of roots: a value that has more owners than were found among the traced values is held from
//! outside, and so is all that it holds. Leaving an owner untraced therefore only keeps more alive. Claiming one that
//! does not exist would release a value that is in use.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Weak};

/// The values found so far, and which holds which. No other thread may use them meanwhile.
pub struct Tracer {
    nodes: Vec<Node>,
    by_address: HashMap<usize, usize>,
    /// The nodes that each node holds, one run after another.
    edges: Vec<usize>,
    limit: usize,
}

struct Node {
    /// Absent while it is being traced.
    value: Option<Box<dyn Traced>>,
    edges: Range<usize>,
}

trait Traced {
    fn owners(&self) -> usize;
    fn trace(&self, tracer: &mut Tracer);
    fn release(&self);
}

impl<T: ?Sized, F: Fn(&T, &mut Tracer)> Traced for (Arc<T>, F, fn(&T)) {
    fn owners(&self) -> usize {
        Arc::strong_count(&self.0) - 1
    }

    fn trace(&self, tracer: &mut Tracer) {
        self.1(&self.0, tracer);
    }

    fn release(&self) {
        self.2(&self.0);
    }
}

/// What a collection has done.
#[derive(Clone, Copy, Debug)]
pub struct Collection {
    /// How many values and links it looked at.
    pub work: usize,
    /// How many values nothing held.
    pub freed: usize,
}

impl Tracer {
    /// The value being traced owns one count of `shared`, whose own parts `trace` reports.
    pub fn holds<T: ?Sized + 'static>(&mut self, shared: &Arc<T>, trace: impl Fn(&T, &mut Self) + 'static) {
        self.holds_changeable(shared, trace, |_| ());
    }

    /// As [`Tracer::holds`], for a value that `release` can empty to break a cycle.
    pub fn holds_changeable<T: ?Sized + 'static>(
        &mut self,
        shared: &Arc<T>,
        trace: impl Fn(&T, &mut Self) + 'static,
        release: fn(&T),
    ) {
        let address = Arc::as_ptr(shared).addr();
        if let Some(known) = self.by_address.get(&address) {
            self.edges.push(*known);
        } else if self.nodes.len() < self.limit {
            self.by_address.insert(address, self.nodes.len());
            self.edges.push(self.nodes.len());
            self.nodes.push(Node { value: Some(Box::new((Arc::clone(shared), trace, release))), edges: 0..0 });
        }
    }

    /// Frees the cycles that nothing holds among what `suspects` lead to, looking at no more than `limit` values.
    pub fn collect(suspects: &[WeakLink], limit: usize) -> Collection {
        let mut tracer = Self { nodes: Vec::new(), by_address: HashMap::new(), edges: Vec::new(), limit };
        suspects.iter().for_each(|suspect| suspect.trace(&mut tracer));
        tracer.edges.clear();
        let mut next = 0;
        while let Some(value) = tracer.nodes.get_mut(next).and_then(|node| node.value.take()) {
            let start = tracer.edges.len();
            value.trace(&mut tracer);
            tracer.nodes[next] = Node { value: Some(value), edges: start..tracer.edges.len() };
            next += 1;
        }
        let garbage = tracer.unreachable();
        garbage.iter().filter_map(|&position| tracer.nodes[position].value.as_ref()).for_each(|value| value.release());
        Collection { work: tracer.nodes.len() + tracer.edges.len(), freed: garbage.len() }
    }

    fn unreachable(&self) -> Vec<usize> {
        let mut found = vec![0; self.nodes.len()];
        self.edges.iter().for_each(|&held| found[held] += 1);
        let is_root = |(node, found): (&Node, usize)| node.value.as_ref().is_none_or(|value| value.owners() != found);
        let mut is_held: Vec<bool> = self.nodes.iter().zip(found).map(is_root).collect();
        let mut pending: Vec<usize> = (0..self.nodes.len()).filter(|&position| is_held[position]).collect();
        while let Some(holder) = pending.pop() {
            let edges = self.edges[self.nodes[holder].edges.clone()].iter().copied();
            pending.extend(edges.filter(|&held| !std::mem::replace(&mut is_held[held], true)));
        }
        (0..self.nodes.len()).filter(|&position| !is_held[position]).collect()
    }
}

/// A way to a shared value that does not keep it alive. It can also stand for an owner that is hidden in a closure.
#[derive(Clone)]
pub struct WeakLink(Arc<dyn Link>);

trait Link: Send + Sync {
    fn address(&self) -> Option<usize>;
    fn trace(&self, tracer: &mut Tracer);
}

impl<T: ?Sized + Send + Sync> Link for (Weak<T>, fn(Arc<T>, &mut Tracer)) {
    fn address(&self) -> Option<usize> {
        (self.0.strong_count() > 0).then(|| self.0.as_ptr().addr())
    }

    fn trace(&self, tracer: &mut Tracer) {
        self.0.upgrade().into_iter().for_each(|shared| self.1(shared, tracer));
    }
}

impl WeakLink {
    /// `trace` tells a tracer that the value is held.
    pub fn new<T: ?Sized + Send + Sync + 'static>(shared: &Arc<T>, trace: fn(Arc<T>, &mut Tracer)) -> Self {
        Self(Arc::new((Arc::downgrade(shared), trace)))
    }

    /// Where the value is, while it lives.
    pub fn address(&self) -> Option<usize> {
        self.0.address()
    }

    /// Tells the tracer that the value is held, if it lives.
    pub fn trace(&self, tracer: &mut Tracer) {
        self.0.trace(tracer);
    }
}
