//! Structs with typed fields as modules.
//!
//! The module's attributes stay the one truth, and the struct is read from them for each call. So a child that is
//! replaced by name, as an adapter does it, takes effect, and a deep copy computes with its own parameters.

use std::marker::PhantomData;

use super::layers::basic::ModuleList;
use super::{Layer, Module};
use crate::base::Result;
use crate::tensor::Tensor;
use crate::value::{Arguments, Value};

/// What a field of a [`module!`](super::module) struct can be.
///
/// [`Module`] and the layers are children, and a `Vec<Module>` is a [`ModuleList`]. A [`Tensor`] is a parameter if
/// [`parameter`](super::parameter) made it, and otherwise a buffer. Numbers, bools and strings are plain attributes.
/// Any of them may be in an `Option`.
pub trait Field: Sized {
    /// Makes the value the attribute `name` of `module`.
    fn store(self, module: &Module, name: &str) -> Result<()>;

    /// The attribute as it is now.
    fn load(module: &Module, name: &str) -> Result<Self>;
}

macro_rules! attribute_fields {
    ($($type:ty),+) => {$(
        impl Field for $type {
            fn store(self, module: &Module, name: &str) -> Result<()> {
                module.set_attribute(name, self)
            }

            fn load(module: &Module, name: &str) -> Result<Self> {
                module.get(name)
            }
        }
    )+};
}

attribute_fields!(Module, Value, bool, i64, usize, f64, String);

impl Field for Tensor {
    fn store(self, module: &Module, name: &str) -> Result<()> {
        if self.is_parameter() {
            module.register_parameter(name, self)
        } else {
            module.register_buffer(name, self, true)
        }
    }

    fn load(module: &Module, name: &str) -> Result<Self> {
        module.get(name)
    }
}

impl Field for Vec<Module> {
    fn store(self, module: &Module, name: &str) -> Result<()> {
        module.add_module(name, ModuleList::new(self)?)
    }

    fn load(module: &Module, name: &str) -> Result<Self> {
        Ok(module.child(name)?.child_entries().into_iter().map(|(_, child)| child).collect())
    }
}

impl<T: Field> Field for Option<T> {
    fn store(self, module: &Module, name: &str) -> Result<()> {
        self.map_or_else(|| module.set_attribute(name, ()), |value| value.store(module, name))
    }

    fn load(module: &Module, name: &str) -> Result<Self> {
        match module.attribute(name) {
            None if module.parametrizations_of(name).is_none() => Ok(None),
            Some(Value::None) => Ok(None),
            _ => T::load(module, name).map(Some),
        }
    }
}

/// A struct that [`module!`](super::module) declared, which implements this.
pub trait Typed: Sized + 'static {
    /// The struct's name.
    const NAME: &'static str;

    /// Registers every field in `module`.
    fn store(self, module: &Module) -> Result<()>;

    /// The fields as `module` has them now. They are handles, so nothing is copied.
    fn from_module(module: &Module) -> Result<Self>;
}

/// The computation of a [`module!`](super::module) struct from one tensor to one tensor.
pub trait Forward: Typed {
    /// The computation.
    fn forward(&self, input: &Tensor) -> Result<Tensor>;
}

/// The computation of a [`module!`](super::module) struct with any arguments. [`Forward`] implies it.
pub trait Compute: Typed {
    /// The computation. `module` has the training flag.
    fn compute(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value>;

    /// The module, which prints under the struct's name.
    fn into_module(self) -> Result<Module> {
        self.into_module_named(Self::NAME)
    }

    /// The module, with another class name.
    fn into_module_named(self, class_name: impl Into<String>) -> Result<Module> {
        let module = Module::with_layer(TypedLayer::<Self>(class_name.into(), PhantomData));
        self.store(&module).map(|()| module)
    }
}

impl<T: Forward> Compute for T {
    fn compute(&self, _: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let [input] = arguments.tensors(["input"])?;
        self.forward(input).map(Value::from)
    }
}

struct TypedLayer<T>(String, PhantomData<fn() -> T>);

impl<T: Compute> Layer for TypedLayer<T> {
    fn class_name(&self) -> &str {
        &self.0
    }

    fn forward(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        T::from_module(module)?.compute(module, arguments)
    }
}

impl Module {
    /// The fields, if the module was made from a `T`.
    pub fn typed<T: Compute>(&self) -> Result<Option<T>> {
        self.layer::<TypedLayer<T>>().map(|_| T::from_module(self)).transpose()
    }
}

/// Declares a struct whose [`Field`]s are a module's children, parameters and settings, under their own names.
///
/// Implement [`Forward`] or [`Compute`] for it, and `into_module` gives an ordinary [`Module`]. Write
/// `field as "name": Type` for a name that Rust does not allow.
///
/// ```
/// use mindtorch::nn::{self, Compute, Forward, Linear, Typed};
/// use mindtorch::{Result, Tensor};
///
/// nn::module! {
///     struct Scaled {
///         head: Linear,
///         gain: Tensor,
///     }
/// }
///
/// impl Forward for Scaled {
///     fn forward(&self, x: &Tensor) -> Result<Tensor> {
///         self.head.forward(x)?.mul(&self.gain)
///     }
/// }
///
/// let net = Scaled { head: Linear::new(4, 2)?, gain: nn::parameter(&mindtorch::ones(2, ())?)? }.into_module()?;
/// assert_eq!(net.forward(&mindtorch::ones([3, 4], ())?)?.shape(), [3, 2]);
/// assert_eq!(net.named_parameters()[1].0, "head.weight");
///
/// // A copy has its own fields, and a child that is replaced by name takes effect.
/// let copy = net.deep_copy()?;
/// assert!(!Scaled::from_module(&copy)?.gain.is_same(&Scaled::from_module(&net)?.gain));
/// copy.add_module("head", Linear::new(5, 2)?)?;
/// assert_eq!(copy.forward(&mindtorch::ones([3, 5], ())?)?.shape(), [3, 2]);
/// # Ok::<(), mindtorch::Error>(())
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __module {
    (@name $field:ident) => { stringify!($field) };
    (@name $field:ident $name:literal) => { $name };
    ($(
        $(#[$meta:meta])*
        $visibility:vis struct $struct:ident {
            $($(#[$field_meta:meta])* $field_visibility:vis $field:ident $(as $name:literal)?: $type:ty),+ $(,)?
        }
    )+) => {$(
        $(#[$meta])*
        $visibility struct $struct {
            $($(#[$field_meta])* $field_visibility $field: $type,)+
        }

        impl $crate::nn::Typed for $struct {
            const NAME: &'static str = stringify!($struct);

            fn store(self, module: &$crate::nn::Module) -> $crate::Result<()> {
                $($crate::nn::Field::store(self.$field, module, $crate::__module!(@name $field $($name)?))?;)+
                Ok(())
            }

            fn from_module(module: &$crate::nn::Module) -> $crate::Result<Self> {
                Ok(Self { $($field: $crate::nn::Field::load(module, $crate::__module!(@name $field $($name)?))?,)+ })
            }
        }
    )+};
}

#[doc(inline)]
#[doc(inline)]
pub use __module as module;
