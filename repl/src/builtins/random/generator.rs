//! The draws that CPython builds on the Mersenne Twister, so that a seed gives its numbers.

use std::collections::HashSet;
use std::f64::consts::{E, TAU};
use std::hash::{BuildHasher, RandomState};

use mindtorch::internal::{Twister, bail, ensure};
use mindtorch::{Result, Value};
use sha2::{Digest, Sha512};

#[derive(Clone)]
pub(super) struct Generator {
    pub(super) twister: Twister,
    /// `gauss` makes its numbers in pairs.
    pub(super) spare_normal: Option<f64>,
}

/// The seed as one integer of any size, in big-endian bytes.
fn seed_bytes(seed: &Value) -> Result<Vec<u8>> {
    Ok(match seed {
        Value::Str(text) => [text.as_bytes(), &Sha512::digest(text)].concat(),
        Value::Bool(seed) => vec![u8::from(*seed)],
        Value::Int(seed) => seed.unsigned_abs().to_be_bytes().into(),
        other => bail!(Argument, "a seed is None, an int or a string, not this {}", other.type_name()),
    })
}

impl Generator {
    pub fn new(seed: &Value) -> Result<Self> {
        seed_bytes(seed).map(|bytes| Self::of_bytes(&bytes))
    }

    /// A stream that differs between runs.
    pub fn unseeded() -> Self {
        Self::of_bytes(&RandomState::new().hash_one(web_time::SystemTime::now()).to_be_bytes())
    }

    fn of_bytes(seed: &[u8]) -> Self {
        let word = |bytes: &[u8]| bytes.iter().fold(0, |word, &byte| (word << 8) | u32::from(byte));
        let mut key: Vec<u32> = seed.rchunks(4).map(word).collect();
        key.truncate(key.iter().rposition(|&word| word != 0).unwrap_or(0) + 1);

        // The twister's own way to take in a key of any length.
        let mut twister = Twister::new(19_650_218);
        let (words, mut at) = (&mut twister.words, 1);
        let count = words.len();
        let mut stir = |factor: u32, addend: &dyn Fn(usize) -> u32| {
            let before = words[at - 1];
            words[at] = (words[at] ^ (before ^ (before >> 30)).wrapping_mul(factor)).wrapping_add(addend(at));
            at += 1;
            if at == count {
                (words[0], at) = (words[count - 1], 1);
            }
        };
        for (position, word) in key.iter().enumerate().cycle().take(count.max(key.len())) {
            stir(1_664_525, &|_| word.wrapping_add(position as u32));
        }
        (1..count).for_each(|_| stir(1_566_083_941, &|at| (at as u32).wrapping_neg()));
        words[0] = 1 << 31;
        Self { twister, spare_normal: None }
    }

    /// Uniform in `[0, 1)`.
    pub fn unit(&mut self) -> f64 {
        let (high, low) = (self.twister.next_u32() >> 5, self.twister.next_u32() >> 6);
        ((u64::from(high) << 26) | u64::from(low)) as f64 / (1_u64 << 53) as f64
    }

    /// At most 64 bits.
    pub fn bits(&mut self, count: u32) -> u64 {
        let word = |done: u32| u64::from(self.twister.next_u32() >> (32 - (count - done).min(32))) << done;
        (0..count).step_by(32).map(word).sum()
    }

    /// Uniform in `0..bound`, which must not be empty.
    pub fn below(&mut self, bound: u64) -> u64 {
        loop {
            let drawn = self.bits(u64::BITS - bound.leading_zeros());
            if drawn < bound {
                return drawn;
            }
        }
    }

    pub fn in_range(&mut self, start: i64, stop: i128, step: i64) -> Result<i64> {
        ensure!(step != 0, Argument, "the step cannot be zero");
        let (start, step) = (i128::from(start), i128::from(step));
        let count = (stop - start + step - step.signum()) / step;
        ensure!(count > 0, Argument, "the range from {start} up to {stop} is empty");
        ensure!(count <= u64::MAX.into(), Argument, "the range has more than 64 bits");
        Ok((start + step * i128::from(self.below(count as u64))) as i64)
    }

