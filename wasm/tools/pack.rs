//! Packs the module with xz, and fails if the download is too large.

use std::fs;
use std::io::Write;

use lzma_rust2::{CheckType, XzOptions, XzWriter};

const MOST_BYTES: usize = 2_500_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let module = std::env::args().nth(1).ok_or("usage: pack MODULE")?;
    let mut options = XzOptions::with_preset(6);
    options.set_check_sum_type(CheckType::Crc32);
    // Instructions are not aligned, so a byte's position says nothing about it.
    options.lzma_options.pb = 0;
    let mut writer = XzWriter::new(Vec::new(), options)?;
    writer.write_all(&fs::read(&module)?)?;
    let packed = writer.finish()?;
    fs::write(format!("{module}.xz"), &packed)?;
    println!("the module has {} bytes when packed", packed.len());
    if packed.len() > MOST_BYTES {
        return Err(format!("the limit is {MOST_BYTES}").into());
    }
    Ok(())
}
