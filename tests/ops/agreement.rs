//! Other ways to run a row give what the plain CPU run gives, or are refused where it is.

use mindtorch::internal::samples::{Form, Quirk, Results, Sample, at_an_offset, column_major, with_gaps};
use mindtorch::{DType, Device, ErrorKind, Result, Tensor};

use crate::{Verdict, bare_card, check_rows};

fn same_as_cpu(row: &Sample, dtype: DType, got: Result<Results>) -> Verdict {
    match (got, row.run(Device::CPU, dtype)) {
        (Ok(got), Ok(want)) => got.difference(&want),
        (Err(got), Err(want)) => Ok((got.kind() != want.kind()).then(|| format!("{got:?}, expected {want:?}"))),
        (Ok(_), Err(want)) => Ok(Some(format!("it ran, expected {want:?}"))),
        (Err(got), Ok(_)) => Err(got),
    }
}

/// Without this, a misspelt row would pass every comparison by failing everywhere.
#[test]
fn every_row_runs_on_floats_or_on_integers() {
    check_rows(&[DType::Float32], |row, dtype| {
        row.run(Device::CPU, dtype).or_else(|error| row.run(Device::CPU, DType::Int64).or(Err(error))).map(|_| None)
    });
}

#[test]
fn every_float_dtype_is_served_alike() {
    check_rows(&[DType::Float16, DType::BFloat16, DType::Float64], |row, dtype| {
        if row.run(Device::CPU, DType::Float32).is_ok() { row.run(Device::CPU, dtype).map(|_| None) } else { Ok(None) }
    });
}

#[test]
fn meta_equals_cpu() {
    check_rows(DType::ALL, |row, dtype| match row.run(Device::META, dtype) {
        Ok(_) if row.has(Quirk::ReadsValues) => Ok(Some("it is marked ReadsValues, but runs on meta".into())),
        Err(_) if row.has(Quirk::ReadsValues) => Ok(None),
        on_meta => same_as_cpu(row, dtype, on_meta),
    });
}

const LAYOUTS: [fn(&Tensor) -> Result<Tensor>; 3] = [with_gaps, column_major, at_an_offset];

#[test]
fn strided_equals_contiguous() {
    for layout in LAYOUTS {
        check_rows(DType::ALL, |row, dtype| match row.has(Quirk::ReadsStrides) {
            true => Ok(None),
            false => same_as_cpu(row, dtype, row.run_arranged(Form::AsWritten, Device::CPU, dtype, layout)),
        });
    }
}

fn in_place_equals_functional_on(device: Device, layout: fn(&Tensor) -> Result<Tensor>) {
    check_rows(DType::ALL, |row, dtype| {
        let (Some(_), Ok(mut want)) = (row.overloads(Form::InPlace), row.run(Device::CPU, dtype)) else {
            return Ok(None);
        };
        let (destination, result) = (&row.inputs(Device::CPU, dtype)?[0], &want.outputs[0]);
        // PyTorch does not put magnitudes into a complex tensor either.
        let is_refused = row.name() == "abs" && destination.is_complex();
        let fits = result.shape() == destination.shape() && result.dtype().can_cast(destination.dtype()) && !is_refused;
        match row.run_arranged(Form::InPlace, device, dtype, layout) {
            Ok(got) if fits => {
                want.outputs[0] = result.to(destination.dtype())?;
                got.difference(&want)
            }
            Ok(_) => Ok(Some("it wrote a result that does not fit its destination".into())),
            Err(error) if !fits && matches!(error.kind(), ErrorKind::Shape | ErrorKind::DType) => Ok(None),
            Err(error) => Err(error),
        }
    });
}

#[test]
fn in_place_equals_functional() {
    in_place_equals_functional_on(Device::CPU, Tensor::copy);
    LAYOUTS.into_iter().for_each(|layout| in_place_equals_functional_on(Device::CPU, layout));
}

#[test]
fn fused_equals_decomposed() {
    let card = bare_card::device();
    check_rows(DType::ALL, |row, dtype| same_as_cpu(row, dtype, row.run(card, dtype)));
    in_place_equals_functional_on(card, Tensor::copy);
}

#[test]
fn results_stay_on_the_device() {
    for device in [Device::META, bare_card::device()] {
        check_rows(&[DType::Float32, DType::Int64], |row, dtype| {
            let Some(results) = row.run(device, dtype).ok().filter(|_| !row.has(Quirk::ReadsValues)) else {
                return Ok(None);
            };
            let mut tensors = results.outputs.iter().chain(results.gradients.iter().flatten());
            Ok(tensors
                .find(|tensor| tensor.device() != device)
                .map(|stray| format!("a result is on {}", stray.device())))
        });
    }
}

#[test]
fn no_row_changes_an_input_that_it_only_reads() {
    check_rows(&[DType::Float32, DType::Int64], |row, dtype| {
        let _unrecorded = mindtorch::no_grad();
        let (used, fresh) = (row.inputs(Device::CPU, dtype)?, row.inputs(Device::CPU, dtype)?);
        let outputs = row.call(Form::AsWritten, &used, Device::CPU, dtype).unwrap_or_default();
        for (position, (used, fresh)) in used.iter().zip(&fresh).enumerate() {
            let is_destination = position == 0 && outputs.first().is_some_and(|output| output.is_same(used));
            if !is_destination && !used.equal(fresh)? {
                return Ok(Some(format!("it changed tensor {position}")));
            }
        }
        Ok(None)
    });
}

#[test]
fn a_tensor_on_a_card_prints_as_on_the_cpu_with_its_device() -> Result<()> {
    let on_host = mindtorch::arange(0, 4000, 1, ())?.view([40, 100])?;
    let expected = on_host.t()?.to_string().replace("]])", "]], device='npu:1')");
    assert_eq!(on_host.to(bare_card::device())?.t()?.to_string(), expected);
    Ok(())
}
