//! Plain Rhai keeps its meaning.

use crate::prints;

#[test]
fn control_flow() {
    prints(&[
        ("let n = 0; while true { n += 1; if n == 2 { continue; } else if n > 3 { break; } } n", "4"),
        ("let n = 0; let r = loop { n += 1; if n == 3 { break n * 2; } }; r", "6"),
        ("let n = 0; do { n += 1; } while n < 3; do { n += 1; } until n > 5; n", "6"),
        (r#"for (item, i) in ["a", "b"] { print(item, i); }"#, "a 0\nb 1"),
        ("let x = { let y = 2; y * 3 }; x", "6"),
        (
            "[0, 2, 7, 50, \"s\"].map(|x| switch x { 0 => \"zero\", 1 | 2 => \"few\", 3..10 if x > 5 => \
             \"some\", \"s\" => { \"text\" } _ => \"many\" })",
            "['zero', 'few', 'some', 'many', 'text']",
        ),
        ("let m = #{a: None}; [m.a?.b.c, m.a?[0], m?.a ?? 5, 0 ?? 1]", "[None, None, 5, 0]"),
        ("print(1); return; print(2);", "1"),
    ]);
}

#[test]
fn literals_and_comments() {
    prints(&[
        (
            r##"/* a /* nested */ comment */ ['a', '\n', "q""q", #"raw\n"#, (), 1..=2]"##,
            r#"['a', '\n', 'q"q', 'raw\\n', None, range(1, 3)]"#,
        ),
        (r#""n = " + 1 + 'c'"#, "'n = 1c'"),
    ]);
}

#[test]
fn function_pointers_and_this() {
    prints(&[
        (
            r#"fn add(a, b) { a + b } let f = Fn("add"); [f.call(1, 2), call(f, 1, 2), f.curry(10).call(5)]"#,
            "[3, 3, 15]",
        ),
        ("fn f(a) { 1 } fn f(a, b) { 2 } [f(0), f(0, 0)]", "[1, 2]"),
        ("fn double() { this *= 2; } let n = 4; n.double(); n", "8"),
        ("let counter = #{n: 1, add: |k| this.n += k}; counter.add(2); counter.n", "3"),
        ("let a = [1, 2]; a.for_each(|| this *= 2); a", "[2, 4]"),
        ("let n = 1; n.call(|k| this += k, 4); n", "5"),
    ]);
}

#[test]
fn standard_functions() {
    prints(&[
        (
            "let a = [3, 1, 2]; push(a, 0); a.sort(|x, y| y - x); [a.shift(), a, a.len, a.extract(0..2)]",
            "[3, [2, 1, 0], 3, [2, 1]]",
        ),
        (
            "let a = [1, 2, 3]; [a.reduce(|s, x| s * 10 + x, 0), a.reduce_rev(|s, x| s * 10 + x, 0), a.map(|x, \
             i| x * i)]",
            "[123, 321, [0, 2, 6]]",
        ),
        (
            "let a = [1, 2, 3]; [a.some(|x| x > 2), a.all(|x| x > 2), a.find(|x| x > 1), a.index_of(3), \
             a.retain(|x| x != 2), a]",
            "[True, False, 2, 2, [2], [1, 3]]",
        ),
        (
            "let s = \" hi \"; s.trim(); [s.to_upper(), s.sub_string(1), (-2.5).abs(), sqrt(4.0), \
             parse_int(\"7\"), 2.9.to_int()]",
            "['HI', 'i', 2.5, 2.0, 7, 2]",
        ),
        (r#"[type_of(1), type_of("s"), [].type_of(), type_of(|| 1)]"#, "['i64', 'string', 'array', 'Fn']"),
        (
            "let start = timestamp(); [timestamp() - start >= 0.0, start.elapsed >= 0.0, time.time() > 1e9, \
             time() > 1e9]",
            "[True, True, True, True]",
        ),
    ]);
}

#[test]
fn a_function_that_uses_this_wins_over_a_method_that_the_first_release_lacked() {
    for (receiver, names) in [
        ("#{a: 1}", &["popitem", "fromkeys"][..]),
        ("dict(a=1)", &["popitem", "fromkeys"]),
        ("blob(1)", &["hex", "decode", "to_json"]),
        ("[1]", &["hex", "to_json"]),
        ("torch.ones(2)", &["quantile", "nansum"]),
        ("nn.ReLU()", &["register_full_backward_hook"]),
        ("7", &["hex", "to_json"]),
        ("'text'", &["title", "encode", "to_json"]),
        ("{ let caught; try { assert(false); } catch (problem) { caught = problem; } caught }", &["title"]),
    ] {
        for name in names {
            prints(&[(&format!("fn {name}() {{ this; 'own' }} let x = {receiver}; x.{name}()"), "'own'")]);
        }
    }
    prints(&[
        ("fn popitem() { this.a = 2; } let m = #{a: 1}; m.popitem(); m", "{'a': 2}"),
        ("fn popitem() { this } let m = #{popitem: || 'stored'}; m.popitem()", "'stored'"),
        ("fn hex(x) { 'own' } blob(1).hex()", "'00'"),
        ("fn relu() { this.relu() + 1 } torch.ones(1).relu()", "tensor([1.])"),
        ("fn eval() { this; 'own' } nn.ReLU().eval()", "ReLU()"),
        ("fn keys() { this.keys().len() } dict(a=1).keys()", "['a']"),
        ("fn pop() { this.pop() + 1 } let a = [1]; a.pop()", "1"),
    ]);
}
