//! Where script functions print.

use mindtorch::Result;
use parking_lot::RwLock;

static PRINTER: RwLock<fn(&str) -> Result<()>> = RwLock::new(|_| Ok(()));

/// Sends what script functions print to `printer`, which adds no line end.
pub fn set_printer(printer: fn(&str) -> Result<()>) {
    *PRINTER.write() = printer;
}

pub(crate) fn print(text: &str) -> Result<()> {
    PRINTER.read()(text)
}
