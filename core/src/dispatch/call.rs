//! The Autograd key of a functional call: it redispatches to the backend, then records a node.

use smallvec::SmallVec;

use super::op::AnyOp;
use super::{Derivative, Needs, Op, Saves, Tensors, autocast, complex, launch, mixed_devices};
use crate::base::{Device, Result, error};
use crate::tensor::{
    Edge, Modes, NodeInput, NodeInputs, Role, Saved, SavedValues, Tensor, TensorData, is_grad_enabled,
};

/// Runs an op with one output.
#[inline]
pub fn call<O: Op>(op: &O, inputs: &[&Tensor]) -> Result<Tensor> {
    call_one(op, inputs)
}

/// Runs an op with `N` outputs.
pub fn call_many<O: Op, const N: usize>(op: &O, inputs: &[&Tensor]) -> Result<[Tensor; N]> {
    let outputs = call_any(op, inputs).map_err(|error| error.in_op(O::NAME))?;
    outputs.into_vec().try_into().map_err(|_| error!(Backend, "expected {N} outputs").in_op(O::NAME))
}

pub(super) fn call_one(op: &dyn AnyOp, inputs: &[&Tensor]) -> Result<Tensor> {
    let output = call_any(op, inputs).and_then(|mut outputs| outputs.pop().ok_or_else(|| error!(Backend, "no output")));
    output.map_err(|error| error.in_op(op.name()))
}

fn call_any(op: &dyn AnyOp, tensors: &[&Tensor]) -> Result<Tensors> {
    if Modes::current().autocasts() {
        return autocast::cast_and_call(op.autocast(), tensors, |tensors| call_any(op, tensors));
    }
    let mut operands = Operands::default();
    let Some(device) = operands.gather(tensors) else {
        return mixed_devices::move_and_call(op, tensors, 0, |tensors| call_any(op, tensors));
    };
    if complex::is_among(&operands.data)
        && let Some(output) = complex::composite(op, tensors, &operands.data)?
    {
        return Ok(smallvec::smallvec![output]);
    }
    let inferred = op.infer_outputs(&operands.data)?;
    let mut differentiable = 0_u64;
    if operands.need_grad() {
        let bits = inferred.0.iter().enumerate().map(|(output, spec)| u64::from(spec.differentiable) << output);
        differentiable = if inferred.0.is_empty() { u64::MAX } else { bits.sum() };
    }
    let mut results = Tensors::new();
    if differentiable == 0 {
        for data in launch::functional(op, &operands.data, &inferred, device)? {
            results.push(Tensor::new(data, None));
        }
        return Ok(results);
    }

    let saves = match op.derivative_for(Needs(&operands.links)) {
        Derivative::Formula(saves) => saves,
        Derivative::Decomposition => match op.decomposition(tensors)? {
            Some(outputs) => return Ok(outputs),
            None => Saves::NOTHING,
        },
    };
    let outputs = launch::functional(op, &operands.data, &inferred, device)?;
    let node = op.to_node(operands.links, save(saves, &mut operands.data, &outputs));
    // The last output takes the node itself, which spares a count up and down.
    let nodes = std::iter::repeat_n(node, outputs.len());
    for (output, (data, node)) in outputs.into_iter().zip(nodes).enumerate() {
        let tracked = differentiable >> output & 1 == 1 && data.dtype.is_inexact();
        results.push(Tensor::new(data, tracked.then_some(Edge { node, output })));
    }
    Ok(results)
}

pub(super) type Inputs = SmallVec<[TensorData; 3]>;

/// The inputs of a call, each read once.
#[derive(Default)]
pub(super) struct Operands {
    pub(super) data: Inputs,
    /// Empty unless the call is to be recorded.
    pub(super) links: NodeInputs,
}

impl Operands {
    /// Reads `tensors`, and returns their device if they are all on one.
    #[inline]
    pub(super) fn gather(&mut self, tensors: &[&Tensor]) -> Option<Device> {
        let grad_enabled = is_grad_enabled();
        for tensor in tensors {
            let state = if grad_enabled { tensor.current_state() } else { tensor.state() };
            if let Some(edge) = state.history.as_ref().filter(|_| grad_enabled) {
                link_constants(&mut self.links, &self.data);
                self.links.push(NodeInput::new(&state.data, Some(edge.clone())));
            }
            self.data.push(state.data.clone());
        }
        if self.need_grad() {
            link_constants(&mut self.links, &self.data);
        }
        let device = self.data.first().map_or(Device::CPU, TensorData::device);
        self.data.iter().skip(1).all(|other| device.mixes_with(other.device())).then_some(device)
    }

    #[inline]
    pub(super) fn need_grad(&self) -> bool {
        !self.links.is_empty()
    }
}

#[inline]
fn link_constants(links: &mut NodeInputs, data: &[TensorData]) {
    for constant in &data[links.len()..] {
        links.push(NodeInput::new(constant, None));
    }
}

/// The values that a formula asked for. It uses up the inputs.
#[inline]
pub(super) fn save(saves: Saves, inputs: &mut Inputs, outputs: &[TensorData]) -> SavedValues {
    let mut saved = SavedValues::new();
    for (input, data) in inputs.drain(..).enumerate().filter(|&(input, _)| saves.has_input(input)) {
        saved.push(Saved::new(Role::Input(input), data));
    }
    for (output, data) in outputs.iter().enumerate().filter(|&(output, _)| saves.has_output(output)) {
        saved.push(Saved::new(Role::Output(output), data.clone()));
    }
    saved
}
