//! Sums and means, and what all reductions share.

use crate::ops::prelude::*;

operators! {
    // MATH math/reduce_sum and math/reduce_mean
    Math ReduceSum(x: In, dims: Ints, keep: bool, dtype: aclDataType, out: Out) = sum(x, &dims, keep, dtype, out);
    Math Mean(x: In, dims: Ints, keep: bool, dtype: aclDataType, out: Out) = mean(x, &dims, keep, dtype, out);
}

/// An input arranged so that each run of `length` elements makes one result.
#[derive(Clone, Copy)]
pub struct Reduction {
    view: Tensor,
    pub length: usize,
    shape: Dims,
}

impl Reduction {
    /// No dims means all of them.
    pub fn new(x: Tensor, dims: &[i64], keep: bool) -> Result<Self> {
        let mut axes = x.axes(dims)?;
        if axes.is_empty() {
            axes.extend(0..x.rank());
        }
        let size = |axis| if axes.contains(&axis) { keep.then_some(1) } else { Some(x.shape[axis]) };
        let length = axes.iter().map(|&axis| x.at_least_1d().shape[axis]).product();
        Ok(Self { view: x.axes_last(&axes), length, shape: (0..x.rank()).filter_map(size).collect() })
    }

    /// Checks an output's shape; `[]` and `[1]` pass for each other.
    pub fn output(&self, out: Tensor) -> Result<Tensor> {
        if matches!(*self.shape, [] | [1]) { out.single() } else { out.shaped(&self.shape) }
    }

    pub fn fold<T>(&self, memory: &mut Memory, dtype: DType, function: impl Fn(&[Num]) -> T) -> Vec<T> {
        let values = memory.read_as(self.view, dtype);
        (0..shape::count(&self.shape)).map(|run| function(&values[run * self.length..][..self.length])).collect()
    }
}

pub fn reduce(
    x: Tensor,
    dims: &[i64],
    keep: bool,
    dtype: DType,
    out: Tensor,
    function: impl Fn(&[Num]) -> Num + Send + Sync + 'static,
) -> Result<Kernel> {
    let reduction = Reduction::new(x, dims, keep)?;
    let out = reduction.output(out)?;
    kernel(move |memory| {
        let results = reduction.fold(memory, dtype, &function);
        memory.write(out, results)
    })
}

fn total(run: &[Num]) -> Num {
    run.iter().fold(Num::ZERO, |sum, &value| sum + value)
}

pub fn sum(x: Tensor, dims: &[i64], keep: bool, dtype: DType, out: Tensor) -> Result<Kernel> {
    reduce(x, dims, keep, dtype, out.of_type(dtype)?, total)
}

fn mean(x: Tensor, dims: &[i64], keep: bool, dtype: DType, out: Tensor) -> Result<Kernel> {
    let numbers = ALL.but(&[Bool]);
    require!(numbers.has(dtype), "dtype cannot be Bool");
    reduce(x.typed(numbers)?, dims, keep, dtype, out.typed(numbers)?, |run| {
        (total(run).real() / run.len() as f64).into()
    })
}
