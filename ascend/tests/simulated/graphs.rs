//! Capturing work and replaying it.

use cann_sim::{Chip, Simulator, control};
use mindtorch::DType::Float32;
use mindtorch::amp::{GradScaler, GradScalerOptions};
use mindtorch::autograd::checkpoint;
use mindtorch::internal::Tolerance;
use mindtorch::internal::samples::difference;
use mindtorch::nn::functional::{AttentionOptions, scaled_dot_product_attention};
use mindtorch::nn::parameter;
use mindtorch::nn::utils::clip_grad_norm_;
use mindtorch::optim::lr_scheduler::exponential_lr;
use mindtorch::optim::{Adam, AdamW, Optimizer, RMSprop, SGD};
use mindtorch::{Device, Result, Tensor, Value, full, manual_seed, ones, randn, tensor, zeros};
use mindtorch_ascend::{self as npu, NPUGraph, Stream};

use crate::{NPU, assert_refused, calls, ramp, simulate};

#[test]
fn work_runs_in_each_replay_and_not_in_the_capture() {
    simulate(Simulator::new(), || {
        let (graph, x) = (NPUGraph::new(), zeros([4], NPU)?);
        assert_refused(graph.replay(), &["nothing to replay"]);
        let total = graph.capture(|| x.add_(1)?.mul(2)?.sum())?;
        assert_eq!(x.to_vec::<f32>()?, [0.0; 4]);
        let before = control::report();
        (0..3).try_for_each(|_| graph.replay())?;
        assert_eq!(control::report().total_calls() - before.total_calls(), 3);
        assert_eq!(total.item::<f32>()?, 24.0);
        assert_refused(graph.capture(|| Ok(())), &["reset()"]);
        Ok(())
    });
}

#[test]
fn a_graphs_memory_is_its_own_until_it_is_dropped() {
    simulate(Simulator::new(), || {
        let (graph, x) = (NPUGraph::new(), ones([4], NPU)?);
        let result = graph.capture(|| x.mul(3)?.add(ones([1 << 19], NPU)?.mean()?))?;
        npu::empty_cache()?;
        let others = [full([4], 7.0, NPU)?, full([1 << 19], 7.0, NPU)?];
        graph.replay()?;
        assert_eq!(result.to_vec::<f32>()?, [4.0; 4]);
        assert_eq!([others[0].mean()?.item::<f32>()?, others[1].mean()?.item()?], [7.0; 2]);
        graph.replay()?;
        drop((graph, result, others, x));
        npu::empty_cache()?;
        assert_eq!((npu::memory_reserved(None)?, control::report().live("model")), (0, 0));
        Ok(())
    });
}

#[test]
fn graphs_that_share_a_pool_share_its_memory() {
    simulate(Simulator::new(), || {
        let (graphs, x, pool) = ([NPUGraph::new(), NPUGraph::new()], zeros([1], NPU)?, npu::graph_pool_handle());
        let mut reserved = Vec::new();
        for graph in &graphs {
            graph.capture_begin_on(None, Some(pool))?;
            x.add_(ones([1 << 19], NPU)?.mean()?)?;
            graph.capture_end()?;
            reserved.push(npu::memory_reserved(None)?);
        }
        graphs[0].reset();
        npu::empty_cache()?;
        graphs[1].replay()?;
        assert_eq!((reserved[0], x.item::<f32>()?), (reserved[1], 1.0));
        Ok(())
    });
}

