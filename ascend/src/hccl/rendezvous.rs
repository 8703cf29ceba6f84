//! The ranks' exchanges on the host, which rank 0 relays, and the watch over ranks that fail or fall behind.
//!
//! Threads listen and send pulses whatever the program does, since it may be stuck in a wait for its card.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use mindtorch::Result;
use mindtorch::internal::{Meeting, Placement, Watchdog, ensure, error};
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::meeting::meet;
use super::message::{EVERYONE, Kind, LARGEST, Message};
use super::progress::{PULSES, Progress, desertion, lateness};

/// How long the program has to report in its own words that the timeout has passed.
const GRACE: Duration = Duration::from_secs(2);

/// Dropping it tells the others that this rank has failed, unless it has left.
pub(super) struct Rendezvous(Arc<Post>);

struct Post {
    rank: usize,
    timeout: Duration,
    /// Rank 0's lead to ranks 1, 2 and so on. The lock keeps messages whole.
    links: Vec<(TcpStream, Mutex<()>)>,
    state: Mutex<State>,
    news: Condvar,
}

#[derive(Default)]
struct State {
    progress: Progress,
    /// By group, round and sender.
    notes: HashMap<(usize, u64, usize), Option<Vec<u8>>>,
    /// By group and sender.
    letters: HashMap<(usize, usize), VecDeque<Vec<u8>>>,
    failure: Option<String>,
    watchdog: Option<Watchdog>,
    has_left: bool,
}

type Locked<'a> = MutexGuard<'a, State>;

impl Post {
    /// A broken link is reported by its listener, which knows why.
    fn send(&self, message: &Message) {
        for (peer, (link, turn)) in (1..).zip(&self.links) {
            if self.rank != 0 || message.to == peer || (message.to == EVERYONE && message.from != peer) {
                let _turn = turn.lock();
                _ = message.write(link);
            }
        }
    }

    /// Notes the job's first failure, and tells the others of one that this rank has found.
    fn fail(&self, mut state: Locked<'_>, kind: Kind, reason: String, is_ours: bool) {
        if state.failure.is_some() {
            return;
        }
        let patience = if kind == Kind::Overdue { GRACE } else { self.timeout };
        state.watchdog = (!state.has_left).then(|| Watchdog::new(patience, reason.clone()).ok()).flatten();
        let message = Message::to_all(kind, self.rank, reason.as_bytes());
        state.failure = Some(reason);
        // Before the program hears of it, and ends.
        if is_ours {
            self.send(&message);
        }
        self.news.notify_all();
    }

    fn receive(&self, Message { kind, from, group, round, bytes, .. }: Message) {
        let mut state = self.state.lock();
        match kind {
            Kind::Note if state.progress.rounds.get(group).is_some_and(|&passed| passed > round) => {
                drop(state);
                let bytes = Vec::new();
                self.send(&Message { kind: Kind::Assumed, from: self.rank, to: from, group, round, bytes });
            }
            Kind::Note => _ = state.notes.insert((group, round, from), Some(bytes)),
            Kind::Assumed => _ = state.notes.insert((group, round, from), None),
            Kind::Letter => state.letters.entry((group, from)).or_default().push_back(bytes),
            Kind::Pulse => state.progress.hear_pulse(from, &bytes),
            Kind::Farewell => {
                state.progress.hear_pulse(from, &bytes);
                state.progress.left.insert(from);
                if let Some(rank) = state.progress.deserter() {
                    self.fail(state, Kind::Failure, desertion(rank), true);
                }
            }
            Kind::Failure | Kind::Overdue => self.fail(state, kind, String::from_utf8_lossy(&bytes).into(), false),
        }
        self.news.notify_all();
    }

    fn listen(&self, position: usize) {
        while let Ok(message) = Message::read(&self.links[position].0) {
            if self.rank == 0 {
                self.send(&message);
            }
            if [self.rank, EVERYONE].contains(&message.to) {
                self.receive(message);
            }
        }
        let (peer, mut state) = (if self.rank == 0 { position + 1 } else { 0 }, self.state.lock());
        if !state.progress.left.contains(&peer) {
            self.fail(state, Kind::Failure, format!("rank {peer} has failed or was killed"), self.rank == 0);
        } else if peer == 0 {
            // Nobody can be reached without it.
            let everyone = state.progress.peers[0].clone();
            state.progress.left.extend(everyone);
            self.news.notify_all();
        }
    }

