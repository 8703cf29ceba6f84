//! Turning positions into vectors: the rows of a table, or one-hot rows.

use super::index::as_positions;
use crate::base::{DType, Result, Shape, ensure, error, named, options, wrap_index};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, Tensors, call, decomposed, first_grad};
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// The rows of the matrix input 0 at the positions in input 1, an int64 tensor of any shape without negatives.
#[derive(Clone)]
pub struct Embedding(pub EmbeddingBackward);

impl Op for Embedding {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let (table, positions) = (inputs[0].shape(), inputs[1].shape());
        ensure!(table[0] > 0 || positions.numel() == 0, Index, "no index is in range for a table without rows");
        Ok(Output::new(positions.iter().copied().chain([table[1]]).collect::<Shape>(), inputs[0].dtype).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::NOTHING.inputs_from(1))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let positions = step.input(1)?.flatten(0, -1)?;
        let grad = step.grad()?.reshape([positions.numel(), step.inputs()[0].shape[1]])?;
        first_grad(call(&self.0, &[&grad, &positions])?)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (table, positions) = (inputs[0], inputs[1]);
        let shape = [&positions.shape()[..], &[table.size(1)?]].concat();
        decomposed(table.index_select(0, &positions.flatten(0, -1)?)?.reshape(shape)?)
    }
}

/// The gradient of a table: each row of the matrix input 0 is added at its position in the vector input 1.
#[derive(Clone)]
pub struct EmbeddingBackward {
    /// The number of rows of the table.
    pub rows: usize,
    /// A row that gets no gradient.
    pub padding_idx: Option<usize>,
    /// Whether each row's sum is divided by its number of terms.
    pub scale_grad_by_freq: bool,
}

impl Op for EmbeddingBackward {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::new([self.rows, inputs[0].shape()[1]], inputs[0].dtype).into())
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (dtype, positions) = (inputs[0].dtype(), inputs[1]);
        let mut grad = inputs[0].to_dtype(dtype.widened())?;
        if self.scale_grad_by_freq {
            let counts =
                grad.new_zeros([self.rows, 1])?.index_add_(0, positions, &grad.new_ones([positions.numel(), 1])?)?;
            grad = grad.div(counts.index_select(0, positions)?)?;
        }
        if let Some(padding) = self.padding_idx {
            grad = grad.masked_fill(&positions.eq(padding)?.unsqueeze(1)?, 0)?;
        }
        decomposed(grad.new_zeros([self.rows, grad.size(1)?])?.index_add_(0, positions, &grad)?.to_dtype(dtype)?)
    }

    fn node_name(&self) -> String {
        "EmbeddingDenseBackwardBackward0".into()
    }
}

options! {
    /// The options of [`embedding`].
    pub struct LookupOptions {
        /// A row that gets no gradient. A negative one counts from the end.
        padding_idx: Option<i64> = None,
        /// Rows that are looked up and have a larger norm are first scaled down to it, in the table itself.
        max_norm: Option<f64> = None,
        /// The power of that norm.
        norm_type: f64 = 2.0,
        /// Whether a row's gradient is divided by how often the input lists it.
        scale_grad_by_freq: bool = false,
    }
}

/// Scales the listed rows down to `max_norm`. A row that is listed twice is written twice, with the same values.
fn renormalize(table: &Tensor, positions: &Tensor, max_norm: f64, power: f64) -> Result<()> {
    let rows = table.index_select(0, positions)?;
    let wide = rows.to_wide()?;
    let norms = wide.vector_norm(power, 1, true)?;
    let shrunk = wide.mul(max_norm)?.div(norms.add(1e-7)?)?.to_dtype(rows.dtype())?;
    table.index_copy_(0, positions, &crate::ops::choose(&norms.gt(max_norm)?, shrunk, rows)?).map(drop)
}

/// The rows of the matrix `weight` at the positions in `input`, in a new last dimension.
///
/// ```
/// use mindtorch::nn::functional::{LookupOptions, embedding};
///
/// let table = mindtorch::tensor([[0.0_f32, 1.0], [2.0, 3.0]])?;
/// let rows = embedding(&mindtorch::tensor([1_i64, 1, 0])?, &table, LookupOptions::default())?;
/// assert_eq!(rows.to_vec::<f32>()?, [2.0, 3.0, 2.0, 3.0, 0.0, 1.0]);
/// # Ok::<(), mindtorch::Error>(())
/// ```
pub fn embedding(input: &Tensor, weight: &Tensor, options: LookupOptions) -> Result<Tensor> {
    named("embedding", || {
        ensure!(weight.dim() == 2, Shape, "the weight must be a matrix, not of shape {}", weight.shape());
        let (rows, positions) = (weight.size(0)?, as_positions(input)?);
        let padding_idx = options.padding_idx.map(|row| padding_row(row, rows)).transpose()?;
        if let Some(max_norm) = options.max_norm {
            renormalize(&weight.detach(), &positions.flatten(0, -1)?, max_norm, options.norm_type)?;
        }
        let backward = EmbeddingBackward { rows, padding_idx, scale_grad_by_freq: options.scale_grad_by_freq };
        call(&Embedding(backward), &[weight, &positions])
    })
}

pub(crate) fn padding_row(padding_idx: i64, rows: usize) -> Result<usize> {
    wrap_index(padding_idx, rows).map_err(|_| error!(Index, "padding_idx {padding_idx} is not one of {rows} rows"))
}

pub(crate) fn refuse_sparse(sparse: bool) -> Result<()> {
    ensure!(!sparse, Unsupported, "there are no sparse gradients; leave out sparse=True");
    Ok(())
}

/// For each class in `input`, an int64 row of zeros with a 1 at that position.
///
/// Without `classes`, the rows end at the largest class, and reading that waits for a card.
pub fn one_hot(input: &Tensor, classes: impl Into<Option<usize>>) -> Result<Tensor> {
    named("one_hot", || {
        let dtype = input.dtype();
        ensure!(dtype == DType::Int64, DType, "the classes must be int64, not {dtype}; convert with long()");
        let classes = match classes.into() {
            Some(classes) => classes,
            None => {
                ensure!(input.numel() > 0, Argument, "an empty tensor does not tell the number of classes");
                usize::try_from(input.max()?.item::<i64>()?.max(0)).unwrap_or(usize::MAX).saturating_add(1)
            }
        };
        input.new_zeros([&input.shape()[..], &[classes]].concat())?.scatter_(-1, &input.unsqueeze(-1)?, 1)
    })
}

family! {
    ops: [Embedding = "embedding", EmbeddingBackward = "embedding_backward"];

    /// The rows of `weight` at the positions in `input`. With `max_norm`, longer rows are first scaled down in place.
    /// >>> F.embedding(torch.tensor([2, 0]), torch.arange(6.0).view(3, 2))
    [F] fn embedding(
        input: Tensor, weight: Tensor, padding_idx: Option<i64> = None, max_norm: Option<f64> = None,
        norm_type: f64 = 2.0, scale_grad_by_freq: bool = false, sparse: bool = false,
    ) => refuse_sparse(sparse)
        .and_then(|()| embedding(&input, &weight, LookupOptions { padding_idx, max_norm, norm_type, scale_grad_by_freq }));
    /// For each class, a row of zeros with a 1 at that position. With -1 classes, the rows end at the largest.
    /// >>> F.one_hot(torch.tensor([0, 2]), 4)
    [F] fn one_hot(input: Tensor, num_classes: i64 = -1) => match num_classes {
        -1 => one_hot(&input, None),
        _ => one_hot(&input, usize::try_from(num_classes).unwrap_or(0)),
    };
}
