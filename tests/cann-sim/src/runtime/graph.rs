//! Capturing and replaying, after docs/zh/api_ref/15_model_running_instance__management.md and docs/zh/dev_guide/04-0*.

use std::collections::BTreeMap;

use super::allocation::pinned_block;
use crate::base::abi::*;
use crate::base::settings::{is_310b, is_910a};
use crate::base::status::{Failure, Result, code, require};
use crate::card::capture::{Capture, Model, RELAXED, Step, schedule};
use crate::card::entry::exports;
use crate::card::memory::is_device;
use crate::card::state::Sim;

exports! { Runtime, sim;
    fn aclmdlRICaptureBegin(stream: aclrtStream, mode: aclmdlRICaptureMode) -> aclError {
        require_support()?;
        require!(stream.0 != 0, RT_BAD_PARAMETER, "the default stream cannot be captured");
        require!((0..=RELAXED).contains(&mode.0), RT_BAD_PARAMETER, "there is no mode {}", mode.0);
        let (origin, context, thread) = (sim.stream(stream.0)?, sim.context()?, sim.thread_number());
        sim.require_uncaptured(origin)?;
        let model = sim.objects.add(Model { context, steps: Vec::new(), waiting: 0 });
        let streams = BTreeMap::from([(origin, BTreeMap::new())]);
        sim.captures.push(Capture { model, origin, mode: mode.0, thread, streams, is_invalidated: false });
        Ok(())
    }
    fn aclmdlRICaptureGetInfo(stream: aclrtStream, status: Ptr<aclmdlRICaptureStatus>, model: Ptr<aclmdlRI>) -> aclError {
        require_support()?;
        let stream = sim.stream(stream.0)?;
        let (state, handle) = sim.capture_of(stream).map_or((0, 0), |own| (1 + i32::from(own.is_invalidated), own.model));
        if !model.is_null() {
            model.write(aclmdlRI(handle))?;
        }
        status.write(aclmdlRICaptureStatus(state))
    }
    fn aclmdlRICaptureEnd(stream: aclrtStream, model: Ptr<aclmdlRI>) -> aclError {
        let (stream, thread) = (sim.stream(stream.0)?, sim.thread_number());
        let position = sim.captures.iter().position(|capture| capture.streams.contains_key(&stream));
        let position = position.ok_or_else(|| Failure::new(code::STREAM_NOT_CAPTURED, "the stream is not captured"))?;
        require!(sim.captures[position].origin == stream, CAPTURE_UNMATCHED, "the capture began on another stream");
        let capture = sim.captures.remove(position);
        let outcome = check_end(&capture, thread);
        if outcome.is_err() || sim.injected.is_some() {
            return sim.objects.destroy::<Model>(capture.model).and(outcome);
        }
        let steps = &mut sim.objects.get::<Model>(capture.model)?.steps;
        *steps = schedule(std::mem::take(steps));
        model.write(aclmdlRI(capture.model))
    }
    fn aclmdlRICaptureThreadExchangeMode(mode: Ptr<aclmdlRICaptureMode>) -> aclError {
        let new = mode.read(1)?[0].0;
        require!((0..=RELAXED).contains(&new), RT_BAD_PARAMETER, "there is no mode {new}");
        mode.write(aclmdlRICaptureMode(std::mem::replace(&mut sim.thread().capture_mode, new)))
    }
    fn aclmdlRIExecuteAsync(model: aclmdlRI, stream: aclrtStream) -> aclError {
        let (stream, context) = (sim.stream(stream.0)?, sim.context()?);
        sim.require_uncaptured(stream)?;
        let kept = finished(sim, model)?;
        require!(kept.context == context, misuse RT_BAD_PARAMETER, "the model belongs to another context");
        let steps = kept.steps.clone();
        steps.iter().try_for_each(|step| check_memory(sim, step))?;
        finished(sim, model)?.waiting += 1;
        let accesses = steps.iter().flat_map(|step| step.accesses.clone()).collect();
        sim.submit(stream, accesses, Box::new(move |sim| {
            sim.objects.find::<Model>(model.0).into_iter().for_each(|model| model.waiting -= 1);
            steps.iter().try_for_each(|step| (step.work)(sim))
        }));
        Ok(())
    }
    fn aclmdlRIDestroy(model: aclmdlRI) -> aclError {
        let waiting = finished(sim, model)?.waiting;
        // A card gives a replay ten seconds to end. After a fault, none is left to run.
        let is_idle = waiting == 0 || sim.queues.values().all(|queue| queue.is_empty());
        require!(is_idle, misuse RT_BAD_PARAMETER, "the model is still queued; synchronise its stream first");
        sim.objects.destroy::<Model>(model.0)
    }
}

fn require_support() -> Result<()> {
    require!(!is_910a() && !is_310b(), UNSUPPORTED, "this chip cannot capture");
    Ok(())
}

fn finished(sim: &mut Sim, model: aclmdlRI) -> Result<&mut Model> {
    require!(sim.captures.iter().all(|own| own.model != model.0), MODEL_CAPTURED, "the model is still being captured");
    sim.objects.get(model.0)
}

fn check_end(capture: &Capture, thread: usize) -> Result<()> {
    require!(capture.mode == RELAXED || capture.thread == thread, CAPTURE_WRONG_THREAD, "another thread began it");
    require!(!capture.is_invalidated, CAPTURE_INVALIDATED, "an error occurred during the capture");
    let joined = &capture.streams[&capture.origin];
    let is_joined = capture.streams.iter().all(|(stream, own)| joined.get(stream) == own.get(stream));
    require!(is_joined, STREAM_UNJOINED, "a stream is not joined back to the origin stream");
    Ok(())
}

/// A model keeps only addresses, so whatever it uses must still be allocated.
fn check_memory(sim: &Sim, step: &Step) -> Result<()> {
    for span in step.accesses.iter().map(|access| &access.span).filter(|span| !span.is_empty()) {
        let is_alive = match is_device(span.start) {
            true => sim.memory.find(span, "").is_ok(),
            false => pinned_block(sim, span.start).is_some(),
        };
        require!(is_alive, misuse RT_BAD_PARAMETER, "memory of the captured {} has been freed", step.function);
    }
    Ok(())
}
