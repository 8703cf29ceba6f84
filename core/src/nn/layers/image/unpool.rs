//! Layers for scripts that undo a max pool.

use super::settings::{for_each_axis, shown_tuples};
use crate::base::{Ints, Result};
use crate::nn::Module;
use crate::nn::layers::builtin::script_layer;
use crate::ops::image::unpool::max_unpool;
use crate::signature::{family, setting};
use crate::tensor::Tensor;
use crate::value::Arguments;

fn unpool(axes: usize, layer: &Module, arguments: Arguments<'_>) -> Result<Tensor> {
    let [input, indices, size] = arguments.bind(["input", "indices", "output_size"])?;
    let (input, indices): (Tensor, Tensor) = (setting("input", input.cloned())?, setting("indices", indices.cloned())?);
    let window = (layer.get("kernel_size")?, layer.get("stride")?, layer.get("padding")?);
    max_unpool(axes, [&input, &indices], window, setting("output_size", Some(size.cloned().unwrap_or_default()))?)
}

macro_rules! unpooling {
    ($name:ident, $axes:literal, $size:ident, $stride:ident, $padding:ident) => {{
        let [$size, $stride, $padding] =
            [&$size, $stride.as_ref().unwrap_or(&$size), &$padding].map(|ints| for_each_axis(ints, $axes));
        script_layer!($name($size, $stride, $padding), |layer, ..arguments| unpool($axes, layer, arguments), |layer| {
            shown_tuples(layer, &["kernel_size", "stride", "padding"])
        })
    }};
}

family! {
    /// `F.max_unpool1d` as a module. A call may also name an `output_size`.
    /// >>> nn.MaxUnpool1d(2)(torch.tensor([[5.0, 7.0]]), torch.tensor([[1, 2]]))
    [nn] fn MaxUnpool1d(kernel_size: Ints, stride: Option<Ints> = None, padding: Ints = 0)
        => unpooling!(MaxUnpool1d, 1, kernel_size, stride, padding);
    /// `F.max_unpool2d` as a module. A call may also name an `output_size`.
    /// >>> nn.MaxUnpool2d(2)(torch.tensor([[[5.0]]]), torch.tensor([[[3]]]))
    [nn] fn MaxUnpool2d(kernel_size: Ints, stride: Option<Ints> = None, padding: Ints = 0)
        => unpooling!(MaxUnpool2d, 2, kernel_size, stride, padding);
    /// `F.max_unpool3d` as a module. A call may also name an `output_size`.
    /// >>> nn.MaxUnpool3d(2)(torch.tensor([[[[5.0]]]]), torch.tensor([[[[3]]]]))
    [nn] fn MaxUnpool3d(kernel_size: Ints, stride: Option<Ints> = None, padding: Ints = 0)
        => unpooling!(MaxUnpool3d, 3, kernel_size, stride, padding);
}
