//! The kernels of `ops::sequence`.

mod attention;
mod attention_backward;
mod attention_forward;
mod heads;
mod recurrence;
mod recurrence_backward;
mod recurrence_forward;
mod rotary;
mod steps;
mod tile;

pub(super) fn register_kernels() {
    attention::register_kernels();
    recurrence::register_kernels();
    rotary::register_kernels();
}
