//! Products of a large float16 or bfloat16 matrix with a thin one.
//!
//! Such a product does little with each element of the large matrix, so a float32 copy of it in memory would cost more
//! than the arithmetic. It is widened a tile at a time instead, and each tile is multiplied while it is in the cache.

use half::{bf16, f16};

use super::half_vector::{add_runs, dot_runs};
use crate::base::{DType, Result};
use crate::cpu::gemm::{Matrices, Product, gemm};
use crate::cpu::iterate::{Scratch, Values};
use crate::cpu::pool;
use crate::cpu::simd::Half;
use crate::dispatch::View;

/// With more rows than this in the thin matrix, the arithmetic hides a whole copy of the other.
const THIN: usize = 128;
/// A matrix with fewer elements than this stays in the cache when it is copied whole.
const LARGE: usize = 1 << 16;
/// The fewest adjacent elements that are worth a call to widen them.
const RUN: usize = 32;
/// The terms and the columns of a tile, if the terms are adjacent in memory and if the columns are.
const TILES: [(usize, usize); 2] = [(512, 64), (128, 256)];
/// The same for a vector, which needs only the columns: it widens nothing ahead.
const VECTOR_TILES: [(usize, usize); 2] = [(0, 64), (0, 1024)];

/// `[m, k]` times a large `[k, n]`, which is the product asked for or its transpose.
pub(super) struct ThinProduct<'a> {
    thin: View<'a>,
    large: View<'a>,
    transposed: bool,
    m: usize,
    n: usize,
    k: usize,
    /// The large matrix's steps between terms and between columns. One of them is 1.
    strides: [usize; 2],
}

impl<'a> ThinProduct<'a> {
    pub(super) fn new(left: View<'a>, right: View<'a>) -> Option<Self> {
        let (DType::Float16 | DType::BFloat16, &[rows, k], &[_, columns]) =
            (left.dtype, &left.shape()[..], &right.shape()[..])
        else {
            return None;
        };
        let transposed = rows > columns;
        let ((thin, m), (large, n)) =
            if transposed { ((right, columns), (left, rows)) } else { ((left, rows), (right, columns)) };
        let strides = &large.data().layout().strides;
        let strides = [strides[usize::from(transposed)], strides[usize::from(!transposed)]];
        let in_runs = (strides[0] == 1 && k >= RUN) || (strides[1] == 1 && n >= RUN);
        let suits = (1..=THIN.min(n / 4)).contains(&m) && k * n >= LARGE && in_runs;
        suits.then_some(Self { thin, large, transposed, m, n, k, strides })
    }

    /// Whether the thin matrix is a vector that meets the other's elements as they are widened. That takes a small
    /// float16 through a subnormal float32.
    fn streams(&self) -> bool {
        self.m == 1 && !(self.large.dtype == DType::Float16 && crate::cpu::denormal::flushes_denormals())
    }

    /// Gives `store` each element of the product, with its place in row-major order.
    pub(super) fn compute(&self, mut store: impl FnMut(usize, f32)) -> Result<()> {
        let Self { m, n, .. } = *self;
        let order = if self.transposed { [1, 0] } else { [0, 1] };
        let thin = Values::<f32>::through(self.thin, &self.thin.data().layout().permuted(&order))?;
        let (depth, width) = if self.streams() { VECTOR_TILES } else { TILES }[usize::from(self.strides[0] != 1)];
        let (mut panels, per_task) = (Scratch::new(m * n)?, pool::items_per_task(n.div_ceil(width), self.k * width));
        pool::for_each_chunk(&mut panels, per_task * m * width, |task, panels| {
            let mut tile = vec![0.0; depth * width];
            for (index, panel) in (task * per_task..).zip(panels.chunks_mut(m * width)) {
                match self.large.dtype {
                    DType::Float16 => self.fill_panel::<f16>(&thin, index * width, depth, &mut tile, panel),
                    DType::BFloat16 => self.fill_panel::<bf16>(&thin, index * width, depth, &mut tile, panel),
                    other => unreachable!("{other} is not a half dtype"),
                }
            }
        });
        let (row_step, column_step) = if self.transposed { (1, m) } else { (n, 1) };
        for (first, panel) in (0..n).step_by(width).zip(panels.chunks(m * width)) {
            for (row, values) in panel.chunks(panel.len() / m).enumerate() {
                (first..).zip(values).for_each(|(column, &value)| store(row * row_step + column * column_step, value));
            }
        }
        Ok(())
    }

    /// Computes as many columns from `first` on as `panel` holds.
    fn fill_panel<H: Half + bytemuck::Pod>(
        &self,
        thin: &[f32],
        first: usize,
        depth: usize,
        tile: &mut [f32],
        panel: &mut [f32],
    ) {
        let Self { m, k, strides: [term_step, column_step], .. } = *self;
        let (elements, width) = (&self.large.elements::<H>()[self.large.data().layout().offset..], panel.len() / m);
        match (self.streams(), term_step) {
            (true, 1) => return dot_runs(&elements[first * column_step..], column_step, &thin[..k], panel),
            (true, _) => return add_runs(&elements[first..], term_step, &thin[..k], panel),
            _ => {}
        }
        for term in (0..k).step_by(depth) {
            let (depth, source) = (depth.min(k - term), &elements[term * term_step + first * column_step..]);
            let (run, step, row_stride, col_stride) =
                if term_step == 1 { (depth, column_step, 1, depth) } else { (width, term_step, width, 1) };
            for (index, widened) in tile[..depth * width].chunks_exact_mut(run).enumerate() {
                H::widen(&source[index * step..][..run], widened);
            }
            let a = Matrices { data: &thin[term..], batch_stride: 0, row_stride: k, col_stride: 1 };
            let b = Matrices { data: &*tile, batch_stride: 0, row_stride, col_stride };
            let beta = if term == 0 { 0.0 } else { 1.0 };
            gemm(&Product { batch: 1, m, n: width, k: depth, a, b, alpha: 1.0, beta, bias: None }, panel);
        }
    }
}
