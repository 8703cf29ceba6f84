//! A function is either listed as taking complex tensors, or refuses them and says why.
//!
//! The values of those that are listed are compared with PyTorch's in the parity tiers `signal` and `complex`.

use mindtorch::internal::samples::Form;
use mindtorch::internal::{complex_functions, families};
use mindtorch::{DType, Device, ErrorKind, Tensor};

use crate::check_rows;

#[test]
fn a_function_that_is_not_listed_refuses_complex_tensors() {
    check_rows(&[DType::Complex64], |row, dtype| {
        let overloads = row.overloads(Form::AsWritten).unwrap();
        let is_listed = overloads.rows().iter().all(|row| complex_functions().any(|name| name == row.name()));
        let is_given_any = row.inputs(Device::CPU, dtype)?.iter().any(Tensor::is_complex);
        Ok(match row.run(Device::CPU, dtype) {
            Ok(results) if !is_listed && (is_given_any || results.outputs.iter().any(Tensor::is_complex)) => {
                Some("it runs: call require_real, or compare it with PyTorch and list it in ops/complex".into())
            }
            Err(error) if row.run(Device::CPU, DType::Float32).is_ok() => {
                let is_clear = error.kind() == ErrorKind::DType && error.to_string().contains("complex");
                (!is_clear).then(|| format!("its refusal does not blame the dtype: {error:?}"))
            }
            _ => None,
        })
    });
}

#[test]
fn what_runs_on_complex_tensors_can_be_differentiated() {
    check_rows(&[DType::Complex64], |row, dtype| {
        let runs_forward = row.call(Form::AsWritten, &row.inputs(Device::CPU, dtype)?, Device::CPU, dtype).is_ok();
        let has_backward = runs_forward && row.run(Device::CPU, DType::Float32).is_ok();
        if has_backward { row.run(Device::CPU, dtype).map(|_| None) } else { Ok(None) }
    });
}

#[test]
fn every_listed_name_is_a_function() {
    let names: Vec<_> = families().flat_map(|family| family.rows).map(|row| row.name()).collect();
    assert_eq!(complex_functions().filter(|listed| !names.contains(listed)).collect::<Vec<_>>(), [""; 0]);
}
