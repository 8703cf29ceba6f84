//! The gradients of a function that is run again for them.

use super::{GradOptions, grad};
use crate::base::Result;
use crate::tensor::{Tensor, enable_grad, is_grad_enabled};

impl Tensor {
    /// From this gradient of `function`'s result to those of its `wanted` inputs. The others are empty.
    pub(crate) fn pulled_back(
        &self,
        function: &dyn Fn(&[&Self]) -> Result<Self>,
        inputs: &[&Self],
        wanted: &[bool],
    ) -> Result<Vec<Self>> {
        let create_graph = is_grad_enabled() && inputs.iter().chain([&self]).any(|tensor| tensor.requires_grad());
        let _tracked = enable_grad();
        // Each input gets a node of its own, so that nothing is counted twice where one was computed from another.
        let own = |(input, &wanted): (&&Self, &bool)| match create_graph && input.requires_grad() {
            true => input.copy(),
            false => input.detach().requires_grad_(wanted),
        };
        let inputs = inputs.iter().zip(wanted).map(own).collect::<Result<Vec<_>>>()?;
        let result = function(&inputs.iter().collect::<Vec<_>>())?;
        let asked: Vec<&Self> = inputs.iter().zip(wanted).filter(|pair| *pair.1).map(|pair| pair.0).collect();
        let options = GradOptions::default().grad_outputs(vec![Some(self.clone())]).create_graph(create_graph);
        let mut grads = grad(&[result], &asked, options.materialize_grads(true))?.into_iter();
        wanted
            .iter()
            .map(|&wanted| wanted.then(|| grads.next()).flatten().map_or_else(|| self.new_zeros(0), Ok))
            .collect()
    }
}
