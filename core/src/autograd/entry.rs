//! `backward` and `grad`, and the rows for a tensor's place in the graph.

use std::borrow::Borrow;
use std::sync::Arc;
use std::sync::OnceLock;

use super::engine::Pass;
use crate::base::{Result, ensure, error, named, options};
use crate::signature::{FromValue, family};
use crate::storage::card_of;
use crate::tensor::{Edge, GradFn, NodeInput, Tensor, enable_grad};
use crate::value::{Object, ObjectType, Value};

options! {
    /// The options of [`Tensor::backward_with`].
    pub struct BackwardOptions {
        /// The gradient of the tensor itself. It may be absent only for a single number.
        gradient: Option<Tensor> = None,
        /// Keeps the saved values for another pass; by default only if `create_graph` is set.
        retain_graph: Option<bool> = None,
        /// Records the pass, so that its results can be differentiated.
        create_graph: bool = false,
        /// The only tensors whose `grad` is added to, leaves or not.
        inputs: Option<Vec<Tensor>> = None,
    }
}

options! {
    /// The options of [`grad`].
    pub struct GradOptions {
        /// The gradient of each output. One may be absent only for a single number.
        grad_outputs: Vec<Option<Tensor>> = Vec::new(),
        /// Keeps the saved values for another pass; by default only if `create_graph` is set.
        retain_graph: Option<bool> = None,
        /// Records the pass, so that its results can be differentiated.
        create_graph: bool = false,
        /// Gives zeros, rather than an error, for an input that the outputs do not depend on.
        materialize_grads: bool = false,
    }
}

pub(super) fn link_of(tensor: &Tensor, role: &str) -> Result<NodeInput> {
    let _recording = enable_grad();
    tensor.link().ok_or_else(|| {
        error!(
            Autograd,
            "{role} does not require grad: no leaf behind it does, or it was made under no_grad or detached"
        )
    })
}

fn roots(outputs: &[impl Borrow<Tensor>], gradients: &[Option<Tensor>]) -> Result<Vec<(NodeInput, Tensor)>> {
    let counts_agree = gradients.is_empty() || gradients.len() == outputs.len();
    ensure!(counts_agree, Argument, "{} gradients were given for {} outputs", gradients.len(), outputs.len());
    let root = |(position, output): (usize, &Tensor)| {
        let link = link_of(output, "the output")?;
        card_of(link.device).map_or(Ok(()), |(backend, card)| backend.join_streams(card))?;
        let shape = &link.shape;
        let Some(Some(gradient)) = gradients.get(position) else {
            let single = shape.numel() == 1;
            ensure!(single, Autograd, "an output of shape {shape} needs a gradient; or reduce it with sum() or mean()");
            let is_real = !link.dtype.is_complex();
            ensure!(is_real, Autograd, "a complex output needs a gradient; or make a real loss of it, as with abs()");
            return Ok((link, output.ones_like()?));
        };
        let given = gradient.shape();
        ensure!(given == *shape, Shape, "a gradient of shape {given} does not fit an output of shape {shape}");
        let (given, dtype) = (gradient.dtype(), link.dtype);
        ensure!(given.is_complex() == dtype.is_complex(), DType, "a {given} gradient does not fit a {dtype} output");
        Ok((link, gradient.clone()))
    };
    outputs.iter().map(Borrow::borrow).enumerate().map(root).collect()
}

fn backward(
    outputs: &[impl Borrow<Tensor>],
    gradients: &[Option<Tensor>],
    retain: Option<bool>,
    create: bool,
    inputs: Option<Vec<Tensor>>,
) -> Result<()> {
    named("backward", || {
        ensure!(inputs.as_ref().is_none_or(|inputs| !inputs.is_empty()), Argument, "`inputs` must not be empty");
        let wanted = inputs.as_deref().map(edges_of).transpose()?;
        inputs.iter().flatten().try_for_each(Tensor::retain_grad)?;
        let retain_graph = retain.unwrap_or(create);
        let pass = Pass { retain_graph, create_graph: create, wanted: wanted.as_deref(), accumulates: true };
        pass.run(roots(outputs, gradients)?).map(drop)
    })
}

/// Adds gradients to those of leaves, as a backward pass does, with their hooks.
pub(crate) fn accumulate(leaves: &[&Tensor], grads: &[Option<Tensor>]) -> Result<()> {
    let pass = Pass { retain_graph: false, create_graph: false, wanted: None, accumulates: true };
    pass.run(roots(leaves, grads)?).map(drop)
}

