//! The collectives in scripts.

use std::sync::Arc;

use parking_lot::Mutex;

use super::group::Group;
use super::world::world_for;
use super::{ProcessGroup, ReduceOp, Work};
use crate::base::{Result, ensure};
use crate::signature::{FromValue, family};
use crate::tensor::Tensor;
use crate::value::{Object, ObjectType, Value};

impl ObjectType for ReduceOp {
    fn type_name(&self) -> &'static str {
        "ReduceOp"
    }
}

impl ObjectType for Group {
    fn type_name(&self) -> &'static str {
        "ProcessGroup"
    }
}

impl From<ProcessGroup> for Value {
    fn from(group: ProcessGroup) -> Self {
        Self::Object(group.0.into())
    }
}

impl FromValue for ProcessGroup {
    fn expected() -> String {
        "a ProcessGroup".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(Arc::<Group>::from_value(value)?.map(Self))
    }
}

struct WorkHandle(Mutex<Work>);

impl ObjectType for WorkHandle {
    fn type_name(&self) -> &'static str {
        "Work"
    }
}

pub(super) fn or_world(op: &'static str, group: Option<ProcessGroup>) -> Result<ProcessGroup> {
    group.map_or_else(|| world_for(op), Ok)
}

/// Starts a collective, and waits for it or else gives its handle.
fn perform(
    op: &'static str,
    group: Option<ProcessGroup>,
    is_async: bool,
    start: &dyn Fn(&ProcessGroup) -> Result<Work>,
) -> Result<Value> {
    let work = start(&or_world(op, group)?)?;
    if is_async { Ok(Object::new(WorkHandle(Mutex::new(work))).into()) } else { work.wait().map(Value::from) }
}

fn or_sum(op: &Option<Arc<ReduceOp>>) -> ReduceOp {
    op.as_deref().copied().unwrap_or_default()
}

fn gather_into(group: &ProcessGroup, outputs: &[Tensor], tensor: &Tensor) -> Result<Work> {
    let parts = group.all_gather(tensor)?;
    let fits = |output: &Tensor| output.shape() == tensor.shape() && output.dtype() == tensor.dtype();
    ensure!(
        parts.is_empty() || (outputs.len() == parts.len() && outputs.iter().all(fits)),
        Shape,
        "all_gather: the list needs {} tensors of {} {}",
        parts.len(),
        tensor.dtype(),
        tensor.shape()
    );
    outputs.iter().zip(&parts).try_for_each(|(output, part)| output.detach().copy_(part).map(drop))?;
    Ok(Work::default())
}

