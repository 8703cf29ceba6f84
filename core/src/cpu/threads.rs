//! The user's control of the threads that kernels run on.

use super::denormal::set_flush_denormal;
use super::pool::{get_num_threads, set_thread_count};
use crate::base::{Result, ensure};
use crate::signature::family;

/// Sets the number of threads that CPU kernels use.
pub fn set_num_threads(count: usize) -> Result<()> {
    ensure!(count > 0, Argument, "there must be at least one thread");
    set_thread_count(count);
    Ok(())
}

family! {
    /// The number of threads that CPU kernels use. It starts as `OMP_NUM_THREADS`, or else as the number of cores.
    /// >>> torch.get_num_threads()
    [torch] fn get_num_threads() => get_num_threads();
    /// Sets the number of threads that CPU kernels use. Results do not depend on it.
    /// >>> torch.set_num_threads(torch.get_num_threads())
    [torch] fn set_num_threads(count: usize) => set_num_threads(count);
    /// Has the CPU count subnormal numbers, which are slow, as zero. It gives False if it cannot, as in a browser.
    /// >>> torch.set_flush_denormal(False)
    [torch] fn set_flush_denormal(mode: bool) => set_flush_denormal(mode);
}
