//! Writing text token by token.

mod config;
mod replay;
mod sampling;

pub use config::GenerationConfig;
use mindtorch::internal::{ensure, warn_once};
use mindtorch::nn::Module;
use mindtorch::{DType, DeviceType, Result, Tensor};

use crate::config::{Config, convert};
use crate::interrupt::check_interrupt;
use crate::layers::{Cache, Inputs};
use replay::{Replayer, Step};
use sampling::Sampler;

/// Is shown the tokens as they are written.
pub trait Streamer {
    /// Gets the prompts, `[batch, length]`, and then each step's tokens, `[batch]`, all on the CPU.
    fn put(&mut self, tokens: &Tensor) -> Result<()>;

    /// Follows the last token.
    fn end(&mut self) -> Result<()>;
}

#[cfg(feature = "tokenizers")]
impl Streamer for crate::tokenizer::TextStreamer {
    fn put(&mut self, tokens: &Tensor) -> Result<()> {
        Self::put(self, tokens)
    }

    fn end(&mut self) -> Result<()> {
        Self::end(self)
    }
}

/// How many tokens beyond the prompt the cache has room for at first. A limit is often far more than is written.
const FIRST_ROOM: usize = 1024;

/// The lengths, with the prompt, before which no row ends and at which all do.
fn length_bounds(settings: &GenerationConfig, config: &Config, prompt: usize) -> Result<(usize, usize)> {
    let with_prompt = |new: &str, whole: &str| -> Result<Option<usize>> {
        Ok(settings.read::<Option<usize>>(new)?.map(|new| prompt.saturating_add(new)).or(settings.read(whole)?))
    };
    let context = config.size("max_position_embeddings")?;
    let most = with_prompt("max_new_tokens", "max_length")?.unwrap_or((prompt + 20).min(context));
    ensure!(most > prompt, Argument, "the prompt has {prompt} tokens and the limit is {most}; raise max_new_tokens");
    Ok((with_prompt("min_new_tokens", "min_length")?.unwrap_or(0), most))
}

/// The rows of a batch, on the host.
struct Rows {
    tokens: Vec<Vec<i64>>,
    /// Whether each token is attended to.
    visible: Vec<Vec<bool>>,
}

impl Rows {
    /// Without a mask, padding is known by its token, unless that also ends a text.
    fn new(ids: &Tensor, mask: Option<&Tensor>, padding: Option<i64>, copies: usize) -> Result<Self> {
        let (shape, tokens) = (ids.shape(), ids.to_vec::<i64>()?);
        let is_batch = shape.len() == 2 && shape.numel() > 0 && matches!(ids.dtype(), DType::Int64 | DType::Int32);
        ensure!(is_batch, Shape, "input_ids must be integers of shape (batch, length), not {} of {shape}", ids.dtype());
        let visible = match mask {
            Some(mask) => {
                ensure!(mask.shape() == shape, Shape, "attention_mask must have shape {shape}, not {}", mask.shape());
                mask.to_vec::<bool>()?
            }
            None => tokens.iter().map(|&token| Some(token) != padding).collect(),
        };
        fn rows<T: Clone>(flat: &[T], length: usize, copies: usize) -> Vec<Vec<T>> {
            flat.chunks(length).flat_map(|row| vec![row.to_vec(); copies]).collect()
        }
        Ok(Self { tokens: rows(&tokens, shape[1], copies), visible: rows(&visible, shape[1], copies) })
    }

    fn length(&self) -> usize {
        self.tokens[0].len()
    }

    /// Each row after its padding on the left.
    fn texts(&self) -> Vec<&[i64]> {
        let start = |visible: &[bool]| visible.iter().position(|&visible| visible).unwrap_or(0);
        self.tokens.iter().zip(&self.visible).map(|(tokens, visible)| &tokens[start(visible)..]).collect()
    }

    /// The columns from `start` on.
    fn columns<T: mindtorch::Element>(rows: &[Vec<T>], start: usize) -> Result<Tensor> {
        let flat: Vec<T> = rows.iter().flat_map(|row| &row[start..]).copied().collect();
        Tensor::from_slice(&flat, [rows.len(), flat.len() / rows.len()])
    }

    /// Each token's place among those that are attended to.
    fn positions(&self) -> Vec<Vec<i64>> {
        let count = |seen: &mut i64, &visible: &bool| {
            *seen += i64::from(visible);
            Some(if visible { *seen - 1 } else { 0 })
        };
        self.visible.iter().map(|row| row.iter().scan(0, count).collect()).collect()
    }
}

