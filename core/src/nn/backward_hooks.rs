//! Callbacks for the gradients that enter and leave a module.
//!
//! A hooked call passes its positional arguments through one node, and its outputs through another. The tensors that
//! come out are copies, because a write to shared memory would change a tensor behind its history's back.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Module;
use crate::base::{HookHandle, Hooks, Result, Tracer, ensure, warn_once};
use crate::ops::public::{TensorOptions, zeros};
use crate::signature::{Callable, family, setting};
use crate::tensor::{Backward, Edge, Function, Grads, Node, NodeInput, SavedValues, Tensor, is_grad_enabled};
use crate::value::{Arguments, Value};

/// One for each argument or output. What is no tensor has `None`, and so has an unused output.
type Gradients = Vec<Option<Tensor>>;
type Before = dyn Fn(&Module, &[Option<Tensor>]) -> Result<Option<Gradients>> + Send + Sync;
type After = dyn Fn(&Module, &[Option<Tensor>], &[Option<Tensor>]) -> Result<Option<Gradients>> + Send + Sync;

#[derive(Clone, Default)]
pub(super) struct BackwardHooks {
    before: Hooks<Before>,
    after: Hooks<After>,
}

impl BackwardHooks {
    pub(super) fn trace(&self, tracer: &mut Tracer) {
        self.before.trace(tracer);
        self.after.trace(tracer);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.before.current().is_empty() && self.after.current().is_empty()
    }

    pub(super) fn clear(&self) {
        self.before.clear();
        self.after.clear();
    }

    /// The hooks as they are now, if there are any and the call is recorded.
    #[inline]
    pub(super) fn for_call(&self, module: &Module) -> Option<Arc<HookedCall>> {
        let (before, after) = (self.before.current(), self.after.current());
        let is_hooked = !(before.is_empty() && after.is_empty()) && is_grad_enabled();
        is_hooked.then(|| Arc::new(HookedCall { module: module.clone(), before, after, grad_output: Mutex::default() }))
    }
}

pub(super) struct HookedCall {
    module: Module,
    before: Vec<Arc<Before>>,
    after: Vec<Arc<After>>,
    /// Kept from when a backward pass enters the module until it leaves.
    grad_output: Mutex<Option<Gradients>>,
}

#[derive(Clone, Copy)]
enum Side {
    Inputs,
    /// If no input needs a gradient, the pass never reaches the inputs' node, and this one has their number.
    Outputs {
        constant_inputs: Option<usize>,
    },
}

/// The node that one side's tensors pass through.
struct Tap {
    call: Arc<HookedCall>,
    side: Side,
    /// Where among all the values those are that need a gradient.
    positions: Vec<usize>,
    /// The shape, dtype and device of each value that is a tensor.
    specs: Vec<Option<NodeInput>>,
}

