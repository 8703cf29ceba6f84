//! Where a chip's operators fall short of a 910B's: one table per chip, applied to every first phase.
//!
//! The evidence is the vendor's source, and CANDLE: `docs/known-kernel-issues.md` and
//! `src/candle/_backends/npu/ops_soc.py` in candle-org/candle, whose authors ran CANN 8 on real chips. The documents'
//! tables of supported products are not used, since they leave out even Add.

mod flaw;

mod ascend310b;
mod ascend310p;
mod ascend910a;

use crate::base::settings::{Chip, SETTINGS};
use crate::base::status::Result;
use crate::card::queue::Kernel;
use crate::card::tensor::Tensor;
use flaw::Flaw;

/// What this chip makes of a first phase that, but for its flaws, comes to `planned`.
///
/// `tensors` are the arguments that have elements, in order. Without any, an operator needs no kernel.
pub fn apply(function: &str, tensors: &[Tensor], planned: Result<Kernel>) -> Result<Kernel> {
    if tensors.is_empty() || planned.as_ref().is_err_and(|failure| failure.misuse) {
        return planned;
    }
    let operator = function.trim_start_matches("aclnn").trim_end_matches("GetWorkspaceSize");
    match flaws().iter().find(|flaw| flaw.affects(operator, tensors)) {
        Some(flaw) => flaw.play(operator, tensors, planned),
        None => planned,
    }
}

fn flaws() -> &'static [Flaw] {
    match SETTINGS.chip {
        Chip::Ascend910A | Chip::NoAclnn => ascend910a::FLAWS,
        Chip::Ascend310P => ascend310p::FLAWS,
        Chip::Ascend310B => ascend310b::FLAWS,
        // A 950's definitions leave out no kernel or dtype that is simulated, but for dropout's bfloat16.
        Chip::Ascend910B | Chip::Ascend950 => &[],
    }
}
