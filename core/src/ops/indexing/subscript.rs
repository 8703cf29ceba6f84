//! PyTorch's `x[...]`, for reading and for writing.

use std::ops::{Range, RangeFrom, RangeFull, RangeTo};

use smallvec::SmallVec;

use super::index::{IndexGet, IndexPut, as_positions};
use crate::base::{DType, Device, DeviceType, Ints, Layout, Result, Shape, bail, ensure, error, named, wrap_index};
use crate::dispatch::{ToOptions, window};
use crate::ops::arrange::view::Cut;
use crate::ops::creation::nested::tensor_from_value;
use crate::ops::operand::Operand;
use crate::signature::{FromValue, family};
use crate::tensor::Tensor;
use crate::value::{Slice, Value};

/// One item between the brackets of `x[...]`. Integers, ranges and tensors convert into it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Index {
    /// One position; the dimension is removed.
    At(i64),
    /// Evenly spaced positions.
    Slice(Slice),
    /// As many whole dimensions as the other items leave: `...`.
    Ellipsis,
    /// A new dimension of size 1: `None`.
    NewAxis,
    /// Integer positions, or a bool mask. The result is a copy.
    Tensor(Tensor),
}

/// The items of one subscript: an [`Index`], a tuple of them, or a `Vec`.
#[derive(Clone, Debug)]
pub struct Subscript(Vec<Index>);

macro_rules! index_from {
    ($($type:ty: |$value:pat_param| $index:expr;)+) => {$(
        impl From<$type> for Index {
            fn from($value: $type) -> Self {
                $index
            }
        }
    )+};
    (integers $($int:ty),+) => {$(index_from! {
        $int: |position| Self::At(bound(position));
        Range<$int>: |range| span(Some(bound(range.start)), Some(bound(range.end)));
        RangeFrom<$int>: |range| span(Some(bound(range.start)), None);
        RangeTo<$int>: |range| span(None, Some(bound(range.end)));
    })+};
}

fn bound(int: impl Into<crate::Scalar>) -> i64 {
    int.into().to_i64()
}

fn span(start: Option<i64>, stop: Option<i64>) -> Index {
    Index::Slice(Slice { start, stop, step: None })
}

index_from!(integers i32, i64, usize);
index_from! {
    RangeFull: |_| span(None, None);
    Slice: |slice| Self::Slice(slice);
    Tensor: |tensor| Self::Tensor(tensor);
    &Tensor: |tensor| Self::Tensor(tensor.clone());
}

impl<I: Into<Index>> From<I> for Subscript {
    fn from(index: I) -> Self {
        Self(vec![index.into()])
    }
}

impl From<Vec<Index>> for Subscript {
    fn from(indices: Vec<Index>) -> Self {
        Self(indices)
    }
}

macro_rules! subscript_from_tuples {
    ($(($($item:ident $position:tt),+))+) => {$(
        impl<$($item: Into<Index>),+> From<($($item,)+)> for Subscript {
            fn from(tuple: ($($item,)+)) -> Self {
                Self(vec![$(tuple.$position.into()),+])
            }
        }
    )+};
}

subscript_from_tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4));

fn is_mask(tensor: &Tensor) -> bool {
    matches!(tensor.dtype(), DType::Bool | DType::UInt8)
}

/// An index or a mask on the CPU serves a tensor on any device.
fn beside(indexed: &Tensor, index: &Tensor) -> Result<Tensor> {
    match index.device().device_type() {
        DeviceType::Cpu => index.to(ToOptions::from(indexed.device()).non_blocking(true)),
        _ => Ok(index.clone()),
    }
}

/// As [`beside`]. Positions that leave the host are checked there, so that a wrong one does not stop a card.
fn positions_for(indexed: &Tensor, dim: usize, positions: Tensor) -> Result<Tensor> {
    if positions.device().device_type() != DeviceType::Cpu || indexed.device().device_type() == DeviceType::Cpu {
        return Ok(positions);
    }
    let size = indexed.size(dim as i64)?;
    positions.read::<i64, _>(|positions| positions.iter().try_for_each(|&at| wrap_index(at, size).map(drop)))?;
    beside(indexed, &positions)
}

