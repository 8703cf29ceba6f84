//! Hooks of modules, and ways to steer a backward pass.

use crate::{prints, refuses};

fn with(rest: &str) -> String {
    format!(
        "class Two(nn.Module) {{ fn forward(self, a, k=3, b=1, c=None) {{ (a * k, b * 2) }} }}
         let (m, a, b) = (Two(), torch.ones(1, requires_grad=True), torch.ones(1, requires_grad=True)); {rest}"
    )
}

#[test]
fn backward_hooks_see_and_replace_gradients() {
    let show = "m.register_full_backward_hook(|m, inputs, outputs| print(inputs, outputs));";
    prints(&[
        (
            &with(&format!("{show} m(a, 3, b, torch.ones(1))[0].backward();")),
            "(tensor([3.]), None, tensor([0.]), tensor([0.])) (tensor([1.]), None)",
        ),
        (&with(&format!("{show} m(torch.ones(1), k=b)[0].backward();")), "(None,) (tensor([1.]), None)"),
        (&with(&format!("let h = {show} h.remove(); m(a)[0].backward(); a.grad")), "tensor([3.])"),
        (
            &with(
                "m.register_full_backward_hook(|m, g, _| (g[0] + 1,));
                 m.register_full_backward_hook(|m, g, _| (g[0] * 10,), prepend=True);
                 m.register_full_backward_pre_hook(|m, g| (g[0] * 2, None));
                 (m(a)[0].mul_(2) + a).backward(); a.grad",
            ),
            "tensor([122.])",
        ),
    ]);
    refuses(&[
        (&with("m.register_full_backward_hook(|m, g, _| (a, a)); m(a)[0].backward()"), "2 gradients in place of 1"),
        (&with("m.register_full_backward_hook(|m, g, _| (torch.ones(2),)); m(a)[0].backward()"), "does not fit"),
        (&with("m = nn.ReLU(inplace=True); m.register_full_backward_hook(|m, g, h| None); m(a * 2)"), "in place"),
    ]);
}

#[test]
fn forward_hooks_take_keywords_and_an_order() {
    prints(&[
        (&with("m.register_forward_hook(|m, x, k, y| k, with_kwargs=True); m(1, k=2)"), "{'k': 2}"),
        (&with("m.register_forward_pre_hook(|m, x, k| ((5,), dict(b=k.k)), with_kwargs=True); m(1, k=4)"), "(15, 8)"),
        (&with("m.register_forward_pre_hook(|m, x, k| { k.b = 7; None }, with_kwargs=True); m(1)"), "(3, 14)"),
        (
            &with(
                "m.register_forward_pre_hook(|m, x| x[0] + 1); m.register_forward_pre_hook(|m, x| x[0] * 10, prepend=True);
                 m.register_forward_hook(|m, x, y| y + 1); m.register_forward_hook(|m, x, y| y[0], prepend=True); m(1, k=2)",
            ),
            "23",
        ),
    ]);
    refuses(&[(&with("m.register_forward_pre_hook(|m, x, k| x, with_kwargs=True); m(1)"), "(args, kwargs)")]);
}

#[test]
fn a_backward_pass_can_be_steered() {
    prints(&[
        (&with("(a * b * 2).backward(inputs=[a, a]); (a.grad, b.grad)"), "(tensor([2.]), None)"),
        (&with("let y = a * 2; (y * 3).backward(inputs=y); (y.grad, a.grad)"), "(tensor([3.]), None)"),
        (&with("torch.autograd.backward([a, b], inputs=[b]); (a.grad, b.grad)"), "(None, tensor([1.]))"),
        (
            &with("let y = a * 2; let z = y + 1; y.detach_(); (y * z).backward(); (y, a.grad)"),
            "(tensor([2.]), tensor([4.]))",
        ),
        (&with("torch.utils.checkpoint.checkpoint(m, a, k=b * 5)[0].backward(); a.grad + b.grad"), "tensor([10.])"),
        (&with("[y.item() for y in torch.amp.GradScaler(init_scale=4.0).scale([a, b * 2])]"), "[4.0, 8.0]"),
        (
            &with(
                "class Split(torch.autograd.Function) {
                     fn forward(ctx, x) { ctx.set_materialize_grads(False); (x * 1, x * 2) }
                     fn backward(ctx, g, h) { print(g, h); g }
                 }
                 Split.apply(a)[0].backward();",
            ),
            "tensor([1.]) None",
        ),
        (
            r#"with torch.autocast("cpu", cache_enabled=False) {
                   torch.ones(2).bfloat16().index_copy(0, torch.tensor([0]), torch.ones(1)).dtype
               }"#,
            "torch.float32",
        ),
    ]);
    refuses(&[(&with("a.backward(inputs=[])"), "must not be empty")]);
}

#[test]
fn whole_derivatives_nest_as_their_arguments_do() {
    let run = |call: &str| with(&format!("const f = torch.autograd.functional; let s = torch.tensor(2.0); {call}"));
    prints(&[
        (&run("f.jacobian(|x, y| x * x * y, (s, s))"), "(tensor(8.), tensor(4.))"),
        (&run("f.jacobian(|x| (x * 3, s), s)"), "(tensor(3.), tensor(0.))"),
        (&run("f.hessian(|x, y| x * x * y, (s, s + 1))"), "((tensor(6.), tensor(4.)), (tensor(4.), tensor(0.)))"),
        (&run("f.jacobian(|x| x ** 3, a, create_graph=True).sum().backward(); a.grad"), "tensor([6.])"),
    ]);
    refuses(&[
        (&run("f.jacobian(|x, y| x * 2, (s, s), strict=True)"), "does not depend on input 1"),
        (&run("f.hessian(|x| x, torch.ones(2))"), "one number"),
    ]);
}
