//! Scaling a loss so that small float16 gradients do not vanish.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::base::{DType, Device, Result, ensure, named, options};
use crate::dispatch::capture::{self, Flag};
use crate::ops::optim::foreach;
use crate::ops::public::{TensorOptions, full};
use crate::optim::Optimizer;
use crate::signature::{family, setting};
use crate::tensor::{Tensor, no_grad};
use crate::value::{Dict, Object, ObjectType, Value};

options! {
    /// The options of [`GradScaler`].
    pub struct GradScalerOptions {
        /// The first scale.
        init_scale: f64 = 65536.0,
        /// Multiplies the scale after `growth_interval` good steps in a row.
        growth_factor: f64 = 2.0,
        /// Multiplies the scale after a step with an infinite or NaN gradient.
        backoff_factor: f64 = 0.5,
        /// See `growth_factor`.
        growth_interval: usize = 2000,
        /// If false, the scale stays as it is. Steps that overflowed are still skipped.
        dynamic: bool = true,
        /// If false, the scaler changes nothing.
        enabled: bool = true,
    }
}

/// Scales losses up, scales gradients back down, skips steps that overflowed, and adapts the scale.
///
/// Each iteration calls [`scale`](Self::scale) on the loss, `backward`, [`step`](Self::step) and
/// [`update`](Self::update).
#[derive(Debug)]
pub struct GradScaler(Arc<Mutex<State>>);

// Released programs may rely on it. Only the graphs that have captured this scaler share its state.
impl std::panic::UnwindSafe for GradScaler {}

#[derive(Debug)]
struct State {
    options: GradScalerOptions,
    scale: f32,
    good_steps: usize,
    /// What has happened to each optimizer since the last update.
    rounds: HashMap<usize, Round>,
}

#[derive(Debug)]
struct Round {
    overflowed: bool,
    stepped: bool,
}

/// Multiplies each gradient by the `factor` of its device. For each device, it gives 1 if any was infinite or NaN.
fn unscale(optimizer: &Optimizer, factor: impl Fn(Device) -> Result<Tensor>) -> Result<Vec<Tensor>> {
    let _untracked = no_grad();
    let grads: Vec<Tensor> = optimizer.parameters()?.iter().filter_map(Tensor::grad).collect();
    let is_wide = grads.iter().all(|grad| grad.dtype() != DType::Float16);
    ensure!(is_wide, DType, "float16 gradients cannot be unscaled; keep the parameters in float32");
    let mut found = foreach::unscale_all(&grads, factor)?;
    // Every rank must pass over the step if any has found one in its shards.
    if let Some((device, shard)) = optimizer.parameters()?.iter().find_map(|one| Some((one.device(), one.shard()?))) {
        let none = full([0_i64; 0], 0.0, TensorOptions::from(device).dtype(DType::Float32))?;
        let own = found.iter().try_fold(none, |any, found| any.add(found.to(device)?.sum()?))?;
        found = vec![(shard.gather)("the search for overflows", &own)?.sum()?.clamp_max(1.0)?];
    }
    Ok(found)
}

impl State {
    fn begin_round(&mut self, optimizer: usize, overflowed: impl FnOnce(f32) -> Result<bool>) -> Result<()> {
        ensure!(!self.rounds.contains_key(&optimizer), Argument, "{UNSCALED_ALREADY}");
        let overflowed = overflowed(self.scale)?;
        self.rounds.insert(optimizer, Round { overflowed, stepped: false });
        Ok(())
    }

    /// Notes an optimizer's step, and tells whether it is to be skipped.
    fn count_step(&mut self, optimizer: usize) -> Result<bool> {
        let Some(round) = self.rounds.get_mut(&optimizer) else { return Ok(false) };
        ensure!(!round.stepped, Argument, "this optimizer has stepped already; call update() after each step()");
        round.stepped = true;
        Ok(round.overflowed)
    }
}

