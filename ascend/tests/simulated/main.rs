//! The backend against the CANN simulator. Each test runs in a process of its own.

mod abi;
mod arguments;
mod chips;
mod division;
mod failed_steps;
mod faults;
mod graphs;
mod hf32;
mod host_operands;
mod indices;
mod kernels;
mod layers;
mod lifecycle;
mod matmul;
mod memory;
mod ranks;
mod runtime;
mod single_op;
mod streams;
mod training;

use std::sync::Mutex;

use cann_sim::{Simulator, control};
use mindtorch::internal::Tolerance;
use mindtorch::internal::samples::difference;
use mindtorch::{DType, Device, Ints, Result, Tensor};

const NPU: Device = Device::NPU;

static WARNINGS: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Runs `body` on simulated cards, then checks that shutting down leaves nothing of CANN's alive.
fn simulate(simulator: Simulator, body: impl FnOnce() -> Result<()>) {
    simulator.isolate(|| {
        mindtorch::internal::set_warning_handler(|message| WARNINGS.lock().unwrap().push(message.into()));
        mindtorch_ascend::init();
        body().unwrap();
        assert_eq!(mindtorch_ascend::internal::card_holders(), 0, "a tensor or an event has leaked");
        mindtorch_ascend::shutdown().unwrap();
        let report = control::report();
        let leaks = report.leaks();
        assert!(leaks.is_empty(), "{leaks:?}");
    });
}

fn warnings() -> Vec<String> {
    WARNINGS.lock().unwrap().clone()
}

fn calls(function: &str) -> u64 {
    control::report().calls(function)
}

/// Small whole numbers of both signs, exact in every signed dtype.
fn ramp(shape: impl Into<Ints>, dtype: DType) -> Result<Tensor> {
    let shape = shape.into();
    let values: Vec<i64> = (0..shape.iter().product()).map(|position: i64| position * 5 % 7 - 3).collect();
    Tensor::from_slice(&values, shape)?.to(dtype)
}

/// Asserts that `function` gives on the card exactly what it gives on the CPU.
#[track_caller]
fn assert_exact<const N: usize>(inputs: [Tensor; N], function: impl Fn([&Tensor; N]) -> Result<Tensor>) {
    let on_card = inputs.each_ref().map(|input| input.to(NPU).unwrap());
    let (got, want) = (function(on_card.each_ref()).unwrap(), function(inputs.each_ref()).unwrap());
    assert_eq!(got.device(), NPU.with_index(0));
    assert_eq!(difference(&got, &want, Tolerance::EXACT).unwrap(), None);
}

/// Asserts that `function`, and the gradient of each input, are on the card within `share` of the CPU's.
#[track_caller]
fn assert_differentiates<const N: usize>(
    share: f64,
    inputs: [Tensor; N],
    function: impl Fn([&Tensor; N]) -> Result<Tensor>,
) {
    let run = |device: Device| -> Result<Vec<Tensor>> {
        let leaves = inputs.each_ref().map(|input| input.to(device).unwrap().detach().requires_grad_(true).unwrap());
        let result = function(leaves.each_ref())?;
        result.mul(ramp(&result.shape()[..], result.dtype())?.to(device)?)?.sum()?.backward()?;
        Ok(leaves.iter().map(|leaf| leaf.grad().unwrap()).chain([result.detach()]).collect())
    };
    for (position, (got, want)) in run(NPU).unwrap().iter().zip(&run(Device::CPU).unwrap()).enumerate() {
        let problem = difference(got, want, Tolerance::relative(share, share)).unwrap();
        assert_eq!(problem, None, "in place {position} of the gradients and the result");
    }
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, parts: &[&str]) {
    let message = outcome.err().expect("an error").to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} should have all of {parts:?}");
}
