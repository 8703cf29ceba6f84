//! Complex operands. No kernel is given any: an op either has a [`Rule`] in real ops, or refuses them.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::LazyLock;

use smallvec::smallvec;

use super::Op;
use super::launch::detached;
use super::op::AnyOp;
use super::view::unary_edge;
use crate::base::{DType, Error, Layout, Result, ensure, error, named};
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// How an op's gradient is found for complex operands. It is PyTorch's: the loss's slope along the real part, plus
/// i times that along the imaginary part.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gradient {
    /// By its formula as it is, since it is linear with real coefficients.
    Linear,
    /// By its formula with the derivative conjugated, since it has a complex derivative.
    Holomorphic,
    /// By recording the rule's own steps.
    Composite,
}

type Step = Box<dyn Fn(&dyn Any, &[&Tensor]) -> Result<Tensor> + Send + Sync>;

/// What an op does with complex operands.
pub(crate) struct Rule {
    gradient: Gradient,
    compute: Step,
    /// Overwrites the first input. Without it, the result is copied there.
    write: Option<Step>,
}

/// The rules, by op.
#[derive(Default)]
pub(crate) struct Rules(HashMap<TypeId, Rule>);

fn erased<O: Op>(step: fn(&O, &[&Tensor]) -> Result<Tensor>) -> Step {
    Box::new(move |op, inputs| step(op.downcast_ref().ok_or_else(|| error!(Backend, "another op's rule"))?, inputs))
}

impl Rules {
    pub(crate) fn add<O: Op>(&mut self, gradient: Gradient, compute: fn(&O, &[&Tensor]) -> Result<Tensor>) {
        self.0.insert(TypeId::of::<O>(), Rule { gradient, compute: erased(compute), write: None });
    }

    /// Gives an op an in-place form, which is all that some have. One without a rule yet is taken to be linear.
    pub(crate) fn add_in_place<O: Op>(&mut self, write: fn(&O, &[&Tensor]) -> Result<Tensor>) {
        let linear = || Rule { gradient: Gradient::Linear, compute: Box::new(|_, _| Err(refusal())), write: None };
        self.0.entry(TypeId::of::<O>()).or_insert_with(linear).write = Some(erased(write));
    }
}

/// The error of whatever is not defined for complex numbers, or not written for them.
pub(crate) fn refusal() -> Error {
    error!(DType, "it does not take complex tensors; apply it to their real, imag or abs(), or to view_as_real()")
        .rising()
}

pub(super) fn refusal_to_drop_imaginary_part(from: DType, to: DType) -> Error {
    error!(DType, "a {from} tensor would lose its imaginary part as {to}; take its real, imag or abs() first").rising()
}

#[cold]
fn rule_of(op: &dyn AnyOp) -> Result<&'static Rule> {
    static RULES: LazyLock<Rules> = LazyLock::new(crate::ops::complex::rules);
    RULES.0.get(&(op as &dyn Any).type_id()).ok_or_else(refusal)
}

#[inline]
pub(super) fn is_among(inputs: &[TensorData]) -> bool {
    inputs.iter().any(|input| input.dtype.is_complex())
}

/// Refuses an op that has no rule, and tells whether its rule is [`Gradient::Composite`].
#[cold]
pub(super) fn is_composite(op: &dyn AnyOp, inputs: &[TensorData]) -> Result<bool> {
    let gradient = rule_of(op)?.gradient;
    op.infer_outputs(inputs).map(|_| gradient == Gradient::Composite)
}

/// The result of an op whose rule is recorded step by step, and `None` for one that has a node of its own.
#[cold]
pub(super) fn composite(op: &dyn AnyOp, tensors: &[&Tensor], inputs: &[TensorData]) -> Result<Option<Tensor>> {
    is_composite(op, inputs)?.then(|| (rule_of(op)?.compute)(op, tensors)).transpose()
}

/// Stands in for a kernel.
#[cold]
pub(super) fn compute(op: &dyn AnyOp, inputs: &[TensorData]) -> Result<Tensor> {
    (rule_of(op)?.compute)(op, &detached(inputs).iter().collect::<Vec<_>>())
}

#[cold]
pub(super) fn has_in_place_form(op: &dyn AnyOp) -> Result<bool> {
    Ok(rule_of(op)?.write.is_some())
}

