//! Flash attention, with sparse modes 0 to 3.

use crate::ops::activations::dropout::{check_mask, read_mask};
use crate::ops::activations::softmax::dot;
use crate::ops::prelude::*;

/// The side of the triangular mask that the causal modes take, whatever the sequence lengths.
const COMPRESSED: usize = 2048;
/// The score of a masked key, from op_kernel/flash_attention_score_common.h. It is finite.
const MASKED: f64 = f32::MIN as f64;

operators! {
    // TR attention/flash_attention_score
    Transformer FlashAttentionScore(
        query: In, key: In, value: In, shift: Maybe<In>, dropout: Maybe<In>, _padding: Maybe<In>, mask: Maybe<In>,
        _prefix: Maybe<Ints>, scale: f64, keep: f64, before: i64, after: i64, heads: i64, layout: Text, precise: i64,
        sparse: i64, peaks: Out, sums: Out, _softmax: Maybe<Out>, out: Out
    ) = {
        let options = Options { shift, dropout, mask, scale, keep, before, after, heads, layout, precise, sparse };
        Attention::new([query, key, value], options)?.forward([peaks, sums], out)
    };
    // TR attention/flash_attention_score_grad
    Transformer FlashAttentionScoreGrad(
        query: In, key: In, value: In, grad: In, shift: Maybe<In>, dropout: Maybe<In>, _padding: Maybe<In>,
        mask: Maybe<In>, peaks: In, sums: In, _softmax: Maybe<In>, output: In, _prefix: Maybe<Ints>, scale: f64,
        keep: f64, before: i64, after: i64, heads: i64, layout: Text, precise: i64, sparse: i64, grad_query: Out,
        grad_key: Out, grad_value: Out, _grad_shift: Maybe<Out>
    ) = {
        let options = Options { shift, dropout, mask, scale, keep, before, after, heads, layout, precise, sparse };
        let outputs = [grad_query.like(query)?, grad_key.like(key)?, grad_value.like(value)?];
        Attention::new([query, key, value], options)?.backward(grad.like(output)?, output, [peaks, sums], outputs)
    };
    // TR attention/incre_flash_attention
    Transformer IncreFlashAttentionV4(
        query: In, key: Tensors, value: Tensors, shift: Maybe<In>, mask: Maybe<In>, lengths: Maybe<Ints>,
        scale1: Maybe<In>, scale2: Maybe<In>, scale3: Maybe<In>, scale4: Maybe<In>, offset: Maybe<In>,
        antiquant_scale: Maybe<In>, antiquant_offset: Maybe<In>, blocks: Maybe<In>, padding: Maybe<In>, heads: i64,
        scale: f64, layout: Text, shared_heads: i64, _block_size: i64, precise: i64, out: Out
    ) = {
        let extras = [shift, mask, scale1, scale2, scale3, scale4, offset, antiquant_scale, antiquant_offset, blocks, padding];
        let is_simulated = extras.iter().all(Option::is_none) && key.len() == 1 && value.len() == 1;
        require!(is_simulated, UNSUPPORTED, "masks, quantisation, pages and lists of caches are not simulated");
        require!((0..=1).contains(&precise) && layout != "SBH", "innerPrecise or the layout is not supported");
        let (shift, dropout, mask) = (None, None, None);
        let options = Options { shift, dropout, mask, scale, keep: 1.0, before: 0, after: 0, heads, layout, precise, sparse: 0 };
        let inputs = [query.typed(Types::of(&[Float16, Bfloat16]))?, key[0], value[0].like(key[0])?];
        inputs.into_iter().try_for_each(|input| input.contiguous().map(drop))?;
        Attention::new(inputs, options)?.decode(lengths.filter(|lengths| !lengths.is_empty()), shared_heads, out.like(query)?)
    };
}

struct Options {
    shift: Option<Tensor>,
    dropout: Option<Tensor>,
    mask: Option<Tensor>,
    scale: f64,
    keep: f64,
    before: i64,
    after: i64,
    heads: i64,
    layout: String,
    precise: i64,
    sparse: i64,
}

