//! One call's way through a stack of layers, and the masks that they share.

use std::sync::Arc;

use mindtorch::internal::{ensure, error, is_capturing, refuse_in_capture};
use mindtorch::nn::Module;
use mindtorch::{Arguments, DType, Device, Object, ObjectType, Result, Tensor, TensorOptions, Value};
use parking_lot::Mutex;

use super::{Cache, Fixed, Inputs, ModelOutput};
use crate::config::{Config, convert};

/// What each layer is given beside its input.
#[derive(Default)]
pub(crate) struct Context {
    pub(super) is_causal: bool,
    /// The number of tokens in the cache.
    pub start: usize,
    /// The number of new tokens.
    pub(super) length: usize,
    pub(super) cache: Option<Cache>,
    pub(super) fixed: Option<Fixed>,
    /// The cosines and sines of rotary positions.
    pub turns: Option<[Tensor; 2]>,
    /// The keys that padding, or packing, leaves to each query. It broadcasts to `[batch, 1, length, start + length]`.
    visible: Option<Tensor>,
    /// Whether the caller gave the whole mask.
    is_whole: bool,
    /// The masks made so far, by window.
    masks: Mutex<Vec<(Option<usize>, Tensor)>>,
}

/// `[1, length]`, counting up from `start`.
pub(crate) fn positions_from(start: usize, length: usize, device: Device) -> Result<Tensor> {
    mindtorch::arange(start, start + length, 1, TensorOptions::from(device).dtype(DType::Int64))?.unsqueeze(0)
}

impl ObjectType for Context {
    fn type_name(&self) -> &'static str {
        "AttentionContext"
    }
}

impl Context {
    /// A layer's arguments: its input, and the context as a value to pass on.
    pub fn bind(arguments: Arguments<'_>) -> Result<(Tensor, Arc<Self>)> {
        let [hidden, context] = arguments.bind(["hidden_states", "context"])?;
        let missing = || error!(Argument, "this layer takes hidden_states and the context that its model passes it");
        Ok((convert("hidden_states", hidden.ok_or_else(missing)?)?, convert("context", context.ok_or_else(missing)?)?))
    }

    /// Calls a layer that takes a context.
    pub fn call(self: &Arc<Self>, layer: &Module, hidden: &Tensor) -> Result<Tensor> {
        layer.call(&[hidden.into(), Value::from(Object::from(self.clone()))])?.into_tensor()
    }

    fn mask_padding(&mut self, mask: &Tensor, hidden: &Tensor) -> Result<()> {
        let wanted = [hidden.size(0)?, self.start + self.length];
        if mask.dim() == 4 {
            (self.visible, self.is_whole) = (Some(mask.to(hidden.device())?), true);
            return Ok(());
        }
        ensure!(mask.shape() == wanted, Shape, "attention_mask must have shape {wanted:?}, not {}", mask.shape());
        let mask = mask.ne(0)?;
        // Attention without a mask is much quicker, which is worth a wait for the card. A graph must serve any mask.
        if mask.device() == Device::META || is_capturing() || !mask.all()?.item::<bool>()? {
            self.visible = Some(mask.to(hidden.device())?.unsqueeze(1)?.unsqueeze(1)?);
        }
        Ok(())
    }

    /// Keeps apart the sequences that share a row: a new one starts wherever the positions do not go up by one.
    fn mask_packing(&mut self, positions: &Tensor) -> Result<()> {
        let mut sequences = positions.to_vec::<i64>()?;
        for row in sequences.chunks_mut(self.length) {
            let (mut sequence, mut expected) = (0, row[0]);
            for entry in row {
                sequence += i64::from(*entry != expected);
                (expected, *entry) = (entry.wrapping_add(1), sequence);
            }
        }
        if sequences.iter().any(|&sequence| sequence > 0) {
            let sequences = Tensor::from_slice(&sequences, positions.shape())?.to(positions.device())?.unsqueeze(1)?;
            self.visible = Some(sequences.unsqueeze(3)?.eq(sequences.unsqueeze(2)?)?);
        }
        Ok(())
    }

    /// The first key that any query sees.
    pub(super) fn first_key(&self, window: Option<usize>) -> usize {
        window.filter(|_| !self.is_whole).map_or(0, |window| (self.start + 1).saturating_sub(window))
    }

