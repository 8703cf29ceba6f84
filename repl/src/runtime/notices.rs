//! What an operation leaves for the running script to deal with once it is over.

use super::machine::Machine;
use crate::console::give_attention;
use crate::values::{self, Divergence, Result};

impl Machine<'_> {
    /// `at` is the offset of the operation.
    #[cold]
    pub(super) fn attend(&self, at: usize) -> Result<()> {
        let missed = values::take_outdated_read();
        give_attention()?;
        match missed {
            Some(change) => self.host().warn_once(&change.location, &self.unit.location(at), || missed_change(&change)),
            None => Ok(()),
        }
    }
}

fn missed_change(Divergence { location, name, kind, .. }: &Divergence) -> String {
    let sharing = if *kind == "list" { "`shared_list([...])`" } else { "`dict(...)`" };
    format!(
        "`{name}` is a copy, so its change at {location} is missing from the {kind} that is read here, where Python \
         would show it; to share the {kind}, make it with {sharing}; if a copy is meant, write `.copy()` where the two \
         part"
    )
}
