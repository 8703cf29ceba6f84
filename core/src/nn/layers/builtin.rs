//! What the library's own layers share.
//!
//! A layer keeps its settings as the module's attributes, under PyTorch's names, and reads them at each call.
//! That is why `layer.inplace = True` in a script takes effect.

use crate::base::Result;
use crate::nn::{Layer, Module};
use crate::value::{Arguments, Value};

pub(super) struct Builtin {
    pub(super) name: &'static str,
    pub(super) forward: fn(&Module, Arguments<'_>) -> Result<Value>,
    pub(super) extra_repr: fn(&Module) -> String,
}

impl Layer for &'static Builtin {
    fn class_name(&self) -> &str {
        self.name
    }

    fn forward(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        (self.forward)(module, arguments).map_err(|error| error.in_users_call(self.name))
    }

    fn extra_repr(&self, module: &Module) -> String {
        (self.extra_repr)(module)
    }
}

impl Builtin {
    /// A module of this kind with the given plain attributes.
    pub(super) fn create(&'static self, settings: &[(&str, Value)]) -> Result<Module> {
        let module = Module::with_layer(self);
        settings.iter().try_for_each(|(name, value)| module.set_attribute(name, value.clone()))?;
        Ok(module)
    }
}

/// `name=value` for each of these attributes.
pub(super) fn shown(module: &Module, names: &[&str]) -> String {
    let entries: Vec<_> =
        names.iter().map(|name| format!("{name}={}", module.attribute(name).unwrap_or_default())).collect();
    entries.join(", ")
}

/// Declares a typed handle, which dereferences to [`Module`], with its [`Builtin`] as `KIND`.
///
/// `forward` names either the tensors that it takes, or one binding for all its [`Arguments`] after `..`.
macro_rules! layer {
    (
        $(#[$meta:meta])*
        pub struct $name:ident;
        forward: |$module:pat_param, $(..$arguments:ident)? $($tensor:ident),*| $forward:expr;
        $(extra_repr: $extra_repr:expr;)?
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug)]
        pub struct $name($crate::nn::Module);

        impl $name {
            const KIND: &$crate::nn::layers::builtin::Builtin = &$crate::nn::layers::builtin::Builtin {
                name: stringify!($name),
                forward: |$module, arguments| {
                    layer!(@bind arguments, $(..$arguments)? $($tensor),*);
                    $crate::signature::Returned::into_result($forward)
                },
                extra_repr: layer!(@extra $($extra_repr)?),
            };
        }

        impl std::ops::Deref for $name {
            type Target = $crate::nn::Module;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl From<$name> for $crate::nn::Module {
            fn from(layer: $name) -> Self {
                layer.0
            }
        }

        impl From<&$name> for $crate::nn::Module {
            fn from(layer: &$name) -> Self {
                layer.0.clone()
            }
        }

        impl $crate::nn::Field for $name {
            fn store(self, module: &$crate::nn::Module, name: &str) -> $crate::Result<()> {
                module.add_module(name, self)
            }

            fn load(module: &$crate::nn::Module, name: &str) -> $crate::Result<Self> {
                module.child(name).map(Self)
            }
        }

        impl From<$name> for $crate::Value {
            fn from(layer: $name) -> Self {
                layer.0.into()
            }
        }
    };
    (@bind $given:ident, ..$arguments:ident) => { let $arguments = $given; };
    (@bind $given:ident, $($tensor:ident),+) => { let [$($tensor),+] = $given.tensors([$(stringify!($tensor)),+])?; };
    (@extra) => { |_| String::new() };
    (@extra $extra_repr:expr) => { $extra_repr };
}

pub(super) use layer;

/// Creates a layer that has no Rust type, with the named variables as its settings. The rest is as in [`layer!`].
macro_rules! script_layer {
    (
        $name:ident($($setting:ident),*), |$module:pat_param, $(..$arguments:ident)? $($tensor:ident),*| $forward:expr
        $(, $extra_repr:expr)?
    ) => {{
        static KIND: $crate::nn::layers::builtin::Builtin = $crate::nn::layers::builtin::Builtin {
            name: stringify!($name),
            forward: |$module, arguments| {
                $crate::nn::layers::builtin::layer!(@bind arguments, $(..$arguments)? $($tensor),*);
                $crate::signature::Returned::into_result($forward)
            },
            extra_repr: $crate::nn::layers::builtin::layer!(@extra $($extra_repr)?),
        };
        KIND.create(&[$((stringify!($setting), $setting.into())),*])
    }};
}

pub(super) use script_layer;
