//! Random tensors. Each function draws from the default generator, and a [`Generator`] has them all as methods.

use super::create::{TensorOptions, keywords};
use super::distribution::{Distribution, Draw};
use crate::base::{DType, Device, DeviceType, Generator, Ints, Layout, MemoryFormat, Result, Shape};
use crate::base::{bail, default_generator, ensure, named};
use crate::dispatch::call_in_place;
use crate::ops::operand::{Operand, require_float};
use crate::signature::{Many, family};
use crate::tensor::Tensor;

/// Uniform numbers from 0 up to but without 1.
///
/// ```
/// mindtorch::manual_seed(7);
/// // As `torch.manual_seed(7); torch.rand(2)`.
/// assert_eq!(mindtorch::rand(2, ())?.to_vec::<f32>()?, [0.53492254, 0.19880319]);
/// # Ok::<(), mindtorch::Error>(())
/// ```
pub fn rand(size: impl Into<Ints>, options: impl Into<TensorOptions>) -> Result<Tensor> {
    default_generator().rand(size, options)
}

/// Normal numbers with mean 0 and standard deviation 1.
pub fn randn(size: impl Into<Ints>, options: impl Into<TensorOptions>) -> Result<Tensor> {
    default_generator().randn(size, options)
}

/// Integers from `low` up to but without `high`, int64 by default.
pub fn randint(low: i64, high: i64, size: impl Into<Ints>, options: impl Into<TensorOptions>) -> Result<Tensor> {
    default_generator().randint(low, high, size, options)
}

/// The integers below `n` in random order, int64 by default.
pub fn randperm(n: usize, options: impl Into<TensorOptions>) -> Result<Tensor> {
    default_generator().randperm(n, options)
}

/// One normal number per element of `mean` and `std`, which broadcast and of which one may be a number.
///
/// As in PyTorch, their gradients are zero; `mean + std * randn_like()` is the differentiable form.
pub fn normal<'m, 's>(mean: impl Into<Operand<'m>>, std: impl Into<Operand<'s>>) -> Result<Tensor> {
    default_generator().normal(mean, std)
}

impl Tensor {
    /// Overwrites the elements with uniform numbers from `low` up to but without `high`.
    pub fn uniform_(&self, low: f64, high: f64) -> Result<Self> {
        default_generator().uniform_(self, low, high)
    }

    /// Overwrites the elements with normal numbers.
    pub fn normal_(&self, mean: f64, std: f64) -> Result<Self> {
        default_generator().normal_(self, mean, std)
    }

    /// Overwrites the elements with exponential numbers, whose mean is `1 / rate`.
    pub fn exponential_(&self, rate: f64) -> Result<Self> {
        default_generator().exponential_(self, rate)
    }

    /// Overwrites the elements with integers from `low` up to but without `high`.
    ///
    /// With `None` for `high`, they reach the last integer that the dtype holds exactly.
    pub fn random_(&self, low: i64, high: impl Into<Option<i64>>) -> Result<Self> {
        default_generator().random_(self, low, high)
    }

    /// Overwrites each element with 1 with probability `p`, a number or a tensor, and else with 0.
    pub fn bernoulli_<'a>(&self, p: impl Into<Operand<'a>>) -> Result<Self> {
        default_generator().bernoulli_(self, p)
    }

    /// For each element, 1 with that element as its probability, and else 0.
    pub fn bernoulli(&self) -> Result<Self> {
        default_generator().bernoulli(self)
    }

    /// [`rand`] with this shape, dtype and device.
    pub fn rand_like(&self) -> Result<Self> {
        like(self, self.options(), |new| new.uniform_(0.0, 1.0))
    }

    /// [`randn`] with this shape, dtype and device.
    pub fn randn_like(&self) -> Result<Self> {
        like(self, self.options(), |new| new.normal_(0.0, 1.0))
    }

    /// [`randint`] with this shape, dtype and device.
    pub fn randint_like(&self, low: i64, high: i64) -> Result<Self> {
        like(self, self.options(), |new| new.random_(low, high))
    }
}

impl Generator {
    /// [`rand`] from this generator.
    pub fn rand(&self, size: impl Into<Ints>, options: impl Into<TensorOptions>) -> Result<Tensor> {
        named("rand", || sized(size.into(), options.into(), DType::default(), |new| self.uniform_(new, 0.0, 1.0)))
    }

