//! The process's cards, each opened on first use.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use mindtorch::internal::warn_once;
use parking_lot::{Mutex, RwLock};

use super::Card;
use crate::cann::discovery::kernel_folder;
use crate::cann::loader::Toolkit;
use crate::cann::sys;
use crate::codes;
use crate::error::{Error, Result};
use crate::settings::{Engine, Settings};

struct Pool {
    /// Empty until CANN has been initialised and has found a card.
    cards: Vec<Option<Arc<Card>>>,
    /// Whether this crate's `aclInit` was the process's first, so that `aclFinalize` is ours to call.
    owns_cann: bool,
    closed: bool,
}

static POOL: RwLock<Pool> = RwLock::new(Pool { cards: Vec::new(), owns_cann: false, closed: false });
static CURRENT: AtomicUsize = AtomicUsize::new(0);

impl Pool {
    fn start(&mut self) -> Result<usize> {
        if self.closed {
            return Err(Error::ShutDown);
        }
        if self.cards.is_empty() {
            let root = Toolkit::get()?.installation.root.display();
            let count = self.count_cards();
            let count = count.map_err(|e| Error::Unavailable(format!("CANN in {root} did not start: {e}")))?;
            if count == 0 {
                let filter = std::env::var("ASCEND_RT_VISIBLE_DEVICES");
                let filter = filter.map(|ids| format!(" with ASCEND_RT_VISIBLE_DEVICES={ids}")).unwrap_or_default();
                return Err(Error::Unavailable(format!("CANN in {root} sees no card{filter}")));
            }
            require_kernels()?;
            self.cards.resize(count, None);
        }
        Ok(self.cards.len())
    }

    fn count_cards(&mut self) -> Result<usize> {
        // SAFETY: null asks for the default configuration.
        match unsafe { sys::aclInit(std::ptr::null()) } {
            Ok(()) => self.owns_cann = true,
            Err(error) if error.code() == Some(codes::REPEATED_INIT) => {}
            Err(error) => return Err(error),
        }
        let mut count = 0;
        // SAFETY: the pointer is to a live integer.
        unsafe { sys::aclrtGetDeviceCount(&mut count) }?;
        Ok(count as usize)
    }
}

/// A card whose every operator would fail is not available. Op models need no kernels.
fn require_kernels() -> Result<()> {
    let Err(problem) = kernel_folder() else { return Ok(()) };
    if Settings::get().is_ok_and(|settings| settings.engine == Some(Engine::SingleOp)) {
        return Ok(());
    }
    let reason = format!("{problem}, so CANN would find no kernels; {}", Toolkit::get()?.installation.advice());
    // A program that only asks whether there is a card would otherwise run on the CPU without a word.
    warn_once(format!("the Ascend cards are not used: {reason}"));
    Err(Error::Unavailable(reason))
}

/// The number of cards, which is never zero: an error says why there is none.
pub(crate) fn count() -> Result<usize> {
    let known = POOL.read().cards.len();
    if known > 0 { Ok(known) } else { POOL.write().start() }
}

pub(crate) fn card(index: usize) -> Result<Arc<Card>> {
    if let Some(card) = opened(index) {
        return Ok(card);
    }
    let mut pool = POOL.write();
    let count = pool.start()?;
    match pool.cards.get_mut(index).ok_or(Error::NoSuchCard { index, count })? {
        Some(card) => Ok(card.clone()),
        slot => Ok(slot.insert(Arc::new(Card::open(index)?)).clone()),
    }
}

/// The card, if anything has used it.
pub(crate) fn opened(index: usize) -> Option<Arc<Card>> {
    POOL.read().cards.get(index)?.clone()
}

pub(crate) fn all_opened() -> Vec<Arc<Card>> {
    POOL.read().cards.iter().flatten().cloned().collect()
}

pub(crate) fn current() -> usize {
    CURRENT.load(Ordering::Relaxed)
}

pub(crate) fn set_current(index: usize) -> Result<()> {
    card(index)?;
    make_current(index);
    Ok(())
}

/// The card must be open.
pub(super) fn make_current(index: usize) {
    CURRENT.store(index, Ordering::Relaxed);
}

/// How many tensors, events and running ops hold on to a card.
pub fn card_holders() -> usize {
    POOL.read().cards.iter().flatten().map(|card| Arc::strong_count(card) - 1).sum()
}

/// Waits for every card and releases it, then CANN.
pub(crate) fn close() -> Result<()> {
    // A second caller must not finalise CANN, or exit, while the first is at work.
    static CLOSING: Mutex<()> = Mutex::new(());
    let _closing = CLOSING.lock();
    // The pool is not kept locked: a card waits for running calls, which may look into it.
    let Pool { cards, owns_cann, .. } =
        std::mem::replace(&mut *POOL.write(), Pool { cards: Vec::new(), owns_cann: false, closed: true });
    let mut outcome = Ok(());
    for card in cards.into_iter().flatten() {
        if !card.has_stopped() {
            outcome = outcome.and(card.synchronize());
        }
        card.close();
    }
    if owns_cann {
        // SAFETY: every card is closed, and `closed` keeps others from being opened.
        outcome = outcome.and(unsafe { sys::aclFinalize() });
    }
    outcome
}
