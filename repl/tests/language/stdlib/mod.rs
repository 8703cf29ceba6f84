//! The standard library. `recorded/` has what Python gives for the same lines.

use std::sync::Arc;

use mindtorch::internal::{MemoryFiles, set_file_system};

use crate::{Session, prints, refuses};

fn with_empty_files() -> Arc<MemoryFiles> {
    let files = Arc::new(MemoryFiles::default());
    set_file_system(files.clone());
    files
}

#[track_caller]
fn agrees_with_python(recording: &str) {
    let lines: Vec<&str> = recording.lines().collect();
    let wrong = lines.chunks(2).filter_map(|pair| {
        with_empty_files();
        let (statements, expression) = pair[0].rsplit_once(" ;; ").unwrap_or(("None", pair[0]));
        let script =
            format!("{}; print(json.dumps({expression}, ensure_ascii=False));", statements.replace(" ;; ", "; "));
        mindtorch_repl::internal::check_syntax(&Session::new().interpreter, &script).unwrap();
        let (got, expected) = (Session::new().enter(&script), &pair[1]["=> ".len()..]);
        (got.as_deref().unwrap_or("error") != expected)
            .then(|| format!("{}\n  expected {expected}\n  got {}", pair[0], got.unwrap_or_else(|report| report)))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty() && !lines.is_empty(), "\n{}", wrong.join("\n"));
}

macro_rules! recorded {
    ($($test:ident: $name:literal,)+) => {$(
        #[test]
        fn $test() {
            agrees_with_python(include_str!(concat!("recorded/", $name, ".txt")));
        }
    )+};
}

recorded! {
    json_is_pythons: "json",
    os_and_glob_are_pythons: "os",
    open_and_csv_are_pythons: "files",
    a_seed_gives_pythons_numbers: "random",
    re_is_pythons: "re",
    text_methods_are_pythons: "text",
    sets_and_collections_are_pythons: "collections",
    bases_times_and_copies_are_pythons: "small",
}

#[test]
fn bad_input_is_named_with_its_place_and_cause() {
    with_empty_files().insert("gbk.txt", &b"ok\n\xd6\xd0\n"[..]);
    refuses(&[
        (r#"json.loads("{\n\"中文\": 1 2}")"#, "expected `,` or `}` at line 2 column 9, near `\"中文\": 1 2}`"),
        (r#"write_text("c.json", "[1,"); json.load(open("c.json"))"#, "\"c.json\" is not valid JSON: EOF"),
        (r#"json.loads("[" * 100000)"#, "recursion limit"),
        ("json.dumps([torch.ones(1)])", "tolist()"),
        (r#"re.compile("中(a")"#, "the pattern `中(a` is not valid: missing ), unterminated subpattern at position 1"),
        (r#"re.compile("(" * 10000 + ")" * 10000)"#, "is not valid"),
        (r#"open("runs/a/log", "w")"#, "the folder \"runs/a\" does not exist; `os.makedirs` makes it"),
        (r#"open("nothing")"#, "cannot open \"nothing\": it does not exist"),
        (r#"open("gbk.txt").read()"#, "line 2 of \"gbk.txt\""),
        (r#"open("a.pt", "wb")"#, "only binary mode"),
        (r#"list(csv.reader(["a,\"b", "c"]))"#, "is never closed"),
    ]);
}

#[test]
fn a_byte_order_mark_and_windows_line_ends_change_nothing() {
    let files = with_empty_files();
    files.insert("marked", &b"\xef\xbb\xbf[1,\r\n2]"[..]);
    files.insert("wide", &b"\xff\xfe[\x001\0,\0\r\0\n\x002\0]\0"[..]);
    prints(&[
        (r#"print(list(open("marked")), json.load(open("marked")))"#, r"['[1,\n', '2]'] [1, 2]"),
        (r#"print(list(open("wide")), json.load(open("wide")))"#, r"['[1,\n', '2]'] [1, 2]"),
    ]);
}

#[test]
fn a_refused_call_leaves_the_file_as_it_was() {
    let files = with_empty_files();
    files.insert("log", &b"kept"[..]);
    refuses(&[
        (r#"open("log", "w", encoding="klingon")"#, "klingon"),
        (r#"json.dump([1, len], open("log", "a"))"#, "cannot hold"),
        (r#"with open("log", "a") as f { f.write("!"); throw "failed"; }"#, "failed"),
    ]);
    assert_eq!(&*files.get("log").unwrap(), b"kept!");
}

#[test]
fn parse_json_and_to_json_are_json() {
    prints(&[
        (r##"print(parse_json(#"[{"a": "\ud83d\ude00 x\/y"}]"#)[0].a)"##, "😀 x/y"),
        (r##"type_of(parse_json(#"{"a": {"b": null}}"#).a)"##, "'map'"),
        (r##"print(#{b: "❤️ न\n", a: [1, 2.0, (), 'c']}.to_json())"##, r#"{"a":[1,2.0,null,"c"],"b":"❤️ न\n"}"#),
        ("print(to_json(dict(b=math.nan, a=1)))", r#"{"b":null,"a":1}"#),
        (r#"json.loads("1000000000000000019884624838656")"#, "1e+30"),
    ]);
    refuses(&[(r##"parse_json(#"{"a": 6 * 7}"#)"##, "line 1 column 9")]);
}

#[test]
fn a_scripts_own_names_win() {
    prints(&[
        ("let random = 3; let os = [1]; let json = #{a: 2}; random + os[0] + json.a", "6"),
        ("fn open(x) { x + 1 } fn input() { 2 } fn f() { open(input()) } f()", "3"),
        ("fn set(a, b) { a + b } let collections = 1; set(collections, 2)", "3"),
        (r#"fn title() { this + "!" } let name = "a"; name.title()"#, "'a!'"),
        ("const re = 2; fn f(glob) { re * glob } f(4)", "8"),
        ("class signal { fn twice(self) { 2 } } let csv = signal(); csv.twice()", "2"),
    ]);
}

#[test]
fn a_handler_takes_the_place_of_the_interrupt_until_the_script_ends() {
    let mut session = Session::new();
    let script = "let seen = dict(); signal.signal(signal.SIGINT, |number, frame| { seen[number] = frame; });
        signal.raise_signal(signal.SIGINT); seen";
    assert_eq!(session.enter(script).unwrap(), "{2: None}");
    assert!(session.enter("signal.raise_signal(signal.SIGINT)").unwrap_err().contains("interrupted"));
    refuses(&[("signal.signal(9, signal.SIG_IGN)", "SIGTERM")]);
}

#[test]
fn collections_reach_the_library_and_come_back_as_themselves() {
    with_empty_files();
    prints(&[
        (
            "let net = nn.Sequential(collections.OrderedDict(b=nn.Linear(1, 1), a=nn.ReLU())); list(net.state_dict())",
            "['b.weight', 'b.bias']",
        ),
        ("torch.tensor(collections.deque([1, 2, 3], maxlen=2))", "tensor([2, 3])"),
        (r#"torch.save(dict(c=collections.Counter("aab")), "c.pt"); torch.load("c.pt")"#, "{'c': {'a': 2, 'b': 1}}"),
        (
            "let d = dict(s=set()); d.s.add(1); let e = copy.deepcopy(d); e.s.add(2); print(d, e)",
            "{'s': {1}} {'s': {1, 2}}",
        ),
        ("let m = nn.ReLU(); m.seen = collections.deque(); m.seen.append(1); m.seen", "deque([1])"),
        (
            "class Node {} let a = Node(); let s = set([a, a, Node()]); print(len(s), a in s, type(s.pop()).__name__)",
            "2 True Node",
        ),
        (r#""%s and %s" % os.path.split("a/b")"#, "'a and b'"),
    ]);
    refuses(&[
        ("set([torch.ones(1)])", "cannot be in a set"),
        ("set([1]) == [1]", "write `set(...)`"),
        ("deque()", "collections.deque"),
    ]);
}

#[test]
fn shuffle_changes_the_list_where_it_is_held() {
    prints(&[
        ("random.seed(0); let m = #{a: list(range(6))}; random.shuffle(m.a); m.a", "[4, 2, 1, 0, 5, 3]"),
        ("random.seed(0); let a = shared_list(range(6)); let b = a; random.shuffle(a); b", "[4, 2, 1, 0, 5, 3]"),
        ("random.seed(0); fn f() { let a = list(range(6)); random.shuffle(a); a } f()", "[4, 2, 1, 0, 5, 3]"),
    ]);
    refuses(&[
        ("let shuffle = random.shuffle; let a = [1, 2]; shuffle(a)", "would shuffle a copy"),
        ("const A = [1, 2]; random.shuffle(A)", "constant"),
        ("let x = torch.arange(3); random.shuffle(x)", "randperm"),
    ]);
}

#[test]
fn help_explains_every_kind_of_builtin() {
    for (value, signature) in [
        ("sorted", "sorted(iterable, key=None, reverse=False)"),
        ("dict", "dict(*entries, **kwargs)"),
        ("next", "next(iterator, default=...)"),
        ("math.log", "log(x, base=None)"),
        ("random.randint", "randint(a, b)"),
        (r#""a".zfill"#, "zfill(width)"),
        ("str.split", "split(sep=None, maxsplit=-1)"),
        ("set().add", "add(item)"),
    ] {
        let help = Session::new().enter(&format!("help({value})")).unwrap();
        assert!(help.starts_with(signature) && help.contains("Example:"), "{help}");
    }
}

#[test]
fn bytes_decode_as_pythons_do() {
    let codes = |hex: &str, arguments: &str| {
        let bytes: Vec<_> = hex.split(' ').map(|byte| format!("b.push(0x{byte});")).collect();
        format!("let b = blob(); {} [ord(c) for c in b.decode({arguments})]", bytes.concat())
    };
    prints(&[
        (&codes("61 00 0d", ""), "[97, 0, 13]"),
        (&codes("ef bb bf 61", ""), "[65279, 97]"),
        (&codes("ef bb bf 61", "'utf-8-sig'"), "[97]"),
        (&codes("ff fe 80", "'latin-1'"), "[255, 254, 128]"),
        (&codes("fe ff 00 61", "'utf-16'"), "[97]"),
        (&codes("ff fe 00 00", "'utf-16'"), "[0]"),
        (&codes("ff fe 61 00", "'utf-16-le'"), "[65279, 97]"),
        (&codes("61 00 62", "'utf-16', 'replace'"), "[97, 65533]"),
        (&codes("d6 d0", "'gbk'"), "[20013]"),
        (&codes("61 ff", "errors='replace'"), "[97, 65533]"),
        (&codes("ef bf bd ff", "errors='ignore'"), "[65533]"),
    ]);
    refuses(&[
        (&codes("ff fe 61 00", ""), "not valid UTF-8 at character 0"),
        (&codes("61 e9", "'ascii'"), "not valid ASCII at character 1"),
        (&codes("61", "errors='skip'"), "`errors` is"),
        ("'aé'.encode('ascii')", "has no 'é'"),
    ]);
}

#[test]
fn conditionals_and_the_last_group_are_pythons_or_refused() {
    prints(&[
        (r#"[m[0] for m in re.finditer("(a)?(?(1)(?:b|c))!", "ab! ac! c!")]"#, "['ab!', 'ac!', '!']"),
        (r#"[m[0] for m in re.finditer("(a)?(?(1))b", "ab b")]"#, "['ab', 'b']"),
        (r#"[m[0] for m in re.finditer("(a)?(?(1)|c)+b", "ab ccb b")]"#, "['ab', 'ccb']"),
        (r#"re.match("(x)?(?>a*(?(1)y|))a", "aa") == None"#, "True"),
        (r#"[re.match("(?=(a))", "a").lastindex, re.match("(a)(?=b)(b)", "ab").lastindex]"#, "[1, 2]"),
    ]);
    refuses(&[
        (r#"re.compile("(a)(?(1)b|c|d)")"#, "more than two branches"),
        (r#"re.compile("(a(?(1)b|c))")"#, "a group that it is in"),
        (r#"re.match("(?=(ab))(a)", "ab").lastindex"#, "look-around"),
        (r#"re.match("(ab)(?<=(?P<first>a)b)", "ab").lastgroup"#, "look-around"),
    ]);
}

#[test]
fn a_shallow_copy_shares_its_parts() {
    prints(&[
        (
            "class Config { fn __init__(self) { self.lr = 1; self.seen = dict(); } }
             let a = Config(); let b = copy.copy(a); b.lr = 2; b.seen[0] = 3; (a.lr, a.seen, type(b).__name__)",
            "(1, {0: 3}, 'Config')",
        ),
        ("class Own { fn __copy__(self) { 7 } } copy.copy(Own())", "7"),
        ("let a = torch.zeros(2); let b = copy.copy(a); b.add_(1); b.requires_grad_(); a", "tensor([1., 1.])"),
        ("let a = shared_list([1]); let b = copy.copy(a); let c = b; c.append(2); (a, b)", "([1], [1, 2])"),
    ]);
    refuses(&[("copy.copy(nn.ReLU())", "deepcopy"), (r#"time.strftime("%Q")"#, "`%Q`")]);
}
