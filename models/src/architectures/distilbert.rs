//! DistilBERT: BERT without segments or a pooler, under other names.

use mindtorch::nn::{self, Compute, Dropout, Embedding, Forward, LayerNorm, Linear, Module};
use mindtorch::{Arguments, Result, Tensor, Value};

use super::heads::{self, LABELLED, SEGMENTS, TEXT};
use super::{Architecture, Task, bert, check_length, head_width};
use crate::config::Config;
use crate::layers::{Attend, Context, Inputs, blank, positions_from};

pub(super) static DISTILBERT: Architecture =
    Architecture { initialize, ..Architecture::new(build, bert::EMBEDDINGS, &[]) };

nn::module! {
    struct Embeddings {
        config: Config,
        word_embeddings: Embedding,
        position_embeddings: Embedding,
        norm as "LayerNorm": LayerNorm,
        dropout: Dropout,
    }

    struct DistilBertSelfAttention {
        q_lin: Linear,
        k_lin: Linear,
        v_lin: Linear,
        out_lin: Linear,
        dropout: Dropout,
        attention_head_size: usize,
    }

    struct FeedForward {
        dropout: Dropout,
        lin1: Linear,
        lin2: Linear,
        activation: Module,
    }

    struct TransformerBlock {
        attention: Module,
        sa_layer_norm: LayerNorm,
        ffn: Module,
        output_layer_norm: LayerNorm,
    }

    struct DistilBertModel {
        config: Config,
        embeddings: Module,
        transformer: Module,
    }

    struct DistilBertForSequenceClassification {
        config: Config,
        distilbert: Module,
        pre_classifier: Linear,
        classifier: Linear,
        dropout: Dropout,
    }
}

impl Compute for Embeddings {
    fn compute(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let inputs = Inputs::bind(module, arguments, &[&["input_ids", "inputs_embeds"], TEXT])?;
        let tokens = inputs.embedded(&self.word_embeddings)?;
        let length = tokens.size(1)?;
        let counted = || check_length(&self.config, length, 0).and(positions_from(0, length, tokens.device()));
        let sum = tokens.add(self.position_embeddings.forward(&inputs.position_ids.map_or_else(counted, Ok)?)?)?;
        self.dropout.forward(&self.norm.forward(&sum)?).map(Value::from)
    }
}

impl Compute for DistilBertSelfAttention {
    fn compute(&self, _: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let ((hidden, context), layers) = (Context::bind(arguments)?, [&self.q_lin, &self.k_lin, &self.v_lin]);
        let attended = Attend::like(&self.dropout)?.project(&context, &hidden, layers, self.attention_head_size)?;
        self.out_lin.forward(&attended).map(Value::from)
    }
}

impl Forward for FeedForward {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        self.dropout.forward(&self.lin2.forward(&self.activation.forward(&self.lin1.forward(x)?)?)?)
    }
}

impl Compute for TransformerBlock {
    fn compute(&self, _: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let (x, context) = Context::bind(arguments)?;
        let x = self.sa_layer_norm.forward(&context.call(&self.attention, &x)?.add(&x)?)?;
        self.output_layer_norm.forward(&self.ffn.forward(&x)?.add(&x)?).map(Value::from)
    }
}

impl Compute for DistilBertModel {
    fn compute(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        // Its tokenizer is BERT's and may give segments, which this model was trained without.
        let inputs = Inputs::bind(module, arguments, &[TEXT, SEGMENTS])?.token_type_ids(None);
        bert::encode(&inputs, &self.embeddings, &self.transformer).map(Value::from)
    }
}

impl Compute for DistilBertForSequenceClassification {
    fn compute(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        heads::classify(&self.config, &Inputs::bind(module, arguments, LABELLED)?, &self.distilbert, |hidden, _| {
            let pooled = self.pre_classifier.forward(&hidden.select(1, 0)?)?.relu()?;
            self.classifier.forward(&self.dropout.forward(&pooled)?)
        })
    }
}

fn norm(config: &Config) -> Result<LayerNorm> {
    blank::layer_norm(config.size("dim")?, 1e-12)
}

fn block(config: &Config) -> Result<Module> {
    let (width, inner) = (config.size("dim")?, config.size("hidden_dim")?);
    let attention = DistilBertSelfAttention {
        q_lin: blank::linear(width, width, true)?,
        k_lin: blank::linear(width, width, true)?,
        v_lin: blank::linear(width, width, true)?,
        out_lin: blank::linear(width, width, true)?,
        dropout: blank::dropout(config, "attention_dropout")?,
        attention_head_size: head_width(config)?,
    };
    let ffn = FeedForward {
        dropout: blank::dropout(config, "dropout")?,
        lin1: blank::linear(width, inner, true)?,
        lin2: blank::linear(inner, width, true)?,
        activation: blank::activation(config, "activation")?,
    };
    let (attention, ffn) = (attention.into_module()?, ffn.into_module_named("FFN")?);
    TransformerBlock { attention, sa_layer_norm: norm(config)?, ffn, output_layer_norm: norm(config)? }.into_module()
}

fn build(config: &Config, task: Task) -> Result<Option<Module>> {
    let width = config.size("dim")?;
    let embeddings = Embeddings {
        config: config.clone(),
        word_embeddings: blank::word_embedding(config)?,
        position_embeddings: blank::embedding(config.size("max_position_embeddings")?, width, None)?,
        norm: norm(config)?,
        dropout: blank::dropout(config, "dropout")?,
    };
    let (embeddings, transformer) = (embeddings.into_module()?, bert::encoder(config, "Transformer".into(), block)?);
    let distilbert = DistilBertModel { config: config.clone(), embeddings, transformer }.into_module()?;
    Ok(Some(match task {
        Task::Base => distilbert,
        Task::SequenceClassification => DistilBertForSequenceClassification {
            config: config.clone(),
            distilbert,
            pre_classifier: blank::linear(width, width, true)?,
            classifier: heads::classifier(config, true)?,
            dropout: blank::dropout(config, "seq_classif_dropout")?,
        }
        .into_module()?,
        Task::TokenClassification => heads::token_classifier(config, distilbert, blank::dropout(config, "dropout")?)?,
        Task::CausalLM | Task::ImageClassification => return Ok(None),
    }))
}

fn initialize(config: &Config, name: &str, tensor: &Tensor) -> Result<()> {
    if name.ends_with("position_embeddings.weight") && config.flag("sinusoidal_pos_embds")? {
        let width = tensor.size(1)?;
        let wave = |at: usize| {
            let (position, feature) = (at / width, at % width);
            let angle = position as f64 / 10_000_f64.powf((feature / 2 * 2) as f64 / width as f64);
            (if feature % 2 == 0 { angle.sin() } else { angle.cos() }) as f32
        };
        tensor.copy_(&Tensor::from_slice(&(0..tensor.numel()).map(wave).collect::<Vec<_>>(), tensor.shape())?)?;
    }
    Ok(())
}