const UNSCALED_ALREADY: &str = "this optimizer's gradients are unscaled already; call update() after each step()";
const UPDATED_ALREADY: &str = "a graph can hold only one update() of a scaler, after all that uses the scale";

/// In a graph the scale is fed, the card decides whether to step, and the host keeps its books after each replay.
impl GradScaler {
    fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    fn fed_scale(&self, form: fn(f32) -> f32) -> Result<Tensor> {
        ensure!(!capture::has_note((self.address(), 0))?, Unsupported, "{UPDATED_ALREADY}");
        let state = self.0.clone();
        capture::feed_numbers(move || Ok([form(state.lock().scale).into()])).map(|[scale]| scale)
    }

    fn capture_unscale(&self, optimizer: &Optimizer) -> Result<Flag> {
        let (factor, id, state) = (self.fed_scale(f32::recip)?, optimizer.id(), self.0.clone());
        let found = unscale(optimizer, |device| factor.to(device))?.pop().map_or_else(|| factor.zeros_like(), Ok)?;
        let flag = Flag::new(found.ne(0)?)?;
        ensure!(capture::note((self.address(), id), Some(flag.clone()))?, Argument, "{UNSCALED_ALREADY}");
        let (earlier, overflowed) = (state.clone(), flag.clone());
        capture::before_replay(move || {
            ensure!(!earlier.lock().rounds.contains_key(&id), Argument, "{UNSCALED_ALREADY}");
            Ok(())
        })?;
        capture::after_replay(move || state.lock().begin_round(id, |_| overflowed.read())).map(|()| flag)
    }

    fn capture_step(&self, optimizer: &Optimizer) -> Result<()> {
        let (id, state) = (optimizer.id(), self.0.clone());
        let flag = capture::noted((self.address(), id))?.map_or_else(|| self.capture_unscale(optimizer), Ok)?;
        capture::after_replay(move || state.lock().count_step(id).map(drop))?;
        capture::skipping_if(flag, || optimizer.step())
    }

    fn capture_update(&self) -> Result<()> {
        ensure!(capture::note((self.address(), 0), None)?, Unsupported, "{UPDATED_ALREADY}");
        let scaler = Self(self.0.clone());
        capture::after_replay(move || scaler.update())
    }
}

impl GradScaler {
    /// A scaler with the given options.
    pub fn new(options: GradScalerOptions) -> Result<Self> {
        let GradScalerOptions { init_scale, growth_factor, backoff_factor, .. } = options;
        ensure!(growth_factor > 1.0, Argument, "growth_factor must be above 1, not {growth_factor}");
        ensure!(backoff_factor < 1.0, Argument, "backoff_factor must be below 1, not {backoff_factor}");
        Ok(Self(Arc::new(Mutex::new(State {
            options,
            scale: init_scale as f32,
            good_steps: 0,
            rounds: HashMap::new(),
        }))))
    }

    /// Whether the scaler does anything.
    pub fn is_enabled(&self) -> bool {
        self.0.lock().options.enabled
    }

    /// The present scale.
    pub fn get_scale(&self) -> f64 {
        if self.is_enabled() { self.0.lock().scale.into() } else { 1.0 }
    }

    /// `loss` times the scale.
    pub fn scale(&self, loss: &Tensor) -> Result<Tensor> {
        if !self.is_enabled() {
            return Ok(loss.clone());
        }
        let loss = loss.to_wide()?;
        if capture::is_capturing() { loss.mul(self.fed_scale(|scale| scale)?) } else { loss.mul(self.get_scale()) }
    }

