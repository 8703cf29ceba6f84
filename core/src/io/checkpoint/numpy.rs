//! NumPy's `.npy`, which is one array, and `.npz`, a zip archive of them.

use std::io::{Read, Write};

use super::archive::{Archive, ArchiveWriter};
use super::elements::{Stored, write_elements};
use crate::base::{Device, Result, Shape, bail, ensure, error};
use crate::io::files::{Source, damaged, read_at_most, write_failed};
use crate::tensor::Tensor;
use crate::value::{Dict, Value};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_HEADER_BYTES: u64 = 1 << 16;

/// What follows `key` in the header, which is a Python dict literal.
fn field<'a>(header: &'a str, key: &str) -> Option<&'a str> {
    let (_, rest) = header.split_once(key)?;
    Some(rest.strip_prefix(['\'', '"'])?.trim_start().strip_prefix(':')?.trim_start())
}

fn element_type(description: &str) -> Result<(&'static Stored, bool)> {
    let Some(quoted) = description.strip_prefix(['\'', '"']) else {
        bail!(Io, "holds a structured array; save each of its fields as an array of its own");
    };
    let name = quoted.split(['\'', '"']).next().unwrap_or_default();
    let code = name.trim_start_matches(['<', '>', '|', '=']);
    let what = match code.chars().next() {
        Some('O') => "pickled Python objects",
        Some('U' | 'S') => "strings",
        Some('c') => "complex numbers",
        _ => "elements",
    };
    let stored = Stored::find(|stored| stored.numpy == Some(code));
    let stored = stored.ok_or_else(|| error!(Io, "holds {what} of NumPy type {name:?}, which no tensor can hold"))?;
    Ok((stored, name.starts_with('>')))
}

fn shape_of(header: &str) -> Option<Shape> {
    let (sizes, _) = field(header, "shape")?.strip_prefix('(')?.split_once(')')?;
    // Python 2 ended its long integers with an L.
    let sizes = sizes.split(',').map(|size| size.trim().trim_end_matches('L')).filter(|size| !size.is_empty());
    sizes.map(|size| size.parse().ok()).collect::<Option<_>>().map(Shape)
}

pub(super) fn read(source: &Source, device: Device) -> Result<Value> {
    read_array(&mut source.at(0), source.size(), device).map(Value::from)
}

/// Reads an array from the `size` bytes of `reader`.
fn read_array(reader: &mut dyn Read, size: u64, device: Device) -> Result<Tensor> {
    let mut left = size;
    let mut take = |count: u64| {
        let bytes = read_at_most(reader, count)?;
        ensure!(bytes.len() as u64 == count, Io, "is cut short: it ends inside its header");
        left = left.saturating_sub(count);
        Ok(bytes)
    };
    let length = match take(8)?.strip_prefix(MAGIC) {
        Some([1, _]) => take(2)?,
        Some([2 | 3, _]) => take(4)?,
        _ => return Err(damaged!("an array does not start with a header of NumPy's versions 1 to 3")),
    };
    let length = length.iter().rfold(0, |length, &byte| (length << 8) | u64::from(byte));
    ensure!(length <= MAX_HEADER_BYTES, Io, "has a header of {length} bytes, and the limit is {MAX_HEADER_BYTES}");
    let header = String::from_utf8_lossy(&take(length)?).into_owned();

    let lacks = |key: &str| damaged!("its header gives no valid {key}");
    let (stored, big_endian) = element_type(field(&header, "descr").ok_or_else(|| lacks("descr"))?)?;
    let mut shape = shape_of(&header).ok_or_else(|| lacks("shape"))?;
    let is_fortran = match field(&header, "fortran_order") {
        Some(order) if order.starts_with("True") => true,
        Some(order) if order.starts_with("False") => false,
        _ => return Err(lacks("fortran_order")),
    };
    let needed = stored.bytes_for(&shape)?;
    ensure!(left >= needed, Io, "is cut short: shape {shape} needs {needed} bytes, but {left} follow its header");
    ensure!(left == needed, Io, "is damaged, or holds several arrays: shape {shape} needs {needed} bytes, not {left}");
    if !is_fortran {
        return stored.read(reader, shape, big_endian, device);
    }
    // As with `torch.from_numpy`, the strides express the order and nothing is copied.
    shape.0.reverse();
    let reversed = stored.read(reader, shape, big_endian, device)?.snapshot();
    let order: Vec<usize> = (0..reversed.layout.rank()).rev().collect();
    Ok(Tensor::new(reversed.with_layout(reversed.layout.permuted(&order)), None))
}

pub(super) fn write(sink: &mut dyn Write, value: &Value) -> Result<()> {
    let Value::Tensor(tensor) = value else {
        bail!(Argument, "a NumPy array is one tensor, not this {}; use .npz for a dict, or .pt", value.type_name());
    };
    let (stored, shape) = (Stored::of(tensor.dtype())?, tensor.shape());
    let Some(code) = stored.numpy else {
        bail!(DType, "NumPy has no {}; convert with float() first, or save as .safetensors", stored.torch);
    };
    let order = if stored.itemsize == 1 { '|' } else { '<' };
    let sizes: String = shape.iter().map(|size| format!("{size}, ")).collect();
    let header = format!("{{'descr': '{order}{code}', 'fortran_order': False, 'shape': ({}), }}", sizes.trim_end());
    // Padding and a line feed make the elements start at a multiple of 64.
    let before = MAGIC.len() + 4;
    let width = (before + header.len() + 1).next_multiple_of(64) - before - 1;
    let header = format!("{header:width$}\n");
    let start = [MAGIC, &[1, 0], &(header.len() as u16).to_le_bytes(), header.as_bytes()].concat();
    sink.write_all(&start).map_err(write_failed)?;
    write_elements(sink, tensor)
}

pub(super) fn is_archive(archive: &Archive<'_>) -> bool {
    archive.names().all(|name| name.ends_with(".npy"))
}

pub(super) fn read_archive(archive: &Archive<'_>, device: Device) -> Result<Dict> {
    let read = |name: &str| {
        let key = name.strip_suffix(".npy").unwrap_or(name).to_owned();
        let array = archive.read(name, |reader, size| read_array(reader, size, device));
        let array = array.map_err(|problem| crate::Error::new(problem.kind(), format!("{problem} (array {key:?})")))?;
        Ok((key, array))
    };
    archive.names().map(read).collect()
}

pub(super) fn write_archive(sink: &mut dyn Write, arrays: &[(String, Value)]) -> Result<()> {
    let mut archive = ArchiveWriter::new(sink);
    for (name, array) in arrays {
        // Zip would rewrite such a name, and the array would come back under another.
        let is_plain =
            !name.contains(['\\', ':', '\0']) && name.split('/').all(|part| !["", ".", ".."].contains(&part));
        ensure!(
            is_plain,
            Argument,
            "{name:?} cannot name an entry of a zip archive; rename it, or save as .safetensors"
        );
        archive.add(&format!("{name}.npy"), &|sink| write(sink, array))?;
    }
    archive.finish()
}
