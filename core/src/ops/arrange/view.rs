//! Views: other shapes and strides over the same memory.

use crate::base::{Dims, Ints, Layout, Result, Shape, ensure, error, named, wrap_dim, wrap_dims, wrap_index};
use crate::dispatch::{view, window};
use crate::signature::{Many, family};
use crate::tensor::Tensor;
use crate::value::Slice;

/// Fills in the one -1 that `sizes` may hold, so that the shape has as many elements as `old`.
fn resolve_sizes(sizes: &Ints, old: &Shape) -> Result<Shape> {
    let unknown = sizes.iter().position(|&size| size == -1);
    let mut known = sizes.clone();
    if let Some(dim) = unknown {
        known.0[dim] = 1;
        ensure!(!known.contains(&-1), Shape, "only one size in {:?} can be -1", &sizes[..]);
    }
    let (mut shape, count) = (known.to_shape()?, old.numel());
    if let Some(dim) = unknown {
        let size = count.checked_div(shape.numel());
        shape[dim] = size.ok_or_else(|| error!(Shape, "the -1 in {:?} could be any size", &sizes[..]))?;
    }
    ensure!(
        shape.numel() == count,
        Shape,
        "shape {old} has {count} elements, which do not make shape {:?}",
        &sizes[..]
    );
    Ok(shape)
}

/// The dimensions for which `keep` holds.
fn retain_dims(layout: &Layout, keep: impl Fn(usize) -> bool) -> Layout {
    Layout::from_dims(layout.dims().enumerate().filter(|&(dim, _)| keep(dim)).map(|(_, dims)| dims), layout.offset)
}

/// As [`wrap_dim`], for ops that need a real dimension.
pub(crate) fn existing_dim(dim: i64, layout: &Layout) -> Result<usize> {
    ensure!(layout.rank() > 0, Index, "a 0-dim tensor has no dimension to index; read it with item()");
    wrap_dim(dim, layout.rank())
}

fn reshape_back(grad: &Tensor, shape: &Shape) -> Result<Tensor> {
    grad.reshape(shape)
}

/// One step from a layout to that of a part of it.
#[derive(Clone, Copy)]
pub(crate) enum Cut {
    /// Keeps one position, and removes the dimension.
    Select(i64),
    /// Python's slice: bounds beyond the ends are cut to them.
    Slice(Slice),
    /// Inserts a dimension of size 1.
    Unsqueeze,
}

impl Cut {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Select(_) => "select",
            Self::Slice(_) => "slice",
            Self::Unsqueeze => "unsqueeze",
        }
    }

    pub(crate) fn apply(self, old: &Layout, dim: i64) -> Result<Layout> {
        match self {
            Self::Select(index) => {
                let dim = existing_dim(dim, old)?;
                Ok(retain_dims(&old.sliced(dim, wrap_index(index, old.shape[dim])?, 1, 1), |other| other != dim))
            }
            Self::Slice(slice) => {
                let (dim, step) = (existing_dim(dim, old)?, slice.step.unwrap_or(1));
                ensure!(step > 0, Index, "a slice's step must be positive, not {step}; reverse with flip()");
                let (size, step) = (old.shape[dim] as i64, usize::try_from(step).unwrap_or(usize::MAX));
                let clamp = |bound: i64| (if bound < 0 { bound + size } else { bound }).clamp(0, size) as usize;
                let (start, stop) = (clamp(slice.start.unwrap_or(0)), clamp(slice.stop.unwrap_or(size)));
                Ok(old.sliced(dim, start, stop.saturating_sub(start).div_ceil(step), step))
            }
            Self::Unsqueeze => {
                let (mut new, dim) = (old.clone(), wrap_dim(dim, old.rank() + 1)?);
                new.shape.0.insert(dim, 1);
                new.strides.insert(dim, old.dims().nth(dim).map_or(1, |(size, stride)| size.saturating_mul(stride)));
                Ok(new)
            }
        }
    }
}

