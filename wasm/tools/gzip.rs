//! Gzips the module as tightly as the format allows, and fails if the download is still too large.

use std::fs;

const MOST_BYTES: usize = 2_500_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let module = std::env::args().nth(1).ok_or("usage: gzip MODULE")?;
    let options = zopfli::Options { iteration_count: 5.try_into()?, maximum_block_splits: 200, ..Default::default() };
    let mut packed = Vec::new();
    zopfli::compress(options, zopfli::Format::Gzip, &fs::read(&module)?[..], &mut packed)?;
    fs::write(format!("{module}.gz"), &packed)?;
    println!("the module has {} bytes when gzipped", packed.len());
    if packed.len() > MOST_BYTES {
        return Err(format!("the limit is {MOST_BYTES}").into());
    }
    Ok(())
}
