//! The rows of `ops::creation::categorical`.

use crate::samples::argument::{SEEDED, positive};
use crate::samples::sample::samples;

samples! {
    torch.multinomial(positive([2, 4]), 3; generator = SEEDED) ReadsStrides;
    torch.multinomial(positive([2, 4]), 5, true; generator = SEEDED);
}