impl HookedCall {
    pub(super) fn run(
        self: Arc<Self>,
        arguments: Arguments<'_>,
        compute: &dyn Fn(Arguments<'_>) -> Result<Value>,
    ) -> Result<Value> {
        let mut inputs = arguments.positional.to_vec();
        let copies = self.tap(&mut inputs, Side::Inputs)?;
        let versions = || copies.iter().map(|copy| copy.snapshot().version()).collect::<Vec<_>>();
        let at_first = versions();
        let mut output = compute(Arguments { positional: &inputs, keywords: arguments.keywords })?;
        let name = self.module.class_name();
        ensure!(versions() == at_first, Autograd, "{name} has a backward hook, so it cannot change its input in place");
        let side = Side::Outputs { constant_inputs: copies.is_empty().then_some(inputs.len()) };
        match &mut output {
            Value::List(outputs) | Value::Tuple(outputs) => _ = self.tap(outputs, side)?,
            single @ Value::Tensor(_) => _ = self.tap(std::slice::from_mut(single), side)?,
            _ => warn_once(format!("the backward hooks of {name} never run, since it gives no tensor or tuple")),
        }
        Ok(output)
    }

    /// Replaces the tensors that need a gradient with copies that come from one node, and gives those.
    fn tap(self: &Arc<Self>, values: &mut [Value], side: Side) -> Result<Vec<Tensor>> {
        let tracked = |(position, value): (usize, &Value)| match value {
            Value::Tensor(tensor) => Some(((position, tensor.detach()), tensor.link()?)),
            _ => None,
        };
        let (tensors, links): (Vec<_>, Vec<_>) = values.iter().enumerate().filter_map(tracked).unzip();
        let positions = tensors.iter().map(|(position, _)| *position).collect();
        let spec = |value: &Value| Some(NodeInput::new(&value.clone().into_tensor().ok()?.snapshot(), None));
        let tap = Tap { call: self.clone(), side, positions, specs: values.iter().map(spec).collect() };
        let (node, mut copies) = (Node::new(tap, links.into(), SavedValues::new()), Vec::new());
        for (output, (position, tensor)) in tensors.into_iter().enumerate() {
            let copy = Tensor::new(tensor.copy()?.snapshot(), Some(Edge { node: node.clone(), output }));
            values[position] = (&copy).into();
            copies.push(copy);
        }
        Ok(copies)
    }

    fn leave(&self, grad_input: Gradients, grad_output: &[Option<Tensor>]) -> Result<Gradients> {
        self.after.iter().try_fold(grad_input, |grads, hook| replaced(hook(&self.module, &grads, grad_output)?, grads))
    }
}

fn replaced(given: Option<Gradients>, present: Gradients) -> Result<Gradients> {
    let Some(given) = given else { return Ok(present) };
    let (theirs, ours) = (given.len(), present.len());
    ensure!(theirs == ours, Autograd, "a backward hook gave {theirs} gradients in place of {ours}");
    for (new, old) in given.iter().zip(&present).filter_map(|(new, old)| new.as_ref().zip(old.as_ref())) {
        old.check_grad(new)?;
    }
    Ok(given)
}

impl Function for Tap {
    fn name(&self) -> String {
        "BackwardHookFunctionBackward".into()
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let gradient = |(position, spec): (usize, &Option<NodeInput>)| {
            let output = self.positions.iter().position(|&tracked| tracked == position);
            match (output.and_then(|output| step.grad_of(output)), spec, self.side) {
                // A hook may write to it, and other nodes may have been given the same memory.
                (Some(grad), ..) => grad.copy().map(Some),
                (None, Some(spec), Side::Inputs) => {
                    zeros(&spec.shape, TensorOptions::from(spec.device).dtype(spec.dtype)).map(Some)
                }
                _ => Ok(None),
            }
        };
        let (call, mut grads) =
            (&self.call, self.specs.iter().enumerate().map(gradient).collect::<Result<Gradients>>()?);
        if let Side::Outputs { constant_inputs } = self.side {
            grads = call.before.iter().try_fold(grads, |grads, hook| replaced(hook(&call.module, &grads)?, grads))?;
            if let Some(count) = constant_inputs {
                let is_idle = call.leave(vec![None; count], &grads)?.iter().all(Option::is_none);
                ensure!(is_idle, Autograd, "a backward hook gave a gradient, but no input of its module needs one");
            } else {
                *call.grad_output.lock() = Some(grads.clone());
            }
        } else {
            let entered = call.grad_output.lock().take();
            if let Some(grad_output) = entered {
                grads = call.leave(grads, &grad_output)?;
            }
        }
        Ok(self.positions.iter().map(|&position| grads[position].take()).collect())
    }
}

impl Module {
    /// Calls `hook` with the module and the gradients of its outputs, before backward goes through it. It may return
    /// other gradients.
    pub fn register_full_backward_pre_hook(
        &self,
        hook: impl Fn(&Self, &[Option<Tensor>]) -> Result<Option<Vec<Option<Tensor>>>> + Send + Sync + 'static,
    ) -> HookHandle {
        self.hooks().backward.before.add(Arc::new(hook))
    }

    /// Calls `hook` with the module and the gradients of its positional arguments and of its outputs, once backward has
    /// them. It may return others for the arguments. The parameters' `grad` is added to later.
    pub fn register_full_backward_hook(
        &self,
        hook: impl Fn(&Self, &[Option<Tensor>], &[Option<Tensor>]) -> Result<Option<Vec<Option<Tensor>>>>
        + Send
        + Sync
        + 'static,
    ) -> HookHandle {
        self.hooks().backward.after.add(Arc::new(hook))
    }
}

fn run_script(hook: &Callable, module: &Module, groups: &[&[Option<Tensor>]]) -> Result<Option<Gradients>> {
    let tuples = groups.iter().map(|grads| Value::tuple(grads.iter().cloned()));
    let given: Vec<Value> = std::iter::once(module.into()).chain(tuples).collect();
    setting("the hook's result", Some(hook.0.call_as_hook(&given)?))
}

family! {
    /// Calls `hook(module, grad_output)` before backward goes through the module. A tuple that it returns replaces
    /// `grad_output`.
    /// >>> let layer = nn.Linear(2, 1); layer.register_full_backward_pre_hook(|m, grads| (grads[0] * 2,));
    /// >>> layer(torch.ones(2)).backward(); layer.bias.grad
    [Module] fn register_full_backward_pre_hook(module: Module, hook: Callable, prepend: bool = false) => {
        let held = hook.0.weak_link();
        let handle = module.register_full_backward_pre_hook(move |module, grads| run_script(&hook, module, &[grads]));
        module.hooks().backward.before.settle_last(held, prepend);
        handle
    };
    /// Calls `hook(module, grad_input, grad_output)` once backward has both. A tuple that it returns replaces
    /// `grad_input`. The parameters' `grad` is added to later.
    /// >>> let layer = nn.Linear(2, 1); layer.register_full_backward_hook(|m, inputs, outputs| print(outputs[0]));
    /// >>> layer(torch.ones(2, requires_grad=True)).backward()
    [Module] fn register_full_backward_hook(module: Module, hook: Callable, prepend: bool = false) => {
        let held = hook.0.weak_link();
        let handle = module
            .register_full_backward_hook(move |module, inputs, outputs| run_script(&hook, module, &[inputs, outputs]));
        module.hooks().backward.after.settle_last(held, prepend);
        handle
    };
}
