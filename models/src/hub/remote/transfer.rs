//! Brings a file's bytes into a draft, going on from where an earlier try stopped.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};

use mindtorch::Result;
use mindtorch::internal::{bail, error};
use sha2::{Digest, Sha256};
use ureq::http::Method;

use super::http::{Client, Failure, NAP, Patience, header};
use super::version::Version;
use crate::hub::cache::unwritable;
use crate::hub::progress::{Progress, START};
use crate::interrupt::check_interrupt;

const PIECE: usize = 1 << 18;

enum Event {
    /// The server sends the file from its beginning.
    Restart,
    Bytes(Vec<u8>),
    End(Result<(), Failure>),
}

fn receive(client: &Client, url: &str, start: u64, events: &SyncSender<Event>) -> Result<(), Failure> {
    let reply = client.follow(&Method::GET, url, start, |_| false)?;
    let is_rest = header(&reply, "content-range").is_some_and(|range| range.starts_with(&format!("bytes {start}-")));
    let status = reply.status().as_u16();
    if status == 416 || (status == 206 && !is_rest) {
        _ = events.send(Event::Restart);
        return Err(Failure::Passing(error!(Io, "{url} sends the wrong part of the file"), None));
    }
    let mut body = client.accepted(url, reply)?.into_body().into_reader();
    if status != 206 {
        _ = events.send(Event::Restart);
    }
    let mut buffer = vec![0; PIECE];
    loop {
        let count = body.read(&mut buffer);
        let count =
            count.map_err(|cause| Failure::Passing(error!(Io, "the download of {url} broke off: {cause}"), None))?;
        if count == 0 || events.send(Event::Bytes(buffer[..count].to_vec())).is_err() {
            return Ok(());
        }
    }
}

struct Draft<'a> {
    path: &'a Path,
    file: File,
    length: u64,
    digest: Sha256,
}

impl<'a> Draft<'a> {
    fn open(path: &'a Path) -> Result<Self> {
        let file = File::options().read(true).append(true).create(true).open(path).map_err(unwritable(path))?;
        let (mut draft, mut buffer) = (Self { path, file, length: 0, digest: Sha256::new() }, vec![0; PIECE]);
        while let count @ 1.. = draft.file.read(&mut buffer).map_err(unwritable(path))? {
            check_interrupt()?;
            draft.count(&buffer[..count]);
        }
        Ok(draft)
    }

    fn count(&mut self, bytes: &[u8]) {
        self.digest.update(bytes);
        self.length += bytes.len() as u64;
    }

    fn clear(&mut self) -> Result<()> {
        (self.length, self.digest) = (0, Sha256::new());
        self.file.set_len(0).map_err(unwritable(self.path))
    }

    /// One request for the rest. It is read on a thread of its own, so that Ctrl-C need not wait for the server.
    fn extend(&mut self, client: &Client, version: &Version, progress: &mut Progress) -> Result<(), Failure> {
        let (sender, events) = mpsc::sync_channel(16);
        let (client, url, start) = (client.clone(), version.url.clone(), self.length);
        let read = move || _ = sender.send(Event::End(receive(&client, &url, start, &sender)));
        std::thread::Builder::new().spawn(read).map_err(|cause| error!(Io, "cannot start a thread: {cause}"))?;
        loop {
            check_interrupt()?;
            match events.recv_timeout(NAP) {
                Ok(Event::Restart) => self.clear()?,
                Ok(Event::Bytes(bytes)) => {
                    self.file.write_all(&bytes).map_err(unwritable(self.path))?;
                    self.count(&bytes);
                    progress(bytes.len() as u64);
                    if version.size.is_some_and(|size| self.length > size) {
                        return Ok(());
                    }
                }
                Ok(Event::End(outcome)) => break outcome?,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(error!(Io, "the download of {} failed", version.url).into());
                }
            }
        }
        if version.size.is_some_and(|size| self.length < size) {
            return Err(Failure::Passing(
                error!(Io, "the download of {} broke off after {} bytes", version.url, self.length),
                None,
            ));
        }
        Ok(())
    }

    fn complete(&mut self, client: &Client, version: &Version, progress: &mut Progress) -> Result<()> {
        let (mut patience, mut furthest) = (Patience::default(), self.length);
        while version.size.is_none_or(|size| self.length < size) {
            let Err(failure) = self.extend(client, version, progress) else { break };
            // A line that breaks often but gets further each time will reach the end.
            if self.length > furthest {
                (patience, furthest) = (Patience::default(), self.length);
            }
            patience.bear(failure)?;
        }
        Ok(())
    }

    fn is_sound(&self, version: &Version) -> bool {
        let is_digest = version.etag.len() == 64;
        version.size.is_none_or(|size| size == self.length)
            && (!is_digest || format!("{:x}", self.digest.clone().finalize()) == version.etag)
    }
}

/// Makes the draft the whole, checked file. After a failure it is left only if there is something to resume.
pub(super) fn fill(client: &Client, version: &Version, label: &str, path: &Path) -> Result<()> {
    let mut draft = Draft::open(path)?;
    let mut run = || {
        loop {
            let was_resumed = draft.length > 0;
            let mut progress = START.read()(label, version.size.map(|size| size.saturating_sub(draft.length)));
            draft.complete(client, version, &mut progress)?;
            if draft.is_sound(version) {
                return draft.file.sync_all().map_err(unwritable(path));
            }
            draft.clear()?;
            // The damage may be in what an earlier process left.
            if !was_resumed {
                bail!(Io, "the download of {} is damaged", version.url);
            }
        }
    };
    let outcome = run();
    if outcome.is_err() && draft.length == 0 {
        _ = fs::remove_file(path);
    }
    outcome
}
