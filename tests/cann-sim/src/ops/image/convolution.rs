//! Convolution in one to three dimensions, plain and transposed.

use super::window::{Window, per_axis};
use crate::ops::linalg::matmul::Precision;
use crate::ops::prelude::*;

operators! {
    // NN conv/convolution_forward
    Nn Convolution(
        x: In, weight: In, bias: Maybe<In>, stride: Ints, padding: Ints, dilation: Ints, transposed: bool,
        extra: Maybe<Ints>, groups: i64, out: Out, cube: i8
    ) = {
        let fits = padding.iter().chain(&dilation).all(|&length| length <= 255);
        require!(fits, LAUNCH_FAILED, "the tiling refuses a padding or a dilation above 255");
        require!(!(transposed && is_310b()), "this chip has no transposed convolution");
        let extra = transposed.then(|| extra.unwrap_or_default());
        Convolution::new(x, weight, [stride, padding, dilation], extra, groups, cube)?.forward(bias, out)
    };
    // NN conv/convolution_backward
    Nn ConvolutionBackward(
        grad: In, x: In, weight: In, _bias_sizes: Maybe<Ints>, stride: Ints, padding: Ints, dilation: Ints,
        transposed: bool, extra: Ints, groups: i32, mask: Bools, cube: i8, grad_x: Maybe<Out>, grad_weight: Maybe<Out>,
        grad_bias: Maybe<Out>
    ) = {
        let limit = |axis| if transposed { stride.get(axis).copied().unwrap_or(1) } else { 1 };
        require!((0..extra.len()).all(|axis| extra[axis] < limit(axis)), "outputPadding {extra:?} is too large");
        require!(x.rank() != 3 || padding.len() == 1, "padding must have one entry");
        Convolution::new(x, weight, [stride, padding, dilation], transposed.then_some(extra), groups, cube)?
            .backward(grad, wanted(&mask, [grad_x, grad_weight, grad_bias])?)
    };
}

#[derive(Clone, Copy)]
struct Convolution {
    x: Tensor,
    weight: Tensor,
    window: Window,
    transposed: bool,
    groups: usize,
    precision: Precision,
    /// The output's.
    shape: Dims,
}

impl Convolution {
    /// `extra` is the output padding of a transposed convolution.
    fn new(
        x: Tensor,
        weight: Tensor,
        geometry: [Vec<i64>; 3],
        extra: Option<Vec<i64>>,
        groups: i64,
        cube: i8,
    ) -> Result<Self> {
        let rank = x.typed(CORE_FLOATS)?.ranked(3..=5)?.channels_first()?.rank();
        weight.typed(CORE_FLOATS)?.ranked(rank..=rank)?.channels_first()?.filled()?;
        require!((1..=65535).contains(&groups), "groups is {groups}, outside 1..=65535");
        let ([stride, padding, dilation], axes, groups) = (geometry, rank - 2, groups as usize);
        let two_sided = padding.len() == 2 * axes && (axes == 2 || axes == 1 && extra.is_none());
        let side = |first| padding.iter().copied().skip(first).step_by(2).collect();
        let [before, after] = if two_sided { [side(0), side(1)] } else { [padding.clone(), padding.clone()] };
        let window = Window {
            size: Dims::new(&weight.shape[2..]),
            stride: per_axis(&stride, axes, 1, "stride")?,
            padding: [per_axis(&before, axes, 0, "padding")?, per_axis(&after, axes, 0, "padding")?],
            dilation: per_axis(&dilation, axes, 1, "dilation")?,
        };
        let is_beyond = |values: &Dims, most: usize| axes == 3 && values[1..].iter().any(|&value| value > most);
        let refused = is_beyond(&window.stride, 63) || is_beyond(&window.size, if extra.is_some() { 255 } else { 511 });
        require!(!refused, LAUNCH_FAILED, "the tiling refuses such a stride or weight for a volume");
        let ungrouped = [weight.shape[0], weight.shape[1] * groups];
        let [outputs, inputs] = if extra.is_some() { [ungrouped[1], ungrouped[0]] } else { ungrouped };
        let fits = inputs == x.shape[1] && weight.shape[0].is_multiple_of(groups);
        require!(fits, "weight {:?} in {groups} groups does not fit the input {:?}", weight.shape, x.shape);
        let space = match &extra {
            Some(extra) => transposed_space(&window, &x.shape[2..], per_axis(extra, axes, 0, "outputPadding")?)?,
            None => window.stops(&x.shape[2..], false)?,
        };
        let shape = Dims::new(&[&[x.shape[0], outputs], &*space].concat());
        let precision = Precision::of(cube, x.dtype.promote(weight.dtype))?;
        Ok(Self { x, weight, window, transposed: extra.is_some(), groups, precision, shape })
    }

