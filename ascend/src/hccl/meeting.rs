//! How the ranks find rank 0, to which each has one TCP connection.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::net::{IpAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use mindtorch::Result;
use mindtorch::internal::{Meeting, Placement, bail, error, write_file};

use super::message::{Kind, Message};
use super::store::Store;

const GREETING: &[u8; 12] = b"mindtorch/2\n";
const DEFAULT_PORT: u16 = 29500;
const RETRY: Duration = Duration::from_millis(20);
/// How long something that connects has to show that it is a rank.
const GREETING_TIME: Duration = Duration::from_secs(2);

/// How the others learn rank 0's port.
enum Port<'a> {
    Fixed(u16),
    /// From torchrun's store, which has the port that torchrun announces, under this key.
    Stored(u16, String),
    /// From a file, which also names the host.
    Written(&'a Path),
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn place_of(meeting: &Meeting) -> Result<(String, Port<'_>)> {
    static MEETINGS: AtomicUsize = AtomicUsize::new(0);
    let master = variable("MASTER_ADDR").unwrap_or("127.0.0.1".into());
    let announced = variable("MASTER_PORT").map_or(Ok(DEFAULT_PORT), |port| {
        port.parse().map_err(|_| error!(Argument, "MASTER_PORT is {port:?}, not a port"))
    });
    let has_store = variable("TORCHELASTIC_USE_AGENT_STORE").is_some_and(|value| value == "True");
    let stored = announced.as_ref().ok().copied().filter(|_| has_store);
    let (host, port) = match meeting {
        Meeting::File(path) => return Ok((master, Port::Written(path))),
        Meeting::Address(host, port) => (host.clone(), *port),
        Meeting::Environment => (master, announced?),
    };
    if stored != Some(port) {
        return Ok((host, Port::Fixed(port)));
    }
    // The store outlives a restart of the ranks.
    let restarts = variable("TORCHELASTIC_RESTART_COUNT").unwrap_or_default();
    Ok((host, Port::Stored(port, format!("/mindtorch/{restarts}/{}", MEETINGS.fetch_add(1, Ordering::Relaxed)))))
}

fn connect(host: &str, port: u16) -> io::Result<TcpStream> {
    let mut outcome = Err(io::ErrorKind::NotFound.into());
    for address in (host, port).to_socket_addrs()? {
        outcome = outcome.or_else(|_| TcpStream::connect_timeout(&address, GREETING_TIME));
    }
    outcome
}

/// The rank and the world's size that a new connection claims, if it is a rank at all.
fn greeting_of(mut link: &TcpStream) -> Option<[usize; 2]> {
    link.set_nonblocking(false).and_then(|()| link.set_read_timeout(Some(GREETING_TIME))).ok()?;
    let mut bytes = [0; GREETING.len() + 8];
    link.read_exact(&mut bytes).and_then(|()| link.set_read_timeout(None)).ok()?;
    let (numbers, _) = bytes.strip_prefix(GREETING)?.as_chunks();
    Some([0, 1].map(|at| u32::from_le_bytes(numbers[at]) as usize))
}

fn listen(host: &str, port: &Port<'_>, timeout: Duration) -> Result<(TcpListener, u16)> {
    // A host's own name often resolves to loopback there, where other hosts could not reach it.
    let interface = if host == "localhost" || host.parse::<IpAddr>().is_ok() { host } else { "0.0.0.0" };
    let wanted = if let Port::Fixed(port) = port { *port } else { 0 };
    let bind = || {
        let listener = TcpListener::bind((interface, wanted))?;
        listener.set_nonblocking(true).and_then(|()| Ok((listener.local_addr()?.port(), listener)))
    };
    let (bound, listener) =
        bind().map_err(|cause: io::Error| error!(Backend, "rank 0 cannot listen on {interface}:{wanted}: {cause}"))?;
    match port {
        Port::Fixed(_) => {}
        Port::Stored(store, key) => connect(host, *store)
            .and_then(|link| Store::open(link, timeout)?.set(key, &bound.to_string()))
            .map_err(|cause| error!(Backend, "torchrun's store at {host}:{store} does not answer: {cause}"))?,
        Port::Written(path) => write_file(path, format!("{host} {bound}\n").as_bytes())?,
    }
    Ok((listener, bound))
}

fn admit(listener: &TcpListener, address: &str, world_size: usize, timeout: Duration) -> Result<Vec<TcpStream>> {
    let (mut arrived, deadline) = (BTreeMap::new(), Instant::now() + timeout);
    let problem = loop {
        if arrived.len() + 1 == world_size {
            return Ok(arrived.into_values().collect());
        }
        if Instant::now() > deadline {
            let absent: Vec<_> = (1..world_size).filter(|rank| !arrived.contains_key(rank)).take(16).collect();
            break format!("rank(s) {absent:?} did not reach {address} within {timeout:?}");
        }
        let Ok((link, _)) = listener.accept() else {
            std::thread::sleep(RETRY);
            continue;
        };
        let Some([rank, size]) = greeting_of(&link) else { continue };
        if size != world_size || !(1..world_size).contains(&rank) || arrived.contains_key(&rank) {
            arrived.insert(usize::MAX, link);
            break format!(
                "a process claims rank {rank} of {size}, which is taken or not in this world of {world_size}"
            );
        }
        arrived.insert(rank, link);
    };
    // A rank that cannot hear it has failed too.
    arrived.values().for_each(|link| drop(Message::to_all(Kind::Failure, 0, problem.as_bytes()).write(link)));
    bail!(Backend, "{problem}")
}

fn reach_first_rank(place: Placement, host: &str, port: &Port<'_>, timeout: Duration) -> Result<TcpStream> {
    let deadline = Instant::now() + timeout;
    let greeting =
        [&GREETING[..], &(place.rank as u32).to_le_bytes(), &(place.world_size as u32).to_le_bytes()].concat();
    let number = |text: &str| text.trim().parse().map_err(|_| io::Error::other("it left no port"));
    let attempt = || {
        let mut link = match port {
            Port::Fixed(port) => connect(host, *port),
            Port::Stored(store, key) => {
                let patience = deadline.saturating_duration_since(Instant::now()) + RETRY;
                connect(host, number(&Store::open(connect(host, *store)?, patience)?.get(key)?)?)
            }
            // Read anew each time, since it may be left from an earlier job.
            Port::Written(path) => {
                let address = std::fs::read_to_string(path)?;
                let (host, port) = address.split_once(' ').unwrap_or_default();
                connect(host, number(port)?)
            }
        }?;
        link.write_all(&greeting).map(|()| link)
    };
    loop {
        match attempt() {
            Ok(link) => return Ok(link),
            Err(cause) if Instant::now() > deadline => {
                let address = match port {
                    Port::Fixed(port) | Port::Stored(port, _) => format!("{host}:{port}"),
                    Port::Written(path) => format!("the address in {path:?}"),
                };
                bail!(Backend, "rank 0 did not answer at {address} within {timeout:?} ({cause})")
            }
            Err(_) => std::thread::sleep(RETRY),
        }
    }
}

/// Rank 0's connections to ranks 1, 2 and so on, or another rank's one to rank 0.
pub(super) fn meet(place: Placement, meeting: &Meeting, timeout: Duration) -> Result<Vec<TcpStream>> {
    if place.world_size == 1 {
        return Ok(Vec::new());
    }
    let (host, port) = place_of(meeting)?;
    if place.rank != 0 {
        return Ok(vec![reach_first_rank(place, &host, &port, timeout)?]);
    }
    let (listener, bound) = listen(&host, &port, timeout)?;
    let links = admit(&listener, &format!("{host}:{bound}"), place.world_size, timeout);
    if let Port::Written(path) = port {
        // One that stays only makes the next job's ranks try again.
        _ = std::fs::remove_file(path);
    }
    links
}
