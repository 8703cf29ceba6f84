//! The fused op behind every norm. Its kinds differ in which elements share statistics, and which share a weight.

use smallvec::{SmallVec, smallvec};

use crate::base::{DType, Result, Shape, ensure, options};
use crate::dispatch::{Autocast, Derivative, Inferred, Needs, Op, Output, Registered, Saves, Tensors, call_many};
use crate::ops::operand::require_float;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

options! {
    /// The options of [`layer_norm`](crate::nn::functional::layer_norm) and
    /// [`group_norm`](crate::nn::functional::group_norm).
    pub struct NormOptions {
        /// Scales the standardised values.
        weight: Option<Tensor> = None,
        /// Is added last.
        bias: Option<Tensor> = None,
        /// Is added to the variance.
        eps: f64 = 1e-5,
    }
}

/// Where a norm's statistics come from, and what its third output is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Statistics {
    /// From each group of each sample. The third output is `1 / sqrt(variance + eps)`.
    Sample,
    /// As [`Statistics::Sample`], about zero instead of the mean. The second output is empty.
    Uncentred,
    /// From each group over all samples. The third output is the biased variance.
    Batch,
    /// From the last two inputs, a mean and a variance per group, which the outputs repeat.
    Given,
}

/// How a norm divides its input.
pub struct Partition {
    /// The input as `[samples, groups, features, plane]`. Each feature of each group has its own weight.
    pub sizes: [usize; 4],
    /// Which elements share statistics.
    pub statistics: Statistics,
    /// The shape of the statistics.
    pub statistic_shape: Shape,
    /// The shape of the weight and the bias.
    pub weight_shape: Shape,
}

/// One of the norms.
pub trait NormKind: Clone + Send + Sync + 'static {
    /// What PyTorch prints as `grad_fn`.
    const NODE_NAME: &str;
    /// See [`Op::AUTOCAST`].
    const AUTOCAST: Autocast = Autocast::Unchanged;

    /// How it divides an input of this shape, which its function has checked.
    fn partition(&self, shape: &Shape) -> Partition;

    /// How many leading dimensions only count samples that share no statistics, if it tells.
    fn dims_of_samples(&self, _shape: &Shape) -> usize {
        0
    }
}

/// From the input, the optional weight and bias, and any given statistics to the result, the means and the spreads.
///
/// The two statistics have the input's widened dtype; see [`Statistics`].
#[derive(Clone)]
pub struct Normalize<K> {
    /// Which norm it is.
    pub kind: K,
    /// Is added to the variance.
    pub eps: f64,
    /// Whether a weight follows the input.
    pub has_weight: bool,
    /// Whether a bias follows those.
    pub has_bias: bool,
}

/// From the result's gradient, the input, the two statistics and the optional weight of [`Normalize`] to the
/// gradients of the input, the weight and the bias.
#[derive(Clone)]
pub struct NormalizeBackward<K> {
    /// The forward op.
    pub norm: Normalize<K>,
    /// Which gradients are computed. The other outputs are empty.
    pub wanted: [bool; 3],
}

/// Runs a norm, and gives its result and statistics.
pub(super) fn run<K: NormKind>(kind: K, input: &Tensor, options: &NormOptions, given: &[&Tensor]) -> Result<[Tensor; 3]>
where
    Normalize<K>: Op,
{
    let NormOptions { weight, bias, eps } = options;
    let inputs: SmallVec<[&Tensor; 5]> = [input].into_iter().chain(weight).chain(bias).chain(given.to_vec()).collect();
    call_many(&Normalize { kind, eps: *eps, has_weight: weight.is_some(), has_bias: bias.is_some() }, &inputs)
}

/// A weight, a bias or a running statistic has the input's dtype, or float32 beside a half dtype.
pub(super) fn check_parameter(name: &str, (shape, dtype): (&Shape, DType), wanted: (&Shape, DType)) -> Result<()> {
    let (wanted_shape, input) = wanted;
    ensure!(shape == wanted_shape, Shape, "{name} must have shape {wanted_shape} for this input, not {shape}");
    ensure!(
        dtype == input || dtype == input.widened(),
        DType,
        "{name} is {dtype} but the input is {input}; convert one of them with to()"
    );
    Ok(())
}

