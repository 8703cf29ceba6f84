//! `--nproc`: one process per card of this host.

use std::ffi::OsString;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{env, io, thread};

use anyhow::{Context, Result, bail};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

/// Set for a rank whose standard input brings the launcher's signals, and closes when the launcher has ended.
const LAUNCHED: &str = "MINDTORCH_INTERNAL_LAUNCHED";
/// How long the other ranks have to report a failure in their own words.
const GRACE: Duration = Duration::from_secs(3);
/// How long a terminal may take to bring its Ctrl-C to a rank after the launcher.
const ECHO: Duration = Duration::from_millis(100);
const POLL: Duration = Duration::from_millis(10);

/// Whether this process is a rank. If so, it will not outlive its launcher, even one that is killed.
pub fn follow() -> io::Result<bool> {
    if env::var_os(LAUNCHED).is_none() {
        return Ok(false);
    }
    let is_interrupted = Arc::<AtomicBool>::default();
    flag::register(SIGINT, Arc::clone(&is_interrupted))?;
    let wait = move || {
        let mut signal = [0];
        while io::stdin().read_exact(&mut signal).is_ok() {
            // A terminal tells every process of the job, and a second Ctrl-C would end the rank at once.
            thread::sleep(ECHO);
            if i32::from(signal[0]) != SIGINT || !is_interrupted.load(Ordering::SeqCst) {
                _ = low_level::raise(signal[0].into());
            }
        }
        std::process::exit(1)
    };
    thread::Builder::new().name("launcher".into()).spawn(wait).map(|_| true)
}

struct Rank(Child);

impl Drop for Rank {
    fn drop(&mut self) {
        // It fails only for a rank that has ended.
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// Ends the ranks, and then this process as the signal would have.
fn end_by(signal: u8, ranks: Vec<Rank>) -> Result<()> {
    drop(ranks);
    Ok(low_level::emulate_default_handler(signal.into())?)
}

/// Runs this same command line as each rank, until all have succeeded or one has failed.
///
/// The first SIGINT or SIGTERM is passed on, so that the ranks can save their work. A second ends them.
pub fn run(count: u16) -> Result<()> {
    let free_port = || TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr().map(|address| address.port());
    let port = free_port().context("cannot find a free port")?;
    let share_of_cores = (thread::available_parallelism().map_or(1, usize::from) / usize::from(count)).clamp(1, 16);
    let threads = env::var_os("OMP_NUM_THREADS").unwrap_or_else(|| OsString::from(share_of_cores.to_string()));
    let start = |rank: u16| {
        let numbers =
            [("RANK", rank), ("LOCAL_RANK", rank), ("WORLD_SIZE", count), ("MASTER_PORT", port), (LAUNCHED, 1)];
        let mut command = Command::new(env::current_exe()?);
        command.args(env::args_os().skip(1)).envs(numbers.map(|(name, number)| (name, number.to_string())));
        command
            .env("MASTER_ADDR", "127.0.0.1")
            .env("OMP_NUM_THREADS", &threads)
            .env_remove("TORCHELASTIC_USE_AGENT_STORE");
        // Left to itself, HCCL listens on the host's first network interface, and lets anyone connect.
        if ["HCCL_IF_IP", "HCCL_SOCKET_IFNAME"].iter().all(|name| env::var_os(name).unwrap_or_default().is_empty()) {
            command.env("HCCL_IF_IP", "127.0.0.1");
        }
        command.stdin(Stdio::piped()).spawn().map(Rank)
    };
    let mut ranks = (0..count).map(start).collect::<io::Result<Vec<_>>>().context("cannot start a rank")?;
    let pending = Arc::<AtomicUsize>::default();
    for signal in [SIGINT, SIGTERM] {
        flag::register_usize(signal, Arc::clone(&pending), signal as usize).context("cannot watch for signals")?;
    }
    let (mut failure, mut received) = (None, None);
    loop {
        if let signal @ 1.. = pending.swap(0, Ordering::SeqCst) as u8 {
            if received.replace(signal).is_some() {
                return end_by(signal, ranks);
            }
            // It fails only for a rank that has ended.
            ranks.iter_mut().filter_map(|rank| rank.0.stdin.as_mut()).for_each(|pipe| _ = pipe.write_all(&[signal]));
        }
        let statuses = ranks.iter_mut().map(|rank| rank.0.try_wait()).collect::<io::Result<Vec<_>>>()?;
        let failed = statuses
            .iter()
            .enumerate()
            .find_map(|(rank, status)| Some((rank, status.filter(|status| !status.success())?)));
        failure = failure.or(failed.map(|failed| (failed, Instant::now())));
        match (failure, statuses.iter().all(Option::is_some)) {
            (Some(((rank, status), since)), all_ended) if all_ended || since.elapsed() > GRACE => {
                let Some(signal) = received else { bail!("rank {rank} ended with {status}") };
                return end_by(signal, ranks);
            }
            (None, true) => return Ok(()),
            _ => thread::sleep(POLL),
        }
    }
}
