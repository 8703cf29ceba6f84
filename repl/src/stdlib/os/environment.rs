//! The process's environment variables.

use std::fmt;
use std::sync::Arc;

use mindtorch::internal::{FromValue, OneOrMany, Rest, ensure, error, family};
use mindtorch::{Dict, Error, Object, ObjectType, Result, Value};

pub(super) use self::variables::get as variable;
use crate::stdlib::iterables::only;

#[cfg(not(target_family = "wasm"))]
mod variables {
    use std::env;

    pub fn get(name: &str) -> Option<String> {
        env::var_os(name).map(|value| value.to_string_lossy().into())
    }

    pub fn all() -> Vec<(String, String)> {
        env::vars_os().map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into())).collect()
    }

    pub fn put(name: &str, value: Option<&str>) {
        // SAFETY: Rust's readers take a lock, so the only hazard is a C library that reads the environment on a thread
        // of its own at this moment, as it is in Python. The change must be real: CANN takes its settings from here.
        unsafe {
            match value {
                Some(value) => env::set_var(name, value),
                None => env::remove_var(name),
            }
        }
    }
}

/// A browser has no environment, so it holds only what scripts have set.
#[cfg(target_family = "wasm")]
mod variables {
    use std::collections::BTreeMap;

    use parking_lot::Mutex;

    static VARIABLES: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());

    pub fn get(name: &str) -> Option<String> {
        VARIABLES.lock().get(name).cloned()
    }

    pub fn all() -> Vec<(String, String)> {
        VARIABLES.lock().clone().into_iter().collect()
    }

    pub fn put(name: &str, value: Option<&str>) {
        match value {
            Some(value) => VARIABLES.lock().insert(name.into(), value.into()),
            None => VARIABLES.lock().remove(name),
        };
    }
}

struct Environ;

impl ObjectType for Environ {
    fn type_name(&self) -> &'static str {
        "Environ"
    }

    fn repr(&self, _: &Object, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "environ({})", Value::from(snapshot()))
    }
}

type This = Arc<Environ>;

fn snapshot() -> Dict {
    variables::all().into_iter().collect()
}

fn unset(name: &str) -> Error {
    error!(Index, "the environment variable {name} is not set; `os.getenv({name:?}, default)` gives a default")
}

fn set(name: &str, value: &Value) -> Result<String> {
    let wrong = || error!(Argument, "an environment variable holds a string, not this {}", value.type_name());
    let value = String::from_value(value)?.ok_or_else(wrong)?;
    ensure!(!name.is_empty() && !name.contains(['=', '\0']), Argument, "{name:?} cannot name an environment variable");
    ensure!(!value.contains('\0'), Argument, "an environment variable cannot hold a zero byte");
    variables::put(name, Some(&value));
    Ok(value)
}

fn take(name: &str) -> Option<String> {
    variable(name).inspect(|_| variables::put(name, None))
}

family! {
    /// An environment variable, or the default if it is not set.
    /// >>> int(os.getenv("RANK", 0))
    [os] fn getenv(key: String, default: Value = None) => variable(&key).map_or(default, Value::from);
    /// The environment variables, which can be read and set as a dict's entries can.
    /// >>> os.environ.get("HOME")
    [os] get environ() => Object::new(Environ);
    /// The number of processors that this process may use.
    /// >>> os.cpu_count()
    [os] fn cpu_count() => std::thread::available_parallelism().map_or(1, usize::from);

    /// A variable, or the default if it is not set.
    /// >>> os.environ.get("RANK", "0")
    [Environ] fn get(_self: This, key: String, default: Value = None) => variable(&key).map_or(default, Value::from);
    /// Sets a variable unless it is set, and gives its value.
    /// >>> os.environ.setdefault("EXAMPLE_RUN", "first")
    [Environ] fn setdefault(_self: This, key: String, value: Value) => variable(&key).map_or_else(|| set(&key, &value), Ok);
    /// Removes a variable, and gives its value or else the default.
    /// >>> os.environ.pop("EXAMPLE_OLD", None)
    [Environ] fn pop(_self: This, key: String, default: Rest = [])
        => take(&key).map(Value::from).or(default.0.into_iter().next()).ok_or_else(|| unset(&key));
    /// The names of the variables.
    /// >>> os.environ.keys()
    [Environ] fn keys | __iter__(_self: This) => variables::all().into_iter().map(|(name, _)| name).collect::<Vec<_>>();
    /// The variables, each with its value.
    /// >>> os.environ.items()
    [Environ] fn items(_self: This)
        => variables::all().into_iter().map(|(name, value)| Value::tuple([name, value])).collect::<Vec<_>>();
    /// The variables as a dict.
    /// >>> os.environ.copy()
    [Environ] fn copy(_self: This) => snapshot();
    /// A variable that must be set.
    /// >>> os.environ["EXAMPLE_NAME"] = "first"; os.environ["EXAMPLE_NAME"]
    [Environ] fn __getitem__(_self: This, key: Vec<String>) => only(key).and_then(|key| variable(&key).ok_or_else(|| unset(&key)));
    /// Sets a variable.
    /// >>> os.environ["EXAMPLE_NAME"] = "first";
    [Environ] fn __setitem__(_self: This, key: Vec<String>, value: Value) => set(&only(key)?, &value).map(drop);
    /// Removes a variable that must be set.
    /// >>> os.environ["EXAMPLE_GONE"] = "1"; os.environ.__delitem__("EXAMPLE_GONE");
    [Environ] fn __delitem__(_self: This, key: OneOrMany<String>) => only(key.0).and_then(|key| take(&key).map(drop).ok_or_else(|| unset(&key)));
    /// Whether a variable is set.
    /// >>> "RANK" in os.environ
    [Environ] fn __contains__(_self: This, key: String) => variable(&key).is_some();
    /// The number of variables.
    /// >>> len(os.environ)
    [Environ] fn __len__(_self: This) => variables::all().len();
}
