//! NPU = CPU: every row, through the Ascend backend and the CANN simulator, with no CPU fallback.

use cann_sim::{Chip, Simulator};
use mindtorch::DType;
use mindtorch::internal::samples::Quirk;
use mindtorch_ascend::internal::{Agreement, agreement};

use crate::check_rows;

fn check(simulator: Simulator, dtypes: &[DType], precision: fn(DType) -> DType) {
    simulator.isolate(|| {
        mindtorch_ascend::init();
        check_rows(dtypes, |row, dtype| {
            Ok(match agreement(row, dtype, precision(dtype), 1)? {
                Agreement::Different(problem) => Some(problem),
                Agreement::DTypeLacking
                    if !matches!(dtype, DType::Float64 | DType::Complex128) && row.name() != "bfloat16" =>
                {
                    Some("the card lacks a dtype".into())
                }
                Agreement::Same | Agreement::DTypeLacking | Agreement::NeedsHost => None,
            })
        });
    });
}

const FIRST_CLASS: &[DType] = &[DType::Float32, DType::Float16, DType::Int64];

#[test]
fn npu_equals_cpu() {
    check(Simulator::new(), DType::ALL, |dtype| dtype);
}

#[test]
fn the_910a_equals_cpu_to_the_precision_of_its_matrix_unit() {
    check(Simulator::new().chip(Chip::Ascend910A), FIRST_CLASS, |_| DType::Float16);
}

#[test]
fn the_single_op_engine_equals_cpu() {
    check(Simulator::new().env("MINDTORCH_NPU_ENGINE", "aclop"), FIRST_CLASS, |dtype| dtype);
}

#[test]
fn what_runs_on_the_host_equals_cpu_with_the_fallback() {
    Simulator::new().env("MINDTORCH_NPU_FALLBACK", "cpu").isolate(|| {
        mindtorch_ascend::init();
        check_rows(FIRST_CLASS, |row, dtype| {
            let outcome = row.has(Quirk::RunsOnHost).then(|| agreement(row, dtype, dtype, 1)).transpose()?;
            Ok(outcome.filter(|outcome| *outcome != Agreement::Same).map(|outcome| format!("{outcome:?}")))
        });
    });
}
