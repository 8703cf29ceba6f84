//! Lists and maps are values, and a script is told where Python would have shared one.

use mindtorch_repl::Settings;

use crate::habits::warnings;
use crate::{Session, prints};

#[test]
fn reading_what_missed_a_change_draws_one_warning_with_both_places() {
    // The second line changes one holder, and the third reads another.
    for (holders, change, read) in [
        ("let a = [1]; let b = a;", "b.append(2);", "print(a);"),
        ("let a = [1]; let b = a;", "a += [2];", "len(b); b[0];"),
        ("let a = [1]; let b = a;", "b[0] = 2;", "for x in a {}"),
        ("let a = [2, 1]; let b = a;", "b.sort();", "a[0];"),
        ("let a = [1, 1]; let b = a;", "dedup(b);", "a.len();"),
        ("let a = #{n: 1}; let b = a;", "b.n += 1;", "a.n;"),
        ("let a = []; let group = dict(params=a);", "a.append(1);", "len(group[\"params\"]);"),
        ("let a = []; let group = dict(params=a);", "a.append(1);", "print(group);"),
        ("let m = #{n: 1}; let d = dict(m=m);", "m.n = 2;", "d.m.n;"),
        ("let m = #{n: 1}; let d = dict(ms=[m]);", "d.ms[0].n = 2;", "m.n;"),
        ("let d = dict(k=[]); let a = d[\"k\"];", "a.append(1);", "d.k;"),
        ("class C { fn __init__(self, l) { self.l = l; } } let a = []; let c = C(a);", "c.l.append(1);", "a;"),
        ("let m = nn.ReLU(); m.l = [1]; let a = m.l;", "a.pop();", "m.l;"),
        ("let rows = [[0] * 2] * 2;", "rows[0][0] = 1;", "print(rows);"),
        ("let rows = [[0]]; let others = rows.copy();", "others[0][0] = 1;", "torch.tensor(rows);"),
        ("let rows = [#{n: 1}, #{n: 2}];", "for row in rows { row.n += 1; }", "rows[0].n + rows[1].n;"),
        ("let a = [];", "fn log_to(losses) { losses.append(1); } log_to(a);", "log_to(a); log_to(a);"),
        ("let a = [];", "class M(nn.Module) { fn forward(self, l) { l.append(1); } } M()(a);", "a;"),
        ("let a = [1, 2, 3]; let it = iter(a);", "a.remove(1);", "for x in it {}"),
    ] {
        let found = warnings(&format!("{holders}\n{change}\n{read}"));
        let is_right =
            |only: &str| ["is a copy", "at test:2:", "--> test:3:", ".copy()"].iter().all(|part| only.contains(part));
        assert!(matches!(&found[..], [only] if is_right(only)), "{holders} {change} {read}: {found:?}");
    }
}

#[test]
fn changing_a_list_ahead_of_its_loop_draws_a_warning() {
    for body in ["a.remove(x);", "if i == 0 { a.append(x); }", "a[i] = 0; a[2] = 5;"] {
        let found = warnings(&format!("let a = [1, 2, 3]; for i, x in enumerate(a) {{ {body} }}"));
        assert!(matches!(&found[..], [only] if only.contains("`a` is a copy")), "{body}: {found:?}");
    }
}

