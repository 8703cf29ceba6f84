// What a stopped run needs to go on. The order of the data, the rate and dropout all follow from the step.
// A sharded run's checkpoint is a folder, which every rank writes its part of.

const dist = torch.distributed;

fn path(out, is_sharded) { os.path.join(out, if is_sharded { "checkpoint" } else { "checkpoint.pt" }) }

// The file that a whole checkpoint has.
fn proof(out, is_sharded) {
    if is_sharded { os.path.join(path(out, true), "checkpoint.json") } else { path(out, false) }
}

// The steps done, the losses since the last point of the curves, and those points.
fn beginning() { dict(step=0, recent=[], curves=[]) }

// Every rank calls this.
fn save(out, run, state, weights, optimizer) {
    if "shard" in run {
        dist.checkpoint.save(dict(run=run, state=state, weights=weights, optimizer=optimizer), checkpoint_id=path(out, true));
    } else if !dist.is_initialized() || dist.get_rank() == 0 {
        torch.save(dict(run=run, state=state, weights=weights, optimizer=optimizer.state_dict()), path(out, false));
    }
}

// The checkpoint in the folder, or None. Of a sharded one, the weights are not read yet.
fn load(out, run) {
    let is_sharded = "shard" in run;
    let refuse = |path, options| assert(false, `${path} is of a run with another ${options}; delete it, or give another --out`);
    if os.path.exists(proof(out, !is_sharded)) { refuse(path(out, !is_sharded), "--shard"); }
    if !os.path.exists(proof(out, is_sharded)) { return None; }
    let saved = if is_sharded { dict(run=None, state=None) } else { torch.load(path(out, false), map_location="cpu") };
    if is_sharded { dist.checkpoint.load(saved, checkpoint_id=path(out, true)); }
    let changed = list(run).filter(|name| saved.run.get(name) != run[name]);
    let option = |name| if name == "per_step" { "--batch-size times --accumulate times --nproc" } else { "--" + name.replace("_", "-") };
    if len(changed) > 0 { refuse(path(out, is_sharded), ", ".join(changed.map(option))); }
    saved
}

fn restore(out, saved, weights, optimizer) {
    if "shard" in saved.run {
        dist.checkpoint.load(dict(weights=weights, optimizer=optimizer), checkpoint_id=path(out, true));
        return saved.state;
    }
    with torch.no_grad() {
        for name, weight in weights.items() { weight.copy_(saved.weights[name]); }
    }
    optimizer.load_state_dict(saved.optimizer);
    saved.state
}

fn remove(out) {
    for is_sharded in [false, true] {
        if os.path.exists(proof(out, is_sharded)) { os.remove(proof(out, is_sharded)); }
    }
    let folder = path(out, true);
    if os.path.isdir(folder) {
        for name in os.listdir(folder).filter(|name| name.startswith("save-")) { os.remove(os.path.join(folder, name)); }
        if len(os.listdir(folder)) == 0 { os.rmdir(folder); }
    }
}