    /// [`randn`] from this generator.
    pub fn randn(&self, size: impl Into<Ints>, options: impl Into<TensorOptions>) -> Result<Tensor> {
        named("randn", || sized(size.into(), options.into(), DType::default(), |new| self.normal_(new, 0.0, 1.0)))
    }

    /// [`randint`] from this generator.
    pub fn randint(
        &self,
        low: i64,
        high: i64,
        size: impl Into<Ints>,
        options: impl Into<TensorOptions>,
    ) -> Result<Tensor> {
        named("randint", || sized(size.into(), options.into(), DType::Int64, |new| self.random_(new, low, high)))
    }

    /// [`randperm`] from this generator.
    pub fn randperm(&self, n: usize, options: impl Into<TensorOptions>) -> Result<Tensor> {
        let shuffle = |new: &Tensor| self.draw(new, Distribution::permutation(n, new.dtype())?);
        named("randperm", || options.into().create(Layout::contiguous(Shape::from([n])), DType::Int64, shuffle))
    }

    /// [`normal`] from this generator.
    pub fn normal<'m, 's>(&self, mean: impl Into<Operand<'m>>, std: impl Into<Operand<'s>>) -> Result<Tensor> {
        let (mean, std) = (mean.into(), std.into());
        named("normal", || {
            // The result overwrites a function of the operands, which gives it its shape and them their zero gradient.
            let result = match (mean.tensor(), std.tensor()) {
                (Some(mean), Some(std)) => mean.add(std)?.to_dtype(mean.dtype())?.contiguous()?,
                (Some(tensor), None) | (None, Some(tensor)) => tensor.copy_in(MemoryFormat::Contiguous)?,
                (None, None) => bail!(Argument, "two numbers give no shape; pass a size too"),
            };
            if let Some(std) = std.tensor() {
                ensure!(holds_everywhere(&std.ge(0)?)?, Argument, "every element of std must be 0 or more");
                self.normal_(&result, 0.0, 1.0)?.detach().mul_(std.detach())?;
            } else {
                self.normal_(&result, 0.0, std.number().map_or(1.0, |std| std.to_f64()))?;
            }
            result.detach().add_(mean.tensor().map_or_else(|| mean.clone(), |mean| mean.detach().into()))?;
            Ok(result)
        })
    }

    /// [`Tensor::bernoulli`] from this generator.
    pub fn bernoulli(&self, probabilities: &Tensor) -> Result<Tensor> {
        self.bernoulli_(&probabilities.copy_in(MemoryFormat::Contiguous)?, probabilities)
    }

    /// [`Tensor::uniform_`] from this generator.
    pub fn uniform_(&self, tensor: &Tensor, low: f64, high: f64) -> Result<Tensor> {
        if tensor.dtype().is_complex() {
            return self.uniform_(&tensor.view_as_real()?, low, high).map(|_| tensor.clone());
        }
        self.draw(tensor, Distribution::uniform(low, high, tensor.dtype())?)
    }

    /// [`Tensor::normal_`] from this generator.
    pub fn normal_(&self, tensor: &Tensor, mean: f64, std: f64) -> Result<Tensor> {
        if tensor.dtype().is_complex() {
            // The two parts share the variance.
            return self.normal_(&tensor.view_as_real()?, mean, std / std::f64::consts::SQRT_2).map(|_| tensor.clone());
        }
        self.draw(tensor, Distribution::normal(mean, std, tensor.dtype(), &tensor.layout())?)
    }

    /// [`Tensor::exponential_`] from this generator.
    pub fn exponential_(&self, tensor: &Tensor, rate: f64) -> Result<Tensor> {
        self.draw(tensor, Distribution::exponential(rate, tensor.dtype())?)
    }

    /// [`Tensor::random_`] from this generator.
    pub fn random_(&self, tensor: &Tensor, low: i64, high: impl Into<Option<i64>>) -> Result<Tensor> {
        self.draw(tensor, Distribution::integers(low, high.into(), tensor.dtype())?)
    }

