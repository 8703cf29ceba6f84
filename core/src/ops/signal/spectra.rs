//! `torch.fft`: transforms over any dimensions, and their frequencies.

use super::fourier::{Fourier, Transform};
use crate::base::{DType, Device, Ints, Layout, Result, Scalar, Shape, bail, ensure, named, options, wrap_dims};
use crate::ops::creation::create::keywords;
use crate::ops::operand::require_real;
use crate::ops::{PadMode, TensorOptions, arange, pad};
use crate::signature::{FromValue, family};
use crate::tensor::Tensor;
use crate::value::Value;

/// Which direction of a transform is divided by the signal's length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FftNorm {
    /// The inverse.
    #[default]
    Backward,
    /// The forward one.
    Forward,
    /// Both, by its root.
    Ortho,
}

impl FftNorm {
    fn scale(self, is_inverse: bool, length: usize) -> f64 {
        match (self, is_inverse) {
            (Self::Ortho, _) => (length as f64).sqrt().recip(),
            (Self::Backward, true) | (Self::Forward, false) => (length as f64).recip(),
            _ => 1.0,
        }
    }
}

impl FromValue for FftNorm {
    fn expected() -> String {
        "a string or None".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        let Some(name) = Option::<String>::from_value(value)? else { return Ok(None) };
        Ok(Some(match name.as_deref() {
            None | Some("backward") => Self::Backward,
            Some("forward") => Self::Forward,
            Some("ortho") => Self::Ortho,
            Some(other) => bail!(Argument, "norm is \"backward\", \"forward\" or \"ortho\", not {other:?}"),
        }))
    }
}

options! {
    /// The options of a transform along one dimension.
    pub struct FftOptions {
        /// The signal's length, to which the input is cut or padded with zeros.
        n: Option<usize> = None,
        /// The dimension.
        dim: i64 = -1,
        /// How the result is scaled.
        norm: FftNorm = FftNorm::Backward,
    }
}

options! {
    /// The options of a transform over several dimensions.
    pub struct FftnOptions {
        /// The signal's length in each of them; -1 leaves one to the input.
        s: Option<Ints> = None,
        /// The dimensions; by default as many last ones as `s` has lengths, or else all.
        dim: Option<Ints> = None,
        /// How the result is scaled.
        norm: FftNorm = FftNorm::Backward,
    }
}

/// Which side of a transform is real. Its last dimension is the one that is halved on the other side.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Real {
    Neither,
    Input,
    Output,
}

#[derive(Clone, Copy)]
struct Kind {
    real: Real,
    is_inverse: bool,
}

impl Kind {
    fn along(self, input: &Tensor, FftOptions { n, dim, norm }: FftOptions) -> Result<Tensor> {
        self.over(input, FftnOptions { s: n.map(Ints::from), dim: Some(dim.into()), norm })
    }

    /// Each transformed dimension with the signal's length in it.
    fn axes(self, shape: &Shape, FftnOptions { s, dim, .. }: FftnOptions) -> Result<Vec<(i64, usize)>> {
        let count = dim.as_ref().or(s.as_ref()).map_or(shape.len(), |list| list.len());
        ensure!(count <= shape.len(), Shape, "shape {shape} has too few dimensions to transform {count}");
        let dims = wrap_dims(&dim.unwrap_or_else(|| (shape.len() - count..shape.len()).collect()), shape.len())?;
        let sizes = s.unwrap_or_else(|| vec![-1_i64; count].into());
        ensure!(sizes.len() == count, Argument, "s has {} lengths for {count} dimensions", sizes.len());
        let axis = |(position, (&dim, &size)): (usize, (&usize, &i64))| {
            let is_halved = self.real == Real::Output && position + 1 == count;
            let own = shape[dim] as i64;
            let length = if size != -1 {
                size
            } else if is_halved {
                (own - 1).saturating_mul(2)
            } else {
                own
            };
            ensure!(length > 0, Argument, "a signal needs at least one point, not {length}");
            Ok((dim as i64, usize::try_from(length).unwrap_or(usize::MAX)))
        };
        dims.iter().zip(sizes.iter()).enumerate().map(axis).collect()
    }

