//! The Vision Transformer.

use mindtorch::internal::{OneOrMany, bail, ensure};
use mindtorch::nn::{self, Compute, Conv2d, ConvLayerOptions, Dropout, Forward, LayerNorm, Linear, Module};
use mindtorch::{Arguments, Device, Result, Tensor, Value};

use super::bert::Pooler;
use super::{Architecture, Stored, Task, heads};
use crate::config::{Config, convert};
use crate::layers::{Attend, Context, Inputs, Stack, blank};

pub(super) static VIT: Architecture =
    Architecture { stored, ..Architecture::new(build, "embeddings.patch_embeddings", &[]) };

nn::module! {
    struct ViTPatchEmbeddings {
        projection: Conv2d,
    }

    struct ViTEmbeddings {
        config: Config,
        cls_token: Tensor,
        position_embeddings: Tensor,
        patch_embeddings: Module,
        dropout: Dropout,
    }

    struct ViTAttention {
        q_proj: Linear,
        k_proj: Linear,
        v_proj: Linear,
        o_proj: Linear,
        head_dim: usize,
        attention_dropout: f64,
    }

    struct ViTMlp {
        activation_fn: Module,
        fc1: Linear,
        fc2: Linear,
    }

    struct ViTLayer {
        attention: Module,
        layernorm_before: LayerNorm,
        layernorm_after: LayerNorm,
        mlp: Module,
        dropout: Dropout,
    }

    struct ViTModel {
        config: Config,
        embeddings: Module,
        layers: Vec<Module>,
        layernorm: LayerNorm,
        pooler: Option<Module>,
    }

    struct ViTForImageClassification {
        config: Config,
        vit: Module,
        classifier: Linear,
    }
}

/// A height and a width, or one number for both.
fn sides(config: &Config, name: &str) -> Result<[usize; 2]> {
    match config.read::<OneOrMany<usize>>(name)?.0[..] {
        [side @ 1..=65536] => Ok([side; 2]),
        [height @ 1..=65536, width @ 1..=65536] => Ok([height, width]),
        _ => bail!(Argument, "`{name}` must be one or two sizes from 1 to 65536"),
    }
}

impl Forward for ViTPatchEmbeddings {
    fn forward(&self, images: &Tensor) -> Result<Tensor> {
        self.projection.forward(images)?.flatten(2, 3)?.transpose(1, 2)
    }
}

impl Forward for ViTEmbeddings {
    fn forward(&self, images: &Tensor) -> Result<Tensor> {
        let ([height, width], channels) = (sides(&self.config, "image_size")?, self.config.size("num_channels")?);
        let shape = images.shape();
        let fits = shape.len() == 4 && shape[1..] == [channels, height, width];
        ensure!(fits, Shape, "pixel_values must be (batch, {channels}, {height}, {width}), not {shape}");
        let patches = self.patch_embeddings.forward(&images.to(self.cls_token.dtype())?)?;
        let tokens = mindtorch::cat(&[self.cls_token.expand([shape[0] as i64, -1, -1])?, patches], 1)?;
        self.dropout.forward(&tokens.add(&self.position_embeddings)?)
    }
}

impl Compute for ViTAttention {
    fn compute(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let ((hidden, context), layers) = (Context::bind(arguments)?, [&self.q_proj, &self.k_proj, &self.v_proj]);
        let attend = Attend::new(self.attention_dropout, module.training());
        self.o_proj.forward(&attend.project(&context, &hidden, layers, self.head_dim)?).map(Value::from)
    }
}

impl Forward for ViTMlp {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        self.fc2.forward(&self.activation_fn.forward(&self.fc1.forward(x)?)?)
    }
}

impl Compute for ViTLayer {
    fn compute(&self, _: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let (x, context) = Context::bind(arguments)?;
        let x = x.add(self.dropout.forward(&context.call(&self.attention, &self.layernorm_before.forward(&x)?)?)?)?;
        x.add(self.dropout.forward(&self.mlp.forward(&self.layernorm_after.forward(&x)?)?)?).map(Value::from)
    }
}

impl Compute for ViTModel {
    fn compute(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let inputs = Inputs::bind(module, arguments, &[&["pixel_values", "output_hidden_states"]])?;
        let hidden = self.embeddings.forward(&convert("pixel_values", &inputs.pixel_values.clone().into())?)?;
        // Unlike a decoder's, the last of its hidden states is from before the norm.
        let mut output = Stack::new(module, &self.config, &inputs, &hidden, false)?.run(&self.layers, hidden, None)?;
        let hidden = self.layernorm.forward(&convert("last_hidden_state", &output.last_hidden_state.into())?)?;
        output.pooler_output = self.pooler.as_ref().map(|pooler| pooler.forward(&hidden)).transpose()?;
        output.last_hidden_state = Some(hidden);
        Ok(output.into())
    }
}