/// An input as mean, variance and their consequences, each in the four dimensions of [`Partition::sizes`].
struct Standardised {
    values: Tensor,
    mean: Tensor,
    variance: Tensor,
    inverse_deviation: Tensor,
}

impl Partition {
    /// Whether all samples share statistics.
    pub fn spans_samples(&self) -> bool {
        matches!(self.statistics, Statistics::Batch | Statistics::Given)
    }

    fn mean_shape(&self) -> Shape {
        if self.statistics == Statistics::Uncentred { [0].into() } else { self.statistic_shape.clone() }
    }

    fn split(&self, values: &Tensor) -> Result<Tensor> {
        values.to_wide()?.reshape(self.sizes)
    }

    fn per_feature(&self, values: &Tensor) -> Result<Tensor> {
        values.to_wide()?.reshape([1, self.sizes[1], self.sizes[2], 1])
    }

    fn group_means(&self, values: &Tensor) -> Result<Tensor> {
        if self.spans_samples() { values.mean_dim([0, 2, 3], true) } else { values.mean_dim([2, 3], true) }
    }

    /// `given` ends in the mean and the variance, which are read only for [`Statistics::Given`].
    fn standardise(&self, input: &Tensor, given: &[&Tensor], eps: f64) -> Result<Standardised> {
        let input = self.split(input)?;
        let from_end = |place: usize| self.per_feature(given[given.len() - place]);
        let (mean, centred) = match self.statistics {
            Statistics::Uncentred => (input.new_zeros(0)?, input),
            Statistics::Given => from_end(2).and_then(|mean| Ok((mean.clone(), input.sub(mean)?)))?,
            Statistics::Sample | Statistics::Batch => {
                // Centring twice removes the first mean's rounding error, which can exceed a small deviation.
                let rough = self.group_means(&input.detach())?;
                let shifted = input.sub(&rough)?;
                let residue = self.group_means(&shifted)?;
                (rough.add(&residue)?, shifted.sub(residue)?)
            }
        };
        let variance = match self.statistics {
            Statistics::Given => from_end(1)?,
            _ => self.group_means(&centred.mul(&centred)?)?,
        };
        let inverse_deviation = variance.add(eps)?.rsqrt()?;
        Ok(Standardised { values: centred.mul(&inverse_deviation)?, mean, variance, inverse_deviation })
    }
}

impl<K> Normalize<K> {
    /// The positions of the weight and the bias among the inputs.
    pub fn affine_positions(&self) -> [Option<usize>; 2] {
        [self.has_weight.then_some(1), self.has_bias.then_some(1 + usize::from(self.has_weight))]
    }
}

