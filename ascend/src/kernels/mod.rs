//! The NPU kernels, at the paths of their families in `core/src/ops`.
//!
//! A kernel that returns a declining error (see `Error::is_decline`) makes core decompose its op.

mod registry;

mod bounds;
mod matrix_unit;

mod pointwise;

mod activations;
mod arrange;
mod creation;
mod image;
mod indexing;
mod linalg;
mod losses;
mod norms;
mod optim;
mod reduction;
mod sequence;

use std::sync::{LazyLock, Once};

pub(crate) use matrix_unit::rounds_float32;
pub use registry::observe_kernels;
pub(crate) use registry::take_last_decline;
#[cfg(feature = "samples")]
pub(crate) use registry::view_of;

use crate::error::{Error, Result};
use crate::settings::Settings;

/// Fills the ops' NPU slots. Later calls do nothing.
pub(crate) fn register_all() {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| {
        activations::register();
        arrange::register();
        creation::register();
        image::register();
        indexing::register();
        linalg::register();
        losses::register();
        norms::register();
        optim::register();
        pointwise::register();
        reduction::register();
        sequence::register();
    });
}

/// The ops that have an NPU kernel, in alphabetical order.
pub fn kernel_names() -> Vec<&'static str> {
    register_all();
    let mut names = registry::NAMES.lock().clone();
    names.sort_unstable();
    names
}

/// Refuses a misspelt `MINDTORCH_NPU_DISABLE`, which would leave a faulty kernel in use.
pub(crate) fn check_disabled_names() -> Result<()> {
    static CHECKED: LazyLock<Result<()>> = LazyLock::new(|| {
        let known = kernel_names();
        match Settings::get()?.disabled.iter().find(|name| !known.contains(&name.as_str())) {
            Some(name) => Err(Error::Invalid(format!(
                "MINDTORCH_NPU_DISABLE names {name:?}, which is not a kernel; the kernels are {}",
                known.join(", ")
            ))),
            None => Ok(()),
        }
    });
    CHECKED.clone()
}
