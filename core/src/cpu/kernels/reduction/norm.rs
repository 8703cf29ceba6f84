//! The kernel for sums of squares.

use super::reduce::reduce_in_stages;
use crate::cpu::iterate::with_real;
use crate::cpu::{lanes, register};
use crate::ops::structs::SquareSum;

pub(super) fn register_kernels() {
    register(|SquareSum(axes): &SquareSum, call| {
        with_real!(call.input(0).dtype, C => {
            reduce_in_stages::<C>(axes, call, [lanes::sum_of_squares, lanes::sum], &|_| {})
        })
    });
}
