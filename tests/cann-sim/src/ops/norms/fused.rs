//! What the norms share. The four kinds differ in which elements share statistics, and which share a weight.

use crate::ops::prelude::*;

/// Sorts row-major positions into classes: runs of `run` elements take the classes in turn.
#[derive(Clone, Copy)]
pub struct Classes {
    run: usize,
    pub count: usize,
}

impl Classes {
    fn of(self, place: usize) -> usize {
        place / self.run % self.count
    }

    fn sums(self, elements: usize, term: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.count];
        for place in 0..elements {
            sums[self.of(place)] += term(place);
        }
        sums
    }

    fn means(self, elements: usize, term: impl Fn(usize) -> f64) -> Vec<f64> {
        self.sums(elements, term).into_iter().map(|sum| sum / (elements / self.count) as f64).collect()
    }

    /// One value per class, from the tensor if it is given.
    fn read(self, memory: &mut Memory, tensor: Option<Tensor>, default: f64) -> Vec<f64> {
        tensor.map_or(vec![default; self.count], |tensor| memory.reals(tensor))
    }
}

#[derive(Clone, Copy)]
pub struct Norm {
    x: Tensor,
    /// Weight and bias.
    affine: [Option<Tensor>; 2],
    /// The elements that share statistics, and the shape of those.
    pub groups: Classes,
    statistic_shape: Dims,
    /// The elements that share a weight, and the shape of that.
    features: Classes,
    weight_shape: Dims,
    centred: bool,
}

fn inverse_deviations(variances: &[f64], eps: f64) -> Vec<f64> {
    variances.iter().map(|variance| (variance + eps).sqrt().recip()).collect()
}

impl Norm {
    fn new(x: Tensor, affine: [Option<Tensor>; 2], groups: (usize, Dims), features: (usize, Dims)) -> Result<Self> {
        x.typed(CORE_FLOATS)?;
        for parameter in affine {
            check(parameter, |parameter| parameter.typed(CORE_FLOATS)?.shaped(&features.1))?;
        }
        let classes = |(run, shape): (usize, Dims)| Classes { run, count: shape::count(&shape) };
        let (statistic_shape, weight_shape) = (groups.1, features.1);
        Ok(Self {
            x,
            affine,
            groups: classes(groups),
            statistic_shape,
            features: classes(features),
            weight_shape,
            centred: true,
        })
    }

    pub fn layer(x: Tensor, sizes: &[usize], affine: [Option<Tensor>; 2]) -> Result<Self> {
        require!(!sizes.is_empty() && x.shape.ends_with(sizes), "the input {:?} does not end in {sizes:?}", x.shape);
        let first = affine[0].or(affine[1]).unwrap_or(x);
        first.typed(Types::of(&[x.dtype, Float32]))?;
        check(affine[1], |bias| bias.of_type(first.dtype))?;
        let kept = (0..x.rank()).map(|axis| if axis < x.rank() - sizes.len() { x.shape[axis] } else { 1 }).collect();
        Self::new(x, affine, (shape::count(sizes), kept), (1, Dims::new(sizes)))
    }

    pub fn rms(x: Tensor, weight: Tensor) -> Result<Self> {
        // op_host/rms_norm_def.cpp
        require!(is_910b() || weight.dtype == x.dtype, "on this chip gamma must have the dtype of x");
        Ok(Self { centred: false, ..Self::layer(x, &weight.filled()?.shape, [Some(weight), None])? })
    }

    pub fn group(x: Tensor, sizes: [i64; 4], affine: [Option<Tensor>; 2]) -> Result<Self> {
        let (given, plane) = (Dims::from_c(&sizes, "N, C, HxW and group")?, shape::count(&x.shape[2.min(x.rank())..]));
        let (batch, channels, groups) = (x.ranked(2..=8)?.shape[0], x.shape[1], given[3]);
        require!(given[..3] == [batch, channels, plane], "N, C and HxW do not describe {:?}", x.shape);
        require!(groups > 0 && channels.is_multiple_of(groups), "{channels} channels do not make {groups} groups");
        affine.into_iter().try_for_each(|parameter| check(parameter, |parameter| parameter.of_type(x.dtype)))?;
        Self::new(x, affine, (channels / groups * plane, Dims::new(&[batch, groups])), (plane, Dims::new(&[channels])))
    }

    pub fn batch(x: Tensor, affine: [Option<Tensor>; 2]) -> Result<Self> {
        let shape = x.ranked(2..=8)?.channels_first()?.shape;
        let channels = (shape::count(&shape[2..]), Dims::new(&shape[1..2]));
        Self::new(x, affine, channels, channels)
    }

    pub fn statistic(&self, tensor: Tensor) -> Result<Tensor> {
        tensor.typed(Types::of(&[self.x.dtype, Float32]))?.shaped(&self.statistic_shape)
    }

    /// Each group's mean and biased variance.
    fn moments(&self, x: &[f64]) -> [Vec<f64>; 2] {
        let means = self.groups.means(x.len(), |place| if self.centred { x[place] } else { 0.0 });
        let variances = self.groups.means(x.len(), |place| (x[place] - means[self.groups.of(place)]).powi(2));
        [means, variances]
    }

    fn standardise(&self, x: &[f64], means: &[f64], rstds: &[f64]) -> Vec<f64> {
        (0..x.len()).map(|place| (x[place] - means[self.groups.of(place)]) * rstds[self.groups.of(place)]).collect()
    }

