//! What an operation declares about itself.

use std::any::Any;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::{Autocast, Call, Outcome, Registered};
use crate::base::{DType, DeviceType, Layout, Result, Shape, bail};
use crate::tensor::{Backward, Function, Grads, Node, NodeInput, NodeInputs, SavedValues, Tensor, TensorData};

/// An operation's results.
pub type Tensors = SmallVec<[Tensor; 3]>;

/// An operation's attributes, with its checks, derivative and decomposition.
pub trait Op: Registered + Clone + Send + Sync {
    /// False for an in-place op that only overwrites its first input.
    const READS_DESTINATION: bool = true;

    /// True for an element-wise op, to which a 0-dim CPU tensor is a number on any device.
    const TAKES_HOST_SCALARS: bool = false;

    /// What autocast converts its operands to.
    const AUTOCAST: Autocast = Autocast::Unchanged;

    /// Checks the inputs and describes the outputs. This is the meta kernel, and it runs on every device.
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred>;

    /// How the op is differentiated, given which inputs need a gradient.
    fn derivative(&self, _needs: Needs<'_>) -> Derivative {
        Derivative::Decomposition
    }

    /// The formula of [`Derivative::Formula`], written in public ops.
    fn backward(&self, _step: &Backward<'_>) -> Result<Grads> {
        bail!(Autograd, "it has no derivative; detach() its inputs if no gradient should pass through it")
    }

    /// The same results from other public ops, or `None` for a primitive.
    fn decompose(&self, _inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        Ok(None)
    }

    /// Runs an in-place call through other in-place ops, or returns false to have [`Op::decompose`] used.
    fn decompose_in_place(&self, _inputs: &[&Tensor]) -> Result<bool> {
        Ok(false)
    }

    /// Whether a card draws numbers for it, which the CPU cannot check.
    fn uses_cards_generator(&self) -> bool {
        false
    }

    /// The name that PyTorch prints as `grad_fn`.
    fn node_name(&self) -> String {
        node_name(Self::NAME)
    }
}

/// `log_softmax` gives `LogSoftmaxBackward0`.
pub(crate) fn node_name(op: &str) -> String {
    let capitalised = |word: &str| word.get(..1).map(|first| first.to_uppercase() + &word[1..]);
    op.split('_').filter_map(capitalised).collect::<String>() + "Backward0"
}

/// One output, as [`Op::infer`] describes it.
pub struct Output {
    /// Gapless, at offset 0.
    pub layout: Layout,
    /// The type of the elements.
    pub dtype: DType,
    /// False for a by-product that no gradient passes through.
    pub differentiable: bool,
}

impl Output {
    /// An output with the given layout.
    #[inline]
    pub fn strided(layout: Layout, dtype: DType) -> Self {
        Self { layout, dtype, differentiable: dtype.is_inexact() }
    }

    /// A contiguous output.
    #[inline]
    pub fn new(shape: impl Into<Shape>, dtype: DType) -> Self {
        Self::strided(Layout::contiguous(shape.into()), dtype)
    }

    /// An output with an input's shape, dtype and order of dimensions.
    #[inline]
    pub fn like(input: &TensorData) -> Self {
        Self::strided(input.layout.compacted(), input.dtype)
    }

    /// The output of an element-wise op: the inputs' broadcast shape, ordered as the first input that has that shape.
    #[inline]
    pub fn broadcast(inputs: &[TensorData], dtype: DType) -> Result<Self> {
        if let [first, others @ ..] = inputs
            && others.iter().all(|other| other.shape() == first.shape())
            && !first.layout.is_expanded()
        {
            return Ok(Self::strided(first.layout.compacted(), dtype));
        }
        let mut shape = inputs.first().map(|input| input.shape().clone()).unwrap_or_default();
        for input in inputs.iter().skip(1) {
            if *input.shape() != shape {
                shape = shape.broadcast(input.shape())?;
            }
        }
        Ok(match inputs.iter().find(|input| *input.shape() == shape && !input.layout.is_expanded()) {
            Some(model) => Self::strided(model.layout.compacted(), dtype),
            None => Self::new(shape, dtype),
        })
    }

    /// Marks a by-product that no gradient passes through.
    pub fn constant(self) -> Self {
        Self { differentiable: false, ..self }
    }
}

/// The result of [`Op::infer`].
#[derive(Default)]
pub struct Inferred(pub(super) SmallVec<[Output; 1]>);

impl Inferred {
    /// The outputs' shapes depend on the inputs' values: the kernel allocates them, and meta refuses.
    pub fn depends_on_data() -> Self {
        Self::default()
    }
}

impl From<Output> for Inferred {
    #[inline]
    fn from(output: Output) -> Self {
        Self(SmallVec::from_buf([output]))
    }
}

impl FromIterator<Output> for Inferred {
    fn from_iter<I: IntoIterator<Item = Output>>(outputs: I) -> Self {
        Self(outputs.into_iter().collect())
    }
}

