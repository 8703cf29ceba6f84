//! Iterators that can tell the collector what they hold.

use mindtorch::internal::Tracer;

use super::{Dynamic, Result};

pub(crate) trait Source: Iterator<Item = Result> + Send {
    /// Reports each value that it owns. Cycles through those it omits are never freed.
    fn trace(&self, tracer: &mut Tracer);
}

pub(crate) type Items = Box<dyn Source>;

struct Untraced<I>(I);

impl<I: Iterator<Item = Result>> Iterator for Untraced<I> {
    type Item = Result;

    #[inline]
    fn next(&mut self) -> Option<Result> {
        self.0.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<I: Iterator<Item = Result> + Send> Source for Untraced<I> {
    fn trace(&self, _: &mut Tracer) {}
}

/// For an iterator over numbers, text or keys, through which no cycle can lead.
pub(crate) fn acyclic(items: impl IntoIterator<Item = Dynamic, IntoIter: Send + 'static>) -> Items {
    Box::new(Untraced(items.into_iter().map(Ok)))
}

struct Holding<S, F> {
    /// Dropped at the end.
    held: Option<S>,
    trace: fn(&S, &mut Tracer),
    step: F,
}

impl<S, F: FnMut(&mut S) -> Result<Option<Dynamic>>> Iterator for Holding<S, F> {
    type Item = Result;

    fn next(&mut self) -> Option<Result> {
        let item = (self.step)(self.held.as_mut()?).transpose();
        if item.is_none() {
            self.held = None;
        }
        item
    }
}

impl<S: Send, F: FnMut(&mut S) -> Result<Option<Dynamic>> + Send> Source for Holding<S, F> {
    fn trace(&self, tracer: &mut Tracer) {
        self.held.iter().for_each(|held| (self.trace)(held, tracer));
    }
}

/// What `step` draws from `held`, until it first gives `None`. `trace` reports the values that `held` owns.
pub(crate) fn drawn_from<S: Send + 'static>(
    held: S,
    trace: fn(&S, &mut Tracer),
    step: impl FnMut(&mut S) -> Result<Option<Dynamic>> + Send + 'static,
) -> Items {
    Box::new(Holding { held: Some(held), trace, step })
}
