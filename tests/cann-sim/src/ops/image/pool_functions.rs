//! What all pooling over the last two or three axes shares. A plane is what those axes span.

use super::window::{Tap, Window, per_axis};
use crate::ops::linalg::matmul::Precision;
use crate::ops::prelude::*;

pub struct Pool {
    x: Tensor,
    axes: usize,
    /// The output's.
    shape: Dims,
    window: Option<Window>,
    /// For each position in an output plane, its taps and the divisor of its average.
    cells: Vec<(Vec<Tap>, f64)>,
    precision: Precision,
}

/// The leading sizes, and those of a plane.
fn split(x: &Tensor, axes: usize) -> Result<(&[usize], &[usize])> {
    let rank = x.ranked(axes + 1..=axes + 2)?.rank();
    require!(!x.shape[rank - axes - 1..].contains(&0), "{} has an empty plane or no channels", x.name);
    Ok(x.shape.split_at(rank - axes))
}

impl Pool {
    fn new(x: Tensor, stops: &[usize], window: Option<Window>, taps: Vec<Vec<Tap>>) -> Result<Self> {
        let cells = taps.into_iter().map(|taps| (taps.clone(), taps.len() as f64)).collect();
        let shape = Dims::new(&[split(&x, stops.len())?.0, stops].concat());
        Ok(Self { x, axes: stops.len(), shape, window, cells, precision: Precision::Full })
    }

    pub fn sliding(x: Tensor, geometry: [Vec<i64>; 4], ceil: bool) -> Result<Self> {
        Self::sliding_over(2, x, geometry, ceil)
    }

    pub fn sliding_over(
        axes: usize,
        x: Tensor,
        [size, stride, padding, dilation]: [Vec<i64>; 4],
        ceil: bool,
    ) -> Result<Self> {
        let each = |values: &[i64], least, name| {
            per_axis(&values.repeat(if values.len() == 1 { axes } else { 1 }), axes, least, name)
        };
        let window = Window {
            size: each(&size, 1, "kernelSize")?,
            stride: each(if stride.is_empty() { &size } else { &stride }, 1, "stride")?,
            padding: [each(&padding, 0, "padding")?; 2],
            dilation: each(&dilation, 1, "dilation")?,
        };
        require!(window.dilation.iter().all(|&gap| gap == 1), "dilation must be 1");
        require!(
            (0..axes).all(|axis| window.padding[0][axis] <= window.size[axis] / 2),
            "padding exceeds half the window"
        );
        let plane = split(&x, axes)?.1;
        let stops = window.stops(plane, ceil)?;
        Self::new(x.typed(CORE_FLOATS)?, &stops, Some(window), window.taps(plane, &stops))
    }

    pub fn adaptive(x: Tensor, stops: &[usize]) -> Result<Self> {
        let plane = split(&x, stops.len())?.1;
        let range =
            |axis: usize, at: usize| at * plane[axis] / stops[axis]..((at + 1) * plane[axis]).div_ceil(stops[axis]);
        let taps = |stop: usize| {
            let mut positions = vec![0];
            for (axis, &at) in shape::coordinates(stop, stops).iter().enumerate() {
                let within = |outer: usize| range(axis, at).map(move |inner| outer * plane[axis] + inner);
                positions = positions.into_iter().flat_map(within).collect();
            }
            positions.into_iter().enumerate().collect()
        };
        Self::new(x, stops, None, (0..shape::count(stops)).map(taps).collect())
    }

    pub fn dividing(mut self, count_padding: bool, divisor: i64, cube: i8) -> Result<Self> {
        let (window, plane) = (self.window.expect("only sliding pools have a divisor"), split(&self.x, self.axes)?.1);
        let padded: Vec<usize> = (0..self.axes).map(|axis| window.padded(plane, axis)).collect();
        let unpadded = Window { padding: [Dims::new(&vec![0; self.axes]); 2], ..window };
        for (cell, with_padding) in
            self.cells.iter_mut().zip(unpadded.taps(&padded, &self.shape[self.x.rank() - self.axes..]))
        {
            if divisor != 0 || count_padding {
                cell.1 = if divisor != 0 { divisor as f64 } else { with_padding.len() as f64 };
            }
        }
        Ok(Self { precision: Precision::of(cube, self.x.dtype)?, ..self })
    }

