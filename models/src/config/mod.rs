//! Named settings, as the JSON files beside a model hold them.

mod defaults;
mod model;
mod settings;

pub(crate) use defaults::{Kind, kinds};
pub use model::Config;
pub use settings::Settings;
pub(crate) use settings::{Rules, convert, is_unset, settings_type};
