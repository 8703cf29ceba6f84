//! A C function that is looked up on first use, and whose result is checked.

use std::ffi::c_void;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use super::loader::{Group, Toolkit};
use super::types::{CType, Char, HcclResult, Status, copy_text};
use crate::error::{CannError, Error, Result};

/// A function's type as C spells it.
pub struct Prototype {
    /// The symbol.
    pub name: &'static str,
    /// The type of the result.
    pub result: String,
    /// The type of each parameter.
    pub parameters: Vec<String>,
}

/// A C function pointer type.
pub(crate) trait Signature: Copy + Send + Sync + 'static {
    fn prototype(name: &'static str) -> Prototype;
}

macro_rules! signatures {
    () => { signatures!(@one); };
    ($first:ident $($rest:ident)*) => {
        signatures!(@one $first $($rest)*);
        signatures!($($rest)*);
    };
    (@one $($parameter:ident)*) => {
        impl<R: CType + 'static, $($parameter: CType + 'static),*> Signature
            for unsafe extern "C" fn($($parameter),*) -> R
        {
            fn prototype(name: &'static str) -> Prototype {
                Prototype { name, result: R::spelling(), parameters: vec![$($parameter::spelling()),*] }
            }
        }
    };
}

signatures!(A B C D E F G H I J K L M N O P Q S T U V W X Y Z A2 B2 C2);

pub(crate) struct Function<F> {
    name: &'static str,
    group: Group,
    pointer: OnceLock<Option<F>>,
    has_succeeded: AtomicBool,
}

impl<F: Signature> Function<F> {
    /// # Safety
    /// `F` is the type of the C function `name`. A test checks that for every binding.
    pub const unsafe fn new(name: &'static str, group: Group) -> Self {
        Self { name, group, pointer: OnceLock::new(), has_succeeded: AtomicBool::new(false) }
    }

    #[inline]
    pub fn pointer(&self) -> Result<F> {
        let found = self.pointer.get_or_init(|| {
            let address = Toolkit::get().ok()?.symbol(self.group, self.name)?;
            // SAFETY: `F` is a function pointer, of this symbol's type by the promise made to `new`.
            Some(unsafe { std::mem::transmute_copy::<*mut c_void, F>(&address) })
        });
        found.ok_or(Error::MissingFunction(self.name))
    }

    #[inline]
    pub fn check<R: Outcome>(&self, returned: R) -> Result<R::Value> {
        let value = returned.value().map_err(|code| failure(self.name, code))?;
        if !self.has_succeeded.load(Ordering::Relaxed) {
            self.has_succeeded.store(true, Ordering::Relaxed);
        }
        Ok(value)
    }
}

/// A binding of any type, for listing.
pub(crate) trait Binding: Sync {
    fn name(&self) -> &'static str;
    fn group(&self) -> Group;
    fn is_present(&self) -> bool;
    /// Whether any call of it has, in this process.
    #[cfg(feature = "samples")]
    fn has_succeeded(&self) -> bool;
    fn prototype(&self) -> Prototype;
}

impl<F: Signature> Binding for Function<F> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn group(&self) -> Group {
        self.group
    }

    fn is_present(&self) -> bool {
        self.pointer().is_ok()
    }

    #[cfg(feature = "samples")]
    fn has_succeeded(&self) -> bool {
        self.has_succeeded.load(Ordering::Relaxed)
    }

    fn prototype(&self) -> Prototype {
        F::prototype(self.name)
    }
}

/// How a C result tells success from failure.
pub(crate) trait Outcome {
    type Value;
    /// The useful value, or the status code if there is one.
    fn value(self) -> std::result::Result<Self::Value, Option<i32>>;
}

impl Outcome for Status {
    type Value = ();
    fn value(self) -> std::result::Result<(), Option<i32>> {
        if self == Self::SUCCESS { Ok(()) } else { Err(Some(self.0)) }
    }
}

impl Outcome for HcclResult {
    type Value = ();
    fn value(self) -> std::result::Result<(), Option<i32>> {
        Status(self.0).value()
    }
}

impl<T> Outcome for *mut T {
    type Value = Self;
    fn value(self) -> std::result::Result<Self, Option<i32>> {
        if self.is_null() { Err(None) } else { Ok(self) }
    }
}

impl Outcome for *const Char {
    type Value = Self;
    fn value(self) -> std::result::Result<Self, Option<i32>> {
        Ok(self)
    }
}

impl Outcome for () {
    type Value = ();
    fn value(self) -> std::result::Result<(), Option<i32>> {
        Ok(())
    }
}

/// Collects CANN's message at once: it is per thread, and the next call discards it.
#[cold]
fn failure(function: &'static str, code: Option<i32>) -> Error {
    // SAFETY: the function takes nothing, and its text is copied before any other call.
    let message = unsafe { super::sys::aclGetRecentErrMsg().map(|text| copy_text(text)) };
    CannError { function, code, message: message.unwrap_or_default() }.into()
}

/// Declares C functions. Each becomes an `unsafe fn` that returns a checked `Result`, and an entry of `BINDINGS`.
macro_rules! functions {
    ($($group:ident { $(fn $name:ident($($parameter:ident: $type:ty),* $(,)?) -> $result:ty;)* })*) => {
        $($(
            pub(crate) mod $name {
                use super::*;
                pub(crate) static FUNCTION: Function<unsafe extern "C" fn($($type),*) -> $result> =
                    // SAFETY: the declaration is checked against CANN's prototypes through `BINDINGS`.
                    unsafe { Function::new(stringify!($name), Group::$group) };
            }

            #[inline]
            pub(crate) unsafe fn $name($($parameter: $type),*) -> Result<<$result as Outcome>::Value> {
                let function = $name::FUNCTION.pointer()?;
                // SAFETY: the caller upholds the C function's contract.
                $name::FUNCTION.check(unsafe { function($($parameter),*) })
            }
        )*)*

        pub(crate) static BINDINGS: &[&dyn Binding] = &[$($(&$name::FUNCTION,)*)*];
    };
}

pub(super) use functions;
