//! Strided, batched matrix products.
//!
//! The result is cut into tiles, which threads compute without waiting for each other. However it is cut, an element
//! sees the same multiply-adds in the same order, so the thread count never changes a result.

pub(super) mod direct;
pub(super) mod kernel;
pub(super) mod matvec;
pub(super) mod pack;
#[cfg(target_arch = "x86_64")]
pub(super) mod pairs;
#[cfg(test)]
mod tests;
mod tile;

use super::pool;
use super::simd::Real;

/// Results of up to this many elements have their sums cut into slices of at least `SLICE_DEPTH` terms.
const SMALL_RESULT: usize = 128 * 128;
const SLICE_DEPTH: usize = 2048;
const MAX_SLICES: usize = 16;

/// A batch of matrices: element `(row, column)` of matrix `i` is at the sum of the three indices times their strides.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Matrices<'a, T> {
    pub(crate) data: &'a [T],
    pub(crate) batch_stride: usize,
    pub(crate) row_stride: usize,
    pub(crate) col_stride: usize,
}

/// A matrix that is stored in fewer bits, with one stride of 1.
#[derive(Clone, Copy)]
pub(crate) struct Narrow<'a, T> {
    /// Fills a run with the elements from an offset on.
    pub(crate) widen: &'a Widen<'a, T>,
    pub(crate) row_stride: usize,
    pub(crate) col_stride: usize,
}

pub(crate) type Widen<'a, T> = dyn Fn(usize, &mut [T]) + Sync + 'a;

/// `C = alpha * A * B + beta * C + bias` for `batch` matrices, with `A` being `m` by `k` and `B` being `k` by `n`.
///
/// As in BLAS, a zero `beta` ignores what `C` holds and a zero `alpha` ignores `A` and `B`, NaN included.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Product<'a, T, B = Matrices<'a, T>> {
    pub(crate) batch: usize,
    pub(crate) m: usize,
    pub(crate) n: usize,
    pub(crate) k: usize,
    pub(crate) a: Matrices<'a, T>,
    pub(crate) b: B,
    pub(crate) alpha: T,
    pub(crate) beta: T,
    /// `n` values, added to every row.
    pub(crate) bias: Option<&'a [T]>,
}

/// Computes `product` into `c`, which is contiguous `[batch, m, n]`.
pub(crate) fn gemm<T: Real>(product: &Product<T>, c: &mut [T]) {
    if !product.check(c) {
        return;
    }
    if product.k == 0 || product.alpha == T::ZERO {
        for (at, out) in c.iter_mut().enumerate() {
            *out = product.combine(T::ZERO, *out, at % product.n);
        }
        return;
    }
    let product = product.simplified();
    if matvec::try_multiply(&product, c) {
        return;
    }
    if product.batch == 1 && c.len() <= SMALL_RESULT && product.k >= 2 * SLICE_DEPTH {
        return multiply_in_slices(&product, c);
    }
    tile::multiply(&product, c);
}

/// [`gemm`] for one product that is not empty, whose `B` is widened as it is packed, and so never whole.
pub(crate) fn gemm_narrow<'a>(product: &Product<'a, f32, Narrow<'a, f32>>, c: &mut [f32]) {
    let Product { batch, m, n, k, a, b, bias, .. } = *product;
    assert!(batch == 1 && k > 0 && !c.is_empty() && m * n == c.len() && a.holds(1, m, k));
    assert!(bias.is_none_or(|bias| bias.len() == n) && (b.row_stride == 1 || b.col_stride == 1));
    tile::multiply_narrow(product, None, c);
}

/// Shares out the terms of long sums, where the result is too small to share out.
///
/// The slices depend on the shape alone.
fn multiply_in_slices<T: Real>(product: &Product<T>, c: &mut [T]) {
    let Product { k, a, b, .. } = *product;
    let slices = 1 << (k / SLICE_DEPTH).min(MAX_SLICES).ilog2();
    let depth = k / slices;
    let (a, b) =
        (Matrices { batch_stride: depth * a.col_stride, ..a }, Matrices { batch_stride: depth * b.row_stride, ..b });
    let sliced = Product { batch: slices, k: depth, a, b, beta: T::ZERO, bias: None, ..*product };
    let mut partial = vec![T::ZERO; slices * c.len()];
    tile::multiply(&sliced, &mut partial);
    let (total, others) = partial.split_at_mut(c.len());
    if k > slices * depth {
        let (a, b) = (a.starting_at(slices, 0, 0), b.starting_at(slices, 0, 0));
        tile::multiply(&Product { batch: 1, k: k - slices * depth, a, b, beta: T::ONE, ..sliced }, total);
    }
    for other in others.chunks_exact(c.len()) {
        total.iter_mut().zip(other).for_each(|(total, &term)| *total += term);
    }
    for (out, total) in c.chunks_exact_mut(product.n).zip(total.chunks_exact(product.n)) {
        for (column, (out, &total)) in out.iter_mut().zip(total).enumerate() {
            *out = product.combine(total, *out, column);
        }
    }
}

