//! What a rank knows of how far the others have come, and so whether they will ever join what it has started.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Duration;

/// How often a rank sends a pulse within one timeout.
pub(super) const PULSES: usize = 8;

#[derive(Default)]
pub(super) struct Progress {
    /// Each group's ranks but this one. The list is empty for a group that this rank is not in.
    pub peers: Vec<Vec<usize>>,
    /// How many of each group's exchanges this rank has made or passed over.
    pub rounds: Vec<u64>,
    /// The same as it was at the latest pulses.
    earlier: VecDeque<Vec<u64>>,
    /// The same of the others, by group and rank, as far as it is known.
    theirs: HashMap<(usize, usize), u64>,
    /// For how many pulses each rank has not been heard. Time would also count while the whole job is suspended.
    silence: HashMap<usize, usize>,
    pub left: HashSet<usize>,
}

impl Progress {
    pub(super) fn pulse(&self) -> Vec<u8> {
        self.rounds.iter().flat_map(|round| round.to_le_bytes()).collect()
    }

    pub(super) fn hear_pulse(&mut self, rank: usize, pulse: &[u8]) {
        self.silence.remove(&rank);
        for (group, round) in pulse.as_chunks().0.iter().enumerate() {
            self.note(group, rank, u64::from_le_bytes(*round));
        }
    }

    pub(super) fn note(&mut self, group: usize, rank: usize, round: u64) {
        let known = self.theirs.entry((group, rank)).or_default();
        *known = round.max(*known);
    }

    /// The ranks that are not known to have come as far as `rounds`.
    fn behind(&self, rounds: &[u64]) -> impl Iterator<Item = usize> {
        rounds.iter().zip(&self.peers).enumerate().flat_map(move |(group, (round, peers))| {
            peers.iter().copied().filter(move |&rank| self.theirs.get(&(group, rank)).unwrap_or(&0) < round)
        })
    }

    /// Whether this rank's card may be left waiting for another.
    pub(super) fn is_ahead(&self) -> bool {
        self.behind(&self.rounds).next().is_some()
    }

    /// A rank that has left without joining what this one has started.
    pub(super) fn deserter(&self) -> Option<usize> {
        self.behind(&self.rounds).find(|rank| self.left.contains(rank))
    }

    /// Counts one pulse, and says so if a rank has been late or silent for the whole timeout.
    pub(super) fn tick(&mut self, timeout: Duration) -> Option<String> {
        self.earlier.push_back(self.rounds.clone());
        // One more, since what is known of the others may be a pulse old.
        let due = if self.earlier.len() > PULSES + 1 { self.earlier.pop_front()? } else { Vec::new() };
        let mut late: Vec<usize> = self.behind(&due).collect();
        for &rank in self.peers.first()?.iter().filter(|rank| !self.left.contains(rank)) {
            let silence = self.silence.entry(rank).or_default();
            *silence += 1;
            late.extend((*silence > PULSES + 1).then_some(rank));
        }
        late.sort_unstable();
        late.dedup();
        (!late.is_empty()).then(|| lateness(&late, timeout))
    }
}

pub(super) fn lateness(ranks: &[usize], timeout: Duration) -> String {
    format!("rank(s) {ranks:?} did not get here within {timeout:?}")
}

pub(super) fn desertion(rank: usize) -> String {
    format!("rank {rank} has left the group; it may have had fewer batches")
}