#[test]
fn changing_a_dict_or_set_during_its_loop_draws_a_warning() {
    let mappings = ["dict(a=1, b=2)", "collections.OrderedDict(a=1, b=2)", "collections.Counter(a=1, b=2)"];
    let loops =
        ["for _ in ALL { CHANGE; }", "for _ in enumerate(ALL) { CHANGE; }", "[(|| { CHANGE; })() for _ in ALL];"];
    let count = |made: &str, all: &str, change: &str| {
        loops.map(|form| {
            let found = warnings(&format!("let d = {made};\n{}", form.replace("ALL", all).replace("CHANGE", change)));
            assert!(found.iter().all(|text| text.contains("has changed") && text.contains("--> test:2:")), "{found:?}");
            found.len()
        })
    };
    for made in mappings {
        for all in ["d", "d.keys()", "d.values()", "d.items()"] {
            for change in ["d['c'] = 3", "d.pop('b', 0)", "d.clear()", "d['a'] = d.pop('a')"] {
                assert_eq!(count(made, all, change), [1; 3], "{made} {all} {change}");
                assert_eq!(count(made, &format!("list({all})"), change), [0; 3], "{made} {all} {change}");
            }
            // Only a loop over the values misses one that is replaced ahead of it.
            assert_eq!(count(made, all, "d['b'] = 5"), [usize::from(!matches!(all, "d" | "d.keys()")); 3], "{all}");
            assert_eq!(count(made, all, "d['a'] = 5"), [0; 3], "{made} {all}");
        }
    }
    for (made, change) in [("set([1, 2])", "d.add(3)"), ("set('ab')", "d.discard('b')")] {
        assert_eq!(count(made, "d", change), [1; 3], "{made}");
    }
    assert_eq!(count("set([1, 2])", "d", "d.add(1)"), [0; 3]);
    prints(&[
        ("let d = dict(a=1, b=2); for k in d { d.pop(k); break; } d", "{'b': 2}"),
        ("let d = dict(a=[1], b=torch.ones(1).max(0)); for k, v in d.items() { d[k] = len(v); } d", "{'a': 1, 'b': 2}"),
        ("let d = dict(b=1, a=2); let keys = d.keys(); keys.sort(); for k in keys { d.pop(k); } d", "{}"),
        ("let m = #{a: 1, b: 2}; for k in m.keys() { m.remove(k); } m", "{}"),
    ]);
}

#[test]
fn what_setdefault_gives_is_the_entry() {
    for made in ["dict()", "#{}", "collections.OrderedDict()", "collections.defaultdict(int)"] {
        for (holder, place) in [("MADE", "h"), ("[MADE]", "h[0]"), ("dict(k=MADE)", "h.k")] {
            let script = format!(
                "let h = {holder}; for i in 0..2 {{ $.setdefault('a', []).append(i); $.setdefault('b', [0])[0] += 2; \
                 $.setdefault('c', #{{}}).setdefault('d', []).extend([i]); }} \
                 [$['a'], $['b'], $['c']['d'], $.setdefault('e', 'x').upper()]"
            );
            prints(&[(&script.replace("MADE", made).replace('$', place), "[[0, 1], [4], [0, 1], 'X']")]);
        }
    }
}

#[test]
fn a_with_that_hides_a_variable_draws_a_warning_where_that_is_read() {
    let hidden = "let f = 1; with torch.no_grad() as f {}";
    assert!(matches!(&warnings(&format!("{hidden} f;"))[..], [only] if only.contains("before the `with` block")));
    let found = warnings(&format!("fn g() {{ f }} {hidden}"));
    assert!(matches!(&found[..], [only] if only.contains("never the `with` block's `f`")), "{found:?}");
    assert_eq!(warnings(&format!("{hidden} f = 2; f;")), [""; 0]);
}

#[test]
fn what_python_would_do_alike_draws_none() {
    prints(&[
        (
            "let a = [1]; let b = a.copy(); let c = list(a); let d = a[:]; let e = a + []; a.append(2); [b, c, d, e]",
            "[[1], [1], [1], [1]]",
        ),
        ("let a = [1, 2]; for i, x in enumerate(a) { a[i] = x * 2; } a", "[2, 4]"),
        ("let a = [1, 2]; for x in a { a.remove(x); break; } a", "[2]"),
        ("let rows = [[1]]; let row = rows[0]; row.append(2); rows[0] = row; rows", "[[1, 2]]"),
        ("fn pad(row) { row.append(0); row } let a = pad([1]); a = pad(a); a", "[1, 0, 0]"),
        ("fn f(a) { let a = a; a.push(1); } let a = []; f(a); a", "[]"),
        ("let m = #{a: [1]}; for k in m { m[k].append(2); } m", "{'a': [1, 2]}"),
        ("let d = dict(a=[1]); for k in d { d[k].append(2); } d", "{'a': [1, 2]}"),
        ("let a = [0, 1]; a.append(a.pop() + 5); [a[a.pop(0)], a]", "[6, [6]]"),
        ("let d = dict(a=[0, 1]); d.a.append(d.a.pop() + 5); d", "{'a': [0, 6]}"),
        ("let m = #{n: 1}; let d = dict(m=m); d.m.n = 2; d.m.n += 1; d.m.n", "3"),
        ("fn grow() { this.push(1); } let a = []; a.grow(); a.grow(); a", "[1, 1]"),
        ("let s = \"a\"; let t = s; t += \"b\"; t = t + \"c\"; [s, t]", "['a', 'abc']"),
    ]);
}

