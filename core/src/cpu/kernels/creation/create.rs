//! Kernels that set elements without arithmetic.

use crate::base::{Representation, Scalar};
use crate::cpu::copy::copy;
use crate::cpu::iterate::{Source, fill_output, with_compute};
use crate::cpu::register;
use crate::dispatch::Assign;
use crate::ops::structs::{Arange, Fill};

pub(super) fn register_kernels() {
    register(|_: &Assign, call| {
        let source = call.input(1).into();
        copy(call.output().into(), source)
    });
    register(|&Fill(value): &Fill, call| copy(call.output().into(), Source::Number(value)));
    register(|&Arange { start, step }: &Arange, call| {
        let output = call.output();
        let at = |position: usize| match (start, step) {
            (Scalar::Int(start), Scalar::Int(step)) => {
                Scalar::Int(start.wrapping_add(step.wrapping_mul(position as i64)))
            }
            _ => Scalar::Float(start.to_f64() + step.to_f64() * position as f64),
        };
        with_compute!(output.dtype, C => fill_output(output, |range: &mut [C]| {
            range.iter_mut().enumerate().for_each(|(position, element)| *element = C::from_scalar(at(position)));
            Ok(())
        }))
    });
}
