//! Borders around the last dimensions.

use super::join::cat;
use crate::base::{Ints, Layout, Result, Scalar, Shape, bail, ensure, error, named};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, Tensors, call, decomposed, first_grad};
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// What [`pad`] puts in the border.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum PadMode {
    /// One number.
    Constant(Scalar),
    /// The mirror image of the elements, without the one at the edge.
    Reflect,
    /// The element at the edge.
    Replicate,
    /// The elements from the opposite end.
    Circular,
}

impl PadMode {
    /// The mode that scripts call `name`. Only "constant" takes a value other than zero.
    pub(crate) fn from_name(name: &str, value: Option<Scalar>) -> Result<Self> {
        let mode = match name {
            "constant" => return Ok(Self::Constant(value.unwrap_or(Scalar::Int(0)))),
            "reflect" => Self::Reflect,
            "replicate" => Self::Replicate,
            "circular" => Self::Circular,
            _ => bail!(Argument, "mode is \"constant\", \"reflect\", \"replicate\" or \"circular\", not {name:?}"),
        };
        ensure!(!value.is_some_and(Scalar::to_bool), Argument, "the mode {name:?} takes no value");
        Ok(mode)
    }
}

/// Surrounds the input with one number.
#[derive(Clone)]
pub struct ConstantPad {
    /// The widths before and after the last dimension, then the one before it, and so on. A negative one crops.
    pub widths: Ints,
    /// It fits the input's dtype.
    pub value: Scalar,
}

/// Each padded dimension, counted from the end, with its two widths.
fn borders(widths: &[i64]) -> impl Iterator<Item = (i64, i64, i64)> {
    (1..).zip(widths.chunks_exact(2)).map(|(from_end, pair)| (-from_end, pair[0], pair[1]))
}

/// The view without what negative widths remove.
fn cropped(input: &Tensor, widths: impl Iterator<Item = (i64, i64, i64)>) -> Result<Tensor> {
    widths.filter(|&(_, before, after)| before < 0 || after < 0).try_fold(
        input.clone(),
        |input, (dim, before, after)| {
            let (before, after) = (before.min(0), after.min(0));
            let kept = padded_size(input.size(dim)?, before, after)?;
            input.narrow(dim, -before, kept)
        },
    )
}

fn padded_size(size: usize, before: i64, after: i64) -> Result<usize> {
    let kept = (size as i64).checked_add(before.min(0)).and_then(|left| left.checked_add(after.min(0)));
    let total =
        kept.filter(|&kept| kept >= 0).and_then(|kept| kept.checked_add(before.max(0))?.checked_add(after.max(0)));
    total
        .and_then(|total| usize::try_from(total).ok())
        .ok_or_else(|| error!(Shape, "widths {before} and {after} do not fit a dimension of size {size}"))
}

impl ConstantPad {
    fn shape(&self, input: &Shape) -> Result<Shape> {
        let mut shape = input.clone();
        for (size, (_, before, after)) in shape.iter_mut().rev().zip(borders(&self.widths)) {
            *size = padded_size(*size, before, after)?;
        }
        Ok(shape)
    }
}

impl Op for ConstantPad {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::new(self.shape(inputs[0].shape())?, inputs[0].dtype).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::NOTHING)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let widths: Ints = self.widths.iter().map(|width| -width).collect();
        first_grad(match widths.iter().all(|&width| width <= 0) {
            true => cropped(step.grad()?, borders(&widths)),
            false => pad(step.grad()?, widths, PadMode::Constant(Scalar::Int(0))),
        }?)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let input = inputs[0];
        let whole = Tensor::allocate(Layout::contiguous(self.shape(&input.shape())?), input.dtype(), input.device())?;
        whole.fill_(self.value)?;
        let inside = cropped(&whole, borders(&self.widths).map(|(dim, before, after)| (dim, -before, -after)))?;
        inside.copy_(&cropped(input, borders(&self.widths))?)?;
        decomposed(whole)
    }
}

