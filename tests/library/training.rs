//! Optimizers, schedules, clipping and loaders. The expected numbers are PyTorch's.

use std::sync::Arc;

use mindtorch::data::{DataLoader, LoaderOptions, TensorDataset};
use mindtorch::optim::lr_scheduler::{self, CyclicLR, LRScheduler, Moment, RateRule};
use mindtorch::optim::{self, Optimizer, Settings, Slot, UpdateRule};
use mindtorch::{Dict, Generator, Result, Tensor, nn, tensor};

type Build = fn(Vec<Tensor>) -> Result<Optimizer>;

fn start() -> Result<Tensor> {
    tensor([1.5_f64, -0.5])?.requires_grad_(true)
}

fn descend(optimizer: &Optimizer, x: &Tensor, steps: usize) -> Result<()> {
    let objective = || {
        optimizer.zero_grad()?;
        let loss = x.pow(4)?.add(x)?.sum()?;
        loss.backward().map(|()| loss)
    };
    (0..steps).try_for_each(|_| optimizer.step_with(objective).map(drop))
}

#[test]
fn optimizers_follow_pytorch_across_a_saved_state() -> Result<()> {
    let cases: [(Build, [f64; 2]); 7] = [
        (|x| optim::SGD::default().lr(0.01).momentum(0.9).nesterov(true).build(x), [0.45553928654, -0.5554665046]),
        (|x| optim::Adam::default().lr(0.1).amsgrad(true).build(x), [1.10834127039, -0.69382375274]),
        (|x| optim::AdamW::default().lr(0.1).weight_decay(0.3).build(x), [0.95962357818, -0.67715854228]),
        (|x| optim::RMSprop::default().momentum(0.5).centered(true).build(x), [1.09480075489, -0.63441924027]),
        (|x| optim::Adagrad::default().lr(0.1).lr_decay(0.5).build(x), [1.31498012239, -0.62555955008]),
        (|x| optim::Adadelta::default().build(x), [1.48701492891, -0.51282850626]),
        (
            |x| optim::LBFGS::default().max_iter(2_usize).line_search_fn("strong_wolfe".to_owned()).build(x),
            [-0.83343853558, -0.45903016534],
        ),
    ];
    for (build, expected) in cases {
        let x = start()?;
        let (first, second) = (build(vec![x.clone()])?, build(vec![x.clone()])?);
        descend(&first, &x, 2)?;
        second.load_state_dict(&first.state_dict()?)?;
        descend(&second, &x, 2)?;
        let reached = x.to_vec::<f64>()?;
        assert!(reached.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9), "{second} reached {reached:?}");
    }
    Ok(())
}

#[test]
fn optimizers_of_a_matrix_follow_pytorch_across_a_saved_state() -> Result<()> {
    let cases: [(Build, [f64; 6], &str); 4] = [
        (
            |x| optim::NAdam::default().lr(0.1).weight_decay(0.3).build(x),
            [0.97388373639, -0.59141054462, -0.35778354633, 0.49046796393, -0.78410733088, 0.2256749464],
            "step mu_product exp_avg exp_avg_sq",
        ),
        (
            |x| optim::RAdam::default().lr(0.01).weight_decay(0.3).decoupled_weight_decay(true).build(x),
            [0.90957971071, -0.5131493865, 0.1911698, 0.75805977097, -0.9436070051, 0.60827549588],
            "step exp_avg exp_avg_sq",
        ),
        (
            |x| optim::Adafactor::default().lr(0.1).weight_decay(0.3).build(x),
            [0.82429386962, -0.47946110201, 0.02308063007, -0.07977192221, -0.71633501642, 0.09651481109],
            "step row_var col_var",
        ),
        (
            |x| optim::Muon::default().lr(0.1).build(x),
            [0.75038910046, -0.6246688175, 0.14569482068, 0.09528875837, -0.84673878253, 0.16951122166],
            "momentum_buffer",
        ),
    ];
    for (build, expected, keys) in cases {
        let x = tensor([[1.5_f64, -0.5], [0.25, 1.0], [-1.25, 0.75]])?.requires_grad_(true)?;
        let (first, second) = (build(vec![x.clone()])?, build(vec![x.clone()])?);
        descend(&first, &x, 4)?;
        second.load_state_dict(&first.state_dict()?)?;
        descend(&second, &x, 4)?;
        let reached = x.to_vec::<f64>()?;
        assert!(reached.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9), "{second} reached {reached:?}");
        let kept: Vec<_> = second.state_of(&x).items().iter().map(|(key, _)| key.value().to_string()).collect();
        assert_eq!(kept.join(" ").replace('\'', ""), keys);
    }
    Ok(())
}

