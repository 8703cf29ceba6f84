//! What the language adds to the library's signature table: pictures, summaries, logs and pretrained models.

mod images;
mod meter;
mod plots;
mod structure;
mod tensorboard;

#[cfg(feature = "hub")]
mod models;
#[cfg(not(feature = "hub"))]
mod without_hub;

use std::sync::LazyLock;

pub(crate) use meter::Meter;
pub use meter::in_bytes;
use mindtorch::internal::Family;

/// The rows that every build has beside core's.
pub static FAMILIES: LazyLock<Vec<&Family>> =
    LazyLock::new(|| [OWN, crate::stdlib::FAMILIES, model_families()].concat());

static OWN: &[&Family] = &[&plots::FAMILY, &images::FAMILY, &structure::FAMILY, &tensorboard::FAMILY];

#[cfg(feature = "hub")]
fn model_families() -> &'static [&'static Family] {
    models::connect();
    mindtorch_models::internal::FAMILIES
}

#[cfg(not(feature = "hub"))]
fn model_families() -> &'static [&'static Family] {
    static ABSENT: &[&Family] = &[&without_hub::FAMILY];
    ABSENT
}
