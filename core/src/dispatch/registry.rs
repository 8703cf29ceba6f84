//! One typed kernel slot per op and device type.

use std::panic::Location;
use std::sync::{Once, OnceLock};

use super::{Autocast, Call, Op};
use crate::base::{DeviceType, Result};

/// What a kernel did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It wrote the outputs, or queued their writing.
    Done,
    /// It cannot handle these inputs and wrote nothing, so the op decomposes.
    Declined,
}

impl From<()> for Outcome {
    fn from((): ()) -> Self {
        Self::Done
    }
}

type Kernel<O> = dyn Fn(&O, &mut Call<'_>) -> Result<Outcome> + Send + Sync;

struct Slot<O> {
    kernel: Box<Kernel<O>>,
    /// The source file that registered it.
    file: &'static str,
}

/// The kernel slots of one op.
pub struct Kernels<O>([OnceLock<Slot<O>>; DeviceType::ALL.len()]);

impl<O> Kernels<O> {
    /// Empty slots.
    pub const fn empty() -> Self {
        Self([const { OnceLock::new() }; DeviceType::ALL.len()])
    }

    #[inline]
    pub(super) fn get(&self, device_type: DeviceType) -> Option<&Kernel<O>> {
        self.slot(device_type).map(|slot| &*slot.kernel)
    }

    #[inline]
    fn slot(&self, device_type: DeviceType) -> Option<&Slot<O>> {
        let slot = &self.0[device_type as usize];
        let after_registering = || {
            static CPU_KERNELS: Once = Once::new();
            CPU_KERNELS.call_once(crate::cpu::register_kernels);
            slot.get()
        };
        slot.get().or_else(after_registering)
    }
}

/// An op with a name and kernel slots, as `family!` declares them.
pub trait Registered: Sized + 'static {
    /// The name in errors, listings and `MINDTORCH_NPU_DISABLE`.
    const NAME: &'static str;

    /// The op's slots.
    fn kernels() -> &'static Kernels<Self>;
}

/// Fills an op's slot for a device type, unless it is filled already. The kernel returns `()` or an [`Outcome`].
#[track_caller]
pub fn register<O: Op, R: Into<Outcome>>(
    device_type: DeviceType,
    kernel: impl Fn(&O, &mut Call<'_>) -> Result<R> + Send + Sync + 'static,
) {
    let file = Location::caller().file();
    let kernel = Box::new(move |op: &O, call: &mut Call<'_>| kernel(op, call).map(Into::into));
    O::kernels().0[device_type as usize].get_or_init(|| Slot { kernel, file });
}

/// An op's line in a listing of what each device supports.
#[derive(Clone, Copy, Debug)]
pub struct OpEntry {
    /// See [`Registered::NAME`].
    pub name: &'static str,
    /// Whether a kernel is registered for a device type. Meta has one for every op.
    pub has_kernel: fn(DeviceType) -> bool,
    /// The source file that registered that kernel.
    pub kernel_file: fn(DeviceType) -> Option<&'static str>,
    /// See [`Op::AUTOCAST`].
    pub autocast: Autocast,
    /// Fills an empty slot with a kernel that reports the op's name and declines, which shows what a call runs.
    pub watch: fn(DeviceType, report: fn(&'static str)),
}

impl OpEntry {
    /// The entry of an op.
    pub const fn of<O: Op>() -> Self {
        Self {
            name: O::NAME,
            has_kernel: |device| device == DeviceType::Meta || O::kernels().get(device).is_some(),
            kernel_file: |device| O::kernels().slot(device).map(|slot| slot.file),
            autocast: O::AUTOCAST,
            watch: |device, report| {
                register(device, move |_: &O, _| {
                    report(O::NAME);
                    Ok(Outcome::Declined)
                });
            },
        }
    }
}

/// Gives each op its name and kernel slots.
#[doc(hidden)]
#[macro_export]
macro_rules! __kernel_slots {
    ($($op:ty = $name:expr),* $(,)?) => {$(
        impl $crate::internal::Registered for $op {
            const NAME: &'static str = $name;

            #[inline]
            fn kernels() -> &'static $crate::internal::Kernels<Self> {
                static KERNELS: $crate::internal::Kernels<$op> = $crate::internal::Kernels::empty();
                &KERNELS
            }
        }
    )*};
}
