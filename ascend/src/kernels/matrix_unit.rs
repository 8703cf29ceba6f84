//! What the kernels that run on the matrix unit share.

use mindtorch::DType;
use mindtorch::internal::{Op, Registered, ops};
use parking_lot::Mutex;

use super::registry::kernel;
use crate::chip::Chip;
use crate::error::{Error, Result};
use crate::launch::{Launcher, View};
use crate::{codes, hf32};

static USERS: Mutex<Vec<&str>> = Mutex::new(Vec::new());

/// Registers a kernel that is also given the `cubeMathType`. It can get that in no other way, so the checks against
/// the CPU know every op that may round float32.
#[track_caller]
pub(super) fn matrix_kernel<O: Op, const N: usize>(
    run: impl Fn(&O, &Launcher, &[View], [&View; N], i8) -> Result<()> + Send + Sync + 'static,
) {
    const KEEP_DTYPE: i8 = 0;
    const ALLOW_FLOAT16: i8 = 1;
    const USE_HF32: i8 = 3;
    USERS.lock().push(O::NAME);
    kernel(move |op, on, inputs, outputs| {
        let cube = match inputs[0].dtype {
            _ if !on.card.chip.float32_cube => ALLOW_FLOAT16,
            DType::Float32 if allows_hf32(O::NAME) => USE_HF32,
            _ => KEEP_DTYPE,
        };
        run(op, on, inputs, outputs, cube)
    });
}

/// As in torch_npu, pooling follows neither switch.
fn allows_hf32(op: &str) -> bool {
    const PRODUCTS: [&str; 6] = [
        ops::Matmul::NAME,
        ops::Mm::NAME,
        ops::Bmm::NAME,
        ops::BroadcastBmm::NAME,
        ops::Addmm::NAME,
        ops::Baddbmm::NAME,
    ];
    hf32::matmul_allow_hf32() && PRODUCTS.contains(&op)
        || hf32::conv_allow_hf32() && op.starts_with(ops::Convolution::NAME)
}

/// Whether the op now rounds float32 inputs to about float16's precision.
pub(crate) fn rounds_float32(op: &str, chip: Chip) -> bool {
    (!chip.float32_cube || allows_hf32(op)) && USERS.lock().contains(&op)
}

/// Turns the first phase's refusal of the shapes, and no other failure, into a decline.
pub(super) fn decline_rejected(outcome: Result<()>) -> Result<()> {
    outcome.map_err(|error| match error.first_phase_code() {
        Some(codes::INVALID_ARGUMENT) => Error::Unsupported("CANN's operator rejects these shapes"),
        _ => error,
    })
}

/// The view with the strides of a new tensor, or else a copy that has them.
pub(super) fn dense(on: &Launcher, view: &View) -> Result<View> {
    if view.is_contiguous() { Ok(view.as_shape(view.shape().clone())) } else { on.duplicate(view, view.dtype) }
}
