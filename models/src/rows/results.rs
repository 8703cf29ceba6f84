//! What a model gives, and its cache.

use mindtorch::internal::{bail, error, family};
use mindtorch::{Result, Value};

use crate::layers::{Cache, ModelOutput};

fn attribute(output: &ModelOutput, name: &str) -> Result<Value> {
    let name = if name == "past_key_values" { "cache" } else { name };
    let found = output.parts().into_iter().find(|(part, _)| *part == name).map(|(_, value)| value);
    let is_optional = ["loss", "pooler_output", "cache", "hidden_states", "attentions"].contains(&name);
    found.or(is_optional.then_some(Value::None)).ok_or_else(|| error!(Index, "this model gives no `{name}`"))
}

fn values(output: &ModelOutput) -> Vec<Value> {
    output.parts().into_iter().map(|(_, part)| part).collect()
}

fn item(output: &ModelOutput, indices: &[Value]) -> Result<Value> {
    match indices {
        [Value::Str(name)] => attribute(output, name),
        &[Value::Int(position)] => {
            let parts = values(output);
            let from_start = if position < 0 { position + parts.len() as i64 } else { position };
            let found = usize::try_from(from_start).ok().and_then(|position| parts.get(position).cloned());
            found.ok_or_else(|| error!(Index, "the output has {} parts, and none at {position}", parts.len()))
        }
        _ => bail!(Index, "a model's output is indexed by a name or a position"),
    }
}

family! {
    /// `loss`, `logits`, `last_hidden_state`, `pooler_output`, `cache` or `hidden_states`.
    /// >>> let config = transformers.AutoConfig.for_model("gpt2", n_embd=12, n_layer=1, vocab_size=9);
    /// >>> transformers.AutoModelForCausalLM.from_config(config)(torch.tensor([[1]])).logits
    [ModelOutput] fn __getattr__(output: ModelOutput, name: String) => attribute(&output, &name);
    /// A part by name, or by position among those that are there.
    /// >>> let config = transformers.AutoConfig.for_model("gpt2", n_embd=12, n_layer=1, vocab_size=9);
    /// >>> transformers.AutoModelForCausalLM.from_config(config)(torch.tensor([[1]]))[0]
    [ModelOutput] fn __getitem__(output: ModelOutput, indices: Vec<Value>) => item(&output, &indices);
    /// The names of the parts that are there.
    /// >>> let config = transformers.AutoConfig.for_model("gpt2", n_embd=12, n_layer=1, vocab_size=9);
    /// >>> transformers.AutoModelForCausalLM.from_config(config)(torch.tensor([[1]])).keys()
    [ModelOutput] fn keys(output: ModelOutput) => output.parts().into_iter().map(|(name, _)| name).collect::<Vec<_>>();
    /// The parts that are there.
    /// >>> let config = transformers.AutoConfig.for_model("gpt2", n_embd=12, n_layer=1, vocab_size=9);
    /// >>> transformers.AutoModelForCausalLM.from_config(config)(torch.tensor([[1]])).to_tuple()
    [ModelOutput] fn to_tuple | values(output: ModelOutput) => Value::tuple(values(&output));

    /// An empty cache of keys and values, for a decoder's `cache=`.
    /// >>> transformers.DynamicCache().get_seq_length()
    [transformers] fn DynamicCache() => Cache::default();
    /// The number of tokens in the cache.
    /// >>> transformers.DynamicCache().get_seq_length()
    [Cache] fn get_seq_length(cache: Cache) => cache.get_seq_length();
}
