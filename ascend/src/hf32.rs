//! The switches that let float32 be multiplied as HF32, which has float32's range and about float16's precision.

use std::sync::atomic::{AtomicBool, Ordering};

static MATMUL: AtomicBool = AtomicBool::new(false);
static CONV: AtomicBool = AtomicBool::new(false);

/// Whether float32 matrix products may use HF32: `torch.npu.matmul.allow_hf32`.
pub fn matmul_allow_hf32() -> bool {
    MATMUL.load(Ordering::Relaxed)
}

/// Lets float32 matrix products round their inputs to HF32, in every thread. It is off at the start.
pub fn set_matmul_allow_hf32(allowed: bool) {
    MATMUL.store(allowed, Ordering::Relaxed);
}

/// Whether float32 convolutions may use HF32: `torch.npu.conv.allow_hf32`.
pub fn conv_allow_hf32() -> bool {
    CONV.load(Ordering::Relaxed)
}

/// Lets float32 convolutions round their inputs to HF32, in every thread. Unlike torch_npu's, it is off at the start.
pub fn set_conv_allow_hf32(allowed: bool) {
    CONV.store(allowed, Ordering::Relaxed);
}
