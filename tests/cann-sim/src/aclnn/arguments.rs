//! The parameter types of a first phase, and the values that an operator gets for them.

use super::call::Call;
use super::call::Shown::{Object, Plain};
use super::describe;
use super::descriptors::{self, Array, FoundShape, Scalar, ScalarList, TensorList};
use crate::base::abi::*;
use crate::base::number::DType;
use crate::base::status::Result;
use crate::card::tensor::Tensor;

pub trait Argument: CType {
    type Value;
    fn resolve(self, call: &mut Call, name: &'static str) -> Result<Self::Value>;
    /// Adds it to the trace.
    fn note(self, call: &mut Call, name: &str);
}

/// A tensor that the operator reads.
pub type In = Handle<aclTensor>;
pub type Value = Handle<aclScalar>;
pub type Values = Handle<aclScalarList>;
pub type Ints = Handle<aclIntArray>;
pub type Bools = Handle<aclBoolArray>;
pub type Tensors = Handle<aclTensorList>;

/// A tensor that the operator writes, and perhaps reads.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Out(In);

/// Tensors that the operator writes.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Outs(Tensors);

/// An output with room for the largest result there can be. The kernel tells the shape of the real one.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Resized(In);

/// An argument that may be null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Maybe<T>(T);

impl CType for Out {
    fn c_name() -> String {
        In::c_name()
    }
}

impl CType for Outs {
    fn c_name() -> String {
        Tensors::c_name()
    }
}

impl CType for Resized {
    fn c_name() -> String {
        In::c_name()
    }
}

impl<T: CType> CType for Maybe<T> {
    fn c_name() -> String {
        T::c_name()
    }
}

macro_rules! arguments {
    ($($type:ty => $value:ty, |$raw:ident, $call:pat_param, $name:pat_param| $resolve:expr, $shown:expr;)*) => {
        $(impl Argument for $type {
            type Value = $value;
            fn resolve(self, $call: &mut Call, $name: &'static str) -> Result<$value> {
                let $raw = self;
                $resolve
            }
            fn note(self, call: &mut Call, name: &str) {
                let $raw = self;
                call.note(name, || $shown);
            }
        })*
    };
}

arguments! {
    In => Tensor, |raw, call, name| call.tensor(raw.0, name, false), Object(raw.0);
    Out => Tensor, |raw, call, name| call.tensor(raw.0.0, name, true), Object(raw.0.0);
    Resized => (Tensor, FoundShape), |raw, call, name| call.resized(raw.0.0, name), Object(raw.0.0);
    Value => Scalar, |raw, call, name| call.object(raw.0, name).copied(), Object(raw.0);
    Values => Vec<Scalar>, |raw, call, name| {
        let handles = call.object::<ScalarList>(raw.0, name)?.0.clone();
        handles.into_iter().map(|handle| call.object(handle, name).copied()).collect()
    }, Object(raw.0);
    Ints => Vec<i64>, |raw, call, name| Ok(call.object::<Array<i64>>(raw.0, name)?.0.clone()), Object(raw.0);
    Bools => Vec<bool>, |raw, call, name| Ok(call.object::<Array<bool>>(raw.0, name)?.0.clone()), Object(raw.0);
    Tensors => Vec<Tensor>, |raw, call, name| tensors(raw, call, name, false), Object(raw.0);
    Outs => Vec<Tensor>, |raw, call, name| tensors(raw.0, call, name, true), Object(raw.0.0);
    Maybe<In> => Option<Tensor>, |raw, call, name| optional(raw.0.0, raw.0, call, name), Object(raw.0.0);
    Maybe<Out> => Option<Tensor>, |raw, call, name| optional(raw.0.0.0, raw.0, call, name), Object(raw.0.0.0);
    Maybe<Value> => Option<Scalar>, |raw, call, name| optional(raw.0.0, raw.0, call, name), Object(raw.0.0);
    Maybe<Ints> => Option<Vec<i64>>, |raw, call, name| optional(raw.0.0, raw.0, call, name), Object(raw.0.0);
    Maybe<Tensors> => Option<Vec<Tensor>>, |raw, call, name| optional(raw.0.0, raw.0, call, name), Object(raw.0.0);
    aclDataType => DType, |raw, _, _| descriptors::dtype(raw.0), Plain(Some(describe::dtype(raw.0)));
    Text => String, |raw, _, _| raw.read(), Plain(raw.shown());
    bool => bool, |raw, _, _| Ok(raw), Plain(raw.shown());
    i8 => i8, |raw, _, _| Ok(raw), Plain(raw.shown());
    i32 => i64, |raw, _, _| Ok(raw.into()), Plain(raw.shown());
    i64 => i64, |raw, _, _| Ok(raw), Plain(raw.shown());
    u64 => u64, |raw, _, _| Ok(raw), Plain(raw.shown());
    f32 => f64, |raw, _, _| Ok(raw.into()), Plain(raw.shown());
    f64 => f64, |raw, _, _| Ok(raw), Plain(raw.shown());
}

fn tensors(list: Tensors, call: &mut Call, name: &'static str, written: bool) -> Result<Vec<Tensor>> {
    let handles = call.object::<TensorList>(list.0, name)?.0.clone();
    handles.into_iter().map(|handle| call.tensor(handle, name, written)).collect()
}

fn optional<T: Argument>(handle: usize, raw: T, call: &mut Call, name: &'static str) -> Result<Option<T::Value>> {
    (handle != 0).then(|| raw.resolve(call, name)).transpose()
}