#[test]
fn a_shared_list_is_one_list_for_all_its_holders() {
    prints(&[
        (
            "let a = shared_list(); let b = a; b.append(1); b += [2]; b[0] = 5; [a, len(a), a[-1], a[:1]]",
            "[[5, 2], 2, 2, [5]]",
        ),
        (
            "let a = shared_list([1]); let d = dict(k=a); fn add(l) { l.append(2); } add(a); d.k.append(3); d",
            "{'k': [1, 2, 3]}",
        ),
        (
            "const A = shared_list([2, 1]); A.sort(); [A == [1, 2], 2 in A, isinstance(A, list), A + [3]]",
            "[True, True, True, [1, 2, 3]]",
        ),
        ("let a = shared_list([1]); for x in a { if x < 3 { a.append(x + 1); } } torch.tensor(a)", "tensor([1, 2, 3])"),
        (
            "let a = shared_list([1]); let (b, c) = copy.deepcopy([a, a]); b.append(2); [a, c, a.copy()]",
            "[[1], [1, 2], [1]]",
        ),
        ("let (m, a) = (nn.ReLU(), shared_list()); m.seen = a; m.seen.append(1); a", "[1]"),
        (
            "let p = shared_list(); let g = dict(params=p); p.append(nn.Parameter(torch.ones(1))); \
             len(torch.optim.SGD([g], lr=1).param_groups[0][\"params\"])",
            "1",
        ),
    ]);
}

#[test]
fn a_map_in_a_dict_is_a_dict_wherever_it_lies() {
    prints(&[(
        "let d = dict(a=[#{n: 1}]); d.a.append(#{n: 2}); for m in d.a { m.n += 1; } d",
        "{'a': [{'n': 2}, {'n': 3}]}",
    )]);
}

#[test]
fn tuples_stay_tuples() {
    for at in [
        "dict(k=(0, 1))[\"k\"]",
        "dict(k=[(0, 1)]).k[0]",
        "dict([((0, 1), 5)]).keys()[0]",
        "dict([(0, 1)]).items()[0]",
        "(9, 0, 1)[1:]",
        "(0,) + (1,)",
        "divmod(1, 2)",
        "copy.deepcopy((0, 1))",
        "copy.deepcopy(dict(k=(0, 1))).k",
        "{ let m = nn.ReLU(); m.at = (0, 1); copy.deepcopy(m).at }",
        "Same()((0, 1))",
        "Same()[0, 1]",
        "[(0, 1), (2, 2)].extract(0, 1)[0]",
    ] {
        let class = "class Same(nn.Module) { fn forward(self, x) { x } fn __getitem__(self, x) { x } }";
        prints(&[(&format!("{class} let at = {at}; torch.arange(9).view(3, 3)[at]"), "tensor(1)")]);
    }
}

#[test]
fn a_method_that_numpy_means_otherwise_draws_a_warning() {
    let with_a = |code: &str| warnings(&format!("let t = torch.rand(2, 2); let a = t.numpy(); {code};"));
    for code in [
        "t.numpy().std()",
        "for _ in 0..2 { a.var(0); }",
        "(-a[0] * 2).reshape(-1).std()",
        "[a][0].T.max(1)",
        "a.sort()",
        "a.transpose(0, 1)",
        "a.repeat(2, 1)",
        "a.nonzero()",
        "dict(k=a).k.std()",
        "let m = nn.ReLU(); m.a = a; m.a.std()",
        "nn.Identity()(a).std()",
        "torch.utils.data.Subset([a], [0])[0].std()",
        "for row in a { row.std(); }",
        "a += 1; a.std()",
    ] {
        assert!(matches!(&with_a(code)[..], [only] if only.contains("NumPy's")), "{code}");
    }
    assert_eq!(
        with_a("t.std(); (t * 2).var(); a.std(correction=0); a.max(); a.mean(); torch.tensor(a.tolist()).std()"),
        [""; 0]
    );
    assert_eq!(
        with_a(
            "torch.as_tensor(a).std(); torch.from_numpy(a).std(); torch.tensor(a).std(); (t * a).std(); dict(k=t).k.std()"
        ),
        [""; 0]
    );
}