fn edges_of(inputs: &[impl Borrow<Tensor>]) -> Result<Vec<Edge>> {
    inputs.iter().filter_map(|input| link_of(input.borrow(), "an input").map(|link| link.edge).transpose()).collect()
}

static OBSERVER: OnceLock<fn(&Tensor)> = OnceLock::new();

/// Has `observer` see each tensor that `backward` is called on. Only the first observer counts.
pub fn observe_backward(observer: fn(&Tensor)) {
    OBSERVER.get_or_init(|| observer);
}

impl Tensor {
    /// Adds this single number's gradient to the [`grad`](Tensor::grad) of every leaf that it depends on.
    pub fn backward(&self) -> Result<()> {
        self.backward_with(BackwardOptions::default())
    }

    /// [`Tensor::backward`] with a given gradient, or keeping the graph.
    pub fn backward_with(&self, options: BackwardOptions) -> Result<()> {
        if let Some(observer) = OBSERVER.get() {
            observer(self);
        }
        backward(&[self], &[options.gradient], options.retain_graph, options.create_graph, options.inputs)
    }

    /// Makes this tensor a leaf that does not require grad, and returns it. What was computed from it keeps its history.
    pub fn detach_(&self) -> Self {
        let mut state = self.current_state();
        let was_leaf = state.is_leaf_requiring_grad();
        let ties = (state.history.take(), state.view.take());
        state.retains_grad = false;
        if was_leaf {
            state.dormant.clone_from(&ties.0);
        }
        drop(state);
        self.clone()
    }
}

/// The gradient of each input, or `None` for one that the outputs do not depend on.
pub(super) fn optional_grads(
    outputs: &[impl Borrow<Tensor>],
    inputs: &[impl Borrow<Tensor>],
    options: &GradOptions,
    allow_unused: bool,
) -> Result<Vec<Option<Tensor>>> {
    let GradOptions { ref grad_outputs, retain_graph, create_graph, materialize_grads } = *options;
    named("grad", || {
        let (wanted, retain_graph) = (edges_of(inputs)?, retain_graph.unwrap_or(create_graph));
        let pass = Pass { retain_graph, create_graph, wanted: Some(&wanted), accumulates: false };
        let settle = |(position, grad): (usize, Option<Tensor>)| match grad {
            None if materialize_grads => inputs[position].borrow().zeros_like()?.requires_grad_(create_graph).map(Some),
            None if !allow_unused => Err(error!(
                Autograd,
                "the outputs do not depend on input {position}; materialize_grads=True gives zeros for it"
            )),
            grad => Ok(grad),
        };
        pass.run(roots(outputs, grad_outputs)?)?.into_iter().enumerate().map(settle).collect()
    })
}

/// The gradients of `outputs` with respect to `inputs`. No leaf's [`grad`](Tensor::grad) changes.
///
/// ```
/// use mindtorch::autograd::{GradOptions, grad};
///
/// let x = mindtorch::tensor(3.0)?.requires_grad_(true)?;
/// let slope = grad(&[x.pow(3)?], &[&x], GradOptions::default().create_graph(true))?;
/// assert_eq!(grad(&slope, &[&x], GradOptions::default())?[0].item::<f64>()?, 18.0);
/// # Ok::<(), mindtorch::Error>(())
/// ```
pub fn grad(
    outputs: &[impl Borrow<Tensor>],
    inputs: &[impl Borrow<Tensor>],
    options: GradOptions,
) -> Result<Vec<Tensor>> {
    Ok(optional_grads(outputs, inputs, &options, false)?.into_iter().flatten().collect())
}

/// A parameter that takes one `T` or a list of them.
pub(crate) struct OneOrMore<T>(pub(crate) Vec<T>);

impl<T: FromValue> FromValue for OneOrMore<T> {
    fn expected() -> String {
        format!("{}, or a list of those", T::expected())
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(match Vec::from_value(value)? {
            Some(items) => Some(Self(items)),
            None => T::from_value(value)?.map(|item| Self(vec![item])),
        })
    }
}

type Gradients = Option<OneOrMore<Option<Tensor>>>;

fn listed(gradients: Gradients) -> Vec<Option<Tensor>> {
    gradients.map(|gradients| gradients.0).unwrap_or_default()
}

impl ObjectType for GradFn {
    fn type_name(&self) -> &'static str {
        "Node"
    }

    fn repr(&self, _: &Object, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{self:?}")
    }
}

