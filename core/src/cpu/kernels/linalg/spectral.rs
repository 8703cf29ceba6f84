//! Kernels for the factorisations with orthogonal factors.

use faer::dyn_stack::MemStack;
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::householder::{
    apply_block_householder_sequence_on_the_left_in_place_scratch as reflect_scratch,
    apply_block_householder_sequence_on_the_left_in_place_with_conj as reflect,
};
use faer::linalg::qr::no_pivoting::factor::{qr_in_place, qr_in_place_scratch, recommended_block_size};
use faer::linalg::svd::{ComputeSvdVectors, svd, svd_scratch};
use faer::{Conj, Par};

use super::dense::{Dense, for_each_matrix, workspace};
use crate::base::{Error, Result, ensure, error};
use crate::cpu::register;
use crate::dispatch::Call;
use crate::ops::structs::{Eigh, Qr, Svd, Vectors};

fn qr(Qr(vectors): &Qr, call: &mut Call<'_>) -> Result<()> {
    let matrices = call.input(0);
    for_each_matrix(call, &|position, [q, r]| {
        let mut matrix = Dense::of(matrices, position)?;
        let (rows, columns, least) = (matrix.rows, matrix.columns, matrix.rows.min(matrix.columns));
        let mut basis = Dense::identity(rows, vectors.count(rows, least))?;
        if !matrix.is_finite() {
            // faer would pass over such a column as if it were zero.
            matrix.elements.fill(f64::NAN);
            basis.elements.fill(f64::NAN);
        } else if least > 0 {
            let block = recommended_block_size::<f64>(rows, columns);
            let needed = qr_in_place_scratch::<f64>(rows, columns, block, Par::Seq, Default::default());
            let mut memory = workspace(needed.or(reflect_scratch::<f64>(rows, block, basis.columns)))?;
            let (mut factors, stack) = (Dense::zeros(block, least)?, MemStack::new(&mut memory));
            qr_in_place(matrix.view_mut(), factors.view_mut(), Par::Seq, stack, Default::default());
            reflect(matrix.view().subcols(0, least), factors.view(), Conj::No, basis.view_mut(), Par::Seq, stack);
        }
        matrix.clear(|row, column| row > column);
        matrix.write(r);
        basis.write(q);
        Ok(())
    })
}

/// Divides by a power of two near the largest magnitude, so that no square leaves the range, and gives that power.
fn normalise(matrix: &mut Dense) -> Result<f64> {
    ensure!(matrix.is_finite(), Argument, "the algorithm cannot converge, because the matrix has non-finite values");
    let largest = matrix.elements.iter().fold(f64::MIN_POSITIVE, |largest, element| element.abs().max(largest));
    let scale = f64::from_bits(largest.to_bits() & f64::INFINITY.to_bits());
    matrix.elements.iter_mut().for_each(|element| *element /= scale);
    Ok(scale)
}

fn write_scaled(values: &Dense, scale: f64, result: &mut [f64]) {
    result.iter_mut().zip(values.elements.iter()).for_each(|(result, value)| *result = value * scale);
}

fn diverged<E>(_: E) -> Error {
    error!(Argument, "the algorithm failed to converge, because the matrix is ill-conditioned")
}

fn eigh(Eigh(vectors): &Eigh, call: &mut Call<'_>) -> Result<()> {
    let (matrices, wanted) = (call.input(0), *vectors != Vectors::Omitted);
    for_each_matrix(call, &|position, [eigenvalues, eigenvectors]| {
        let mut matrix = Dense::of(matrices, position)?;
        matrix.clear(|row, column| row < column);
        let (side, scale) = (matrix.rows, normalise(&mut matrix)?);
        let (mut values, mut basis) = (Dense::zeros(side, 1)?, Dense::zeros(side, vectors.count(side, side))?);
        let which = if wanted { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No };
        let mut memory = workspace(self_adjoint_evd_scratch::<f64>(side, which, Par::Seq, Default::default()))?;
        let (diagonal, stack) = (values.view_mut().col_mut(0).as_diagonal_mut(), MemStack::new(&mut memory));
        self_adjoint_evd(
            matrix.view(),
            diagonal,
            wanted.then(|| basis.view_mut()),
            Par::Seq,
            stack,
            Default::default(),
        )
        .map_err(diverged)?;
        write_scaled(&values, scale, eigenvalues);
        basis.write(eigenvectors);
        Ok(())
    })
}

fn singular(Svd(vectors): &Svd, call: &mut Call<'_>) -> Result<()> {
    let (matrices, wanted) = (call.input(0), *vectors != Vectors::Omitted);
    let which = match vectors {
        Vectors::Omitted => ComputeSvdVectors::No,
        Vectors::Reduced => ComputeSvdVectors::Thin,
        Vectors::Complete => ComputeSvdVectors::Full,
    };
    for_each_matrix(call, &|position, [u, singular_values, v]| {
        let mut matrix = Dense::of(matrices, position)?;
        let (rows, columns, least) = (matrix.rows, matrix.columns, matrix.rows.min(matrix.columns));
        let basis = |length| Dense::identity(length, vectors.count(length, least));
        let (mut left, mut values, mut right) = (basis(rows)?, Dense::zeros(least, 1)?, basis(columns)?);
        let scale = normalise(&mut matrix)?;
        if least > 0 {
            let mut memory = workspace(svd_scratch::<f64>(rows, columns, which, which, Par::Seq, Default::default()))?;
            let (diagonal, stack) = (values.view_mut().col_mut(0).as_diagonal_mut(), MemStack::new(&mut memory));
            let (left, right) = (wanted.then(|| left.view_mut()), wanted.then(|| right.view_mut()));
            svd(matrix.view(), diagonal, left, right, Par::Seq, stack, Default::default()).map_err(diverged)?;
        }
        write_scaled(&values, scale, singular_values);
        left.write(u);
        right.write(v);
        Ok(())
    })
}

pub(super) fn register_kernels() {
    register(qr);
    register(eigh);
    register(singular);
}
