//! The threads behind the CPU kernels.
//!
//! Eager ops are shorter than a wake-up, so idle workers spin for a while before they park. The caller works too, and
//! waits only for tasks that have been started: a worker that is asleep or has lost its core delays nobody.

use std::any::Any;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::denormal::{flushes_denormals, set_flush_denormal};
use super::shared::SharedPtr;
use crate::base::Result;

/// Eager ops stop scaling long before the core count of a large host.
const DEFAULT_CAP: usize = 16;
const MAX_THREADS: usize = 256;
/// Checks between two offers of the core to other processes.
const SPINS_PER_YIELD: usize = 64;
const SPIN_TIME: Duration = Duration::from_micros(500);
/// Elements of a simple pass that repay handing them to another thread.
const GRAIN: usize = 16 << 10;

/// Zero until first asked for or set.
static THREAD_COUNT: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static WORKS_ALONE: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// Has this thread run its kernels by itself from now on, which leaves the pool to the one that trains.
pub(crate) fn work_alone() {
    WORKS_ALONE.set(true);
}

/// The number of threads that CPU kernels use.
///
/// It starts as `OMP_NUM_THREADS`, or else as the number of available cores, up to 16. Results never depend on it.
pub fn get_num_threads() -> usize {
    if cfg!(target_family = "wasm") {
        return 1;
    }
    if THREAD_COUNT.load(Relaxed) == 0 {
        let count = std::env::var("OMP_NUM_THREADS").ok().and_then(|text| parse_thread_count(&text));
        let cores = || thread::available_parallelism().map_or(1, |cores| cores.get().min(DEFAULT_CAP));
        // A count that was set meanwhile wins.
        let _ = THREAD_COUNT.compare_exchange(0, count.unwrap_or_else(cores), Relaxed, Relaxed);
    }
    THREAD_COUNT.load(Relaxed)
}

pub(crate) fn set_thread_count(count: usize) {
    THREAD_COUNT.store(count.max(1), Relaxed);
}

/// OpenMP allows a list, with one count per level of nesting.
fn parse_thread_count(text: &str) -> Option<usize> {
    text.split(',').next()?.trim().parse().ok().filter(|&count| count > 0)
}

/// How many of `items`, each costing a simple pass over `cost` elements, to put in one task.
///
/// The answer depends on the thread count, so it must not decide the order of a floating-point sum.
pub(crate) fn items_per_task(items: usize, cost: usize) -> usize {
    let worthwhile = items.saturating_mul(cost) / GRAIN;
    let threads = if worthwhile < 2 { 1 } else { get_num_threads().min(MAX_THREADS) };
    // Several tasks per thread even out a late start, and a whole number of rounds leaves no thread idle.
    let tasks = if threads == 1 { 1 } else { worthwhile.min(threads) * (worthwhile / threads).clamp(1, 4) };
    items.div_ceil(tasks).max(1)
}

/// Calls `task` once for each index below `tasks`, in parallel, and passes on a panic once no task is running.
///
/// While the pool is busy, nested and concurrent callers run their tasks themselves.
pub(crate) fn run(tasks: usize, task: &(dyn Fn(usize) + Sync)) {
    let threads = if tasks > 1 && u32::try_from(tasks).is_ok() && !WORKS_ALONE.get() { get_num_threads() } else { 1 };
    POOL.run(threads, tasks, task);
}

/// Calls `task` with the index and contents of each `chunk_len` elements of `data`, in parallel.
pub(crate) fn for_each_chunk<T: Send>(data: &mut [T], chunk_len: usize, task: impl Fn(usize, &mut [T]) + Sync) {
    let (len, chunk_len) = (data.len(), chunk_len.max(1));
    let data = SharedPtr::new(data);
    run(len.div_ceil(chunk_len), &|index| {
        let start = index * chunk_len;
        // SAFETY: chunks lie apart, and each index runs once.
        task(index, unsafe { data.part(start, chunk_len.min(len - start)) });
    });
}

/// Shares out `items`, each costing a simple pass over `cost` elements, in runs, and passes on a failure of any.
pub(crate) fn in_runs(items: usize, cost: usize, task: &(dyn Fn(Range<usize>) -> Result<()> + Sync)) -> Result<()> {
    let (per_task, outcome) = (items_per_task(items, cost), Mutex::new(Ok(())));
    run(items.div_ceil(per_task), &|index| {
        if let Err(error) = task(index * per_task..items.min((index + 1) * per_task)) {
            *outcome.lock() = Err(error);
        }
    });
    outcome.into_inner()
}

