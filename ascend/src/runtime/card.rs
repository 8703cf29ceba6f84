//! One card: its context, and the turns that threads take on its streams.

use std::cell::Cell;
use std::collections::HashMap;
use std::ffi::c_void;
use std::fmt;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, MutexGuard, RwLock, RwLockReadGuard};

use super::capture::{Graphs, is_current_stream_capturing};
use super::constant::Constant;
use super::event::Marker;
use super::ledger::Ledger;
use super::pinned::Staging;
use super::segments::Cache;
use super::sharing::Sharing;
use super::stream::{Lane, Lanes};
use crate::cann::loader::Toolkit;
use crate::cann::sys;
use crate::cann::types::{Context, CopyKind, MemoryKind, Shared, Stream, copy_text};
use crate::chip::Chip;
use crate::codes;
use crate::error::{Error, Result};
use crate::settings::Settings;

/// Above this size a blocking upload waits for the stream instead of pinning a second copy of the data.
const LARGEST_STAGED_UPLOAD: usize = 16 << 20;

const UPLOAD: &str = "copying values from the host, which include random numbers and some ops' tables,";

/// torch_npu's limit for one kernel. By default a 910A ends one after 68 seconds, and on its AI CPU after 28.
const KERNEL_SECONDS: u32 = 547;

thread_local! {
    /// The context that this thread last bound.
    static BOUND: Cell<Context> = const { Cell::new(Context::NULL) };
    static LAUNCHES: Cell<u64> = const { Cell::new(0) };
}

/// How many operators and graphs this thread has queued.
pub(crate) fn launches() -> u64 {
    LAUNCHES.get()
}

pub(crate) struct Card {
    pub index: usize,
    /// The chip's name, which says so if it is simulated.
    pub name: String,
    pub chip: Chip,
    pub settings: &'static Settings,
    pub(super) cache: Mutex<Cache>,
    pub(super) sharing: Mutex<Sharing>,
    /// Whether `sharing` may have dropped blocks to give back.
    pub(super) has_retired: AtomicBool,
    pub(super) graphs: Mutex<Graphs>,
    pub(super) capturing: AtomicBool,
    pub(super) ledger: Mutex<Ledger>,
    pub(super) causal_mask: Mutex<Constant>,
    /// The failure of queued work, after which nothing on the card can be trusted.
    failure: OnceLock<Error>,
    /// The markers behind the program's events, by their addresses, which must go before the card does.
    pub(super) events: Mutex<HashMap<usize, Arc<Marker>>>,
    /// Whoever calls CANN holds it for reading, so that the card is not closed under the call.
    is_open: RwLock<bool>,
    /// The card's default context, which is also the one that other code's `aclrtSetDevice` binds.
    context: Shared<Context>,
    pub(super) default_lane: Lane,
    pub(super) lanes: Mutex<Lanes>,
    /// Its lock also gives threads their turns on the streams, which CANN leaves to its callers.
    staging: Mutex<Staging>,
}

impl Card {
    pub(super) fn open(index: usize) -> Result<Self> {
        let settings = Settings::get()?;
        BOUND.set(Context::NULL);
        // SAFETY: the pool has initialised CANN and checked the index.
        unsafe { sys::aclrtSetDevice(index as i32) }.map_err(|cause| Error::During {
            op: "opening the card",
            card: format!("npu:{index}"),
            cause: cause.into(),
        })?;
        // From here on, dropping the card releases whatever has been made.
        let mut card = Self {
            index,
            name: String::new(),
            chip: Chip::named(""),
            settings,
            cache: Mutex::default(),
            sharing: Mutex::default(),
            has_retired: AtomicBool::new(false),
            graphs: Mutex::default(),
            capturing: AtomicBool::new(false),
            ledger: Mutex::default(),
            causal_mask: Mutex::default(),
            failure: OnceLock::new(),
            events: Mutex::default(),
            is_open: RwLock::new(true),
            context: Shared(Context::NULL),
            default_lane: Lane { id: 0, stream: Shared(Stream::NULL) },
            lanes: Mutex::default(),
            staging: Mutex::default(),
        };
        card.start().map_err(|cause| card.blame("opening the card", cause))?;
        Ok(card)
    }

    fn start(&mut self) -> Result<()> {
        // SAFETY: the device is set, and the name is copied at once.
        self.name = unsafe { copy_text(sys::aclrtGetSocName()?) };
        self.chip = Chip::named(&self.name);
        if Toolkit::get()?.is_simulated() {
            self.name.push_str(", simulated");
        }
        let mut context = Context::NULL;
        // SAFETY: the pointer is to a live handle.
        unsafe { sys::aclrtGetCurrentContext(&mut context) }?;
        self.context = Shared(context);
        // SAFETY: the device is set.
        if_supported(unsafe { sys::aclrtSetOpExecuteTimeOut(KERNEL_SECONDS) })?;
        self.default_lane = self.lanes.get_mut().create()?;
        Ok(())
    }

