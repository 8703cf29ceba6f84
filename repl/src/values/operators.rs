//! Operators, for every pair of operands.

use std::sync::OnceLock;

use mindtorch::internal::{FromValue, Kind, Overloads, apply_operator};
use mindtorch::{Operand, Value};

use super::calls::call_special;
use super::compare::{contains, equal, holds, order, order_of_texts};
use super::convert::{as_array, as_scalar, is_tensor};
use super::foreign::weight;
use super::{
    Args, Array, Dynamic, Form, Handle, Held, List, Map, Purpose, Result, as_number, as_text, handle, library, methods,
    text, to_index, to_value, truth, type_name,
};
use crate::fault::{Fault, fail, fault};
use crate::python::MAX_LENGTH;
use crate::python::numbers;
use crate::python::slice::Span;
use crate::syntax::{BinaryOp, UnaryOp};

/// An operator's function in `torch`, and the stem of its special methods, as in `__add__`.
fn names(op: BinaryOp) -> Option<(&'static str, &'static str)> {
    Some(match op {
        BinaryOp::Add => ("add", "add"),
        BinaryOp::Sub => ("sub", "sub"),
        BinaryOp::Mul => ("mul", "mul"),
        BinaryOp::Div => ("div", "truediv"),
        BinaryOp::Rem => ("remainder", "mod"),
        BinaryOp::Pow => ("pow", "pow"),
        BinaryOp::MatMul => ("matmul", "matmul"),
        BinaryOp::BitAnd => ("bitwise_and", "and"),
        BinaryOp::BitOr => ("bitwise_or", "or"),
        BinaryOp::BitXor => ("bitwise_xor", "xor"),
        BinaryOp::Shl => ("bitwise_left_shift", "lshift"),
        BinaryOp::Shr => ("bitwise_right_shift", "rshift"),
        BinaryOp::Eq => ("eq", "eq"),
        BinaryOp::Ne => ("ne", "ne"),
        BinaryOp::Lt => ("lt", "lt"),
        BinaryOp::Le => ("le", "le"),
        BinaryOp::Gt => ("gt", "gt"),
        BinaryOp::Ge => ("ge", "ge"),
        _ => return None,
    })
}

/// The comparison that holds for swapped operands.
fn mirrored(op: BinaryOp) -> BinaryOp {
    match op {
        BinaryOp::Lt => BinaryOp::Gt,
        BinaryOp::Le => BinaryOp::Ge,
        BinaryOp::Gt => BinaryOp::Lt,
        BinaryOp::Ge => BinaryOp::Le,
        other => other,
    }
}

/// The rows behind an operator on tensors, and behind its in-place form.
fn tensor_rows(op: BinaryOp) -> [Option<&'static Overloads>; 2] {
    static ROWS: [OnceLock<[Option<&Overloads>; 2]>; BinaryOp::COUNT] = [const { OnceLock::new() }; BinaryOp::COUNT];
    *ROWS[op as usize].get_or_init(|| {
        let Some((name, _)) = names(op) else { return [None; 2] };
        [library::lookup("torch", name, Kind::Function), library::lookup("Tensor", &format!("{name}_"), Kind::Function)]
    })
}

fn is_tensor_pair(left: &Dynamic, right: &Dynamic) -> bool {
    with_operands(left, right, |_, _| ()).is_some()
}

fn unsupported(symbol: &str, left: &Dynamic, right: &Dynamic) -> Fault {
    let advice = match symbol {
        _ if (is_tensor(left) && right.is_array()) || (left.is_array() && is_tensor(right)) => {
            "; make the array a tensor with `torch.tensor(...)`"
        }
        _ => "",
    };
    fault!("`{symbol}` does not work between {} and {}{advice}", type_name(left), type_name(right))
}

/// Any operator but `&&`, `||` and `??`.
#[inline]
pub(crate) fn binary(op: BinaryOp, left: Dynamic, right: Dynamic) -> Result {
    if let (Dynamic::Int(a), Dynamic::Int(b)) = (&left, &right)
        && let Some(result) = on_integers(op, *a, *b)
    {
        return Ok(result);
    }
    on_any(op, left, right)
}

