//! Callbacks around a module's forward.

use std::sync::Arc;

use super::Module;
use crate::base::{HookHandle, Hooks, Result, Tracer};
use crate::signature::{Callable, family};
use crate::value::{Arguments, Value};

type Before = dyn Fn(&Module, &[Value]) -> Result<Option<Vec<Value>>> + Send + Sync;
type After = dyn Fn(&Module, &[Value], &Value) -> Result<Option<Value>> + Send + Sync;

#[derive(Clone, Default)]
pub(super) struct ForwardHooks {
    before: Hooks<Before>,
    after: Hooks<After>,
}

impl ForwardHooks {
    pub(super) fn trace(&self, tracer: &mut Tracer) {
        self.before.trace(tracer);
        self.after.trace(tracer);
    }

    pub(super) fn clear(&self) {
        self.before.clear();
        self.after.clear();
    }

    /// Runs the module's computation between its hooks.
    #[inline]
    pub(super) fn around(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let mut replaced: Option<Vec<Value>> = None;
        for hook in self.before.current() {
            replaced = hook(module, replaced.as_deref().unwrap_or(arguments.positional))?.or(replaced);
        }
        let positional = replaced.as_deref().unwrap_or(arguments.positional);
        let output = module.compute(Arguments { positional, ..arguments })?;
        self.after
            .current()
            .iter()
            .try_fold(output, |output, hook| Ok(hook(module, positional, &output)?.unwrap_or(output)))
    }
}

impl Module {
    /// Calls `hook` with the module and its positional arguments before each call. It may return other arguments.
    pub fn register_forward_pre_hook(
        &self,
        hook: impl Fn(&Self, &[Value]) -> Result<Option<Vec<Value>>> + Send + Sync + 'static,
    ) -> HookHandle {
        self.hooks().before.add(Arc::new(hook))
    }

    /// Calls `hook` with the module, its positional arguments and its output after each call. It may return another
    /// output.
    pub fn register_forward_hook(
        &self,
        hook: impl Fn(&Self, &[Value], &Value) -> Result<Option<Value>> + Send + Sync + 'static,
    ) -> HookHandle {
        self.hooks().after.add(Arc::new(hook))
    }
}

family! {
    /// Calls `hook(module, inputs)` before each call. Unless it returns None, its result replaces the inputs.
    /// >>> let layer = nn.ReLU(); layer.register_forward_pre_hook(|m, inputs| -inputs[0]); layer(-torch.ones(2))
    [Module] fn register_forward_pre_hook(module: Module, hook: Callable)
        => {
            let held = hook.0.weak_link();
            let handle = module.register_forward_pre_hook(move |module, inputs| {
                Ok(match hook.0.call_as_hook(&[module.into(), Value::tuple(inputs.to_vec())])? {
                    Value::None => None,
                    Value::List(inputs) | Value::Tuple(inputs) => Some(inputs),
                    input => Some(vec![input]),
                })
            });
            module.hooks().before.last_holds(held);
            handle
        };
    /// Calls `hook(module, inputs, output)` after each call. Unless it returns None, its result replaces the output.
    /// >>> let layer = nn.ReLU(); layer.register_forward_hook(|m, inputs, output| output * 2); layer(torch.ones(2))
    [Module] fn register_forward_hook(module: Module, hook: Callable)
        => {
            let held = hook.0.weak_link();
            let handle = module.register_forward_hook(move |module, inputs, output| {
                let result = hook.0.call_as_hook(&[module.into(), Value::tuple(inputs.to_vec()), output.clone()])?;
                Ok(Some(result).filter(|result| !matches!(result, Value::None)))
            });
            module.hooks().after.last_holds(held);
            handle
        };
}
