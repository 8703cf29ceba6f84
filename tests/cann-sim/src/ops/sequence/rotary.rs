//! Rotary position embedding, in the mode that pairs the halves.

use crate::ops::prelude::*;

operators! {
    // TR posembedding/rotary_position_embedding and posembedding/rotary_position_embedding_grad
    Transformer RotaryPositionEmbedding(x: In, cos: In, sin: In, mode: i64, out: Out) = {
        let inputs = operands([x, cos, sin], mode, out)?;
        kernel(move |memory| {
            let ([x, cos, sin], depth) = (inputs.map(|tensor| memory.reals(tensor)), out.shape[3]);
            memory.write(out, (0..x.len()).map(|at| x[at] * cos[at] + turned(&x, at, depth) * sin[at]))
        })
    };
    Transformer RotaryPositionEmbeddingGrad(
        grad: In, cos: In, sin: In, x: Maybe<In>, mode: i64, grad_x: Out, grad_cos: Out, grad_sin: Out
    ) = {
        let inputs = operands([grad, cos, sin], mode, grad_x)?;
        grad_cos.like(cos).and(grad_sin.like(cos)).and(check(x, |x| x.like(grad)))?;
        kernel(move |memory| {
            let ([dy, of_cos, of_sin], depth) = (inputs.map(|tensor| memory.reals(tensor)), grad.shape[3]);
            let scaled: Vec<f64> = dy.iter().zip(&of_sin).map(|(dy, sin)| dy * sin).collect();
            memory.write(grad_x, (0..dy.len()).map(|at| dy[at] * of_cos[at] - turned(&scaled, at, depth)))?;
            let Some(x) = x.map(|x| memory.reals(x)) else { return Ok(()) };
            let dense = Tensor { strides: shape::dense_strides(&cos.shape), ..cos }.expand(&grad.shape);
            let mut sums = [vec![0.0; cos.count()], vec![0.0; cos.count()]];
            for (at, place) in shape::offsets(&dense.shape, &dense.strides).into_iter().enumerate() {
                sums[0][place] += dy[at] * x[at];
                sums[1][place] += dy[at] * turned(&x, at, depth);
            }
            write_given(memory, [Some(grad_cos), Some(grad_sin)], sums)
        })
    };
}

/// An element of `cat(-x2, x1)`.
fn turned(x: &[f64], at: usize, depth: usize) -> f64 {
    if at % depth < depth / 2 { -x[at + depth / 2] } else { x[at - depth / 2] }
}

/// The input, and the tables expanded to its shape.
fn operands([x, cos, sin]: [Tensor; 3], mode: i64, out: Tensor) -> Result<[Tensor; 3]> {
    needs_910b()?;
    require!(mode == 0, UNSUPPORTED, "only the half mode is simulated");
    out.like(x.typed(CORE_FLOATS)?.ranked(4..=4)?)?.contiguous()?;
    sin.like(cos.of_type(x.dtype)?.ranked(4..=4)?)?;
    let [first, second, third, depth] = [0, 1, 2, 3].map(|axis| x.shape[axis]);
    require!(depth < 896 && depth.is_multiple_of(2) && cos.shape[3] == depth, TILING, "the depth is not supported");
    // For BNSD, BSND and SBND: the batches, the heads, and the tables that are allowed.
    let layouts = [
        (first, second, [[1, 1, third], [first, 1, third]]),
        (first, third, [[1, second, 1], [first, second, 1]]),
        (second, third, [[first, 1, 1], [first, second, 1]]),
    ];
    let allows = |(batch, heads, tables): (usize, usize, [[usize; 3]; 2])| {
        batch.max(heads) < 1000 && (cos.shape == x.shape || tables.iter().any(|table| cos.shape[..3] == *table))
    };
    require!(layouts.into_iter().any(allows), TILING, "cos of shape {:?} does not go with {:?}", cos.shape, x.shape);
    Ok([x, cos.expand(&x.shape), sin.expand(&x.shape)])
}
