//! A window sliding over the spatial axes, as convolution and pooling have it.

use crate::ops::prelude::*;

/// A place in the window, and the input position under it.
pub type Tap = (usize, usize);

#[derive(Clone, Copy)]
pub struct Window {
    pub size: Dims,
    pub stride: Dims,
    /// Before the first element, and after the last.
    pub padding: [Dims; 2],
    pub dilation: Dims,
}

/// One value per axis, none below `least`.
pub fn per_axis(values: &[i64], axes: usize, least: i64, name: &str) -> Result<Dims> {
    require!(values.len() == axes, "{name} has {} entries, not {axes}", values.len());
    require!(values.iter().all(|&value| value >= least), "{name} is {values:?}; the least is {least}");
    Dims::from_c(values, name)
}

impl Window {
    /// How many input positions it spans on an axis.
    pub fn reach(&self, axis: usize) -> usize {
        self.dilation[axis] * (self.size[axis] - 1) + 1
    }

    pub fn padded(&self, input: &[usize], axis: usize) -> usize {
        input[axis] + self.padding[0][axis] + self.padding[1][axis]
    }

    /// How many stops it makes on each axis. With `ceil`, a last one may overhang, unless it starts past the input.
    pub fn stops(&self, input: &[usize], ceil: bool) -> Result<Dims> {
        let on_axis = |axis: usize| {
            let room = self.padded(input, axis) + if ceil { self.stride[axis] - 1 } else { 0 };
            require!(room >= self.reach(axis), "the window {:?} does not fit in the input {input:?}", self.size);
            let last = (room - self.reach(axis)) / self.stride[axis];
            Ok(if ceil && last * self.stride[axis] >= input[axis] + self.padding[0][axis] { last } else { last + 1 })
        };
        (0..input.len()).map(on_axis).collect()
    }

    /// For each stop, in row-major order, the taps that fall inside the input.
    pub fn taps(&self, input: &[usize], stops: &[usize]) -> Vec<Vec<Tap>> {
        let tap = |stop: Dims, place: usize| {
            let (within, mut position) = (shape::coordinates(place, &self.size), 0);
            for (axis, &size) in input.iter().enumerate() {
                let padded = stop[axis] * self.stride[axis] + within[axis] * self.dilation[axis];
                position = position * size + padded.checked_sub(self.padding[0][axis]).filter(|&at| at < size)?;
            }
            Some((place, position))
        };
        let at_stop = |stop| (0..shape::count(&self.size)).filter_map(|place| tap(stop, place)).collect();
        (0..shape::count(stops)).map(|stop| at_stop(shape::coordinates(stop, stops))).collect()
    }
}