    /// Scales an optimizer's gradients back down ahead of [`step`](Self::step), so that they can be clipped.
    ///
    /// A card is waited for once.
    pub fn unscale_(&self, optimizer: &Optimizer) -> Result<()> {
        if !self.is_enabled() {
            return Ok(());
        }
        if capture::is_capturing() {
            return named("unscale_", || self.capture_unscale(optimizer).map(drop));
        }
        self.0.lock().begin_round(optimizer.id(), |scale| {
            let factor = |device| full([0_i64; 0], scale.recip(), TensorOptions::from(device).dtype(DType::Float32));
            let found = named("unscale_", || unscale(optimizer, factor))?;
            found.iter().try_fold(false, |any, found| Ok(any | found.item::<bool>()?))
        })
    }

    /// Unscales the gradients and takes the optimizer's step, unless one of them is infinite or NaN.
    pub fn step(&self, optimizer: &Optimizer) -> Result<()> {
        if self.is_enabled() && capture::is_capturing() {
            return self.capture_step(optimizer);
        }
        if !self.0.lock().rounds.contains_key(&optimizer.id()) {
            self.unscale_(optimizer)?;
        }
        let is_skipped = self.0.lock().count_step(optimizer.id())?;
        if is_skipped { Ok(()) } else { optimizer.step() }
    }

    /// Ends an iteration: lowers the scale after an overflow, and raises it after enough good steps.
    pub fn update(&self) -> Result<()> {
        if self.is_enabled() && capture::is_capturing() {
            return self.capture_update();
        }
        let State { options, scale, good_steps, rounds } = &mut *self.0.lock();
        ensure!(!rounds.is_empty() || !options.enabled, Argument, "update() must follow a step() of the scaler");
        let overflowed = std::mem::take(rounds).values().any(|round| round.overflowed);
        if !options.dynamic {
            return Ok(());
        }
        if overflowed {
            (*scale, *good_steps) = ((f64::from(*scale) * options.backoff_factor) as f32, 0);
        } else if *good_steps + 1 < options.growth_interval {
            *good_steps += 1;
        } else {
            let grown = (f64::from(*scale) * options.growth_factor) as f32;
            (*scale, *good_steps) = (if grown.is_finite() { grown } else { *scale }, 0);
        }
        Ok(())
    }

    fn restart_at(&self, scale: f64) {
        let mut state = self.0.lock();
        (state.scale, state.rounds) = (scale as f32, HashMap::new());
    }

    /// What is needed to resume, under PyTorch's keys; nothing if the scaler is disabled.
    pub fn state_dict(&self) -> Dict {
        let State { options, scale, good_steps, .. } = &*self.0.lock();
        let entries = [
            ("scale", Value::from(*scale)),
            ("growth_factor", options.growth_factor.into()),
            ("backoff_factor", options.backoff_factor.into()),
            ("growth_interval", options.growth_interval.into()),
            ("_growth_tracker", (*good_steps).into()),
        ];
        entries.into_iter().filter(|_| options.enabled).collect()
    }

    /// Resumes from a [`state_dict`](Self::state_dict).
    pub fn load_state_dict(&self, saved: &Dict) -> Result<()> {
        if self.is_enabled() {
            let (number, count) =
                (|name| setting::<f64>(name, saved.field(name)), |name| setting::<usize>(name, saved.field(name)));
            let dynamic = self.0.lock().options.dynamic;
            let options = GradScalerOptions::default()
                .dynamic(dynamic)
                .init_scale(number("scale")?)
                .growth_factor(number("growth_factor")?)
                .backoff_factor(number("backoff_factor")?)
                .growth_interval(count("growth_interval")?);
            let (good_steps, scale) = (count("_growth_tracker")?, Self::new(options.clone())?.get_scale() as f32);
            *self.0.lock() = State { options, scale, good_steps, rounds: HashMap::new() };
        }
        Ok(())
    }
}

impl ObjectType for GradScaler {
    fn type_name(&self) -> &'static str {
        "GradScaler"
    }
}

type Scaler = Arc<GradScaler>;