pub(crate) fn generate(
    model: &Module,
    config: &Config,
    (ids, mask): (&Tensor, Option<&Tensor>),
    settings: &GenerationConfig,
    mut streamer: Option<&mut dyn Streamer>,
) -> Result<Tensor> {
    settings.refuse_unimplemented()?;
    let (_untracked, sampler, ends) = (mindtorch::no_grad(), Sampler::new(settings)?, settings.end_tokens()?);
    let padding = settings.read::<Option<i64>>("pad_token_id")?.or(ends.first().copied());
    let copies = settings.read::<Option<usize>>("num_return_sequences")?.unwrap_or(1);
    let possible = copies == 1 || (sampler.samples() && (1..=4096).contains(&copies));
    ensure!(possible, Argument, "num_return_sequences must be 1, or with do_sample at most 4096, not {copies}");
    let mut rows = Rows::new(ids, mask, padding.filter(|padding| !ends.contains(padding)), copies)?;
    if rows.visible.iter().any(|row| row.last() == Some(&false)) {
        warn_once("a prompt ends in padding, so what follows it will be poor; pad with padding_side=\"left\"".into());
    }
    let (least, most) = length_bounds(settings, config, rows.length())?;
    let is_padded = rows.visible.iter().flatten().any(|visible| !visible);
    let device = model.parameters().first().map_or(ids.device(), Tensor::device);
    let caches = settings.read::<Option<bool>>("use_cache")?.unwrap_or(true);
    let cache = caches.then(|| Cache::with_capacity(most.min(rows.length() + FIRST_ROOM)));
    let (mut positions, mut finished) = (rows.positions(), vec![false; rows.tokens.len()]);
    streamer.as_mut().map(|streamer| streamer.put(&Rows::columns(&rows.tokens, 0)?)).transpose()?;

    let (mut replayer, longest) = (Replayer::new(model, device), config.size("max_position_embeddings")?);
    let bans_ends = least > rows.length() && !ends.is_empty();
    let chooses_on_card = device.device_type() == DeviceType::Npu && sampler.takes_the_best() && !bans_ends;
    let run = |inputs: Inputs| {
        let logits = convert::<Tensor>("logits", &inputs.logits_to_keep(1).run(model)?.logits.into())?.select(1, -1)?;
        if chooses_on_card { sampling::best(&logits) } else { Ok(logits) }
    };

    while rows.length() < most && finished.contains(&false) {
        check_interrupt()?;
        let start = cache.as_ref().map_or(0, Cache::get_seq_length);
        // Beyond its positions, an eager step has the better error.
        let remaining = most.min(longest).saturating_sub(rows.length());
        let step = cache.as_ref().filter(|_| start + 1 == rows.length() && rows.length() <= longest).map(|cache| {
            Step { cache, tokens: &rows.tokens, positions: &positions, visible: &rows.visible, remaining }
        });
        let replayed = match step {
            Some(step) => replayer.step(&step, run)?,
            None => None,
        };
        let eagerly = || {
            let mut inputs = Inputs::default().input_ids(Rows::columns(&rows.tokens, start)?.to(device)?);
            if is_padded {
                // The model looks at the mask where it is given, so one on the host spares a wait for the card.
                inputs = inputs.attention_mask(Rows::columns(&rows.visible, 0)?);
                inputs = inputs.position_ids(Rows::columns(&positions, start)?.to(device)?);
            }
            run(inputs.cache(cache.clone()))
        };
        let output = replayed.map_or_else(eagerly, Ok)?;
        let mut chosen = match chooses_on_card {
            true => sampling::read_best(&output)?,
            false => sampler.choose(&output, &rows.texts(), if rows.length() < least { &ends } else { &[] })?,
        };
        for (row, token) in chosen.iter_mut().enumerate() {
            *token = padding.filter(|_| finished[row]).unwrap_or(*token);
            finished[row] |= ends.contains(token);
            rows.tokens[row].push(*token);
            rows.visible[row].push(true);
            let next = positions[row].last().map_or(0, |last| last + 1);
            positions[row].push(next);
        }
        streamer.as_mut().map(|streamer| streamer.put(&Tensor::from_slice(&chosen, chosen.len())?)).transpose()?;
    }
    streamer.map(|streamer| streamer.end()).transpose()?;
    Rows::columns(&rows.tokens, 0)?.to(ids.device())
}