impl Tensor {
    /// The same elements under another shape, in which one size may be -1. Fails if that would need a copy.
    pub fn view(&self, size: impl Into<Ints>) -> Result<Self> {
        let size = size.into();
        let relayout = |old: &Layout| {
            old.reshaped(resolve_sizes(&size, &old.shape)?).ok_or_else(|| {
                let (shape, strides, size) = (&old.shape, &old.strides[..], &size[..]);
                error!(Shape, "shape {shape} with strides {strides:?} cannot be viewed as {size:?}; use reshape()")
            })
        };
        view("view", self, relayout, reshape_back)
    }

    /// As [`Tensor::view`], but copies where it must.
    pub fn reshape(&self, shape: impl Into<Ints>) -> Result<Self> {
        let (old, sizes) = (self.layout(), shape.into());
        let viewable = old.reshaped(named("reshape", || resolve_sizes(&sizes, &old.shape))?).is_some();
        if viewable { self.view(sizes) } else { self.contiguous()?.view(sizes) }
    }

    /// Merges the dimensions from `start_dim` to `end_dim`; `flatten(0, -1)` merges all.
    pub fn flatten(&self, start_dim: i64, end_dim: i64) -> Result<Self> {
        named("flatten", || {
            let shape = self.shape();
            let (start, end) = (wrap_dim(start_dim, shape.len())?, wrap_dim(end_dim, shape.len())?);
            ensure!(start <= end, Argument, "start_dim {start_dim} comes after end_dim {end_dim}");
            match shape.get(start..=end) {
                None => self.reshape(1),
                Some([_]) => Ok(self.clone()),
                Some(merged) => self.reshape([&shape[..start], &[merged.iter().product()], &shape[end + 1..]].concat()),
            }
        })
    }

    /// All elements as a contiguous vector.
    pub fn ravel(&self) -> Result<Self> {
        self.contiguous()?.view(self.numel())
    }

    /// Splits one dimension into several, of which one size may be -1.
    pub fn unflatten(&self, dim: i64, sizes: impl Into<Ints>) -> Result<Self> {
        let (layout, sizes) = (self.layout(), sizes.into());
        named("unflatten", || {
            let (dim, shape) = (existing_dim(dim, &layout)?, &layout.shape);
            ensure!(!sizes.is_empty(), Argument, "there must be at least one size");
            let parts = resolve_sizes(&sizes, &Shape::from([shape[dim]]))?;
            self.view([&shape[..dim], &parts, &shape[dim + 1..]].concat())
        })
    }

    /// Swaps two dimensions.
    pub fn transpose(&self, dim0: i64, dim1: i64) -> Result<Self> {
        self.swap_dims("transpose", dim0, dim1)
    }

    /// Transposes a matrix, and leaves a vector or a number as it is.
    pub fn t(&self) -> Result<Self> {
        let rank = self.dim();
        ensure!(rank <= 2, Shape, "t() takes at most 2 dimensions, not {rank}; use transpose() or permute()");
        self.swap_dims("t", 0, -1)
    }

    fn swap_dims(&self, name: &'static str, dim0: i64, dim1: i64) -> Result<Self> {
        let relayout = |old: &Layout| {
            let (mut new, dim0, dim1) = (old.clone(), wrap_dim(dim0, old.rank())?, wrap_dim(dim1, old.rank())?);
            if dim0 != dim1 {
                new.shape.swap(dim0, dim1);
                new.strides.swap(dim0, dim1);
            }
            Ok(new)
        };
        view(name, self, relayout, move |grad, _| grad.transpose(dim0, dim1))
    }

    /// Puts the dimensions in the given order.
    pub fn permute(&self, dims: impl Into<Ints>) -> Result<Self> {
        let (dims, rank) = (dims.into(), self.dim());
        let order = named("permute", || {
            ensure!(dims.len() == rank, Shape, "{:?} must list each of the {rank} dimensions once", &dims[..]);
            wrap_dims(&dims, rank)
        })?;
        let mut inverse = order.clone();
        order.iter().enumerate().for_each(|(new, &old)| inverse[old] = new);
        view("permute", self, |old| Ok(old.permuted(&order)), move |grad, _| grad.permute(&inverse[..]))
    }

