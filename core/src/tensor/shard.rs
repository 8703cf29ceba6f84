//! Which tensors are one rank's rows of a larger one.
//!
//! The mark is on the memory, so it follows `detach()` into a state dict, and ordinary tensors pay nothing for it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::{Tensor, TensorData};
use crate::base::{Result, Shape};
use crate::storage::Storage;

/// A rank's part of a tensor that is split along its first dimension. The last ranks may have fewer rows, or none.
#[derive(Clone)]
pub struct Shard {
    /// The shape of the whole tensor, which has a dimension.
    pub shape: Shape,
    pub(crate) rank: usize,
    pub(crate) ranks: usize,
    /// Stacks every rank's tensor. The text says what for.
    pub(crate) gather: fn(&str, &Tensor) -> Result<Tensor>,
}

impl Shard {
    /// The rows of the first rank, to which the others' are padded when they are sent.
    pub(crate) fn most_rows(&self) -> usize {
        self.shape[0].div_ceil(self.ranks)
    }

    pub(crate) fn row_length(&self) -> usize {
        self.shape[1..].iter().product()
    }

    /// Which rows this rank has.
    pub fn rows(&self) -> Range<usize> {
        let [start, end] = [self.rank, self.rank + 1].map(|rank| (rank * self.most_rows()).min(self.shape[0]));
        start..end
    }

    /// Which elements this rank has, in row-major order.
    pub fn elements(&self) -> Range<usize> {
        self.rows().start * self.row_length()..self.rows().end * self.row_length()
    }

    pub(crate) fn own_shape(&self) -> Shape {
        Shape([self.rows().len()].iter().chain(&self.shape[1..]).copied().collect())
    }

    /// This rank's rows of a whole tensor.
    pub fn cut(&self, whole: &Tensor) -> Result<Tensor> {
        whole.narrow(0, self.rows().start as i64, self.rows().len())
    }
}

struct Marks {
    /// By the address of the storage, which the weak link keeps from being reused, and the offset.
    shards: BTreeMap<(usize, usize), (Weak<Storage>, Shard)>,
    /// The size at which the marks of freed memory are next swept away.
    limit: usize,
}

static MARKS: Mutex<Marks> = Mutex::new(Marks { shards: BTreeMap::new(), limit: 0 });
static IS_IN_USE: AtomicBool = AtomicBool::new(false);

fn key_of(data: &TensorData) -> (usize, usize) {
    (Arc::as_ptr(&data.storage).addr(), data.layout.offset)
}

/// Whether any tensor has ever been a shard.
pub(crate) fn shards_exist() -> bool {
    IS_IN_USE.load(Relaxed)
}

impl Tensor {
    /// What this tensor is a part of, if it is a shard.
    #[doc(hidden)]
    pub fn shard(&self) -> Option<Shard> {
        let data = shards_exist().then(|| self.snapshot())?;
        let shard = MARKS.lock().shards.get(&key_of(&data))?.1.clone();
        (shard.own_shape() == *data.shape()).then_some(shard)
    }

    /// The shape, or for a shard that of the whole tensor.
    #[doc(hidden)]
    pub fn whole_shape(&self) -> Shape {
        self.shard().map_or_else(|| self.shape(), |shard| shard.shape)
    }

    /// The gradient, which counts as a shard if this tensor is one, whoever has assigned it.
    pub(crate) fn marked_grad(&self) -> Option<Self> {
        self.grad().inspect(|grad| grad.mark_as(self.shard()))
    }

    /// Makes this tensor count as that shard, if it has the shape.
    pub(crate) fn mark_as(&self, shard: Option<Shard>) {
        let Some(shard) = shard.filter(|shard| shard.own_shape() == self.shape()) else { return };
        let (data, mut marks) = (self.snapshot(), MARKS.lock());
        if marks.shards.len() >= marks.limit {
            marks.shards.retain(|_, (storage, _)| storage.strong_count() > 0);
            marks.limit = 2 * marks.shards.len() + 64;
        }
        marks.shards.insert(key_of(&data), (Arc::downgrade(&data.storage), shard));
        IS_IN_USE.store(true, Relaxed);
    }
}
