//! Probability distributions that can be sampled, scored and differentiated.
//!
//! ```
//! use mindtorch::distributions::{Distribution, kl_divergence};
//!
//! let mean = mindtorch::tensor([0.0_f32, 2.0])?.requires_grad_(true)?;
//! let (posterior, prior) = (Distribution::normal(&mean, 1.0)?, Distribution::normal(0.0, 1.0)?);
//! assert_eq!(posterior.rsample([5])?.shape(), [5, 2]);
//! kl_divergence(&posterior, &prior)?.sum()?.backward()?;
//! assert_eq!(mean.grad().unwrap().to_vec::<f32>()?, [0.0, 2.0]);
//! # Ok::<(), mindtorch::Error>(())
//! ```

mod constraint;
mod discrete;
mod distribution;
mod divergence;
mod gamma;
mod gamma_draws;
mod gamma_slopes;
mod independent;
mod law;
mod multivariate_normal;
mod normal;
mod transform;
mod transformed;
mod uniform;

pub use distribution::{Distribution, set_default_validate_args};
pub use divergence::kl_divergence;
pub use transform::Transform;

use crate::signature::Family;

pub(crate) static FAMILIES: &[&Family] = &[
    &discrete::FAMILY,
    &distribution::FAMILY,
    &divergence::FAMILY,
    &gamma::FAMILY,
    &independent::FAMILY,
    &multivariate_normal::FAMILY,
    &normal::FAMILY,
    &transform::FAMILY,
    &transformed::FAMILY,
    &uniform::FAMILY,
];
