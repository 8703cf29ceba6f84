//! NumPy's `.npy`, which is one array, and `.npz`, a zip archive of them.

use std::io::{BufReader, Read, Write};

use super::LoadOptions;
use super::archive::{Archive, ArchiveWriter};
use super::arrays::{Array, Element};
use super::elements::{Stored, write_elements};
use super::objects::Bytes;
use super::pickle::{Pickle, Placeholder, build, malformed};
use crate::base::{MAX_RANK, Result, Shape, bail, ensure, warn_once};
use crate::io::files::{Source, damaged, read_at_most, write_failed};
use crate::value::{Dict, Object, ObjectType, Value};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_HEADER_BYTES: u64 = 1 << 16;

/// What follows `key` in the header, which is a Python dict literal.
fn field<'a>(header: &'a str, key: &str) -> Option<&'a str> {
    let (_, rest) = header.split_once(key)?;
    Some(rest.strip_prefix(['\'', '"'])?.trim_start().strip_prefix(':')?.trim_start())
}

fn shape_of(header: &str) -> Option<Shape> {
    let (sizes, _) = field(header, "shape")?.strip_prefix('(')?.split_once(')')?;
    // Python 2 ended its long integers with an L.
    let sizes = sizes.split(',').map(|size| size.trim().trim_end_matches('L')).filter(|size| !size.is_empty());
    sizes.map(|size| size.parse().ok()).collect::<Option<_>>().map(Shape)
}

pub(super) fn read(source: &Source, options: &LoadOptions) -> Result<Value> {
    let array = read_array(&mut source.at(0), source.size(), options)?;
    if let Some(placeholder) = downcast::<Placeholder>(&array) {
        let class = placeholder.class_name();
        bail!(Io, "holds a {class}, which no tensor can hold; save its fields as arrays of numbers");
    }
    Ok(array)
}

