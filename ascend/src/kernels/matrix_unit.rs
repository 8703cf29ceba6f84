//! What the kernels that run on the matrix unit share.

use mindtorch::internal::Op;
use parking_lot::Mutex;

use super::registry::kernel;
use crate::codes;
use crate::error::{Error, Result};
use crate::launch::{Launcher, View};

static USERS: Mutex<Vec<&str>> = Mutex::new(Vec::new());

/// Registers a kernel that is also given the `cubeMathType`. It can get that in no other way, so the checks against
/// the CPU know every op that an older chip rounds through float16.
#[track_caller]
pub(super) fn matrix_kernel<O: Op, const N: usize>(
    run: impl Fn(&O, &Launcher, &[View], [&View; N], i8) -> Result<()> + Send + Sync + 'static,
) {
    const KEEP_DTYPE: i8 = 0;
    const ALLOW_FLOAT16: i8 = 1;
    USERS.lock().push(O::NAME);
    kernel(move |op, on, inputs, outputs| {
        run(op, on, inputs, outputs, if on.card.chip.float32_cube { KEEP_DTYPE } else { ALLOW_FLOAT16 })
    });
}

pub(crate) fn uses_matrix_unit(op: &str) -> bool {
    USERS.lock().contains(&op)
}

/// Turns the first phase's refusal of the shapes, and no other failure, into a decline.
pub(super) fn decline_rejected(outcome: Result<()>) -> Result<()> {
    outcome.map_err(|error| match error.first_phase_code() {
        Some(codes::INVALID_ARGUMENT) => Error::Unsupported("CANN's operator rejects these shapes"),
        _ => error,
    })
}
