//! Kernels for triangular systems and Cholesky's factorisation.

use faer::Par;
use faer::dyn_stack::MemStack;
use faer::linalg::cholesky::llt::factor::{LltError, cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_solve::{solve_lower_triangular_in_place, solve_unit_lower_triangular_in_place};

use super::dense::{Dense, for_each_matrix, workspace};
use crate::base::Result;
use crate::cpu::register;
use crate::dispatch::Call;
use crate::ops::structs::{Cholesky, SolveTriangular};

fn solve(op: &SolveTriangular, call: &mut Call<'_>) -> Result<()> {
    let (triangles, right_sides) = (call.input(0), call.input(1));
    for_each_matrix(call, &|position, [solution]| {
        let (triangle, mut right_side) = (Dense::of(triangles, position)?, Dense::of(right_sides, position)?);
        let (a, b) = match op.upper {
            true => (triangle.view().reverse_rows_and_cols(), right_side.view_mut().reverse_rows_mut()),
            false => (triangle.view(), right_side.view_mut()),
        };
        match op.unit {
            true => solve_unit_lower_triangular_in_place(a, b, Par::Seq),
            false => solve_lower_triangular_in_place(a, b, Par::Seq),
        }
        right_side.write(solution);
        Ok(())
    })
}

fn cholesky(_: &Cholesky, call: &mut Call<'_>) -> Result<()> {
    let matrices = call.input(0);
    for_each_matrix(call, &|position, [factor, info]| {
        let mut matrix = Dense::of(matrices, position)?;
        let mut memory = workspace(cholesky_in_place_scratch::<f64>(matrix.rows, Par::Seq, Default::default()))?;
        let stack = MemStack::new(&mut memory);
        info[0] = match cholesky_in_place(matrix.view_mut(), Default::default(), Par::Seq, stack, Default::default()) {
            Ok(_) => 0.0,
            Err(LltError::NonPositivePivot { index }) => {
                matrix.elements.fill(f64::NAN);
                index as f64 + 1.0
            }
        };
        matrix.clear(|row, column| row < column);
        matrix.write(factor);
        Ok(())
    })
}

pub(super) fn register_kernels() {
    register(solve);
    register(cholesky);
}
