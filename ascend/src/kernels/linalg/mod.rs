//! Matrix products.

mod matmul;

pub(super) fn register() {
    matmul::register();
}
