//! Encoding texts and pairs, cut and padded to a length.

use mindtorch::internal::{ensure, error, warn_once};
use mindtorch::{Result, Tensor};
use tokenizers::{EncodeInput, Encoding, InputSequence, PaddingDirection, PostProcessor};
use tokenizers::{TruncationDirection, TruncationParams, TruncationStrategy};

use super::backend::guarded;
use super::{AutoTokenizer, Side};
use crate::hub::setters;
use crate::interrupt::check_interrupt;

/// The most tokens that a batch is padded to in all.
const MOST_TOKENS: usize = 1 << 27;

/// The length that a batch is padded to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Padding {
    /// That of its longest sequence.
    Longest,
    /// `max_length`, or else the model's.
    MaxLength,
}

/// Which text of a pair is cut to fit `max_length`, or else the model's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Truncation {
    /// Whichever is longer, token by token. This is also the one for single texts.
    LongestFirst,
    /// The first.
    OnlyFirst,
    /// The second.
    OnlySecond,
}

/// The arguments of a call of a transformers tokenizer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EncodeOptions {
    /// Whether to add the tokens that the model expects around a text.
    pub add_special_tokens: bool,
    /// How to pad.
    pub padding: Option<Padding>,
    /// How to cut.
    pub truncation: Option<Truncation>,
    /// The length to pad or cut to, special tokens included.
    pub max_length: Option<usize>,
    /// Rounds the padded length up.
    pub pad_to_multiple_of: Option<usize>,
    /// Where padding goes, in place of the tokenizer's side.
    pub padding_side: Option<Side>,
}

impl Default for EncodeOptions {
    fn default() -> Self {
        Self {
            add_special_tokens: true,
            padding: None,
            truncation: None,
            max_length: None,
            pad_to_multiple_of: None,
            padding_side: None,
        }
    }
}

impl EncodeOptions {
    setters! {
        add_special_tokens: bool => add_special_tokens;
        padding: Padding => Some(padding);
        truncation: Truncation => Some(truncation);
        max_length: usize => Some(max_length);
        pad_to_multiple_of: usize => Some(pad_to_multiple_of);
        padding_side: Side => Some(padding_side);
    }
}

/// One text or pair. Every list has an entry per token.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Encoded {
    /// The tokens.
    pub input_ids: Vec<i64>,
    /// Which text of a pair each belongs to, as the model numbers them.
    pub token_type_ids: Vec<i64>,
    /// 0 for padding, otherwise 1.
    pub attention_mask: Vec<i64>,
    /// 1 for what the tokenizer added, otherwise 0.
    pub special_tokens_mask: Vec<i64>,
    /// The characters that each came from, as a start and an end.
    pub offsets: Vec<(usize, usize)>,
}

impl From<Encoding> for Encoded {
    fn from(encoding: Encoding) -> Self {
        let wide = |values: &[u32]| values.iter().map(|&value| value.into()).collect();
        Self {
            input_ids: wide(encoding.get_ids()),
            token_type_ids: wide(encoding.get_type_ids()),
            attention_mask: wide(encoding.get_attention_mask()),
            special_tokens_mask: wide(encoding.get_special_tokens_mask()),
            offsets: encoding.get_offsets().into(),
        }
    }
}

/// Several encoded texts. Its tensors are of int64 and `[texts, length]`, so they need equal lengths.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Batch {
    /// In the order of the texts.
    pub rows: Vec<Encoded>,
}

pub(super) fn stacked(rows: &[Vec<i64>]) -> Result<Tensor> {
    let length = rows.first().map_or(0, Vec::len);
    let is_even = rows.iter().all(|row| row.len() == length);
    ensure!(
        is_even,
        Shape,
        "the texts have different numbers of tokens; a tensor needs padding, and perhaps truncation"
    );
    mindtorch::tensor(rows.concat())?.view([rows.len() as i64, length as i64])
}

impl Batch {
    pub(super) fn column(&self, pick: fn(&Encoded) -> &Vec<i64>) -> Vec<Vec<i64>> {
        self.rows.iter().map(pick).cloned().collect()
    }

    /// The tokens.
    pub fn input_ids(&self) -> Result<Tensor> {
        stacked(&self.column(|row| &row.input_ids))
    }

    /// 0 for padding, otherwise 1.
    pub fn attention_mask(&self) -> Result<Tensor> {
        stacked(&self.column(|row| &row.attention_mask))
    }

    /// Which text of a pair each token belongs to.
    pub fn token_type_ids(&self) -> Result<Tensor> {
        stacked(&self.column(|row| &row.token_type_ids))
    }
}

