//! NumPy's scalars and arrays in a pickle.

use super::globals::{Global, NumPy};
use super::graph::{Id, Node, Pickle};
use crate::base::Shape;
use crate::io::checkpoint::arrays::{Array, Element};

pub(super) struct Pickled {
    pub(super) array: Array,
    /// The bytes, or for objects their list.
    pub(super) content: Id,
    pub(super) is_scalar: bool,
}

/// `None` for anything else, such as an array of dates.
pub(super) fn describe(pickle: &Pickle, id: Id) -> Option<Pickled> {
    let (Global::NumPy(how), arguments, call) = pickle.call(id)? else { return None };
    let state = call.state.and_then(|state| pickle.items(state).ok()).unwrap_or_default();
    let (dtype, shape, is_fortran, content) = match (how, arguments, state) {
        (NumPy::Scalar, &[dtype, content], _) => (dtype, None, false, content),
        (NumPy::Array, _, &[_, shape, dtype, order, content]) => {
            (dtype, Some(shape), matches!(pickle.nodes[order], Node::Bool(true) | Node::Int(1)), content)
        }
        (NumPy::FromBuffer, &[content, dtype, shape, order], _) => {
            (dtype, Some(shape), pickle.text(order).ok()? == "F", content)
        }
        _ => return None,
    };
    let (Global::NumPy(NumPy::DType), &[code, ..], dtype) = pickle.call(dtype)? else { return None };
    let element = Element::named(pickle.text(code).ok()?)?;
    let is_big_endian = pickle.text(*pickle.items(dtype.state?).ok()?.get(1)?).ok()? == ">";
    // Objects are listed row by row, whatever the array's order.
    let is_fortran = is_fortran && !matches!(element, Element::Object);
    let (is_scalar, shape) =
        (shape.is_none(), shape.map_or(Ok(Default::default()), |shape| pickle.counts(shape)).ok()?);
    let array = Array { element, is_big_endian, shape: Shape(shape), is_fortran };
    Some(Pickled { array, content, is_scalar })
}

impl Pickled {
    /// Its bytes, unless they are not as many as its shape needs or are too large for int64.
    pub(super) fn bytes(&self, pickle: &Pickle) -> Option<Vec<u8>> {
        let bytes = pickle
            .bytes(self.content)
            .filter(|bytes| self.array.size().is_ok_and(|size| size == bytes.len() as u64))?;
        let is_widest = matches!(self.array.element, Element::Number(stored) if stored.torch == "uint64");
        let mut highest = bytes.iter().skip(if self.array.is_big_endian { 0 } else { 7 }).step_by(8);
        (self.is_scalar || !is_widest || highest.all(|&byte| byte < 0x80)).then_some(bytes)
    }
}
