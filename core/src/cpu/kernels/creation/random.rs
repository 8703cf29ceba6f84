//! Random numbers, drawn in the order and with the rounding that give PyTorch's values.

use std::f64::consts::TAU;

use crate::base::{DType, DeviceType, Element, Scalar, Stream, with_element};
use crate::dispatch::{Outcome, register};
use crate::ops::structs::Draw;
use crate::ops::{Distribution, NORMAL_BLOCK};

pub(super) fn register_kernels() {
    register(DeviceType::Cpu, |op: &Draw, call| {
        let output = call.output();
        let data = output.data();
        if !data.layout().is_dense() {
            return Ok(Outcome::Declined);
        }
        let stream = &mut op.generator.lock();
        with_element!(data.dtype(), T => {
            draw::<T>(op.distribution, stream, &mut output.into_elements()[data.layout().span()]);
        });
        Ok(Outcome::Done)
    });
}

fn draw<T: Element>(distribution: Distribution, stream: &mut Stream, elements: &mut [T::Stored]) {
    let is_double = T::DTYPE == DType::Float64;
    match distribution {
        Distribution::Uniform { low, high } => {
            let (low_f32, width_f32) = (low as f32, high as f32 - low as f32);
            let excluded: Scalar = T::from_scalar(high.into()).into();
            elements.fill_with(|| {
                let value = T::from_scalar(match is_double {
                    true => stream.unit_f64().mul_add(high - low, low).into(),
                    false => stream.unit_f32().mul_add(width_f32, low_f32).into(),
                });
                // Rounding may reach the upper bound, which the range leaves out.
                if value.into() == excluded { stored::<T>(low) } else { value.to_stored() }
            });
        }
        Distribution::Normal { mean, std, in_blocks: false } => {
            elements.fill_with(|| stored::<T>(stream.normal().mul_add(std, mean)));
        }
        Distribution::Normal { mean, std, in_blocks: true } if is_double => {
            normal_blocks::<T, f64>(stream, elements, Stream::unit_f64, |a, b| {
                let (radius, (sin, cos)) = ((-2.0 * (1.0 - a).ln()).sqrt(), (TAU * b).sin_cos());
                [cos, sin].map(|wave| (radius * wave).mul_add(std, mean))
            });
        }
        Distribution::Normal { mean, std, in_blocks: true } => {
            normal_blocks::<T, f32>(stream, elements, Stream::unit_f32, |a, b| {
                let (radius, (sin, cos)) = ((-2.0 * (1.0 - a).ln()).sqrt(), (TAU as f32 * b).sin_cos());
                [cos, sin].map(|wave| (radius * wave).mul_add(std as f32, mean as f32))
            });
        }
        Distribution::Integers { low, count, wide } => elements.fill_with(|| {
            let bits = if wide { stream.next_u64() } else { stream.next_u32().into() };
            // The full range starts at 0 and wraps round to the negative half.
            stored::<T>(bits.checked_rem(count).map_or(bits as i64, |step| low.wrapping_add_unsigned(step)))
        }),
        Distribution::Bernoulli(p) => elements.fill_with(|| stored::<T>(stream.unit_f64() < p)),
        Distribution::Exponential { rate } => elements.fill_with(|| stored::<T>(-(-stream.unit_f64()).ln_1p() / rate)),
        Distribution::Permutation => permutation::<T>(stream, elements),
    }
}

#[inline]
fn stored<T: Element>(value: impl Into<Scalar>) -> T::Stored {
    T::from_scalar(value.into()).to_stored()
}

/// `transform` turns two uniform numbers into two normal ones, which lie half a block apart.
fn normal_blocks<T: Element, F: Copy + Into<Scalar>>(
    stream: &mut Stream,
    elements: &mut [T::Stored],
    uniform: impl Fn(&mut Stream) -> F,
    transform: impl Fn(F, F) -> [F; 2],
) {
    const HALF: usize = NORMAL_BLOCK / 2;
    let fill = |stream: &mut Stream, block: &mut [T::Stored; NORMAL_BLOCK]| {
        let uniforms: [F; NORMAL_BLOCK] = std::array::from_fn(|_| uniform(stream));
        for at in 0..HALF {
            [block[at], block[at + HALF]] = transform(uniforms[at], uniforms[at + HALF]).map(stored::<T>);
        }
    };
    let (blocks, rest) = elements.as_chunks_mut();
    blocks.iter_mut().for_each(|block| fill(stream, block));
    let left_over = rest.len();
    if let Some(last) = elements.last_chunk_mut().filter(|_| left_over > 0) {
        // For float32 and float64, PyTorch has by now drawn a number for each element, and drops these.
        for _ in 0..if T::DTYPE.is_half() { 0 } else { left_over } {
            uniform(stream);
        }
        fill(stream, last);
    }
}

/// The shuffle of Fisher and Yates.
fn permutation<T: Element>(stream: &mut Stream, elements: &mut [T::Stored]) {
    let n = elements.len();
    elements.iter_mut().enumerate().for_each(|(position, element)| *element = stored::<T>(position));
    if n < u32::MAX as usize / 20 {
        for settled in 0..n.saturating_sub(1) {
            elements.swap(settled, settled + stream.next_u32() as usize % (n - settled));
        }
    } else {
        // 32 bits would be visibly uneven over so many positions.
        for last in 0..n {
            elements.swap(last, (stream.next_u64() % (last as u64 + 1)) as usize);
        }
    }
}