/// What loops do most, if it neither fails nor needs Python's rules.
#[inline]
fn on_integers(op: BinaryOp, a: i64, b: i64) -> Option<Dynamic> {
    Some(match op {
        BinaryOp::Add => a.checked_add(b)?.into(),
        BinaryOp::Sub => a.checked_sub(b)?.into(),
        BinaryOp::Mul => a.checked_mul(b)?.into(),
        BinaryOp::Eq | BinaryOp::Ne | BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge => {
            holds(op, Some(a.cmp(&b))).into()
        }
        _ => return None,
    })
}

fn on_any(op: BinaryOp, left: Dynamic, right: Dynamic) -> Result {
    match op {
        BinaryOp::In | BinaryOp::NotIn => return Ok((contains(&right, &left)? == (op == BinaryOp::In)).into()),
        BinaryOp::Range | BinaryOp::RangeInclusive => return range(&left, &right, op == BinaryOp::RangeInclusive),
        _ => {}
    }
    if ((op.is_arithmetic() && op != BinaryOp::MatMul) || op.is_bitwise())
        && let Some(result) = with_operands(&left, &right, |a, b| apply_operator(op.symbol(), a, b))
    {
        return Ok(left.reused_for(Handle::Library(result?.into())));
    }
    if let Some(result) = on_tensors(op, &left, &right) {
        return result;
    }
    if let Some(order) = op.is_comparison().then(|| order_of_texts(&left, &right)).flatten() {
        return Ok(holds(op, Some(order)).into());
    }
    if let (Some(a), Some(b)) = (as_number(&left), as_number(&right)) {
        if op.is_comparison() {
            return Ok(holds(op, a.compare(b)).into());
        }
        let result = numbers::arithmetic(op, a, b).ok_or_else(|| unsupported(op.symbol(), &left, &right))??;
        let stays_bool = op.is_bitwise() && left.is_bool() && right.is_bool();
        return Ok(if stays_bool { (result.to_f64() != 0.0).into() } else { result.into() });
    }
    match overloaded(op, &left, &right)? {
        Some(result) => Ok(result),
        None => on_containers(op, as_array(left), as_array(right)),
    }
}

/// Lends two tensors, or a tensor and a number, as operands. Gives `None` for any other pair.
#[inline]
fn with_operands<T>(left: &Dynamic, right: &Dynamic, apply: impl FnOnce(Operand, Operand) -> T) -> Option<T> {
    fn operand<'a>(value: &Dynamic, handle: Option<&'a Handle>, other: &Dynamic) -> Option<Operand<'a>> {
        match handle {
            Some(Handle::Library(Value::Tensor(tensor))) => Some(tensor.into()),
            Some(Handle::Library(complex)) if is_tensor(other) => Operand::from_value(complex).ok()?,
            Some(_) => None,
            None => as_scalar(value).map(Operand::from),
        }
    }
    let (a, b) = (handle(left), handle(right));
    a.or(b)?;
    Some(apply(operand(left, a, right)?, operand(right, b, left)?))
}

/// An operator that has a row, between two tensors or a tensor and a number. Gives `None` for anything else.
#[inline]
fn on_tensors(op: BinaryOp, left: &Dynamic, right: &Dynamic) -> Option<Result> {
    if !is_tensor_pair(left, right) {
        return None;
    }
    let swaps = op.is_comparison() && !is_tensor(left);
    let (op, left, right) = if swaps { (mirrored(op), right, left) } else { (op, left, right) };
    Some(library::invoke(tensor_rows(op)[0]?, &[lent_value(left), lent_value(right)]))
}

fn lent_value(value: &Dynamic) -> Value {
    handle(value).map_or_else(|| as_scalar(value).into(), |handle| handle.clone().into_value())
}

