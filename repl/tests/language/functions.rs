//! Functions, closures and calls.

use crate::{prints, refuses};

#[test]
fn arguments_bind_as_in_python() {
    prints(&[
        (
            "fn f(a, b=2, c=[3]) { [a, b, c] } [f(1), f(1, c=0), f(b=5, a=4), f(1, None)]",
            "[[1, 2, [3]], [1, 2, 0], [4, 5, [3]], [1, None, [3]]]",
        ),
        (
            "fn f(a, *rest, k=0, **more) { [a, rest, k, more] } f(1, 2, 3, z=4, k=5, y=6)",
            "[1, (2, 3), 5, {'z': 4, 'y': 6}]",
        ),
        ("fn f(a, b, c) { a + b * c } f(*[1, 2], **dict(c=3))", "7"),
        ("fn f(m) { m } f(#{a: 1})", "{'a': 1}"),
        ("const width = 8; fn f(width=width * 2) { width } f()", "16"),
        ("let f = |a, b| a - b; f(b=1, a=5)", "4"),
    ]);
}

#[test]
fn everything_is_evaluated_left_to_right() {
    prints(&[
        (r#"fn say(x) { print(x, end=""); x } say("a").replace(say("b"), "").count(say("c"));"#, "abc"),
        (r#"fn say(x) { print(x, end=""); x } say([[7]])[say(0)][say(0)] + say(2);"#, "[[7]]002"),
    ]);
}

#[test]
fn functions_are_values() {
    prints(&[
        (
            "fn twice(f, x) { f(f(x)) } fn inc(x) { x + 1 } [twice(inc, 1), twice(|x| x * 3, 1), twice(math.sqrt, 16)]",
            "[3, 9, 2.0]",
        ),
        ("fn adder(n) { |x| x + n } [adder(1)(2), [adder(5)][0](1), #{f: adder(2)}.f(1)]", "[3, 6, 3]"),
        (r#"let get = dict(a=1).get; get("a")"#, "1"),
        (r#"[["a", "bc"].map(len), callable(len), callable(1)]"#, "[[1, 2], True, False]"),
    ]);
}

#[test]
fn closures_share_what_they_capture() {
    prints(&[
        ("let n = 0; let bump = || n += 1; bump(); bump(); n", "2"),
        ("let seen = []; [1, 2].for_each(|x| seen.append(x)); seen", "[1, 2]"),
        ("fn make(a) { |b| |c| a + b + c } make(1)(2)(3)", "6"),
        ("let a = [1, 2]; a.map(|x| x + a.len())", "[3, 4]"),
        ("let fs = []; for i in 0..2 { fs.append(|| i); } fs.map(|f| f())", "[1, 1]"),
        ("let fs = []; for i in 0..2 { let i = i; fs.append(|| i); } fs.map(|f| f())", "[0, 1]"),
        ("let x = 1; let f = || x; let x = 2; [f(), x]", "[1, 2]"),
        ("let x = 1; let f = || { let x = 2; x }; [f(), x]", "[2, 1]"),
    ]);
}

#[test]
fn a_callable_variable_wins_over_a_function() {
    prints(&[
        (r#"fn f(x) { "function" } let f = |x| "variable"; f(0)"#, "'variable'"),
        (r#"let len = len([1, 2]); let sum = sum([len, len("a")]); sum"#, "3"),
        ("let max = 1; fn f() { max(2, 3) } f()", "3"),
        (r#"fn len(x) { "mine" } [len([1]), [1].len()]"#, "['mine', 1]"),
        ("fn next(a) { a } next(list(0..2))", "[0, 1]"),
        ("fn clear() { 0 } let a = [1]; a.clear(); a", "[]"),
    ]);
}

#[test]
fn functions_see_constants_and_each_other() {
    prints(&[
        ("print(even(10)); fn even(n) { n == 0 || odd(n - 1) } fn odd(n) { n != 0 && even(n - 1) }", "True"),
        ("fn f() { [N, global::N, None, True] } const N = 3; f()", "[3, 3, None, True]"),
    ]);
}

#[test]
fn functions_read_top_level_variables() {
    prints(&[
        ("let lr = 0.1; fn f() { lr } print(f()); lr = 0.2; print(f()); let lr = 0.3; f()", "0.1\n0.2\n0.3"),
        ("let act = |x| x + 1; fn f() { [1].map(|x| act(x)) } f()", "[2]"),
        ("let seen = []; fn see(x) { seen.append(x); seen[0] += 1; } see(1); see(5); seen", "[3, 5]"),
        ("let max = 7; fn f() { [max, max(1, 2)] } f()", "[7, 2]"),
        ("let x = 1; fn f() { let x = 2; x } [f(), x]", "[2, 1]"),
    ]);
    refuses(&[("fn f() { late } f(); let late = 1;", "`late` is not defined yet")]);
}

#[test]
fn words_that_rhai_reserves_are_names() {
    prints(&[
        (
            "let var = 1; let new = 2; let module = 3; let default = 4; let match = 5; let eval = 6; \
             var + new + module + default + match + eval",
            "21",
        ),
        ("fn shared(sync, use=2) { sync + use } shared(1, use=3)", "4"),
    ]);
}

#[test]
fn wrong_calls_are_errors() {
    refuses(&[
        ("fn f(a, b) {} f(1)", "f() needs the argument `b`"),
        ("fn f(a) {} f(1, 2)", "f() takes at most 1 positional argument, but was given 2"),
        ("fn f(width=1) {} f(widht=2)", "no parameter `widht`; did you mean `width`?"),
        ("fn f(a) {} f(1, a=2)", "given `a` twice"),
        ("fn f(*, k) {} f(1)", "at most 0"),
        ("f(a=1, 2)", "cannot follow a keyword"),
        ("f(a=1, a=2)", "given twice"),
        ("fn f(a=1, b) {}", "`b` needs a default"),
        ("fn f() {} fn f() {}", "defined twice"),
        ("let x = 1; x(2)", "this int cannot be called"),
        (r#"assert(1 > 2, "order")"#, "assertion failed: order"),
    ]);
}
