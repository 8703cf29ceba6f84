//! The two-phase call, and the macro that binds an operator to it.

use std::ffi::c_void;

use super::descriptors::Descriptors;
use crate::cann::function::Function;
use crate::cann::sys;
use crate::cann::types::{Executor, Status, Stream};
use crate::error::{Error, Result};
use crate::launch::Launcher;

/// The type that every operator's second phase has.
pub(super) type Run = unsafe extern "C" fn(*mut c_void, u64, *mut Executor, Stream) -> Status;

/// Calls `plan` for a workspace size and an executor, then queues the work.
#[inline]
pub(super) fn call(
    on: &Launcher,
    run: &Function<Run>,
    plan: impl FnOnce(&mut Descriptors, &mut u64, &mut *mut Executor) -> Result<()>,
) -> Result<()> {
    on.require_aclnn()?;
    // Whatever can be checked first is: an executor that never runs is awkward to free.
    run.pointer()?;
    let _bound = on.card.bind()?;
    let (mut descriptors, mut size, mut executor) = (Descriptors::default(), 0, std::ptr::null_mut());
    plan(&mut descriptors, &mut size, &mut executor)?;
    launch(on, run, size, executor)?;
    descriptors.release()
}

fn launch(on: &Launcher, run: &Function<Run>, size: u64, executor: *mut Executor) -> Result<()> {
    let prepare = || {
        let workspace = (size > 0).then(|| on.card.allocate(size as usize)).transpose()?;
        Ok((run.pointer()?, workspace, on.card.queue()?))
    };
    let (function, workspace, queue) = prepare().inspect_err(|_: &Error| abandon(executor))?;
    let address = workspace.as_ref().map_or(std::ptr::null_mut(), |block| block.address());
    // SAFETY: the executor is fresh and this frees it, even on failure. Later users of the workspace queue behind it.
    run.check(unsafe { function(address, size, executor, queue.stream) })?;
    queue.launched()
}

#[cold]
fn abandon(executor: *mut Executor) {
    // SAFETY: the executor has not run, and is not used again.
    unsafe {
        // The documents ask for this first. It fails for a cached executor, which CANN destroys all the same.
        let _ = sys::aclSetAclOpExecutorRepeatable(executor);
        let _ = sys::aclDestroyAclOpExecutor(executor);
    }
}

/// For each kind of parameter: what kernels pass, what C takes, and the way from one to the other.
macro_rules! parameter {
    (rust Tensor) => { &View };
    (rust TensorMut) => { &View };
    (rust Maybe) => { Option<&View> };
    (rust MaybeMut) => { Option<&View> };
    (rust MaybeInts) => { Option<&[i64]> };
    (rust Bools) => { &[bool] };
    (rust Text) => { &'static std::ffi::CStr };
    (rust Tensors) => { &[View] };
    (rust TensorsMut) => { &[View] };
    (rust Scalar) => { Number };
    (rust Ints) => { &[i64] };
    (rust $plain:ident) => { $plain };

    (c Tensor) => { *const AclTensor };
    (c TensorMut) => { *mut AclTensor };
    (c Maybe) => { *const AclTensor };
    (c MaybeMut) => { *mut AclTensor };
    (c MaybeInts) => { *const AclIntArray };
    (c Bools) => { *const AclBoolArray };
    (c Text) => { *mut Char };
    (c Tensors) => { *const AclTensorList };
    (c TensorsMut) => { *mut AclTensorList };
    (c Scalar) => { *const AclScalar };
    (c Ints) => { *const AclIntArray };
    (c DType) => { DataType };
    (c $plain:ident) => { $plain };

    (view Tensor $value:ident) => { Some($value) };
    (view TensorMut $value:ident) => { Some($value) };
    (view $other:ident $value:ident) => { None };

    (pass Tensor $held:ident $value:ident) => { $held.tensor($value)? };
    (pass TensorMut $held:ident $value:ident) => { $held.tensor($value)? };
    (pass Maybe $held:ident $value:ident) => { $held.optional($value)? };
    (pass MaybeMut $held:ident $value:ident) => { $held.optional($value)? };
    (pass MaybeInts $held:ident $value:ident) => { $value.map_or(Ok(std::ptr::null_mut()), |ints| $held.ints(ints))? };
    (pass Bools $held:ident $value:ident) => { $held.bools($value)? };
    // The header lacks a `const`, but the text is only read.
    (pass Text $held:ident $value:ident) => { $value.as_ptr().cast_mut().cast() };
    (pass Tensors $held:ident $value:ident) => { $held.tensors($value)? };
    (pass TensorsMut $held:ident $value:ident) => { $held.tensors($value)? };
    (pass Scalar $held:ident $value:ident) => { $held.scalar($value)? };
    (pass Ints $held:ident $value:ident) => { $held.ints($value)? };
    (pass DType $held:ident $value:ident) => { DataType::of($value) };
    (pass $plain:ident $held:ident $value:ident) => { $value };
}

/// Binds operators. Each becomes a safe function that runs both phases, and two entries of `BINDINGS`.
macro_rules! operators {
    ($($name:ident($($argument:ident: $kind:ident),* $(,)?);)*) => {
        $(
            mod $name {
                use super::*;
                type Plan = unsafe extern "C" fn($(parameter!(c $kind),)* *mut u64, *mut *mut Executor) -> Status;
                pub static PLAN: Function<Plan> =
                    // SAFETY: the declaration is checked against CANN's prototypes through `BINDINGS`.
                    unsafe { Function::new(concat!(stringify!($name), "GetWorkspaceSize"), Group::Operators) };
                // SAFETY: as above.
                pub static RUN: Function<Run> = unsafe { Function::new(stringify!($name), Group::Operators) };
            }

            pub(crate) fn $name(on: &Launcher, $($argument: parameter!(rust $kind)),*) -> Result<()> {
                call(on, &$name::RUN, |held, size, executor| {
                    let views = [$(parameter!(view $kind $argument)),*];
                    super::exceptions::admit(on.card.chip.family, stringify!($name), &views)?;
                    let plan = $name::PLAN.pointer()?;
                    $(let $argument = parameter!(pass $kind held $argument);)*
                    // SAFETY: the descriptors are fresh, describe live card memory and outlive both phases.
                    $name::PLAN.check(unsafe { plan($($argument,)* size, executor) })
                })
            }
        )*

        pub(crate) static BINDINGS: &[&dyn Binding] = &[$(&$name::PLAN, &$name::RUN,)*];
    };
}

pub(super) use {operators, parameter};
