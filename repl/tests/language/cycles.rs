//! Cycles that nothing holds are freed, and nothing else is.

use crate::prints;

/// Statements that tie the module `m` or the instance `o` into a cycle.
const TIES: &[&str] = &[
    "m.chosen = m.get",
    "m.register_forward_hook(|_, inputs, output| m.get())",
    "m.fc.register_forward_pre_hook(m.get)",
    "m.fc.weight.register_hook(|grad| m.get())",
    "m.out = m.fc(torch.ones(1)); m.out.register_hook(|grad| m.get())",
    "m.all = []; m.all.append(dict(m=m))",
    "m.f = m.get.curry(1)",
    "o.me = #{o: [o]}",
    "o.schedule = torch.optim.lr_scheduler.LambdaLR(torch.optim.SGD(m.parameters()), |_| o.get())",
    "o.loader = torch.utils.data.DataLoader(o, collate_fn=o.get)",
    "o.rest = (o.get() for _ in 0..); next(o.rest)",
    "o.rest = (x for x in [o, o]); next(o.rest)",
    "o.rest = iter([o])",
    "o.rest = iter(set([o]))",
    "o.rest = iter(collections.deque([o]))",
    "o.rest = iter(shared_list([o]))",
    "o.rest = iter(dict(o=o).values())",
    "o.rest = enumerate(zip([m], progress([o])))",
    "m.rest = iter(nn.ModuleList([m.fc])); m.fc.owner = [dict(m=m)]",
    "o.batches = iter(torch.utils.data.DataLoader(o))",
    "o.loader = torch.utils.data.DataLoader([1], sampler=o)",
    "o.sampler = torch.utils.data.DataLoader([1], sampler=o).sampler",
    "o.part = torch.utils.data.Subset(o, [0])",
    "o.all = torch.utils.data.ConcatDataset([torch.utils.data.Subset([o], [0])])",
    "let d = dict(); d.me = d",
    "let d = dict(); d.rest = iter([d])",
    "let g = None; g = (g for _ in 0..)",
    "let l = shared_list(); let g = (x for x in l); l.append(g); next(g); l.clear()",
    "let d = collections.defaultdict(list); d[0].append(d)",
    "let q = collections.deque(); q.append(q)",
    "o.seen = set([o])",
    "let d = dict(l=[]); d.l.append(d)",
    "let l = shared_list(); l.append(l)",
    "let f = None; f = || f",
    "let plain = nn.ReLU(); plain.d = dict(owner=plain)",
];

const CLASSES: &str = "
    class M(nn.Module) { fn __init__(self) { self.n = 7; self.fc = nn.Linear(1, 1); } fn get(self) { self.n } }
    class O { fn __init__(self) { self.n = 7; } fn get(self) { self.n } fn __len__(self) { 1 } }
";

#[test]
fn every_kind_of_cycle_is_freed() {
    for tie in TIES {
        let script = format!(
            "{CLASSES} fn make() {{ let (m, o) = (M(), O()); {tie}; None }} make(); [gc.collect() > 0, gc.collect()]"
        );
        prints(&[(&script, "[True, 0]")]);
    }
}

#[test]
fn a_cycle_that_is_held_stays_whole() {
    let holders = ["(|kept| || kept)([m, o])", "(|it| || next(it))(iter([[m, o]]))", "(|d| || d.k)(dict(k=[m, o]))"];
    for (tie, holder) in TIES[..24].iter().flat_map(|tie| holders.map(|holder| (tie, holder))) {
        let script = format!(
            "{CLASSES} fn make() {{ let (m, o) = (M(), O()); {tie}; gc.collect(); {holder} }} \
             let held = make(); print(gc.collect()); held().map(|kept| kept.get())"
        );
        prints(&[(&script, "0\n[7, 7]")]);
    }
}

#[test]
fn a_hook_that_a_copy_or_a_graph_shares_stays_whole() {
    prints(&[
        (
            &format!(
                "{CLASSES} fn make() {{ let m = M(); m.fc.register_forward_hook(|_, x, y| m.get()); copy.deepcopy(m.fc) }} \
                 let fc = make(); gc.collect(); fc(torch.ones(1))"
            ),
            "7",
        ),
        (
            &format!(
                "{CLASSES} fn make() {{ let m = M(); m.y = m.fc(torch.ones(1)); m.y.register_hook(|g| print(m.get())); m.y * 2 }} \
                 let z = make(); gc.collect(); z.backward();"
            ),
            "7",
        ),
    ]);
}

#[test]
fn an_iterator_that_is_held_or_running_goes_on() {
    for source in [
        "(o.get() for _ in 0..2)",
        "(gc.collect() + x.get() for x in [o, o])",
        "(x.get() for _, x in enumerate(collections.deque([o, o])))",
        "iter(torch.utils.data.DataLoader([o, o], collate_fn=|batch| batch[0].get()))",
    ] {
        let script = format!(
            "{CLASSES} fn make() {{ let o = O(); o.rest = {source}; o.rest }} let rest = make(); \
             print(gc.collect(), next(rest)); for n in make() {{ gc.collect(); print(n); }}"
        );
        prints(&[(&script, "0 7\n7\n7")]);
    }
}

#[test]
fn cycles_are_freed_unasked() {
    let script = "class O {} for _ in 0..40000 { let o = O(); o.me = o; } gc.collect() < 30000";
    prints(&[(script, "True")]);
}
