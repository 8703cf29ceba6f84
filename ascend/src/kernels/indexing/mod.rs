//! Reading and writing at positions that tensors give.

mod embedding;
mod gather;
mod index;

pub(super) fn register() {
    embedding::register();
    gather::register();
    index::register();
}
