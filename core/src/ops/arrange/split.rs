//! Cutting one dimension into pieces or windows, all of them views.

use super::pieces::pieces;
use super::view::existing_dim;
use crate::base::{DType, Ints, Layout, Result, Shape, ensure, named, wrap_dim};
use crate::dispatch::view;
use crate::signature::{FromValue, family};
use crate::tensor::Tensor;
use crate::value::{Slice, Value};

/// Refuses a list of views whose handles alone would exhaust the memory.
fn check_count(count: usize) -> Result<()> {
    const MOST: usize = 1 << 22;
    ensure!(count <= MOST, OutOfMemory, "{count} pieces are too many; the limit is {MOST}");
    Ok(())
}

impl Tensor {
    /// The pieces whose lengths `lengths` gives for the size of `dim`.
    fn cut(
        &self,
        name: &'static str,
        dim: i64,
        lengths: impl FnOnce(usize) -> Result<Vec<usize>>,
    ) -> Result<Vec<Self>> {
        named(name, || {
            let layout = self.layout();
            let dim = existing_dim(dim, &layout)?;
            Ok(pieces(name, self, dim, lengths(layout.shape[dim])?, name != "unbind"))
        })
    }

    /// Pieces of `length` positions along `dim`. The last may be shorter.
    ///
    /// ```
    /// let pieces = mindtorch::arange(0, 5, 1, ())?.split(2, 0)?;
    /// assert_eq!(pieces[2].to_vec::<i64>()?, [4]);
    /// # Ok::<(), mindtorch::Error>(())
    /// ```
    pub fn split(&self, length: usize, dim: i64) -> Result<Vec<Self>> {
        self.cut("split", dim, |size| {
            ensure!(length > 0 || size == 0, Argument, "pieces of length 0 cannot cover a dimension of size {size}");
            let count = size.div_ceil(length.max(1)).max(1);
            check_count(count)?;
            Ok((0..count).map(|piece| length.min(size - piece * length)).collect())
        })
    }

    /// Pieces of the given lengths, which must add up to the size of `dim`.
    pub fn split_with_sizes(&self, lengths: impl Into<Ints>, dim: i64) -> Result<Vec<Self>> {
        let given = lengths.into();
        self.cut("split_with_sizes", dim, |size| {
            let lengths = given.iter().map(|&length| usize::try_from(length).ok()).collect::<Option<Vec<_>>>();
            let total = |lengths: &Vec<usize>| lengths.iter().try_fold(0_usize, |sum, &next| sum.checked_add(next));
            let lengths = lengths.filter(|lengths| total(lengths) == Some(size));
            lengths.ok_or_else(|| crate::base::error!(Shape, "{:?} are not lengths that add up to {size}", &given[..]))
        })
    }

    /// At most `chunks` pieces along `dim`, of equal length but for the last.
    pub fn chunk(&self, chunks: usize, dim: i64) -> Result<Vec<Self>> {
        named("chunk", || {
            ensure!(chunks > 0, Argument, "the number of chunks must be positive");
            match self.size(dim)? {
                0 => self.tensor_split(chunks, dim),
                size => self.split(size.div_ceil(chunks), dim),
            }
        })
    }

    /// Exactly `sections` pieces along `dim`, whose lengths differ by at most 1, the longer first.
    pub fn tensor_split(&self, sections: usize, dim: i64) -> Result<Vec<Self>> {
        self.cut("tensor_split", dim, |size| {
            ensure!(sections > 0, Argument, "the number of sections must be positive");
            check_count(sections)?;
            Ok((0..sections).map(|piece| size / sections + usize::from(piece < size % sections)).collect())
        })
    }

    /// The slices before, between and after the given positions along `dim`: PyTorch's `tensor_split` with a list.
    pub fn tensor_split_at(&self, positions: impl Into<Ints>, dim: i64) -> Result<Vec<Self>> {
        let positions = positions.into();
        let bounds = || positions.iter().copied().map(Some);
        let spans = std::iter::once(None).chain(bounds()).zip(bounds().chain([None]));
        named("tensor_split", || {
            spans.map(|(start, stop)| self.slice(dim, Slice { start, stop, step: None })).collect()
        })
    }

