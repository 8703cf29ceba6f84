//! The comparison that every other check of the table rests on can fail.

use mindtorch::internal::samples::Results;
use mindtorch::{DType, Device, Result, Tensor, tensor};

use crate::check_rows;

const FLOATS: [DType; 4] = [DType::BFloat16, DType::Float16, DType::Float32, DType::Float64];

fn differ(got: &Tensor, want: &Tensor) -> Result<bool> {
    let results = |output: &Tensor| Results {
        dtype: want.dtype(),
        cancels: false,
        outputs: vec![output.clone()],
        gradients: vec![],
    };
    Ok(results(got).difference(&results(want))?.is_some())
}

#[test]
fn small_results_are_held_as_tightly_as_large_ones() -> Result<()> {
    for (dtype, error) in FLOATS.into_iter().zip([4e-2, 5e-3, 1e-5, 1e-12]) {
        for scale in [1e-3, 1.0, 1e3] {
            let values = |last: f64| tensor([-0.5, 0.25, last])?.mul(scale)?.to(dtype);
            assert!(!differ(&values(1.0)?, &values(1.0)?)?);
            assert!(differ(&values(1.0)?.zeros_like()?, &values(1.0)?)?, "{dtype} {scale}");
            assert!(differ(&values(1.0 + error)?, &values(1.0)?)?, "{dtype} {scale}");
        }
    }
    Ok(())
}

#[test]
fn special_values_and_large_integers_agree_only_with_themselves() -> Result<()> {
    let values = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX, 0.0];
    for (row, got) in values.into_iter().enumerate() {
        for (column, want) in values.into_iter().enumerate() {
            assert_eq!(differ(&tensor([got])?, &tensor([want])?)?, row != column, "{got} {want}");
        }
    }
    assert!(differ(&tensor([1_i64 << 55])?, &tensor([(1_i64 << 55) + 1])?)?);
    Ok(())
}

#[test]
fn no_result_of_any_row_passes_as_zeros() {
    check_rows(&FLOATS, |row, dtype| {
        let Ok(results) = row.run(Device::CPU, dtype) else { return Ok(None) };
        let places = results.outputs.len() + results.gradients.len();
        for place in 0..places {
            let mut spoilt =
                Results { outputs: results.outputs.clone(), gradients: results.gradients.clone(), ..results };
            let mut all = spoilt.outputs.iter_mut().map(Some).chain(spoilt.gradients.iter_mut().map(Option::as_mut));
            let Some(Some(result)) = all.nth(place) else { continue };
            let original = std::mem::replace(result, result.zeros_like()?);
            if original.ne(0)?.to_vec::<bool>()?.contains(&true) && spoilt.difference(&results)?.is_none() {
                return Ok(Some(format!("zeros pass for {original}")));
            }
        }
        Ok(None)
    });
}