#[test]
fn polynomial_and_repeating_schedules_follow_pytorch() -> Result<()> {
    type Schedule = fn(&Optimizer) -> Result<LRScheduler>;
    let cases: [(Schedule, [f64; 7]); 3] = [
        (|o| lr_scheduler::polynomial_lr(o, 4, 2.0), [1.0, 0.5625, 0.25, 0.0625, 0.0, 0.0, 0.0]),
        (
            |o| lr_scheduler::cosine_annealing_warm_restarts(o, 2, 2, 0.2),
            [1.0, 0.6, 1.0, 0.88284271247, 0.6, 0.31715728753, 1.0],
        ),
        (
            |o| CyclicLR::default().step_size_up(2).step_size_down(1.0).mode("triangular2").build(o, &[0.2], &[1.0]),
            [0.2, 0.6, 1.0, 0.2, 0.4, 0.6, 0.2],
        ),
    ];
    for (build, rates) in cases {
        let schedule = build(&optim::SGD::default().lr(1.0).build(vec![start()?])?)?;
        for expected in rates {
            assert!((schedule.get_last_lr()?[0] - expected).abs() < 1e-10, "{schedule:?}");
            schedule.step()?;
        }
    }
    Ok(())
}

/// Descends by the mean of all gradients so far, at the rate `1 / (epoch + 1)`.
struct Own;

impl UpdateRule for Own {
    fn name(&self) -> &'static str {
        "Own"
    }

    fn check(&self, group: &Settings) -> Result<()> {
        group.number("lr").map(drop)
    }

    fn update(&self, group: &Settings, slots: &[Slot]) -> Result<()> {
        slots.iter().try_for_each(|slot| {
            slot.counted_step(|step| {
                let total = slot.buffer("total", 0.0)?.add_(&slot.grad)?;
                slot.parameter.add_scaled_(total, -group.number("lr")? / step).map(drop)
            })
        })
    }
}

impl RateRule for Own {
    fn name(&self) -> &'static str {
        "Own"
    }

    fn rate(&self, now: &Moment<'_>) -> Result<f64> {
        Ok(now.base_lr / (now.epoch + 1) as f64)
    }
}

#[test]
fn rules_of_ones_own_step_and_resume() -> Result<()> {
    let x = start()?;
    let build = || Optimizer::with_rule(Own, vec![x.clone()], Dict::from_iter([("lr", 1.0)]));
    let (first, second) = (build()?, build()?);
    x.set_grad(Some(&tensor([1.0_f64, 2.0])?))?;
    first.step()?;
    second.load_state_dict(&first.state_dict()?)?;
    let schedule = LRScheduler::with_rule(Own, &second)?;
    schedule.set_last_epoch(2);
    schedule.step()?;
    x.set_grad(Some(&tensor([3.0_f64, 6.0])?))?;
    second.step()?;
    assert_eq!(x.to_vec::<f64>()?, [0.0, -3.5]);
    assert!(Optimizer::with_rule(Own, vec![x.clone()], Dict::new()).unwrap_err().to_string().contains("`lr`"));
    Ok(())
}

#[test]
fn a_warm_up_hands_over_to_a_cosine() -> Result<()> {
    let optimizer = optim::SGD::default().lr(1.0).build(vec![start()?])?;
    let stages =
        vec![lr_scheduler::linear_lr(&optimizer, 0.5, 1.0, 2)?, lr_scheduler::cosine_annealing_lr(&optimizer, 2, 0.0)?];
    let schedule = lr_scheduler::sequential_lr(&optimizer, stages, &[2])?;
    for expected in [0.5, 0.75, 1.0, 0.5, 0.0, 0.5] {
        assert!((schedule.get_last_lr()?[0] - expected).abs() < 1e-12, "{schedule:?}");
        schedule.step()?;
    }
    Ok(())
}

#[test]
fn clipping_scales_all_gradients_alike() -> Result<()> {
    let parameters = [start()?, start()?];
    parameters[0].set_grad(Some(&tensor([3.0_f64, 0.0])?))?;
    parameters[1].set_grad(Some(&tensor([0.0_f64, -4.0])?))?;
    assert_eq!(nn::utils::clip_grad_norm_(&parameters, 1.0, 2.0)?.item::<f64>()?, 5.0);
    nn::utils::clip_grad_value_(&parameters, 0.7)?;
    let grads = parameters.map(|parameter| parameter.grad().unwrap().to_vec::<f64>().unwrap());
    assert!((grads[0][0] - 3.0 / 5.000_001).abs() < 1e-12);
    assert_eq!(grads[1], [0.0, -0.7]);
    Ok(())
}

#[test]
fn a_loader_shuffles_as_pytorch_does() -> Result<()> {
    let numbers = Arc::new(TensorDataset::new([tensor([0_i64, 1, 2, 3, 4])?])?);
    let options = LoaderOptions::default().batch_size(2_usize).shuffle(true).generator(Generator::new().manual_seed(1));
    let loader = DataLoader::new(numbers, options)?;
    let epoch =
        || loader.iter().map(|batch| batch?.into_tensors::<1>()?[0].to_vec()).collect::<Result<Vec<Vec<i64>>>>();
    assert_eq!(format!("{:?}", [epoch()?, epoch()?]), "[[[4, 1], [3, 0], [2]], [[1, 4], [3, 2], [0]]]");
    Ok(())
}
