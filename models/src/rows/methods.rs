//! The methods of a model, which to the language is a module like any other.

use mindtorch::internal::{Family, Kind, bail, call_overloads, call_own_method, ensure, error, family};
use mindtorch::nn::Module;
use mindtorch::{Arguments, Dict, Object, Result, Tensor, Value};

use super::keywords::{Keywords, with_keywords};
use crate::config::convert;
use crate::generation::{GenerationConfig, Streamer};
use crate::pretrained::PreTrainedModel;

/// A row of `family` with this owner and name, for `receiver`: a getter's value, or a bound method.
pub(super) fn member(family: &'static Family, owner: &str, receiver: &Module, name: &str) -> Option<Result<Value>> {
    let row = family.rows.iter().find(|row| row.owners.contains(&owner) && row.names.contains(&name))?;
    let receiver = Value::from(receiver);
    let call = move |arguments: Arguments<'_>| {
        let positional = [std::slice::from_ref(&receiver), arguments.positional].concat();
        call_overloads(&[row], Arguments { positional: &positional, ..arguments })
    };
    Some(if row.kind == Kind::Getter { call(Arguments::default()) } else { Ok(Object::function(call).into()) })
}

/// Has `find` asked for the attributes that `module` lacks. It holds no module, so a deep copy can share it.
pub(super) fn extend(module: &Module, find: fn(&Module, &str) -> Option<Result<Value>>) -> Result<()> {
    let fallback = Object::function(move |arguments| {
        let [module, name] = arguments.bind(["module", "name"])?.map(|given| given.cloned().unwrap_or_default());
        let (module, name): (Module, String) = (convert("module", &module)?, convert("name", &name)?);
        find(&module, &name).unwrap_or_else(|| bail!(Argument, "{} has no attribute `{name}`", module.class_name()))
    });
    module.set_attribute("__getattr__", fallback)
}

/// The model for a script, where it and its base have the methods below.
pub(super) fn exposed(model: &Module) -> Result<Value> {
    for inner in model.children().iter().chain([model]).filter_map(PreTrainedModel::from_module) {
        extend(&inner, |model, name| member(&FAMILY, "PreTrainedModel", model, name))?;
    }
    Ok(model.into())
}

/// Anything with the methods `put` and `end`.
struct ScriptStreamer(Object);

impl ScriptStreamer {
    fn call(&self, method: &str, arguments: &[Value]) -> Result<()> {
        let lacking = || error!(Argument, "the streamer has no method `{method}`");
        call_own_method(&self.0, method, arguments)?.map(drop).ok_or_else(lacking)
    }
}

impl Streamer for ScriptStreamer {
    fn put(&mut self, tokens: &Tensor) -> Result<()> {
        self.call("put", &[tokens.into()])
    }

    fn end(&mut self) -> Result<()> {
        self.call("end", &[])
    }
}

fn generate(model: &PreTrainedModel, mut given: Keywords) -> Result<Tensor> {
    let ids = match (given.take::<Option<Tensor>>("inputs")?, given.take::<Option<Tensor>>("input_ids")?) {
        (Some(ids), None) | (None, Some(ids)) => ids,
        _ => bail!(Argument, "give the prompts once, as input_ids"),
    };
    let mask: Option<Tensor> = given.take("attention_mask")?;
    let mut streamer = match given.take("streamer")? {
        Value::None => None,
        Value::Object(streamer) => Some(ScriptStreamer(streamer)),
        other => bail!(Argument, "`streamer` must be an object with the methods put and end, not {other}"),
    };
    let settings = given.take::<Option<GenerationConfig>>("generation_config")?.unwrap_or_default().copy()?;
    given.apply(|name, value| settings.set(name, value))?;
    model.generate(&ids, mask.as_ref(), &settings, streamer.as_mut().map(|streamer| streamer as &mut dyn Streamer))
}

