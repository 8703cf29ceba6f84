//! The kernel for `cat`.

use crate::cpu::copy::copy;
use crate::cpu::iterate::Target;
use crate::cpu::register;
use crate::ops::structs::Cat;

pub(super) fn register_kernels() {
    register(|&Cat { dim }: &Cat, call| {
        let (inputs, mut start) = (call.inputs(), 0);
        let Target { bytes, layout, dtype } = call.output().into();
        for input in inputs {
            let length = input.shape()[dim];
            copy(Target { bytes, layout: &layout.sliced(dim, start, length, 1), dtype }, input.into())?;
            start += length;
        }
        Ok(())
    });
}
