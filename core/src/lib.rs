//! PyTorch's programming model in Rust: tensors, autograd, neural networks and optimizers.
//!
//! Names and results are PyTorch's. Whatever can fail returns a [`Result`], operators included.
//!
//! ```
//! let x = mindtorch::tensor([1.0_f32, 2.0, 3.0])?.requires_grad_(true)?;
//! (&x * &x + &x)?.sum()?.backward()?;
//! assert_eq!(x.grad().unwrap().to_vec::<f32>()?, [3.0, 5.0, 7.0]);
//! # Ok::<(), mindtorch::Error>(())
//! ```

// Without the rows, what only they call is still compiled, and unused.
#![cfg_attr(not(feature = "script"), allow(dead_code, unused_imports, unused_macros))]

// A module uses only those above it.
mod base;

mod storage;

mod tensor;

mod dispatch;

mod value;

mod signature;

mod ops;

/// `torch.linalg`: factorisations of batches of real matrices, and what follows from them.
///
/// Factorisations need the `linalg` feature, and run on the CPU: a card's tensors need the CPU fallback.
///
/// ```
/// let a = mindtorch::tensor([[2.0_f32, 0.0], [1.0, 1.0]])?;
/// let x = mindtorch::linalg::solve(&a, &mindtorch::tensor([2.0_f32, 3.0])?)?;
/// assert_eq!(x.to_vec::<f32>()?, [1.0, 2.0]);
/// # Ok::<(), mindtorch::Error>(())
/// ```
pub mod linalg {
    pub use crate::ops::linalg::namespace::*;
}

mod cpu;

pub mod autograd;

pub mod nn;

pub mod optim;

pub mod amp;

pub mod distributions;

mod io;

pub mod data;

/// Ready-made data sets, and readers of tables, text and images.
pub mod datasets {
    pub use crate::data::datasets::*;
}

/// torchvision's transforms, with its results and its draws from the same seed.
///
/// An image is a tensor of shape `[channels, height, width]`, in uint8 or from 0 to 1. torchvision computes one way on
/// Pillow's pictures and another on tensors. So the steps of a `Compose` that come before
/// `ToTensor` round to bytes as Pillow does, and all others compute on the tensor as it is.
#[cfg(feature = "image")]
pub mod transforms {
    pub use crate::data::transforms::{BorderMode, CropOptions, InterpolationMode, JitterOptions, Transform};
    pub use crate::data::transforms::{GridOptions, ResizeOptions, ResizedCropOptions, make_grid, save_image};
}

#[cfg(feature = "image")]
pub mod tensorboard;

pub mod distributed;

mod table;

#[cfg(feature = "samples")]
mod samples;

#[doc(hidden)]
pub mod internal;

pub use base::{DType, Device, DeviceType, Element, Error, ErrorKind, Ints, MemoryFormat, Result, Scalar, Shape};
pub use base::{Generator, HookHandle, default_generator, manual_seed};
pub use cpu::{get_num_threads, set_num_threads};
pub use dispatch::ToOptions;
pub use half::{bf16, f16};
pub use io::public::*;
pub use ops::public::*;
pub use tensor::{ModeGuard, Tensor, enable_grad, inference_mode, is_grad_enabled, no_grad, set_grad_enabled};
pub use value::{Arguments, Dict, Key, Named, Object, ObjectType, Slice, Value};
