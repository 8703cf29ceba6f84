//! Llama, which Mistral and Qwen vary.

use mindtorch::internal::{ensure, error};
use mindtorch::nn::{self, Compute, Embedding, Forward, Linear, Module, RMSNorm};
use mindtorch::{Arguments, Result, Tensor, Value};

use super::heads::{self, CACHE, TEXT};
use super::{Architecture, Task};
use crate::config::Config;
use crate::layers::{Attend, Context, Inputs, Rotary, Stack, blank, fused, positions_from, rotate, split_heads};

pub(super) const EMBEDDINGS: &str = "embed_tokens";
pub(super) const LORA_TARGETS: &[&str] = &["q_proj", "v_proj"];

pub(super) static LLAMA: Architecture = Architecture::new(
    |config, task| {
        build(config, task, |_| {
            let bias = config.flag("attention_bias")?;
            let mlp = gated_mlp(config, config.flag("mlp_bias")?)?;
            Ok(Variant { input_bias: bias, output_bias: bias, ..Variant::with_mlp(mlp) })
        })
    },
    EMBEDDINGS,
    LORA_TARGETS,
);

/// What one layer has that differs between Llama's kin.
pub(super) struct Variant {
    pub mlp: Module,
    /// Whether the projections of query, key and value have a bias.
    pub input_bias: bool,
    pub output_bias: bool,
    /// Whether each head's query and key are normalised.
    pub head_norms: bool,
    pub sliding_window: Option<usize>,
}

impl Variant {
    pub fn with_mlp(mlp: Module) -> Self {
        Self { mlp, input_bias: false, output_bias: false, head_norms: false, sliding_window: None }
    }
}

nn::module! {
    struct Attention {
        q_proj: Linear,
        k_proj: Linear,
        v_proj: Linear,
        o_proj: Linear,
        q_norm: Option<RMSNorm>,
        k_norm: Option<RMSNorm>,
        head_dim: usize,
        layer_idx: usize,
        sliding_window: Option<usize>,
        attention_dropout: f64,
    }

    struct Mlp {
        gate_proj: Linear,
        up_proj: Linear,
        down_proj: Linear,
        act_fn: Module,
    }

    struct DecoderLayer {
        self_attn: Module,
        mlp: Module,
        input_layernorm: RMSNorm,
        post_attention_layernorm: RMSNorm,
    }

    struct Model {
        config: Config,
        embed_tokens: Embedding,
        layers: Vec<Module>,
        norm: RMSNorm,
        rotary_emb: Module,
    }
}

impl Compute for Attention {
    fn compute(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let (hidden, context) = Context::bind(arguments)?;
        let turns = context.turns.as_ref().ok_or_else(|| error!(Argument, "the context has no rotary positions"))?;
        let heads = |projection: &Linear| split_heads(&projection.forward(&hidden)?, self.head_dim);
        let turned = |projection, norm: &Option<RMSNorm>| match norm {
            Some(norm) => rotate(&norm.forward(&heads(projection)?)?, turns),
            None => rotate(&heads(projection)?, turns),
        };
        let operands = [turned(&self.q_proj, &self.q_norm)?, turned(&self.k_proj, &self.k_norm)?, heads(&self.v_proj)?];
        let plain = Attend::new(self.attention_dropout, module.training());
        let attend = Attend { layer: self.layer_idx, window: self.sliding_window, ..plain };
        self.o_proj.forward(&attend.run(&context, operands)?).map(Value::from)
    }
}

impl Forward for Mlp {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        self.down_proj.forward(&fused::gated(&self.act_fn, &self.gate_proj.forward(x)?, &self.up_proj.forward(x)?)?)
    }
}

impl Compute for DecoderLayer {
    fn compute(&self, _: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let (x, context) = Context::bind(arguments)?;
        let attended = context.call(&self.self_attn, &self.input_layernorm.forward(&x)?)?;
        let (normed, x) = fused::add_and_norm(&self.post_attention_layernorm, &x, &attended)?;
        x.add(self.mlp.forward(&normed)?).map(Value::from)
    }
}