    /// Makes this card's context the calling thread's, as every CANN call requires.
    #[inline]
    pub fn bind(&self) -> Result<Bound<'_>> {
        let is_open = self.is_open.read_recursive();
        if !*is_open {
            return Err(Error::ShutDown);
        }
        if BOUND.get() != self.context.0 {
            // SAFETY: the context lives as long as the card is open.
            unsafe { sys::aclrtSetCurrentContext(self.context.0) }?;
            BOUND.set(self.context.0);
        }
        Ok(is_open)
    }

    /// The same for a call that names no stream, and so would go unnoticed to a card that other code has bound.
    pub fn bind_afresh(&self) -> Result<Bound<'_>> {
        BOUND.set(Context::NULL);
        self.bind()
    }

    /// Takes this thread's turn on its current stream.
    #[inline]
    pub fn queue(&self) -> Result<Queue<'_>> {
        self.queue_on(self.lane())
    }

    #[inline]
    pub fn queue_on(&self, lane: Lane) -> Result<Queue<'_>> {
        let turn = self.turn(lane)?;
        if self.is_capturing() || is_current_stream_capturing() {
            self.check_capture(lane)?;
        }
        self.failure.get().map_or(Ok(turn), |failure| Err(Error::Stopped(failure.clone().into())))
    }

    #[inline]
    pub(super) fn turn(&self, lane: Lane) -> Result<Queue<'_>> {
        let bound = self.bind()?;
        Ok(Queue { card: self, stream: lane.stream.0, lane, staging: self.staging.lock(), _bound: bound })
    }

    pub fn has_stopped(&self) -> bool {
        self.failure.get().is_some()
    }

    /// Waits for every stream.
    pub fn synchronize(&self) -> Result<()> {
        self.queue().and_then(|queue| queue.synchronize_all()).map_err(|cause| self.blame("synchronize", cause))
    }

    /// The free and the total bytes of the card's memory.
    pub fn memory(&self) -> Result<(usize, usize)> {
        let _bound = self.bind_afresh()?;
        let (mut free, mut total) = (0, 0);
        // Inference chips have no HBM.
        for kind in [MemoryKind::HBM, MemoryKind::DDR] {
            if total == 0 {
                // SAFETY: both pointers are to live integers.
                unsafe { sys::aclrtGetMemInfo(kind, &mut free, &mut total) }?;
            }
        }
        Ok((free, total))
    }

    /// Waits for other threads' calls, then releases in CANN's order: work, graphs, memory and events, streams, device.
    ///
    /// Tensors and events may outlive this, but cannot be used. Nobody is left to hear of a failure.
    pub(super) fn close(&self) {
        let mut is_open = self.is_open.write();
        if !std::mem::take(&mut *is_open) {
            return;
        }
        // SAFETY: the context is alive, and by the lock nothing else uses the stream or the memory, now or later.
        unsafe {
            let lanes = std::mem::take(&mut self.lanes.lock().all);
            if !lanes.is_empty() && sys::aclrtSetCurrentContext(self.context.0).is_ok() {
                self.graphs.lock().abandon_capture();
                // Even a wait that fails leaves the stream idle.
                lanes.iter().for_each(|lane| _ = sys::aclrtSynchronizeStream(lane.stream.0));
                self.graphs.lock().release();
                self.sharing.lock().take_dropped();
                let _ = self.staging.lock().release();
                let _ = self.ledger.lock().discard_all();
                let _ = self.causal_mask.lock().release();
                for address in self.cache.lock().remove_all_segments() {
                    let _ = sys::aclrtFree(std::ptr::with_exposed_provenance_mut(address));
                }
                self.events.lock().clear();
                lanes.iter().for_each(|lane| _ = sys::aclrtDestroyStream(lane.stream.0));
            }
            // This balances the `aclrtSetDevice` of `open`.
            let _ = sys::aclrtResetDevice(self.index as i32);
        }
        BOUND.set(Context::NULL);
    }

    /// Adds the op and this card to an error that lacks them.
    #[cold]
    pub fn blame(&self, op: &'static str, cause: Error) -> Error {
        // Any call may be the one that hears of a fault, and CANN may tell only once.
        if cause.is_kernel_fault() {
            self.failure.get_or_init(|| cause.clone());
        }
        // Other code on this thread has bound another card.
        if matches!(cause.code(), Some(codes::NO_CONTEXT | codes::FOREIGN_STREAM)) {
            BOUND.set(Context::NULL);
        }
        match cause {
            Error::During { .. } => cause,
            _ => Error::During { op, card: self.to_string(), cause: cause.into() },
        }
    }
}

