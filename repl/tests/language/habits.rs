//! A Python habit gives Python's answer, an error that says what to write, or a warning.

use crate::{Session, prints, refuses};

#[test]
fn python_syntax_gets_advice() {
    refuses(&[
        ("import torch", "predefined"),
        ("import torch.nn as nn", "predefined"),
        ("from torch import nn", "predefined"),
        ("def f(x):\n    return x", "fn name(a, b)"),
        ("true and false", "`&&`"),
        ("if true or false {}", "`||`"),
        ("not true", "`!`"),
        ("1 not in [1]", "`!in`"),
        ("let x = 1; x is None", "`==`"),
        ("if true {} elif false {}", "else if"),
        ("if true:\n    print(1)", "braces"),
        ("let x = 1 if true else 2;", "if condition { a } else { b }"),
        ("let f = lambda x: x;", "|x|"),
        ("# note", "`//`"),
        ("assert 1 > 0", "assert(condition"),
        ("assert(1 + 1) == 3;", "whole condition"),
        ("let x: int = 1;", "annotation"),
        ("fn f(x: int) {}", "annotations"),
    ]);
}

#[test]
fn what_would_be_wrong_in_silence_is_an_error() {
    refuses(&[
        ("let h = 0; for t in 0..3 { let h = h + t; }", "write `h = ...`"),
        ("fn f(h) { if true { let h = 1; } }", "write `h = ...`"),
        ("let x = 3; -x ** 2", "-(x ** y)"),
        ("-3 ** 2", "-(x ** y)"),
        ("0 <= 2 <= 1", "a <= b && b <= c"),
        ("1 == 1 == 1", "do not chain"),
        ("1 << 3 - 1", "parentheses"),
        ("6 & 1 == 0", "parentheses"),
        ("1.0 < None", "cannot order float and None"),
        (r#""1" > 0"#, "cannot order str and int"),
        ("#{dropout: 0.1}.droput", "did you mean `dropout`?"),
        (r#"#{a: 1}["b"]"#, "no key 'b'"),
        ("log(10)", "math.log(x)"),
        ("10.0.log()", "math.log(x)"),
        ("for (x, y) in zip([1], [2]) {}", "for a, b in"),
        ("for (k, v) in dict(a=1).items() {}", "for a, b in"),
        ("fn f() { count += 1; } let count = 0;", "global count"),
        ("let best = 0; fn f() { best = 1; }", "global best"),
        ("fn f() { x = 1; }", "let x ="),
        ("if true { (a, b) = (1, 2); }", "let a ="),
        ("x += 1;", "let x ="),
        ("if true { let y = 1; } y", "declare it before the block"),
    ]);
}

#[test]
fn floor_division_is_not_taken_for_a_comment() {
    refuses(&[
        ("fn f(n) { n // 2\n}", "floor_div"),
        ("let n = 7; let half = n // 2;\nhalf", "floor_div"),
        ("let n = 7; n // 2", "floor_div"),
        ("let (n, k) = (7, 2); print(1, n // k,\n 3)", "floor_div"),
        ("let a = [1]; let b = len(a) // (2 * len(a)); // half\n", "floor_div"),
        ("let n = 7; n //= 2;", "floor_div"),
        ("for i in 0..8 // 2 {\n}", "floor_div"),
    ]);
}

#[test]
fn ordinary_comments_and_shadows_are_left_alone() {
    prints(&[
        ("fn f(n) { n // the count\n} f(1)", "1"),
        ("fn f(n) { n // result\n} f(1)", "1"),
        ("fn f(n, batch) { n // (batch, 3)\n} f(1, 2)", "1"),
        ("[1, // 2\n 3 // 3 classes\n]", "[1, 3]"),
        ("let x = 1; let x = x + 1; x", "2"),
        ("fn f(x) { let x = x + 1; x } for y in [1] { let y = f(y); print(y); }", "2"),
        ("for _ in 0..1 { for _ in 0..1 { let (_, a) = (1, 2); print(a); } }", "2"),
    ]);
}

#[test]
fn conditions_follow_python() {
    prints(&[
        (r#"[0, 2, "", "a", [], [0], None, dict()].map(|x| if x { 1 } else { 0 })"#, "[0, 1, 0, 1, 0, 1, 0, 0]"),
        ("[None || 5, 0 && 1, 2 && 3, ![]]", "[5, 0, 3, True]"),
    ]);
}

pub fn warnings(input: &str) -> Vec<String> {
    let mut session = Session::new();
    session.enter(input).unwrap();
    session.recorder.warnings.lock().clone()
}

#[test]
fn reading_a_variable_that_a_loop_hid_draws_a_warning() {
    assert!(warnings("let i = 0; for i in 0..3 {} print(i);")[0].contains("before the loop"));
    assert_eq!(warnings("let i = 0; for i in 0..3 { print(i); } i = 5; print(i);"), [""; 0]);
}

#[test]
fn a_tuple_is_one_index_per_dimension_wherever_it_is_written() {
    let with_x = |code: &str| format!("let x = torch.arange(9).view(3, 3); {code}");
    prints(&[
        (&with_x("let p = (0, 1); x[p] = 7; x[0]"), "tensor([0, 7, 2])"),
        (&with_x("for p in [(0, 1), (2, 2)] { print(x[p].item()); }"), "1\n8"),
        (&with_x("list(zip([1], [2])).map(|p| x[p].item())"), "[5]"),
        (&with_x("[x[tuple([1, 1])].item(), x[torch.ones(1, 2).shape].item()]"), "[4, 5]"),
        (&with_x("let rows = [0, 1]; x[rows].shape"), "torch.Size([2, 3])"),
    ]);
}

#[test]
fn what_rhai_would_read_differently_is_refused() {
    refuses(&[
        ("dict(a=1).items().map(|k, v| v)", "the position"),
        ("list(zip([1], [2])).filter(|a, b| a == b)", "the position"),
        ("let x = 5; !x == 3", "`!(a == b)`"),
        ("let x = 5; !x in [1]", "`!(a in b)`"),
        ("let n = 7; print(n // 2);", "floor_div"),
        ("torch.cuda.is_available()", "`torch.npu`"),
        ("torch.set_default_tensor_type(torch.DoubleTensor)", "set_default_dtype"),
    ]);
    prints(&[(r#"[ord("é"), chr(233), (!5) == False]"#, "[233, 'é', True]")]);
}