#[test]
fn what_a_replay_would_not_repeat_is_refused() {
    simulate(Simulator::new(), || {
        let (graph, side, x) = (NPUGraph::new(), Stream::new(None)?, parameter(&ones([4], NPU)?)?);
        x.sum()?.backward()?;
        let (sgd, other) = (SGD::default().build(vec![x.clone()])?, RMSprop::default().build(vec![x.clone()])?);
        let (schedule, dropped) = (exponential_lr(&sgd, 0.5)?, x.dropout(0.5, true)?.sum()?);
        let refused = |work: &dyn Fn() -> Result<()>, part| assert_refused(graph.capture(work), &[part]);
        refused(&|| x.sum()?.item::<f32>().map(drop), "reading a tensor's values");
        refused(&|| x.nonzero().map(drop), "being captured");
        refused(&|| npu::synchronize(None), "waiting for the card");
        refused(&|| tensor([1.0_f32])?.to(NPU).map(drop), "from the host");
        refused(&|| randn([4], NPU).map(drop), "random numbers");
        refused(&|| randn([4], Device::CPU).map(drop), "random generator");
        refused(&|| ones([4], NPU.with_index(1)).map(drop), "another card");
        refused(&|| Ok(npu::stream(&side)).and_then(|_current| x.mul(2).map(drop)), "has not waited");
        refused(&|| side.wait_stream(&npu::current_stream(None)?), "107025");
        refused(&|| NPUGraph::new().capture(|| Ok(())), "capturing another");
        refused(&|| schedule.step(), "a schedule's step");
        refused(&|| other.step(), "only the steps of SGD, Adam and AdamW");
        refused(&|| sgd.step().and_then(|()| sgd.step()), "only one step");
        refused(&|| dropped.backward(), "a dropout that ran earlier");
        assert_refused(graph.capture_begin(None), &["default stream"]);
        assert_eq!((npu::current_stream(None)?.stream_id(), x.to_vec::<f32>()?), (0, vec![1.0; 4]));
        Ok(())
    });
}

#[test]
fn a_replay_is_refused_once_what_it_uses_has_been_replaced() {
    simulate(Simulator::new(), || {
        let (graph, x) = (NPUGraph::new(), ones([4], NPU)?);
        graph.capture(|| x.mul(2))?;
        drop(x);
        assert_refused(graph.replay(), &["dropped or replaced", "copy_()"]);
        graph.reset();

        let weight = parameter(&ones([4], NPU)?)?;
        let adam = Adam::default().build(vec![weight.clone()])?;
        graph.capture(|| weight.sum()?.backward().and_then(|()| adam.step()))?;
        adam.param_groups()[0].insert("weight_decay", 0.1);
        assert_refused(graph.replay(), &["to or from 0"]);
        adam.param_groups()[0].insert("weight_decay", 0.0);
        graph.replay()?;
        adam.load_state_dict(&adam.state_dict()?)?;
        assert_refused(graph.replay(), &["capture again"]);
        Ok(())
    });
}

#[test]
fn a_wrong_index_in_any_replay_is_reported() {
    simulate(Simulator::new(), || {
        let (graph, table, index) = (NPUGraph::new(), ones([4], NPU)?, tensor([0_i64])?.to(NPU)?);
        let picked = graph.capture(|| table.index_select(0, &index))?;
        for position in [9, 1] {
            index.fill_(position)?;
            graph.replay()?;
        }
        assert_refused(picked.to_vec::<f32>(), &["index 9"]);
        Ok(())
    });
}

#[test]
fn a_side_stream_joins_a_capture_by_waiting_for_it() {
    simulate(Simulator::new(), || {
        let (graph, side, x) = (NPUGraph::new(), Stream::new(None)?, ones([4], NPU)?);
        let total = graph.capture(|| {
            let (main, doubled) = (npu::current_stream(None)?, x.mul(2)?);
            side.wait_stream(&main)?;
            let far = Ok(npu::stream(&side)).and_then(|_current| doubled.add(1))?;
            drop(doubled);
            let near = x.mul(10)?;
            main.wait_stream(&side)?;
            near.add(far)?.sum()
        })?;
        graph.replay()?;
        assert_eq!(total.item::<f32>()?, 52.0);
        Ok(())
    });
}

#[test]
fn a_chip_without_capture_says_so() {
    simulate(Simulator::new().chip(Chip::Ascend910A), || {
        assert_refused(NPUGraph::new().capture(|| Ok(())), &["910B"]);
        assert_eq!(calls("aclmdlRICaptureBegin"), 0);
        Ok(())
    });
}