    fn beat(&self) {
        let mut state = self.state.lock();
        loop {
            let is_running = |state: &mut State| state.failure.is_none() && !state.has_left;
            if !self.news.wait_while_for(&mut state, is_running, self.timeout / PULSES as u32).timed_out() {
                return;
            }
            if let Some(reason) = state.progress.tick(self.timeout) {
                return self.fail(state, Kind::Overdue, reason, true);
            }
            let pulse = Message::to_all(Kind::Pulse, self.rank, &state.progress.pulse());
            MutexGuard::unlocked(&mut state, || self.send(&pulse));
        }
    }

    /// Fails the job unless it has failed already, and gives the program the first reason.
    fn report(&self, state: Locked<'_>, reason: String) -> mindtorch::Error {
        self.fail(state, Kind::Failure, reason, true);
        let mut state = self.state.lock();
        let reason = state.failure.clone().unwrap_or_default();
        // The program now knows, and may want to save its work, which hangs if its card waits for another rank.
        state.watchdog = state.progress.is_ahead().then(|| Watchdog::new(self.timeout, reason.clone()).ok()).flatten();
        error!(Backend, "{reason}")
    }

    /// Waits until no rank is `awaited` any more.
    fn wait(&self, awaited: impl Fn(&State) -> Vec<usize>) -> Result<Locked<'_>> {
        let (mut state, deadline) = (self.state.lock(), Instant::now() + self.timeout);
        loop {
            let late = awaited(&state);
            let reason = match late.iter().find(|rank| state.progress.left.contains(rank)) {
                _ if late.is_empty() => return Ok(state),
                Some(&rank) => desertion(rank),
                None if state.failure.is_some() || Instant::now() >= deadline => lateness(&late, self.timeout),
                None => {
                    self.news.wait_until(&mut state, deadline);
                    continue;
                }
            };
            return Err(self.report(state, reason));
        }
    }

    fn healthy(&self) -> Result<Locked<'_>> {
        let state = self.state.lock();
        if state.failure.is_some() { Err(self.report(state, String::new())) } else { Ok(state) }
    }
}

impl Rendezvous {
    /// The world is group 0.
    pub(super) fn open(place: Placement, meeting: &Meeting, timeout: Duration) -> Result<Self> {
        let links = meet(place, meeting, timeout)?.into_iter().map(|link| (link, Mutex::default())).collect();
        let post = Post { rank: place.rank, timeout, links, state: Mutex::default(), news: Condvar::new() };
        let rendezvous = Self(Arc::new(post));
        rendezvous.add_group(&Vec::from_iter(0..place.world_size));
        rendezvous.start().map_err(|cause| error!(Backend, "cannot hear the other ranks: {cause}"))?;
        Ok(rendezvous)
    }

    fn start(&self) -> io::Result<()> {
        let thread = || std::thread::Builder::new().name("rendezvous".into());
        for (position, (link, _)) in self.0.links.iter().enumerate() {
            link.set_nodelay(true)?;
            link.set_write_timeout(Some(self.0.timeout))?;
            let post = Arc::clone(&self.0);
            thread().spawn(move || post.listen(position))?;
        }
        let post = Arc::clone(&self.0);
        thread().spawn(move || post.beat()).map(drop)
    }

    pub(super) fn timeout(&self) -> Duration {
        self.0.timeout
    }

    /// Gives the group's number. Every rank of the world adds every group, in one order.
    pub(super) fn add_group(&self, ranks: &[usize]) -> usize {
        let (progress, own) = (&mut self.0.state.lock().progress, self.0.rank);
        progress.peers.push(ranks.iter().copied().filter(|&rank| rank != own && ranks.contains(&own)).collect());
        progress.rounds.push(0);
        progress.rounds.len() - 1
    }

