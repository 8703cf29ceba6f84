//! The kernel for `tril` and `triu`.

use super::rows::for_each_row;
use crate::base::Result;
use crate::cpu::copy::copy;
use crate::cpu::register;
use crate::dispatch::Call;
use crate::ops::structs::Triangle;

fn triangle(op: &Triangle, call: &mut Call<'_>) -> Result<()> {
    let input = call.input(0);
    copy(call.output().into(), input.into())?;
    let (shape, itemsize) = (input.data().shape(), input.dtype.itemsize());
    let (rows, columns) = (shape[shape.len() - 2], shape[shape.len() - 1]);
    for_each_row(call.output().into_elements::<u8>(), columns * itemsize, |number, row| {
        let edge = (number % rows) as i64 + op.diagonal + i64::from(!op.upper);
        let (left, right) = row.split_at_mut(edge.clamp(0, columns as i64) as usize * itemsize);
        if op.upper { left.fill(0) } else { right.fill(0) }
    });
    Ok(())
}

pub(super) fn register_kernels() {
    register(triangle);
}
