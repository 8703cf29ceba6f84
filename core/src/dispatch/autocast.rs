//! The Autocast key, which converts an op's operands as its [`Autocast`] says.

use crate::base::{DType, DeviceType, Result};
use crate::tensor::{ModeGuard, Modes, Tensor};

/// The dtype that autocast gives an op's floating-point operands. It follows PyTorch's lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Autocast {
    /// They stay as they are.
    Unchanged,
    /// The lower precision, for an op that gains from the matrix units.
    Lower,
    /// For an op that needs float32's range on every device.
    Float32,
    /// For an op that needs it only on an NPU, whose usual lower precision is float16.
    Float32OnNpu,
}

impl Autocast {
    fn dtype(self, device_type: DeviceType, lower: DType) -> Option<DType> {
        match self {
            Self::Unchanged => None,
            Self::Lower => Some(lower),
            Self::Float32 => Some(DType::Float32),
            Self::Float32OnNpu => (device_type == DeviceType::Npu).then_some(DType::Float32),
        }
    }
}

/// Switches autocast off until the guard is dropped.
#[inline]
pub(crate) fn suspend() -> Option<ModeGuard> {
    Modes::current().autocasts().then(|| Modes::scoped(|modes| modes.autocast = [None; _]))
}

fn converted(tensor: &Tensor, rule: Autocast) -> Result<Tensor> {
    let (device_type, dtype) = (tensor.device().device_type(), tensor.dtype());
    let lower = Modes::current().autocast[device_type as usize];
    let eligible = dtype.is_floating_point() && dtype != DType::Float64;
    tensor.to_dtype(lower.filter(|_| eligible).and_then(|lower| rule.dtype(device_type, lower)).unwrap_or(dtype))
}

/// Converts an op's operands, and makes the call with autocast off.
#[cold]
pub(super) fn cast_and_call<T>(
    rule: Autocast,
    inputs: &[&Tensor],
    call: impl FnOnce(&[&Tensor]) -> Result<T>,
) -> Result<T> {
    let inputs = inputs.iter().map(|input| converted(input, rule)).collect::<Result<Vec<_>>>()?;
    let _exact = suspend();
    call(&inputs.iter().collect::<Vec<_>>())
}

impl Tensor {
    /// For a composite that checks dtypes before it reaches an op: this tensor in autocast's lower precision.
    pub(crate) fn autocast_lower(&self) -> Result<Self> {
        if Modes::current().autocasts() { converted(self, Autocast::Lower) } else { Ok(self.clone()) }
    }

    /// For a composite that autocast runs in the widest dtype of two operands: both as `rule` says, if they differ.
    pub(crate) fn autocast_widest(&self, other: &Self, rule: Autocast) -> Result<(Self, Self)> {
        let rule = if self.dtype() == other.dtype() { Autocast::Unchanged } else { rule };
        Ok((converted(self, rule)?, converted(other, rule)?))
    }

    /// For a composite that autocast runs in float32: this tensor as that, if autocast is on for its device.
    pub(crate) fn autocast_float32(&self) -> Result<Self> {
        if Modes::current().autocasts() { converted(self, Autocast::Float32) } else { Ok(self.clone()) }
    }
}
