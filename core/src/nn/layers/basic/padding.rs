//! Layers that put a border around the last dimensions.

use super::shape::shown_tuple;
use crate::base::{Ints, Result, Scalar, ensure};
use crate::nn::Module;
use crate::nn::layers::builtin::{Builtin, layer, shown};
use crate::ops::{PadMode, pad};
use crate::signature::family;

/// One width stands for every side.
fn create(kind: &'static Builtin, padding: &Ints, dims: usize, value: Option<Scalar>) -> Result<Module> {
    let (name, sides) = (kind.name, 2 * dims);
    let widths = if let [width] = padding[..] { vec![width; sides] } else { padding.to_vec() };
    ensure!(widths.len() == sides, Argument, "{name} takes 1 or {sides} widths, not {}", widths.len());
    let layer = kind.create(&[("padding", crate::Value::tuple(widths))])?;
    value.map(|value| layer.set_attribute("value", value)).transpose()?;
    Ok(layer)
}

macro_rules! padding_layers {
    (
        $($doc:literal, $mode:expr, { $(pub struct $name:ident: $dims:literal;)+ })+
        with a value: { $(pub struct $constant:ident: $constant_dims:literal;)+ }
    ) => {
        $($(
            layer! {
                #[doc = $doc]
                pub struct $name;
                forward: |layer, input| pad(input, layer.get::<Ints>("padding")?, $mode);
                extra_repr: |layer| shown_tuple(layer, "padding");
            }

            impl $name {
                /// A layer with one width for all sides, or with two per dimension in the order of [`pad`].
                pub fn new(padding: impl Into<Ints>) -> Result<Self> {
                    create(Self::KIND, &padding.into(), $dims, None).map(Self)
                }
            }
        )+)+

        $(
            layer! {
                /// Pads the last dimensions with one number.
                pub struct $constant;
                forward: |layer, input| {
                    pad(input, layer.get::<Ints>("padding")?, PadMode::Constant(layer.get("value")?))
                };
                extra_repr: |layer| format!("padding={}, {}", shown_tuple(layer, "padding"), shown(layer, &["value"]));
            }

            impl $constant {
                /// A layer with one width for all sides, or with two per dimension in the order of [`pad`].
                pub fn new(padding: impl Into<Ints>, value: impl Into<Scalar>) -> Result<Self> {
                    create(Self::KIND, &padding.into(), $constant_dims, Some(value.into())).map(Self)
                }
            }
        )+

        family! {
            $($(
                #[doc = $doc]
                #[doc = concat!(">>> nn.", stringify!($name), "(1)")]
                [nn] fn $name(padding: Ints) => $name::new(padding);
            )+)+
            $(
                /// Pads the last dimensions with one number.
                #[doc = concat!(">>> nn.", stringify!($constant), "(1, 0.5)(torch.ones(2, 2, 2)).shape")]
                [nn] fn $constant(padding: Ints, value: Scalar) => $constant::new(padding, value);
            )+
        }
    };
}

padding_layers! {
    "Pads the last dimensions with zeros.", PadMode::Constant(Scalar::Int(0)), {
        pub struct ZeroPad1d: 1;
        pub struct ZeroPad2d: 2;
        pub struct ZeroPad3d: 3;
    }
    "Pads the last dimensions with their mirror image.", PadMode::Reflect, {
        pub struct ReflectionPad1d: 1;
        pub struct ReflectionPad2d: 2;
        pub struct ReflectionPad3d: 3;
    }
    "Pads the last dimensions with the elements at their edges.", PadMode::Replicate, {
        pub struct ReplicationPad1d: 1;
        pub struct ReplicationPad2d: 2;
        pub struct ReplicationPad3d: 3;
    }
    "Pads the last dimensions with the elements from their opposite ends.", PadMode::Circular, {
        pub struct CircularPad1d: 1;
        pub struct CircularPad2d: 2;
        pub struct CircularPad3d: 3;
    }
    with a value: {
        pub struct ConstantPad1d: 1;
        pub struct ConstantPad2d: 2;
        pub struct ConstantPad3d: 3;
    }
}