    pub fn position(&mut self, length: usize) -> Result<usize> {
        ensure!(length > 0, Index, "there is nothing to choose from");
        Ok(self.below(length as u64) as usize)
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).rev().for_each(|last| items.swap(last, self.below(last as u64 + 1) as usize));
    }

    /// `count` different positions.
    pub fn sample(&mut self, length: usize, count: usize) -> Result<Vec<usize>> {
        ensure!(count <= length, Argument, "cannot take {count} different items out of {length}");
        // CPython picks its method by the memory that each would take, and they draw differently.
        let table = if count > 5 { 4_f64.powf(((3 * count) as f64).log(4.0).ceil()) } else { 0.0 };
        if length as f64 <= 21.0 + table {
            let mut pool: Vec<usize> = (0..length).collect();
            return Ok((0..count).map(|_| pool.swap_remove(self.below(pool.len() as u64) as usize)).collect());
        }
        let mut taken = HashSet::new();
        let draws = std::iter::repeat_with(|| self.below(length as u64) as usize);
        Ok(draws.filter(|&position| taken.insert(position)).take(count).collect())
    }

    /// `count` positions, which may repeat. `totals` are the running sums of their weights.
    pub fn choices(&mut self, length: usize, totals: Option<&[f64]>, count: usize) -> Result<Vec<usize>> {
        ensure!(length > 0 || count == 0, Index, "there is nothing to choose from");
        let Some(totals) = totals else {
            return Ok((0..count).map(|_| (self.unit() * length as f64) as usize).collect());
        };
        ensure!(totals.len() == length, Argument, "there are {} weights for {length} items", totals.len());
        let (&total, bounds) = totals.split_last().unwrap_or((&0.0, &[]));
        ensure!(total > 0.0 && total.is_finite(), Argument, "the weights must add up to a finite number above zero");
        let points = (0..count).map(|_| self.unit() * total);
        Ok(points.map(|point| bounds.partition_point(|&bound| bound <= point)).collect())
    }

    pub fn gauss(&mut self) -> f64 {
        self.spare_normal.take().unwrap_or_else(|| {
            let (angle, radius) = (self.unit() * TAU, (-2.0 * (1.0 - self.unit()).ln()).sqrt());
            self.spare_normal = Some(angle.sin() * radius);
            angle.cos() * radius
        })
    }

    /// By Kinderman and Monahan's ratio of uniforms.
    pub fn normal(&mut self) -> f64 {
        loop {
            let (first, second) = (self.unit(), 1.0 - self.unit());
            let ratio = 4.0 * (-0.5_f64).exp() / 2_f64.sqrt() * (first - 0.5) / second;
            if ratio * ratio / 4.0 <= -second.ln() {
                return ratio;
            }
        }
    }

    pub fn exponential(&mut self) -> f64 {
        -(1.0 - self.unit()).ln()
    }

    pub fn gamma(&mut self, shape: f64) -> Result<f64> {
        ensure!(shape > 0.0 && shape < 1e300, Argument, "the parameters must be finite and above zero");
        Ok(match shape {
            1.0 => self.exponential(),
            ..1.0 => self.small_gamma(shape),
            _ => self.large_gamma(shape),
        })
    }

    /// By Ahrens and Dieter's method GS.
    fn small_gamma(&mut self, shape: f64) -> f64 {
        let bound = (E + shape) / E;
        loop {
            let point = bound * self.unit();
            let drawn = if point <= 1.0 { point.powf(1.0 / shape) } else { -((bound - point) / shape).ln() };
            if self.unit() <= if point > 1.0 { drawn.powf(shape - 1.0) } else { (-drawn).exp() } {
                return drawn;
            }
        }
    }

    /// By Cheng's method GB.
    fn large_gamma(&mut self, shape: f64) -> f64 {
        let spread = (2.0 * shape - 1.0).sqrt();
        loop {
            let first = self.unit();
            if first <= 1e-7 || first >= 0.999_999_9 {
                continue;
            }
            let (second, logit) = (1.0 - self.unit(), (first / (1.0 - first)).ln() / spread);
            let (drawn, test) = (shape * logit.exp(), first * first * second);
            let slack = shape - 4_f64.ln() + (shape + spread) * logit - drawn;
            if slack + (1.0 + 4.5_f64.ln()) - 4.5 * test >= 0.0 || slack >= test.ln() {
                return drawn;
            }
        }
    }
}
