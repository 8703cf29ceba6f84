//! Products of vectors and matrices.

pub(crate) mod compound;
mod contract;
mod einsum;
pub(crate) mod matmul;
mod products;

use crate::signature::Family;

pub(super) static FAMILIES: &[&Family] = &[&compound::FAMILY, &einsum::FAMILY, &matmul::FAMILY, &products::FAMILY];

pub(super) mod public {
    pub use super::einsum::einsum;
    pub use super::products::tensordot;
}

pub(super) mod functional {
    pub use super::matmul::linear;
}

pub(super) mod structs {
    pub use super::matmul::{AddProduct, Addmm, Baddbmm, Bmm, BroadcastBmm, Matmul, Mm, Product};
}
