//! Rotary positions, with the ways of stretching them over a longer context.

use std::f64::consts::TAU;

use mindtorch::internal::{bail, ensure, outside_capture};
use mindtorch::nn::functional::rotary_embedding;
use mindtorch::nn::{self, Compute, Module};
use mindtorch::{Arguments, DType, Device, Dict, Result, Tensor, Value};

use crate::config::{Config, convert};
use crate::json::text_of;

nn::module! {
    /// From hidden states and positions to the cosines and sines that [`rotate`] takes.
    pub(crate) struct Rotary {
        /// No buffer, so that it stays float32 when the model is converted.
        inv_freq: Value,
        attention_scaling: f64,
    }
}

/// Turns each feature of the first half with its partner in the second. `x` is `[batch, length, heads, width]`.
pub(crate) fn rotate(x: &Tensor, [cos, sin]: &[Tensor; 2]) -> Result<Tensor> {
    rotary_embedding(x, cos, sin)
}

impl Compute for Rotary {
    fn compute(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let [hidden, positions] = arguments.tensors(["x", "position_ids"])?;
        let mut speeds = self.inv_freq.clone().into_tensor()?;
        if speeds.device() != hidden.device() {
            speeds = outside_capture(|| speeds.to(hidden.device()))?;
            // It follows the input, so that a card is not sent it for each call.
            if speeds.device() != Device::META {
                module.set_attribute("inv_freq", &speeds)?;
            }
        }
        let angles = positions.to(hidden.device())?.to(DType::Float32)?.unsqueeze(2)?.unsqueeze(3)?.mul(speeds)?;
        let angles = mindtorch::cat(&[&angles, &angles], -1)?;
        let scaled =
            |wave: Tensor| if self.attention_scaling == 1.0 { Ok(wave) } else { wave.mul(self.attention_scaling) };
        Ok(vec![scaled(angles.cos()?)?.to(hidden.dtype())?, scaled(angles.sin()?)?.to(hidden.dtype())?].into())
    }
}

/// `rope_parameters`, from which each setting is taken as it is used.
struct Parameters(Dict);

impl Parameters {
    fn optional(&self, name: &str) -> Result<Option<f64>> {
        convert(name, &self.0.remove(name).unwrap_or_default())
    }

    fn positive(&self, name: &str, default: Option<f64>) -> Result<f64> {
        match self.optional(name)?.or(default) {
            Some(value) if value > 0.0 => Ok(value),
            _ => bail!(Argument, "`rope_parameters` needs a positive `{name}`"),
        }
    }
}

/// For each pair of features, the share of its speed that is divided by the factor.
type Stretch = Box<dyn Fn(usize, f64) -> f64>;

fn llama3(given: &Parameters, trained: f64) -> Result<Stretch> {
    let (low, high) = (given.positive("low_freq_factor", None)?, given.positive("high_freq_factor", None)?);
    Ok(Box::new(move |_, speed| match trained * speed / TAU {
        turns if turns < low => 1.0,
        turns if turns >= high => 0.0,
        turns => (high - turns) / (high - low),
    }))
}

/// Also gives the factor of the cosines and sines.
fn yarn(given: &Parameters, trained: f64, factor: f64, width: f64, theta: f64) -> Result<(Stretch, f64)> {
    let gain = |weight: f64| if factor <= 1.0 { 1.0 } else { 0.1 * weight * factor.ln() + 1.0 };
    let inferred = match (given.optional("mscale")?, given.optional("mscale_all_dim")?) {
        (Some(own), Some(all)) if own != 0.0 && all != 0.0 => gain(own) / gain(all),
        _ => gain(1.0),
    };
    let pair_turning = |turns: f64| width * (trained / (turns * TAU)).ln() / (2.0 * theta.ln());
    let mut low = pair_turning(given.positive("beta_fast", Some(32.0))?);
    let mut high = pair_turning(given.positive("beta_slow", Some(1.0))?);
    if given.optional("truncate")? != Some(0.0) {
        (low, high) = (low.floor(), high.ceil());
    }
    let (low, high) = (low.max(0.0), high.min(width - 1.0));
    let span = if low == high { 0.001 } else { high - low };
    let stretch = Box::new(move |pair: usize, _| ((pair as f64 - low) / span).clamp(0.0, 1.0));
    Ok((stretch, given.optional("attention_factor")?.unwrap_or(inferred)))
}

impl Rotary {
    pub fn build(config: &Config) -> Result<Module> {
        let given = Parameters(config.read::<Dict>("rope_parameters")?.items().into_iter().collect());
        let (width, longest) = (config.size("head_dim")?, config.read::<f64>("max_position_embeddings")?);
        ensure!(width % 2 == 0 && width <= 1 << 16, Argument, "`head_dim` must be even and at most 65536, not {width}");
        let kind = given.0.remove("rope_type").map(|kind| text_of(&kind)).unwrap_or("default".into());
        given.0.remove("type");
        let theta = given.positive("rope_theta", None)?;
        let trained = given.positive("original_max_position_embeddings", Some(longest))?;
        let trained = config.read::<Option<f64>>("original_max_position_embeddings")?.unwrap_or(trained);
        let (factor, (stretch, attention_scaling)): (f64, (Stretch, f64)) = match kind.as_str() {
            "default" => (1.0, (Box::new(|_, _| 0.0), 1.0)),
            "linear" => (given.positive("factor", None)?, (Box::new(|_, _| 1.0), 1.0)),
            "llama3" => (given.positive("factor", None)?, (llama3(&given, trained)?, 1.0)),
            "yarn" => {
                let factor = given.positive("factor", Some(longest / trained))?;
                (factor, yarn(&given, trained, factor, width as f64, theta)?)
            }
            _ => {
                bail!(Unsupported, "the `rope_type` '{kind}' is not implemented; default, linear, llama3 and yarn are")
            }
        };
        for (name, value) in given.0.items() {
            let name = text_of(name.value());
            let is_whole = name == "partial_rotary_factor" && convert::<f64>(&name, &value)? == 1.0;
            ensure!(is_whole, Unsupported, "`{name}` = {value} is not implemented for the `rope_type` '{kind}'");
        }
        let speed = |pair: usize| {
            // Rounded as transformers rounds it, since a far position multiplies the last bit.
            let period = theta.powf(((2 * pair) as f32 / width as f32).into()) as f32;
            let speed = f64::from(period.recip());
            let share = stretch(pair, speed);
            (speed * (1.0 - share) + speed / factor * share) as f32
        };
        let inv_freq = Tensor::from_slice(&(0..width / 2).map(speed).collect::<Vec<_>>(), width / 2)?.into();
        Self { inv_freq, attention_scaling }.into_module_named(config.class("RotaryEmbedding")?)
    }
}
