//! Blocks that others use beside the stream they were allocated on: other streams, and graphs.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::Ordering;

use smallvec::SmallVec;

use super::Card;
use super::event::{Marker, Purpose};
use super::stream::Lane;
use crate::error::Result;

#[derive(Default)]
struct Users {
    lanes: SmallVec<[Lane; 2]>,
    graphs: SmallVec<[u32; 2]>,
    is_dropped: bool,
}

#[derive(Default)]
pub(super) struct Sharing {
    /// By the block's address.
    users: HashMap<usize, Users>,
    /// Dropped blocks that other streams may still be using. A drop makes no call, so the next allocation marks those.
    retired: Vec<(usize, Users)>,
    /// Dropped blocks, with the markers behind their last uses.
    waiting: Vec<(Vec<Marker>, Vec<usize>)>,
    /// The graphs that use a block which has been dropped.
    orphaned: HashSet<u32>,
}

impl Sharing {
    pub fn add_lane(&mut self, address: usize, lane: Lane) {
        let lanes = &mut self.users.entry(address).or_default().lanes;
        if !lanes.contains(&lane) {
            lanes.push(lane);
        }
    }

    pub fn add_graph(&mut self, address: usize, graph: u32) {
        let graphs = &mut self.users.entry(address).or_default().graphs;
        if !graphs.contains(&graph) {
            graphs.push(graph);
        }
    }

    pub fn is_orphaned(&self, graph: u32) -> bool {
        self.orphaned.contains(&graph)
    }

    /// The card must be idle, and its context bound.
    pub fn take_dropped(&mut self) -> Vec<usize> {
        let retired = self.retired.drain(..).map(|(address, _)| address);
        retired.chain(self.waiting.drain(..).flat_map(|(_, addresses)| addresses)).collect()
    }
}

impl Card {
    /// Takes a dropped block that has other users.
    #[cold]
    pub(super) fn retire(&self, address: usize) {
        let sharing = &mut *self.sharing.lock();
        let users = sharing.users.remove(&address).unwrap_or_default();
        if !users.graphs.is_empty() {
            sharing.orphaned.extend(&users.graphs);
            sharing.users.insert(address, Users { is_dropped: true, ..users });
        } else if users.lanes.is_empty() {
            self.cache.lock().give_back(address);
        } else {
            sharing.retired.push((address, users));
            self.has_retired.store(true, Ordering::Relaxed);
        }
    }

    /// Lets go of the blocks that a graph used. The card must be idle.
    pub(super) fn release_blocks_of(&self, graph: u32) {
        let sharing = &mut *self.sharing.lock();
        sharing.orphaned.remove(&graph);
        sharing.users.retain(|&address, users| {
            users.graphs.retain(|other| *other != graph);
            let is_free = users.is_dropped && users.graphs.is_empty();
            if is_free {
                self.cache.lock().give_back(address);
            }
            !is_free
        });
    }

    /// Returns to the cache the dropped blocks that every stream has finished with. It does not wait.
    #[cold]
    pub(super) fn reclaim(&self) -> Result<()> {
        let _turn = self.queue()?;
        // A marker on a captured stream would mark nothing.
        if self.is_capturing() {
            return Ok(());
        }
        let sharing = &mut *self.sharing.lock();
        let mut lanes: Vec<Lane> = sharing.retired.iter().flat_map(|(_, users)| users.lanes.clone()).collect();
        lanes.sort_by_key(|lane| lane.id);
        lanes.dedup();
        let mark = |lane: &Lane| {
            let marker = Marker::new(Purpose::Progress)?;
            marker.record(lane.stream.0).map(|()| marker)
        };
        if !lanes.is_empty() {
            let markers = lanes.iter().map(mark).collect::<Result<_>>()?;
            sharing.waiting.push((markers, sharing.retired.drain(..).map(|(address, _)| address).collect()));
        }
        // The oldest finish first, as a rule, so one unfinished batch ends the search.
        while let Some((markers, _)) = sharing.waiting.first_mut() {
            while let Some(marker) = markers.last() {
                if !marker.is_complete()? {
                    return Ok(());
                }
                markers.pop();
            }
            let mut cache = self.cache.lock();
            sharing.waiting.remove(0).1.into_iter().for_each(|address| cache.give_back(address));
        }
        self.has_retired.store(false, Ordering::Relaxed);
        Ok(())
    }
}
