//! A trained table of vectors.

use crate::base::{DType, Device, Result, ensure, named, options};
use crate::nn::layers::builtin::{layer, shown};
use crate::nn::{Module, parameter};
use crate::ops::indexing::embedding::{padding_row, refuse_sparse};
use crate::ops::{LookupOptions, TensorOptions, embedding, randn};
use crate::signature::family;
use crate::tensor::Tensor;

pub(super) fn lookup_options(layer: &Module) -> Result<LookupOptions> {
    Ok(LookupOptions {
        padding_idx: layer.get("padding_idx")?,
        max_norm: layer.get("max_norm")?,
        norm_type: layer.get("norm_type")?,
        scale_grad_by_freq: layer.get("scale_grad_by_freq")?,
    })
}

/// The sizes, and the settings that differ from their defaults.
fn extra_repr(layer: &Module) -> String {
    let options = lookup_options(layer).unwrap_or_default();
    let changed = [
        ("padding_idx", options.padding_idx.is_some()),
        ("max_norm", options.max_norm.is_some()),
        ("norm_type", options.norm_type != 2.0),
        ("scale_grad_by_freq", options.scale_grad_by_freq),
    ];
    let sizes = ["num_embeddings", "embedding_dim"].map(|name| layer.attribute(name).unwrap_or_default().to_string());
    let settings = changed.into_iter().filter(|&(_, changed)| changed).map(|(name, _)| shown(layer, &[name]));
    sizes.into_iter().chain(settings).collect::<Vec<_>>().join(", ")
}

layer! {
    /// [`embedding`] with a table of its own, which starts as standard normal numbers.
    pub struct Embedding;
    forward: |layer, input| embedding(input, &layer.tensor("weight")?, lookup_options(layer)?);
    extra_repr: extra_repr;
}

options! {
    /// The options of [`Embedding`].
    pub struct EmbeddingOptions {
        /// How rows are looked up. The row at its `padding_idx` starts as zeros.
        lookup: LookupOptions = LookupOptions::default(),
        /// Where the table is.
        device: Device = Device::CPU,
        /// The table's dtype.
        dtype: DType = DType::Float32,
    }
}

impl Embedding {
    /// A float32 table on the CPU, with `num_embeddings` rows of `embedding_dim` elements.
    pub fn new(num_embeddings: usize, embedding_dim: usize) -> Result<Self> {
        Self::with_options(num_embeddings, embedding_dim, EmbeddingOptions::default())
    }

    /// A table with the given options.
    pub fn with_options(num_embeddings: usize, embedding_dim: usize, options: EmbeddingOptions) -> Result<Self> {
        let table = randn([num_embeddings, embedding_dim], TensorOptions::from(options.device).dtype(options.dtype))?;
        if let Some(row) = options.lookup.padding_idx {
            table.select(0, named("Embedding", || padding_row(row, num_embeddings))? as i64)?.zero_()?;
        }
        Self::from_pretrained(&table, false, options.lookup)
    }

    /// A layer whose table shares the memory of `table`. With `freeze`, it is not trained.
    pub fn from_pretrained(table: &Tensor, freeze: bool, lookup: LookupOptions) -> Result<Self> {
        named("Embedding", || {
            let shape = table.shape();
            ensure!(shape.len() == 2, Shape, "the table must be a matrix, not of shape {shape}");
            let layer = Self::KIND.create(&[
                ("num_embeddings", shape[0].into()),
                ("embedding_dim", shape[1].into()),
                ("padding_idx", lookup.padding_idx.map(|row| padding_row(row, shape[0])).transpose()?.into()),
                ("max_norm", lookup.max_norm.into()),
                ("norm_type", lookup.norm_type.into()),
                ("scale_grad_by_freq", lookup.scale_grad_by_freq.into()),
                ("sparse", false.into()),
            ])?;
            layer.register_parameter("weight", parameter(table)?.requires_grad_(!freeze)?)?;
            Ok(Self(layer))
        })
    }
}

pub(super) fn from_arguments(
    sizes: [usize; 2],
    table: Option<Tensor>,
    freeze: bool,
    options: EmbeddingOptions,
) -> Result<Embedding> {
    let Some(table) = table else {
        let layer = Embedding::with_options(sizes[0], sizes[1], options)?;
        layer.requires_grad_(!freeze)?;
        return Ok(layer);
    };
    ensure!(table.shape() == sizes, Shape, "_weight must have shape {sizes:?}, not {}", table.shape());
    Embedding::from_pretrained(&table, freeze, options.lookup)
}

family! {
    /// A trained table, whose rows are looked up by position.
    /// >>> nn.Embedding(10, 3)(torch.tensor([4, 0])).shape
    [nn] fn Embedding(
        num_embeddings: usize, embedding_dim: usize, padding_idx: Option<i64> = None, max_norm: Option<f64> = None,
        norm_type: f64 = 2.0, scale_grad_by_freq: bool = false, sparse: bool = false, _weight: Option<Tensor> = None,
        _freeze: bool = false, device: Option<Device> = None, dtype: Option<DType> = None,
    ) => {
        refuse_sparse(sparse)?;
        let lookup = LookupOptions { padding_idx, max_norm, norm_type, scale_grad_by_freq };
        let options = EmbeddingOptions { lookup, device: device.unwrap_or_default(), dtype: dtype.unwrap_or_default() };
        from_arguments([num_embeddings, embedding_dim], _weight, _freeze, options)
    };
    /// An Embedding whose table is this matrix, which is not trained if `freeze` is set.
    /// >>> nn.Embedding.from_pretrained(torch.eye(3))(torch.tensor([2]))
    [Embedding] fn from_pretrained(
        embeddings: Tensor, freeze: bool = true, padding_idx: Option<i64> = None, max_norm: Option<f64> = None,
        norm_type: f64 = 2.0, scale_grad_by_freq: bool = false,
    ) => Embedding::from_pretrained(&embeddings, freeze, LookupOptions { padding_idx, max_norm, norm_type, scale_grad_by_freq });
}
