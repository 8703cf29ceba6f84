//! Gamma and Dirichlet draws, from PyTorch's stream of numbers. They and their gradients are computed on the host.

use super::gamma_slopes::{gamma_slope, share_slope};
use crate::autograd::{Context, Function, apply};
use crate::base::{DType, DeviceType, Result, Stream, bail, default_generator};
use crate::cpu::pool::{for_each_chunk, items_per_task};
use crate::ops::FloatInfo;
use crate::ops::operand::require_float;
use crate::tensor::Tensor;

/// About how many simple passes one slope costs.
const SLOPE_COST: usize = 500;

#[derive(Clone, Copy)]
pub(super) enum Drawn {
    /// With rate 1.
    Gamma,
    Dirichlet,
}

impl Drawn {
    /// One draw for each element of `concentration`.
    pub(super) fn with(self, concentration: &Tensor) -> Result<Tensor> {
        require_float(concentration.dtype())?;
        Ok(apply(self, &[concentration])?.remove(0))
    }

    fn on_host(self, concentration: &Tensor) -> Result<Tensor> {
        let (dtype, mut numbers) = (concentration.dtype(), concentration.to_vec::<f64>()?);
        // PyTorch raises a float32 gamma's concentration in float32.
        let is_narrow = matches!(self, Self::Gamma) && dtype != DType::Float64;
        let mut stream = default_generator().lock();
        numbers.iter_mut().for_each(|number| *number = standard_gamma(&mut stream, *number, is_narrow));
        drop(stream);
        let (drawn, limits) = (Tensor::from_slice(&numbers, concentration.shape())?, FloatInfo::of(dtype)?);
        match self {
            Self::Gamma => drawn.clamp_min(limits.tiny),
            Self::Dirichlet => {
                let drawn = drawn.clamp_min(f64::MIN_POSITIVE)?;
                drawn.div(drawn.sum_dim(-1, true)?)?.clamp(limits.tiny, 1.0 - limits.eps / 2.0)
            }
        }
    }
}

/// The rejection method of Marsaglia and Tsang.
fn standard_gamma(stream: &mut Stream, concentration: f64, is_narrow: bool) -> f64 {
    // The loop would never accept any of these.
    if concentration <= 0.0 || !concentration.is_finite() {
        return if concentration < 0.0 { f64::NAN } else { concentration };
    }
    let rounded = |number: f64| if is_narrow { f64::from(number as f32) } else { number };
    if concentration < 1.0 {
        let shrink = (1.0 - stream.unit_f64()).powf(rounded(concentration.recip()));
        return shrink * standard_gamma(stream, rounded(concentration + 1.0), is_narrow);
    }
    let centre = rounded(concentration - f64::from(1.0_f32 / 3.0));
    let spread = (9.0 * centre).sqrt().recip();
    loop {
        let normal = stream.normal();
        let cube = (1.0 + spread * normal).powi(3);
        if cube <= 0.0 {
            continue;
        }
        let (uniform, square) = (1.0 - stream.unit_f64(), normal * normal);
        if uniform < 1.0 - 0.0331 * square * square || uniform.ln() < square / 2.0 + centre * (1.0 - cube + cube.ln()) {
            return centre * cube;
        }
    }
}

/// What `compute` gives on the host, in the dtype and on the device of `model`.
fn placed_like(model: &Tensor, compute: &dyn Fn() -> Result<Tensor>) -> Result<Tensor> {
    if model.device().device_type() == DeviceType::Meta {
        return model.new_zeros(model.shape());
    }
    compute()?.to_dtype(model.dtype())?.to_device(model.device())
}

impl Function for Drawn {
    fn forward(&self, context: &mut Context, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
        let drawn = placed_like(&inputs[0], &|| self.on_host(&inputs[0]))?;
        context.save_for_backward(&[&inputs[0], &drawn]);
        Ok(vec![drawn])
    }

    fn backward(&self, context: &Context, grads: &[Tensor]) -> Result<Vec<Option<Tensor>>> {
        let (saved, grad) = (context.saved_tensors(), &grads[0]);
        let slopes = apply(Slopes(*self), saved)?.remove(0);
        Ok(vec![Some(match self {
            Self::Gamma => grad.mul(slopes)?,
            // What one share gains, the others lose in proportion.
            Self::Dirichlet => grad.sub(grad.mul(&saved[1])?.sum_dim(-1, true)?)?.mul(slopes)?,
        })])
    }

    fn name(&self) -> &str {
        match self {
            Self::Gamma => "StandardGamma",
            Self::Dirichlet => "_Dirichlet",
        }
    }
}

/// From concentrations and draws to the draws' slopes. It is recorded so that a second derivative is an error.
struct Slopes(Drawn);

impl Slopes {
    fn on_host(&self, concentration: &Tensor, drawn: &Tensor) -> Result<Tensor> {
        let (shape, shapes, mut numbers) = (drawn.shape(), concentration.to_vec::<f64>()?, drawn.to_vec::<f64>()?);
        let width = if matches!(self.0, Drawn::Gamma) { 1 } else { shape.last().map_or(1, |&last| last.max(1)) };
        let length = items_per_task(numbers.len() / width, width.saturating_mul(SLOPE_COST)) * width;
        for_each_chunk(&mut numbers, length, |task, numbers| {
            for (row, shapes) in numbers.chunks_mut(width).zip(shapes[task * length..].chunks(width)) {
                let total: f64 = shapes.iter().sum();
                for (number, &own) in row.iter_mut().zip(shapes) {
                    *number = match self.0 {
                        Drawn::Gamma => gamma_slope(own, *number),
                        Drawn::Dirichlet => share_slope(own, total - own, *number),
                    };
                }
            }
        });
        Tensor::from_slice(&numbers, shape)
    }
}

impl Function for Slopes {
    fn forward(&self, _: &mut Context, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
        Ok(vec![placed_like(&inputs[0], &|| self.on_host(&inputs[0], &inputs[1]))?])
    }

    fn backward(&self, _: &Context, _: &[Tensor]) -> Result<Vec<Option<Tensor>>> {
        bail!(Autograd, "gamma, beta and Dirichlet draws have no second derivative")
    }
}
