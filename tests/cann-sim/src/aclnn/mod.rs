//! What all ACLNN operators share, after hicann/opbase: descriptors, and the two phases of a call.

pub mod arguments;
pub mod call;
mod describe;
pub mod descriptors;