impl Options {
    /// The tensor seen as [batch, head, sequence, depth].
    fn unfold(&self, x: Tensor, heads: usize) -> Result<Tensor> {
        let split = |x: Tensor| {
            require!(heads > 0 && x.shape[2].is_multiple_of(heads), "{} does not divide into {heads} heads", x.name);
            let (depth, view) = (x.shape[2] / heads, x.unsqueeze(2));
            let strides = view.strides.with(2, depth * x.strides[2]);
            Ok(Tensor { shape: view.shape.with(2, heads).with(3, depth), strides, ..x })
        };
        match self.layout.as_str() {
            "BSH" => Ok(split(x.ranked(3..=3)?)?.permute(&[0, 2, 1, 3])),
            "SBH" => Ok(split(x.ranked(3..=3)?)?.permute(&[1, 2, 0, 3])),
            "BSND" => Ok(x.ranked(4..=4)?.permute(&[0, 2, 1, 3])),
            layout => {
                require!(layout == "BNSD", "there is no layout {layout:?}");
                x.ranked(4..=4)
            }
        }
    }
}

struct Attention {
    /// Query, key and value, unfolded.
    inputs: [Tensor; 3],
    /// [batch, head, query, key]
    scores: [usize; 4],
    options: Options,
}

impl Attention {
    fn new([query, key, value]: [Tensor; 3], options: Options) -> Result<Self> {
        needs_910b_to_launch()?;
        require!((1..=256).contains(&options.heads), "headNum is outside 1..=256");
        require!(options.keep > 0.0 && options.keep <= 1.0, "keepProb is outside (0, 1]");
        require!(
            options.mask.is_none() || (0..=3).contains(&options.sparse),
            UNSUPPORTED,
            "sparse modes above 3 are not simulated"
        );
        let q = options.unfold(query.typed(CORE_FLOATS)?.filled()?, options.heads as usize)?;
        let shared_heads = key.shape.last().map_or(0, |hidden| hidden / q.shape[3]);
        let k = options.unfold(key.of_type(q.dtype)?.filled()?, shared_heads)?;
        let v = options.unfold(value.of_type(q.dtype)?.filled()?, shared_heads)?;
        require!(
            q.shape[1] == options.heads as usize && q.shape[1].is_multiple_of(k.shape[1]),
            "the heads do not match"
        );
        require!(v.shape[3] <= q.shape[3] && q.shape[3] <= 768, "the depth is above 768, or the value's is greater");
        k.shaped(&k.shape.with(0, q.shape[0]).with(3, q.shape[3])).and(v.shaped(&k.shape.with(3, v.shape[3])))?;

        let scores @ [batch, heads, rows, columns] = [q.shape[0], q.shape[1], q.shape[2], k.shape[2]];
        let one_of = |x: Tensor, shapes: &[&[usize]]| {
            require!(
                shapes.contains(&&*x.shape),
                "{} has shape {:?}, and must have one of {shapes:?}",
                x.name,
                x.shape
            );
            Ok(x)
        };
        let shifts: [&[_]; 3] = [&scores, &[batch, heads, 1, columns], &[1, heads, rows, columns]];
        check(options.shift, |shift| one_of(shift.of_type(q.dtype)?, &shifts))?;
        let masks: [&[_]; 4] = [&scores, &[batch, 1, rows, columns], &[1, 1, rows, columns], &[rows, columns]];
        let masks: &[&[_]] = if options.sparse < 2 { &masks } else { &[&[COMPRESSED; 2]] };
        check(options.mask, |mask| one_of(mask.typed(Types::of(&[Bool, Uint8]))?, masks))?;
        check(options.dropout, |mask| check_mask(mask, shape::count(&scores)))?;
        Ok(Self { inputs: [q, k, v], scores, options })
    }

    /// The row of key and of value that a score is about.
    fn key_row(&self, place: usize) -> usize {
        let (at, shared_heads) = (shape::coordinates(place, &self.scores), self.inputs[1].shape[1]);
        (at[0] * shared_heads + at[1] / (self.scores[1] / shared_heads)) * self.scores[3] + at[3]
    }

