//! The arguments of a model.

use mindtorch::internal::{bail, ensure};
use mindtorch::nn::Module;
use mindtorch::{Arguments, Result, Tensor, Value};

use super::{Cache, ModelOutput};
use crate::config::convert;

macro_rules! inputs {
    ($($(#[$doc:meta])* $field:ident: $type:ty,)+) => {
        /// The arguments of a model, under transformers' names. A model refuses those that it has no use for.
        #[derive(Clone, Debug, Default)]
        #[non_exhaustive]
        pub struct Inputs {
            $($(#[$doc])* pub $field: Option<$type>,)+
        }

        impl Inputs {
            $(
                $(#[$doc])*
                #[must_use]
                pub fn $field(mut self, $field: impl Into<Option<$type>>) -> Self {
                    self.$field = $field.into();
                    self
                }
            )+

            fn keywords(&self) -> Vec<(String, Value)> {
                let all = [$((stringify!($field), self.$field.clone().map(Value::from)),)+];
                all.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
            }

            fn assign(&mut self, name: &str, value: &Value) -> Result<()> {
                match name {
                    $(stringify!($field) => {
                        ensure!(self.$field.is_none(), Argument, "argument `{name}` is given twice");
                        self.$field = convert(name, value)?;
                    })+
                    _ => bail!(Argument, "there is no argument `{name}`"),
                }
                Ok(())
            }
        }
    };
}

inputs! {
    /// Tokens, `[batch, length]`.
    input_ids: Tensor,
    /// 1 for a token and 0 for padding, on either side. With a cache, it covers the earlier tokens too.
    attention_mask: Tensor,
    /// Each token's segment.
    token_type_ids: Tensor,
    /// Each token's position, if they do not count up from the cache's length.
    position_ids: Tensor,
    /// Vectors in place of `input_ids`.
    inputs_embeds: Tensor,
    /// Images, `[batch, channels, height, width]`.
    pixel_values: Tensor,
    /// What the loss compares with; -100 leaves a token out. A language model shifts them itself.
    labels: Tensor,
    /// What a language model divides its summed loss by, if not the number of labels.
    num_items_in_batch: f64,
    /// For how many of the last positions a language model gives logits; 0 means all.
    logits_to_keep: usize,
    /// Whether a language model gives only its loss, for which it never holds all the logits. The name is Liger's.
    skip_logits: bool,
    /// The keys and values of earlier tokens. The new ones are added to it.
    cache: Cache,
    /// Whether to start a cache if none is given.
    use_cache: bool,
    /// Whether to give the input of the first layer and the output of each.
    output_hidden_states: bool,
}

impl Inputs {
    /// Takes only the `accepted` names, of which the first two can also be given by position.
    pub(crate) fn bind(module: &Module, arguments: Arguments<'_>, accepted: &[&[&str]]) -> Result<Self> {
        let (mut inputs, class, accepted) = (Self::default(), module.class_name(), accepted.concat());
        ensure!(arguments.positional.len() <= 2, Argument, "give {class} the arguments after the second by keyword");
        let keywords = arguments.keywords.iter().map(|(name, value)| (name.as_str(), value));
        for (name, value) in accepted.iter().copied().zip(arguments.positional).chain(keywords) {
            match (name, value) {
                ("return_dict", Value::Bool(true) | Value::None) => {}
                ("output_attentions" | "interpolate_pos_encoding", Value::Bool(false) | Value::None) => {}
                ("past_key_values", _) if accepted.contains(&"cache") => inputs.assign("cache", value)?,
                _ if accepted.contains(&name) => inputs.assign(name, value)?,
                _ => bail!(
                    Argument,
                    "{class} does not implement the argument `{name}`; it takes {}",
                    accepted.join(", ")
                ),
            }
        }
        Ok(inputs)
    }

    pub(crate) fn call(&self, module: &Module) -> Result<Value> {
        module.call(Arguments { positional: &[], keywords: &self.keywords() })
    }

    /// Calls a model, with its hooks.
    pub(crate) fn run(&self, model: &Module) -> Result<ModelOutput> {
        convert("the model's result", &self.call(model)?)
    }

    /// Calls the base of a model with a head, without what is meant for the head.
    pub(crate) fn run_base(&self, base: &Module) -> Result<(Tensor, ModelOutput)> {
        let mut output =
            Self { labels: None, num_items_in_batch: None, logits_to_keep: None, skip_logits: None, ..self.clone() }
                .run(base)?;
        Ok((convert("last_hidden_state", &output.last_hidden_state.take().into())?, output))
    }

    /// The vectors of the tokens, `[batch, length, width]`.
    pub(crate) fn embedded(&self, table: &Module) -> Result<Tensor> {
        let embedded = match (&self.input_ids, &self.inputs_embeds) {
            (Some(ids), None) => {
                ensure!(ids.dim() == 2, Shape, "input_ids must be (batch, length), not {}", ids.shape());
                table.forward(ids)?
            }
            (None, Some(vectors)) => vectors.clone(),
            _ => bail!(Argument, "give exactly one of input_ids and inputs_embeds"),
        };
        let shape = embedded.shape();
        ensure!(shape.len() == 3, Shape, "inputs_embeds must be (batch, length, width), not {shape}");
        ensure!(shape.numel() > 0, Shape, "the input has no tokens");
        for (name, given) in [("position_ids", &self.position_ids), ("token_type_ids", &self.token_type_ids)] {
            let Some(given) = given.as_ref().map(Tensor::shape) else { continue };
            let fits = matches!(given[..], [rows, length] if length == shape[1] && [1, shape[0]].contains(&rows));
            ensure!(fits, Shape, "{name} must be ({}, {}), not {given}", shape[0], shape[1]);
        }
        Ok(embedded)
    }
}
