//! Where a tensor lives.

use std::fmt;
use std::str::FromStr;

use super::{Error, Result, error};

/// A kind of device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceType {
    /// The host's processors and memory.
    #[default]
    Cpu,
    /// Shapes and dtypes without memory.
    Meta,
    /// An Ascend card.
    Npu,
}

impl DeviceType {
    pub(crate) const ALL: [Self; 3] = [Self::Cpu, Self::Meta, Self::Npu];

    /// The name used in device strings.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Meta => "meta",
            Self::Npu => "npu",
        }
    }
}

impl fmt::Display for DeviceType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A kind of device with an optional index.
///
/// On `cpu` and `meta` the index is only a label. A bare `npu` means the current card.
///
/// ```
/// use mindtorch::Device;
///
/// assert_eq!("npu:1".parse::<Device>()?, Device::NPU.with_index(1));
/// # Ok::<(), mindtorch::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Device {
    device_type: DeviceType,
    index: Option<u16>,
}

impl Device {
    /// The CPU.
    pub const CPU: Self = Self::new(DeviceType::Cpu);
    /// The meta device.
    pub const META: Self = Self::new(DeviceType::Meta);
    /// The current Ascend card.
    pub const NPU: Self = Self::new(DeviceType::Npu);

    /// A device without an index.
    pub const fn new(device_type: DeviceType) -> Self {
        Self { device_type, index: None }
    }

    /// The same kind of device with this index.
    pub const fn with_index(self, index: u16) -> Self {
        Self { index: Some(index), ..self }
    }

    /// The kind of device.
    pub const fn device_type(self) -> DeviceType {
        self.device_type
    }

    /// The index, if one was given.
    pub const fn index(self) -> Option<u16> {
        self.index
    }

    /// Whether tensors on the two devices can be operands of one operation.
    pub(crate) fn mixes_with(self, other: Self) -> bool {
        self.device_type == other.device_type && (self.device_type != DeviceType::Npu || self.index == other.index)
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let invalid = || error!(Device, "{text:?} is not a device; write \"cpu\", \"meta\", \"npu\" or \"npu:1\"");
        let (name, digits) = text.split_once(':').map_or((text, None), |(name, digits)| (name, Some(digits)));
        let device_type = DeviceType::ALL.into_iter().find(|kind| kind.name() == name).ok_or_else(invalid)?;
        // The round trip refuses signs and leading zeros.
        let parse = |digits: &str| digits.parse::<u16>().ok().filter(|index| index.to_string() == digits);
        let index = digits.map(|digits| parse(digits).ok_or_else(invalid)).transpose()?;
        Ok(Self { device_type, index })
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.index {
            Some(index) => write!(f, "{}:{index}", self.device_type),
            None => self.device_type.fmt(f),
        }
    }
}
