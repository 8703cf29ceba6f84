//! Putting the results of a max pool back where they came from.

use super::conv_functions::ConvOptions;
use crate::base::{DType, Ints, Result, ensure, named};
use crate::ops::composite::autocast_float32_on_cpu;
use crate::ops::operand::require_float;
use crate::signature::family;
use crate::tensor::Tensor;

pub(crate) fn max_unpool(
    axes: usize,
    [input, indices]: [&Tensor; 2],
    (kernel_size, stride, padding): (Ints, Option<Ints>, Ints),
    output_size: Option<Ints>,
) -> Result<Tensor> {
    named(["max_unpool1d", "max_unpool2d", "max_unpool3d"][axes - 1], || {
        let (shape, given) = (input.shape(), indices.shape());
        let ranked = (axes + 1..=axes + 2).contains(&shape.len());
        ensure!(ranked, Shape, "the input must have {} or {} dimensions, not shape {shape}", axes + 1, axes + 2);
        ensure!(given == shape, Shape, "the indices must have the input's shape {shape}, not {given}");
        ensure!(indices.dtype() == DType::Int64, DType, "the indices must be int64, not {}", indices.dtype());
        require_float(input.dtype())?;
        let counted = output_size.as_ref().is_none_or(|size| [axes, axes + 2].contains(&size.len()));
        ensure!(counted, Argument, "output_size must list {axes} or {} sizes", axes + 2);
        let stride = stride.unwrap_or_else(|| kernel_size.clone());
        let kernel = ConvOptions::default().stride(stride).padding(padding).kernel_axes(axes, &kernel_size)?;
        let (first, mut result) = (shape.len() - axes, shape.clone());
        for (axis, kernel) in kernel.iter().enumerate() {
            let [length, stride, size, padding] =
                [shape[first + axis], kernel.stride, kernel.size, kernel.margins[0]].map(|count| count as i128);
            let usual = (length - 1) * stride + size - 2 * padding;
            let wanted = output_size.as_ref().map_or(usual, |size| size[size.len() - axes + axis].into());
            let near = wanted > 0 && (wanted - usual).abs() < stride;
            ensure!(near, Argument, "an output size of {wanted} is not positive and less than {stride} from {usual}");
            result[first + axis] = usize::try_from(wanted).unwrap_or(usize::MAX);
        }
        let input = &autocast_float32_on_cpu(input)?;
        let flat = |tensor: &Tensor| tensor.flatten(first as i64, -1);
        flat(&input.new_zeros(&result)?)?.scatter(-1, &flat(indices)?, flat(input)?)?.reshape(result)
    })
}

family! {
    /// Zeros with the results of `max_pool1d` at their `indices`.
    /// >>> F.max_unpool1d(torch.tensor([[5.0, 7.0]]), torch.tensor([[1, 2]]), 2)
    [F] fn max_unpool1d(
        input: Tensor, indices: Tensor, kernel_size: Ints, stride: Option<Ints> = None, padding: Ints = 0,
        output_size: Option<Ints> = None,
    ) => max_unpool(1, [&input, &indices], (kernel_size, stride, padding), output_size);
    /// Zeros with the results of `max_pool2d` at their `indices`.
    /// >>> F.max_unpool2d(torch.tensor([[[5.0]]]), torch.tensor([[[3]]]), 2)
    [F] fn max_unpool2d(
        input: Tensor, indices: Tensor, kernel_size: Ints, stride: Option<Ints> = None, padding: Ints = 0,
        output_size: Option<Ints> = None,
    ) => max_unpool(2, [&input, &indices], (kernel_size, stride, padding), output_size);
    /// Zeros with the results of `max_pool3d` at their `indices`.
    /// >>> F.max_unpool3d(torch.tensor([[[[5.0]]]]), torch.tensor([[[[3]]]]), 2)
    [F] fn max_unpool3d(
        input: Tensor, indices: Tensor, kernel_size: Ints, stride: Option<Ints> = None, padding: Ints = 0,
        output_size: Option<Ints> = None,
    ) => max_unpool(3, [&input, &indices], (kernel_size, stride, padding), output_size);
}