    /// The mask over the keys from [`Self::first_key`] on, or else whether attention's own causal mask is needed.
    pub(super) fn mask(&self, window: Option<usize>, device: Device) -> Result<(Option<Tensor>, bool)> {
        if let Some(Fixed { slot, visible }) = &self.fixed {
            let room = visible.size(3)?;
            let Some(window) = window.filter(|&window| window < room) else {
                return Ok((Some(visible.clone()), false));
            };
            return Ok((Some(visible.logical_and(&positions_from(window, room, device)?.gt(slot)?)?), false));
        }
        if !self.is_causal || self.is_whole {
            return Ok((self.visible.clone(), false));
        }
        let first = self.first_key(window);
        let keys = self.start + self.length - first;
        let visible = self.visible.as_ref().map(|visible| visible.narrow(3, first as i64, keys)).transpose()?;
        let window = window.filter(|&window| window < keys);
        if self.length == 1 || (visible.is_none() && window.is_none() && keys == self.length) {
            return Ok((visible, self.length > 1));
        }
        let masks = &mut *self.masks.lock();
        if let Some((_, mask)) = masks.iter().find(|(made_for, mask)| *made_for == window && mask.shape()[3] == keys) {
            return Ok((Some(mask.clone()), false));
        }
        let (queries, keys) =
            (positions_from(self.start, self.length, device)?.t()?, positions_from(first, keys, device)?);
        let mut mask = keys.le(&queries)?.unsqueeze(0)?.unsqueeze(0)?;
        let near = window.map(|window| keys.gt(queries.sub(window)?)).transpose()?;
        for limit in near.iter().chain(&visible) {
            mask = mask.logical_and(limit)?;
        }
        masks.push((window, mask.clone()));
        Ok((Some(mask), false))
    }
}

/// One call of a model's layers.
pub(crate) struct Stack {
    pub context: Context,
    checkpoints: bool,
    keeps_states: bool,
}

impl Stack {
    /// `hidden` is the first layer's input, or has its shape.
    pub fn new(module: &Module, config: &Config, inputs: &Inputs, hidden: &Tensor, is_causal: bool) -> Result<Self> {
        let checkpoints = module.training()
            && mindtorch::is_grad_enabled()
            && matches!(module.attribute("gradient_checkpointing"), Some(Value::Bool(true)));
        ensure!(!checkpoints || inputs.cache.is_none(), Argument, "gradient checkpointing cannot be used with a cache");
        let started = (inputs.use_cache == Some(true) && is_causal && !checkpoints).then(Cache::default);
        let cache = inputs.cache.clone().or(started);
        let start = cache.as_ref().map_or(0, Cache::get_seq_length);
        if inputs.cache.as_ref().is_some_and(|cache| cache.fixed().is_none()) {
            refuse_in_capture("adding to a cache, whose length the host counts,")?;
        }
        let fixed = cache.as_ref().and_then(Cache::fixed);
        let mut context = Context { is_causal, start, length: hidden.size(1)?, cache, fixed, ..Context::default() };
        // transformers looks for packed sequences only where it makes no cache.
        let caches = inputs.cache.is_some() || (inputs.use_cache.unwrap_or(config.flag("use_cache")?) && !checkpoints);
        match (&inputs.attention_mask, &inputs.position_ids) {
            (Some(mask), _) => context.mask_padding(mask, hidden)?,
            (None, Some(positions)) if is_causal && !caches => context.mask_packing(positions)?,
            _ => {}
        }
        let keeps_states = inputs.output_hidden_states.unwrap_or(config.flag("output_hidden_states")?);
        Ok(Self { context, checkpoints, keeps_states })
    }

    /// Runs the layers, and then the final norm if there is one.
    pub fn run(self, layers: &[Module], mut hidden: Tensor, norm: Option<&Module>) -> Result<ModelOutput> {
        let (context, mut states) = (Arc::new(self.context), Vec::new());
        for layer in layers {
            states.extend(self.keeps_states.then(|| hidden.clone()));
            hidden = if self.checkpoints {
                let (context, layer) = (context.clone(), layer.clone());
                mindtorch::autograd::checkpoint(move |inputs| context.call(&layer, &inputs[0]), &[hidden])?
            } else {
                context.call(layer, &hidden)?
            };
        }
        if let Some(norm) = norm {
            hidden = norm.forward(&hidden)?;
        }
        context.cache.iter().filter(|_| context.fixed.is_none()).for_each(|cache| cache.advance(context.length));
        states.push(hidden.clone());
        Ok(ModelOutput {
            last_hidden_state: Some(hidden),
            cache: context.cache.clone(),
            hidden_states: self.keeps_states.then_some(states),
            ..ModelOutput::default()
        })
    }
}
