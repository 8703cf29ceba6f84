//! What a training step asks of CANN once it is warm.

use cann_sim::{Simulator, control};
use mindtorch::DType::{self, BFloat16, Float16, Float32, Int64};
use mindtorch::nn::functional::{CrossEntropyOptions, cross_entropy};
use mindtorch::nn::{Linear, Module, ReLU, Sequential};
use mindtorch::optim::{Optimizer, SGD};
use mindtorch::{Device, Result, Tensor, ToOptions};

use crate::{NPU, calls, ramp, simulate, warnings};

pub struct Training {
    model: Module,
    pub optimizer: Optimizer,
    pub inputs: Tensor,
    labels: Tensor,
    class_weights: Tensor,
}

impl Training {
    pub fn new(device: Device, dtype: DType, lr: f64) -> Result<Self> {
        mindtorch::manual_seed(0);
        let layers = [Linear::new(5, 8)?.into(), ReLU::new()?.into(), Linear::new(8, 3)?.into()];
        let model = Module::from(Sequential::new(layers)?);
        model.to(ToOptions::from(device).dtype(dtype))?;
        Ok(Self {
            optimizer: SGD::default().lr(lr).momentum(0.9).weight_decay(1e-3).build(model.parameters())?,
            model,
            inputs: ramp([6, 5], dtype)?.to(device)?,
            labels: ramp([6], Int64)?.remainder(3)?.to(device)?,
            class_weights: ramp([3], dtype)?.add(4)?.to(device)?,
        })
    }

    pub fn step(&self, inputs: &Tensor) -> Result<Tensor> {
        self.optimizer.zero_grad()?;
        let options = CrossEntropyOptions::default().weight(self.class_weights.clone());
        let loss = cross_entropy(&self.model.forward(inputs)?, &self.labels, options)?;
        loss.backward()?;
        self.optimizer.step()?;
        Ok(loss.detach())
    }
}

#[test]
fn a_warm_step_neither_allocates_nor_copies_nor_waits() {
    simulate(Simulator::new(), || {
        let costs = || {
            let functions = ["aclrtMallocAlign32", "aclrtFree", "aclrtMallocHost", "aclrtMemcpy", "aclrtMemcpyAsync"];
            (functions.map(calls), control::report().synchronizations)
        };
        for dtype in [Float32, Float16, BFloat16] {
            let training = Training::new(NPU, dtype, 0.02)?;
            let step = || training.step(&training.inputs).map(drop);
            (0..2).try_for_each(|_| step())?;
            // In float16 each parameter is stepped by itself, and otherwise all four in one list.
            let updates = || calls("aclnnInplaceAdd") + 4 * calls("aclnnForeachAddListV2");
            let (warm, earlier) = (costs(), updates());
            (0..10).try_for_each(|_| step())?;
            assert_eq!(costs(), warm, "{dtype}");
            assert!(updates() >= earlier + 40);
        }
        assert_eq!(warnings(), [""; 0]);
        Ok(())
    });
}

#[test]
fn training_follows_the_cpus_loss_curve() {
    simulate(Simulator::new(), || {
        let curve = |device| {
            let training = Training::new(device, Float32, 0.02)?;
            (0..30).map(|_| training.step(&training.inputs)?.item::<f32>()).collect::<Result<Vec<_>>>()
        };
        let (got, want) = (curve(NPU)?, curve(Device::CPU)?);
        assert!(got.iter().zip(&want).all(|(got, want)| (got - want).abs() < 1e-5), "{got:?} {want:?}");
        assert!(got[29] < got[0] / 2.0, "{got:?}");
        Ok(())
    });
}
