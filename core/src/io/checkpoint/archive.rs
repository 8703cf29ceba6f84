//! The zip archives that PyTorch's and NumPy's files are.

use std::io::{self, BufReader, Read, Write};

use flate2::bufread::DeflateDecoder;
use flate2::{CrcReader, CrcWriter};
use indexmap::IndexMap;
use rawzip::extra_fields::ExtraFieldId;
use rawzip::{CompressionMethod, DataDescriptorOutput, Header, ZipArchive, ZipArchiveEntryWayfinder};
use rawzip::{ZipArchiveWriter, ZipLocator};

use crate::base::{Error, Result, ensure, error};
use crate::io::files::{MAX_INFLATION, Source, damaged, read_failed, write_failed};

/// PyTorch aligns its records, so that they can be mapped into memory.
const ALIGNMENT: u64 = 64;
const PADDING_FIELD: ExtraFieldId = ExtraFieldId::new(u16::from_le_bytes(*b"FB"));
/// A local header without its name, plus the id and the length of the padding field.
const HEADER_BYTES: u64 = 30 + 4;

pub(super) struct Archive<'a> {
    zip: ZipArchive<&'a Source>,
    entries: IndexMap<String, Entry>,
}

struct Entry {
    place: ZipArchiveEntryWayfinder,
    method: CompressionMethod,
    checksum: u32,
}

impl rawzip::ReaderAt for Source {
    fn read_at(&self, buffer: &mut [u8], position: u64) -> io::Result<usize> {
        Source::read_at(self, buffer, position)
    }
}

fn broken(cause: rawzip::Error) -> Error {
    damaged!("its zip structure is broken ({cause})")
}

impl<'a> Archive<'a> {
    pub(super) fn open(source: &'a Source) -> Result<Self> {
        let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
        let zip = ZipLocator::new().locate_in_reader(source, &mut buffer, source.size()).map_err(|_| {
            error!(Io, "is cut short or damaged: it starts as a zip archive, but the directory at its end is missing")
        })?;
        let (mut entries, mut room) = (IndexMap::new(), source.size());
        let mut directory = zip.entries(&mut buffer);
        while let Some(record) = directory.next_entry().map_err(broken)? {
            let name = String::from_utf8_lossy(record.file_path().as_ref()).into_owned();
            ensure!(!record.flags().is_encrypted(), Io, "is an encrypted archive; unpack it first");
            // This also bounds what entries that overlap can make of a small file.
            let left = room.checked_sub(record.compressed_size_hint());
            room = left.ok_or_else(|| damaged!("its entries claim more data than the file holds"))?;
            let entry =
                Entry { place: record.wayfinder(), method: record.compression_method(), checksum: record.crc32() };
            entries.insert(name, entry);
        }
        if (entries.len() as u64) < zip.entries_hint() {
            return Err(damaged!("its zip directory lacks entries, or lists one twice"));
        }
        Ok(Self { zip, entries })
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str).filter(|name| !name.ends_with('/'))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    /// Gives `parse` an entry's content and size. If it reads to the end, the checksum is verified.
    pub(super) fn read<T>(&self, name: &str, parse: impl FnOnce(&mut dyn Read, u64) -> Result<T>) -> Result<T> {
        let entry = self.entries.get(name).ok_or_else(|| damaged!("its entry {name:?} is missing"))?;
        let raw = self.zip.get_entry(entry.place).map_err(broken)?.reader();
        let (content, inflation): (Box<dyn Read + '_>, _) = match entry.method {
            CompressionMethod::STORE => (Box::new(raw), 1),
            CompressionMethod::DEFLATE => (Box::new(DeflateDecoder::new(BufReader::new(raw))), MAX_INFLATION),
            other => return Err(error!(Io, "is compressed with {other}, and only deflate can be read")),
        };
        let size = entry.place.uncompressed_size_hint();
        if size > entry.place.compressed_size_hint().saturating_mul(inflation) {
            return Err(damaged!("its entry {name:?} claims more data than the file holds"));
        }
        let mut content = CrcReader::new(content.take(size));
        let parsed = parse(&mut content, size);
        if parsed.is_err() {
            // Damage explains a parser's complaint better than the parser can.
            io::copy(&mut content, &mut io::sink()).map_err(read_failed)?;
        }
        // PyTorch can be told to leave its checksums at zero.
        if content.get_ref().limit() == 0 && entry.checksum != 0 && content.crc().sum() != entry.checksum {
            return Err(damaged!("its entry {name:?} does not match its checksum"));
        }
        parsed
    }
}

/// Writes entries without compression or dates, so that equal values give equal files.
pub(super) struct ArchiveWriter<'a>(ZipArchiveWriter<&'a mut dyn Write>);

impl<'a> ArchiveWriter<'a> {
    pub(super) fn new(sink: &'a mut dyn Write) -> Self {
        Self(ZipArchiveWriter::new(sink))
    }

    pub(super) fn add(&mut self, name: &str, fill: &dyn Fn(&mut dyn Write) -> Result<()>) -> Result<()> {
        let unpadded = self.0.stream_offset() + HEADER_BYTES + name.len() as u64;
        let padding = &[0; ALIGNMENT as usize][..(unpadded.wrapping_neg() % ALIGNMENT) as usize];
        let builder = self.0.new_file(name);
        let started = builder.extra_field(PADDING_FIELD, padding, Header::LOCAL).and_then(|builder| builder.start());
        let mut content = CrcWriter::new(started.map_err(write_failed)?.0);
        fill(&mut content)?;
        let (checksum, entry) = (content.crc().sum(), content.into_inner());
        let size = entry.compressed_bytes();
        entry.finish(DataDescriptorOutput::new(checksum, size)).map(drop).map_err(write_failed)
    }

    pub(super) fn finish(self) -> Result<()> {
        self.0.finish().map(drop).map_err(write_failed)
    }
}
