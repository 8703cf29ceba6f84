//! Losses that ask for a margin between scores or distances.

use super::loss::{Reduction, legacy};
use crate::base::{DType, Result, ensure, named};
use crate::ops::composite::with_wide_floats;
use crate::ops::operand::require_float;
use crate::ops::{PairwiseDistanceOptions, choose, pairwise_distance};
use crate::signature::family;
use crate::tensor::Tensor;

/// Reduces the losses that `compute` gives, in float32 under autocast and for half dtypes.
pub(super) fn loss<const N: usize>(
    name: &'static str,
    operands: [&Tensor; N],
    reduction: Reduction,
    compute: impl FnOnce(&[Tensor; N]) -> Result<Tensor>,
) -> Result<Tensor> {
    named(name, || {
        let mut cast = operands.map(Tensor::clone);
        for operand in &mut cast {
            *operand = operand.autocast_float32()?;
        }
        with_wide_floats(cast.each_ref(), |operands| reduction.apply(&compute(operands)?))
    })
}

fn require_one_rank([first, second, third]: &[Tensor; 3]) -> Result<()> {
    let (first, second, third) = (first.shape(), second.shape(), third.shape());
    let same = first.len() == second.len() && first.len() == third.len();
    ensure!(same, Shape, "shapes {first}, {second} and {third} must have one rank");
    Ok(())
}

pub(crate) fn margin_ranking_loss(operands: [&Tensor; 3], margin: f64, reduction: Reduction) -> Result<Tensor> {
    loss("margin_ranking_loss", operands, reduction, |all @ [first, second, target]| {
        require_one_rank(all)?;
        second.sub(first)?.mul(target)?.add(margin)?.clamp_min(0)
    })
}

pub(crate) fn hinge_embedding_loss(operands: [&Tensor; 2], margin: f64, reduction: Reduction) -> Result<Tensor> {
    loss("hinge_embedding_loss", operands, reduction, |[x, target]| {
        choose(&target.ne(1)?, (margin - x)?.clamp_min(0)?, 0)? + choose(&target.ne(-1)?, x, 0)
    })
}

pub(crate) fn cosine_embedding_loss(operands: [&Tensor; 3], margin: f64, reduction: Reduction) -> Result<Tensor> {
    let [first, second, target] = operands;
    loss("cosine_embedding_loss", [first, second], reduction, |[first, second]| {
        let ranked = target.dim() <= 1 && [first.dim(), second.dim()] == [target.dim() + 1; 2];
        ensure!(ranked, Shape, "it needs inputs [N, D] and a target [N], or inputs [D] and a 0-dim target");
        let square = |x: &Tensor| x.mul(x)?.sum_dim(-1, false)?.add(1e-12);
        let cosine = (first.mul(second)?.sum_dim(-1, false)? / square(first)?.mul(square(second)?)?.sqrt())?;
        choose(&target.eq(1)?, (1 - &cosine)?, 0)? + choose(&target.eq(-1)?, cosine.sub(margin)?.clamp_min(0)?, 0)
    })
}

pub(crate) fn triplet_margin_loss(
    operands: [&Tensor; 3],
    [margin, p, eps]: [f64; 3],
    swap: bool,
    reduction: Reduction,
) -> Result<Tensor> {
    loss("triplet_margin_loss", operands, reduction, |all @ [anchor, positive, negative]| {
        ensure!(margin > 0.0, Argument, "margin must be positive, not {margin}");
        require_one_rank(all)?;
        let distance = |a, b| pairwise_distance(a, b, PairwiseDistanceOptions { p, eps, keepdim: false });
        let far = distance(anchor, negative)?;
        let far = if swap { far.minimum(distance(positive, negative)?)? } else { far };
        distance(anchor, positive)?.add(margin)?.sub(far)?.clamp_min(0)
    })
}

pub(crate) fn soft_margin_loss(operands: [&Tensor; 2], reduction: Reduction) -> Result<Tensor> {
    loss("soft_margin_loss", operands, reduction, |[x, target]| x.mul(target.expand(x.shape())?)?.logsigmoid()?.neg())
}

pub(crate) fn multilabel_soft_margin_loss(
    operands: [&Tensor; 2],
    weight: Option<Tensor>,
    reduction: Reduction,
) -> Result<Tensor> {
    loss("multilabel_soft_margin_loss", operands, reduction, |[x, target]| {
        let terms = (target.sub(1)?.mul(x.neg()?.logsigmoid()?)? - target * x.logsigmoid())?;
        let terms = weight.iter().try_fold(terms, |terms, weight| terms.mul(weight))?;
        terms.sum_dim(x.dim() as i64 - 1, false)?.div(x.size(-1)?)
    })
}

