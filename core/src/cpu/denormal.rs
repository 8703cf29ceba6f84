//! The processor's mode in which subnormal numbers count as zero.

#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    /// MXCSR's "flush to zero" and "denormals are zero".
    pub(super) const FLUSH: u64 = 0x8040;

    pub(super) fn read() -> u64 {
        let mut bits = 0_u32;
        // SAFETY: it writes only `bits`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack, preserves_flags)) };
        bits.into()
    }

    pub(super) fn write(bits: u64) {
        let bits = bits as u32;
        // SAFETY: see `set_flush_denormal`.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const bits, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    /// FPCR's "flush to zero".
    pub(super) const FLUSH: u64 = 1 << 24;

    pub(super) fn read() -> u64 {
        let bits;
        // SAFETY: it only reads the register.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits, options(nostack, preserves_flags)) };
        bits
    }

    pub(super) fn write(bits: u64) {
        // SAFETY: see `set_flush_denormal`.
        unsafe { asm!("msr fpcr, {}", in(reg) bits, options(nostack)) };
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod register {
    pub(super) const FLUSH: u64 = 0;

    pub(super) fn read() -> u64 {
        0
    }

    pub(super) fn write(_: u64) {}
}

pub(crate) fn flushes_denormals() -> bool {
    let flush = register::FLUSH;
    register::read() & flush != 0
}

/// Sets the mode for this thread, and says whether the processor has it. Workers take it from each caller.
///
/// The compiler assumes that the mode is off, so arithmetic that it folds or moves may keep a subnormal result. That
/// changes values by less than the smallest normal number, and no kernel derives an address from such a difference.
pub(super) fn set_flush_denormal(flushes: bool) -> bool {
    if flushes != flushes_denormals() {
        register::write(register::read() & !register::FLUSH | if flushes { register::FLUSH } else { 0 });
    }
    register::FLUSH != 0
}
