//! `transformers` and `peft` as scripts see them.

pub(crate) mod auto;
pub(crate) mod distributed;
mod keywords;
pub(crate) mod methods;
pub(crate) mod peft;
pub(crate) mod results;
pub(crate) mod settings;