pub(crate) fn multi_margin_loss(
    [input, target]: [&Tensor; 2],
    p: i64,
    margin: f64,
    weight: Option<Tensor>,
    reduction: Reduction,
) -> Result<Tensor> {
    loss("multi_margin_loss", [input], reduction, |[x]| {
        require_float(input.dtype())?;
        ensure!(p == 1 || p == 2, Argument, "p must be 1 or 2, not {p}");
        ensure!(target.dtype() == DType::Int64, DType, "the target must be int64, not {}", target.dtype());
        let scores = x.atleast_2d()?;
        let (count, classes) = (scores.size(0)?, scores.size(1)?);
        let fits = x.dim() <= 2 && classes > 0 && target.dim() <= 1 && target.numel() == count;
        ensure!(fits, Shape, "it needs scores [N, C] and a target [N], not {} and {}", x.shape(), target.shape());
        let own = target.reshape([count, 1])?;
        let excess = scores.sub(scores.gather(1, &own)?)?.add(margin)?.relu()?.scatter(1, &own, 0)?;
        let mut losses = if p == 2 { excess.square()? } else { excess }.mean_dim(1, false)?;
        if let Some(weight) = weight {
            ensure!(
                weight.shape() == [classes],
                Shape,
                "the weight must have shape [{classes}], not {}",
                weight.shape()
            );
            losses = losses.mul(weight.index_select(0, &own.ravel()?)?)?;
        }
        losses.reshape(target.shape())
    })
}

family! {
    /// By how much `input1` fails to lead `input2` by `margin`, or to trail it where `target` is -1.
    /// >>> F.margin_ranking_loss(torch.tensor([1.0, 3.0]), torch.tensor([2.0, 2.0]), torch.ones(2))
    [F] fn margin_ranking_loss(
        input1: Tensor, input2: Tensor, target: Tensor, margin: f64 = 0, size_average: Option<bool> = None,
        reduce: Option<bool> = None, reduction: Reduction = "mean",
    ) => margin_ranking_loss([&input1, &input2, &target], margin, legacy(size_average, reduce, reduction));
    /// A distance where `target` is 1, and what it lacks of `margin` where that is -1.
    /// >>> F.hinge_embedding_loss(torch.tensor([0.2, 0.4]), torch.tensor([1, -1]))
    [F] fn hinge_embedding_loss(
        input: Tensor, target: Tensor, margin: f64 = 1.0, size_average: Option<bool> = None,
        reduce: Option<bool> = None, reduction: Reduction = "mean",
    ) => hinge_embedding_loss([&input, &target], margin, legacy(size_average, reduce, reduction));
    /// 1 less the cosine of two rows where `target` is 1, and its excess over `margin` where that is -1.
    /// >>> F.cosine_embedding_loss(torch.eye(2), torch.ones(2, 2), torch.tensor([1, -1]))
    [F] fn cosine_embedding_loss(
        input1: Tensor, input2: Tensor, target: Tensor, margin: f64 = 0, size_average: Option<bool> = None,
        reduce: Option<bool> = None, reduction: Reduction = "mean",
    ) => cosine_embedding_loss([&input1, &input2, &target], margin, legacy(size_average, reduce, reduction));
    /// By how much `negative` fails to be `margin` farther from `anchor` than `positive` is.
    /// >>> F.triplet_margin_loss(torch.zeros(1, 2), torch.ones(1, 2), torch.eye(1, 2))
    [F] fn triplet_margin_loss(
        anchor: Tensor, positive: Tensor, negative: Tensor, margin: f64 = 1.0, p: f64 = 2, eps: f64 = 1e-6,
        swap: bool = false, size_average: Option<bool> = None, reduce: Option<bool> = None,
        reduction: Reduction = "mean",
    ) => triplet_margin_loss(
        [&anchor, &positive, &negative], [margin, p, eps], swap, legacy(size_average, reduce, reduction),
    );
    /// The logistic loss of scores against targets of 1 and -1.
    /// >>> F.soft_margin_loss(torch.tensor([0.5, 2.0]), torch.tensor([1.0, -1.0]))
    [F] fn soft_margin_loss(
        input: Tensor, target: Tensor, size_average: Option<bool> = None, reduce: Option<bool> = None,
        reduction: Reduction = "mean",
    ) => soft_margin_loss([&input, &target], legacy(size_average, reduce, reduction));
    /// The mean over the classes of the logistic loss against targets of 0 and 1.
    /// >>> F.multilabel_soft_margin_loss(torch.tensor([[0.5, 2.0]]), torch.tensor([[1.0, 0.0]]))
    [F] fn multilabel_soft_margin_loss(
        input: Tensor, target: Tensor, weight: Option<Tensor> = None, size_average: Option<bool> = None,
        reduce: Option<bool> = None, reduction: Reduction = "mean",
    ) => multilabel_soft_margin_loss([&input, &target], weight, legacy(size_average, reduce, reduction));
    /// The mean over the classes of how much the target's score fails to lead by `margin`, to the power `p`.
    /// >>> F.multi_margin_loss(torch.tensor([[0.1, 0.2, 0.8]]), torch.tensor([2]))
    [F] fn multi_margin_loss(
        input: Tensor, target: Tensor, p: i64 = 1, margin: f64 = 1.0, weight: Option<Tensor> = None,
        size_average: Option<bool> = None, reduce: Option<bool> = None, reduction: Reduction = "mean",
    ) => multi_margin_loss([&input, &target], p, margin, weight, legacy(size_average, reduce, reduction));
}
