//! Tensors and the rest of the library, as the language presents them.

use crate::{prints, refuses};

#[test]
fn operators_take_tensors_and_numbers_in_any_order() {
    prints(&[
        (
            "let t = torch.tensor([1.0, 4.0]); \
             [t + 1, 1 - t, 2 * t, 8 / t, t % 3, t ** 2, 2 ** t, -t].map(|r| r.tolist())",
            "[[2.0, 5.0], [0.0, -3.0], [2.0, 8.0], [8.0, 2.0], [1.0, 1.0], [1.0, 16.0], [2.0, 16.0], [-1.0, -4.0]]",
        ),
        (
            "let t = torch.tensor([1, 2]); [t > 1, 1 >= t, t == 2, 2.0 != t, t <= t].map(|r| r.int().tolist())",
            "[[0, 1], [1, 0], [0, 1], [1, 0], [1, 1]]",
        ),
        (
            "let m = torch.tensor([True, False]); [!m, ~m, m & True, m | !m, m ^ m].map(|r| r.int().tolist())",
            "[[0, 1], [0, 1], [1, 0], [1, 1], [0, 0]]",
        ),
        (
            "let t = torch.tensor([-3, 4]); \
             [(t @ t).item(), floor_div(t, 2).tolist(), abs(t).tolist(), t == None, t != None, 4 in t]",
            "[25, [-2, 2], [3, 4], False, True, True]",
        ),
        ("sum([torch.ones(1), torch.ones(1)])", "tensor([2.])"),
    ]);
}

#[test]
fn op_assignment_is_in_place() {
    prints(&[
        ("let a = torch.ones(1); let b = a; b += 3; b -= 1; b *= 4; b /= 2; b **= 2; b %= 7; a.item()", "1.0"),
        ("let a = torch.zeros(1); let b = a; b += 2; a.item()", "2.0"),
        ("const W = torch.zeros(1); fn step() { W -= 1; } step(); W", "tensor([-1.])"),
        (
            "let w = torch.ones(1, requires_grad=True); (w * 3).backward(); w.data -= w.grad; w.grad *= 2; \
             [w.item(), w.grad.item()]",
            "[-2.0, 6.0]",
        ),
        ("let ts = [torch.zeros(1)]; for t in ts { t += 1; } ts[0] += 1; ts", "[tensor([2.])]"),
        ("let total = 0; total += torch.tensor(2); total", "tensor(2)"),
    ]);
}

#[test]
fn indexing() {
    prints(&[
        (
            "let x = torch.arange(6).view(2, 3); \
             [x[:, 1:], x[0, ::2], x[x > 3], x[[1, 0], :1], x[(1, 2)], x[[1]]].map(|r| r.tolist())",
            "[[[1, 2], [4, 5]], [0, 2], [4, 5], [[3], [0]], 5, [[3, 4, 5]]]",
        ),
        (
            "let x = torch.arange(6).view(2, 3); \
             [x[..., None].shape, x[range(2), [2, 0]].tolist(), x[1][-1].item(), x[0, 1..3].tolist()]",
            "[torch.Size([2, 3, 1]), [2, 3], 5, [1, 2]]",
        ),
        (
            "let x = torch.zeros(2, 2); x[0] = 1; x[:, 1] += 2; x[x > 2] *= 10; x[1][0] = 5; x.T[0, 0] -= 1; \
             x.tolist()",
            "[[0.0, 30.0], [5.0, 2.0]]",
        ),
    ]);
}

#[test]
fn a_tensor_with_one_element_is_a_number() {
    prints(&[
        (
            "let i = torch.tensor(1); [[\"a\", \"b\"][i], torch.arange(5)[i:i + 2].tolist(), list(0..i + 1), \
             int(i), float(i)]",
            "['b', [1, 2], [0, 1], 1, 1.0]",
        ),
        (
            "let t = torch.tensor(0.5); if t > 0 && !(t > 1) { print(`${t} ${t:.2f} ${math.sqrt(t * 8)}`); }",
            "0.5 0.50 2.0",
        ),
    ]);
}

