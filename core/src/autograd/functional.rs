//! Whole matrices of derivatives, with one backward pass for each element of the output.

use super::entry::{GradOptions, OneOrMore, optional_grads};
use crate::base::{Result, ensure, named, options};
use crate::ops::public::stack;
use crate::signature::{Callable, family, setting};
use crate::tensor::{Tensor, enable_grad};
use crate::value::Value;

options! {
    /// The options of [`jacobian`] and [`hessian`].
    pub struct JacobianOptions {
        /// Records the passes, so that the result can be differentiated.
        create_graph: bool = false,
        /// Gives an error, rather than zeros, where an output does not depend on an input.
        strict: bool = false,
    }
}

type Mapping<'a> = dyn FnMut(&[Tensor]) -> Result<Vec<Tensor>> + 'a;

/// The derivatives of each output by each input. Block `[i][j]` has the dimensions of output `i`, then of input `j`.
///
/// ```
/// use mindtorch::autograd::functional::{JacobianOptions, jacobian};
///
/// let x = mindtorch::tensor([1.0_f32, 2.0])?;
/// let blocks = jacobian(|x| Ok(vec![x[0].square()?]), &[x], JacobianOptions::default())?;
/// assert_eq!(blocks[0][0].to_vec::<f32>()?, [2.0, 0.0, 0.0, 4.0]);
/// # Ok::<(), mindtorch::Error>(())
/// ```
pub fn jacobian(
    mut function: impl FnMut(&[Tensor]) -> Result<Vec<Tensor>>,
    inputs: &[Tensor],
    options: JacobianOptions,
) -> Result<Vec<Vec<Tensor>>> {
    named("jacobian", || blocks(&mut function, inputs, &options))
}

/// The second derivatives of a single number. Block `[i][j]` has the dimensions of input `i`, then of input `j`.
pub fn hessian(
    mut function: impl FnMut(&[Tensor]) -> Result<Tensor>,
    inputs: &[Tensor],
    options: JacobianOptions,
) -> Result<Vec<Vec<Tensor>>> {
    let mut number = |inputs: &[Tensor]| {
        let output = function(inputs)?;
        ensure!(output.numel() == 1, Shape, "the function must give one number, not shape {}", output.shape());
        Ok(vec![output.reshape(())?])
    };
    let recorded = options.clone().create_graph(true);
    named("hessian", || blocks(&mut |inputs| Ok(blocks(&mut number, inputs, &recorded)?.concat()), inputs, &options))
}

fn blocks(function: &mut Mapping<'_>, inputs: &[Tensor], options: &JacobianOptions) -> Result<Vec<Vec<Tensor>>> {
    let _recording = enable_grad();
    // Each input gets a place of its own in the graph, even if it is given twice or the function has captured it.
    let own = |input: &Tensor| match options.create_graph && input.requires_grad() {
        true => input.copy(),
        false => input.detach().requires_grad_(true),
    };
    let inputs = inputs.iter().map(own).collect::<Result<Vec<_>>>()?;
    function(&inputs)?.iter().map(|output| derivatives(output, &inputs, options)).collect()
}

fn derivatives(output: &Tensor, inputs: &[Tensor], options: &JacobianOptions) -> Result<Vec<Tensor>> {
    ensure!(output.requires_grad() || !options.strict, Autograd, "an output depends on no input, and `strict` is set");
    let passes = GradOptions::default().retain_graph(true).create_graph(options.create_graph);
    let (elements, mut rows) = (output.reshape(-1)?, vec![Vec::new(); inputs.len()]);
    for element in 0..if output.requires_grad() { elements.numel() } else { 0 } {
        let grads = optional_grads(&[elements.select(0, element as i64)?], inputs, &passes, true)?;
        for (position, grad) in grads.into_iter().enumerate() {
            let is_allowed = grad.is_some() || !options.strict;
            ensure!(is_allowed, Autograd, "an output does not depend on input {position}, and `strict` is set");
            rows[position].push(grad.map_or_else(|| inputs[position].zeros_like(), Ok)?);
        }
    }
    let block = |(rows, input): (&Vec<Tensor>, &Tensor)| {
        let shape = [&output.shape()[..], &input.shape()[..]].concat();
        if rows.is_empty() { input.new_zeros(shape) } else { stack(rows, 0)?.reshape(shape) }
    };
    rows.iter().zip(inputs).map(block).collect()
}

pub(super) mod rows {
    use super::*;

    /// A tuple for what was given as one, and otherwise the only item.
    fn packed(mut items: Vec<Value>, is_single: bool) -> Value {
        if is_single { items.pop().unwrap_or_default() } else { Value::tuple(items) }
    }

    fn nested(blocks: Vec<Vec<Tensor>>, one_row: bool, one_column: bool) -> Value {
        let row = |row: Vec<Tensor>| packed(row.into_iter().map(Value::from).collect(), one_column);
        packed(blocks.into_iter().map(row).collect(), one_row)
    }

    /// The tensors, and whether there was one alone.
    fn unpacked(name: &str, value: Value) -> Result<(Vec<Tensor>, bool)> {
        let is_single = matches!(value, Value::Tensor(_));
        Ok((setting::<OneOrMore<Tensor>>(name, Some(value))?.0, is_single))
    }

    fn evaluate(function: &Callable, inputs: &[Tensor]) -> Result<Value> {
        function.0.call(&inputs.iter().map(Value::from).collect::<Vec<_>>()[..])
    }

    family! {
        /// The derivatives of each output of `func` by each input. `vectorize` changes nothing.
        /// >>> torch.autograd.functional.jacobian(|x| x.exp(), torch.zeros(2))
        ["torch.autograd.functional"] fn jacobian(
            func: Callable, inputs: Value, create_graph: bool = false, strict: bool = false, vectorize: bool = false,
        ) => {
            _ = vectorize;
            let ((inputs, one_input), mut one_output) = (unpacked("inputs", inputs)?, false);
            let function = |inputs: &[Tensor]| {
                let (outputs, is_single) = unpacked("the result of func", evaluate(&func, inputs)?)?;
                one_output = is_single;
                Ok(outputs)
            };
            let blocks = jacobian(function, &inputs, JacobianOptions { create_graph, strict })?;
            nested(blocks, one_output, one_input)
        };
        /// The second derivatives of the single number that `func` gives. `vectorize` changes nothing.
        /// >>> torch.autograd.functional.hessian(|x| x.pow(3).sum(), torch.ones(2))
        ["torch.autograd.functional"] fn hessian(
            func: Callable, inputs: Value, create_graph: bool = false, strict: bool = false, vectorize: bool = false,
        ) => {
            _ = vectorize;
            let (inputs, is_single) = unpacked("inputs", inputs)?;
            let function = |inputs: &[Tensor]| evaluate(&func, inputs)?.into_tensor();
            nested(hessian(function, &inputs, JacobianOptions { create_graph, strict })?, is_single, is_single)
        };
    }
}
