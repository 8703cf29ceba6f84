//! Events.

use std::sync::Arc;
use std::time::Instant;

use crate::base::abi::*;
use crate::base::status::{Failure, Result, code, require};
use crate::card::capture::Progress;
use crate::card::entry::exports;
use crate::card::objects::Object;
use crate::card::queue::Mark;
use crate::card::state::Sim;

const SYNC: u32 = 0x1;
const CAPTURE_STREAM_PROGRESS: u32 = 0x2;
const TIME_LINE: u32 = 0x8;

#[derive(Clone, Default)]
struct Event {
    card: usize,
    flags: u32,
    /// Made by aclrtCreateEventExWithFlag.
    extended: bool,
    recorded: Option<Mark>,
    /// If its last record was captured: the model, and the steps before the record.
    captured: Option<(usize, Progress)>,
    reached: Option<Instant>,
    polled: bool,
}

impl Object for Event {
    const KIND: &'static str = "event";
}

exports! { Runtime, sim;
    fn aclrtCreateEvent(event: Ptr<aclrtEvent>) -> aclError {
        create(sim, event, SYNC | TIME_LINE, false)
    }
    fn aclrtCreateEventWithFlag(event: Ptr<aclrtEvent>, flags: u32) -> aclError {
        create(sim, event, flags, false)
    }
    fn aclrtCreateEventExWithFlag(event: Ptr<aclrtEvent>, flags: u32) -> aclError {
        create(sim, event, flags, true)
    }
    fn aclrtDestroyEvent(event: aclrtEvent) -> aclError {
        find(sim, event)?;
        sim.objects.destroy::<Event>(event.0)
    }
    fn aclrtRecordEvent(event: aclrtEvent, stream: aclrtStream) -> aclError {
        let (stream, card) = (sim.stream(stream.0)?, sim.card()?);
        require!(find(sim, event)?.card == card, misuse RT_BAD_PARAMETER, "the event belongs to another card");
        if sim.capture_of(stream).is_some() {
            return capture_record(sim, event, stream);
        }
        sim.submit(stream, Vec::new(), Box::new(move |sim| {
            // It may have been destroyed while it waited.
            if let Some(event) = sim.objects.find::<Event>(event.0) {
                event.reached = Some(Instant::now());
            }
            Ok(())
        }));
        let mark = sim.mark(stream);
        let event = find(sim, event)?;
        (event.recorded, event.captured, event.polled) = (Some(mark), None, false);
        Ok(())
    }
    fn aclrtResetEvent(event: aclrtEvent, stream: aclrtStream) -> aclError {
        sim.stream(stream.0)?;
        let event = find(sim, event)?;
        require!(!event.extended, UNSUPPORTED, "an event from aclrtCreateEventExWithFlag cannot be reset");
        event.recorded = None;
        Ok(())
    }
    fn aclrtStreamWaitEvent(stream: aclrtStream, event: aclrtEvent) -> aclError {
        let (is_default, stream, event) = (stream.0 == 0, sim.stream(stream.0)?, find(sim, event)?.clone());
        require!(event.flags & SYNC != 0, misuse RT_BAD_PARAMETER, "the event lacks ACL_EVENT_SYNC");
        if let Some((model, progress)) = event.captured.filter(|(model, _)| is_being_captured(sim, *model)) {
            require!(!is_default, CAPTURE_IMPLICIT, "the default stream cannot join a capture");
            return capture_wait(sim, stream, model, progress);
        }
        if let Some(mark) = event.recorded {
            require!(sim.capture_of(stream).is_none(), CAPTURE_DEPENDENCY, "the event's record is not in this capture");
            sim.submit(stream, Vec::new(), Box::new(move |sim| {
                sim.run_to(mark);
                Ok(())
            }));
        }
        Ok(())
    }
    fn aclrtQueryEventStatus(event: aclrtEvent, status: Ptr<aclrtEventRecordedStatus>) -> aclError {
        let before = uncaptured(sim, event)?;
        find(sim, event)?.polled = true;
        let complete = before.recorded.map_or(before.extended, |mark| sim.poll(mark, before.polled));
        status.write(aclrtEventRecordedStatus(complete.into()))
    }
    fn aclrtSynchronizeEvent(event: aclrtEvent) -> aclError {
        sim.counts.synchronizations += 1;
        let recorded = uncaptured(sim, event)?.recorded;
        recorded.map_or(Ok(()), |mark| sim.wait_for(mark))
    }
    fn aclrtEventElapsedTime(milliseconds: Ptr<f32>, start: aclrtEvent, end: aclrtEvent) -> aclError {
        let (start, end) = (time(sim, start)?, time(sim, end)?);
        milliseconds.write(((end - start).as_secs_f32() - (start - end).as_secs_f32()) * 1000.0)
    }
}

