//! BERT, whose encoder RoBERTa shares.

use mindtorch::nn::{self, Compute, Dropout, Embedding, Forward, LayerNorm, Linear, Module};
use mindtorch::{Arguments, Result, Tensor, Value};

use super::heads::{self, LABELLED, SEGMENTS, TEXT};
use super::{Architecture, Task, check_length, head_width};
use crate::config::{Config, convert};
use crate::layers::{Attend, Context, Inputs, ModelOutput, Stack, blank, positions_from};

pub(super) static BERT: Architecture = Architecture::new(build, EMBEDDINGS, LORA_TARGETS);

pub(super) const EMBEDDINGS: &str = "embeddings.word_embeddings";
pub(super) const LORA_TARGETS: &[&str] = &["query", "value"];

nn::module! {
    struct Embeddings {
        config: Config,
        word_embeddings: Embedding,
        position_embeddings: Embedding,
        token_type_embeddings: Embedding,
        norm as "LayerNorm": LayerNorm,
        dropout: Dropout,
        /// RoBERTa's padding token, after whose id it starts to count positions.
        padding_idx: Option<usize>,
    }

    struct SelfAttention {
        query: Linear,
        key: Linear,
        value: Linear,
        dropout: Dropout,
        attention_head_size: usize,
    }

    /// A projection back to the hidden size, added to the residual and normalised.
    struct Output {
        dense: Linear,
        norm as "LayerNorm": LayerNorm,
        dropout: Dropout,
    }

    struct Attention {
        attention as "self": Module,
        output: Module,
    }

    struct Intermediate {
        dense: Linear,
        intermediate_act_fn: Module,
    }

    struct Layer {
        attention: Module,
        intermediate: Module,
        output: Module,
    }

    struct Encoder {
        config: Config,
        layer: Vec<Module>,
    }

    /// What stands for the whole input: its first token, projected.
    pub(super) struct Pooler {
        pub dense: Linear,
        pub activation: Module,
    }

    struct Model {
        config: Config,
        embeddings: Module,
        encoder: Module,
        pooler: Option<Module>,
    }

    struct BertForSequenceClassification {
        config: Config,
        bert: Module,
        dropout: Dropout,
        classifier: Linear,
    }
}

impl Embeddings {
    fn positions(&self, inputs: &Inputs, tokens: &Tensor) -> Result<Tensor> {
        let (length, first) = (tokens.size(1)?, self.padding_idx.map_or(0, |padding| padding + 1));
        check_length(&self.config, length, first)?;
        match (self.padding_idx, &inputs.input_ids) {
            (Some(padding), Some(ids)) => {
                let counts = ids.ne(padding)?.to(mindtorch::DType::Int64)?;
                counts.cumsum(1)?.mul(&counts)?.add(padding)
            }
            _ => positions_from(first, length, tokens.device()),
        }
    }
}

impl Compute for Embeddings {
    fn compute(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let inputs = Inputs::bind(module, arguments, &[&["input_ids"], SEGMENTS, TEXT])?;
        let tokens = inputs.embedded(&self.word_embeddings)?;
        let positions = inputs.position_ids.clone().map_or_else(|| self.positions(&inputs, &tokens), Ok)?;
        let segments = inputs.token_type_ids.map_or_else(|| positions.new_zeros([1, 1]), Ok)?;
        let sum = tokens.add(self.token_type_embeddings.forward(&segments)?)?;
        let sum = sum.add(self.position_embeddings.forward(&positions)?)?;
        self.dropout.forward(&self.norm.forward(&sum)?).map(Value::from)
    }
}

impl Compute for SelfAttention {
    fn compute(&self, _: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let ((hidden, context), layers) = (Context::bind(arguments)?, [&self.query, &self.key, &self.value]);
        Attend::like(&self.dropout)?.project(&context, &hidden, layers, self.attention_head_size).map(Value::from)
    }
}

impl Compute for Output {
    fn compute(&self, _: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let [hidden, residual] = arguments.tensors(["hidden_states", "input_tensor"])?;
        self.norm.forward(&self.dropout.forward(&self.dense.forward(hidden)?)?.add(residual)?).map(Value::from)
    }
}

impl Compute for Attention {
    fn compute(&self, _: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let (hidden, context) = Context::bind(arguments)?;
        self.output.call(&[context.call(&self.attention, &hidden)?.into(), hidden.into()])
    }
}

impl Forward for Intermediate {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        self.intermediate_act_fn.forward(&self.dense.forward(x)?)
    }
}

impl Compute for Layer {
    fn compute(&self, _: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let (hidden, context) = Context::bind(arguments)?;
        let attended = context.call(&self.attention, &hidden)?;
        self.output.call(&[self.intermediate.forward(&attended)?.into(), attended.into()])
    }
}

impl Compute for Encoder {
    fn compute(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let inputs = Inputs::bind(module, arguments, &[&["inputs_embeds", "attention_mask", "output_hidden_states"]])?;
        let hidden: Tensor = convert("inputs_embeds", &inputs.inputs_embeds.clone().into())?;
        Stack::new(module, &self.config, &inputs, &hidden, false)?.run(&self.layer, hidden, None).map(Value::from)
    }
}

