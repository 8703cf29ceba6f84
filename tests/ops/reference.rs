//! Values against `ndarray` and Rust's own arithmetic, at sizes that cross the kernels' vector, tile and thread limits.

use mindtorch::internal::Tolerance;
use mindtorch::internal::samples::difference;
use mindtorch::{DType, Generator, Result, Tensor};
use ndarray::{Array2, ArrayD, Axis, Dimension, Ix2, s};

const SHAPES: [[usize; 2]; 6] = [[1, 1], [3, 7], [17, 33], [64, 5], [2, 4099], [259, 263]];

/// Runs `check` on matrices of each shape, dtype and layout, each beside its values in float64.
fn for_each_matrix(check: impl Fn(&Tensor, &Array2<f64>) -> Result<()>) -> Result<()> {
    let generator = Generator::new();
    for shape in SHAPES {
        for dtype in [DType::Float32, DType::Float64] {
            let matrix = generator.randn(shape, dtype)?;
            let values = matrix.to_ndarray::<f64, Ix2>()?;
            check(&matrix, &values)?;
            check(&matrix.t()?, &values.t().to_owned())?;
        }
    }
    Ok(())
}

#[track_caller]
fn assert_close<D: Dimension>(got: Result<Tensor>, want: ndarray::Array<f64, D>) {
    let got = got.unwrap();
    let share = if got.dtype() == DType::Float32 { 5e-6 } else { 5e-13 };
    let tolerance = Tolerance::relative(share, share);
    let want = Tensor::from_ndarray(&want).unwrap();
    assert_eq!(difference(&got.to(DType::Float64).unwrap(), &want, tolerance).unwrap(), None, "{}", got.shape());
}

#[test]
fn functions_of_one_element() -> Result<()> {
    for_each_matrix(|x, values| {
        assert_close(x.exp(), values.exp());
        assert_close(x.abs()?.log(), values.abs().ln());
        assert_close(x.abs()?.sqrt(), values.abs().sqrt());
        assert_close(x.tanh(), values.mapv(f64::tanh));
        assert_close(x.sigmoid(), 1.0 / (1.0 + (-values).exp()));
        assert_close(x.relu(), values.mapv(|value| value.max(0.0)));
        Ok(())
    })
}

#[test]
fn broadcast_arithmetic() -> Result<()> {
    for_each_matrix(|x, values| {
        let (row, row_values) = (x.select(0, 0)?, values.row(0));
        let (column, column_values) = (x.narrow(1, 0, 1)?, values.slice(s![.., ..1]));
        assert_close(x.add(&row), values + &row_values);
        assert_close(column.sub(x), &column_values - values);
        assert_close(column.mul(&row), &column_values * &row_values);
        assert_close(x.div(&column), values / &column_values);
        assert_close(x.pow(3), values.powi(3));
        Ok(())
    })
}

#[test]
fn reductions_and_softmax() -> Result<()> {
    for_each_matrix(|x, values| {
        assert_close(x.mean(), ArrayD::from_elem(vec![], values.sum() / values.len() as f64));
        for (dim, axis) in [(0, Axis(0)), (1, Axis(1))] {
            assert_close(x.sum_dim(dim, false), values.sum_axis(axis));
            assert_close(x.amax(dim, false), values.fold_axis(axis, f64::MIN, |a, b| a.max(*b)));
            let first_largest = |lane: ndarray::ArrayView1<'_, f64>| {
                (0..lane.len()).fold(0, |best, at| if lane[at] > lane[best] { at } else { best }) as f64
            };
            assert_close(x.argmax(dim, false), values.map_axis(axis, first_largest));
            let softmax = values.exp() / values.exp().sum_axis(axis).insert_axis(axis);
            assert_close(x.log_softmax(dim), softmax.ln());
            assert_close(x.softmax(dim), softmax);
        }
        Ok(())
    })
}

#[test]
fn matrix_products() -> Result<()> {
    for_each_matrix(|x, values| {
        let rows = values.nrows().min(19);
        let (top, top_values) = (x.narrow(0, 0, rows)?, values.slice(s![..rows, ..]));
        assert_close(x.matmul(&top.t()?), values.dot(&top_values.t()));
        assert_close(x.matmul(&x.select(0, 0)?), values.dot(&values.row(0)));
        assert_close(x.select(1, 0)?.matmul(x), values.column(0).dot(values));
        Ok(())
    })
}

#[test]
fn joining_and_picking() -> Result<()> {
    for_each_matrix(|x, values| {
        for (dim, axis) in [(0, Axis(0)), (1, Axis(1))] {
            let joined = ndarray::concatenate(axis, &[values.view(), values.abs().view()]).unwrap();
            assert_close(mindtorch::cat(&[x.clone(), x.abs()?], dim), joined);
            let size = values.len_of(axis);
            let picks = [size - 1, 0, size / 2, 0];
            let index = Tensor::from_slice(&picks.map(|pick| pick as i64), picks.len())?;
            assert_close(x.index_select(dim, &index), values.select(axis, &picks));
        }
        Ok(())
    })
}
