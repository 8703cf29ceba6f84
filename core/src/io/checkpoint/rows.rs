//! Checkpoints in scripts.

use std::sync::Arc;

use super::objects::Bytes;
use super::pickle::Placeholder;
use super::{LoadOptions, SaveOptions, load_with, save_with};
use crate::base::{Device, Result, ensure};
use crate::io::text::decode_text;
use crate::signature::{FromValue, family, setting};
use crate::value::{ObjectType, Value};

impl FromValue for LoadOptions {
    fn expected() -> String {
        "a device, a dict from saved devices to devices, or None".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        let Value::Dict(map) = value else {
            return Ok(Option::<Device>::from_value(value)?.map(|device| Self::default().map_location(device)));
        };
        let entry = |(from, to): (crate::Key, Value)| {
            let from = match Value::from(from) {
                Value::Str(name) => name,
                device => device.to_string(),
            };
            Ok((from, setting("map_location", Some(to))?))
        };
        Ok(Some(Self::default().device_map(map.items().into_iter().map(entry).collect::<Result<Vec<_>>>()?)))
    }
}

family! {
    /// Reads a PyTorch checkpoint, a safetensors file, an index of shards, .npy or .npz, telling them by content.
    /// Tensors go to `map_location`, or else to the NPU that they were saved from if it is here, or else to the CPU.
    /// With `weights_only=False`, Python's objects become plain values or placeholders. No code is run either way.
    /// >>> torch.save(nn.Linear(2, 1).state_dict(), "linear.pt");
    /// >>> torch.load("linear.pt", map_location="cpu")
    [torch] fn load(f: String, map_location: LoadOptions = None; weights_only: Option<bool> = None)
        => load_with(f, &map_location.weights_only(weights_only.unwrap_or(true)));
    /// Writes tensors and plain data, and replaces a previous file only once the new one is whole. The extension picks
    /// the format: .safetensors, .safetensors.index.json for shards of `max_shard_size` bytes, .npy, .npz, or else
    /// PyTorch's.
    /// >>> torch.save(nn.Linear(2, 1).state_dict(), "linear.safetensors")
    [torch] fn save(obj: Value, f: String; max_shard_size: Option<f64> = None)
        => shard_size(max_shard_size).and_then(|options| save_with(obj, f, &options));

    /// How many bytes there are.
    /// >>> try { len(torch.load("tokenizer.pt")["model"]); } catch (problem) { print(problem); }
    [bytes] fn __len__(bytes: Arc<Bytes>) => bytes.content.len();
    /// The bytes as integers.
    /// >>> try { list(torch.load("tokenizer.pt")["model"]); } catch (problem) { print(problem); }
    [bytes] fn __iter__(bytes: Arc<Bytes>) => bytes.content.iter().map(|&byte| i64::from(byte)).collect::<Vec<_>>();
    /// The text that bytes from a checkpoint encode.
    /// >>> try { torch.load("run.pt")["note"].decode(); } catch (problem) { print(problem); }
    [bytes] fn decode(bytes: Arc<Bytes>, encoding: String = "utf-8", errors: String = "strict")
        => decode_text(&bytes.content, &encoding, &errors);
    /// Two hexadecimal digits for each byte.
    /// >>> try { torch.load("run.pt")["digest"].hex(); } catch (problem) { print(problem); }
    [bytes] fn hex(bytes: Arc<Bytes>) => bytes.content.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    /// The Python class of what a checkpoint held in this place.
    /// >>> try { torch.load("training_args.bin", weights_only=False).class_name; } catch (problem) { print(problem); }
    [Placeholder] get class_name(placeholder: Arc<Placeholder>) => placeholder.class_name();
}

/// A float, so that `2e9` can be written.
fn shard_size(bytes: Option<f64>) -> Result<SaveOptions> {
    ensure!(bytes.is_none_or(|bytes| bytes >= 1.0), Argument, "max_shard_size must be a positive number of bytes");
    Ok(SaveOptions::default().max_shard_size(bytes.map(|bytes| bytes as u64)))
}
