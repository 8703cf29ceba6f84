//! Matrix products.

mod grouped;
mod matmul;

pub(super) fn register() {
    grouped::register();
    matmul::register();
}
