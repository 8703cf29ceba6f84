//! An optimizer's step that runs out of memory leaves each parameter stepped or untouched.

use cann_sim::Simulator;
use mindtorch::optim::{Adadelta, Adafactor, Adagrad, Adam, AdamW, Muon, NAdam, Optimizer, RAdam, RMSprop, SGD};
use mindtorch::{DType, ErrorKind, Result, Tensor, TensorOptions, nn, ones};

use crate::{NPU, simulate};

const MIB: usize = 1 << 20;
const ELEMENTS: usize = 1 << 10;

type Build = fn(Vec<Tensor>) -> Result<Optimizer>;

fn prepared(build: Build) -> Result<(Tensor, Optimizer)> {
    let weight = nn::parameter(&ones([32, ELEMENTS / 32], NPU)?)?;
    let optimizer = build(vec![weight.clone()])?;
    weight.sum()?.backward()?;
    Ok((weight, optimizer))
}

/// Takes all of the card's memory, the last of it in pieces of the weight's size.
fn fill_the_card() -> Vec<Tensor> {
    let bytes = |count: usize| mindtorch::zeros(count, TensorOptions::from(NPU).dtype(DType::UInt8)).ok();
    let mut held: Vec<Tensor> = std::iter::from_fn(|| bytes(MIB / 16)).collect();
    held.pop();
    held.extend(std::iter::from_fn(|| bytes(4 * ELEMENTS)));
    held
}

#[test]
fn steps_that_failed_at_each_allocation_leave_no_trace() {
    let builds: [Build; 10] = [
        |weights| AdamW::default().lr(0.1).build(weights),
        |weights| Adam::default().lr(0.1).weight_decay(0.5).amsgrad(true).build(weights),
        |weights| SGD::default().lr(0.1).momentum(0.9).nesterov(true).build(weights),
        |weights| RMSprop::default().momentum(0.9).centered(true).build(weights),
        |weights| Adagrad::default().lr_decay(0.5).build(weights),
        |weights| Adadelta::default().build(weights),
        |weights| NAdam::default().weight_decay(0.5).decoupled_weight_decay(true).build(weights),
        |weights| RAdam::default().weight_decay(0.5).build(weights),
        |weights| Adafactor::default().weight_decay(0.5).build(weights),
        |weights| Muon::default().build(weights),
    ];
    simulate(Simulator::new().memory(4 * MIB), || {
        for (case, build) in builds.into_iter().enumerate() {
            let ((expected, roomy), (weight, cramped)) = (prepared(build)?, prepared(build)?);
            let mut failures = 0;
            for _ in 0..2 {
                roomy.step()?;
                let mut held = fill_the_card();
                while let Err(error) = cramped.step() {
                    assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{error}");
                    held.pop().expect("the step fits on an empty card");
                    failures += 1;
                }
            }
            assert!(failures >= 2, "case {case}");
            assert_eq!(weight.to_vec::<f32>()?, expected.to_vec::<f32>()?, "case {case}");
        }
        Ok(())
    });
}
