//! The kernels of `ops::arrange`.

mod diagonal;
mod join;
mod reorder;
mod rows;

pub(super) fn register_kernels() {
    diagonal::register_kernels();
    join::register_kernels();
    reorder::register_kernels();
}