/// Extends one dimension with copies of its own elements. The widths are not negative.
fn extend(input: &Tensor, mode: PadMode, dim: i64, [before, after]: [usize; 2]) -> Result<Tensor> {
    let (size, widest) = (input.size(dim)?, before.max(after));
    let [left, right] = match mode {
        _ if widest == 0 => return Ok(input.clone()),
        PadMode::Reflect => {
            ensure!(widest < size, Shape, "a reflected width of {widest} must be below the dimension's size, {size}");
            [input.narrow(dim, 1, before)?.flip(dim)?, input.narrow(dim, (size - 1 - after) as i64, after)?.flip(dim)?]
        }
        PadMode::Circular => {
            ensure!(widest <= size, Shape, "a width of {widest} would wrap more than once around size {size}");
            [input.narrow(dim, (size - before) as i64, before)?, input.narrow(dim, 0, after)?]
        }
        PadMode::Replicate | PadMode::Constant(_) => {
            let edge = |position: i64, width: usize| {
                let mut shape = input.shape();
                shape[(input.dim() as i64 + dim) as usize] = width;
                input.narrow(dim, position, 1)?.expand(shape)
            };
            [edge(0, before)?, edge(-1, after)?]
        }
    };
    cat(&[&left, input, &right], dim)
}

/// Adds a border. `widths` holds those before and after the last dimension, then the one before it, and so on.
///
/// A negative width crops. The modes that copy elements pad all but one or two leading dimensions, and at most three.
///
/// ```
/// use mindtorch::nn::functional::{PadMode, pad};
///
/// let row = mindtorch::tensor([[1.0_f32, 2.0, 3.0]])?;
/// assert_eq!(pad(&row, [2, 0], PadMode::Reflect)?.to_vec::<f32>()?, [3.0, 2.0, 1.0, 2.0, 3.0]);
/// # Ok::<(), mindtorch::Error>(())
/// ```
pub fn pad(input: &Tensor, widths: impl Into<Ints>, mode: PadMode) -> Result<Tensor> {
    let (widths, shape) = (widths.into(), input.shape());
    named("pad", || {
        let (given, count) = (&widths[..], widths.len() / 2);
        let fits = given.len().is_multiple_of(2) && count <= shape.len();
        ensure!(fits, Shape, "{given:?} must be two widths for each of the last dimensions of shape {shape}");
        if let PadMode::Constant(value) = mode {
            return call(&ConstantPad { value: value.checked_cast(input.dtype())?, widths }, &[input]);
        }
        let fits = (1..=3).contains(&count) && (1..=2).contains(&(shape.len() - count));
        ensure!(fits, Shape, "this mode pads all but one or two leading dimensions, not {count} of shape {shape}");
        ensure!(!shape[shape.len() - count..].contains(&0), Shape, "shape {shape} has no elements to pad with");
        // A circle closes over what is left after cropping, while the other modes see the whole input.
        let crops_first = matches!(mode, PadMode::Circular);
        let mut result = match (crops_first, input.device().device_type()) {
            (true, _) => cropped(input, borders(given))?,
            (false, crate::DeviceType::Cpu) => input.autocast_float32()?,
            (false, _) => input.clone(),
        };
        for (dim, before, after) in borders(given) {
            let widths = [before, after].map(|width| usize::try_from(width.max(0)).unwrap_or(usize::MAX));
            result = extend(&result, mode, dim, widths)?;
        }
        let result = if crops_first { result } else { cropped(&result, borders(given))? };
        let is_fresh = result.is_contiguous() && given.iter().any(|&width| width > 0);
        if is_fresh { Ok(result) } else { result.copy_in(crate::MemoryFormat::Contiguous) }
    })
}

family! {
    ops: [ConstantPad = "constant_pad_nd"];

    /// Adds a border: `pad` holds the widths before and after the last dimension, then the one before it, and so on.
    /// `mode` is "constant", "reflect", "replicate" or "circular".
    /// >>> F.pad(torch.ones(2, 2), (1, 0, 0, 1))
    [F] fn pad(input: Tensor, pad: Ints, mode: String = "constant", value: Option<Scalar> = None)
        => named("pad", || self::pad(&input, pad, PadMode::from_name(&mode, value)?));
    /// `F.pad` with one number.
    /// >>> torch.constant_pad_nd(torch.ones(2), (1, 0), 7)
    [torch] fn constant_pad_nd(input: Tensor, pad: Ints, value: Scalar = 0)
        => self::pad(&input, pad, PadMode::Constant(value));
}
