//! Streams, and waiting for them.

use crate::base::abi::*;
use crate::base::status::{Result, require};
use crate::card::entry::exports;
use crate::card::queue::Stream;
use crate::card::state::{Context, Sim};

exports! { Runtime, sim;
    fn aclrtCreateStream(stream: Ptr<aclrtStream>) -> aclError {
        create(sim, stream)
    }
    fn aclrtCreateStreamWithConfig(stream: Ptr<aclrtStream>, priority: u32, _flags: u32) -> aclError {
        require!(priority <= 7, BAD_PARAMETER, "priority {priority} is above 7");
        create(sim, stream)
    }
    fn aclrtSetStreamFailureMode(stream: aclrtStream, mode: u64) -> aclError {
        require!(stream.0 != 0 && mode <= 1, RT_BAD_PARAMETER, "it takes a stream that was created, and mode 0 or 1");
        let stream = sim.stream(stream.0)?;
        sim.queue(stream).stops_on_failure = mode == 1;
        Ok(())
    }
    fn aclrtDestroyStream(stream: aclrtStream) -> aclError {
        sim.objects.get::<Stream>(stream.0)?;
        let queue = sim.stream(stream.0)?;
        close(sim, queue)?;
        sim.objects.destroy::<Stream>(stream.0)
    }
    fn aclrtDestroyStreamForce(stream: aclrtStream) -> aclError {
        sim.objects.get::<Stream>(stream.0)?;
        sim.stream(stream.0).and_then(|queue| finish_and_destroy(sim, queue))
    }
    fn aclrtSynchronizeStream(stream: aclrtStream) -> aclError {
        sim.stream(stream.0).and_then(|queue| synchronize(sim, &[queue]))
    }
    fn aclrtSynchronizeStreamWithTimeout(stream: aclrtStream, timeout: i32) -> aclError {
        require!(timeout >= -1, RT_BAD_PARAMETER, "the timeout is below -1");
        sim.stream(stream.0).and_then(|queue| synchronize(sim, &[queue]))
    }
    fn aclrtSynchronizeDevice() -> aclError {
        let card = sim.card()?;
        let contexts = sim.objects.all::<Context>().filter(|(_, context)| context.card == card);
        let mut queues: Vec<_> = contexts.map(|(handle, _)| handle).collect();
        for (handle, stream) in sim.objects.all::<Stream>() {
            if queues.contains(&stream.context) {
                queues.push(handle);
            }
        }
        synchronize(sim, &queues)
    }
    fn aclrtStreamQuery(stream: aclrtStream, status: Ptr<aclrtStreamStatus>) -> aclError {
        let stream = sim.stream(stream.0)?;
        sim.require_uncaptured(stream)?;
        let (mark, polled) = (sim.mark(stream), sim.queue(stream).polled);
        let complete = sim.poll(mark, polled);
        sim.queue(stream).polled = !complete;
        // Complete is 0 for a stream, but 1 for an event.
        status.write(aclrtStreamStatus((!complete).into()))
    }
}

fn create(sim: &mut Sim, stream: Ptr<aclrtStream>) -> Result<()> {
    let context = sim.context()?;
    stream.write(aclrtStream(0))?;
    stream.write(aclrtStream(sim.objects.add(Stream { context })))
}

fn synchronize(sim: &mut Sim, streams: &[usize]) -> Result<()> {
    streams.iter().try_for_each(|&stream| sim.require_uncaptured(stream))?;
    sim.counts.synchronizations += 1;
    let mut result = Ok(());
    for &stream in streams {
        let mark = sim.mark(stream);
        result = result.and(sim.wait_for(mark));
    }
    result
}

pub fn finish_and_destroy(sim: &mut Sim, stream: usize) -> Result<()> {
    let mark = sim.mark(stream);
    sim.run_to(mark);
    close(sim, stream)?;
    sim.objects.destroy::<Stream>(stream)
}

pub fn close(sim: &mut Sim, stream: usize) -> Result<()> {
    sim.require_uncaptured(stream)?;
    let mark = sim.mark(stream);
    require!(sim.has_reached(mark), misuse RT_BAD_PARAMETER, "the stream still has work; synchronise it first");
    sim.queues.remove(&stream);
    Ok(())
}
