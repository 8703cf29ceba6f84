//! `numpy()` gives a tensor, so what comes from it is followed, to warn of the methods that NumPy means otherwise.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

use super::convert::is_tensor;
use super::{Args, Dynamic, Handle};

thread_local! {
    /// The values that would be NumPy's arrays in Python, by address.
    static ARRAYS: RefCell<FxHashMap<usize, Weak<Handle>>> = RefCell::default();
    static ARE_ANY: Cell<bool> = const { Cell::new(false) };
}

/// Whether the value would be one of NumPy's arrays in Python.
#[inline]
pub(crate) fn is_array(value: &Dynamic) -> bool {
    let Dynamic::Handle(handle) = value else { return false };
    ARE_ANY.get() && ARRAYS.with_borrow(|arrays| arrays.contains_key(&Arc::as_ptr(handle).addr()))
}

/// Gives back the result of an operation, and remembers it if that was NumPy's.
#[inline]
pub(crate) fn follow(result: Dynamic, is_numpys: bool) -> Dynamic {
    if let (Dynamic::Handle(handle), true) = (&result, is_numpys && is_tensor(&result)) {
        ARE_ANY.set(true);
        ARRAYS.with_borrow_mut(|arrays| {
            if arrays.len() == arrays.capacity() {
                arrays.retain(|_, array| array.strong_count() > 0);
                arrays.reserve(arrays.len() + 1);
            }
            arrays.insert(Arc::as_ptr(handle).addr(), Arc::downgrade(handle));
        });
    }
    result
}

/// What NumPy's method of this name would do, if that differs for these arguments, and what to write for it.
pub(crate) fn difference(method: &str, args: &Args) -> Option<&'static str> {
    let has = |wanted: &str| args.keywords.iter().any(|(keyword, _)| **keyword == *wanted);
    let has_axis = !args.positional.is_empty() || has("dim") || has("axis");
    Some(match method {
        "std" | "var" if !has("correction") && !has("unbiased") => "divides by n, not n - 1; add `correction=0`",
        "max" | "min" if has_axis => "gives no indices; write `amax` or `amin`",
        "sort" => "sorts in place; write `a = a.sort().values`",
        "transpose" => "takes the new order of all axes; write `permute`",
        "repeat" => "repeats each element; write `repeat_interleave`",
        "nonzero" if !has("as_tuple") => "gives one array per axis; add `as_tuple=True`",
        _ => return None,
    })
}