impl AutoTokenizer {
    /// The ids of a whole text.
    pub fn encode(&self, text: &str, add_special_tokens: bool) -> Result<Vec<i64>> {
        let batch = self.encode_batch(&[text], &EncodeOptions::default().add_special_tokens(add_special_tokens))?;
        Ok(batch.rows.into_iter().flat_map(|row| row.input_ids).collect())
    }

    /// Encodes each text.
    pub fn encode_batch(&self, texts: &[impl AsRef<str>], options: &EncodeOptions) -> Result<Batch> {
        self.encode_inputs(texts.iter().map(|text| (text.as_ref().into(), None)).collect(), options)
    }

    /// Encodes each pair as one sequence.
    pub fn encode_pairs(&self, pairs: &[(impl AsRef<str>, impl AsRef<str>)], options: &EncodeOptions) -> Result<Batch> {
        self.encode_inputs(
            pairs.iter().map(|(first, second)| (first.as_ref().into(), Some(second.as_ref().into()))).collect(),
            options,
        )
    }

    pub(super) fn encode_inputs<'t>(
        &self,
        inputs: Vec<(InputSequence<'t>, Option<InputSequence<'t>>)>,
        options: &EncodeOptions,
    ) -> Result<Batch> {
        let limit = options.max_length.or(self.model_max_length());
        let cut = options.truncation.zip(limit).map(|(truncation, max_length)| TruncationParams {
            direction: if self.side("truncation_side") == Side::Left {
                TruncationDirection::Left
            } else {
                TruncationDirection::Right
            },
            max_length,
            strategy: match truncation {
                Truncation::LongestFirst => TruncationStrategy::LongestFirst,
                Truncation::OnlyFirst => TruncationStrategy::OnlyFirst,
                Truncation::OnlySecond => TruncationStrategy::OnlySecond,
            },
            stride: 0,
        });
        let encode = |(first, second)| self.encode_one(first, second, cut.clone(), options.add_special_tokens);
        let mut encodings = inputs.into_iter().map(encode).collect::<Result<Vec<_>>>()?;

        let longest = encodings.iter().map(Encoding::len).max().unwrap_or(0);
        if let Some(most) = self.model_max_length().filter(|most| longest > *most && options.max_length.is_none()) {
            warn_once(format!(
                "a text has more tokens than the {most} that {} takes; truncation=True cuts it",
                self.name
            ));
        }
        let target =
            options.padding.and_then(|padding| if padding == Padding::Longest { Some(longest) } else { limit });
        if let Some(target) = target {
            let multiple = options.pad_to_multiple_of.unwrap_or(1).max(1);
            let fits = cut.is_none_or(|cut| cut.max_length % multiple == 0);
            ensure!(fits, Argument, "the length to cut to is not a multiple of pad_to_multiple_of={multiple}");
            let target = target
                .checked_next_multiple_of(multiple)
                .filter(|target| target.saturating_mul(encodings.len()) <= MOST_TOKENS);
            let target =
                target.ok_or_else(|| error!(Argument, "the padded batch would have more than {MOST_TOKENS} tokens"))?;
            let id = self.special_token_id("pad_token");
            let id = id.ok_or_else(|| {
                error!(Argument, "padding needs a pad_token; set `tokenizer.pad_token = tokenizer.eos_token`")
            })?;
            let is_left = options.padding_side.unwrap_or(self.padding_side()) == Side::Left;
            let direction = if is_left { PaddingDirection::Left } else { PaddingDirection::Right };
            encodings.iter_mut().for_each(|encoding| encoding.pad(target, id as u32, 0, "", direction));
        }
        Ok(Batch { rows: encodings.into_iter().map(Encoded::from).collect() })
    }

    fn encode_one<'t>(
        &self,
        first: InputSequence<'t>,
        second: Option<InputSequence<'t>>,
        cut: Option<TruncationParams>,
        add_special_tokens: bool,
    ) -> Result<Encoding> {
        check_interrupt()?;
        let mut backend = self.backend.lock();
        let added = backend.get_post_processor().map_or(0, |processor| processor.added_tokens(second.is_some()));
        let has_room = cut.as_ref().is_none_or(|cut| cut.max_length >= added);
        ensure!(has_room, Argument, "max_length is less than the model's {added} special tokens");
        let input = match second {
            Some(second) => EncodeInput::Dual(first, second),
            None => EncodeInput::Single(first),
        };
        let encoding = guarded(|| backend.with_truncation(cut)?.encode_char_offsets(input, add_special_tokens));
        guarded(|| backend.with_truncation(None).map(drop))?;
        let mut encoding = encoding?;
        encoding.take_overflowing();
        Ok(encoding)
    }
}
