//! Indexing by slices along a dim, and by lists of index tensors.

use crate::ops::prelude::*;

/// The positions that one index picks, as offsets into the indexed tensor, and their shape.
type Picks = (Vec<usize>, Dims);

operators! {
    // NN index/gather_v2
    Nn IndexSelect(x: In, dim: i64, index: In, out: Out) = index_select(x, dim, index, out);
    // NN index/index and index/index_put_v2
    Nn Index(x: In, indices: Tensors, out: Out) = index(x, indices, out);
    Nn IndexPutImpl(x: Out, indices: Tensors, values: In, accumulate: bool, _unchecked: bool) =
        index_put(x, indices, values, accumulate);
    // NN index/non_zero
    Nn Nonzero(x: In, out: Resized) = nonzero(x, out, false);
    Nn NonzeroV2(x: In, out: Resized) = nonzero(x, out, true);
    // MATH conversion/masked_select_v3
    Math MaskedSelect(x: In, mask: In, out: Resized) = masked_select(x, mask, out);
}

/// The row-major positions in a tensor of this shape of the slices that the index picks along an axis.
pub fn slices(memory: &mut Memory, shape: &[usize], axis: usize, index: Tensor) -> Result<Vec<usize>> {
    let picked =
        memory.read(index).into_iter().map(|index| position(index, shape[axis])).collect::<Result<Vec<_>>>()?;
    let (inner, mut places) = (shape::count(&shape[axis + 1..]), Vec::new());
    for outer in 0..shape::count(&shape[..axis]) {
        for slice in &picked {
            let start = (outer * shape[axis] + slice) * inner;
            places.extend(start..start + inner);
        }
    }
    Ok(places)
}

/// Copies the elements at row-major positions.
pub fn take(memory: &mut Memory, x: Tensor, places: Vec<usize>, out: Tensor) -> Result<()> {
    let values = memory.read(x);
    memory.write(out, places.into_iter().map(|place| values[place]))
}

/// Writes `x` to `out`, with each update combined into the element at its position.
pub fn update(
    memory: &mut Memory,
    x: Tensor,
    updates: impl Iterator<Item = (usize, Num)>,
    out: Tensor,
    combine: fn(Num, Num) -> Num,
) -> Result<()> {
    let mut values = memory.read(x);
    for (place, value) in updates {
        values[place] = combine(values[place], value);
    }
    memory.write(out, values)
}

/// Checks that `part` has the shape of the slices that the index picks, and returns the axis.
pub fn sliced_axis(x: Tensor, dim: i64, index: Tensor, part: Tensor) -> Result<usize> {
    let (axis, count) = (x.axis(dim)?, index.typed(INDICES)?.ranked(0..=1)?.count());
    require!(x.rank() > 0 || count == 1, "a 0-dim tensor takes one index");
    part.of_type(x.dtype)?.at_least_1d().shaped(&x.at_least_1d().shape.with(axis, count))?;
    Ok(axis)
}

fn index_select(x: Tensor, dim: i64, index: Tensor, out: Tensor) -> Result<Kernel> {
    let axis = sliced_axis(x, dim, index, out)?;
    kernel(move |memory| slices(memory, &x.at_least_1d().shape, axis, index).and_then(|at| take(memory, x, at, out)))
}

/// Index tensors, each with the first axis it applies to.
struct Selection {
    x: Tensor,
    indices: Vec<(usize, Tensor)>,
}

impl Selection {
    fn new(x: Tensor, list: Vec<Tensor>) -> Result<Self> {
        let (x, mut indices, mut axis) = (x.at_least_1d(), Vec::new(), 0);
        require!(!list.is_empty(), "there are no indices");
        for index in list {
            let covered = if index.dtype == Bool && !index.is_empty() { index.ranked(1..=8)?.rank() } else { 1 };
            require!(axis + covered <= x.rank(), "there are too many indices");
            // op_api/aclnn_index.cpp takes an empty tensor to mean the whole axis.
            if !index.is_empty() {
                if index.dtype == Bool {
                    index.shaped(&x.shape[axis..axis + covered])?
                } else {
                    index.typed(INDICES)?
                };
                indices.push((axis, index));
            }
            axis += covered;
        }
        Ok(Self { x, indices })
    }

    fn axes(&self) -> Vec<usize> {
        let covered = |index: &Tensor| if index.dtype == Bool { index.rank() } else { 1 };
        self.indices.iter().flat_map(|(axis, index)| *axis..axis + covered(index)).collect()
    }

    /// The axes that are kept whole: those before the picked ones in the result, and those after.
    fn whole_axes(&self) -> (Vec<usize>, Vec<usize>) {
        let axes = self.axes();
        let adjacent = axes.windows(2).all(|pair| pair[1] == pair[0] + 1);
        let split = axes.first().filter(|_| adjacent).copied().unwrap_or(0);
        (0..self.x.rank()).filter(|axis| !axes.contains(axis)).partition(|&axis| axis < split)
    }

    fn result_shape(&self, picked: &[usize]) -> Result<Dims> {
        let (before, after) = self.whole_axes();
        require!(before.len() + picked.len() + after.len() <= shape::MAX_RANK, "the result has too many dimensions");
        Ok(Dims::new(&[&*self.x.permute(&before).shape, picked, &self.x.permute(&after).shape].concat()))
    }

