//! The layers of a transformer's encoder and decoder.

use super::{MultiheadAttention, MultiheadAttentionOptions, required};
use crate::base::{DType, Device, Result, bail, error, options};
use crate::nn::layers::builtin::{Builtin, layer};
use crate::nn::{Dropout, LayerNorm, LayerNormOptions, Linear, LinearOptions, Module};
use crate::signature::{Callable, family, setting};
use crate::tensor::Tensor;
use crate::value::{Arguments, Value};

options! {
    /// The options of [`TransformerEncoderLayer`], [`TransformerDecoderLayer`] and [`Transformer`](super::Transformer).
    pub struct TransformerOptions {
        /// The width inside the feed-forward block.
        dim_feedforward: usize = 2048,
        /// The probability of each dropout.
        dropout: f64 = 0.1,
        /// `"relu"`, `"gelu"`, or a module or function of one tensor.
        activation: Value = "relu".into(),
        /// The `eps` of the norms.
        layer_norm_eps: f64 = 1e-5,
        /// Whether inputs and output are `(batch, positions, features)`.
        batch_first: bool = false,
        /// Whether a norm comes before each block, rather than after the residual sum.
        norm_first: bool = false,
        /// Whether the projections and norms have biases.
        bias: bool = true,
        /// Where the parameters are.
        device: Device = Device::CPU,
        /// The parameters' dtype.
        dtype: DType = DType::Float32,
    }
}

impl TransformerOptions {
    /// From the arguments of a script's call, in their order there.
    pub(super) fn from_arguments(
        (dim_feedforward, dropout, activation, layer_norm_eps): (usize, f64, Value, f64),
        [batch_first, norm_first, bias]: [bool; 3],
        device: Option<Device>,
        dtype: Option<DType>,
    ) -> Self {
        let (device, dtype) = (device.unwrap_or_default(), dtype.unwrap_or_default());
        Self { dim_feedforward, dropout, activation, layer_norm_eps, batch_first, norm_first, bias, device, dtype }
    }

    pub(super) fn norm(&self, d_model: usize) -> Result<Module> {
        let Self { layer_norm_eps: eps, bias, device, dtype, .. } = *self;
        let options = LayerNormOptions { eps, elementwise_affine: true, bias, device, dtype };
        LayerNorm::with_options([d_model], options).map(Module::from)
    }

    /// A layer with these attention blocks, followed by a feed-forward block.
    fn create(&self, kind: &'static Builtin, attentions: &[&str], d_model: usize, nhead: usize) -> Result<Module> {
        let Self { dim_feedforward, dropout, batch_first, bias, device, dtype, .. } = *self;
        match &self.activation {
            Value::Str(name) => drop(named_activation(name)?),
            other => drop(setting::<Callable>("activation", Some(other.clone()))?),
        }
        let layer = kind.create(&[("norm_first", self.norm_first.into())])?;
        for name in attentions {
            let options = MultiheadAttentionOptions { dropout, bias, batch_first, device, dtype, ..Default::default() };
            layer.add_module(name, MultiheadAttention::with_options(d_model, nhead, options)?)?;
        }
        let linear = |inputs, outputs| Linear::with_options(inputs, outputs, LinearOptions { bias, device, dtype });
        layer.add_module("linear1", linear(d_model, dim_feedforward)?)?;
        layer.add_module("dropout", Dropout::new(dropout)?)?;
        layer.add_module("linear2", linear(dim_feedforward, d_model)?)?;
        let blocks = &BLOCKS[..=attentions.len()];
        blocks.iter().try_for_each(|[norm, _]| layer.add_module(norm, self.norm(d_model)?))?;
        blocks.iter().try_for_each(|[_, name]| layer.add_module(name, Dropout::new(dropout)?))?;
        layer.set_attribute("activation", self.activation.clone())?;
        Ok(layer)
    }
}

/// The norm and the dropout of each residual block.
const BLOCKS: [[&str; 2]; 3] = [["norm1", "dropout1"], ["norm2", "dropout2"], ["norm3", "dropout3"]];

fn named_activation(name: &str) -> Result<fn(&Tensor) -> Result<Tensor>> {
    match name {
        "relu" => Ok(Tensor::relu),
        "gelu" => Ok(Tensor::gelu),
        _ => bail!(Argument, "activation is \"relu\", \"gelu\" or a function, not {name:?}"),
    }
}

/// Calls `module` with those of the `keywords` that have a value.
pub(super) fn call_with(module: &Module, positional: &[Value], keywords: &[(&str, Option<&Value>)]) -> Result<Value> {
    let keywords: Vec<_> =
        keywords.iter().filter_map(|&(name, value)| Some((name.to_owned(), value?.clone()))).collect();
    module.call(Arguments { positional, keywords: &keywords })
}

