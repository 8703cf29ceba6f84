//! The handle that every transform is, and the draws of the random ones.

use std::fmt;
use std::sync::Arc;

use super::picture::Form;
use crate::base::{DType, Device, Result, Tracer, default_generator, ensure};
use crate::ops::public::{TensorOptions, zeros};
use crate::tensor::Tensor;
use crate::value::{Object, Value};

/// Each level of `Compose` takes stack.
const DEEPEST: usize = 32;

type Change = Arc<dyn Fn(&Tensor, Form) -> Result<Tensor> + Send + Sync>;

/// A change to an image, or several in a row.
///
/// ```
/// use mindtorch::transforms::{ResizeOptions, Transform};
/// let prepare = Transform::compose([
///     Transform::resize(32, ResizeOptions::default())?,
///     Transform::center_crop(28)?,
///     Transform::to_tensor(),
///     Transform::normalize(&[0.5], &[0.25], false)?,
/// ])?;
/// assert_eq!(prepare.apply(&mindtorch::rand([3, 60, 80], ())?)?.shape(), [3, 28, 28]);
/// # Ok::<(), mindtorch::Error>(())
/// ```
#[derive(Clone)]
pub struct Transform {
    pub(super) name: &'static str,
    /// What it prints, and what a script reads as its attributes.
    pub(super) settings: Vec<(&'static str, Value)>,
    pub(super) action: Action,
}

#[derive(Clone)]
pub(super) enum Action {
    /// It draws no random numbers.
    Fixed(Change),
    Random(Change),
    ToTensor,
    /// It may be a script's, which only the script's thread can run.
    Call(Object),
    Compose(Vec<Transform>),
}

impl Transform {
    pub(super) fn fixed(
        name: &'static str,
        settings: Vec<(&'static str, Value)>,
        change: impl Fn(&Tensor, Form) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Self {
        Self { name, settings, action: Action::Fixed(Arc::new(change)) }
    }

    pub(super) fn random(
        name: &'static str,
        settings: Vec<(&'static str, Value)>,
        change: impl Fn(&Tensor, Form) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Self {
        Self { name, settings, action: Action::Random(Arc::new(change)) }
    }

    /// The transforms one after another.
    pub fn compose(transforms: impl Into<Vec<Self>>) -> Result<Self> {
        let all = Self { name: "Compose", settings: Vec::new(), action: Action::Compose(transforms.into()) };
        ensure!(all.depth() <= DEEPEST, Argument, "Compose is nested more than {DEEPEST} deep");
        Ok(all)
    }

    /// Gives floating point from 0 to 1, and ends the steps that compute as Pillow does.
    pub fn to_tensor() -> Self {
        Self { name: "ToTensor", settings: Vec::new(), action: Action::ToTensor }
    }

    /// A step of your own. Before [`Transform::to_tensor`] too, it gets floating point from 0 to 1.
    pub fn lambda(function: impl Fn(&Tensor) -> Result<Tensor> + Send + Sync + 'static) -> Self {
        Self::of(Object::function(move |arguments| function(arguments.tensors(["img"])?[0]).map(Value::from)))
    }

    /// The transform that `callable` is, or else one that calls it.
    pub(super) fn of(callable: Object) -> Self {
        let own = callable.downcast_ref::<Self>().cloned();
        own.unwrap_or(Self { name: "Lambda", settings: Vec::new(), action: Action::Call(callable) })
    }

    pub(super) fn parts(&self) -> &[Self] {
        if let Action::Compose(parts) = &self.action { parts } else { &[] }
    }

    fn depth(&self) -> usize {
        self.parts().iter().map(|part| part.depth() + 1).max().unwrap_or(0)
    }

    pub(super) fn trace_calls(&self, tracer: &mut Tracer) {
        if let Action::Call(function) = &self.action {
            function.trace(tracer);
        }
        self.parts().iter().for_each(|part| part.trace_calls(tracer));
    }
}

impl fmt::Display for Transform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Action::Compose(parts) = &self.action {
            f.write_str("Compose(")?;
            parts.iter().try_for_each(|part| write!(f, "\n    {part}"))?;
            return f.write_str("\n)");
        }
        let show = |(name, value): &(&str, Value)| match value {
            Value::Str(word) => format!("{name}={word}"),
            _ => format!("{name}={value}"),
        };
        write!(f, "{}({})", self.name, self.settings.iter().map(show).collect::<Vec<_>>().join(", "))
    }
}

impl fmt::Debug for Transform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

pub(super) fn on_cpu(dtype: DType) -> TensorOptions {
    TensorOptions::from(dtype).device(Device::CPU)
}

/// A float32 from `low` to `high`.
pub(super) fn uniform((low, high): (f64, f64)) -> Result<f64> {
    zeros(1, on_cpu(DType::Float32))?.uniform_(low, high)?.item()
}

/// Where a crop starts, given how many pixels it leaves out.
pub(super) fn offset(spare: usize) -> Result<usize> {
    Ok(default_generator().randint(0, spare as i64 + 1, 1, on_cpu(DType::Int64))?.item::<i64>()? as usize)
}
