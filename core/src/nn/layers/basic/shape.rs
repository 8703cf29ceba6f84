//! Layers that change at most the shape.

use crate::base::{Ints, Result};
use crate::nn::Module;
use crate::nn::layers::builtin::{layer, shown};
use crate::nn::layers::spelled::{Spelled, as_spelled};
use crate::signature::{Rest, family, setting};
use crate::value::Value;

layer! {
    /// Returns its input. It holds the place of a layer that is left out.
    pub struct Identity;
    forward: |_, ..arguments| setting::<Value>("input", arguments.bind(["input"])?[0].cloned());
}

impl Identity {
    /// A layer without settings.
    pub fn new() -> Result<Self> {
        Self::KIND.create(&[]).map(Self)
    }
}

layer! {
    /// [`Tensor::flatten`](crate::Tensor::flatten) as a module.
    pub struct Flatten;
    forward: |layer, input| input.flatten(layer.get("start_dim")?, layer.get("end_dim")?);
    extra_repr: |layer| shown(layer, &["start_dim", "end_dim"]);
}

impl Flatten {
    /// A layer that merges all dimensions but the batch.
    pub fn new() -> Result<Self> {
        Self::with_dims(1, -1)
    }

    /// A layer that merges the dimensions from `start_dim` to `end_dim`, both included.
    pub fn with_dims(start_dim: i64, end_dim: i64) -> Result<Self> {
        Self::KIND.create(&[("start_dim", start_dim.into()), ("end_dim", end_dim.into())]).map(Self)
    }
}

/// An attribute that holds sizes, as Python prints a tuple.
pub(super) fn shown_tuple(layer: &Module, name: &str) -> String {
    let texts: Vec<_> = layer.get::<Ints>(name).iter().flat_map(|sizes| sizes.iter()).map(i64::to_string).collect();
    format!("({}{})", texts.join(", "), if texts.len() == 1 { "," } else { "" })
}

layer! {
    /// [`Tensor::unflatten`](crate::Tensor::unflatten) as a module.
    pub struct Unflatten;
    forward: |layer, input| input.unflatten(layer.get("dim")?, layer.get::<Ints>("unflattened_size")?);
    extra_repr: |layer| {
        format!("{}, unflattened_size={}", shown(layer, &["dim"]), shown_tuple(layer, "unflattened_size"))
    };
}

impl Unflatten {
    /// A layer that splits `dim` into `sizes`, of which one may be -1.
    pub fn new(dim: i64, sizes: impl Into<Ints>) -> Result<Self> {
        Self::KIND.create(&[("dim", dim.into()), ("unflattened_size", Value::tuple(sizes.into().to_vec()))]).map(Self)
    }
}

family! {
    /// A layer that returns its input. Its arguments are ignored, so that it can stand in for another.
    /// >>> nn.Identity(16)(torch.ones(2))
    [nn] fn Identity(args: Rest = []) => {
        drop(args);
        Identity::new()
    };
    /// A layer that merges a range of dimensions: by default all but the batch.
    /// >>> nn.Flatten()(torch.ones(2, 3, 4)).shape
    [nn] fn Flatten(start_dim: i64 = 1, end_dim: i64 = -1) => Flatten::with_dims(start_dim, end_dim);
    /// A layer that splits one dimension into several.
    /// >>> nn.Unflatten(1, (3, 4))(torch.ones(2, 12)).shape
    [nn] fn Unflatten(dim: i64, unflattened_size: Spelled<Ints>)
        => as_spelled!(unflattened_size => Unflatten::new(dim, unflattened_size));
}
