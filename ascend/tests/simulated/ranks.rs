//! Tensors of more than the eight dimensions that CANN's operators take.

use cann_sim::{Chip, Simulator};
use mindtorch::DType::{Float32, Int64};
use mindtorch::nn::functional as F;
use mindtorch::{Result, Tensor, cat, optim, stack, tensor};

use crate::{NPU, assert_differentiates, assert_exact, calls, ramp, simulate, warnings};

const DEEP: [i64; 10] = [2, 2, 3, 2, 2, 2, 2, 2, 2, 2];

/// No two elements are equal.
fn deep() -> Result<Tensor> {
    let count = DEEP.iter().product::<i64>();
    mindtorch::arange(0, count, 1, ())?.mul(611)?.remainder(count)?.div(count)?.sub(0.5)?.view(DEEP)
}

/// No two of its dimensions merge.
fn tangled(x: &Tensor) -> Result<Tensor> {
    x.permute([9, 7, 5, 3, 1, 8, 6, 4, 2, 0])
}

/// Positions along a dimension of size 2, in the shape of `x`.
fn positions(x: &Tensor) -> Result<Tensor> {
    x.detach().gt(0)?.to(Int64)
}

#[test]
fn every_family_computes_and_differentiates_them() {
    type Function = fn(&Tensor) -> Result<Tensor>;
    let functions: &[(&str, Function)] = &[
        ("broadcast", |x| x.mul(x.narrow(1, 0, 1)?.narrow(5, 0, 1)?)?.relu_()),
        ("choose", |x| x.masked_fill(&x.gt(0.1)?, 2)),
        ("remainder", |x| x.mul(8)?.remainder(3)?.add(x.floor_divide(0.25)?)),
        ("sum", |x| x.sum_dim([0, 7], false)),
        ("mean", |x| x.mean_dim(3, true)),
        ("amax", |x| x.amax(4, true)),
        ("sort", |x| Ok(x.sort(8, true)?.0)),
        ("cumsum", |x| x.cumsum(8)),
        ("softmax", |x| x.softmax(3)),
        ("log_softmax", |x| x.log_softmax(8)),
        ("cat", |x| cat(&[x, x], 2)),
        ("stack", |x| stack(&[x, x], 4)),
        ("flip", |x| x.flip([1, 8])),
        ("tril", |x| x.tril(0)),
        ("index_select", |x| x.index_select(8, &tensor([2_i64, 0, 2, 1])?.to(x.device())?)),
        ("gather", |x| x.gather(4, &positions(x)?)),
        ("scatter_add", |x| x.scatter_add(4, &positions(x)?, x)),
        ("masked_select", |x| x.masked_select(&x.gt(0.2)?)),
        ("matmul", |x| x.matmul(&x.transpose(-1, -2)?)),
        ("layer_norm", |x| F::layer_norm(x, [2, 3, 2], Default::default())),
        ("group_norm", |x| F::group_norm(x, 2, Default::default())),
        ("batch_norm", |x| F::batch_norm(x, true, Default::default())),
        ("embedding", |x| F::embedding(&positions(x)?, &x.reshape([-1, 2])?, Default::default())?.mul(0.125)),
        ("attention", |x| F::scaled_dot_product_attention(x, x, x, Default::default())),
    ];
    simulate(Simulator::new(), || {
        for (name, function) in functions {
            println!("{name}");
            assert_differentiates(1e-4, [deep()?], |[x]| function(&tangled(x)?));
        }
        assert_eq!(warnings(), [""; 0]);
        Ok(())
    });
}

#[test]
fn their_positions_are_found_and_written() {
    find_and_write_positions(Simulator::new());
}

#[test]
fn a_310b_finds_and_writes_them_too() {
    find_and_write_positions(Simulator::new().chip(Chip::Ascend310B));
}

fn find_and_write_positions(simulator: Simulator) {
    simulate(simulator, || {
        assert_exact([deep()?], |[x]| tangled(x)?.gt(0.4)?.nonzero());
        assert_exact([deep()?], |[x]| {
            // A view that must be copied to be folded, and indices that count from the end.
            let indices = [tensor([-1_i64, 0])?.to(x.device())?, tensor([0_i64, -1])?.to(x.device())?];
            tangled(x)?.index_put_(&indices, &x.new_ones(())?, true)?;
            Ok(x.clone())
        });
        Ok(())
    });
}

#[test]
fn they_drop_out_and_take_optimizer_steps() {
    simulate(Simulator::new(), || {
        let x = mindtorch::ones(DEEP, NPU)?.requires_grad_(true)?;
        let dropped = x.dropout(0.5, true)?;
        dropped.sum()?.backward()?;
        let factors = dropped.to_vec::<f32>()?;
        assert!(factors.contains(&0.0) && factors.contains(&2.0) && x.grad().unwrap().to_vec::<f32>()? == factors);
        optim::AdamW::default().lr(0.5).weight_decay(0.0).build(vec![x.clone()])?.step()?;
        assert!(x.to_vec::<f32>()?.iter().zip(factors).all(|(x, factor)| (x - (1.0 - factor / 4.0)).abs() < 1e-5));
        Ok(())
    });
}

#[test]
fn dimensions_that_merge_cost_one_launch() {
    simulate(Simulator::new(), || {
        assert_exact([ramp([2; 12], Float32)?, ramp([2, 1, 1], Float32)?], |[x, y]| x.transpose(0, 9)?.mul(y));
        assert_eq!(calls("aclnnMul"), 1);
        Ok(())
    });
}
