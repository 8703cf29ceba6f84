//! Comprehensions, generators, dict literals and stars. The expected texts are CPython's.

use crate::{prints, refuses};

#[test]
fn comprehensions_are_pythons() {
    prints(&[
        ("[i * i for i in range(5) if i != 2 if i]", "[1, 9, 16]"),
        ("[a + b for a in [1, 2] if a > 1 for b in range(a)]", "[2, 3]"),
        ("[[r * c for c in 0..r] for r in 1..3]", "[[0], [0, 2]]"),
        ("[[i for i in 0..2]]", "[[0, 1]]"),
        ("[i + a + b for i, (a, b) in enumerate([(1, 2), (3, 4)])]", "[3, 8]"),
        ("[k for (k, v) in dict(a=1).items()]", "['a']"),
        ("let x = [1, 2]; let y = [x * 2 for x in x]; [x, y]", "[[1, 2], [2, 4]]"),
        ("[f() for f in [|| i for i in 0..3]]", "[2, 2, 2]"),
        ("[if i % 2 { 'odd' } else { i } for i in 0..2]", "[0, 'odd']"),
        ("{w: len(w) for w in ['bb', 'a', 'bb']}", "{'bb': 2, 'a': 1}"),
        ("sorted({i % 2 for i in 0..5})", "[0, 1]"),
        ("let (dict, set, list) = (1, 2, 3); [{i: i for i in [1]}, len({i for i in [1]})]", "[{1: 1}, 1]"),
        ("len(nn.Sequential(*[nn.ReLU() for _ in 0..3]))", "3"),
        ("torch.eye(3)[[i for i in 0..2]].shape", "torch.Size([2, 3])"),
        ("len([i for i in 0..100000])", "100000"),
    ]);
    refuses(&[
        ("[i for i in 0..2]; i", "`i`"),
        ("[a, b for a, b in []]", "stands alone"),
        ("max(i for i in [1], default=0)", "stands alone"),
        ("[*i for i in []]", "second `for`"),
        ("for a in [1] { [{ break; } for b in [1]]; }", "inside a loop"),
        ("[a for a, b in [(1, 2, 3)]]", "2"),
    ]);
}

#[test]
fn a_generator_is_lazy_and_is_read_once() {
    let say = |code: &str| format!("fn say(x) {{ print(x, end=' '); x }} {code}");
    prints(&[
        ("sum(x * y for x in [1, 2] for y in [3, 4])", "21"),
        (&say("any(say(i) > 0 for i in 0..9)"), "0 1 True"),
        (
            &say("let g = (say(i) for i in say([1, 2])); say('made'); [list(g), list(g)]"),
            "[1, 2] made 1 2 [[1, 2], []]",
        ),
        ("next(n for n in 0.. if n * n > 50)", "8"),
        ("next((n for n in [] if n), 'none')", "'none'"),
        ("list(None for _ in 0..2)", "[None, None]"),
        ("let k = 1; let g = (i * k for i in 1..3); k = 10; list(g)", "[10, 20]"),
        ("fn f(n) { (a + b + n for a, _ in [(1, 0), (2, 0)] for b in 0..a if b < 5) } list(f(10))", "[11, 12, 13]"),
        ("class A { fn f(self) { 2 } fn g(self) { sum(self.f() for _ in 0..2) } } A().g()", "4"),
        ("', '.join(str(i) for i in 0..3)", "'0, 1, 2'"),
        ("let (a, b) = (i for i in 0..2); max(*(i for i in [a, b]))", "1"),
        (
            "let m = nn.Linear(1, 1); len(torch.optim.SGD((p for p in m.parameters()), lr=1).param_groups[0].params)",
            "2",
        ),
    ]);
    refuses(&[
        ("sum(1 / i for i in [1, 0])", "division by zero"),
        ("let g; g = (next(g) for _ in 0..2); next(g)", "itself"),
        ("list({ return 1; } for _ in [1])", "generator"),
    ]);
}

#[test]
fn braces_with_keys_make_a_dict_and_other_braces_a_block() {
    prints(&[
        ("let k = 'z'; {k: 1, 'a': [2], 3: {'b': None},}", "{'z': 1, 'a': [2], 3: {'b': None}}"),
        ("let d = {'a': 1, 'b': 2}; {**d, 'a': 3, **#{c: 4}}", "{'a': 3, 'b': 2, 'c': 4}"),
        ("{'tanh': 1}['tanh']", "1"),
        ("fn f(x) { {'x': x} } [f(1), (|y| {'y': y})(2), #{'a': 1}]", "[{'x': 1}, {'y': 2}, {'a': 1}]"),
        ("let x = [1, 2]; [{ x[1:] }, { x[0] }, list({ 1, 2 }), {}]", "[[2], 1, [1, 2], None]"),
    ]);
}

#[test]
fn stars_spread_and_gather() {
    prints(&[
        ("let x = torch.ones(2, 3); x.view((*x.shape, 1)).shape", "torch.Size([2, 3, 1])"),
        ("[0, *1..3, *'ab', *[]]", "[0, 1, 2, 'a', 'b']"),
        ("fn f(a) { return *a, 3; } f([1, 2]) == (1, 2, 3)", "True"),
        ("let at = [1]; torch.arange(4).view(2, 2)[(*at, 0)]", "tensor(2)"),
        (
            "let (a, *b) = 0..3; let (*c, d) = 'xy'; let (e, *f, g) = (1, 2); [a, b, c, d, e, f, g]",
            "[0, [1, 2], ['x'], 'y', 1, [], 2]",
        ),
        ("let *lead, last = torch.ones(2, 3, 4).shape; [lead, last]", "[[2, 3], 4]"),
        ("let (a, b) = (0, 0); (a, *b) = [1, 2, 3]; b", "[2, 3]"),
        ("for a, *b in [[1, 2], [3]] { print(a, b); }", "1 [2]\n3 []"),
    ]);
    refuses(&[
        ("let (a, b, *c) = [1];", "at least 2"),
        ("let (*a, *b) = [1];", "only one"),
        ("let *a = [1];", "`*`"),
        ("let a = *[1];", "`*`"),
        ("[*1]", "int"),
    ]);
}

#[test]
fn a_range_may_have_no_end() {
    prints(&[
        ("for i in 5.. { if i == 7 { break; } print(i); }\n[1]", "5\n6\n[1]"),
        ("[i for i, _ in zip(-1.., 'ab')]", "[-1, 0]"),
        ("let r = 3..; [9 in r, 2 in r, switch 4 { 0..3 => 'low', 3.. => 'high' }]", "[True, False, 'high']"),
        ("let n = 2; for i in 0..{ n } { print(i); } for i in 0..{ n } - 1 { print(i); }", "0\n1\n0"),
        ("[1, 2, 3][1..]", "[2, 3]"),
    ]);
    refuses(&[("list(0..)", "at most")]);
}
