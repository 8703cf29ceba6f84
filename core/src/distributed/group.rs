//! A group of ranks, and the check that they agree.

use std::sync::Arc;

use parking_lot::Mutex;

use super::backend::Communicator;
use super::habits::{Habits, fingerprint};
use crate::base::{Device, Result, ensure, error};

/// How much of a call's description the other ranks are shown.
const NOTE_SIZE: usize = 240;

/// Some ranks that take part in collectives together. It is a handle.
///
/// [`world`](super::world) gives that of all ranks, and [`new_group`](super::new_group) others. Its methods name a rank
/// by its number in the world. On a rank outside the group they do nothing.
#[derive(Clone)]
pub struct ProcessGroup(pub(super) Arc<Group>);

// Released programs may rely on these for `DataParallelOptions`, which holds a group.
impl std::panic::UnwindSafe for ProcessGroup {}
impl std::panic::RefUnwindSafe for ProcessGroup {}

pub(super) struct Group {
    /// The members' numbers in the world, ascending.
    ranks: Vec<usize>,
    /// This process's position among them.
    rank: Option<usize>,
    device: Device,
    link: Mutex<Link>,
}

impl std::fmt::Debug for ProcessGroup {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "ProcessGroup({:?})", self.ranks())
    }
}

enum Link {
    /// There is nobody to talk to.
    Absent,
    Open(Box<dyn Communicator>, Habits),
    Closed,
}

fn note_of(call: &str) -> Vec<u8> {
    // The fingerprint covers what a long description loses.
    [&fingerprint(call).to_le_bytes(), &call.as_bytes()[..call.len().min(NOTE_SIZE)]].concat()
}

impl ProcessGroup {
    pub(super) fn new(ranks: Vec<usize>, own: usize, device: Device, link: Option<Box<dyn Communicator>>) -> Self {
        let link = Mutex::new(link.map_or(Link::Absent, |communicator| Link::Open(communicator, Habits::default())));
        Self(Arc::new(Group { rank: ranks.iter().position(|&rank| rank == own), ranks, device, link }))
    }

    /// This process's number within the group, if it is a member.
    pub fn rank(&self) -> Option<usize> {
        self.0.rank
    }

    /// The number of members.
    pub fn size(&self) -> usize {
        self.0.ranks.len()
    }

    /// The members' numbers in the world, ascending.
    pub fn ranks(&self) -> &[usize] {
        &self.0.ranks
    }

    pub(super) fn device(&self) -> Device {
        self.0.device
    }

    /// The number within the group of a rank of the world.
    pub(super) fn position_of(&self, rank: usize) -> Result<usize> {
        let position = self.ranks().iter().position(|&member| member == rank);
        position.ok_or_else(|| error!(Argument, "there is no rank {rank} in a group of the ranks {:?}", self.ranks()))
    }

    /// `None` if there is nobody to talk to.
    pub(super) fn with_link<T>(
        &self,
        run: impl FnOnce(&mut dyn Communicator, &mut Habits) -> Result<T>,
    ) -> Result<Option<T>> {
        match &mut *self.0.link.lock() {
            Link::Absent => Ok(None),
            Link::Open(communicator, habits) => run(&mut **communicator, habits).map(Some),
            Link::Closed => Err(error!(Argument, "the process group has been destroyed")),
        }
    }

    /// Does `then` if all ranks are at the same call, and else fails: libraries of collectives hang or misread memory.
    ///
    /// A call that was foreseen needs no exchange, unless the ranks `must_meet`.
    pub(super) fn agreed<T>(
        &self,
        call: &str,
        must_meet: bool,
        then: impl FnOnce(&mut dyn Communicator) -> Result<T>,
    ) -> Result<Option<T>> {
        self.with_link(|communicator, habits| {
            let foreseen = habits.foreseen();
            if must_meet || foreseen.as_deref() != Some(call) || !communicator.assume()? {
                self.compare(communicator, call, foreseen.as_deref().unwrap_or_default())?;
            }
            habits.record(call);
            then(communicator)
        })
    }

    fn compare(&self, communicator: &mut dyn Communicator, call: &str, foreseen: &str) -> Result<()> {
        let heard = communicator.exchange(&note_of(call))?;
        let is_too_late = heard.contains(&None);
        let notes: Vec<_> = heard.into_iter().map(|note| note.unwrap_or_else(|| note_of(foreseen))).collect();
        let Some(odd) = notes.iter().position(|other| *other != notes[0]) else { return Ok(()) };
        let [first, other] = [0, odd].map(|at| {
            let call = String::from_utf8_lossy(notes[at].get(size_of::<u64>()..).unwrap_or_default());
            format!("rank {} is at {call}", self.ranks()[at])
        });
        let reason = format!("the ranks disagree: {first}, but {other}");
        if is_too_late {
            communicator.abandon(&reason);
        }
        Err(error!(Backend, "{reason}"))
    }

    /// Every member's bytes, by way of the hosts.
    pub(super) fn exchange(&self, call: &str, bytes: &[u8]) -> Result<Vec<Vec<u8>>> {
        let heard = self.agreed(call, false, |communicator| communicator.exchange(bytes))?;
        let heard = heard.map_or_else(|| Some(vec![bytes.to_vec()]), |heard| heard.into_iter().collect());
        heard.ok_or_else(|| error!(Backend, "the ranks disagree: not all are at {call}"))
    }

    /// Gives a rank its own `outcome` if every rank has succeeded, so that all go on or none does.
    #[doc(hidden)]
    pub fn unanimous<T>(&self, task: &str, outcome: Result<T>) -> Result<T> {
        let complaint = outcome.as_ref().err().map(ToString::to_string).unwrap_or_default();
        let complaints = self.exchange(task, complaint.as_bytes());
        let own = outcome?;
        for (rank, complaint) in self.ranks().iter().zip(complaints?) {
            ensure!(complaint.is_empty(), Backend, "rank {rank} failed: {}", String::from_utf8_lossy(&complaint));
        }
        Ok(own)
    }

    pub(super) fn close(&self) -> Result<()> {
        let link = std::mem::replace(&mut *self.0.link.lock(), Link::Closed);
        if let Link::Open(communicator, _) = link { communicator.close() } else { Ok(()) }
    }
}
