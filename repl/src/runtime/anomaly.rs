//! Tells anomaly mode which line is running.

use std::cell::RefCell;

use super::machine::{Flow, Machine};
use crate::syntax::{Location, Node};

thread_local! {
    /// The innermost node that is being evaluated.
    static RUNNING: RefCell<Option<Location>> = const { RefCell::new(None) };
}

#[cold]
pub(super) fn watching(machine: &mut Machine, node: &Node) -> Flow {
    mindtorch::internal::set_location_source(|| {
        RUNNING.with_borrow(|running| running.as_ref().map(Location::to_string))
    });
    let enclosing = RUNNING.replace(Some(machine.unit.location(node.at)));
    let result = machine.operate(node);
    RUNNING.set(enclosing);
    result
}
