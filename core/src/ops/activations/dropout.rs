//! Zeroing elements or channels at random.

use crate::base::{Device, DeviceType, Generator, Result, default_generator, ensure, named, warn_once};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, Tensors, call, capture, decomposed, first_grad};
use crate::ops::operand::require_float;
use crate::ops::{TensorOptions, zeros};
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// Dropout on a card. The seed and the shape decide which elements, counted in row-major order, are dropped.
///
/// So no mask is saved: backward is the same op on the gradient.
#[derive(Clone, Copy)]
pub struct Dropout {
    /// The probability of dropping, strictly between 0 and 1.
    pub p: f64,
    /// Drawn from the host's default generator. It is not negative.
    pub seed: i64,
    /// Whether a last input holds the seed and an offset in its place, as in a graph.
    pub is_fed: bool,
}

impl Dropout {
    /// Dropout with a new seed, and its last input if it has one.
    pub(crate) fn draw(p: f64) -> Result<(Self, Option<Tensor>)> {
        let (seed, fed) = capture::draw_seed()?;
        Ok((Self { p, seed, is_fed: fed.is_some() }, fed))
    }

    /// Drops elements of `input`. `inputs` end in the seed if it is fed.
    pub(crate) fn apply(&self, input: &Tensor, inputs: &[&Tensor]) -> Result<Tensor> {
        match inputs.last().filter(|_| self.is_fed) {
            Some(seed) => call(self, &[input, seed]),
            None => call(self, &[input]),
        }
    }
}

impl Op for Dropout {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::new(inputs[0].shape().clone(), inputs[0].dtype).into())
    }

    fn uses_cards_generator(&self) -> bool {
        true
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::NOTHING.input_if(1, self.is_fed))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let seed = self.is_fed.then(|| step.input(1)).transpose()?;
        first_grad(self.apply(step.grad()?, seed.as_ref().as_slice())?)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        ensure!(!self.is_fed, Unsupported, "a graph needs a kernel for dropout, and this card has none for the input");
        let (input, generator) = (inputs[0], Generator::new().manual_seed(self.seed as u64));
        let on_host = zeros(input.shape(), TensorOptions::from(Device::CPU).dtype(input.dtype()))?;
        decomposed(input.mul(draw_factors(&on_host, self.p, &generator)?.to_device(input.device())?)?)
    }
}

/// Overwrites each element with 0, with probability `p`, or else with `1 / (1 - p)`.
fn draw_factors(factors: &Tensor, p: f64, generator: &Generator) -> Result<Tensor> {
    generator.bernoulli_(factors, 1.0 - p)?.div_(1.0 - p)
}

pub(crate) fn check_probability(p: f64) -> Result<()> {
    ensure!((0.0..=1.0).contains(&p), Argument, "a dropout probability lies between 0 and 1, and {p} does not");
    Ok(())
}

/// What is dropped as a whole.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unit {
    Element,
    /// A channel with this many spatial dimensions.
    Channel(usize),
}

impl Unit {
    /// How many leading dimensions of an input of this rank tell units apart.
    fn leading_dims(self, rank: usize) -> Result<usize> {
        let Self::Channel(spatial) = self else { return Ok(rank) };
        if spatial == 1 {
            ensure!(matches!(rank, 2 | 3), Shape, "the input must be (N, C, L) or (C, L), but has {rank} dimensions");
            return Ok(rank - 1);
        }
        if rank != 4 {
            warn_once(format!("dropout2d takes the first two of these {rank} dimensions as batch and channel"));
        }
        Ok(2)
    }

    pub(crate) fn drop(self, input: &Tensor, p: f64, training: bool, in_place: bool) -> Result<Tensor> {
        check_probability(p)?;
        let leading = self.leading_dims(input.dim())?;
        if !training || p == 0.0 || input.numel() == 0 {
            return Ok(input.clone());
        }
        ensure!(leading <= input.dim(), Shape, "the input needs a batch and a channel dimension");
        let (dtype, device) = (input.dtype(), input.device());
        let scaled = |factors: &Tensor| if in_place { input.mul_(factors) } else { input.mul(factors) };
        if p == 1.0 {
            return scaled(&input.new_zeros(())?);
        }
        require_float(dtype)?;
        let mut units = input.shape().to_vec();
        units[leading..].fill(1);
        if device.device_type() == DeviceType::Npu {
            let (op, seed) = Dropout::draw(p)?;
            let drop = |input: &Tensor| op.apply(input, seed.as_ref().as_slice());
            let direct = self == Self::Element && !in_place;
            return if direct { drop(input) } else { scaled(&drop(&input.new_ones(&units[..])?)?) };
        }
        // PyTorch draws in the order of the input's memory.
        let factors = match self {
            Self::Element => Tensor::allocate(input.layout().compacted(), dtype, device)?,
            Self::Channel(_) => input.new_zeros(&units[..])?,
        };
        scaled(&draw_factors(&factors, p, default_generator())?)
    }
}

impl Tensor {
    /// While `training`, zeroes each element with probability `p` and scales the others by `1 / (1 - p)`.
    ///
    /// On the CPU a seed gives PyTorch's mask. An NPU uses its own generator, seeded from the default one.
    pub fn dropout(&self, p: f64, training: bool) -> Result<Self> {
        named("dropout", || Unit::Element.drop(self, p, training, false))
    }

    /// [`Tensor::dropout`] in place.
    pub fn dropout_(&self, p: f64, training: bool) -> Result<Self> {
        named("dropout", || Unit::Element.drop(self, p, training, true))
    }

    /// [`Tensor::dropout`] of whole channels of an `(N, C, L)` or `(C, L)` tensor.
    pub fn dropout1d(&self, p: f64, training: bool) -> Result<Self> {
        named("dropout1d", || Unit::Channel(1).drop(self, p, training, false))
    }

    /// [`Tensor::dropout`] of whole channels of an `(N, C, H, W)` tensor.
    pub fn dropout2d(&self, p: f64, training: bool) -> Result<Self> {
        named("dropout2d", || Unit::Channel(2).drop(self, p, training, false))
    }
}

family! {
    ops: [Dropout = "dropout"];

    /// While `training`, zeroes each element with probability `p` and scales the others by `1 / (1 - p)`.
    /// >>> F.dropout(torch.ones(8), 0.25)
    [F] fn dropout(input: Tensor, p: f64 = 0.5, training: bool = true, inplace: bool = false)
        => named("dropout", || Unit::Element.drop(&input, p, training, inplace));
    /// `F.dropout` without defaults.
    /// >>> torch.dropout(torch.ones(8), 0.25, True)
    [torch] fn dropout(input: Tensor, p: f64, train: bool) => input.dropout(p, train);
    /// `dropout` of whole channels of an (N, C, L) or (C, L) tensor.
    /// >>> F.dropout1d(torch.ones(4, 3))
    [F] fn dropout1d(input: Tensor, p: f64 = 0.5, training: bool = true, inplace: bool = false)
        => named("dropout1d", || Unit::Channel(1).drop(&input, p, training, inplace));
    /// `dropout` of whole channels of an (N, C, H, W) tensor.
    /// >>> F.dropout2d(torch.ones(1, 4, 1, 2))
    [F] fn dropout2d(input: Tensor, p: f64 = 0.5, training: bool = true, inplace: bool = false)
        => named("dropout2d", || Unit::Channel(2).drop(&input, p, training, inplace));
}
