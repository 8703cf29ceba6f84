//! What the configs of models, of generation and of adapters share.

use std::fmt;

use mindtorch::internal::{Copier, FromValue, ensure, error};
use mindtorch::{Dict, Object, ObjectType, Result, Value};

use crate::json::{text_of, to_json};

/// How one type of settings names and keeps its values.
pub(crate) struct Rules {
    pub type_name: &'static str,
    pub get: fn(&Dict, &str) -> Option<Value>,
    pub set: fn(&Dict, &str, Value) -> Result<()>,
}

/// Settings by name. It is a handle: clones share the values.
#[derive(Clone)]
pub struct Settings {
    pub(crate) values: Dict,
    pub(crate) rules: &'static Rules,
}

/// `value` as the type that the setting or argument `name` must have.
pub(crate) fn convert<T: FromValue>(name: &str, value: &Value) -> Result<T> {
    let converted = T::from_value(value).map_err(|cause| error!(Argument, "`{name}`: {cause}"))?;
    converted.ok_or_else(|| error!(Argument, "`{name}` must be {}, not {value}", T::expected()))
}

/// Whether a value is `None`, false or empty.
pub(crate) fn is_unset(value: &Value) -> bool {
    match value {
        Value::None | Value::Bool(false) => true,
        Value::List(items) | Value::Tuple(items) => items.is_empty(),
        Value::Dict(entries) => entries.is_empty(),
        _ => false,
    }
}

impl Settings {
    /// The value of a setting, if there is one of this name.
    pub fn get(&self, name: &str) -> Option<Value> {
        (self.rules.get)(&self.values, name)
    }

    /// Changes or adds a setting.
    pub fn set(&self, name: &str, value: impl Into<Value>) -> Result<()> {
        (self.rules.set)(&self.values, name, value.into())
    }

    /// A copy of all settings.
    pub fn to_dict(&self) -> Result<Dict> {
        Value::from(self.values.clone()).deep_copy()?.into_dict()
    }

    /// An absent setting reads as `None`.
    pub(crate) fn read<T: FromValue>(&self, name: &str) -> Result<T> {
        convert(name, &self.get(name).unwrap_or_default())
    }

    pub(crate) fn flag(&self, name: &str) -> Result<bool> {
        Ok(self.read::<Option<bool>>(name)?.unwrap_or(false))
    }

    /// A size that must not be 0.
    pub(crate) fn size(&self, name: &str) -> Result<usize> {
        let size = self.read(name)?;
        ensure!((1..1 << 31).contains(&size), Argument, "`{name}` must be at least 1 and below 2^31, not {size}");
        Ok(size)
    }

    pub(crate) fn entries(&self) -> Vec<(String, Value)> {
        self.values.items().into_iter().map(|(key, value)| (text_of(key.value()), value)).collect()
    }

    pub(crate) fn update(&self, entries: &Dict) -> Result<()> {
        entries.items().into_iter().try_for_each(|(key, value)| self.set(&text_of(key.value()), value))
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match to_json(&self.values.clone().into()) {
            Ok(json) => write!(f, "{} {json:#}", self.rules.type_name),
            Err(_) => write!(f, "<{}>", self.rules.type_name),
        }
    }
}

impl ObjectType for Settings {
    fn type_name(&self) -> &'static str {
        self.rules.type_name
    }

    fn repr(&self, _: &Object, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }

    fn deep_copy(&self, _: &Object, copier: &mut Copier) -> Result<Value> {
        let values = copier.copy(&self.values.clone().into())?.into_dict()?;
        Ok(Object::new(Self { values, rules: self.rules }).into())
    }
}

/// Declares a type that dereferences to [`Settings`], and that rows and modules can hold.
macro_rules! settings_type {
    ($(#[$meta:meta])* pub struct $name:ident: $rules:ident;) => {
        $(#[$meta])*
        #[derive(Clone, Debug)]
        pub struct $name($crate::config::Settings);

        impl $name {
            fn of(values: mindtorch::Dict) -> Self {
                Self($crate::config::Settings { values, rules: &$rules })
            }

            /// These settings, after [`Settings::set`](crate::Settings::set).
            pub fn with(self, name: &str, value: impl Into<mindtorch::Value>) -> mindtorch::Result<Self> {
                self.set(name, value).map(|()| self)
            }

            /// A copy that shares nothing with these settings.
            pub fn copy(&self) -> mindtorch::Result<Self> {
                self.to_dict().map(Self::of)
            }
        }

        impl std::ops::Deref for $name {
            type Target = $crate::config::Settings;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl From<$name> for mindtorch::Value {
            fn from(settings: $name) -> Self {
                mindtorch::Object::new(settings.0).into()
            }
        }

        impl mindtorch::internal::FromValue for $name {
            fn expected() -> String {
                format!("a {}", $rules.type_name)
            }

            fn from_value(value: &mindtorch::Value) -> mindtorch::Result<Option<Self>> {
                let settings = std::sync::Arc::<$crate::config::Settings>::from_value(value)?;
                Ok(settings.filter(|found| std::ptr::eq(found.rules, &$rules)).map(|found| Self((*found).clone())))
            }
        }

        impl mindtorch::nn::Field for $name {
            fn store(self, module: &mindtorch::nn::Module, name: &str) -> mindtorch::Result<()> {
                module.set_attribute(name, self)
            }

            fn load(module: &mindtorch::nn::Module, name: &str) -> mindtorch::Result<Self> {
                $crate::config::convert(name, &module.attribute(name).unwrap_or_default())
            }
        }
    };
}

pub(crate) use settings_type;
