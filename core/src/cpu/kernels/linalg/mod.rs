//! The kernels of `ops::linalg`.

#[cfg(feature = "linalg")]
mod dense;
mod half;
mod half_vector;
mod int8;
mod int8_vector;
pub(crate) mod matmul;
#[cfg(feature = "linalg")]
mod spectral;
#[cfg(feature = "linalg")]
mod systems;
#[cfg(feature = "linalg")]
mod triangular;

pub(super) fn register_kernels() {
    int8::register_kernels();
    matmul::register_kernels();
    #[cfg(feature = "linalg")]
    {
        spectral::register_kernels();
        systems::register_kernels();
        triangular::register_kernels();
    }
}
