//! Image files, and folders of them.

use std::path::Path;

use mindtorch::data::Dataset;
use mindtorch::datasets::{ImageFolder, ImageMode, ImageOptions, read_image, read_image_with, write_image};
use mindtorch::{DType, Result, arange};

use crate::files::{assert_refused, foreign, in_memory};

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
        write_image(&arange(0, 12, 1, ())?.view([3, 4])?.to(DType::UInt8)?, path)?;
    }
    files.insert("pets/cat/notes.txt", &b"not an image"[..]);
    let folder = ImageFolder::new(Path::new("pets"), None)?;
    let [images, labels] = folder.batch(&[0, 1, 2])?.into_tensors()?;
    assert_eq!((folder.classes(), folder.len()?), (&["cat".to_owned(), "dog".into()][..], 3));
    assert_eq!((images.shape().to_vec(), labels.to_vec::<i64>()?), (vec![3, 3, 3, 4], vec![0, 0, 1]));
    Ok(())
}

#[test]
fn every_format_of_image_gives_the_same_pixels() -> Result<()> {
    let files = in_memory();
    let ramp = arange(0, 180, 10, ())?.view([2, 3, 3])?.permute([2, 0, 1])?.div(255)?.to_vec::<f32>()?;
    for name in ["ramp.bmp", "ramp.webp", "ramp.tif", "ramp.ppm", "ramp.gif"] {
        let (path, content) = (format!("shots/a/{name}"), foreign(name));
        files.insert("cut", &content[..content.len() / 2]);
        assert!(read_image("cut", ImageMode::Rgb).is_err(), "{name}");
        files.insert(&path, content);
        assert_eq!(read_image(&path, ImageMode::Rgb)?.to_vec::<f32>()?, ramp, "{name}");
    }
    // As torchvision does, it leaves out the GIF.
    assert_eq!(ImageFolder::new("shots", None)?.len()?, 4);
    Ok(())
}

#[test]
fn a_photo_opens_despite_spare_bytes_and_is_turned_on_request() -> Result<()> {
    let files = in_memory();
    // Six flat blocks, numbered row by row.
    let blocks = arange(0, 6, 1, ())?.view([2, 3])?.repeat_interleave(8, 0)?.repeat_interleave(8, 1)?;
    write_image(&blocks.div(5)?, "a.jpg")?;
    let plain = files.get("a.jpg").unwrap();
    let shown = |options: ImageOptions| -> Result<_> {
        let image = read_image_with("photo.jpg", &options)?.select(0, 0)?;
        let corners = image.unflatten(1, [-1, 8])?.select(2, 0)?.unflatten(0, [-1, 8])?.select(1, 0)?;
        Ok((corners.size(0)?, corners.mul(5)?.round()?.to(DType::Int64)?.to_vec::<i64>()?))
    };
    let turned = [
        (2, [0, 1, 2, 3, 4, 5]),
        (2, [2, 1, 0, 5, 4, 3]),
        (2, [5, 4, 3, 2, 1, 0]),
        (2, [3, 4, 5, 0, 1, 2]),
        (3, [0, 3, 1, 4, 2, 5]),
        (3, [3, 0, 4, 1, 5, 2]),
        (3, [5, 2, 4, 1, 3, 0]),
        (3, [2, 5, 1, 4, 0, 3]),
    ];
    for (orientation, (rows, order)) in (1..).zip(turned) {
        let exif =
            [b"\xff\xe1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0", &[orientation][..], &[0; 6]];
        files.insert("photo.jpg", [&plain[..2], &exif.concat(), b"spare bytes", &plain[2..]].concat());
        assert_eq!(shown(ImageOptions::default())?, (2, turned[0].1.to_vec()));
        assert_eq!(shown(ImageOptions::default().apply_exif_orientation(true))?, (rows, order.to_vec()));
    }
    files.insert("shots/a/photo.jpg", files.get("photo.jpg").unwrap());
    let [image, _] = ImageFolder::new("shots", None)?.apply_exif_orientation(true).batch(&[0])?.into_tensors()?;
    assert_eq!(image.shape(), [1, 3, 24, 16]);
    Ok(())
}
