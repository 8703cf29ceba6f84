//! `numpy()` gives a tensor, so what comes from it is followed, to warn of the methods that NumPy means otherwise.

use std::cell::{Cell, RefCell};

use mindtorch::internal::{WeakLink, address_of, link_to};
use mindtorch::{Tensor, Value};
use rustc_hash::FxHashMap;

use super::{Args, Dynamic, Handle, from_value, handle};

thread_local! {
    /// The tensors that would be NumPy's arrays in Python, by address. The links keep the addresses from being reused.
    static ARRAYS: RefCell<FxHashMap<usize, WeakLink>> = RefCell::default();
    static ARE_ANY: Cell<bool> = const { Cell::new(false) };
}

fn as_tensor(value: &Dynamic) -> Option<&Tensor> {
    if let Handle::Library(Value::Tensor(tensor)) = handle(value)? { Some(tensor) } else { None }
}

fn is_listed(tensor: &Tensor) -> bool {
    ARRAYS.with_borrow(|arrays| arrays.contains_key(&address_of(tensor)))
}

/// Whether the value would be one of NumPy's arrays in Python.
#[inline]
pub(crate) fn is_array(value: &Dynamic) -> bool {
    ARE_ANY.get() && as_tensor(value).is_some_and(is_listed)
}

/// Whether an operator on these would give an array: one of them is one, and neither is an ordinary tensor.
#[inline]
pub(crate) fn give_array(left: &Dynamic, right: &Dynamic) -> bool {
    ARE_ANY.get() && [left, right].into_iter().filter_map(as_tensor).map(is_listed).min() == Some(true)
}

/// Gives back the result of an operation, and remembers it if that was NumPy's.
#[inline]
pub(crate) fn follow(result: Dynamic, is_numpys: bool) -> Dynamic {
    if is_numpys {
        as_tensor(&result).into_iter().for_each(remember);
    }
    result
}

#[cold]
fn remember(tensor: &Tensor) {
    ARE_ANY.set(true);
    ARRAYS.with_borrow_mut(|arrays| {
        if arrays.len() == arrays.capacity() {
            arrays.retain(|_, array| array.address().is_some());
            arrays.reserve(arrays.len() + 1);
        }
        arrays.insert(address_of(tensor), link_to(tensor));
    });
}

/// For the result of `torch.as_tensor`, which may be the very array that it was given: a tensor on the same memory.
pub(crate) fn as_ordinary(result: Dynamic) -> Dynamic {
    match as_tensor(&result).filter(|tensor| is_listed(tensor) && !tensor.requires_grad()) {
        Some(array) => from_value(array.detach().into()),
        None => result,
    }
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
