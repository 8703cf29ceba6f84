//! What lasts from one entry to the next, interruption, and options.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use mindtorch_repl::{ErrorKind, Settings, is_incomplete};

use crate::{Session, prints};

#[test]
fn definitions_last_and_can_be_replaced() {
    let mut session = Session::new();
    for (input, output) in [
        ("let x = 2", ""),
        ("const K = 10", ""),
        ("fn f(n) { g(n) * K }", ""),
        ("fn g(n) { n + 1 }", ""),
        ("let h = || f(x)", ""),
        ("h()", "30"),
        ("fn g(n, m=2) { n + m }", ""),
        ("const K = 100; x = 3", ""),
        ("h()", "500"),
        ("class A { fn v(self) { K } }", ""),
        ("A().v()", "100"),
        ("const x = 7", ""),
        ("fn k() { x } k() + x", "14"),
    ] {
        assert_eq!(session.enter(input).as_deref(), Ok(output), "{input}");
    }
}

#[test]
fn an_error_keeps_the_variables() {
    let mut session = Session::new();
    session.enter("let a = [1]; fn f() { b }").unwrap();
    session.enter("let b = 2; a.append(b); let c = 1 / 0; let d = 4").unwrap_err();
    session.enter("let a = ").unwrap_err();
    assert_eq!(session.enter("[a, b]").unwrap(), "[[1, 2], 2]");
    assert!(session.enter("c").unwrap_err().contains("not defined"));
    assert_eq!(session.enter("f()").unwrap(), "2");
}

#[test]
fn typed_values_are_echoed_unless_a_semicolon_follows() {
    prints(&[
        ("1\n2;\n\"a\"\nNone\nlet b = 3\n[b]", "1\n'a'\n[3]"),
        ("if true { 1 }\nif true { 2; }", "1"),
        ("let a = [1]\n  .map(|x| x + 1)\na", "[2]"),
    ]);
    let mut session = Session::new();
    session.interpreter.run_script("test", "1 + 1").unwrap();
    assert_eq!(session.take_output(), "");
}

#[test]
fn unfinished_input_is_recognised() {
    for input in
        ["fn f() {", "let a = [1,", "1 +", "print(`a", "`${f(", "/* note", "if true", "class A {\nfn f(self) {}"]
    {
        assert!(is_incomplete(input), "{input}");
    }
    for input in ["", "1 + 1", "let a = 1", "f(1))", "\"a", "def f(x):", "if x:", "`${1 +}`", "[1 2"] {
        assert!(!is_incomplete(input), "{input}");
    }
}

#[test]
fn every_kind_of_loop_can_be_interrupted() {
    for endless in [
        "loop {}",
        "while true {}",
        "do { continue; } while true;",
        "for _ in 0..(1 << 62) {}",
        "sum(range(1 << 62))",
        "time.sleep(1000)",
        "loop { try { with torch.no_grad() { loop {} } } catch {} }",
    ] {
        let settings = Settings::default();
        let interrupt = Arc::clone(&settings.interrupt);
        let mut session = Session::with(settings);
        interrupt.store(true, Ordering::Relaxed);
        let error = session.interpreter.run_input("test", &format!("let kept = 1; {endless}")).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Interrupted, "{endless}");
        assert_eq!(session.enter("for _ in 0..1 {}\n[kept, torch.is_grad_enabled()]").unwrap(), "[1, True]");
    }
}

fn with_options(words: &str, script: &str) -> Result<String, String> {
    let mut settings = Settings::default();
    settings.arguments = words.split_whitespace().map(String::from).collect();
    Session::with(settings).enter(script)
}

#[test]
fn options_take_the_type_of_their_default() {
    let script =
        r#"[arg("n", 1), arg("lr", 0.1), arg("dry_run", false), arg("name", "a"), arg("sizes", [1]), arg("x", None)]"#;
    assert_eq!(with_options("", script).unwrap(), "[1, 0.1, False, 'a', [1], None]");
    let words = "--n -3 --lr=1 --dry-run --name 7 --sizes 4,5 --x y";
    assert_eq!(with_options(words, script).unwrap(), "[-3, 1.0, True, '7', [4, 5], 'y']");
    let typed = r#"[arg("dtype", torch.float32), arg("device", torch.device("cpu"))]"#;
    assert_eq!(with_options("--dtype float16 --device meta", typed).unwrap(), "[torch.float16, meta]");
}

#[test]
fn wrong_options_are_errors() {
    for (words, script, message) in [
        ("--n 1.5", r#"arg("n", 1)"#, "takes an integer"),
        ("--n", r#"arg("n", 1)"#, "needs a value"),
        ("", r#"arg("data")"#, "`--data` is required"),
        ("3", r#"arg("n", 1)"#, "unexpected argument `3`"),
        ("--n 1", "1", "takes no options"),
        ("--epohcs 1", r#"throw "ran"; fn f() { arg("epochs", 1) }"#, "did you mean `--epochs`?"),
        ("--b 1", r#"let name = "a"; arg(name, 1)"#, "unknown option `--b`"),
    ] {
        let report = with_options(words, script).unwrap_err();
        assert!(report.contains(message), "{words}: {report}");
    }
    assert_eq!(with_options("--a 2", r#"let name = "a"; arg(name, 1)"#).unwrap(), "2");
}

#[test]
fn backward_can_be_interrupted() {
    /// Printing is the user's cue to press Ctrl-C.
    struct Impatient(Arc<std::sync::atomic::AtomicBool>);

    impl mindtorch_repl::Console for Impatient {
        fn print(&self, _: &str) -> std::io::Result<()> {
            self.0.store(true, Ordering::Relaxed);
            Ok(())
        }

        fn warn(&self, _: &str) {}
    }

    let mut settings = Settings::default();
    settings.console = Arc::new(Impatient(Arc::clone(&settings.interrupt)));
    let mut interpreter = mindtorch_repl::Interpreter::new(settings);
    // The hook is no script function, so only the pass itself can notice.
    let script = "let x = torch.ones(1, requires_grad=True); let y = x * 2 * 3; y.register_hook(print); y.backward();";
    assert_eq!(interpreter.run_script("test", script).unwrap_err().kind(), ErrorKind::Interrupted);
    interpreter.run_script("test", "assert(x.grad == None && torch.is_grad_enabled());").unwrap();
}
