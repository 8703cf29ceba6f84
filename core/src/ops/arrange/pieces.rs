//! Views that together make up their input.

use smallvec::smallvec;

use crate::base::{Dims, Result};
use crate::dispatch::node_name;
use crate::ops::cat;
use crate::tensor::{Backward, Edge, Function, Grads, Node, SavedValues, Tensor, TensorData};

/// Views of the consecutive stretches of `dim` that have these lengths, which must add up to its size.
///
/// They share one node, which joins their gradients in one pass. Without `keepdim` each must be 1 long.
pub(super) fn pieces(
    name: &'static str,
    input: &Tensor,
    dim: usize,
    lengths: Vec<usize>,
    keepdim: bool,
) -> Vec<Tensor> {
    let (source, view_of, link) = input.view_source();
    let node = link.map(|link| {
        let function = Pieces { name, dim, lengths: lengths.clone(), keepdim, order: source.layout.dims_by_stride() };
        Node::new(function, smallvec![link], SavedValues::new())
    });
    let mut start = 0;
    let piece = |(output, length)| {
        let mut layout = source.layout.sliced(dim, start, length, 1);
        start += length;
        if !keepdim {
            layout.shape.0.remove(dim);
            layout.strides.remove(dim);
        }
        let history = node.clone().map(|node| Edge { node, output });
        Tensor::new_view(TensorData { layout, ..source.clone() }, history, Some(view_of.clone()))
    };
    lengths.into_iter().enumerate().map(piece).collect()
}

struct Pieces {
    name: &'static str,
    dim: usize,
    lengths: Vec<usize>,
    keepdim: bool,
    /// The order of the input's dimensions in memory. A gradient laid out alike passes through a `permute` uncopied.
    order: Dims,
}

impl Function for Pieces {
    fn name(&self) -> String {
        node_name(self.name)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let Some(any) = (0..self.lengths.len()).find_map(|output| step.grad_of(output)) else {
            return Ok(smallvec![None]);
        };
        let (zero, mut shape) = (any.new_zeros(())?, step.inputs()[0].shape.clone());
        let part = |(output, &length)| {
            shape[self.dim] = length;
            let grad = match step.grad_of(output) {
                Some(grad) if self.keepdim => grad.clone(),
                Some(grad) => grad.unsqueeze(self.dim as i64)?,
                None => zero.expand(&shape)?,
            };
            if self.order.is_sorted() { Ok(grad) } else { grad.permute(&self.order[..]) }
        };
        let parts = self.lengths.iter().enumerate().map(part).collect::<Result<Vec<_>>>()?;
        let mut inverse = self.order.clone();
        self.order.iter().enumerate().for_each(|(new, &old)| inverse[old] = new);
        Ok(smallvec![Some(cat(&parts, inverse[self.dim] as i64)?.permute(&inverse[..])?)])
    }
}