impl<K: NormKind> Op for Normalize<K>
where
    Self: Registered,
    NormalizeBackward<K>: Registered,
{
    const AUTOCAST: Autocast = K::AUTOCAST;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let (shape, dtype) = (inputs[0].shape(), inputs[0].dtype);
        require_float(dtype)?;
        let partition = self.kind.partition(shape);
        for (name, position) in ["the weight", "the bias"].into_iter().zip(self.affine_positions()) {
            let Some(parameter) = position.map(|position| &inputs[position]) else { continue };
            check_parameter(name, (parameter.shape(), parameter.dtype), (&partition.weight_shape, dtype))?;
            let (own, first) = (parameter.dtype, inputs[1].dtype);
            ensure!(own == first, DType, "the weight is {first} but the bias is {own}; convert one of them with to()");
        }
        let statistics = [partition.mean_shape(), partition.statistic_shape];
        let statistics = statistics.map(|shape| Output::new(shape, dtype.widened()).constant());
        Ok([Output::new(shape.clone(), dtype)].into_iter().chain(statistics).collect())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::NOTHING.input_if(0, true).input_if(1, self.has_weight).output(1).output(2))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let [weight, bias] = self.affine_positions();
        let positions = [Some(0), weight, bias];
        let wanted = positions.map(|position| position.is_some_and(|position| step.needs(position)));
        let (input, mean, spread) = (step.input(0)?, step.output(1)?.detach(), step.output(2)?.detach());
        let weight = weight.map(|position| step.input(position)).transpose()?;
        let inputs: SmallVec<[&Tensor; 5]> =
            [step.grad()?, &input, &mean, &spread].into_iter().chain(&weight).collect();
        let grads: [Tensor; 3] = call_many(&NormalizeBackward { norm: self.clone(), wanted }, &inputs)?;
        let present = grads.into_iter().enumerate().filter(|&(which, _)| positions[which].is_some());
        Ok(present.map(|(which, grad)| wanted[which].then_some(grad)).collect())
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (input, [weight, bias]) = (inputs[0], self.affine_positions());
        let partition = self.kind.partition(&input.shape());
        let Standardised { mut values, mean, variance, inverse_deviation } =
            partition.standardise(input, inputs, self.eps)?;
        if let Some(position) = weight {
            values = values.mul(partition.per_feature(inputs[position])?)?;
        }
        if let Some(position) = bias {
            values = values.add(partition.per_feature(inputs[position])?)?;
        }
        let spread = if partition.spans_samples() { variance } else { inverse_deviation };
        Ok(Some(smallvec![
            values.reshape(input.shape())?.to_dtype(input.dtype())?.contiguous()?,
            mean.reshape(partition.mean_shape())?,
            spread.reshape(&partition.statistic_shape)?,
        ]))
    }

    fn node_name(&self) -> String {
        K::NODE_NAME.into()
    }
}

/// The dtype of the weight's and the bias's gradients. The engine converts that of a lone bias, if need be.
fn affine_dtype(input: DType, weight: Option<DType>) -> DType {
    weight.unwrap_or(input.widened())
}

impl<K: NormKind> Op for NormalizeBackward<K>
where
    Self: Registered,
{
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let (shape, dtype) = (inputs[1].shape(), inputs[1].dtype);
        let weight =
            (&self.norm.kind.partition(shape).weight_shape, affine_dtype(dtype, inputs.get(4).map(|w| w.dtype)));
        let output = |((shape, dtype), wanted): ((&Shape, DType), bool)| {
            Output::new(if wanted { shape.clone() } else { [0].into() }, dtype)
        };
        Ok([(shape, dtype), weight, weight].into_iter().zip(self.wanted).map(output).collect())
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (input, weight) = (inputs[1], inputs.get(4));
        let partition = self.norm.kind.partition(&input.shape());
        // The saved statistics are constants, so higher derivatives need them computed from the input again.
        let Standardised { values, inverse_deviation, .. } =
            partition.standardise(input, &inputs[..4], self.norm.eps)?;
        let grad = partition.split(inputs[0])?;
        let of_input = || {
            let scaled = weight.map_or_else(|| Ok(grad.clone()), |weight| grad.mul(partition.per_feature(weight)?))?;
            let untilted = || scaled.sub(values.mul(partition.group_means(&scaled.mul(&values)?)?)?);
            let projected = match partition.statistics {
                Statistics::Given => scaled.clone(),
                Statistics::Uncentred => untilted()?,
                Statistics::Sample | Statistics::Batch => untilted()?.sub(partition.group_means(&scaled)?)?,
            };
            projected.mul(&inverse_deviation)?.reshape(input.shape())
        };
        let feature_sums = |terms: &Tensor| terms.sum_dim([0, 3], false)?.reshape(&partition.weight_shape);
        let affine = affine_dtype(input.dtype(), weight.map(|weight| weight.dtype()));
        let output = |which: usize, dtype: DType, compute: &dyn Fn() -> Result<Tensor>| {
            if self.wanted[which] { compute() } else { input.new_zeros(0) }?.to_dtype(dtype)
        };
        Ok(Some(smallvec![
            output(0, input.dtype(), &of_input)?,
            output(1, affine, &|| feature_sums(&grad.mul(&values)?))?,
            output(2, affine, &|| feature_sums(&grad))?,
        ]))
    }
}
