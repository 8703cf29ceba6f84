//! Hugging Face models for [`mindtorch`], with the names and results of transformers and peft.

// A module uses only those above it.
mod interrupt;

pub mod hub;

#[cfg(feature = "tokenizers")]
pub mod tokenizer;

pub use interrupt::set_interrupt_check;

/// What the script language needs and users do not. Nothing here is covered by the compatibility promise.
#[doc(hidden)]
pub mod internal {
    /// This crate's rows of the signature table.
    pub static FAMILIES: &[&mindtorch::internal::Family] = &[
        &crate::hub::rows::FAMILY,
        #[cfg(feature = "tokenizers")]
        &crate::tokenizer::FAMILY,
    ];
}
