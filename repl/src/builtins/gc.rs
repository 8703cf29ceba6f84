//! Python's `gc`.

use crate::host::Host;
use crate::values::{self, builtins};

builtins! {
    host: Host;

    /// Frees now the cycles that nothing holds, and gives the number of their parts.
    /// >>> gc.collect()
    [gc] fn collect() => values::collect_cycles() as i64;
}