    fn scale_and_shift(&self, memory: &mut Memory, standard: Vec<f64>) -> Vec<f64> {
        let (weight, bias) =
            (self.features.read(memory, self.affine[0], 1.0), self.features.read(memory, self.affine[1], 0.0));
        let apply =
            |(place, value): (usize, f64)| value * weight[self.features.of(place)] + bias[self.features.of(place)];
        standard.into_iter().enumerate().map(apply).collect()
    }

    /// The outputs are the result, the means and the inverse deviations.
    pub fn forward(self, eps: f64, outputs: [Option<Tensor>; 3]) -> Result<Kernel> {
        kernel(move |memory| {
            let x = memory.reals(self.x);
            let [means, variances] = self.moments(&x);
            let rstds = inverse_deviations(&variances, eps);
            let result = self.scale_and_shift(memory, self.standardise(&x, &means, &rstds));
            write_given(memory, outputs, [result, means, rstds])
        })
    }

    fn check_gradients(&self, grad: Tensor, weight_types: Types, outputs: [Option<Tensor>; 3]) -> Result<()> {
        grad.like(self.x)?;
        check(outputs[0], |out| out.like(self.x))?;
        outputs[1..].iter().try_for_each(|&out| check(out, |out| out.typed(weight_types)?.shaped(&self.weight_shape)))
    }

    /// The gradients of input, weight and bias. `own` tells whether the statistics came from this input.
    fn gradients(&self, memory: &mut Memory, grad: Tensor, means: &[f64], rstds: &[f64], own: bool) -> [Vec<f64>; 3] {
        let (grad, weight) = (memory.reals(grad), self.features.read(memory, self.affine[0], 1.0));
        let (standard, count) = (self.standardise(&memory.reals(self.x), means, rstds), grad.len());
        let inner = |place: usize| grad[place] * weight[self.features.of(place)];
        let shift = self.groups.means(count, |place| if own && self.centred { inner(place) } else { 0.0 });
        let tilt = self.groups.means(count, |place| if own { inner(place) * standard[place] } else { 0.0 });
        let input = |place: usize| {
            let group = self.groups.of(place);
            rstds[group] * (inner(place) - shift[group] - standard[place] * tilt[group])
        };
        let of_weight = self.features.sums(count, |place| grad[place] * standard[place]);
        [(0..count).map(input).collect(), of_weight, self.features.sums(count, |place| grad[place])]
    }

    pub fn backward(
        self,
        grad: Tensor,
        (mean, rstd): (Option<Tensor>, Tensor),
        weight_types: Types,
        outputs: [Option<Tensor>; 3],
    ) -> Result<Kernel> {
        self.check_gradients(grad, weight_types, outputs)?;
        kernel(move |memory| {
            let (means, rstds) = (self.groups.read(memory, mean, 0.0), memory.reals(rstd));
            let gradients = self.gradients(memory, grad, &means, &rstds, true);
            write_given(memory, outputs, gradients)
        })
    }

    /// `saved` is given in training.
    pub fn batch_forward(
        self,
        running: [Option<Tensor>; 2],
        saved: Option<[Option<Tensor>; 2]>,
        momentum: f64,
        eps: f64,
        out: Tensor,
    ) -> Result<Kernel> {
        out.like(self.x)?.channels_first()?;
        require!(saved.iter().flatten().all(Option::is_some), NULL_ARGUMENT, "saveMean or saveInvstd is null");
        for &tensor in running.iter().chain(saved.iter().flatten()) {
            check(tensor, |tensor| tensor.typed(CORE_FLOATS)?.shaped(&self.statistic_shape))?;
        }
        kernel(move |memory| {
            let x = memory.reals(self.x);
            let before = [self.groups.read(memory, running[0], 0.0), self.groups.read(memory, running[1], 1.0)];
            let used = if saved.is_some() { self.moments(&x) } else { before.clone() };
            let result =
                self.scale_and_shift(memory, self.standardise(&x, &used[0], &inverse_deviations(&used[1], eps)));
            if let Some(saved) = saved.filter(|_| !x.is_empty()) {
                let samples = (x.len() / self.groups.count) as f64;
                let blend = |which: usize, factor: f64| {
                    before[which]
                        .iter()
                        .zip(&used[which])
                        .map(|(old, new)| old + momentum * (new * factor - old))
                        .collect()
                };
                write_given(memory, running, [blend(0, 1.0), blend(1, samples / (samples - 1.0))])?;
                let [means, variances] = used;
                let spreads = if is_950() { inverse_deviations(&variances, eps) } else { variances };
                write_given(memory, saved, [means, spreads])?;
            }
            memory.write(out, result)
        })
    }

    pub fn batch_backward(
        self,
        grad: Tensor,
        statistics: [Option<Tensor>; 2],
        training: bool,
        eps: f64,
        outputs: [Option<Tensor>; 3],
    ) -> Result<Kernel> {
        self.check_gradients(grad.channels_first()?, CORE_FLOATS, outputs)?;
        require!(!training || statistics.iter().all(Option::is_some), NULL_ARGUMENT, "saveMean or saveInvstd is null");
        for tensor in [statistics[0], statistics[1], self.affine[0]] {
            check(tensor, |tensor| tensor.typed(CORE_FLOATS)?.shaped(&self.statistic_shape))?;
        }
        kernel(move |memory| {
            let (means, variances) =
                (self.groups.read(memory, statistics[0], 0.0), self.groups.read(memory, statistics[1], 1.0));
            let gradients = self.gradients(memory, grad, &means, &inverse_deviations(&variances, eps), training);
            write_given(memory, outputs, gradients)
        })
    }
}
