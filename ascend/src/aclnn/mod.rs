//! ACLNN, CANN's library of precompiled operators.

mod call;
mod descriptors;
mod exceptions;
mod operators;

use std::sync::LazyLock;

pub(crate) use operators::*;

use crate::error::{Error, Result};
use crate::launch::Launcher;
use crate::runtime::Card;
use crate::settings::Engine;

/// The engine that comes first on a card: ACLNN if the toolkit has it, unless the user has chosen.
#[inline]
pub(crate) fn engine(card: &Card) -> Engine {
    static INSTALLED: LazyLock<bool> = LazyLock::new(|| BINDINGS.iter().any(|binding| binding.is_present()));
    let by_default = || if *INSTALLED { Engine::Aclnn } else { Engine::SingleOp };
    card.settings.engine.unwrap_or_else(by_default)
}

impl Launcher {
    #[inline]
    pub fn require_aclnn(&self) -> Result<()> {
        match engine(&self.card) {
            Engine::Aclnn => Ok(()),
            Engine::SingleOp => Err(Error::Unsupported("the single-op engine is in use")),
        }
    }
}
