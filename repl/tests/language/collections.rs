//! Arrays, maps, dicts, text and iteration.

use crate::{prints, refuses};

#[test]
fn arrays_index_and_slice_as_lists_do() {
    prints(&[
        (
            "let a = [0, 1, 2, 3, 4]; [a[-1], a[1:3], a[::2], a[::-1], a[3:99], a[1..3], a[..2], a[3..]]",
            "[4, [1, 2], [0, 2, 4], [4, 3, 2, 1, 0], [3, 4], [1, 2], [0, 1], [3, 4]]",
        ),
        ("let a = [0, 1, 2, 3]; let i = 1; let n = 2; [a[i::n], a[1..=2]]", "[[1, 3], [1, 2]]"),
        ("let a = [0, 1, 2, 3]; a[1:3] = [9]; a[::2] = [7, 8]; a", "[7, 9, 8]"),
        ("let a = [[1, 2], [3]]; a[0][1] += 5; a[1].append(4); a", "[[1, 7], [3, 4]]"),
        ("[0] * 3 + [1]", "[0, 0, 0, 1]"),
        (
            r#"[2 in [1, 2], 3 !in [1, 2], "ell" in "hello", "k" in #{k: 1}, 4 in range(0, 9, 2)]"#,
            "[True, True, True, True, True]",
        ),
    ]);
}

