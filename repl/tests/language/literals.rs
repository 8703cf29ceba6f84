//! Texts, names, line ends and comments.

use crate::{Session, prints, refuses};

#[test]
fn single_quotes_hold_text_or_one_character() {
    prints(&[
        (r#"['cpu', '', 'say "a"', 'it\'s', 'a\tb']"#, r#"['cpu', '', 'say "a"', "it's", 'a\tb']"#),
        ("[type_of('c'), type_of('cc'), type_of('\\n')]", "['char', 'string', 'char']"),
        ("['-' * 3, ' '.join(['a', 'bc']), 'a' + 'b', 'a' == \"a\", len('a')]", "['---', 'a bc', 'ab', True, 1]"),
        ("'''a 'b'\n c\\\n d'''", r#""a 'b'\n c d""#),
        (r#""""a""""#, r#"'"a"'"#),
        (r#"[r"\d+\n", r'\'', r'a', rf"\w{1 + 1}"]"#, r#"['\\d+\\n', "\\'", 'a', '\\w2']"#),
    ]);
}

#[test]
fn f_strings_are_pythons() {
    let with_x = |code: &str| format!("let (x, w, d) = (2.5, 6, dict(k='ab')); print({code})");
    prints(&[
        (&with_x(r#"f"{x:.2f}|{x:>{w}.1f}|{d['k']!r}|{d["k"]:^4}|{{x}}|${w}""#), "2.50|   2.5|'ab'| ab |{x}|$6"),
        (&with_x("f'{x=} {d.k = } {x=:.2f} {w == 6} {w != 6}'"), "x=2.5 d.k = 'ab' x=2.50 True False"),
        (&with_x(r#"f"{f'{w}' * 2} {{{w}}} http://a\{w}" + f"""#), r"66 {6} http://a\6"),
        (&with_x("f\"\"\"\n\"{w}\"\n\"\"\""), "\n\"6\""),
        ("let (f, r, fr) = (1, 2, 3); [f, r, fr, f+r]", "[1, 2, 3, 3]"),
    ]);
    refuses(&[
        (r#"f"{7 // 2}""#, "floor_div"),
        (r#"f"a}""#, "`}}`"),
        (r#"f"{}""#, "empty"),
        (r#"f"{1""#, "never closed"),
        (r#"f"{1!s}""#, "str(x)"),
        ("f\"a\nb\"", "no closing"),
    ]);
}

#[test]
fn names_are_in_any_alphabet() {
    prints(&[
        ("class 网络 { fn 前向(self) { #{层: 3}.层 } } 网络().前向()", "3"),
        ("let 学习率 = 0.5; fn größe(σ, шаг=2) { σ * шаг } `${größe(学习率, шаг=4)}`", "'2.0'"),
    ]);
    refuses(&[
        ("print（1）", "ASCII `(`"),
        ("let a = 1；", "ASCII `;`"),
        ("[1，2]", "ASCII `,`"),
        ("print(“a”)", "ASCII `\"`"),
        ("torch。ones(1)", "ASCII `.`"),
        ("let 头 = 2; let n = 8 // 头;\nn", "floor_div"),
        ("let 😀 = 1;", "unexpected character"),
    ]);
}

#[test]
fn every_kind_of_line_end_gives_the_same_result() {
    let script =
        "#!/bin/repl\n// A note.\nlet a = `\nx\ny`; // another\nprint([a, #\"p\nq\"#, '''r\ns''']);\n  1 / 0;\n";
    for end in ["\n", "\r\n", "\r"] {
        let mut session = Session::new();
        let report = session.interpreter.run_script("test", &script.replace('\n', end)).unwrap_err().to_string();
        assert_eq!(session.take_output(), r"['x\ny', 'p\nq', 'r\ns']", "{end:?}");
        assert!(report.contains("test:9:5\n    9 |   1 / 0;\n"), "{report}");
    }
    prints(&[("1\r2\r", "1\n2"), ("let a = \"\r\";\na", r"'\r'")]);
}

fn warnings(code: &str) -> Vec<String> {
    let mut session = Session::new();
    session.enter(&format!("let (hidden, heads) = (64, 4); {code}")).unwrap();
    session.recorder.warnings.lock().clone()
}

#[test]
fn a_division_that_a_formatter_wrapped_draws_a_warning() {
    for code in [
        "let width = (\n    hidden // heads\n);",
        "let width = (\n    hidden\n    // heads\n    * 3\n);",
        "let width = (\n    (hidden + 1)  // rounded up\n    // 2\n);",
        "let width = (\n    hidden // heads\n).abs();",
        "print(\n    hidden\n    // len([heads])\n);",
        "let sizes = [\n    hidden\n    // heads,\n];",
    ] {
        let found = warnings(code);
        assert!(matches!(&found[..], [only] if only.contains("floor_div")), "{code}: {found:?}");
    }
    for code in [
        "let width = (\n    hidden // of all heads\n);",
        "print(\n    hidden,\n    // heads\n);",
        "nn.Sequential(\n    nn.ReLU()\n    // nn.Tanh()\n);",
        "fn f() {\n    1\n    // 2\n}",
    ] {
        assert_eq!(warnings(code), [""; 0], "{code}");
    }
}