    fn over(self, input: &Tensor, options: FftnOptions) -> Result<Tensor> {
        let (norm, mut axes) = (options.norm, self.axes(&input.shape(), options)?);
        let halved = if self.real == Real::Neither { None } else { axes.pop() };
        ensure!(self.real == Real::Neither || halved.is_some(), Argument, "it needs a dimension to transform");
        let step = |signal: &Tensor, transform, (dim, length): (i64, usize)| {
            let needed = if let Transform::ToReal { .. } = transform { length / 2 + 1 } else { length };
            let op = Fourier { transform, length, scale: norm.scale(self.is_inverse, length) };
            let is_last = dim as usize + 1 == signal.dim();
            let swapped = |tensor: Tensor| if is_last { Ok(tensor) } else { tensor.transpose(dim, -1) };
            swapped(op.of(&resized(&swapped(signal.clone())?, needed)?)?)
        };
        // The real transforms go one way only. The other way is that of the conjugate.
        let dtype = input.dtype().or_float().widened();
        let mut signal = match halved.filter(|_| self.real == Real::Input) {
            Some(axis) => {
                require_real(dtype)?;
                let half = step(&input.to_dtype(dtype)?, Transform::FromReal { mirrored: 1.0 }, axis)?;
                if self.is_inverse { half.conj()? } else { half }
            }
            None if axes.is_empty() && halved.is_none() => input.to_dtype(dtype.to_complex())?.copy()?,
            None => input.to_dtype(dtype.to_complex())?,
        };
        for &axis in axes.iter().rev() {
            signal = step(&signal, if self.is_inverse { Transform::Inverse } else { Transform::Forward }, axis)?;
        }
        let Some(axis) = halved.filter(|_| self.real == Real::Output) else { return Ok(signal) };
        step(&if self.is_inverse { signal } else { signal.conj()? }, Transform::ToReal { mirrored: 1.0 }, axis)
    }
}

/// The last dimension, cut or padded with zeros.
pub(super) fn resized(signal: &Tensor, length: usize) -> Result<Tensor> {
    match length.checked_sub(signal.size(-1)?) {
        Some(0) => Ok(signal.clone()),
        Some(lacking) => pad(signal, [0, lacking], PadMode::Constant(Scalar::Int(0))),
        None => signal.narrow(-1, 0, length),
    }
}

fn shifted(input: &Tensor, dims: Option<Ints>, shift: fn(usize) -> usize) -> Result<Tensor> {
    let dims = dims.unwrap_or_else(|| (0..input.dim()).collect());
    let shifts = dims.iter().map(|&dim| input.size(dim).map(shift)).collect::<Result<Ints>>()?;
    if dims.is_empty() { input.copy() } else { input.roll(shifts, dims) }
}

/// Moves the term of frequency zero to the middle of `dims`, or of all dimensions.
pub fn fftshift(input: &Tensor, dims: Option<Ints>) -> Result<Tensor> {
    named("fftshift", || shifted(input, dims, |size| size / 2))
}

/// The inverse of [`fftshift`].
pub fn ifftshift(input: &Tensor, dims: Option<Ints>) -> Result<Tensor> {
    named("ifftshift", || shifted(input, dims, |size| size.div_ceil(2)))
}

/// The frequencies of `count` terms of `n`, in which those from `first_negative` on count back from `n`.
fn frequencies(count: usize, first_negative: usize, n: usize, d: f64, options: TensorOptions) -> Result<Tensor> {
    options.create(Layout::contiguous(Shape::from([count])), Scalar::Float(0.0).dtype(), |result| {
        let dtype = result.dtype();
        ensure!(dtype.is_inexact(), DType, "frequencies are floating point, not {dtype}");
        let cycles = arange(0, count, 1, TensorOptions::from(Device::CPU).dtype(DType::Float64))?;
        cycles.narrow(0, first_negative as i64, count - first_negative)?.sub_(n)?;
        result.copy_(&cycles.div_(n as f64 * d)?)
    })
}

/// The frequency of each term of [`fft`], for `n` samples that are `d` apart.
pub fn fftfreq(n: usize, d: f64, options: impl Into<TensorOptions>) -> Result<Tensor> {
    named("fftfreq", || frequencies(n, n.div_ceil(2), n, d, options.into()))
}

/// The frequency of each term of [`rfft`], for `n` samples that are `d` apart.
pub fn rfftfreq(n: usize, d: f64, options: impl Into<TensorOptions>) -> Result<Tensor> {
    named("rfftfreq", || frequencies(n / 2 + 1, n / 2 + 1, n, d, options.into()))
}