impl Compute for ViTForImageClassification {
    fn compute(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let inputs = Inputs::bind(module, arguments, &[&["pixel_values", "labels", "output_hidden_states"]])?;
        heads::classify(&self.config, &inputs, &self.vit, |hidden, _| self.classifier.forward(&hidden.select(1, 0)?))
    }
}

fn norm(config: &Config) -> Result<LayerNorm> {
    blank::layer_norm(config.size("hidden_size")?, config.read("layer_norm_eps")?)
}

fn layer(config: &Config) -> Result<Module> {
    let (width, inner) = (config.size("hidden_size")?, config.size("intermediate_size")?);
    let (head_dim, bias) = (config.size("head_dim")?, config.flag("qkv_bias")?);
    let of_heads = head_dim * config.size("num_attention_heads")?;
    let attention = ViTAttention {
        q_proj: blank::linear(width, of_heads, bias)?,
        k_proj: blank::linear(width, of_heads, bias)?,
        v_proj: blank::linear(width, of_heads, bias)?,
        o_proj: blank::linear(of_heads, width, true)?,
        head_dim,
        attention_dropout: config.read("attention_probs_dropout_prob")?,
    };
    let (fc1, fc2) = (blank::linear(width, inner, true)?, blank::linear(inner, width, true)?);
    ViTLayer {
        attention: attention.into_module()?,
        layernorm_before: norm(config)?,
        layernorm_after: norm(config)?,
        mlp: ViTMlp { activation_fn: blank::activation(config, "hidden_act")?, fc1, fc2 }
            .into_module_named("ViTMLP")?,
        dropout: blank::dropout(config, "hidden_dropout_prob")?,
    }
    .into_module()
}

fn embeddings(config: &Config) -> Result<Module> {
    let (width, image, patch) =
        (config.size("hidden_size")?, sides(config, "image_size")?, sides(config, "patch_size")?);
    let options = ConvLayerOptions::default().stride(patch).device(Device::META);
    let projection = Conv2d::with_options(config.size("num_channels")?, width, patch, options)?;
    ViTEmbeddings {
        config: config.clone(),
        cls_token: blank::parameter([1, 1, width])?,
        position_embeddings: blank::parameter([1, (image[0] / patch[0]) * (image[1] / patch[1]) + 1, width])?,
        patch_embeddings: ViTPatchEmbeddings { projection }.into_module()?,
        dropout: blank::dropout(config, "hidden_dropout_prob")?,
    }
    .into_module()
}

fn build(config: &Config, task: Task) -> Result<Option<Module>> {
    let pooler = || {
        let width = config.size("hidden_size")?;
        let pooled = config.read::<Option<usize>>("pooler_output_size")?.unwrap_or(width);
        Pooler { dense: blank::linear(width, pooled, true)?, activation: blank::activation(config, "pooler_act")? }
            .into_module_named("ViTPooler")
    };
    let vit = ViTModel {
        config: config.clone(),
        embeddings: embeddings(config)?,
        layers: (0..config.depth()?).map(|_| layer(config)).collect::<Result<_>>()?,
        layernorm: norm(config)?,
        pooler: (task == Task::Base).then(pooler).transpose()?,
    }
    .into_module()?;
    match task {
        Task::Base => Ok(Some(vit)),
        Task::ImageClassification => {
            let classifier = heads::classifier(config, true)?;
            ViTForImageClassification { config: config.clone(), vit, classifier }.into_module().map(Some)
        }
        _ => Ok(None),
    }
}

/// Checkpoints keep the names of transformers 4.
fn stored(name: &str, tensor: &Tensor) -> Result<Stored> {
    let renamed = [
        ("layers.", "encoder.layer."),
        (".q_proj.", ".attention.query."),
        (".k_proj.", ".attention.key."),
        (".v_proj.", ".attention.value."),
        (".o_proj.", ".output.dense."),
        (".mlp.fc1.", ".intermediate.dense."),
        (".mlp.fc2.", ".output.dense."),
    ];
    Ok(vec![(renamed.iter().fold(name.to_owned(), |name, (new, old)| name.replace(new, old)), tensor.clone())])
}
