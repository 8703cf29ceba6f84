//! What happens around every call: locking, counting, injecting faults and keeping the error message.

use std::ffi::CString;
use std::sync::{LazyLock, Mutex, MutexGuard};

use super::state::Sim;
use crate::base::abi::{Outcome, Text, aclError};
use crate::base::faults::{Effect, Rule, is_phase_two};
use crate::base::settings::SETTINGS;
use crate::base::status::{Failure, Result, code};

unsafe extern "C" {
    safe fn atexit(callback: extern "C" fn()) -> i32;
}

pub fn lock() -> MutexGuard<'static, Sim> {
    static SIM: LazyLock<Mutex<Sim>> = LazyLock::new(|| {
        atexit(write_stats);
        Mutex::new(Sim::new())
    });
    SIM.lock().expect("a panic in the simulator ends the process")
}

extern "C" fn write_stats() {
    if !SETTINGS.stats.is_empty()
        && let Err(problem) = lock().report().add_calls_to(&SETTINGS.stats)
    {
        eprintln!("cann-sim: cannot write {}: {problem}", SETTINGS.stats);
    }
}

pub fn enter<R: Outcome>(function: &'static str, body: impl FnOnce(&mut Sim) -> Result<R::Success>) -> R {
    let mut sim = lock();
    let result = match sim.begin(function, R::CAN_FAIL) {
        Some(injected) if !acts_despite_failing(function) => Err(injected),
        Some(injected) => body(&mut sim).and(Err(injected)),
        None => body(&mut sim),
    };
    sim.trace.finish(function, result.as_ref().err());
    R::new(result.map_err(|failure| sim.record(failure)))
}

/// A caller cannot retry these, so they still release their object or finish the queued work.
fn acts_despite_failing(function: &str) -> bool {
    is_phase_two(function)
        || ["Destroy", "Free", "ResetDevice", "CaptureEnd", "Synchronize"].iter().any(|verb| function.contains(verb))
}

impl Sim {
    fn begin(&mut self, function: &'static str, can_fail: bool) -> Option<Failure> {
        *self.calls.entry(function).or_default() += 1;
        self.function = function;
        self.injected = None;
        if can_fail && function != "aclGetRecentErrMsg" {
            for rule in &mut self.rules {
                self.injected = self.injected.or(rule.observe(function));
            }
        }
        self.counts.faults_injected += u64::from(self.injected.is_some());
        let Some(Effect::Code(code)) = self.injected else { return None };
        Some(Failure::new(code, "injected failure"))
    }

    fn record(&mut self, failure: Failure) -> i32 {
        let message = format!("{}: {}", self.function, failure.message);
        if failure.misuse {
            eprintln!("cann-sim: misuse: {message}");
            self.counts.misuse.push(message.clone());
        }
        self.thread().error = Some(format!("[simulated] {message}"));
        failure.code
    }

    /// Hands the thread a string that lasts until it asks for another.
    pub fn lend(&mut self, text: String) -> Text {
        let lent = &mut self.thread().lent;
        *lent = CString::new(text).unwrap_or_default();
        Text::lend(lent)
    }
}

/// The marker by which a program can tell that its cards are simulated.
#[unsafe(export_name = "cannSim_cannSimVersion")]
extern "C" fn version() -> Text {
    Text::lend(c"cann-sim 1")
}

/// Stands for a function that a client links to and can do without, whatever its parameters.
#[unsafe(export_name = "cannSim_cannSimIgnored")]
extern "C" fn ignored() -> usize {
    0
}

/// Stands for a function that a client links to and that is not simulated, whatever its parameters.
#[unsafe(export_name = "cannSim_cannSimUnsupported")]
extern "C" fn unsupported() -> aclError {
    enter("cannSimUnsupported", |_| Err(Failure::new(code::UNSUPPORTED, "the function is not simulated")))
}

#[unsafe(export_name = "cannSimReport")]
extern "C" fn report() -> Text {
    let mut sim = lock();
    let text = sim.report().encode();
    sim.lend(text)
}

#[unsafe(export_name = "cannSimSetFaults")]
extern "C" fn set_faults(text: Text) -> bool {
    let rules = text.read().ok().and_then(|text| Rule::parse_list(&text).ok());
    rules.map(|rules| lock().rules = rules).is_some()
}

/// Defines C functions, and `EXPORTS`, which describes them by the same types.
///
/// The symbols carry a prefix: dlsym also searches a library's dependencies, and would find an absent operator here.
macro_rules! exports {
    ($part:ident, $sim:ident; $(fn $name:ident($($parameter:ident: $type:ty),*) -> $result:ty $body:block)*) => {
        $(#[allow(non_snake_case)]
        #[unsafe(export_name = concat!("cannSim_", stringify!($name)))]
        extern "C" fn $name($($parameter: $type),*) -> $result {
            $crate::card::entry::enter(stringify!($name), |$sim| {
                if $sim.trace.is_on() {
                    $($sim.trace.note(stringify!($parameter), $crate::base::abi::CType::shown(&$parameter));)*
                }
                $body
            })
        })*

        pub const EXPORTS: &[$crate::base::abi::Export] = &[$($crate::base::abi::Export {
            name: stringify!($name),
            part: $crate::base::abi::Part::$part,
            result: <$result as $crate::base::abi::CType>::c_name,
            parameters: &[$(<$type as $crate::base::abi::CType>::c_name),*],
        }),*];
    };
}
pub(crate) use exports;
