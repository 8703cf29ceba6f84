//! ARM's instructions for narrow numbers, which stable Rust has no functions for.

use std::arch::aarch64::{float32x4_t, int32x4_t, vld1q_s8, vld1q_u16, vst1q_f32};
use std::arch::asm;

use half::{bf16, f16};

#[inline(always)]
pub(super) fn widen_f16(values: &[f16; 8]) -> [f32; 8] {
    let mut wide = [0.0; 8];
    // SAFETY: every aarch64 has these instructions, and both arrays hold what is moved.
    unsafe {
        let (low, high): (float32x4_t, float32x4_t);
        asm!(
            "fcvtl {0:v}.4s, {2:v}.4h", "fcvtl2 {1:v}.4s, {2:v}.8h",
            out(vreg) low, out(vreg) high, in(vreg) vld1q_u16(values.as_ptr().cast()),
            options(pure, nomem, nostack),
        );
        vst1q_f32(wide.as_mut_ptr(), low);
        vst1q_f32(wide.as_mut_ptr().add(4), high);
    }
    wide
}

/// Adds to each sum the products of four pairs of bytes.
#[inline]
#[target_feature(enable = "dotprod")]
pub(crate) fn dot_i8(mut sums: int32x4_t, left: [i8; 16], right: [i8; 16]) -> int32x4_t {
    // SAFETY: the function requires the feature, and each operand fills one register.
    unsafe {
        let (left, right) = (vld1q_s8(left.as_ptr()), vld1q_s8(right.as_ptr()));
        asm!("sdot {:v}.4s, {:v}.16b, {:v}.16b", inout(vreg) sums, in(vreg) left, in(vreg) right, options(pure, nomem, nostack));
    }
    sums
}

/// Adds to each sum the products of two pairs. Subnormal numbers count as zero.
#[inline]
#[target_feature(enable = "neon,bf16")]
pub(crate) fn dot_bf16(mut sums: float32x4_t, left: [bf16; 8], right: [bf16; 8]) -> float32x4_t {
    // SAFETY: as above.
    unsafe {
        let (left, right) = (vld1q_u16(left.as_ptr().cast()), vld1q_u16(right.as_ptr().cast()));
        asm!("bfdot {:v}.4s, {:v}.8h, {:v}.8h", inout(vreg) sums, in(vreg) left, in(vreg) right, options(pure, nomem, nostack));
    }
    sums
}