    /// Visits the positions in output, input and weight of each product.
    fn each_term(&self, mut visit: impl FnMut(usize, usize, usize)) {
        // The window slides over one tensor and stops once per element of the other; transposing swaps the two.
        let (slid, stops) = if self.transposed { (self.shape, self.x.shape) } else { (self.x.shape, self.shape) };
        let (taps, plane) = (self.window.taps(&slid[2..], &stops[2..]), shape::count(&slid[2..]));
        let (filters, depth, places) = (stops[1], self.weight.shape[1], shape::count(&self.window.size));
        let stop_count = taps.len();
        for stop_plane in 0..stops[0] * filters {
            let (sample, filter) = (stop_plane / filters, stop_plane % filters);
            for layer in 0..depth {
                let slid_plane = sample * slid[1] + filter / (filters / self.groups) * depth + layer;
                for (stop, taps) in taps.iter().enumerate() {
                    for (place, position) in taps {
                        let (at_stop, under) = (stop_plane * stop_count + stop, slid_plane * plane + position);
                        let (output, input) = if self.transposed { (under, at_stop) } else { (at_stop, under) };
                        visit(output, input, (filter * depth + layer) * places + place);
                    }
                }
            }
        }
    }

    fn forward(self, bias: Option<Tensor>, out: Tensor) -> Result<Kernel> {
        let dtype = self.x.dtype.promote(self.weight.dtype);
        check(bias, |bias| bias.of_type(dtype)?.shaped(&[self.shape[1]]))?;
        out.of_type(dtype)?.shaped(&self.shape)?.channels_first()?;
        kernel(move |memory| {
            let (x, weight) = (self.precision.read(memory, self.x), self.precision.read(memory, self.weight));
            let spread = |bias: Tensor| (2..out.rank()).fold(bias, |bias, _| bias.unsqueeze(1)).expand(&out.shape);
            let mut result = bias.map_or(vec![0.0; out.count()], |bias| memory.reals(spread(bias)));
            self.each_term(|output, input, tap| result[output] += x[input] * weight[tap]);
            memory.write(out, result)
        })
    }

    fn backward(self, grad: Tensor, outputs: [Option<Tensor>; 3]) -> Result<Kernel> {
        grad.typed(CORE_FLOATS)?.shaped(&self.shape)?.channels_first()?;
        check(outputs[0], |out| out.like(self.x)?.channels_first()?.contiguous())?;
        check(outputs[1], |out| out.typed(CORE_FLOATS)?.shaped(&self.weight.shape)?.channels_first()?.contiguous())?;
        check(outputs[2], |out| out.of_type(grad.dtype)?.shaped(&[self.shape[1]])?.contiguous())?;
        kernel(move |memory| {
            let [g, x, weight] = [grad, self.x, self.weight].map(|tensor| self.precision.read(memory, tensor));
            let [mut grad_x, mut grad_weight, mut grad_bias] =
                [x.len(), weight.len(), grad.shape[1]].map(|n| vec![0.0; n]);
            self.each_term(|output, input, tap| {
                grad_x[input] += g[output] * weight[tap];
                grad_weight[tap] += g[output] * x[input];
            });
            for (plane, values) in runs(&memory.reals(grad), shape::count(&grad.shape[2..])).enumerate() {
                grad_bias[plane % grad.shape[1]] += values.iter().sum::<f64>();
            }
            write_given(memory, outputs, [grad_x, grad_weight, grad_bias])
        })
    }
}

fn transposed_space(window: &Window, input: &[usize], extra: Dims) -> Result<Dims> {
    let on_axis = |axis: usize| {
        let (stride, cut) = (window.stride[axis], window.padding[0][axis] + window.padding[1][axis]);
        require!(extra[axis] < stride.max(window.dilation[axis]), "outputPadding {extra:?} is too large");
        let full = input[axis].saturating_sub(1) * stride + window.reach(axis) + extra[axis];
        require!(full > cut, "the padding leaves no output");
        Ok(full - cut)
    };
    (0..input.len()).map(on_axis).collect()
}
