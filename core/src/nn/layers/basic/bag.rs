//! A trained table whose rows are combined in groups, as a layer for scripts.

use super::embedding::{Embedding, EmbeddingOptions, from_arguments, lookup_options};
use crate::base::{DType, Device, Result, named};
use crate::nn::Module;
use crate::nn::layers::builtin::{script_layer, shown};
use crate::ops::LookupOptions;
use crate::ops::indexing::bags::Bagging;
use crate::ops::indexing::embedding::refuse_sparse;
use crate::signature::{family, setting};
use crate::tensor::Tensor;
use crate::value::{Arguments, Value};

fn bagging(layer: &Module) -> Result<Bagging> {
    let (mode, include_last_offset) = (layer.get("mode")?, layer.get("include_last_offset")?);
    Ok(Bagging { lookup: lookup_options(layer)?, mode, include_last_offset })
}

fn forward(layer: &Module, arguments: Arguments<'_>) -> Result<Tensor> {
    let [input, offsets, weights] = arguments.bind(["input", "offsets", "per_sample_weights"])?;
    let optional = |name, value: Option<&Value>| setting(name, Some(value.cloned().unwrap_or_default()));
    let (offsets, weights) = (optional("offsets", offsets)?, optional("per_sample_weights", weights)?);
    bagging(layer)?.apply(&setting::<Tensor>("input", input.cloned())?, &layer.tensor("weight")?, offsets, weights)
}

fn describe(layer: &Module) -> String {
    let setting = |name| layer.attribute(name).unwrap_or_default();
    let padding = layer.get::<i64>("padding_idx").map(|row| format!(", padding_idx={row}")).unwrap_or_default();
    let mode = layer.get::<String>("mode").unwrap_or_default();
    let options = lookup_options(layer).unwrap_or_default();
    let changed = [
        ("max_norm", options.max_norm.is_some()),
        ("norm_type", options.norm_type != 2.0),
        ("scale_grad_by_freq", options.scale_grad_by_freq),
    ];
    let mut lookup = String::new();
    for (name, _) in changed.into_iter().filter(|&(_, changed)| changed) {
        lookup.push_str(", ");
        lookup.push_str(&shown(layer, &[name]));
    }
    format!("{}, {}{lookup}, mode='{mode}'{padding}", setting("num_embeddings"), setting("embedding_dim"))
}

/// A layer that takes over the table and the settings of an `Embedding`.
fn around(table: &Module, mode: String, include_last_offset: bool) -> Result<Module> {
    let layer = script_layer!(
        EmbeddingBag(mode, include_last_offset),
        |layer, ..arguments| forward(layer, arguments),
        describe
    )?;
    for name in
        ["num_embeddings", "embedding_dim", "padding_idx", "max_norm", "norm_type", "scale_grad_by_freq", "sparse"]
    {
        layer.set_attribute(name, table.attribute(name).unwrap_or_default())?;
    }
    named("EmbeddingBag", || bagging(&layer)?.check())?;
    layer.register_parameter("weight", table.tensor("weight")?).map(|()| layer)
}

family! {
    /// `F.embedding_bag` with a trained table. A call takes `input`, `offsets` and `per_sample_weights`.
    /// >>> nn.EmbeddingBag(10, 3)(torch.tensor([4, 0, 1]), torch.tensor([0, 2])).shape
    [nn] fn EmbeddingBag(
        num_embeddings: usize, embedding_dim: usize, max_norm: Option<f64> = None, norm_type: f64 = 2.0,
        scale_grad_by_freq: bool = false, mode: String = "mean", sparse: bool = false, _weight: Option<Tensor> = None,
        include_last_offset: bool = false, padding_idx: Option<i64> = None, device: Option<Device> = None,
        dtype: Option<DType> = None,
    ) => {
        refuse_sparse(sparse)?;
        let lookup = LookupOptions { padding_idx, max_norm, norm_type, scale_grad_by_freq };
        let options = EmbeddingOptions { lookup, device: device.unwrap_or_default(), dtype: dtype.unwrap_or_default() };
        let table = from_arguments([num_embeddings, embedding_dim], _weight, false, options)?;
        around(&table, mode, include_last_offset)
    };
    /// An EmbeddingBag whose table is this matrix, which is not trained if `freeze` is set.
    /// >>> nn.EmbeddingBag.from_pretrained(torch.eye(3))(torch.tensor([[0, 2]]))
    [EmbeddingBag] fn from_pretrained(
        embeddings: Tensor, freeze: bool = true, max_norm: Option<f64> = None, norm_type: f64 = 2.0,
        scale_grad_by_freq: bool = false, mode: String = "mean", sparse: bool = false,
        include_last_offset: bool = false, padding_idx: Option<i64> = None,
    ) => {
        refuse_sparse(sparse)?;
        let lookup = LookupOptions { padding_idx, max_norm, norm_type, scale_grad_by_freq };
        let table = Embedding::from_pretrained(&embeddings, freeze, lookup)?;
        around(&table, mode, include_last_offset)
    };
}
