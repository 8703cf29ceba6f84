//! The losses of the heads.

use mindtorch::internal::{bail, chunked_cross_entropy, ensure};
use mindtorch::nn::functional::{self as F, CrossEntropyOptions, LogitLossOptions, Reduction};
use mindtorch::nn::{Field, Forward, Module};
use mindtorch::{DType, Result, Tensor};

use super::Inputs;
use super::fused::is_plain;
use super::int8::Int8Linear;
use crate::config::Config;

const IGNORED: i64 = -100;

/// The cross-entropy over the last dimension, in at least float32.
fn over_classes(logits: &Tensor, labels: &Tensor, divisor: Option<f64>) -> Result<Tensor> {
    over_projected(logits, None, labels, divisor)
}

/// A last layer that may be applied to the states in parts.
#[derive(Clone)]
enum Head {
    Plain(Tensor),
    Int8(Int8Linear),
}

/// The same for the logits that a `head`, if there is one, makes of `states`.
fn over_projected(states: &Tensor, head: Option<Head>, labels: &Tensor, divisor: Option<f64>) -> Result<Tensor> {
    let (shape, given) = (states.shape(), labels.shape());
    let rows = &shape[..shape.len() - 1];
    let fits = given[..] == *rows || (rows.len() == 1 && given.numel() == rows[0]);
    ensure!(fits, Shape, "labels must have shape {rows:?}, not {given}");
    let classes = match &head {
        None => states.size(-1),
        Some(Head::Plain(weight) | Head::Int8(Int8Linear { qweight: weight, .. })) => weight.size(0),
    }?;
    let project = move |states: &Tensor| match &head {
        None => Ok(states.clone()),
        Some(Head::Plain(weight)) => F::linear(states, weight, None),
        Some(Head::Int8(layer)) => layer.forward(states),
    };
    let options = CrossEntropyOptions::default().reduction(divisor.map_or(Reduction::Mean, |_| Reduction::Sum));
    let labels = labels.to(states.device())?.ravel()?;
    let loss = chunked_cross_entropy(&states.flatten(0, -2)?, project, classes, &labels, options)?;
    divisor.map_or(Ok(loss.clone()), |divisor| loss.div(divisor))
}

/// Each position against the label of the next. The labels are shifted, since the logits are far larger.
fn shifted(states: &Tensor, head: Option<Head>, inputs: &Inputs) -> Result<Option<Tensor>> {
    let Some(labels) = &inputs.labels else { return Ok(None) };
    let fits = labels.shape()[..] == states.shape()[..2];
    ensure!(fits, Shape, "labels must have shape {:?}, not {}", &states.shape()[..2], labels.shape());
    let (later, end) = (labels.narrow(1, 1, labels.size(1)? - 1)?, labels.new_full([labels.size(0)?, 1], IGNORED)?);
    over_projected(states, head, &mindtorch::cat(&[later, end], 1)?, inputs.num_items_in_batch).map(Some)
}

pub(crate) fn next_token(logits: &Tensor, inputs: &Inputs) -> Result<Option<Tensor>> {
    shifted(logits, None, inputs)
}

/// The same from the input of the last layer. One that has been hooked or replaced is called once, for all logits.
pub(crate) fn next_token_of_states(hidden: &Tensor, head: &Module, inputs: &Inputs) -> Result<Option<Tensor>> {
    let is_bare = head.is_plain() && Option::<Tensor>::load(head, "bias")?.is_none();
    match head.typed::<Int8Linear>()? {
        Some(layer) if is_bare => shifted(hidden, Some(Head::Int8(layer)), inputs),
        None if is_bare && is_plain(head, "Linear") => {
            shifted(hidden, Some(Head::Plain(head.tensor("weight")?)), inputs)
        }
        _ => next_token(&head.forward(hidden)?, inputs),
    }
}

pub(crate) fn per_token(logits: &Tensor, inputs: &Inputs) -> Result<Option<Tensor>> {
    inputs.labels.as_ref().map(|labels| over_classes(logits, labels, None)).transpose()
}

/// Regression, or one class or several for each sample: `problem_type`, which the first labels settle if it is unset.
pub(crate) fn per_sample(logits: &Tensor, inputs: &Inputs, config: &Config) -> Result<Option<Tensor>> {
    let Some(labels) = &inputs.labels else { return Ok(None) };
    let (labels, classes) = (labels.to(logits.device())?, logits.size(-1)?);
    let problem = config.read::<Option<String>>("problem_type")?.unwrap_or_else(|| match labels.dtype() {
        _ if classes == 1 => "regression".into(),
        DType::Int64 | DType::Int32 => "single_label_classification".into(),
        _ => "multi_label_classification".into(),
    });
    let loss = match problem.as_str() {
        "regression" if classes == 1 => F::mse_loss(&logits.squeeze()?, &labels.squeeze()?, Reduction::Mean),
        "regression" => F::mse_loss(logits, &labels, Reduction::Mean),
        "single_label_classification" => over_classes(logits, &labels, None),
        "multi_label_classification" => {
            F::binary_cross_entropy_with_logits(logits, &labels, LogitLossOptions::default())
        }
        other => bail!(Unsupported, "the setting `problem_type` = '{other}' is not implemented"),
    }?;
    config.set("problem_type", problem).map(|()| Some(loss))
}
