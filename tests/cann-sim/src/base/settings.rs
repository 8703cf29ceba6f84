//! What is simulated, as the environment describes it.

use std::ffi::CStr;
use std::str::FromStr;
use std::sync::LazyLock;

/// The chip on every simulated card.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Chip {
    /// Atlas A2: true float32 products, and bfloat16.
    #[default]
    Ascend910B,
    /// The first training chip: products through float16, and no bfloat16.
    Ascend910A,
    /// A 910A whose toolkit has no ACLNN operators.
    NoAclnn,
    /// A 910B, but for the few ways in which a 950's operators are known to differ.
    Ascend950,
    /// The inference cards' chip: much like a 910A, without HCCL's broadcast.
    Ascend310P,
    /// The chip of developer boards, where many operators are missing or broken, and which has no HCCL.
    Ascend310B,
}

/// How the toolkit divides its functions among libraries.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Layout {
    /// CANN 8.0 to 8.3.
    #[default]
    Eight,
    /// CANN 8.5 and later, without the deprecated libraries.
    Split,
}

impl Chip {
    pub(crate) fn setting(self) -> &'static str {
        ["910B", "910A", "no-aclnn", "950", "310P", "310B"][self as usize]
    }

    pub(crate) fn soc_name(self) -> &'static CStr {
        [c"Ascend910B4", c"Ascend910A", c"Ascend910ProA", c"Ascend950PR_9599", c"Ascend310P3", c"Ascend310B4"]
            [self as usize]
    }
}

impl Layout {
    pub(crate) fn setting(self) -> &'static str {
        ["8", "split"][self as usize]
    }
}

impl FromStr for Chip {
    type Err = &'static str;
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let chips =
            [Self::Ascend910B, Self::Ascend910A, Self::NoAclnn, Self::Ascend950, Self::Ascend310P, Self::Ascend310B];
        chips.into_iter().find(|chip| chip.setting() == text).ok_or("expected 910B, 910A, 310P, 310B, 950 or no-aclnn")
    }
}

impl FromStr for Layout {
    type Err = &'static str;
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        [Self::Eight, Self::Split].into_iter().find(|layout| layout.setting() == text).ok_or("expected 8 or split")
    }
}

/// Which work runs first, of what streams do not order among themselves.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Order {
    /// Only what a wait needs runs, so a stream reads what another has yet to write.
    #[default]
    Lazy,
    /// At a wait, the stream with the newest work runs first, so it overwrites what another has yet to read.
    Newest,
}

impl FromStr for Order {
    type Err = &'static str;
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        [Self::Lazy, Self::Newest].into_iter().find(|order| order.setting() == text).ok_or("expected lazy or newest")
    }
}

impl Order {
    fn setting(self) -> &'static str {
        ["lazy", "newest"][self as usize]
    }
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub chip: Chip,
    pub layout: Layout,
    pub order: Order,
    pub devices: usize,
    pub memory: usize,
    pub faults: String,
    pub stats: String,
}

impl Default for Settings {
    fn default() -> Self {
        let (chip, layout, order, faults, stats) = Default::default();
        Self { chip, layout, order, devices: 2, memory: 8 << 30, faults, stats }
    }
}

impl Settings {
    pub fn from_env() -> Result<Self, String> {
        let default = Self::default();
        Ok(Self {
            chip: variable("CANN_SIM_CHIP", default.chip)?,
            layout: variable("CANN_SIM_LAYOUT", default.layout)?,
            order: variable("CANN_SIM_ORDER", default.order)?,
            devices: variable("CANN_SIM_DEVICES", default.devices)?,
            memory: variable("CANN_SIM_MEMORY", default.memory)?,
            faults: variable("CANN_SIM_FAULTS", default.faults)?,
            stats: variable("CANN_SIM_STATS", default.stats)?,
        })
    }

    pub fn variables(&self) -> [(&'static str, String); 7] {
        [
            ("CANN_SIM_CHIP", self.chip.setting().into()),
            ("CANN_SIM_LAYOUT", self.layout.setting().into()),
            ("CANN_SIM_ORDER", self.order.setting().into()),
            ("CANN_SIM_DEVICES", self.devices.to_string()),
            ("CANN_SIM_MEMORY", self.memory.to_string()),
            ("CANN_SIM_FAULTS", self.faults.clone()),
            ("CANN_SIM_STATS", self.stats.clone()),
        ]
    }
}

fn variable<T: FromStr<Err: std::fmt::Display>>(name: &str, default: T) -> Result<T, String> {
    match std::env::var(name) {
        Ok(text) if !text.is_empty() => text.parse().map_err(|problem| format!("{name}={text}: {problem}")),
        _ => Ok(default),
    }
}

/// This process's settings. The harness has checked them, unless someone changed them behind its back.
pub static SETTINGS: LazyLock<Settings> =
    LazyLock::new(|| Settings::from_env().unwrap_or_else(|problem| panic!("cann-sim: {problem}")));

/// Whether the chip is a 910B or a later one.
pub fn is_910b() -> bool {
    SETTINGS.chip == Chip::Ascend910B || is_950()
}

pub fn is_910a() -> bool {
    matches!(SETTINGS.chip, Chip::Ascend910A | Chip::NoAclnn)
}

pub fn is_310p() -> bool {
    SETTINGS.chip == Chip::Ascend310P
}

pub fn is_310b() -> bool {
    SETTINGS.chip == Chip::Ascend310B
}

pub fn is_950() -> bool {
    SETTINGS.chip == Chip::Ascend950
}