#[test]
fn array_methods_are_pythons() {
    prints(&[
        ("let a = []; a.append((1, 2)); a.extend([3, 4]); a += [5]; a", "[(1, 2), 3, 4, 5]"),
        ("let a = [5, 0, 7]; a.remove(0); a", "[5, 7]"),
        ("let a = [1, 2, 3]; [a.pop(), a.pop(0), a]", "[3, 1, [2]]"),
        ("let a = [1, 2]; a.insert(-1, 9); a.insert(99, 8); [a, a.index(9), a.count(1)]", "[[1, 9, 2, 8], 1, 1]"),
        ("let a = [2, 1.5, 3]; a.sort(reverse=True); a", "[3, 2, 1.5]"),
        (r#"sorted([("b", 1), ("a", 1), ("c", 0)], key=|pair| pair[1])"#, "[('c', 0), ('b', 1), ('a', 1)]"),
    ]);
}

#[test]
fn arrays_are_values_and_dicts_are_shared() {
    prints(&[
        ("let a = [1]; let b = a.copy(); b.append(2); [a, b]", "[[1], [1, 2]]"),
        ("let a = dict(z=1, a=2); let b = a; b[7] = 3; a.keys()", "['z', 'a', 7]"),
        (r#"fn count(d) { d["n"] += 1; } let d = dict(n=0); count(d); count(d); d"#, "{'n': 2}"),
        (r#"let h = dict(loss=[]); h["loss"].append(1); h["loss"][0] += 1; h.loss.append(3); h"#, "{'loss': [2, 3]}"),
        ("const SEEN = dict(); fn see(k) { SEEN[k] = True; } see(1); SEEN", "{1: True}"),
    ]);
}

#[test]
fn dicts_have_pythons_methods() {
    prints(&[
        (r#"let d = dict(); d[1] = "a"; d[1.0] = "b"; d[2, 3] = "c"; [len(d), d[True], d[(2, 3)]]"#, "[2, 'b', 'c']"),
        (
            "let d = dict(zip(\"ab\", [1, 2])); d.update(c=3); \
             [d.pop(\"a\"), d.get(\"a\", 0), d.setdefault(\"e\", 5), d.values()]",
            "[1, 0, 5, [2, 3, 5]]",
        ),
        (
            r#"let d = dict(a=1); let e = d.copy(); e["a"] = 2; [d == e, d == dict(a=1), "a" in d]"#,
            "[False, True, True]",
        ),
        (
            r#"let d = dict(b=1, a=2); [next(iter(d.items())), next(iter(d.values())), len(d.keys()), "a" in d.keys(), next(iter(dict().keys()), 0)]"#,
            "[('b', 1), 1, 2, True, 0]",
        ),
        ("for k, v in dict(b=1, a=2).items() { print(k, v); }", "b 1\na 2"),
        (r#"let m = #{a: 1}; [m.get("b", 2), m.items(), list(m)]"#, "[2, [('a', 1)], ['a']]"),
    ]);
}

#[test]
fn text_has_pythons_methods() {
    prints(&[
        (r#"let s = "a-b"; [s.replace("-", "+"), s]"#, "['a+b', 'a-b']"),
        (
            r#"[" a  b ".split(), "a,b,c".split(",", 1), "xax".strip("x"), "-".join(["a", "b"])]"#,
            "[['a', 'b'], ['a', 'b,c'], 'a', 'a-b']",
        ),
        (
            r#"["fc.bias".endswith(("bias", "x")), "Ab".lower(), "héllo".find("l"), "héllo"[1:3], "ab"[-1], "=" * 3]"#,
            "[True, 'ab', 2, 'él', 'b', '===']",
        ),
    ]);
}

#[test]
fn tuples_unpack() {
    prints(&[
        ("let (a, (b, c)) = (1, (2, 3)); let d, e = [4, 5]; [a, b, c, d, e, (a,)]", "[1, 2, 3, 4, 5, (1,)]"),
        ("let (a, b) = (0, 1); for _ in 0..5 { (a, b) = (b, a + b); } a, b = b, a; [a, b]", "[8, 5]"),
        ("let a = [1, 2]; let m = #{}; (a[0], a[1], m.k, _) = (a[1], a[0], 3, 4); [a, m]", "[[2, 1], {'k': 3}]"),
        (r#"for i, (x, y) in enumerate(zip([1, 2], "ab"), start=1) { print(i, x, y); }"#, "1 1 a\n2 2 b"),
        ("fn two() { return 1, 2; } const (A, B) = two(); fn sum_of() { A + B } sum_of()", "3"),
    ]);
}

#[test]
fn iterators_are_lazy() {
    prints(&[
        (r#"let it = iter([1, 2]); [next(it), next(it), next(it, "end")]"#, "[1, 2, 'end']"),
        (r#"list(zip(range(1 << 60), "ab"))"#, "[(0, 'a'), (1, 'b')]"),
        (
            "[list(range(5, 0, -2)), len(range(0, 10, 3)), range(10)[-1], reversed(range(3))]",
            "[[5, 3, 1], 4, 9, [2, 1, 0]]",
        ),
        ("range(4).map(|i| i * i).filter(|n| n > 0)", "[1, 4, 9]"),
    ]);
}

#[test]
fn mistakes_are_errors() {
    refuses(&[
        ("[1, 2][2]", "index 2 is out of range for a length of 2"),
        ("[[1]][0, 0]", "a[i][j]"),
        (r#"dict(alpha=1)["alhpa"]"#, "no key 'alhpa'; did you mean `alpha`?"),
        ("let a = []; a.pop()", "empty array"),
        ("let a = [5, 6]; a.remove(0)", "0 is not in the array"),
        ("let (a, b) = [1, 2, 3];", "expected 2 values to unpack, but found more"),
        ("let (a, b) = [1];", "but found 1"),
        ("for i in 5 {}", "range(n)"),
        ("let a = [1]; next(a)", "iter(x)"),
        ("map(|x| x, [1])", "items.map"),
        ("#{t: torch.ones(1)}.to_json()", "tolist"),
        ("next(iter([]))", "no more items"),
        ("list(zip([1], [1, 2], strict=True))", "different lengths"),
        ("const A = [1]; A.append(2);", "`A` is a constant"),
        ("const A = [1]; A[0] = 2;", "`A` is a constant"),
        ("const N = 1; N += 1;", "`N` is a constant"),
        (r#"let d = dict(); d.get("k", []).append(1);"#, "copy that is thrown away"),
        ("let a = []; let add = a.append; add(1);", "write a closure"),
        ("list.append()", "needs a list"),
        ("[0] * (1 << 40)", "at most"),
        ("list(range(1 << 40))", "at most"),
    ]);
}

#[test]
fn the_shortcuts_of_loops_end_where_the_general_rules_begin() {
    prints(&[
        ("let a = [3, 0.5]; [a[i] * 2 + a[i - 1] for i in 0..2]", "[6.5, 4.0]"),
        ("let d = dict(); d[1] = 2; d[1.0] = 3; [d, True in d, d.get(2, 4), d.get(1, 4)]", "[{1: 3}, True, 4, 3]"),
        ("let m = #{a: 1}; let s = shared_list(); s.append(m.get('a', 2)); s", "[1]"),
    ]);
    crate::refuses(&[
        ("let a = [1 << 62]; for i in 0..1 { a[i] * 2; }", "does not fit"),
        ("let a = [1]; for i in 0..2 { a[i] + 1; }", "out of range"),
        ("let d = dict(a=1); d['b']", "no key"),
    ]);
}

#[test]
fn methods_of_lists_and_dicts_are_values_with_help() {
    prints(&[
        ("let a = [1, 2, 2]; [max(a, key=a.count), list.index(a, 2), dict.get(dict(k=1), 'k')]", "[2, 1, 1]"),
        ("let a = shared_list(); let add = a.append; add(1); list.append(a, 2); [a, a.len]", "[[1, 2], 2]"),
    ]);
    for (method, signature) in [
        ("[].insert", "insert(index, item)"),
        ("list.filter", "filter(function)"),
        ("shared_list().sort", "sort(key=None, reverse=False)"),
        ("dict().get", "get(key, default=None)"),
        ("dict.items", "items()"),
        ("collections.OrderedDict().pop", "pop(key, default=...)"),
        ("parse_json", "parse_json(text)"),
        ("to_json", "to_json(value)"),
    ] {
        let shown = crate::Session::new().enter(&format!("help({method})")).unwrap();
        assert!(shown.starts_with(signature) && shown.contains("Example:"), "{shown}");
    }
}
