//! Where a name is seen, and how long it lasts.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use mindtorch_repl::{Console, ErrorKind, Interpreter, Settings};

use crate::{Session, prints, refuses};

#[test]
fn functions_nest() {
    prints(&[
        ("fn f(n) { fn g(x, k=n) { x * k + n } g(1) + g(1, k=0) } f(3)", "9"),
        ("fn f(n) { fn fact(i) { if i { i * fact(i - 1) } else { 1 } } fact(n) } f(5)", "120"),
        ("fn f() { fn even(n) { n == 0 || odd(n - 1) } fn odd(n) { n != 0 && even(n - 1) } even(7) } f()", "False"),
        (
            "fn make() { let n = 0; fn step() { nonlocal n; n += 1; n } step } let (a, b) = (make(), make()); [a(), a(), b()]",
            "[1, 2, 1]",
        ),
        ("fn f() { let seen = []; fn add(x) { seen.append(x); } add(1); add(2); seen } f()", "[1, 2]"),
        ("fn g() { 1 } fn f() { fn g() { 2 } g() } [f(), g()]", "[2, 1]"),
        ("for i in 0..2 { fn show() { print(i); } show(); }", "0\n1"),
        ("let all = []; for i in 0..2 { fn show(i=i) { i } all.append(show); } [f() for f in all]", "[0, 1]"),
        ("class A { fn f(self) { fn g() { self.n } self.n = 4; g() } } A().f()", "4"),
    ]);
    refuses(&[
        ("fn f() { let n = 0; fn g() { n = 1; } }", "nonlocal n"),
        ("fn f() { let n = 0; fn g() { n += 1; } }", "nonlocal n"),
        ("let y = 0; fn f() { fn g() { y } let y = 1; g() }", "declared after"),
        ("fn f() { nonlocal n; }", "enclosing"),
        ("fn f() { g(); fn g() {} } f()", "before its definition"),
        ("fn f() { fn g() {} } f(); g()", "not defined"),
    ]);
}

#[test]
fn functions_assign_top_level_variables_only_when_they_say_so() {
    prints(&[
        ("fn f() { global n, m; n += 1; (n, m) = (n * 2, 5); } let (n, m) = (1, 0); f(); [n, m]", "[4, 5]"),
        ("let best; fn f(x) { global best; if x { best = x; } } f(3); best", "3"),
        ("let n = 1; fn f() { global n; [1, 2].for_each(|x| n += x); } f(); n", "4"),
    ]);
    refuses(&[
        ("let n = 1; fn f() { n = 2; }", "global n"),
        ("fn f() { global n; n = 1; }", "let n"),
        ("let n = 1; fn f(n) { global n; }", "own"),
    ]);
}

#[test]
fn del_removes() {
    prints(&[
        ("let d = dict(a=1, b=2); let m = #{a: 1, b: 2}; del d['a'], m.b; [d, m]", "[{'b': 2}, {'a': 1}]"),
        ("let a = list(0..9); del a[0], a[-1]; del a[::2]; del a[:1]; a", "[4, 6]"),
        ("let a = list(0..5); del a[::-2]; a", "[1, 3]"),
        ("let d = dict(a=[[1, 2]]); del d['a'][0][0]; d", "{'a': [[2]]}"),
        (
            "class A { fn __delitem__(self, k) { print(k); } } let a = A(); a.x = 1; del a.x, a[3]; hasattr(a, 'x')",
            "3\nFalse",
        ),
        (
            "let m = nn.Linear(1, 1); m.n = 1; m.f = nn.ReLU(); del m.bias, m.n, m.f; [list(m.state_dict()), hasattr(m, 'n'), len(m.children())]",
            "[['weight'], False, 0]",
        ),
        ("let m = nn.Sequential(nn.ReLU(), nn.Tanh()); del m[0]; [list(m), len(m)]", "[[Tanh()], 1]"),
        ("let m = nn.ModuleDict({'a': nn.ReLU(), 'b': nn.Tanh()}); del m['a']; list(m)", "['b']"),
        ("let c = collections.Counter('aab'); del c['a']; list(c)", "['b']"),
        ("let x = 1; del x; let x = 2; x", "2"),
        ("let x = 1; for i in 0..2 { x = i; print(x); del x; }", "0\n1"),
    ]);
    refuses(&[
        ("let x = 1; del x; x", "deleted"),
        ("let x = 1; if true { del x; } x", "deleted"),
        ("let x = 1; let f = || x; del x; f()", "deleted"),
        ("let x = 1; fn f() { x } del x; f()", "deleted"),
        ("let d = dict(); del d['a']", "no key"),
        ("let a = [1]; del a[1]", "out of range"),
        ("let a = (1, 2); del a[0]", "tuple"),
        ("let t = torch.ones(2); del t[0]", "Tensor"),
        ("const K = 1; del K", "constant"),
        ("del f()", "can be deleted"),
    ]);
}

