//! Kernels for max pooling.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::runs::load_every;
use crate::base::Result;
use crate::cpu::iterate::{Compute, Values, fill_output, with_compute, with_real};
use crate::cpu::pool;
use crate::cpu::register;
use crate::cpu::shared::SharedPtr;
use crate::cpu::simd::vector::store_part;
use crate::cpu::simd::{Real, with_simd};
use crate::dispatch::Call;
use crate::ops::image::window::{Pooling, Span, plane_of};
use crate::ops::structs::{Adaptive, MaxPool, MaxPoolBackward, Sliding};

/// The windows of one plane.
struct Windows {
    width: usize,
    area: usize,
    spans: [Vec<Span>; 2],
    /// Columns whose windows are alike and `step` apart, so that vectors can take them.
    regular: Range<usize>,
    step: usize,
}

impl Windows {
    fn new(pooling: &impl Pooling, [height, width]: [usize; 2], vectors: bool) -> Result<Self> {
        let spans = pooling.spans([height, width])?;
        let longest = spans[1].iter().map(|span| span.len).max().unwrap_or(0);
        let first = spans[1].iter().position(|span| span.len == longest).unwrap_or(0);
        let (rest, mut count, mut step) = (&spans[1][first..], 0, 1);
        if let [one, two, ..] = rest
            && two.start > one.start
            && vectors
            && u32::try_from(height * width).is_ok()
        {
            step = two.start - one.start;
            let in_step = |&(at, span): &(usize, &Span)| span.len == longest && span.start == one.start + at * step;
            count = rest.iter().enumerate().take_while(in_step).count();
        }
        Ok(Self { width, area: height * width, spans, regular: first..first + count, step })
    }

    /// Pools whole planes, outside the regular columns.
    fn irregular<C: Compute>(&self, input: &[C], values: &mut [C], indices: &mut [i64]) {
        let ([rows, columns], width) = (&self.spans, self.width);
        let lines = input.chunks_exact(self.area).flat_map(|plane| rows.iter().map(move |row| (plane, row)));
        let results = values.chunks_exact_mut(columns.len()).zip(indices.chunks_exact_mut(columns.len()));
        for ((plane, row), (values, indices)) in lines.zip(results) {
            for at in (0..self.regular.start).chain(self.regular.end..columns.len()) {
                let column = columns[at];
                let mut index = row.start * width + column.start;
                let mut best = plane[index];
                for down in 0..row.len {
                    for across in 0..column.len {
                        let position = (row.start + down * row.step) * width + column.start + across * column.step;
                        let value = plane[position];
                        let wins = (value > best) | value.partial_cmp(&value).is_none();
                        (best, index) = std::hint::select_unpredictable(wins, (value, position), (best, index));
                    }
                }
                (values[at], indices[at]) = (best, index as i64);
            }
        }
    }

    /// Pools whole planes, in the regular columns.
    fn regular<T: Real>(&self, input: &[T], values: &mut [T], indices: &mut [i64]) {
        with_simd!(simd => match self.step {
            2 => self.in_vectors(simd, 2, input, values, indices),
            step => self.in_vectors(simd, step, input, values, indices),
        });
    }

