//! Initial values for parameters, from PyTorch's random stream.
//!
//! Each function overwrites its tensor without recording, and returns it. The random ones draw from the default
//! generator; [`With`] has them as methods for any other.
//!
//! ```
//! use mindtorch::nn::{Linear, init};
//!
//! let layer = Linear::new(4, 2)?;
//! init::xavier_uniform_(&layer.tensor("weight")?, init::Nonlinearity::Relu.gain())?;
//! init::zeros_(&layer.tensor("bias")?)?;
//! # Ok::<(), mindtorch::Error>(())
//! ```

mod fan;
mod random;
pub(super) mod rows;
mod structured;

pub use fan::{FanMode, Nonlinearity, fan_in_and_fan_out};
pub use random::With;
pub use structured::{constant_, dirac_, eye_, ones_, zeros_};

use crate::base::{Result, default_generator};
use crate::tensor::Tensor;

/// [`With::uniform_`] from the default generator.
pub fn uniform_(tensor: &Tensor, low: f64, high: f64) -> Result<Tensor> {
    With(default_generator()).uniform_(tensor, low, high)
}

/// [`With::normal_`] from the default generator.
pub fn normal_(tensor: &Tensor, mean: f64, std: f64) -> Result<Tensor> {
    With(default_generator()).normal_(tensor, mean, std)
}

/// [`With::trunc_normal_`] from the default generator.
pub fn trunc_normal_(tensor: &Tensor, mean: f64, std: f64, low: f64, high: f64) -> Result<Tensor> {
    With(default_generator()).trunc_normal_(tensor, mean, std, low, high)
}

/// [`With::xavier_uniform_`] from the default generator.
pub fn xavier_uniform_(tensor: &Tensor, gain: f64) -> Result<Tensor> {
    With(default_generator()).xavier_uniform_(tensor, gain)
}

/// [`With::xavier_normal_`] from the default generator.
pub fn xavier_normal_(tensor: &Tensor, gain: f64) -> Result<Tensor> {
    With(default_generator()).xavier_normal_(tensor, gain)
}

/// [`With::kaiming_uniform_`] from the default generator.
pub fn kaiming_uniform_(tensor: &Tensor, mode: FanMode, nonlinearity: Nonlinearity) -> Result<Tensor> {
    With(default_generator()).kaiming_uniform_(tensor, mode, nonlinearity)
}

/// [`With::kaiming_normal_`] from the default generator.
pub fn kaiming_normal_(tensor: &Tensor, mode: FanMode, nonlinearity: Nonlinearity) -> Result<Tensor> {
    With(default_generator()).kaiming_normal_(tensor, mode, nonlinearity)
}

/// [`With::orthogonal_`] from the default generator.
pub fn orthogonal_(tensor: &Tensor, gain: f64) -> Result<Tensor> {
    With(default_generator()).orthogonal_(tensor, gain)
}

/// [`With::sparse_`] from the default generator.
pub fn sparse_(tensor: &Tensor, sparsity: f64, std: f64) -> Result<Tensor> {
    With(default_generator()).sparse_(tensor, sparsity, std)
}
