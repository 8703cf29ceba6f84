//! Convolution, plain and transposed. The two and the weight's gradient are each other's derivatives.

use smallvec::{SmallVec, smallvec};

use super::patches::{Col2Im, Im2Col};
use super::window::{Pair, Window, both, cropped, plane_of, planes, with_margins};
use crate::base::{DType, Result, Shape, ensure};
use crate::dispatch::{Autocast, Derivative, Inferred, Needs, Op, Output, Saves, Tensors, call, call_many, decomposed};
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// Convolves input 0 with the weight, input 1, and adds the bias if there is an input 2.
#[derive(Clone, Copy, Debug)]
pub struct Convolution {
    /// Its size is the weight's.
    pub window: Window,
    /// The number of blocks of channels that are convolved apart.
    pub groups: usize,
    /// Present if the convolution is transposed.
    pub output_padding: Option<Pair>,
}

/// The gradients of a [`Convolution`]'s input, weight and bias, for a device that computes them in one call.
///
/// The inputs are the result's gradient, the weight if the input's gradient is wanted, and the input if the weight's is.
#[derive(Clone, Debug)]
pub struct ConvolutionBackward {
    /// The forward op.
    pub convolution: Convolution,
    /// The shapes of its input and its weight.
    pub shapes: [Shape; 2],
    /// Which gradients are computed. The other outputs are empty.
    pub wanted: [bool; 3],
}

/// From the gradient and the input of a plain [`Convolution`] to its weight's gradient.
#[derive(Clone, Copy, Debug)]
pub struct ConvolutionWeightGrad {
    /// The convolution's.
    pub window: Window,
    /// The convolution's.
    pub groups: usize,
}

impl Convolution {
    /// The transposed convolution that leads from this plain one's output back to a plane of `size`.
    fn transposed(self, size: Pair) -> Result<Self> {
        let Window { stride, padding, .. } = self.window;
        let left_over = both(|axis| Ok((size[axis] + 2 * padding[axis] - self.window.extent(axis)) % stride[axis]))?;
        Ok(Self { output_padding: Some(left_over), ..self })
    }

    fn check_channels(&self, input: &TensorData, weight: &TensorData) -> Result<usize> {
        let (shape, groups, given) = (weight.shape(), self.groups, input.shape()[1]);
        ensure!(shape.numel() > 0, Shape, "the weight cannot be empty");
        ensure!(shape[0].is_multiple_of(groups), Shape, "{groups} groups do not divide the weight's {}", shape[0]);
        let [inputs, outputs] = match self.output_padding {
            None => [shape[1] * groups, shape[0]],
            Some(_) => [shape[0], shape[1] * groups],
        };
        ensure!(given == inputs, Shape, "with groups={groups} the weight needs {inputs} input channels, not {given}");
        Ok(outputs)
    }
}

impl Op for Convolution {
    const AUTOCAST: Autocast = Autocast::Lower;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let (input, dtype) = (&inputs[0], inputs[0].dtype);
        ensure!(dtype != DType::Bool, DType, "it is not defined for bool tensors; convert with float()");
        for (name, other) in ["weight", "bias"].iter().zip(inputs[1..].iter().map(|other| other.dtype)) {
            ensure!(other == dtype, DType, "the input is {dtype} but the {name} is {other}; convert one with to()");
        }
        let channels = self.check_channels(input, &inputs[1])?;
        if let Some(bias) = inputs.get(2).map(TensorData::shape) {
            ensure!(*bias == [channels], Shape, "the bias must be of shape [{channels}], not {bias}");
        }
        let (batch, plane) = (input.shape()[0], plane_of(input.shape()));
        ensure!(batch == 0 || !plane.contains(&0), Shape, "only the batch of the input can be empty");
        let size = match self.output_padding {
            None => self.window.stops(plane, false)?,
            Some(extra) => self.window.covered(plane, extra)?,
        };
        Ok(planes(&[batch, channels], size, dtype)?.into())
    }

    fn derivative(&self, needs: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::NOTHING.input_if(0, needs.input(1)).input_if(1, needs.input(0)))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let has_bias = step.inputs().len() > 2;
        let wanted = [step.needs(0), step.needs(1), has_bias && step.needs(2)];
        let shapes = [0, 1].map(|input| step.inputs()[input].shape.clone());
        let saved = [step.if_needed(0, || step.input(1))?, step.if_needed(1, || step.input(0))?];
        let inputs: SmallVec<[&Tensor; 3]> = [step.grad()?].into_iter().chain(saved.iter().flatten()).collect();
        let grads: [Tensor; 3] = call_many(&ConvolutionBackward { convolution: *self, shapes, wanted }, &inputs)?;
        Ok(grads
            .into_iter()
            .zip(wanted)
            .take(step.inputs().len())
            .map(|(grad, wanted)| wanted.then_some(grad))
            .collect())
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (dtype, window) = (inputs[0].dtype(), self.window);
        let (input, weight) = (inputs[0].to_dtype(dtype.widened())?, inputs[1].to_dtype(dtype.widened())?);
        let (batch, plane) = (input.size(0)?, plane_of(&input.shape()));
        let filters = weight.flatten(1, 3)?.unflatten(0, [self.groups, weight.size(0)? / self.groups])?;
        let mut result = match self.output_padding {
            None => {
                let stops = window.stops(plane, false)?;
                let products = filters.matmul(&grouped(&call(&Im2Col { window, stops }, &[&input])?, self.groups)?)?;
                products.reshape([batch, weight.size(0)?, stops[0], stops[1]])?
            }
            Some(extra) => {
                let products = filters.transpose(1, 2)?.matmul(&grouped(&input, self.groups)?)?;
                let shape = [[batch, weight.size(1)? * self.groups], window.size, plane].concat();
                call(&Col2Im { window, size: window.covered(plane, extra)? }, &[&products.reshape(shape)?])?
            }
        };
        if let Some(bias) = inputs.get(2) {
            result = result.add(bias.reshape([-1, 1, 1])?)?;
        }
        decomposed(result.to_dtype(dtype)?)
    }
}

