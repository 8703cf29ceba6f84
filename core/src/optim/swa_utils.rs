//! Averages of a model's weights over the course of training.

use crate::base::{DType, Device, Result, ensure, error, named, options};
use crate::nn::{Layer, Module};
use crate::ops::public::{TensorOptions, zeros};
use crate::signature::{Callable, family, setting};
use crate::tensor::{Tensor, no_grad};
use crate::value::{Arguments, Object, Value};

options! {
    /// A copy of a model that holds the average of its weights: an even one, unless a function says otherwise.
    ///
    /// ```
    /// use mindtorch::optim::swa_utils::{AveragedModel, get_ema_multi_avg_fn, update_parameters};
    ///
    /// let model = mindtorch::nn::Module::from(mindtorch::nn::Linear::new(2, 1)?);
    /// let averaged = AveragedModel::default().multi_avg_fn(get_ema_multi_avg_fn(0.99)?).build(&model)?;
    /// update_parameters(&averaged, &model)?;
    /// assert_eq!(averaged.tensor("n_averaged")?.item::<i64>()?, 1);
    /// # Ok::<(), mindtorch::Error>(())
    /// ```
    pub struct AveragedModel {
        /// Where the copy is, if not where the model is.
        device: Option<Device> = None,
        /// Gives the new average from the old one, the model's tensor and how many have been averaged.
        avg_fn: Option<Object> = None,
        /// As `avg_fn`, but it takes lists of tensors, and changes the averages in place.
        multi_avg_fn: Option<Object> = None,
        /// Whether the buffers are averaged too. If not, they are copied.
        use_buffers: bool = false,
    }
}

struct Averaging;

impl Layer for Averaging {
    fn class_name(&self) -> &str {
        "AveragedModel"
    }

    fn forward(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        module.child("module")?.call(arguments)
    }
}

impl AveragedModel {
    /// A module whose child `module` is a copy of `model`, and whose buffer `n_averaged` counts the updates.
    pub fn build(&self, model: &Module) -> Result<Module> {
        let is_clear = self.avg_fn.is_none() || self.multi_avg_fn.is_none();
        ensure!(is_clear, Argument, "give `avg_fn` or `multi_avg_fn`, not both");
        let (averaged, copy) = (Module::with_layer(Averaging), model.deep_copy()?);
        if let Some(device) = self.device {
            copy.to(device)?;
        }
        averaged.add_module("module", copy)?;
        let options = TensorOptions::from(self.device.unwrap_or(Device::CPU)).dtype(DType::Int64);
        averaged.register_buffer("n_averaged", zeros([0_i64; 0], options)?, true)?;
        averaged.set_attribute("avg_fn", self.avg_fn.clone())?;
        averaged.set_attribute("multi_avg_fn", self.multi_avg_fn.clone())?;
        averaged.set_attribute("use_buffers", self.use_buffers)?;
        Ok(averaged)
    }
}

/// Each of the average's tensors with the model's, both detached and on the average's device.
fn paired(ours: Vec<Tensor>, theirs: Vec<Tensor>) -> Result<Vec<(Tensor, Tensor)>> {
    let is_alike = ours.iter().map(Tensor::shape).eq(theirs.iter().map(Tensor::shape));
    ensure!(is_alike, Shape, "the model's tensors differ from the average's in number or shape");
    ours.iter().zip(theirs).map(|(ours, theirs)| Ok((ours.detach(), theirs.detach().to(ours.device())?))).collect()
}

/// Folds the present weights of `model` into a module that [`AveragedModel`] has built.
pub fn update_parameters(averaged: &Module, model: &Module) -> Result<()> {
    let _untracked = no_grad();
    named("update_parameters", || {
        let count = averaged.tensor("n_averaged").map_err(|_| error!(Argument, "this is no AveragedModel"))?;
        let (copy, so_far) = (averaged.child("module")?, count.item::<i64>()?);
        let function = |name: &str| setting::<Option<Callable>>(name, averaged.attribute(name));
        let mut mixed = paired(copy.parameters(), model.parameters())?;
        let mut copied = paired(copy.buffers(), model.buffers())?;
        if so_far == 0 {
            copied.append(&mut mixed);
        } else if setting("use_buffers", averaged.attribute("use_buffers"))? {
            mixed.append(&mut copied);
        }
        if let Some(Callable(update)) = function("multi_avg_fn")? {
            while let Some(kind) = mixed.first().map(|(ours, _)| (ours.device(), ours.dtype())) {
                let alike = mixed.extract_if(.., |(ours, _)| (ours.device(), ours.dtype()) == kind);
                let (ours, theirs): (Vec<_>, Vec<_>) = alike.unzip();
                update.call(&[ours.into(), theirs.into(), count.to(kind.0)?.into()])?;
            }
        }
        let mix = function("avg_fn")?;
        for (ours, theirs) in &mixed {
            ours.copy_(&match &mix {
                Some(mix) => {
                    mix.0.call(&[ours.into(), theirs.into(), count.to(ours.device())?.into()])?.into_tensor()?
                }
                None => ours.add(theirs.sub(ours)?.div(so_far as f64 + 1.0)?)?,
            })?;
        }
        copied.iter().try_for_each(|(ours, theirs)| ours.copy_(theirs).map(drop))?;
        count.add_(1).map(drop)
    })
}