/// A number of bytes, or a text such as `"5GB"` or `"200MiB"`.
fn bytes(size: &Value) -> Result<u64> {
    let Value::Str(text) = size else { return Ok(convert::<usize>("max_shard_size", size)? as u64) };
    let units =
        [("KIB", 1024.0), ("MIB", 1_048_576.0), ("GIB", 1_073_741_824.0), ("KB", 1e3), ("MB", 1e6), ("GB", 1e9)];
    let upper = text.to_ascii_uppercase();
    let read = |(unit, factor): &(&str, f64)| Some(upper.strip_suffix(unit)?.trim().parse::<f64>().ok()? * factor);
    let count = units.iter().find_map(read).filter(|&count| count >= 1.0);
    Ok(count.ok_or_else(|| error!(Argument, "`max_shard_size` must be a size such as '5GB', not {size}"))? as u64)
}

family! {
    /// `generate(input_ids, attention_mask=None, streamer=None, **settings)`: the prompts with their continuations.
    /// >>> let config = transformers.AutoConfig.for_model("gpt2", n_embd=12, n_layer=1, vocab_size=9);
    /// >>> transformers.AutoModelForCausalLM.from_config(config).generate(torch.tensor([[1, 2]]), max_new_tokens=3)
    [PreTrainedModel] get generate(model: PreTrainedModel)
        => with_keywords("generate", &["inputs", "generation_config"], move |given| generate(&model, given));
    /// Writes the config and the weights into a folder, as transformers reads them.
    /// >>> let config = transformers.AutoConfig.for_model("gpt2", n_embd=12, n_layer=1, vocab_size=9);
    /// >>> let save = transformers.AutoModelForCausalLM.from_config(config).save_pretrained;
    [PreTrainedModel] fn save_pretrained(
        model: PreTrainedModel, save_directory: String; max_shard_size: Value = "50GB", safe_serialization: bool = true,
    ) => {
        ensure!(safe_serialization, Unsupported, "only safetensors is written");
        model.save_sharded(save_directory, bytes(&max_shard_size)?)
    };
    /// Where the parameters are.
    /// >>> let config = transformers.AutoConfig.for_model("gpt2", n_embd=12, n_layer=1, vocab_size=9);
    /// >>> transformers.AutoModelForCausalLM.from_config(config).device
    [PreTrainedModel] get device(model: PreTrainedModel) => model.device();
    /// The parameters' dtype.
    /// >>> let config = transformers.AutoConfig.for_model("gpt2", n_embd=12, n_layer=1, vocab_size=9);
    /// >>> transformers.AutoModelForCausalLM.from_config(config).dtype
    [PreTrainedModel] get dtype(model: PreTrainedModel) => model.dtype();
    /// The model without its head.
    /// >>> let config = transformers.AutoConfig.for_model("gpt2", n_embd=12, n_layer=1, vocab_size=9);
    /// >>> transformers.AutoModelForCausalLM.from_config(config).base_model
    [PreTrainedModel] get base_model(model: PreTrainedModel) => model.base_model().map(Module::from);
    /// The name or folder that the model was loaded from.
    /// >>> let config = transformers.AutoConfig.for_model("gpt2", n_embd=12, n_layer=1, vocab_size=9);
    /// >>> transformers.AutoModelForCausalLM.from_config(config).name_or_path
    [PreTrainedModel] get name_or_path(model: PreTrainedModel) => model.config()?.get("name_or_path");
    /// The layer that turns the input into vectors.
    /// >>> let config = transformers.AutoConfig.for_model("gpt2", n_embd=12, n_layer=1, vocab_size=9);
    /// >>> transformers.AutoModelForCausalLM.from_config(config).get_input_embeddings()
    [PreTrainedModel] fn get_input_embeddings(model: PreTrainedModel) => model.get_input_embeddings();
    /// Replaces the layer that turns the input into vectors.
    /// >>> let config = transformers.AutoConfig.for_model("gpt2", n_embd=12, n_layer=1, vocab_size=9);
    /// >>> transformers.AutoModelForCausalLM.from_config(config).set_input_embeddings(nn.Embedding(9, 12))
    [PreTrainedModel] fn set_input_embeddings(model: PreTrainedModel, value: Module) => model.set_input_embeddings(&value);
    /// A language model's last layer, or None.
    /// >>> let config = transformers.AutoConfig.for_model("gpt2", n_embd=12, n_layer=1, vocab_size=9);
    /// >>> transformers.AutoModelForCausalLM.from_config(config).get_output_embeddings()
    [PreTrainedModel] fn get_output_embeddings(model: PreTrainedModel) => model.get_output_embeddings();
    /// Changes the size of the vocabulary. A new token starts as the mean of the others.
    /// >>> let config = transformers.AutoConfig.for_model("gpt2", n_embd=12, n_layer=1, vocab_size=9);
    /// >>> transformers.AutoModelForCausalLM.from_config(config).resize_token_embeddings(11)
    [PreTrainedModel] fn resize_token_embeddings(
        model: PreTrainedModel, new_num_tokens: usize, pad_to_multiple_of: Option<usize> = None,
    ) => model.resize_token_embeddings(new_num_tokens.next_multiple_of(pad_to_multiple_of.unwrap_or(1).max(1)));
    /// The number of elements in the parameters.
    /// >>> let config = transformers.AutoConfig.for_model("gpt2", n_embd=12, n_layer=1, vocab_size=9);
    /// >>> transformers.AutoModelForCausalLM.from_config(config).num_parameters()
    [PreTrainedModel] fn num_parameters(model: PreTrainedModel, only_trainable: bool = false)
        => model.num_parameters(only_trainable);
    /// In training mode, keeps only each layer's input, and computes the rest again in the backward pass.
    /// >>> let config = transformers.AutoConfig.for_model("gpt2", n_embd=12, n_layer=1, vocab_size=9);
    /// >>> transformers.AutoModelForCausalLM.from_config(config).gradient_checkpointing_enable()
    [PreTrainedModel] fn gradient_checkpointing_enable(
        model: PreTrainedModel, gradient_checkpointing_kwargs: Option<Dict> = None,
    ) => {
        let given = gradient_checkpointing_kwargs.unwrap_or_default();
        let known = usize::from(given.get("use_reentrant").is_some());
        ensure!(given.len() == known, Unsupported, "of {given:?}, only use_reentrant is taken");
        model.gradient_checkpointing_enable()
    };
    /// Keeps all that the backward pass needs, as a model does at first.
    /// >>> let config = transformers.AutoConfig.for_model("gpt2", n_embd=12, n_layer=1, vocab_size=9);
    /// >>> transformers.AutoModelForCausalLM.from_config(config).gradient_checkpointing_disable()
    [PreTrainedModel] fn gradient_checkpointing_disable(model: PreTrainedModel) => model.gradient_checkpointing_disable();
    /// Whether gradient checkpointing is on.
    /// >>> let config = transformers.AutoConfig.for_model("gpt2", n_embd=12, n_layer=1, vocab_size=9);
    /// >>> transformers.AutoModelForCausalLM.from_config(config).is_gradient_checkpointing
    [PreTrainedModel] get is_gradient_checkpointing(model: PreTrainedModel)
        => model.attribute("gradient_checkpointing").unwrap_or(false.into());
    /// Makes the output of the input embeddings require grad. Checkpointing does not need it here.
    /// >>> let config = transformers.AutoConfig.for_model("gpt2", n_embd=12, n_layer=1, vocab_size=9);
    /// >>> transformers.AutoModelForCausalLM.from_config(config).enable_input_require_grads()
    [PreTrainedModel] fn enable_input_require_grads(model: PreTrainedModel) => {
        model.get_input_embeddings()?.register_forward_hook(|_, _, output| {
            output.clone().into_tensor()?.requires_grad_(true).map(|_| None)
        });
    };
}
