// What a stopped run needs to go on. The order of the data, the rate and dropout all follow from the step.

fn path(out) { os.path.join(out, "checkpoint.pt") }

// The steps done, the losses since the last point of the curves, and those points.
fn beginning() { dict(step=0, recent=[], curves=[]) }

fn save(out, run, state, weights, optimizer) {
    torch.save(dict(run=run, state=state, weights=weights, optimizer=optimizer.state_dict()), path(out));
}

// The checkpoint in the folder, or None.
fn load(out, run) {
    if !os.path.exists(path(out)) { return None; }
    let saved = torch.load(path(out), map_location="cpu");
    let changed = list(run).filter(|name| saved.run.get(name) != run[name]);
    let options = ", ".join(changed.map(|name| "--" + name.replace("_", "-")));
    assert(len(changed) == 0, `${path(out)} is of a run with another ${options}; delete it, or give another --out`);
    saved
}

fn restore(saved, weights, optimizer) {
    with torch.no_grad() {
        for name, weight in weights.items() { weight.copy_(saved.weights[name]); }
    }
    optimizer.load_state_dict(saved.optimizer);
    saved.state
}

fn remove(out) {
    if os.path.exists(path(out)) { os.remove(path(out)); }
}
