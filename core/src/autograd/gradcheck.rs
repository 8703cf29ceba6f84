//! Checking derivatives against central differences.

use super::entry::{GradOptions, OneOrMore, optional_grads};
use crate::base::{DType, ErrorKind, Result, ensure, named, options, warn_once};
use crate::signature::{Callable, family, setting};
use crate::tensor::{Tensor, enable_grad};
use crate::value::Value;

options! {
    /// The options of [`gradcheck`] and [`gradgradcheck`].
    pub struct GradcheckOptions {
        /// How far each element is moved.
        eps: f64 = 1e-6,
        /// The absolute tolerance.
        atol: f64 = 1e-5,
        /// The tolerance relative to the numerical derivative.
        rtol: f64 = 1e-3,
    }
}

type Checked<'a> = &'a dyn Fn(&[Tensor]) -> Result<Vec<Tensor>>;

/// A complex output counts as its two parts.
fn float_outputs(function: Checked<'_>, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
    function(inputs)?.iter().filter(|output| output.dtype().is_inexact()).map(Tensor::as_reals).collect()
}

fn count_of_reals(tensor: &Tensor) -> usize {
    tensor.numel() << u32::from(tensor.dtype().is_complex())
}

/// The derivative of every output element by one element of `input`, which is moved in place and put back, so that
/// a function which captures it sees the move too.
fn numerical_column(
    function: Checked<'_>,
    inputs: &[Tensor],
    input: &Tensor,
    element: usize,
    eps: f64,
) -> Result<Vec<f64>> {
    let mut place = input.data().as_reals()?;
    let mut rest = element;
    for &size in place.shape().iter().rev() {
        (place, rest) = (place.select(-1, (rest % size) as i64)?, rest / size);
    }
    let original: f64 = place.item()?;
    let moved_by = |step: f64| -> Result<Vec<f64>> {
        place.fill_(original + step)?;
        let values =
            float_outputs(function, inputs).and_then(|all| all.iter().map(Tensor::to_vec).collect::<Result<Vec<_>>>());
        place.fill_(original)?;
        Ok(values?.concat())
    };
    Ok(moved_by(eps)?.iter().zip(moved_by(-eps)?).map(|(above, below)| (above - below) / (2.0 * eps)).collect())
}

/// For each output element, its gradient by each of `wanted`.
fn analytical_rows(outputs: &[Tensor], wanted: &[&Tensor]) -> Result<Vec<Vec<Vec<f64>>>> {
    let options = GradOptions::default().retain_graph(true).materialize_grads(true);
    let mut rows = Vec::new();
    for output in outputs {
        let flat = output.reshape(-1)?;
        for element in 0..flat.numel() as i64 {
            rows.push(match output.requires_grad() {
                true => {
                    let grads = optional_grads(&[flat.select(0, element)?], wanted, &options, true)?;
                    grads.iter().flatten().map(|grad| grad.as_reals()?.to_vec()).collect::<Result<_>>()?
                }
                false => wanted.iter().map(|input| vec![0.0; count_of_reals(input)]).collect(),
            });
        }
    }
    Ok(rows)
}

fn check(function: Checked<'_>, inputs: &[Tensor], options: &GradcheckOptions) -> Result<()> {
    let _tracked = enable_grad();
    let wanted: Vec<&Tensor> = inputs.iter().filter(|input| input.requires_grad()).collect();
    ensure!(!wanted.is_empty(), Argument, "no input requires grad");
    if wanted.iter().any(|input| input.dtype().to_real() != DType::Float64) {
        warn_once("gradcheck is likely to fail on inputs that are not float64".into());
    }
    let rows = analytical_rows(&float_outputs(function, inputs)?, &wanted)?;
    for (position, input) in wanted.iter().enumerate() {
        for element in 0..count_of_reals(input) {
            let column = numerical_column(function, inputs, input, element, options.eps)?;
            for (output, (row, numerical)) in rows.iter().zip(column).enumerate() {
                let analytical = row[position][element];
                ensure!(
                    (analytical - numerical).abs() <= options.atol + options.rtol * numerical.abs(),
                    Autograd,
                    "the derivative of output element {output} by element {element} of differentiable input \
                     {position} is {analytical} by backward, but {numerical} by differences"
                );
            }
        }
    }
    Ok(())
}