/// Stands in for a kernel that overwrites its first input.
#[cold]
pub(super) fn write(op: &dyn AnyOp, inputs: &[TensorData]) -> Result<()> {
    let tensors = detached(inputs);
    match &rule_of(op)?.write {
        Some(write) => write(op, &tensors.iter().collect::<Vec<_>>()).map(drop),
        None => tensors[0].copy_(&compute(op, inputs)?).map(drop),
    }
}

/// Runs an op's formula, which multiplies by the derivative where complex numbers need its conjugate.
#[inline]
pub(super) fn backward(op: &dyn AnyOp, step: &Backward<'_>) -> Result<Grads> {
    if step.inputs().iter().any(|input| input.dtype.is_complex()) { conjugated(op, step) } else { op.formula(step) }
}

#[cold]
fn conjugated(op: &dyn AnyOp, step: &Backward<'_>) -> Result<Grads> {
    if rule_of(op)?.gradient != Gradient::Holomorphic {
        return op.formula(step);
    }
    let grads: Grads = smallvec![Some(step.grad()?.conj()?)];
    op.formula(&step.with_grads(&grads))?.into_iter().map(|grad| grad.map(|grad| grad.conj()).transpose()).collect()
}

/// Where a tensor's real numbers lie: its elements, or their parts.
pub(super) fn real_layout(data: &TensorData) -> Layout {
    if data.dtype.is_complex() { data.layout.of_parts() } else { data.layout.clone() }
}

/// The layout of complex numbers whose parts lie as `parts` says, if strides can express it.
fn joined(parts: &Layout) -> Option<Layout> {
    let numbers = || parts.dims().take(parts.rank() - 1);
    let is_even = |(size, stride): (usize, usize)| size == 1 || stride.is_multiple_of(2);
    let fits = parts.strides.last() == Some(&1) && numbers().all(is_even) && parts.offset.is_multiple_of(2);
    let layout = Layout::from_dims(numbers().map(|(size, stride)| (size, stride / 2)), parts.offset / 2);
    (fits || parts.numel() == 0).then_some(layout)
}

impl Tensor {
    /// A view of a complex tensor as real numbers, with a last dimension for the real and the imaginary part.
    pub fn view_as_real(&self) -> Result<Self> {
        let (source, view_of, link) = self.view_source();
        let (dtype, layout) = (source.dtype, source.layout.of_parts());
        named("view_as_real", || {
            ensure!(dtype.is_complex(), DType, "it needs a complex tensor, not {dtype}");
            layout.shape.check()
        })?;
        let history = link.map(|link| unary_edge("view_as_real", link, move |grad: &Self, _: &_| grad.reals_as(dtype)));
        Ok(Self::new_view(TensorData { layout, dtype: dtype.to_real(), ..source }, history, Some(view_of)))
    }

    /// The reverse of [`Tensor::view_as_real`]. The two parts of each number must be adjacent in memory.
    pub fn view_as_complex(&self) -> Result<Self> {
        let (source, view_of, link) = self.view_source();
        let layout = named("view_as_complex", || {
            let (dtype, shape) = (source.dtype, source.shape());
            let is_part = matches!(dtype, DType::Float32 | DType::Float64);
            ensure!(is_part, DType, "it needs a float32 or float64 tensor, not {dtype}");
            ensure!(shape.last() == Some(&2), Shape, "the last dimension of shape {shape} must have size 2");
            joined(&source.layout).ok_or_else(|| {
                error!(Shape, "the last stride must be 1, and the others and the offset even; view a clone() of it")
            })
        })?;
        let history = link.map(|link| unary_edge("view_as_complex", link, |grad: &Self, _: &_| grad.view_as_real()));
        Ok(Self::new_view(TensorData { layout, dtype: source.dtype.to_complex(), ..source }, history, Some(view_of)))
    }

    /// [`Tensor::view_as_real`] if this tensor is complex, or else itself.
    #[inline]
    pub(crate) fn as_reals(&self) -> Result<Self> {
        if self.dtype().is_complex() { self.view_as_real() } else { Ok(self.clone()) }
    }

    /// Undoes [`Tensor::as_reals`] of a `dtype` tensor, and copies only if it must.
    pub(crate) fn reals_as(&self, dtype: DType) -> Result<Self> {
        match dtype.is_complex() {
            false => Ok(self.clone()),
            true if joined(&self.layout()).is_some() => self.view_as_complex(),
            true => self.copy_in(crate::MemoryFormat::Contiguous)?.view_as_complex(),
        }
    }
}
