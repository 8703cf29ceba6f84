//! The functions of `torch.npu`. Each takes a card's index, or `None` for the current card.

use std::path::PathBuf;
use std::sync::Arc;

use mindtorch::Result;

use crate::aclnn;
use crate::cann::loader::Toolkit;
use crate::cann::sys;
use crate::cann::types::DeviceInfo;
use crate::launch::Launcher;
use crate::runtime::{Card, pool};
use crate::settings::Engine;
use crate::single_op::models;

fn card(index: impl Into<Option<usize>>) -> Result<Arc<Card>> {
    Ok(pool::card(index.into().unwrap_or_else(pool::current))?)
}

/// Whether CANN is installed and sees a card. The first call loads it.
pub fn is_available() -> bool {
    device_count() > 0
}

/// The number of visible cards; 0 without CANN.
pub fn device_count() -> usize {
    pool::count().unwrap_or(0)
}

/// The card that a bare `npu` means, in every thread.
pub fn current_device() -> Result<usize> {
    pool::count()?;
    Ok(pool::current())
}

/// Chooses the card that a bare `npu` means, in every thread.
pub fn set_device(index: usize) -> Result<()> {
    Ok(pool::set_current(index)?)
}

/// The chip's name, such as `Ascend910B4`. A simulated card's name says that it is simulated.
pub fn get_device_name(index: impl Into<Option<usize>>) -> Result<String> {
    Ok(card(index)?.name.clone())
}

/// What a card has.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceProperties {
    /// As [`get_device_name`].
    pub name: String,
    /// The bytes of its memory.
    pub total_memory: usize,
    /// The cores that multiply matrices.
    pub cube_core_num: usize,
    /// The cores for everything else. A 910A has none of their own.
    pub vector_core_num: usize,
    /// The bytes of its L2 cache.
    pub l2_cache_size: usize,
}

/// A card's name, memory, cores and cache.
pub fn get_device_properties(index: impl Into<Option<usize>>) -> Result<DeviceProperties> {
    let card = card(index)?;
    let ask = |what| -> crate::error::Result<usize> {
        let (_bound, mut value) = (card.bind()?, 0);
        // SAFETY: the pointer is to a live integer.
        unsafe { sys::aclGetDeviceCapability(card.index as u32, what, &mut value) }?;
        Ok(value as usize)
    };
    let properties = || {
        Ok(DeviceProperties {
            name: card.name.clone(),
            total_memory: card.memory()?.1,
            cube_core_num: ask(DeviceInfo::CUBE_CORES)?,
            vector_core_num: ask(DeviceInfo::VECTOR_CORES)?,
            l2_cache_size: ask(DeviceInfo::L2_SIZE)?,
        })
    };
    Ok(properties().map_err(|cause| card.blame("get_device_properties", cause))?)
}

/// Whether the current card's chip computes in bfloat16.
pub fn is_bf16_supported() -> Result<bool> {
    Ok(card(None)?.chip.bfloat16)
}

/// Waits for the work on all of a card's streams, and reports any fault in it.
pub fn synchronize(index: impl Into<Option<usize>>) -> Result<()> {
    Ok(card(index)?.synchronize()?)
}

/// The bytes that tensors hold on a card.
pub fn memory_allocated(index: impl Into<Option<usize>>) -> Result<usize> {
    Ok(card(index)?.usage().allocated.current)
}

/// The most bytes that tensors and workspaces have held on a card at once.
pub fn max_memory_allocated(index: impl Into<Option<usize>>) -> Result<usize> {
    Ok(card(index)?.usage().allocated.peak)
}

/// Restarts [`max_memory_allocated`] and [`max_memory_reserved`] from the present use.
pub fn reset_peak_memory_stats(index: impl Into<Option<usize>>) -> Result<()> {
    card(index).map(|card| card.reset_peak())
}

/// The bytes that tensors and the allocator's cache hold on a card.
pub fn memory_reserved(index: impl Into<Option<usize>>) -> Result<usize> {
    Ok(card(index)?.usage().reserved.current)
}

/// The most bytes that tensors and the allocator's cache have held on a card at once.
pub fn max_memory_reserved(index: impl Into<Option<usize>>) -> Result<usize> {
    Ok(card(index)?.usage().reserved.peak)
}

/// A table of the allocator's present, peak and total use of a card: in bytes, and unless `abbreviated` in blocks.
pub fn memory_summary(index: impl Into<Option<usize>>, abbreviated: bool) -> Result<String> {
    let card = card(index)?;
    Ok(card.usage().summary(&format!("Memory of {card}"), abbreviated))
}

/// A card's free and total bytes, as CANN counts them for all processes.
pub fn mem_get_info(index: impl Into<Option<usize>>) -> Result<(usize, usize)> {
    let card = card(index)?;
    Ok(card.memory().map_err(|cause| card.blame("mem_get_info", cause))?)
}

/// Waits for every card in use, and hands its cached memory back to CANN.
pub fn empty_cache() -> Result<()> {
    Ok(pool::all_opened().iter().try_for_each(|card| card.empty_cache().map_err(|e| card.blame("empty_cache", e)))?)
}

/// The folder of op models that the single-op engine uses, proven by a tiny add on the current card.
///
/// # Errors
/// If no candidate works. The error says what was wrong with each.
pub fn model_dir() -> Result<PathBuf> {
    let on = Launcher::new(card(None)?);
    Ok(models::folder(&on).map_err(|cause| on.card.blame("model_dir", cause))?)
}

/// Whether any card has been opened.
pub fn is_in_use() -> bool {
    !pool::all_opened().is_empty()
}

/// The toolkit, chip and engine of a card, for a bug report.
pub fn describe_setup(index: usize) -> Result<String> {
    let card = card(index)?;
    Ok(format!("card: {card}, {}\ntoolkit: {}", abilities(&card), Toolkit::get()?.installation))
}

pub(crate) fn abilities(card: &Card) -> String {
    let engine = if aclnn::engine(card) == Engine::Aclnn { "ACLNN operators" } else { "single-op engine" };
    let bfloat16 = if card.chip.bfloat16 { "" } else { ", no bfloat16" };
    let products = if card.chip.float32_cube { "" } else { ", float32 matrix products computed in float16" };
    format!("family {}, {engine}{bfloat16}{products}", card.chip.family)
}