    fn plane_size(&self) -> usize {
        shape::count(&self.x.shape[self.x.rank() - self.axes..])
    }

    /// Checks a tensor that goes with the input.
    fn matching(&self, tensor: Tensor, shape: &[usize]) -> Result<Tensor> {
        require!(tensor.format == self.x.format, "{} must have the input's format", tensor.name);
        tensor.of_type(self.x.dtype)?.shaped(shape)
    }

    pub fn average(self, out: Tensor) -> Result<Kernel> {
        self.matching(out, &self.shape)?;
        kernel(move |memory| {
            let x = self.precision.read(memory, self.x);
            let mean = |plane: &[f64], (taps, divisor): &(Vec<Tap>, f64)| {
                taps.iter().map(|tap| plane[tap.1]).sum::<f64>() / divisor
            };
            memory.write(
                out,
                runs(&x, self.plane_size()).flat_map(|plane| self.cells.iter().map(move |cell| mean(plane, cell))),
            )
        })
    }

    pub fn average_backward(self, grad: Tensor, out: Tensor) -> Result<Kernel> {
        self.matching(grad, &self.shape).and(self.matching(out, &self.x.shape))?;
        kernel(move |memory| {
            let mut result = vec![0.0; out.count()];
            for (place, grad) in self.precision.read(memory, grad).into_iter().enumerate() {
                let (taps, divisor) = &self.cells[place % self.cells.len()];
                for tap in taps {
                    result[place / self.cells.len() * self.plane_size() + tap.1] += grad / divisor;
                }
            }
            memory.write(out, result)
        })
    }

    /// Checks the indices. If they are a mask, returns the length of its rows, of which a plane has one per tap.
    fn mask_row(&self, indices: Tensor) -> Result<Option<(usize, usize)>> {
        let Some(window) = self.window.filter(|_| indices.dtype == Int8) else {
            return indices.shaped(&self.shape).map(|_| None);
        };
        let (rows, length) = (shape::count(&window.size), (self.cells.len().div_ceil(16) + 1) * 32);
        indices.shaped(&[split(&self.x, self.axes)?.0, &[rows, length]].concat())?;
        Ok(Some((rows, length)))
    }

    /// The documents rule out NaN inputs to a sliding window; here they are passed over.
    pub fn max(self, out: Tensor, indices: Tensor) -> Result<Kernel> {
        let (out, mask) = (self.matching(out, &self.shape)?, self.mask_row(indices)?);
        let precision = if mask.is_some() && is_910a() { Precision::Half } else { Precision::Full };
        kernel(move |memory| {
            let (mut values, mut marks) = (Vec::new(), vec![0; indices.count()]);
            for (index, plane) in runs(&precision.read(memory, self.x), self.plane_size()).enumerate() {
                for (stop, (taps, _)) in self.cells.iter().enumerate() {
                    let wins = |new: f64, old: f64| {
                        new > old || if self.window.is_some() { old.is_nan() } else { new.is_nan() }
                    };
                    let best =
                        taps.iter().fold(taps[0], |old, &new| if wins(plane[new.1], plane[old.1]) { new } else { old });
                    match mask {
                        Some((rows, length)) => marks[(index * rows + best.0) * length + stop] = 1,
                        None => marks[values.len()] = best.1,
                    }
                    values.push(plane[best.1]);
                }
            }
            memory.write(out, values).and(memory.write(indices, marks))
        })
    }

    pub fn max_backward(self, grad: Tensor, indices: Tensor, out: Tensor) -> Result<Kernel> {
        let mask =
            self.matching(grad, &self.shape).and(self.matching(out, &self.x.shape)).and(self.mask_row(indices))?;
        kernel(move |memory| {
            let (marks, mut result) = (memory.read(indices), vec![0.0; out.count()]);
            for (place, grad) in memory.reals(grad).into_iter().enumerate() {
                let (index, stop) = (place / self.cells.len(), place % self.cells.len());
                let chosen = match mask {
                    Some((rows, length)) => {
                        let is_marked = |tap: &&Tap| marks[(index * rows + tap.0) * length + stop] == Num::ONE;
                        self.cells[stop].0.iter().find(is_marked).map_or(Num::Int(-1), |tap| tap.1.into())
                    }
                    None => marks[place],
                };
                result[index * self.plane_size() + position(chosen, self.plane_size())?] += grad;
            }
            memory.write(out, result)
        })
    }
}
