//! The margin and likelihood losses, as layers for scripts.

use crate::base::Result;
use crate::nn::Module;
use crate::nn::layers::builtin::script_layer;
use crate::ops::losses::ctc::{CtcLossOptions, Lengths, ctc_loss};
use crate::ops::losses::likelihood::{gaussian_nll_loss, poisson_nll_loss};
use crate::ops::losses::margin::{cosine_embedding_loss, hinge_embedding_loss, margin_ranking_loss};
use crate::ops::losses::margin::{
    multi_margin_loss, multilabel_soft_margin_loss, soft_margin_loss, triplet_margin_loss,
};
use crate::ops::{Operand, Reduction, legacy};
use crate::signature::{family, setting};
use crate::tensor::Tensor;
use crate::value::Arguments;

fn reduced(loss: Result<Module>, reduction: Reduction) -> Result<Module> {
    let loss = loss?;
    loss.set_attribute("reduction", reduction.name()).map(|()| loss)
}

fn weighted(loss: Result<Module>, weight: Option<Tensor>) -> Result<Module> {
    let loss = loss?;
    loss.register_buffer("weight", weight, true).map(|()| loss)
}

fn gaussian(loss: &Module, arguments: Arguments<'_>) -> Result<Tensor> {
    let [input, target, var] = arguments.bind(["input", "target", "var"])?;
    let (input, target): (Tensor, Tensor) = (setting("input", input.cloned())?, setting("target", target.cloned())?);
    let var: Operand<'static> = setting("var", var.cloned())?;
    gaussian_nll_loss([&input, &target], &var, loss.get("full")?, loss.get("eps")?, loss.get("reduction")?)
}

fn connectionist(loss: &Module, arguments: Arguments<'_>) -> Result<Tensor> {
    const NAMES: [&str; 4] = ["log_probs", "targets", "input_lengths", "target_lengths"];
    let given = arguments.bind(NAMES)?;
    let tensor = |position: usize| setting::<Tensor>(NAMES[position], given[position].cloned());
    let lengths = |position: usize| setting::<Lengths>(NAMES[position], given[position].cloned());
    let (blank, reduction, zero_infinity) = (loss.get("blank")?, loss.get("reduction")?, loss.get("zero_infinity")?);
    ctc_loss(&tensor(0)?, &tensor(1)?, lengths(2)?.0, lengths(3)?.0, CtcLossOptions { blank, reduction, zero_infinity })
}

