//! How a program follows downloads.

use parking_lot::RwLock;

/// Hears of each number of bytes that has arrived of one file, and is dropped at the end.
pub type Progress = Box<dyn FnMut(u64)>;

type Start = fn(&str, Option<u64>) -> Progress;

pub(super) static START: RwLock<Start> = RwLock::new(|_, _| Box::new(drop));

/// Has `start` called for each file that this process downloads, with its name and the number of bytes to come.
pub fn set_progress(start: fn(&str, Option<u64>) -> Progress) {
    *START.write() = start;
}
