//! Collectives of any values that `save` takes. They go by way of the hosts, and reading them runs no code.

use super::collective_rows::or_world;
use super::group::ProcessGroup;
use crate::base::{Result, ensure, named};
use crate::io::{from_bytes, to_bytes};
use crate::signature::family;
use crate::value::Value;

impl ProcessGroup {
    /// Every rank's value, in the order of the ranks. Tensors arrive on the CPU.
    pub fn all_gather_object(&self, value: &Value) -> Result<Vec<Value>> {
        named("all_gather_object", || {
            if self.rank().is_none() {
                return Ok(Vec::new());
            }
            self.exchange("all_gather_object", &to_bytes(value)?)?.into_iter().map(from_bytes).collect()
        })
    }

    /// Replaces each rank's values with those of rank `source`, which must have as many. Tensors arrive on the CPU.
    pub fn broadcast_object_list(&self, values: &mut [Value], source: usize) -> Result<()> {
        named("broadcast_object_list", || {
            let (Some(own), root) = (self.rank(), self.position_of(source)?) else { return Ok(()) };
            let sent = if own == root { to_bytes(&Value::List(values.to_vec()))? } else { Vec::new() };
            let call = format!("broadcast_object_list of {} values from {source}", values.len());
            let received = self.exchange(&call, &sent)?.swap_remove(root);
            if own != root
                && let Value::List(received) = from_bytes(received)?
            {
                values.iter_mut().zip(received).for_each(|(value, theirs)| *value = theirs);
            }
            Ok(())
        })
    }
}

// Each gives the filled list, which the script language puts in the place of the first argument.
family! {
    /// Fills a list, which has a place for each rank, with the ranks' values: anything that `torch.save` takes.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> let all = [None]; dist.all_gather_object(all, dict(loss=0.5)); print(all);
    /// >>> dist.destroy_process_group()
    ["torch.distributed"] fn all_gather_object(object_list: Vec<Value>, obj: Value, group: Option<ProcessGroup> = None)
        => {
            let (all, given) = (or_world("all_gather_object", group)?.all_gather_object(&obj)?, object_list.len());
            ensure!([0, given].contains(&all.len()), Shape, "the list needs {} places, not {given}", all.len());
            if all.is_empty() { object_list } else { all }
        };
    /// Replaces the values in each rank's list with those of rank `src`.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> let names = ["a"]; dist.broadcast_object_list(names, src=0); print(names);
    /// >>> dist.destroy_process_group()
    ["torch.distributed"] fn broadcast_object_list(
        object_list: Vec<Value>, src: usize = 0, group: Option<ProcessGroup> = None,
    ) => {
        let mut values = object_list;
        or_world("broadcast_object_list", group)?.broadcast_object_list(&mut values, src).map(|()| values)
    };
}
