//! Derivatives against central differences, in float64.

use mindtorch::autograd::{GradOptions, grad};
use mindtorch::internal::Tolerance;
use mindtorch::internal::samples::{Form, Quirk, Sample, difference, weights_like};
use mindtorch::{DType, Device, Result, Tensor};

use crate::{Verdict, check_rows};

type Function<'a> = &'a dyn Fn(&[Tensor]) -> Result<Vec<Tensor>>;

const STEP: f64 = 1e-6;
/// A difference has its function's rounding error divided by the step, even where the slope is zero.
const TOLERANCE: Tolerance = Tolerance { of_element: 0.0, of_largest: 1e-6, floor: 1e-7 };

/// The gradient of the outputs, weighted and summed, for each input that requires one.
fn gradients(outputs: &[Tensor], weights: &[Tensor], inputs: &[Tensor]) -> Result<Vec<Tensor>> {
    let inputs: Vec<&Tensor> = inputs.iter().filter(|input| input.requires_grad()).collect();
    // It requires a gradient even if no output does.
    let mut total = mindtorch::zeros((), DType::Float64)?.requires_grad_(true)?;
    for (output, weights) in outputs.iter().zip(weights) {
        total = total.add(output.mul(weights)?.sum()?)?;
    }
    grad(&[total], &inputs, GradOptions::default().create_graph(true).materialize_grads(true))
}

fn gradcheck(function: Function<'_>, inputs: &[Tensor]) -> Verdict {
    let outputs = function(inputs)?;
    let weights = outputs.iter().map(weights_like).collect::<Result<Vec<_>>>()?;
    let weighted_sum = |inputs: &[Tensor]| -> Result<f64> {
        let terms = |(output, weights): (Tensor, &Tensor)| -> Result<f64> {
            Ok(output.to_vec::<f64>()?.iter().zip(weights.to_vec::<f64>()?).map(|(value, weight)| value * weight).sum())
        };
        function(inputs)?.into_iter().zip(&weights).map(terms).sum()
    };
    let positions = (0..inputs.len()).filter(|&position| inputs[position].requires_grad());
    for (position, analytic) in positions.zip(gradients(&outputs, &weights, inputs)?) {
        let (values, shape) = (inputs[position].to_vec::<f64>()?, inputs[position].shape());
        let nudged = |element: usize, step: f64| {
            let (mut values, mut inputs) = (values.clone(), inputs.to_vec());
            values[element] += step;
            inputs[position] = Tensor::from_slice(&values, &shape)?.requires_grad_(true)?;
            weighted_sum(&inputs)
        };
        let slope = |element| Ok((nudged(element, STEP)? - nudged(element, -STEP)?) / (2.0 * STEP));
        let numeric = Tensor::from_slice(&(0..values.len()).map(slope).collect::<Result<Vec<f64>>>()?, &shape)?;
        if let Some(problem) = difference(&analytic, &numeric, TOLERANCE)? {
            return Ok(Some(format!("gradient of tensor {position}: {problem}")));
        }
    }
    Ok(None)
}

/// Checks the gradient's own derivatives, by the inputs and by the outputs' weights.
fn gradgradcheck(function: Function<'_>, inputs: &[Tensor]) -> Verdict {
    let mut extended = inputs.to_vec();
    for output in function(inputs)? {
        extended.push(weights_like(&output)?.requires_grad_(true)?);
    }
    let gradient = |extended: &[Tensor]| {
        let (inputs, weights) = extended.split_at(inputs.len());
        gradients(&function(inputs)?, weights, inputs)
    };
    gradcheck(&gradient, &extended)
}

fn as_reals(tensor: &Tensor) -> Result<Tensor> {
    if tensor.is_complex() { tensor.view_as_real() } else { Ok(tensor.clone()) }
}

/// A complex number counts as two real ones, which is what PyTorch's convention for its gradient comes to.
fn check_derivatives(row: &Sample, dtype: DType, check: fn(Function<'_>, &[Tensor]) -> Verdict) -> Verdict {
    let originals = row.inputs(Device::CPU, dtype)?;
    if !originals.iter().any(Tensor::requires_grad) || row.run(Device::CPU, dtype).is_err() {
        return Ok(None);
    }
    let leaf = |original: &Tensor| as_reals(&original.detach())?.requires_grad_(original.requires_grad());
    let inputs = originals.iter().map(leaf).collect::<Result<Vec<_>>>()?;
    let operand = |(input, original): (&Tensor, &Tensor)| {
        if original.is_complex() { input.view_as_complex()?.copy() } else { input.copy() }
    };
    let function = |inputs: &[Tensor]| {
        let operands = inputs.iter().zip(&originals).map(operand).collect::<Result<Vec<_>>>()?;
        let outputs = row.call(Form::AsWritten, &operands, Device::CPU, dtype)?;
        let mut outputs = outputs.iter().map(as_reals).collect::<Result<Vec<_>>>()?;
        // Any other dtype is too coarse for differences.
        outputs.retain(|output| output.dtype() == DType::Float64);
        Ok(outputs)
    };
    check(&function, &inputs)
}

#[test]
fn first_derivatives_match_differences() {
    check_rows(&[DType::Float64], |row, _| {
        match (check_derivatives(row, DType::Float64, gradcheck)?, row.has(Quirk::StopsGradient)) {
            (None, true) => Ok(Some("it is marked StopsGradient, but its gradient is right".into())),
            (problem, stops) => Ok(problem.filter(|_| !stops)),
        }
    });
}

#[test]
fn second_derivatives_match_differences() {
    check_rows(&[DType::Float64], |row, dtype| check_derivatives(row, dtype, gradgradcheck));
}

#[test]
fn complex_derivatives_of_both_orders_match_differences() {
    check_rows(&[DType::Complex128], |row, dtype| match row.has(Quirk::StopsGradient) {
        true => Ok(None),
        false => Ok(check_derivatives(row, dtype, gradcheck)?.or(check_derivatives(row, dtype, gradgradcheck)?)),
    });
}

#[test]
fn the_checks_notice_a_wrong_derivative_of_either_order() -> Result<()> {
    let x = [Tensor::from_slice(&[0.5, 2.0], 2)?.requires_grad_(true)?];
    let half_blind = |x: &[Tensor]| Ok(vec![x[0].mul(x[0].detach())?]);
    assert!(gradcheck(&half_blind, &x)?.is_some());

    // The tangent to x squared: its slope is right, but it has no curvature.
    let tangent = |x: &[Tensor]| Ok(vec![x[0].mul(2)?.sub(x[0].detach())?.mul(x[0].detach())?]);
    assert_eq!(gradcheck(&tangent, &x)?, None);
    assert!(gradgradcheck(&tangent, &x)?.is_some());
    Ok(())
}