family! {
    /// Adds this tensor's gradient to the `grad` of every leaf that it depends on, or only of `inputs`.
    /// >>> let x = torch.ones(2, requires_grad=True); (x * 3).sum().backward(); x.grad
    [Tensor] fn backward(
        input: Tensor, gradient: Option<Tensor> = None, retain_graph: Option<bool> = None, create_graph: bool = false,
        inputs: Option<OneOrMore<Tensor>> = None,
    ) => input.backward_with(BackwardOptions { gradient, retain_graph, create_graph, inputs: inputs.map(|only| only.0) });
    /// `backward` from several tensors at once.
    /// >>> let x = torch.ones(2, requires_grad=True); torch.autograd.backward([x.sum(), x.mean()]); x.grad
    ["torch.autograd"] fn backward(
        tensors: OneOrMore<Tensor>, grad_tensors: Gradients = None, retain_graph: Option<bool> = None,
        create_graph: bool = false; inputs: Option<OneOrMore<Tensor>> = None,
    ) => backward(&tensors.0, &listed(grad_tensors), retain_graph, create_graph, inputs.map(|only| only.0));
    /// The gradients of `outputs` with respect to `inputs`. No leaf's `grad` changes.
    /// >>> let x = torch.tensor(3.0, requires_grad=True); torch.autograd.grad(x ** 2, x)
    ["torch.autograd"] fn grad(
        outputs: OneOrMore<Tensor>, inputs: OneOrMore<Tensor>, grad_outputs: Gradients = None,
        retain_graph: Option<bool> = None, create_graph: bool = false;
        allow_unused: bool = false, materialize_grads: bool = false,
    ) => {
        let options = GradOptions { grad_outputs: listed(grad_outputs), retain_graph, create_graph, materialize_grads };
        optional_grads(&outputs.0, &inputs.0, &options, allow_unused).map(crate::Value::tuple)
    };

    /// The gradient accumulated in this leaf, or None.
    /// >>> let x = torch.ones(2, requires_grad=True); x.sum().backward(); x.grad
    [Tensor] get grad(input: Tensor) => input.grad();
    /// Replaces or clears the gradient.
    /// >>> let x = torch.ones(2, requires_grad=True); x.sum().backward(); x.grad = None;
    [Tensor] set grad(input: Tensor, value: Option<Tensor>) => input.set_grad(value.as_ref());
    /// Whether gradients are computed for this tensor.
    /// >>> (torch.ones(2, requires_grad=True) * 2).requires_grad
    [Tensor] get requires_grad(input: Tensor) => input.requires_grad();
    /// Sets whether gradients are computed for this leaf.
    /// >>> let x = torch.ones(2); x.requires_grad = True; x
    [Tensor] set requires_grad(input: Tensor, value: bool) => input.requires_grad_(value).map(drop);
    /// Sets whether gradients are computed for this leaf, and returns it.
    /// >>> torch.ones(2).requires_grad_()
    [Tensor] fn requires_grad_(input: Tensor, requires_grad: bool = true) => input.requires_grad_(requires_grad);
    /// Makes this tensor a leaf that does not require grad, and returns it.
    /// >>> (torch.ones(2, requires_grad=True) * 2).detach_()
    [Tensor] fn detach_(input: Tensor) => input.detach_();
    /// Whether no recorded operation made this tensor.
    /// >>> (torch.ones(2, requires_grad=True) * 2).is_leaf
    [Tensor] get is_leaf(input: Tensor) => input.is_leaf();
    /// The recorded operation that made this tensor, or None.
    /// >>> (torch.ones(2, requires_grad=True) * 2).grad_fn
    [Tensor] get grad_fn(input: Tensor) => input.grad_fn().map(Object::new);
    /// PyTorch's name for a recorded operation.
    /// >>> torch.ones(2, requires_grad=True).exp().grad_fn.name()
    [Node] fn name(node: Arc<GradFn>) => node.name();
    /// As `detach()`, but autograd does not notice writes to it.
    /// >>> let w = torch.ones(2, requires_grad=True); w.data.mul_(2); w
    [Tensor] get data(input: Tensor) => input.data();
    /// Makes this tensor show another's elements, and keeps its identity.
    /// >>> let w = torch.ones(2, requires_grad=True); w.data = torch.zeros(3); w
    [Tensor] set data(input: Tensor, value: Tensor) => input.set_data(&value);
}