impl Index {
    /// How many dimensions of the indexed tensor this item uses up.
    fn width(&self) -> usize {
        match self {
            Self::Ellipsis | Self::NewAxis => 0,
            Self::Tensor(mask) if is_mask(mask) => mask.dim(),
            Self::At(_) | Self::Slice(_) | Self::Tensor(_) => 1,
        }
    }
}

/// A subscript with its integers, slices and new axes applied.
struct Selection {
    view: Tensor,
    /// The index tensors and masks that remain, each with the dimension of `view` that it starts at.
    tensors: Vec<(usize, Tensor)>,
}

impl Selection {
    fn new(input: &Tensor, Subscript(indices): Subscript) -> Result<Self> {
        let (rank, used) = (input.dim(), indices.iter().map(Index::width).sum::<usize>());
        ensure!(used <= rank, Index, "{used} indices are too many for a tensor of shape {}", input.shape());
        let ellipses = indices.iter().filter(|index| matches!(index, Index::Ellipsis)).count();
        ensure!(ellipses <= 1, Index, "a subscript can hold only one `...`");
        let (mut cuts, mut tensors, mut dim) = (SmallVec::<[(i64, Cut); 2]>::new(), Vec::new(), 0);
        let alone = indices.len() == 1;
        for index in indices {
            let at = dim as i64;
            match index {
                Index::At(position) => cuts.push((at, Cut::Select(position))),
                Index::Ellipsis => dim += rank - used,
                Index::Slice(slice) => {
                    cuts.extend((alone || slice != Slice::default()).then_some((at, Cut::Slice(slice))));
                    dim += 1;
                }
                Index::NewAxis => {
                    cuts.push((at, Cut::Unsqueeze));
                    dim += 1;
                }
                Index::Tensor(mask) if is_mask(&mask) => {
                    // A single bool adds a dimension, and keeps or drops its one position.
                    let mask = if mask.dim() == 0 {
                        cuts.push((at, Cut::Unsqueeze));
                        mask.unsqueeze(0)?
                    } else {
                        mask
                    };
                    tensors.push((dim, mask.to_dtype(DType::Bool)?));
                    dim += mask.dim();
                }
                Index::Tensor(position) if position.dim() == 0 => {
                    let position = as_positions(&position)?;
                    let is_meta =
                        [&position, input].iter().all(|tensor| tensor.device().device_type() == DeviceType::Meta);
                    cuts.push((at, Cut::Select(if is_meta { 0 } else { position.item()? })));
                }
                Index::Tensor(positions) => {
                    tensors.push((dim, as_positions(&positions)?));
                    dim += 1;
                }
            }
        }
        // One view for all the cuts, so that backward makes no gradient for the larger parts in between.
        let view = match cuts.last().map(|(_, cut)| cut.name()) {
            None => input.clone(),
            Some(name) => window(name, input, move |whole: &Layout| {
                cuts.iter().try_fold(whole.clone(), |part, &(dim, cut)| named(cut.name(), || cut.apply(&part, dim)))
            })?,
        };
        for (dim, mask) in tensors.iter().filter(|(_, tensor)| is_mask(tensor)) {
            let (shape, covered) = (mask.shape(), Shape::from(&view.shape()[*dim..dim + mask.dim()]));
            ensure!(shape == covered, Index, "a mask of shape {shape} does not fit dimensions of shape {covered}");
        }
        Ok(Self { view, tensors })
    }

    /// The view with the indexed dimensions made adjacent, the first of them, and the indices broadcast to one shape.
    fn into_positions(self) -> Result<(Tensor, usize, Vec<Tensor>)> {
        let (mut dims, mut indices) = (Vec::new(), Vec::new());
        for (dim, tensor) in self.tensors {
            let columns = if is_mask(&tensor) { tensor.nonzero_columns()? } else { vec![tensor] };
            for (dim, column) in (dim..).zip(columns) {
                dims.push(dim);
                indices.push(positions_for(&self.view, dim, column)?);
            }
        }
        if indices.len() > 1 {
            let shape = indices.iter().try_fold(Shape::default(), |shape, index| shape.broadcast(&index.shape()))?;
            indices = indices.iter().map(|index| index.expand(&shape)).collect::<Result<_>>()?;
        }
        // As in NumPy, indices with a slice between them put their shape first.
        if dims.windows(2).all(|pair| pair[1] == pair[0] + 1) {
            return Ok((self.view, dims[0], indices));
        }
        Ok((self.view.movedim(&dims[..], (0..dims.len()).collect::<Ints>())?, 0, indices))
    }