/// [`gemm`] in wrapping integer arithmetic.
pub(crate) fn gemm_i64(product: &Product<i64>, c: &mut [i64]) {
    if !product.check(c) {
        return;
    }
    let Product { batch, m, n, k, a, b, alpha, beta, bias } = *product;
    let rows_per_task = pool::items_per_task(batch * m, n * k);
    pool::for_each_chunk(c, rows_per_task * n, |task, rows| {
        for (row, out) in (task * rows_per_task..).zip(rows.chunks_exact_mut(n)) {
            for (column, out) in out.iter_mut().enumerate() {
                *out = out.wrapping_mul(beta).wrapping_add(bias.map_or(0, |bias| bias[column]));
            }
            for depth in 0..k {
                let factor = a.data[a.offset(row / m, row % m, depth)].wrapping_mul(alpha);
                let terms = &b.data[b.offset(row / m, depth, 0)..];
                for (column, out) in out.iter_mut().enumerate() {
                    *out = out.wrapping_add(factor.wrapping_mul(terms[column * b.col_stride]));
                }
            }
        }
    });
}

impl<T> Matrices<'_, T> {
    #[inline(always)]
    fn offset(&self, batch: usize, row: usize, column: usize) -> usize {
        batch * self.batch_stride + row * self.row_stride + column * self.col_stride
    }

    #[inline(always)]
    pub(super) fn starting_at(self, batch: usize, row: usize, column: usize) -> Self {
        Self { data: &self.data[self.offset(batch, row, column)..], ..self }
    }

    pub(super) fn transposed(self) -> Self {
        Self { row_stride: self.col_stride, col_stride: self.row_stride, ..self }
    }

    pub(super) fn holds(&self, batch: usize, rows: usize, columns: usize) -> bool {
        let steps = [(batch, self.batch_stride), (rows, self.row_stride), (columns, self.col_stride)];
        let last = steps.iter().fold(0_usize, |sum, &(len, stride)| sum.saturating_add(stride.saturating_mul(len - 1)));
        last < self.data.len()
    }
}

impl<'a, T: Copy, B: Copy> Product<'a, T, B> {
    fn with_b<Other>(&self, b: Other) -> Product<'a, T, Other> {
        let Self { batch, m, n, k, a, alpha, beta, bias, .. } = *self;
        Product { batch, m, n, k, a, b, alpha, beta, bias }
    }
}

impl<T> Product<'_, T> {
    /// Asserts the bounds that the kernels rely on, and tells whether there is anything to write.
    fn check(&self, c: &[T]) -> bool {
        let Self { batch, m, n, k, .. } = *self;
        assert_eq!(batch.saturating_mul(m).saturating_mul(n), c.len());
        assert!(self.bias.is_none_or(|bias| bias.len() == n));
        assert!(c.is_empty() || k == 0 || self.a.holds(batch, m, k) && self.b.holds(batch, k, n));
        !c.is_empty()
    }
}

impl<T: Real> Product<'_, T> {
    /// Stacks the matrices of `A` if they share one `B`, which is then packed once for all.
    fn simplified(mut self) -> Self {
        // A dimension of one element may come with any stride.
        if self.k == 1 {
            (self.a.col_stride, self.b.row_stride) = (1, 1);
        }
        if self.m == 1 {
            self.a.row_stride = self.a.batch_stride;
        }
        if self.b.batch_stride == 0 && self.a.batch_stride == self.m.saturating_mul(self.a.row_stride) {
            (self.batch, self.m) = (1, self.batch * self.m);
        }
        self
    }

    /// Adds what `beta` keeps of an element's `old` value, and the bias, to its scaled product.
    #[inline(always)]
    fn combine(&self, scaled: T, old: T, column: usize) -> T {
        let value = if self.beta == T::ZERO { scaled } else { scaled + self.beta * old };
        self.bias.map_or(value, |bias| value + bias[column])
    }
}