    /// Moves dimensions to other positions, and keeps the order of the rest.
    pub fn movedim(&self, source: impl Into<Ints>, destination: impl Into<Ints>) -> Result<Self> {
        let (source, destination, rank) = (source.into(), destination.into(), self.dim());
        named("movedim", || {
            ensure!(source.len() == destination.len(), Argument, "source and destination differ in length");
            let (source, destination) = (wrap_dims(&source, rank)?, wrap_dims(&destination, rank)?);
            let mut others = (0..rank).filter(|dim| !source.contains(dim));
            let moved_to = |dim| destination.iter().position(|&to| to == dim).map(|position| source[position]);
            self.permute((0..rank).filter_map(|dim| moved_to(dim).or_else(|| others.next())).collect::<Ints>())
        })
    }

    /// Repeats dimensions of size 1, and adds leading ones, without copying. A size of -1 stays as it is.
    pub fn expand(&self, size: impl Into<Ints>) -> Result<Self> {
        let mut sizes = size.into();
        let relayout = |old: &Layout| {
            for (size, &own) in sizes.0.iter_mut().rev().zip(old.shape.iter().rev()).filter(|(size, _)| **size == -1) {
                *size = own as i64;
            }
            old.expanded(&sizes.to_shape()?)
        };
        // The engine sums the gradient back to the input's shape.
        view("expand", self, relayout, |grad, _| Ok(grad.clone()))
    }

    /// Removes every dimension of size 1.
    pub fn squeeze(&self) -> Result<Self> {
        view("squeeze", self, |old| Ok(retain_dims(old, |dim| old.shape[dim] != 1)), reshape_back)
    }

    /// Removes those of the given dimensions that have size 1.
    pub fn squeeze_dim(&self, dims: impl Into<Ints>) -> Result<Self> {
        let dims = dims.into();
        let relayout = |old: &Layout| {
            let dims: Dims = wrap_dims(&dims, old.rank())?;
            Ok(retain_dims(old, |dim| old.shape[dim] != 1 || !dims.contains(&dim)))
        };
        view("squeeze", self, relayout, reshape_back)
    }

    /// Inserts a dimension of size 1.
    pub fn unsqueeze(&self, dim: i64) -> Result<Self> {
        view("unsqueeze", self, |old| Cut::Unsqueeze.apply(old, dim), reshape_back)
    }

    /// The elements at one position along `dim`, which is removed.
    pub fn select(&self, dim: i64, index: i64) -> Result<Self> {
        window("select", self, move |old| Cut::Select(index).apply(old, dim))
    }

    /// `length` positions along `dim`, from `start`.
    pub fn narrow(&self, dim: i64, start: i64, length: usize) -> Result<Self> {
        named("narrow", || {
            let size = self.size(dim)? as i64;
            let first = if start < 0 { start + size } else { start };
            let fits = (0..=size).contains(&first) && length as u64 <= (size - first) as u64;
            ensure!(fits, Index, "{length} elements from {start} do not fit in a dimension of size {size}");
            self.slice(dim, Slice { start: Some(first), stop: Some(first + length as i64), step: None })
        })
    }

    /// Python's slice of one dimension: bounds beyond the ends are cut to them.
    pub(crate) fn slice(&self, dim: i64, slice: Slice) -> Result<Self> {
        window("slice", self, move |old| Cut::Slice(slice).apply(old, dim))
    }
}