    /// [`Tensor::bernoulli_`] from this generator.
    pub fn bernoulli_<'a>(&self, tensor: &Tensor, p: impl Into<Operand<'a>>) -> Result<Tensor> {
        let p = p.into();
        named("bernoulli", || {
            let Some(p) = p.tensor().map(Tensor::detach) else {
                return self.draw(tensor, Distribution::bernoulli(p.number().map_or(f64::NAN, |p| p.to_f64()))?);
            };
            require_float(p.dtype())?;
            let in_range = holds_everywhere(&p.ge(0)?.mul(p.le(1)?)?)?;
            ensure!(in_range, Argument, "every probability must lie between 0 and 1");
            let p = p.to_wide()?.expand(tensor.shape())?;
            let uniform = like(tensor, tensor.options().dtype(p.dtype()), |new| self.uniform_(new, 0.0, 1.0))?;
            tensor.copy_(&uniform.lt(p)?)
        })
    }

    fn draw(&self, tensor: &Tensor, distribution: Distribution) -> Result<Tensor> {
        call_in_place(&Draw { distribution, generator: self.clone() }, &[tensor])
    }
}

fn sized(
    size: Ints,
    options: TensorOptions,
    default_dtype: DType,
    fill: impl FnOnce(&Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    options.create(Layout::contiguous(size.to_shape()?), default_dtype, fill)
}

fn like(model: &Tensor, options: TensorOptions, fill: impl FnOnce(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
    options.create(model.layout().compacted(), model.dtype(), fill)
}

/// A meta tensor has no values that could fail.
pub(crate) fn holds_everywhere(condition: &Tensor) -> Result<bool> {
    let is_meta = condition.device().device_type() == DeviceType::Meta;
    Ok(is_meta || condition.read::<bool, _>(|flags| Ok(!flags.contains(&0)))?)
}

family! {
    ops: [Draw = "random"];

    /// Uniform numbers from 0 up to but without 1.
    /// >>> torch.rand(2, 3)
    [torch] fn rand(
        size: Many<Ints>;
        generator: Generator = None, dtype: Option<DType> = None, device: Option<Device> = None,
        requires_grad: bool = false
    ) => generator.rand(size.0, keywords(dtype, device, requires_grad));
    /// Normal numbers with mean 0 and standard deviation 1.
    /// >>> torch.randn(2, 3)
    [torch] fn randn(
        size: Many<Ints>;
        generator: Generator = None, dtype: Option<DType> = None, device: Option<Device> = None,
        requires_grad: bool = false
    ) => generator.randn(size.0, keywords(dtype, device, requires_grad));
    /// Integers from `low` up to but without `high`.
    /// >>> torch.randint(1, 7, (2, 3))
    [torch] fn randint(
        low: i64, high: i64, size: Vec<i64>;
        generator: Generator = None, dtype: Option<DType> = None, device: Option<Device> = None,
        requires_grad: bool = false
    ) => generator.randint(low, high, size, keywords(dtype, device, requires_grad));
    // The size must be a list, or `randint(1, 7)` would quietly give seven zeros.
    /// Integers from 0 up to but without `high`.
    /// >>> torch.randint(10, (4,))
    [torch] fn randint(
        high: i64, size: Vec<i64>;
        generator: Generator = None, dtype: Option<DType> = None, device: Option<Device> = None,
        requires_grad: bool = false
    ) => generator.randint(0, high, size, keywords(dtype, device, requires_grad));
    /// The integers below `n` in random order.
    /// >>> torch.randperm(5)
    [torch] fn randperm(
        n: usize;
        generator: Generator = None, dtype: Option<DType> = None, device: Option<Device> = None,
        requires_grad: bool = false
    ) => generator.randperm(n, keywords(dtype, device, requires_grad));
    /// One normal number per element of `mean` and `std`, of which one may be a number. Their gradients are zero.
    /// >>> torch.normal(torch.arange(3.0), 0.1)
    [torch] fn normal(mean: Operand, std: Operand = 1.0; generator: Generator = None) => generator.normal(mean, std);
    /// Normal numbers with one mean and standard deviation.
    /// >>> torch.normal(10.0, 2.0, (2, 3))
    [torch] fn normal(
        mean: f64, std: f64, size: Ints;
        generator: Generator = None, dtype: Option<DType> = None, device: Option<Device> = None,
        requires_grad: bool = false
    ) => {
        // In PyTorch this one factory does not follow the default device.
        let keywords = keywords(dtype, device.or(Some(Device::CPU)), requires_grad);
        sized(size, keywords, DType::default(), |new| generator.normal_(new, mean, std))
    };
    /// For each element, 1 with that element as its probability, and else 0.
    /// >>> torch.bernoulli(torch.tensor([0.1, 0.9]))
    [torch, Tensor] fn bernoulli(input: Tensor; generator: Generator = None) => generator.bernoulli(&input);
    /// In another tensor's shape and dtype, 1 with probability `p`, and else 0.
    /// >>> torch.bernoulli(torch.zeros(4), 0.5)
    [torch, Tensor] fn bernoulli(input: Tensor, p: f64; generator: Generator = None)
        => generator.bernoulli_(&input.copy_in(MemoryFormat::Contiguous)?, p);

    /// `rand` with another tensor's shape, dtype and device.
    /// >>> torch.rand_like(torch.zeros(3))
    [torch] fn rand_like(
        input: Tensor;
        generator: Generator = None, dtype: Option<DType> = None, device: Option<Device> = None,
        requires_grad: bool = false
    ) => like(&input, input.options().updated(dtype, device, requires_grad), |new| generator.uniform_(new, 0.0, 1.0));
    /// `randn` with another tensor's shape, dtype and device.
    /// >>> torch.randn_like(torch.zeros(3))
    [torch] fn randn_like(
        input: Tensor;
        generator: Generator = None, dtype: Option<DType> = None, device: Option<Device> = None,
        requires_grad: bool = false
    ) => like(&input, input.options().updated(dtype, device, requires_grad), |new| generator.normal_(new, 0.0, 1.0));
    /// `randint` with another tensor's shape, dtype and device.
    /// >>> torch.randint_like(torch.zeros(3), 1, 7)
    [torch] fn randint_like(
        input: Tensor, low: i64, high: i64;
        generator: Generator = None, dtype: Option<DType> = None, device: Option<Device> = None,
        requires_grad: bool = false
    ) => like(&input, input.options().updated(dtype, device, requires_grad), |new| generator.random_(new, low, high));
    /// `randint` from 0, with another tensor's shape, dtype and device.
    /// >>> torch.randint_like(torch.zeros(3), 10)
    [torch] fn randint_like(
        input: Tensor, high: i64;
        generator: Generator = None, dtype: Option<DType> = None, device: Option<Device> = None,
        requires_grad: bool = false
    ) => like(&input, input.options().updated(dtype, device, requires_grad), |new| generator.random_(new, 0, high));

    /// Overwrites the elements with uniform numbers from `from` up to but without `to`.
    /// >>> torch.zeros(3).uniform_(-1, 1)
    [Tensor] fn uniform_(input: Tensor, from: f64 = 0, to: f64 = 1; generator: Generator = None)
        => generator.uniform_(&input, from, to);
    /// Overwrites the elements with normal numbers.
    /// >>> torch.zeros(3).normal_(0, 0.02)
    [Tensor] fn normal_(input: Tensor, mean: f64 = 0, std: f64 = 1; generator: Generator = None)
        => generator.normal_(&input, mean, std);
    /// Overwrites the elements with exponential numbers, whose mean is `1 / lambd`.
    /// >>> torch.zeros(3).exponential_(2)
    [Tensor] fn exponential_(input: Tensor, lambd: f64 = 1; generator: Generator = None)
        => generator.exponential_(&input, lambd);
    /// Overwrites the elements with integers from 0 to the last that the dtype holds exactly.
    /// >>> torch.zeros(3, dtype=torch.uint8).random_()
    [Tensor] fn random_(input: Tensor; generator: Generator = None)
        => generator.draw(&input, Distribution::all_naturals(input.dtype()));
    /// Overwrites the elements with integers from 0 up to but without `to`.
    /// >>> torch.zeros(3).random_(10)
    [Tensor] fn random_(input: Tensor, to: i64; generator: Generator = None) => generator.random_(&input, 0, to);
    /// Overwrites the elements with integers from `from` up to but without `to`, or the dtype's limit if it is None.
    /// >>> torch.zeros(3).random_(1, 7)
    [Tensor] fn random_(input: Tensor, from: i64, to: Option<i64>; generator: Generator = None)
        => generator.random_(&input, from, to);
    /// Overwrites each element with 1 with probability `p`, a number or a tensor, and else with 0.
    /// >>> torch.zeros(8).bernoulli_(0.25)
    [Tensor] fn bernoulli_(input: Tensor, p: Operand = 0.5; generator: Generator = None)
        => generator.bernoulli_(&input, p);
}
