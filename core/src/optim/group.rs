//! Parameter groups, and what an update rule sees of one parameter.

use crate::base::{DType, Result, ensure};
use crate::ops::public::zeros;
use crate::signature::{FromValue, setting};
use crate::tensor::Tensor;
use crate::value::{Dict, Value};

/// What an optimizer trains: tensors, or dicts that each have `params` and may override the optimizer's settings.
#[derive(Clone, Debug)]
pub struct Parameters(pub(super) Vec<Dict>);

impl From<Vec<Tensor>> for Parameters {
    fn from(parameters: Vec<Tensor>) -> Self {
        Self(vec![Dict::from_iter([("params", parameters)])])
    }
}

impl From<Vec<Dict>> for Parameters {
    fn from(groups: Vec<Dict>) -> Self {
        Self(groups)
    }
}

impl FromValue for Parameters {
    fn expected() -> String {
        "a list of tensors, such as model.parameters(), or of parameter groups".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(Vec::<Tensor>::from_value(value)?.map(Self::from).or(Vec::<Dict>::from_value(value)?.map(Self::from)))
    }
}

/// Named settings in a dict. A script may edit it at any time, so each step reads it anew.
#[derive(Clone, Debug)]
pub struct Settings(pub(super) Dict);

impl Settings {
    /// A setting such as `lr`, or an error if it is missing or no number.
    pub fn number(&self, name: &str) -> Result<f64> {
        self.get(name)
    }

    /// All the settings.
    pub fn entries(&self) -> &Dict {
        &self.0
    }

    pub(super) fn get<T: FromValue>(&self, name: &str) -> Result<T> {
        setting(name, self.0.field(name))
    }

    pub(super) fn set(&self, name: &str, value: impl Into<Value>) {
        self.0.insert(name, value);
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.field(name).is_some()
    }
}

/// Declares an optimizer's options, which are also the keys of its parameter groups.
macro_rules! settings {
    ($(#[$meta:meta])* pub struct $name:ident { $($(#[$doc:meta])* $field:ident: $type:ty = $default:expr,)+ }) => {
        $crate::base::options! {
            $(#[$meta])*
            pub struct $name { $($(#[$doc])* $field: $type = $default,)+ }
        }

        impl $name {
            fn defaults(&self) -> $crate::Dict {
                [$((stringify!($field), $crate::Value::from(self.$field.clone()))),+].into_iter().collect()
            }

            fn read(group: &$crate::optim::group::Settings) -> $crate::Result<Self> {
                let settings = Self { $($field: group.get(stringify!($field))?,)+ };
                settings.check().map(|()| settings)
            }
        }
    };
}

pub(super) use settings;

pub(super) fn require_not_negative(settings: &[(&str, f64)]) -> Result<()> {
    for (name, value) in settings {
        ensure!(*value >= 0.0, Argument, "`{name}` must not be negative, and is {value}");
    }
    Ok(())
}

pub(super) fn require_betas((first, second): (f64, f64)) -> Result<()> {
    for beta in [first, second] {
        ensure!((0.0..1.0).contains(&beta), Argument, "`betas` must be at least 0 and below 1, and one is {beta}");
    }
    Ok(())
}

/// A parameter that is about to be updated.
#[derive(Debug)]
#[non_exhaustive]
pub struct Slot {
    /// It is changed in place.
    pub parameter: Tensor,
    /// The parameter's gradient.
    pub grad: Tensor,
    /// What the algorithm keeps for this parameter, under PyTorch's keys.
    pub state: Dict,
}

impl Slot {
    /// A tensor of state, if it has been made.
    pub(super) fn existing(&self, name: &str) -> Result<Option<Tensor>> {
        setting(name, Some(self.state.field(name).unwrap_or_default()))
    }

    pub(super) fn kept(&self, name: &str, make: impl FnOnce() -> Result<Tensor>) -> Result<Tensor> {
        self.existing(name)?.map_or_else(|| make().inspect(|made| _ = self.state.insert(name, made)), Ok)
    }

    /// A tensor of state like the parameter, which starts out full of `start`.
    pub fn buffer(&self, name: &str, start: f64) -> Result<Tensor> {
        self.kept(name, || self.parameter.full_like(start))
    }

    /// As in PyTorch, the count is a tensor on the CPU.
    pub(super) fn step_count(&self) -> Result<Tensor> {
        self.kept("step", || zeros([0_i64; 0], DType::default().widened()))
    }

    /// Gives `take` the step's number, from 1, and counts the step if it succeeds.
    pub fn counted_step(&self, take: impl FnOnce(f64) -> Result<()>) -> Result<()> {
        let count = self.step_count()?;
        take(count.item::<f64>()? + 1.0)?;
        count.add_(1.0).map(drop)
    }
}
