//! Shapes, and the lists of integers that callers give for sizes and dimensions.

use std::fmt;
use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use super::{Result, Scalar, bail, ensure, error};

/// The most dimensions a tensor can have.
pub const MAX_RANK: usize = 64;

/// Ends an error about a size that only WebAssembly's 32-bit addresses make too large.
pub(crate) const SIZE_LIMIT_NOTE: &str =
    if cfg!(target_family = "wasm") { "; in the browser a tensor can have 2 GiB, and all together 4 GiB" } else { "" };

/// [`SIZE_LIMIT_NOTE`] for a number that is no `usize`, unless that is because it is negative.
pub(crate) fn size_limit_note(size: i64) -> &'static str {
    if size < 0 { "" } else { SIZE_LIMIT_NOTE }
}

/// One number per dimension, inline for common ranks.
pub type Dims = SmallVec<[usize; 5]>;

/// The size of each dimension of a tensor. It dereferences to `[usize]`.
#[derive(Default, Eq)]
pub struct Shape(pub(crate) Dims);

impl Shape {
    /// The number of elements.
    #[inline]
    pub fn numel(&self) -> usize {
        self.iter().fold(1, |count, &size| count.saturating_mul(size))
    }

    /// Refuses a shape whose rank or extent is beyond what strides and byte counts can express.
    pub(crate) fn check(&self) -> Result<()> {
        ensure!(self.len() <= MAX_RANK, Shape, "a tensor can have {MAX_RANK} dimensions, not {}", self.len());
        let extent = self.iter().try_fold(1_usize, |count, &size| count.checked_mul(size.max(1)));
        ensure!(
            extent.is_some_and(|count| count <= isize::MAX as usize),
            Shape,
            "shape {self} has too many elements{SIZE_LIMIT_NOTE}"
        );
        Ok(())
    }

    /// The shape that both broadcast to.
    pub(crate) fn broadcast(&self, other: &Self) -> Result<Self> {
        let (long, short) = if self.len() >= other.len() { (self, other) } else { (other, self) };
        let mut result = long.clone();
        for (size, &other_size) in result.iter_mut().rev().zip(short.iter().rev()) {
            if *size == 1 {
                *size = other_size;
            } else if other_size != 1 && other_size != *size {
                bail!(Shape, "shapes {self} and {other} do not broadcast: sizes must be equal or 1, from the right");
            }
        }
        Ok(result)
    }

    /// Whether this shape broadcasts to exactly `target`.
    pub(crate) fn expands_to(&self, target: &[usize]) -> bool {
        self.len() <= target.len() && self.iter().rev().zip(target.iter().rev()).all(|(&a, &b)| a == b || a == 1)
    }

    /// The size of a dimension given by [`wrap_dim`], which is 1 for a 0-dim tensor.
    pub(crate) fn size_or_one(&self, dim: usize) -> usize {
        self.get(dim).copied().unwrap_or(1)
    }

    /// The element counts before, along and after `dim`.
    pub(crate) fn split_at_dim(&self, dim: usize) -> [usize; 3] {
        [self.iter().take(dim).product(), self.size_or_one(dim), self.iter().skip(dim + 1).product()]
    }
}

impl Clone for Shape {
    #[inline]
    fn clone(&self) -> Self {
        Self(copy_dims(&self.0))
    }
}

impl PartialEq for Shape {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        same_dims(self, other)
    }
}

impl std::hash::Hash for Shape {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.0.hash(hasher);
    }
}

/// For so few numbers, a loop is quicker than the call to `memcmp` that `==` makes.
#[inline]
pub(crate) fn same_dims(left: &[usize], right: &[usize]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(left, right)| left == right)
}

/// A copy of the whole value in wide moves. One of just its length stalls the processor when the copy is next moved.
#[inline]
pub(crate) fn copy_dims(dims: &Dims) -> Dims {
    if dims.spilled() {
        return Dims::from_slice(dims);
    }
    // SAFETY: inline, it holds plain numbers and owns nothing, so a bitwise copy is independent of it.
    unsafe { std::ptr::read(dims) }
}

impl Deref for Shape {
    type Target = [usize];

    #[inline]
    fn deref(&self) -> &[usize] {
        &self.0
    }
}

