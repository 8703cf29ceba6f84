//! A script's own optimizers, schedules, streams and samplers.

use crate::{prints, refuses};

const SIGN: &str = r#"class Sign(torch.optim.Optimizer) {
    fn __init__(self, params, lr) { self.steps = 0; super().__init__(params, dict(lr=lr)); }
    fn step(self) {
        self.steps += 1;
        for group in self.param_groups {
            for p in group["params"] {
                let state = self.state[p];
                if len(state) == 0 { state["step"] = 0; state["seen"] = [torch.zeros(5)]; }
                state["step"] += 1;
                p.data.sub_(group["lr"] * p.grad.sign());
            }
        }
    }
}
const lr = torch.optim.lr_scheduler;
let w = nn.Parameter(torch.ones(1)); w.sum().backward(); let o = Sign([w], 0.25);"#;

const WARM: &str = "const lr = torch.optim.lr_scheduler;
class Warm(lr.LRScheduler) {
    fn __init__(self, optimizer, length) { self.length = length; self.optimizer = optimizer; super().__init__(optimizer); }
    fn get_lr(self) { [base * min(1, (self.last_epoch + 1) / self.length) for base in self.base_lrs] }
}
let o = torch.optim.SGD([torch.ones(1)], lr=1.0);";

#[test]
fn the_library_takes_a_scripts_optimizer() {
    prints(&[
        (&format!("{SIGN} let s = lr.StepLR(o, 1, 0.5); o.step(); s.step(); o.step(); w.item()"), "0.625"),
        (&format!("{SIGN} lr.StepLR(o, 1).optimizer.steps"), "0"),
        (&format!("{SIGN} torch.amp.GradScaler().step(o); (o.steps, w.item())"), "(1, 0.75)"),
        (&format!("{SIGN} o.zero_grad(); w.grad == None"), "True"),
        (&format!("{SIGN} [isinstance(o, kind) for kind in [torch.optim.Optimizer, nn.Module]]"), "[True, False]"),
        (
            &format!(
                "{SIGN} o.step(); let b = Sign([w], 1); b.load_state_dict(o.state_dict()); b.step(); (b.state[w].step, o.state[w].step, w.item())"
            ),
            "(2, 1, 0.5)",
        ),
        (
            "class Twice(torch.optim.SGD) { fn step(self) { super().step(); super().step(); } }
             let w = nn.Parameter(torch.ones(1)); w.sum().backward(); Twice([w], lr=0.25).step(); w.item()",
            "0.5",
        ),
        (
            &format!(
                "{SIGN} let inner = torch.optim.SGD(o.param_groups); o.param_groups = inner.param_groups;
                 lr.ConstantLR(o, 0.5); inner.step(); w.item()"
            ),
            "0.875",
        ),
    ]);
    refuses(&[
        ("class Bare(torch.optim.Optimizer) {} Bare([torch.ones(1)], dict()).step()", "has no `step`"),
        ("class A(torch.optim.SGD) { fn add_param_group(self, group) {} }", "never does"),
        (&format!("{SIGN} o.state = dict();"), "cannot be assigned"),
    ]);
}

#[test]
fn an_optimizers_state_is_a_mapping_from_parameters() {
    let stepped = "let (w, idle) = [nn.Parameter(torch.ones(1)) for _ in 0..2]; w.sum().backward();
                   let o = torch.optim.SGD([w, idle], lr=1, momentum=0.5); o.step(); o.state_dict();";
    prints(&[
        (&format!("{stepped} (len(o.state), w in o.state, idle in o.state)"), "(1, True, False)"),
        (&format!("{stepped} [p.item() for p in o.state]"), "[0.0]"),
        (&format!("{stepped} o.state[w][\"momentum_buffer\"] = torch.full([1], 4.0); o.step(); w.item()"), "-3.0"),
        (&format!("{stepped} o.state.clear(); o.step(); w.item()"), "-1.0"),
        (&format!("{stepped} del o.state[w]; o.step(); w.item()"), "-1.0"),
    ]);
}

