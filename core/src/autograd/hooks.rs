//! Watching and changing gradients as they pass.

use std::sync::Arc;

use super::entry::link_of;
use crate::base::{HookHandle, Result, error, named};
use crate::signature::{Callable, family, setting};
use crate::tensor::{AtEnd, Edge, Tensor};
use crate::value::{Object, ObjectType, Value};

impl Tensor {
    /// Calls `hook` with this tensor's gradient in each backward pass. A tensor that it returns replaces the gradient.
    pub fn register_hook(
        &self,
        hook: impl Fn(&Self) -> Result<Option<Self>> + Send + Sync + 'static,
    ) -> Result<HookHandle> {
        let edge = named("register_hook", || link_of(self, "the tensor"))?.edge;
        let Edge { node, output } = edge.ok_or_else(|| error!(Autograd, "the tensor has no gradient"))?;
        Ok(node.hooks().add(Arc::new(move |position, grad| if position == output { hook(grad) } else { Ok(None) })))
    }

    /// Calls `hook` each time that backward has added to this leaf's gradient.
    pub(crate) fn after_accumulation(
        &self,
        hook: impl Fn(&mut AtEnd) -> Result<()> + Send + Sync + 'static,
    ) -> Result<()> {
        let edge =
            link_of(self, "the parameter")?.edge.ok_or_else(|| error!(Autograd, "the tensor has no gradient"))?;
        edge.node.leaf_hooks().add(Arc::new(hook));
        Ok(())
    }

    /// Makes a computed tensor accumulate a [`grad`](Tensor::grad), as a leaf does.
    pub fn retain_grad(&self) -> Result<()> {
        named("retain_grad", || link_of(self, "the tensor"))?;
        let mut state = self.current_state();
        if !state.is_leaf_requiring_grad() && !state.retains_grad {
            state.retains_grad = true;
            self.keep_retaining(&state);
        }
        Ok(())
    }
}

impl ObjectType for HookHandle {
    fn type_name(&self) -> &'static str {
        "RemovableHandle"
    }
}

impl From<HookHandle> for Value {
    fn from(handle: HookHandle) -> Self {
        Object::new(handle).into()
    }
}

family! {
    /// Calls `hook` with this tensor's gradient in each backward pass. A tensor that it returns replaces the gradient.
    /// >>> let x = torch.ones(2, requires_grad=True); x.register_hook(|grad| grad * 2); x.sum().backward(); x.grad
    [Tensor] fn register_hook(input: Tensor, hook: Callable)
        => {
            let held = hook.0.weak_link();
            let run = move |grad: &Tensor| setting("the hook's result", Some(hook.0.call_as_hook(&[grad.into()])?));
            input.register_hook(run).inspect(|_| input.last_hook_holds(held))
        };
    /// Makes a computed tensor accumulate a `grad`, as a leaf does.
    /// >>> let y = torch.ones(2, requires_grad=True) * 2; y.retain_grad(); y.sum().backward(); y.grad
    [Tensor] fn retain_grad(input: Tensor) => input.retain_grad();
    /// Stops a hook from being called.
    /// >>> torch.ones(2, requires_grad=True).register_hook(|grad| grad).remove()
    [RemovableHandle] fn remove(handle: Arc<HookHandle>) => handle.remove();
}
