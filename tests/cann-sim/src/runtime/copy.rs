//! Copying and setting bytes. The blocking forms act at once and wait for no stream.

use std::ops::Range;
use std::sync::Arc;

use super::allocation::pinned_block;
use crate::base::abi::*;
use crate::base::settings::{Layout, SETTINGS};
use crate::base::status::{Result, require};
use crate::card::entry::exports;
use crate::card::memory::{Memory, is_device, overlap};
use crate::card::queue::Access;
use crate::card::state::Sim;

exports! { Runtime, sim;
    fn aclrtMemcpy(to: Address, capacity: usize, from: Address, count: usize, kind: aclrtMemcpyKind) -> aclError {
        let Some((to, from)) = check_copy(sim, to, capacity, from, count, kind)? else { return Ok(()) };
        sim.check_capture_mode()?;
        sim.check_race(&from, false)?;
        sim.check_race(&to, true)?;
        copy(&mut sim.memory, to, from)
    }
    fn aclrtMemcpyAsync(
        to: Address, capacity: usize, from: Address, count: usize, kind: aclrtMemcpyKind, stream: aclrtStream
    ) -> aclError {
        let stream = sim.stream(stream.0)?;
        let Some((to, from)) = check_copy(sim, to, capacity, from, count, kind)? else { return Ok(()) };
        let direction = i32::from(is_device(to.start)) + 2 * i32::from(is_device(from.start));
        require!(direction != 0, UNSUPPORTED, "a host-to-host copy cannot be asynchronous");
        require!([direction, 4].contains(&kind.0), misuse RT_BAD_PARAMETER, "the addresses are not of kind {}", kind.0);
        let accesses = vec![Access { span: to.clone(), writes: true }, Access { span: from.clone(), writes: false }];
        submit(sim, stream, accesses, move |memory| copy(memory, to.clone(), from.clone()))
    }
    fn aclrtMemset(to: Address, capacity: usize, value: i32, count: usize) -> aclError {
        let span = check_set(sim, to, capacity, count)?;
        sim.check_capture_mode()?;
        sim.check_race(&span, true)?;
        set(&mut sim.memory, span, value)
    }
    fn aclrtMemsetAsync(to: Address, capacity: usize, value: i32, count: usize, stream: aclrtStream) -> aclError {
        let (stream, span) = (sim.stream(stream.0)?, check_set(sim, to, capacity, count)?);
        let accesses = vec![Access { span: span.clone(), writes: true }];
        submit(sim, stream, accesses, move |memory| set(memory, span.clone(), value))
    }
}

type Span = Range<usize>;

fn check_span(sim: &mut Sim, address: Address, count: usize, what: &str) -> Result<Span> {
    let (card, span) = (sim.card()?, address.0..address.0.saturating_add(count));
    require!(address.0 != 0, BAD_PARAMETER, "{what} is null");
    if is_device(address.0) {
        let owner = sim.memory.find(&span, what)?.card;
        let reachable = owner == card || sim.cards[card].peers.contains(&owner);
        require!(reachable, misuse RT_BAD_PARAMETER, "{what} is on card {owner}, not a peer of current card {card}");
    } else if let Some(block) = pinned_block(sim, address.0) {
        require!(span.end <= block.end, misuse RT_BAD_PARAMETER, "{what} runs into its pinned memory's guard");
    }
    Ok(span)
}

/// The destination and the source, unless there is nothing to copy.
fn check_copy(
    sim: &mut Sim,
    to: Address,
    capacity: usize,
    from: Address,
    count: usize,
    kind: aclrtMemcpyKind,
) -> Result<Option<(Span, Span)>> {
    require!((0..=4).contains(&kind.0), BAD_PARAMETER, "there is no copy kind {}", kind.0);
    if count == 0 {
        require!(SETTINGS.layout == Layout::Split, RT_BAD_PARAMETER, "CANN 8 is not known to accept an empty copy");
        return Ok(None);
    }
    require!(count <= capacity, RT_BAD_PARAMETER, "{count} bytes do not fit in {capacity}");
    let (to, from) = (check_span(sim, to, count, "the destination")?, check_span(sim, from, count, "the source")?);
    require!(!overlap(&to, &from), misuse RT_BAD_PARAMETER, "the source and the destination overlap");
    Ok(Some((to, from)))
}

fn check_set(sim: &mut Sim, to: Address, capacity: usize, count: usize) -> Result<Span> {
    require!((1..=capacity).contains(&count), RT_BAD_PARAMETER, "the count {count} is outside 1..={capacity}");
    let span = check_span(sim, to, count, "the destination")?;
    require!(!is_ordinary(sim, &span), misuse RT_BAD_PARAMETER, "host memory must come from aclrtMallocHost");
    Ok(span)
}

fn is_ordinary(sim: &Sim, span: &Span) -> bool {
    !is_device(span.start) && pinned_block(sim, span.start).is_none()
}

/// Queues the work. If it touches ordinary host memory, the call returns only when it is done.
fn submit(
    sim: &mut Sim,
    stream: usize,
    accesses: Vec<Access>,
    work: impl Fn(&mut Memory) -> Result<()> + Send + Sync + 'static,
) -> Result<()> {
    let blocks = accesses.iter().any(|access| is_ordinary(sim, &access.span));
    if blocks {
        require!(sim.capture_of(stream).is_none(), RT_BAD_PARAMETER, "a copy of pageable memory cannot be captured");
        sim.check_capture_mode()?;
    }
    sim.submit_or_keep(stream, accesses, Arc::new(move |sim| work(&mut sim.memory)));
    if blocks {
        sim.counts.synchronizations += 1;
        let mark = sim.mark(stream);
        sim.run_to(mark);
    }
    Ok(())
}

fn pointer(memory: &mut Memory, span: Span) -> *mut u8 {
    if is_device(span.start) {
        memory.bytes(span).as_mut_ptr()
    } else {
        std::ptr::with_exposed_provenance_mut(span.start)
    }
}

fn copy(memory: &mut Memory, to: Span, from: Span) -> Result<()> {
    let count = from.len();
    // SAFETY: device and pinned spans were checked, and cannot be freed while work uses them. The caller vouches for
    // ordinary memory, which is touched only before its call returns. The staging keeps the two borrows apart.
    unsafe {
        let staged = std::slice::from_raw_parts(pointer(memory, from), count).to_vec();
        pointer(memory, to).copy_from_nonoverlapping(staged.as_ptr(), count);
    }
    Ok(())
}

fn set(memory: &mut Memory, span: Span, value: i32) -> Result<()> {
    // SAFETY: the span was checked to be device or pinned memory, which cannot be freed while work uses it.
    unsafe { pointer(memory, span.clone()).write_bytes(value as u8, span.len()) };
    Ok(())
}