#[test]
fn a_scripts_schedule_steps_resumes_and_joins_a_sequence() {
    prints(&[
        (&format!("{WARM} let s = Warm(o, 4); print(o.param_groups[0].lr); s.step(); s.get_last_lr()"), "0.25\n[0.5]"),
        (
            &format!(
                "{WARM} class Noted(lr.LRScheduler) {{
                     let calls = 0;
                     fn __init__(self, o) {{ self.seen = []; super().__init__(o); }}
                     fn get_lr(self) {{ self.calls += 1; self.seen.append(self.last_epoch); self.base_lrs }}
                 }}
                 let s = Noted(o); s.step(); (s.calls, s.state_dict().seen)"
            ),
            "(2, [0, 1])",
        ),
        (&format!("{WARM} let s = Warm(o, 4); s.step(1.5); (s.last_epoch, s.get_last_lr())"), "(1.5, [0.625])"),
        (
            &format!(
                "{WARM} let a = Warm(o, 4); a.step(); let b = Warm(o, 9); b.load_state_dict(a.state_dict()); b.step(); (b.length, b.get_last_lr())"
            ),
            "(4, [0.75])",
        ),
        (
            &format!(
                "{WARM} let s = lr.SequentialLR(o, [Warm(o, 2), Warm(o, 4)], [2]);
                 for _ in 0..4 {{ print(s.get_last_lr()); s.step(); }}"
            ),
            "[0.5]\n[1.0]\n[0.25]\n[0.5]",
        ),
        (
            &format!(
                "{WARM} class Half(lr.LambdaLR) {{
                     fn __init__(self, o) {{ self.ratio = 0.5; super().__init__(o, self.factor); }}
                     fn factor(self, epoch) {{ self.ratio ** epoch }}
                 }}
                 let s = Half(o); s.step(); s.get_last_lr()"
            ),
            "[0.5]",
        ),
    ]);
    refuses(&[
        (&format!("{WARM} class Bare(lr._LRScheduler) {{}} Bare(o)"), "has no `get_lr`"),
        (&format!("{WARM} class A(lr.StepLR) {{ fn get_lr(self) {{}} }}"), "never does"),
        (&format!("{WARM} let s = lr.StepLR(o, 1); s.gama = 0.5;"), "cannot be assigned"),
        (&format!("{WARM} lr.StepLR(o, 1).step(3)"), "takes no argument"),
    ]);
}

#[test]
fn a_schedules_first_step_is_pytorchs() {
    prints(&[
        (
            &format!(
                "{WARM} class Early(lr.LambdaLR) {{
                     fn __init__(self, o) {{ self.last_epoch = -1; super().__init__(o, |epoch| 0.5 ** epoch); }}
                 }}
                 let s = Early(o); s.step(); (s.last_epoch, s.get_last_lr())"
            ),
            "(1, [0.5])",
        ),
        (
            &format!(
                "{WARM} class Halved(Warm) {{ fn step(self) {{ super().step(); self.optimizer.param_groups[0].lr /= 2; }} }}
                 lr.SequentialLR(o, [Halved(o, 2), Warm(o, 4)], [2]); o.param_groups[0].lr"
            ),
            "0.25",
        ),
    ]);
    refuses(&[
        (&format!("{WARM} class A(lr.StepLR) {{ fn step(self) {{}} }}"), "derive from LRScheduler"),
        (&format!("{WARM} class A(lr.ReduceLROnPlateau) {{ fn _reduce_lr(self, epoch) {{}} }}"), "never does"),
    ]);
}

#[test]
fn a_scripts_sampler_runs_once_an_epoch() {
    prints(&[(
        "class Counting { fn __init__(self) { self.n = 0; } fn __iter__(self) { self.n += 1; [self.n] } }
         list(torch.utils.data.DataLoader([5, 6, 7], sampler=Counting()).sampler)",
        "[1]",
    )]);
}

#[test]
fn a_moving_average_may_be_wider_than_its_model() {
    prints(&[(
        "torch.optim.swa_utils.get_ema_avg_fn(0.75)(torch.ones(1), torch.zeros(1).half(), 1)",
        "tensor([0.7500])",
    )]);
}

#[test]
fn a_loader_takes_streams_and_chosen_batches() {
    let setup = "const data = torch.utils.data;
        class Three(data.IterableDataset) { fn __iter__(self) { [1, 2, 3] } }
        class Endless(data.IterableDataset) {
            fn __iter__(self) { self.n = 0; self }
            fn __next__(self) { self.n += 1; self.n }
        }
        class Pairs(data.Sampler) { fn __iter__(self) { [[2, 0], [1]] } fn __len__(self) { 2 } }";
    let with = |rest: &str| format!("{setup} {rest}");
    prints(&[
        (&with("list(data.DataLoader(Three(), batch_size=2))"), "[tensor([1, 2]), tensor([3])]"),
        (&with("list(data.DataLoader(Three(), batch_size=2, drop_last=True, collate_fn=sum))"), "[3]"),
        (&with("next(iter(data.DataLoader(Endless(), batch_size=2)))"), "tensor([1, 2])"),
        (
            &with("let l = data.DataLoader([5, 6, 7], batch_sampler=Pairs()); (len(l), list(l))"),
            "(2, [tensor([7, 5]), tensor([6])])",
        ),
        (
            &with("list(data.DataLoader([5, 6, 7], batch_sampler=data.BatchSampler([1, 0, 2], 2, True)))"),
            "[tensor([6, 5])]",
        ),
    ]);
    refuses(&[
        (&with("data.DataLoader(Three(), shuffle=True)"), "cannot be shuffled"),
        (&with("data.DataLoader(Three(), sampler=[0])"), "takes no sampler"),
        (&with("data.DataLoader([1], batch_size=2, batch_sampler=Pairs())"), "leave out `batch_size`"),
        (&with("list(data.DataLoader([1], batch_sampler=[0]))"), "lists of indices"),
    ]);
}
