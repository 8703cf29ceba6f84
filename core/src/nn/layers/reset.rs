//! `reset_parameters`, for the layers that have it in PyTorch.

use super::builtin::Builtin;
use super::norms::reset_running_stats;
use crate::base::Result;
use crate::nn::{Module, init};
use crate::tensor::{Tensor, no_grad};
use crate::value::Object;

/// The layer's `reset_parameters`, if it has one. It draws what the constructor draws.
pub(in crate::nn) fn method(layer: &Module) -> Option<Object> {
    // A script's own class may have any name.
    let kind = (layer.layer::<&Builtin>().is_some() || layer.base_layer().is_some()).then(|| layer.base_name())?;
    let reset: fn(&Module) -> Result<()> = match kind {
        "Embedding" | "EmbeddingBag" => table,
        "Bilinear" => |layer| uniform(layer, layer.get("in1_features")?),
        "PReLU" => |layer| layer.tensor("weight")?.fill_(layer.get::<f64>("init")?).map(drop),
        "LayerNorm" | "GroupNorm" | "RMSNorm" => affine,
        "RNN" | "LSTM" | "GRU" | "RNNCell" | "LSTMCell" | "GRUCell" => {
            |layer| uniform(layer, layer.get("hidden_size")?)
        }
        _ if kind.starts_with("BatchNorm") || kind.starts_with("InstanceNorm") => {
            |layer| reset_running_stats(layer).and_then(|()| affine(layer))
        }
        _ if kind.ends_with("Linear") || kind.starts_with("Conv") => {
            |layer| uniform(layer, init::fan_in_and_fan_out(&layer.tensor("weight")?)?.0)
        }
        _ => return None,
    };
    let layer = layer.clone();
    Some(Object::function(move |arguments| {
        let ([], _untracked) = (arguments.bind([])?, no_grad());
        reset(&layer).map(Into::into)
    }))
}

/// The weights and biases, but not what a subclass has added.
fn own(layer: &Module) -> impl Iterator<Item = (String, Tensor)> {
    let is_own = |name: &str| matches!(name.split('_').next(), Some("weight" | "bias"));
    layer.named_tensors(true, false).into_iter().filter(move |(name, _)| is_own(name))
}

fn uniform(layer: &Module, fan: usize) -> Result<()> {
    let bound = if fan > 0 { (fan as f64).sqrt().recip() } else { 0.0 };
    own(layer).try_for_each(|(_, parameter)| parameter.uniform_(-bound, bound).map(drop))
}

fn affine(layer: &Module) -> Result<()> {
    own(layer).try_for_each(|(name, parameter)| parameter.fill_(i64::from(name == "weight")).map(drop))
}

fn table(layer: &Module) -> Result<()> {
    let table = layer.tensor("weight")?.normal_(0.0, 1.0)?;
    layer.get::<Option<i64>>("padding_idx")?.map_or(Ok(()), |row| table.select(0, row)?.zero_().map(drop))
}
