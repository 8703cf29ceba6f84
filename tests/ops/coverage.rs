//! No op goes without a row.

use std::collections::BTreeSet;

use mindtorch::DType;
use mindtorch::internal::samples::{Form, rows};
use mindtorch::internal::{Kind, Signature, families, op_entries};

use crate::bare_card;

/// Functions that describe a tensor, or that change a setting.
const NOT_OPS: &str = "
    Size __len__ device dim element_size from_numpy is_complex is_contiguous is_floating_point is_tensor npu numel
    numpy promote_types size storage_offset stride
    backward detach_ enable_grad is_grad_enabled no_grad requires_grad_ set_grad_enabled
    Generator get_rng_state initial_seed manual_seed seed set_rng_state
    GradScaler autocast get_autocast_dtype inference_mode is_autocast_enabled is_inference_mode_enabled register_hook
    retain_grad
    get_num_threads set_num_threads set_printoptions
    __new__ get_default_device get_default_dtype set_default_device set_default_dtype set_flush_denormal
    finfo full_tensor iinfo load save
";

/// It is built on checkpointing, above the ops, and its own test compares it with the two ops that it stands for.
const ABOVE_THE_OPS: &str = "linear_cross_entropy";

fn is_op(signature: &Signature) -> bool {
    let in_library = signature.owners.iter().any(|owner| ["torch", "Tensor", "torch.nn.functional"].contains(owner));
    in_library
        && signature.kind == Kind::Function
        && !NOT_OPS.split_whitespace().chain([ABOVE_THE_OPS]).any(|name| name == signature.name())
}

#[test]
fn every_function_has_a_row() {
    let reached: Vec<_> = rows()
        .iter()
        .flat_map(|row| [Form::AsWritten, Form::InPlace].map(|form| row.overloads(form)))
        .flatten()
        .collect();
    let is_reached = |signature: &Signature| {
        reached.iter().flat_map(|overloads| overloads.rows()).any(|&row| std::ptr::eq(row, signature))
    };
    let signatures = families().flat_map(|family| family.rows);
    let missing: BTreeSet<_> = signatures.filter(|row| is_op(row) && !is_reached(row)).map(Signature::name).collect();
    assert!(missing.is_empty(), "add rows in core/src/samples/rows for {missing:?}");
}

#[test]
fn every_kernel_has_a_row() {
    let (rows, card) = (rows(), bare_card::device());
    for row in &rows {
        for dtype in [DType::Float32, DType::Int64] {
            // A dtype that the row refuses reaches no kernel, which is all that matters here.
            drop(row.run(card, dtype));
        }
    }
    let reached = bare_card::OPS_RUN.take();
    let missing: Vec<_> = op_entries().map(|op| op.name).filter(|op| !reached.contains(op)).collect();
    assert!(missing.is_empty(), "no row in core/src/samples/rows reaches {missing:?}");
}
