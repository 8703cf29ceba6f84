//! The kernel for `flip`.

use bytemuck::{Pod, cast_slice_mut};

use super::rows::for_each_row;
use crate::base::Layout;
use crate::cpu::copy::with_word;
use crate::cpu::register;
use crate::ops::structs::Flip;

fn flip<W: Pod + Send + Sync>(flipped: &[usize], layout: &Layout, source: &[W], results: &mut [W]) {
    let last = layout.rank() - 1;
    let (length, stride, reverses_rows) = (layout.shape[last], layout.strides[last], flipped.contains(&last));
    for_each_row(results, length, |mut number, row| {
        let mut start = layout.offset;
        for (dim, (size, stride)) in layout.dims().take(last).enumerate().rev() {
            let position = number % size;
            start += stride * if flipped.contains(&dim) { size - 1 - position } else { position };
            number /= size;
        }
        match stride {
            1 => row.copy_from_slice(&source[start..][..length]),
            _ => row.iter_mut().enumerate().for_each(|(position, to)| *to = source[start + position * stride]),
        }
        if reverses_rows {
            row.reverse();
        }
    });
}

pub(super) fn register_kernels() {
    register(|op: &Flip, call| {
        let (input, results) = (call.input(0), call.output().into_elements::<u8>());
        with_word!(input.dtype, W => flip::<W>(&op.dims, &input.layout, input.elements(), cast_slice_mut(results)));
        Ok(())
    });
}
