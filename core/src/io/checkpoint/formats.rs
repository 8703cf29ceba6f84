//! The table of formats, and the choice among them: by content to read, and by extension to write.

use std::path::Path;

use super::archive::Archive;
use super::shards::{self, Index};
use super::{LoadOptions, SaveOptions, numpy, safetensors, torch};
use crate::base::{Device, Result, bail, ensure};
use crate::io::files::{self, Source, refuse_impostor};
use crate::tensor::Tensor;
use crate::value::{Key, Value};

/// A file to be loaded.
struct Input<'a> {
    path: &'a Path,
    source: &'a Source,
    head: Vec<u8>,
    /// Its entries, if it is a zip archive.
    archive: Option<Archive<'a>>,
    options: &'a LoadOptions,
    /// For the formats that do not record one.
    device: Device,
    /// Whether an index named it. Such a file cannot be an index in turn.
    is_shard: bool,
}

type Write = fn(&Value, &Path, &SaveOptions) -> Result<()>;

struct Format {
    /// Gives `None` if the content is not in this format.
    read: fn(&Input<'_>) -> Option<Result<Value>>,
    /// The extension that asks for this format, and its writer.
    write: Option<(&'static str, Write)>,
}

const INDEX_EXTENSION: &str = "json";

/// In the order in which they are offered a file.
static FORMATS: &[Format] = &[
    Format {
        read: |file| safetensors::is_start(&file.head).then(|| Ok(safetensors::read(file.source, file.device)?.into())),
        write: Some(("safetensors", |value, path, _| {
            files::write(path, |sink| safetensors::write(sink, &named_tensors(value)?))
        })),
    },
    Format {
        read: |file| {
            let read_shard = |shard: &Path| read(shard, file.options, true);
            let is_index = Index::is_start(&file.head) && !file.is_shard;
            is_index.then(|| Ok(Index::read(file.source)?.load(file.path, read_shard)?.into()))
        },
        write: Some((INDEX_EXTENSION, |value, path, options| {
            shards::write(path, &named_tensors(value)?, options.max_shard_size.unwrap_or(5_000_000_000))
        })),
    },
    Format {
        read: |file| file.head.starts_with(numpy::MAGIC).then(|| numpy::read(file.source, file.options)),
        write: Some(("npy", |value, path, _| files::write(path, |sink| numpy::write(sink, value)))),
    },
    Format {
        read: |file| {
            let archive = file.archive.as_ref()?;
            Some(torch::read(archive, torch::folder_in(archive)?, file.options))
        },
        write: Some(("pt", write_torch)),
    },
    Format {
        read: |file| torch::legacy::is_start(&file.head).then(|| torch::legacy::read(file.source, file.options)),
        write: None,
    },
    Format {
        read: |file| {
            let archive = file.archive.as_ref().filter(|archive| numpy::is_archive(archive))?;
            Some(numpy::read_archive(archive, file.options).map(Value::from))
        },
        write: Some(("npz", |value, path, _| files::write(path, |sink| numpy::write_archive(sink, &named(value)?)))),
    },
];

/// Extensions that promise something else, and what to do instead. All others get PyTorch's format.
static NOT_WRITTEN: &[(&[&str], &str)] = &[
    (&["png", "jpg", "jpeg"], "it names an image; use datasets.write_image"),
    (&["csv", "txt", "onnx", "gguf", "h5"], "use .pt, .safetensors, .npy or .npz"),
];

pub(super) fn read(path: &Path, options: &LoadOptions, is_shard: bool) -> Result<Value> {
    files::read(path, |source| {
        let (head, device) = (source.head()?, options.device_for("cpu"));
        // The length of a safetensors header can spell these letters too.
        let is_zip = head.starts_with(b"PK") && !safetensors::is_start(&head);
        let archive = is_zip.then(|| Archive::open(source)).transpose()?;
        let file = Input { path, source, head, archive, options, device, is_shard };
        FORMATS.iter().find_map(|format| (format.read)(&file)).unwrap_or_else(|| refuse(&file))
    })
}

/// Says what a file in none of the formats is.
fn refuse(Input { head, archive, .. }: &Input<'_>) -> Result<Value> {
    ensure!(archive.is_none(), Io, "is a zip archive, but neither PyTorch's nor NumPy's; unpack it first");
    refuse_impostor(head)?;
    ensure!(head.len() >= 15, Io, "is cut short: all it holds is \"{}\"", head.escape_ascii());
    ensure!(!matches!(head[..], [0x80, 2..=5, ..]), Io, "is a plain pickle; in Python, save it with torch.save");
    let start = head[..head.len().min(40)].escape_ascii();
    bail!(Io, "is damaged, or in none of the formats of PyTorch, safetensors and NumPy: it starts with \"{start}\"")
}

pub(super) fn write(value: &Value, path: &Path, options: &SaveOptions) -> Result<()> {
    let extension = files::extension(path);
    let can_shard = extension == INDEX_EXTENSION || options.max_shard_size.is_none();
    ensure!(can_shard, Argument, "shards need a path ending in .safetensors.index.json");
    if let Some((_, advice)) = NOT_WRITTEN.iter().find(|(extensions, _)| extensions.contains(&extension.as_str())) {
        bail!(Argument, ".{extension} cannot be written: {advice}");
    }
    let writer = FORMATS.iter().filter_map(|format| format.write).find(|(ending, _)| *ending == extension);
    writer.map_or(write_torch as Write, |(_, write)| write)(value, path, options)
}

fn write_torch(value: &Value, path: &Path, _: &SaveOptions) -> Result<()> {
    files::write(path, |sink| torch::write(sink, value))
}

const FLAT: &str = "this format holds a dict from strings to tensors, such as a state_dict(), and .pt holds more";

fn named(value: &Value) -> Result<Vec<(String, Value)>> {
    let Value::Dict(dict) = value else { bail!(Argument, "this {} does not fit: {FLAT}", value.type_name()) };
    let entry = |(key, value): (Key, Value)| match Value::from(key) {
        Value::Str(name) => Ok((name, value)),
        key => bail!(Argument, "the key {key} does not fit: {FLAT}"),
    };
    dict.items().into_iter().map(entry).collect()
}

pub(super) fn named_tensors(value: &Value) -> Result<Vec<(String, Tensor)>> {
    let entry = |(name, value)| match value {
        Value::Tensor(tensor) => Ok((name, tensor)),
        other => bail!(Argument, "the {} under the key {name:?} does not fit: {FLAT}", other.type_name()),
    };
    named(value)?.into_iter().map(entry).collect()
}
