//! The rows of `ops::sequence::attention`.

use crate::samples::argument::{mask, x};
use crate::samples::sample::samples;

samples! {
    F.scaled_dot_product_attention(x([1, 2, 4, 2]), x([1, 2, 3, 2]), x([1, 2, 3, 2]); is_causal = true) CancelsRoundedTerms;
    F.scaled_dot_product_attention(x([3, 4]), x([2, 4]), x([2, 4]); is_causal = true) CancelsRoundedTerms;
    F.scaled_dot_product_attention(x([2, 4]), x([7, 4]), x([7, 4]), mask([2, 7]));
    F.scaled_dot_product_attention(x([1, 3]), x([2, 3]), x([2, 1]); scale = 0.3);
    F.scaled_dot_product_attention(x([2, 1, 4, 2]), x([2, 2]), x([2, 2]), mask([2, 1, 4, 2]));
    F.scaled_dot_product_attention(x([4, 2]), x([3, 2]), x([3, 1]), x([1, 3]).fixed());
    F.scaled_dot_product_attention(x([2, 2]), x([3, 2]), x([3, 1]), x([2, 3]));
    F.scaled_dot_product_attention(x([1, 4, 1, 2]), x([1, 2, 2, 2]), x([1, 2, 2, 2]); enable_gqa = true);
    F.scaled_dot_product_attention(x([2, 2]), x([0, 2]), x([0, 3]));
}