/// Planes as `[N, groups, planes of a group, H * W]`.
fn grouped(input: &Tensor, groups: usize) -> Result<Tensor> {
    let shape = input.shape();
    let ([height, width], channels) = (plane_of(&shape), shape[1..shape.len() - 2].iter().product::<usize>());
    input.reshape([shape[0], groups, channels / groups, height * width])
}

impl Op for ConvolutionBackward {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let shapes = [self.shapes[0].clone(), self.shapes[1].clone(), [inputs[0].shape()[1]].into()];
        let output = |(shape, wanted)| Output::new(if wanted { shape } else { Shape::from([0]) }, inputs[0].dtype);
        Ok(shapes.into_iter().zip(self.wanted).map(output).collect())
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let convolution @ Convolution { window, groups, output_padding } = self.convolution;
        let (grad, size) = (inputs[0], plane_of(&self.shapes[0]));
        // With an output padding of a stride or more, the window stops more often than the input has elements.
        let of_input = |weight| match output_padding {
            _ if grad.numel() == 0 => grad.new_zeros(&self.shapes[0]),
            None => call(&convolution.transposed(size)?, &[grad, weight]),
            Some(_) => {
                cropped(&call(&Convolution { output_padding: None, ..convolution }, &[grad, weight])?, [0, 0], size)
            }
        };
        let of_weight = |input| match output_padding {
            _ if grad.numel() == 0 => grad.new_zeros(&self.shapes[1]),
            None => call(&ConvolutionWeightGrad { window, groups }, &[grad, input]),
            Some(extra) => {
                let margins = [0, 1].map(|axis| [0, extra[axis] / window.stride[axis]]);
                call(&ConvolutionWeightGrad { window, groups }, &[&with_margins(input, margins)?, grad])
            }
        };
        let unwanted = || grad.new_zeros(0);
        Ok(Some(smallvec![
            if self.wanted[0] { of_input(inputs[1]) } else { unwanted() }?,
            if self.wanted[1] { of_weight(inputs[inputs.len() - 1]) } else { unwanted() }?,
            if self.wanted[2] { grad.sum_dim([0, 2, 3], false) } else { unwanted() }?,
        ]))
    }
}

impl Op for ConvolutionWeightGrad {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let channels = [inputs[0].shape()[1], inputs[1].shape()[1] / self.groups];
        Ok(planes(&channels, self.window.size, inputs[1].dtype)?.into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::INPUTS)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let (weight, grad, input) = (step.grad()?, step.input(0)?, step.input(1)?);
        let plain = Convolution { window: self.window, groups: self.groups, output_padding: None };
        Ok(smallvec![
            step.if_needed(0, || call(&plain, &[&input, weight]))?,
            step.if_needed(1, || call(&plain.transposed(plane_of(&input.shape()))?, &[&grad, weight]))?,
        ])
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (dtype, window) = (inputs[1].dtype(), self.window);
        let (grad, input) = (inputs[0].to_dtype(dtype.widened())?, inputs[1].to_dtype(dtype.widened())?);
        let columns = grouped(&call(&Im2Col { window, stops: plane_of(&grad.shape()) }, &[&input])?, self.groups)?;
        let sums = grouped(&grad, self.groups)?.matmul(&columns.transpose(2, 3)?)?.sum_dim(0, false)?;
        decomposed(
            sums.reshape([[grad.size(1)?, input.size(1)? / self.groups], window.size].concat())?.to_dtype(dtype)?,
        )
    }
}

family! {
    ops: [
        Convolution = "convolution", ConvolutionBackward = "convolution_backward",
        ConvolutionWeightGrad = "convolution_weight_grad",
    ];
}
