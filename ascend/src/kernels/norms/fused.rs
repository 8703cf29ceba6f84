//! What the norms share. Every operator gets a weight and a bias, since its kernels all have them.

use mindtorch::DType::Float32;
use mindtorch::internal::ops::{NormKind, Normalize, NormalizeBackward};

use crate::error::Result;
use crate::launch::{Launcher, View};

/// A norm's input and parameters in the shapes that its operator is given.
pub(super) struct Operands {
    /// `[samples, groups, features, plane]`
    sizes: [usize; 4],
    pub weight: View,
    pub bias: View,
}

impl Operands {
    pub fn new<K: NormKind>(
        on: &Launcher,
        norm: &Normalize<K>,
        input: &View,
        affine: [Option<&View>; 2],
    ) -> Result<Self> {
        on.require_layer_input(input)?;
        let sizes = norm.kind.partition(input.shape()).sizes;
        let flat = [sizes[1] * sizes[2]];
        let parameter = |given: Option<&View>, neutral: i64| match given {
            Some(given) => on.reshaped(&*on.cast(given, Float32)?, flat),
            None => on.full(flat, neutral, Float32),
        };
        Ok(Self { sizes, weight: parameter(affine[0], 1)?, bias: parameter(affine[1], 0)? })
    }

    pub fn forward<K: NormKind>(on: &Launcher, norm: &Normalize<K>, inputs: &[View]) -> Result<Self> {
        Self::new(on, norm, &inputs[0], norm.affine_positions().map(|position| Some(&inputs[position?])))
    }

    pub fn backward<K: NormKind>(on: &Launcher, op: &NormalizeBackward<K>, inputs: &[View]) -> Result<Self> {
        Self::new(on, &op.norm, &inputs[1], [inputs.get(4), None])
    }

    /// One row per set of statistics, for the norms over trailing dimensions.
    pub fn rows(&self) -> ([usize; 2], [usize; 2]) {
        ([self.sizes[0], self.weight.numel()], [self.sizes[0], 1])
    }

    /// `[samples, channels, plane, 1]`, for the norms over channels.
    pub fn planes(&self) -> [usize; 4] {
        [self.sizes[0], self.weight.numel(), self.sizes[3], 1]
    }

    /// Lets `write` fill all three gradients, of which the unwanted go to scratch memory.
    pub fn gradients(
        &self,
        on: &Launcher,
        input: &View,
        outputs: [&View; 3],
        write: impl FnOnce([&View; 3]) -> Result<()>,
    ) -> Result<()> {
        let target = |out: &View, like: &View| match out.is_empty() {
            true => on.scratch(like.shape().clone(), like.dtype),
            false => Ok(out.as_shape(like.shape().clone())),
        };
        let [of_input, of_weight, of_bias] =
            [target(outputs[0], input)?, target(outputs[1], &self.weight)?, target(outputs[2], &self.bias)?];
        on.writing_all([(&of_input, input.dtype), (&of_weight, Float32), (&of_bias, Float32)], write)
    }
}
