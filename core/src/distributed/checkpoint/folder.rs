//! The files of a checkpoint. Each save has a number, and counts once the index names it.

use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use crate::base::{Device, Result, ensure};
use crate::distributed::{ProcessGroup, world};
use crate::io::files::{self, damaged};

const INDEX: &str = "checkpoint.json";
const FORMAT: &str = "mindtorch sharded checkpoint";
const VERSION: u64 = 1;
/// The one key of the dict that stands for a sharded tensor. Its value is the tensor's name in the ranks' files.
pub(super) const SHARDED: &str = "__sharded__";

/// A process without a group reads and writes alone.
pub(super) fn ranks() -> ProcessGroup {
    world().unwrap_or_else(|_| ProcessGroup::new(vec![0], 0, Device::CPU, None))
}

pub(super) struct Save<'a> {
    pub folder: &'a Path,
    pub number: u64,
    pub ranks: usize,
}

/// The number of the save that a file is a part of.
fn number_of(file: &Path) -> Option<u64> {
    let (number, rest) = file.file_name()?.to_str()?.strip_prefix("save-")?.split_once('-')?;
    let is_ours = rest == "common.pt" || (rest.starts_with("rank-") && rest.ends_with(".safetensors"));
    number.parse().ok().filter(|_| is_ours)
}

/// A number that neither a whole save nor one that was cut off has.
pub(super) fn unused_number(folder: &Path) -> Result<u64> {
    Ok(files::list(folder)?.iter().filter_map(|file| number_of(file)).max().unwrap_or(0).wrapping_add(1))
}

impl<'a> Save<'a> {
    pub(super) fn latest(folder: &'a Path) -> Result<Self> {
        files::read(&folder.join(INDEX), |source| {
            let index: Json = serde_json::from_slice(&source.whole(1 << 20)?).map_err(|cause| damaged!("{cause}"))?;
            ensure!(index["format"] == FORMAT, Io, "is not the index of a sharded checkpoint");
            let count = |key: &str| index[key].as_u64().ok_or_else(|| damaged!("it has no valid {key:?}"));
            let version = count("version")?;
            ensure!(version == VERSION, Io, "has version {version} of its format, and this mindtorch reads {VERSION}");
            let ranks = count("ranks")?;
            ensure!((1..=1 << 24).contains(&ranks), Io, "is damaged: it counts {ranks} ranks");
            Ok(Self { folder, number: count("save")?, ranks: ranks as usize })
        })
    }

    /// All that is not sharded, and the shapes of what is.
    pub(super) fn common(&self) -> PathBuf {
        self.folder.join(format!("save-{}-common.pt", self.number))
    }

    pub(super) fn shards(&self, rank: usize) -> PathBuf {
        self.folder.join(format!("save-{}-rank-{rank}.safetensors", self.number))
    }

    /// Makes this the folder's checkpoint in one step, and only then removes the others.
    pub(super) fn publish(&self) -> Result<()> {
        // A shared file system may remember that a file was absent, but not across a listing.
        let found = files::list(self.folder)?;
        for rank in 0..self.ranks {
            let is_there = found.contains(&self.shards(rank));
            ensure!(is_there, Io, "rank 0 cannot see what rank {rank} wrote; all hosts must share {:?}", self.folder);
        }
        let index = json!({"format": FORMAT, "version": VERSION, "save": self.number, "ranks": self.ranks});
        files::write_file(&self.folder.join(INDEX), format!("{index:#}\n").as_bytes())?;
        let is_old = |file: &&PathBuf| number_of(file).is_some_and(|number| number != self.number);
        found.iter().filter(is_old).for_each(|file| files::discard(file));
        Ok(())
    }
}
