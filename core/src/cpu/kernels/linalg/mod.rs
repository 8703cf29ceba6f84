//! The kernels of `ops::linalg`.

#[cfg(feature = "linalg")]
mod dense;
mod half_vector;
pub(crate) mod matmul;
#[cfg(feature = "linalg")]
mod spectral;
#[cfg(feature = "linalg")]
mod systems;
mod thin;
#[cfg(feature = "linalg")]
mod triangular;

pub(super) fn register_kernels() {
    matmul::register_kernels();
    #[cfg(feature = "linalg")]
    {
        spectral::register_kernels();
        systems::register_kernels();
        triangular::register_kernels();
    }
}
