//! A loader's threads.

use std::collections::HashSet;
use std::sync::Arc;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use mindtorch::data::{DataLoader, Dataset, LoaderOptions};
use mindtorch::{Generator, Result, Value};
use parking_lot::Mutex;

/// Takes uneven times, and notes the thread of each sample.
#[derive(Default)]
struct Slow(Mutex<Vec<ThreadId>>);

impl Dataset for Slow {
    fn len(&self) -> Result<usize> {
        Ok(1 << 20)
    }

    fn get(&self, index: usize) -> Result<Value> {
        assert!(index != 999_999, "the last straw");
        thread::sleep(Duration::from_millis(1 + index as u64 * 7 % 5));
        self.0.lock().push(thread::current().id());
        Ok((index, mindtorch::rand(1, ())?).into())
    }
}

fn loader(dataset: &Arc<Slow>, batch_size: usize) -> Result<DataLoader> {
    let options = LoaderOptions::default().batch_size(batch_size).num_workers(3_usize);
    DataLoader::new(dataset.clone(), options.generator(Generator::new().manual_seed(1)))
}

#[test]
fn batches_are_made_ahead_and_come_in_order() -> Result<()> {
    let epoch = || -> Result<_> {
        let dataset = Arc::default();
        let (mut batches, start) = (loader(&dataset, 2)?.iter(), Instant::now());
        while dataset.0.lock().len() < 12 {
            assert!(start.elapsed() < Duration::from_secs(60), "nothing was made ahead");
            thread::sleep(Duration::from_millis(1));
        }
        let mut noise = Vec::new();
        for first in (0..20).step_by(2) {
            let [indices, drawn] = batches.next().unwrap()?.into_tensors()?;
            assert_eq!(indices.to_vec::<i64>()?, [first, first + 1]);
            noise.extend(drawn.to_vec::<f32>()?);
        }
        let threads: HashSet<_> = dataset.0.lock().iter().copied().collect();
        assert!(threads.len() == 3 && !threads.contains(&thread::current().id()));
        assert!(dataset.0.lock().len() <= 20 + 12);
        Ok(noise)
    };
    assert_eq!(epoch()?, epoch()?);
    Ok(())
}

#[test]
fn an_abandoned_epoch_stops_inside_its_batches() -> Result<()> {
    let dataset = Arc::default();
    let batches = loader(&dataset, 100_000)?.iter();
    while dataset.0.lock().is_empty() {
        thread::yield_now();
    }
    drop(batches);
    assert_eq!(Arc::strong_count(&dataset), 1);
    assert!(dataset.0.lock().len() < 100_000);
    Ok(())
}

#[test]
#[should_panic(expected = "the last straw")]
fn a_workers_panic_reaches_the_caller() {
    let last = Arc::new(mindtorch::data::Subset::new(Arc::new(Slow::default()), vec![999_999]));
    DataLoader::new(last, LoaderOptions::default().num_workers(1_usize)).unwrap().iter().next();
}