/// Fails, naming the element, unless `function`'s gradients by the float64 `inputs` match central differences.
pub fn gradcheck(
    function: impl Fn(&[Tensor]) -> Result<Vec<Tensor>>,
    inputs: &[Tensor],
    options: GradcheckOptions,
) -> Result<()> {
    named("gradcheck", || check(&function, inputs, &options))
}

/// [`gradcheck`] for second derivatives.
pub fn gradgradcheck(
    function: impl Fn(&[Tensor]) -> Result<Vec<Tensor>>,
    inputs: &[Tensor],
    options: GradcheckOptions,
) -> Result<()> {
    let _tracked = enable_grad();
    let function = |inputs: &[Tensor]| float_outputs(&function, inputs);
    let tracked = |tensors: Vec<Tensor>| tensors.into_iter().filter(Tensor::requires_grad).collect::<Vec<_>>();
    // Uneven seeds, made without drawing from the user's generator.
    let seed = |output: &Tensor| {
        let ramp = crate::arange(0, output.numel(), 1, output.options())?;
        ramp.mul(0.37)?.remainder(1)?.add(0.5)?.reshape(output.shape())?.requires_grad_(true)
    };
    let seeds = tracked(function(inputs)?).iter().map(seed).collect::<Result<Vec<_>>>()?;
    let gradients = |all: &[Tensor]| {
        let (inputs, seeds) = all.split_at(inputs.len());
        let grad_outputs: Vec<_> = seeds.iter().cloned().map(Some).collect();
        let options = GradOptions::default().grad_outputs(grad_outputs).create_graph(true).materialize_grads(true);
        super::grad(&tracked(function(inputs)?), &tracked(inputs.to_vec()), options)
    };
    named("gradgradcheck", || check(&gradients, &[inputs, &seeds].concat(), &options))
}

/// Runs a check on a script's function, whose arguments need not all be tensors.
fn check_script(
    function: &Callable,
    arguments: &[Value],
    raise_exception: bool,
    run: impl FnOnce(Checked<'_>, &[Tensor]) -> Result<()>,
) -> Result<bool> {
    let inputs: Vec<Tensor> = arguments.iter().filter_map(|argument| argument.clone().into_tensor().ok()).collect();
    // The inputs are moved in place, so the arguments always show them.
    let call = |_: &[Tensor]| Ok(setting::<OneOrMore<Tensor>>("the result", Some(function.0.call(arguments)?))?.0);
    match run(&call, &inputs) {
        Err(error) if !raise_exception && error.kind() == ErrorKind::Autograd => Ok(false),
        outcome => outcome.map(|()| true),
    }
}

family! {
    /// True if a function's gradients by its float64 inputs match central differences; otherwise an error.
    /// >>> torch.autograd.gradcheck(|x| x.exp(), torch.ones(2, dtype=torch.float64, requires_grad=True))
    ["torch.autograd"] fn gradcheck(
        func: Callable, inputs: OneOrMore<Value>;
        eps: f64 = 1e-6, atol: f64 = 1e-5, rtol: f64 = 1e-3, raise_exception: bool = true,
    ) => check_script(&func, &inputs.0, raise_exception, |call, inputs| {
        gradcheck(call, inputs, GradcheckOptions { eps, atol, rtol })
    });
    /// `gradcheck` for second derivatives.
    /// >>> torch.autograd.gradgradcheck(|x| x.exp(), torch.ones(2, dtype=torch.float64, requires_grad=True))
    ["torch.autograd"] fn gradgradcheck(
        func: Callable, inputs: OneOrMore<Value>;
        eps: f64 = 1e-6, atol: f64 = 1e-5, rtol: f64 = 1e-3, raise_exception: bool = true,
    ) => check_script(&func, &inputs.0, raise_exception, |call, inputs| {
        gradgradcheck(call, inputs, GradcheckOptions { eps, atol, rtol })
    });
}
