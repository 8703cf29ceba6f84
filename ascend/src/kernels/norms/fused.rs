//! What the norms share.

use mindtorch::internal::ops::{NormKind, Normalize};
use mindtorch::{DType, Shape};

use crate::error::Result;
use crate::launch::{Launcher, MAX_RANK, View};

/// The shapes in which an operator gets a norm's tensors: their own, unless it does not take that many dimensions.
pub(super) struct Shapes {
    pub input: Shape,
    pub statistics: Shape,
    pub weight: Shape,
}

impl Shapes {
    /// For the norms over trailing dimensions.
    pub fn trailing<K: NormKind>(on: &Launcher, norm: &Normalize<K>, input: &View) -> Result<Self> {
        let (own, [rows, _, width, _]) = Self::own(on, norm, input)?;
        if own.weight.len() < input.rank() && input.rank() <= MAX_RANK {
            return Ok(own);
        }
        Ok(Self { input: [rows, width].into(), statistics: [rows, 1].into(), weight: [width].into() })
    }

    /// For the norms over channels.
    pub fn channels<K: NormKind>(on: &Launcher, norm: &Normalize<K>, input: &View) -> Result<Self> {
        let (own, [samples, groups, features, plane]) = Self::own(on, norm, input)?;
        Ok(if input.rank() <= MAX_RANK {
            own
        } else {
            Self { input: [samples, groups * features, plane].into(), ..own }
        })
    }

    fn own<K: NormKind>(on: &Launcher, norm: &Normalize<K>, input: &View) -> Result<(Self, [usize; 4])> {
        on.require_layer_input(input)?;
        let parts = norm.kind.partition(input.shape());
        let own = Self { input: input.shape().clone(), statistics: parts.statistic_shape, weight: parts.weight_shape };
        Ok((own, parts.sizes))
    }

    /// The input or its gradient, in `dtype`.
    pub fn values(&self, on: &Launcher, view: &View, dtype: DType) -> Result<View> {
        on.reshaped(&*on.cast(view, dtype)?, self.input.clone())
    }

    /// A weight or a bias, in `dtype` or else in its own.
    pub fn parameter(&self, on: &Launcher, given: Option<&View>, dtype: Option<DType>) -> Result<Option<View>> {
        given.map(|given| on.reshaped(&*on.cast(given, dtype.unwrap_or(given.dtype))?, self.weight.clone())).transpose()
    }

    /// The forward op's weight and bias.
    pub fn affine<K>(
        &self,
        on: &Launcher,
        norm: &Normalize<K>,
        inputs: &[View],
        dtype: Option<DType>,
    ) -> Result<[Option<View>; 2]> {
        let [weight, bias] = norm.affine_positions().map(|position| Some(&inputs[position?]));
        Ok([self.parameter(on, weight, dtype)?, self.parameter(on, bias, dtype)?])
    }

    /// For an operator that cannot do without a weight.
    pub fn or_ones(&self, on: &Launcher, weight: Option<View>, dtype: DType) -> Result<View> {
        weight.map_or_else(|| on.full(self.weight.clone(), 1, dtype), Ok)
    }

    /// Lets `write` fill the wanted gradients: the input's in `dtype`, and the weight's and the bias's in float32.
    pub fn gradients(
        &self,
        on: &Launcher,
        dtype: DType,
        outputs: [&View; 3],
        write: impl FnOnce([Option<&View>; 3]) -> Result<()>,
    ) -> Result<()> {
        let shaped = |out: &View, shape: &Shape| if out.is_empty() { out.clone() } else { out.as_shape(shape.clone()) };
        let [of_input, of_weight, of_bias] =
            [shaped(outputs[0], &self.input), shaped(outputs[1], &self.weight), shaped(outputs[2], &self.weight)];
        on.writing_all([(&of_input, dtype), (&of_weight, DType::Float32), (&of_bias, DType::Float32)], |targets| {
            write(targets.map(|target| (!target.is_empty()).then_some(target)))
        })
    }
}