/// The bytes before the elements, and the header among them.
fn read_start(reader: &mut dyn Read) -> Result<(Vec<u8>, String)> {
    let mut start = Vec::new();
    let mut take = |count: u64| {
        let bytes = read_at_most(reader, count)?;
        ensure!(bytes.len() as u64 == count, Io, "is cut short: it ends inside its header");
        start.extend(&bytes);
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
    Ok((start, header))
}

/// Reads an array from the `size` bytes of `reader`.
fn read_array(reader: &mut dyn Read, size: u64, options: &LoadOptions) -> Result<Value> {
    let (start, header) = read_start(reader)?;
    let left = size.saturating_sub(start.len() as u64);
    let lacks = |key: &str| damaged!("its header gives no valid {key}");
    let description = field(&header, "descr").ok_or_else(|| lacks("descr"))?;
    let name = description.strip_prefix(['\'', '"']).and_then(|quoted| quoted.split(['\'', '"']).next());
    let element = name.and_then(|name| Element::named(name.trim_start_matches(['<', '>', '|', '='])));
    let Some(element) = element else {
        let class = format!("numpy.ndarray of {}", name.unwrap_or("records").escape_debug());
        return Ok(Object::new(Placeholder::of_array(class, [start, read_at_most(reader, left)?].concat())).into());
    };
    if let Element::Object = element {
        let pickle = Pickle::parse(&mut BufReader::new(reader))?;
        return build(&pickle, &|_, _| Err(malformed()), &options.clone().weights_only(false));
    }
    let shape = shape_of(&header).ok_or_else(|| lacks("shape"))?;
    let is_fortran = match field(&header, "fortran_order") {
        Some(order) if order.starts_with("True") => true,
        Some(order) if order.starts_with("False") => false,
        _ => return Err(lacks("fortran_order")),
    };
    let array = Array { element, is_big_endian: name.is_some_and(|name| name.starts_with('>')), shape, is_fortran };
    let (needed, shape) = (array.size()?, &array.shape);
    ensure!(left >= needed, Io, "is cut short: shape {shape} needs {needed} bytes, but {left} follow its header");
    ensure!(left == needed, Io, "is damaged, or holds several arrays: shape {shape} needs {needed} bytes, not {left}");
    array.read(reader, options.device_for("cpu"))
}

fn downcast<T: ObjectType>(value: &Value) -> Option<&T> {
    if let Value::Object(object) = value { object.downcast_ref() } else { None }
}

pub(super) fn write(sink: &mut dyn Write, value: &Value) -> Result<()> {
    if let Some(file) = downcast::<Placeholder>(value).and_then(Placeholder::array) {
        return sink.write_all(file).map_err(write_failed);
    }
    let Value::Tensor(tensor) = value else { return write_strings(sink, value) };
    let stored = Stored::of(tensor.dtype())?;
    let Some(code) = stored.numpy else {
        bail!(DType, "NumPy has no {}; convert with float() first, or save as .safetensors", stored.torch);
    };
    write_start(sink, &format!("{}{code}", if stored.itemsize == 1 { '|' } else { '<' }), &tensor.shape())?;
    write_elements(sink, tensor)
}

fn write_start(sink: &mut dyn Write, description: &str, shape: &[usize]) -> Result<()> {
    let sizes: String = shape.iter().map(|size| format!("{size}, ")).collect();
    let header = format!("{{'descr': '{description}', 'fortran_order': False, 'shape': ({}), }}", sizes.trim_end());
    // Padding and a line feed make the elements start at a multiple of 64.
    let before = MAGIC.len() + 4;
    let width = (before + header.len() + 1).next_multiple_of(64) - before - 1;
    let header = format!("{header:width$}\n");
    let start = [MAGIC, &[1, 0], &(header.len() as u16).to_le_bytes(), header.as_bytes()].concat();
    sink.write_all(&start).map_err(write_failed)
}

/// Writes nested lists of equal lengths, all of strings or all of bytes.
fn write_strings(sink: &mut dyn Write, value: &Value) -> Result<()> {
    const RULE: &str = "a NumPy array is a tensor, or lists of equal lengths with strings in them; .pt holds more";
    let (mut shape, mut items) = (Vec::new(), vec![value]);
    while let Some(Value::List(first) | Value::Tuple(first)) = items.first() {
        shape.push(first.len());
        let rows =
            items.iter().map(|item| if let Value::List(row) | Value::Tuple(row) = item { Some(row) } else { None });
        let rows: Option<Vec<_>> = rows.map(|row| row.filter(|row| row.len() == first.len())).collect();
        let Some(rows) = rows.filter(|_| shape.len() <= MAX_RANK) else {
            bail!(Argument, "these lists do not fit: {RULE}")
        };
        items = rows.into_iter().flatten().collect();
    }
    let is_text = items.first().is_none_or(|item| downcast::<Bytes>(item).is_none());
    let encoded = |item: &&Value| match (item, downcast::<Bytes>(item)) {
        (Value::Str(text), _) if is_text => Ok(text.chars().flat_map(|unit| u32::from(unit).to_le_bytes()).collect()),
        (_, Some(bytes)) if !is_text => Ok(bytes.content.clone()),
        _ => bail!(Argument, "this {} does not fit: {RULE}", item.type_name()),
    };
    let items = items.iter().map(encoded).collect::<Result<Vec<Vec<u8>>>>()?;
    let (code, unit) = if is_text { ("<U", 4) } else { ("|S", 1) };
    let width = items.iter().map(Vec::len).fold(unit, usize::max);
    write_start(sink, &format!("{code}{}", width / unit), &shape)?;
    items.into_iter().try_for_each(|mut item| {
        item.resize(width, 0);
        sink.write_all(&item).map_err(write_failed)
    })
}

pub(super) fn is_archive(archive: &Archive<'_>) -> bool {
    archive.names().all(|name| name.ends_with(".npy"))
}

pub(super) fn read_archive(archive: &Archive<'_>, options: &LoadOptions) -> Result<Dict> {
    let read = |name: &str| {
        let key = name.strip_suffix(".npy").unwrap_or(name).to_owned();
        let array = archive.read(name, |reader, size| read_array(reader, size, options));
        let array = array.map_err(|problem| crate::Error::new(problem.kind(), format!("{problem} (array {key:?})")))?;
        if downcast::<Placeholder>(&array).is_some() {
            warn_once(format!("load: no tensor can hold the array {key:?}, so it is a {array}"));
        }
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
