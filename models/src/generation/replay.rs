//! The step that decodes one token, as a graph on a card.

use mindtorch::internal::{Graph, can_capture};
use mindtorch::nn::Module;
use mindtorch::{Device, Result, Tensor};

use crate::layers::{Cache, Fixed, Inputs, positions_from};

/// A capture costs about two eager steps, and waits for the card.
const FEWEST_STEPS: usize = 4;

struct Captured {
    graph: Graph,
    /// `[3, batch]`: each row's token, its position, and the slot in the cache.
    input: Tensor,
    output: Tensor,
    /// The graph reads it.
    _unpadded: Tensor,
    room: usize,
}

pub(super) struct Replayer {
    device: Device,
    captured: Option<Captured>,
    is_possible: bool,
}

/// What one step needs to know of the rows.
pub(super) struct Step<'a> {
    pub cache: &'a Cache,
    pub tokens: &'a [Vec<i64>],
    pub positions: &'a [Vec<i64>],
    pub visible: &'a [Vec<bool>],
    /// How many steps there may be from this one on.
    pub remaining: usize,
}

impl Replayer {
    /// A hook or a script's module may do things on the host, which a replay would leave out.
    pub fn new(model: &Module, device: Device) -> Self {
        Self {
            device,
            captured: None,
            is_possible: can_capture(device) && model.modules().iter().all(Module::is_plain),
        }
    }

    /// What `run` makes of the inputs for each row's last token, or `None` if the step is to run eagerly.
    pub fn step(&mut self, step: &Step<'_>, run: impl FnOnce(Inputs) -> Result<Tensor>) -> Result<Option<Tensor>> {
        let (slot, room) = (step.cache.get_seq_length(), step.cache.room());
        // An eager step replaces the memory of a full cache.
        self.captured = self.captured.take().filter(|captured| captured.room == room && slot < room);
        if self.captured.is_none() && self.is_possible && step.remaining.min(room.saturating_sub(slot)) >= FEWEST_STEPS
        {
            // Nothing runs during a capture. So if the model reads a value, as a decomposed op may, no harm is done.
            self.captured = self.capture(step, room, run).ok();
            self.is_possible = self.captured.is_some();
        }
        let Some(Captured { graph, input, output, .. }) = &mut self.captured else { return Ok(None) };
        let last = |rows: &[Vec<i64>]| rows.iter().map(|row| row[slot]).collect();
        let numbers = [last(step.tokens), last(step.positions), vec![slot as i64; step.tokens.len()]].concat();
        input.copy_(&Tensor::from_slice(&numbers, input.shape())?)?;
        graph.replay()?;
        step.cache.advance(1);
        Ok(Some(output.clone()))
    }

    fn capture(&self, step: &Step<'_>, room: usize, run: impl FnOnce(Inputs) -> Result<Tensor>) -> Result<Captured> {
        let batch = step.tokens.len();
        let filled =
            |row: &Vec<bool>| row.iter().copied().chain(std::iter::repeat(true)).take(room).collect::<Vec<_>>();
        let unpadded: Vec<bool> = step.visible.iter().flat_map(filled).collect();
        let unpadded = Tensor::from_slice(&unpadded, [batch, 1, 1, room])?.to(self.device)?;
        let input = Tensor::from_slice(&vec![0_i64; 3 * batch], [3, batch])?.to(self.device)?;
        let (graph, output) = Graph::capture(self.device, || {
            let (column, slot) = (|row| input.select(0, row)?.unsqueeze(1), input.select(0, 2)?.narrow(0, 0, 1)?);
            let visible = unpadded.logical_and(&positions_from(0, room, self.device)?.le(&slot)?)?;
            let inputs = Inputs::default().input_ids(column(0)?).position_ids(column(1)?).cache(step.cache.clone());
            step.cache.with_fixed(Fixed { slot, visible }, || run(inputs))
        })?;
        Ok(Captured { graph, input, output, _unpadded: unpadded, room })
    }
}
