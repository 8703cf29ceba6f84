//! Averages a module's gradients over the ranks, bucket by bucket, while backward goes on.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use super::backend::{Collective, ReduceOp};
use super::group::ProcessGroup;
use super::work::Work;
use crate::base::{Layout, Result, named};
use crate::nn::Module;
use crate::ops::cat;
use crate::tensor::{Tensor, no_grad};

const NAME: &str = "DistributedDataParallel";

pub(super) struct Reducer {
    group: ProcessGroup,
    /// They go from the last parameter to the first, as backward tends to.
    buckets: Vec<Bucket>,
    /// The module whose buffers follow rank 0's, if they do.
    with_buffers: Option<Module>,
    /// Whether the coming backward passes average.
    pub(super) is_active: AtomicBool,
    progress: Mutex<Option<Progress>>,
}

/// Parameters of one dtype, whose gradients become views of one vector.
struct Bucket {
    parameters: Vec<Tensor>,
    /// The gradients, and then a number for each that stays 0 only if no rank has it.
    flat: Mutex<Option<Tensor>>,
}

/// One backward pass.
struct Progress {
    /// How many gradients each bucket still waits for.
    missing: Vec<usize>,
    /// The reductions of the leading buckets. All ranks must send in one order, so a full bucket waits its turn.
    started: Vec<(Tensor, Work)>,
}

/// Runs of one dtype, each closed once it has `capacity` bytes.
fn buckets_of(mut tensors: Vec<Tensor>, capacity: usize) -> Vec<Vec<Tensor>> {
    tensors.sort_by_key(|tensor| tensor.dtype().name());
    let (mut buckets, mut filled) = (Vec::<Vec<Tensor>>::new(), 0);
    for tensor in tensors {
        let bytes = tensor.numel() * tensor.dtype().itemsize();
        match buckets.last_mut().filter(|last| filled < capacity && last[0].dtype() == tensor.dtype()) {
            Some(last) => {
                last.push(tensor);
                filled += bytes;
            }
            None => {
                buckets.push(vec![tensor]);
                filled = bytes;
            }
        }
    }
    buckets
}

/// The leading parts of `flat`, shaped as `tensors`, and the rest of it.
fn parted(flat: &Tensor, tensors: &[Tensor]) -> Result<(Vec<Tensor>, Tensor)> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for tensor in tensors {
        parts.push(flat.narrow(0, start as i64, tensor.numel())?.view(tensor.shape())?.detach());
        start += tensor.numel();
    }
    Ok((parts, flat.narrow(0, start as i64, flat.numel() - start)?))
}

/// Gives every rank the values that the group's first has.
pub(super) fn copy_from_first(group: &ProcessGroup, what: &str, tensors: Vec<Tensor>, capacity: usize) -> Result<()> {
    buckets_of(tensors, capacity).iter().try_for_each(|bucket| {
        let flat = cat(&bucket.iter().map(|tensor| tensor.detach().ravel()).collect::<Result<Vec<_>>>()?, 0)?;
        named(NAME, || group.run(&format!("the {what}"), Collective::Broadcast(0), &flat, &flat)?.wait())?;
        // Through `data`, because a retained graph may have saved a running statistic.
        parted(&flat, bucket)?.0.iter().zip(bucket).try_for_each(|(part, tensor)| tensor.data().copy_(part).map(drop))
    })
}

impl Bucket {
    /// The vector of earlier passes, unless the program has kept an old gradient, which must not change under it.
    fn vector(&self) -> Result<Tensor> {
        let (mut kept, first) = (self.flat.lock(), &self.parameters[0]);
        let length = self.parameters.iter().map(|parameter| parameter.numel() + 1).sum::<usize>();
        let is_reusable = |flat: &Tensor| {
            let data = flat.snapshot();
            let grads = self.parameters.iter().filter_map(Tensor::grad);
            let views = grads.filter(|grad| grad.snapshot().shares_storage(&data)).count();
            // `flat` and `data` are the other two.
            Arc::strong_count(&data.storage) == views + 2
                && (flat.dtype(), flat.device(), flat.numel()) == (first.dtype(), first.device(), length)
        };
        let fresh = || Tensor::allocate(Layout::contiguous([length].into()), first.dtype(), first.device());
        let flat = kept.take().filter(is_reusable).map_or_else(fresh, Ok)?;
        Ok(kept.insert(flat).clone())
    }

    /// Moves the gradients into the vector. One that this rank lacks counts as zero.
    fn filled(&self) -> Result<Tensor> {
        let flat = self.vector()?;
        let (parts, marks) = parted(&flat, &self.parameters)?;
        marks.fill_(1)?;
        for (position, (parameter, part)) in (0..).zip(self.parameters.iter().zip(parts)) {
            match parameter.grad() {
                Some(grad) if is_at(&grad, &part) => {}
                // A gradient with a history stays the tensor that it is.
                Some(grad) if grad.requires_grad() => _ = part.copy_(&grad)?,
                Some(grad) => grad.set_data(&part.copy_(&grad)?)?,
                None => _ = (part.zero_()?, marks.select(0, position)?.zero_()?),
            }
        }
        Ok(flat)
    }

