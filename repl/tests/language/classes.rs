//! Script classes.

use crate::{prints, refuses};

#[test]
fn a_layer_with_static_functions_can_be_a_base() {
    let class = "class Net(nn.Transformer) { fn __init__(self) { super().__init__(4, 2, 1, 1, 4); } }";
    prints(&[(
        &format!("{class} print(Net().d_model, nn.Transformer.generate_square_subsequent_mask(1))"),
        "4 tensor([[0.]])",
    )]);
}

#[test]
fn instances_are_shared_and_keep_their_attributes() {
    prints(&[
        (
            "class Meter { fn __init__(self, start=0) { self.seen = [start]; } \
             fn add(self, x) { self.seen.append(x); self.seen[0] += 1; } } let m = Meter(start=5); let n = m; \
             n.add(2); m.seen",
            "[6, 2]",
        ),
        (
            "class Box {} let b = Box(); b.items = [1]; let copy = b.items.copy(); copy.append(2); b.n = 1; b.n += 1; \
             [b.items, b.n]",
            "[[1], 2]",
        ),
        (
            "class Box {} let b = Box(); setattr(b, \"k\", 1); \
             [hasattr(b, \"k\"), hasattr(b, \"j\"), getattr(b, \"k\"), getattr(b, \"j\", None), b]",
            "[True, False, 1, None, <Box object>]",
        ),
        (
            "class A { fn get(self) { self.n } fn make() { let a = A(); a.n = 4; a } } let get = A.make().get; get()",
            "4",
        ),
    ]);
}

#[test]
fn classes_inherit() {
    prints(&[
        (
            "class A { fn __init__(self, n) { self.n = n; } fn who(self) { \"A\" } } \
             class B(A) { fn who(self) { \"B\" + super().who() } } \
             class C(B) { fn __init__(self) { super(C, self).__init__(n=2); } \
             fn who(self) { \"C\" + super().who() } } [C().who(), C().n, B(1).n]",
            "['CBA', 2, 1]",
        ),
        (
            "class A { fn __init__(self) { super().__init__(); } } class B(A) {} \
             [isinstance(B(), A), isinstance(A(), B), type(B()) == B, B().__class__.__name__]",
            "[True, False, True, 'B']",
        ),
        (
            "[isinstance(1, int), isinstance(1, (float, str)), isinstance([], list), isinstance(dict(), dict), \
             type(1.0) == float]",
            "[True, False, True, True, True]",
        ),
    ]);
}

#[test]
fn special_methods() {
    prints(&[
        (
            "class Squares(torch.utils.data.Dataset) { fn __len__(self) { 3 } fn __getitem__(self, i) { i * i } \
             } let s = Squares(); [len(s), s[2], list(s), 4 in s]",
            "[3, 4, [0, 1, 4], True]",
        ),
        (
            "class Down { fn __init__(self) { self.n = 3; } fn __iter__(self) { self } \
             fn __next__(self) { self.n -= 1; if self.n > 0 { self.n } } } list(Down())",
            "[2, 1]",
        ),
        (
            "class Bag { fn __iter__(self) { [1, 2] } fn __call__(self, x) { x + 1 } \
             fn __repr__(self) { \"bag\" } } let b = Bag(); [sum(b), b(1), b, `${b}`]",
            "[3, 2, bag, 'bag']",
        ),
        (
            "class V { fn __add__(self, o) { \"add\" } fn __rmul__(self, o) { \"rmul\" } \
             fn __eq__(self, o) { o == 1 } fn __neg__(self) { \"neg\" } } \
             [V() + 1, 2 * V(), V() == 1, 1 != V(), -V()]",
            "['add', 'rmul', True, False, 'neg']",
        ),
        ("class Log { fn __setitem__(self, k, v) { print(k, v); } } let l = Log(); l[1, 2] = 3;", "(1, 2) 3"),
        (
            "class Guard { fn __enter__(self) { 7 } fn __exit__(self, kind, problem, trace) { print(problem); } \
             } with Guard() as g { print(g); } try { with Guard() { 1 / 0; } } catch {}",
            "7\nNone\ndivision by zero",
        ),
    ]);
}

#[test]
fn mistakes_are_errors() {
    refuses(&[
        ("class A { fn __init__(self, n) {} } A()", "A.__init__() needs the argument `n`"),
        ("class A { fn f(self) {} } A().f(1)", "A.f() takes at most 0 positional arguments, but was given 1"),
        ("class A {} A(1)", "at most 0"),
        ("class A { fn __init__(n) {} } A(1)", "must take `self`"),
        (
            "class A { fn __init__(self) { self.width = 1; } } A().widht",
            "this A has no attribute `widht`; did you mean `width`?",
        ),
        ("class A(5) {}", "cannot be a base class"),
        ("fn f() { super().g() }", "only in a method"),
        ("isinstance(1, 2)", "needs a type"),
    ]);
}