fn create(sim: &mut Sim, event: Ptr<aclrtEvent>, flags: u32, extended: bool) -> Result<()> {
    let card = sim.card()?;
    let known = flags != 0 && flags & !(SYNC | CAPTURE_STREAM_PROGRESS | TIME_LINE) == 0;
    require!(known, RT_BAD_PARAMETER, "{flags:#x} is not a set of event flags");
    event.write(aclrtEvent(0))?;
    event.write(aclrtEvent(sim.objects.add(Event { card, flags, extended, ..Event::default() })))
}

fn find(sim: &mut Sim, event: aclrtEvent) -> Result<&mut Event> {
    sim.context()?;
    sim.objects.get(event.0)
}

fn is_being_captured(sim: &Sim, model: usize) -> bool {
    sim.captures.iter().any(|capture| capture.model == model)
}

fn uncaptured(sim: &mut Sim, event: aclrtEvent) -> Result<Event> {
    let event = find(sim, event)?.clone();
    let is_captured = event.captured.as_ref().is_some_and(|(model, _)| is_being_captured(sim, *model));
    require!(!is_captured, EVENT_CAPTURED, "the event is being captured");
    Ok(event)
}

/// After ApiImpl::EventRecord, which passes over an event that streams cannot wait for, and reports success.
fn capture_record(sim: &mut Sim, event: aclrtEvent, stream: usize) -> Result<()> {
    let Event { extended, flags, .. } = *find(sim, event)?;
    require!(extended, UNSUPPORTED, "only an event from aclrtCreateEventExWithFlag can be captured");
    if flags & SYNC != 0 {
        sim.keep(stream, Vec::new(), Arc::new(|_| Ok(())));
        let captured = sim.capture_of(stream).map(|capture| (capture.model, capture.streams[&stream].clone()));
        find(sim, event)?.captured = captured;
    }
    Ok(())
}

/// The stream joins the event's capture.
fn capture_wait(sim: &mut Sim, stream: usize, model: usize, progress: Progress) -> Result<()> {
    let is_free = sim.capture_of(stream).is_none_or(|capture| capture.model == model);
    require!(is_free, CAPTURE_CONFLICT, "the stream and the event are in different captures");
    for capture in sim.captures.iter_mut().filter(|capture| capture.model == model) {
        let own = capture.streams.entry(stream).or_default();
        for (&other, &count) in &progress {
            own.entry(other).and_modify(|known| *known = count.max(*known)).or_insert(count);
        }
    }
    sim.keep(stream, Vec::new(), Arc::new(|_| Ok(())));
    Ok(())
}

fn time(sim: &mut Sim, event: aclrtEvent) -> Result<Instant> {
    let event = uncaptured(sim, event)?;
    require!(event.flags & TIME_LINE != 0, RT_BAD_PARAMETER, "the event lacks ACL_EVENT_TIME_LINE");
    let reached = event.recorded.filter(|&mark| sim.has_reached(mark)).and(event.reached);
    reached.ok_or_else(|| Failure::new(code::RT_BAD_PARAMETER, "the event was not recorded, or is not complete"))
}
