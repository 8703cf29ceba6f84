//! Norms over the last dimensions.

use super::fused::{NormKind, NormOptions, Normalize, NormalizeBackward, Partition, Statistics, run};
use crate::base::{DType, Ints, Result, Shape, ensure, named};
use crate::dispatch::Autocast;
use crate::signature::family;
use crate::tensor::Tensor;

/// Standardises over the last dimensions.
#[derive(Clone)]
pub struct LayerNorm {
    /// How many dimensions those are.
    pub dims: usize,
}

/// Divides by the root mean square over the last dimensions.
#[derive(Clone)]
pub struct RmsNorm {
    /// How many dimensions those are.
    pub dims: usize,
}

fn partition(shape: &Shape, dims: usize, statistics: Statistics) -> Partition {
    let (leading, trailing) = shape.split_at(shape.len() - dims);
    Partition {
        sizes: [leading.iter().product(), 1, trailing.iter().product(), 1],
        statistics,
        statistic_shape: leading.iter().copied().chain(std::iter::repeat_n(1, dims)).collect(),
        weight_shape: trailing.into(),
    }
}

impl NormKind for LayerNorm {
    const AUTOCAST: Autocast = Autocast::Float32OnNpu;
    const NODE_NAME: &str = "NativeLayerNormBackward0";

    fn partition(&self, shape: &Shape) -> Partition {
        partition(shape, self.dims, Statistics::Sample)
    }

    fn dims_of_samples(&self, shape: &Shape) -> usize {
        shape.len() - self.dims
    }
}

impl NormKind for RmsNorm {
    const NODE_NAME: &str = "RmsNormBackward0";

    fn partition(&self, shape: &Shape) -> Partition {
        partition(shape, self.dims, Statistics::Uncentred)
    }

    fn dims_of_samples(&self, shape: &Shape) -> usize {
        shape.len() - self.dims
    }
}

/// How many dimensions `normalized_shape` has, if the input ends in it.
fn trailing_dims(input: &Tensor, normalized_shape: Ints) -> Result<usize> {
    let (shape, trailing) = (input.shape(), normalized_shape.to_shape()?);
    ensure!(!trailing.is_empty(), Shape, "normalized_shape needs at least one size");
    ensure!(shape.ends_with(&trailing), Shape, "the input's shape {shape} must end in normalized_shape {trailing}");
    Ok(trailing.len())
}

/// Gives the last dimensions, whose sizes are `normalized_shape`, mean 0 and variance 1, then scales and shifts them.
///
/// The weight and the bias have that shape. They may be float32 beside a float16 or bfloat16 input.
pub fn layer_norm(input: &Tensor, normalized_shape: impl Into<Ints>, options: NormOptions) -> Result<Tensor> {
    let normalized_shape = normalized_shape.into();
    named("layer_norm", || {
        let [output, ..] = run(LayerNorm { dims: trailing_dims(input, normalized_shape)? }, input, &options, &[])?;
        Ok(output)
    })
}

/// Divides the last dimensions, whose sizes are `normalized_shape`, by their root mean square, then scales them.
///
/// `eps` is added to the mean square. Without one, it is the epsilon of float32, or of float64 for such an input.
pub fn rms_norm(
    input: &Tensor,
    normalized_shape: impl Into<Ints>,
    weight: Option<&Tensor>,
    eps: Option<f64>,
) -> Result<Tensor> {
    let (normalized_shape, dtype) = (normalized_shape.into(), input.dtype());
    named("rms_norm", || {
        let eps = eps.unwrap_or(if dtype == DType::Float64 { f64::EPSILON } else { f32::EPSILON.into() });
        // This norm alone takes a weight of any dtype.
        let convert = |weight: &Tensor| weight.to_dtype(if weight.dtype() == dtype { dtype } else { dtype.widened() });
        let options = NormOptions { weight: weight.map(convert).transpose()?, bias: None, eps };
        let [output, ..] = run(RmsNorm { dims: trailing_dims(input, normalized_shape)? }, input, &options, &[])?;
        Ok(output)
    })
}

family! {
    ops: [
        Normalize<LayerNorm> = "layer_norm", NormalizeBackward<LayerNorm> = "layer_norm_backward",
        Normalize<RmsNorm> = "rms_norm", NormalizeBackward<RmsNorm> = "rms_norm_backward",
    ];

    /// Gives the last dimensions mean 0 and variance 1, then scales and shifts them.
    /// >>> F.layer_norm(torch.tensor([[1.0, 2.0, 6.0]]), [3])
    [torch, F] fn layer_norm(
        input: Tensor, normalized_shape: Ints, weight: Option<Tensor> = None, bias: Option<Tensor> = None,
        eps: f64 = 1e-5,
    ) => layer_norm(&input, normalized_shape, NormOptions { weight, bias, eps });
    /// Divides the last dimensions by their root mean square, then scales them.
    /// >>> F.rms_norm(torch.tensor([[1.0, 2.0, 6.0]]), [3])
    [torch, F] fn rms_norm(input: Tensor, normalized_shape: Ints, weight: Option<Tensor> = None, eps: Option<f64> = None)
        => rms_norm(&input, normalized_shape, weight.as_ref(), eps);
}