fn range(start: &Dynamic, stop: &Dynamic, inclusive: bool) -> Result {
    let (start, stop) = (to_index(start, "the start of a range")?, to_index(stop, "the end of a range")?);
    let stop = stop.checked_add(inclusive.into()).ok_or_else(numbers::overflow)?;
    Ok(Handle::Range(Span::new(start, stop, 1)?).into())
}

/// Calls `__add__` and its kin, of the left operand or else of the right.
fn overloaded(op: BinaryOp, left: &Dynamic, right: &Dynamic) -> Result<Option<Dynamic>> {
    let attempt = |receiver: &Dynamic, prefix: &str, op, other: &Dynamic| match (handle(receiver), names(op)) {
        (Some(receiver), Some((_, stem))) => {
            call_special(receiver, &format!("__{prefix}{stem}__"), Args::of([other.clone()]))
        }
        _ => Ok(None),
    };
    if let Some(result) = attempt(left, "", op, right)? {
        return Ok(Some(result));
    }
    match attempt(right, if op.is_comparison() { "" } else { "r" }, mirrored(op), left)? {
        None if op == BinaryOp::Ne => {
            overloaded(BinaryOp::Eq, left, right)?.map(|is_equal| Ok((!truth(&is_equal)?).into())).transpose()
        }
        result => Ok(result),
    }
}

fn is_dict(value: &Dynamic) -> bool {
    matches!(handle(value), Some(Handle::Library(Value::Dict(_))))
}

fn on_containers(op: BinaryOp, mut left: Dynamic, right: Dynamic) -> Result {
    let is_text = |value: &Dynamic| value.is_string() || value.is_char();
    let is_sequence = |value: &Dynamic| value.is_array() || is_text(value);
    match op {
        _ if left.is_timestamp() && !right.is_unit() => {}
        BinaryOp::Eq | BinaryOp::Ne => return Ok((equal(&left, &right)? == (op == BinaryOp::Eq)).into()),
        _ if op.is_comparison() => return Ok(order(op, &left, &right)?.into()),
        BinaryOp::Add if (left.is_array() && right.is_array()) || (left.is_map() && right.is_map()) => {
            return joined(left, right);
        }
        BinaryOp::BitOr if is_dict(&left) && is_dict(&right) => {
            return super::dict(super::entries(left)?.into_iter().chain(super::entries(right)?));
        }
        // Rhai joins text with anything.
        BinaryOp::Add if is_text(&left) || is_text(&right) => {
            if !left.is_string() {
                left = text(&left)?.into();
            }
            return append_text(&mut left, &text(&right)?).map(|()| left);
        }
        BinaryOp::Rem if is_text(&left) => return Ok(methods::text::percent(&text(&left)?, &right)?.into()),
        BinaryOp::Mul if is_sequence(&left) && right.is_int() => return repeat(&left, &right),
        BinaryOp::Mul if left.is_int() && is_sequence(&right) => return repeat(&right, &left),
        _ if left.as_blob().is_some() => {}
        _ => return Err(unsupported(op.symbol(), &left, &right)),
    }
    let result = methods::call_standard(op.symbol(), &mut Args::of([left.clone(), right.clone()]))?;
    result.ok_or_else(|| unsupported(op.symbol(), &left, &right))
}

/// `+` of two arrays or two maps.
fn joined(left: Dynamic, right: Dynamic) -> Result {
    match (left, right) {
        (Dynamic::List(left), Dynamic::List(right)) => {
            let (form, mut items) = (left.form().joined(right.form()), left.into_elements()?);
            reserve(&mut items, right.len())?;
            items.extend(right.into_elements()?);
            Ok(List::new(items, form).into())
        }
        (Dynamic::Map(left), Dynamic::Map(right)) => {
            Ok(Map::new(left.into_elements()?.into_iter().chain(right.into_elements()?).collect(), Form::List).into())
        }
        (left, right) => Err(unsupported("+", &left, &right)),
    }
}

