//! The rows of `ops::creation::random`.
//!
//! A strided destination is filled in the order of its memory.

use crate::samples::argument::{DEVICE, DTYPE, SEEDED, positive, probabilities, x};
use crate::samples::sample::samples;

samples! {
    torch.rand(2, 3; generator = SEEDED, dtype = DTYPE, device = DEVICE);
    torch.randn(2, 3; generator = SEEDED, dtype = DTYPE, device = DEVICE);
    torch.randn(3, 7; generator = SEEDED, dtype = DTYPE, device = DEVICE);
    torch.randint(2, [2, 3]; generator = SEEDED, dtype = DTYPE, device = DEVICE);
    torch.randint(3, 90, [2, 3]; generator = SEEDED, dtype = DTYPE, device = DEVICE);
    torch.randperm(9; generator = SEEDED, dtype = DTYPE, device = DEVICE);
    torch.normal(1, 2, [2, 3]; generator = SEEDED, dtype = DTYPE, device = DEVICE);
    torch.normal(x([2, 3]), positive([3]); generator = SEEDED) StopsGradient;
    torch.bernoulli(probabilities([2, 3]); generator = SEEDED);
    torch.bernoulli(x([2, 3]), 0.4; generator = SEEDED);
    torch.rand_like(x([2, 3]); generator = SEEDED) ReadsStrides;
    torch.randn_like(x([2, 3]); generator = SEEDED) ReadsStrides;
    torch.randint_like(x([2, 3]), 9; generator = SEEDED) ReadsStrides;
    torch.randint_like(x([2, 3]), 1, 9; generator = SEEDED) ReadsStrides;
    Tensor.uniform_(x([2, 3]), -1, 2; generator = SEEDED) ReadsStrides;
    Tensor.normal_(x([2, 3]), 1, 2; generator = SEEDED) ReadsStrides;
    Tensor.random_(x([2, 3]); generator = SEEDED) ReadsStrides;
    Tensor.random_(x([2, 3]), 9; generator = SEEDED) ReadsStrides;
    Tensor.random_(x([2, 3]), 1, 9; generator = SEEDED) ReadsStrides;
    Tensor.bernoulli_(x([2, 3]), probabilities([3]); generator = SEEDED) ReadsStrides;
    Tensor.exponential_(x([2, 3]), 2; generator = SEEDED) ReadsStrides;
}
