//! Moving a view's elements through the host: transfers, and the copies and fills that have no kernel.

use std::ffi::c_void;

use mindtorch::internal::{Layout, warn_once};

use super::{Launcher, Number, View};
use crate::error::{Error, Result};

/// Says, once in a process, that work meant for the card goes through the host.
pub(crate) fn warn() {
    warn_once(
        "without ACLNN's operators, strided inputs and steps that have no kernel are staged through the host, which \
         is slow"
            .into(),
    );
}

/// Writes the bytes of the view's span.
pub(crate) fn upload(on: &Launcher, out: &View, bytes: &[u8]) -> Result<()> {
    let start = checked_start(out, bytes.len())?;
    // SAFETY: the range lies inside the view's allocation.
    unsafe { on.card.queue()?.upload(start, bytes, false) }
}

/// Reads the bytes of the view's span.
pub(crate) fn download(on: &Launcher, bytes: &mut [u8], source: &View) -> Result<()> {
    let start = checked_start(source, bytes.len())?;
    // SAFETY: the range lies inside the view's allocation.
    unsafe { on.card.queue()?.download(bytes, start) }
}

fn checked_start(view: &View, size: usize) -> Result<*mut c_void> {
    let ((base, _), span) = (view.allocation()?, view.layout.span());
    if span.len() * view.dtype.itemsize() != size {
        return Err(Error::Invalid(format!("a transfer of {size} bytes does not fit {:?}", view.layout)));
    }
    Ok(base.wrapping_byte_add(span.start * view.dtype.itemsize()))
}

pub(crate) fn fill(on: &Launcher, out: &View, value: Number) -> Result<()> {
    write(on, out, value.bytes(), &Layout::contiguous([].into()))
}

pub(crate) fn copy(on: &Launcher, out: &View, source: &View) -> Result<()> {
    if out.dtype != source.dtype {
        return Err(Error::Unsupported("casting needs aclnnInplaceCopy"));
    }
    let mut bytes = span_buffer(source)?;
    download(on, &mut bytes, source)?;
    write(on, out, &bytes, &source.layout)
}

/// Broadcasts host elements, whose span is `bytes`, into `out`.
fn write(on: &Launcher, out: &View, bytes: &[u8], layout: &Layout) -> Result<()> {
    warn();
    let mut result = span_buffer(out)?;
    if !out.layout.is_dense() {
        // The gaps hold other views' elements.
        download(on, &mut result, out)?;
    }
    let size = out.dtype.itemsize();
    for (to, from) in positions(&out.layout).zip(positions(&layout.expanded(out.shape())?)) {
        result[to * size..][..size].copy_from_slice(&bytes[from * size..][..size]);
    }
    upload(on, out, &result)
}

fn span_buffer(view: &View) -> Result<Vec<u8>> {
    let size = view.layout.span().len() * view.dtype.itemsize();
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size).map_err(|_| {
        mindtorch::Error::new(mindtorch::ErrorKind::OutOfMemory, format!("the host cannot stage {size} bytes"))
    })?;
    bytes.resize(size, 0);
    Ok(bytes)
}

/// Each element's distance from the first, in row-major order.
fn positions(layout: &Layout) -> impl Iterator<Item = usize> {
    (0..layout.numel()).map(move |index| {
        let step = |(rest, position): (usize, usize), (size, stride)| (rest / size, position + rest % size * stride);
        layout.dims().rev().fold((index, 0), step).1
    })
}