fn scale_all(scaler: &GradScaler, losses: &Value) -> Result<Value> {
    let each = |losses: &[Value]| losses.iter().map(|loss| scale_all(scaler, loss)).collect::<Result<_>>();
    match losses {
        Value::List(losses) => each(losses).map(Value::List),
        Value::Tuple(losses) => each(losses).map(Value::Tuple),
        loss => scaler.scale(&setting("outputs", Some(loss.clone()))?).map(Value::from),
    }
}

family! {
    /// Scales losses so that small float16 gradients do not vanish. It serves any device.
    /// >>> torch.amp.GradScaler("cpu").get_scale()
    [torch, "torch.amp"] fn GradScaler(
        device: Device = "npu", init_scale: f64 = 65536.0, growth_factor: f64 = 2.0, backoff_factor: f64 = 0.5,
        growth_interval: usize = 2000, enabled: bool = true,
    ) => {
        let _ = device;
        let options = GradScalerOptions { init_scale, growth_factor, backoff_factor, growth_interval, dynamic: true, enabled };
        Object::new(GradScaler::new(options)?)
    };
    /// A `torch.amp.GradScaler` with torch_npu's arguments. Unless it is `dynamic`, its scale stays as it is.
    /// >>> torch.npu.amp.GradScaler(1024.0, dynamic=False).get_scale()
    ["torch.npu.amp"] fn GradScaler(
        init_scale: f64 = 65536.0, growth_factor: f64 = 2.0, backoff_factor: f64 = 0.5, growth_interval: usize = 2000,
        dynamic: bool = true, enabled: bool = true,
    ) => {
        let options = GradScalerOptions { init_scale, growth_factor, backoff_factor, growth_interval, dynamic, enabled };
        Object::new(GradScaler::new(options)?)
    };
    /// A loss times the scale, or each of a list of losses.
    /// >>> torch.amp.GradScaler().scale(torch.ones(1))
    [GradScaler] fn scale(scaler: Scaler, outputs: Value) => scale_all(&scaler, &outputs);
    /// Scales an optimizer's gradients back down ahead of `step`, so that they can be clipped.
    /// >>> torch.amp.GradScaler().unscale_(torch.optim.SGD(nn.Linear(1, 1).parameters()))
    [GradScaler] fn unscale_(scaler: Scaler, optimizer: Optimizer) => scaler.unscale_(&optimizer);
    /// Unscales the gradients and takes the optimizer's step, unless one of them is infinite or NaN.
    /// >>> torch.amp.GradScaler().step(torch.optim.SGD(nn.Linear(1, 1).parameters()))
    [GradScaler] fn step(scaler: Scaler, optimizer: Optimizer) => scaler.step(&optimizer);
    /// Ends an iteration, and adapts the scale or sets it to `new_scale`.
    /// >>> torch.amp.GradScaler().update(128.0)
    [GradScaler] fn update(scaler: Scaler, new_scale: Option<f64> = None) => match new_scale {
        Some(scale) => capture::refuse_in_capture("setting the scale").map(|()| scaler.restart_at(scale))?,
        None => scaler.update()?,
    };
    /// The present scale.
    /// >>> torch.amp.GradScaler(init_scale=8.0).get_scale()
    [GradScaler] fn get_scale(scaler: Scaler) => capture::refuse_in_capture("reading the scale").map(|()| scaler.get_scale());
    /// Whether the scaler does anything.
    /// >>> torch.amp.GradScaler(enabled=False).is_enabled()
    [GradScaler] fn is_enabled(scaler: Scaler) => scaler.is_enabled();
    /// What is needed to resume.
    /// >>> torch.amp.GradScaler().state_dict()
    [GradScaler] fn state_dict(scaler: Scaler) => scaler.state_dict();
    /// Resumes from a `state_dict`.
    /// >>> torch.amp.GradScaler().load_state_dict(torch.amp.GradScaler(init_scale=8.0).state_dict())
    [GradScaler] fn load_state_dict(scaler: Scaler, state_dict: Dict) => scaler.load_state_dict(&state_dict);
}