static POOL: Pool = Pool::new();

struct Pool {
    /// Held by the caller for the length of a job.
    workers: Mutex<Vec<Thread>>,
    progress: Progress,
    /// Thread `i` starts on share `i`, so that successive ops find their data in the same core's cache.
    shares: [Share; MAX_THREADS],
}

#[repr(align(128))]
struct Progress {
    /// Valid while `unfinished` is above zero.
    job: AtomicPtr<Job<'static>>,
    unfinished: AtomicUsize,
}

struct Job<'a> {
    task: &'a (dyn Fn(usize) + Sync),
    threads: usize,
    caller: Thread,
    /// The caller's mode, so that it does not matter which thread runs a task.
    flushes_denormals: bool,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

/// A range of unclaimed tasks: the start in the low half, the end in the high half.
#[repr(align(128))]
struct Share(AtomicU64);

impl Share {
    fn unclaimed(bits: u64) -> Range<usize> {
        bits as u32 as usize..(bits >> 32) as usize
    }

    /// The owner claims from the front, and the others from the back.
    fn claim(&self, own: bool) -> Option<usize> {
        let shrink = |bits| (!Self::unclaimed(bits).is_empty()).then(|| if own { bits + 1 } else { bits - (1 << 32) });
        let range = Self::unclaimed(self.0.fetch_update(Acquire, Relaxed, shrink).ok()?);
        Some(if own { range.start } else { range.end - 1 })
    }
}

impl Pool {
    const fn new() -> Self {
        Self {
            workers: Mutex::new(Vec::new()),
            progress: Progress { job: AtomicPtr::new(std::ptr::null_mut()), unfinished: AtomicUsize::new(0) },
            shares: [const { Share(AtomicU64::new(0)) }; MAX_THREADS],
        }
    }

    fn run(&'static self, threads: usize, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        let threads = threads.min(tasks).min(MAX_THREADS);
        let Some(mut workers) = (threads > 1).then(|| self.workers.try_lock()).flatten() else {
            return (0..tasks).for_each(task);
        };
        while workers.len() + 1 < threads {
            let id = workers.len() + 1;
            // If the system refuses a thread, the others take its share.
            let Ok(worker) = thread::Builder::new().name(format!("mindtorch-{id}")).spawn(move || self.serve(id))
            else {
                break;
            };
            workers.push(worker.thread().clone());
        }

        let job = Job {
            task,
            threads,
            caller: thread::current(),
            flushes_denormals: flushes_denormals(),
            panic: Mutex::new(None),
        };
        self.progress.job.store(std::ptr::from_ref(&job).cast_mut().cast(), Relaxed);
        self.progress.unfinished.store(tasks, Relaxed);
        let boundary = |id: usize| id as u64 * tasks as u64 / threads as u64;
        for (id, share) in self.shares[..threads].iter().enumerate() {
            share.0.store(boundary(id) | boundary(id + 1) << 32, Release);
        }
        workers.iter().take(threads - 1).for_each(Thread::unpark);

        let finished = self.work(&job, 0);
        if self.progress.unfinished.fetch_sub(finished, AcqRel) != finished {
            wait_for(|| (self.progress.unfinished.load(Acquire) == 0).then_some(()));
        }
        drop(workers);
        if let Some(payload) = job.panic.into_inner() {
            panic::resume_unwind(payload);
        }
    }

    fn serve(&self, id: usize) {
        loop {
            let first = wait_for(|| self.shares[id].claim(true));
            // SAFETY: the caller keeps the job alive until every claimed task has been counted as finished.
            let job = unsafe { &*self.progress.job.load(Relaxed) };
            let caller = job.caller.clone();
            set_flush_denormal(job.flushes_denormals);
            job.execute(first);
            let finished = 1 + self.work(job, id);
            if self.progress.unfinished.fetch_sub(finished, AcqRel) == finished {
                caller.unpark();
            }
        }
    }

    /// Runs thread `id`'s share, then what is left of the others, and returns how many tasks that was.
    fn work(&self, job: &Job, id: usize) -> usize {
        let mut finished = 0;
        for owner in (id..job.threads).chain(0..id) {
            while let Some(index) = self.shares[owner].claim(owner == id) {
                job.execute(index);
                finished += 1;
            }
        }
        finished
    }
}