family! {
    /// Waits until every rank has got here and finished its queued work.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> print(dist.barrier()); dist.destroy_process_group()
    ["torch.distributed"] fn barrier(group: Option<ProcessGroup> = None, async_op: bool = false)
        => perform("barrier", group, async_op, &|group| group.barrier().map(|()| Work::default()));
    /// Replaces each rank's tensor with all of theirs combined; by default, with their sum. With `async_op`, this and
    /// the other collectives give a handle, whose `wait()` must come before their tensors are used.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> dist.all_reduce(torch.ones(2), op=dist.ReduceOp.MAX); dist.destroy_process_group()
    ["torch.distributed"] fn all_reduce(
        tensor: Tensor, op: Option<Arc<ReduceOp>> = None, group: Option<ProcessGroup> = None, async_op: bool = false,
    ) => perform("all_reduce", group, async_op, &|group| group.all_reduce(&tensor, or_sum(&op)));
    /// Replaces the tensor of rank `dst` with all the ranks' combined.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> dist.reduce(torch.ones(2), dst=0); dist.destroy_process_group()
    ["torch.distributed"] fn reduce(
        tensor: Tensor, dst: usize, op: Option<Arc<ReduceOp>> = None, group: Option<ProcessGroup> = None,
        async_op: bool = false,
    ) => perform("reduce", group, async_op, &|group| group.reduce(&tensor, dst, or_sum(&op)));
    /// Replaces each rank's tensor with that of rank `src`.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> dist.broadcast(torch.ones(2), src=0); dist.destroy_process_group()
    ["torch.distributed"] fn broadcast(
        tensor: Tensor, src: usize, group: Option<ProcessGroup> = None, async_op: bool = false,
    ) => perform("broadcast", group, async_op, &|group| group.broadcast(&tensor, src));
    /// Fills a list of tensors, one per rank, with the ranks' tensors.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> let all = [torch.zeros(2)]; dist.all_gather(all, torch.ones(2)); print(all);
    /// >>> dist.destroy_process_group()
    ["torch.distributed"] fn all_gather(
        tensor_list: Vec<Tensor>, tensor: Tensor, group: Option<ProcessGroup> = None, async_op: bool = false,
    ) => perform("all_gather", group, async_op, &|group| gather_into(group, &tensor_list, &tensor));
    /// Fills a tensor with the ranks' tensors, stacked or joined along the first dimension.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> dist.all_gather_into_tensor(torch.zeros(1, 2), torch.ones(2)); dist.destroy_process_group()
    ["torch.distributed"] fn all_gather_into_tensor(
        output_tensor: Tensor, input_tensor: Tensor, group: Option<ProcessGroup> = None, async_op: bool = false,
    ) => perform("all_gather_into_tensor", group, async_op, &|group| {
        group.all_gather_into_tensor(&output_tensor, &input_tensor)
    });
    /// Combines the ranks' inputs, and gives each rank its part of the result, split along the first dimension.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> dist.reduce_scatter_tensor(torch.zeros(2), torch.ones(2)); dist.destroy_process_group()
    ["torch.distributed"] fn reduce_scatter_tensor(
        output: Tensor, input: Tensor, op: Option<Arc<ReduceOp>> = None, group: Option<ProcessGroup> = None,
        async_op: bool = false,
    ) => perform("reduce_scatter_tensor", group, async_op, &|group| {
        group.reduce_scatter_tensor(&output, &input, or_sum(&op))
    });
    /// Sends some rows of `input` to each rank, and fills `output` with those that come. By default all get as many.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> dist.all_to_all_single(torch.zeros(2), torch.ones(2)); dist.destroy_process_group()
    ["torch.distributed"] fn all_to_all_single(
        output: Tensor, input: Tensor, output_split_sizes: Option<Vec<usize>> = None,
        input_split_sizes: Option<Vec<usize>> = None, group: Option<ProcessGroup> = None, async_op: bool = false,
    ) => perform("all_to_all_single", group, async_op, &|group| {
        group.all_to_all_single(&output, &input, output_split_sizes.as_deref(), input_split_sizes.as_deref())
    });
    /// Sends a tensor to rank `dst`, once that has called `recv`.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> if dist.get_rank() == 1 { dist.send(torch.ones(2), dst=0); }; dist.destroy_process_group()
    ["torch.distributed"] fn send(tensor: Tensor, dst: usize, group: Option<ProcessGroup> = None)
        => or_world("send", group)?.send(&tensor, dst);
    /// Fills a tensor with the one that rank `src` sends, and gives `src`.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> for src in 1..dist.get_world_size() { dist.recv(torch.zeros(2), src); };
    /// >>> dist.destroy_process_group()
    ["torch.distributed"] fn recv(tensor: Tensor, src: usize, group: Option<ProcessGroup> = None)
        => or_world("recv", group)?.recv(&tensor, src).map(|()| src);
    /// Makes the work that is queued from now on wait for the collective.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> dist.all_reduce(torch.ones(2), async_op=True).wait(); dist.destroy_process_group()
    [Work] fn wait(work: Arc<WorkHandle>) => {
        // The handle stays, since another stream may wait for it too.
        work.0.lock().0.as_mut().map_or(Ok(()), |pending| pending.wait()).map(|()| true)
    };
    /// Whether the collective has finished.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> print(dist.all_reduce(torch.ones(2), async_op=True).is_completed()); dist.destroy_process_group()
    [Work] fn is_completed(work: Arc<WorkHandle>) => work.0.lock().is_completed();
    /// For `all_reduce`: the sum.
    /// >>> torch.distributed.ReduceOp.SUM
    ["torch.distributed.ReduceOp"] get SUM() => Object::new(ReduceOp::Sum);
    /// For `all_reduce`: the mean.
    /// >>> torch.distributed.ReduceOp.AVG
    ["torch.distributed.ReduceOp"] get AVG() => Object::new(ReduceOp::Avg);
    /// For `all_reduce`: the product.
    /// >>> torch.distributed.ReduceOp.PRODUCT
    ["torch.distributed.ReduceOp"] get PRODUCT() => Object::new(ReduceOp::Product);
    /// For `all_reduce`: the smallest.
    /// >>> torch.distributed.ReduceOp.MIN
    ["torch.distributed.ReduceOp"] get MIN() => Object::new(ReduceOp::Min);
    /// For `all_reduce`: the largest.
    /// >>> torch.distributed.ReduceOp.MAX
    ["torch.distributed.ReduceOp"] get MAX() => Object::new(ReduceOp::Max);
}