    /// Every slice along `dim`, which they lack.
    pub fn unbind(&self, dim: i64) -> Result<Vec<Self>> {
        self.cut("unbind", dim, |size| check_count(size).map(|()| vec![1; size]))
    }

    /// Every window of `size` positions along `dim`, `step` apart. A new last dimension runs through each window.
    pub fn unfold(&self, dim: i64, size: usize, step: usize) -> Result<Self> {
        let dim = named("unfold", || wrap_dim(dim, self.dim()))?;
        let relayout = |old: &Layout| {
            let (length, stride) = old.dims().nth(dim).unwrap_or((1, 1));
            ensure!(size <= length, Shape, "a window of size {size} does not fit in a dimension of size {length}");
            ensure!(step > 0, Argument, "the step must be positive");
            let starts =
                if old.rank() == 0 { old.clone() } else { old.sliced(dim, 0, (length - size) / step + 1, step) };
            Ok(Layout::from_dims(starts.dims().chain([(size, stride)]), old.offset))
        };
        view("unfold", self, relayout, move |grad, shape| add_windows(grad, shape, dim as i64, size, step))
    }
}

/// The gradient of `unfold`: each position gets the sum over the windows that hold it.
pub(crate) fn add_windows(grad: &Tensor, shape: &Shape, dim: i64, size: usize, step: usize) -> Result<Tensor> {
    if shape.is_empty() {
        return grad.sum();
    }
    let positions = crate::ops::arange(0, shape[dim as usize], 1, grad.options().dtype(DType::Int64))?;
    let values = grad.movedim(-1, dim + 1)?.flatten(dim, dim + 1)?;
    grad.new_zeros(shape)?.index_add_(dim, &positions.unfold(0, size, step)?.flatten(0, 1)?, &values)
}

/// A 0-dim tensor is a number of sections, and a vector is a list of positions.
fn split_by_tensor(input: &Tensor, where_to: &Tensor, dim: i64) -> Result<Vec<Tensor>> {
    let (dtype, shape) = (where_to.dtype(), where_to.shape());
    ensure!(dtype == DType::Int64, DType, "sections or positions must be int64, not {dtype}");
    ensure!(shape.len() <= 1, Shape, "sections or positions must be a number or a vector, not of shape {shape}");
    match shape.len() {
        0 => input.tensor_split(usize::try_from(where_to.item::<i64>()?).unwrap_or(0), dim),
        _ => input.tensor_split_at(where_to.to_vec::<i64>()?, dim),
    }
}

/// A number of equal sections, or the positions between pieces.
enum Cuts {
    Sections(usize),
    At(Vec<i64>),
}

impl FromValue for Cuts {
    fn expected() -> String {
        Ints::expected()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(Vec::from_value(value)?.map(Self::At).or(usize::from_value(value)?.map(Self::Sections)))
    }
}

impl Cuts {
    fn along(self, input: &Tensor, dim: i64, least_rank: usize) -> Result<Vec<Tensor>> {
        let shape = input.shape();
        ensure!(shape.len() >= least_rank, Shape, "it needs at least {least_rank} dimensions, not shape {shape}");
        match self {
            Self::At(positions) => input.tensor_split_at(positions, dim),
            Self::Sections(count) => {
                let size = input.size(dim)?;
                ensure!(size.is_multiple_of(count), Shape, "size {size} cannot be cut into {count} equal sections");
                input.tensor_split(count, dim)
            }
        }
    }
}