impl Compute for Model {
    fn compute(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let inputs = Inputs::bind(module, arguments, &[TEXT, CACHE])?;
        let hidden = inputs.embedded(&self.embed_tokens)?;
        let mut stack = Stack::new(module, &self.config, &inputs, &hidden, true)?;
        let counted = || positions_from(stack.context.start, hidden.size(1)?, hidden.device());
        let positions = inputs.position_ids.map_or_else(counted, Ok)?;
        stack.context.turns = Some(self.rotary_emb.call(&[(&hidden).into(), positions.into()])?.into_tensors()?);
        stack.run(&self.layers, hidden, Some(&self.norm)).map(Value::from)
    }
}

pub(super) fn gated_mlp(config: &Config, bias: bool) -> Result<Module> {
    let (width, inner) = (config.size("hidden_size")?, config.size("intermediate_size")?);
    Mlp {
        gate_proj: blank::linear(width, inner, bias)?,
        up_proj: blank::linear(width, inner, bias)?,
        down_proj: blank::linear(inner, width, bias)?,
        act_fn: blank::activation(config, "hidden_act")?,
    }
    .into_module_named(config.class("MLP")?)
}

fn layer(config: &Config, layer_idx: usize, variant: Variant) -> Result<Module> {
    let (width, head_dim) = (config.size("hidden_size")?, config.size("head_dim")?);
    let (heads, shared) = (config.size("num_attention_heads")?, config.size("num_key_value_heads")?);
    ensure!(heads % shared == 0, Argument, "`num_key_value_heads`, {shared}, must divide the {heads} attention heads");
    ensure!(variant.sliding_window != Some(0), Argument, "`sliding_window` must be at least 1");
    let head_norm = || variant.head_norms.then(|| blank::rms_norm(head_dim, config)).transpose();
    let attention = Attention {
        q_proj: blank::linear(width, heads * head_dim, variant.input_bias)?,
        k_proj: blank::linear(width, shared * head_dim, variant.input_bias)?,
        v_proj: blank::linear(width, shared * head_dim, variant.input_bias)?,
        o_proj: blank::linear(heads * head_dim, width, variant.output_bias)?,
        q_norm: head_norm()?,
        k_norm: head_norm()?,
        head_dim,
        layer_idx,
        sliding_window: variant.sliding_window,
        attention_dropout: config.read::<Option<f64>>("attention_dropout")?.unwrap_or(0.0),
    };
    DecoderLayer {
        self_attn: attention.into_module_named(config.class("Attention")?)?,
        mlp: variant.mlp,
        input_layernorm: blank::rms_norm(width, config)?,
        post_attention_layernorm: blank::rms_norm(width, config)?,
    }
    .into_module_named(config.class("DecoderLayer")?)
}

pub(super) fn build(config: &Config, task: Task, variant: impl Fn(usize) -> Result<Variant>) -> Result<Option<Module>> {
    let kinds = config.read::<Option<Vec<String>>>("layer_types")?.unwrap_or_default();
    let checked = |index: usize| {
        let variant = variant(index)?;
        let own = if variant.sliding_window.is_some() { "sliding_attention" } else { "full_attention" };
        let asked = kinds.get(index).map_or(own, String::as_str);
        ensure!(asked == own, Unsupported, "'{asked}' in `layer_types` is not implemented with this model's settings");
        layer(config, index, variant)
    };
    let model = Model {
        config: config.clone(),
        embed_tokens: blank::word_embedding(config)?,
        layers: (0..config.depth()?).map(checked).collect::<Result<_>>()?,
        norm: blank::rms_norm(config.size("hidden_size")?, config)?,
        rotary_emb: Rotary::build(config)?,
    };
    heads::decoder(config, task, model.into_module_named(config.class("Model")?)?, EMBEDDINGS)
}