    /// Hands out the averages that are not yet where they belong.
    fn settle(&self, flat: &Tensor) -> Result<()> {
        let (parts, marks) = parted(flat, &self.parameters)?;
        // Only a rank that lacks a gradient waits for its card.
        let lacks_any = self.parameters.iter().any(|parameter| parameter.grad().is_none());
        let marks = if lacks_any { marks.to_vec::<f32>()? } else { Vec::new() };
        for (position, (parameter, part)) in self.parameters.iter().zip(parts).enumerate() {
            match parameter.grad() {
                Some(grad) if is_at(&grad, &part) => {}
                Some(grad) => _ = grad.detach().copy_(&part)?,
                // What no rank used keeps no gradient, so that optimizers pass over it as they would in one process.
                None if marks.get(position) == Some(&0.0) => {}
                None => parameter.set_grad(Some(&part))?,
            }
        }
        Ok(())
    }
}

fn is_at(grad: &Tensor, part: &Tensor) -> bool {
    grad.snapshot().shares_storage(&part.snapshot())
        && grad.storage_offset() == part.storage_offset()
        && grad.is_contiguous()
}

impl Reducer {
    /// It works for as long as it is kept.
    pub(super) fn attach(group: ProcessGroup, module: &Module, capacity: usize, buffers: bool) -> Result<Arc<Self>> {
        let trained = module.parameters().into_iter().rev().filter(Tensor::requires_grad).collect();
        let bucket = |parameters| Bucket { parameters, flat: Mutex::default() };
        let reducer = Arc::new(Self {
            group,
            buckets: buckets_of(trained, capacity).into_iter().map(bucket).collect(),
            with_buffers: buffers.then(|| module.clone()),
            is_active: true.into(),
            progress: Mutex::default(),
        });
        for (bucket, Bucket { parameters, .. }) in reducer.buckets.iter().enumerate() {
            for parameter in parameters {
                let weak = Arc::downgrade(&reducer);
                parameter.after_accumulation(move |at_end| {
                    let Some(reducer) = weak.upgrade().filter(|reducer| reducer.is_active.load(Relaxed)) else {
                        return Ok(());
                    };
                    let is_first = at_end.claim(Arc::as_ptr(&reducer).addr(), {
                        let reducer = Arc::clone(&reducer);
                        move || reducer.finish()
                    });
                    reducer.receive(bucket, is_first)
                })?;
            }
        }
        crate::autograd::accumulate_early();
        Ok(reducer)
    }

    /// Waits for the reductions of a backward pass that failed, which would go on writing to the gradients.
    pub(super) fn forget_failed_pass(&self) {
        if let Some(progress) = &mut *self.progress.lock() {
            progress.started.iter_mut().for_each(|(_, work)| drop(std::mem::take(work)));
        }
    }

    fn receive(&self, bucket: usize, is_first: bool) -> Result<()> {
        let mut progress = self.progress.lock();
        // What is left of an earlier pass is there because that one failed.
        progress.take_if(|_| is_first);
        let missing = || self.buckets.iter().map(|bucket| bucket.parameters.len()).collect();
        let progress = progress.get_or_insert_with(|| Progress { missing: missing(), started: Vec::new() });
        progress.missing[bucket] = progress.missing[bucket].saturating_sub(1);
        while progress.missing.get(progress.started.len()) == Some(&0) {
            progress.started.push(self.start(progress.started.len())?);
        }
        Ok(())
    }

    fn start(&self, bucket: usize) -> Result<(Tensor, Work)> {
        let _unrecorded = no_grad();
        named(NAME, || {
            let (flat, purpose) = (self.buckets[bucket].filled()?, format!("gradient bucket {bucket}"));
            let work = self.group.run(&purpose, Collective::AllReduce(ReduceOp::Avg), &flat, &flat)?;
            Ok((flat, work))
        })
    }

    fn finish(&self) -> Result<()> {
        let Some(Progress { mut started, .. }) = self.progress.lock().take() else { return Ok(()) };
        let _unrecorded = no_grad();
        for bucket in started.len()..self.buckets.len() {
            started.push(self.start(bucket)?);
        }
        for (bucket, (flat, work)) in self.buckets.iter().zip(started) {
            work.wait()?;
            bucket.settle(&flat)?;
        }
        // Here rather than in the next forward, so that one rank can evaluate alone.
        let follow = |module: &Module| copy_from_first(&self.group, "buffers", module.buffers(), usize::MAX);
        self.with_buffers.iter().try_for_each(follow)
    }
}
