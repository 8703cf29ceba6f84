//! GPT-2.

use mindtorch::nn::functional::linear;
use mindtorch::nn::{self, Compute, Dropout, Embedding, Forward, LayerNorm, Module};
use mindtorch::{Arguments, Result, Tensor, Value};

use super::heads::{self, CACHE, SEGMENTS, TEXT};
use super::{Architecture, Task, check_length, head_width};
use crate::config::Config;
use crate::layers::{Attend, Context, Inputs, Stack, blank, positions_from, split_heads};

pub(super) static GPT2: Architecture = Architecture { initialize, ..Architecture::new(build, "wte", &["c_attn"]) };

nn::module! {
    /// A linear layer whose weight is `[inputs, outputs]`.
    struct Conv1D {
        weight: Tensor,
        bias: Tensor,
    }

    struct GPT2Attention {
        c_attn: Module,
        c_proj: Module,
        attn_dropout: Dropout,
        resid_dropout: Dropout,
        head_dim: usize,
        layer_idx: usize,
        scaling: f64,
    }

    struct GPT2Mlp {
        c_fc: Module,
        c_proj: Module,
        act: Module,
        dropout: Dropout,
    }

    struct GPT2Block {
        ln_1: LayerNorm,
        attn: Module,
        ln_2: LayerNorm,
        mlp: Module,
    }

    struct GPT2Model {
        config: Config,
        wte: Embedding,
        wpe: Embedding,
        drop: Dropout,
        h: Vec<Module>,
        ln_f: LayerNorm,
    }
}

impl Forward for Conv1D {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        linear(x, &self.weight.t()?, Some(&self.bias))
    }
}

impl Compute for GPT2Attention {
    fn compute(&self, _: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let (hidden, context) = Context::bind(arguments)?;
        let thirds = split_heads(&self.c_attn.forward(&hidden)?, self.head_dim)?.chunk(3, 2)?;
        let attend = Attend { layer: self.layer_idx, scale: Some(self.scaling), ..Attend::like(&self.attn_dropout)? };
        let attended = attend.run(&context, Value::from(thirds).into_tensors()?)?;
        self.resid_dropout.forward(&self.c_proj.forward(&attended)?).map(Value::from)
    }
}

impl Forward for GPT2Mlp {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        self.dropout.forward(&self.c_proj.forward(&self.act.forward(&self.c_fc.forward(x)?)?)?)
    }
}

impl Compute for GPT2Block {
    fn compute(&self, _: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let (x, context) = Context::bind(arguments)?;
        let x = x.add(context.call(&self.attn, &self.ln_1.forward(&x)?)?)?;
        x.add(self.mlp.forward(&self.ln_2.forward(&x)?)?).map(Value::from)
    }
}

impl Compute for GPT2Model {
    fn compute(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let inputs = Inputs::bind(module, arguments, &[TEXT, SEGMENTS, CACHE])?;
        let tokens = inputs.embedded(&self.wte)?;
        let stack = Stack::new(module, &self.config, &inputs, &tokens, true)?;
        let (start, length) = (stack.context.start, tokens.size(1)?);
        let counted =
            || check_length(&self.config, start + length, 0).and(positions_from(start, length, tokens.device()));
        let mut hidden = tokens.add(self.wpe.forward(&inputs.position_ids.map_or_else(counted, Ok)?)?)?;
        if let Some(segments) = &inputs.token_type_ids {
            hidden = hidden.add(self.wte.forward(segments)?)?;
        }
        stack.run(&self.h, self.drop.forward(&hidden)?, Some(&self.ln_f)).map(Value::from)
    }
}

fn conv1d(inputs: usize, outputs: usize) -> Result<Module> {
    Conv1D { weight: blank::parameter([inputs, outputs])?, bias: blank::parameter(outputs)? }.into_module()
}

fn norm(config: &Config) -> Result<LayerNorm> {
    blank::layer_norm(config.size("n_embd")?, config.read("layer_norm_epsilon")?)
}

fn block(config: &Config, layer_idx: usize) -> Result<Module> {
    let (width, head_dim) = (config.size("n_embd")?, head_width(config)?);
    let inner = config.read::<Option<usize>>("n_inner")?.unwrap_or(4 * width);
    let by_width = if config.flag("scale_attn_weights")? { (head_dim as f64).sqrt() } else { 1.0 };
    let by_depth = if config.flag("scale_attn_by_inverse_layer_idx")? { layer_idx as f64 + 1.0 } else { 1.0 };
    let attn = GPT2Attention {
        c_attn: conv1d(width, 3 * width)?,
        c_proj: conv1d(width, width)?,
        attn_dropout: blank::dropout(config, "attn_pdrop")?,
        resid_dropout: blank::dropout(config, "resid_pdrop")?,
        head_dim,
        layer_idx,
        scaling: (by_width * by_depth).recip(),
    };
    let mlp = GPT2Mlp {
        c_fc: conv1d(width, inner)?,
        c_proj: conv1d(inner, width)?,
        act: blank::activation(config, "activation_function")?,
        dropout: blank::dropout(config, "resid_pdrop")?,
    };
    let (attn, mlp) = (attn.into_module()?, mlp.into_module_named("GPT2MLP")?);
    GPT2Block { ln_1: norm(config)?, attn, ln_2: norm(config)?, mlp }.into_module()
}

fn build(config: &Config, task: Task) -> Result<Option<Module>> {
    let width = config.size("n_embd")?;
    let model = GPT2Model {
        config: config.clone(),
        wte: blank::embedding(config.size("vocab_size")?, width, None)?,
        wpe: blank::embedding(config.size("n_positions")?, width, None)?,
        drop: blank::dropout(config, "embd_pdrop")?,
        h: (0..config.depth()?).map(|index| block(config, index)).collect::<Result<_>>()?,
        ln_f: norm(config)?,
    };
    heads::decoder(config, task, model.into_module()?, GPT2.embeddings)
}

/// What is added to the residual stream starts smaller in a deeper model.
fn initialize(config: &Config, name: &str, tensor: &Tensor) -> Result<()> {
    if name.ends_with("c_proj.weight") {
        tensor.div_((2.0 * config.depth()? as f64).sqrt())?;
    }
    Ok(())
}
