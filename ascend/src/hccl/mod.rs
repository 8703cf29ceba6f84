//! The `hccl` backend of `mindtorch::distributed`.

mod calls;
mod meeting;
mod message;
mod progress;
mod rendezvous;
mod running;
mod store;

use std::sync::Arc;
use std::time::Duration;

use mindtorch::internal::{Collective, Communicator, Meeting, Pending, Placement, Watchdog};
use mindtorch::{Device, Tensor};

use crate::cann::sys;
use crate::cann::types::{Comm, RootInfo};
use crate::devices::set_device;
use crate::error::Error;
use crate::runtime::{Card, pool};
use calls::Channel;
use rendezvous::Rendezvous;

struct Hccl {
    place: Placement,
    /// The members' numbers in the world.
    ranks: Vec<usize>,
    /// The group's number at the rendezvous.
    group: usize,
    rendezvous: Arc<Rendezvous>,
    channel: Channel,
}

pub(crate) fn connect(
    place: Option<Placement>,
    meeting: &Meeting,
    timeout: Duration,
) -> mindtorch::Result<Box<dyn Communicator>> {
    let place = place.unwrap_or(Placement { rank: 0, world_size: 1, local_rank: pool::current() });
    // Opened first, so that the others hear of it if this rank has no card.
    let rendezvous = Arc::new(Rendezvous::open(place, meeting, timeout)?);
    // A launcher that shows each process only its own card numbers that 0.
    set_device(if pool::count()? == 1 && place.world_size > 1 && is_confined() { 0 } else { place.local_rank })?;
    let card = pool::card(pool::current())?;
    if !card.chip.has_hccl() {
        return Err(card.blame("init_process_group", Error::Unsupported("this chip has no HCCL")).into());
    }
    join(place, (0..place.world_size).collect(), 0, rendezvous, &card)
}

fn is_confined() -> bool {
    std::env::var_os("ASCEND_RT_VISIBLE_DEVICES").is_some()
}

fn join(
    place: Placement,
    ranks: Vec<usize>,
    group: usize,
    rendezvous: Arc<Rendezvous>,
    card: &Arc<Card>,
) -> mindtorch::Result<Box<dyn Communicator>> {
    let blame = |cause| card.blame("connecting the ranks", cause);
    let bound = card.bind_afresh()?;
    let mut root = RootInfo::default();
    if place.rank == 0 {
        // SAFETY: the pointer is to a buffer of HcclRootInfo's size.
        unsafe { sys::HcclGetRootInfo(&mut root) }.map_err(blame)?;
    }
    let first = rendezvous.exchange(group, if place.rank == 0 { &root.0 } else { &[] })?.swap_remove(0);
    let first = first.and_then(|bytes| bytes.try_into().ok());
    let root = RootInfo(first.ok_or_else(|| Error::Invalid("the group's first rank sent no root info".into()))?);
    let (timeout, mut comm) = (rendezvous.timeout(), Comm::NULL);
    let _limit = Watchdog::new(timeout, format!("HCCL did not connect the ranks within {timeout:?}"))?;
    // SAFETY: both pointers are live, and this rank's card is bound.
    unsafe { sys::HcclCommInitRootInfo(place.world_size as u32, &root, place.rank as u32, &mut comm) }
        .map_err(blame)?;
    drop(bound);
    Ok(Box::new(Hccl { place, ranks, group, rendezvous, channel: Channel::new(card, comm, place)? }))
}

impl Communicator for Hccl {
    fn placement(&self) -> Placement {
        self.place
    }

    fn device(&self) -> Device {
        Device::NPU.with_index(self.channel.card.index as u16)
    }

    fn exchange(&mut self, bytes: &[u8]) -> mindtorch::Result<Vec<Option<Vec<u8>>>> {
        self.rendezvous.exchange(self.group, bytes)
    }

    fn assume(&mut self) -> mindtorch::Result<bool> {
        self.rendezvous.assume(self.group)
    }

    fn abandon(&mut self, reason: &str) {
        self.rendezvous.abandon(reason);
    }

    fn exchange_with(&mut self, peer: usize, bytes: &[u8]) -> mindtorch::Result<Vec<u8>> {
        self.rendezvous.exchange_with(self.group, self.ranks[peer], bytes)
    }

    fn start(
        &mut self,
        collective: Collective<'_>,
        input: &Tensor,
        output: &Tensor,
    ) -> mindtorch::Result<Option<Box<dyn Pending>>> {
        self.channel.start(collective, input, output)
    }

    fn subgroup(&mut self, ranks: &[usize]) -> mindtorch::Result<Option<Box<dyn Communicator>>> {
        let group = self.rendezvous.add_group(ranks);
        let join = |rank| {
            let place = Placement { rank, world_size: ranks.len(), ..self.place };
            join(place, ranks.to_vec(), group, Arc::clone(&self.rendezvous), &self.channel.card)
        };
        ranks.iter().position(|&rank| rank == self.place.rank).map(join).transpose()
    }

    fn synchronize(&mut self) -> mindtorch::Result<()> {
        self.rendezvous.check()?;
        self.channel.synchronize()
    }

    fn close(mut self: Box<Self>) -> mindtorch::Result<()> {
        self.synchronize()?;
        self.channel.close()?;
        if self.group == 0 {
            self.rendezvous.leave();
        }
        Ok(())
    }
}
