//! Factorisations at sizes where they work in blocks, and of matrices that are singular, extreme or not finite.

use mindtorch::linalg::{cholesky, det, eigh, inv, lstsq, matrix_exp, matrix_rank, pinv, qr, slogdet, solve, svd};
use mindtorch::{DType, Generator, Result, Tensor, eye, tensor, zeros};

fn mt(matrices: &Tensor) -> Result<Tensor> {
    matrices.transpose(-2, -1)
}

#[track_caller]
fn assert_close(got: Result<Tensor>, want: &Tensor) {
    let largest = |x: Tensor| x.abs().unwrap().max().unwrap().item::<f64>().unwrap();
    let (error, size) = (largest(got.unwrap().sub(want).unwrap()), largest(want.clone()));
    assert!(error <= 1e-11 * size, "off by {error} of {size}, in shape {}", want.shape());
}

fn assert_orthonormal(columns: &Tensor) -> Result<()> {
    let count = columns.size(-1)?;
    assert_close(mt(columns)?.matmul(columns), &eye(count, count, DType::Float64)?);
    Ok(())
}

#[test]
fn factors_multiply_back_at_any_rank_and_magnitude() -> Result<()> {
    let generator = Generator::new();
    let sizes = [(1, 1, 1), (3, 3, 1), (7, 4, 2), (4, 9, 1), (40, 40, 0), (70, 30, 30), (33, 80, 5), (135, 135, 100)];
    for ((rows, columns, rank), scale) in sizes.into_iter().zip([1.0, 1e200, 1e-200].into_iter().cycle()) {
        let [left, right] = [[rows, rank], [rank, columns]].map(|shape| generator.randn(shape, DType::Float64));
        let a = left?.matmul(&right?)?.mul(scale)?;
        for complete in [false, true] {
            let (q, r) = qr(&a, complete)?;
            assert_close(q.matmul(&r.triu(0)?), &a);
            assert_orthonormal(&q)?;
        }
        let (u, values, vh) = svd(&a, false)?;
        assert_close(u.mul(&values)?.matmul(&vh), &a);
        assert_orthonormal(&u).and(assert_orthonormal(&mt(&vh)?))?;
        assert_eq!(matrix_rank(&a)?.item::<i64>()?, rank as i64);
        assert_close(a.matmul(&pinv(&a)?)?.matmul(&a), &a);
        let symmetric = a.div(scale)?.matmul(&mt(&a)?)?;
        let (values, vectors) = eigh(&symmetric.triu(0)?, true)?;
        assert_close(vectors.mul(&values)?.matmul(&mt(&vectors)?), &symmetric);
        assert_orthonormal(&vectors)?;
    }
    Ok(())
}

#[test]
fn large_systems_are_solved_and_their_failures_located() -> Result<()> {
    let (generator, identity) = (Generator::new(), eye(150, 150, DType::Float64)?);
    let (a, x) = (generator.randn([150, 150], DType::Float64)?, generator.randn([150, 3], DType::Float64)?);
    assert_close(solve(&a, &a.matmul(&x)?), &x);
    assert_close(inv(&a)?.matmul(&a), &identity);
    let definite = a.matmul(&a.t()?)?.add(&identity)?;
    let factor = cholesky(&definite, false)?;
    assert_close(factor.matmul(&factor.t()?), &definite);
    assert_close(factor.diagonal(0, 0, 1)?.log()?.sum()?.mul(2), &slogdet(&definite)?.1);

    definite.select(0, 140)?.zero_()?;
    assert!(cholesky(&definite, false).unwrap_err().to_string().contains("minor of order 141 "));
    a.select(1, 70)?.zero_()?;
    assert_eq!(det(&a)?.item::<f64>()?, 0.0);
    assert_eq!(slogdet(&a)?.1.item::<f64>()?, f64::NEG_INFINITY);
    let refusal = inv(&mindtorch::stack(&[&identity, &a], 0)?).unwrap_err().to_string();
    assert_eq!(refusal, "inv: matrix 1 of the batch is singular: pivot 71 is zero");
    Ok(())
}

#[test]
fn what_is_not_finite_is_refused_or_shows_in_the_result() -> Result<()> {
    for (side, bad) in [(2, f64::NAN), (3, f64::INFINITY), (40, f64::NAN), (40, f64::NEG_INFINITY)] {
        let a = eye(side, side, DType::Float64)?.add(0.1)?;
        a.select(0, 1)?.select(0, 0)?.fill_(bad)?;
        assert!(svd(&a, true).is_err() && eigh(&a, false).is_err() && cholesky(&a, false).is_err());
        assert!(pinv(&a).is_err() && lstsq(&a, &a).is_err());
        for result in [qr(&a, false)?.1, det(&a)?, matrix_exp(&a)?] {
            assert!(!result.isfinite()?.all()?.item::<bool>()?);
        }
        assert!(!bad.is_nan() || inv(&a)?.isnan()?.any()?.item::<bool>()?);
        // The other triangle is not read.
        assert!(eigh(&a, true).is_ok() && cholesky(&a, true).is_ok());
    }
    Ok(())
}

#[test]
fn a_singular_matrix_has_its_cofactors_as_the_determinants_gradient() -> Result<()> {
    let a = tensor([[[1.0, 2.0], [2.0, 4.0]], [[1.0, 2.0], [3.0, 4.0]]])?.requires_grad_(true)?;
    det(&a)?.sum()?.backward()?;
    assert_close(Ok(a.grad().unwrap()), &tensor([[[4.0, -2.0], [-2.0, 1.0]], [[4.0, -3.0], [-2.0, 1.0]]])?);
    Ok(())
}

#[test]
fn a_matrix_without_columns_has_a_complete_basis() -> Result<()> {
    let empty = zeros([2, 0], DType::Float64)?;
    assert_orthonormal(&qr(&empty, true)?.0).and(assert_orthonormal(&svd(&empty, true)?.0))
}
