//! The files of CIFAR-10: its version for Python or its binary one, unpacked or not.

use std::io::{self, BufReader};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use crate::base::{DType, Result, bail, ensure};
use crate::io::files::{self, EntryKind, Source, damaged, read_at_most, read_failed};
use crate::ops::public::cat;
use crate::tensor::Tensor;

const IMAGE_BYTES: usize = 3 * 32 * 32;
const CLASSES: u8 = 10;
const TRAINING: [&str; 5] = ["data_batch_1", "data_batch_2", "data_batch_3", "data_batch_4", "data_batch_5"];
const FOLDERS: [&str; 3] = ["cifar-10-batches-py", "cifar-10-batches-bin", ""];
const ARCHIVES: [&str; 2] = ["cifar-10-python.tar.gz", "cifar-10-binary.tar.gz"];

/// Rows of bytes, and their labels.
type Part = (Tensor, Vec<u8>);

/// uint8 of shape `[count, 3, 32, 32]`, and int64 labels.
pub(super) fn read(root: &Path, train: bool) -> Result<(Tensor, Tensor)> {
    let (images, labels): (Vec<_>, Vec<_>) =
        read_parts(root, if train { &TRAINING } else { &["test_batch"] })?.into_iter().unzip();
    let labels = labels.concat();
    Ok((cat(&images, 0)?.unflatten(1, [3, 32, 32])?, Tensor::from_slice(&labels, labels.len())?.to(DType::Int64)?))
}

fn read_parts(root: &Path, names: &[&str]) -> Result<Vec<Part>> {
    let is_file = |path: &Path| files::kind_of(path) == Some(EntryKind::File);
    for (folder, ending) in FOLDERS.iter().flat_map(|folder| [(folder, ""), (folder, ".bin")]) {
        let path = |name: &str| root.join(folder).join(format!("{name}{ending}"));
        if is_file(&path(names[0])) {
            let read = |name| files::read(&path(name), |source| parse(&source.whole(u64::MAX)?, !ending.is_empty()));
            return names.iter().copied().map(read).collect();
        }
    }
    match ARCHIVES.iter().map(|name| root.join(name)).chain([root.into()]).find(|path| is_file(path)) {
        Some(archive) => files::read(&archive, |source| unpack(source, names)),
        None => bail!(
            Io,
            "{root:?} holds no CIFAR-10, and nothing is downloaded; put {} there, or its folder {}",
            ARCHIVES[0],
            FOLDERS[0]
        ),
    }
}

fn unpack(source: &Source, names: &[&str]) -> Result<Vec<Part>> {
    ensure!(source.head()?.starts_with(b"\x1f\x8b"), Io, "is no .tar.gz; give the folder that holds CIFAR-10");
    let mut archive = tar::Archive::new(MultiGzDecoder::new(BufReader::new(source.at(0))));
    let mut parts = vec![None; names.len()];
    // Raw, since the crate would otherwise hold a long name in memory, whatever its size.
    for entry in archive.entries().map_err(read_failed)?.raw(true) {
        let mut entry = entry.map_err(read_failed)?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let name = path.rsplit('/').next().unwrap_or_default();
        let (is_file, size) = (entry.header().entry_type().is_file(), entry.size());
        if let Some(position) = names.iter().position(|&wanted| is_file && wanted == name.trim_end_matches(".bin")) {
            parts[position] = Some(parse(&read_at_most(&mut entry, size)?, name.ends_with(".bin"))?);
        }
    }
    // The checksum comes last.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(read_failed)?;
    let found = |(part, name): (Option<Part>, _)| part.ok_or_else(|| damaged!("it has no {name}"));
    parts.into_iter().zip(names).map(found).collect()
}

fn parse(content: &[u8], is_binary: bool) -> Result<Part> {
    let (images, labels) = if is_binary { parse_records(content)? } else { parse_pickle(content)? };
    let fits = images.dtype() == DType::UInt8 && images.shape() == [labels.len(), IMAGE_BYTES];
    ensure!(fits && labels.iter().all(|&label| label < CLASSES), Io, "is damaged, or no batch of CIFAR-10");
    Ok((images, labels))
}

fn parse_records(content: &[u8]) -> Result<Part> {
    let (records, rest) = content.as_chunks::<{ 1 + IMAGE_BYTES }>();
    ensure!(rest.is_empty() && !records.is_empty(), Io, "is cut short, or no batch of CIFAR-10");
    let images = Tensor::from_slice(content, [records.len(), 1 + IMAGE_BYTES])?.narrow(1, 1, IMAGE_BYTES)?;
    Ok((images, records.iter().map(|record| record[0]).collect()))
}

#[cfg(feature = "checkpoints")]
fn parse_pickle(content: &[u8]) -> Result<Part> {
    use crate::signature::FromValue;
    use crate::value::Value;

    let batch = crate::io::read_plain_pickle(content)?.into_dict().unwrap_or_default();
    let labels = Vec::<i64>::from_value(&batch.get("labels").unwrap_or_default())?;
    let (Some(Value::Tensor(images)), Some(labels)) = (batch.get("data"), labels) else {
        bail!(Io, "is no batch of CIFAR-10, which has `data` and `labels`");
    };
    Ok((images, labels.into_iter().map(|label| label.try_into().unwrap_or(CLASSES)).collect()))
}

#[cfg(not(feature = "checkpoints"))]
fn parse_pickle(_: &[u8]) -> Result<Part> {
    bail!(Io, "is a pickle, which needs the feature `checkpoints`; the binary version does not")
}
