//! How much more memory the process can have. Rust ends it when an allocation fails, and so does Linux when memory
//! that it has promised runs out, so a script has to be stopped before either.

/// What is left over for reporting an error and going on.
const MARGIN: usize = 64 << 20;
/// The allocator reserves addresses in larger steps.
const MARGIN_OF_ADDRESSES: usize = 160 << 20;

pub(super) struct Room {
    /// What the tightest limit leaves, less its margin.
    pub free: usize,
    /// The resident size of the process.
    pub used: usize,
}

/// The number after `label` in one of the kernel's tables.
fn number(table: &str, label: &str) -> Option<usize> {
    let mut words = table.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace();
    let number: usize = words.next()?.parse().ok()?;
    number.checked_mul(if words.next() == Some("kB") { 1024 } else { 1 })
}

impl Room {
    /// `None` where the system does not say.
    pub fn now() -> Option<Self> {
        cfg!(target_os = "linux").then(|| Self::read(|path| std::fs::read_to_string(path).unwrap_or_default()))?
    }

    fn read(file: impl Fn(&str) -> String) -> Option<Self> {
        let (status, limits, machine) = (file("/proc/self/status"), file("/proc/self/limits"), file("/proc/meminfo"));
        let used = number(&status, "VmRSS:")?;
        // A small process is not the one to blame, however little is left.
        let less = |left: usize, margin: usize| left.saturating_sub(margin.min(used / 2));
        let limit =
            |name, size| Some(less(number(&limits, name)?.saturating_sub(number(&status, size)?), MARGIN_OF_ADDRESSES));
        let swap = number(&machine, "SwapFree:").unwrap_or(0);
        let group = |folder: &str, limit: &str, size| {
            let limit = number(&file(&format!("{folder}/{limit}")), "")?;
            Some(limit.saturating_sub(number(&file(&format!("{folder}/memory.stat")), size)?))
        };
        let memories = [
            number(&machine, "MemAvailable:"),
            group("/sys/fs/cgroup", "memory.max", "anon "),
            group("/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss "),
        ];
        let memories = memories.map(|left| Some(less(left?.saturating_add(swap), MARGIN)));
        let addresses = [limit("Max address space", "VmSize:"), limit("Max data size", "VmData:")];
        Some(Self { free: memories.into_iter().chain(addresses).flatten().min()?, used })
    }
}

/// What would be left after allocating `wanted` bytes, unless that is too much.
pub(super) fn spare(wanted: usize, stopped_at: usize) -> Option<usize> {
    match Room::now() {
        Some(Room { free, .. }) if free > wanted => Some(free - wanted),
        // The allocator keeps what a stopped script has freed, and gives it out again before the process grows.
        Some(Room { used, .. }) => (used.saturating_add(wanted) <= stopped_at.saturating_add(1 << 20)).then_some(0),
        None => {
            let mut trial = Vec::<u8>::new();
            let has_room = trial.try_reserve_exact(wanted.saturating_add(MARGIN)).is_ok();
            std::hint::black_box(trial);
            has_room.then_some(MARGIN)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn free_mebibytes(group_limit: &str, address_limit: &str) -> usize {
        let file = |path: &str| match path {
            "/proc/self/status" => "VmSize:\t 2097152 kB\nVmRSS:\t 1048576 kB\n".into(),
            "/proc/self/limits" => format!("Max address space   {address_limit}   unlimited   bytes\n"),
            "/proc/meminfo" => "MemAvailable:  8388608 kB\nSwapFree:  0 kB\n".into(),
            "/sys/fs/cgroup/memory.max" => format!("{group_limit}\n"),
            "/sys/fs/cgroup/memory.stat" => "anon 1073741824\nfile 5\nanon_thp 0\n".into(),
            _ => String::new(),
        };
        Room::read(file).unwrap().free >> 20
    }

    #[test]
    fn the_tightest_limit_counts() {
        assert_eq!(free_mebibytes("max", "unlimited"), 8192 - 64);
        assert_eq!(free_mebibytes("2147483648", "unlimited"), 1024 - 64);
        assert_eq!(free_mebibytes("max", "3221225472"), 1024 - 160);
    }
}
