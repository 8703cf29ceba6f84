//! Hugging Face models for [`mindtorch`], with the names and results of transformers and peft.

// A module uses only those above it.
mod interrupt;

mod output;

mod json;

pub mod hub;

#[cfg(feature = "tokenizers")]
pub mod tokenizer;

pub mod image_processor;

mod config;

mod layers;

mod architectures;

mod generation;

mod pretrained;

pub mod peft;

mod rows;

pub use architectures::Task;
pub use config::{Config, Settings};
pub use generation::{GenerationConfig, Streamer};
pub use interrupt::set_interrupt_check;
pub use layers::{Cache, Inputs, ModelOutput};
pub use pretrained::*;

/// What the script language needs and users do not. Nothing here is covered by the compatibility promise.
#[doc(hidden)]
pub mod internal {
    pub use crate::output::set_printer;

    /// This crate's rows of the signature table.
    pub static FAMILIES: &[&mindtorch::internal::Family] = &[
        &crate::hub::rows::FAMILY,
        &crate::rows::auto::FAMILY,
        &crate::rows::distributed::FAMILY,
        &crate::rows::methods::FAMILY,
        &crate::rows::peft::FAMILY,
        &crate::rows::results::FAMILY,
        &crate::rows::settings::FAMILY,
        &crate::image_processor::FAMILY,
        #[cfg(feature = "tokenizers")]
        &crate::tokenizer::plain::FAMILY,
        #[cfg(feature = "tokenizers")]
        &crate::tokenizer::rows::FAMILY,
    ];
}
