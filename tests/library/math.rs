//! Pointwise functions, products, reductions, scans and sorting at their edges. Expected values are PyTorch 2.14.1's.

use mindtorch::internal::Tolerance;
use mindtorch::{DType, FloatInfo, Generator, IntInfo, Result, Tensor, arange, eye, full, linspace, tensor, zeros};

const NAN: f64 = f64::NAN;
const INF: f64 = f64::INFINITY;

fn vector(values: &[f64]) -> Result<Tensor> {
    Tensor::from_slice(values, values.len())
}

#[track_caller]
fn assert_values(got: &Tensor, want: &[f64]) {
    // The expected values are written to six decimals.
    let tolerance = Tolerance { floor: 1e-6, ..Tolerance::EXACT };
    tolerance.assert_agree(&got.detach().to_vec().unwrap(), want);
}

fn gradient(values: &[f64], function: impl Fn(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
    let x = vector(values)?.requires_grad_(true)?;
    function(&x)?.sum()?.backward()?;
    Ok(x.grad().expect("the function is differentiable"))
}

#[test]
fn products_have_gradients_at_zero() -> Result<()> {
    assert_values(&gradient(&[2.0, 0.0, 3.0], Tensor::prod)?, &[0.0, 6.0, 0.0]);
    assert_values(&gradient(&[2.0, 0.0, 0.0], Tensor::prod)?, &[0.0; 3]);
    assert_values(&gradient(&[2.0, 0.0, 3.0, 0.0, 5.0], |x| x.cumprod(0))?, &[1.0, 8.0, 0.0, 0.0, 0.0]);
    Ok(())
}

#[test]
fn norms_have_no_slope_at_their_corners() -> Result<()> {
    assert_values(&gradient(&[0.0, 0.0], Tensor::norm)?, &[0.0, 0.0]);
    assert_values(&gradient(&[0.0, 2.0], |x| x.vector_norm(0.5, (), false))?, &[0.0, 1.0]);
    assert_values(&gradient(&[0.0, 2.0], |x| x.vector_norm(-1.0, (), false))?, &[0.0, 0.0]);
    assert_values(&gradient(&[-2.0, 2.0, 1.0], |x| x.vector_norm(INF, (), false))?, &[-0.5, 0.5, 0.0]);
    assert_values(&gradient(&[0.1; 7], |x| x.std((), 1.0, false))?, &[0.0; 7]);
    Ok(())
}

#[test]
fn matrix_norms_sum_columns_or_rows() -> Result<()> {
    let matrix = tensor([[1.0_f32, -2.0], [-3.0, 4.0]])?;
    for (ord, norm) in [(1.0, 6.0), (-1.0, 4.0), (INF, 7.0), (-INF, 3.0)] {
        assert_values(&matrix.matrix_norm(ord, [0, 1], false)?, &[norm]);
    }
    assert!(matrix.matrix_norm(3.0, [0, 1], false).is_err());
    Ok(())
}

#[test]
fn squares_are_taken_once_however_many_passes_a_sum_needs() -> Result<()> {
    let threes = full([300, 4, 25], 3.0, ())?;
    assert_values(&threes.narrow(0, 0, 100)?.norm()?, &[300.0]);
    assert_values(&threes.narrow(0, 0, 4)?.vector_norm(2.0, [0, 2], false)?, &[30.0; 4]);
    assert_values(&threes.narrow(0, 0, 225)?.vector_norm(2.0, 0, false)?, &[45.0; 100]);
    Ok(())
}

#[test]
fn variance_survives_a_large_mean() -> Result<()> {
    assert_values(&arange(0, 4, 1, DType::Float32)?.add(1e7)?.var((), 0.0, false)?, &[1.25]);
    assert_eq!(full(1001, 0.1, ())?.var((), 1.0, false)?.item::<f32>()?, 0.0);
    assert_values(&vector(&[1.0])?.var((), 1.0, false)?, &[NAN]);
    Ok(())
}

#[test]
fn logsumexp_keeps_infinities() -> Result<()> {
    let rows = tensor([[-INF, -INF], [INF, 1.0], [1000.0, -INF]])?;
    assert_values(&rows.logsumexp(1, false)?, &[-INF, INF, 1000.0]);
    assert_values(&zeros(0, ())?.logsumexp(0, false)?, &[-INF]);
    Ok(())
}

#[test]
fn sorting_is_stable_and_ranks_nan_highest() -> Result<()> {
    for dtype in [DType::Float16, DType::Float32, DType::Float64] {
        let x = vector(&[0.0, NAN, -1.0, -0.0, INF, -NAN, -INF, -1.0])?.to(dtype)?;
        assert_eq!(x.argsort(0, false)?.to_vec::<i64>()?, [6, 2, 7, 0, 3, 4, 1, 5]);
        assert_eq!(x.argsort(0, true)?.to_vec::<i64>()?, [1, 5, 4, 0, 3, 2, 7, 6]);
    }
    assert_eq!(tensor([i64::MAX, -1, i64::MIN])?.argsort(0, false)?.to_vec::<i64>()?, [2, 1, 0]);
    Ok(())
}

#[test]
fn topk_of_long_rows_is_the_start_of_their_order() -> Result<()> {
    let x = Generator::new().manual_seed(1).randint(-200, 200, [3, 1000], DType::Float32)?;
    for k in [0, 1, 7, 100, 600, 1000] {
        let indices = x.topk(k, 1, true)?.1;
        for row in 0..3 {
            let (values, mut order) = (x.select(0, row)?.to_vec::<i64>()?, (0..1000).collect::<Vec<i64>>());
            order.sort_by_key(|&at| -values[at as usize]);
            assert_eq!(indices.select(0, row)?.to_vec::<i64>()?, order[..k]);
        }
    }
    assert!(x.topk(1001, 1, true).is_err());
    Ok(())
}

#[test]
fn medians_and_running_maxima_follow_nan_and_ties() -> Result<()> {
    assert_values(&gradient(&[1.0, 2.0, 2.0, 3.0], Tensor::median)?, &[0.0, 0.5, 0.5, 0.0]);
    assert_values(&gradient(&[-INF, 2.0, -INF], Tensor::median)?, &[0.5, 0.0, 0.5]);
    assert_values(&vector(&[2.0, NAN, 1.0, NAN])?.median_dim(0, false)?.1, &[1.0]);
    let (values, indices) = vector(&[1.0, NAN, 3.0, NAN])?.cummax(0)?;
    assert_values(&values, &[1.0, NAN, NAN, NAN]);
    assert_values(&indices, &[0.0, 1.0, 1.0, 3.0]);
    assert_values(&tensor([1_i64, 1, 0, 1])?.cummax(0)?.1, &[0.0, 1.0, 1.0, 3.0]);
    Ok(())
}

#[test]
fn membership_and_counts() -> Result<()> {
    let found = vector(&[1.0, 2.0, NAN, 5.0])?.isin(vector(&[NAN, 5.0, NAN, 1.0, NAN])?)?;
    assert_eq!(found.to_vec::<bool>()?, [true, false, false, true]);
    let rows = tensor([[2_i64, 1], [1, 3], [2, 1], [1, 2]])?.unique(0)?;
    assert_eq!(rows.values.to_vec::<i64>()?, [1, 2, 1, 3, 2, 1]);
    assert_eq!(rows.inverse.to_vec::<i64>()?, [2, 1, 2, 0]);
    assert_eq!(rows.counts.to_vec::<i64>()?, [1, 1, 2]);
    assert!(tensor([-1_i64])?.bincount(None, 0).is_err() && tensor([i64::MAX])?.bincount(None, 0).is_err());
    Ok(())
}

#[test]
fn multinomial_follows_pytorchs_stream() -> Result<()> {
    let weights = tensor([[1.0_f32, 2.0, 3.0, 4.0], [4.0, 3.0, 2.0, 1.0]])?;
    let draw = |count, replacement| Generator::new().manual_seed(3).multinomial(&weights, count, replacement);
    assert_eq!(draw(3, false)?.to_vec::<i64>()?, [0, 3, 1, 2, 1, 0]);
    assert_eq!(draw(5, true)?.to_vec::<i64>()?, [0, 1, 3, 1, 3, 1, 0, 1, 1, 2]);
    for bad in [&[0.0, 0.0][..], &[1.0, -1.0], &[1.0, NAN], &[1.0, INF], &[]] {
        assert!(vector(bad)?.multinomial(2, true).is_err());
    }
    Ok(())
}

#[test]
fn factories_and_limits() -> Result<()> {
    assert_eq!(linspace(-2.7, 4.3, 5, DType::Int64)?.to_vec::<i64>()?, [-2, 0, 1, 2, 4]);
    assert_values(&linspace(3, 9, 1, ())?, &[3.0]);
    assert_values(&eye(3, 2, ())?, &[1.0, 0.0, 0.0, 1.0, 0.0, 0.0]);
    assert_eq!(FloatInfo::of(DType::Float16)?.max, 65504.0);
    assert_eq!(IntInfo::of(DType::UInt8)?.max, 255);
    Ok(())
}

#[test]
fn thin_half_products_equal_the_rounded_float32_ones() -> Result<()> {
    // Small integers make every float32 sum exact, whatever its order.
    let filled = |rows: usize, columns: usize| {
        let values: Vec<f32> = (0..rows * columns).map(|at| (at * at % 13) as f32 - 6.0).collect();
        Tensor::from_slice(&values, [rows, columns])
    };
    let (k, n) = (531, 1091);
    for large in [filled(k, n + 2)?.narrow(1, 1, n)?, filled(n, k)?.t()?] {
        for (m, dtype) in [1, 3].into_iter().flat_map(|m| [(m, DType::Float16), (m, DType::BFloat16)]) {
            let (thin, narrow) = (filled(m, k)?, large.to(dtype)?);
            let expected = thin.matmul(&large)?.to(dtype)?;
            assert!(thin.to(dtype)?.matmul(&narrow)?.equal(&expected)?, "{m} rows of {dtype}");
            assert!(narrow.t()?.matmul(&thin.to(dtype)?.t()?)?.t()?.equal(&expected)?, "{m} columns of {dtype}");
        }
    }
    Ok(())
}

#[test]
fn narrow_integers_wrap_and_promote() -> Result<()> {
    let (bytes, shorts) = (tensor([100_i8, -128])?, tensor([30_000_i16, -2])?);
    assert_eq!((&bytes + &bytes)?.to_vec::<i8>()?, [-56, 0]);
    assert_eq!((&shorts * 2)?.to_vec::<i16>()?, [-5536, -4]);
    assert_eq!(bytes.add(tensor([200_u8, 1])?)?.to_string(), "tensor([ 300, -127], dtype=torch.int16)");
    assert_eq!(bytes.sum()?.to_string(), "tensor(-28)");
    assert_eq!((IntInfo::of(DType::Int8)?.min, IntInfo::of(DType::Int16)?.max), (-128, 32767));
    assert!(bytes.fill_(128).is_err() && shorts.fill_(-32769).is_err());
    Ok(())
}

#[test]
fn a_choice_refuses_an_integer_that_would_wrap() -> Result<()> {
    let (mask, bytes) = (tensor([false])?, tensor([1_i8])?);
    assert_eq!(mindtorch::choose(&mask, &bytes, 100)?.item::<i64>()?, 100);
    assert!(mindtorch::choose(&mask, &bytes, 300).is_err());
    Ok(())
}
