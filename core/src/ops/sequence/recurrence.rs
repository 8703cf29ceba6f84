//! One direction of one recurrent layer, over all steps.

use smallvec::smallvec;

use super::unwind::{RecurrenceBackward, Trace};
use crate::base::{Result, Shape, ensure};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, Tensors, call_many};
use crate::ops::operand::require_float;
use crate::ops::{cat, linear, stack};
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// What a step computes.
#[derive(Clone, Copy, PartialEq)]
pub enum Cell {
    /// The tanh of the sum of both projections.
    Tanh,
    /// The positive part of that sum.
    Relu,
    /// Input, forget, candidate and output gates, and a cell state.
    Lstm,
    /// Reset, update and candidate gates.
    Gru,
}

/// The part of a recurrent layer that must go step by step.
///
/// The inputs are the projected sequence `[T, B, G * H]` for `G` gates, the weight `[G * H, H]` and the first hidden
/// state `[B, H]`. An LSTM adds its first cell state, and a GRU its hidden bias.
///
/// The outputs are the hidden states `[T, B, H]`; a memory of that shape, which is an LSTM's cell states or the hidden
/// projection in a GRU's candidate; and the activated gates `[T, B, G * H]`. Without gates, the last two have width 0.
/// All three are differentiable, so backward can reuse them at any order.
#[derive(Clone, Copy)]
pub struct Recurrence {
    /// What a step computes.
    pub cell: Cell,
    /// Whether the last step comes first.
    pub reverse: bool,
}

/// `tensor` in `N` equal parts along its last dimension.
pub(crate) fn parts<const N: usize>(tensor: &Tensor) -> Result<[Tensor; N]> {
    let parts = tensor.split_with_sizes([tensor.size(-1)? / N; N], -1)?;
    Ok(std::array::from_fn(|part| parts[part].clone()))
}

impl Cell {
    pub(crate) fn gates(self) -> usize {
        match self {
            Self::Tanh | Self::Relu => 1,
            Self::Gru => 3,
            Self::Lstm => 4,
        }
    }

    pub(crate) fn is_gated(self) -> bool {
        self.gates() > 1
    }

    /// One step of each output of [`Recurrence`]. `fourth` is an LSTM's cell state or a GRU's bias.
    pub(crate) fn advance(
        self,
        projected: &Tensor,
        weight: &Tensor,
        hidden: &Tensor,
        fourth: &Tensor,
    ) -> Result<[Tensor; 3]> {
        if self == Self::Gru {
            let [reset, update, candidate] = parts(projected)?;
            let [own_reset, own_update, memory] = parts(&linear(hidden, weight, Some(fourth))?)?;
            let (reset, update) = (reset.add(own_reset)?.sigmoid()?, update.add(own_update)?.sigmoid()?);
            let candidate = candidate.add(reset.mul(&memory)?)?.tanh()?;
            let hidden = hidden.sub(&candidate)?.mul(&update)?.add(&candidate)?;
            return Ok([hidden, memory, cat(&[reset, update, candidate], -1)?]);
        }
        let sum = projected.addmm(hidden, &weight.t()?, 1, 1)?;
        if self == Self::Lstm {
            let [input, forget, candidate, output] = parts(&sum)?;
            let gates = [input.sigmoid()?, forget.sigmoid()?, candidate.tanh()?, output.sigmoid()?];
            let [input, forget, candidate, output] = &gates;
            let memory = forget.mul(fourth)?.add(input.mul(candidate)?)?;
            return Ok([output.mul(memory.tanh()?)?, memory, cat(&gates, -1)?]);
        }
        let nothing = sum.new_zeros([sum.size(0)?, 0])?;
        Ok([if self == Self::Tanh { sum.tanh()? } else { sum.relu()? }, nothing.clone(), nothing])
    }
}

impl Recurrence {
    /// The position in the sequence of the step that is computed after `done` others.
    pub(crate) fn position(self, done: usize, steps: usize) -> usize {
        if self.reverse { steps - 1 - done } else { done }
    }

    /// The weight's gradient: each step's gradient of the hidden projection, times the hidden state before it.
    fn weight_grad(self, of_projection: &Tensor, trace: &Trace) -> Result<Tensor> {
        let steps = of_projection.size(0)?;
        let of_first = of_projection.select(0, self.position(0, steps) as i64)?.t()?.matmul(&trace.first_hidden)?;
        if steps == 1 {
            return Ok(of_first);
        }
        let rows = |all: &Tensor, skip_first: bool| all.narrow(0, skip_first.into(), steps - 1)?.flatten(0, 1);
        of_first.addmm(&rows(of_projection, !self.reverse)?.t()?, &rows(&trace.hidden, self.reverse)?, 1, 1)
    }
}

