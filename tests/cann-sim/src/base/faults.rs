//! Injected failures: `FUNCTION[#N][=EFFECT]`.

use super::status::code;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// The call fails with this code.
    Code(i32),
    /// The kernel faults, which a later synchronisation reports.
    Fault,
    /// The kernel ends the process.
    Crash,
    /// The kernel writes wrong values.
    Wrong,
}

pub struct Rule {
    pub function: String,
    nth: Option<u64>,
    effect: Option<Effect>,
    seen: u64,
}

impl Rule {
    pub fn parse_list(text: &str) -> Result<Vec<Self>, String> {
        let parse = |rule| {
            Self::parse(rule).ok_or_else(|| format!("fault `{rule}` is not FUNCTION[#N][=CODE|fault|crash|wrong]"))
        };
        text.split(',').map(str::trim).filter(|rule| !rule.is_empty()).map(parse).collect()
    }

    fn parse(text: &str) -> Option<Self> {
        let (target, effect) = match text.split_once('=') {
            None => (text, None),
            Some((target, "fault")) => (target, Some(Effect::Fault)),
            Some((target, "crash")) => (target, Some(Effect::Crash)),
            Some((target, "wrong")) => (target, Some(Effect::Wrong)),
            Some((target, code)) => (target, Some(Effect::Code(code.parse().ok().filter(|&code| code != 0)?))),
        };
        let (function, nth) = match target.split_once('#') {
            None => (target, None),
            Some((function, nth)) => (function, Some(nth.parse().ok().filter(|&nth| nth > 0)?)),
        };
        Some(Self { function: function.into(), nth, effect, seen: 0 })
    }

    /// Counts a call, and says what happens to it.
    pub fn observe(&mut self, function: &str) -> Option<Effect> {
        let effect = self.effect.unwrap_or_else(|| Effect::Code(usual_code(function)));
        let applies = matches!(effect, Effect::Code(_)) || launches(function);
        if !applies || (self.function != "*" && self.function != function) {
            return None;
        }
        self.seen += 1;
        self.nth.is_none_or(|nth| nth == self.seen).then_some(effect)
    }
}

/// Whether the function is the second phase of an ACLNN operator.
pub fn is_phase_two(function: &str) -> bool {
    function.starts_with("aclnn") && !["GetWorkspaceSize", "nnInit", "nnFinalize"].iter().any(|e| function.ends_with(e))
}

pub fn launches(function: &str) -> bool {
    is_phase_two(function) || (function.starts_with("aclop") && function.contains("Execute"))
}

fn usual_code(function: &str) -> i32 {
    match function {
        _ if function.starts_with("aclrtMalloc") => code::OUT_OF_MEMORY,
        _ if function.ends_with("GetWorkspaceSize") => code::INNER_NULL,
        _ if is_phase_two(function) => code::LAUNCH_FAILED,
        _ => code::DRIVER,
    }
}
