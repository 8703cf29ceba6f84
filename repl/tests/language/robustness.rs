//! Damaged and extreme scripts give a value or an error, never a panic or a stack overflow.

use crate::{Session, prints, refuses};

const SAMPLE: &str = r#"
const N = 2; /* é */
class A { fn __init__(self, n=N) { self.n = [n, 'c']; } fn __call__(self, *a, **k) { (a, k) } }
fn f(x) { switch x { 1 | 2 => `é${x:>{N}.1f}\n`, _ => #{k: x}?.k } }
let (a, b) = (A(n=3), torch.arange(6).view(2, -1));
for i, row in enumerate(b[:, ::2]) { a.n[0] += row[..., None].sum() ** 2; }
try { with torch.no_grad() as g { throw a(1, z="s")[0].map(|v| -v); } } catch (e) { print(e, f(1)); } // done
"#;

#[test]
fn every_truncation_and_deletion_of_a_sample_is_survived() {
    assert_eq!(Session::new().enter(SAMPLE).unwrap(), "[-1] é1.0");
    for (at, c) in SAMPLE.char_indices() {
        for damaged in [SAMPLE[..at].to_owned(), format!("{}{}", &SAMPLE[..at], &SAMPLE[at + c.len_utf8()..])] {
            if let Err(report) = Session::new().enter(&damaged) {
                assert!(report.contains("--> test:") && !report.contains("__op"), "{damaged}\n{report}");
            }
        }
    }
}

#[test]
fn deep_nesting_is_refused() {
    let check = || {
        for (open, close) in [("(", ")"), ("[", "]"), ("{", "}"), ("-", ""), ("|| ", ""), ("`${", "}`"), ("1 + ", "")] {
            let nested = |depth: usize| format!("{}1{}", open.repeat(depth), close.repeat(depth));
            refuses(&[(&nested(100_000), "levels deep")]);
            Session::new().enter(&nested(60)).unwrap();
        }
        refuses(&[(&format!("a{}", ".b".repeat(100_000)), "levels deep")]);
    };
    // An unoptimised parser needs more stack than a test's thread has.
    std::thread::Builder::new().stack_size(16 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn two_hundred_calls_fit_a_small_stack() {
    // Frames without optimisation are several times as large.
    let size = if cfg!(debug_assertions) { 3 << 20 } else { 1 << 20 };
    let deepest = move || {
        let mut settings = mindtorch_repl::Settings::default();
        settings.stack_size = size;
        let script =
            "let depth = [0]; fn f(n) { depth[0] = n; if n >= 0 { 1 + f(n + 1) } } try { f(0); } catch {} depth[0]";
        Session::with(settings).enter(script).unwrap().parse::<usize>().unwrap()
    };
    let depth = std::thread::Builder::new().stack_size(size).spawn(deepest).unwrap().join().unwrap();
    assert!(depth >= 200, "{depth}");
}

#[test]
fn values_that_contain_themselves_are_refused() {
    refuses(&[
        ("let (a, b) = (dict(), dict()); a[0] = a; b[0] = b; a == b", "contains itself"),
        (
            "let it = None; class A { fn __next__(self) { next(self.it) } } let a = A(); a.it = zip(a); next(a.it)",
            "itself",
        ),
    ]);
}

#[test]
fn long_chains_are_dropped_without_recursion() {
    let links = [
        "N(a)",
        "dict(a=a)",
        "{ let inner = a; || inner }",
        "zip(a)",
        "(x for x in a)",
        "{ let m = nn.ReLU(); m.next = [dict(a=a)]; m }",
    ];
    for link in links {
        let script = format!(
            "class N {{ fn __init__(self, n) {{ self.n = n; }} }} let a = []; for i in 0..20000 {{ a = {link}; }} a = 0; a"
        );
        prints(&[(&script, "0")]);
    }
}

#[test]
fn vast_and_deep_values_are_refused_or_cut_short() {
    refuses(&[
        ("[[0] * 100000] * 100000", "at most"),
        (r#"let s = "a" * (1 << 27); `${s}${s}`"#, "at most"),
        ("let a = [1]; for i in 0..1000 { a = zip(a); } next(a)", "200 deep"),
    ]);
    prints(&[(r#"let d = dict(); for i in 0..20000 { d = dict(a=d); } str(d).count("{")"#, "201")]);
}