fn residual(layer: &Module, block: usize, x: &Tensor, inner: impl FnOnce(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
    let [norm, dropout] = [layer.child(BLOCKS[block][0])?, layer.child(BLOCKS[block][1])?];
    match layer.get("norm_first")? {
        true => x.add(dropout.forward(&inner(&norm.forward(x)?)?)?),
        false => norm.forward(&x.add(dropout.forward(&inner(x)?)?)?),
    }
}

fn attend(
    attention: &Module,
    query: &Tensor,
    memory: &Tensor,
    [mask, padding, is_causal]: [Option<&Value>; 3],
) -> Result<Tensor> {
    let no = Value::from(false);
    let keywords =
        [("attn_mask", mask), ("key_padding_mask", padding), ("is_causal", is_causal), ("need_weights", Some(&no))];
    let results = call_with(attention, &[query.into(), memory.into(), memory.into()], &keywords)?;
    let output = setting::<Vec<Value>>("the attention's result", Some(results))?.into_iter().next();
    output.ok_or_else(|| error!(Argument, "the attention returned nothing"))?.into_tensor()
}

fn feed_forward(layer: &Module, x: &Tensor) -> Result<Tensor> {
    let wide = layer.child("linear1")?.forward(x)?;
    let activated = match layer.get("activation")? {
        Value::Str(name) => named_activation(&name)?(&wide)?,
        other => setting::<Callable>("activation", Some(other))?.0.call(&[Value::from(wide)])?.into_tensor()?,
    };
    layer.child("linear2")?.forward(&layer.child("dropout")?.forward(&activated)?)
}

fn encode(layer: &Module, arguments: Arguments<'_>) -> Result<Tensor> {
    let [src, masks @ ..] = arguments.bind(["src", "src_mask", "src_key_padding_mask", "is_causal"])?;
    let x = residual(layer, 0, &required("src", src)?, |x| attend(&layer.child("self_attn")?, x, x, masks))?;
    residual(layer, 1, &x, |x| feed_forward(layer, x))
}

/// The arguments of a decoder, and of each of its layers.
pub(super) const DECODER_ARGUMENTS: [&str; 8] = [
    "tgt",
    "memory",
    "tgt_mask",
    "memory_mask",
    "tgt_key_padding_mask",
    "memory_key_padding_mask",
    "tgt_is_causal",
    "memory_is_causal",
];

fn decode(layer: &Module, arguments: Arguments<'_>) -> Result<Tensor> {
    let [tgt, memory, mask, memory_mask, padding, memory_padding, causal, memory_causal] =
        arguments.bind(DECODER_ARGUMENTS)?;
    let (own, of_memory) = ([mask, padding, causal], [memory_mask, memory_padding, memory_causal]);
    let (tgt, memory) = (required("tgt", tgt)?, required("memory", memory)?);
    let x = residual(layer, 0, &tgt, |x| attend(&layer.child("self_attn")?, x, x, own))?;
    let x = residual(layer, 1, &x, |x| attend(&layer.child("multihead_attn")?, x, &memory, of_memory))?;
    residual(layer, 2, &x, |x| feed_forward(layer, x))
}

macro_rules! transformer_layers {
    ($($(#[$doc:meta])* pub struct $name:ident: $forward:ident, $attentions:expr;)+) => {$(
        layer! {
            $(#[$doc])*
            pub struct $name;
            forward: |layer, ..arguments| $forward(layer, arguments);
        }

        impl $name {
            /// A float32 layer on the CPU. `nhead` must divide `d_model`.
            pub fn new(d_model: usize, nhead: usize) -> Result<Self> {
                Self::with_options(d_model, nhead, TransformerOptions::default())
            }

            /// A layer with the given options.
            pub fn with_options(d_model: usize, nhead: usize, options: TransformerOptions) -> Result<Self> {
                options.create(Self::KIND, &$attentions, d_model, nhead).map(Self)
            }
        }
    )+};
}

transformer_layers! {
    /// Self-attention and a feed-forward block, of `(src, src_mask, src_key_padding_mask, is_causal)`.
    pub struct TransformerEncoderLayer: encode, ["self_attn"];
    /// Self-attention, attention to a memory and a feed-forward block, of `(tgt, memory, tgt_mask, memory_mask,
    /// tgt_key_padding_mask, memory_key_padding_mask, tgt_is_causal, memory_is_causal)`.
    pub struct TransformerDecoderLayer: decode, ["self_attn", "multihead_attn"];
}

family! {
    /// Self-attention and a feed-forward block, of `(src, src_mask, src_key_padding_mask, is_causal)`.
    /// >>> nn.TransformerEncoderLayer(8, 2, 16)(torch.ones(5, 2, 8)).shape
    [nn] fn TransformerEncoderLayer(
        d_model: usize, nhead: usize, dim_feedforward: usize = 2048, dropout: f64 = 0.1, activation: Value = "relu",
        layer_norm_eps: f64 = 1e-5, batch_first: bool = false, norm_first: bool = false, bias: bool = true,
        device: Option<Device> = None, dtype: Option<DType> = None,
    ) => TransformerEncoderLayer::with_options(d_model, nhead, TransformerOptions::from_arguments(
        (dim_feedforward, dropout, activation, layer_norm_eps), [batch_first, norm_first, bias], device, dtype,
    ));
    /// Self-attention, attention to a memory and a feed-forward block, of `(tgt, memory, tgt_mask, memory_mask,
    /// tgt_key_padding_mask, memory_key_padding_mask, tgt_is_causal, memory_is_causal)`.
    /// >>> nn.TransformerDecoderLayer(8, 2, 16)(torch.ones(5, 2, 8), torch.ones(3, 2, 8)).shape
    [nn] fn TransformerDecoderLayer(
        d_model: usize, nhead: usize, dim_feedforward: usize = 2048, dropout: f64 = 0.1, activation: Value = "relu",
        layer_norm_eps: f64 = 1e-5, batch_first: bool = false, norm_first: bool = false, bias: bool = true,
        device: Option<Device> = None, dtype: Option<DType> = None,
    ) => TransformerDecoderLayer::with_options(d_model, nhead, TransformerOptions::from_arguments(
        (dim_feedforward, dropout, activation, layer_norm_eps), [batch_first, norm_first, bias], device, dtype,
    ));
}
