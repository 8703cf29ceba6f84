//! The kernel for products with a matrix in 8-bit blocks.

use half::{bf16, f16};

use super::half::can_stream;
use super::int8_vector::{Fixed, Scale};
use crate::base::{DType, DeviceType, Result};
use crate::cpu::gemm::direct::by_rows;
use crate::cpu::gemm::matvec::rows_per_task;
use crate::cpu::gemm::{Narrow, Product, gemm_narrow};
use crate::cpu::iterate::{Compute, Values, fill_output};
use crate::cpu::pool;
use crate::cpu::simd::vectorize;
use crate::dispatch::{Call, Outcome, View, register};
use crate::ops::linalg::int8::BLOCK;
use crate::ops::structs::Int8Mm;

/// The blocks of a contiguous matrix, and a scale for each.
#[derive(Clone, Copy)]
struct Blocks<'a> {
    values: &'a [[i8; BLOCK]],
    scales: View<'a>,
}

impl Blocks<'_> {
    /// Fills `run` with the elements from `first` on.
    fn widen(&self, mut first: usize, run: &mut [f32]) {
        const GROUP: usize = 16;
        for piece in run.chunks_mut((GROUP - 1) * BLOCK) {
            let (blocks, mut scales) = (first / BLOCK..(first + piece.len()).div_ceil(BLOCK), [0.0; GROUP]);
            f32::load(
                self.scales.dtype,
                self.scales.elements(),
                self.scales.layout.offset + blocks.start,
                1,
                &mut scales[..blocks.len()],
            );
            let values = &self.values.as_flattened()[first..][..piece.len()];
            let head = (first.next_multiple_of(BLOCK) - first).min(piece.len());
            vectorize(
                #[inline(always)]
                || {
                    let scale_run = |out: &mut [f32], values: &[i8], scale: f32| {
                        out.iter_mut().zip(values).for_each(|(out, &value)| *out = f32::from(value) * scale);
                    };
                    scale_run(&mut piece[..head], values, scales[0]);
                    let ((whole, tail), (blocks, last)) =
                        (piece[head..].as_chunks_mut::<BLOCK>(), values[head..].as_chunks::<BLOCK>());
                    let scales = &scales[usize::from(head > 0)..];
                    for ((out, block), &scale) in whole.iter_mut().zip(blocks).zip(scales) {
                        scale_run(out, block, scale);
                    }
                    scale_run(tail, last, scales.get(blocks.len()).copied().unwrap_or(0.0));
                },
            );
            first += piece.len();
        }
    }

    /// Gives each vector's products with all rows, and tells whether it could.
    fn multiply<T: Scale>(&self, vectors: &[f32], len: usize, results: &mut [f32]) -> bool {
        let Some(vectors) = vectors.chunks_exact(len).map(Fixed::<T>::new).collect::<Option<Vec<_>>>() else {
            return false;
        };
        let (scales, rows) = (&self.scales.elements::<T>()[self.scales.layout.span()], results.len() / vectors.len());
        let per_task = rows_per_task(rows, len);
        for (vector, results) in vectors.iter().zip(results.chunks_exact_mut(rows)) {
            pool::for_each_chunk(results, per_task, |task, results| {
                let first = task * per_task * (len / BLOCK);
                vector.dot_rows(&self.values[first..], &scales[first..], results);
            });
        }
        true
    }
}

fn run(op: &Int8Mm, call: &mut Call<'_>) -> Result<Outcome> {
    let [input, values, scales] = [0, 1, 2].map(|position| call.input(position));
    let (&[m, k], &[rows, columns]) = (&input.shape()[..], &values.shape()[..]) else { return Ok(Outcome::Declined) };
    let is_plain = values.layout.is_contiguous() && scales.layout.is_contiguous() && m * rows * columns > 0;
    if !is_plain || input.dtype == DType::Float64 {
        return Ok(Outcome::Declined);
    }
    let blocks = Blocks { values: values.elements::<i8>()[values.layout.span()].as_chunks().0, scales };
    let multiply = match input.dtype {
        DType::Float16 => Blocks::multiply::<f16>,
        DType::BFloat16 => Blocks::multiply::<bf16>,
        _ => Blocks::multiply::<f32>,
    };
    let (streams, input) = (op.transposed && can_stream(m, input.dtype), Values::<f32>::of(input)?);
    let (n, row_stride, col_stride) = if op.transposed { (rows, 1, columns) } else { (columns, columns, 1) };
    fill_output(call.output(), |results: &mut [f32]| {
        if streams && multiply(&blocks, &input, k, results) {
            return Ok(());
        }
        let b = Narrow { widen: &|first, run| blocks.widen(first, run), row_stride, col_stride };
        gemm_narrow(
            &Product { batch: 1, m, n, k, a: by_rows(&input, k), b, alpha: 1.0, beta: 0.0, bias: None },
            results,
        );
        Ok(())
    })?;
    Ok(Outcome::Done)
}

pub(super) fn register_kernels() {
    register(DeviceType::Cpu, run);
}
