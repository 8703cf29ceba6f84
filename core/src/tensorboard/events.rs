//! A file of events, each a record between checksums.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use web_time::SystemTime;

use super::message::Message;
use crate::base::{Result, error};
use crate::io::files::{WriteMode, file_system};

const WALL_TIME: u64 = 1;
const STEP: u64 = 2;
const FILE_VERSION: u64 = 3;
const SUMMARY: u64 = 5;
const SESSION_LOG: u64 = 7;

/// For CRC-32C.
static REMAINDERS: [u32; 256] = {
    let (mut table, mut step) = ([0; 256], 0);
    while step < 256 * 8 {
        let remainder = if step % 8 == 0 { step as u32 / 8 } else { table[step / 8] };
        table[step / 8] = (remainder >> 1) ^ ((remainder & 1) * 0x82f6_3b78);
        step += 1;
    }
    table
};

fn checksum(bytes: &[u8]) -> [u8; 4] {
    let crc = !bytes.iter().fold(!0, |crc: u32, &byte| (crc >> 8) ^ REMAINDERS[usize::from(crc as u8 ^ byte)]);
    crc.rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes()
}

/// In seconds since 1970.
fn now() -> f64 {
    SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}

fn event(step: i64, walltime: Option<f64>) -> Message {
    Message::default().double(WALL_TIME, walltime.unwrap_or_else(now)).int(STEP, step)
}

pub(super) struct EventFile {
    path: PathBuf,
    sink: Box<dyn Write + Send>,
}

impl EventFile {
    /// TensorBoard reads a folder's files in the order of their names, so those start with the time.
    pub fn create(folder: &Path, suffix: &str) -> Result<Self> {
        let failed = |cause: io::Error| error!(Io, "cannot write a log in {folder:?}: {cause}");
        file_system().create_folder(folder).map_err(failed)?;
        let (time, mut attempt) = (now(), 0);
        let mut file = loop {
            let path = folder.join(format!("events.out.tfevents.{time:017.6}.{attempt}{suffix}"));
            match file_system().writer(&path, WriteMode::CreateNew) {
                Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => attempt += 1,
                sink => break Self { sink: sink.map_err(failed)?, path },
            }
        };
        file.write(event(0, None).bytes(FILE_VERSION, "brain.Event:2"))?;
        Ok(file)
    }

    /// Has TensorBoard forget what earlier files have from this step on.
    pub fn restart_at(&mut self, step: i64) -> Result<()> {
        const STATUS: u64 = 1;
        const START: i64 = 1;
        self.write(event(step, None).message(SESSION_LOG, Message::default().int(STATUS, START)))
    }

    pub fn add_summary(&mut self, summary: Message, step: i64, walltime: Option<f64>) -> Result<()> {
        self.write(event(step, walltime).message(SUMMARY, summary))
    }

    fn write(&mut self, Message(event): Message) -> Result<()> {
        let length = (event.len() as u64).to_le_bytes();
        let record = [&length[..], &checksum(&length), &event, &checksum(&event)].concat();
        self.sink.write_all(&record).map_err(|cause| error!(Io, "cannot write {:?}: {cause}", self.path))
    }
}
