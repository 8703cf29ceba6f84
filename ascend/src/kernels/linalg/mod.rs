//! Matrix products.

mod grouped;
mod int8;
mod matmul;

pub(super) fn register() {
    grouped::register();
    int8::register();
    matmul::register();
}