impl DerefMut for Shape {
    #[inline]
    fn deref_mut(&mut self) -> &mut [usize] {
        &mut self.0
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", &self[..])
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<&[usize]> for Shape {
    fn from(sizes: &[usize]) -> Self {
        Self(Dims::from_slice(sizes))
    }
}

impl<const N: usize> From<[usize; N]> for Shape {
    fn from(sizes: [usize; N]) -> Self {
        Self(Dims::from_slice(&sizes))
    }
}

impl FromIterator<usize> for Shape {
    fn from_iter<I: IntoIterator<Item = usize>>(sizes: I) -> Self {
        Self(sizes.into_iter().collect())
    }
}

impl<const N: usize> PartialEq<[usize; N]> for Shape {
    fn eq(&self, other: &[usize; N]) -> bool {
        self[..] == other[..]
    }
}

/// Sizes or dimensions as a caller writes them: `3`, `[2, -1]`, a slice, a `Vec` or a [`Shape`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ints(pub(crate) SmallVec<[i64; 5]>);

impl Ints {
    /// These sizes as a shape, refusing negative ones.
    pub(crate) fn to_shape(&self) -> Result<Shape> {
        let size = |&size| {
            usize::try_from(size)
                .map_err(|_| error!(Shape, "{size} in {:?} is not a size{}", &self[..], size_limit_note(size)))
        };
        let shape = self.iter().map(size).collect::<Result<Shape>>()?;
        shape.check()?;
        Ok(shape)
    }
}

impl Deref for Ints {
    type Target = [i64];

    fn deref(&self) -> &[i64] {
        &self.0
    }
}

macro_rules! ints_from {
    ($($int:ty),+) => {$(
        impl FromIterator<$int> for Ints {
            fn from_iter<I: IntoIterator<Item = $int>>(values: I) -> Self {
                Self(values.into_iter().map(|value| Scalar::from(value).to_i64()).collect())
            }
        }

        impl From<$int> for Ints {
            fn from(value: $int) -> Self {
                [value].into()
            }
        }

        impl<const N: usize> From<[$int; N]> for Ints {
            fn from(values: [$int; N]) -> Self {
                values.into_iter().collect()
            }
        }

        impl From<&[$int]> for Ints {
            fn from(values: &[$int]) -> Self {
                values.iter().copied().collect()
            }
        }

        impl From<Vec<$int>> for Ints {
            fn from(values: Vec<$int>) -> Self {
                values.into_iter().collect()
            }
        }
    )+};
}

ints_from!(i32, i64, usize);

impl From<()> for Ints {
    fn from((): ()) -> Self {
        Self::default()
    }
}

impl From<&Shape> for Ints {
    fn from(shape: &Shape) -> Self {
        shape[..].into()
    }
}

impl From<Shape> for Ints {
    fn from(shape: Shape) -> Self {
        shape[..].into()
    }
}

/// Resolves a negative dimension. As in PyTorch, a 0-dim tensor accepts 0 and -1.
pub fn wrap_dim(dim: i64, rank: usize) -> Result<usize> {
    let count = rank.max(1) as i64;
    let in_range = (-count..count).contains(&dim);
    ensure!(in_range, Index, "dimension {dim} is out of range: expected {} to {}", -count, count - 1);
    Ok(dim.rem_euclid(count) as usize)
}

/// Resolves negative dimensions, keeping their order and refusing repeats.
pub fn wrap_dims(dims: &[i64], rank: usize) -> Result<Dims> {
    let mut wrapped = Dims::new();
    for &dim in dims {
        let dim = wrap_dim(dim, rank)?;
        ensure!(!wrapped.contains(&dim), Argument, "dimension {dim} appears twice in {dims:?}");
        wrapped.push(dim);
    }
    Ok(wrapped)
}

/// Resolves a negative position along a dimension of `size` elements.
#[inline]
pub fn wrap_index(index: i64, size: usize) -> Result<usize> {
    let position = if index < 0 { index + size as i64 } else { index };
    ensure!(
        (0..size as i64).contains(&position),
        Index,
        "index {index} is out of range for a dimension of size {size}"
    );
    Ok(position as usize)
}
