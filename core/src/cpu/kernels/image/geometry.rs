//! What all the kernels of a convolution are given.

use crate::ops::image::window::{Pair, Window, plane_of};

/// Contiguous inputs. The bias may be empty.
#[derive(Clone, Copy)]
pub(super) struct Operands<'a, T> {
    pub(super) input: &'a [T],
    pub(super) weight: &'a [T],
    pub(super) bias: &'a [T],
}

/// The sizes of a convolution that has something to compute.
#[derive(Clone, Copy, Debug)]
pub(super) struct Geometry {
    pub(super) window: Window,
    pub(super) transposed: bool,
    pub(super) batch: usize,
    pub(super) groups: usize,
    /// The input channels of one group.
    pub(super) inputs: usize,
    /// The output channels of one group.
    pub(super) outputs: usize,
    pub(super) source: Pair,
    pub(super) target: Pair,
}

impl Geometry {
    pub(super) fn new(window: Window, groups: usize, transposed: bool, input: &[usize], output: &[usize]) -> Self {
        let (mut source, mut target) = (plane_of(input), plane_of(output));
        // A pointwise convolution sees each plane as one long row.
        if window.size == [1, 1] && window.stride == [1, 1] && window.padding == [0, 0] && source == target {
            source = [1, source[0] * source[1]];
            target = source;
        }
        let (batch, inputs, outputs) = (input[0], input[1] / groups, output[1] / groups);
        Self { window, transposed, batch, groups, inputs, outputs, source, target }
    }

    pub(super) fn taps(&self) -> usize {
        self.window.size[0] * self.window.size[1]
    }

    /// The elements of an output plane.
    pub(super) fn area(&self) -> usize {
        self.target[0] * self.target[1]
    }

    /// The distance between output images.
    pub(super) fn image_pitch(&self) -> usize {
        self.groups * self.outputs * self.area()
    }

    /// The elements of an input plane.
    pub(super) fn source_area(&self) -> usize {
        self.source[0] * self.source[1]
    }

    /// The whole work, in simple passes over one element.
    pub(super) fn cost(&self) -> usize {
        (self.batch * self.image_pitch()).saturating_mul(1 + self.inputs * self.taps() / 8)
    }
}

/// The size of the fewest equal parts of `len` that are no larger than `most`.
pub(super) fn even_share(len: usize, most: usize) -> usize {
    len.div_ceil(len.div_ceil(most.max(1)))
}