/// Which inputs of a call need a gradient.
#[derive(Clone, Copy)]
pub struct Needs<'a>(pub(super) &'a [NodeInput]);

impl Needs<'_> {
    /// Whether this input does.
    #[inline]
    pub fn input(self, input: usize) -> bool {
        self.0.get(input).is_some_and(|input| input.edge.is_some())
    }
}

/// How an op is differentiated.
#[derive(Clone, Copy)]
pub enum Derivative {
    /// By [`Op::backward`], which reads these saved values.
    Formula(Saves),
    /// By recording its decomposition. If it has none, backward raises.
    Decomposition,
}

/// The inputs and outputs that a formula reads.
#[derive(Clone, Copy)]
pub struct Saves {
    /// One bit per input; the last bit stands for all later ones.
    inputs: u64,
    outputs: u64,
}

impl Saves {
    /// No value.
    pub const NOTHING: Self = Self { inputs: 0, outputs: 0 };
    /// Every input.
    pub const INPUTS: Self = Self::NOTHING.inputs_from(0);
    /// The first output.
    pub const OUTPUT: Self = Self::NOTHING.output(0);

    /// Also this input, if `wanted`.
    pub const fn input_if(self, input: u32, wanted: bool) -> Self {
        Self { inputs: self.inputs | (wanted as u64) << input, ..self }
    }

    /// Also this input and all later ones.
    pub const fn inputs_from(self, first: u32) -> Self {
        Self { inputs: self.inputs | u64::MAX << first, ..self }
    }

    /// Also this output.
    pub const fn output(self, output: u32) -> Self {
        Self { outputs: self.outputs | 1 << output, ..self }
    }

    pub(super) fn has_input(self, input: usize) -> bool {
        self.inputs >> input.min(63) & 1 == 1
    }

    pub(super) fn has_output(self, output: usize) -> bool {
        self.outputs >> output.min(63) & 1 == 1
    }
}

/// The result of a decomposition with one output.
pub fn decomposed(output: Tensor) -> Result<Option<Tensors>> {
    Ok(Some(smallvec![output]))
}

/// The result of a formula in which only the first input has a gradient.
#[inline]
pub fn first_grad(grad: Tensor) -> Result<Grads> {
    Ok(smallvec![Some(grad)])
}

/// [`Op`] without its type, so that the call path is compiled once.
pub(super) trait AnyOp: Any {
    fn name(&self) -> &'static str;
    fn reads_destination(&self) -> bool;
    fn takes_host_scalars(&self) -> bool;
    fn is_random(&self) -> bool;
    fn autocast(&self) -> Autocast;
    fn infer_outputs(&self, inputs: &[TensorData]) -> Result<Inferred>;
    fn derivative_for(&self, needs: Needs<'_>) -> Derivative;
    fn formula(&self, step: &Backward<'_>) -> Result<Grads>;
    fn decomposition(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>>;
    fn in_place_decomposition(&self, inputs: &[&Tensor]) -> Result<bool>;
    fn has_kernel(&self, device_type: DeviceType) -> bool;
    fn run_kernel(&self, call: &mut Call<'_>) -> Result<Outcome>;
    fn to_node(&self, inputs: NodeInputs, saved: SavedValues) -> Arc<Node>;
}

impl<O: Op> AnyOp for O {
    fn name(&self) -> &'static str {
        O::NAME
    }

    fn reads_destination(&self) -> bool {
        O::READS_DESTINATION
    }

    fn takes_host_scalars(&self) -> bool {
        O::TAKES_HOST_SCALARS
    }

    fn is_random(&self) -> bool {
        self.uses_cards_generator()
    }

    fn autocast(&self) -> Autocast {
        O::AUTOCAST
    }

    fn infer_outputs(&self, inputs: &[TensorData]) -> Result<Inferred> {
        self.infer(inputs)
    }

    fn derivative_for(&self, needs: Needs<'_>) -> Derivative {
        self.derivative(needs)
    }

    fn formula(&self, step: &Backward<'_>) -> Result<Grads> {
        self.backward(step)
    }

    fn decomposition(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        self.decompose(inputs)
    }

    fn in_place_decomposition(&self, inputs: &[&Tensor]) -> Result<bool> {
        self.decompose_in_place(inputs)
    }

    fn has_kernel(&self, device_type: DeviceType) -> bool {
        O::kernels().get(device_type).is_some()
    }

    fn run_kernel(&self, call: &mut Call<'_>) -> Result<Outcome> {
        O::kernels().get(call.device().device_type()).map_or(Ok(Outcome::Declined), |kernel| kernel(self, call))
    }

    fn to_node(&self, inputs: NodeInputs, saved: SavedValues) -> Arc<Node> {
        Node::new(Formula(self.clone()), inputs, saved)
    }
}

struct Formula<O>(O);

impl<O: Op> Function for Formula<O> {
    fn name(&self) -> String {
        self.0.node_name()
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        super::complex::backward(&self.0, step).map_err(|error| error.in_users_call(O::NAME))
    }
}
