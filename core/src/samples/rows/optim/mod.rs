//! The rows of the optimizers' steps, which no script function makes on its own.

pub(super) mod adam;
pub(super) mod foreach;
pub(super) mod sgd;

use crate::base::Result;
use crate::dispatch::{Op, call_updating};
use crate::samples::argument::{Argument, Input, positive, x};
use crate::tensor::Tensor;

pub(super) const FAMILIES: &[super::Rows] = &[adam::rows, foreach::rows, sgd::rows];

fn any() -> Input {
    x([2, 3]).fixed()
}

/// An average of gradients, then averages of their squares.
fn state(count: usize) -> Argument {
    let tensor = |position| if position == 0 { any() } else { positive([2, 3]).fixed() };
    Argument::List((0..count).map(|position| tensor(position).into()).collect())
}

/// What a step makes of copies of a parameter and its state.
fn on_copies(step: &impl Op, parameter: &Tensor, state: &[Tensor], grad: &Tensor) -> Result<Vec<Tensor>> {
    let originals = std::iter::once(parameter).chain(state);
    let written = originals.map(|tensor| tensor.detach().copy()).collect::<Result<Vec<_>>>()?;
    call_updating(step, &written.iter().chain([&grad.detach()]).collect::<Vec<_>>(), written.len())?;
    Ok(written)
}
