//! PyTorch's format before 1.6, in which many published weights remain: five pickles, then the storages.

use std::collections::HashMap;
use std::io::BufReader;

use crate::base::{Result, ensure};
use crate::io::checkpoint::LoadOptions;
use crate::io::checkpoint::pickle::{Node, Pickle, StorageRecord, build, malformed};
use crate::io::files::{Source, damaged, read_at_most};
use crate::value::Value;

/// The first pickle is a fixed number.
const MAGIC: u128 = 0x1950_a86a_20f9_469c_fc6c;

pub(in crate::io::checkpoint) fn is_start(mut head: &[u8]) -> bool {
    Pickle::parse(&mut head)
        .is_ok_and(|first| matches!(&first.nodes[..], [Node::BigInt(number)] if **number == MAGIC.into()))
}

pub(in crate::io::checkpoint) fn read(source: &Source, options: &LoadOptions) -> Result<Value> {
    let mut position = 0;
    let mut input = BufReader::new(source.at(position));
    let mut next = || Pickle::parse(&mut input).inspect(|pickle| position += pickle.size);
    let (_magic, _version, _system, content, keys) = (next()?, next()?, next()?, next()?, next()?);

    let mut records = HashMap::new();
    for node in &content.nodes {
        if let &Node::Persistent(tuple) = node {
            let record = StorageRecord::parse(&content, tuple)?;
            records.entry(record.key).or_insert(record);
        }
    }
    // Each storage is its number of elements, and then those.
    let mut places = HashMap::new();
    for &key in keys.items(keys.root)? {
        let record = records.get(keys.text(key)?).ok_or_else(malformed)?;
        let (start, bytes) = (position + 8, record.stored.bytes_for(&record.shape())?);
        ensure!(start.saturating_add(bytes) <= source.size(), Io, "is cut short: it ends inside a tensor");
        if read_at_most(&mut source.at(position), 8)? != (record.declared_count as u64).to_le_bytes() {
            return Err(damaged!("a storage is not as long as its pickle says"));
        }
        places.insert(record.key, (start, bytes));
        position = start + bytes;
    }
    let fetch = |record: StorageRecord<'_>, device| match places.get(record.key) {
        Some(&(start, bytes)) if bytes == record.stored.bytes_for(&record.shape())? => {
            record.stored.read(&mut source.at(start), record.shape(), false, device)
        }
        _ => Err(malformed()),
    };
    build(&content, &fetch, options)
}
