//! Copying elements between layouts and dtypes.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::iterate::{Compute, Source, Target, map, offsets, with_compute};
use super::lanes::transpose;
use super::pool;
use crate::base::{Layout, Representation, Result};

/// Broadcasts and converts `source` into `target`.
pub(super) fn copy(mut target: Target<'_>, source: Source<'_>) -> Result<()> {
    let dtype = match source {
        Source::Memory { bytes, layout, dtype } if dtype == target.dtype => {
            if copy_rows(&mut target, bytes, layout)
                || copy_narrow(&mut target, bytes, layout)
                || with_word!(dtype, W => copy_transposed::<W>(&mut target, bytes, layout))
            {
                return Ok(());
            }
            dtype
        }
        Source::Memory { dtype, .. } => dtype,
        Source::Number(number) if is_narrow_and_dense(&target) => {
            let (dtype, span) = (target.dtype, target.layout.span());
            with_compute!(dtype, C => C::store(&[C::from_scalar(number)], dtype, target.bytes, span.start, 1));
            with_word!(dtype, W => repeat_first(&mut cast_slice_mut::<_, W>(target.bytes)[span]));
            return Ok(());
        }
        Source::Number(_) | Source::Target => target.dtype,
    };
    with_compute!(dtype, C => map::<C, 1>(target, [source], 1, &|block, [values]| block.copy_from_slice(values)))
}

/// Whether the target is one stretch of elements that [`map`] would widen and narrow again.
fn is_narrow_and_dense(target: &Target<'_>) -> bool {
    with_compute!(target.dtype, C => size_of::<C>()) > target.dtype.itemsize()
        && target.layout.is_dense()
        && target.layout.numel() > 0
}

fn repeat_first<W: Pod + Send + Sync>(words: &mut [W]) {
    let first = words[0];
    pool::for_each_chunk(words, pool::items_per_task(words.len(), 1), |_, part| part.fill(first));
}

/// Copies the bytes of a narrow dtype between two stretches of one shape and order, if that is the task.
fn copy_narrow(target: &mut Target<'_>, bytes: &[u8], source: &Layout) -> bool {
    if !is_narrow_and_dense(target) || source.shape != target.layout.shape || !source.steps_like(target.layout) {
        return false;
    }
    let (size, span) = (target.dtype.itemsize(), target.layout.span());
    let per_task = pool::items_per_task(span.len(), 1) * size;
    pool::for_each_chunk(&mut target.bytes[span.start * size..span.end * size], per_task, |task, part| {
        part.copy_from_slice(&bytes[source.offset * size + task * per_task..][..part.len()]);
    });
    true
}

/// Copies whole rows into a target that has gaps between them, as a part of a concatenation does, if that is the task.
fn copy_rows(target: &mut Target<'_>, bytes: &[u8], source: &Layout) -> bool {
    const WORTHWHILE: usize = 8;
    let (&[.., width @ (WORTHWHILE..)], &[.., 1], &[.., 1]) =
        (&source.shape[..], &source.strides[..], &target.layout.strides[..])
    else {
        return false;
    };
    if source.shape != target.layout.shape || target.layout.is_dense() {
        return false;
    }
    let (size, layout) = (target.dtype.itemsize(), target.layout);
    let rows = |all: &Layout| Layout::from_dims(all.dims().take(all.rank() - 1), all.offset);
    // Threads share the outermost dimension, if its slices lie apart.
    let Some(dim) = layout.shape.iter().position(|&len| len > 1) else { return false };
    let (len, stride, span) = (layout.shape[dim], layout.strides[dim], layout.span());
    let shares = dim + 1 < layout.rank() && layout.sliced(dim, 0, 1, 1).span().len() <= stride;
    let per_task = if shares { pool::items_per_task(len, layout.numel() / len) } else { len };
    let part_len = if per_task < len { per_task * stride } else { span.len() };
    pool::for_each_chunk(&mut target.bytes[span.start * size..span.end * size], part_len * size, |task, part| {
        let [to, from] =
            [layout, source].map(|all| all.sliced(dim, task * per_task, per_task.min(len - task * per_task), 1));
        for (to, from) in offsets(&rows(&to.at(0))).zip(offsets(&rows(&from))) {
            part[to * size..][..width * size].copy_from_slice(&bytes[from * size..][..width * size]);
        }
    });
    true
}

/// Copies a batch of large column-major matrices into a contiguous target in cache-sized blocks, if that is the task.
fn copy_transposed<W: Pod + Send + Sync>(target: &mut Target<'_>, bytes: &[u8], source: &Layout) -> bool {
    const WORTHWHILE: usize = 16;
    let (&[.., rows, columns], &[.., 1, stride]) = (&source.shape[..], &source.strides[..]) else { return false };
    let fits = source.shape == target.layout.shape && target.layout.is_contiguous() && stride >= rows;
    if !fits || rows.min(columns) < WORTHWHILE {
        return false;
    }
    let batches = Layout::from_dims(source.dims().take(source.rank() - 2), source.offset);
    let matrices = cast_slice_mut::<_, W>(target.bytes)[target.layout.span()].chunks_exact_mut(rows * columns);
    for (matrix, offset) in matrices.zip(offsets(&batches)) {
        transpose(&cast_slice(bytes)[offset..], columns, rows, stride, matrix);
    }
    true
}

/// Evaluates `$body` with `$W` naming an unsigned integer as wide as a dtype, for moving elements unread.
macro_rules! with_word {
    ($dtype:expr, $W:ident => $body:expr) => {
        with_word!(@match $dtype, $W, $body,
            Bool | UInt8 | Int8 => u8, Int16 | Float16 | BFloat16 => u16, Int32 | Float32 => u32,
            Int64 | Float64 => u64)
    };
    (@match $dtype:expr, $W:ident, $body:expr, $($($variant:ident)|+ => $word:ty),+) => {
        match $dtype {
            $($($crate::DType::$variant)|+ => {
                type $W = $word;
                $body
            })+
            $crate::DType::Complex64 | $crate::DType::Complex128 => unreachable!("no kernel is given complex numbers"),
        }
    };
}

pub(super) use with_word;