family! {
    /// `F.margin_ranking_loss` as a module.
    /// >>> nn.MarginRankingLoss(0.5)(torch.tensor([1.0, 3.0]), torch.tensor([2.0, 2.0]), torch.ones(2))
    [nn] fn MarginRankingLoss(
        margin: f64 = 0.0, size_average: Option<bool> = None, reduce: Option<bool> = None, reduction: Reduction = "mean",
    ) => reduced(script_layer!(MarginRankingLoss(margin), |loss, input1, input2, target| {
        margin_ranking_loss([input1, input2, target], loss.get("margin")?, loss.get("reduction")?)
    }), legacy(size_average, reduce, reduction));
    /// `F.hinge_embedding_loss` as a module.
    /// >>> nn.HingeEmbeddingLoss()(torch.tensor([0.2, 0.4]), torch.tensor([1, -1]))
    [nn] fn HingeEmbeddingLoss(
        margin: f64 = 1.0, size_average: Option<bool> = None, reduce: Option<bool> = None, reduction: Reduction = "mean",
    ) => reduced(script_layer!(HingeEmbeddingLoss(margin), |loss, input, target| {
        hinge_embedding_loss([input, target], loss.get("margin")?, loss.get("reduction")?)
    }), legacy(size_average, reduce, reduction));
    /// `F.cosine_embedding_loss` as a module.
    /// >>> nn.CosineEmbeddingLoss()(torch.eye(2), torch.ones(2, 2), torch.tensor([1, -1]))
    [nn] fn CosineEmbeddingLoss(
        margin: f64 = 0.0, size_average: Option<bool> = None, reduce: Option<bool> = None, reduction: Reduction = "mean",
    ) => reduced(script_layer!(CosineEmbeddingLoss(margin), |loss, input1, input2, target| {
        cosine_embedding_loss([input1, input2, target], loss.get("margin")?, loss.get("reduction")?)
    }), legacy(size_average, reduce, reduction));
    /// `F.triplet_margin_loss` as a module.
    /// >>> nn.TripletMarginLoss()(torch.zeros(1, 2), torch.ones(1, 2), torch.eye(1, 2))
    [nn] fn TripletMarginLoss(
        margin: f64 = 1.0, p: f64 = 2.0, eps: f64 = 1e-6, swap: bool = false, size_average: Option<bool> = None,
        reduce: Option<bool> = None, reduction: Reduction = "mean",
    ) => reduced(script_layer!(TripletMarginLoss(margin, p, eps, swap), |loss, anchor, positive, negative| {
        let numbers = [loss.get("margin")?, loss.get("p")?, loss.get("eps")?];
        triplet_margin_loss([anchor, positive, negative], numbers, loss.get("swap")?, loss.get("reduction")?)
    }), legacy(size_average, reduce, reduction));
    /// `F.soft_margin_loss` as a module.
    /// >>> nn.SoftMarginLoss()(torch.tensor([0.5, 2.0]), torch.tensor([1.0, -1.0]))
    [nn] fn SoftMarginLoss(size_average: Option<bool> = None, reduce: Option<bool> = None, reduction: Reduction = "mean")
        => reduced(script_layer!(SoftMarginLoss(), |loss, input, target| {
            soft_margin_loss([input, target], loss.get("reduction")?)
        }), legacy(size_average, reduce, reduction));
    /// `F.multilabel_soft_margin_loss` as a module.
    /// >>> nn.MultiLabelSoftMarginLoss()(torch.tensor([[0.5, 2.0]]), torch.tensor([[1.0, 0.0]]))
    [nn] fn MultiLabelSoftMarginLoss(
        weight: Option<Tensor> = None, size_average: Option<bool> = None, reduce: Option<bool> = None,
        reduction: Reduction = "mean",
    ) => reduced(weighted(script_layer!(MultiLabelSoftMarginLoss(), |loss, input, target| {
        multilabel_soft_margin_loss([input, target], loss.get("weight")?, loss.get("reduction")?)
    }), weight), legacy(size_average, reduce, reduction));
    /// `F.multi_margin_loss` as a module.
    /// >>> nn.MultiMarginLoss()(torch.tensor([[0.1, 0.2, 0.8]]), torch.tensor([2]))
    [nn] fn MultiMarginLoss(
        p: i64 = 1, margin: f64 = 1.0, weight: Option<Tensor> = None, size_average: Option<bool> = None,
        reduce: Option<bool> = None, reduction: Reduction = "mean",
    ) => reduced(weighted(script_layer!(MultiMarginLoss(p, margin), |loss, input, target| {
        let (p, margin) = (loss.get("p")?, loss.get("margin")?);
        multi_margin_loss([input, target], p, margin, loss.get("weight")?, loss.get("reduction")?)
    }), weight), legacy(size_average, reduce, reduction));
    /// `F.gaussian_nll_loss` as a module.
    /// >>> nn.GaussianNLLLoss()(torch.zeros(2), torch.ones(2), torch.tensor([1.0, 2.0]))
    [nn] fn GaussianNLLLoss(; full: bool = false, eps: f64 = 1e-6, reduction: Reduction = "mean")
        => reduced(script_layer!(GaussianNLLLoss(full, eps), |loss, ..arguments| gaussian(loss, arguments)), reduction);
    /// `F.poisson_nll_loss` as a module.
    /// >>> nn.PoissonNLLLoss()(torch.zeros(2), torch.tensor([1.0, 3.0]))
    [nn] fn PoissonNLLLoss(
        log_input: bool = true, full: bool = false, size_average: Option<bool> = None, eps: f64 = 1e-8,
        reduce: Option<bool> = None, reduction: Reduction = "mean",
    ) => reduced(script_layer!(PoissonNLLLoss(log_input, full, eps), |loss, log_input, target| {
        let (is_log, full) = (loss.get("log_input")?, loss.get("full")?);
        poisson_nll_loss([log_input, target], is_log, full, loss.get("eps")?, loss.get("reduction")?)
    }), legacy(size_average, reduce, reduction));
    /// `F.ctc_loss` as a module.
    /// >>> nn.CTCLoss()(torch.zeros(4, 1, 3).log_softmax(2), torch.tensor([[1, 2]]), [4], [2])
    [nn] fn CTCLoss(blank: usize = 0, reduction: Reduction = "mean", zero_infinity: bool = false) => reduced(
        script_layer!(CTCLoss(blank, zero_infinity), |loss, ..arguments| connectionist(loss, arguments)), reduction,
    );
}