    fn put(self, values: &Tensor, accumulate: bool) -> Result<Tensor> {
        if self.tensors.is_empty() {
            return if accumulate { self.view.add_(values) } else { self.view.copy_(values) };
        }
        // How many places a meta mask picks is unknown, but the result's shape does not depend on it.
        if self.view.device().device_type() == DeviceType::Meta && self.tensors.iter().any(|(_, item)| is_mask(item)) {
            let (own, given) = (self.view.dtype(), values.dtype());
            ensure!(own == given, DType, "the destination is {own} but the values are {given}; convert them with to()");
            let covered: usize = self.tensors.iter().map(|(_, item)| if is_mask(item) { item.dim() } else { 1 }).sum();
            let rest = self.view.shape();
            let last = self.tensors.last().map_or(0, |(dim, item)| dim + if is_mask(item) { item.dim() } else { 1 });
            let shape = values.shape();
            let fits =
                shape.iter().rev().zip(rest[last..].iter().rev()).all(|(&given, &own)| given == own || given == 1);
            ensure!(fits && shape.len() <= rest.len() - covered + 1, Shape, "values of shape {shape} do not fit there");
            return self.view.add_(values.sum()?.to_dtype(own)?);
        }
        let (view, first_dim, indices) = self.into_positions()?;
        IndexPut { first_dim, accumulate }.run(&view, values, &indices)
    }
}

impl Tensor {
    /// PyTorch's `x[...]`. The result is a view, unless an item is a tensor of positions or a mask.
    ///
    /// ```
    /// let x = mindtorch::arange(0, 6, 1, ())?.view([2, 3])?;
    /// assert_eq!(x.index((.., 1..))?.to_vec::<i64>()?, [1, 2, 4, 5]);
    /// assert_eq!(x.index(x.gt(3)?)?.to_vec::<i64>()?, [4, 5]);
    /// # Ok::<(), mindtorch::Error>(())
    /// ```
    pub fn index(&self, subscript: impl Into<Subscript>) -> Result<Self> {
        let subscript = subscript.into();
        named("index", || {
            let selection = Selection::new(self, subscript)?;
            if selection.tensors.is_empty() {
                return if selection.view.is_same(self) { self.view(self.shape()) } else { Ok(selection.view) };
            }
            let (view, first_dim, indices) = selection.into_positions()?;
            IndexGet { first_dim }.run(&view, &indices)
        })
    }

    /// PyTorch's `x[...] = value`. Returns this tensor.
    pub fn assign_<'a>(&self, subscript: impl Into<Subscript>, value: impl Into<Operand<'a>>) -> Result<Self> {
        let (subscript, value) = (subscript.into(), value.into());
        named("index_put", || {
            let selection = Selection::new(self, subscript)?;
            let view = &selection.view;
            match (&selection.tensors[..], value.tensor().filter(|tensor| tensor.numel() != 1)) {
                (_, Some(values)) => {
                    // Leading dimensions of size 1 may outnumber the destination's.
                    let ones = values.shape().iter().take_while(|&&size| size == 1).count();
                    selection.put(
                        &if ones > 0 { values.squeeze_dim((0..ones).collect::<Ints>())? } else { values.clone() },
                        false,
                    )
                }
                ([], None) if value.number().is_some() => view.fill_(&value),
                // Filling needs no list of positions, so a card is not made to wait for one.
                ([(dim, mask)], None) if is_mask(mask) => {
                    let padded = [&mask.shape()[..], &vec![1; view.dim() - dim - mask.dim()]].concat();
                    view.masked_fill_(&beside(view, mask)?.reshape(padded)?, single(&value, view)?)
                }
                (_, None) => {
                    let value = single(&value, view)?;
                    selection.put(&value, false)
                }
            }?;
            Ok(self.clone())
        })
    }

    /// Writes `values` at the positions that `indices` give for the leading dimensions, or adds them there.
    pub fn index_put_(&self, indices: &[Self], values: &Self, accumulate: bool) -> Result<Self> {
        let subscript = Subscript(indices.iter().map(Index::from).collect());
        named("index_put", || Selection::new(self, subscript)?.put(values, accumulate))?;
        Ok(self.clone())
    }
}

