//! Gradient clipping, and parameters as one vector.

use crate::base::{Result, ensure, named};
use crate::ops::optim::foreach;
use crate::ops::public::{cat, zeros};
use crate::signature::{OneOrMany, family};
use crate::tensor::{Tensor, no_grad};

/// Scales the gradients down so that their joint norm of order `norm_type` is at most `max_norm`.
///
/// It gives the norm that they had. Nothing is read back from a card.
pub fn clip_grad_norm_(parameters: &[Tensor], max_norm: f64, norm_type: f64) -> Result<Tensor> {
    clip_norm(parameters, max_norm, norm_type, false)
}

fn clip_norm(parameters: &[Tensor], max_norm: f64, norm_type: f64, must_be_finite: bool) -> Result<Tensor> {
    let _untracked = no_grad();
    named("clip_grad_norm_", || {
        let grads: Vec<Tensor> = parameters.iter().filter_map(Tensor::marked_grad).collect();
        let Some(device) = grads.first().map(Tensor::device) else { return zeros([0_i64; 0], ()) };
        let total = match crate::nn::shard_norm::norm_of_shards(&grads, norm_type)? {
            Some(total) => total,
            None => {
                let norms = foreach::norms(&grads, norm_type)?.into_iter().map(|norms| norms.to(device));
                cat(&norms.collect::<Result<Vec<_>>>()?, 0)?.vector_norm(norm_type, (), false)?
            }
        };
        ensure!(
            !must_be_finite || total.item::<f64>()?.is_finite(),
            Autograd,
            "the gradients' norm is infinite or NaN"
        );
        let factor = total.add(1e-6)?.reciprocal()?.mul_(max_norm)?.clamp_max(1.0)?;
        foreach::multiply_all(&grads, &factor)?;
        Ok(total)
    })
}

/// Limits every element of the gradients to `[-clip_value, clip_value]`.
pub fn clip_grad_value_(parameters: &[Tensor], clip_value: f64) -> Result<()> {
    let _untracked = no_grad();
    parameters.iter().filter_map(Tensor::grad).try_for_each(|grad| grad.clamp_(-clip_value, clip_value).map(drop))
}

/// The elements of all the parameters, one after another.
pub fn parameters_to_vector(parameters: &[Tensor]) -> Result<Tensor> {
    cat(&parameters.iter().map(|parameter| parameter.reshape(-1)).collect::<Result<Vec<_>>>()?, 0)
}

/// Makes the parameters views of `vector`, undoing [`parameters_to_vector`].
pub fn vector_to_parameters(vector: &Tensor, parameters: &[Tensor]) -> Result<()> {
    let parts = vector.detach().split_with_sizes(parameters.iter().map(Tensor::numel).collect::<Vec<_>>(), 0)?;
    parameters.iter().zip(parts).try_for_each(|(parameter, part)| parameter.set_data(&part.view(parameter.shape())?))
}

family! {
    /// Scales the gradients down so that their joint norm is at most `max_norm`, and gives the norm that they had.
    /// >>> let layer = nn.Linear(2, 1); layer(torch.ones(2)).backward();
    /// >>> nn.utils.clip_grad_norm_(layer.parameters(), 1.0)
    ["torch.nn.utils"] fn clip_grad_norm_(
        parameters: OneOrMany<Tensor>, max_norm: f64, norm_type: f64 = 2, error_if_nonfinite: bool = false,
    ) => clip_norm(&parameters.0, max_norm, norm_type, error_if_nonfinite);
    /// Limits every element of the gradients to the range from `-clip_value` to `clip_value`.
    /// >>> nn.utils.clip_grad_value_(nn.Linear(2, 1).parameters(), 0.5)
    ["torch.nn.utils"] fn clip_grad_value_(parameters: OneOrMany<Tensor>, clip_value: f64)
        => clip_grad_value_(&parameters.0, clip_value);
    /// The elements of all the parameters, one after another.
    /// >>> nn.utils.parameters_to_vector(nn.Linear(2, 1).parameters()).shape
    ["torch.nn.utils"] fn parameters_to_vector(parameters: Vec<Tensor>) => parameters_to_vector(&parameters);
    /// Makes the parameters views of a vector's elements.
    /// >>> nn.utils.vector_to_parameters(torch.zeros(3), nn.Linear(2, 1).parameters())
    ["torch.nn.utils"] fn vector_to_parameters(vec: Tensor, parameters: Vec<Tensor>)
        => vector_to_parameters(&vec, &parameters);
}
