//! What the allocator counts, and the table that shows it.

/// A quantity that rises and falls.
#[derive(Clone, Copy, Default)]
pub(crate) struct Gauge {
    pub current: usize,
    pub peak: usize,
    /// The sum of every rise.
    total: u64,
}

impl Gauge {
    pub(super) fn add(&mut self, amount: usize) {
        self.current += amount;
        self.peak = self.peak.max(self.current);
        self.total = self.total.saturating_add(amount as u64);
    }

    pub(super) fn remove(&mut self, amount: usize) {
        self.current -= amount;
    }

    fn columns(self) -> [u64; 4] {
        [self.current as u64, self.peak as u64, self.total, self.total - self.current as u64]
    }
}

/// A card's memory.
#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    /// The bytes of tensors and workspaces.
    pub allocated: Gauge,
    /// The bytes that are allocated or cached.
    pub reserved: Gauge,
    pub blocks: Gauge,
    pub segments: Gauge,
}

impl Usage {
    pub(super) fn reset_peaks(&mut self) {
        for gauge in [&mut self.allocated, &mut self.reserved, &mut self.blocks, &mut self.segments] {
            gauge.peak = gauge.current;
        }
    }

    /// A table with the columns of torch_npu's. If `abbreviated`, it has only the bytes.
    pub fn summary(&self, title: &str, abbreviated: bool) -> String {
        let row = |name: &str, cells: [String; 4]| {
            format!(" {name:<21} | {} ", cells.map(|cell| format!("{cell:>10}")).join(" | "))
        };
        let head = row("Metric", ["Cur Usage", "Peak Usage", "Tot Alloc", "Tot Freed"].map(String::from));
        let width = head.len();
        let mut lines = vec!["=".repeat(width), format!("{title:^width$}"), "=".repeat(width), head, "-".repeat(width)];
        lines.push(row("Allocated memory", self.allocated.columns().map(in_units)));
        lines.push(row("NPU reserved memory", self.reserved.columns().map(in_units)));
        if !abbreviated {
            lines.push(row("Allocations", self.blocks.columns().map(|count| count.to_string())));
            lines.push(row("NPU reserved segments", self.segments.columns().map(|count| count.to_string())));
        }
        lines.push("=".repeat(width));
        format!("|{}|\n", lines.join("|\n|"))
    }
}

/// Bytes in the smallest unit that needs at most five digits.
fn in_units(bytes: u64) -> String {
    const UNITS: [&str; 6] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
    let power = (0..UNITS.len()).find(|power| bytes >> (10 * power) < 100_000).unwrap_or(UNITS.len() - 1);
    format!("{} {}", bytes >> (10 * power), UNITS[power])
}
