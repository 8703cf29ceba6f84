//! safetensors: the length of a JSON header, the header, and then the tensors' elements without gaps.
//!
//! The `safetensors` crate wants the whole file in memory and forgets the order of the keys.

use std::cmp::Reverse;
use std::io::Write;
use std::ops::Range;

use serde_json::{Map, Value as Json, json};

use super::elements::{Stored, write_elements};
use crate::base::{Device, Result, Shape, ensure, error};
use crate::io::files::{Source, damaged, read_at_most, write_failed};
use crate::tensor::Tensor;
use crate::value::Dict;

/// The format's own limit.
pub(super) const MAX_HEADER_BYTES: u64 = 100_000_000;
const METADATA: &str = "__metadata__";

pub(super) fn is_start(head: &[u8]) -> bool {
    matches!(head, [_, _, _, _, 0, 0, 0, 0, b'{', ..])
}

pub(super) struct Entry {
    pub(super) name: String,
    pub(super) stored: &'static Stored,
    pub(super) shape: Shape,
    /// Counted from the end of the header.
    pub(super) bytes: Range<u64>,
}

impl Entry {
    fn parse(name: String, fields: &Json) -> Result<Self> {
        let lacks = |key: &str| damaged!("its header gives no valid {key} for {name:?}");
        let numbers = |key: &str| fields[key].as_array()?.iter().map(Json::as_u64).collect::<Option<Vec<_>>>();
        let dtype = fields["dtype"].as_str().ok_or_else(|| lacks("dtype"))?;
        let stored = Stored::find(|stored| stored.safetensors == Some(dtype)).ok_or_else(|| {
            error!(Io, "holds {name:?} as {dtype}, which mindtorch has no dtype for; convert it in PyTorch first")
        })?;
        let sizes = numbers("shape").and_then(|sizes| sizes.into_iter().map(|size| size.try_into().ok()).collect());
        let shape = Shape(sizes.ok_or_else(|| lacks("shape"))?);
        let Some(&[start, end]) = numbers("data_offsets").as_deref() else { return Err(lacks("data_offsets")) };
        if end.checked_sub(start) != Some(stored.bytes_for(&shape)?) {
            return Err(damaged!("bytes {start} to {end} do not fit {name:?}, of {dtype} and shape {shape}"));
        }
        Ok(Self { name, stored, shape, bytes: start..end })
    }
}

/// Where the header ends, and what it lists.
pub(super) fn entries(source: &Source) -> Result<(u64, Vec<Entry>)> {
    let length = read_at_most(&mut source.at(0), 8)?.try_into().map_or(0, u64::from_le_bytes);
    ensure!(length <= MAX_HEADER_BYTES, Io, "has a header of {length} bytes, and the limit is {MAX_HEADER_BYTES}");
    let start = 8 + length;
    ensure!(start <= source.size(), Io, "is cut short: it ends inside its header");
    let header: Map<String, Json> = serde_json::from_slice(&read_at_most(&mut source.at(8), length)?)
        .map_err(|cause| damaged!("its header is not valid JSON ({cause})"))?;
    let entries = header.into_iter().filter(|(name, _)| name != METADATA);
    let entries = entries.map(|(name, fields)| Entry::parse(name, &fields)).collect::<Result<Vec<_>>>()?;

    let mut ranges: Vec<(u64, u64)> = entries.iter().map(|entry| (entry.bytes.start, entry.bytes.end)).collect();
    ranges.sort_unstable();
    let needed = ranges.iter().try_fold(0, |reached, &(start, end)| (start == reached).then_some(end));
    let (needed, found) = (needed.ok_or_else(|| damaged!("its tensors overlap or leave gaps"))?, source.size() - start);
    ensure!(found >= needed, Io, "is cut short: its header promises {needed} bytes of tensors, but {found} follow");
    ensure!(found == needed, Io, "is damaged: {} bytes follow its last tensor", found - needed);
    Ok((start, entries))
}

pub(super) fn read(source: &Source, device: Device) -> Result<Dict> {
    let (start, entries) = entries(source)?;
    let read = |Entry { name, stored, shape, bytes }| {
        Ok((name, stored.read(&mut source.at(start + bytes.start), shape, false, device)?))
    };
    entries.into_iter().map(read).collect()
}

pub(super) fn size_of(tensor: &Tensor) -> u64 {
    (tensor.numel() as u64).saturating_mul(tensor.dtype().itemsize() as u64)
}

pub(super) fn write(sink: &mut dyn Write, tensors: &[(String, Tensor)]) -> Result<()> {
    // Transformers asks for this mark. The header keeps the caller's order.
    let mut header = Map::from_iter([(METADATA.to_owned(), json!({"format": "pt"}))]);
    for (name, _) in tensors {
        ensure!(header.insert(name.clone(), Json::Null).is_none(), Argument, "a tensor cannot be named {name:?}");
    }
    // With the widest elements first, every tensor is aligned although there are no gaps.
    let mut in_file_order: Vec<_> = tensors.iter().collect();
    in_file_order.sort_by_key(|(_, tensor)| Reverse(tensor.dtype().itemsize()));
    let mut start = 0_u64;
    for (name, tensor) in &in_file_order {
        let (dtype, end) = (Stored::of(tensor.dtype())?.safetensors, start.saturating_add(size_of(tensor)));
        let dtype =
            dtype.ok_or_else(|| error!(DType, "safetensors has no {}; save {name:?} as .pt", tensor.dtype()))?;
        header[name] = json!({"dtype": dtype, "shape": tensor.shape().to_vec(), "data_offsets": [start, end]});
        start = end;
    }
    let mut header = Json::Object(header).to_string().into_bytes();
    header.resize(header.len().next_multiple_of(8), b' ');
    let length = header.len() as u64;
    ensure!(length <= MAX_HEADER_BYTES, Argument, "the header would exceed {MAX_HEADER_BYTES} bytes; save shards");
    sink.write_all(&length.to_le_bytes()).and_then(|()| sink.write_all(&header)).map_err(write_failed)?;
    in_file_order.iter().try_for_each(|(_, tensor)| write_elements(sink, tensor))
}
