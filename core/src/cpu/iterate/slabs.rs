//! Running a kernel on a large input of a narrow dtype a slab at a time, so that it is never widened whole.

use super::with_compute;
use crate::base::Result;
use crate::dispatch::Call;

/// The most elements that are widened at once. It is fixed, so that no result depends on the machine.
const SLAB: usize = 1 << 20;

/// For a kernel that treats each position of the first `dims` dimensions alone, in its first `inputs` inputs and in all
/// its outputs.
pub(crate) fn in_slabs(
    call: &mut Call<'_>,
    inputs: usize,
    dims: usize,
    kernel: &dyn Fn(&mut Call<'_>) -> Result<()>,
) -> Result<()> {
    let input = call.input(0);
    let (shape, is_narrow) =
        (input.data().shape(), with_compute!(input.dtype, C => size_of::<C>()) > input.dtype.itemsize());
    let dim = (is_narrow && shape.numel() > SLAB && !input.is_output())
        .then(|| shape[..dims].iter().position(|&size| size > 1));
    let Some(dim) = dim.flatten() else { return kernel(call) };
    let count = (SLAB / (shape.numel() / shape[dim])).max(1);
    (0..shape[dim]).step_by(count).try_for_each(|start| {
        call.on_part(inputs, (dim, start, count.min(shape[dim] - start)), |part| in_slabs(part, inputs, dims, kernel))
    })
}