    /// Every member's bytes, in the order of the ranks; `None` for one that has passed over this exchange.
    pub(super) fn exchange(&self, group: usize, bytes: &[u8]) -> Result<Vec<Option<Vec<u8>>>> {
        ensure!(bytes.len() <= LARGEST, Backend, "a rank can send at most 1 GiB of values that are not tensors");
        let (post, state) = (&self.0, self.0.healthy()?);
        let (peers, round) = (state.progress.peers[group].clone(), state.progress.rounds[group]);
        drop(state);
        let mut note = Message { group, round, ..Message::to_all(Kind::Note, post.rank, bytes) };
        for &to in if group == 0 { &[EVERYONE] } else { &peers[..] } {
            note.to = to;
            post.send(&note);
        }
        let has_come = |state: &State, rank| state.notes.contains_key(&(group, round, rank));
        let mut state = post.wait(|state| peers.iter().copied().filter(|&rank| !has_come(state, rank)).collect())?;
        state.progress.rounds[group] += 1;
        let mut take = |&rank: &usize| {
            state.progress.note(group, rank, round + 1);
            state.notes.remove(&(group, round, rank)).flatten()
        };
        let mut notes: Vec<_> = peers.iter().map(&mut take).collect();
        notes.insert(peers.partition_point(|&rank| rank < post.rank), Some(note.bytes));
        Ok(notes)
    }

    /// Passes over an exchange, unless a rank is known to be waiting in it.
    pub(super) fn assume(&self, group: usize) -> Result<bool> {
        let mut state = self.0.healthy()?;
        let round = state.progress.rounds[group];
        if state.progress.peers[group].iter().any(|&rank| state.notes.contains_key(&(group, round, rank))) {
            return Ok(false);
        }
        state.progress.rounds[group] += 1;
        match (!state.progress.left.is_empty()).then(|| state.progress.deserter()).flatten() {
            Some(rank) => {
                state.progress.rounds[group] = round;
                Err(self.0.report(state, desertion(rank)))
            }
            None => Ok(true),
        }
    }

    /// The bytes of `peer`, a rank of the world.
    pub(super) fn exchange_with(&self, group: usize, peer: usize, bytes: &[u8]) -> Result<Vec<u8>> {
        drop(self.0.healthy()?);
        self.0.send(&Message { to: peer, group, ..Message::to_all(Kind::Letter, self.0.rank, bytes) });
        let is_awaited = |state: &State| state.letters.get(&(group, peer)).is_none_or(VecDeque::is_empty);
        let mut state = self.0.wait(|state| Vec::from_iter(is_awaited(state).then_some(peer)))?;
        Ok(state.letters.get_mut(&(group, peer)).and_then(VecDeque::pop_front).unwrap_or_default())
    }

    pub(super) fn abandon(&self, reason: &str) {
        self.0.report(self.0.state.lock(), reason.into());
    }

    /// Refuses to go on with a job that has failed while this rank's card may be waiting for another.
    pub(super) fn check(&self) -> Result<()> {
        let is_ahead = self.0.state.lock().progress.is_ahead();
        if is_ahead { self.0.healthy().map(drop) } else { Ok(()) }
    }

    /// Tells the others that this rank has finished rather than failed. Rank 0 goes on relaying until they have too.
    pub(super) fn leave(&self) {
        let (post, mut state) = (&self.0, self.0.state.lock());
        (state.has_left, state.watchdog) = (true, None);
        let farewell = Message::to_all(Kind::Farewell, post.rank, &state.progress.pulse());
        MutexGuard::unlocked(&mut state, || post.send(&farewell));
        let is_needed = |state: &mut State| {
            post.rank == 0 && state.failure.is_none() && state.progress.left.len() < post.links.len()
        };
        post.news.wait_while_for(&mut state, is_needed, post.timeout);
    }
}

impl Drop for Rendezvous {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        (state.has_left, state.watchdog) = (true, None);
        self.0.news.notify_all();
        // The listeners hold the sockets open.
        self.0.links.iter().for_each(|(link, _)| drop(link.shutdown(Shutdown::Both)));
    }
}
