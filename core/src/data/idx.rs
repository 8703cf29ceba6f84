//! IDX, the file format of MNIST: a header of big-endian sizes, then the elements in row-major order.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;

use crate::base::{Error, Result, Shape, bail, ensure, error};
use crate::io::files::{self, EntryKind};
use crate::tensor::Tensor;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const UNSIGNED_BYTES: u8 = 0x08;

/// An array of bytes with `RANK` dimensions.
#[derive(Debug)]
pub(super) struct Idx<const RANK: usize> {
    pub(super) shape: [usize; RANK],
    pub(super) bytes: Vec<u8>,
}

impl<const RANK: usize> Idx<RANK> {
    /// Reads plain or gzipped content, which errors call `name`.
    pub(super) fn read(mut source: impl BufRead, name: &str) -> Result<Self> {
        // By content and not by name, because browsers unpack downloads without renaming them.
        if source.fill_buf().map_err(|cause| unreadable(name, &cause))?.starts_with(&GZIP_MAGIC) {
            Self::read_plain(&mut MultiGzDecoder::new(source), name)
        } else {
            Self::read_plain(&mut source, name)
        }
    }

    fn read_plain(source: &mut dyn Read, name: &str) -> Result<Self> {
        // Grows with what is really there, so a header that lies about its size allocates nothing.
        let mut read_at_most = |count: u64| {
            let mut bytes = Vec::new();
            source.take(count).read_to_end(&mut bytes).map_err(|cause| unreadable(name, &cause)).map(|_| bytes)
        };
        let [0, 0, element, rank] = read_at_most(4)?[..] else {
            return Err(error!(Io, "{name} is not an IDX file: it does not start with an IDX header"));
        };
        ensure!(element == UNSIGNED_BYTES, Io, "{name} holds elements of IDX type {element:#04x}, not unsigned bytes");
        ensure!(usize::from(rank) == RANK, Io, "{name} holds a {rank}-dimensional array, not a {RANK}-dimensional one");

        let header = read_at_most(4 * RANK as u64)?;
        let (sizes, _) = header.as_chunks();
        ensure!(sizes.len() == RANK, Io, "{name} is cut short: it ends inside its header");
        let shape: [usize; RANK] = std::array::from_fn(|dim| u32::from_be_bytes(sizes[dim]) as usize);
        let promised = shape.iter().fold(1_u64, |count, &size| count.saturating_mul(size as u64));

        // Asking for one more byte finds surplus data, and makes gzip verify its checksum.
        let bytes = read_at_most(promised.saturating_add(1))?;
        let found = bytes.len() as u64;
        ensure!(
            found >= promised,
            Io,
            "{name} is cut short: its header gives shape {shape:?}, but {found} bytes follow"
        );
        ensure!(found == promised, Io, "{name} is damaged: more bytes follow than its shape {shape:?} accounts for");
        Ok(Self { shape, bytes })
    }
}

fn unreadable(name: &str, cause: &io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::UnexpectedEof => error!(Io, "{name} is cut short: its compressed data ends early"),
        io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => error!(Io, "{name} is damaged: {cause}"),
        io::ErrorKind::OutOfMemory => error!(OutOfMemory, "{name} does not fit in memory"),
        _ => error!(Io, "cannot read {name}: {cause}"),
    }
}

pub(super) fn holds_idx(folder: &Path) -> bool {
    let is_idx = |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().contains("-ubyte"));
    files::list(folder).is_ok_and(|entries| entries.iter().any(is_idx))
}

/// The images and the labels of the training or test part.
pub(super) fn read_part(dir: &Path, train: bool) -> Result<(Idx<3>, Idx<1>)> {
    let part = if train { "train" } else { "t10k" };
    let (images, labels) = (read_in::<3>(dir, part, "images")?, read_in::<1>(dir, part, "labels")?);
    let ([image_count, ..], [label_count]) = (images.shape, labels.shape);
    ensure!(image_count == label_count, Io, "{dir:?} has {image_count} {part} images, but {label_count} labels");
    Ok((images, labels))
}

fn read_in<const RANK: usize>(dir: &Path, part: &str, content: &str) -> Result<Idx<RANK>> {
    // The original archives unpack to names with a dot before `idx`.
    let names = [('-', ""), ('-', ".gz"), ('.', ""), ('.', ".gz")]
        .map(|(separator, ending)| format!("{part}-{content}{separator}idx{RANK}-ubyte{ending}"));
    let Some(path) = names.iter().map(|name| dir.join(name)).find(|path| files::kind_of(path) == Some(EntryKind::File))
    else {
        bail!(Io, "{dir:?} holds neither {} nor {}", names[0], names[1]);
    };
    files::read(&path, |source| Ok(Idx::read(BufReader::new(source.at(0)), &format!("{path:?}"))))?
}

/// Images from 0 to 1, and int64 labels.
pub(super) fn to_tensors(images: &Idx<3>, labels: &Idx<1>, full_ink: f32) -> Result<(Tensor, Tensor)> {
    let [count, height, width] = images.shape;
    let images = Tensor::from_fn::<f32>(Shape::from([count, 1, height, width]), |pixels| {
        pixels.iter_mut().zip(&images.bytes).for_each(|(pixel, &byte)| *pixel = f32::from(byte) / full_ink);
    })?;
    Ok((images, Tensor::from_slice(&labels.bytes, count)?.to(crate::DType::Int64)?))
}
