//! Custom functions written in a script, whose arguments need not all be tensors.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use super::custom::{Context, Function, apply};
use super::entry::OneOrMore;
use crate::base::{Result, ensure, error};
use crate::signature::{Many, family, setting};
use crate::tensor::Tensor;
use crate::value::{Dict, KeyIdentity, Object, ObjectType, Value};

/// A script's `ctx`. It holds a [`Context`] only while a call runs, so that it keeps no tensor alive.
#[derive(Default)]
struct FunctionCtx {
    context: Mutex<Context>,
    attributes: Dict,
    /// Whether each argument is a tensor.
    is_tensor: Vec<bool>,
    /// Whether backward gets None, rather than zeros, for an output that no gradient has reached.
    takes_none: AtomicBool,
}

impl ObjectType for FunctionCtx {
    fn type_name(&self) -> &'static str {
        "FunctionCtx"
    }
}

impl FunctionCtx {
    /// Calls `function` with this object and `arguments`, and lends it `context` meanwhile.
    fn lend(self: &Arc<Self>, context: &mut Context, function: &Object, arguments: Vec<Value>) -> Result<Value> {
        std::mem::swap(&mut *self.context.lock(), context);
        let result = function.call(&[vec![Object::from(self.clone()).into()], arguments].concat()[..]);
        std::mem::swap(&mut *self.context.lock(), context);
        result
    }

    fn needs_input_grad(&self) -> Vec<bool> {
        let mut needs = self.context.lock().needs_input_grad().to_vec().into_iter();
        self.is_tensor.iter().map(|&is_tensor| is_tensor && needs.next() == Some(true)).collect()
    }
}

struct Scripted {
    name: String,
    forward: Object,
    backward: Object,
    ctx: Arc<FunctionCtx>,
    /// Taken by the forward call.
    arguments: Mutex<Vec<Value>>,
    gave_a_list: Arc<AtomicBool>,
}

impl Function for Scripted {
    fn name(&self) -> &str {
        &self.name
    }

    fn forward(&self, context: &mut Context, _: &[Tensor]) -> Result<Vec<Tensor>> {
        let arguments = std::mem::take(&mut *self.arguments.lock());
        let result = self.ctx.lend(context, &self.forward, arguments)?;
        self.gave_a_list.store(!matches!(result, Value::Tensor(_)), Relaxed);
        Ok(setting::<OneOrMore<Tensor>>("forward's result", Some(result))?.0)
    }

    fn backward(&self, context: &Context, grads: &[Tensor]) -> Result<Vec<Option<Tensor>>> {
        let takes_none = self.ctx.takes_none.load(Relaxed);
        let given =
            grads.iter().zip(context.has_grad()).map(|(grad, &is_real)| (is_real || !takes_none).then_some(grad));
        let result = self.ctx.lend(&mut context.clone(), &self.backward, given.map(Value::from).collect())?;
        let grads = setting::<OneOrMore<Option<Tensor>>>("backward's result", Some(result))?.0;
        let (given, wanted) = (grads.len(), self.ctx.is_tensor.len());
        let enough = given >= wanted && grads[wanted..].iter().all(Option::is_none);
        ensure!(enough, Autograd, "{}'s backward gave {given} gradients for {wanted} arguments", self.name);
        Ok(grads
            .into_iter()
            .zip(&self.ctx.is_tensor)
            .filter(|&(_, &is_tensor)| is_tensor)
            .map(|(grad, _)| grad)
            .collect())
    }
}

/// `Name.apply(arguments)` for a script class with `forward(ctx, ...)` and `backward(ctx, ...)`.
pub fn apply_script_function(name: &str, forward: Object, backward: Object, arguments: &[Value]) -> Result<Value> {
    let is_tensor = arguments.iter().map(|argument| matches!(argument, Value::Tensor(_))).collect();
    let inputs: Vec<Tensor> = arguments.iter().filter_map(|argument| argument.clone().into_tensor().ok()).collect();
    let (ctx, gave_a_list) =
        (Arc::new(FunctionCtx { is_tensor, ..FunctionCtx::default() }), Arc::<AtomicBool>::default());
    let arguments = Mutex::new(arguments.to_vec());
    let function = Scripted { name: name.into(), forward, backward, ctx, arguments, gave_a_list: gave_a_list.clone() };
    let mut outputs = apply(function, &inputs)?;
    Ok(if gave_a_list.load(Relaxed) { Value::tuple(outputs) } else { outputs.pop().into() })
}

/// Gives each row the same example: a whole custom function.
macro_rules! with_example {
    ($(#[doc = $doc:literal] $kind:ident $name:ident $parameters:tt => $body:expr;)+) => {
        family! {$(
            #[doc = $doc]
            /// >>> class Scale(torch.autograd.Function) {
            /// >>>     fn forward(ctx, x, factor) {
            /// >>>         let positive = (x > 0).float();
            /// >>>         ctx.mark_non_differentiable(positive);
            /// >>>         ctx.save_for_backward(positive);
            /// >>>         ctx.set_materialize_grads(False);
            /// >>>         ctx.factor = factor;
            /// >>>         (x * positive * factor, positive)
            /// >>>     }
            /// >>>     fn backward(ctx, grad, unused) {
            /// >>>         (if ctx.needs_input_grad[0] { grad * ctx.saved_tensors[0] * ctx.factor }, None)
            /// >>>     }
            /// >>> }
            /// >>> Scale.apply(torch.ones(2, requires_grad=True), 3)[0].sum().backward();
            [FunctionCtx] $kind $name $parameters => $body;
        )+}
    };
}

with_example! {
    /// Keeps tensors for the backward pass.
    fn save_for_backward(ctx: Arc<FunctionCtx>, tensors: Many<Vec<Tensor>>)
        => ctx.context.lock().save_for_backward(&tensors.0);
    /// The tensors given to `save_for_backward`.
    get saved_tensors(ctx: Arc<FunctionCtx>) => Value::tuple(ctx.context.lock().saved_tensors());
    /// Whether each argument needs a gradient.
    get needs_input_grad(ctx: Arc<FunctionCtx>) => Value::tuple(ctx.needs_input_grad());
    /// Says that no gradient passes through these outputs.
    fn mark_non_differentiable(ctx: Arc<FunctionCtx>, outputs: Many<Vec<Tensor>>)
        => outputs.0.iter().for_each(|output| ctx.context.lock().mark_non_differentiable(output));
    /// Says whether backward gets zeros, as it does at first, or None for an output that no gradient has reached.
    fn set_materialize_grads(ctx: Arc<FunctionCtx>, value: bool) => ctx.takes_none.store(!value, Relaxed);
    /// A value that forward left for backward.
    fn __getattr__(ctx: Arc<FunctionCtx>, name: String)
        => ctx.attributes.with_entry(&KeyIdentity::Str(&name), |value| value.clone())
            .ok_or_else(|| error!(Argument, "ctx has no attribute `{name}`"));
    /// Leaves a value for backward.
    fn __setattr__(ctx: Arc<FunctionCtx>, name: String, value: Value) => drop(ctx.attributes.insert(name, value));
}
