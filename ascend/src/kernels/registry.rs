//! What stands between core's dispatcher and every kernel.

use std::cell::Cell;
use std::sync::OnceLock;

use mindtorch::internal::{Call, Op, Outcome, TensorData, register};
use mindtorch::{DType, DeviceType};
use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::error::{Error, Result};
use crate::launch::{DTypes, Launcher, View};
use crate::runtime::pool;

pub(super) static NAMES: Mutex<Vec<&str>> = Mutex::new(Vec::new());
static OBSERVER: OnceLock<Box<dyn Fn(&'static str) + Send + Sync>> = OnceLock::new();

thread_local! {
    static LAST_DECLINE: Cell<Option<(&'static str, Error)>> = const { Cell::new(None) };
}

/// Registers a kernel with `N` preallocated outputs. In an in-place call they are the leading inputs.
#[track_caller]
pub(super) fn kernel<O: Op, const N: usize>(
    run: impl Fn(&O, &Launcher, &[View], [&View; N]) -> Result<()> + Send + Sync + 'static,
) {
    allocating_kernel(move |op, on, inputs, call| {
        let outputs = call.outputs::<N>().map(|output| view_of(&output));
        outputs.iter().try_for_each(|output| DTypes::STORED.require(output.dtype))?;
        run(op, on, inputs, outputs.each_ref())
    });
}

/// Registers a kernel that gets its outputs from the call.
#[track_caller]
pub(super) fn allocating_kernel<O: Op>(
    run: impl Fn(&O, &Launcher, &[View], &mut Call<'_>) -> Result<()> + Send + Sync + 'static,
) {
    NAMES.lock().push(O::NAME);
    register(DeviceType::Npu, move |op: &O, call| {
        dispatch(O::NAME, call, &|on, inputs, call| run(op, on, inputs, call))
    });
}

type Erased<'a> = dyn Fn(&Launcher, &[View], &mut Call<'_>) -> Result<()> + 'a;

fn dispatch(name: &'static str, call: &mut Call<'_>, run: &Erased<'_>) -> mindtorch::Result<Outcome> {
    let on = Launcher::new(pool::card(call.device().index().map_or_else(pool::current, usize::from))?);
    let inputs: SmallVec<[View; 4]> = call.inputs().map(|input| view_of(&input)).collect();
    let outcome = if on.card.settings.disables(name) {
        Err(Error::Unsupported("MINDTORCH_NPU_DISABLE names it"))
    } else if !on.card.chip.bfloat16 && inputs.iter().any(|input| input.dtype == DType::BFloat16) {
        Err(Error::Unsupported("this chip has no bfloat16"))
    } else if !inputs.iter().all(|input| DTypes::STORED.contains(input.dtype)) {
        Err(Error::Unsupported("the Ascend backend does not have this dtype"))
    } else {
        OBSERVER.get().inspect(|observer| observer(name));
        run(&on, &inputs, call)
    };
    match outcome {
        Ok(()) => Ok(Outcome::Done),
        Err(reason) if reason.is_decline() => {
            LAST_DECLINE.set(Some((name, reason)));
            Ok(Outcome::Declined)
        }
        Err(cause) => Err(on.card.blame(name, cause).into()),
    }
}

#[inline]
pub(crate) fn view_of(data: &TensorData) -> View {
    let (storage, dtype) = (data.storage(), data.dtype());
    let base = std::ptr::with_exposed_provenance_mut(storage.device_buffer().map_or(0, |buffer| buffer.address()));
    View::new(base, storage.bytes(), dtype, data.layout().clone())
}

/// Why a kernel last declined on this thread, for the error that follows if nothing else can run the op.
pub(crate) fn take_last_decline() -> Option<String> {
    LAST_DECLINE.take().map(|(op, reason)| format!("{op} declined: {reason}"))
}

/// Has `observer` told each op's name just before its kernel starts. Only the first call has an effect.
pub fn observe_kernels(observer: impl Fn(&'static str) + Send + Sync + 'static) {
    OBSERVER.get_or_init(|| Box::new(observer));
}