#[test]
fn the_new_keywords_are_still_names() {
    prints(&[
        (
            "let (del, finally, global, nonlocal) = ([1], 2, 3, 4); del[0] += finally; del = del + [global]; del",
            "[3, 3]",
        ),
        ("fn del(x) { x } fn finally() { 2 } try {} catch {} finally() + del(1)", "3"),
        ("let del = 1; del in [1]", "True"),
        ("let dir = 'out'; fn f() { dir } f()", "'out'"),
        ("let (dir, open, max) = (|x| x, |x| -x, 0); fn f() { [dir(1), open(1), max(1, 2)] } f()", "[1, -1, 2]"),
    ]);
    let (_, printed, warnings) = run_file("let max = |a, b| 0; fn f() { max(1, 2) } print(f(), f());");
    assert!(printed == "2 2" && matches!(&warnings[..], [only] if only.contains("predefined `max`")), "{warnings:?}");
}

#[test]
fn finally_runs_however_the_try_ends() {
    prints(&[
        ("try { print(1); } catch { print(0); } finally { print(2); }", "1\n2"),
        ("try { try { throw 1; } finally { print(2); } } catch (e) { print(e); }", "2\n1"),
        ("try { try { throw 1; } catch { throw 3; } finally { print(2); } } catch (e) { print(e); }", "2\n3"),
        ("fn f() { try { return 1; } finally { print(2); } } f()", "2\n1"),
        ("fn f() { try { throw 1; } finally { return 2; } } f()", "2"),
        ("fn g() { return 5; } fn f() { try { return 1; } finally { g(); loop { break 7; } } } f()", "1"),
        ("for i in 0..3 { try { if i { break; } continue; } finally { print(i); } }", "0\n1"),
    ]);
    let mut session = Session::new();
    let error = session.interpreter.run_script("test", "try { exit(3); } finally { print(1); }").unwrap_err();
    assert_eq!((error.kind(), session.take_output().as_str()), (ErrorKind::Exit(3), "1"));
}

#[test]
fn finally_runs_after_ctrl_c() {
    struct Interrupter(Arc<AtomicBool>);
    impl Console for Interrupter {
        fn print(&self, _: &str) -> std::io::Result<()> {
            self.0.store(true, Ordering::Relaxed);
            Ok(())
        }
        fn warn(&self, _: &str) {}
    }
    let mut settings = Settings::default();
    settings.console = Arc::new(Interrupter(Arc::clone(&settings.interrupt)));
    let mut interpreter = Interpreter::new(settings);
    let script = "let n = 0; try { print(); loop {} } finally { for _ in 0..3 { n += 1; } }";
    assert_eq!(interpreter.run_script("test", script).unwrap_err().kind(), ErrorKind::Interrupted);
    interpreter.run_script("test", "assert(n == 3);").unwrap();
}

#[test]
fn class_attributes_are_pythons() {
    let with = |code: &str| {
        format!(
            "class A {{ let n = 2; twice = 2 * n; const all = []; fn f(self) {{ self.n }} }} class B(A) {{ n = 5; }} {code}"
        )
    };
    prints(&[
        (&with("[A.n, A.twice, A().f(), B().f(), B.twice]"), "[2, 4, 2, 5, 4]"),
        (&with("let a = A(); a.n += 1; A.twice += 1; [a.n, A.n, a.twice, B().twice]"), "[3, 2, 5, 5]"),
        (&with("class C(B) { n = 0; fn f(self) { super().n } } C().f()"), "5"),
        (&with("A().all.append(1); B.all.append(2); A.all"), "[1, 2]"),
        (&with("B.twice = 0; A.more = 1; [A.twice, B().more, 'twice' in dir(B())]"), "[4, 1, True]"),
        (
            "class M(nn.Module) { expansion = 4; act = nn.ReLU(); } let m = M(); [m.expansion, m.act(torch.ones(1)), len(m.children())]",
            "[4, tensor([1.]), 0]",
        ),
        ("let n = 1; class A { n = n + 1; fn f(self) { n } } [n, A.n, A().f()]", "[1, 2, 1]"),
    ]);
}

