//! The library through its public Rust API.

mod arrangement;
mod attention;
mod autograd;
mod checkpoints;
mod cifar;
mod complex;
mod composites;
mod convolution;
mod datasets;
mod distributed;
mod examples;
mod extremes_of_size;
mod files;
mod hostile;
mod images;
mod linalg;
mod math;
mod mixed_precision;
mod ndarray_conversion;
mod norms_and_losses;
#[path = "../fuzz/parsers.rs"]
mod parsers;
mod printing;
mod random;
mod tables;
mod text;
mod threads;
mod training;
mod views_in_place;
mod workers;