/// Passes over a setting that this toolkit or chip does not have.
pub(super) fn if_supported(outcome: Result<()>) -> Result<()> {
    outcome.or_else(
        |error| if error.code() == Some(codes::UNSUPPORTED) || error.is_decline() { Ok(()) } else { Err(error) },
    )
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "npu:{} ({})", self.index, self.name)
    }
}

impl Drop for Card {
    fn drop(&mut self) {
        self.close();
    }
}

/// Keeps a card open while it is held.
pub(crate) type Bound<'a> = RwLockReadGuard<'a, bool>;

/// A thread's turn on a card's stream, with the card's context bound.
pub(crate) struct Queue<'a> {
    card: &'a Card,
    pub stream: Stream,
    pub(super) lane: Lane,
    pub(super) staging: MutexGuard<'a, Staging>,
    _bound: Bound<'a>,
}

impl Queue<'_> {
    /// Follows each launch.
    #[inline]
    pub fn launched(&self) -> Result<()> {
        LAUNCHES.set(LAUNCHES.get() + 1);
        if self.card.settings.launch_blocking && !is_current_stream_capturing() { self.synchronize() } else { Ok(()) }
    }

    /// Waits for this stream's work. A fault or a wrong index in it stops the card.
    pub fn synchronize(&self) -> Result<()> {
        // This stream may have waited for another's op, whose indices are known only once the ledger can be read.
        let mut lanes = self.card.ledger.lock().lanes();
        lanes.retain(|lane| *lane != self.lane);
        lanes.push(self.lane);
        self.wait_for(&lanes)
    }

    /// Waits for every stream, and releases what was kept for their sake.
    pub fn synchronize_all(&self) -> Result<()> {
        if self.card.is_capturing() {
            return Err(Error::Capturing("waiting for the card"));
        }
        // What is dropped during the wait was last used before it too, since this is the only turn.
        let lanes = self.card.lanes.lock().all.clone();
        self.wait_for(&lanes)?;
        let dropped = self.card.sharing.lock().take_dropped();
        dropped.into_iter().for_each(|address| self.card.cache.lock().give_back(address));
        self.card.destroy_dropped_graphs(self)
    }

    fn wait_for(&self, lanes: &[Lane]) -> Result<()> {
        self.card.refuse_in_capture("waiting for the card")?;
        // SAFETY: the streams are alive and their context is bound.
        let waits: Vec<_> = lanes.iter().map(|lane| unsafe { sys::aclrtSynchronizeStream(lane.stream.0) }).collect();
        let failure = match waits.into_iter().collect::<Result<()>>() {
            Ok(()) => self.card.ledger.lock().read()?,
            // A wrong index is the usual cause, and says more.
            Err(fault) if fault.is_kernel_fault() => self.card.ledger.lock().read().ok().flatten().or(Some(fault)),
            Err(other) => return Err(other),
        };
        failure.map_or(Ok(()), |failure| Err(self.card.failure.get_or_init(|| failure).clone()))
    }

    /// Copies to the card in stream order. `bytes` is free to change on return.
    ///
    /// # Safety
    /// `to` addresses at least `bytes.len()` bytes of this card's memory.
    pub unsafe fn upload(&mut self, to: *mut c_void, bytes: &[u8], non_blocking: bool) -> Result<()> {
        let size = bytes.len();
        self.card.refuse_in_capture(UPLOAD)?;
        if size == 0 {
            Ok(())
        } else if non_blocking || size <= LARGEST_STAGED_UPLOAD {
            // SAFETY: the caller's promise.
            unsafe { self.staging.upload(to, bytes, self.stream) }
        } else {
            // A blocking copy waits for no stream, and would overtake kernels that still use a recycled block.
            self.synchronize()?;
            // SAFETY: the caller's promise.
            unsafe { sys::aclrtMemcpy(to, size, bytes.as_ptr().cast(), size, CopyKind::HOST_TO_DEVICE) }
        }
    }

    /// Waits for the queued work, then copies to the host.
    ///
    /// # Safety
    /// `from` addresses at least `bytes.len()` bytes of this card's memory.
    pub unsafe fn download(&self, bytes: &mut [u8], from: *const c_void) -> Result<()> {
        let size = bytes.len();
        if size == 0 {
            return Ok(());
        }
        self.card.refuse_in_capture("reading a tensor's values")?;
        self.synchronize()?;
        // SAFETY: the caller's promise.
        unsafe { sys::aclrtMemcpy(bytes.as_mut_ptr().cast(), size, from, size, CopyKind::DEVICE_TO_HOST) }
    }
}