family! {
    /// Pieces of `split_size_or_sections` positions along `dim`. The last may be shorter.
    /// >>> torch.arange(5).split(2)
    [torch] fn split(tensor: Tensor, split_size_or_sections: usize, dim: i64 = 0)
        => tensor.split(split_size_or_sections, dim).map(Value::tuple);
    /// Pieces of the listed lengths along `dim`.
    /// >>> torch.split(torch.arange(5), [1, 4])
    [torch] fn split(tensor: Tensor, split_size_or_sections: Ints, dim: i64 = 0)
        => tensor.split_with_sizes(split_size_or_sections, dim).map(Value::tuple);
    /// Pieces of `split_size` positions along `dim`. The last may be shorter.
    /// >>> torch.arange(5).split(2)
    [Tensor] fn split(input: Tensor, split_size: usize, dim: i64 = 0) => input.split(split_size, dim).map(Value::tuple);
    /// Pieces of the listed lengths along `dim`.
    /// >>> torch.arange(5).split([1, 4])
    [Tensor] fn split(input: Tensor, split_size: Ints, dim: i64 = 0)
        => input.split_with_sizes(split_size, dim).map(Value::tuple);
    /// Pieces of the listed lengths along `dim`.
    /// >>> torch.arange(5).split_with_sizes([1, 4])
    [torch, Tensor] fn split_with_sizes(input: Tensor, split_sizes: Ints, dim: i64 = 0)
        => input.split_with_sizes(split_sizes, dim).map(Value::tuple);
    /// At most `chunks` pieces along `dim`, of equal length but for the last.
    /// >>> torch.arange(6).chunk(3)
    [torch, Tensor] fn chunk(input: Tensor, chunks: usize, dim: i64 = 0) => input.chunk(chunks, dim).map(Value::tuple);
    /// `tensor_split` with the sections or the indices in a tensor.
    /// >>> torch.arange(5).tensor_split(torch.tensor([1, 3]))
    [torch, Tensor] fn tensor_split(input: Tensor, tensor_indices_or_sections: Tensor, dim: i64 = 0)
        => named("tensor_split", || split_by_tensor(&input, &tensor_indices_or_sections, dim)).map(Value::tuple);
    /// Exactly `sections` pieces along `dim`, whose lengths differ by at most 1.
    /// >>> torch.arange(5).tensor_split(3)
    [torch, Tensor] fn tensor_split(input: Tensor, sections: usize, dim: i64 = 0)
        => input.tensor_split(sections, dim).map(Value::tuple);
    /// The slices before, between and after `indices` along `dim`.
    /// >>> torch.arange(5).tensor_split([1, 3])
    [torch, Tensor] fn tensor_split(input: Tensor, indices: Vec<i64>, dim: i64 = 0)
        => input.tensor_split_at(indices, dim).map(Value::tuple);
    /// Every slice along `dim`.
    /// >>> torch.arange(6).view(2, 3).unbind(1)
    [torch, Tensor] fn unbind(input: Tensor, dim: i64 = 0) => input.unbind(dim).map(Value::tuple);
    /// Every window of `size` positions along `dimension`, `step` apart, in a new last dimension.
    /// >>> torch.arange(5).unfold(0, 3, 1)
    [Tensor] fn unfold(input: Tensor, dimension: i64, size: usize, step: usize) => input.unfold(dimension, size, step);
    /// `tensor_split` along the columns, or along a vector. A number of sections must divide the size.
    /// >>> torch.arange(8).view(2, 4).hsplit(2)
    [torch, Tensor] fn hsplit(input: Tensor, indices_or_sections: Cuts)
        => named("hsplit", || indices_or_sections.along(&input, i64::from(input.dim() != 1), 1));
    /// `tensor_split` along the rows. A number of sections must divide the size.
    /// >>> torch.arange(8).view(4, 2).vsplit([1])
    [torch, Tensor] fn vsplit(input: Tensor, indices_or_sections: Cuts)
        => named("vsplit", || indices_or_sections.along(&input, 0, 2));
    /// `tensor_split` along the third dimension. A number of sections must divide the size.
    /// >>> torch.arange(8).view(1, 2, 4).dsplit(2)
    [torch, Tensor] fn dsplit(input: Tensor, indices_or_sections: Cuts)
        => named("dsplit", || indices_or_sections.along(&input, 2, 3));
}