impl Op for Recurrence {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let (projected, dtype) = (inputs[0].shape(), inputs[0].dtype);
        require_float(dtype)?;
        ensure!(projected.len() == 3 && projected[0] > 0, Shape, "the sequence needs at least one step");
        let (steps, batch, size) = (projected[0], projected[1], projected[2] / self.cell.gates());
        let width = size * self.cell.gates();
        let fourth = if self.cell == Cell::Gru { Shape::from([width]) } else { [batch, size].into() };
        for (input, wanted) in
            inputs.iter().zip([[steps, batch, width].into(), [width, size].into(), [batch, size].into(), fourth])
        {
            let (shape, own) = (input.shape(), input.dtype);
            ensure!(*shape == wanted, Shape, "a weight or state has shape {shape}, where the others call for {wanted}");
            ensure!(own == dtype, DType, "a weight or state is {own}, but the input is {dtype}; convert it with to()");
        }
        let gated = usize::from(self.cell.is_gated());
        Ok([size, gated * size, gated * width]
            .into_iter()
            .map(|width| Output::new([steps, batch, width], dtype))
            .collect())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        let saves = Saves::OUTPUT.output(1).output(2).input_if(1, true).input_if(2, true);
        Derivative::Formula(saves.input_if(3, self.cell == Cell::Lstm))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let trace = Trace {
            weight: step.input(1)?,
            first_hidden: step.input(2)?,
            first_memory: step.input(if self.cell == Cell::Lstm { 3 } else { 2 })?,
            hidden: step.output(0)?,
            memory: step.output(1)?,
            gates: step.output(2)?,
        };
        let of_hidden = step.grad_of(0).map_or_else(|| trace.hidden.zeros_like(), |grad| Ok(grad.clone()))?;
        let (op, of_memory, of_gates) = (RecurrenceBackward(*self), step.grad_of(1), step.grad_of(2));
        // Only a higher derivative reaches the gates, or a GRU's memory.
        let [of_projected, of_projection, of_first_hidden, of_first_memory] =
            if of_gates.is_some() || (of_memory.is_some() && self.cell != Cell::Lstm) {
                op.unwind(&trace, &of_hidden, of_memory, of_gates)?
            } else {
                call_many(&op, &trace.tensors().into_iter().chain([&of_hidden]).chain(of_memory).collect::<Vec<_>>())?
            };
        let of_projection = if self.cell == Cell::Gru { of_projection } else { of_projected.clone() };
        let mut grads: Grads = smallvec![
            step.needs(0).then_some(of_projected),
            step.if_needed(1, || self.weight_grad(&of_projection, &trace))?,
            step.needs(2).then_some(of_first_hidden),
        ];
        match self.cell {
            Cell::Lstm => grads.push(step.needs(3).then_some(of_first_memory)),
            Cell::Gru => grads.push(step.if_needed(3, || of_projection.sum_dim([0, 1], false))?),
            Cell::Tanh | Cell::Relu => {}
        }
        Ok(grads)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let projected = inputs[0].unbind(0)?;
        let (mut hidden, mut fourth) = (inputs[2].clone(), inputs[inputs.len() - 1].clone());
        let mut results = Vec::with_capacity(projected.len());
        for done in 0..projected.len() {
            let result =
                self.cell.advance(&projected[self.position(done, projected.len())], inputs[1], &hidden, &fourth)?;
            hidden = result[0].clone();
            if self.cell == Cell::Lstm {
                fourth = result[1].clone();
            }
            results.push(result);
        }
        if self.reverse {
            results.reverse();
        }
        let stacked = |output: usize| stack(&results.iter().map(|result| &result[output]).collect::<Vec<_>>(), 0);
        (0..3).map(stacked).collect::<Result<_>>().map(Some)
    }
}

/// Under autocast on the CPU, PyTorch's gated cells lower only their products, so a float32 state stays that.
fn as_precise_as(result: &Tensor, state: &Tensor) -> Result<Tensor> {
    let is_on_cpu = result.device().device_type() == crate::DeviceType::Cpu;
    result.to_dtype(if is_on_cpu { result.dtype().promote(state.dtype()) } else { result.dtype() })
}