    /// Which scores take no part. Without a mask, the sparse mode means nothing.
    fn excluded(&self, memory: &mut Memory) -> Vec<bool> {
        let (Options { sparse, before, after, .. }, [.., rows, columns]) = (&self.options, self.scores);
        let count = shape::count(&self.scores);
        let Some(mask) = self.options.mask else { return vec![false; count] };
        let given = if *sparse < 2 { memory.read(mask.expand(&self.scores)) } else { Vec::new() };
        let (bytes, diagonal) =
            (memory.bytes(mask.span()), if *sparse == 3 { columns as i64 - rows as i64 } else { 0 });
        let is_excluded = |place: usize| {
            let ahead = (place % columns) as i64 - (place / columns % rows) as i64 - diagonal;
            if *sparse < 2 {
                return given[place].is_true() || *sparse == 0 && (ahead > *after || -ahead > *before);
            }
            // The compressed mask is read at the same distance from its diagonal.
            let distance = (ahead.unsigned_abs() as usize).min(COMPRESSED - 1);
            bytes[distance * mask.strides[usize::from(ahead > 0)]] != 0
        };
        (0..count).map(is_excluded).collect()
    }

    /// The masked scores, and the factor that dropout puts on each probability.
    fn scores(&self, memory: &mut Memory) -> (Vec<f64>, Vec<f64>) {
        let (Options { shift, dropout, scale, keep, .. }, count) = (&self.options, shape::count(&self.scores));
        let (query, key, depth) = (memory.reals(self.inputs[0]), memory.reals(self.inputs[1]), self.inputs[0].shape[3]);
        let shift = shift.map_or(vec![0.0; count], |shift| memory.reals(shift.expand(&self.scores)));
        let score = |(place, excluded): (usize, bool)| {
            let product = dot(row(&query, place / self.scores[3], depth), row(&key, self.key_row(place), depth));
            if excluded { MASKED } else { scale * (shift[place] + product) }
        };
        let factor = |kept: bool| if kept { keep.recip() } else { 0.0 };
        let factors =
            dropout.map_or(vec![1.0; count], |mask| read_mask(memory, mask).into_iter().map(factor).collect());
        (self.excluded(memory).into_iter().enumerate().map(score).collect(), factors)
    }

    /// Whether a row is masked throughout, and the kernel looks for such rows. If it does not, they attend to all keys.
    fn is_blind(&self, peak: f64) -> bool {
        peak == MASKED && (self.options.precise == 2 || self.options.sparse == 3)
    }

    /// Checks the tensors that pass from the forward to the backward operator, and unfolds the result.
    fn check_results(&self, statistics: [Tensor; 2], out: Tensor) -> Result<Tensor> {
        let [query, _, value] = self.inputs;
        statistics[0].of_type(Float32)?.shaped(&query.shape.with(3, 8)).and(statistics[1].like(statistics[0]))?;
        self.options.unfold(out.of_type(query.dtype)?, self.scores[1])?.shaped(&query.shape.with(3, value.shape[3]))
    }

    fn forward(self, statistics: [Tensor; 2], out: Tensor) -> Result<Kernel> {
        let out = self.check_results(statistics, out)?;
        kernel(move |memory| {
            let ((scores, factors), value) = (self.scores(memory), memory.reals(self.inputs[2]));
            let (columns, depth) = (self.scores[3], out.shape[3]);
            let (mut peaks, mut sums, mut result) = (Vec::new(), Vec::new(), vec![0.0; out.count()]);
            for (index, line) in runs(&scores, columns).enumerate() {
                let peak = line.iter().copied().fold(f64::NEG_INFINITY, f64::max);
                let is_blind = self.is_blind(peak);
                let sum =
                    if is_blind { f64::from(f32::MAX) } else { line.iter().map(|score| (score - peak).exp()).sum() };
                for place in (index * columns..(index + 1) * columns).filter(|_| !is_blind) {
                    let weight = (scores[place] - peak).exp() / sum * factors[place];
                    add_to_row(&mut result, index, weight, row(&value, self.key_row(place), depth));
                }
                peaks.extend([peak; 8]);
                sums.extend([sum; 8]);
            }
            write_given(memory, [statistics[0], statistics[1], out].map(Some), [peaks, sums, result])
        })
    }

