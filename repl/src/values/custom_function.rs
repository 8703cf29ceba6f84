//! Script classes that derive from `torch.autograd.Function`.

use std::sync::Arc;

use mindtorch::internal::apply_script_function;
use mindtorch::{Object, Value};

use super::class::Class;
use super::{Args, Callable, Dynamic, Handle, Result, function, library};
use crate::fault::fail;

/// What such a class inherits: `apply`.
pub(super) fn member(class: &Arc<Class>, name: &str) -> Option<Dynamic> {
    (name == "apply" && class.library_base() == Some("Function")).then(|| function(Apply(Arc::clone(class))))
}

struct Apply(Arc<Class>);

impl Apply {
    fn step(&self, name: &str) -> Result<Object> {
        match self.0.method(name).map(|method| Handle::Function(Arc::clone(method)).into_value()) {
            Some(Value::Object(step)) => Ok(step),
            _ => fail!("{} has no `{name}`; define `fn {name}(ctx, ...)`", self.0.name),
        }
    }
}

impl Callable for Apply {
    fn name(&self) -> &str {
        "apply"
    }

    fn call(&self, args: Args) -> Result {
        if let Some((keyword, _)) = args.keywords.first() {
            fail!("{}.apply takes no keyword arguments; pass `{keyword}` by position", self.0.name);
        }
        let (forward, backward) = (self.step("forward")?, self.step("backward")?);
        library::call_script(args, |given| apply_script_function(&self.0.name, forward, backward, given.positional))
    }
}