/// The parameters of one direction of one layer.
pub(crate) struct Weights {
    pub(crate) input: Tensor,
    pub(crate) hidden: Tensor,
    pub(crate) input_bias: Option<Tensor>,
    pub(crate) hidden_bias: Option<Tensor>,
    /// Narrows an LSTM's hidden state.
    pub(crate) projection: Option<Tensor>,
}

impl Recurrence {
    /// From a sequence `[T, B, I]` and the first state to all hidden states and the last state.
    ///
    /// A state is the hidden state `[B, H]`, followed for an LSTM by the cell state.
    pub(crate) fn run(self, input: &Tensor, state: &[Tensor], weights: &Weights) -> Result<(Tensor, Vec<Tensor>)> {
        self.run_from(&self.project(input, weights)?, state, weights)
    }

    /// As [`Recurrence::run`], on the rows `[N, I]` of a packed sequence, whose steps have `batch_sizes` rows each.
    pub(crate) fn run_packed(
        self,
        rows: &Tensor,
        batch_sizes: &[usize],
        first: &[Tensor],
        weights: &Weights,
    ) -> Result<(Tensor, Vec<Tensor>)> {
        // Steps with the same number of rows run as one sequence.
        let runs: Vec<&[usize]> = batch_sizes.chunk_by(|left, right| left == right).collect();
        let lengths: Vec<usize> = runs.iter().map(|run| run.len() * run[0]).collect();
        let mut pieces = self.project(rows, weights)?.split_with_sizes(lengths, 0)?;
        let (mut state, mut active) = (first.to_vec(), if self.reverse { 0 } else { batch_sizes[0] });
        let mut ended = vec![Vec::new(); first.len()];
        for done in 0..runs.len() {
            let at = self.position(done, runs.len());
            let (steps, batch) = (runs[at].len(), runs[at][0]);
            for ((part, first), ended) in state.iter_mut().zip(first).zip(&mut ended) {
                if batch > active {
                    let starting = first.narrow(0, active as i64, batch - active)?;
                    *part = if active == 0 { starting } else { cat(&[&*part, &starting], 0)? };
                } else if batch < active {
                    ended.push(part.narrow(0, batch as i64, active - batch)?);
                    *part = part.narrow(0, 0, batch)?;
                }
            }
            let (hidden, last) = self.run_from(&pieces[at].unflatten(0, [steps, batch])?, &state, weights)?;
            (pieces[at], state, active) = (hidden.flatten(0, 1)?, last, batch);
        }
        let whole = |(part, ended): (Tensor, Vec<Tensor>)| {
            cat(&[part].into_iter().chain(ended.into_iter().rev()).collect::<Vec<_>>(), 0)
        };
        Ok((cat(&pieces, 0)?, state.into_iter().zip(ended).map(whole).collect::<Result<_>>()?))
    }

    /// The part of every step that needs no state.
    fn project(self, input: &Tensor, weights: &Weights) -> Result<Tensor> {
        let bias = match (&weights.input_bias, &weights.hidden_bias) {
            (own, _) if self.cell == Cell::Gru => own.clone(),
            (Some(own), Some(hidden)) => Some(own.add(hidden)?),
            (own, hidden) => own.clone().or(hidden.clone()),
        };
        linear(input, &weights.input, bias.as_ref())
    }

    fn run_from(self, projected: &Tensor, state: &[Tensor], weights: &Weights) -> Result<(Tensor, Vec<Tensor>)> {
        let (count, given) = (if self.cell == Cell::Lstm { 2 } else { 1 }, state.len());
        ensure!(given == count, Argument, "hx must hold {count} tensors, not {given}");
        let mut others = [&weights.hidden].into_iter().chain(state).cloned().collect::<Vec<_>>();
        if self.cell == Cell::Gru {
            others
                .push(weights.hidden_bias.clone().map_or_else(|| weights.hidden.new_zeros([projected.size(-1)?]), Ok)?);
        }
        let others = others.iter().map(Tensor::autocast_lower).collect::<Result<Vec<_>>>()?;
        if let Some(projection) = &weights.projection {
            return self.run_projected(projected, &others, projection);
        }
        let [hidden, memory, _] = call_many(&self, &[projected].into_iter().chain(&others).collect::<Vec<_>>())?;
        let hidden = if self.cell == Cell::Gru { as_precise_as(&hidden, &state[0])? } else { hidden };
        let steps = hidden.size(0)?;
        let last = [&hidden, &memory][..count]
            .iter()
            .map(|all| all.select(0, self.position(steps - 1, steps) as i64))
            .collect::<Result<_>>()?;
        Ok((hidden, last))
    }