    /// One query for each head, which sees as many keys as its batch's length says.
    fn decode(self, lengths: Option<Vec<i64>>, shared_heads: i64, out: Tensor) -> Result<Kernel> {
        let ([batch, heads, rows, columns], shared) = (self.scores, self.inputs[1].shape[1]);
        let (out, lengths) = (self.options.unfold(out, heads)?, lengths.unwrap_or(vec![columns as i64; batch]));
        let depth = out.shape[3];
        require!(rows == 1 && depth <= 512 && heads / shared <= 64, TILING, "the query's shape is not supported");
        require!(
            shared == if shared_heads == 0 { heads } else { shared_heads as usize },
            TILING,
            "numKeyValueHeads is wrong"
        );
        let fits = lengths.len() == batch && lengths.iter().all(|length| (0..=columns as i64).contains(length));
        require!(fits, TILING, "actualSeqLengths does not fit the key");
        kernel(move |memory| {
            let ((scores, _), value) = (self.scores(memory), memory.reals(self.inputs[2]));
            let mut result = vec![0.0; out.count()];
            for (index, line) in runs(&scores, columns).enumerate() {
                let seen = &line[..lengths[index / heads] as usize];
                let peak = seen.iter().copied().fold(f64::NEG_INFINITY, f64::max);
                let sum: f64 = seen.iter().map(|score| (score - peak).exp()).sum();
                for (place, score) in (index * columns..).zip(seen) {
                    add_to_row(&mut result, index, (score - peak).exp() / sum, row(&value, self.key_row(place), depth));
                }
            }
            memory.write(out, result)
        })
    }

    fn backward(self, grad: Tensor, output: Tensor, statistics: [Tensor; 2], outputs: [Tensor; 3]) -> Result<Kernel> {
        let (grad, output) = (self.check_results(statistics, grad)?, self.check_results(statistics, output)?);
        let unfold = |which: usize| self.options.unfold(outputs[which], self.inputs[which].shape[1]).map(Some);
        let outputs = [unfold(0)?, unfold(1)?, unfold(2)?];
        kernel(move |memory| {
            let ((scores, factors), depth, width) = (self.scores(memory), self.inputs[0].shape[3], grad.shape[3]);
            let [query, key, value] = self.inputs.map(|tensor| memory.reals(tensor));
            let [grad, output, peaks, sums] =
                [grad, output, statistics[0], statistics[1]].map(|tensor| memory.reals(tensor));
            let [mut of_query, mut of_key, mut of_value] = self.inputs.map(|tensor| vec![0.0; tensor.count()]);
            for (place, &score) in scores.iter().enumerate() {
                let (q, k) = (place / self.scores[3], self.key_row(place));
                let (probability, grad) = ((score - peaks[8 * q]).exp() / sums[8 * q], row(&grad, q, width));
                let surplus = factors[place] * dot(grad, row(&value, k, width)) - dot(grad, row(&output, q, width));
                let of_product = self.options.scale * probability * surplus;
                add_to_row(&mut of_value, k, probability * factors[place], grad);
                add_to_row(&mut of_query, q, of_product, row(&key, k, depth));
                add_to_row(&mut of_key, k, of_product, row(&query, q, depth));
            }
            write_given(memory, outputs, [of_query, of_key, of_value])
        })
    }
}

fn row(matrix: &[f64], index: usize, width: usize) -> &[f64] {
    &matrix[index * width..][..width]
}

fn add_to_row(matrix: &mut [f64], index: usize, factor: f64, terms: &[f64]) {
    for (sum, term) in matrix[index * terms.len()..].iter_mut().zip(terms) {
        *sum += factor * term;
    }
}
