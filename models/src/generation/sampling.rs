//! From the logits of a step to its tokens.

use std::collections::HashSet;

use mindtorch::internal::ensure;
use mindtorch::{DType, DeviceType, Result, Tensor};

use super::GenerationConfig;

const NEVER: f32 = f32::NEG_INFINITY;
const UNSOUND: &str = "the model gave logits that are NaN or infinite; if it is float16, try another dtype";

/// Each row's best token, found where the logits are, or -1 if they are not sound.
pub(super) fn best(logits: &Tensor) -> Result<Tensor> {
    best_if_sound(logits, logits)
}

fn best_if_sound(scores: &Tensor, logits: &Tensor) -> Result<Tensor> {
    let is_sound = logits.lt(f64::INFINITY)?.all_dim(1, false)?;
    mindtorch::choose(&is_sound, scores.argmax(1, false)?, -1)
}

pub(super) fn read_best(best: &Tensor) -> Result<Vec<i64>> {
    let tokens = best.to_vec::<i64>()?;
    ensure!(tokens.iter().all(|&token| token >= 0), Argument, "{UNSOUND}");
    Ok(tokens)
}

pub(super) struct Sampler {
    repetition_penalty: f32,
    /// Absent for the greedy choice.
    filter: Option<Filter>,
}

struct Filter {
    temperature: f32,
    /// 0 keeps all.
    top_k: usize,
    top_p: f64,
    min_p: f64,
}

impl Filter {
    fn new(settings: &GenerationConfig) -> Result<Self> {
        let number = |name, default| Ok::<_, mindtorch::Error>(settings.read::<Option<f64>>(name)?.unwrap_or(default));
        let (temperature, top_p, min_p) = (number("temperature", 1.0)?, number("top_p", 1.0)?, number("min_p", 0.0)?);
        ensure!(temperature > 0.0, Argument, "temperature must be above 0, not {temperature}; or pass do_sample=False");
        for (name, share) in [("top_p", top_p), ("min_p", min_p)] {
            ensure!((0.0..=1.0).contains(&share), Argument, "{name} must be from 0 to 1, not {share}");
        }
        // Only a `None` that is given turns it off.
        let top_k = if settings.values.get("top_k").is_some() { settings.read("top_k")? } else { Some(50) };
        Ok(Self { temperature: temperature as f32, top_k: top_k.unwrap_or(0), top_p, min_p })
    }

    fn apply(&self, scores: &mut [f32]) {
        scores.iter_mut().for_each(|score| *score /= self.temperature);
        if (1..scores.len()).contains(&self.top_k) {
            let least = *scores.to_vec().select_nth_unstable_by(self.top_k - 1, |a, b| b.total_cmp(a)).1;
            drop_below(scores, least);
        }
        let best = scores.iter().copied().fold(NEVER, f32::max);
        if self.top_p < 1.0 {
            let mut rising: Vec<usize> = (0..scores.len()).filter(|&token| scores[token] > NEVER).collect();
            rising.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
            let weights: Vec<f64> = rising.iter().map(|&token| f64::from(scores[token] - best).exp()).collect();
            let mut spare = (1.0 - self.top_p) * weights.iter().sum::<f64>();
            // The best token always stays.
            for (&token, weight) in rising.iter().zip(&weights).take(rising.len().saturating_sub(1)) {
                spare -= weight;
                if spare < 0.0 {
                    break;
                }
                scores[token] = NEVER;
            }
        }
        drop_below(scores, best + self.min_p.ln() as f32);
    }

    /// The same for all rows, in tensor ops. On the host those would sort the whole vocabulary.
    fn apply_on_card(&self, scores: &Tensor) -> Result<Tensor> {
        let (mut scores, count) = (scores.div(self.temperature)?, scores.size(1)?);
        if (1..count).contains(&self.top_k) {
            let least = scores.topk(self.top_k, 1, true)?.0.narrow(1, -1, 1)?;
            scores.masked_fill_(&scores.lt(least)?, NEVER)?;
        }
        if self.top_p < 1.0 {
            let (rising, order) = scores.sort(1, false)?;
            let is_spare = rising.softmax(1)?.cumsum(1)?.le(1.0 - self.top_p)?;
            is_spare.narrow(1, -1, 1)?.zero_()?;
            scores = scores.scatter(1, &order, &rising.masked_fill_(&is_spare, NEVER)?)?;
        }
        if self.min_p > 0.0 {
            scores.masked_fill_(&scores.lt(scores.amax(1, true)?.add(self.min_p.ln())?)?, NEVER)?;
        }
        Ok(scores)
    }
}