    fn run_projected(
        self,
        projected: &Tensor,
        others: &[Tensor],
        projection: &Tensor,
    ) -> Result<(Tensor, Vec<Tensor>)> {
        let mut steps = projected.unbind(0)?;
        let (mut hidden, mut memory) = (others[1].clone(), others[2].clone());
        for done in 0..steps.len() {
            let at = self.position(done, steps.len());
            [hidden, memory, _] = self.cell.advance(&steps[at], &others[0], &hidden, &memory)?;
            hidden = linear(&hidden, projection, None)?;
            steps[at] = hidden.clone();
        }
        Ok((stack(&steps, 0)?, vec![hidden, memory]))
    }
}

impl Cell {
    /// The state after one step on `input`, which is `[B, I]`.
    pub(crate) fn step(self, input: &Tensor, state: &[Tensor], weights: &Weights) -> Result<Vec<Tensor>> {
        ensure!(input.dim() == 2, Shape, "the input must be (batch, features), not {}", input.shape());
        let (_, next) = Recurrence { cell: self, reverse: false }.run(&input.unsqueeze(0)?, state, weights)?;
        let kept = |part: &Tensor| if self == Self::Lstm { as_precise_as(part, &state[1]) } else { Ok(part.clone()) };
        // Backward reads the op's outputs, so the caller gets copies that it may overwrite.
        next.iter().map(|part| cat(&[kept(part)?], 0)).collect()
    }

    fn step_with(
        self,
        [input, w_ih, w_hh]: [Tensor; 3],
        state: &[Tensor],
        biases: [Option<Tensor>; 2],
    ) -> Result<Vec<Tensor>> {
        let [input_bias, hidden_bias] = biases;
        self.step(&input, state, &Weights { input: w_ih, hidden: w_hh, input_bias, hidden_bias, projection: None })
    }
}

family! {
    ops: [Recurrence = "recurrence", RecurrenceBackward = "recurrence_backward"];

    /// One step of an LSTM. `hx` and the result are the hidden and the cell state.
    /// >>> let h = torch.ones(1, 2); torch.lstm_cell(h, (h, h), torch.ones(8, 2), torch.ones(8, 2))
    [torch] fn lstm_cell(
        input: Tensor, hx: Vec<Tensor>, w_ih: Tensor, w_hh: Tensor, b_ih: Option<Tensor> = None,
        b_hh: Option<Tensor> = None,
    ) => Cell::Lstm.step_with([input, w_ih, w_hh], &hx, [b_ih, b_hh]);
    /// One step of a GRU.
    /// >>> let h = torch.ones(1, 2); torch.gru_cell(h, h, torch.ones(6, 2), torch.ones(6, 2))
    [torch] fn gru_cell(
        input: Tensor, hx: Tensor, w_ih: Tensor, w_hh: Tensor, b_ih: Option<Tensor> = None, b_hh: Option<Tensor> = None,
    ) => Cell::Gru.step_with([input, w_ih, w_hh], &[hx], [b_ih, b_hh])?.remove(0);
    /// One step of an RNN with tanh.
    /// >>> let h = torch.ones(1, 2); torch.rnn_tanh_cell(h, h, torch.ones(2, 2), torch.ones(2, 2))
    [torch] fn rnn_tanh_cell(
        input: Tensor, hx: Tensor, w_ih: Tensor, w_hh: Tensor, b_ih: Option<Tensor> = None, b_hh: Option<Tensor> = None,
    ) => Cell::Tanh.step_with([input, w_ih, w_hh], &[hx], [b_ih, b_hh])?.remove(0);
    /// One step of an RNN with ReLU.
    /// >>> let h = torch.ones(1, 2); torch.rnn_relu_cell(h, h, torch.ones(2, 2), torch.ones(2, 2))
    [torch] fn rnn_relu_cell(
        input: Tensor, hx: Tensor, w_ih: Tensor, w_hh: Tensor, b_ih: Option<Tensor> = None, b_hh: Option<Tensor> = None,
    ) => Cell::Relu.step_with([input, w_ih, w_hh], &[hx], [b_ih, b_hh])?.remove(0);
}
