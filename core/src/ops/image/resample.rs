//! Linear maps of planes that treat rows and columns apart: averages and interpolation.

use super::axis_map::AxisMap;
use super::window::{Pair, plane_of, planes, positions, with_margins};
use crate::base::{DType, Result};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Registered, Saves, Tensors, call, decomposed, first_grad};
use crate::ops::operand::require_float;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// A way to resample planes.
pub trait Resampling: Clone + Send + Sync + 'static {
    /// The size of the output plane.
    fn resampled(&self, plane: Pair) -> Result<Pair>;

    /// The maps of the height and of the width, for an input of `dtype`.
    fn maps(&self, plane: Pair, dtype: DType) -> Result<[AxisMap; 2]>;
}

/// Resamples each plane of a floating-point batch.
#[derive(Clone)]
pub struct Resample<K>(pub K);

/// From the gradient of [`Resample`] to its input's.
#[derive(Clone)]
pub struct ResampleBackward<K> {
    /// The forward op's.
    pub kind: K,
    /// The size of the forward op's input planes.
    pub size: Pair,
}

impl<K: Resampling> Op for Resample<K>
where
    Self: Registered,
    ResampleBackward<K>: Registered,
{
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let (shape, dtype) = (inputs[0].shape(), inputs[0].dtype);
        require_float(dtype)?;
        Ok(planes(&shape[..2], self.0.resampled(plane_of(shape))?, dtype)?.into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::NOTHING)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let op = ResampleBackward { kind: self.0.clone(), size: plane_of(&step.inputs()[0].shape) };
        first_grad(call(&op, &[step.grad()?])?)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        decomposed(apply(&self.0.maps(plane_of(&inputs[0].shape()), inputs[0].dtype())?, inputs[0])?)
    }
}

impl<K: Resampling> ResampleBackward<K> {
    pub(crate) fn maps(&self, dtype: DType) -> Result<[AxisMap; 2]> {
        let [rows, columns] = self.kind.maps(self.size, dtype)?;
        Ok([rows.transposed(self.size[0]), columns.transposed(self.size[1])])
    }
}

impl<K: Resampling> Op for ResampleBackward<K>
where
    Self: Registered,
    Resample<K>: Registered,
{
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(planes(&inputs[0].shape()[..2], self.size, inputs[0].dtype)?.into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::NOTHING)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        first_grad(call(&Resample(self.kind.clone()), &[step.grad()?])?)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        decomposed(apply(&self.maps(inputs[0].dtype())?, inputs[0])?)
    }
}

/// Gathers each band, filled up from an added zero, and sums it with its weights.
fn apply(maps: &[AxisMap; 2], input: &Tensor) -> Result<Tensor> {
    let plane = plane_of(&input.shape());
    let mut result = with_margins(&input.to_wide()?, [[0, 1]; 2])?;
    for (map, len) in maps.iter().zip(plane).rev() {
        let shape = [map.bands.len(), map.bands.iter().map(|band| band.inputs.len()).max().unwrap_or(0)];
        let filled = |band| map.taps(band).chain(std::iter::repeat((len, 0.0))).take(shape[1]);
        let (inputs, weights): (Vec<_>, Vec<_>) = map.bands.iter().flat_map(filled).unzip();
        let weights = Tensor::from_slice(&weights, shape)?.to_dtype(result.dtype())?.to_device(input.device())?;
        let bands = result.index_select(3, &positions(inputs.into_iter(), input)?)?.unflatten(3, shape)?;
        result = bands.mul(weights)?.sum_dim(4, false)?.transpose(2, 3)?;
    }
    result.contiguous()?.to_dtype(input.dtype())
}
