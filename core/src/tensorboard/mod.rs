//! Logs that TensorBoard reads: PyTorch's `torch.utils.tensorboard`.

mod message;

mod events;

mod histogram;

mod image;

mod writer;

pub use histogram::{Bins, HistogramOptions};
pub use writer::{Moment, SummaryWriter, WriterOptions};