#[test]
fn sizes_and_results_behave_as_tuples() {
    prints(&[
        (
            "let s = torch.ones(2, 3, 4).shape; let (a, b, c) = s; \
             [s[-1], s[1:], len(s), s == [2, 3, 4], [2, 3] != s, a * b * c, s[:1] + [5]]",
            "[4, torch.Size([3, 4]), 3, True, True, 24, [2, 5]]",
        ),
        (
            "let x = torch.ones(6); [x.view(2, -1), x.view([2, -1]), x.view((2, -1)), x.view(*[2, 3])].all(|v| \
             v.shape == (2, 3))",
            "True",
        ),
        (
            "let r = torch.tensor([[1, 5]]).max(dim=1); let (v, i) = r; \
             [r.values, r.indices, r[0], v, i].map(|t| t.item())",
            "[5, 1, 5, 5, 1]",
        ),
        ("let x = torch.arange(4).view(2, 2); for a, b in x { print(a.item(), b.item(), len(x)); }", "0 1 2\n2 3 2"),
    ]);
}

#[test]
fn library_functions_and_methods_are_values() {
    prints(&[
        (
            "let act = F.relu; let add = torch.ones(1).add; const T = torch; [act(T.tensor(-1)), add(2, alpha=3)]",
            "[tensor(0), tensor([7.])]",
        ),
        (
            r#"fn relu(x) { "mine" } let x = torch.tensor(-1); [torch.relu(x), x.relu(), relu(x)]"#,
            "[tensor(0), tensor(0), 'mine']",
        ),
        (
            "let x = torch.ones(1); [isinstance(x, torch.Tensor), isinstance(1, torch.Tensor), hasattr(x, \
             \"grad\"), hasattr(x, \"bias\")]",
            "[True, False, True, False]",
        ),
    ]);
}

#[test]
fn with_yields_a_value_and_restores_the_mode_on_every_exit() {
    prints(&[
        (
            "let x = torch.ones(1, requires_grad=True); let y = with torch.no_grad() { x * 2 }; \
             [y.requires_grad, (x * 2).requires_grad]",
            "[False, True]",
        ),
        ("fn f() { with torch.no_grad() { return 1; } } f(); torch.is_grad_enabled()", "True"),
        ("for i in 0..2 { with torch.no_grad() { if i == 0 { continue; } break; } } torch.is_grad_enabled()", "True"),
        ("try { with torch.no_grad() { throw 1; } } catch {} torch.is_grad_enabled()", "True"),
        ("with torch.no_grad(), torch.enable_grad() { torch.is_grad_enabled() }", "True"),
    ]);
}

#[test]
fn mistakes_are_errors() {
    refuses(&[
        ("if torch.ones(2) > 0 {}", "neither true nor false"),
        ("[1, 2][torch.tensor(0.5)]", "must be an integer"),
        ("torch.ones(2) + [1, 2]", "torch.tensor(...)"),
        ("torch.ones(2) < None", "cannot order"),
        ("let t = torch.ones(2); t += None;", "`+=` does not work"),
        ("`${torch.ones(2):.2f}`", "tensor of 2 elements"),
        ("len(torch.tensor(1))", "0-dim"),
        ("torch.onse(2)", "`torch` has no attribute `onse`; did you mean `ones`?"),
        ("torch.ones(2).reshpe(2)", "did you mean `reshape`?"),
        ("torch.ones(2).sum(keepdmi=True)", "keepdim"),
        ("torch.ones(2).shape()", "leave out the parentheses"),
        ("let t = torch.ones(2); t.shape = [2];", "cannot be assigned"),
        ("let t = torch.ones(2); t.gard = None;", "did you mean `grad`?"),
        ("randn(2)", "write `torch.randn`"),
        ("sqrt(torch.ones(1))", "torch.sqrt(x)"),
        ("with torch.no_grad {}", "call it"),
    ]);
}
