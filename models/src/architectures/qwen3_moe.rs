//! Qwen3 with a mixture of experts.

use mindtorch::internal::{ensure, grouped_mm_unchecked};
use mindtorch::nn::functional::linear;
use mindtorch::nn::{self, Compute, Forward, Module};
use mindtorch::{Arguments, DType, Result, Tensor, Value};

use super::llama::{self, EMBEDDINGS, gated_mlp};
use super::{Architecture, Stored, Task, qwen};
use crate::config::Config;
use crate::layers::{blank, fused, positions_from};

pub(super) static QWEN3_MOE: Architecture = Architecture { stored, ..Architecture::new(build, EMBEDDINGS, &[]) };

nn::module! {
    struct Experts {
        /// `[experts, 2 * inner, width]`
        gate_up_proj: Tensor,
        /// `[experts, width, inner]`
        down_proj: Tensor,
        act_fn: Module,
    }

    struct Router {
        weight: Tensor,
        top_k: usize,
        norm_topk_prob: bool,
    }

    struct SparseBlock {
        experts: Module,
        gate: Module,
    }
}

impl Compute for Router {
    /// The logits, and each token's best experts: their weights, and which they are.
    fn compute(&self, _: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let [tokens] = arguments.tensors(["hidden_states"])?;
        let logits = linear(tokens, &self.weight, None)?;
        let (mut weights, chosen) = logits.to(DType::Float32)?.softmax(-1)?.topk(self.top_k, -1, true)?;
        if self.norm_topk_prob {
            weights = weights.div(weights.sum_dim(-1, true)?)?;
        }
        Ok(vec![logits.clone(), weights.to(logits.dtype())?, chosen].into())
    }
}

impl Compute for Experts {
    /// Sorts the choices by expert, so that each expert multiplies one block of rows.
    fn compute(&self, _: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let [tokens, chosen, weights] = arguments.tensors(["hidden_states", "top_k_index", "top_k_weights"])?;
        // Floats, which a card sorts on its fast cores. The look-up refuses an expert that does not exist.
        let count_to = |count| positions_from(0, count, tokens.device())?.squeeze_dim(0);
        let numbers = count_to(self.down_proj.size(0)?)?.to(DType::Float32)?;
        let (experts, order) = numbers.index_select(0, &chosen.flatten(0, -1)?)?.sort(0, false)?;
        let ends = experts.le(numbers.unsqueeze(1)?)?.sum_dim(1, false)?;
        let places = order.zeros_like()?.scatter_(0, &order, &count_to(order.numel())?)?;
        let apply = |rows: &Tensor, weights: &Tensor| grouped_mm_unchecked(rows, &weights.transpose(1, 2)?, &ends);

        let rows = tokens.index_select(0, &order.floor_divide(chosen.size(1)?)?)?;
        let halves = apply(&rows, &self.gate_up_proj)?.chunk(2, -1)?;
        let results = apply(&fused::gated(&self.act_fn, &halves[0], &halves[1])?, &self.down_proj)?;
        let results = results.index_select(0, &places)?.unflatten(0, chosen.shape())?;
        results.mul(weights.unsqueeze(2)?)?.sum_dim(1, false)?.to(tokens.dtype()).map(Value::from)
    }
}

impl Forward for SparseBlock {
    fn forward(&self, hidden: &Tensor) -> Result<Tensor> {
        let tokens = hidden.flatten(0, -2)?;
        let [_, weights, chosen] = self.gate.call(&[(&tokens).into()])?.into_tensors()?;
        self.experts.call(&[tokens.into(), chosen.into(), weights.into()])?.into_tensor()?.reshape(hidden.shape())
    }
}

fn sparse_block(config: &Config) -> Result<Module> {
    let (width, inner) = (config.size("hidden_size")?, config.size("moe_intermediate_size")?);
    let (count, top_k) = (config.size("num_experts")?, config.size("num_experts_per_tok")?);
    ensure!(top_k <= count, Argument, "`num_experts_per_tok`, {top_k}, is more than the {count} experts");
    let experts = Experts {
        gate_up_proj: blank::parameter([count, 2 * inner, width])?,
        down_proj: blank::parameter([count, width, inner])?,
        act_fn: blank::activation(config, "hidden_act")?,
    };
    let gate =
        Router { weight: blank::parameter([count, width])?, top_k, norm_topk_prob: config.flag("norm_topk_prob")? };
    SparseBlock {
        experts: experts.into_module_named("Qwen3MoeExperts")?,
        gate: gate.into_module_named("Qwen3MoeTopKRouter")?,
    }
    .into_module_named("Qwen3MoeSparseMoeBlock")
}

fn build(config: &Config, task: Task) -> Result<Option<Module>> {
    let dense = config.read::<Option<Vec<usize>>>("mlp_only_layers")?.unwrap_or_default();
    let (step, experts) = (config.size("decoder_sparse_step")?, config.read::<usize>("num_experts")?);
    llama::build(config, task, |layer| {
        let is_sparse = experts > 0 && (layer + 1) % step == 0 && !dense.contains(&layer);
        let mlp = if is_sparse { sparse_block(config)? } else { gated_mlp(config, false)? };
        qwen::qwen3(config, mlp, qwen::window(config)?)
    })
}

/// Checkpoints hold each expert's three matrices apart.
fn stored(name: &str, tensor: &Tensor) -> Result<Stored> {
    let (path, matrices) = match name.rsplit_once(".experts.") {
        Some((path, "gate_up_proj")) => (path, &["gate_proj", "up_proj"][..]),
        Some((path, "down_proj")) => (path, &["down_proj"][..]),
        _ => return Ok(vec![(name.into(), tensor.clone())]),
    };
    let mut parts = Vec::new();
    for (expert, own) in tensor.unbind(0)?.iter().enumerate() {
        let names = matrices.iter().map(|matrix| format!("{path}.experts.{expert}.{matrix}.weight"));
        parts.extend(names.zip(own.chunk(matrices.len(), 0)?));
    }
    Ok(parts)
}
