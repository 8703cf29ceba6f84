//! The built-in digits, and IDX folders as they are and as they should not be.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use mindtorch::{DType, ErrorKind, Result, Tensor, datasets};

const IMAGES: &str = "train-images-idx3-ubyte";
const LABELS: &str = "train-labels-idx1-ubyte";

fn idx(shape: &[u32], elements: &[u8]) -> Vec<u8> {
    let sizes = shape.iter().flat_map(|size| size.to_be_bytes());
    [0, 0, 8, shape.len() as u8].into_iter().chain(sizes).chain(elements.iter().copied()).collect()
}

fn images() -> Vec<u8> {
    idx(&[2, 1, 3], &[0, 51, 255, 255, 0, 102])
}

fn labels() -> Vec<u8> {
    idx(&[2], &[7, 200])
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn load(files: &[(&str, &[u8])], train: bool) -> Result<(Tensor, Tensor)> {
    let dir = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(dir.path().join(name), bytes).unwrap());
    datasets::mnist(dir.path(), train)
}

#[track_caller]
fn assert_refused(result: Result<(Tensor, Tensor)>, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error:?} lacks one of {words:?}");
}

/// The figures are those of scikit-learn's `load_digits()`.
#[test]
fn the_digits_are_complete_and_in_order() -> Result<()> {
    let (images, labels) = datasets::digits()?;
    assert_eq!((images.dtype(), labels.dtype()), (DType::Float32, DType::Int64));
    assert_eq!(images.shape(), [1797, 1, 8, 8]);
    let pixels = images.mul(16)?.to_vec::<i64>()?;
    assert_eq!(pixels.iter().sum::<i64>(), 561_718);
    assert_eq!(pixels.first_chunk(), Some(&[0, 0, 5, 13, 9, 1, 0, 0]));
    assert_eq!(pixels.last_chunk(), Some(&[0, 1, 8, 12, 14, 12, 1, 0]));
    let labels = labels.to_vec::<i64>()?;
    let counts: Vec<usize> = (0..10).map(|digit| labels.iter().filter(|&&label| label == digit).count()).collect();
    assert_eq!(counts, [178, 182, 177, 183, 181, 182, 181, 179, 174, 180]);
    assert_eq!(labels.last_chunk(), Some(&[8, 9, 8]));
    Ok(())
}

#[test]
fn files_are_read_whatever_their_packing_and_usual_name() -> Result<()> {
    let two_members = [gzip(&images()[..9]), gzip(&images()[9..])].concat();
    for (ending, bytes) in [("", images()), (".gz", gzip(&images())), (".gz", images()), ("", two_members)] {
        for (part, train, separator) in [("train", true, '-'), ("t10k", false, '.')] {
            let image_file = format!("{part}-images{separator}idx3-ubyte{ending}");
            let label_file = format!("{part}-labels{separator}idx1-ubyte");
            let (images, labels) = load(&[(&image_file, &bytes), (&label_file, &labels())], train)?;
            assert_eq!(images.shape(), [2, 1, 1, 3]);
            assert_eq!(images.to_vec::<f32>()?, [0.0, 0.2, 1.0, 1.0, 0.0, 0.4]);
            assert_eq!(labels.to_vec::<i64>()?, [7, 200]);
        }
    }
    Ok(())
}

#[test]
fn what_is_missing_is_named() {
    assert_refused(datasets::mnist("no/such/folder", true), &["no/such/folder", "does not exist"]);
    assert_refused(datasets::mnist(env!("CARGO_MANIFEST_PATH"), true), &["is a file"]);
    assert_refused(load(&[(IMAGES, &images())], true), &[LABELS]);
    assert_refused(load(&[(IMAGES, &images()), (LABELS, &labels())], false), &["t10k-images-idx3-ubyte.gz"]);
}

#[test]
fn damaged_and_lying_files_are_named_with_the_cause() {
    let mut bad_checksum = gzip(&images());
    *bad_checksum.iter_mut().nth_back(5).unwrap() ^= 1;
    let cases = [
        (b"<!DOCTYPE html>".to_vec(), "not an IDX file"),
        (vec![0, 0, 0x0d, 3], "not unsigned bytes"),
        (labels(), "1-dimensional"),
        (idx(&[2, 1, 3], &[0; 7]), "more bytes follow"),
        (idx(&[u32::MAX; 3], &[0; 6]), "6 bytes follow"),
        (bad_checksum, "damaged"),
    ];
    for (bytes, cause) in cases {
        assert_refused(load(&[(IMAGES, &bytes), (LABELS, &labels())], true), &[IMAGES, cause]);
    }
    assert_refused(load(&[(IMAGES, &images()), (LABELS, &idx(&[1], &[7]))], true), &["2 train images", "1 labels"]);
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    for whole in [images(), gzip(&images())] {
        for length in 0..whole.len() {
            assert_refused(load(&[(IMAGES, &whole[..length]), (LABELS, &labels())], true), &[IMAGES]);
        }
    }
}

#[test]
fn torchvisions_root_folder_is_found() -> Result<()> {
    let files = crate::files::in_memory();
    let put = |folder: &str, label: u8| {
        files.insert(format!("{folder}/raw/{IMAGES}"), images());
        files.insert(format!("{folder}/raw/{LABELS}"), idx(&[2], &[label, 0]));
    };
    let first_label = |root| -> Result<i64> { Ok(datasets::mnist(root, true)?.1.to_vec::<i64>()?[0]) };
    put("data/FashionMNIST", 1);
    assert_eq!(first_label("data")?, 1);
    put("data/KMNIST", 2);
    assert_refused(datasets::mnist("data", true), &["several data sets", "KMNIST"]);
    put("data/MNIST", 3);
    assert_eq!((first_label("data")?, first_label("data/KMNIST")?), (3, 2));
    Ok(())
}

/// The figures are PyTorch's: the end of one epoch and the start of the next.
#[test]
fn a_random_sampler_draws_any_number_of_samples() -> Result<()> {
    use mindtorch::data::{RandomSampler, Sampler};
    for (replacement, count, end, start) in
        [(true, 35, [2, 3, 2], [3, 3, 1]), (false, 12, [0, 4, 1], [1, 4, 3]), (false, 3, [0, 4, 2], [3, 2, 4])]
    {
        let generator = mindtorch::Generator::new().manual_seed(1);
        let sampler = RandomSampler::new(5, Some(generator)).replacement(replacement).num_samples(count);
        let epoch = || sampler.indices()?.collect::<Result<Vec<_>>>();
        assert_eq!((&epoch()?[count - 3..], &epoch()?[..3]), (&end[..], &start[..]));
    }
    let endless = RandomSampler::new(5, None).replacement(true).num_samples(usize::MAX);
    assert_eq!(endless.indices()?.take(100).count(), 100);
    Ok(())
}
