//! `torch.distributed.checkpoint` in scripts.

use super::{load, save};
use crate::signature::family;
use crate::value::Dict;

family! {
    /// Writes a dict of modules, optimizers, schedules, tensors and plain values into a folder that all ranks share.
    /// Every rank must call it. The folder's earlier checkpoint stays until this one is whole.
    /// >>> let model = nn.Linear(2, 1); torch.distributed.checkpoint.save(dict(model=model, step=3), checkpoint_id="run")
    ["torch.distributed.checkpoint"] fn save(state_dict: Dict; checkpoint_id: String)
        => save(&state_dict, checkpoint_id);
    /// Fills the entries of a dict from a checkpoint, in place, whatever number of ranks has written it.
    /// >>> const dcp = torch.distributed.checkpoint; dcp.save(dict(step=3), checkpoint_id="run");
    /// >>> let state = dict(step=0); dcp.load(state, checkpoint_id="run"); state
    ["torch.distributed.checkpoint"] fn load(state_dict: Dict; checkpoint_id: String)
        => load(&state_dict, checkpoint_id);
}
