//! Operations whose derivative the user writes.

use std::borrow::Borrow;

use crate::base::{Result, ensure};
use crate::tensor::{self, Backward, Edge, Grads, Node, NodeInput, NodeInputs, Role, Saved, Tensor, no_grad};

/// An operation with a derivative of its own. Run it with [`apply`].
///
/// ```
/// use mindtorch::autograd::{Context, Function, apply};
/// use mindtorch::{Result, Tensor};
///
/// struct Cube;
///
/// impl Function for Cube {
///     fn forward(&self, context: &mut Context, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
///         context.save_for_backward(inputs);
///         Ok(vec![inputs[0].pow(3)?])
///     }
///
///     fn backward(&self, context: &Context, grads: &[Tensor]) -> Result<Vec<Option<Tensor>>> {
///         Ok(vec![Some((&grads[0] * context.saved_tensors()[0].pow(2)?.mul(3))?)])
///     }
/// }
///
/// let x = mindtorch::tensor(2.0)?.requires_grad_(true)?;
/// apply(Cube, &[&x])?[0].backward()?;
/// assert_eq!(x.grad().unwrap().item::<f64>()?, 12.0);
/// # Ok::<(), mindtorch::Error>(())
/// ```
pub trait Function: Send + Sync + 'static {
    /// Computes the outputs. Nothing is recorded while it runs.
    fn forward(&self, context: &mut Context, inputs: &[Tensor]) -> Result<Vec<Tensor>>;

    /// From one gradient per output to one per input. It has higher derivatives if it uses only saved inputs and
    /// outputs, since any other saved tensor counts as a constant.
    fn backward(&self, context: &Context, grads: &[Tensor]) -> Result<Vec<Option<Tensor>>>;

    /// What its results print as their `grad_fn`, before `Backward`.
    fn name(&self) -> &str {
        std::any::type_name::<Self>().rsplit("::").next().unwrap_or_default()
    }
}

/// What a [`Function`]'s forward leaves for its backward.
#[derive(Clone, Debug, Default)]
pub struct Context {
    saved: Vec<Tensor>,
    needs_input_grad: Vec<bool>,
    non_differentiable: Vec<Tensor>,
    has_grad: Vec<bool>,
}

impl Context {
    /// Keeps tensors for the backward pass, which fails if one has been changed in place by then.
    pub fn save_for_backward(&mut self, tensors: &[impl Borrow<Tensor>]) {
        self.saved = tensors.iter().map(|tensor| tensor.borrow().clone()).collect();
    }

    /// The tensors given to [`Context::save_for_backward`].
    pub fn saved_tensors(&self) -> &[Tensor] {
        &self.saved
    }

    /// Whether each input needs a gradient.
    pub fn needs_input_grad(&self) -> &[bool] {
        &self.needs_input_grad
    }

    /// In the backward pass: whether a gradient has reached each output. Zeros stand for those that have not.
    pub fn has_grad(&self) -> &[bool] {
        &self.has_grad
    }

    /// Says that no gradient passes through an output.
    pub fn mark_non_differentiable(&mut self, output: &Tensor) {
        self.non_differentiable.push(output.clone());
    }
}

/// Runs a custom function, and records it if an input requires grad.
pub fn apply(function: impl Function, inputs: &[impl Borrow<Tensor>]) -> Result<Vec<Tensor>> {
    apply_boxed(Box::new(function), &inputs.iter().map(|input| input.borrow().clone()).collect::<Vec<_>>())
}

fn apply_boxed(function: Box<dyn Function>, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
    let before: Vec<_> = inputs.iter().map(Tensor::snapshot).map(|data| (data.version(), data)).collect();
    let link = |input: &Tensor| input.link().unwrap_or_else(|| NodeInput::new(&input.snapshot(), None));
    let links: NodeInputs = inputs.iter().map(link).collect();
    let needs_input_grad: Vec<bool> = links.iter().map(|link| link.edge.is_some()).collect();
    let mut context = Context { needs_input_grad, ..Context::default() };
    let outputs = {
        let _untracked = no_grad();
        function.forward(&mut context, inputs)?
    };
    if !context.needs_input_grad.contains(&true) {
        return Ok(outputs);
    }
    let changed =
        before.iter().zip(&links).any(|((version, data), link)| link.edge.is_some() && data.version() != *version);
    ensure!(!changed, Autograd, "{} changed an input that requires grad in place; change a clone()", function.name());

    let position = |tensors: &[Tensor], saved: &Tensor| tensors.iter().position(|tensor| tensor.is_same(saved));
    let role = |(other, saved): (usize, &Tensor)| {
        let known = position(inputs, saved).map(Role::Input).or_else(|| position(&outputs, saved).map(Role::Output));
        known.unwrap_or(Role::Other(other))
    };
    let roles: Vec<Role> = context.saved.iter().enumerate().map(role).collect();
    let saved = roles.iter().zip(&context.saved).map(|(&role, tensor)| Saved::new(role, tensor.snapshot())).collect();
    let mut results = Vec::new();
    for output in &outputs {
        // Shared memory would let a later write to one tensor change another behind its history's back.
        let data = output.snapshot();
        let aliased = before.iter().map(|(_, input)| input).chain(&results).any(|other| other.shares_storage(&data));
        results.push(if aliased { output.detach().copy()?.snapshot() } else { data });
    }
    let specs = results.iter().map(|data| NodeInput::new(data, None)).collect();
    let node = Node::new(Recorded { function, roles, outputs: specs }, links, saved);
    let attach = |(output, (data, original)): (usize, (tensor::TensorData, &Tensor))| {
        let tracked = data.dtype.is_inexact() && position(&context.non_differentiable, original).is_none();
        Tensor::new(data, tracked.then(|| Edge { node: node.clone(), output }))
    };
    Ok(results.into_iter().zip(&outputs).enumerate().map(attach).collect())
}

struct Recorded {
    function: Box<dyn Function>,
    roles: Vec<Role>,
    /// For the zeros that stand for the gradient of an unused output.
    outputs: Vec<NodeInput>,
}

impl tensor::Function for Recorded {
    fn name(&self) -> String {
        format!("{}Backward", self.function.name())
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let grad = |(output, spec): (usize, &NodeInput)| match step.grad_of(output) {
            // The user's code may write to it, and other nodes may have been given the same memory.
            Some(grad) => grad.copy(),
            None => crate::zeros(&spec.shape, crate::TensorOptions::from(spec.device).dtype(spec.dtype)),
        };
        let grads = self.outputs.iter().enumerate().map(grad).collect::<Result<Vec<_>>>()?;
        let context = Context {
            saved: self.roles.iter().map(|&role| step.unpack(role)).collect::<Result<_>>()?,
            needs_input_grad: (0..step.inputs().len()).map(|input| step.needs(input)).collect(),
            has_grad: (0..grads.len()).map(|output| step.grad_of(output).is_some()).collect(),
            ..Context::default()
        };
        let results = self.function.backward(&context, &grads)?;
        let (given, wanted) = (results.len(), step.inputs().len());
        ensure!(given == wanted, Autograd, "{} gave {given} gradients for {wanted} inputs", self.name());
        Ok(results.into_iter().collect())
    }
}
