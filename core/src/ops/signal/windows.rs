//! Window functions.
//!
//! A periodic window is the symmetric one of one more point, without its last: the form that `stft` wants.

use std::f64::consts::TAU;

use crate::base::{DType, Device, Layout, Result, Scalar, Shape, named};
use crate::ops::TensorOptions;
use crate::ops::creation::create::keywords;
use crate::ops::operand::require_float;
use crate::signature::family;
use crate::tensor::Tensor;

/// `height` takes a point's place, from 0 at the start to 1 at the end.
fn window(length: usize, periodic: bool, options: TensorOptions, height: &dyn Fn(f64) -> f64) -> Result<Tensor> {
    let (shape, steps) = (Shape::from([length]), length as f64 - f64::from(!periodic));
    options.create(Layout::contiguous(shape.clone()), Scalar::Float(0.0).dtype(), |result| {
        require_float(result.dtype())?;
        result.copy_(&Tensor::from_fn::<f64>(shape, |points| {
            for (position, point) in points.iter_mut().enumerate() {
                *point = if length == 1 { 1.0 } else { height(position as f64 / steps) };
            }
        })?)
    })
}

/// The modified Bessel function of order 0, by its series, whose terms are all positive.
fn bessel(x: f64) -> f64 {
    let (mut sum, mut term, mut k) = (1.0, 1.0, 1.0);
    while term > sum * f64::EPSILON {
        term *= (x / (2.0 * k)).powi(2);
        (sum, k) = (sum + term, k + 1.0);
    }
    sum
}

/// One period of a cosine, raised so that it runs from 0 to 1 and back.
pub fn hann_window(length: usize, periodic: bool, options: impl Into<TensorOptions>) -> Result<Tensor> {
    named("hann_window", || window(length, periodic, options.into(), &|at| 0.5 - 0.5 * (TAU * at).cos()))
}

/// `alpha - beta * cos`, over one period. Hamming's own factors are 0.54 and 0.46.
pub fn hamming_window(
    length: usize,
    periodic: bool,
    [alpha, beta]: [f64; 2],
    options: impl Into<TensorOptions>,
) -> Result<Tensor> {
    named("hamming_window", || window(length, periodic, options.into(), &|at| alpha - beta * (TAU * at).cos()))
}

/// Blackman's sum of two cosines.
pub fn blackman_window(length: usize, periodic: bool, options: impl Into<TensorOptions>) -> Result<Tensor> {
    let height = |at: f64| 0.5 - 0.5 * (TAU * at).cos() - 0.08 * (1.0 - (2.0 * TAU * at).cos());
    named("blackman_window", || window(length, periodic, options.into(), &height))
}

/// A triangle.
pub fn bartlett_window(length: usize, periodic: bool, options: impl Into<TensorOptions>) -> Result<Tensor> {
    named("bartlett_window", || window(length, periodic, options.into(), &|at| 2.0 * at.min(1.0 - at)))
}

/// Kaiser's window, which narrows as `beta` grows.
pub fn kaiser_window(length: usize, periodic: bool, beta: f64, options: impl Into<TensorOptions>) -> Result<Tensor> {
    let peak = bessel(beta);
    let height = |at: f64| bessel(beta * 2.0 * (at * (1.0 - at)).sqrt()) / peak;
    named("kaiser_window", || window(length, periodic, options.into(), &height))
}

family! {
    /// One period of a raised cosine. A `periodic` window leaves out its last point, as `stft` wants.
    /// >>> torch.hann_window(4)
    [torch] fn hann_window(
        window_length: usize, periodic: bool = true;
        dtype: Option<DType> = None, device: Option<Device> = None, requires_grad: bool = false
    ) => hann_window(window_length, periodic, keywords(dtype, device, requires_grad));
    /// `alpha - beta * cos`, over one period.
    /// >>> torch.hamming_window(4)
    [torch] fn hamming_window(
        window_length: usize, periodic: bool = true, alpha: f64 = 0.54, beta: f64 = 0.46;
        dtype: Option<DType> = None, device: Option<Device> = None, requires_grad: bool = false
    ) => hamming_window(window_length, periodic, [alpha, beta], keywords(dtype, device, requires_grad));
    /// Blackman's sum of two cosines.
    /// >>> torch.blackman_window(4)
    [torch] fn blackman_window(
        window_length: usize, periodic: bool = true;
        dtype: Option<DType> = None, device: Option<Device> = None, requires_grad: bool = false
    ) => blackman_window(window_length, periodic, keywords(dtype, device, requires_grad));
    /// A triangle.
    /// >>> torch.bartlett_window(4)
    [torch] fn bartlett_window(
        window_length: usize, periodic: bool = true;
        dtype: Option<DType> = None, device: Option<Device> = None, requires_grad: bool = false
    ) => bartlett_window(window_length, periodic, keywords(dtype, device, requires_grad));
    /// Kaiser's window, which narrows as `beta` grows.
    /// >>> torch.kaiser_window(4)
    [torch] fn kaiser_window(
        window_length: usize, periodic: bool = true, beta: f64 = 12.0;
        dtype: Option<DType> = None, device: Option<Device> = None, requires_grad: bool = false
    ) => kaiser_window(window_length, periodic, beta, keywords(dtype, device, requires_grad));
}
