//! The functions that scripts may give complex tensors.
//!
//! A composite may accept them by accident and leave out a conjugate, so one that is not listed is refused.

use crate::base::Result;
use crate::value::{Arguments, Value};

/// The names of the rows whose results are known to be right.
const FUNCTIONS: &str = "
    H T __add__ __eq__ __getitem__ __instancecheck__ __len__ __mul__ __neg__ __rsub__ __rtruediv__ __setitem__ __sub__
    __truediv__ abs add add_ addbmm addmm addmm_ addmv addr adjoint all allclose angle any argwhere as_strided
    as_tensor atleast_1d atleast_2d atleast_3d baddbmm baddbmm_ block_diag bmm bool broadcast_tensors broadcast_to
    cartesian_prod cat cdouble cfloat channel_shuffle chunk clone column_stack combinations complex conj conjugate
    constant_pad_nd contiguous copy_ cos cos_ cosh count_nonzero cpu cross cumsum cumsum_ cumulative_trapezoid deg2rad
    detach device diag diag_embed diagflat diagonal diagonal_scatter diff dim div div_ dot dropout dsplit dstack dtype
    einsum element_size eq equal exp exp_ expand expand_as eye fft fft2 fftfreq fftn fftshift fill_ fill_diagonal_
    finfo flatten flip fliplr flipud from_numpy full full_like gather hfft hfft2 hfftn hsplit hstack ifft ifft2 ifftn
    ifftshift imag index_add index_add_ index_copy index_copy_ index_fill index_fill_ index_put index_put_
    index_select inner irfft irfft2 irfftn is_complex is_contiguous is_floating_point is_meta is_npu is_tensor isclose
    isfinite isinf isnan isreal istft item itemsize kron l1_loss linear log log10 log2 log_ logical_and logical_not
    logical_or logical_xor logspace mH mT masked_fill masked_fill_ masked_scatter masked_scatter_ masked_select matmul
    matrix_norm matrix_power mean meshgrid mm movedim mul mul_ multi_dot mv nan_to_num nan_to_num_ nansum narrow ndim
    ne neg neg_ new_full new_ones new_tensor new_zeros nonzero norm normal normal_ npu numel numpy ones ones_like
    outer pad pairwise_distance permute pixel_shuffle pixel_unshuffle positive pow pow_ promote_types rad2deg rand
    rand_like randn randn_like ravel real reciprocal reciprocal_ repeat repeat_interleave reshape reshape_as
    resolve_conj rfftfreq roll rot90 rsqrt rsub scatter scatter_ scatter_add scatter_add_ scatter_reduce select
    select_scatter shape sign sin sin_ sinh size slice_scatter smooth_l1_loss split split_with_sizes sqrt sqrt_ square
    square_ squeeze stack stft storage_offset stride sub sub_ sum sum_to_size t take take_along_dim tensor
    tensor_split tensordot tile to tolist trace transpose tril tril_ triu triu_ type type_as unbind unflatten unfold
    uniform_ unsqueeze vdot vector_norm view view_as view_as_complex view_as_real vsplit vstack where zero_ zeros
    zeros_like
";

/// The names of the ops and tensor functions that take complex tensors.
pub fn complex_functions() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.split_whitespace()
}

pub(crate) fn takes_complex(name: &str) -> bool {
    complex_functions().any(|listed| listed == name)
}

fn is_complex(value: &Value) -> bool {
    match value {
        Value::Tensor(tensor) => tensor.is_complex(),
        Value::DType(dtype) => dtype.is_complex(),
        // Only lists of tensors are searched, since one of numbers may be long.
        Value::List(items) | Value::Tuple(items) => {
            matches!(items.first(), Some(Value::Tensor(_))) && items.iter().any(is_complex)
        }
        Value::Object(_) => value.as_complex().is_some(),
        _ => false,
    }
}

/// Refuses a call that has a complex tensor, number or dtype among its arguments.
#[inline]
pub(crate) fn require_real_arguments(arguments: Arguments<'_>) -> Result<()> {
    let mut values = arguments.positional.iter().chain(arguments.keywords.iter().map(|(_, value)| value));
    if values.any(is_complex) { Err(crate::dispatch::complex::refusal()) } else { Ok(()) }
}