/// Declares each transform along one dimension, over two and over any, followed by the rest of a `family!`.
macro_rules! transforms {
    (
        $(
            #[doc = $doc:literal]
            $one:ident, $two:ident, $many:ident: $real:ident, inverse: $is_inverse:literal, $example:literal;
        )+
        @also $($rows:tt)*
    ) => {
        $(
            #[doc = $doc]
            pub fn $one(input: &Tensor, options: FftOptions) -> Result<Tensor> {
                named(stringify!($one), || Kind { real: Real::$real, is_inverse: $is_inverse }.along(input, options))
            }

            #[doc = concat!("[`", stringify!($one), "`] over several dimensions.")]
            pub fn $many(input: &Tensor, options: FftnOptions) -> Result<Tensor> {
                named(stringify!($many), || Kind { real: Real::$real, is_inverse: $is_inverse }.over(input, options))
            }
        )+

        family! {
            $(
                #[doc = $doc]
                #[doc = concat!(">>> torch.fft.", stringify!($one), "(", $example, ")")]
                [fft] fn $one(input: Tensor, n: Option<usize> = None, dim: i64 = -1, norm: FftNorm = None)
                    => $one(&input, FftOptions { n, dim, norm });
                #[doc = concat!("`", stringify!($one), "` over two dimensions.")]
                #[doc = concat!(">>> torch.fft.", stringify!($two), "(torch.eye(2))")]
                [fft] fn $two(input: Tensor, s: Option<Ints> = None, dim: Ints = [-2, -1], norm: FftNorm = None)
                    => Kind { real: Real::$real, is_inverse: $is_inverse }
                        .over(&input, FftnOptions { s, dim: Some(dim), norm });
                #[doc = concat!("`", stringify!($one), "` over `dim`, or over the last `len(s)` dimensions, or all.")]
                #[doc = concat!(">>> torch.fft.", stringify!($many), "(torch.eye(2))")]
                [fft] fn $many(
                    input: Tensor, s: Option<Ints> = None, dim: Option<Ints> = None, norm: FftNorm = None
                ) => $many(&input, FftnOptions { s, dim, norm });
            )+
            $($rows)*
        }
    };
}

transforms! {
    /// The Fourier transform along one dimension.
    fft, fft2, fftn: Neither, inverse: false, "torch.arange(4.0)";
    /// The inverse of `fft`.
    ifft, ifft2, ifftn: Neither, inverse: true, "torch.fft.fft(torch.arange(4.0))";
    /// The first `n / 2 + 1` terms of a real signal's `fft`, which the others mirror.
    rfft, rfft2, rfftn: Input, inverse: false, "torch.arange(4.0)";
    /// The inverse of `rfft`. A signal of odd length needs its `n`.
    irfft, irfft2, irfftn: Output, inverse: true, "torch.fft.rfft(torch.arange(4.0))";
    /// The real spectrum of a signal that is symmetric as `rfft`'s results are, given its first half.
    hfft, hfft2, hfftn: Output, inverse: false, "torch.tensor([1, 2j, 3])";
    /// The inverse of `hfft`.
    ihfft, ihfft2, ihfftn: Input, inverse: true, "torch.arange(4.0)";

    @also
    /// Moves the term of frequency zero to the middle of `dim`, or of all dimensions.
    /// >>> torch.fft.fftshift(torch.fft.fftfreq(4))
    [fft] fn fftshift(input: Tensor, dim: Option<Ints> = None) => fftshift(&input, dim);
    /// The inverse of `fftshift`.
    /// >>> torch.fft.ifftshift(torch.arange(-2, 3))
    [fft] fn ifftshift(input: Tensor, dim: Option<Ints> = None) => ifftshift(&input, dim);
    /// The frequency of each term of `fft`, for `n` samples that are `d` apart.
    /// >>> torch.fft.fftfreq(4)
    [fft] fn fftfreq(
        n: usize, d: f64 = 1.0; dtype: Option<DType> = None, device: Option<Device> = None, requires_grad: bool = false
    ) => fftfreq(n, d, keywords(dtype, device, requires_grad));
    /// The frequency of each term of `rfft`, for `n` samples that are `d` apart.
    /// >>> torch.fft.rfftfreq(8, 1 / 16000)
    [fft] fn rfftfreq(
        n: usize, d: f64 = 1.0; dtype: Option<DType> = None, device: Option<Device> = None, requires_grad: bool = false
    ) => rfftfreq(n, d, keywords(dtype, device, requires_grad));
}