/// Appends to text, without a copy if nothing else holds it.
pub(crate) fn append_text(target: &mut Dynamic, more: &str) -> Result<()> {
    let Dynamic::Text(text) = target else { fail!("this {} is no longer text", type_name(target)) };
    let length = text.len().checked_add(more.len());
    check_length(length)?;
    super::make_room(text.cost_of_pushing(more))?;
    if text.try_push(more) { Ok(()) } else { fail!("there is no memory for a text of {} bytes", length.unwrap_or(0)) }
}

#[inline]
pub(crate) fn check_length(length: Option<usize>) -> Result<()> {
    match length {
        Some(..=MAX_LENGTH) => Ok(()),
        _ => fail!("an array or text can have at most {MAX_LENGTH} elements; use a tensor for more"),
    }
}

fn repeat(sequence: &Dynamic, count: &Dynamic) -> Result {
    let count = usize::try_from(to_index(count, "a count")?.max(0)).unwrap_or(usize::MAX);
    if let Some(text) = as_text(sequence) {
        check_length(text.len().checked_mul(count))?;
        super::make_room(text.len() * count)?;
        return Ok(text.repeat(count).into());
    }
    let items = sequence.as_list().cloned().unwrap_or_default();
    // Arrays inside it count too, since a change to each would copy it.
    check_length(weight(sequence).and_then(|weight| weight.checked_mul(count)))?;
    let mut repeated = Array::new();
    reserve(&mut repeated, items.len() * count)?;
    repeated.extend(items.iter().cycle().take(items.len() * count).cloned());
    Ok(List::new(repeated, items.form().derived()).into())
}

/// Makes room for `more` elements, within the limit and the memory.
#[inline]
pub(crate) fn reserve(items: &mut Array, more: usize) -> Result<()> {
    check_length(items.len().checked_add(more))?;
    super::make_room(more * size_of::<Dynamic>())?;
    items.try_reserve(more).map_err(|_| fault!("there is no memory for an array of {} elements", items.len() + more))
}

pub(crate) fn unary(op: UnaryOp, operand: Dynamic) -> Result {
    use numbers::Number::{Float, Int};
    let (function, special) = match (op, as_number(&operand)) {
        (UnaryOp::Not, _) if !is_tensor(&operand) => return Ok((!truth(&operand)?).into()),
        (UnaryOp::Minus, Some(Int(value))) => return Ok(value.checked_neg().ok_or_else(numbers::overflow)?.into()),
        (UnaryOp::Minus, Some(Float(value))) => return Ok((-value).into()),
        (UnaryOp::Plus, Some(number)) => return Ok(number.into()),
        (UnaryOp::Invert, Some(Int(value))) => return Ok((!value).into()),
        (UnaryOp::Not, _) => return logical_not(operand),
        (UnaryOp::Plus, _) if is_tensor(&operand) => return Ok(operand),
        (UnaryOp::Plus, _) => ("", "__pos__"),
        (UnaryOp::Minus, _) => ("neg", "__neg__"),
        (UnaryOp::Invert, _) => ("bitwise_not", "__invert__"),
    };
    let method = if is_tensor(&operand) { function } else { special };
    let result = handle(&operand).map(|operand| call_special(operand, method, Args::default())).transpose()?;
    result.flatten().ok_or_else(|| fault!("`{}` does not work on {}", op.symbol(), type_name(&operand)))
}

/// `!mask`. On other tensors Python's `not` and `~` disagree, so `!` takes those only where just `not` makes sense.
fn logical_not(tensor: Dynamic) -> Result {
    let is_mask = matches!(
        handle(&tensor),
        Some(Handle::Library(Value::Tensor(tensor))) if tensor.dtype() == mindtorch::DType::Bool
    );
    if is_mask { unary(UnaryOp::Invert, tensor) } else { Ok((!truth(&tensor)?).into()) }
}