/// The error, what was printed and the warnings.
fn run_file(script: &str) -> (Option<String>, String, Vec<String>) {
    let mut session = Session::new();
    let error = session.interpreter.run_script("test", script).err().map(|error| error.to_string());
    let warnings = session.recorder.warnings.lock().clone();
    (error, session.take_output(), warnings)
}

#[test]
fn an_undefined_name_that_is_sure_to_be_reached_stops_the_script_before_it_starts() {
    for (end, message) in [
        ("print(mdoel);", "did you mean `model`?"),
        ("evalute(model);", "did you mean `evaluate`?"),
        ("evalute();", "did you mean `evaluate`?"),
        ("print(`${loss}`);", "declare it before the block"),
        ("with torch.no_grad() { nothing.f(); }", "`nothing` is not defined"),
        ("print(late); let late = 1;", "before its `let`"),
    ] {
        let script = format!("fn evaluate(m) {{}} let model = 1; for i in 0..2 {{ let loss = i; print(loss); }} {end}");
        let (error, printed, _) = run_file(&script);
        assert!(error.as_ref().is_some_and(|error| error.contains(message)) && printed.is_empty(), "{end}: {error:?}");
    }
}

#[test]
fn an_undefined_name_that_may_not_be_reached_draws_a_warning() {
    for end in [
        "fn f() { nothing + nothing }",
        "class A { fn f(self) { nothing(1) } }",
        "let f = || nothing;",
        "fn f() { nothing } for nothing in [] { f(); }",
        "if false { nothing; }",
        "if true {} else if nothing {}",
        "for i in [] { nothing; }",
        "do { break; } while nothing;",
        "[nothing for _ in []];",
        "false && nothing;",
        "None?.f(nothing);",
        "switch 1 { 1 => 0, _ => nothing }",
        "try { nothing; } catch {}",
        "exit(); nothing;",
        "if true { return; } nothing;",
    ] {
        let (_, printed, warnings) = run_file(&format!("print(1); {end}"));
        assert!(printed == "1" && matches!(&warnings[..], [only] if only.contains("`nothing`")), "{end}: {warnings:?}");
    }
    let known = "fn f() { g(late, K, A) } fn g(a, b, c) { let a = []; push(a, sqrt(4.0)); timestamp(); to_string(a) }
        let late = 1; const K = 2; class A {} print(f());";
    assert_eq!(run_file(known), (None, "[2.0]".into(), Vec::new()));
}

#[test]
fn typed_input_declares_by_assignment_and_remembers_the_last_value() {
    let mut session = Session::new();
    for (input, output) in [
        ("x = 1", ""),
        ("(x, y) = (x + 1, 5); max = 3", ""),
        ("fn f() { x + y }", ""),
        ("f() + max", "10"),
        ("_ * 2", "20"),
        ("None\nlet z = _\n[z, _]", "[20, 20]"),
        ("['sum' in dir(torch.ones(1)), dir(math)[0], 'x' in dir(#{x: 1})]", "[True, 'acos', True]"),
    ] {
        assert_eq!(session.enter(input).as_deref(), Ok(output), "{input}");
    }
    assert!(session.enter("f = 1").unwrap_err().contains("function"));
    assert!(run_file("x = 1;").0.unwrap().contains("let x ="));
}

#[test]
fn a_recorded_session_is_a_valid_file() {
    let (mut session, mut recording) = (Session::new(), mindtorch_repl::internal::Recording::default());
    for entry in
        ["x = 1 // one", "x, y = 2, 3; x = 4\nfn f() { y }", "f() + x", "for _ in 0..1 { print(0) }", "z = _ * 2"]
    {
        recording.run_input(&mut session.interpreter, "test", entry).unwrap();
    }
    let expected = "let x = 1; // one\nlet y; x, y = 2, 3; x = 4;\nfn f() { y }\nlet _ = f() + x;\n\
                    for _ in 0..1 { print(0) };\nlet z = _ * 2;\n";
    assert_eq!(recording.script(), expected);
    let (error, printed, _) = run_file(&format!("{expected} print(z);"));
    assert_eq!((error, printed.as_str()), (None, "0\n14"));
}
