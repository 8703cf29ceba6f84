//! Callbacks around a module's forward.

use std::any::Any;
use std::sync::Arc;

use super::Module;
use super::backward_hooks::BackwardHooks;
use crate::base::{HookHandle, Hooks, Result, Tracer, bail};
use crate::signature::{Callable, FromValue, family, setting};
use crate::value::{Arguments, Dict, Value};

/// The positional and keyword arguments that a hook gives in place of a call's.
type Replacement = (Vec<Value>, Vec<(String, Value)>);
type Before = dyn Fn(&Module, Arguments<'_>) -> Result<Option<Replacement>> + Send + Sync;
type After = dyn Fn(&Module, Arguments<'_>, &Value) -> Result<Option<Value>> + Send + Sync;

/// Runs a module's calls, hooks and all, as `fully_shard` does with the weights that it has gathered.
pub(crate) trait Wrapper: Any + Send + Sync {
    fn around(
        self: Arc<Self>,
        module: &Module,
        arguments: Arguments<'_>,
        inner: &dyn Fn(Arguments<'_>) -> Result<Value>,
    ) -> Result<Value>;
}

#[derive(Clone, Default)]
pub(super) struct ModuleHooks {
    /// At most one.
    wrapper: Hooks<dyn Wrapper>,
    before: Hooks<Before>,
    after: Hooks<After>,
    pub(super) backward: BackwardHooks,
}

fn in_effect<'a>(replaced: &'a Option<Replacement>, given: Arguments<'a>) -> Arguments<'a> {
    replaced.as_ref().map_or(given, |(positional, keywords)| Arguments { positional, keywords })
}

impl ModuleHooks {
    pub(super) fn trace(&self, tracer: &mut Tracer) {
        self.before.trace(tracer);
        self.after.trace(tracer);
        self.backward.trace(tracer);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.before.current().is_empty() && self.after.current().is_empty() && self.backward.is_empty()
    }

    pub(super) fn clear(&self) {
        self.before.clear();
        self.after.clear();
        self.backward.clear();
    }

    /// Runs the module's computation between its hooks.
    #[inline]
    pub(super) fn around(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        module.wrapped(arguments, |arguments| self.between(module, arguments))
    }

    #[inline]
    fn between(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let mut replaced = None;
        for hook in self.before.current() {
            replaced = hook(module, in_effect(&replaced, arguments))?.or(replaced);
        }
        let arguments = in_effect(&replaced, arguments);
        match self.backward.for_call(module) {
            None => self.compute(module, arguments),
            Some(call) => call.run(arguments, &|arguments| self.compute(module, arguments)),
        }
    }

    #[inline]
    fn compute(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let (output, hooks) = (module.compute(arguments)?, self.after.current());
        hooks.iter().try_fold(output, |output, hook| Ok(hook(module, arguments, &output)?.unwrap_or(output)))
    }
}

impl Module {
    #[inline]
    pub(crate) fn wrapper(&self) -> Option<Arc<dyn Wrapper>> {
        self.hooks().wrapper.current().pop()
    }

    pub(crate) fn set_wrapper(&self, wrapper: Arc<dyn Wrapper>) {
        self.hooks().wrapper.clear();
        self.hooks().wrapper.add(wrapper);
    }

    #[inline]
    pub(super) fn wrapped(
        &self,
        arguments: Arguments<'_>,
        inner: impl Fn(Arguments<'_>) -> Result<Value>,
    ) -> Result<Value> {
        match self.wrapper() {
            None => inner(arguments),
            Some(wrapper) => wrapper.around(self, arguments, &inner),
        }
    }

    /// Calls `hook` with the module and its positional arguments before each call. It may return other arguments.
    pub fn register_forward_pre_hook(
        &self,
        hook: impl Fn(&Self, &[Value]) -> Result<Option<Vec<Value>>> + Send + Sync + 'static,
    ) -> HookHandle {
        self.hooks().before.add(Arc::new(move |module, arguments| {
            Ok(hook(module, arguments.positional)?.map(|positional| (positional, arguments.keywords.to_vec())))
        }))
    }

    /// Calls `hook` with the module, its positional arguments and its output after each call. It may return another
    /// output.
    pub fn register_forward_hook(
        &self,
        hook: impl Fn(&Self, &[Value], &Value) -> Result<Option<Value>> + Send + Sync + 'static,
    ) -> HookHandle {
        self.hooks().after.add(Arc::new(move |module, arguments, output| hook(module, arguments.positional, output)))
    }
}

fn keywords_of(arguments: Arguments<'_>) -> Dict {
    arguments.keywords.iter().map(|(name, value)| (name.as_str(), value.clone())).collect()
}

/// What a script's hook is given first.
fn leading(module: &Module, arguments: Arguments<'_>, keywords: Option<Dict>) -> Vec<Value> {
    [module.into(), Value::tuple(arguments.positional.to_vec())].into_iter().chain(keywords.map(Value::from)).collect()
}

fn run_before(
    hook: &Callable,
    module: &Module,
    arguments: Arguments<'_>,
    with_kwargs: bool,
) -> Result<Option<Replacement>> {
    let keywords = with_kwargs.then(|| keywords_of(arguments));
    Ok(Some(match (hook.0.call_as_hook(&leading(module, arguments, keywords.clone()))?, keywords) {
        (Value::None, None) => return Ok(None),
        // The hook may have changed the dict.
        (Value::None, Some(keywords)) => (arguments.positional.to_vec(), keywords.to_keywords()?),
        (Value::List(inputs) | Value::Tuple(inputs), None) => (inputs, arguments.keywords.to_vec()),
        (input, None) => (vec![input], arguments.keywords.to_vec()),
        (pair, Some(_)) => match Vec::<Value>::from_value(&pair)?.as_deref() {
            Some([inputs, Value::Dict(keywords)]) => (setting("args", Some(inputs.clone()))?, keywords.to_keywords()?),
            _ => bail!(Argument, "a hook with `with_kwargs` must give None or (args, kwargs)"),
        },
    }))
}

family! {
    /// Calls `hook(module, inputs)` before each call. Unless it returns None, its result replaces the inputs.
    /// With `with_kwargs` it also gets the keywords, and gives both. With `prepend` it runs before the earlier hooks.
    /// >>> let layer = nn.ReLU(); layer.register_forward_pre_hook(|m, inputs| -inputs[0]); layer(-torch.ones(2))
    [Module] fn register_forward_pre_hook(
        module: Module, hook: Callable; prepend: bool = false, with_kwargs: bool = false,
    ) => {
        let (held, hooks) = (hook.0.weak_link(), &module.hooks().before);
        let handle = hooks.add(Arc::new(move |module, arguments| run_before(&hook, module, arguments, with_kwargs)));
        hooks.settle_last(held, prepend);
        handle
    };
    /// Calls `hook(module, inputs, output)` after each call. Unless it returns None, its result replaces the output.
    /// With `with_kwargs` it gets the keywords before the output. With `prepend` it runs before the earlier hooks.
    /// >>> let layer = nn.ReLU(); layer.register_forward_hook(|m, inputs, output| output * 2); layer(torch.ones(2))
    [Module] fn register_forward_hook(
        module: Module, hook: Callable; prepend: bool = false, with_kwargs: bool = false,
    ) => {
        let (held, hooks) = (hook.0.weak_link(), &module.hooks().after);
        let handle = hooks.add(Arc::new(move |module, arguments, output| {
            let mut given = leading(module, arguments, with_kwargs.then(|| keywords_of(arguments)));
            given.push(output.clone());
            Ok(Some(hook.0.call_as_hook(&given)?).filter(|result| !matches!(result, Value::None)))
        }));
        hooks.settle_last(held, prepend);
        handle
    };
}
