//! Checkpoints in every format. `tests/parity/round_trip.py` exchanges the same formats with PyTorch and NumPy.

use std::path::Path;
use std::sync::Arc;

use mindtorch::internal::{MemoryFiles, set_file_system};
use mindtorch::{DType, Device, Dict, Result, SaveOptions, Tensor, Value, arange, load, save, save_with};
use mindtorch_repl::{Console, Interpreter, Settings};
use parking_lot::Mutex;

/// Gives this test's thread files of its own.
pub fn in_memory() -> Arc<MemoryFiles> {
    let files = Arc::new(MemoryFiles::default());
    set_file_system(files.clone());
    files
}

/// A file that Python's libraries wrote.
pub fn foreign(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("library/foreign").join(name)).unwrap()
}

#[derive(Default)]
struct Warnings(Mutex<String>);

impl Console for Warnings {
    fn print(&self, _: &str) -> std::io::Result<()> {
        Ok(())
    }

    fn warn(&self, text: &str) {
        self.0.lock().push_str(text);
    }
}

pub fn warnings_of(script: &str) -> String {
    let (warnings, mut settings) = (Arc::new(Warnings::default()), Settings::default());
    settings.console = warnings.clone();
    Interpreter::new(settings).run_script("test", script).unwrap();
    warnings.0.lock().clone()
}

fn grid(dtype: DType) -> Result<Tensor> {
    arange(0, 12, 1, ())?.view([3, 4])?.to(dtype)
}

fn weights() -> Result<Dict> {
    Ok(Dict::from_iter([("z", grid(DType::Float32)?.transpose(0, 1)?), ("a", grid(DType::Int64)?.select(0, 1)?)]))
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(outcome: Result<T>, cause: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(cause), "no {cause:?} in: {message}");
}

#[test]
fn every_format_keeps_every_dtype_and_the_order_of_keys() -> Result<()> {
    in_memory();
    for path in ["w.pt", "w.safetensors", "w.safetensors.index.json", "w.npz"] {
        let state = weights()?;
        let is_in_format = |dtype: &&DType| match dtype {
            DType::BFloat16 => path != "w.npz",
            DType::Complex128 => !path.contains("safetensors"),
            _ => true,
        };
        for &dtype in DType::ALL.iter().filter(is_in_format) {
            state.insert(dtype.to_string(), grid(dtype)?);
        }
        save_with(state.clone(), path, &SaveOptions::default().max_shard_size(path.ends_with("json").then_some(64)))?;
        assert_eq!(load(path)?.to_string(), Value::from(state).to_string(), "{path}");
    }
    Ok(())
}

#[test]
fn views_go_on_sharing_their_storage() -> Result<()> {
    in_memory();
    let whole = grid(DType::Float32)?;
    save(vec![whole.clone(), whole.select(1, 2)?], "views.pt")?;
    let [whole, column] = load("views.pt")?.into_tensors()?;
    column.fill_(-1)?;
    assert_eq!(whole.select(0, 1)?.to_vec::<f32>()?, [4.0, 5.0, -1.0, 7.0]);
    Ok(())
}

#[test]
fn a_failed_save_leaves_the_previous_file_and_nothing_else() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    for name in ["w.pt", "w.safetensors", "w.npz"] {
        let (path, spoilt) = (folder.path().join(name), weights()?);
        save(weights()?, &path)?;
        spoilt.insert("module", mindtorch::nn::Module::from(mindtorch::nn::ReLU::new()?));
        assert!(save(spoilt, &path).is_err());
        assert_eq!(load(&path)?.to_string(), Value::from(weights()?).to_string());
    }
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 3);
    Ok(())
}

#[test]
fn every_truncation_is_refused() -> Result<()> {
    let files = in_memory();
    save(grid(DType::Float32)?, "w.npy")?;
    for path in ["w.pt", "w.safetensors", "w.npz", "w.npy"] {
        if path != "w.npy" {
            save(weights()?, path)?;
        }
        let whole = files.get(path).unwrap();
        for length in 0..whole.len() {
            files.insert("cut", &whole[..length]);
            assert!(load("cut").is_err(), "{path} loads from {length} of {} bytes", whole.len());
        }
    }
    Ok(())
}

#[test]
fn what_is_not_a_checkpoint_is_named() {
    let files = in_memory();
    for (content, cause) in [
        (&b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n"[..], "Git LFS pointer"),
        (b"\n<!DOCTYPE html><title>403</title>", "HTML"),
        (b"", "is empty"),
        (b"\x80\x04\x95 a plain pickle of something", "torch.save"),
    ] {
        files.insert("model.bin", content);
        assert_refused(load("model.bin"), cause);
    }
    assert_refused(load("absent.pt"), "does not exist");
}

#[test]
fn a_state_dict_can_give_a_meta_module_its_memory() -> Result<()> {
    let (source, empty) = (mindtorch::nn::Linear::new(2, 3)?, mindtorch::nn::Linear::new(2, 3)?);
    empty.to(Device::META)?;
    empty.assign_state_dict(&source.state_dict(), true)?;
    let input = grid(DType::Float32)?.narrow(1, 0, 2)?;
    assert_eq!(empty.forward(&input)?.to_vec::<f32>()?, source.forward(&input)?.to_vec::<f32>()?);
    assert!(empty.parameters().iter().all(Tensor::requires_grad));
    Ok(())
}