    /// The result's shape, unless a mask makes it depend on the data.
    fn known_shape(&self) -> Result<Option<Dims>> {
        if self.indices.iter().any(|(_, index)| index.dtype == Bool) {
            return Ok(None);
        }
        let picked =
            self.indices.iter().try_fold(Dims::default(), |all, (_, index)| shape::broadcast(&all, &index.shape))?;
        self.result_shape(&picked).map(Some)
    }

    fn picks(&self, memory: &mut Memory, axis: usize, index: Tensor) -> Result<Picks> {
        let (values, strides) = (memory.read(index), shape::dense_strides(&self.x.shape));
        if index.dtype == Bool {
            let stride = strides[axis + index.rank() - 1];
            let offsets: Vec<_> = (0..values.len()).filter(|&at| values[at].is_true()).map(|at| at * stride).collect();
            let shape = Dims::new(&[offsets.len()]);
            return Ok((offsets, shape));
        }
        let offset = |value| Ok(wrapped_position(value, self.x.shape[axis])? * strides[axis]);
        Ok((values.into_iter().map(offset).collect::<Result<_>>()?, index.shape))
    }

    /// The row-major position of each selected element, and the result's shape.
    fn places(&self, memory: &mut Memory) -> Result<Picks> {
        let picks =
            self.indices.iter().map(|&(axis, index)| self.picks(memory, axis, index)).collect::<Result<Vec<_>>>()?;
        let picked = picks.iter().try_fold(Dims::default(), |all, pick| shape::broadcast(&all, &pick.1))?;
        let dense = |shape: Dims| Tensor { shape, strides: shape::dense_strides(&shape), ..self.x };
        let mut middle = vec![0; shape::count(&picked)];
        for (offsets, shape) in picks {
            for (sum, source) in middle.iter_mut().zip(shape::offsets(&picked, &dense(shape).expand(&picked).strides)) {
                *sum += offsets[source];
            }
        }
        let whole = |axes: Vec<usize>| {
            let view = dense(self.x.shape).permute(&axes);
            shape::offsets(&view.shape, &view.strides)
        };
        let (before, after) = self.whole_axes();
        let cross = |outer: Vec<usize>, inner: Vec<usize>| {
            outer.iter().flat_map(|a| inner.iter().map(move |b| a + b)).collect()
        };
        Ok((cross(cross(whole(before), middle), whole(after)), self.result_shape(&picked)?))
    }
}

fn index(x: Tensor, indices: Vec<Tensor>, out: Tensor) -> Result<Kernel> {
    let (selection, out) = (Selection::new(x, indices)?, out.of_type(x.dtype)?);
    if out.is_empty() {
        return kernel(|_| Ok(()));
    }
    selection.known_shape()?.map(|shape| out.shaped(&shape)).transpose()?;
    kernel(move |memory| {
        let (places, shape) = selection.places(memory)?;
        take(memory, x, places, out.shaped(&shape)?)
    })
}

fn index_put(x: Tensor, indices: Vec<Tensor>, values: Tensor, accumulate: bool) -> Result<Kernel> {
    let (selection, values) = (Selection::new(x, indices)?, values.of_type(x.dtype)?);
    // op_api/aclnn_index_put_impl.cpp also does nothing if every index is empty.
    if x.is_empty() || values.is_empty() || selection.indices.is_empty() {
        return kernel(|_| Ok(()));
    }
    selection.known_shape()?.map(|shape| values.broadcast_to(&shape)).transpose()?;
    kernel(move |memory| {
        let (places, shape) = selection.places(memory)?;
        let updates = places.into_iter().zip(memory.read(values.broadcast_to(&shape)?));
        update(memory, x, updates, x, if accumulate { |old, new| old + new } else { |_, new| new })
    })
}

/// The output must have room for every element; what lies beyond those found stays unwritten.
fn nonzero(x: Tensor, (out, found): (Tensor, FoundShape), by_axis: bool) -> Result<Kernel> {
    if out.of_type(Int64)?.is_empty() {
        return kernel(|_| Ok(()));
    }
    let shape_for = move |count| if by_axis { [x.rank(), count] } else { [count, x.rank()] };
    out.contiguous()?.shaped(&shape_for(x.count()))?;
    kernel(move |memory| {
        let values = memory.read(x);
        let places: Vec<_> = (0..values.len()).filter(|&place| values[place].is_true()).collect();
        let shape = found.get_or_init(|| shape_for(places.len()).into());
        let used = Tensor { shape: Dims::new(shape), strides: shape::dense_strides(shape), ..out };
        let rows = places.iter().flat_map(|&place| shape::coordinates(place, &x.shape).to_vec());
        memory.write(if by_axis { used.transposed() } else { used }, rows)
    })
}

fn masked_select(x: Tensor, mask: Tensor, (out, found): (Tensor, FoundShape)) -> Result<Kernel> {
    let shape = shape::broadcast(&x.shape, &mask.typed(Types::of(&[Bool, Uint8]))?.shape)?;
    out.of_type(x.dtype)?.shaped(&[shape::count(&shape)])?;
    kernel(move |memory| {
        let pairs = memory.read(x.expand(&shape)).into_iter().zip(memory.read(mask.expand(&shape)));
        let chosen: Vec<_> = pairs.filter(|pair| pair.1.is_true()).map(|pair| pair.0).collect();
        found.get_or_init(|| vec![chosen.len()]);
        memory.write(out.narrow(0, 0, chosen.len()), chosen)
    })
}
