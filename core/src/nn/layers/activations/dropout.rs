//! Dropout as layers.

use crate::base::{Result, Scalar};
use crate::nn::layers::builtin::{layer, shown};
use crate::ops::activations::dropout::{Unit, check_probability};
use crate::signature::family;

macro_rules! dropout_layers {
    ($(#[doc = $doc:literal] pub struct $name:ident: $unit:expr;)+) => {$(
        layer! {
            #[doc = $doc]
            pub struct $name;
            forward: |layer, input| $unit.drop(input, layer.get("p")?, layer.training(), layer.get("inplace")?);
            extra_repr: |layer| shown(layer, &["p", "inplace"]);
        }

        impl $name {
            /// A layer that drops with probability `p`, and leaves its input as it is.
            pub fn new(p: impl Into<Scalar>) -> Result<Self> {
                Self::with_inplace(p, false)
            }

            /// A layer that overwrites its input if `inplace` is set.
            pub fn with_inplace(p: impl Into<Scalar>, inplace: bool) -> Result<Self> {
                let p: Scalar = p.into();
                check_probability(p.to_f64())?;
                Self::KIND.create(&[("p", p.into()), ("inplace", inplace.into())]).map(Self)
            }
        }
    )+};
}

dropout_layers! {
    /// In training mode, zeroes each element with probability `p` and scales the others by `1 / (1 - p)`.
    pub struct Dropout: Unit::Element;
    /// [`Dropout`] of whole channels of an `(N, C, L)` or `(C, L)` tensor.
    pub struct Dropout1d: Unit::Channel(1);
    /// [`Dropout`] of whole channels of an `(N, C, H, W)` tensor.
    pub struct Dropout2d: Unit::Channel(2);
}

family! {
    /// A layer that, in training mode, zeroes each element with probability `p` and scales up the others.
    /// >>> nn.Dropout(0.25)(torch.ones(8))
    [nn] fn Dropout(p: Scalar = 0.5, inplace: bool = false) => Dropout::with_inplace(p, inplace);
    /// `Dropout` of whole channels of an (N, C, L) or (C, L) tensor.
    /// >>> nn.Dropout1d()(torch.ones(4, 3))
    [nn] fn Dropout1d(p: Scalar = 0.5, inplace: bool = false) => Dropout1d::with_inplace(p, inplace);
    /// `Dropout` of whole channels of an (N, C, H, W) tensor.
    /// >>> nn.Dropout2d()(torch.ones(1, 4, 1, 2))
    [nn] fn Dropout2d(p: Scalar = 0.5, inplace: bool = false) => Dropout2d::with_inplace(p, inplace);
}
