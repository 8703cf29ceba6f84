//! CIFAR-10 in the forms that it is published in.

use flate2::Compression;
use flate2::write::GzEncoder;
use mindtorch::Result;
use mindtorch::data::Dataset;
use mindtorch::datasets::ImageSet;

use crate::files::{assert_refused, in_memory};

fn pixels() -> Vec<u8> {
    (0..3072).map(|position| (position % 251) as u8).collect()
}

/// As Python 2 wrote one image of class 7.
fn pickled() -> Vec<u8> {
    let head = b"\x80\x02}(U\x04datacnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\0\x85U\x01b\x87R(K\x01\
        K\x01M\0\x0c\x86cnumpy\ndtype\nU\x02u1K\0K\x01\x87R(K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\0tb\x89\
        T\0\x0c\0\0";
    [&head[..], &pixels(), b"tbU\x06labels]K\x07au."].concat()
}

fn archive(name: &str, content: &[u8]) -> Vec<u8> {
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    let mut header = tar::Header::new_gnu();
    header.set_size(content.len() as u64);
    builder.append_data(&mut header, name, content).unwrap();
    builder.into_inner().unwrap().finish().unwrap()
}

#[test]
fn every_form_gives_the_same_sample_and_is_refused_if_cut_short() -> Result<()> {
    let (files, record) = (in_memory(), [&[7], &pixels()[..]].concat());
    for (root, path, content) in [
        ("a", "a/cifar-10-batches-py/test_batch", pickled()),
        ("b", "b/cifar-10-batches-bin/test_batch.bin", record.clone()),
        ("c", "c/test_batch", pickled()),
        ("d", "d/cifar-10-python.tar.gz", archive("cifar-10-batches-py/test_batch", &pickled())),
        ("e.tgz", "e.tgz", archive("cifar-10-batches-bin/test_batch.bin", &record)),
    ] {
        files.insert(path, content.clone());
        let [image, label] = ImageSet::cifar10(root, false, None)?.batch(&[0])?.into_tensors()?;
        assert_eq!((image.shape().to_vec(), label.item::<i64>()?), (vec![1, 3, 32, 32], 7));
        assert_eq!(image.mul(255)?.round()?.to_vec::<u8>()?, pixels());
        assert!(ImageSet::cifar10(root, true, None).is_err());
        files.insert(path, &content[..content.len() - 5]);
        assert_refused(ImageSet::cifar10(root, false, None), path);
    }
    assert_refused(ImageSet::cifar10("nowhere", true, None), "nothing is downloaded");
    Ok(())
}
