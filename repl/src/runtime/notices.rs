//! What an operation leaves for the running script to deal with once it is over.

use super::machine::Machine;
use crate::console::{give_attention, take_warning};
use crate::values::{self, Args, Divergence, Result};

impl Machine<'_> {
    /// For a call of a method on what would be a NumPy array in Python.
    #[cold]
    pub(super) fn warn_of_numpy(&self, method: &str, args: &Args, at: usize) -> Result<()> {
        let Some(difference) = values::numpy::difference(method, args) else { return Ok(()) };
        let location = self.unit.location(at);
        self.host().warn_once(&location, &location, || {
            format!("`numpy()` gives a tensor here, whose `{method}` is PyTorch's; NumPy's {difference}, or leave out `numpy()`")
        })
    }

    /// `at` is the offset of the operation.
    #[cold]
    pub(super) fn attend(&self, at: usize) -> Result<()> {
        values::locate_dict_change(|| self.unit.location(at));
        let (missed, warning) = (values::take_outdated_read(), take_warning());
        give_attention()?;
        if let Some(warning) = warning {
            let location = self.unit.location(at);
            self.host().warn_once(&location, &location, || warning.into())?;
        }
        match missed {
            Some(change) => self.host().warn_once(&change.location, &self.unit.location(at), || missed_change(&change)),
            None => Ok(()),
        }
    }
}

fn missed_change(Divergence { location, name, kind, .. }: &Divergence) -> String {
    let sharing = if *kind == "list" { "`shared_list([...])`" } else { "`dict(...)`" };
    format!(
        "{name} is a copy, so its change at {location} is missing from the {kind} that is read here, where Python \
         would show it; to share the {kind}, make it with {sharing}; if a copy is meant, write `.copy()` where the two \
         part"
    )
}
