//! The trapezoid rule, and running sums of exponentials.

use crate::base::{Result, ensure, named, wrap_dim};
use crate::ops::composite::{in_float, with_wide_floats};
use crate::ops::operand::{Domain, require_float};
use crate::ops::{cat, choose, full, stack};
use crate::signature::family;
use crate::tensor::Tensor;
use crate::value::Slice;

fn cut(x: &Tensor, dim: i64, start: i64, stop: Option<i64>, step: i64) -> Result<Tensor> {
    x.slice(dim, Slice { start: Some(start), stop, step: Some(step) })
}

/// The areas between neighbours along `dim`, as their sum or their `running` sums.
fn trapezoid(y: &Tensor, x: Option<Tensor>, dx: Option<f64>, dim: i64, running: bool) -> Result<Tensor> {
    ensure!(x.is_none() || dx.is_none(), Argument, "x and dx cannot both be given");
    let (length, from_end) = (y.size(dim)?, wrap_dim(dim, y.dim())? as i64 - y.dim() as i64);
    Domain::Numbers.resolve(y.dtype())?;
    let total = |y: &Tensor, widths: Result<Tensor>| {
        let areas = (cut(y, dim, 0, Some(-1), 1)?.add(cut(y, dim, 1, None, 1)?)? * widths)?.div(2)?;
        if running { areas.cumsum(from_end) } else { areas.sum_dim(from_end, false) }
    };
    let Some(mut x) = x else {
        let dx = dx.unwrap_or(1.0);
        // Integers wrap around where PyTorch adds them: each pair for running sums, and otherwise the two ends.
        return match y.dtype().is_floating_point() {
            true => in_float([y], |[y]| total(y, y.new_full((), dx))),
            false if running => total(y, full((), dx, y.device())),
            false if length == 0 => y.sum_dim(dim, false)?.to_dtype(y.dtype()),
            false => y.sum_dim(dim, false)?.sub(y.select(dim, 0)?.add(y.select(dim, -1)?)?.mul(0.5)?)?.mul(dx),
        };
    };
    Domain::Numbers.resolve(x.dtype())?;
    if x.dim() == 1 {
        x = x.reshape([vec![x.numel()], vec![1; (-from_end - 1) as usize]].concat())?;
    }
    let given = x.size(from_end)?;
    ensure!(given == length, Shape, "x has {given} positions for {length} values");
    with_wide_floats([y, &x], |[y, x]| total(y, cut(x, from_end, 1, None, 1)?.sub(cut(x, from_end, 0, Some(-1), 1)?)))
}

/// `logaddexp`, without the NaN that two minus infinities would give its gradient.
fn log_of_sum(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let vanishes = (a.eq(f64::NEG_INFINITY)? & b.eq(f64::NEG_INFINITY))?;
    choose(&vanishes, f64::NEG_INFINITY, choose(&vanishes, 0, a)?.logaddexp(b)?)
}

/// Along the last dimension. The scan of the sums of pairs gives every other result, so the work is linear.
fn running_log_sums(x: &Tensor) -> Result<Tensor> {
    let length = x.size(-1)?;
    if length < 2 {
        return x.copy();
    }
    let (even, pairs) = (cut(x, -1, 0, None, 2)?, length / 2);
    let at_odd = running_log_sums(&log_of_sum(&even.narrow(-1, 0, pairs)?, &cut(x, -1, 1, None, 2)?)?)?;
    let later = log_of_sum(&at_odd.narrow(-1, 0, (length - 1) / 2)?, &cut(&even, -1, 1, None, 1)?)?;
    let at_even = cat(&[even.narrow(-1, 0, 1)?, later], -1)?;
    let woven = stack(&[at_even.narrow(-1, 0, pairs)?, at_odd], -1)?.flatten(-2, -1)?;
    cat(&[woven, cut(&at_even, -1, pairs as i64, None, 1)?], -1)
}

fn logcumsumexp(input: &Tensor, dim: i64) -> Result<Tensor> {
    require_float(input.dtype())?;
    let lanes = input.atleast_1d()?.transpose(dim, -1)?;
    lanes.in_wide_dtype(running_log_sums)?.transpose(dim, -1)?.reshape(input.shape())?.contiguous()
}

family! {
    /// The area under `y` along `dim` by the trapezoid rule, at the positions `x` or with the spacing `dx`.
    /// >>> torch.trapezoid(torch.tensor([1.0, 2.0, 4.0]), dx=0.5)
    [torch] fn trapezoid | trapz(y: Tensor, x: Option<Tensor> = None; dx: Option<f64> = None, dim: i64 = -1)
        => named("trapezoid", || trapezoid(&y, x, dx, dim, false));
    /// The running totals of `trapezoid`.
    /// >>> torch.cumulative_trapezoid(torch.tensor([1.0, 2.0, 4.0]))
    [torch] fn cumulative_trapezoid(y: Tensor, x: Option<Tensor> = None; dx: Option<f64> = None, dim: i64 = -1)
        => named("cumulative_trapezoid", || trapezoid(&y, x, dx, dim, true));
    /// The logarithm of the running sums of the exponentials along `dim`, without overflow on the way.
    /// >>> torch.tensor([0.0, 0.0, 1000.0]).logcumsumexp(0)
    [torch, Tensor] fn logcumsumexp(input: Tensor, dim: i64) => named("logcumsumexp", || logcumsumexp(&input, dim));
}
