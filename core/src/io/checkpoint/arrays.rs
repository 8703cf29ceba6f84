//! NumPy's arrays as values, whether they come from a `.npy` file or from a pickle.

use std::io::Read;

use super::elements::Stored;
use super::objects::{bytes, integer};
use crate::base::{DType, Device, Result, Shape, ensure};
use crate::io::files::{damaged, read_at_most};
use crate::tensor::Tensor;
use crate::value::Value;

/// How many values a file may give, not counting the elements of tensors.
pub(super) const MAX_VALUES: usize = 1 << 24;

#[derive(Clone, Copy)]
pub(super) enum Element {
    Number(&'static Stored),
    /// Of so many characters in UTF-32, padded with zeros.
    Text(u32),
    Bytes(u32),
    /// Any Python value, in a pickle.
    Object,
}

pub(super) struct Array {
    pub(super) element: Element,
    pub(super) is_big_endian: bool,
    pub(super) shape: Shape,
    pub(super) is_fortran: bool,
}

impl Element {
    /// From a code such as `f4` or `U12`.
    pub(super) fn named(code: &str) -> Option<Self> {
        match code.split_at_checked(1)? {
            ("U", width) => width.parse().ok().map(Self::Text),
            ("S", width) => width.parse().ok().map(Self::Bytes),
            ("O", _) => Some(Self::Object),
            _ => Stored::find(|stored| stored.numpy == Some(code)).map(Self::Number),
        }
    }

    fn size(self) -> u64 {
        match self {
            Self::Number(stored) => stored.itemsize as u64,
            Self::Text(width) => 4 * u64::from(width),
            Self::Bytes(width) => width.into(),
            Self::Object => 0,
        }
    }
}

impl Array {
    /// How many bytes its elements take.
    pub(super) fn size(&self) -> Result<u64> {
        self.shape.check().map_err(|cause| damaged!("{cause}"))?;
        let size = (self.shape.numel() as u64).checked_mul(self.element.size());
        size.ok_or_else(|| damaged!("shape {} is too large", self.shape))
    }

    /// How many values it is as nested lists.
    pub(super) fn count_as_lists(&self) -> usize {
        self.shape.iter().rfold(1, |inner: usize, &size| inner.saturating_mul(size).saturating_add(1))
    }

    /// A tensor if it holds numbers, and else nested lists. The caller has checked its [`Array::size`].
    pub(super) fn read(&self, reader: &mut dyn Read, device: Device) -> Result<Value> {
        let Element::Number(stored) = self.element else {
            let (content, width) = (read_at_most(reader, self.size()?)?, self.element.size() as usize);
            ensure!(content.len() as u64 == self.size()?, Io, "is cut short: it ends in the middle of its data");
            return self.nested(&mut |position| self.scalar(&content[position * width..][..width]));
        };
        let mut shape = self.shape.clone();
        if !self.is_fortran {
            return stored.read(reader, shape, self.is_big_endian, device).map(Value::from);
        }
        // As with `torch.from_numpy`, the strides express the order and nothing is copied.
        shape.0.reverse();
        let reversed = stored.read(reader, shape, self.is_big_endian, device)?.snapshot();
        let order: Vec<usize> = (0..reversed.layout.rank()).rev().collect();
        Ok(Tensor::new(reversed.with_layout(reversed.layout.permuted(&order)), None).into())
    }

    /// Lists of what `item` gives for each position in memory.
    pub(super) fn nested(&self, item: &mut dyn FnMut(usize) -> Result<Value>) -> Result<Value> {
        ensure!(self.count_as_lists() <= MAX_VALUES, Io, "has an array of more than {MAX_VALUES} strings or objects");
        self.lists_from(0, 0, item)
    }

    fn lists_from(&self, dim: usize, start: usize, item: &mut dyn FnMut(usize) -> Result<Value>) -> Result<Value> {
        let Some(&size) = self.shape.get(dim) else { return item(start) };
        let faster = if self.is_fortran { &self.shape[..dim] } else { &self.shape[dim + 1..] };
        let stride = faster.iter().fold(1_usize, |stride, &size| stride.saturating_mul(size));
        let items = (0..size).map(|index| self.lists_from(dim + 1, start + index * stride, item));
        items.collect::<Result<_>>().map(Value::List)
    }

    /// One element, from exactly its bytes.
    pub(super) fn scalar(&self, mut content: &[u8]) -> Result<Value> {
        let is_big_endian = self.is_big_endian;
        let trimmed = |width: usize| {
            let padding = content.rchunks(width).take_while(|unit| unit.iter().all(|&byte| byte == 0)).count();
            &content[..content.len() - padding * width]
        };
        Ok(match self.element {
            Element::Text(_) => {
                let code = if is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
                let text = trimmed(4).as_chunks().0.iter().map(|&unit| char::from_u32(code(unit)));
                Value::Str(text.map(|character| character.unwrap_or(char::REPLACEMENT_CHARACTER)).collect())
            }
            Element::Bytes(_) | Element::Object => bytes(trimmed(1).to_vec()),
            Element::Number(stored) if stored.torch == "uint64" && is_big_endian => {
                integer(num_bigint::BigUint::from_bytes_be(content).into())
            }
            Element::Number(stored) if stored.torch == "uint64" => {
                integer(num_bigint::BigUint::from_bytes_le(content).into())
            }
            Element::Number(stored) => {
                let number = stored.read(&mut content, Shape::from([1]), is_big_endian, Device::CPU)?;
                match stored.dtype {
                    dtype if dtype.is_complex() => number.to_number()?,
                    DType::Bool => number.item::<bool>()?.into(),
                    dtype if dtype.is_floating_point() => number.to_dtype(DType::Float64)?.item::<f64>()?.into(),
                    _ => number.to_dtype(DType::Int64)?.item::<i64>()?.into(),
                }
            }
        })
    }
}
