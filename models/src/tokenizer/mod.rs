//! Text to ids and back, as transformers' `AutoTokenizer` does it.

mod backend;

mod class;

mod template;

mod settings;

mod auto;

mod batch;

mod chat;

mod streamer;

pub(crate) mod plain;
pub(crate) mod rows;

pub use auto::AutoTokenizer;
pub use batch::{Batch, EncodeOptions, Encoded, Padding, Truncation};
pub use chat::ChatOptions;
pub use settings::Side;
pub use streamer::TextStreamer;