/// Python's `//`.
pub(crate) fn floor_div(left: Dynamic, right: Dynamic) -> Result {
    if let (Some(a), Some(b)) = (as_number(&left), as_number(&right)) {
        return Ok(numbers::floor_div(a, b)?.into());
    }
    let quotient = with_operands(&left, &right, |a, b| apply_operator("//", a, b));
    Ok(Handle::Library(quotient.ok_or_else(|| unsupported("floor_div", &left, &right))??.into()).into())
}

/// The outcome of an assignment such as `+=`.
pub(crate) enum Updated {
    /// The target itself has changed.
    InPlace(Dynamic),
    New(Dynamic),
}

pub(crate) fn update(op: BinaryOp, target: Dynamic, operand: Dynamic) -> Result<Updated> {
    if is_tensor(&target) {
        // As in PyTorch, `@=` makes a new tensor. No other operator may do that in silence.
        if op != BinaryOp::MatMul {
            let rows = tensor_rows(op)[1].filter(|_| is_tensor_pair(&target, &operand));
            let rows = rows.ok_or_else(|| unsupported(&format!("{}=", op.symbol()), &target, &operand))?;
            return library::invoke(rows, &[to_value(target), to_value(operand)]).map(Updated::InPlace);
        }
    } else if let (Some(dict @ Handle::Library(Value::Dict(_))), BinaryOp::BitOr) = (handle(&target), op) {
        super::call_method(dict, "update", &mut Args::of([operand]))?;
        return Ok(Updated::InPlace(target));
    } else if let (Some(receiver), Some((_, stem))) = (handle(&target), names(op))
        && let Some(result) = call_special(receiver, &format!("__i{stem}__"), Args::of([operand.clone()]))?
    {
        let is_same = handle(&result).is_some_and(|result| super::compare::same_handle(result, receiver));
        return Ok(if is_same { Updated::InPlace(result) } else { Updated::New(result) });
    }
    binary(op, target, operand).map(Updated::New)
}

/// Whether `target += ...` adds elements, which must not copy the target.
pub(crate) fn grows_in_place(op: BinaryOp, target: &Dynamic) -> bool {
    op == BinaryOp::Add && matches!(target, Dynamic::List(_) | Dynamic::Map(_) | Dynamic::Text(_))
}

fn is_tuple(value: &Dynamic) -> bool {
    as_array(value.clone()).as_list().is_some_and(List::is_tuple)
}

/// `+=` on an array, a map or text. As in Rhai, an array takes what has no items as one element.
pub(crate) fn grow(target: &mut dyn Held, operand: Dynamic) -> Result<()> {
    let is_one = handle(&operand).is_none() && !operand.is_array() && !operand.is_string();
    let method = match target.value()? {
        Dynamic::Map(_) if operand.is_map() => "update",
        Dynamic::List(_) if is_one => "append",
        Dynamic::List(_) if operand.is_string() => {
            fail!("`+=` on an array is ambiguous for text; write `append` or `extend`")
        }
        // Python's `+=` joins two tuples.
        Dynamic::List(items) if items.form() == Form::GivenTuple && is_tuple(&operand) => {
            methods::call_plain_method(target, "extend", &mut Args::of([operand]))?;
            let restored = target.edit(Purpose::Change, |whole| {
                if let Dynamic::List(items) = whole {
                    items.set_form(Form::GivenTuple);
                }
                Ok(Dynamic::None)
            });
            return restored.map(drop);
        }
        Dynamic::List(_) => "extend",
        // An object may have `__radd__`.
        start @ Dynamic::Text(_) if handle(&operand).is_some() => {
            let whole = binary(BinaryOp::Add, start.clone(), operand)?;
            return target.edit(Purpose::Change, |text| Ok(std::mem::replace(text, whole))).map(drop);
        }
        Dynamic::Text(_) => {
            let more = text(&operand)?;
            return target.edit(Purpose::Change, |text| append_text(text, &more).map(Dynamic::from)).map(drop);
        }
        other => return Err(unsupported("+=", other, &operand)),
    };
    methods::call_plain_method(target, method, &mut Args::of([operand])).map(drop)
}