fn decayed(ours: &Tensor, theirs: &Tensor, decay: f64) -> Result<Tensor> {
    if ours.dtype().is_floating_point() {
        ours.lerp(&theirs.to_dtype(ours.dtype())?, 1.0 - decay)
    } else {
        ours.mul(decay)?.add(theirs.mul(1.0 - decay)?)
    }
}

fn averager(decay: f64, mix: fn(Option<Value>, Option<Value>, f64) -> Result<Value>) -> Result<Object> {
    ensure!((0.0..=1.0).contains(&decay), Argument, "`decay` must be from 0 to 1, and is {decay}");
    Ok(Object::function(move |arguments| {
        let _untracked = no_grad();
        let [ours, theirs, _] = arguments.bind(["averaged", "current", "num_averaged"])?;
        mix(ours.cloned(), theirs.cloned(), decay)
    }))
}

/// An `avg_fn` for an exponential moving average, of which `decay` carries over.
pub fn get_ema_avg_fn(decay: f64) -> Result<Object> {
    averager(decay, |ours, theirs, decay| {
        decayed(&setting("averaged", ours)?, &setting("current", theirs)?, decay).map(Value::from)
    })
}

/// A `multi_avg_fn` for an exponential moving average, of which `decay` carries over.
pub fn get_ema_multi_avg_fn(decay: f64) -> Result<Object> {
    averager(decay, |ours, theirs, decay| {
        for (ours, theirs) in paired(setting("averaged", ours)?, setting("current", theirs)?)? {
            ours.copy_(&decayed(&ours, &theirs, decay)?)?;
        }
        Ok(Value::None)
    })
}

pub(super) mod rows {
    use super::*;

    family! {
        /// A copy of a model, as its child `module`, that holds the average of its weights: an even one, unless a
        /// function says otherwise.
        /// >>> torch.optim.swa_utils.AveragedModel(nn.Linear(2, 1))(torch.ones(2))
        ["torch.optim.swa_utils"] fn AveragedModel(
            model: Module, device: Option<Device> = None, avg_fn: Option<Callable> = None,
            multi_avg_fn: Option<Callable> = None, use_buffers: bool = false,
        ) => {
            let [avg_fn, multi_avg_fn] = [avg_fn, multi_avg_fn].map(|function| function.map(|function| function.0));
            AveragedModel { device, avg_fn, multi_avg_fn, use_buffers }.build(&model)
        };
        /// Folds a model's present weights into an AveragedModel.
        /// >>> let model = nn.Linear(2, 1); torch.optim.swa_utils.AveragedModel(model).update_parameters(model)
        [Module] fn update_parameters(averaged: Module, model: Module) => update_parameters(&averaged, &model);
        /// An `avg_fn` for an exponential moving average.
        /// >>> torch.optim.swa_utils.get_ema_avg_fn(0.9)(torch.ones(1), torch.zeros(1), 1)
        ["torch.optim.swa_utils"] fn get_ema_avg_fn(decay: f64 = 0.999) => get_ema_avg_fn(decay);
        /// A `multi_avg_fn` for an exponential moving average.
        /// >>> const swa = torch.optim.swa_utils;
        /// >>> swa.AveragedModel(nn.Linear(2, 1), multi_avg_fn=swa.get_ema_multi_avg_fn(0.99))
        ["torch.optim.swa_utils"] fn get_ema_multi_avg_fn(decay: f64 = 0.999) => get_ema_multi_avg_fn(decay);
    }
}