    #[inline(always)]
    fn in_vectors<S: Simd, T: Real>(&self, simd: S, step: usize, input: &[T], values: &mut [T], indices: &mut [i64]) {
        let ([rows, columns], lanes, mut line) = (&self.spans, T::Native::<S>::LEN, 0);
        for plane in (0..input.len()).step_by(self.area) {
            for row in rows {
                for at in self.regular.clone().step_by(lanes) {
                    let (column, len) = (columns[at], lanes.min(self.regular.end - at));
                    let corner = row.start * self.width + column.start;
                    let mut best = load_every::<S, T>(simd, &input[plane + corner..], step);
                    // Selection only moves bits, so a float lane can carry the winner's offset from the corner.
                    let mut offsets = T::Native::<S>::splat(simd, T::ZERO);
                    for down in 0..row.len {
                        for across in usize::from(down == 0)..column.len {
                            let (offset, mut bits) = (down * row.step * self.width + across * column.step, T::ZERO);
                            bytemuck::bytes_of_mut(&mut bits)[..4].copy_from_slice(&(offset as u32).to_ne_bytes());
                            let value = load_every::<S, T>(simd, &input[plane + corner + offset..], step);
                            let wins = value.simd_gt(best) | !value.simd_eq(value);
                            best = wins.select(value, best);
                            offsets = wins.select(T::Native::<S>::splat(simd, bits), offsets);
                        }
                    }
                    store_part(simd, best, &mut values[line + at..][..len]);
                    for (lane, (index, bits)) in
                        indices[line + at..][..len].iter_mut().zip(offsets.as_slice()).enumerate()
                    {
                        let offset: u32 = bytemuck::pod_read_unaligned(&bytemuck::bytes_of(bits)[..4]);
                        *index = (corner + lane * step + offset as usize) as i64;
                    }
                }
                line += columns.len();
            }
        }
    }
}

type Pass<C> = fn(&Windows, &[C], &mut [C], &mut [i64]);

fn pool_planes<C: Compute>(pooling: &impl Pooling, call: &mut Call<'_>, regular: Option<Pass<C>>) -> Result<()> {
    let (input, [values, indices]) = (call.input(0), call.outputs());
    if values.data().shape().numel() == 0 {
        return Ok(());
    }
    let windows = Windows::new(pooling, plane_of(input.shape()), regular.is_some())?;
    let (input, pooled) = (Values::<C>::of(input)?, windows.spans[0].len() * windows.spans[1].len());
    let per_task = pool::items_per_task(input.len() / windows.area, windows.area + 4 * pooled);
    fill_output(values, |values: &mut [C]| {
        fill_output(indices, |indices: &mut [i64]| {
            let indices = SharedPtr::new(indices);
            pool::for_each_chunk(values, per_task * pooled, |task, values| {
                let input = &input[task * per_task * windows.area..][..values.len() / pooled * windows.area];
                // SAFETY: the indices have the shape of the values, and are cut in the same places.
                let indices = unsafe { indices.part(task * per_task * pooled, values.len()) };
                if windows.regular.len() < windows.spans[1].len() {
                    windows.irregular(input, values, indices);
                }
                regular.inspect(|pass| pass(&windows, input, values, indices));
            });
            Ok(())
        })
    })
}

fn forward<K: Pooling>(op: &MaxPool<K>, call: &mut Call<'_>) -> Result<()> {
    with_compute!(call.input(0).dtype, C => pool_planes::<C>(&op.0, call, Some(Windows::regular)),
        integers => pool_planes::<C>(&op.0, call, None))
}

fn backward(call: &mut Call<'_>) -> Result<()> {
    let [area, pooled] = [1, 0].map(|input| plane_of(call.input(input).shape()).iter().product::<usize>());
    let indices = Values::<i64>::of(call.input(2))?;
    with_real!(call.input(1).dtype, C => {
        let grad = Values::<C>::of(call.input(0))?;
        fill_output(call.output(), |results: &mut [C]| {
            let per_task = pool::items_per_task(results.len() / area, area + 2 * pooled);
            pool::for_each_chunk(results, per_task * area, |task, planes| {
                for (at, plane) in (task * per_task..).zip(planes.chunks_exact_mut(area)) {
                    plane.fill(0.0);
                    for (&index, &grad) in indices[at * pooled..][..pooled].iter().zip(&grad[at * pooled..]) {
                        // An index can be out of range only if it was overwritten through `data`.
                        if let Some(sum) = plane.get_mut(index as usize) {
                            *sum += grad;
                        }
                    }
                }
            });
            Ok(())
        })
    })
}

pub(super) fn register_kernels() {
    register(forward::<Sliding>);
    register(forward::<Adaptive>);
    register(|_: &MaxPoolBackward<Sliding>, call| backward(call));
    register(|_: &MaxPoolBackward<Adaptive>, call| backward(call));
}
