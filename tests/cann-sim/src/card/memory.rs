//! Device memory, behind addresses that the host cannot dereference.

use std::collections::BTreeMap;
use std::ops::Range;

use super::tensor::Tensor;
use crate::base::number::{DType, Num};
use crate::base::settings::{SETTINGS, is_910b};
use crate::base::shape;
use crate::base::status::{Failure, Result, code, require};

/// Above every address that Linux gives a process.
const FIRST_ADDRESS: usize = 0x00f0_0000_0000_0000;
/// Addresses after each allocation that belong to none.
const GUARD: usize = 4096;
/// NaN in every floating-point type, and huge in the wide integers.
const POISON: [u8; 2] = [0xff, 0x7f];

pub struct Allocation {
    pub card: usize,
    /// The addresses that the caller asked for.
    pub span: Range<usize>,
    /// The end of the padding that CANN adds.
    pub padded_end: usize,
    /// Grows as it is touched, so that a large allocation costs nothing.
    bytes: Vec<u8>,
}

#[derive(Default)]
pub struct Memory {
    allocations: BTreeMap<usize, Allocation>,
    addresses_used: usize,
    /// Set while a kernel that was told to give wrong values runs.
    pub corrupt_writes: bool,
}

/// Above 1 MiB, the driver hands out whole pages of 2 MiB.
fn cost(size: usize) -> usize {
    if size > 1 << 20 { size.next_multiple_of(2 << 20) } else { size }
}

/// Repeats the first bytes to the end.
fn repeat_start(bytes: &mut [u8], mut length: usize) {
    while length < bytes.len() {
        bytes.copy_within(..length.min(bytes.len() - length), length);
        length *= 2;
    }
}

pub fn is_device(address: usize) -> bool {
    address >= FIRST_ADDRESS
}

pub fn overlap(left: &Range<usize>, right: &Range<usize>) -> bool {
    left.start.max(right.start) < left.end.min(right.end)
}

impl Memory {
    pub fn allocation_count(&self) -> usize {
        self.allocations.len()
    }

    pub fn free_bytes(&self, card: usize) -> usize {
        let own = self.allocations.values().filter(|allocation| allocation.card == card);
        SETTINGS.memory - own.map(|allocation| cost(allocation.padded_end - allocation.span.start)).sum::<usize>()
    }

    pub fn allocate(&mut self, card: usize, size: usize, padding: usize) -> Result<usize> {
        require!(size > 0, BAD_PARAMETER, "the size is 0");
        let (padded, free) = (size.min(FIRST_ADDRESS).next_multiple_of(32) + padding, self.free_bytes(card));
        require!(
            cost(padded) <= free,
            OUT_OF_MEMORY,
            "cannot allocate {size} bytes on card {card}, which has {free} free"
        );
        // Aligned to the promised 64 bytes, and to no more.
        let start = FIRST_ADDRESS + self.addresses_used + 64;
        self.addresses_used += (padded + GUARD).next_multiple_of(128);
        let allocation = Allocation { card, span: start..start + size, padded_end: start + padded, bytes: Vec::new() };
        self.allocations.insert(start, allocation);
        Ok(start)
    }

    pub fn free(&mut self, start: usize) {
        self.allocations.remove(&start);
    }

    /// The allocation that holds all of the span.
    pub fn find(&self, span: &Range<usize>, what: &str) -> Result<&Allocation> {
        let before = self.allocations.range(..=span.start).next_back().map(|entry| entry.1);
        let Some(allocation) = before.filter(|allocation| span.start < allocation.padded_end) else {
            let message = format!("{what} at {:#x} is not allocated device memory", span.start);
            return Err(Failure::misuse(code::RT_BAD_PARAMETER, message));
        };
        let excess = span.end.saturating_sub(allocation.span.end);
        require!(excess == 0, misuse RT_BAD_PARAMETER, "{what} runs {excess} bytes into its allocation's guard");
        Ok(allocation)
    }

    /// Like `find`, and the allocation must be on the card.
    pub fn find_on(&self, card: usize, span: &Range<usize>, what: &str) -> Result<&Allocation> {
        let allocation = self.find(span, what)?;
        let owner = allocation.card;
        require!(owner == card, misuse RT_BAD_PARAMETER, "{what} is on card {owner}, but card {card} is current");
        Ok(allocation)
    }

    /// The bytes of a span that `find` has accepted.
    pub fn bytes(&mut self, span: Range<usize>) -> &mut [u8] {
        if span.is_empty() {
            return &mut [];
        }
        let (&start, allocation) = self.allocations.range_mut(..=span.start).next_back().expect("checked at launch");
        assert!(span.end <= allocation.span.end, "a kernel left its allocation");
        let touched = allocation.bytes.len();
        if span.end - start > touched {
            allocation.bytes.extend(POISON);
            allocation.bytes.resize((span.end - start).next_multiple_of(POISON.len()), 0);
            repeat_start(&mut allocation.bytes[touched..], POISON.len());
        }
        &mut allocation.bytes[span.start - start..span.end - start]
    }

    pub fn poison(&mut self, span: Range<usize>) {
        let bytes = self.bytes(span);
        bytes.copy_from_slice(&POISON.repeat(bytes.len().div_ceil(2))[..bytes.len()]);
    }

    /// The elements in row-major order.
    pub fn read(&mut self, tensor: Tensor) -> Vec<Num> {
        let (bytes, size) = (self.bytes(tensor.span()), tensor.dtype.size());
        let offsets = shape::offsets(&tensor.shape, &tensor.strides);
        offsets.into_iter().map(|offset| tensor.dtype.load(&bytes[offset * size..])).collect()
    }

    pub fn read_as(&mut self, tensor: Tensor, dtype: DType) -> Vec<Num> {
        let values = self.read(tensor);
        if dtype == tensor.dtype { values } else { values.into_iter().map(|value| dtype.convert(value)).collect() }
    }

    pub fn reals(&mut self, tensor: Tensor) -> Vec<f64> {
        self.read(tensor).into_iter().map(Num::real).collect()
    }

    /// Stores all the elements, given in row-major order.
    pub fn write<T: Into<Num>>(&mut self, tensor: Tensor, values: impl IntoIterator<Item = T>) -> Result<()> {
        self.store(tensor, values.into_iter().map(Into::into).collect());
        Ok(())
    }

    /// Stores one value in every element, quickly if there are no gaps: tests of allocators fill gigabytes.
    pub fn fill(&mut self, tensor: Tensor, value: Num) -> Result<()> {
        if tensor.is_empty() || !tensor.is_contiguous() {
            return self.write(tensor, vec![value; tensor.count()]);
        }
        self.store(tensor.permute(&[]), vec![value]);
        repeat_start(self.bytes(tensor.span()), tensor.dtype.size());
        Ok(())
    }

    fn store(&mut self, tensor: Tensor, values: Vec<Num>) {
        assert_eq!(values.len(), tensor.count(), "a kernel made the wrong number of values for {}", tensor.name);
        let (corrupt, saturate) = (self.corrupt_writes, tensor.dtype == DType::Float16 && !is_910b());
        let (bytes, size) = (self.bytes(tensor.span()), tensor.dtype.size());
        for (offset, mut value) in shape::offsets(&tensor.shape, &tensor.strides).into_iter().zip(values) {
            if corrupt {
                value = if tensor.dtype == DType::Bool { Num::ONE - value } else { value + value + Num::ONE };
            }
            // Chips before the 910B have no inf/NaN mode.
            if saturate {
                value = value.real().clamp(-65504.0, 65504.0).into();
            }
            tensor.dtype.store(value, &mut bytes[offset * size..]);
        }
    }
}
