//! The rows of `ops::arrange`.

mod assemble;
mod broadcast;
mod diagonal;
mod join;
mod pad;
mod reorder;
mod repeat;
mod split;
mod view;

pub(super) const FAMILIES: &[super::Rows] = &[
    assemble::rows,
    broadcast::rows,
    diagonal::rows,
    join::rows,
    pad::rows,
    reorder::rows,
    repeat::rows,
    split::rows,
    view::rows,
];