fn drop_below(scores: &mut [f32], least: f32) {
    scores.iter_mut().filter(|score| **score < least).for_each(|score| *score = NEVER);
}

impl Sampler {
    pub fn new(settings: &GenerationConfig) -> Result<Self> {
        let penalty = settings.read::<Option<f64>>("repetition_penalty")?.unwrap_or(1.0);
        ensure!(penalty > 0.0, Argument, "repetition_penalty must be above 0, not {penalty}");
        let filter = settings.flag("do_sample")?.then(|| Filter::new(settings)).transpose()?;
        Ok(Self { repetition_penalty: penalty as f32, filter })
    }

    pub fn samples(&self) -> bool {
        self.filter.is_some()
    }

    /// Whether the choice is the greatest logit, whatever came before.
    pub fn takes_the_best(&self) -> bool {
        !self.samples() && self.repetition_penalty == 1.0
    }

    /// A token for each row of `logits`, which follows that row of `earlier` and is none of `banned`.
    pub fn choose(&self, logits: &Tensor, earlier: &[&[i64]], banned: &[i64]) -> Result<Vec<i64>> {
        if logits.device().device_type() == DeviceType::Npu {
            return read_best(&self.choose_on_card(logits, earlier, banned)?);
        }
        let (mut scores, penalty) = (logits.to_vec::<f32>()?, self.repetition_penalty);
        let sound = scores.iter().all(|score| *score < f32::INFINITY);
        ensure!(sound, Argument, "{UNSOUND}");
        for (row, earlier) in scores.chunks_mut(logits.size(1)?).zip(earlier) {
            if penalty != 1.0 {
                for &token in earlier.iter().collect::<HashSet<_>>() {
                    let score = row.get_mut(token as usize);
                    score
                        .into_iter()
                        .for_each(|score| *score = if *score < 0.0 { *score * penalty } else { *score / penalty });
                }
            }
            for &token in banned {
                row.get_mut(token as usize).into_iter().for_each(|score| *score = NEVER);
            }
            self.filter.iter().for_each(|filter| filter.apply(row));
        }
        let scores = Tensor::from_slice(&scores, logits.shape())?;
        // Drawn as transformers draws it, so that a seed gives the same text.
        if self.samples() { scores.softmax(1)?.multinomial(1, false)? } else { scores.argmax(1, false)? }.to_vec()
    }

    /// The same without reading the logits: only the chosen tokens leave the card.
    fn choose_on_card(&self, logits: &Tensor, earlier: &[&[i64]], banned: &[i64]) -> Result<Tensor> {
        let (mut scores, penalty, count) = (logits.to(DType::Float32)?, self.repetition_penalty, logits.size(1)?);
        let marks = |rows: &[&[i64]]| {
            let mut marked = vec![false; rows.len() * count];
            for (row, tokens) in marked.chunks_mut(count).zip(rows) {
                tokens.iter().for_each(|&token| row.get_mut(token as usize).into_iter().for_each(|mark| *mark = true));
            }
            Tensor::from_slice(&marked, [rows.len(), count])?.to(logits.device())
        };
        if penalty != 1.0 {
            let lowered = mindtorch::choose(&scores.lt(0)?, scores.mul(penalty)?, scores.div(penalty)?)?;
            scores = mindtorch::choose(&marks(earlier)?, lowered, &scores)?;
        }
        if !banned.is_empty() {
            scores = scores.masked_fill(&marks(&[banned])?, NEVER)?;
        }
        if let Some(filter) = &self.filter {
            // The race that `multinomial` runs, with the same waiting times from the host's generator.
            let weights = filter.apply_on_card(&scores)?.softmax(1)?;
            let times = mindtorch::zeros(weights.shape(), DType::Float32)?.exponential_(1.0)?.to(weights.device())?;
            scores = weights.div(times)?.masked_fill_(&weights.eq(0)?, -1)?;
        }
        best_if_sound(&scores, logits)
    }
}
