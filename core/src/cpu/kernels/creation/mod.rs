//! The kernels of `ops::creation`.

mod create;
pub(crate) mod random;

pub(super) fn register_kernels() {
    create::register_kernels();
    random::register_kernels();
}
