//! PyTorch's own format: a zip archive that holds a pickle, and beside it the storages that the pickle refers to.

pub(super) mod legacy;

use std::io::{BufReader, Write};

use super::LoadOptions;
use super::archive::{Archive, ArchiveWriter};
use super::elements::write_elements;
use super::pickle::{self, Pickle, StorageRecord, build, malformed};
use crate::base::{Result, ensure};
use crate::io::files::{damaged, read_at_most, write_failed};
use crate::value::Value;

/// The folder that holds everything, if the archive is PyTorch's.
pub(super) fn folder_in<'a>(archive: &'a Archive<'_>) -> Option<&'a str> {
    archive.names().filter_map(|name| name.strip_suffix("/data.pkl")).min_by_key(|folder| folder.len())
}

pub(super) fn read(archive: &Archive<'_>, folder: &str, options: &LoadOptions) -> Result<Value> {
    ensure!(
        !archive.has(&format!("{folder}/constants.pkl")),
        Io,
        "is a TorchScript program, and loading runs no code. In PyTorch, save its state_dict instead: \
         torch.save(torch.jit.load(path).state_dict(), other_path)"
    );
    let byte_order = format!("{folder}/byteorder");
    let big_endian =
        archive.has(&byte_order) && archive.read(&byte_order, |order, _| read_at_most(order, 8))? == b"big";
    let pickle = archive.read(&format!("{folder}/data.pkl"), |content, _| {
        let mut content = BufReader::new(content);
        let pickle = Pickle::parse(&mut content)?;
        // Stopping early would also skip the checksum.
        read_at_most(&mut content, 1)?.is_empty().then_some(pickle).ok_or_else(malformed)
    })?;
    let fetch = |record: StorageRecord<'_>, device| {
        ensure!(!big_endian || !record.is_raw, Io, "is big-endian, and holds a kind of tensor that mindtorch lacks");
        archive.read(&format!("{folder}/data/{}", record.key), |content, size| {
            // A storage may end in a part of an element, if it was made for another dtype.
            if size / record.stored.itemsize as u64 != record.count as u64 {
                return Err(damaged!("a storage of {} {} has {size} bytes", record.count, record.stored.torch));
            }
            record.stored.read(content, record.shape(), big_endian, device)
        })
    };
    build(&pickle, &fetch, options)
}

pub(super) fn write(sink: &mut dyn Write, value: &Value) -> Result<()> {
    let (pickle, storages) = pickle::pickle(value)?;
    let mut archive = ArchiveWriter::new(sink);
    for (name, content) in [("data.pkl", &pickle[..]), ("byteorder", b"little"), ("version", b"3\n")] {
        archive.add(&format!("archive/{name}"), &|sink| sink.write_all(content).map_err(write_failed))?;
    }
    for (key, storage) in storages.iter().enumerate() {
        archive.add(&format!("archive/data/{key}"), &|sink| write_elements(sink, storage))?;
    }
    archive.finish()
}