#[test]
fn a_graph_may_outlive_the_shutdown_and_a_capture_may_meet_it() {
    Simulator::new().isolate(|| {
        npu::init();
        let ([done, open], x) = ([NPUGraph::new(), NPUGraph::new()], ones([4], NPU).unwrap());
        done.capture(|| x.add_(1)).and_then(|_| done.replay()).unwrap();
        open.capture_begin_on(None, None).unwrap();
        assert_refused(npu::shutdown(), &["being captured"]);
        assert!(control::report().leaks().is_empty());
        assert_refused(open.capture_end(), &["shut down"]);
        assert_refused(done.replay(), &["shut down"]);
    });
}

type Build = fn(Vec<Tensor>) -> Result<Optimizer>;

/// Twenty steps, of which two overflow: the losses, the scales, and then the weights and their state.
fn train(build: Build, is_replayed: bool) -> Result<Vec<Tensor>> {
    manual_seed(7);
    let weights = vec![parameter(&randn([4, 4], NPU)?)?, parameter(&randn([4], NPU)?)?];
    let (optimizer, x) = (build(weights.clone())?, zeros([1, 2, 3, 4], NPU)?);
    let schedule = exponential_lr(&optimizer, 0.9)?;
    let scaler = GradScaler::new(GradScalerOptions::default().init_scale(64.0).growth_interval(3_usize))?;
    let step = || {
        optimizer.zero_grad()?;
        let hidden =
            checkpoint(|inputs| inputs[0].matmul(&inputs[1])?.dropout(0.25, true), &[x.clone(), weights[0].clone()])?;
        let mixed =
            scaled_dot_product_attention(&hidden, &hidden, &hidden, AttentionOptions::default().dropout_p(0.25))?;
        let loss = mixed.add(&weights[1])?.dropout(0.5, true)?.pow(2)?.mean()?;
        scaler.scale(&loss)?.backward()?;
        scaler.unscale_(&optimizer)?;
        clip_grad_norm_(&weights, 1.0, 2.0)?;
        scaler.step(&optimizer)?;
        scaler.update().map(|()| loss.detach())
    };
    let graph = NPUGraph::new();
    let (captured, mut results) = (is_replayed.then(|| graph.capture(step)).transpose()?, Vec::new());
    for round in 0..20 {
        let overflows = [5, 11].contains(&round);
        x.copy_(&ramp([1, 2, 3, 4], Float32)?.mul(if overflows {
            f64::INFINITY
        } else {
            0.1 + 0.01 * f64::from(round)
        })?)?;
        let loss = captured.as_ref().map_or_else(step, |loss| graph.replay().and_then(|()| loss.copy()))?;
        schedule.step()?;
        results.extend((!overflows).then_some(loss).into_iter().chain([tensor(scaler.get_scale())?]));
    }
    for weight in &weights {
        let state = optimizer.state_of(weight);
        let kept = ["step", "exp_avg", "exp_avg_sq", "max_exp_avg_sq", "momentum_buffer"].map(|name| state.get(name));
        if let Some(steps) = kept[0].clone() {
            assert_eq!(steps.into_tensor()?.item::<f32>()?, 18.0, "replayed: {is_replayed}");
        }
        results.extend(kept.into_iter().flatten().map(Value::into_tensor).chain([Ok(weight.detach())]).flatten());
    }
    results.push(randn([1], Device::CPU)?);
    results.iter().map(|result| result.to(Device::CPU)).collect()
}

#[test]
fn twenty_replayed_steps_equal_twenty_eager_ones() {
    simulate(Simulator::new(), || {
        let optimizers: [Build; 4] = [
            |weights| AdamW::default().lr(0.05).weight_decay(0.1).build(weights),
            |weights| Adam::default().lr(0.05).weight_decay(0.1).amsgrad(true).maximize(true).build(weights),
            |weights| SGD::default().lr(0.1).momentum(0.9).nesterov(true).weight_decay(0.1).build(weights),
            |weights| SGD::default().lr(0.1).build(weights),
        ];
        for build in optimizers {
            let (replayed, eager) = (train(build, true)?, train(build, false)?);
            assert_eq!(replayed.len(), eager.len());
            for (place, (got, want)) in replayed.iter().zip(&eager).enumerate() {
                assert_eq!(difference(got, want, Tolerance::relative(1e-4, 1e-4))?, None, "result {place}");
            }
        }
        Ok(())
    });
}