impl Job<'_> {
    fn execute(&self, index: usize) {
        if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(|| (self.task)(index))) {
            self.panic.lock().get_or_insert(payload);
        }
    }
}

/// Spins, then parks, until `ready` gives a value. Whoever makes it ready must then unpark this thread.
fn wait_for<T>(ready: impl Fn() -> Option<T>) -> T {
    let mut since = None;
    loop {
        for _ in 0..SPINS_PER_YIELD {
            if let Some(value) = ready() {
                return value;
            }
            std::hint::spin_loop();
        }
        if since.get_or_insert_with(Instant::now).elapsed() < SPIN_TIME {
            thread::yield_now();
        } else {
            thread::park();
            since = None;
        }
    }
}

/// Checks that `compute` gives the same on one thread as on several, and returns that.
#[cfg(test)]
pub(crate) fn same_for_any_thread_count<T: PartialEq>(compute: impl Fn() -> T) -> T {
    static EXCLUSIVE: Mutex<()> = Mutex::new(());
    let _exclusive = EXCLUSIVE.lock();
    let before = get_num_threads();
    let [one, two, five] = [1, 2, 5].map(|count| {
        set_thread_count(count);
        compute()
    });
    set_thread_count(before);
    assert!(one == two && one == five, "the result depends on the thread count");
    one
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    fn private_pool() -> &'static Pool {
        Box::leak(Box::new(Pool::new()))
    }

    fn assert_each_task_runs_once(pool: &'static Pool, threads: usize, tasks: usize) {
        let calls: Vec<_> = (0..tasks).map(|_| AtomicUsize::new(0)).collect();
        pool.run(threads, tasks, &|index| _ = calls[index].fetch_add(1, Relaxed));
        assert!(calls.iter().all(|count| count.load(Relaxed) == 1));
    }

    #[test]
    fn every_task_runs_once() {
        let pool = private_pool();
        (0..3000).for_each(|round| assert_each_task_runs_once(pool, 1 + round % 5, round % 37));
    }

    #[test]
    fn parked_threads_wake_and_run_side_by_side() {
        let (pool, barrier) = (private_pool(), Barrier::new(3));
        for _ in 0..3 {
            let passed = AtomicUsize::new(0);
            pool.run(3, 3, &|index| {
                barrier.wait();
                thread::sleep(SPIN_TIME * 4 * index as u32);
                passed.fetch_add(1, Relaxed);
            });
            assert_eq!(passed.into_inner(), 3);
            thread::sleep(SPIN_TIME * 4);
        }
    }

    #[test]
    fn nested_and_concurrent_callers_finish() {
        let pool = private_pool();
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..100).for_each(|_| pool.run(3, 4, &|_| assert_each_task_runs_once(pool, 3, 9))));
            }
        });
    }

    #[test]
    fn a_panic_reaches_the_caller_and_the_pool_lives_on() {
        let (pool, barrier) = (private_pool(), Barrier::new(2));
        for failing in 0..2 {
            let task = |index| {
                barrier.wait();
                if index == failing {
                    panic::resume_unwind(Box::new(index));
                }
            };
            let payload = panic::catch_unwind(AssertUnwindSafe(|| pool.run(2, 2, &task))).unwrap_err();
            assert_eq!(payload.downcast_ref(), Some(&failing));
        }
        assert_each_task_runs_once(pool, 2, 10);
    }

    #[test]
    fn workers_flush_subnormal_numbers_when_the_caller_does() {
        let (pool, barrier) = (private_pool(), Barrier::new(3));
        for flushes in [true, false, true, false] {
            let flushes = set_flush_denormal(flushes) && flushes;
            pool.run(3, 3, &|_| {
                barrier.wait();
                assert_eq!((std::hint::black_box(1e-30_f32) * 1e-10).to_bits() == 0, flushes);
            });
        }
    }

    #[test]
    fn chunks_cover_the_slice() {
        let mut data = [0; 10];
        for_each_chunk(&mut data, 4, |index, chunk| chunk.fill(index + 1));
        assert_eq!(data, [1, 1, 1, 1, 2, 2, 2, 2, 3, 3]);
        for_each_chunk(&mut data[..0], 0, |_, _| panic!("an empty slice has no chunks"));
    }

    #[test]
    fn the_environment_variable_is_read_as_openmp_reads_it() {
        let parsed = ["4", " 3,2", "0", "-1", "many", ""].map(parse_thread_count);
        assert_eq!(parsed, [Some(4), Some(3), None, None, None, None]);
    }
}
