//! As much of a client of PyTorch's `TCPStore` as it takes to pass one port through torchrun's.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

const VALIDATE: u8 = 0;
const SET: u8 = 1;
const GET: u8 = 3;
const WAIT: u8 = 6;
/// The store hangs up on a client that does not start with this.
const MAGIC: u32 = 0x3C85_F7CE;
const LONGEST_VALUE: u64 = 64;

pub(super) struct Store(TcpStream);

fn sized(text: &str) -> Vec<u8> {
    [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat()
}

impl Store {
    pub(super) fn open(link: TcpStream, timeout: Duration) -> io::Result<Self> {
        link.set_read_timeout(Some(timeout))?;
        let mut store = Self(link);
        store.ask(VALIDATE, &MAGIC.to_le_bytes()).map(|()| store)
    }

    fn ask(&mut self, query: u8, arguments: &[u8]) -> io::Result<()> {
        self.0.write_all(&[&[query], arguments].concat())
    }

    /// Returns once the store has the value.
    pub(super) fn set(&mut self, key: &str, value: &str) -> io::Result<()> {
        self.ask(SET, &[sized(key), sized(value)].concat())?;
        self.get(key).map(drop)
    }

    /// Waits until the key has a value.
    pub(super) fn get(&mut self, key: &str) -> io::Result<String> {
        self.ask(WAIT, &[&1_u64.to_le_bytes()[..], &sized(key)].concat())?;
        self.0.read_exact(&mut [0])?;
        self.ask(GET, &sized(key))?;
        let mut length = [0; 8];
        self.0.read_exact(&mut length)?;
        io::read_to_string((&self.0).take(u64::from_le_bytes(length).min(LONGEST_VALUE)))
    }
}