/// A number or a one-element tensor as a 0-dim tensor, in memory of its own, for writing into `destination`.
pub(super) fn single(value: &Operand<'_>, destination: &Tensor) -> Result<Tensor> {
    destination.new_zeros(())?.fill_(match value.tensor() {
        Some(tensor) => tensor.reshape(())?.into(),
        None => value.clone(),
    })
}

impl Subscript {
    /// The items that a script wrote between the brackets. Lists become tensors on `device`.
    pub(crate) fn from_values(items: &[Value], device: Device) -> Result<Self> {
        let is_compound =
            |item: &Value| item.as_scalar().is_none() && !matches!(item, Value::Tensor(one) if one.dim() == 0);
        // A lone list of lists, tensors or slices stands for a tuple, such as the result of `where(mask)`.
        if let [Value::List(inner) | Value::Tuple(inner)] = items
            && inner.iter().any(is_compound)
        {
            return inner.iter().map(|item| Index::from_value(item, device)).collect::<Result<_>>().map(Self);
        }
        items.iter().map(|item| Index::from_value(item, device)).collect::<Result<_>>().map(Self)
    }
}

impl Index {
    fn from_value(item: &Value, device: Device) -> Result<Self> {
        Ok(match item {
            Value::Int(position) => Self::At(*position),
            Value::Slice(slice) => Self::Slice(*slice),
            Value::Ellipsis => Self::Ellipsis,
            Value::None => Self::NewAxis,
            Value::Tensor(tensor) => Self::Tensor(tensor.clone()),
            Value::Bool(_) | Value::List(_) | Value::Tuple(_) | Value::Size(_) => {
                let tensor = tensor_from_value(item, &device.into())?;
                Self::Tensor(if tensor.numel() == 0 { tensor.to_dtype(DType::Int64)? } else { tensor })
            }
            Value::Float(_) => bail!(Index, "a float cannot index a tensor; `/` gives floats, and floor_div() ints"),
            other => bail!(Index, "this {} cannot index a tensor", other.type_name()),
        })
    }
}

fn assign_value(input: &Tensor, items: &[Value], value: &Value) -> Result<Tensor> {
    let value = match value {
        Value::List(_) | Value::Tuple(_) => Some(tensor_from_value(value, &input.options())?.into()),
        _ => Operand::from_value(value)?,
    };
    let value =
        value.ok_or_else(|| error!(Argument, "only a number, a list or a Tensor can be written into a tensor"))?;
    input.assign_(Subscript::from_values(items, input.device())?, value)
}

family! {
    /// `input[items]`, given the list of the items between the brackets.
    /// >>> torch.arange(6).view(2, 3)[:, 1:]
    [Tensor] fn __getitem__(input: Tensor, items: Vec<Value>)
        => named("index", || input.index(Subscript::from_values(&items, input.device())?));
    /// `input[items] = value`, given the list of the items between the brackets.
    /// >>> let x = torch.zeros(4); x[1:3] = 5; x
    [Tensor] fn __setitem__(input: Tensor, items: Vec<Value>, value: Value)
        => named("index_put", || assign_value(&input, &items, &value).map(drop));
    /// A copy with `values` written, or added, at the positions that `indices` give.
    /// >>> torch.zeros(3).index_put([torch.tensor([0, 0, 2])], torch.ones(3), accumulate=True)
    [torch, Tensor] fn index_put(input: Tensor, indices: Vec<Tensor>, values: Tensor, accumulate: bool = false) => {
        let (input, values) = input.autocast_widest(&values, crate::dispatch::Autocast::Float32OnNpu)?;
        input.copy()?.index_put_(&indices, &values, accumulate)
    };
    /// `index_put` in place.
    /// >>> torch.zeros(3).index_put_([torch.tensor([0, 2])], torch.ones(2))
    [torch, Tensor] fn index_put_(input: Tensor, indices: Vec<Tensor>, values: Tensor, accumulate: bool = false)
        => input.index_put_(&indices, &values, accumulate);
}
