//! Logic on elements as truth values, where everything but zero is true.

use crate::base::{Result, named};
use crate::dispatch::overwrite_with;
use crate::signature::family;
use crate::tensor::Tensor;

impl Tensor {
    /// Whether each element is zero.
    pub fn logical_not(&self) -> Result<Self> {
        named("logical_not", || self.bool()?.bitwise_not())
    }

    /// [`Tensor::logical_not`] in place.
    pub fn logical_not_(&self) -> Result<Self> {
        named("logical_not", || overwrite_with(&[self], |inputs| inputs[0].logical_not()))
    }

    /// Whether neither element of each pair is zero.
    pub fn logical_and(&self, other: &Self) -> Result<Self> {
        named("logical_and", || self.bool()?.bitwise_and(other.bool()?))
    }

    /// [`Tensor::logical_and`] in place.
    pub fn logical_and_(&self, other: &Self) -> Result<Self> {
        named("logical_and", || overwrite_with(&[self], |inputs| inputs[0].logical_and(other)))
    }

    /// Whether either element of each pair is not zero.
    pub fn logical_or(&self, other: &Self) -> Result<Self> {
        named("logical_or", || self.bool()?.bitwise_or(other.bool()?))
    }

    /// [`Tensor::logical_or`] in place.
    pub fn logical_or_(&self, other: &Self) -> Result<Self> {
        named("logical_or", || overwrite_with(&[self], |inputs| inputs[0].logical_or(other)))
    }

    /// Whether exactly one element of each pair is zero.
    pub fn logical_xor(&self, other: &Self) -> Result<Self> {
        named("logical_xor", || self.bool()?.bitwise_xor(other.bool()?))
    }

    /// [`Tensor::logical_xor`] in place.
    pub fn logical_xor_(&self, other: &Self) -> Result<Self> {
        named("logical_xor", || overwrite_with(&[self], |inputs| inputs[0].logical_xor(other)))
    }
}

family! {
    /// Whether each element is zero.
    /// >>> torch.tensor([0, 2]).logical_not()
    [torch, Tensor] fn logical_not(input: Tensor) => input.logical_not();
    /// `logical_not` in place.
    /// >>> torch.tensor([0, 2]).logical_not_()
    [Tensor] fn logical_not_(input: Tensor) => input.logical_not_();
    /// Whether neither element of each pair is zero.
    /// >>> torch.tensor([0, 2]).logical_and(torch.ones(2))
    [torch, Tensor] fn logical_and(input: Tensor, other: Tensor) => input.logical_and(&other);
    /// `logical_and` in place.
    /// >>> torch.tensor([0, 2]).logical_and_(torch.ones(2))
    [Tensor] fn logical_and_(input: Tensor, other: Tensor) => input.logical_and_(&other);
    /// Whether either element of each pair is not zero.
    /// >>> torch.tensor([0, 2]).logical_or(torch.zeros(2))
    [torch, Tensor] fn logical_or(input: Tensor, other: Tensor) => input.logical_or(&other);
    /// `logical_or` in place.
    /// >>> torch.tensor([0, 2]).logical_or_(torch.zeros(2))
    [Tensor] fn logical_or_(input: Tensor, other: Tensor) => input.logical_or_(&other);
    /// Whether exactly one element of each pair is zero.
    /// >>> torch.tensor([0, 2]).logical_xor(torch.ones(2))
    [torch, Tensor] fn logical_xor(input: Tensor, other: Tensor) => input.logical_xor(&other);
    /// `logical_xor` in place.
    /// >>> torch.tensor([0, 2]).logical_xor_(torch.ones(2))
    [Tensor] fn logical_xor_(input: Tensor, other: Tensor) => input.logical_xor_(&other);
}
