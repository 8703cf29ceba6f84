//! Whether a card agrees with the CPU on a row of the op test table. `selftest` and the tests share it.

use mindtorch::internal::samples::{Form, Quirk, Results, Sample, column_major, with_gaps};
use mindtorch::{DType, Device, ErrorKind, Result, Tensor};

use crate::runtime::pool;

/// How a row came out in one dtype.
#[derive(Debug, PartialEq, Eq)]
pub enum Agreement {
    /// Outputs and gradients are the CPU's, or both devices refuse the call.
    Same,
    /// The card refuses float64 or bfloat16, which it is not expected to have everywhere.
    DTypeLacking,
    /// The card refuses a row that is marked as needing the CPU fallback.
    NeedsHost,
    /// What differs, or how the card failed.
    Different(String),
}

/// Whether the card has 65504 where the CPU has a float16 infinity.
pub fn saturates_float16(card: u16) -> bool {
    pool::opened(card.into()).is_some_and(|card| card.chip.saturates_float16())
}

/// Whether the card rounds the result of a float32 matrix product to float16, besides its factors.
pub fn rounds_products(card: u16) -> bool {
    pool::opened(card.into()).is_some_and(|card| card.chip.multiplies_only_float16())
}

/// Runs a row as written, on strided inputs and in place, on a card and on the CPU.
///
/// Results may differ by the rounding of `precision`, where that is coarser than `dtype`.
pub fn agreement(row: &Sample, dtype: DType, precision: DType, card: u16) -> Result<Agreement> {
    type Arrange = fn(&Tensor) -> Result<Tensor>;
    let has_bfloat16 = pool::card(card.into())?.chip.bfloat16;
    let ways: [(&str, Form, Arrange, bool); 5] = [
        ("", Form::AsWritten, Tensor::copy, true),
        ("strided: ", Form::AsWritten, with_gaps, !row.has(Quirk::ReadsStrides)),
        ("column-major: ", Form::AsWritten, column_major, !row.has(Quirk::ReadsStrides)),
        ("in place: ", Form::InPlace, Tensor::copy, true),
        ("strided in place: ", Form::InPlace, with_gaps, !row.has(Quirk::ReadsStrides)),
    ];
    for (way, form, arrange, _) in ways.into_iter().filter(|&(_, form, _, apt)| apt && row.overloads(form).is_some()) {
        let run = |device| {
            mindtorch::manual_seed(0);
            row.run_arranged(form, device, dtype, arrange)
        };
        let problem = match (run(Device::NPU.with_index(card)), run(Device::CPU)) {
            (Ok(got), Ok(want)) => Results { dtype: precision, ..got }.difference(&want)?,
            (Ok(_), Err(refusal)) => Some(format!("the card accepts what the CPU refuses ({refusal})")),
            (Err(error), Err(refusal)) if error.kind() == refusal.kind() => None,
            (Err(error), _) if error.kind() == ErrorKind::Unsupported && row.has(Quirk::RunsOnHost) => {
                return Ok(Agreement::NeedsHost);
            }
            (Err(error), _) => {
                let names = |dtype: DType| error.to_string().contains(&dtype.to_string());
                let lacking = names(DType::Float64) || (names(DType::BFloat16) && !has_bfloat16);
                if error.kind() == ErrorKind::Unsupported && lacking {
                    return Ok(Agreement::DTypeLacking);
                }
                Some(error.to_string())
            }
        };
        if let Some(problem) = problem {
            return Ok(Agreement::Different(format!("{way}{problem}")));
        }
    }
    Ok(Agreement::Same)
}