#[test]
fn strict_makes_every_warning_an_error() {
    for (script, message) in [
        ("let a = [1]; let b = a; b.append(2); print(a);", "is a copy"),
        ("let d = dict(a=1); for k in d { d.pop(k); } print(d);", "has changed"),
        ("let i = 0; for i in 0..3 {} print(i);", "before the loop"),
        ("let m = nn.ReLU(); m.listed_strictly = [nn.ReLU()]; print(1);", "will not be trained"),
    ] {
        let mut settings = Settings::default();
        settings.strict = true;
        let mut session = Session::with(settings);
        let report = session.interpreter.run_script("test", script).unwrap_err().to_string();
        assert!([message, "--strict", "--> test:1:"].iter().all(|part| report.contains(part)), "{report}");
        assert_eq!((session.take_output(), session.recorder.warnings.lock().len()), (String::new(), 0));
    }
}

#[test]
fn a_receiver_is_the_one_from_before_its_arguments() {
    let class = r#"class P {
        fn __init__(self) { self.a = [1, 2]; self.s = "a"; self.n = 1; self.rows = [[1]]; }
        fn swap(self, result) { self.a = [8]; self.s = ""; self.n = 9; self.rows = []; result }
        fn grow(self) { self.a.append(3); len(self.a) }
    } let p = P();"#;
    for (code, expected) in [
        ("p.a[p.swap(0)]", "1"),
        ("p.rows[0][p.swap(0)]", "1"),
        ("p.a.append(p.swap(5)); p.a", "[8]"),
        ("p.a[p.swap(0)] = 5; p.a", "[8]"),
        ("p.a += p.swap([5]); p.a", "[1, 2, 5]"),
        (r#"p.s += p.swap("b"); p.s"#, "'ab'"),
        ("p.n += p.swap(1); p.n", "2"),
        ("p.a.append(p.grow()); p.a", "[1, 2, 3, 3]"),
        (r#"let s = "a"; let f = || { s = "zz"; "b" }; s += f(); s"#, "'ab'"),
    ] {
        crate::prints(&[(&format!("{class} {code}"), expected)]);
    }
    crate::refuses(&[(&format!("{class} p.a.append(p.swap(p.grow()))"), "changed and then replaced")]);
}

#[test]
fn adding_to_a_tuple_is_no_change_that_python_would_show() {
    crate::prints(&[("let s = (2, 3); fn f(s) { s += (1,); s } [f(s), s]", "[(2, 3, 1), (2, 3)]")]);
}

#[test]
fn a_function_that_would_see_a_loops_variable_in_python_draws_a_warning() {
    let mut session = crate::Session::new();
    assert_eq!(session.enter("let lr = 1; fn f() { lr } for lr in [2] { print(f()); }").unwrap(), "1");
    assert!(session.recorder.warnings.lock()[0].contains("never the loop's `lr`"));
}

#[test]
fn setdefault_gives_its_entry_by_keyword_too() {
    for holder in ["dict()", "#{}"] {
        let calls = "h.setdefault(key='a', default=[]).append(1); h.setdefault('a', default=[]).append(2)";
        crate::prints(&[(&format!("let h = {holder}; {calls}; h.setdefault(key='a').append(3); h.a"), "[1, 2, 3]")]);
    }
}

#[test]
fn as_tensor_makes_an_ordinary_tensor_however_it_is_called() {
    for made in ["{ let f = torch.as_tensor; f(a) }", "[a].map(torch.as_tensor)[0]", "torch.as_tensor.call(a)"] {
        crate::prints(&[(&format!("let a = torch.ones(2).numpy(); let t = {made}; t.std()"), "tensor(0.)")]);
    }
}
