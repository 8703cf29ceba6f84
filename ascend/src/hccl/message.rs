//! What the ranks' hosts say to each other. Tensors never come this way.

use std::io::{self, Read, Write};
use std::net::TcpStream;

/// The address of a message for every rank but its sender.
pub(super) const EVERYONE: usize = u32::MAX as usize;
pub(super) const LARGEST: usize = 1 << 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// The sender's part in an exchange of a group.
    Note,
    /// The answer to a note from a rank that has passed over that exchange.
    Assumed,
    /// The sender's part in an exchange of two ranks.
    Letter,
    /// That the sender lives, and how many exchanges of each group it has passed.
    Pulse,
    /// The last pulse of a rank that has finished.
    Farewell,
    /// Why the job cannot go on.
    Failure,
    /// A failure that has taken the whole timeout to show.
    Overdue,
}

const KINDS: [Kind; 7] =
    [Kind::Note, Kind::Assumed, Kind::Letter, Kind::Pulse, Kind::Farewell, Kind::Failure, Kind::Overdue];

pub(super) struct Message {
    pub kind: Kind,
    pub from: usize,
    pub to: usize,
    /// The group's number; the world's is 0.
    pub group: usize,
    /// The exchange's number within the group.
    pub round: u64,
    pub bytes: Vec<u8>,
}

impl Message {
    pub(super) fn to_all(kind: Kind, from: usize, bytes: &[u8]) -> Self {
        Self { kind, from, to: EVERYONE, group: 0, round: 0, bytes: bytes.to_vec() }
    }

    pub(super) fn write(&self, mut link: &TcpStream) -> io::Result<()> {
        let [from, to, group, length] = [self.from, self.to, self.group, self.bytes.len()].map(|field| field as u64);
        let head = [self.kind as u64, from, to, group, self.round, length].map(u64::to_le_bytes);
        link.write_all(&[head.as_flattened(), &self.bytes].concat())
    }

    pub(super) fn read(mut link: &TcpStream) -> io::Result<Self> {
        let mut head = [[0; 8]; 6];
        link.read_exact(head.as_flattened_mut())?;
        let [kind, from, to, group, round, length] = head.map(u64::from_le_bytes);
        let kind = KINDS.into_iter().find(|known| *known as u64 == kind).ok_or(io::ErrorKind::InvalidData)?;
        // It grows with what really comes.
        let mut bytes = Vec::new();
        if link.take(length.min(LARGEST as u64)).read_to_end(&mut bytes)? as u64 != length {
            return Err(io::ErrorKind::InvalidData.into());
        }
        Ok(Self { kind, from: from as usize, to: to as usize, group: group as usize, round, bytes })
    }
}
