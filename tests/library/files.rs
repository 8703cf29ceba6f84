//! Checkpoints, text and images. `tests/parity/round_trip.py` exchanges the same formats with PyTorch and NumPy.

use std::path::Path;
use std::sync::Arc;

use mindtorch::data::Dataset;
use mindtorch::datasets::{ImageFolder, ImageMode, read_image, read_text, write_image};
use mindtorch::internal::{MemoryFiles, set_file_system};
use mindtorch::{DType, Device, Dict, Result, SaveOptions, Tensor, Value, arange, load, save, save_with};

/// Gives this test's thread files of its own.
pub fn in_memory() -> Arc<MemoryFiles> {
    let files = Arc::new(MemoryFiles::default());
    set_file_system(files.clone());
    files
}

fn grid(dtype: DType) -> Result<Tensor> {
    arange(0, 12, 1, ())?.view([3, 4])?.to(dtype)
}

fn weights() -> Result<Dict> {
    Ok(Dict::from_iter([("z", grid(DType::Float32)?.transpose(0, 1)?), ("a", grid(DType::Int64)?.select(0, 1)?)]))
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T>, cause: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(cause), "no {cause:?} in: {message}");
}

#[test]
fn every_format_keeps_every_dtype_and_the_order_of_keys() -> Result<()> {
    in_memory();
    for path in ["w.pt", "w.safetensors", "w.safetensors.index.json", "w.npz"] {
        let state = weights()?;
        for &dtype in DType::ALL.iter().filter(|&&dtype| dtype != DType::BFloat16 || path != "w.npz") {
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

#[test]
fn text_is_read_in_the_encoding_that_it_has() -> Result<()> {
    let files = in_memory();
    for (content, text) in [
        (&b"\xef\xbb\xbfa\r\nb\r"[..], "a\nb\n"),
        (b"\xff\xfe\xe9\x00t\x00", "ét"),
        (b"\x00a\x00b\x00c", "abc"),
        (b"Gr\xf6\xdfe, M\xfcller", "Größe, Müller"),
        (b"\xc4\xd0,\xc5\xae", "男,女"),
    ] {
        files.insert("t", content);
        assert_eq!(read_text("t", None)?, text);
    }
    files.insert("t", &b"A\xd0\xcd"[..]);
    assert_eq!(read_text("t", None)?, "A型");
    assert_eq!(read_text("t", Some("gbk"))?, "A型");
    Ok(())
}

#[test]
fn images_come_back_as_they_were_written() -> Result<()> {
    let files = in_memory();
    let image = arange(0, 192, 1, ())?.view([3, 8, 8])?.to(DType::UInt8)?;
    write_image(&image, "a.png")?;
    assert_eq!(
        read_image("a.png", ImageMode::Unchanged)?.mul(255)?.round()?.to(DType::UInt8)?.to_vec::<u8>()?,
        image.to_vec::<u8>()?
    );
    assert_eq!(read_image("a.png", ImageMode::Gray)?.shape(), [1, 8, 8]);
    write_image(&image.div(255)?, "a.JPG")?;
    let error = read_image("a.JPG", ImageMode::Rgb)?.mul(255)?.sub(&image)?.abs()?.max()?.item::<f32>()?;
    assert!(error < 5.0, "{error}");
    for path in ["a.png", "a.JPG"] {
        let whole = files.get(path).unwrap();
        files.insert("cut", &whole[..whole.len() - 30]);
        assert_refused(read_image("cut", ImageMode::Rgb), "damaged");
    }
    assert_refused(write_image(&image.permute([1, 2, 0])?, "b.png"), "channels");
    Ok(())
}

#[test]
fn class_folders_become_a_data_set() -> Result<()> {
    let files = in_memory();
    for path in ["pets/dog/1.png", "pets/cat/young/2.png", "pets/cat/3.jpg", "pets/.cache/4.png"] {
        write_image(&grid(DType::UInt8)?, path)?;
    }
    files.insert("pets/cat/notes.txt", &b"not an image"[..]);
    let folder = ImageFolder::new(Path::new("pets"), None)?;
    let [images, labels] = folder.batch(&[0, 1, 2])?.into_tensors()?;
    assert_eq!((folder.classes(), folder.len()?), (&["cat".to_owned(), "dog".into()][..], 3));
    assert_eq!((images.shape().to_vec(), labels.to_vec::<i64>()?), (vec![3, 3, 3, 4], vec![0, 0, 1]));
    Ok(())
}
