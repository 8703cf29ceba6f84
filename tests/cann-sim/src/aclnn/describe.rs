//! How the trace shows what stands behind a handle.

use super::descriptors::{Array, Scalar, ScalarList, TensorDescriptor, TensorList};
use crate::base::number::{DType, Num};
use crate::card::objects::Objects;
use crate::card::tensor::format;

pub fn describe(objects: &mut Objects, handle: usize) -> String {
    if let Some(given) = objects.find::<TensorDescriptor>(handle) {
        tensor(given)
    } else if let Some(&mut Scalar { dtype, value }) = objects.find(handle) {
        match value {
            Num::Int(value) => format!("{value}:{dtype:?}"),
            Num::Real(value) => format!("{value:?}:{dtype:?}"),
        }
    } else if let Some(Array::<i64>(values)) = objects.find(handle) {
        list(values)
    } else if let Some(Array::<bool>(values)) = objects.find(handle) {
        list(values)
    } else if let Some(handles) = members(objects, handle) {
        format!("{{{}}}", handles.into_iter().map(|member| describe(objects, member)).collect::<Vec<_>>().join(" "))
    } else {
        if handle == 0 { "null" } else { "?" }.into()
    }
}

pub fn dtype(value: i32) -> String {
    DType::from_acl(value).map_or_else(|| format!("dtype{value}"), |dtype| format!("{dtype:?}"))
}

fn members(objects: &mut Objects, handle: usize) -> Option<Vec<usize>> {
    let tensors = objects.find::<TensorList>(handle).map(|list| list.0.clone());
    tensors.or_else(|| objects.find::<ScalarList>(handle).map(|list| list.0.clone()))
}

fn list(values: &[impl ToString]) -> String {
    format!("[{}]", values.iter().map(ToString::to_string).collect::<Vec<_>>().join(","))
}

fn tensor(given: &TensorDescriptor) -> String {
    let mut text = dtype(given.dtype) + &list(&given.shape);
    if given.format != format::ND {
        let names = [(format::NCHW, "NCHW"), (format::NCDHW, "NCDHW"), (format::NC, "NC"), (format::NCL, "NCL")];
        let name = names.into_iter().find(|entry| entry.0 == given.format);
        text += &name.map_or_else(|| format!("format{}", given.format), |entry| entry.1.into());
    }
    if let Some(strides) = given.strides.as_ref().filter(|strides| !is_dense(&given.shape, strides)) {
        text += &format!("/strides{}", list(strides));
    }
    if given.offset != 0 {
        text += &format!("{:+}", given.offset);
    }
    text
}

fn is_dense(shape: &[i64], strides: &[i64]) -> bool {
    let step =
        |dense: i64, (&size, &stride): (&i64, &i64)| (size == 1 || stride == dense).then(|| dense.wrapping_mul(size));
    shape.contains(&0) || shape.iter().zip(strides).rev().try_fold(1, step).is_some()
}
