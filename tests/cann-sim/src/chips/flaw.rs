//! One row of a chip's table.

use crate::base::number::DType;
use crate::base::status::{Failure, Result};
use crate::card::queue::{Kernel, kernel};
use crate::card::tensor::Tensor;

pub struct Flaw {
    /// Their names, without `aclnn`.
    operators: &'static [&'static str],
    applies: fn(&[Tensor]) -> bool,
    effect: Effect,
}

#[derive(Clone, Copy)]
pub enum Effect {
    /// The call fails with this code: in the second phase if it is `INNER`, and otherwise in the first.
    Fails(i32),
    /// The vendor rules the call out, and does not say what comes of it.
    Undefined,
    /// The first phase ends the process.
    Crashes,
    /// The kernel writes wrong values.
    WrongValues,
    /// The first tensor is cast to float32 and back.
    ThroughFloat32,
}

impl Flaw {
    pub const fn always(operators: &'static [&'static str], effect: Effect) -> Self {
        Self::when(|_| true, operators, effect)
    }

    pub const fn when(applies: fn(&[Tensor]) -> bool, operators: &'static [&'static str], effect: Effect) -> Self {
        Self { operators, applies, effect }
    }

    pub fn affects(&self, operator: &str, tensors: &[Tensor]) -> bool {
        self.operators.contains(&operator) && (self.applies)(tensors)
    }

    pub fn play(&self, operator: &str, tensors: &[Tensor], planned: Result<Kernel>) -> Result<Kernel> {
        let first = tensors[0];
        let call = format!("{operator} of {:?} {:?}", first.dtype, &first.shape[..]);
        match self.effect {
            Effect::Fails(code) => Err(Failure::new(code, format!("this chip has no kernel for {call}"))),
            Effect::Undefined => {
                Err(Failure { misuse: true, ..Failure::invalid(format!("{call} is undefined on this chip")) })
            }
            Effect::Crashes => {
                eprintln!("cann-sim: {call} crashes on this chip");
                std::process::abort()
            }
            Effect::WrongValues => {
                let work = planned?;
                kernel(move |memory| {
                    memory.corrupt_writes = true;
                    work(memory)
                })
            }
            Effect::ThroughFloat32 => {
                let work = planned?;
                kernel(move |memory| {
                    let (original, rounded) =
                        (memory.bytes(first.span()).to_vec(), memory.read_as(first, DType::Float32));
                    let outcome = memory.write(first, rounded).and_then(|()| work(memory));
                    memory.bytes(first.span()).copy_from_slice(&original);
                    outcome
                })
            }
        }
    }
}

pub fn of_float32(tensors: &[Tensor]) -> bool {
    tensors[0].dtype == DType::Float32
}

pub fn of_int64(tensors: &[Tensor]) -> bool {
    tensors[0].dtype == DType::Int64
}
