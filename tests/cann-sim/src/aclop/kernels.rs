//! The single ops, as CANN 8.1 defines them in opp/built-in/op_proto/inc.

use super::engine::{Attribute, Attributes};
use crate::base::number::DType::*;
use crate::base::number::{ALL, CORE_FLOATS, INDICES, Num, Types};
use crate::base::settings::is_910b;
use crate::base::status::{Failure, Result, require};
use crate::card::queue::{Kernel, kernel};
use crate::card::tensor::Tensor;
use crate::ops::linalg::matmul::{Precision, Product};
use crate::ops::pointwise::elementwise::map;
use crate::ops::reduction::reduce;

/// `constant` is the value of an input that is on the host. With `lowers`, matrix products prefer float16.
pub fn plan(
    op: &str,
    inputs: &[Tensor],
    outputs: &[Tensor],
    mut attributes: Attributes,
    constant: Option<Vec<i64>>,
    lowers: bool,
) -> Result<Kernel> {
    let mut flag = |name: &str| match attributes.0.remove(name) {
        None => Ok(false),
        Some(Attribute::Bool(value)) => Ok(value),
        Some(_) => Err(Failure::invalid(format!("the attribute {name} must be a bool"))),
    };
    let kernel = match (op, inputs, outputs) {
        // elewise_calculation_ops.h
        ("Add", &[x, y], &[out]) => map([x, y.of_type(x.dtype)?], x.dtype, out.of_type(x.dtype)?, |[x, y]| x + y),
        ("Mul", &[x, y], &[out]) => map([x, y], out.dtype, out.of_type(x.dtype.promote(y.dtype))?, |[x, y]| x * y),
        // nonlinear_fuc_ops.h
        ("Relu", &[x], &[out]) => map([x.typed(ALL.but(&[Bool]))?], x.dtype, out.like(x)?, |[x]| x.max(Num::ZERO)),
        // reduce_ops.h
        ("ReduceSum", &[x, axes], &[out]) => {
            let (x, axes, keep) = (x.typed(ALL.but(&[Bool]))?, axes.typed(INDICES)?.ranked(0..=1)?, flag("keep_dims")?);
            out.of_type(x.dtype)?;
            match constant {
                Some(axes) => sum(x, &axes, keep, out),
                None => kernel(move |memory| {
                    let axes: Vec<_> = memory.read(axes).into_iter().map(Num::int).collect();
                    sum(x, &axes, keep, out)?(memory)
                }),
            }
        }
        ("ReduceSumD", &[x], &[out]) => {
            let keep = flag("keep_dims")?;
            let Some(Attribute::Ints(axes)) = attributes.0.remove("axes") else {
                return Err(Failure::invalid("ReduceSumD needs the attribute axes, a list of integers"));
            };
            sum(x.typed(CORE_FLOATS)?, &axes, keep, out.of_type(x.dtype)?)
        }
        // matrix_calculation_ops.h
        ("MatMul", &[x, y], &[out]) => {
            product((x.ranked(2..=2)?, flag("transpose_x1")?), (y.ranked(2..=2)?, flag("transpose_x2")?), out, lowers)
        }
        ("BatchMatMul", &[x, y], &[out]) => {
            product((x.ranked(2..=6)?, flag("adj_x1")?), (y.ranked(2..=6)?, flag("adj_x2")?), out, lowers)
        }
        _ => Err(Failure::invalid(format!("no op {op} has {} inputs and {} outputs", inputs.len(), outputs.len()))),
    }?;
    require!(attributes.0.is_empty(), OP_ATTRIBUTE_MISMATCH, "{op} has no attributes {:?}", attributes.0.keys());
    Ok(kernel)
}

/// Unlike aclnnReduceSum, these reduce nothing when given no axes, as TensorFlow's Sum does.
fn sum(x: Tensor, axes: &[i64], keep: bool, out: Tensor) -> Result<Kernel> {
    if axes.is_empty() { map([x], x.dtype, out, |[x]| x) } else { reduce::sum(x, axes, keep, x.dtype, out) }
}

fn product(left: (Tensor, bool), right: (Tensor, bool), out: Tensor, lowers: bool) -> Result<Kernel> {
    let [left, right] = [left, right].map(|(matrix, transpose)| if transpose { matrix.transposed() } else { matrix });
    let dtype = left.typed(CORE_FLOATS | Types::of(&[Int32]))?.dtype;
    let precision = if dtype == Float32 && (lowers || !is_910b()) { Precision::Half } else { Precision::Full };
    Product::new(left, right.of_type(dtype)?, precision)?.into_kernel(out.of_type(dtype)?)
}
