//! Losses. The mean squared error decomposes into three launches, which keeps its sum in float32.

mod class_loss;
mod ctc;

pub(super) fn register() {
    class_loss::register();
    ctc::register();
}
