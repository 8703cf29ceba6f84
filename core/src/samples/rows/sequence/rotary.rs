//! The rows of `ops::sequence::rotary`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    F.rotary_embedding(x([2, 3, 2, 4]), x([3, 1, 4]).fixed(), x([3, 1, 4]).fixed());
    F.rotary_embedding(x([2, 1, 3, 2]), x([2, 1, 3, 2]).fixed(), x([2, 1, 3, 2]).fixed());
    F.rotary_embedding(x([3, 4]), x([4]), x([4]));
}
