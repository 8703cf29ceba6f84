//! What [`fully_shard`](super::fully_shard) can be told.

use crate::base::{DType, options};

options! {
    /// The dtypes in which a sharded module computes and communicates. The shards keep their own.
    pub struct MixedPrecisionPolicy {
        /// That of the gathered weights, and so of forward and backward.
        param_dtype: Option<DType> = None,
        /// That in which gradients are averaged; by default the gathered weights'.
        reduce_dtype: Option<DType> = None,
        /// That of the module's floating-point results.
        output_dtype: Option<DType> = None,
        /// Whether floating-point arguments are converted to `param_dtype`.
        cast_forward_inputs: bool = true,
    }
}

options! {
    /// The options of [`fully_shard`](super::fully_shard).
    pub struct ShardOptions {
        /// Whether the weights are freed after forward, and gathered again for backward. By default all are but the
        /// outermost module's, which backward needs first.
        reshard_after_forward: Option<bool> = None,
        /// The dtypes.
        mp_policy: MixedPrecisionPolicy = MixedPrecisionPolicy::default(),
    }
}