family! {
    /// The same elements under another shape, in which one size may be -1. Fails if that would need a copy.
    /// >>> torch.arange(6).view(2, -1)
    [Tensor] fn view(input: Tensor, size: Many<Ints>) => input.view(size.0);
    /// `view` with another tensor's shape.
    /// >>> torch.arange(6).view_as(torch.ones(2, 3))
    [Tensor] fn view_as(input: Tensor, other: Tensor) => input.view(other.shape());
    /// As `view`, but copies where it must.
    /// >>> torch.arange(6).reshape(2, -1)
    [torch, Tensor] fn reshape(input: Tensor, shape: Many<Ints>) => input.reshape(shape.0);
    /// `reshape` to another tensor's shape.
    /// >>> torch.arange(6).reshape_as(torch.ones(2, 3))
    [Tensor] fn reshape_as(input: Tensor, other: Tensor) => input.reshape(other.shape());
    /// Merges the dimensions from `start_dim` to `end_dim`.
    /// >>> torch.ones(2, 3, 4).flatten(1).shape
    [torch, Tensor] fn flatten(input: Tensor, start_dim: i64 = 0, end_dim: i64 = -1)
        => input.flatten(start_dim, end_dim);
    /// All elements as a contiguous vector.
    /// >>> torch.arange(6).view(2, 3).t().ravel()
    [torch, Tensor] fn ravel(input: Tensor) => input.ravel();
    /// Splits one dimension into several.
    /// >>> torch.ones(2, 12).unflatten(1, (3, -1)).shape
    [torch, Tensor] fn unflatten(input: Tensor, dim: i64, sizes: Ints) => input.unflatten(dim, sizes);
    /// Swaps two dimensions.
    /// >>> torch.ones(2, 3, 4).transpose(0, 2).shape
    [torch, Tensor] fn transpose | swapaxes | swapdims(input: Tensor, dim0: i64, dim1: i64)
        => input.transpose(dim0, dim1);
    /// Transposes a matrix.
    /// >>> torch.arange(6).view(2, 3).t()
    [torch, Tensor] fn t(input: Tensor) => input.t();
    /// The dimensions in reverse order.
    /// >>> torch.arange(6).view(2, 3).T
    [Tensor] get T(input: Tensor) => input.permute((0..input.dim()).rev().collect::<Ints>());
    /// The last two dimensions swapped.
    /// >>> torch.ones(5, 2, 3).mT.shape
    [Tensor] get mT(input: Tensor) => match input.dim() {
        0 => input.t(),
        1 => Err(error!(Shape, "mT needs a matrix or a batch of them, not a vector")),
        _ => input.transpose(-2, -1),
    };
    /// Puts the dimensions in the given order.
    /// >>> torch.ones(2, 3, 4).permute(2, 0, 1).shape
    [torch, Tensor] fn permute(input: Tensor, dims: Many<Ints>) => input.permute(dims.0);
    /// Moves dimensions to other positions.
    /// >>> torch.ones(2, 3, 4).movedim(0, -1).shape
    [torch, Tensor] fn movedim | moveaxis(input: Tensor, source: Ints, destination: Ints)
        => input.movedim(source, destination);
    /// Repeats dimensions of size 1 without copying. A size of -1 stays as it is.
    /// >>> torch.arange(3).expand(2, -1)
    [Tensor] fn expand(input: Tensor, size: Many<Ints>) => input.expand(size.0);
    /// `expand` to another tensor's shape.
    /// >>> torch.arange(3).expand_as(torch.ones(2, 3))
    [Tensor] fn expand_as(input: Tensor, other: Tensor) => input.expand(other.shape());
    /// Removes every dimension of size 1.
    /// >>> torch.ones(1, 3, 1).squeeze().shape
    [torch, Tensor] fn squeeze(input: Tensor) => input.squeeze();
    /// Removes those of the given dimensions that have size 1.
    /// >>> torch.ones(1, 3, 1).squeeze(0).shape
    [torch, Tensor] fn squeeze(input: Tensor, dim: Many<Ints>) => input.squeeze_dim(dim.0);
    /// Inserts a dimension of size 1.
    /// >>> torch.arange(3).unsqueeze(1)
    [torch, Tensor] fn unsqueeze(input: Tensor, dim: i64) => input.unsqueeze(dim);
    /// The elements at one position along `dim`.
    /// >>> torch.arange(6).view(2, 3).select(1, 0)
    [torch, Tensor] fn select(input: Tensor, dim: i64, index: i64) => input.select(dim, index);
    /// `length` positions along `dim`, from `start`.
    /// >>> torch.arange(6).narrow(0, 2, 3)
    [torch, Tensor] fn narrow(input: Tensor, dim: i64, start: i64, length: usize) => input.narrow(dim, start, length);
    /// A view of the storage with any shape, strides and offset.
    /// >>> torch.arange(5).as_strided((3, 3), (1, 1))
    [torch, Tensor] fn as_strided(input: Tensor, size: Ints, stride: Ints, storage_offset: Option<usize> = None)
        => input.as_strided(size, stride, storage_offset);
    /// The same elements, without a history.
    /// >>> torch.ones(2, requires_grad=True).detach()
    [torch, Tensor] fn detach(input: Tensor) => input.detach();
}
