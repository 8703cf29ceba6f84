//! The kernel for elimination with row exchanges.

use faer::Par;
use faer::dyn_stack::MemStack;
use faer::linalg::lu::partial_pivoting::factor::{lu_in_place, lu_in_place_scratch};

use super::dense::{Dense, for_each_matrix, workspace};
use crate::base::Result;
use crate::cpu::register;
use crate::dispatch::Call;
use crate::ops::structs::Lu;

fn eliminate(_: &Lu, call: &mut Call<'_>) -> Result<()> {
    let matrices = call.input(0);
    for_each_matrix(call, &|position, [triangles, rows, sign]| {
        let mut matrix = Dense::of(matrices, position)?;
        let (side, was_finite) = (matrix.rows, matrix.is_finite());
        let mut memory = workspace(lu_in_place_scratch::<usize, f64>(side, side, Par::Seq, Default::default()))?;
        let (mut order, mut inverse, stack) = (vec![0_usize; side], vec![0; side], MemStack::new(&mut memory));
        let (info, _) = lu_in_place(matrix.view_mut(), &mut order, &mut inverse, Par::Seq, stack, Default::default());
        // faer divides by a pivot that is zero, which would make a singular matrix's determinant NaN.
        if was_finite && let Some(zero) = matrix.elements.iter().step_by(side + 1).position(|&pivot| pivot == 0.0) {
            matrix.clear(|row, column| row.min(column) >= zero);
        }
        matrix.write(triangles);
        rows.iter_mut().zip(order).for_each(|(row, source)| *row = source as f64);
        sign[0] = if info.transposition_count.is_multiple_of(2) { 1.0 } else { -1.0 };
        Ok(())
    })
}

pub(super) fn register_kernels() {
    register(eliminate);
}
