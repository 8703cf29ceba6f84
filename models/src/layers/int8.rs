//! Layers whose weight is in 8-bit blocks. It is a pair of buffers, so nothing trains it.

use mindtorch::internal::{dequantize_int8, int8_linear};
use mindtorch::nn::functional::{LookupOptions, embedding};
use mindtorch::nn::{self, Forward, Module};
use mindtorch::{Result, Tensor};

nn::module! {
    #[derive(Clone)]
    pub(crate) struct Int8Linear {
        /// `[outputs, inputs]`
        pub qweight: Tensor,
        pub scales: Tensor,
        pub bias: Option<Tensor>,
    }

    /// A table of tokens that shares its blocks with the last layer.
    pub(crate) struct Int8Embedding {
        pub qweight: Tensor,
        pub scales: Tensor,
    }
}

impl Forward for Int8Linear {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let product = int8_linear(x, &self.qweight, &self.scales)?;
        // Under autocast the product may be the narrower.
        self.bias.as_ref().map_or(Ok(product.clone()), |bias| product.add(bias.to(product.dtype())?))
    }
}

impl Forward for Int8Embedding {
    fn forward(&self, ids: &Tensor) -> Result<Tensor> {
        let scales = embedding(ids, &self.scales, LookupOptions::default())?;
        let values = self.qweight.index_select(0, &ids.ravel()?)?;
        dequantize_int8(&values.view([&ids.shape()[..], &[self.qweight.size(1)?]].concat())?, &scales)
    }
}

/// The integers of every such linear layer in a module.
pub(crate) fn weights_in(module: &Module) -> Vec<Tensor> {
    module.modules().iter().filter_map(|layer| Some(layer.typed::<Int8Linear>().ok()??.qweight)).collect()
}
