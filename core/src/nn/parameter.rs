//! Tensors that a module registers once they are assigned to it.

use crate::base::Result;
use crate::ops::optim::foreach;
use crate::signature::family;
use crate::tensor::Tensor;

/// PyTorch's `nn.Parameter`: a new leaf over `data`'s memory that requires grad, and that a module registers.
#[doc(alias = "Parameter")]
pub fn parameter(data: &Tensor) -> Result<Tensor> {
    marked(data, true)
}

pub(super) fn marked(data: &Tensor, requires_grad: bool) -> Result<Tensor> {
    let parameter = data.detach().requires_grad_(requires_grad)?;
    parameter.state().is_parameter = true;
    Ok(parameter)
}

fn buffer(data: &Tensor, persistent: bool) -> Result<Tensor> {
    let buffer = data.detach().requires_grad_(data.requires_grad())?;
    buffer.state().buffer_persists = Some(persistent);
    Ok(buffer)
}

impl Tensor {
    /// Whether a script's `nn.Buffer` made this tensor.
    #[doc(hidden)]
    pub fn is_buffer(&self) -> bool {
        self.state().buffer_persists.is_some()
    }

    /// Whether [`nn::parameter`](parameter) made this tensor.
    pub fn is_parameter(&self) -> bool {
        self.state().is_parameter
    }

    /// Drops the gradient, or else sets its elements to zero.
    pub(crate) fn clear_grad(&self, set_to_none: bool) -> Result<()> {
        Self::clear_grads(std::slice::from_ref(self), set_to_none)
    }

    /// The same for several, which a card zeroes together.
    pub(crate) fn clear_grads(parameters: &[Self], set_to_none: bool) -> Result<()> {
        let mut kept = Vec::new();
        for parameter in parameters {
            match parameter.grad().filter(|_| !set_to_none) {
                Some(grad) if grad.requires_grad() => parameter.set_grad(Some(&grad.zeros_like()?))?,
                Some(grad) => kept.push(grad),
                None => parameter.set_grad(None)?,
            }
        }
        foreach::zero_all(&kept)
    }
}

family! {
    /// A tensor that a module registers and trains once it is assigned to an attribute.
    /// >>> nn.Parameter(torch.ones(3))
    [nn] fn Parameter(data: Tensor, requires_grad: bool = true) => marked(&data, requires_grad);
    /// A tensor that a module registers as a buffer once it is assigned to an attribute.
    /// >>> let layer = nn.ReLU(); layer.count = nn.Buffer(torch.zeros(1)); layer.state_dict()
    [nn] fn Buffer(data: Tensor; persistent: bool = true) => buffer(&data, persistent);
}
