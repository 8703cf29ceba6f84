//! Foreseeing a group's next call from its earlier ones.
//!
//! All ranks have made the same calls, so all foresee the same one. Those that make it therefore agree without a word,
//! and a rank that makes another knows that it has to ask.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

/// How many of the latest calls are looked up, the most telling first. The long ones count the passes of a loop.
const SPANS: [usize; 7] = [4096, 1024, 256, 64, 16, 4, 1];
/// Calls that never repeat would fill the memory. All ranks forget at the same call.
const CAPACITY: usize = 1 << 18;
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

/// FNV-1a, which is the same in every process.
pub(super) fn fingerprint(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}

#[derive(Default)]
pub(super) struct Habits {
    /// A polynomial hash of the whole history as it was after each of the latest calls.
    prefixes: VecDeque<u64>,
    /// What last followed a run of calls, by the run's length and hash.
    sequels: HashMap<(usize, u64), Arc<str>>,
}

impl Habits {
    fn latest_runs(&self) -> impl Iterator<Item = (usize, u64)> {
        SPANS.into_iter().filter_map(|span| {
            let before = self.prefixes[self.prefixes.len().checked_sub(span + 1)?];
            Some((span, self.prefixes.back()?.wrapping_sub(before.wrapping_mul(BASE.wrapping_pow(span as u32)))))
        })
    }

    pub(super) fn foreseen(&self) -> Option<Arc<str>> {
        self.latest_runs().find_map(|run| self.sequels.get(&run)).cloned()
    }

    pub(super) fn record(&mut self, call: &str) {
        if self.sequels.len() > CAPACITY {
            self.sequels.clear();
        }
        let (runs, shared): (Vec<_>, Arc<str>) = (self.latest_runs().collect(), call.into());
        self.sequels.extend(runs.into_iter().map(|run| (run, Arc::clone(&shared))));
        if self.prefixes.is_empty() {
            self.prefixes.push_back(0);
        }
        let history = self.prefixes.back().map_or(0, |history| history.wrapping_mul(BASE));
        self.prefixes.push_back(history.wrapping_add(fingerprint(call)));
        if self.prefixes.len() > SPANS[0] + 1 {
            self.prefixes.pop_front();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Habits;

    /// How many calls of each round were not foreseen.
    fn surprises(round: &[String], rounds: usize) -> Vec<usize> {
        let mut habits = Habits::default();
        let mut is_surprise = |call: &&String| {
            let foreseen = habits.foreseen();
            habits.record(call);
            foreseen.as_deref() != Some(call)
        };
        (0..rounds).map(|_| round.iter().filter(&mut is_surprise).count()).collect()
    }

    #[test]
    fn a_loop_is_learnt_even_with_another_inside_it() {
        let pass: Vec<String> = (0..30).map(|block| format!("block {block}")).collect();
        assert_eq!(surprises(&pass, 4), [30, 1, 0, 0]);
        let accumulating = [&pass[..], &pass, &pass, &pass, &["clip".into()]].concat();
        assert_eq!(surprises(&accumulating, 50)[4..], [0; 46]);
    }
}