impl Forward for Pooler {
    fn forward(&self, hidden: &Tensor) -> Result<Tensor> {
        self.activation.forward(&self.dense.forward(&hidden.select(1, 0)?)?)
    }
}

impl Compute for Model {
    fn compute(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let inputs = Inputs::bind(module, arguments, &[TEXT, SEGMENTS])?;
        let mut output = encode(&inputs, &self.embeddings, &self.encoder)?;
        let pooled = self.pooler.as_ref().zip(output.last_hidden_state.as_ref());
        output.pooler_output = pooled.map(|(pooler, hidden)| pooler.forward(hidden)).transpose()?;
        Ok(output.into())
    }
}

impl Compute for BertForSequenceClassification {
    fn compute(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        heads::classify(&self.config, &Inputs::bind(module, arguments, LABELLED)?, &self.bert, |_, output| {
            let pooled = convert("pooler_output", &output.pooler_output.clone().into())?;
            self.classifier.forward(&self.dropout.forward(&pooled)?)
        })
    }
}

/// Runs the embeddings, and then what [`encoder`] built.
pub(super) fn encode(inputs: &Inputs, embeddings: &Module, encoder: &Module) -> Result<ModelOutput> {
    let embedded = Inputs::default().inputs_embeds(inputs.call(embeddings)?.into_tensor()?);
    embedded
        .attention_mask(inputs.attention_mask.clone())
        .output_hidden_states(inputs.output_hidden_states)
        .run(encoder)
}

pub(super) fn encoder(config: &Config, class: String, layer: fn(&Config) -> Result<Module>) -> Result<Module> {
    let layer = (0..config.depth()?).map(|_| layer(config)).collect::<Result<_>>()?;
    Encoder { config: config.clone(), layer }.into_module_named(class)
}

fn norm(config: &Config) -> Result<LayerNorm> {
    blank::layer_norm(config.size("hidden_size")?, config.read("layer_norm_eps")?)
}

fn layer(config: &Config) -> Result<Module> {
    let (width, inner) = (config.size("hidden_size")?, config.size("intermediate_size")?);
    let output = |inputs: usize, class: &str| {
        let (dense, dropout) = (blank::linear(inputs, width, true)?, blank::dropout(config, "hidden_dropout_prob")?);
        Output { dense, norm: norm(config)?, dropout }.into_module_named(config.class(class)?)
    };
    let attention = SelfAttention {
        query: blank::linear(width, width, true)?,
        key: blank::linear(width, width, true)?,
        value: blank::linear(width, width, true)?,
        dropout: blank::dropout(config, "attention_probs_dropout_prob")?,
        attention_head_size: head_width(config)?,
    };
    let attention = attention.into_module_named(config.class("SelfAttention")?)?;
    let (dense, intermediate_act_fn) = (blank::linear(width, inner, true)?, blank::activation(config, "hidden_act")?);
    Layer {
        attention: Attention { attention, output: output(width, "SelfOutput")? }
            .into_module_named(config.class("Attention")?)?,
        intermediate: Intermediate { dense, intermediate_act_fn }.into_module_named(config.class("Intermediate")?)?,
        output: output(inner, "Output")?,
    }
    .into_module_named(config.class("Layer")?)
}

/// The model without a head. `padding_idx` makes it count positions as RoBERTa does.
pub(super) fn base(config: &Config, pools: bool, padding_idx: Option<usize>) -> Result<Module> {
    let (width, positions) = (config.size("hidden_size")?, config.size("max_position_embeddings")?);
    let embeddings = Embeddings {
        config: config.clone(),
        word_embeddings: blank::word_embedding(config)?,
        position_embeddings: blank::embedding(positions, width, padding_idx.map(|row| row as i64))?,
        token_type_embeddings: blank::embedding(config.size("type_vocab_size")?, width, None)?,
        norm: norm(config)?,
        dropout: blank::dropout(config, "hidden_dropout_prob")?,
        padding_idx,
    };
    let pooler = Pooler { dense: blank::linear(width, width, true)?, activation: nn::Tanh::new()?.into() };
    Model {
        config: config.clone(),
        embeddings: embeddings.into_module_named(config.class("Embeddings")?)?,
        encoder: encoder(config, config.class("Encoder")?, layer)?,
        pooler: pools.then(|| pooler.into_module_named(config.class("Pooler")?)).transpose()?,
    }
    .into_module_named(config.class("Model")?)
}

fn build(config: &Config, task: Task) -> Result<Option<Module>> {
    let bert = base(config, task != Task::TokenClassification, None)?;
    let dropout = heads::classifier_dropout(config, "hidden_dropout_prob")?;
    Ok(Some(match task {
        Task::Base => bert,
        Task::SequenceClassification => {
            let classifier = heads::classifier(config, true)?;
            BertForSequenceClassification { config: config.clone(), bert, dropout, classifier }.into_module()?
        }
        Task::TokenClassification => heads::token_classifier(config, bert, dropout)?,
        Task::CausalLM | Task::ImageClassification => return Ok(None),
    }))
}
