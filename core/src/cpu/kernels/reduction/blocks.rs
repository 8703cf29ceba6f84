//! Reducing a large input of a narrow dtype a block at a time, so that it is never widened whole.

use std::ops::Range;

use crate::base::{Layout, Result};
use crate::cpu::iterate::{Compute, Values};
use crate::cpu::lanes::Lanes;
use crate::dispatch::View;

/// The most elements that are widened at once. It is fixed, so that no result depends on the machine.
const BLOCK: usize = 1 << 18;
/// The most adjacent lanes in a block.
const WIDTH: usize = 1 << 10;

/// An input whose lanes are cut into groups, and each group into blocks of rows.
pub(super) struct Blocks<'a> {
    input: View<'a>,
    lanes: Lanes,
    offset: usize,
}

/// Lanes whose results are adjacent.
pub(super) struct Group {
    /// Where the results go.
    pub(super) results: Range<usize>,
    outers: Range<usize>,
    columns: Range<usize>,
}

impl<'a> Blocks<'a> {
    /// The blocks of what `layout` shows of an input, unless it is small, has gaps or needs no widening to `C`.
    pub(super) fn of<C: Compute>(input: View<'a>, layout: &Layout, lanes: Lanes) -> Option<Self> {
        let applies = input.dtype != C::DTYPE && layout.numel() > BLOCK && layout.is_contiguous();
        applies.then_some(Self { input, lanes, offset: layout.offset })
    }

    /// The rows in each block of a group, but the last.
    pub(super) fn height(&self) -> usize {
        (BLOCK / self.lanes.inner.min(WIDTH)).min(self.lanes.n)
    }

    pub(super) fn groups(&self) -> impl Iterator<Item = Group> {
        let Lanes { outer, n, inner } = self.lanes;
        let slabs = (BLOCK / (n * inner)).max(1);
        let width = if n * inner <= BLOCK { inner } else { inner.min(BLOCK / self.height()) };
        stretches(outer, slabs).flat_map(move |outers| {
            stretches(inner, width).map(move |columns| Group {
                results: outers.start * inner + columns.start..(outers.end - 1) * inner + columns.end,
                outers: outers.clone(),
                columns,
            })
        })
    }

    /// The lanes of a group's partial results, which have one row for each block.
    pub(super) fn partial_lanes(&self, group: &Group) -> Lanes {
        Lanes { outer: 1, n: self.lanes.n.div_ceil(self.height()), inner: group.results.len() }
    }

    /// Each block of a group, widened.
    pub(super) fn widened<C: Compute>(&self, group: &Group) -> impl Iterator<Item = Result<(Values<'a, C>, Lanes)>> {
        let (Lanes { n, inner, .. }, Group { outers, columns, .. }) = (self.lanes, group);
        stretches(n, self.height()).map(move |rows| {
            let first = self.offset + (outers.start * n + rows.start) * inner + columns.start;
            let layout = Layout::from_dims([(outers.len(), n * inner), (rows.len(), inner), (columns.len(), 1)], first);
            let lanes = Lanes { outer: outers.len(), n: rows.len(), inner: columns.len() };
            Ok((Values::through(self.input, &layout)?, lanes))
        })
    }
}

fn stretches(total: usize, length: usize) -> impl Iterator<Item = Range<usize>> {
    (0..total).step_by(length).map(move |start| start..total.min(start + length))
}
